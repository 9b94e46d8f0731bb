import Eudrl.Proofs.Dominating
import Eudrl.Proofs.Estimates

/-!
# The errors of values and of the objective

Compare a regular policy π under a kernel that strays with a probability of at most η, with a
dominating policy of Π* under λ₀. At a critical state of horizon j, let the shortfall be at most
2Γⱼ. Each move then adds at most η to the error, and each choice at most Γⱼ. At an unsolvable
command the ideal value is 0, and the real one at most η for each remaining step. By induction on
the horizon,

    |ΔV| ≤ Σ_{j ≤ h} (η + Γⱼ),    |ΔQ| ≤ η + Σ_{j < h} (η + Γⱼ),    |ΔJ| ≤ Σ_{j ≤ N} (η + Γⱼ).

For ε = 0 the ideal values are the optimal ones.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ₀ Λ : Kernel T} {π best ideal : Policy T}
variable {η ε : ℝ} {Γ : Nat → ℝ} {s : T.State} {h : Nat} {g : T.Goal}

/-! ## The bound -/

/-- The error that h moves and h choices can cause. -/
noncomputable def errorBound (η : ℝ) (Γ : Nat → ℝ) (h : Nat) : ℝ := ∑ j ∈ horizons h, (η + Γ j)

/-- With no step left, there is no error. -/
theorem errorBound_zero : errorBound η Γ 0 = 0 := rfl

/-- Each horizon adds one move and one choice. -/
theorem errorBound_succ (h : Nat) : errorBound η Γ (h + 1) = errorBound η Γ h + (η + Γ (h + 1)) :=
  sum_horizons_succ ..

/-- With one Γ for all horizons, the bound is linear in h. -/
theorem errorBound_const (c : ℝ) (h : Nat) : errorBound η (fun _ => c) h = h * (η + c) := by
  rw [errorBound, sum_const, length_horizons]

/-- Up to the horizon `H`, the shortfall at each critical state of horizon j is at most 2Γⱼ. -/
structure ShortfallAtMost (Λ₀ : Kernel T) (ε : ℝ) (π : Policy T) (Γ : Nat → ℝ) (H : Nat) :
    Prop where
  nonneg : ∀ j, 1 ≤ j → j ≤ H → 0 ≤ Γ j
  le : ∀ s j g, j ≤ H → Critical Λ₀ s j g → shortfall Λ₀ ε π s j g ≤ 2 * Γ j

namespace ShortfallAtMost
variable {H : Nat}

/-- Without regularisation, this is a bound on 1 − π(O). -/
theorem of_mass (nonneg : ∀ j, 1 ≤ j → j ≤ H → 0 ≤ Γ j)
    (mass : ∀ s j g, j ≤ H → Critical Λ₀ s j g → 1 - Γ j ≤ optimalMass Λ₀ π s j g) :
    ShortfallAtMost Λ₀ 0 π Γ H :=
  ⟨nonneg, fun s j g le critical => by
    have := mass s j g le critical
    rw [shortfall_zero]
    clear mass nonneg
    grind⟩

/-- A bound up to one horizon holds up to each lower one. -/
theorem mono (short : ShortfallAtMost Λ₀ ε π Γ H) (le : h ≤ H) : ShortfallAtMost Λ₀ ε π Γ h :=
  ⟨fun j low high => short.nonneg j low (by omega), fun s j g high => short.le s j g (by omega)⟩

/-- The bound grows with the horizon. -/
theorem errorBound_le (short : ShortfallAtMost Λ₀ ε π Γ H) (η_nonneg : 0 ≤ η) (le : h ≤ H) :
    errorBound η Γ h ≤ errorBound η Γ H := by
  induction le with
  | refl => exact le_rfl
  | @step j _ ih =>
    have := ih (short.mono (Nat.le_succ j))
    have := short.nonneg (j + 1) (by omega) (Nat.le_refl _)
    rw [Nat.succ_eq_add_one, errorBound_succ]
    clear ih
    grind

end ShortfallAtMost

/-! ## One move, one choice, and the start -/

/-- A move adds at most the probability that it strays to the error. -/
theorem Q_error_step (kernel : IsKernel Λ) (policy : IsPolicy π) (s h g a) :
    |Q Λ π s (h + 1) g a - Q (kernelOf f) ideal s (h + 1) g a|
      ≤ (1 - Λ s a (f s a)) + |V Λ π (f s a) h g - V (kernelOf f) ideal (f s a) h g| := by
  have move := (kernel s a).abs_mean_sub_le (fun t => V_nonneg kernel policy t h g)
    (fun t => V_le_one kernel policy t h g) (f s a)
  rw [← Q_succ] at move
  rw [Q_kernelOf]
  unfold abs at *
  grind

