import Eudrl.Numbers

/-!
# Products, quotients and powers in an ordered field

`grind` decides linear inequalities and ring identities. A product of two inequalities has to be
supplied by hand, with these lemmas.
-/

namespace Eudrl
open Lean.Grind
variable {K : Type} [OrderedField K] {a b c d : K}

theorem le_rfl : a ≤ a := Std.le_refl a
theorem le_trans (ab : a ≤ b) (bc : b ≤ c) : a ≤ c := Std.le_trans ab bc
theorem le_of_lt (ab : a < b) : a ≤ b := Std.le_of_lt ab
theorem zero_le_one : (0 : K) ≤ 1 := by grind
theorem zero_lt_one : (0 : K) < 1 := by grind

/-! ## Products -/

theorem mul_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg ha hb
theorem mul_pos (ha : 0 < a) (hb : 0 < b) : 0 < a * b := OrderedRing.mul_pos ha hb

theorem mul_le_mul_left (ab : a ≤ b) (hc : 0 ≤ c) : c * a ≤ c * b :=
  OrderedRing.mul_le_mul_of_nonneg_left ab hc

theorem mul_le_mul_right (ab : a ≤ b) (hc : 0 ≤ c) : a * c ≤ b * c :=
  OrderedRing.mul_le_mul_of_nonneg_right ab hc

theorem mul_lt_mul_left (ab : a < b) (hc : 0 < c) : c * a < c * b :=
  OrderedRing.mul_lt_mul_of_pos_left ab hc

theorem mul_lt_mul_right (ab : a < b) (hc : 0 < c) : a * c < b * c :=
  OrderedRing.mul_lt_mul_of_pos_right ab hc

theorem mul_le_mul (ab : a ≤ b) (cd : c ≤ d) (ha : 0 ≤ a) (hc : 0 ≤ c) : a * c ≤ b * d :=
  le_trans (mul_le_mul_right ab hc) (mul_le_mul_left cd (le_trans ha ab))

/-- A positive factor on the right cancels from ≤. -/
theorem le_of_mul_le_mul (hc : 0 < c) (scaled : a * c ≤ b * c) : a ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_right hc).1 scaled

/-- A positive factor on the right cancels from <. -/
theorem lt_of_mul_lt_mul (hc : 0 < c) (scaled : a * c < b * c) : a < b :=
  (Field.IsOrdered.mul_lt_mul_iff_of_pos_right hc).1 scaled

/-- If a product is positive and its first factor is not negative, both factors are positive. -/
theorem pos_of_mul_pos (product : 0 < a * b) (ha : 0 ≤ a) : 0 < a ∧ 0 < b := by
  have := OrderedRing.mul_pos_iff.1 product
  grind

theorem mul_self_nonneg (a : K) : 0 ≤ a * a := by
  have := OrderedRing.sq_nonneg (a := a)
  grind

/-! ## Quotients -/

theorem div_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a / b := by
  rw [Field.div_eq_mul_inv]
  exact mul_nonneg ha (Field.IsOrdered.inv_nonneg_iff.2 hb)

theorem div_pos (ha : 0 < a) (hb : 0 < b) : 0 < a / b := by
  rw [Field.div_eq_mul_inv]
  exact mul_pos ha (Field.IsOrdered.inv_pos_iff.2 hb)

theorem div_mul_cancel (hb : 0 < b) : a / b * b = a := Field.div_mul_cancel (by grind)

theorem div_le_iff (hb : 0 < b) : a / b ≤ c ↔ a ≤ c * b := by
  rw [← Field.IsOrdered.mul_le_mul_iff_of_pos_right hb, div_mul_cancel hb]

theorem le_div_iff (hb : 0 < b) : c ≤ a / b ↔ c * b ≤ a := by
  rw [← Field.IsOrdered.mul_le_mul_iff_of_pos_right hb, div_mul_cancel hb]

theorem div_lt_iff (hb : 0 < b) : a / b < c ↔ a < c * b := by
  rw [← Field.IsOrdered.mul_lt_mul_iff_of_pos_right hb, div_mul_cancel hb]

theorem lt_div_iff (hb : 0 < b) : c < a / b ↔ c * b < a := by
  rw [← Field.IsOrdered.mul_lt_mul_iff_of_pos_right hb, div_mul_cancel hb]

theorem div_le_div_iff (hb : 0 < b) (hd : 0 < d) : a / b ≤ c / d ↔ a * d ≤ c * b := by
  rw [le_div_iff hd, show a / b * d = a * d / b by grind, div_le_iff hb]

theorem div_lt_div_iff (hb : 0 < b) (hd : 0 < d) : a / b < c / d ↔ a * d < c * b := by
  rw [lt_div_iff hd, show a / b * d = a * d / b by grind, div_lt_iff hb]

/-! ## Natural numbers in the field -/

