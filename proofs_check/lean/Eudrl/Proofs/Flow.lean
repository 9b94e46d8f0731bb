import Eudrl.Proofs.Deterministic

/-!
# The flow lemma

Split each count num(x, a) into the segments whose first step follows λ₀ and those whose first step
is stray. Let F(x) = 1 − V°(x) be the probability that the next policy fails under λ₀, and weigh the
counts of each length by F.

* *Inflow*: den(x) counts at least the episodes that start with x and succeed, and what is left of
  each longer segment whose first step follows λ₀ to x.
* *Outflow*: F(x) is the mean of F over the successors under num/den. So den(x)F(x) is at most the
  counts that follow λ₀, weighted by F at the successor, plus the stray counts.

The counts that follow λ₀ stand on both sides, one length apart, so the sum over the lengths
telescopes. Nothing is left at the length 1: a counted last step ends in the goal, where F = 0.
-/

namespace Eudrl
open Lean.Grind

/-! ## Sums over the commands that a space counts -/

variable {T : Task ℝ} {σ : Space} {l : Nat} {g : T.Goal} {X Y : Nat → T.Goal → ℝ}

/-- The sum of `X` over the commands under which `σ` holds the segments of length `l` to `g`. -/
noncomputable def counted (σ : Space) (l : Nat) (g : T.Goal) (X : Nat → T.Goal → ℝ) : ℝ :=
  ∑ h ∈ horizons T.N, ∑ c, if σ.holds l g h c then X h c else 0

/-- Counting is monotone. -/
theorem counted_le (le : ∀ h c, X h c ≤ Y h c) : counted σ l g X ≤ counted σ l g Y := by
  refine sum_le_sum fun h _ => sum_le_sum fun c _ => ?_
  split
  · exact le h c
  · exact le_rfl

/-- Nothing counts as 0. -/
theorem counted_zero : counted σ l g (fun _ _ => 0) = 0 := by
  simp only [counted, ite_self, sum_zero]

/-- Counting keeps the sign. -/
theorem counted_nonneg (nonneg : ∀ h c, 0 ≤ X h c) : 0 ≤ counted σ l g X :=
  counted_zero (σ := σ) (l := l) (g := g) ▸ counted_le nonneg

/-- Counting is additive. -/
theorem counted_add :
    counted σ l g X + counted σ l g Y = counted σ l g fun h c => X h c + Y h c := by
  simp only [counted, ← sum_add]
  refine sum_congr fun h _ => sum_congr fun c _ => ?_
  split
  · rfl
  · exact Semiring.add_zero 0

/-- A factor moves into the count. -/
theorem counted_mul {z : ℝ} : counted σ l g X * z = counted σ l g fun h c => X h c * z := by
  simp only [counted, ← sum_mul_right]
  refine sum_congr fun h _ => sum_congr fun c _ => ?_
  split
  · rfl
  · exact Semiring.zero_mul z

/-- A sum moves into the count. -/
theorem sum_counted {α : Type} {list : List α} {X : α → Nat → T.Goal → ℝ} :
    ∑ x ∈ list, counted σ l g (X x) = counted σ l g fun h c => ∑ x ∈ list, X x h c := by
  induction list with
  | nil => exact counted_zero.symm
  | cons x rest ih => simp only [sum, ih, counted_add]

/-- Every space counts a whole episode that succeeds. -/
theorem diagonal_le_counted (nonneg : ∀ h c, 0 ≤ X h c) (transient : l ∈ horizons T.N) :
    X l g ≤ counted σ l g X := by
  have term_nonneg (h c) : 0 ≤ if σ.holds l g h c then X h c else 0 := by
    split
    · exact nonneg h c
    · exact le_rfl
  refine le_trans ?_ (term_le_sum (fun h _ => sum_nonneg fun c _ => term_nonneg h c) transient)
  refine le_trans ?_ (term_le_sum_fin (term_nonneg l) g)
  rw [if_pos (σ.holds_diagonal l g)]
  exact le_rfl

