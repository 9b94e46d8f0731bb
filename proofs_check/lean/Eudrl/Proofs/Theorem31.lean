import Eudrl.Proofs.BranchesInDelta
import Eudrl.Proofs.Errors

/-!
# Theorems 31 and 32, and Corollary 33

Let the optimal action be unique, and have a probability of at least p at each critical state. An
episode then passes through a given critical state and succeeds with a probability of at least
m((1 − δ/2)p)^N. So the next policy gives the optimal action at least p^N/(p^N + b), which is at
least h_b(p). By induction πₙ(O) stays above an orbit of h_b, and that converges to x_u if it starts
above x_l. Since x_l vanishes with δ, each π₀ > 0 starts there for all small δ.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ Λ₀ : Kernel T} {π₀ : Policy T}
variable {b m p δ x₀ : ℝ} {s : T.State} {h N n : Nat} {g : T.Goal} {σ : Space}

/-! ## One iteration -/

/-- The paper's b(δ) is at least the constant that one iteration needs. -/
theorem noise_le_bOf (N_pos : 1 ≤ N) (m_pos : 0 < m) (δ_pos : 0 < δ) (δ_lt : δ < 2) :
    (N : ℝ) ^ 2 * (δ / 2) ≤ bOf N m δ * ((1 - δ / 2) ^ N * m) := by
  have powers : (1 - δ / 2) ^ (2 * N) ≤ (1 - δ / 2) ^ N :=
    pow_antitone (by grind only) (by grind only) (by omega)
  refine le_trans ?_ (mul_le_mul_left (mul_le_mul_right powers (le_of_lt m_pos))
    (le_of_lt (bOf_pos N_pos m_pos δ_pos δ_lt)))
  have b_eq : bOf N m δ * (4 * (1 - δ / 2) ^ (2 * N) * m) = δ * (N : ℝ) ^ 2 * (N + 1 : ℝ) :=
    div_mul_cancel (bOf_divisor_pos m_pos δ_lt)
  have more := mul_le_mul_left (one_le_cast N_pos)
    (mul_nonneg (le_of_lt δ_pos) (pow_nonneg (cast_nonneg N) 2))
  clear powers
  generalize (1 - δ / 2) ^ (2 * N) = power at *
  generalize (N : ℝ) ^ 2 = square at *
  grind only

namespace Statements.Premises31
variable (premises : Premises31 Λ₀ π₀ m) (δ_lt : δ < 2) (near : U δ Λ₀ Λ)
include premises near

/-- The iterates are policies. -/
theorem policies (σ n) : IsPolicy (iterate σ 0 Λ π₀ n) :=
  iterate_isPolicy near.kernel premises.setting.positive.policy le_rfl zero_le_one σ n

/-- The least πₙ(O) is not negative. -/
theorem least_nonneg (least : IsMinimum (Critical Λ₀) (optimalMass Λ₀ (iterate σ 0 Λ π₀ n)) p) :
    0 ≤ p :=
  have ⟨s, h, g, _, attained⟩ := least.attained
  attained ▸ optimalMass_nonneg (premises.policies near σ n) s h g

include δ_lt
variable (p_nonneg : 0 ≤ p)
  (mass : ∀ s h g, Critical Λ₀ s h g → p ≤ optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g)
  (critical : Critical Λ₀ s h g)
include p_nonneg mass critical

/-- One iteration takes a lower bound `p` of π(O) to p^N/(p^N + b), if `b` covers the noise. -/
theorem ratio_le (noise : (T.N : ℝ) ^ 2 * (δ / 2) ≤ b * ((1 - δ / 2) ^ T.N * m)) :
    p ^ T.N / (p ^ T.N + b) ≤ optimalMass Λ₀ (iterate σ 0 Λ π₀ (n + 1)) s h g := by
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  rw [iterate_succ_zero]
  exact near.follows.pow_ratio_le_update (premises.policies near σ n)
    (by clear mass noise; grind only) p_nonneg (.of_unique premises.unique mass) premises.minimum
    critical noise σ

