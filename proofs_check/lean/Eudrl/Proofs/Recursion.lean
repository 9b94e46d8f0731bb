import Eudrl.Proofs.Distributions

/-!
# The eUDRL recursion is well defined

Values are means of means, and so lie in [0, 1]. An episode passes through each horizon at most
once, so the visits of one horizon add up to at most 1. Counts are not negative, so dividing them by
their sum gives a policy again.
-/

namespace Eudrl

section Recursion
variable {K : Type} [OrderedField K] {T : Task K} {Λ : Kernel T} {π : Policy T} {σ : Space} {ε : K}

/-! ## Tasks -/

/-- Some command is initial. -/
theorem Task.exists_initial (T : Task K) : ∃ s h g, 0 < T.μ s h g :=
  have ⟨h, _, at_horizon⟩ := exists_pos_of_sum_pos (T.μ_total ▸ zero_lt_one)
  have ⟨s, _, at_state⟩ := exists_pos_of_sum_pos at_horizon
  have ⟨g, _, initial⟩ := exists_pos_of_sum_pos at_state
  ⟨s, h, g, initial⟩

/-- The greatest horizon is at least 1. -/
theorem Task.one_le_N (T : Task K) : 1 ≤ T.N :=
  have ⟨s, h, g, initial⟩ := T.exists_initial
  have ⟨low, high⟩ := T.μ_support s h g initial
  Nat.le_trans low high

/-- No episode starts outside the horizons 1, …, N. -/
theorem Task.μ_eq_zero (T : Task K) {h : Nat} (outside : h = 0 ∨ T.N < h) (s g) :
    T.μ s h g = 0 := by
  have := T.μ_nonneg s h g
  have := T.μ_support s h g
  grind

/-! ## Values -/

/-- The Bellman equation of `reach`. -/
theorem reach_succ (c g l s h) :
    reach Λ π c g (l + 1) s h = ∑ a, π s h c a * reachAfter Λ π c g (l + 1) s h a := rfl

/-- With no step left, the value says whether the goal is met. -/
theorem V_zero (s g) : V Λ π s 0 g = if T.ρ s = g then 1 else 0 := rfl

/-- The value is the mean of the action values. -/
theorem V_succ (s h g) : V Λ π s (h + 1) g = ∑ a, π s (h + 1) g a * Q Λ π s (h + 1) g a := rfl

/-- The same, for a horizon that is not written as a successor. -/
theorem V_eq_mean {h : Nat} (transient : 1 ≤ h) (s g) :
    V Λ π s h g = ∑ a, π s h g a * Q Λ π s h g a :=
  match h, transient with
  | _ + 1, _ => rfl

/-- The same, for a horizon that is written as a successor. -/
theorem Q_succ (s h g a) : Q Λ π s (h + 1) g a = ∑ t, Λ s a t * V Λ π t h g := rfl

/-! ## The recursion of the visits -/

/-- A command is initial, or is entered from the horizon above. -/
theorem visits_eq {h : Nat} (below : h < T.N) (t g) : visits Λ π t h g =
    T.μ t h g + ∑ s, visits Λ π s (h + 1) g * ∑ a, π s (h + 1) g a * Λ s a t := by
  unfold visits
  rw [show T.N - h = T.N - (h + 1) + 1 by omega]
  rfl

/-- A command of the greatest horizon is visited only at the start. -/
theorem visits_top {h : Nat} (top : T.N ≤ h) (s g) : visits Λ π s h g = T.μ s h g := by
  rw [visits, Nat.sub_eq_zero_of_le top, visitsWithin]

/-- No command beyond the greatest horizon is visited. -/
theorem visits_beyond {h : Nat} (beyond : T.N < h) (s g) : visits Λ π s h g = 0 := by
  rw [visits_top (Nat.le_of_lt beyond), T.μ_eq_zero (.inr beyond)]

/-! ## The uniform policy, and regularisation -/

/-- The uniform policy plays every action. -/
theorem uniform_pos (s h g a) : 0 < uniform T s h g a :=
  div_pos zero_lt_one (cast_pos T.actions_pos)

/-- The uniform policy is a policy. -/
theorem uniform_isPolicy : IsPolicy (uniform T) := fun s h g => by
  refine ⟨fun a => le_of_lt (uniform_pos s h g a), ?_⟩
  have := cast_pos (K := K) T.actions_pos
  simp only [uniform, sum_const, List.length_finRange]
  grind

