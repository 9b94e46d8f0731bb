import Eudrl.Proofs.BranchesInDelta
import Eudrl.Proofs.Constants
import Eudrl.Proofs.FlowRate
import Eudrl.Proofs.Shares

/-!
# The premises can be met

One task serves all examples. An agent stands on a *beam*, the state 1. The action 0 keeps it there,
and the action 1 drops it to the ground, the state 0, for good. It is told to be on the beam after
one step, or after two. These two commands are the critical states, and 0 is their optimal action.

Each neighbourhood of the deterministic kernel holds a noisy one. The premises of the corollaries
then hold for all small δ, and those of the flow theorem hold at δ = 1/32. The side conditions bound
quotients, whose numerators can be taken as small as needed.
-/

namespace Eudrl
open Statements

/-- Each neighbourhood of a deterministic kernel on two or more states holds another kernel. It
moves to a wrong state with a small probability. -/
theorem exists_noisy {T : Task ℝ} (f : T.State → T.Action → T.State) (several : 2 ≤ T.states)
    {δ : ℝ} (δ_pos : 0 < δ) : ∃ Λ, U δ (kernelOf f) Λ ∧ Λ ≠ kernelOf f := by
  have ⟨η, η_pos, η_le, η_lt⟩ :=
    ((ForSmall.le zero_lt_one).and (.lt (c := δ / 2) (by grind))).exists
  let wrong s a : T.State := if (f s a).val = 0 then ⟨1, several⟩ else ⟨0, by omega⟩
  let Λ : Kernel T := fun s a t => (1 - η) * kernelOf f s a t + η * kernelOf wrong s a t
  have kernel : IsKernel Λ := fun s a => by
    refine ⟨fun t => ?_, ?_⟩
    · simp only [Λ, kernelOf]
      split <;> split <;> grind
    · rw [sum_add, sum_mul_left, sum_mul_left, (kernelOf_isKernel s a).total,
        (kernelOf_isKernel s a).total]
      grind
  have stays (s a) : Λ s a (f s a) = 1 - η := by
    have apart : f s a ≠ wrong s a := by grind
    simp only [Λ, kernelOf, if_true, if_neg apart]
    grind
  clear_value Λ
  refine ⟨Λ, ⟨kernel, fun s a => ?_⟩, fun same => ?_⟩
  · rw [distance_kernelOf kernel, stays]
    grind
  · have sure := stays ⟨1, several⟩ ⟨0, T.actions_pos⟩
    rw [same, kernelOf_self] at sure
    clear stays
    grind

/-- Some numerator in (0, 1) brings a quotient below a given positive bound. -/
theorem exists_numerator {divisor bound : ℝ} (divisor_pos : 0 < divisor) (bound_pos : 0 < bound) :
    ∃ b, 0 < b ∧ b < 1 ∧ b / divisor < bound :=
  have ⟨b, b_pos, b_lt, small⟩ :=
    ((ForSmall.lt zero_lt_one).and (.lt (mul_pos bound_pos divisor_pos))).exists
  ⟨b, b_pos, b_lt, (div_lt_iff divisor_pos).2 small⟩

/-- Another number lies between any two. -/
theorem exists_between {a c : ℝ} (less : a < c) : ∃ b, a < b ∧ b < c := ⟨(a + c) / 2, by grind⟩

