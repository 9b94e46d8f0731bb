import Eudrl.Proofs.Analysis
import Eudrl.Proofs.Deterministic
import Eudrl.Proofs.Segments

/-!
# Continuity in the kernel and the policy: Lemmas 12 and 15

Values and the weights of segments are polynomials in the entries of the kernel and of the policy,
and optimal values take maxima too. So the rules for limits carry over, by induction on the horizon.
A value that is 0 under a positive policy has the optimal value 0, which squeezes the value of every
policy. For Lemma 15, subtract from the values their common limit on F: what remains on F tends to
0, however the probability is shared out there.
-/

namespace Eudrl
open Classical
variable {α : Type} {l : Filter α} {T : Task ℝ} {Λ₁ : Kernel T} {π₁ : Policy T}

/-! ## Two more rules for limits -/

/-! ## Polynomials in the entries -/

section Entries
variable {Λ : α → Kernel T} {π : α → Policy T}
variable (kernels : ∀ s a t, Tends l (fun x => Λ x s a t) (Λ₁ s a t))
variable (policies : ∀ s h g a, Tends l (fun x => π x s h g a) (π₁ s h g a))
include kernels

/-- Optimal values follow the entries of the kernel. -/
theorem tends_Vstar (s h g) : Tends l (fun x => Vstar (Λ x) s h g) (Vstar Λ₁ s h g) := by
  induction h generalizing s with
  | zero => exact .const _
  | succ h shorter =>
    simp only [Vstar]
    induction List.finRange T.actions with
    | nil => exact .const 0
    | cons a _ others => exact (Tends.sum fun t _ => (kernels s a t).mul (shorter t)).larger others

include policies

/-- The probability of reaching a goal follows the entries of the kernel and the policy. -/
theorem tends_reach (c g k s h) :
    Tends l (fun x => reach (Λ x) (π x) c g k s h) (reach Λ₁ π₁ c g k s h) := by
  induction k generalizing s h with
  | zero => exact .const _
  | succ k shorter =>
    exact .sum fun a _ => (policies s h c a).mul (.sum fun t _ => (kernels s a t).mul (shorter t _))

/-- So does the probability of a sequence of steps. -/
theorem tends_stepsProbability (g s h steps) :
    Tends l (fun x => stepsProbability (Λ x) (π x) g s h steps)
      (stepsProbability Λ₁ π₁ g s h steps) := by
  induction steps generalizing s h with
  | nil => exact .const 1
  | cons _ _ shorter => exact ((policies s h g _).mul (kernels s _ _)).mul (shorter _ _)

/-- So does the expected number of occurrences of a segment. -/
theorem tends_occurrences (s h g steps) :
    Tends l (fun x => occurrences (Λ x) (π x) s h g steps) (occurrences Λ₁ π₁ s h g steps) :=
  .sum fun _ _ => .sum fun _ _ => .sum fun _ _ => .sum fun _ _ =>
    .ite (fun _ => (Tends.const _).mul (tends_stepsProbability kernels policies g _ _ _))
      fun _ => .const 0

end Entries

/-- Limits commute with the sum over all segments. -/
protected theorem Tends.sumOverSegments {F : α → T.State → Nat → T.Goal → Steps T → ℝ} {limit}
    (each : ∀ s h g steps, Tends l (fun x => F x s h g steps) (limit s h g steps)) :
    Tends l (fun x => sumOverSegments T (F x)) (sumOverSegments T limit) :=
  .sum fun _ _ => .sum fun _ _ => .sum fun _ _ => .sum fun _ _ => .sum fun _ _ => each _ _ _ _

/-! ## Neighbourhoods -/

/-- Each entry of the kernel is continuous. -/
theorem tends_entry (Λ₁ : Kernel T) (s a t) : Tends (.atKernel Λ₁) (fun Λ => Λ s a t) (Λ₁ s a t) :=
  fun e pos => ⟨e, pos, fun _ near => abs_sub_lt_of_distance (near.close s a) t⟩

/-- What holds of all kernels holds near each. -/
theorem near_of_isKernel {p : Kernel T → Prop} (always : ∀ Λ, IsKernel Λ → p Λ) :
    (Filter.atKernel Λ₁).Holds p :=
  ⟨1, zero_lt_one, fun Λ near => always Λ near.kernel⟩