/-- The uniform policy is positive. -/
theorem uniform_isPositive : IsPositive (uniform T) := ⟨uniform_isPolicy, uniform_pos⟩

/-- Regularising with ε = 0 changes nothing. -/
theorem regularise_zero (π : Policy T) : regularise 0 π = π := by
  funext s h g a
  unfold regularise
  grind

/-- A regularised policy is a policy. -/
theorem regularise_isPolicy (policy : IsPolicy π) (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1) :
    IsPolicy (regularise ε π) := fun s h g => by
  refine ⟨fun a => ?_, ?_⟩
  · have := mul_nonneg (show 0 ≤ 1 - ε by grind) ((policy s h g).nonneg a)
    have := mul_nonneg ε_nonneg (le_of_lt (uniform_pos s h g a))
    unfold regularise
    grind
  · unfold regularise
    rw [sum_add, sum_mul_left, sum_mul_left, (policy s h g).total, (uniform_isPolicy s h g).total]
    grind

/-- A regularised policy gives each action at least ε/|A|. -/
theorem le_regularise (policy : IsPolicy π) (ε_le_one : ε ≤ 1) (s h g a) :
    ε / (T.actions : K) ≤ regularise ε π s h g a := by
  have := mul_nonneg (show 0 ≤ 1 - ε by grind) ((policy s h g).nonneg a)
  unfold regularise uniform
  grind

/-- Without regularisation, the next iterate is the update. -/
theorem iterate_succ_zero (n : Nat) :
    iterate σ 0 Λ π (n + 1) = update σ Λ (iterate σ 0 Λ π n) := regularise_zero _

/-- Every space holds the diagonal segments. -/
theorem Space.holds_diagonal {n : Nat} (σ : Space) (h : Nat) (g : Fin n) : σ.holds h g h g := by
  cases σ <;> simp [Space.holds]

/-- No segment is longer than its remaining horizon. -/
theorem Space.le_of_holds {n l h : Nat} {g c : Fin n} (held : σ.holds l g h c) : l ≤ h := by
  cases σ <;> simp [Space.holds] at held <;> omega

variable (kernel : IsKernel Λ) (policy : IsPolicy π)
include kernel policy

/-! ## Values lie in [0, 1] -/

/-- The chance of reaching a goal is not negative. -/
theorem reach_nonneg (c g) : ∀ l s h, 0 ≤ reach Λ π c g l s h
  | 0, _, _ => by unfold reach; grind
  | l + 1, s, h =>
    (policy s h c).le_mean fun a => (kernel s a).le_mean fun _ => reach_nonneg c g l ..

/-- It is at most 1. -/
theorem reach_le_one (c g) : ∀ l s h, reach Λ π c g l s h ≤ 1
  | 0, _, _ => by unfold reach; grind
  | l + 1, s, h =>
    (policy s h c).mean_le fun a => (kernel s a).mean_le fun _ => reach_le_one c g l ..

/-- The chance given the first action is not negative. -/
theorem reachAfter_nonneg (c g l s h a) : 0 ≤ reachAfter Λ π c g l s h a :=
  (kernel s a).le_mean fun _ => reach_nonneg kernel policy ..

/-- It is at most 1. -/
theorem reachAfter_le_one (c g l s h a) : reachAfter Λ π c g l s h a ≤ 1 :=
  (kernel s a).mean_le fun _ => reach_le_one kernel policy ..

/-- A value is not negative. -/
theorem V_nonneg (s h g) : 0 ≤ V Λ π s h g := reach_nonneg kernel policy ..

/-- A value is at most 1. -/
theorem V_le_one (s h g) : V Λ π s h g ≤ 1 := reach_le_one kernel policy ..

/-- An action value is not negative. -/
theorem Q_nonneg (s h g a) : 0 ≤ Q Λ π s h g a := reachAfter_nonneg kernel policy ..

/-- An action value is at most 1. -/
theorem Q_le_one (s h g a) : Q Λ π s h g a ≤ 1 := reachAfter_le_one kernel policy ..

/-! ## Visits -/

/-- The probability of a move from `s` to `t` is not negative. -/
theorem move_nonneg (s h g t) : 0 ≤ ∑ a, π s h g a * Λ s a t :=
  (policy s h g).le_mean fun a => (kernel s a).nonneg t

