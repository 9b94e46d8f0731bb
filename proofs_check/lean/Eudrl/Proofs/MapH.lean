import Eudrl.Proofs.Hump
import Eudrl.Proofs.MapF

/-!
# The map h: Lemma 30, points 1 to 4, and the rate of its orbits

The map h_b is f_b of x^(2N), so it increases. For x > 0, the difference h_b(x) − x has the sign of
hump(x) − b, which is positive just between x_l and x_u. So x_u attracts every orbit in (x_l, 1].
The derivative of h_b at x_u is 2N(1 − x_u), which is less than 1 because x_u lies beyond xMeet.
-/

namespace Eudrl
variable {N : Nat} {b x y : ℝ}

/-- The premises of Lemma 30. -/
structure HParameters (N : Nat) (b : ℝ) : Prop where
  N_pos : 1 ≤ N
  b_pos : 0 < b
  b_lt : b < b₀ N

/-- The map h in terms of f. -/
theorem hMap_eq : hMap N b x = fMap b (x ^ (2 * N)) := rfl

/-- The map h increases on all numbers that are not negative. -/
theorem hMap_lt (N_pos : 1 ≤ N) (b_pos : 0 < b) (nonneg : 0 ≤ x) (less : x < y) :
    hMap N b x < hMap N b y := by
  refine fMap_lt b_pos (pow_nonneg nonneg _) ?_
  rw [pow_two_mul N_pos, pow_two_mul N_pos]
  exact Std.lt_of_le_of_lt (mul_le_mul_right (pow_le_pow nonneg (le_of_lt less) _) nonneg)
    (mul_lt_mul_left less (pow_pos (Std.lt_of_le_of_lt nonneg less) _))

/-- The slope of the chord of the power n + 1 between `x` and `y`. -/
noncomputable def powerSlope (x y : ℝ) : Nat → ℝ
  | 0 => 1
  | n + 1 => powerSlope x y n * x + y ^ (n + 1)

/-- That is the slope of the chord. -/
theorem power_chord : ∀ n, x ^ (n + 1) - y ^ (n + 1) = powerSlope x y n * (x - y)
  | 0 => by
    rw [powerSlope]
    grind
  | n + 1 => by
    have := power_chord n
    rw [powerSlope, pow_succ x, pow_succ y]
    generalize x ^ (n + 1) = X at *
    generalize y ^ (n + 1) = Y at *
    grind

/-- The slopes of the chords of a power tend to its derivative. -/
theorem power_derivative {z : Nat → ℝ} (limit : Converges z y) :
    ∀ n, Converges (fun k => powerSlope (z k) y n) ((n + 1 : ℝ) * y ^ n)
  | 0 => (Tends.const (l := .atInfinity) 1).to <| by
    rw [cast_zero, pow_zero]
    grind
  | n + 1 => (((power_derivative limit n).tends.mul limit.tends).add (.const _)).to <| by
    rw [cast_succ, pow_succ]
    generalize y ^ n = Y
    grind

/-- The rate of Corollary 33: the derivative of h_b at x_u. -/
noncomputable def hRate (N : Nat) (b : ℝ) : ℝ :=
  2 * (N : ℝ) * b * xUpper N b ^ (2 * N - 1) / (xUpper N b ^ (2 * N) + b) ^ 2

namespace HParameters
variable (valid : HParameters N b)
include valid

/-- The two branches lie inside (0, 1), on either side of xMeet. -/
theorem order : 0 < xLower N b ∧ xLower N b < xMeet N ∧ xMeet N < xUpper N b ∧ xUpper N b < 1 := by
  have ⟨N_pos, pos, less⟩ := valid
  have rises := (xLower_shape N_pos).2
  have falls := (xUpper_shape N_pos).2
  exact ⟨xLower_zero N_pos ▸ rises 0 b le_rfl pos (le_of_lt less),
    xLower_b₀ N_pos ▸ rises b _ (le_of_lt pos) less le_rfl,
    xUpper_b₀ N_pos ▸ falls b _ (le_of_lt pos) less le_rfl,
    xUpper_zero N_pos ▸ falls 0 b le_rfl pos (le_of_lt less)⟩

