import Eudrl.Proofs.Continuity
import Eudrl.Proofs.Supports

/-!
# Finitely many iterations: Theorems 16 and 17, and Corollaries 18 and 19

If a policy gives each optimal action at least θ, then each optimal action has counts of at least a
constant that depends on θ alone. By induction, every iterate has such a floor, for all kernels that
stray with probability at most 1/2. The counts of the other actions vanish as λ → λ₀, so from the
first iterate on the probability of the optimal actions tends to 1. By Lemma 15 and induction on the
horizon, the values then tend to the optimal values, and so does the objective. The policy π₀ does
not depend on the kernel, so Lemma 12 covers n = 0.
-/

namespace Eudrl
open Classical
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ₀ : Kernel T} {π₀ : Policy T}
variable {s : T.State} {h : Nat} {g : T.Goal}

/-! ## The floor -/

/-- A kernel in U₁(λ₀) strays with probability at most 1/2, which is at most 1. -/
private theorem half_le_one : (1 : ℝ) / 2 ≤ 1 := by grind only

/-- The least count that a floor θ guarantees in U₁(λ₀) is positive. -/
private theorem least_count_pos {m θ : ℝ} (minimum : IsMinimum (Initial T) T.μ m) (θ_pos : 0 < θ) :
    0 < m * ((1 - 1 / 2) * θ) ^ T.N :=
  mul_pos minimum.initial_pos (pow_pos (mul_pos (by grind only) θ_pos) T.N)

/-- The iterates are policies, under every kernel. -/
private theorem iterates_are_policies (positive : IsPositive π₀) (σ n) (Λ : Kernel T)
    (kernel : IsKernel Λ) : IsPolicy (iterate σ 0 Λ π₀ n) :=
  iterate_isPolicy kernel positive.policy le_rfl zero_le_one σ n

/-- Each iterate has one floor for all kernels in U₁(λ₀). -/
theorem exists_floor_iterate (positive : IsPositive π₀) (σ n) :
    ∃ θ, 0 < θ ∧ ∀ Λ, U 1 (kernelOf f) Λ → Floor (kernelOf f) θ (iterate σ 0 Λ π₀ n) := by
  induction n with
  | zero =>
    have ⟨θ, θ_pos, floor⟩ := positive.exists_floor (kernelOf f)
    exact ⟨θ, θ_pos, fun _ _ => floor⟩
  | succ n earlier =>
    have ⟨θ, θ_pos, floor⟩ := earlier
    have ⟨m, minimum⟩ := exists_minimum_initial T
    refine ⟨_, div_pos (least_count_pos minimum θ_pos) (cast_pos T.one_le_N), fun Λ near => ?_⟩
    rw [iterate_succ_zero]
    exact near.follows.floor_update (iterates_are_policies positive σ n Λ near.kernel) half_le_one
      (le_of_lt θ_pos) (floor Λ near) minimum σ

/-! ## The policy -/

/-- The policies, one for each kernel, play optimal actions in the limit λ → λ₀. -/
structure OptimalInLimit (Λ₀ : Kernel T) (π : Kernel T → Policy T) : Prop where
  policy : ∀ Λ, IsKernel Λ → IsPolicy (π Λ)
  mass : ∀ s h g, Critical Λ₀ s h g → Tends (.atKernel Λ₀) (fun Λ => optimalMass Λ₀ (π Λ) s h g) 1

/-- A probability whose odds of failure are at most noise/good is near 1 if that is small. -/
private theorem near_one_of_odds {p good noise e : ℝ} (odds : (1 - p) * good ≤ p * noise)
    (le_one : p ≤ 1) (good_pos : 0 < good) (noise_nonneg : 0 ≤ noise) (e_pos : 0 < e)
    (small : noise ≤ e / 2 * good) : |p - 1| < e := by
  have scaled := mul_le_mul_right le_one noise_nonneg
  have gap : 1 - p ≤ e / 2 := le_of_mul_le_mul good_pos (by grind only)
  exact abs_lt.2 (by grind only)

/-- Every iterate from the first on is optimal in the limit. -/
theorem iterate_optimalInLimit (positive : IsPositive π₀) (σ n) :
    OptimalInLimit (kernelOf f) fun Λ => iterate σ 0 Λ π₀ (n + 1) := by
  refine ⟨iterates_are_policies positive σ (n + 1), fun s h g critical e e_pos => ?_⟩
  have ⟨θ, θ_pos, floor⟩ := exists_floor_iterate (f := f) positive σ n
  have ⟨m, minimum⟩ := exists_minimum_initial T
  have good_pos := least_count_pos minimum θ_pos
  have half_pos : 0 < e / 2 := by grind only
  have ⟨δ, δ_pos, δ_le_one, small⟩ := ForSmall.exists <|
    (ForSmall.le zero_lt_one).and (ForSmall.mul_le ((T.N : ℝ) ^ 2 / 2) (mul_pos half_pos good_pos))
  refine ⟨δ, δ_pos, fun Λ near => ?_⟩
  have policy := iterates_are_policies positive σ n Λ near.kernel
  have wide := near.mono δ_le_one
  have counts := wide.follows.pow_le_good_counts policy half_le_one (le_of_lt θ_pos) (floor Λ wide)
    minimum critical σ
  have reorder (x : ℝ) : δ * (x / 2) = x * (δ / 2) := by grind only
  simp only [iterate_succ_zero]
  exact near_one_of_odds (near.follows.odds policy critical counts)
    (optimalMass_le_one (update_isPolicy near.kernel policy σ) s h g) good_pos
    (mul_nonneg (pow_nonneg (cast_nonneg _) 2) near.follows.nonneg) e_pos (reorder _ ▸ small)

