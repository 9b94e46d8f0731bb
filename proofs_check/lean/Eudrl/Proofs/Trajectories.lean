import Eudrl.Proofs.Sums

/-!
# Sums over trajectories

Section 2.3 counts a segment by summing over all trajectories and all times. This file does those
sums. At a fixed time, a trajectory splits into a past and a future (the Markov property). The past
sums to the probability of being in the segment's first state at that time, and what follows the
segment sums to 1. Adding up the times gives `occurrences_eq`: a segment occurs as often as its
first state is visited, times the probability of its steps.
-/

namespace Eudrl
open Lean.Grind
variable {T : Task ℝ} {Λ : Kernel T} {π : Policy T}

/-! ## Sequences of steps -/

/-- `allSteps T l` holds only sequences of the length `l`. -/
theorem length_of_mem_allSteps {l : Nat} {steps : Steps T} (member : steps ∈ allSteps T l) :
    steps.length = l := by
  induction l generalizing steps with
  | zero => rw [List.mem_singleton.1 member, List.length_nil]
  | succ l ih =>
    simp only [allSteps, List.mem_flatMap, List.mem_map] at member
    obtain ⟨a, _, t, _, rest, shorter, rfl⟩ := member
    rw [List.length_cons, ih shorter]

/-- The second part of a sequence starts where the first ends. -/
theorem lastState_append (s : T.State) (first second : Steps T) :
    lastState s (first ++ second) = lastState (lastState s first) second := by
  induction first generalizing s with
  | nil => rfl
  | cons step rest ih => exact ih step.2

/-! ## Means over the next steps -/

/-- The mean of `F` over the next `l` steps from (s, h, g). -/
noncomputable def stepsMean (Λ : Kernel T) (π : Policy T) (g : T.Goal) (l : Nat) (s : T.State)
    (h : Nat) (F : Steps T → ℝ) : ℝ :=
  ∑ steps ∈ allSteps T l, stepsProbability Λ π g s h steps * F steps

variable {g : T.Goal} {l h : Nat} {s : T.State} {F G : Steps T → ℝ}

/-- There is one way to make no step. -/
theorem stepsMean_zero : stepsMean Λ π g 0 s h F = F [] := by
  simp only [stepsMean, allSteps, sum, stepsProbability, Semiring.one_mul, Semiring.add_zero]

/-- A mean can be conditioned on the first step. -/
theorem stepsMean_succ : stepsMean Λ π g (l + 1) s h F = ∑ a, π s h g a * ∑ t, Λ s a t *
    stepsMean Λ π g l t (h - 1) (fun rest => F ((a, t) :: rest)) := by
  simp only [stepsMean, allSteps, sum_flatMap, sum_map, stepsProbability, Semiring.mul_assoc,
    sum_mul_left]

/-- Only the sequences of the length `l` matter. -/
theorem stepsMean_congr (same : ∀ steps, steps.length = l → F steps = G steps) :
    stepsMean Λ π g l s h F = stepsMean Λ π g l s h G :=
  sum_congr fun steps member => by rw [same steps (length_of_mem_allSteps member)]

/-- A function that vanishes has the mean 0. -/
theorem stepsMean_eq_zero (zero : ∀ steps, steps.length = l → F steps = 0) :
    stepsMean Λ π g l s h F = 0 :=
  sum_eq_zero fun steps member => by
    rw [zero steps (length_of_mem_allSteps member), Semiring.mul_zero]

/-- The probabilities of all sequences of one length add up to 1. -/
theorem stepsMean_one (kernel : IsKernel Λ) (policy : IsPolicy π) :
    stepsMean Λ π g l s h (fun _ => 1) = 1 := by
  induction l generalizing s h with
  | zero => exact stepsMean_zero
  | succ l ih => simp only [stepsMean_succ, ih, (kernel _ _).mean_const, (policy _ _ _).mean_const]

/-- `reach` is the probability that the steps end in the goal. -/
theorem stepsMean_reach {c : T.Goal} :
    stepsMean Λ π c l s h (fun steps => if T.ρ (lastState s steps) = g then 1 else 0)
      = reach Λ π c g l s h := by
  induction l generalizing s h with
  | zero => exact stepsMean_zero
  | succ l ih =>
    rw [stepsMean_succ, reach]
    simp only [← ih]
    rfl

/-- The probability of starting with given steps does not depend on how many follow. -/
theorem stepsMean_prefix (kernel : IsKernel Λ) (policy : IsPolicy π) (steps : Steps T)
    (fits : steps.length ≤ l) :
    stepsMean Λ π g l s h (fun future => if future.take steps.length = steps then 1 else 0)
      = stepsProbability Λ π g s h steps := by
  induction steps generalizing l s h with
  | nil => exact stepsMean_one kernel policy
  | cons step rest ih =>
    obtain ⟨a, t⟩ := step
    obtain ⟨l, rfl⟩ : ∃ shorter, l = shorter + 1 := ⟨l - 1, by grind⟩
    rw [stepsMean_succ, sum_fin_eq_single a, sum_fin_eq_single t]
    · rw [stepsProbability, ← ih (Nat.le_of_succ_le_succ fits), Semiring.mul_assoc]
      simp
    · intro other different
      rw [stepsMean_eq_zero (by simp [different]), Semiring.mul_zero]
    · intro other different
      rw [sum_eq_zero fun _ _ => ?_, Semiring.mul_zero]
      rw [stepsMean_eq_zero (by simp [different]), Semiring.mul_zero]