/-- For each β < (1 − ε)^N, some β̃ keeps the γ of Theorem 34 in range for all small δ. -/
theorem exists_noise_in_range (T : Task ℝ) {m ε b : ℝ} (m_pos : 0 < m) (ε_pos : 0 < ε)
    (ε_lt : ε < 1) (below : b < (1 - ε) ^ T.N) :
    ∃ b', 0 < b' ∧ b' < 1 ∧ ForSmall fun δ =>
      0 < b' / (((1 - ε) ^ T.N - b) * α₄₂ T m δ ε)
      ∧ b' / (((1 - ε) ^ T.N - b) * α₄₂ T m δ ε) + ε < 1 := by
  generalize (1 - ε) ^ T.N = c at *
  have divisor_pos : 0 < (c - b) * α₄₂ T m 0 ε :=
    mul_pos (by grind only) (T.α₄₂_pos m_pos (by grind only) ε_pos)
  have ⟨b', b'_pos, b'_lt, small⟩ := exists_numerator (bound := 1 - ε) divisor_pos (by grind only)
  have limit := (Tends.const b').div ((Tends.const _).mul (α₄₂_tends_atZero T m ε)) divisor_pos
  refine ⟨b', b'_pos, b'_lt, .and (limit.gt (div_pos b'_pos divisor_pos))
    ((limit.add (.const ε)).lt ?_)⟩
  generalize b' / ((c - b) * α₄₂ T m 0 ε) = γ at small
  grind only

namespace Beam