/-! ## The values -/

/-- An action value has the limit of the value of the state to which λ₀ leads. -/
theorem tends_Q_of_next {π : Kernel T → Policy T} (policies : ∀ Λ, IsKernel Λ → IsPolicy (π Λ))
    {a c} (next : Tends (.atKernel (kernelOf f)) (fun Λ => V Λ (π Λ) (f s a) h g) c) :
    Tends (.atKernel (kernelOf f)) (fun Λ => Q Λ (π Λ) s (h + 1) g a) c := by
  have gap : Tends (.atKernel (kernelOf f))
      (fun Λ => Q Λ (π Λ) s (h + 1) g a - V Λ (π Λ) (f s a) h g) 0 := by
    refine fun e pos => ⟨e, pos, fun Λ near => ?_⟩
    have close : |Q Λ (π Λ) s (h + 1) g a - V Λ (π Λ) (f s a) h g| ≤ e / 2 :=
      near.follows.reachAfter_near (policies Λ near.kernel) g g h s (h + 1) a
    rw [abs_le] at close
    exact abs_lt.2 (by grind only)
  exact ((gap.add next).congr (near_of_isKernel fun _ _ => by grind only)).to (by grind only)

/-- On a critical state, the mean of the optimal action values is the optimal mass. -/
theorem Critical.mean_Qstar (critical : Critical (kernelOf f) s h g) (π : Policy T) :
    ∑ a, π s h g a * Qstar (kernelOf f) s h g a = optimalMass (kernelOf f) π s h g := by
  refine sum_congr fun a _ => ?_
  rw [critical.Qstar_eq]
  split
  · exact Lean.Grind.Semiring.mul_one _
  · exact Lean.Grind.Semiring.mul_zero _

namespace OptimalInLimit
variable {π : Kernel T → Policy T} (optimal : OptimalInLimit (kernelOf f) π)
include optimal

/-- Such policies are continuous at λ₀, relative to the optimal actions. -/
theorem relative (critical : Critical (kernelOf f) s h g) {e : ℝ} (pos : 0 < e) :
    Near (kernelOf f) fun Λ =>
      CloseRelativeTo (O (kernelOf f) s h g) e (π Λ s h g) (π (kernelOf f) s h g) :=
  have mass := optimal.mass s h g critical
  have ⟨δ, δ_pos, close⟩ := mass e pos
  ⟨δ, δ_pos, fun Λ near => closeRelativeTo_of_mass (optimal.policy Λ near.kernel s h g)
    (optimal.policy _ kernelOf_isKernel s h g) (mass.value_eq kernelOf_isKernel) (close Λ near)⟩

/-- Their values tend to the optimal values, in every state that an episode can visit under λ₀. -/
theorem tends_V (seen : Seen f g s h) :
    Tends (.atKernel (kernelOf f)) (fun Λ => V Λ (π Λ) s h g) (Vstar (kernelOf f) s h g) := by
  induction h generalizing s with
  | zero => exact .const _
  | succ h shorter =>
    by_cases solvable : Solvable f g (h + 1) s
    · have critical := seen.critical solvable
      have values (a) := (tends_Q_of_next optimal.policy (shorter (seen.step a))).to
        (Qstar_kernelOf s h g a).symm
      have mean := tends_mean_of_relative (F := O (kernelOf f) s (h + 1) g)
        (near_of_isKernel fun Λ kernel => optimal.policy Λ kernel s (h + 1) g)
        (optimal.policy _ (kernelOf_isKernel (f := f)) s (h + 1) g)
        (fun a outside _ pos => (Filter.atKernel _).mono (optimal.relative critical pos)
          fun _ close => close.1 a outside)
        values fun a member => (critical.Qstar_eq a).trans (if_pos member)
      refine mean.to ?_
      rw [critical.mean_Qstar, critical.Vstar_eq]
      exact (optimal.mass _ _ _ critical).value_eq kernelOf_isKernel
    · have hopeless := (Vstar_kernelOf g (h + 1) s).trans (if_neg solvable)
      exact (tends_V_zero optimal.policy hopeless).to hopeless.symm

end OptimalInLimit

/-- The value of each iterate is continuous at λ₀, in every state that an episode can visit. -/
theorem continuousAt_V_iterate (positive : IsPositive π₀) (seen : Seen f g s h) (σ) :
    ∀ n, ContinuousAt (fun Λ => V Λ (iterate σ 0 Λ π₀ n) s h g) (kernelOf f)
  | 0 => tends_reach (π := fun _ => π₀) (tends_entry _) (fun _ _ _ _ => .const _) g g h s h
  | n + 1 => ((iterate_optimalInLimit positive σ n).tends_V seen).continuousAt kernelOf_isKernel