/-- Two means differ by at most the error of their values plus half the distance of their weights,
if the second values lie in [0, 1]. -/
theorem abs_mean_sub_mean_le {n : Nat} {p q v w : Fin n → ℝ} {e : ℝ} (p_dist : IsDistribution p)
    (q_dist : IsDistribution q) (range : ∀ x, 0 ≤ w x ∧ w x ≤ 1) (error : ∀ x, |v x - w x| ≤ e) :
    |∑ x, p x * v x - ∑ x, q x * w x| ≤ e + distance q p / 2 := by
  -- Both weights add up to 1, so the values may be centred at 1/2.
  have split : ∑ x, p x * v x - ∑ x, q x * w x
      = ∑ x, (p x * (v x - w x) + (q x - p x) * (1 / 2 - w x)) := by
    have each (x) : p x * (v x - w x) + (q x - p x) * (1 / 2 - w x)
        = p x * v x - q x * w x + (q x - p x) / 2 := by
      clear range error
      grind
    simp only [each]
    rw [sum_add, sum_sub, sum_div, sum_sub, p_dist.total, q_dist.total]
    clear range error each
    grind
  rw [split, ← p_dist.mean_const (c := e), distance, ← sum_div, ← sum_add]
  refine le_trans abs_sum_le (sum_le_sum fun x _ => le_trans (abs_add_le ..) ?_)
  have centred : |1 / 2 - w x| ≤ 1 / 2 := abs_le.2 (by have := range x; clear range error; grind)
  have by_values := mul_le_mul_left (error x) (p_dist.nonneg x)
  have by_weights := mul_le_mul_left centred (abs_nonneg (q x - p x))
  rw [abs_mul, abs_mul, abs_of_nonneg (p_dist.nonneg x)]
  clear range error split
  grind

/-- A choice at a critical state adds at most half the shortfall to the error. -/
theorem V_error_step (kernel : IsKernel Λ₀) (regular : IsRegular Λ₀ ε π)
    (dominates : Dominates Λ₀ ε ideal π) (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1)
    (critical : Critical Λ₀ s h g) {e : ℝ} (error : ∀ a, |Q Λ π s h g a - Q Λ₀ ideal s h g a| ≤ e) :
    |V Λ π s h g - V Λ₀ ideal s h g| ≤ e + shortfall Λ₀ ε π s h g / 2 := by
  have policy := dominates.1.isPolicy ε_nonneg ε_le_one
  rw [V_eq_mean critical.transient, V_eq_mean critical.transient,
    ← dominates.distance_eq regular ε_nonneg ε_le_one critical]
  exact abs_mean_sub_mean_le (regular.1 s h g) (policy s h g)
    (fun a => ⟨Q_nonneg kernel policy .., Q_le_one kernel policy ..⟩) error

/-- Two means under μ̄ differ by at most the greatest error at an initial command. -/
theorem initial_mean_error {F G : T.State → Nat → T.Goal → ℝ} {e : ℝ}
    (error : ∀ s h g, Initial T s h g → |F s h g - G s h g| ≤ e) :
    |∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * F s h g
      - ∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * G s h g| ≤ e := by
  have total : e = ∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * e := by
    simp only [sum_mul_right, T.μ_total, Lean.Grind.Semiring.one_mul]
  rw [total]
  simp only [← sum_sub]
  refine le_trans abs_sum_le (sum_le_sum fun h _ => le_trans abs_sum_le (sum_le_sum fun s _ =>
    le_trans abs_sum_le (sum_le_sum fun g _ => ?_)))
  clear total
  have nonneg := T.μ_nonneg s h g
  rw [show T.μ s h g * F s h g - T.μ s h g * G s h g = T.μ s h g * (F s h g - G s h g) by
    clear error; grind, abs_mul, abs_of_nonneg nonneg]
  by_cases initial : 0 < T.μ s h g
  · exact mul_le_mul_left (error s h g initial) nonneg
  · simp only [Std.le_antisymm (Std.not_lt.1 initial) nonneg, Lean.Grind.Semiring.zero_mul, le_rfl]

/-! ## The values of an optimal policy -/

namespace IsOptimal
variable (optimal : IsOptimal (kernelOf f) best)
include optimal