/-- The moves from `s` have the total probability 1. -/
theorem move_total (s h g) : ∑ t, ∑ a, π s h g a * Λ s a t = 1 := by
  rw [sum_swap]
  simp only [sum_mul_left, (kernel _ _).total, (policy _ _ _).mean_const]

/-- A command is visited at least as often as it is initial, within any time. -/
theorem μ_le_visitsWithin (g) : ∀ k s h, T.μ s h g ≤ visitsWithin Λ π g k s h
  | 0, _, _ => le_rfl
  | k + 1, t, h => by
    have : 0 ≤ ∑ s, visitsWithin Λ π g k s (h + 1) * ∑ a, π s (h + 1) g a * Λ s a t :=
      sum_nonneg fun s _ => mul_nonneg (le_trans (T.μ_nonneg ..) (μ_le_visitsWithin g k ..))
        (move_nonneg kernel policy ..)
    rw [visitsWithin]
    grind

/-- A command is visited at least as often as it is initial. -/
theorem μ_le_visits (s h g) : T.μ s h g ≤ visits Λ π s h g := μ_le_visitsWithin kernel policy ..

/-- Visits are not negative. -/
theorem visits_nonneg (s h g) : 0 ≤ visits Λ π s h g :=
  le_trans (T.μ_nonneg ..) (μ_le_visits kernel policy ..)

/-- A command is visited at least as often as it is entered from one state by one action. -/
theorem visits_step {h : Nat} (below : h < T.N) (s g a t) :
    visits Λ π s (h + 1) g * (π s (h + 1) g a * Λ s a t) ≤ visits Λ π t h g := by
  have by_action := mul_le_mul_left
    ((policy s (h + 1) g).term_le_mean (fun b => (kernel s b).nonneg t) a)
    (visits_nonneg kernel policy s (h + 1) g)
  have from_state := term_le_sum_fin (fun u => mul_nonneg (visits_nonneg kernel policy u (h + 1) g)
    (move_nonneg kernel policy u (h + 1) g t)) s
  have := T.μ_nonneg t h g
  rw [visits_eq below]
  exact le_trans (le_trans by_action from_state) (by grind)

/-- An episode reaches a horizon if it starts there, or reaches the horizon above. -/
theorem visits_level {h : Nat} (below : h < T.N) :
    ∑ s, ∑ g, visits Λ π s h g = ∑ s, ∑ g, T.μ s h g + ∑ s, ∑ g, visits Λ π s (h + 1) g := by
  have one_goal (g) :
      ∑ t, ∑ s, visits Λ π s (h + 1) g * ∑ a, π s (h + 1) g a * Λ s a t
        = ∑ s, visits Λ π s (h + 1) g := by
    rw [sum_swap]
    simp only [sum_mul_left, move_total kernel policy, Lean.Grind.Semiring.mul_one]
  simp only [visits_eq below, sum_add]
  congr 1
  rw [sum_swap, sum_congr fun g _ => one_goal g, sum_swap]

/-- An episode reaches the horizon h + 1 unless it starts below it. -/
theorem visits_add_lower {h : Nat} (below : h < T.N) :
    ∑ s, ∑ g, visits Λ π s (h + 1) g + ∑ j ∈ horizons h, ∑ s, ∑ g, T.μ s j g = 1 := by
  by_cases top : h + 1 = T.N
  · have total := T.μ_total
    rw [← top, sum_horizons_succ] at total
    simp only [visits_top (Nat.le_of_eq top.symm)]
    grind
  · have above := visits_add_lower (h := h + 1) (by omega)
    rw [sum_horizons_succ] at above
    rw [visits_level kernel policy (by omega)]
    grind
termination_by T.N - h

/-- The visits of one transient horizon add up to at most 1. -/
theorem visits_total_le_one {h : Nat} (transient : 1 ≤ h) : ∑ s, ∑ g, visits Λ π s h g ≤ 1 := by
  obtain ⟨h, rfl⟩ := Nat.exists_eq_add_one.2 transient
  by_cases below : h < T.N
  · have := visits_add_lower kernel policy below
    have : 0 ≤ ∑ j ∈ horizons h, ∑ s, ∑ g, T.μ s j g :=
      sum_nonneg fun _ _ => sum_nonneg fun _ _ => sum_nonneg fun _ _ => T.μ_nonneg ..
    grind
  · simp only [visits_beyond (show T.N < h + 1 by omega), sum_zero]
    exact zero_le_one

