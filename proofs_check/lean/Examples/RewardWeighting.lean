import Eudrl.Proofs.Recursion

/-!
# A theorem of your own: reward weighting never lowers the objective

Copy this file to prove something about another rule. It defines the rule, states the theorem in
`Eudrl.Statements`, and proves it under the same name in `Eudrl.Proofs`. Check it with
`lake build Examples`.

The rule is `policy*action_value`: the next policy is π·Q/V, and uniform where V is 0. Under it the
mean of the old Q is E[Q²]/V, which is at least V = E[Q], since a variance is not negative. By
induction on the horizon no value falls, and so neither does J, a mean of values.
-/

namespace Eudrl.RewardWeighting
variable {K : Type} [OrderedField K] {T : Task K}

/-! ## The rule

Over any ordered field, so that `#eval` runs it on fractions. -/

/-- The sum of the weights π·Q at a command. For h ≥ 1 it is V. -/
def total (Λ : Kernel T) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal) : K :=
  ∑ a, π s h g a * Q Λ π s h g a

/-- One iteration: the weights divided by their sum, and uniform where that is 0. -/
def step (Λ : Kernel T) (π : Policy T) : Policy T := fun s h g a =>
  if total Λ π s h g = 0 then uniform T s h g a else π s h g a * Q Λ π s h g a / total Λ π s h g

/-- The policy after n iterations from π₀, with ε = 0. -/
def run (Λ : Kernel T) (π₀ : Policy T) : Nat → Policy T
  | 0 => π₀
  | n + 1 => step Λ (run Λ π₀ n)

end Eudrl.RewardWeighting

/-! ## The statement -/

namespace Eudrl.Statements
open RewardWeighting

/-- With the rule `policy*action_value` and ε = 0, J never falls from one iterate to the next. -/
def reward_weighting_improves : Prop :=
  ∀ (T : Task ℝ) (Λ : Kernel T) (π₀ : Policy T), IsKernel Λ → IsPolicy π₀ →
    ∀ n, J Λ (run Λ π₀ n) ≤ J Λ (run Λ π₀ (n + 1))

end Eudrl.Statements

/-! ## The proof -/

namespace Eudrl.RewardWeighting
variable {K : Type} [OrderedField K] {T : Task K}

/-- Weighting a distribution by `q` does not lower the mean `v` of `q`. -/
theorem le_weighted_mean {n : Nat} {p q : Fin n → K} {v : K} (dist : IsDistribution p)
    (mean : ∑ a, p a * q a = v) (nonneg : 0 ≤ v) (nonzero : v ≠ 0) :
    v ≤ ∑ a, p a * q a / v * q a := by
  have variance : 0 ≤ ∑ a, p a * ((q a - v) * (q a - v) / v) :=
    dist.le_mean fun a => div_nonneg (mul_self_nonneg _) nonneg
  have expand (a) : p a * ((q a - v) * (q a - v) / v)
      = p a * q a / v * q a - 2 * (p a * q a) + p a * v := by grind
  simp only [expand, sum_add, sum_sub, sum_mul_left, mean, dist.mean_const] at variance
  grind

variable {Λ : Kernel T} {π : Policy T} (kernel : IsKernel Λ) (policy : IsPolicy π)
include kernel policy

/-- The sum of the weights is not negative. -/
theorem total_nonneg (s h g) : 0 ≤ total Λ π s h g :=
  (policy s h g).le_mean (Q_nonneg kernel policy s h g)

/-- The step of a policy is a policy. -/
theorem step_isPolicy : IsPolicy (step Λ π) := by
  intro s h g
  unfold step
  by_cases zero : total Λ π s h g = 0 <;> simp only [zero, if_true, if_false]
  · exact uniform_isPolicy s h g
  · constructor
    · intro a
      have weight_nonneg := mul_nonneg ((policy s h g).nonneg a) (Q_nonneg kernel policy s h g a)
      exact div_nonneg weight_nonneg (total_nonneg kernel policy s h g)
    · rw [sum_div, ← total]
      grind

/-- Every iterate is a policy. -/
theorem run_isPolicy : ∀ n, IsPolicy (run Λ π n)
  | 0 => policy
  | n + 1 => step_isPolicy kernel (run_isPolicy n)

/-- Choosing one action by the new policy, and the rest by the old, is no worse than the old. -/
theorem first_action_improves (s h g) :
    total Λ π s h g ≤ ∑ a, step Λ π s h g a * Q Λ π s h g a := by
  by_cases zero : total Λ π s h g = 0
  · rw [zero]
    exact (step_isPolicy kernel policy s h g).le_mean (Q_nonneg kernel policy s h g)
  · simp only [step, zero, if_false]
    exact le_weighted_mean (policy s h g) rfl (total_nonneg kernel policy s h g) zero

/-- No value falls in a step. -/
theorem value_improves (s h g) : V Λ π s h g ≤ V Λ (step Λ π) s h g := by
  induction h generalizing s with
  | zero => exact le_rfl
  | succ h later_improves =>
    have Q_improves (a) : Q Λ π s (h + 1) g a ≤ Q Λ (step Λ π) s (h + 1) g a :=
      (kernel s a).mean_le_mean later_improves
    rw [V_succ, V_succ]
    exact le_trans (first_action_improves kernel policy s (h + 1) g)
      ((step_isPolicy kernel policy s (h + 1) g).mean_le_mean Q_improves)

/-- The objective does not fall in a step. -/
theorem objective_improves : J Λ π ≤ J Λ (step Λ π) :=
  sum_le_sum fun h _ => sum_le_sum fun s _ => sum_le_sum fun g _ =>
    mul_le_mul_left (value_improves kernel policy s h g) (T.μ_nonneg s h g)

end Eudrl.RewardWeighting

namespace Eudrl.Proofs
open RewardWeighting

/-- Each iterate is a policy, and the next is its step. -/
theorem reward_weighting_improves : Statements.reward_weighting_improves :=
  fun _ _ _ kernel policy n => objective_improves kernel (run_isPolicy kernel policy n)

end Eudrl.Proofs
