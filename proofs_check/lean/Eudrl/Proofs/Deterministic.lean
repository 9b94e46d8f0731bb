import Eudrl.Proofs.Optimal

/-!
# Deterministic kernels, and their neighbours

Let λ₀ move from `s` under `a` to `f s a`. A command is *solvable* if some path of λ₀ meets it, and
*seen* if some path leads to it from an initial command. Optimal values are 1 at solvable commands,
and 0 elsewhere. Under a positive policy, the visited commands are the seen ones, and the actions
with counts are those that keep a command solvable. So the critical states are the transient
commands that are seen and solvable.

A kernel in U_δ(λ₀) *strays* from `f` with a probability below δ/2 at each step, and only a stray
step can rescue an unsolvable command.
-/

namespace Eudrl
open Classical
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ : Kernel T} {π : Policy T}

/-- `Solvable f g h s` says that some path of h steps leads from `s` to the goal `g`. -/
def Solvable (f : T.State → T.Action → T.State) (g : T.Goal) : Nat → T.State → Prop
  | 0, s => T.ρ s = g
  | h + 1, s => ∃ a, Solvable f g h (f s a)

/-- `Seen f g s h` says that some path leads from an initial command to (s, h, g). -/
inductive Seen (f : T.State → T.Action → T.State) (g : T.Goal) : T.State → Nat → Prop
  | start {s : T.State} {h : Nat} : Initial T s h g → Seen f g s h
  | step {s : T.State} {h : Nat} (a : T.Action) : Seen f g s (h + 1) → Seen f g (f s a) h

variable {σ : Space} {δ η : ℝ} {s : T.State} {h : Nat} {g : T.Goal} {a : T.Action}

/-- A seen command has a horizon of at most N. -/
theorem Seen.le_N (seen : Seen f g s h) : h ≤ T.N := by
  induction seen with
  | start initial => exact (T.μ_support _ _ _ initial).2
  | step => omega

/-- Λ is a kernel whose steps stray from `f` with a probability of at most η. -/
structure Follows (f : T.State → T.Action → T.State) (η : ℝ) (Λ : Kernel T) : Prop where
  kernel : IsKernel Λ
  stays : ∀ s a, 1 - η ≤ Λ s a (f s a)

/-! ## The kernel of a map, and its neighbourhoods -/

/-- The mean over a deterministic step is the value where it leads. -/
theorem kernelOf_mean (s a) (value : T.State → ℝ) :
    ∑ t, kernelOf f s a t * value t = value (f s a) := pointMass_mean ..

/-- The kernel of a map is a kernel. -/
theorem kernelOf_isKernel : IsKernel (kernelOf f) := fun _ _ => pointMass_isDistribution _

/-- It surely follows the map. -/
theorem kernelOf_self (s a) : kernelOf f s a (f s a) = 1 := if_pos rfl

/-- A deterministic kernel is a kernel. -/
theorem IsDeterministic.isKernel (deterministic : IsDeterministic Λ) : IsKernel Λ :=
  have ⟨_, same⟩ := deterministic
  same ▸ kernelOf_isKernel

/-- λ₀ never strays. -/
theorem kernelOf_follows : Follows f 0 (kernelOf f) :=
  ⟨kernelOf_isKernel, fun s a => by rw [kernelOf_self]; grind⟩

/-- The distance to a deterministic row is twice the probability of a stray step. -/
theorem distance_kernelOf (kernel : IsKernel Λ) (s a) :
    distance (Λ s a) (kernelOf f s a) = 2 * (1 - Λ s a (f s a)) := by
  have each (t) :
      |Λ s a t - kernelOf f s a t| = Λ s a t + kernelOf f s a t * (1 - 2 * Λ s a t) := by
    have := (kernel s a).nonneg t
    have := (kernel s a).le_one t
    unfold abs kernelOf
    split <;> grind
  simp only [distance, each]
  rw [sum_add, kernelOf_mean, (kernel s a).total]
  grind

/-- Within U_δ, a step strays with a probability below δ/2. -/
theorem U.stray_lt (near : U δ (kernelOf f) Λ) (s a) : 1 - Λ s a (f s a) < δ / 2 := by
  have close := near.close s a
  rw [distance_kernelOf near.kernel] at close
  grind