/-- The hump is above b between the branches, and below b outside them. -/
theorem hump_sign (nonneg : 0 ≤ x) (le_one : x ≤ 1) :
    (b < hump N x ↔ xLower N b < x ∧ x < xUpper N b)
      ∧ (hump N x < b ↔ x < xLower N b ∨ xUpper N b < x) := by
  have order := valid.order
  have ⟨N_pos, pos, less⟩ := valid
  by_cases before : x ≤ xMeet N
  · have ⟨range, value⟩ := xLower_spec N_pos (le_of_lt pos) (le_of_lt less)
    have := (hump_increasing N_pos).lt_iff range ⟨nonneg, before⟩
    have := (hump_increasing N_pos).lt_iff ⟨nonneg, before⟩ range
    grind
  · have ⟨range, value⟩ := xUpper_spec N_pos (le_of_lt pos) (le_of_lt less)
    have beyond := le_of_lt (Std.not_le.1 before)
    have := (hump_decreasing N_pos).lt_iff range ⟨beyond, le_one⟩
    have := (hump_decreasing N_pos).lt_iff ⟨beyond, le_one⟩ range
    grind

/-- The divisor in h is positive. -/
theorem divisor_pos (nonneg : 0 ≤ x) : 0 < x ^ (2 * N) + b := by
  have := pow_nonneg nonneg (2 * N)
  generalize x ^ (2 * N) = X at *
  grind [valid.b_pos]

/-- The difference h_b(x) − x has the sign of hump(x) − b. -/
theorem gain_sign (pos : 0 < x) :
    (x < hMap N b x ↔ b < hump N x) ∧ (hMap N b x < x ↔ hump N x < b) := by
  have divisor := valid.divisor_pos (le_of_lt pos)
  rw [hMap, lt_div_iff divisor, div_lt_iff divisor,
    ← Lean.Grind.Field.IsOrdered.mul_lt_mul_iff_of_pos_right pos (a := b),
    ← Lean.Grind.Field.IsOrdered.mul_lt_mul_iff_of_pos_right pos (a := hump N x),
    hump, pow_two_mul valid.N_pos]
  clear divisor
  generalize x ^ (2 * N - 1) = X
  constructor <;> constructor <;> grind

/-- The point 0 is fixed. -/
theorem zero_fixed : hMap N b 0 = 0 := by
  rw [hMap, pow_two_mul valid.N_pos, Lean.Grind.Semiring.mul_zero]
  grind

/-- Where h_b lies above the diagonal, and where under it. -/
theorem sides (pos : 0 < x) (le_one : x ≤ 1) :
    (x < hMap N b x ↔ xLower N b < x ∧ x < xUpper N b)
      ∧ (hMap N b x < x ↔ x < xLower N b ∨ xUpper N b < x) :=
  have gain := valid.gain_sign pos
  have height := valid.hump_sign (le_of_lt pos) le_one
  ⟨gain.1.trans height.1, gain.2.trans height.2⟩

/-- The point x_u is positive. -/
theorem xUpper_pos : 0 < xUpper N b := by grind [valid.order]

/-- The point x_u is fixed. -/
theorem is_fixed : hMap N b (xUpper N b) = xUpper N b := by
  have order := valid.order
  have := valid.sides valid.xUpper_pos (le_of_lt order.2.2.2)
  grind

/-- The point x_u attracts every orbit of h_b in (x_l, 1]. -/
theorem attracts (above : xLower N b < x) (le_one : x ≤ 1) : Attracts (hMap N b) (xUpper N b) x :=
  have ⟨lower_pos, _, _, upper_lt⟩ := valid.order
  { continuous := .of_tends fun _ nonneg _ =>
      (Tends.within.pow _).fMap valid.b_pos (pow_nonneg nonneg _)
    increasing := fun _ _ nonneg less _ => hMap_lt valid.N_pos valid.b_pos nonneg less
    start_range := ⟨le_of_lt (Std.lt_trans lower_pos above), le_one⟩
    fixed_range := ⟨le_of_lt valid.xUpper_pos, le_of_lt upper_lt⟩
    is_fixed := valid.is_fixed
    rises := fun _ _ below => (valid.sides (by grind) (by grind)).1.2 ⟨by grind, below⟩
    falls := fun _ beyond le_one =>
      (valid.sides (Std.lt_trans valid.xUpper_pos beyond) le_one).2.2 (.inr beyond) }