/-- A space holds a segment of two or more steps just if it holds it without the first step. -/
theorem counted_shift : counted σ (l + 2) g X
    = counted σ (l + 1) g fun h c => if h < T.N then X (h + 1) c else 0 := by
  have shifted (h c) : σ.holds (l + 2) g (h + 1) c = σ.holds (l + 1) g h c := by
    cases σ <;> simp [Space.holds]
  have too_short (c) : σ.holds (l + 1) g 0 c = false := by
    cases σ <;> simp [Space.holds]
  have reindex (F : Nat → ℝ) (first : F 1 = 0) (N : Nat) :
      ∑ h ∈ horizons (N + 1), F h = ∑ h ∈ horizons N, F (h + 1) := by
    induction N with
    | zero => exact (Semiring.add_zero _).trans first
    | succ N ih => rw [sum_horizons_succ, ih, sum_horizons_succ]
  unfold counted
  cases T.N with
  | zero => rfl
  | succ N =>
    rw [reindex _ (by simp [shifted, too_short, sum_zero]), sum_horizons_succ]
    simp only [shifted, Nat.lt_irrefl, if_false, ite_self, sum_zero, Semiring.add_zero]
    exact sum_congr fun h member => by
      simp only [Nat.lt_succ_of_le (mem_horizons.1 member).2, if_true]

/-! ## Counts that follow λ₀, and stray counts -/

section Counts
variable (σ : Space) (f : T.State → T.Action → T.State) (Λ : Kernel T) (π : Policy T)

/-- The part of num(a, s, l, g) whose first step follows λ₀. -/
noncomputable def numFollowing (s : T.State) (l : Nat) (g : T.Goal) (a : T.Action) : ℝ :=
  counted σ l g fun h c =>
    visits Λ π s h c * (π s h c a * (Λ s a (f s a) * reach Λ π c g (l - 1) (f s a) (h - 1)))

/-- The part of num(a, s, l, g) whose first step is stray. -/
noncomputable def numStray (s : T.State) (l : Nat) (g : T.Goal) (a : T.Action) : ℝ :=
  counted σ l g fun h c => visits Λ π s h c * (π s h c a *
    ∑ t, if t = f s a then 0 else Λ s a t * reach Λ π c g (l - 1) t (h - 1))

/-- The probability 1 − V° that the next policy fails under λ₀. -/
noncomputable def failure (s : T.State) (h : Nat) (g : T.Goal) : ℝ :=
  1 - V (kernelOf f) (update σ Λ π) s h g

/-- The counts of length l + 1 that follow λ₀, weighted by the failure at the successor. -/
noncomputable def carried (l : Nat) (g : T.Goal) : ℝ :=
  ∑ s, ∑ a, numFollowing σ f Λ π s (l + 1) g a * failure σ f Λ π (f s a) l g

end Counts

variable {f : T.State → T.Action → T.State} {Λ : Kernel T} {π : Policy T}

/-- The first step of a segment follows λ₀ or is stray. -/
theorem num_eq_following_add_stray (s : T.State) (a : T.Action) :
    num σ Λ π s l g a = numFollowing σ f Λ π s l g a + numStray σ f Λ π s l g a := by
  simp only [numFollowing, numStray, counted_add, ← Semiring.left_distrib]
  refine congrArg (counted σ l g) ?_
  funext h c
  rw [reachAfter, sum_eq_term_add_others _ (f s a)]

/-- Summing over the first action gives the probability of reaching the goal. -/
theorem den_eq_counted (s : T.State) : den σ Λ π s (l + 1) g
    = counted σ (l + 1) g fun h c => visits Λ π s h c * reach Λ π c g (l + 1) s h := by
  refine sum_counted.trans ?_
  simp only [sum_mul_left]
  rfl