/-- So do the visits of one state at that horizon. -/
theorem visits_state_le_one {h : Nat} (transient : 1 ≤ h) (s) : ∑ g, visits Λ π s h g ≤ 1 :=
  le_trans (term_le_sum_fin (fun u => sum_nonneg fun g _ => visits_nonneg kernel policy u h g) s)
    (visits_total_le_one kernel policy transient)

/-! ## Counts, and the next policy -/

/-- The count of the segments under one command is not negative. -/
theorem num_term_nonneg (σ : Space) (s l g a h c) :
    0 ≤ if σ.holds l g h c then visits Λ π s h c * (π s h c a * reachAfter Λ π c g l s h a)
      else 0 := by
  split
  · exact mul_nonneg (visits_nonneg kernel policy ..)
      (mul_nonneg ((policy ..).nonneg a) (reachAfter_nonneg kernel policy ..))
  · exact le_rfl

/-- The counts of an action are not negative. -/
theorem num_nonneg (σ s l g a) : 0 ≤ num σ Λ π s l g a :=
  sum_nonneg fun _ _ => sum_nonneg fun _ _ => num_term_nonneg kernel policy ..

/-- Nor is their sum. -/
theorem den_nonneg (σ s l g) : 0 ≤ den σ Λ π s l g :=
  sum_nonneg fun _ _ => num_nonneg kernel policy ..

/-- The counts of one action are at most those of all. -/
theorem num_le_den (σ s l g a) : num σ Λ π s l g a ≤ den σ Λ π s l g :=
  term_le_sum_fin (num_nonneg kernel policy σ s l g) a

/-- Every space counts the diagonal segments. -/
theorem diagonal_le_num {h : Nat} (transient : 1 ≤ h) (within : h ≤ T.N) (σ s g a) :
    visits Λ π s h g * (π s h g a * Q Λ π s h g a) ≤ num σ Λ π s h g a := by
  have one_goal := term_le_sum_fin (num_term_nonneg kernel policy σ s h g a h) g
  rw [if_pos (σ.holds_diagonal h g)] at one_goal
  exact le_trans one_goal <| term_le_sum
    (fun j _ => sum_nonneg fun c _ => num_term_nonneg kernel policy σ s h g a j c)
    (mem_horizons.2 ⟨transient, within⟩)

/-- The update times den is num, even where den is 0. -/
theorem update_mul_den (σ s l g a) :
    update σ Λ π s l g a * den σ Λ π s l g = num σ Λ π s l g a := by
  have := num_nonneg kernel policy σ s l g a
  have := num_le_den kernel policy σ s l g a
  unfold update
  split <;> grind

/-- The update of a policy is a policy. -/
theorem update_isPolicy (σ : Space) : IsPolicy (update σ Λ π) := fun s l g => by
  unfold update
  by_cases unmatched : den σ Λ π s l g = 0 <;> simp only [unmatched, if_true, if_false]
  · exact uniform_isPolicy s l g
  · refine ⟨fun a => div_nonneg (num_nonneg kernel policy ..) (den_nonneg kernel policy ..), ?_⟩
    rw [sum_div, ← den]
    grind

/-- Every iterate is a policy. -/
theorem iterate_isPolicy (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1) (σ : Space) :
    ∀ n, IsPolicy (iterate σ ε Λ π n)
  | 0 => policy
  | n + 1 => regularise_isPolicy
    (update_isPolicy kernel (iterate_isPolicy ε_nonneg ε_le_one σ n) σ) ε_nonneg ε_le_one

end Recursion

/-! ## The probability of the optimal actions -/

variable {T : Task ℝ} {Λ₀ : Kernel T} {π : Policy T}

/-- π(O) is not negative. -/
theorem optimalMass_nonneg (policy : IsPolicy π) (s h g) : 0 ≤ optimalMass Λ₀ π s h g :=
  massOn_nonneg (policy s h g).nonneg

/-- π(O) is at most 1. -/
theorem optimalMass_le_one (policy : IsPolicy π) (s h g) : optimalMass Λ₀ π s h g ≤ 1 :=
  massOn_le_one (policy s h g)

/-- Regularisation mixes π(O) with the share of the optimal actions. -/
theorem optimalMass_regularise (ε : ℝ) (s h g) : optimalMass Λ₀ (regularise ε π) s h g =
    (1 - ε) * optimalMass Λ₀ π s h g + ε * optimalShare Λ₀ s h g :=
  massOn_mix ..

end Eudrl