/-- A kernel of U_δ follows `f` with η = δ/2. -/
theorem U.follows (near : U δ (kernelOf f) Λ) : Follows f (δ / 2) Λ :=
  ⟨near.kernel, fun s a => by have := near.stray_lt s a; grind⟩

/-- A neighbourhood that holds a kernel has a positive radius. -/
theorem U.pos {Λ₀ : Kernel T} (near : U δ Λ₀ Λ) : 0 < δ :=
  have ⟨s, _⟩ := T.exists_initial
  Std.lt_of_le_of_lt (sum_nonneg fun _ _ => abs_nonneg _) (near.close s ⟨0, T.actions_pos⟩)

/-- Every neighbourhood of a kernel holds that kernel. -/
theorem U.self (kernel : IsKernel Λ) (pos : 0 < δ) : U δ Λ Λ :=
  ⟨kernel, fun s a => by rwa [distance, sum_eq_zero fun t _ => by unfold abs; grind]⟩

/-- A bound on the probability of a stray step is not negative. -/
theorem Follows.nonneg (follows : Follows f η Λ) : 0 ≤ η := by
  have ⟨s, _⟩ := T.exists_initial
  have := le_trans (follows.stays s ⟨0, T.actions_pos⟩) ((follows.kernel ..).le_one _)
  grind

/-- A mean of values in [0, 1] differs from the value at `x` by at most the mass elsewhere. -/
theorem IsDistribution.abs_mean_sub_le {n : Nat} {p value : Fin n → ℝ} (dist : IsDistribution p)
    (nonneg : ∀ y, 0 ≤ value y) (le_one : ∀ y, value y ≤ 1) (x : Fin n) :
    |∑ y, p y * value y - value x| ≤ 1 - p x := by
  have lower := dist.term_le_mean nonneg x
  have upper := dist.mean_le_term_add le_one x
  have elsewhere : 0 ≤ 1 - p x := by have := dist.le_one x; grind
  have := mul_nonneg elsewhere (nonneg x)
  have := mul_le_mul_left (le_one x) elsewhere
  clear nonneg le_one
  rw [abs_le]
  grind

/-- After an action, the chance of success is within η of that at the state to which `f` leads. -/
theorem Follows.reachAfter_near (follows : Follows f η Λ) (policy : IsPolicy π) (c g l s h a) :
    |reachAfter Λ π c g (l + 1) s h a - reach Λ π c g l (f s a) (h - 1)| ≤ η :=
  le_trans ((follows.kernel s a).abs_mean_sub_le
    (fun _ => reach_nonneg follows.kernel policy ..)
    (fun _ => reach_le_one follows.kernel policy ..) (f s a))
    (by have := follows.stays s a; grind)

/-! ## Unsolvable commands -/

/-- Lemma 20.1, under any command: only a stray step rescues an unsolvable goal. -/
theorem Follows.reach_le (follows : Follows f η Λ) (policy : IsPolicy π) (c) :
    ∀ {l s} h, ¬ Solvable f g l s → reach Λ π c g l s h ≤ l * η
  | 0, s, h, unsolvable => by
    rw [reach, if_neg (show ¬ T.ρ s = g from unsolvable), cast_zero]
    grind
  | l + 1, s, h, unsolvable => by
    rw [reach_succ, cast_succ]
    refine (policy s h c).mean_le fun a => ?_
    have later := follows.reach_le policy c (h - 1) fun solvable => unsolvable ⟨a, solvable⟩
    have now := abs_le.1 (follows.reachAfter_near policy c g l s h a)
    grind

/-- Lemma 20.2, under any command. -/
theorem Follows.reachAfter_le (follows : Follows f η Λ) (policy : IsPolicy π) {l}
    (unsolvable : ¬ Solvable f g l (f s a)) (c h) :
    reachAfter Λ π c g (l + 1) s h a ≤ (l + 1 : Nat) * η := by
  have later := follows.reach_le policy c (h - 1) unsolvable
  have now := abs_le.1 (follows.reachAfter_near policy c g l s h a)
  rw [cast_succ]
  grind

/-- Under λ₀, the chance of success after an action is that at the next state. -/
theorem reachAfter_kernelOf (c g l s h a) :
    reachAfter (kernelOf f) π c g (l + 1) s h a = reach (kernelOf f) π c g l (f s a) (h - 1) :=
  kernelOf_mean ..