/-- A counted last step that follows λ₀ ends in the goal, where nothing fails. -/
theorem carried_zero : carried σ f Λ π 0 g = 0 := by
  refine sum_eq_zero fun s _ => sum_eq_zero fun a _ => ?_
  simp only [numFollowing, failure, V, Nat.sub_self, reach]
  split
  · rw [AddCommGroup.sub_self, Semiring.mul_zero]
  · simp only [Semiring.mul_zero, counted_zero, Semiring.zero_mul]

variable (kernel : IsKernel Λ) (policy : IsPolicy π)
include kernel policy

/-- The stray counts are not negative. -/
theorem numStray_nonneg (s : T.State) (a : T.Action) : 0 ≤ numStray σ f Λ π s l g a := by
  refine counted_nonneg fun h c => mul_nonneg (visits_nonneg kernel policy ..)
    (mul_nonneg ((policy ..).nonneg a) (sum_nonneg fun t _ => ?_))
  split
  · exact le_rfl
  · exact mul_nonneg ((kernel s a).nonneg t) (reach_nonneg kernel policy ..)

/-- The failure is not negative. -/
theorem failure_nonneg (s : T.State) (h : Nat) : 0 ≤ failure σ f Λ π s h g :=
  OrderedAdd.sub_nonneg_iff.2
    (reach_le_one kernelOf_isKernel (update_isPolicy kernel policy σ) ..)

/-- What is carried on is not negative. -/
theorem carried_nonneg : 0 ≤ carried σ f Λ π l g := by
  refine sum_nonneg fun s _ => sum_nonneg fun a _ =>
    mul_nonneg (counted_nonneg fun h c => ?_) (failure_nonneg kernel policy ..)
  exact mul_nonneg (visits_nonneg kernel policy ..) (mul_nonneg ((policy ..).nonneg a)
    (mul_nonneg ((kernel ..).nonneg _) (reach_nonneg kernel policy ..)))

/-! ## Inflow and outflow -/

/-- A state is visited by the episodes that start there, and those that follow λ₀ to it. -/
theorem arrivals_le_visits {W : T.State → ℝ} (nonneg : ∀ t, 0 ≤ W t) (h : Nat) (c : T.Goal) :
    ∑ t, T.μ t h c * W t + (if h < T.N then
      ∑ s, ∑ a, visits Λ π s (h + 1) c * (π s (h + 1) c a * (Λ s a (f s a) * W (f s a))) else 0)
      ≤ ∑ t, visits Λ π t h c * W t := by
  split
  next below =>
    have by_origin : ∑ t, visits Λ π t h c * W t = ∑ t, T.μ t h c * W t
        + ∑ s, ∑ a, visits Λ π s (h + 1) c * (π s (h + 1) c a * ∑ t, Λ s a t * W t) := by
      rw [sum_congr fun t _ => by rw [visits_eq below, Semiring.right_distrib], sum_add]
      simp only [← sum_mul_left, ← sum_mul_right, Semiring.mul_assoc]
      exact congrArg _ (sum_swap.trans (sum_congr fun _ _ => sum_swap))
    rw [by_origin]
    refine OrderedAdd.add_le_add le_rfl (sum_le_sum fun s _ => sum_le_sum fun a _ => ?_)
    exact mul_le_mul_left
      (mul_le_mul_left ((kernel s a).term_le_mean nonneg _) ((policy ..).nonneg a))
      (visits_nonneg kernel policy ..)
  next =>
    rw [Semiring.add_zero]
    exact sum_le_sum fun t _ => mul_le_mul_right (μ_le_visits kernel policy ..) (nonneg t)