/-- The task, in which each state is its own goal and the two commands are equally likely. -/
noncomputable abbrev task : Task ℝ where
  states := 2
  actions := 2
  goals := 2
  N := 2
  ρ := id
  μ s h g := if s = 1 ∧ g = 1 ∧ 1 ≤ h ∧ h ≤ 2 then 1 / 2 else 0
  actions_pos := by decide
  μ_nonneg s h g := by split <;> grind
  μ_support := by grind
  μ_total := by
    simp [horizons, List.range', List.finRange_succ, sum]
    grind

/-- The action 0 stays, and the action 1 leads to the ground. -/
noncomputable def move (s : task.State) (a : task.Action) : task.State := if a = 0 then s else 0

variable {s : task.State} {h : Nat} {g : task.Goal} {a : task.Action} {Λ : Kernel task}

/-- Each episode starts on the beam, and has the beam as its goal. -/
theorem initial_iff : Initial task s h g ↔ s = 1 ∧ g = 1 ∧ 1 ≤ h ∧ h ≤ 2 := by
  simp only [Initial]
  split <;> grind

/-- The command with two steps is initial. -/
theorem initial_top : Initial task 1 2 1 := initial_iff.2 (by decide)

/-- The beam can be reached only from the beam. -/
theorem solvable_iff : Solvable move 1 h s ↔ s = 1 := by
  induction h generalizing s with
  | zero => exact Iff.rfl
  | succ h ih =>
    simp only [Solvable, ih]
    revert s
    decide

/-- The critical states are the initial commands. -/
theorem critical_iff_initial : Critical (kernelOf move) s h g ↔ Initial task s h g := by
  refine ⟨fun critical => ?_, fun initial => ?_⟩
  · have goal {s h} (seen : Seen move g s h) : g = 1 := by
      induction seen with
      | start initial => exact (initial_iff.1 initial).2.1
      | step _ _ ih => exact ih
    obtain rfl := goal critical.seen
    exact initial_iff.2 ⟨solvable_iff.1 critical.solvable, rfl, critical.transient, critical.le_N⟩
  · obtain ⟨rfl, rfl, transient, _⟩ := initial_iff.1 initial
    exact critical_iff.2 ⟨transient, .start initial, solvable_iff.2 rfl⟩

/-- The command with two steps is critical. -/
theorem critical_top : Critical (kernelOf move) 1 2 1 := critical_iff_initial.2 initial_top

/-- At a critical state, only staying is optimal. -/
theorem stays_of_optimal (critical : Critical (kernelOf move) s h g)
    (optimal : O (kernelOf move) s h g a) : a = 0 := by
  obtain ⟨h, rfl⟩ := critical.exists_succ
  obtain ⟨rfl, rfl, _⟩ := initial_iff.1 (critical_iff_initial.1 critical)
  have lands := solvable_iff.1 (critical.O_iff.1 optimal)
  clear optimal
  revert a
  decide

/-- The kernel is deterministic, and the uniform policy is positive. -/
theorem setting : Setting (kernelOf move) (uniform task) := ⟨⟨move, rfl⟩, uniform_isPositive⟩

/-- Each neighbourhood holds a kernel with which the task is not a trivial case. -/
theorem exists_nontrivial {δ : ℝ} (δ_pos : 0 < δ) :
    ∃ Λ, U δ (kernelOf move) Λ ∧ Nontrivial (kernelOf move) Λ :=
  have ⟨Λ, near, noisy⟩ := exists_noisy move (Nat.le_refl 2) δ_pos
  have drops := mt (stays_of_optimal (a := 1) critical_top) (by decide)
  ⟨Λ, near, Nat.le_refl 2, ⟨1, 2, 1, 1, Nat.le_refl 2, critical_top, drops⟩, noisy⟩

/-- With little noise, the uniform policy has a value above 1/8 at each initial command. -/
theorem uniform_value (near : U (1 / 32) (kernelOf move) Λ) (initial : Initial task s h g) :
    1 / 8 < V Λ (uniform task) s h g := by
  have critical := critical_iff_initial.2 initial
  have floor : Floor (kernelOf move) (1 / 2) (uniform task) := fun _ _ _ _ _ _ => by
    simp only [uniform]
    grind
  refine Std.lt_of_lt_of_le ?_ (near.follows.pow_le_V uniform_isPolicy (by grind) (by grind)
    (floor.le_optimalMass uniform_isPolicy) critical.seen critical.solvable)
  refine Std.lt_of_lt_of_le ?_ (pow_antitone (n := 2) ?_ ?_ critical.le_N)
  all_goals grind

end Beam

namespace Proofs
open Beam

theorem example_of_setting : Statements.example_of_setting := by
  rintro T _ ⟨f, rfl⟩
  exact ⟨fun several _ => exists_noisy f several, uniform_isPositive,
    exists_isOptimal kernelOf_isKernel, exists_minimum_initial T,
    fun F inhabited => exists_minimum_critical inhabited F⟩

theorem example_of_corollary_27 : Statements.example_of_corollary_27 := by
  have covered : Covered (kernelOf move) := fun _ _ _ => critical_iff_initial.1
  have ⟨m, minimum⟩ := exists_minimum_critical ⟨1, 2, 1, critical_top⟩ task.μ
  have α_pos := α₂₂_pos task.one_le_N (minimum.pos covered)
  have half : (0 : ℝ) < 1 / 2 ∧ (1 / 2 : ℝ) < 1 := by grind only
  have rate := γOf_small task.one_le_N (.const _) α_pos half.2 zero_lt_one
  have ⟨δ, δ_pos, ⟨δ_lt, rate_range⟩, β, γ, κ, constants, range, small⟩ :=
    (((ForSmall.lt zero_lt_one).and rate).and
      (exists_constants27 task.N α_pos (bound := 1 / 4) (by grind only))).exists
  have ⟨Λ, near, nontrivial⟩ := exists_nontrivial δ_pos
  have β_small := (small task.N task.one_le_N (Nat.le_refl _)).β_range.2
  have ⟨b', numerator⟩ :=
    exists_numerator (mul_pos (a := 1 - 1 / 2) (by grind only) α_pos) zero_lt_one
  exact ⟨task, _, Λ, _, m, δ, β, γ, κ,
    ⟨setting, covered, minimum, ⟨δ_pos, δ_lt⟩, near, constants, range⟩, nontrivial,
    ⟨1 / 4, by grind only, rate_range _ (by grind only)⟩, 1 / 2, b', half.1, half.2, numerator⟩

theorem example_of_corollary_33 : Statements.example_of_corollary_33 := by
  have ⟨m, minimum⟩ := exists_minimum_initial task
  have premises : Premises31 (kernelOf move) (uniform task) m :=
    ⟨setting, fun _ _ _ _ _ critical first second =>
      (stays_of_optimal critical first).trans (stays_of_optimal critical second).symm, minimum⟩
  have ⟨δ₀, δ₀_pos, meets⟩ := exists_δ₀ task.one_le_N minimum.initial_pos
  have starts_above := ForSmall.forall_states (set := Critical (kernelOf move))
    (fun _ _ _ => Critical.le_N) fun s _ g critical =>
      (xLower_tends task.one_le_N minimum.initial_pos).lt
        (optimalShare_pos (kernelOf_isKernel (f := move)) critical.transient s g)
  have ⟨δ, δ_pos, δ_lt, start⟩ := ((ForSmall.lt δ₀_pos).and starts_above).exists
  have ⟨Λ, near, nontrivial⟩ := exists_nontrivial δ_pos
  exact ⟨task, _, Λ, _, m, δ, ⟨premises, ⟨δ_pos, δ₀, δ_lt, meets⟩, near, start⟩, nontrivial⟩

theorem example_of_corollary_36 : Statements.example_of_corollary_36 := by
  have ⟨m, minimum⟩ := exists_minimum_initial task
  have half : (0 : ℝ) < 1 / 2 ∧ (1 / 2 : ℝ) < 1 := by grind
  have ⟨δ, δ_pos, δ_lt, β, γ, κ, constants, range⟩ := ((ForSmall.lt zero_lt_one).and
    (exists_constants36 half.1 half.2 task minimum.initial_pos
      fun _ => ⟨half.1, le_of_lt half.2⟩)).exists
  have ⟨Λ, near, nontrivial⟩ := exists_nontrivial δ_pos
  have α_pos := task.α₄₂_pos (δ := δ) minimum.initial_pos (by grind only) half.1
  have positive_iff {b} :=
    γOf_pos_iff (c := (1 - 1 / 2) ^ task.N) (b := b) task.one_le_N α_pos δ_pos
  have ⟨β_pos, β_lt, γ_pos, _⟩ := range task.N task.one_le_N (Nat.le_refl _)
  rw [constants.γ_eq task.N task.one_le_N (Nat.le_refl _)] at γ_pos
  have β_below := positive_iff.1 γ_pos
  have ⟨β', above, below⟩ := exists_between β_below
  have ⟨b', in_range⟩ := exists_noise_in_range task minimum.initial_pos half.1 half.2 β_below
  exact ⟨task, _, Λ, _, m, δ, 1 / 2, _, β, γ, κ,
    ⟨setting, minimum, half, ⟨δ_pos, δ_lt⟩, near, constants, range⟩, nontrivial,
    ⟨β', above, positive_iff.2 below⟩, ⟨_, _, β_pos, β_below, le_rfl⟩,
    _, b', β_pos, β_lt, in_range⟩

theorem example_of_flow_theorem : Statements.example_of_flow_theorem := by
  intro σ ε ε_nonneg ε_small
  have ε_le : ε ≤ 1 := by grind
  have two_steps : 1 / 2 ≤ ((1 - ε) * (1 - 1 / 32 / 2)) ^ 2 :=
    le_trans (by grind) (pow_le_pow (a := 5 / 7) (by grind) (by grind) 2)
  have ⟨Λ, near, nontrivial⟩ := exists_nontrivial (δ := 1 / 32) (by grind)
  have ⟨stray, paths⟩ := flow_constants task σ move Λ _ ε near (by grind) ε_nonneg ε_le 1
  refine ⟨task, move, Λ, uniform task, 3 / 64, 1, 2, 1, 1 / 2, 1 / 8, 3 / 8, _, ?_, nontrivial,
    near, critical_top.Vstar_eq, ?_, fun _ _ _ initial => le_of_lt (uniform_value near initial)⟩
  refine ⟨near.kernel, uniform_isPolicy, ⟨ε_nonneg, ε_le⟩, initial_top,
    fun π policy => le_trans (stray π policy) ?_,
    ⟨?_, fun w solves => le_trans two_steps (paths 2 1 w solves)⟩, ?_,
    uniform_value near initial_top⟩
  all_goals
    clear stray paths two_steps
    grind

end Proofs
end Eudrl
