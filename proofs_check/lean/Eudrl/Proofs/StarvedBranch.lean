import Eudrl.Proofs.Analysis
import Eudrl.Proofs.Supports

/-!
# The starved branch

The states fork, safe, ledge, win and lose are 0 to 4, and the actions a and b are 0 and 1. Write
p = π(a | ledge, 1, win), q = π(b | fork, 2, win) and V = p + α(1 − p). From the first iterate on,
the command (ledge, 1, lose) always plays b. Counting segments then gives

    p' = qp / (qp + α(q(1 − p) + 1)),      q' / (1 − q') = V · q / (1 − q).

The first equation gives p' ≤ 1/(1 + α), so V stays below a constant that is less than 1. By the
second, the odds of q fall geometrically. So q → 0, and p' ≤ q/α → 0.
-/

namespace Eudrl.Starved
open Statements
variable {α : ℝ} {σ : Space} {π π₀ : Policy (starvedTask ℝ)}

/-! ## The task -/

/-- A sum over the two actions has two terms. -/
theorem sum_actions (F : Fin 2 → ℝ) : ∑ a, F a = F 0 + F 1 :=
  congrArg (F 0 + ·) (Lean.Grind.Semiring.add_zero (F 1))

/-- A sum over the five states or goals has five terms. -/
theorem sum_states (F : Fin 5 → ℝ) : ∑ s, F s = F 0 + (F 1 + (F 2 + (F 3 + (F 4 + 0)))) := rfl

/-- A sum over the horizons has two terms. -/
theorem sum_horizons (F : Nat → ℝ) : ∑ h ∈ horizons 2, F h = F 1 + (F 2 + 0) := rfl

/-- The probabilities of the two actions add up to 1. -/
theorem row_total (policy : IsPolicy π) (s h g) : π s h g 0 + π s h g 1 = 1 :=
  (sum_actions _).symm.trans (policy s h g).total

/-- The successor of each state and action at α = 0. -/
def successor (s : Fin 5) (a : Fin 2) : Fin 5 :=
  if s = 0 then (if a = 0 then 1 else 2) else if s = 4 ∨ s = 2 ∧ a = 1 then 4 else 3

/-- At α = 0 the kernel is deterministic. -/
theorem kernel_zero : starvedKernel ℝ 0 = kernelOf (T := starvedTask ℝ) successor := by
  funext s a t
  unfold starvedKernel kernelOf successor
  grind

/-- For each probability α it is a kernel. -/
theorem isKernel (nonneg : 0 ≤ α) (le_one : α ≤ 1) : IsKernel (starvedKernel ℝ α) := by
  intro s a
  unfold starvedKernel
  by_cases risky : s = 2 ∧ a = 1
  · simp only [if_pos risky]
    refine ⟨fun t => by grind, ?_⟩
    simp [sum_states]
    grind
  · simp only [if_neg risky]
    exact kernelOf_isKernel s a

/-! ## The counts -/

/-- The value at the ledge is p + α(1 − p). -/
theorem V_ledge : V (starvedKernel ℝ α) π 2 1 3 = π 2 1 3 0 + α * π 2 1 3 1 := by
  simp [V, reach, sum_actions, sum_states, starvedKernel, kernelOf]
  grind

/-- From the fork, a is sure to win. -/
theorem Q_fork_safe (policy : IsPolicy π) : Q (starvedKernel ℝ α) π 0 2 3 0 = 1 := by
  have total := row_total policy 1 1 3
  simp [Q, reachAfter, reach, sum_actions, sum_states, starvedKernel, kernelOf]
  grind

/-- From the fork, b has the value of the ledge. -/
theorem Q_fork_ledge : Q (starvedKernel ℝ α) π 0 2 3 1 = V (starvedKernel ℝ α) π 2 1 3 :=
  kernelOf_mean (T := starvedTask ℝ) (f := fun _ _ => 2) 0 1 fun t => V (starvedKernel ℝ α) π t 1 3

/-- Only whole episodes match the command (fork, 2, win). -/
theorem num_fork (σ a) : num σ (starvedKernel ℝ α) π 0 2 3 a
    = π 0 2 3 a * Q (starvedKernel ℝ α) π 0 2 3 a / 2 := by
  have too_short (c : Fin 5) : σ.holds 2 3 1 c = false := by cases σ <;> rfl
  simp [num, Q, sum_horizons, sum_states, too_short, σ.holds_diagonal, visits, visitsWithin]
  grind

/-- Episodes come to the ledge by b from the fork, or start there under the command to lose. -/
theorem visits_ledge (c) : visits (starvedKernel ℝ α) π 2 1 c
    = if c = 3 then π 0 2 3 1 / 2 else if c = 4 then 1 / 2 else 0 := by
  simp [visits, visitsWithin, sum_states, sum_actions, starvedKernel, kernelOf]
  grind

/-- Off the diagonal, the steps of both commands count at the ledge. -/
theorem num_ledge (relabels : σ ≠ .diagonal) (g a) : num σ (starvedKernel ℝ α) π 2 1 g a
    = (π 0 2 3 1 * π 2 1 3 a + π 2 1 4 a) * starvedKernel ℝ α 2 a g / 2 := by
  have held (c : Fin 5) : σ.holds 1 g 1 c = true := by
    cases σ <;> first | rfl | contradiction
  have unvisited (c) : visits (starvedKernel ℝ α) π 2 2 c = 0 := by simp [visits, visitsWithin]
  have one_step (c h) :
      reachAfter (starvedKernel ℝ α) π c g 1 2 h a = starvedKernel ℝ α 2 a g := by
    rw [reachAfter, sum_fin_eq_single g fun t other => ?_]
    · simp [reach, Lean.Grind.Semiring.mul_one]
    · simp [reach, other, Lean.Grind.Semiring.mul_zero]
  simp only [num, sum_horizons, held, unvisited, one_step, visits_ledge,
    Lean.Grind.Semiring.zero_mul, ite_self, sum_zero]
  simp [sum_states]
  clear held unvisited one_step
  grind

/-! ## One iteration -/

/-- What every iterate keeps: it may play a at the fork, and b under the command to lose. -/
structure Explores (π : Policy (starvedTask ℝ)) : Prop where
  policy : IsPolicy π
  safe : 0 < π 0 2 3 0
  loses : 0 < π 2 1 4 1

section Step
variable (α_pos : 0 < α) (α_lt_one : α < 1) (relabels : σ ≠ .diagonal) (explores : Explores π)
include α_pos α_lt_one explores

/-- The next policy is a policy. -/
theorem next_isPolicy (σ) : IsPolicy (update σ (starvedKernel ℝ α) π) :=
  update_isPolicy (isKernel (le_of_lt α_pos) (le_of_lt α_lt_one)) explores.policy σ

/-- The next policy has the odds of the counts. -/
theorem next_odds (σ s h g) :
    update σ (starvedKernel ℝ α) π s h g 0 * num σ (starvedKernel ℝ α) π s h g 1
      = update σ (starvedKernel ℝ α) π s h g 1 * num σ (starvedKernel ℝ α) π s h g 0 := by
  have counts := update_mul_den (isKernel (le_of_lt α_pos) (le_of_lt α_lt_one)) explores.policy σ
  rw [← counts, ← counts]
  clear counts
  grind only

/-- At the fork, the odds of b are multiplied by the value of the ledge. -/
theorem next_fork (σ) :
    update σ (starvedKernel ℝ α) π 0 2 3 1 * π 0 2 3 0
      = V (starvedKernel ℝ α) π 2 1 3 * (π 0 2 3 1 * update σ (starvedKernel ℝ α) π 0 2 3 0) := by
  have odds := next_odds α_pos α_lt_one explores σ 0 2 3
  rw [num_fork, num_fork, Q_fork_safe explores.policy, Q_fork_ledge] at odds
  grind only

include relabels

/-- Only b can lose, so the command to lose learns never to play a. -/
theorem next_loses : update σ (starvedKernel ℝ α) π 2 1 4 0 = 0 := by
  have odds := next_odds α_pos α_lt_one explores σ 2 1 4
  have by_fork := mul_nonneg ((explores.policy 0 2 3).nonneg 1) ((explores.policy 2 1 3).nonneg 1)
  have loses := explores.loses
  have counted : 0 < (π 0 2 3 1 * π 2 1 3 1 + π 2 1 4 1) * (1 - α) :=
    mul_pos (by grind only) (by grind only)
  simp [num_ledge relabels, starvedKernel, kernelOf] at odds
  generalize (π 0 2 3 1 * π 2 1 3 1 + π 2 1 4 1) * (1 - α) = count at odds counted
  have nonzero : count ≠ 0 := (Std.ne_of_lt counted).symm
  grind only

/-- The next policy explores too. -/
theorem Explores.next : Explores (update σ (starvedKernel ℝ α) π) := by
  have policy := next_isPolicy α_pos α_lt_one explores σ
  refine ⟨policy, Std.lt_of_le_of_ne ((policy 0 2 3).nonneg 0) fun never => ?_, ?_⟩
  · have odds := next_fork α_pos α_lt_one explores σ
    have total := row_total policy 0 2 3
    have safe := explores.safe
    rw [← never] at odds total
    grind only
  · have total := row_total policy 2 1 4
    rw [next_loses α_pos α_lt_one relabels explores] at total
    grind only

/-- Once the command to lose plays only b, its accidental wins give αp' ≤ q(1 − p'). -/
theorem next_ledge (settled : π 2 1 4 0 = 0) :
    update σ (starvedKernel ℝ α) π 2 1 3 0 * α
      ≤ π 0 2 3 1 * update σ (starvedKernel ℝ α) π 2 1 3 1 := by
  have policy := next_isPolicy α_pos α_lt_one explores σ
  have odds := next_odds α_pos α_lt_one explores σ 2 1 3
  have total := row_total explores.policy 2 1 4
  have q_nonneg := (explores.policy 0 2 3).nonneg 1
  have own_wins := mul_nonneg (mul_nonneg ((policy 2 1 3).nonneg 0) (le_of_lt α_pos))
    (mul_nonneg q_nonneg ((explores.policy 2 1 3).nonneg 1))
  have p_le_one := mul_le_mul_left ((explores.policy 2 1 3).le_one 0)
    (mul_nonneg q_nonneg ((policy 2 1 3).nonneg 1))
  have always : π 2 1 4 1 = 1 := by grind only
  simp [num_ledge relabels, starvedKernel, kernelOf, settled, always] at odds
  grind only