/-- Under λ₀, an action value is the value at the next state. -/
theorem Q_kernelOf (s h g a) : Q (kernelOf f) π s (h + 1) g a = V (kernelOf f) π (f s a) h g :=
  kernelOf_mean ..

/-- Under λ₀, an unsolvable goal is never reached. -/
theorem reach_eq_zero (policy : IsPolicy π) {l} (unsolvable : ¬ Solvable f g l s) (c h) :
    reach (kernelOf f) π c g l s h = 0 := by
  have := kernelOf_follows.reach_le policy c h unsolvable
  have := reach_nonneg (kernelOf_isKernel (f := f)) policy c g l s h
  grind

/-- Under λ₀, an unsolvable command has the value 0. -/
theorem V_eq_zero (policy : IsPolicy π) (unsolvable : ¬ Solvable f g h s) :
    V (kernelOf f) π s h g = 0 := reach_eq_zero policy unsolvable ..

/-! ## Optimal values and actions -/

/-- Under λ₀, an optimal action value is the optimal value at the next state. -/
theorem Qstar_kernelOf (s h g a) :
    Qstar (kernelOf f) s (h + 1) g a = Vstar (kernelOf f) (f s a) h g := kernelOf_mean ..

/-- The optimal value is 1 at solvable commands, and 0 elsewhere. -/
theorem Vstar_kernelOf (g) : ∀ h s, Vstar (kernelOf f) s h g = if Solvable f g h s then 1 else 0
  | 0, s => by simp only [Vstar, Solvable]; grind
  | h + 1, s => by
    have ⟨best, attains⟩ := exists_greedy_action (kernelOf_isKernel (f := f)) s h g
    rw [Qstar_kernelOf, Vstar_kernelOf g h] at attains
    by_cases solvable : Solvable f g (h + 1) s
    · have ⟨a, solves⟩ := solvable
      have at_least := Qstar_le_Vstar (Λ := kernelOf f) s h g a
      rw [Qstar_kernelOf, Vstar_kernelOf g h, if_pos solves] at at_least
      rw [if_pos solvable]
      grind
    · rw [if_neg solvable, ← attains, if_neg fun solves => solvable ⟨best, solves⟩]

/-- At a solvable command, the optimal actions are those that keep it solvable. -/
theorem O_iff_solvable (solvable : Solvable f g (h + 1) s) :
    O (kernelOf f) s (h + 1) g a ↔ Solvable f g h (f s a) := by
  rw [O_iff_greedy kernelOf_isKernel (by omega), Qstar_kernelOf, Vstar_kernelOf, Vstar_kernelOf,
    if_pos solvable]
  grind

/-! ## What is visited and counted under λ₀ -/

/-- Under λ₀, every visited command is seen. -/
theorem seen_of_visits_pos (policy : IsPolicy π) (visited : 0 < visits (kernelOf f) π s h g) :
    Seen f g s h := by
  unfold visits at visited
  generalize T.N - h = k at visited
  induction k generalizing s h with
  | zero => exact .start visited
  | succ k ih =>
    by_cases initial : 0 < T.μ s h g
    · exact .start initial
    rw [visitsWithin] at visited
    have entered : 0 < ∑ u, visitsWithin (kernelOf f) π g k u (h + 1) *
        ∑ a, π u (h + 1) g a * kernelOf f u a s := by
      clear ih
      grind
    have ⟨u, _, through⟩ := exists_pos_of_sum_pos entered
    have ⟨before, moves⟩ := pos_of_mul_pos through
      (le_trans (T.μ_nonneg ..) (μ_le_visitsWithin kernelOf_isKernel policy ..))
    have ⟨a, _, by_action⟩ := exists_pos_of_sum_pos moves
    have arrives := (pos_of_mul_pos by_action ((policy ..).nonneg a)).2
    have same : s = f u a := by
      unfold kernelOf at arrives
      clear ih
      grind
    exact same ▸ (ih before).step a

/-- Under λ₀, a positive policy visits every seen command. -/
theorem Seen.visits_pos (seen : Seen f g s h) (positive : IsPositive π) :
    0 < visits (kernelOf f) π s h g := by
  induction seen with
  | start initial =>
    exact Std.lt_of_lt_of_le initial (μ_le_visits kernelOf_isKernel positive.policy ..)
  | @step s h a seen ih =>
    exact Std.lt_of_lt_of_le
      (mul_pos ih (mul_pos (positive.pos ..) (kernelOf_self (f := f) s a ▸ zero_lt_one)))
      (visits_step kernelOf_isKernel positive.policy seen.le_N s g a (f s a))