/-- An optimal policy has the optimal value at every seen command. -/
theorem V_eq (seen : Seen f g s h) : V (kernelOf f) best s h g = Vstar (kernelOf f) s h g := by
  rw [Vstar_kernelOf]
  split
  · have sure := kernelOf_follows.pow_le_V optimal.1 zero_le_one zero_le_one
      (fun s h g critical => optimal.2 s h g critical ▸ le_rfl) seen ‹_›
    rw [show ((1 : ℝ) - 0) * 1 = 1 by grind, Lean.Grind.Semiring.one_pow] at sure
    exact Std.le_antisymm (V_le_one kernelOf_isKernel optimal.1 ..) sure
  · exact V_eq_zero optimal.1 ‹_›

/-- It has the optimal action values at every critical state. -/
theorem Q_eq (critical : Critical (kernelOf f) s h g) (a) :
    Q (kernelOf f) best s h g a = Qstar (kernelOf f) s h g a := by
  obtain ⟨h, rfl⟩ := critical.exists_succ
  rw [Q_kernelOf, Qstar_kernelOf, optimal.V_eq (critical.seen.step a)]

end IsOptimal

namespace Follows
variable (follows : Follows f η Λ)
include follows

/-- At an unsolvable command, the value exceeds 0 by at most hη. -/
theorem abs_V_le (policy : IsPolicy π) (unsolvable : ¬ Solvable f g h s) :
    |V Λ π s h g - 0| ≤ h * η := by
  have upper : V Λ π s h g ≤ h * η := follows.reach_le policy g h unsolvable
  have lower := V_nonneg follows.kernel policy s h g
  rw [abs_le]
  grind

/-! ## Errors against a dominating policy -/

section Regular
variable (regular : IsRegular (kernelOf f) ε π) (dominates : Dominates (kernelOf f) ε ideal π)
variable (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1)
include regular dominates ε_nonneg ε_le_one

/-- The error of the value, at every seen command. -/
theorem V_error (short : ShortfallAtMost (kernelOf f) ε π Γ h) (seen : Seen f g s h) :
    |V Λ π s h g - V (kernelOf f) ideal s h g| ≤ errorBound η Γ h := by
  induction h generalizing s with
  | zero =>
    rw [V_zero, V_zero, errorBound_zero, abs_le]
    grind
  | succ h ih =>
    by_cases solvable : Solvable f g (h + 1) s
    · have critical := seen.critical solvable
      have by_moves (a) : |Q Λ π s (h + 1) g a - Q (kernelOf f) ideal s (h + 1) g a|
          ≤ η + errorBound η Γ h := by
        have later := ih (short.mono (Nat.le_succ h)) (seen.step a)
        have stays := follows.stays s a
        exact le_trans (Q_error_step follows.kernel regular.1 ..) (by clear ih; grind)
      have by_choice := short.le s _ g (Nat.le_refl _) critical
      refine le_trans
        (V_error_step kernelOf_isKernel regular dominates ε_nonneg ε_le_one critical by_moves) ?_
      rw [errorBound_succ]
      clear ih by_moves
      grind
    · rw [V_eq_zero (dominates.1.isPolicy ε_nonneg ε_le_one) solvable]
      refine le_trans (follows.abs_V_le regular.1 solvable) ?_
      conv => lhs; rw [← length_horizons (h + 1), ← sum_const]
      refine sum_le_sum fun j member => ?_
      have := short.nonneg j (mem_horizons.1 member).1 (mem_horizons.1 member).2
      clear ih
      grind

/-- The error of the action values needs the shortfall only at the lower horizons. -/
theorem Q_error (short : ShortfallAtMost (kernelOf f) ε π Γ (h - 1))
    (critical : Critical (kernelOf f) s h g) (a) :
    |Q Λ π s h g a - Q (kernelOf f) ideal s h g a| ≤ η + errorBound η Γ (h - 1) := by
  obtain ⟨h, rfl⟩ := critical.exists_succ
  rw [Nat.add_sub_cancel] at *
  have later := follows.V_error regular dominates ε_nonneg ε_le_one short (critical.seen.step a)
  have stays := follows.stays s a
  exact le_trans (Q_error_step follows.kernel regular.1 ..) (by grind)

/-- One bound for the values at all horizons. -/
theorem V_error_all (short : ShortfallAtMost (kernelOf f) ε π Γ T.N) (seen : Seen f g s h) :
    |V Λ π s h g - V (kernelOf f) ideal s h g| ≤ errorBound η Γ T.N :=
  le_trans (follows.V_error regular dominates ε_nonneg ε_le_one (short.mono seen.le_N) seen)
    (short.errorBound_le follows.nonneg seen.le_N)

