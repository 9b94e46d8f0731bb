import Eudrl.Statements
import Eudrl.Proofs.Recursion
import Eudrl.Proofs.Trajectories

/-!
# The expected counts are the paper's segment distribution

By `occurrences_eq`, a sum over segments is a sum over their first extended states, weighted by the
visits, of a mean over the next steps. An extended state with the horizon h starts segments of h
lengths, and the visits of one horizon add up to at most 1, which gives equation 2.4. For an event
that fixes the first state and the length, only the sum over the commands is left. Its mean is
`reachAfter` in Definition 5.1, and 1 in Appendix A. Lemma 3 then cancels common factors.
-/

namespace Eudrl
open Lean.Grind
variable {T : Task ℝ} {Λ : Kernel T} {π : Policy T}

/-- The sum over Seg of `F`, weighted by the occurrences, is a sum of means over the next steps. -/
theorem sumOverSegments_occurrences (kernel : IsKernel Λ) (policy : IsPolicy π)
    (F : T.State → Nat → T.Goal → Steps T → ℝ) :
    sumOverSegments T (fun s h g steps => occurrences Λ π s h g steps * F s h g steps)
      = ∑ h ∈ horizons T.N, ∑ s, ∑ g,
        visits Λ π s h g * ∑ l ∈ horizons h, stepsMean Λ π g l s h (F s h g) := by
  simp only [stepsMean, ← sum_mul_left, ← Semiring.mul_assoc]
  refine sum_congr fun h transient => sum_congr fun s _ => sum_congr fun g _ =>
    sum_congr fun l fits => sum_congr fun steps member => ?_
  rw [← occurrences_eq kernel policy (mem_horizons.1 transient).1
    (length_of_mem_allSteps member ▸ (mem_horizons.1 fits).2)]

/-- Each visit of an extended state with the horizon h starts h segments. -/
theorem normaliser_eq (kernel : IsKernel Λ) (policy : IsPolicy π) :
    normaliser Λ π = ∑ h ∈ horizons T.N, (∑ s, ∑ g, visits Λ π s h g) * (h : ℝ) := by
  have weighted := sumOverSegments_occurrences kernel policy fun _ _ _ _ => 1
  simp only [stepsMean_one kernel policy, sum_const, length_horizons, Semiring.mul_one,
    sum_mul_right] at weighted
  exact weighted

/-- Every episode has a segment. -/
theorem one_le_normaliser (kernel : IsKernel Λ) (policy : IsPolicy π) : 1 ≤ normaliser Λ π := by
  rw [normaliser_eq kernel policy, ← T.μ_total]
  refine sum_le_sum fun h transient => ?_
  rw [← Semiring.mul_one (∑ s, ∑ g, T.μ s h g)]
  exact mul_le_mul (sum_le_sum fun s _ => sum_le_sum fun g _ => μ_le_visits kernel policy s h g)
    (one_le_cast (mem_horizons.1 transient).1)
    (sum_nonneg fun s _ => sum_nonneg fun g _ => T.μ_nonneg s h g) zero_le_one

/-- The probability of an event that fixes the first state and the length of the segment. -/
theorem segmentProbability_eq (kernel : IsKernel Λ) (policy : IsPolicy π)
    {event : T.State → Nat → T.Goal → Steps T → Prop} [∀ s h c, DecidablePred (event s h c)]
    (s : T.State) {l : Nat} (long : 1 ≤ l)
    (fixes : ∀ s₀ h c steps, event s₀ h c steps → s₀ = s ∧ steps.length = l) :
    segmentProbability Λ π event = (∑ h ∈ horizons T.N, ∑ c, if l ≤ h then
      visits Λ π s h c * stepsMean Λ π c l s h (fun steps => if event s h c steps then 1 else 0)
      else 0) / normaliser Λ π := by
  have weighted : segmentProbability Λ π event = sumOverSegments T (fun s h g steps =>
      occurrences Λ π s h g steps * if event s h g steps then 1 else 0) / normaliser Λ π := by
    simp only [segmentProbability, sumOverSegments, ← sum_div]
    refine congrArg (sumOverSegments T) ?_
    funext s h g steps
    clear fixes
    split <;> grind
  have elsewhere (s₀ l₀ h c) (other : ¬ (s₀ = s ∧ l₀ = l)) :
      stepsMean Λ π c l₀ s₀ h (fun steps => if event s₀ h c steps then 1 else 0) = 0 :=
    stepsMean_eq_zero fun steps length => if_neg fun holds => other (length ▸ fixes _ _ _ _ holds)
  rw [weighted, sumOverSegments_occurrences kernel policy]
  refine congrArg (· / normaliser Λ π) (sum_congr fun h _ => ?_)
  rw [sum_fin_eq_single s fun s₀ other => sum_eq_zero fun c _ => by
    rw [sum_eq_zero fun _ _ => elsewhere _ _ _ _ (other ·.1), Semiring.mul_zero]]
  refine sum_congr fun c _ => ?_
  split
  next fits =>
    rw [sum_eq_single (nodup_horizons h) (mem_horizons.2 ⟨long, fits⟩)
      fun _ _ other => elsewhere _ _ _ _ (other ·.2)]
  next too_long =>
    rw [sum_eq_zero fun _ member => elsewhere _ _ _ _ fun same =>
      too_long (same.2 ▸ (mem_horizons.1 member).2), Semiring.mul_zero]