/-- A kernel lies in each of its neighbourhoods, so a limit at it is the value there. -/
theorem Tends.value_eq {F : Kernel T → ℝ} {c : ℝ} (limit : Tends (.atKernel Λ₁) F c)
    (kernel : IsKernel Λ₁) : F Λ₁ = c := by
  have at_centre (p) : Near Λ₁ p → p Λ₁ := fun ⟨_, pos, holds⟩ => holds Λ₁ (U.self kernel pos)
  apply Std.le_antisymm
  · exact Std.not_lt.1 fun less => Std.lt_irrefl (at_centre (F · < F Λ₁) (limit.lt less))
  · exact Std.not_lt.1 fun less => Std.lt_irrefl (at_centre (F Λ₁ < F ·) (limit.gt less))

/-- A function that has a limit at a kernel is continuous there. -/
theorem Tends.continuousAt {F : Kernel T → ℝ} {c : ℝ} (limit : Tends (.atKernel Λ₁) F c)
    (kernel : IsKernel Λ₁) : ContinuousAt F Λ₁ :=
  limit.to (limit.value_eq kernel).symm

/-- A function that follows the entries of the kernel and the policy is jointly continuous. -/
theorem JointlyContinuous.of_entries {F : Kernel T → Policy T → ℝ}
    (follows : ∀ {l : Filter (Kernel T × Policy T)} {Λ₁ π₁}, IsKernel Λ₁ → IsPolicy π₁ →
      (∀ s a t, Tends l (fun x => x.1 s a t) (Λ₁ s a t)) →
      (∀ s h g a, Tends l (fun x => x.2 s h g a) (π₁ s h g a)) →
      Tends l (fun x => F x.1 x.2) (F Λ₁ π₁)) : JointlyContinuous F := by
  intro Λ₁ π₁ kernel policy e pos
  let close (δ : ℝ) (x : Kernel T × Policy T) : Prop :=
    U δ Λ₁ x.1 ∧ ∀ s h g, distance (x.2 s h g) (π₁ s h g) < δ
  have limit := follows (l := .shrinking close) kernel policy
    (fun s a t => .shrinking fun _ _ near => abs_sub_lt_of_distance (near.1.close s a) t)
    (fun s h g a => .shrinking fun _ _ near => abs_sub_lt_of_distance (near.2 s h g) a)
  have ⟨δ, δ_pos, within⟩ := limit.exists_radius pos
  exact ⟨δ, δ_pos, fun Λ π near _ rows => within (Λ, π) ⟨near, rows⟩⟩

/-! ## Values that vanish -/

/-- A positive policy has a chance wherever any policy has one. -/
theorem V_pos_of_Vstar_pos (kernel : IsKernel Λ₁) (positive : IsPositive π₁) {s h g}
    (possible : 0 < Vstar Λ₁ s h g) : 0 < V Λ₁ π₁ s h g := by
  induction h generalizing s with
  | zero => exact possible
  | succ h shorter =>
    have ⟨a, greedy⟩ := exists_greedy_action kernel s h g
    rw [← greedy] at possible
    have ⟨t, _, term_pos⟩ := exists_pos_of_sum_pos possible
    have ⟨moves, still_possible⟩ := pos_of_mul_pos term_pos ((kernel s a).nonneg t)
    have Q_pos : 0 < Q Λ₁ π₁ s (h + 1) g a :=
      Std.lt_of_lt_of_le (mul_pos moves (shorter still_possible))
        ((kernel s a).term_le_mean (fun t => V_nonneg kernel positive.policy t h g) t)
    exact Std.lt_of_lt_of_le (mul_pos (positive.pos s (h + 1) g a) Q_pos)
      ((positive.policy s (h + 1) g).term_le_mean (Q_nonneg kernel positive.policy s (h + 1) g) a)

/-- Where the optimal value under λ₁ is 0, the value of any policies tends to 0 at λ₁. -/
theorem tends_V_zero {π : Kernel T → Policy T} (policies : ∀ Λ, IsKernel Λ → IsPolicy (π Λ))
    {s h g} (hopeless : Vstar Λ₁ s h g = 0) : Tends (.atKernel Λ₁) (fun Λ => V Λ (π Λ) s h g) 0 :=
  .squeeze (.const 0) ((tends_Vstar (tends_entry Λ₁) s h g).to hopeless) <|
    near_of_isKernel fun Λ kernel =>
      ⟨V_nonneg kernel (policies Λ kernel) s h g, V_le_Vstar kernel (policies Λ kernel) s h g⟩

/-! ## Means under relative convergence -/