end Step

/-! ## The long run -/

/-- If αp ≤ 1 − p, then the value p + α(1 − p) is at most (1 + α²)/(1 + α). -/
theorem value_le {p rest : ℝ} (α_pos : 0 < α) (α_lt_one : α < 1) (total : p + rest = 1)
    (small : p * α ≤ rest) : p + α * rest ≤ (1 + α * α) / (1 + α) := by
  have scaled := mul_le_mul_left small (c := 1 - α) (by grind only)
  obtain rfl : rest = 1 - p := by grind only
  rw [le_div_iff (by grind only)]
  grind only

/-- If the odds q/u fall by a factor less than 1 at each step, and u ≤ 1, then q → 0. -/
theorem converges_of_falling_odds {q u : Nat → ℝ} {rate : ℝ} (rate_nonneg : 0 ≤ rate)
    (rate_lt_one : rate < 1) (q_nonneg : ∀ n, 0 ≤ q n) (u_pos : ∀ n, 0 < u n)
    (u_le_one : ∀ n, u n ≤ 1) (falls : ∀ n, q (n + 1) * u n ≤ rate * (q n * u (n + 1))) :
    Converges q 0 := by
  have geometric (n : Nat) : q n / u n ≤ rate ^ n * (q 0 / u 0) := by
    induction n with
    | zero =>
      rw [pow_zero, Lean.Grind.Semiring.one_mul]
      exact le_rfl
    | succ n earlier =>
      have step : q (n + 1) / u (n + 1) ≤ rate * q n / u n := by
        rw [div_le_div_iff (u_pos _) (u_pos _), Lean.Grind.Semiring.mul_assoc]
        exact falls n
      have scaled := mul_le_mul_left earlier rate_nonneg
      rw [pow_succ]
      generalize rate ^ n = power at scaled
      clear falls q_nonneg u_pos u_le_one earlier
      grind only
  have le_odds (n) : q n ≤ q n / u n := by
    rw [le_div_iff (u_pos n)]
    simpa only [Lean.Grind.Semiring.mul_one] using mul_le_mul_left (u_le_one n) (q_nonneg n)
  have vanishes := (converges_pow rate_nonneg rate_lt_one).tends.mul (.const (q 0 / u 0))
  exact Tends.squeeze (l := .atInfinity) (.const 0) (vanishes.to (Lean.Grind.Semiring.zero_mul _))
    (Eventually.of_forall fun n => ⟨q_nonneg n, le_trans (le_odds n) (geometric n)⟩)