/-- An event that no steps of the length meet has the probability 0. -/
theorem stepsMean_impossible {c l s h} {event : Steps T → Prop} [DecidablePred event]
    (never : ∀ steps, steps.length = l → ¬ event steps) :
    stepsMean Λ π c l s h (fun steps => if event steps then 1 else 0) = 0 :=
  stepsMean_eq_zero fun steps length => if_neg (never steps length)

/-- An event that all steps of the length meet has the probability 1. -/
theorem stepsMean_certain (kernel : IsKernel Λ) (policy : IsPolicy π) {c l s h}
    {event : Steps T → Prop} [DecidablePred event]
    (always : ∀ steps, steps.length = l → event steps) :
    stepsMean Λ π c l s h (fun steps => if event steps then 1 else 0) = 1 :=
  (stepsMean_congr fun steps length => if_pos (always steps length)).trans
    (stepsMean_one kernel policy)

/-- The probability that the steps start with `a` and end in the goal. -/
theorem stepsMean_reachAfter {c g : T.Goal} {l h : Nat} {s : T.State} (a : T.Action) :
    stepsMean Λ π c (l + 1) s h (fun steps =>
      if (steps.map Prod.fst).head? = some a ∧ T.ρ (lastState s steps) = g then 1 else 0)
      = π s h c a * reachAfter Λ π c g (l + 1) s h a := by
  rw [stepsMean_succ, sum_fin_eq_single a]
  · simp only [reachAfter, ← stepsMean_reach, List.map_cons, List.head?_cons, true_and]
    rfl
  · intro other different
    rw [sum_eq_zero fun _ _ => ?_, Semiring.mul_zero]
    rw [stepsMean_eq_zero (by simp [different]), Semiring.mul_zero]

/-- The denominator of `share`: the expected number of segments of length `l` from `s`. -/
noncomputable def segmentsFrom (Λ : Kernel T) (π : Policy T) (s : T.State) (l : Nat) : ℝ :=
  ∑ h ∈ horizons T.N, ∑ c, if l ≤ h then visits Λ π s h c else 0

/-- The matching segments are among those of the same length from `s`. -/
theorem den_le_segmentsFrom (kernel : IsKernel Λ) (policy : IsPolicy π) (σ s l g) :
    den σ Λ π s l g ≤ segmentsFrom Λ π s l := by
  simp only [den, num]
  rw [sum_swap]
  refine sum_le_sum fun h _ => ?_
  rw [sum_swap]
  refine sum_le_sum fun c _ => ?_
  have visited := visits_nonneg kernel policy s h c
  by_cases held : σ.holds l g h c
  · simp only [if_pos held, if_pos (Space.le_of_holds held), sum_mul_left]
    have := mul_le_mul_left
      ((policy s h c).mean_le (reachAfter_le_one kernel policy c g l s h)) visited
    rwa [Semiring.mul_one] at this
  · simp only [if_neg held, sum_zero]
    split
    · exact visited
    · exact le_rfl

namespace Proofs

theorem equation_2_4 : Statements.equation_2_4 := by
  intro T Λ π kernel policy
  refine ⟨Std.lt_of_lt_of_le zero_lt_one (one_le_normaliser kernel policy), ?_⟩
  rw [normaliser_eq kernel policy, ← sum_horizons_cast]
  refine sum_le_sum fun h transient => ?_
  have := mul_le_mul_right (visits_total_le_one kernel policy (mem_horizons.1 transient).1)
    (cast_nonneg h)
  rwa [Semiring.one_mul] at this