/-- Under λ₀, a positive policy may reach every solvable goal, under any command. -/
theorem Solvable.reach_pos (positive : IsPositive π) (c) :
    ∀ {l s} h, Solvable f g l s → 0 < reach (kernelOf f) π c g l s h
  | 0, s, h, met => by
    rw [reach, if_pos (show T.ρ s = g from met)]
    exact zero_lt_one
  | l + 1, s, h, ⟨a, solves⟩ => by
    have by_action := (positive.policy s h c).term_le_mean
      (reachAfter_nonneg (kernelOf_isKernel (f := f)) positive.policy c g (l + 1) s h) a
    rw [reachAfter_kernelOf] at by_action
    exact Std.lt_of_lt_of_le (mul_pos (positive.pos ..) (reach_pos positive c _ solves)) by_action

/-- An action with counts is played under some visited command, and may then reach the goal. -/
theorem exists_command_of_num_pos (kernel : IsKernel Λ) (policy : IsPolicy π) {l}
    (counted : 0 < num σ Λ π s l g a) : ∃ h ∈ horizons T.N, ∃ c,
      σ.holds l g h c ∧ 0 < visits Λ π s h c ∧ 0 < reachAfter Λ π c g l s h a := by
  have ⟨h, member, at_horizon⟩ := exists_pos_of_sum_pos counted
  have ⟨c, _, at_command⟩ := exists_pos_of_sum_pos at_horizon
  split at at_command
  · have ⟨visited, rest⟩ := pos_of_mul_pos at_command (visits_nonneg kernel policy ..)
    exact ⟨h, member, c, ‹_›, visited, (pos_of_mul_pos rest ((policy ..).nonneg a)).2⟩
  · exact absurd at_command Std.lt_irrefl

/-- Under λ₀, an action with counts keeps the command solvable. -/
theorem solvable_of_num_pos (policy : IsPolicy π)
    (counted : 0 < num σ (kernelOf f) π s (h + 1) g a) : Solvable f g h (f s a) :=
  byContradiction fun unsolvable => by
    have ⟨_, _, _, _, _, reaches⟩ := exists_command_of_num_pos kernelOf_isKernel policy counted
    rw [reachAfter_kernelOf, reach_eq_zero policy unsolvable] at reaches
    exact Std.lt_irrefl reaches

/-- Under λ₀, a command with counts is solvable. -/
theorem solvable_of_den_pos (policy : IsPolicy π) (matched : 0 < den σ (kernelOf f) π s (h + 1) g) :
    Solvable f g (h + 1) s :=
  have ⟨a, _, counted⟩ := exists_pos_of_sum_pos matched
  ⟨a, solvable_of_num_pos policy counted⟩

/-- Under λ₀ and a positive policy, each action that keeps a seen command solvable has counts. -/
theorem Seen.num_pos (seen : Seen f g s (h + 1)) (solves : Solvable f g h (f s a))
    (positive : IsPositive π) (σ) : 0 < num σ (kernelOf f) π s (h + 1) g a := by
  have diagonal := diagonal_le_num (kernelOf_isKernel (f := f)) positive.policy
    (Nat.le_add_left 1 h) seen.le_N σ s g a
  rw [Q_kernelOf] at diagonal
  exact Std.lt_of_lt_of_le (mul_pos (seen.visits_pos positive)
    (mul_pos (positive.pos ..) (solves.reach_pos positive g h))) diagonal

/-- The commands with counts and visits are those that are seen and solvable. -/
theorem matched_iff (positive : IsPositive π) (transient : 1 ≤ h) :
    0 < den σ (kernelOf f) π s h g ∧ 0 < visits (kernelOf f) π s h g
      ↔ Seen f g s h ∧ Solvable f g h s := by
  obtain ⟨h, rfl⟩ := Nat.exists_eq_add_one.2 transient
  constructor
  · intro ⟨matched, visited⟩
    exact ⟨seen_of_visits_pos positive.policy visited, solvable_of_den_pos positive.policy matched⟩
  · intro ⟨seen, a, solves⟩
    exact ⟨Std.lt_of_lt_of_le (seen.num_pos solves positive σ)
      (num_le_den kernelOf_isKernel positive.policy ..), seen.visits_pos positive⟩

