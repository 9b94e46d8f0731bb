import Eudrl.Proofs.MapH

/-!
# The branches as functions of δ: the functions and the rate in Corollary 33

On [0, 2), the constant b(δ) rises continuously from 0, and it passes b₀ because its divisor
vanishes at 2. So x_l(b(δ)) and x_u(b(δ)) inherit their shapes from Lemma 30.5.
-/

namespace Eudrl
variable {N : Nat} {m δ δ' : ℝ}

/-- The constant b(δ) starts at 0. -/
theorem bOf_zero : bOf N m 0 = 0 := by
  simp only [bOf, Lean.Grind.Field.div_eq_mul_inv, Lean.Grind.Semiring.zero_mul]

/-- The divisor of b(δ) is positive. -/
theorem bOf_divisor_pos (m_pos : 0 < m) (lt_two : δ < 2) : 0 < 4 * (1 - δ / 2) ^ (2 * N) * m :=
  mul_pos (mul_pos (by grind) (pow_pos (by grind) _)) m_pos

/-- The constant b(δ) commutes with limits below 2. -/
protected theorem Tends.bOf {l : Filter ℝ} (limit : Tends l (fun x => x) δ) (m_pos : 0 < m)
    (lt_two : δ < 2) : Tends l (bOf N m) (bOf N m δ) :=
  ((limit.mul (.const _)).mul (.const _)).div
    (((Tends.const 4).mul (((Tends.const 1).sub (limit.div_const 2)).pow _)).mul (.const m))
    (bOf_divisor_pos m_pos lt_two)

/-- The constant b(δ) tends to 0 with δ. -/
theorem bOf_tends (m_pos : 0 < m) : Tends .atZero (bOf N m) 0 :=
  (Tends.atZero.bOf m_pos (by grind)).to bOf_zero

section
variable (N_pos : 1 ≤ N) (m_pos : 0 < m)
include N_pos

/-- The numerator of b(δ) increases. -/
theorem bOf_numerator_lt (less : δ < δ') :
    δ * (N : ℝ) ^ 2 * (N + 1 : ℝ) < δ' * (N : ℝ) ^ 2 * (N + 1 : ℝ) :=
  have pos := cast_pos (K := ℝ) N_pos
  mul_lt_mul_right (mul_lt_mul_right less (pow_pos pos 2)) (by grind)

include m_pos

/-- The constant b(δ) increases on [0, 2). -/
theorem bOf_lt (nonneg : 0 ≤ δ) (less : δ < δ') (lt_two : δ' < 2) : bOf N m δ < bOf N m δ' := by
  have divisor := bOf_divisor_pos (N := N) m_pos lt_two
  have shrinks : (1 - δ' / 2) ^ (2 * N) ≤ (1 - δ / 2) ^ (2 * N) := by
    clear divisor
    exact pow_le_pow (by grind) (by grind) _
  have numerator := bOf_numerator_lt N_pos (Std.lt_of_le_of_lt nonneg less)
  simp only [Lean.Grind.Semiring.zero_mul] at numerator
  rw [bOf, bOf, div_lt_div_iff (bOf_divisor_pos m_pos (Std.lt_trans less lt_two)) divisor]
  exact Std.lt_of_lt_of_le (mul_lt_mul_right (bOf_numerator_lt N_pos less) divisor)
    (mul_le_mul_left (mul_le_mul_right (mul_le_mul_left shrinks (by grind)) (le_of_lt m_pos))
      (le_of_lt numerator))

/-- The constant b(δ) is positive on (0, 2). -/
theorem bOf_pos (pos : 0 < δ) (lt_two : δ < 2) : 0 < bOf N m δ :=
  bOf_zero (N := N) (m := m) ▸ bOf_lt N_pos m_pos le_rfl pos lt_two

/-- For all small δ, the constant b(δ) meets the premises of Lemma 30. -/
theorem bOf_small : ForSmall fun δ => δ < 2 ∧ HParameters N (bOf N m δ) :=
  ((ForSmall.lt (c := 2) (by grind)).and ((bOf_tends (N := N) m_pos).lt (b₀_pos N_pos))).mono
    fun _ pos ⟨lt_two, less⟩ => ⟨lt_two, N_pos, bOf_pos N_pos m_pos pos lt_two, less⟩

/-- A function that is continuous on [0, b₀] tends to its value at 0 along b(δ). -/
theorem ContinuousOn.tends_bOf {F : ℝ → ℝ} (continuous : ContinuousOn F 0 (b₀ N)) :
    Tends .atZero (fun δ => F (bOf N m δ)) (F 0) :=
  continuous.tends (bOf_tends m_pos) le_rfl (le_of_lt (b₀_pos N_pos))
    ((bOf_small N_pos m_pos).mono fun _ _ ⟨_, valid⟩ => ⟨le_of_lt valid.b_pos, le_of_lt valid.b_lt⟩)

/-- The branch x_l(δ) tends to 0 with δ. -/
theorem xLower_tends : Tends .atZero (fun δ => xLower N (bOf N m δ)) 0 :=
  ((xLower_shape N_pos).1.tends_bOf N_pos m_pos).to (xLower_zero N_pos)

/-- The branch x_u(δ) tends to 1 as δ tends to 0. -/
theorem xUpper_tends : Tends .atZero (fun δ => xUpper N (bOf N m δ)) 1 :=
  ((xUpper_shape N_pos).1.tends_bOf N_pos m_pos).to (xUpper_zero N_pos)

/-- The constant b(δ) reaches b₀: its numerator less b₀ times its divisor changes sign on [0, 2]. -/
theorem exists_δ₀ : ∃ δ₀, 0 < δ₀ ∧ δ₀ < 2 ∧ bOf N m δ₀ = b₀ N := by
  let excess (δ : ℝ) := δ * (N : ℝ) ^ 2 * (N + 1 : ℝ) - b₀ N * (4 * (1 - δ / 2) ^ (2 * N) * m)
  have continuous : ContinuousOn excess 0 2 := .of_tends fun _ _ _ =>
    ((Tends.within.mul (.const _)).mul (.const _)).sub <| (Tends.const _).mul <|
      ((Tends.const 4).mul (((Tends.const 1).sub (Tends.within.div_const 2)).pow _)).mul (.const m)
  have two_pos : (0 : ℝ) < 2 := by grind
  have start : excess 0 < 0 := by
    have := mul_pos (b₀_pos N_pos) (bOf_divisor_pos (N := N) m_pos two_pos)
    unfold excess
    generalize (1 - 0 / 2 : ℝ) ^ (2 * N) = power at *
    grind
  have finish : 0 < excess 2 := by
    have := bOf_numerator_lt N_pos two_pos
    unfold excess
    rw [pow_two_mul N_pos]
    generalize (1 - 2 / 2 : ℝ) ^ (2 * N - 1) = power
    grind
  have ⟨δ₀, nonneg, le_two, zero⟩ :=
    intermediate_value continuous (le_of_lt two_pos) (le_of_lt start) (le_of_lt finish)
  have lt_two := Std.lt_of_le_of_ne le_two fun same => Std.ne_of_lt finish (same ▸ zero).symm
  have pos := Std.lt_of_le_of_ne nonneg fun same =>
    Std.ne_of_lt start ((congrArg excess same).trans zero)
  refine ⟨δ₀, pos, lt_two, ?_⟩
  have := (Std.ne_of_lt (bOf_divisor_pos (N := N) m_pos lt_two)).symm
  clear start finish continuous
  unfold excess at zero
  unfold bOf
  generalize 4 * (1 - δ₀ / 2) ^ (2 * N) * m = divisor at zero this
  grind

end

namespace Proofs

theorem corollary_33_functions : Statements.corollary_33_functions := by
  intro N m N_pos m_pos
  have ⟨δ₀, pos, lt_two, reaches⟩ := exists_δ₀ N_pos m_pos
  have increasing : IncreasingOn (bOf N m) 0 δ₀ := fun _ _ nonneg less le =>
    bOf_lt N_pos m_pos nonneg less (Std.lt_of_le_of_lt le lt_two)
  have continuous : ContinuousOn (bOf N m) 0 δ₀ := .of_tends fun _ _ le =>
    Tends.within.bOf m_pos (Std.lt_of_le_of_lt le lt_two)
  have above {δ} (nonneg : 0 ≤ δ) (le : δ ≤ δ₀) : 0 ≤ bOf N m δ :=
    bOf_zero (N := N) (m := m) ▸ increasing.le le_rfl nonneg le
  have below {δ} (nonneg : 0 ≤ δ) (le : δ ≤ δ₀) : bOf N m δ ≤ b₀ N :=
    reaches ▸ increasing.le nonneg le le_rfl
  have maps δ nonneg le := And.intro (above (δ := δ) nonneg le) (below nonneg le)
  have inherit {relation : ℝ → ℝ → Prop} (holds : ∀ x y, 0 ≤ x → x < y → y ≤ b₀ N → relation x y)
      (δ δ') (nonneg : 0 ≤ δ) (less : δ < δ') (le : δ' ≤ δ₀) : relation (bOf N m δ) (bOf N m δ') :=
    holds _ _ (above nonneg (le_trans (le_of_lt less) le)) (increasing δ δ' nonneg less le)
      (below (le_trans nonneg (le_of_lt less)) le)
  refine ⟨δ₀, pos, lt_two, fun δ δ_pos δ_lt => ?_,
    (xLower_shape N_pos).1.comp continuous maps, inherit (xLower_shape N_pos).2,
    (xUpper_shape N_pos).1.comp continuous maps, inherit (xUpper_shape N_pos).2, ?_⟩
  · clear above below maps inherit
    have := fun less => bOf_lt N_pos m_pos (le_of_lt δ_pos) less lt_two
    have := fun less => bOf_lt N_pos m_pos (le_of_lt pos) less δ_lt
    grind
  · simp only [bOf_zero, reaches, xLower_zero N_pos, xUpper_zero N_pos, xLower_b₀ N_pos,
      xUpper_b₀ N_pos, and_self]

theorem corollary_33_rate : Statements.corollary_33_rate := by
  intro N N_pos
  refine ⟨fun b x₀ b_pos b_lt => HParameters.convergesLinearly ⟨N_pos, b_pos, b_lt⟩,
    fun m m_pos => ?_⟩
  have upper := xUpper_tends N_pos m_pos
  have gap := ((Tends.const 1).sub upper).to (b := 0) (by grind)
  have noise := ((Tends.const 1).sub (Tends.atZero.div_const 2)).to (b := 1) (by grind)
  have values := ((Tends.const 1).sub ((noise.pow N).mul (upper.pow N))).to (b := 0) <| by
    rw [Lean.Grind.Semiring.one_pow]
    grind
  refine ⟨?_, gap, values, ((((Tends.const _).mul Tends.atZero).div_const 2).add values).to ?_⟩
  · exact (((Tends.const (2 * (N : ℝ))).mul gap).to (Lean.Grind.Semiring.mul_zero _)).congr
      ((bOf_small N_pos m_pos).mono fun _ _ ⟨_, valid⟩ => valid.hRate_eq.symm)
  · grind only

end Proofs
end Eudrl
