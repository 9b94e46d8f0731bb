import Eudrl.Proofs.RealFunctions
import Eudrl.Statements

/-!
# The two branches x_l and x_u: Lemma 30.5

The positive fixed points of h_b solve x^(2N − 1)(1 − x) = b. This hump rises from 0 to b₀ on
[0, xMeet], and falls back to 0 on [xMeet, 1], because a power lies above its tangents. So x_l and
x_u are the inverses of its two sides.
-/

namespace Eudrl
variable {N : Nat} {b x y : ℝ}

/-- The function whose level sets are the positive fixed points of h_b. -/
noncomputable def hump (N : Nat) (x : ℝ) : ℝ := x ^ (2 * N - 1) * (1 - x)

/-- A power lies above its tangent at `x`. -/
theorem tangent_le_pow (x_nonneg : 0 ≤ x) (y_nonneg : 0 ≤ y) :
    ∀ n : Nat, x ^ n * (x + (n + 1 : ℝ) * (y - x)) ≤ y ^ n * y
  | 0 => by
    simp only [pow_zero, cast_zero]
    grind
  | n + 1 => by
    have := mul_le_mul_right (tangent_le_pow x_nonneg y_nonneg n) y_nonneg
    have := mul_nonneg (pow_nonneg x_nonneg n)
      (mul_nonneg (cast_nonneg (n + 1)) (mul_self_nonneg (y - x)))
    simp only [pow_succ, cast_succ] at *
    generalize x ^ n = X at *
    generalize y ^ n = Y at *
    grind

/-- The hump is continuous. -/
theorem hump_continuous {low high : ℝ} : ContinuousOn (hump N) low high :=
  .of_tends fun _ _ _ => (Tends.within.pow _).mul ((Tends.const 1).sub .within)

/-- The hump ends at 0. -/
theorem hump_one : hump N 1 = 0 := by
  rw [hump, show (1 - 1 : ℝ) = 0 by grind, Lean.Grind.Semiring.mul_zero]

section
variable (N_pos : 1 ≤ N)
include N_pos

/-- The power 2N has one more factor than the power 2N − 1. -/
theorem pow_two_mul (x : ℝ) : x ^ (2 * N) = x ^ (2 * N - 1) * x := by
  rw [← pow_succ, show 2 * N - 1 + 1 = 2 * N by omega]

/-- The exponent 2N − 1, as a real number. -/
theorem cast_exponent : ((2 * N - 1 : Nat) : ℝ) + 1 = 2 * (N : ℝ) := by
  rw [← cast_succ, show 2 * N - 1 + 1 = N + N by omega, Lean.Grind.Semiring.natCast_add]
  grind

/-- The points beyond xMeet, without a division. -/
theorem xMeet_lt_iff : xMeet N < x ↔ 2 * (N : ℝ) - 1 < x * (2 * (N : ℝ)) :=
  div_lt_iff (by grind [one_le_cast (K := ℝ) N_pos])

/-- The points before xMeet, without a division. -/
theorem lt_xMeet_iff : x < xMeet N ↔ x * (2 * (N : ℝ)) < 2 * (N : ℝ) - 1 :=
  lt_div_iff (by grind [one_le_cast (K := ℝ) N_pos])

/-- The top of the hump lies in (0, 1). -/
theorem xMeet_range : 0 < xMeet N ∧ xMeet N < 1 := by
  rw [lt_xMeet_iff N_pos, xMeet_lt_iff N_pos]
  grind [one_le_cast (K := ℝ) N_pos]

/-- The hump starts at 0. -/
theorem hump_zero : hump N 0 = 0 := by
  rw [hump, show 2 * N - 1 = 2 * N - 2 + 1 by omega, pow_succ]
  simp only [Lean.Grind.Semiring.mul_zero, Lean.Grind.Semiring.zero_mul]

/-- The height of the hump is b₀. -/
theorem hump_xMeet : hump N (xMeet N) = b₀ N := by
  have : 2 * (N : ℝ) ≠ 0 := by grind [one_le_cast (K := ℝ) N_pos]
  have rest : 1 - xMeet N = 1 / (2 * N : ℝ) := by
    unfold xMeet
    generalize 2 * (N : ℝ) = n at *
    grind
  rw [hump, rest, b₀, Lean.Grind.CommSemiring.mul_comm]

omit N_pos in
/-- The hump is positive inside (0, 1). -/
theorem hump_pos (pos : 0 < x) (lt_one : x < 1) : 0 < hump N x :=
  mul_pos (pow_pos pos _) (by grind)

/-- The constant b₀ is positive. -/
theorem b₀_pos : 0 < b₀ N :=
  hump_xMeet N_pos ▸ hump_pos (xMeet_range N_pos).1 (xMeet_range N_pos).2

/-- By the tangent at `x`, the hump is higher at `y` if this product is positive. -/
theorem hump_lt (x_pos : 0 < x) (y_nonneg : 0 ≤ y) (y_le : y ≤ 1)
    (towards : 0 < (y - x) * ((2 * (N : ℝ) - 1) * (1 - y) - x)) : hump N x < hump N y := by
  have ⟨n, exponent⟩ : ∃ n, 2 * N - 1 = n + 1 := ⟨2 * N - 2, by omega⟩
  have cast := cast_exponent N_pos
  rw [exponent, cast_succ] at cast
  have tangent := mul_le_mul_right (tangent_le_pow (le_of_lt x_pos) y_nonneg n)
    (show 0 ≤ 1 - y by grind)
  have gain := mul_pos (pow_pos x_pos n) towards
  rw [← cast] at gain
  simp only [hump, exponent, pow_succ]
  clear cast exponent towards
  generalize x ^ n = X at *
  generalize y ^ n = Y at *
  grind