theorem cast_zero : ((0 : Nat) : K) = 0 := Semiring.natCast_zero
theorem cast_one : ((1 : Nat) : K) = 1 := Semiring.natCast_one
theorem cast_succ (n : Nat) : ((n + 1 : Nat) : K) = n + 1 := Semiring.natCast_succ n
theorem cast_nonneg (n : Nat) : (0 : K) ≤ n := OrderedRing.natCast_nonneg
theorem cast_pos {n : Nat} (hn : 0 < n) : (0 : K) < n := OrderedRing.pos_natCast_of_pos n hn

theorem cast_le {m n : Nat} (mn : m ≤ n) : (m : K) ≤ n :=
  OrderedRing.natCast_le_natCast_of_le _ _ mn

theorem one_le_cast {n : Nat} (hn : 1 ≤ n) : (1 : K) ≤ n := cast_one (K := K) ▸ cast_le hn

/-! ## Powers -/

theorem pow_zero (a : K) : a ^ (0 : Nat) = 1 := Semiring.pow_zero a
theorem pow_succ (a : K) (n : Nat) : a ^ (n + 1) = a ^ n * a := Semiring.pow_succ a n
theorem pow_add (a : K) (m n : Nat) : a ^ (m + n) = a ^ m * a ^ n := Semiring.pow_add a m n
theorem mul_pow (a b : K) (n : Nat) : (a * b) ^ n = a ^ n * b ^ n := CommSemiring.mul_pow a b n

theorem pow_nonneg (ha : 0 ≤ a) : ∀ n : Nat, 0 ≤ a ^ n
  | 0 => by grind
  | n + 1 => pow_succ a n ▸ mul_nonneg (pow_nonneg ha n) ha

theorem pow_pos (ha : 0 < a) : ∀ n : Nat, 0 < a ^ n
  | 0 => by grind
  | n + 1 => pow_succ a n ▸ mul_pos (pow_pos ha n) ha

/-- A power grows with its base, if that is not negative. -/
theorem pow_le_pow (ha : 0 ≤ a) (ab : a ≤ b) : ∀ n : Nat, a ^ n ≤ b ^ n
  | 0 => by grind
  | n + 1 => by
    rw [pow_succ, pow_succ]
    exact mul_le_mul (pow_le_pow ha ab n) ab (pow_nonneg ha n) ha

/-- A higher power of a number in [0, 1] is smaller. -/
theorem pow_antitone (ha : 0 ≤ a) (le_one : a ≤ 1) {m n : Nat} (mn : m ≤ n) : a ^ n ≤ a ^ m := by
  induction mn with
  | refl => exact le_rfl
  | @step n _ ih =>
    have := mul_le_mul_left le_one (pow_nonneg ha n)
    rw [pow_succ]
    grind

theorem pow_le_one (ha : 0 ≤ a) (le_one : a ≤ 1) (n : Nat) : a ^ n ≤ 1 :=
  pow_zero a ▸ pow_antitone ha le_one (Nat.zero_le n)

/-- Bernoulli's inequality. -/
theorem bernoulli (ha : 0 ≤ a) (le_one : a ≤ 1) : ∀ n : Nat, 1 - n * a ≤ (1 - a) ^ n
  | 0 => by rw [pow_zero, cast_zero]; grind
  | n + 1 => by
    have := mul_le_mul_right (bernoulli ha le_one n) (show 0 ≤ 1 - a by grind)
    have := mul_nonneg (cast_nonneg n) (mul_nonneg ha ha)
    rw [pow_succ, cast_succ]
    generalize (1 - a) ^ n = power at *
    grind

/-! ## Absolute values and extremes -/

theorem abs_nonneg (a : K) : 0 ≤ |a| := by unfold abs; grind
theorem abs_of_nonneg (ha : 0 ≤ a) : |a| = a := by unfold abs; grind
theorem abs_le : |a| ≤ b ↔ -b ≤ a ∧ a ≤ b := by unfold abs; grind
theorem abs_lt : |a| < b ↔ -b < a ∧ a < b := by unfold abs; grind
theorem abs_sub_comm (a b : K) : |a - b| = |b - a| := by unfold abs; grind
theorem abs_add_le (a b : K) : |a + b| ≤ |a| + |b| := by unfold abs; grind

theorem abs_mul (a b : K) : |a * b| = |a| * |b| := by
  have := mul_nonneg (abs_nonneg a) (abs_nonneg b)
  have sign (x : K) : |x| = x ∨ |x| = -x := by unfold abs; grind
  have := abs_nonneg (a * b)
  have : |a * b| = |a| * |b| ∨ |a * b| = -(|a| * |b|) := by
    rcases sign a with ha | ha <;> rcases sign b with hb | hb <;> rw [ha, hb] <;>
      unfold abs <;> grind
  clear sign
  generalize |a| * |b| = product at *
  grind

/-- Two positive numbers have a positive lower bound in common. -/
theorem exists_pos_le_both (ha : 0 < a) (hb : 0 < b) : ∃ c : K, 0 < c ∧ c ≤ a ∧ c ≤ b :=
  ⟨smaller a b, by unfold smaller; grind⟩

end Eudrl