/-- One bound for the action values at all horizons. -/
theorem Q_error_all (short : ShortfallAtMost (kernelOf f) ε π Γ (T.N - 1))
    (critical : Critical (kernelOf f) s h g) (a) :
    |Q Λ π s h g a - Q (kernelOf f) ideal s h g a| ≤ η + errorBound η Γ (T.N - 1) := by
  have lower := Nat.sub_le_sub_right critical.le_N 1
  have := short.errorBound_le follows.nonneg lower
  exact le_trans (follows.Q_error regular dominates ε_nonneg ε_le_one (short.mono lower) critical a)
    (by grind)

/-- The error of the objective. -/
theorem J_error (short : ShortfallAtMost (kernelOf f) ε π Γ T.N) :
    |J Λ π - J (kernelOf f) ideal| ≤ errorBound η Γ T.N :=
  initial_mean_error fun _ _ _ initial =>
    follows.V_error_all regular dominates ε_nonneg ε_le_one short (.start initial)

end Regular

/-! ## Errors against the optimal values -/

variable (policy : IsPolicy π)
include policy

/-- The error of the value against V*, at every seen command. -/
theorem Vstar_error (short : ShortfallAtMost (kernelOf f) 0 π Γ h) (seen : Seen f g s h) :
    |V Λ π s h g - Vstar (kernelOf f) s h g| ≤ errorBound η Γ h := by
  have regular := policy.isRegular_zero (Λ₀ := kernelOf f)
  have ⟨best, dominates⟩ := regular.exists_dominates kernelOf_isKernel zero_lt_one
  rw [← (isRegularisedOptimal_zero.1 dominates.1).V_eq seen]
  exact follows.V_error regular dominates le_rfl zero_le_one short seen

/-- The error of the action values against Q* needs π(O) only at the lower horizons. -/
theorem Qstar_error (short : ShortfallAtMost (kernelOf f) 0 π Γ (h - 1))
    (critical : Critical (kernelOf f) s h g) (a) :
    |Q Λ π s h g a - Qstar (kernelOf f) s h g a| ≤ η + errorBound η Γ (h - 1) := by
  have regular := policy.isRegular_zero (Λ₀ := kernelOf f)
  have ⟨best, dominates⟩ := regular.exists_dominates kernelOf_isKernel zero_lt_one
  rw [← (isRegularisedOptimal_zero.1 dominates.1).Q_eq critical]
  exact follows.Q_error regular dominates le_rfl zero_le_one short critical a

/-- One bound against V* serves at all horizons. -/
theorem Vstar_error_all (short : ShortfallAtMost (kernelOf f) 0 π Γ T.N) (seen : Seen f g s h) :
    |V Λ π s h g - Vstar (kernelOf f) s h g| ≤ errorBound η Γ T.N :=
  le_trans (follows.Vstar_error policy (short.mono seen.le_N) seen)
    (short.errorBound_le follows.nonneg seen.le_N)

/-- One bound against Q* serves at all horizons. -/
theorem Qstar_error_all (short : ShortfallAtMost (kernelOf f) 0 π Γ (T.N - 1))
    (critical : Critical (kernelOf f) s h g) (a) :
    |Q Λ π s h g a - Qstar (kernelOf f) s h g a| ≤ η + errorBound η Γ (T.N - 1) := by
  have lower := Nat.sub_le_sub_right critical.le_N 1
  have := short.errorBound_le follows.nonneg lower
  exact le_trans (follows.Qstar_error policy (short.mono lower) critical a) (by grind)

/-- The error of the objective against J* has the bound of the greatest horizon. -/
theorem Jstar_error (short : ShortfallAtMost (kernelOf f) 0 π Γ T.N) :
    |J Λ π - Jstar (kernelOf f)| ≤ errorBound η Γ T.N :=
  initial_mean_error fun _ _ _ initial => follows.Vstar_error_all policy short (.start initial)

/-- The error of the objective exceeds that of the critical values by at most Nη. -/
theorem Jstar_error_of_values {e : ℝ} (e_nonneg : 0 ≤ e)
    (error : ∀ s h g, Critical (kernelOf f) s h g → |V Λ π s h g - Vstar (kernelOf f) s h g| ≤ e) :
    |J Λ π - Jstar (kernelOf f)| ≤ T.N * η + e := by
  refine initial_mean_error fun s h g initial => ?_
  have ⟨transient, within⟩ := T.μ_support s h g initial
  by_cases solvable : Solvable f g h s
  · have := mul_nonneg (cast_nonneg T.N) follows.nonneg
    exact le_trans (error s h g (critical_iff.2 ⟨transient, .start initial, solvable⟩))
      (by clear error; grind)
  · have := mul_le_mul_right (cast_le within) follows.nonneg
    rw [Vstar_kernelOf, if_neg solvable]
    exact le_trans (follows.abs_V_le policy solvable) (by clear error; grind)

end Follows
end Eudrl