/-- Inflow: den counts the episodes that succeed, and the rests of longer segments. -/
theorem inflow (below : l < T.N) :
    ∑ s, T.μ s (l + 1) g * V Λ π s (l + 1) g * failure σ f Λ π s (l + 1) g
        + carried σ f Λ π (l + 1) g
      ≤ ∑ s, den σ Λ π s (l + 1) g * failure σ f Λ π s (l + 1) g := by
  have weight_nonneg (h c t) : 0 ≤ reach Λ π c g (l + 1) t h * failure σ f Λ π t (l + 1) g :=
    mul_nonneg (reach_nonneg kernel policy ..) (failure_nonneg kernel policy ..)
  have episodes := diagonal_le_counted (σ := σ) (l := l + 1) (g := g)
    (fun h c => sum_nonneg (list := List.finRange _) fun t _ =>
      mul_nonneg (T.μ_nonneg t h c) (weight_nonneg h c t))
    (mem_horizons.2 (by omega))
  simp only [carried, numFollowing, den_eq_counted, counted_mul, sum_counted, Semiring.mul_assoc]
  refine le_trans (OrderedAdd.add_le_add episodes le_rfl) ?_
  rw [counted_shift, counted_add]
  exact counted_le fun h c => arrivals_le_visits kernel policy (weight_nonneg h c) h c

/-- The failure is the mean of the failures at the successors. -/
theorem failure_succ (s : T.State) : failure σ f Λ π s (l + 1) g
    = ∑ a, update σ Λ π s (l + 1) g a * failure σ f Λ π (f s a) l g := by
  simp only [failure, V, reach, kernelOf_mean, Nat.add_sub_cancel, Ring.sub_eq_add_neg,
    Semiring.left_distrib, Ring.mul_neg]
  simp only [← Ring.sub_eq_add_neg, sum_sub, (update_isPolicy kernel policy σ _ _ _).mean_const]

/-- Outflow: what fails from a state is carried on, or is stray. -/
theorem outflow : ∑ s, den σ Λ π s (l + 1) g * failure σ f Λ π s (l + 1) g
    ≤ carried σ f Λ π l g + ∑ s, ∑ a, numStray σ f Λ π s (l + 1) g a := by
  simp only [carried, failure_succ kernel policy, ← sum_mul_left, ← sum_add]
  refine sum_le_sum fun s _ => sum_le_sum fun a _ => ?_
  rw [← Semiring.mul_assoc, CommSemiring.mul_comm (den ..), update_mul_den kernel policy,
    num_eq_following_add_stray (f := f), failure]
  have : 0 ≤ numStray σ f Λ π s (l + 1) g a * V (kernelOf f) (update σ Λ π) (f s a) l g :=
    mul_nonneg (numStray_nonneg kernel policy s a)
      (reach_nonneg kernelOf_isKernel (update_isPolicy kernel policy σ) ..)
  grind

/-- The sum over the lengths up to `n` telescopes. -/
theorem flow_up_to {n : Nat} (bounded : n ≤ T.N) :
    ∑ h ∈ horizons n, ∑ s, T.μ s h g * V Λ π s h g * failure σ f Λ π s h g + carried σ f Λ π n g
      ≤ ∑ l ∈ horizons n, ∑ s, ∑ a, numStray σ f Λ π s l g a := by
  induction n with
  | zero =>
    rw [carried_zero, Semiring.add_zero]
    exact le_rfl
  | succ n ih =>
    have shorter := ih (by omega)
    have balance := le_trans (inflow (σ := σ) (f := f) (g := g) kernel policy bounded)
      (outflow kernel policy)
    rw [sum_horizons_succ, sum_horizons_succ]
    clear ih
    grind

omit kernel policy in
theorem Proofs.flow_lemma : Statements.flow_lemma := by
  intro T σ f Λ π kernel policy g
  refine le_trans ?_ (flow_up_to (σ := σ) (f := f) (g := g) kernel policy (Nat.le_refl _))
  rw [← Semiring.add_zero (sum (horizons T.N) _)]
  exact OrderedAdd.add_le_add le_rfl (carried_nonneg kernel policy)

end Eudrl