section LongRun
variable (α_pos : 0 < α) (α_lt_one : α < 1) (relabels : σ ≠ .diagonal) (positive : IsPositive π₀)
include α_pos α_lt_one relabels positive

/-- Every iterate explores. -/
theorem iterate_explores : ∀ n, Explores (iterate σ 0 (starvedKernel ℝ α) π₀ n)
  | 0 => ⟨positive.policy, positive.pos 0 2 3 0, positive.pos 2 1 4 1⟩
  | n + 1 => by
    rw [iterate_succ_zero]
    exact (iterate_explores n).next α_pos α_lt_one relabels

/-- From the second iterate on, αp' ≤ q(1 − p'). -/
theorem iterate_ledge (n) :
    let π := iterate σ 0 (starvedKernel ℝ α) π₀
    π (n + 2) 2 1 3 0 * α ≤ π (n + 1) 0 2 3 1 * π (n + 2) 2 1 3 1 := by
  have explores := iterate_explores α_pos α_lt_one relabels positive
  dsimp only
  rw [iterate_succ_zero (n + 1)]
  refine next_ledge α_pos α_lt_one relabels (explores (n + 1)) ?_
  rw [iterate_succ_zero]
  exact next_loses α_pos α_lt_one relabels (explores n)

/-- The branch to the ledge starves: q → 0. -/
theorem fork_starves :
    Converges (fun n => iterate σ 0 (starvedKernel ℝ α) π₀ (n + 2) 0 2 3 1) 0 := by
  have α_square_pos := mul_pos α_pos α_pos
  have α_square_lt := mul_lt_mul_left α_lt_one α_pos
  have rate_nonneg : 0 ≤ (1 + α * α) / (1 + α) := div_nonneg (by grind only) (by grind only)
  have rate_lt_one : (1 + α * α) / (1 + α) < 1 := (div_lt_iff (by grind only)).2 (by grind only)
  have explores := iterate_explores α_pos α_lt_one relabels positive
  have rows (n) := (explores n).policy
  refine converges_of_falling_odds rate_nonneg rate_lt_one (fun n => (rows _ 0 2 3).nonneg 1)
    (fun n => (explores (n + 2)).safe) (fun n => (rows _ 0 2 3).le_one 0) fun n => ?_
  have odds := next_fork α_pos α_lt_one (explores (n + 2)) σ
  rw [← iterate_succ_zero, V_ledge] at odds
  rw [odds]
  refine mul_le_mul_right (value_le α_pos α_lt_one (row_total (rows _) 2 1 3) ?_)
    (mul_nonneg ((rows _ 0 2 3).nonneg 1) ((rows _ 0 2 3).nonneg 0))
  refine le_trans (iterate_ledge α_pos α_lt_one relabels positive n) ?_
  simpa only [Lean.Grind.Semiring.one_mul]
    using mul_le_mul_right ((rows (n + 1) 0 2 3).le_one 1) ((rows (n + 2) 2 1 3).nonneg 1)

