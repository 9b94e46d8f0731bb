import Eudrl.Proofs.Errors

/-!
# Nearly optimal policies have nearly optimal action values: Lemmas 21 and 44, and Remark 43

Within U_δ(λ₀), and with a shortfall below δ, each move and each choice adds at most δ/2 to the
error of an action value. So that error is at most Nδ. The recursive estimates are one move followed
by one choice.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {Λ₀ : Kernel T} {π : Policy T} {δ ε : ℝ}

/-- One bound on the shortfall serves at every horizon. -/
theorem ShortfallAtMost.of_lt (δ_pos : 0 < δ)
    (short : ∀ s h g, Critical Λ₀ s h g → shortfall Λ₀ ε π s h g < δ) (H : Nat) :
    ShortfallAtMost Λ₀ ε π (fun _ => δ / 2) H :=
  ⟨fun _ _ _ => by grind, fun s j g _ critical => by have := short s j g critical; grind⟩

/-- For a small δ, the bound on the error of an action value is small. -/
theorem exists_errorBound_lt (N : Nat) {e : ℝ} (e_pos : 0 < e) :
    ∃ δ : ℝ, 0 < δ ∧ δ / 2 + errorBound (δ / 2) (fun _ => δ / 2) N < e := by
  have steps_pos : (0 : ℝ) < N + 1 := by have := cast_nonneg (K := ℝ) N; grind
  have δ_pos := div_pos e_pos steps_pos
  have whole := div_mul_cancel (a := e) steps_pos
  generalize e / (N + 1 : ℝ) = δ at *
  refine ⟨δ, δ_pos, ?_⟩
  rw [errorBound_const]
  grind

namespace Proofs

/-- Lemma 21 is the bound against Q*, with η = Γ = δ/2. -/
theorem lemma_21 : Statements.lemma_21 := by
  intro T Λ₀ ⟨f, same⟩ e e_pos
  subst same
  have ⟨δ, δ_pos, small⟩ := exists_errorBound_lt (T.N - 1) e_pos
  refine ⟨δ, δ_pos, fun Λ π near policy mass s h g a critical => ?_⟩
  simp only [← shortfall_zero] at mass
  exact le_trans (near.follows.Qstar_error_all policy (.of_lt δ_pos mass _) critical a)
    (le_of_lt small)

/-- An optimal action leads to a critical state, where V ≥ π(O)(1 − error). -/
theorem lemma_21_estimate : Statements.lemma_21_estimate := by
  intro T Λ₀ Λ π ⟨f, same⟩ kernel policy s h g a gap error long critical optimal gaps errors
  subst same
  obtain ⟨h, rfl⟩ := critical.exists_succ
  rw [Nat.add_sub_cancel] at gaps errors
  have next := critical.next optimal (by omega)
  have error_nonneg : 0 ≤ error :=
    have ⟨b, good⟩ := exists_O kernelOf_isKernel next.transient (f s a) g
    le_trans (abs_nonneg _) (errors _ b next good)
  have by_choice := optimalMass_mul_le_V (Λ₀ := kernelOf f) (q := 1 - error) (s := f s a) (g := g)
    kernel policy next.transient fun b good => by
      have close := errors _ b next good
      rw [next.Qstar_eq, if_pos good, abs_le] at close
      clear gaps errors
      grind
  have by_move := abs_le.1 <| (kernel s a).abs_mean_sub_le (fun t => V_nonneg kernel policy t h g)
    (fun t => V_le_one kernel policy t h g) (f s a)
  have within_gap := gaps _ next
  have mass_le_one := optimalMass_le_one (Λ₀ := kernelOf f) policy (f s a) h g
  have := mul_le_mul_right mass_le_one error_nonneg
  have := Q_le_one kernel policy s (h + 1) g a
  rw [← Q_succ] at by_move
  rw [critical.Qstar_eq, if_pos optimal, distance_kernelOf kernel, abs_le]
  clear gaps errors
  grind

/-- A dominating policy is at the distance of the shortfall, and no policy of Π* is nearer. -/
theorem remark_43 : Statements.remark_43 := by
  intro T Λ₀ π ε δ deterministic ε_pos ε_lt_one regular close short dominated near
  have ε_nonneg := le_of_lt ε_pos
  have ε_le_one := le_of_lt ε_lt_one
  have dominated_of_short (small : short) : dominated := by
    have ⟨ideal, dominates⟩ := regular.exists_dominates deterministic.isKernel ε_lt_one
    refine ⟨ideal, dominates, fun s h g critical => ?_⟩
    rw [dominates.distance_eq regular ε_nonneg ε_le_one critical]
    exact small s h g critical
  have near_of_dominated : dominated → near := fun ⟨ideal, dominates, within⟩ =>
    ⟨ideal, dominates.1, within⟩
  have short_of_near : near → short := fun ⟨ideal, member, within⟩ s h g critical =>
    Std.lt_of_le_of_lt (member.shortfall_le_distance regular.1 ε_nonneg ε_le_one critical)
      (within s h g critical)
  exact ⟨⟨dominated_of_short, short_of_near ∘ near_of_dominated⟩,
    near_of_dominated ∘ dominated_of_short, short_of_near⟩

/-- Lemma 44 is the bound against a dominating policy, with η = Γ = δ/2. -/
theorem lemma_44 : Statements.lemma_44 := by
  intro T Λ₀ ⟨f, same⟩ e e_pos
  subst same
  have ⟨δ, δ_pos, small⟩ := exists_errorBound_lt (T.N - 1) e_pos
  refine ⟨δ, δ_pos, fun Λ π ε near ε_pos ε_lt_one regular short => ?_⟩
  have ⟨ideal, dominates⟩ := regular.exists_dominates kernelOf_isKernel ε_lt_one
  refine ⟨ideal, dominates.1, fun s h g a critical => Std.lt_of_le_of_lt ?_ small⟩
  exact near.follows.Q_error_all regular dominates (le_of_lt ε_pos) (le_of_lt ε_lt_one)
    (.of_lt δ_pos short _) critical a

/-- An optimal action leads to a critical state, where one choice follows. -/
theorem lemma_44_estimate : Statements.lemma_44_estimate := by
  intro T Λ₀ Λ π ideal ε ⟨f, same⟩ kernel ε_pos ε_lt_one regular dominates s h g a gap error long
    critical optimal gaps errors
  subst same
  obtain ⟨h, rfl⟩ := critical.exists_succ
  rw [Nat.add_sub_cancel] at gaps errors
  have next := critical.next optimal (by omega)
  have by_choice := V_error_step kernelOf_isKernel regular dominates (le_of_lt ε_pos)
    (le_of_lt ε_lt_one) next fun b => errors _ b next
  have by_move := Q_error_step (f := f) (ideal := ideal) kernel regular.1 s h g a
  have within_gap := gaps _ next
  have := regular.shortfall_nonneg ε_lt_one next
  have := (kernel s a).le_one (f s a)
  rw [distance_kernelOf kernel]
  clear gaps errors
  grind

end Proofs
end Eudrl