theorem definition_5_1 : Statements.definition_5_1 := by
  intro T σ Λ π kernel policy s l g a long
  rw [segmentProbability_eq kernel policy s long fun _ _ _ _ holds => ⟨holds.2.1, holds.2.2.1⟩]
  refine congrArg (· / normaliser Λ π) (sum_congr fun h _ => sum_congr fun c _ => ?_)
  obtain ⟨l, rfl⟩ : ∃ shorter, l = shorter + 1 := ⟨l - 1, by omega⟩
  by_cases counted : σ.holds (l + 1) g h c
  · rw [if_pos counted, if_pos (Space.le_of_holds counted), ← stepsMean_reachAfter]
    refine congrArg _ (stepsMean_congr fun steps length => ?_)
    by_cases ends : T.ρ (lastState s steps) = g <;> simp [ends, length, counted]
  · rw [if_neg counted, stepsMean_impossible, Semiring.mul_zero, ite_self]
    rintro steps length ⟨held, _, _, _, ends⟩
    rw [length, ends] at held
    exact counted held

theorem appendix_A_share : Statements.appendix_A_share := by
  intro T Λ π kernel policy s l h c long fits bounded
  have joint : segmentProbability Λ π
      (fun s₀ h₀ g₀ steps => h₀ = h ∧ g₀ = c ∧ s₀ = s ∧ steps.length = l)
      = visits Λ π s h c / normaliser Λ π := by
    rw [segmentProbability_eq kernel policy s long fun _ _ _ _ holds => holds.2.2,
      sum_eq_single (nodup_horizons _) (x := h) (mem_horizons.2 (by omega)), sum_fin_eq_single c]
    · rw [if_pos fits, stepsMean_certain kernel policy, Semiring.mul_one]
      exact fun _ length => ⟨rfl, rfl, rfl, length⟩
    · intro _ other
      rw [stepsMean_impossible, Semiring.mul_zero, ite_self]
      exact fun _ _ holds => other holds.2.1
    · refine fun _ _ other => sum_eq_zero fun _ _ => ?_
      rw [stepsMean_impossible, Semiring.mul_zero, ite_self]
      exact fun _ _ holds => other holds.1
  have marginal : segmentProbability Λ π (fun s₀ _ _ steps => s₀ = s ∧ steps.length = l)
      = segmentsFrom Λ π s l / normaliser Λ π := by
    rw [segmentProbability_eq kernel policy s long fun _ _ _ _ holds => holds]
    refine congrArg (· / normaliser Λ π) (sum_congr fun _ _ => sum_congr fun _ _ => ?_)
    rw [stepsMean_certain kernel policy, Semiring.mul_one]
    exact fun _ length => ⟨rfl, length⟩
  have nonzero : normaliser Λ π ≠ 0 := Std.ne_of_lt (equation_2_4 T Λ π kernel policy).1 |>.symm
  rw [joint, marginal]
  show visits Λ π s h c / segmentsFrom Λ π s l = _
  clear joint marginal
  grind

theorem lemma_3 : Statements.lemma_3 := by
  intro T σ Λ π kernel policy s l g _ matched
  have started := Std.lt_of_lt_of_le matched (den_le_segmentsFrom kernel policy σ s l g)
  refine ⟨segmentsFrom Λ π s l / den σ Λ π s l g, div_pos started matched, fun a => ?_⟩
  have shares : (∑ h ∈ horizons T.N, ∑ c,
      if σ.holds l g h c then reachAfter Λ π c g l s h a * π s h c a * share Λ π s l h c else 0)
      = num σ Λ π s l g a / segmentsFrom Λ π s l := by
    simp only [num, ← sum_div]
    refine sum_congr fun h _ => sum_congr fun c _ => ?_
    rw [share, ← segmentsFrom]
    split <;> grind
  rw [shares, update, if_neg (Std.ne_of_lt matched).symm]
  clear shares
  grind

theorem lemma_3_3 : Statements.lemma_3_3 := by
  intro T Λ π kernel policy s h g a transient matched
  obtain ⟨weight, num_eq⟩ :
      ∃ weight, ∀ b, num .diagonal Λ π s h g b = weight * (π s h g b * Q Λ π s h g b) := by
    refine ⟨∑ h' ∈ horizons T.N, ∑ c,
      if Space.diagonal.holds h g h' c then visits Λ π s h' c else 0, fun b => ?_⟩
    simp only [num, ← sum_mul_right, Space.holds, decide_eq_true_eq]
    refine sum_congr fun h' _ => sum_congr fun c _ => ?_
    split
    next same => rw [← same.1, ← same.2, Q]
    next => rw [Semiring.zero_mul]
  have den_eq : den .diagonal Λ π s h g = weight * V Λ π s h g := by
    simp only [den, num_eq, sum_mul_left, V_eq_mean transient]
  have nonzero := (Std.ne_of_lt matched).symm
  rw [update, if_neg nonzero, num_eq]
  rw [den_eq] at nonzero ⊢
  clear num_eq den_eq matched
  grind

end Proofs
end Eudrl