/-! ## Critical states -/

/-- The critical states are the transient commands that are seen and solvable. -/
theorem critical_iff : Critical (kernelOf f) s h g ↔ 1 ≤ h ∧ Seen f g s h ∧ Solvable f g h s :=
  ⟨fun ⟨transient, _, both⟩ => ⟨transient, (matched_iff uniform_isPositive transient).1 both⟩,
    fun ⟨transient, both⟩ =>
      ⟨transient, both.1.le_N, (matched_iff uniform_isPositive transient).2 both⟩⟩

/-- A seen and solvable command with a step left is critical. -/
theorem Seen.critical (seen : Seen f g s (h + 1)) (solvable : Solvable f g (h + 1) s) :
    Critical (kernelOf f) s (h + 1) g := critical_iff.2 ⟨Nat.le_add_left .., seen, solvable⟩

namespace Critical

/-- A critical state has a step left. -/
theorem transient (critical : Critical Λ s h g) : 1 ≤ h := critical.1

/-- A critical state has a horizon of at most N. -/
theorem le_N (critical : Critical Λ s h g) : h ≤ T.N := critical.2.1

/-- A critical state is seen. -/
theorem seen (critical : Critical (kernelOf f) s h g) : Seen f g s h :=
  (critical_iff.1 critical).2.1

/-- A critical state is solvable. -/
theorem solvable (critical : Critical (kernelOf f) s h g) : Solvable f g h s :=
  (critical_iff.1 critical).2.2

/-- The horizon of a critical state is a successor. -/
theorem exists_succ (critical : Critical Λ s h g) : ∃ j, h = j + 1 :=
  Nat.exists_eq_add_one.2 critical.transient

/-- At a critical state, the optimal actions are those that keep it solvable. -/
theorem O_iff (critical : Critical (kernelOf f) s (h + 1) g) :
    O (kernelOf f) s (h + 1) g a ↔ Solvable f g h (f s a) := O_iff_solvable critical.solvable

/-- An optimal action leads to a critical state, unless it ends the episode. -/
theorem next (critical : Critical (kernelOf f) s (h + 1) g) (optimal : O (kernelOf f) s (h + 1) g a)
    (transient : 1 ≤ h) : Critical (kernelOf f) (f s a) h g :=
  critical_iff.2 ⟨transient, critical.seen.step a, critical.O_iff.1 optimal⟩

/-- A critical state has the optimal value 1. -/
theorem Vstar_eq (critical : Critical (kernelOf f) s h g) : Vstar (kernelOf f) s h g = 1 := by
  rw [Vstar_kernelOf, if_pos critical.solvable]

/-- Its optimal action values are 1 on O, and 0 elsewhere. -/
theorem Qstar_eq (critical : Critical (kernelOf f) s h g) (a) :
    Qstar (kernelOf f) s h g a = if O (kernelOf f) s h g a then 1 else 0 := by
  obtain ⟨h, rfl⟩ := critical.exists_succ
  simp only [Qstar_kernelOf, Vstar_kernelOf, critical.O_iff]

end Critical

/-- Both sides of Definition 5.3 say that the command is seen and solvable. -/
theorem Proofs.definition_5_3 : Statements.definition_5_3 := by
  intro T σ Λ₀ π₀ ⟨⟨f, same⟩, positive⟩ s h g transient _
  rw [same, critical_iff, matched_iff positive transient]
  exact and_iff_right transient

/-- Lemma 20 is the bound on unsolvable commands, with η = δ/2. -/
theorem Proofs.lemma_20 : Statements.lemma_20 := by
  intro T Λ₀ Λ δ π ⟨f, same⟩ near policy s h g transient
  subst same
  obtain ⟨h, rfl⟩ := Nat.exists_eq_add_one.2 transient
  have unsolvable {j t} (zero : Vstar (kernelOf f) t j g = 0) : ¬ Solvable f g j t := by
    rw [Vstar_kernelOf] at zero
    grind
  rw [show δ * ((h + 1 : Nat) : ℝ) / 2 = (h + 1 : Nat) * (δ / 2) by grind]
  refine ⟨fun zero => near.follows.reach_le policy g _ (unsolvable zero), fun a zero => ?_⟩
  rw [Qstar_kernelOf] at zero
  exact near.follows.reachAfter_le policy (unsolvable zero) ..

end Eudrl