/-- The rate is 2N(1 − x_u). -/
theorem hRate_eq : hRate N b = 2 * (N : ℝ) * (1 - xUpper N b) := by
  have value := (xUpper_spec valid.N_pos (le_of_lt valid.b_pos) (le_of_lt valid.b_lt)).2
  have nonzero := (Std.ne_of_lt (pow_pos valid.xUpper_pos (2 * N - 1))).symm
  rw [hRate, pow_two_mul valid.N_pos]
  unfold hump at value
  generalize xUpper N b = x at *
  generalize x ^ (2 * N - 1) = X at *
  rw [← value, show X * x + X * (1 - x) = X by grind]
  clear value
  grind

/-- The rate lies in (0, 1). -/
theorem hRate_range : 0 < hRate N b ∧ hRate N b < 1 := by
  have ⟨_, _, beyond, lt_one⟩ := valid.order
  rw [xMeet_lt_iff valid.N_pos] at beyond
  rw [valid.hRate_eq]
  exact ⟨mul_pos (by grind [cast_pos (K := ℝ) valid.N_pos]) (by grind), by grind⟩

/-- The bound 2(1 − xₙ) converges q-linearly, by the chain rule for chords. -/
theorem convergesLinearly (above : xLower N b < x) (le_one : x ≤ 1) (apart : x ≠ xUpper N b) :
    ConvergesLinearly (fun n => 2 * (1 - applied (hMap N b) n x)) (2 * (1 - xUpper N b))
      (hRate N b) := by
  have power_nonneg := pow_nonneg (le_of_lt valid.xUpper_pos) (2 * N)
  have exponent : 2 * N - 1 + 1 = 2 * N := Nat.sub_add_cancel (by have := valid.N_pos; omega)
  refine (valid.attracts above le_one).convergesLinearly 1 apart
    (slope := fun y => b / ((y ^ (2 * N) + b) * (xUpper N b ^ (2 * N) + b))
      * powerSlope y (xUpper N b) (2 * N - 1))
    (fun y nonneg => ?_) (fun y limit => ?_) valid.hRate_range.1 valid.hRate_range.2
  · rw [Lean.Grind.Semiring.mul_assoc, ← power_chord, exponent,
      ← fMap_chord valid.b_pos (pow_nonneg nonneg _) power_nonneg, ← hMap_eq, ← hMap_eq,
      valid.is_fixed]
  · have outer := fMap_derivative valid.b_pos power_nonneg (limit.tends.pow (2 * N))
    refine (outer.tends.mul (power_derivative limit _).tends).to ?_
    rw [cast_exponent valid.N_pos, hRate, Lean.Grind.Semiring.pow_two]
    generalize xUpper N b ^ (2 * N - 1) = X
    generalize (xUpper N b ^ (2 * N) + b) * _ = divisor
    clear power_nonneg
    grind

end HParameters

namespace Proofs

theorem lemma_30_1 : Statements.lemma_30_1 := fun _ _ N_pos b_pos _ _ _ nonneg less _ =>
  hMap_lt N_pos b_pos nonneg less

theorem lemma_30_2 : Statements.lemma_30_2 := by
  intro N b N_pos b_pos b_lt
  have valid : HParameters N b := ⟨N_pos, b_pos, b_lt⟩
  have ⟨lower_pos, before, beyond, upper_lt⟩ := valid.order
  refine ⟨lower_pos, Std.lt_trans before beyond, upper_lt, fun x nonneg le_one => ?_⟩
  by_cases zero : x = 0
  · grind [valid.zero_fixed]
  · have := valid.sides (x := x) (by grind) le_one
    grind

theorem lemma_30_3 : Statements.lemma_30_3 := by
  intro N b N_pos b_pos b_lt x above le_one
  have valid : HParameters N b := ⟨N_pos, b_pos, b_lt⟩
  have attracts := valid.attracts above le_one
  have between : Between x (xUpper N b) (hMap N b x) := attracts.between 1
  exact ⟨by grind [Between, valid.order], (attracts.range 1).2, attracts.converges⟩

theorem lemma_30_4 : Statements.lemma_30_4 := by
  intro N b N_pos b_pos b_lt y range above next
  have attracts := HParameters.attracts ⟨N_pos, b_pos, b_lt⟩ above (range 0).2
  have le_one n := (range n).2
  exact ⟨attracts.orbit_le le_one le_rfl next, attracts.liminf le_one le_rfl next⟩

end Proofs
end Eudrl