/-- The ledge unlearns its optimal action: p → 0. -/
theorem ledge_unlearns : Converges (fun n => iterate σ 0 (starvedKernel ℝ α) π₀ n 2 1 3 0) 0 := by
  have bound := ((fork_starves α_pos α_lt_one relabels positive).delay 3).tends.div_const α
  refine Tends.squeeze (l := .atInfinity) (.const 0) (bound.to (by grind only))
    ⟨3, fun n late => ?_⟩
  obtain ⟨n, rfl⟩ := Nat.exists_eq_add_of_le' late
  have rows (n) := (iterate_explores α_pos α_lt_one relabels positive n).policy
  refine ⟨(rows _ 2 1 3).nonneg 0, (le_div_iff α_pos).2 ?_⟩
  refine le_trans (iterate_ledge α_pos α_lt_one relabels positive (n + 1)) ?_
  simpa only [Lean.Grind.Semiring.mul_one, Nat.add_sub_cancel]
    using mul_le_mul_left ((rows (n + 3) 2 1 3).le_one 1) ((rows (n + 2) 0 2 3).nonneg 1)

/-- So its value tends to α. -/
theorem ledge_value :
    Converges (fun n => V (starvedKernel ℝ α) (iterate σ 0 (starvedKernel ℝ α) π₀ n) 2 1 3) α := by
  have p := (ledge_unlearns α_pos α_lt_one relabels positive).tends
  refine ((p.add ((Tends.const α).mul ((Tends.const 1).sub p))).to (by grind only)).congr
    (Eventually.of_forall fun n => ?_)
  have total := row_total (iterate_explores α_pos α_lt_one relabels positive n).policy 2 1 3
  rw [V_ledge]
  grind only