/-- The hump rises up to xMeet. -/
theorem hump_increasing : IncreasingOn (hump N) 0 (xMeet N) := by
  intro x y nonneg less before
  have ⟨_, _⟩ := xMeet_range N_pos
  by_cases zero : x = 0
  · rw [zero, hump_zero N_pos]
    exact hump_pos (by grind) (by grind)
  have := xMeet_lt_iff N_pos (x := y)
  exact hump_lt N_pos (by grind) (by grind) (by grind) (mul_pos (by grind) (by grind))

/-- The hump falls from xMeet on. -/
theorem hump_decreasing : DecreasingOn (hump N) (xMeet N) 1 := by
  intro y x beyond less le_one
  have ⟨_, _⟩ := xMeet_range N_pos
  have := lt_xMeet_iff N_pos (x := y)
  have product : 0 < (x - y) * (x - (2 * (N : ℝ) - 1) * (1 - y)) := mul_pos (by grind) (by grind)
  exact hump_lt N_pos (by grind) (by grind) (by grind) (by grind)

/-- The point x_l(b) lies on the rising side, at the height b. -/
theorem xLower_spec (nonneg : 0 ≤ b) (le : b ≤ b₀ N) :
    (0 ≤ xLower N b ∧ xLower N b ≤ xMeet N) ∧ hump N (xLower N b) = b :=
  and_assoc.2 <| theNumber_spec <| intermediate_value (hump_continuous (N := N))
    (le_of_lt (xMeet_range N_pos).1) ((hump_zero N_pos).symm ▸ nonneg)
    ((hump_xMeet N_pos).symm ▸ le)

/-- The point x_u(b) lies on the falling side, at the height b. -/
theorem xUpper_spec (nonneg : 0 ≤ b) (le : b ≤ b₀ N) :
    (xMeet N ≤ xUpper N b ∧ xUpper N b ≤ 1) ∧ hump N (xUpper N b) = b := by
  have ⟨x, above, below, value⟩ := intermediate_value (F := fun x => -hump N x) (c := -b)
    (.of_tends fun _ above below => (hump_continuous.within above below).neg)
    (le_of_lt (xMeet_range N_pos).2) (by grind [hump_xMeet N_pos]) (by grind [hump_one])
  exact and_assoc.2 (theNumber_spec (property := fun x => xMeet N ≤ x ∧ x ≤ 1 ∧ hump N x = b)
    ⟨x, above, below, by grind⟩)

/-- The branch x_l inverts the rising side. -/
theorem xLower_hump (nonneg : 0 ≤ x) (before : x ≤ xMeet N) : xLower N (hump N x) = x := by
  have increasing := hump_increasing N_pos
  have ⟨range, value⟩ := xLower_spec N_pos (hump_zero N_pos ▸ increasing.le le_rfl nonneg before)
    (hump_xMeet N_pos ▸ increasing.le nonneg before le_rfl)
  exact (increasing.eq_iff range ⟨nonneg, before⟩).1 value

/-- The branch x_u inverts the falling side. -/
theorem xUpper_eq (nonneg : 0 ≤ b) (le : b ≤ b₀ N) (range : xMeet N ≤ x ∧ x ≤ 1)
    (value : hump N x = b) : xUpper N b = x := by
  have ⟨upper_range, _⟩ := xUpper_spec N_pos nonneg le
  have := (hump_decreasing N_pos).lt_iff range upper_range
  have := (hump_decreasing N_pos).lt_iff upper_range range
  grind

/-- The branch x_l is continuous and rises. -/
theorem xLower_shape : ContinuousOn (xLower N) 0 (b₀ N) ∧ IncreasingOn (xLower N) 0 (b₀ N) :=
  (hump_increasing N_pos).inverse fun _ => xLower_spec N_pos

/-- The branch x_u is continuous and falls. -/
theorem xUpper_shape : ContinuousOn (xUpper N) 0 (b₀ N) ∧ DecreasingOn (xUpper N) 0 (b₀ N) :=
  (hump_decreasing N_pos).inverse fun _ => xUpper_spec N_pos

/-- The branch x_l starts at 0. -/
theorem xLower_zero : xLower N 0 = 0 := by
  simpa only [hump_zero N_pos] using xLower_hump N_pos le_rfl (le_of_lt (xMeet_range N_pos).1)

/-- The branch x_u starts at 1. -/
theorem xUpper_zero : xUpper N 0 = 1 :=
  xUpper_eq N_pos le_rfl (le_of_lt (b₀_pos N_pos)) ⟨le_of_lt (xMeet_range N_pos).2, le_rfl⟩ hump_one

/-- The branch x_l ends at xMeet. -/
theorem xLower_b₀ : xLower N (b₀ N) = xMeet N :=
  hump_xMeet N_pos ▸ xLower_hump N_pos (le_of_lt (xMeet_range N_pos).1) le_rfl

/-- The branch x_u ends at xMeet. -/
theorem xUpper_b₀ : xUpper N (b₀ N) = xMeet N :=
  xUpper_eq N_pos (le_of_lt (b₀_pos N_pos)) le_rfl ⟨le_rfl, le_of_lt (xMeet_range N_pos).2⟩
    (hump_xMeet N_pos)

end

theorem Proofs.lemma_30_5 : Statements.lemma_30_5 := fun _ N_pos =>
  ⟨(xLower_shape N_pos).1, (xLower_shape N_pos).2, (xUpper_shape N_pos).1, (xUpper_shape N_pos).2,
    xLower_zero N_pos, xUpper_zero N_pos, xLower_b₀ N_pos, xUpper_b₀ N_pos⟩

end Eudrl