/-- So it takes that bound to at least h_b(p). -/
theorem hMap_le :
    hMap T.N (bOf T.N m δ) p ≤ optimalMass Λ₀ (iterate σ 0 Λ π₀ (n + 1)) s h g := by
  have m_pos := premises.minimum.initial_pos
  have le_one := le_trans (mass s h g critical) (optimalMass_le_one (premises.policies near σ n) ..)
  refine le_trans ?_ (premises.ratio_le δ_lt near p_nonneg mass critical
    (noise_le_bOf T.one_le_N m_pos near.pos δ_lt))
  exact fMap_le (bOf_pos T.one_le_N m_pos near.pos δ_lt) (pow_nonneg p_nonneg _)
    (pow_antitone p_nonneg le_one (by omega))

end Statements.Premises31

/-! ## The orbit -/

/-- The premises of section 7.2 hold, and `x₀` is a lower bound of π₀(O) that x_u attracts. -/
structure InBasin (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ x₀ : ℝ) : Prop where
  premises : Premises31 Λ₀ π₀ m
  δ_lt : δ < 2
  near : U δ Λ₀ Λ
  attracts : Attracts (hMap T.N (bOf T.N m δ)) (xUpper T.N (bOf T.N m δ)) x₀
  start : ∀ s h g, Critical Λ₀ s h g → x₀ ≤ optimalMass Λ₀ π₀ s h g

namespace InBasin

/-- At every n, πₙ(O) is at least the orbit of h_b. -/
theorem orbit_le (basin : InBasin Λ₀ Λ π₀ m δ x₀) (σ) : ∀ n s h g, Critical Λ₀ s h g →
    applied (hMap T.N (bOf T.N m δ)) n x₀ ≤ optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g
  | 0 => basin.start
  | n + 1 => fun _ _ _ =>
    basin.premises.hMap_le basin.δ_lt basin.near (basin.attracts.range n).1 (basin.orbit_le σ n)

/-- So its liminf is at least x_u. -/
theorem liminf (basin : InBasin Λ₀ Λ π₀ m δ x₀) (critical : Critical Λ₀ s h g) (σ) :
    LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (xUpper T.N (bOf T.N m δ)) :=
  basin.attracts.converges.liminf.of_le (.of_forall fun n => basin.orbit_le σ n s h g critical)

/-- The probability (1 − δ/2)xₙ of an optimal step that does not stray lies in [0, 1]. -/
theorem step_range (basin : InBasin Λ₀ Λ π₀ m δ x₀) (n) :
    0 ≤ (1 - δ / 2) * applied (hMap T.N (bOf T.N m δ)) n x₀
      ∧ (1 - δ / 2) * applied (hMap T.N (bOf T.N m δ)) n x₀ ≤ 1 := by
  have ⟨nonneg, le_one⟩ := basin.attracts.range n
  have stays : 0 ≤ 1 - δ / 2 ∧ 1 - δ / 2 ≤ 1 := by grind only [basin.δ_lt, basin.near.pos]
  exact ⟨mul_nonneg stays.1 nonneg,
    le_trans (mul_le_mul stays.2 le_one stays.1 nonneg) (by grind only)⟩

/-- A critical value is at least the probability of N such steps. -/
theorem V_error (basin : InBasin (kernelOf f) Λ π₀ m δ x₀) (σ n s h g)
    (critical : Critical (kernelOf f) s h g) :
    |V Λ (iterate σ 0 Λ π₀ n) s h g - Vstar (kernelOf f) s h g|
      ≤ 1 - ((1 - δ / 2) * applied (hMap T.N (bOf T.N m δ)) n x₀) ^ T.N := by
  have policy := basin.premises.policies basin.near σ n
  have lower := le_trans (pow_antitone (basin.step_range n).1 (basin.step_range n).2 critical.le_N)
    (basin.near.follows.pow_le_V policy (by grind only [basin.δ_lt]) (basin.attracts.range n).1
      (basin.orbit_le σ n) critical.seen critical.solvable)
  have upper := V_le_one basin.near.kernel policy s h g
  rw [critical.Vstar_eq, abs_le]
  generalize ((1 - δ / 2) * applied (hMap T.N (bOf T.N m δ)) n x₀) ^ T.N = power at *
  grind only