/-! ## The state at a fixed time -/

/-- The probability that an episode is in (t, h, g) at the time `k`. -/
noncomputable def atTime (Λ : Kernel T) (π : Policy T) (g : T.Goal) : Nat → T.State → Nat → ℝ
  | 0, t, h => T.μ t h g
  | k + 1, t, h => ∑ s, atTime Λ π g k s (h + 1) * ∑ a, π s (h + 1) g a * Λ s a t

/-- No episode starts beyond the greatest horizon. -/
theorem atTime_eq_zero {k : Nat} (late : T.N < h + k) : atTime Λ π g k s h = 0 := by
  induction k generalizing s h with
  | zero =>
    have := T.μ_nonneg s h g
    have := T.μ_support s h g
    rw [atTime]
    grind
  | succ k ih => exact sum_eq_zero fun t _ => by rw [ih (by omega), Semiring.zero_mul]

/-- Each further time adds its probability to the visits. -/
theorem visitsWithin_succ_eq_add (k : Nat) :
    visitsWithin Λ π g (k + 1) s h = visitsWithin Λ π g k s h + atTime Λ π g (k + 1) s h := by
  induction k generalizing s h with
  | zero => rfl
  | succ k ih =>
    rw [visitsWithin, sum_congr fun _ _ => by rw [ih, Semiring.right_distrib], sum_add,
      ← Semiring.add_assoc]
    rfl

/-- The visits are the sum over all times that matter. -/
theorem sum_atTime {k : Nat} (enough : T.N - h ≤ k) :
    ∑ time ∈ List.range (k + 1), atTime Λ π g time s h = visits Λ π s h g := by
  have within (k) :
      ∑ time ∈ List.range (k + 1), atTime Λ π g time s h = visitsWithin Λ π g k s h := by
    induction k with
    | zero => exact Semiring.add_zero _
    | succ k ih =>
      rw [List.range_succ, sum_append, ih, visitsWithin_succ_eq_add, sum, sum, Semiring.add_zero]
  rw [within]
  induction enough with
  | refl => rfl
  | @step k enough ih =>
    have enough : T.N - h ≤ k := enough
    rw [visitsWithin_succ_eq_add, ih, atTime_eq_zero (by omega), Semiring.add_zero]

/-- The Markov property: after the time `k`, a trajectory goes on as if it started there. -/
theorem markov (k : Nat) (F : T.State → Steps T → ℝ) :
    ∑ s₀, T.μ s₀ (h + k) g * stepsMean Λ π g (h + k) s₀ (h + k)
        (fun trajectory => F (lastState s₀ (trajectory.take k)) (trajectory.drop k))
      = ∑ s, atTime Λ π g k s h * stepsMean Λ π g h s h (F s) := by
  induction k generalizing h F with
  | zero => rfl
  | succ k ih =>
    have earlier := ih (h := h + 1) fun s future => F (lastState s (future.take 1)) (future.drop 1)
    simp only [← lastState_append, ← List.take_add, List.drop_drop] at earlier
    rw [show h + (k + 1) = h + 1 + k by omega, earlier]
    simp only [atTime, stepsMean_succ, ← sum_mul_left, ← sum_mul_right, Semiring.mul_assoc]
    exact (sum_congr fun _ _ => sum_swap).trans sum_swap

/-- A segment occurs as often as its first state is visited, times the probability of its steps. -/
theorem occurrences_eq (kernel : IsKernel Λ) (policy : IsPolicy π) {steps : Steps T}
    (transient : 1 ≤ h) (fits : steps.length ≤ h) :
    occurrences Λ π s h g steps = visits Λ π s h g * stepsProbability Λ π g s h steps := by
  rw [← sum_atTime (k := T.N - steps.length) (by omega), ← sum_mul_right]
  refine sum_congr fun time _ => ?_
  by_cases late : T.N < h + time
  · rw [atTime_eq_zero late, Semiring.zero_mul]
    refine sum_eq_zero fun h₀ member => sum_eq_zero fun _ _ => sum_eq_zero fun _ _ => if_neg ?_
    have := mem_horizons.1 member
    omega
  have split := markov (Λ := Λ) (π := π) (g := g) (h := h) time fun t future =>
    if t = s ∧ future.take steps.length = steps then 1 else 0
  rw [sum_eq_single (nodup_horizons _) (x := h + time) (mem_horizons.2 (by omega))
    fun _ _ other => sum_eq_zero fun _ _ => sum_eq_zero fun _ _ => if_neg fun same => other same.1]
  refine Eq.trans (sum_congr fun s₀ _ => ?_) (split.trans ?_)
  · rw [stepsMean, ← sum_mul_left]
    refine sum_congr fun trajectory _ => ?_
    simp only [true_and]
    split <;> simp only [Semiring.mul_one, Semiring.mul_zero]
  · rw [sum_fin_eq_single s, ← stepsMean_prefix kernel policy steps fits]
    · simp only [true_and]
    · intro t other
      rw [stepsMean_eq_zero (by simp [other]), Semiring.mul_zero]

end Eudrl