end LongRun

/-! ## The deterministic kernel -/

/-- At α = 0 the command (ledge, 1, win) is critical. -/
theorem ledge_critical : Critical (kernelOf (T := starvedTask ℝ) successor) 2 1 3 := by
  have initial : Initial (starvedTask ℝ) 0 2 3 := by
    simp [Initial]
    grind
  exact ((Seen.start initial).step (T := starvedTask ℝ) (f := successor) 1).critical ⟨0, rfl⟩

/-- Its one optimal action is a. -/
theorem ledge_optimal (a) : O (kernelOf (T := starvedTask ℝ) successor) 2 1 3 a ↔ a = 0 :=
  have wins : ∀ a : Fin 2, successor 2 a = 3 ↔ a = 0 := by decide
  ledge_critical.O_iff.trans (wins a)

end Starved

open Starved Statements in
theorem Proofs.starved_branch : Statements.starved_branch := by
  intro σ π₀ relabels positive
  dsimp only
  rw [kernel_zero]
  refine ⟨⟨_, rfl⟩, ledge_critical, ledge_optimal, fun n later => ?_, fun α α_pos α_lt_one => ?_⟩
  · have support := (lemma_10 _ σ _ π₀ ⟨⟨_, rfl⟩, positive⟩ n 2 1 3 later ledge_critical).1 1
    have policy := iterate_isPolicy (kernelOf_isKernel (T := starvedTask ℝ) (f := successor))
      positive.policy le_rfl zero_le_one σ n
    have never := mt (support.trans (ledge_optimal 1)).1 (by decide)
    have nonneg := (policy 2 1 3).nonneg 1
    have total := row_total policy 2 1 3
    grind only
  · exact ⟨isKernel (le_of_lt α_pos) (le_of_lt α_lt_one),
      ledge_unlearns α_pos α_lt_one relabels positive, ledge_value α_pos α_lt_one relabels positive⟩

end Eudrl