/-- That bound on the error converges to the one of Corollary 33. -/
theorem error_converges (basin : InBasin Λ₀ Λ π₀ m δ x₀) :
    Converges (fun n => 1 - ((1 - δ / 2) * applied (hMap T.N (bOf T.N m δ)) n x₀) ^ T.N)
      (1 - (1 - δ / 2) ^ T.N * xUpper T.N (bOf T.N m δ) ^ T.N) := by
  rw [← mul_pow]
  exact (Tends.const 1).sub (((Tends.const _).mul basin.attracts.converges.tends).pow _)

end InBasin

/-- If π₀(O) > x_l at the finitely many critical states, some lower bound of it is above x_l too. -/
theorem Statements.Premises31.exists_inBasin (premises : Premises31 Λ₀ π₀ m) (δ_lt : δ < 2)
    (near : U δ Λ₀ Λ) (valid : HParameters T.N (bOf T.N m δ))
    (start : ∀ s h g, Critical Λ₀ s h g → xLower T.N (bOf T.N m δ) < optimalMass Λ₀ π₀ s h g) :
    ∃ x₀, InBasin Λ₀ Λ π₀ m δ x₀ := by
  have room {y : ℝ} (above : xLower T.N (bOf T.N m δ) < y) :
      ForSmall fun d => xLower T.N (bOf T.N m δ) + d ≤ y :=
    ⟨y - xLower T.N (bOf T.N m δ), by clear start; grind only, by clear start; grind only⟩
  have ⟨_, low, middle, high⟩ := valid.order
  have ⟨d, d_pos, le_one, below⟩ := ((room (Std.lt_trans low (Std.lt_trans middle high))).and
    (ForSmall.forall_states (fun _ _ _ => Critical.le_N) fun s h g critical =>
      room (start s h g critical))).exists
  exact ⟨_, premises, δ_lt, near, valid.attracts (by clear start room below; grind only) le_one,
    below⟩

/-- For all small δ, every kernel in U_δ(λ₀) leaves π₀ in the basin of x_u. -/
theorem Statements.Premises31.small (premises : Premises31 Λ₀ π₀ m) :
    ForSmall fun δ => δ < 2 ∧ bOf T.N m δ < b₀ T.N
      ∧ ∀ Λ, U δ Λ₀ Λ → ∃ x₀, InBasin Λ₀ Λ π₀ m δ x₀ := by
  have m_pos := premises.minimum.initial_pos
  have ⟨deterministic, policy, pos⟩ := premises.setting
  have mass_pos s h g (critical : Critical Λ₀ s h g) : 0 < optimalMass Λ₀ π₀ s h g :=
    have ⟨a, optimal⟩ := exists_O deterministic.isKernel critical.transient s g
    Std.lt_of_lt_of_le (pos s h g a) (le_massOn (policy s h g).nonneg optimal)
  have starts := ForSmall.forall_states (fun _ _ _ => Critical.le_N) fun s h g critical =>
    (xLower_tends T.one_le_N m_pos).lt (mass_pos s h g critical)
  exact ((bOf_small T.one_le_N m_pos).and starts).mono fun _ _ ⟨⟨δ_lt, valid⟩, start⟩ =>
    ⟨δ_lt, valid.b_lt, fun _ near => premises.exists_inBasin δ_lt near valid start⟩

namespace Statements.Premises33
variable (premises : Premises33 Λ₀ Λ π₀ m δ)
include premises

/-- Below δ₀, the constant b(δ) meets the premises of Lemma 30. -/
theorem valid : δ < 2 ∧ HParameters T.N (bOf T.N m δ) :=
  have ⟨δ_pos, _, below, lt_two, reaches⟩ := premises.δ_range
  have m_pos := premises.theorem31.minimum.initial_pos
  have δ_lt := Std.lt_trans below lt_two
  ⟨δ_lt, T.one_le_N, bOf_pos T.one_le_N m_pos δ_pos δ_lt,
    reaches ▸ bOf_lt T.one_le_N m_pos (le_of_lt δ_pos) below lt_two⟩

/-- The premises of Corollary 33 put π₀ in the basin of x_u. -/
theorem exists_inBasin : ∃ x₀, InBasin Λ₀ Λ π₀ m δ x₀ :=
  premises.theorem31.exists_inBasin premises.valid.1 premises.near premises.valid.2 premises.start

end Statements.Premises33

namespace Proofs