/-! ## The objective -/

/-- A mean over μ̄ has a limit if the function has one at each initial command. -/
theorem tends_initial_mean {α : Type} {l : Filter α} {F : α → T.State → Nat → T.Goal → ℝ}
    {limit : T.State → Nat → T.Goal → ℝ}
    (each : ∀ s h g, Initial T s h g → Tends l (fun x => F x s h g) (limit s h g)) :
    Tends l (fun x => ∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * F x s h g)
      (∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * limit s h g) := by
  refine .sum fun h _ => .sum fun s _ => .sum fun g _ => ?_
  by_cases initial : Initial T s h g
  · exact (Tends.const _).mul (each s h g initial)
  · have zero : T.μ s h g = 0 := Std.le_antisymm (Std.not_lt.1 initial) (T.μ_nonneg s h g)
    simpa only [zero, Lean.Grind.Semiring.zero_mul] using Tends.const 0

namespace Proofs

theorem optimal_policies : Statements.optimal_policies := by
  rintro T _ π ⟨f, rfl⟩ policy
  constructor
  · exact fun optimal s h g critical => optimal.V_eq critical.seen
  · refine fun attains => ⟨policy, fun s h g critical => ?_⟩
    refine Std.le_antisymm (optimalMass_le_one policy s h g) ?_
    rw [← critical.Vstar_eq, ← attains s h g critical, V_eq_mean critical.transient,
      ← critical.mean_Qstar]
    exact (policy s h g).mean_le_mean (Q_le_Qstar kernelOf_isKernel policy s h g)

theorem theorem_16_1 : Statements.theorem_16_1 := by
  rintro T σ _ π₀ ⟨⟨f, rfl⟩, positive⟩ n s h g critical e pos
  cases n with
  | zero =>
    have same (x : ℝ) : |x - x| < e := abs_lt.2 (by grind only)
    exact near_of_isKernel fun _ _ => ⟨fun _ _ => same _, same _⟩
  | succ n => exact (iterate_optimalInLimit positive σ n).relative critical pos

theorem theorem_16_2 : Statements.theorem_16_2 := by
  rintro T σ _ π₀ ⟨⟨f, rfl⟩, positive⟩ n s h g critical
  obtain ⟨h, rfl⟩ := critical.exists_succ
  refine ⟨fun a => ?_, continuousAt_V_iterate positive critical.seen σ n⟩
  have next := (continuousAt_V_iterate positive (critical.seen.step a) σ n).tends
  exact (tends_Q_of_next (iterates_are_policies positive σ n) next).continuousAt kernelOf_isKernel

theorem theorem_16_3 : Statements.theorem_16_3 := by
  rintro T σ _ π₀ ⟨⟨f, rfl⟩, positive⟩
  refine ⟨fun _ => 1, fun n => ⟨zero_lt_one, le_rfl, ?_⟩⟩
  have ⟨θ, θ_pos, floor⟩ := exists_floor_iterate (f := f) positive σ n
  have ⟨m, minimum⟩ := exists_minimum_initial T
  have N_pos : (0 : ℝ) < T.N := cast_pos T.one_le_N
  have ⟨least, least_pos, le_θ, le_share⟩ :=
    exists_pos_le_both θ_pos (div_pos (least_count_pos minimum θ_pos) N_pos)
  refine ⟨least, least_pos, fun Λ near => ⟨?_, fun s h g critical => ?_⟩⟩
  · intro s h g a transient counted visited
    have ⟨critical, optimal⟩ := optimal_of_counts positive.policy transient counted visited
    exact le_trans le_θ (floor Λ near s h g a critical optimal)
  · have policy := iterates_are_policies positive σ n Λ near.kernel
    have by_visits := visits_div_le_share near.kernel policy critical.transient critical.le_N s g
    refine le_trans le_share (le_trans ?_ by_visits)
    rw [div_le_iff N_pos, div_mul_cancel N_pos]
    exact near.follows.pow_le_visits policy half_le_one (le_of_lt θ_pos) (floor Λ near) minimum
      critical

theorem corollary_18 : Statements.corollary_18 := by
  rintro T σ _ π₀ ⟨⟨f, rfl⟩, positive⟩ n
  exact tends_initial_mean fun _ _ _ initial =>
    (continuousAt_V_iterate positive (.start initial) σ n).tends

theorem corollary_19 : Statements.corollary_19 := by
  rintro T σ _ π₀ ⟨⟨f, rfl⟩, positive⟩ n later e pos
  obtain ⟨n, rfl⟩ := Nat.exists_eq_add_of_le' later
  have objective := tends_initial_mean fun _ _ _ initial =>
    (iterate_optimalInLimit (f := f) positive σ n).tends_V (.start initial)
  have optimum := tends_initial_mean fun s h g _ => tends_Vstar (tends_entry (kernelOf f)) s h g
  refine (objective.sub optimum).abs.lt ?_
  rw [Lean.Grind.AddCommGroup.sub_self, abs_of_nonneg le_rfl]
  exact pos

end Proofs
end Eudrl