/-- Lemma 15 along any filter. -/
theorem tends_mean_of_relative {n : Nat} {F : Fin n → Prop} {p values : α → Fin n → ℝ}
    {pLimit limit : Fin n → ℝ} (dists : l.Holds fun k => IsDistribution (p k))
    (dist : IsDistribution pLimit)
    (outside : ∀ x, ¬ F x → Tends l (fun k => p k x) (pLimit x))
    (converge : ∀ x, Tends l (fun k => values k x) (limit x))
    {c : ℝ} (constant : ∀ x, F x → limit x = c) :
    Tends l (fun k => ∑ x, p k x * values k x) (∑ x, pLimit x * limit x) := by
  have centred {q : Fin n → ℝ} (q_dist : IsDistribution q) (v : Fin n → ℝ) :
      ∑ x, q x * (v x - c) + c = ∑ x, q x * v x := by
    have expand (x) : q x * (v x - c) = q x * v x - q x * c := by grind only
    simp only [expand, sum_sub, q_dist.mean_const]
    grind only
  have term (x) : Tends l (fun k => p k x * (values k x - c)) (pLimit x * (limit x - c)) := by
    by_cases member : F x
    · rw [← constant x member]
      refine (converge x).abs_sub.of_abs_le (l.mono dists fun k row => ?_) zero_lt_one
      have vanishes (u v : ℝ) : u - v * (limit x - limit x) = u := by grind only
      rw [vanishes, abs_mul, abs_of_nonneg (row.nonneg x), Lean.Grind.CommSemiring.mul_comm]
      exact mul_le_mul_left (row.le_one x) (abs_nonneg _)
    · exact (outside x member).mul ((converge x).sub (.const c))
  rw [← centred dist]
  exact ((Tends.sum fun x _ => term x).add (.const c)).congr
    (l.mono dists fun k row => centred row (values k))

namespace Proofs

theorem lemma_12_1 : Statements.lemma_12_1 := by
  refine fun T s h g a => ⟨?_, ?_, fun Λ₁ _ => ⟨tends_Vstar (tends_entry Λ₁) s h g, ?_⟩⟩
  · exact .of_entries fun _ _ kernels policies => tends_reach kernels policies g g h s h
  · exact .of_entries fun _ _ kernels policies =>
      .sum fun t _ => (kernels s a t).mul (tends_reach kernels policies g g _ t _)
  · exact Tends.sum fun t _ => (tends_entry Λ₁ s a t).mul (tends_Vstar (tends_entry Λ₁) t _ g)

theorem lemma_12_3 : Statements.lemma_12_3 := by
  intro T Λ₁ π₀ kernel positive π policies s h g zero
  have hopeless : Vstar Λ₁ s h g = 0 := by
    refine Std.le_antisymm (Std.not_lt.1 fun possible => ?_) (Vstar_nonneg kernel g h s)
    exact Std.ne_of_lt (V_pos_of_Vstar_pos kernel positive possible) zero.symm
  have limit := tends_V_zero policies hopeless
  exact ⟨limit.value_eq kernel, limit.continuousAt kernel⟩

theorem lemma_12_4 : Statements.lemma_12_4 := by
  intro T
  have positive {Λ : Kernel T} {π} (kernel : IsKernel Λ) (policy : IsPolicy π) :=
    (equation_2_4 T Λ π kernel policy).1
  refine ⟨fun event => ?_, ?_, ?_⟩
  · refine .of_entries fun kernel policy kernels policies => ?_
    have counts := tends_occurrences kernels policies
    refine .sumOverSegments fun s h g steps => .ite (fun _ => ?_) fun _ => .const 0
    exact (counts s h g steps).div (.sumOverSegments counts) (positive kernel policy)
  · exact .of_entries fun _ _ kernels policies =>
      .sumOverSegments (tends_occurrences kernels policies)
  · exact .of_entries fun kernel policy kernels policies =>
      .inv (.sumOverSegments (tends_occurrences kernels policies)) (positive kernel policy)

theorem lemma_15 : Statements.lemma_15 := by
  intro size F p values pLimit limit dists dist relative converge constant
  have ⟨c, on_F⟩ : ∃ c, ∀ x, F x → limit x = c := by
    by_cases inhabited : ∃ y, F y
    · have ⟨y, y_member⟩ := inhabited
      exact ⟨limit y, fun x member => constant x y member y_member⟩
    · exact ⟨0, fun x member => absurd ⟨x, member⟩ inhabited⟩
  exact tends_mean_of_relative (l := .atInfinity) (Eventually.of_forall dists) dist
    (fun x outside e pos => (relative e pos).mono fun _ close => close.1 x outside) converge on_F

end Proofs
end Eudrl