theorem equation_7_10_sharper : Statements.equation_7_10_sharper := by
  intro T σ Λ₀ Λ π₀ m δ premises δ_lt near n p least s h g critical b
  refine premises.ratio_le δ_lt near (premises.least_nonneg near least) least.le critical ?_
  have b_eq : b * (2 * (1 - δ / 2) ^ T.N * m) = δ * (T.N : ℝ) ^ 2 := div_mul_cancel <|
    mul_pos (mul_pos (by grind only) (pow_pos (by grind only) _)) premises.minimum.initial_pos
  clear_value b
  generalize (1 - δ / 2) ^ T.N = power at *
  grind only

theorem equation_7_10 : Statements.equation_7_10 :=
  fun _ _ _ _ _ _ _ premises δ_lt near _ _ least _ _ _ =>
    premises.hMap_le δ_lt near (premises.least_nonneg near least) least.le

theorem corollary_33_1 : Statements.corollary_33_1 := by
  intro T σ Λ₀ Λ π₀ m δ premises s h g critical
  have ⟨_, basin⟩ := premises.exists_inBasin
  exact basin.liminf critical σ

theorem corollary_33_2 : Statements.corollary_33_2 := by
  intro T σ Λ₀ Λ π₀ m δ premises s h g critical
  obtain ⟨f, rfl⟩ := premises.theorem31.setting.deterministic
  have ⟨_, basin⟩ := premises.exists_inBasin
  exact basin.error_converges.limsup.of_le (.of_forall fun n => basin.V_error σ n s h g critical)

theorem corollary_33_3 : Statements.corollary_33_3 := by
  intro T σ Λ₀ Λ π₀ m δ premises
  obtain ⟨f, rfl⟩ := premises.theorem31.setting.deterministic
  have ⟨x₀, basin⟩ := premises.exists_inBasin
  rw [show (T.N : ℝ) * δ / 2 = T.N * (δ / 2) by grind only]
  refine (Converges.limsup ((Tends.const _).add basin.error_converges.tends)).of_le
    (.of_forall fun n => ?_)
  refine basin.near.follows.Jstar_error_of_values (basin.premises.policies basin.near σ n) ?_
    (basin.V_error σ n)
  exact Lean.Grind.OrderedAdd.sub_nonneg_iff.2
    (pow_le_one (basin.step_range n).1 (basin.step_range n).2 _)

theorem corollary_33_4 : Statements.corollary_33_4 := by
  intro T σ Λ₀ Λ π₀ m δ premises x₀ least
  have ⟨deterministic, positive⟩ := premises.theorem31.setting
  have ⟨δ_lt, valid⟩ := premises.valid
  have basin : InBasin Λ₀ Λ π₀ m δ x₀ := by
    have ⟨s, h, g, critical, attained⟩ := least.attained
    exact ⟨premises.theorem31, δ_lt, premises.near, attained ▸ valid.attracts
      (premises.start s h g critical) (optimalMass_le_one positive.policy s h g), least.le⟩
  have ⟨best, nearest⟩ := Classical.axiomOfChoice fun n =>
    (basin.premises.policies basin.near σ n).exists_nearest_optimal deterministic.isKernel
  refine ⟨best, fun n => (nearest n).1, fun n s h g critical => ?_⟩
  rw [(nearest n).2 s h g critical]
  clear nearest
  grind only [basin.orbit_le σ n s h g critical]

theorem theorem_31 : Statements.theorem_31 := by
  intro T σ Λ₀ π₀ m premises
  have upper := xUpper_tends T.one_le_N premises.minimum.initial_pos
  refine ⟨premises.small.mono ?_, upper, fun e e_pos => near_iff.2 ?_⟩
  · intro δ _ ⟨δ_lt, b_lt, inside⟩
    exact ⟨δ_lt, b_lt, fun Λ s h g near critical =>
      (inside Λ near).elim fun _ basin => basin.liminf critical σ⟩
  · refine (premises.small.and (upper.gt (c := 1 - e) (by grind only))).mono ?_
    intro δ _ ⟨⟨_, _, inside⟩, high⟩ Λ near s h g critical
    have ⟨_, basin⟩ := inside Λ near
    exact (basin.liminf critical σ).weaken (le_of_lt high)

end Proofs
end Eudrl
