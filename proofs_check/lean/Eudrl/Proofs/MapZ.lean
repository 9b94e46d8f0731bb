import Eudrl.Proofs.MapF

/-!
# The map z: Lemma 45 and the rate in Corollary 36

Write c for the ceiling. Then (z(x) − x)(x + γ) = γεq + (c − γ)x − x², and x* is the positive root
of this quadratic. The other root, c − γ − x*, is negative. So z(x) − x has the sign of x* − x, and
x* attracts every orbit in [0, 1].
-/

namespace Eudrl
variable {γ γ' ε q x y : ℝ}

/-- The parameters for which z has its fixed point in (0, 1). They need not have γ + ε < 1. -/
structure ZParameters (γ ε q : ℝ) : Prop where
  γ_pos : 0 < γ
  ε_pos : 0 < ε
  ε_lt : ε < 1
  q_pos : 0 < q
  q_le : q ≤ 1

/-- The ceiling lies in (0, 1]. -/
theorem ceiling_range (ε_nonneg : 0 ≤ ε) (ε_lt : ε < 1) (q_pos : 0 < q) (q_le : q ≤ 1) :
    0 < ceiling ε q ∧ ceiling ε q ≤ 1 := by
  unfold ceiling
  grind [mul_le_mul_left q_le ε_nonneg, mul_nonneg ε_nonneg (le_of_lt q_pos)]

/-- The map z in terms of f. -/
theorem zMap_eq : zMap γ ε q x = (1 - ε) * fMap γ x + ε * q := rfl

/-- The greater root of x² − ax − b with b > 0 exceeds both 0 and a. -/
theorem greater_root {a b : ℝ} (pos : 0 < b) (root : x = (a + sqrt (a ^ 2 + 4 * b)) / 2) :
    0 < x ∧ a < x ∧ x * (x - a) = b := by
  have ⟨nonneg, square⟩ := sqrt_spec (x := a ^ 2 + 4 * b) (by grind [mul_self_nonneg a])
  generalize sqrt _ = r at *
  have product : x * (x - a) = b := by grind
  have signs := Lean.Grind.OrderedRing.mul_pos_iff.1 (product ▸ pos)
  clear square
  grind

namespace ZParameters
variable (valid : ZParameters γ ε q)
include valid

/-- The fixed point is the greater root of the quadratic. -/
theorem root : 0 < xStar γ ε q ∧ ceiling ε q - γ < xStar γ ε q
    ∧ xStar γ ε q * (xStar γ ε q - (ceiling ε q - γ)) = γ * ε * q :=
  greater_root (mul_pos (mul_pos valid.γ_pos valid.ε_pos) valid.q_pos) <| by
    rw [xStar, show 4 * γ * ε * q = 4 * (γ * ε * q) by grind]

/-- The fixed point is positive. -/
theorem xStar_pos : 0 < xStar γ ε q := valid.root.1

/-- The divisor in z is positive. -/
theorem divisor_pos (nonneg : 0 ≤ x) : 0 < x + γ := by grind [valid.γ_pos]

/-- The difference z(x) − x is a positive multiple of x* − x. -/
theorem gain (nonneg : 0 ≤ x) :
    ∃ factor, 0 < factor ∧ zMap γ ε q x - x = factor * (xStar γ ε q - x) := by
  have ⟨_, above, product⟩ := valid.root
  have pos := valid.divisor_pos nonneg
  refine ⟨(x + xStar γ ε q - (ceiling ε q - γ)) / (x + γ), div_pos (by grind) pos, ?_⟩
  have : x + γ ≠ 0 := (Std.ne_of_lt pos).symm
  clear above pos
  unfold zMap ceiling at *
  grind

/-- The point x* is fixed. -/
theorem is_fixed : zMap γ ε q (xStar γ ε q) = xStar γ ε q := by
  have ⟨_, _, _⟩ := valid.gain (le_of_lt valid.xStar_pos)
  grind

/-- Below x*, the map z lies above the diagonal. -/
theorem rises (nonneg : 0 ≤ x) (below : x < xStar γ ε q) : x < zMap γ ε q x := by
  have ⟨_, pos, _⟩ := valid.gain nonneg
  grind [mul_lt_mul_left below pos]

/-- Above x*, the map z lies under the diagonal. -/
theorem falls (above : xStar γ ε q < x) : zMap γ ε q x < x := by
  have ⟨_, pos, _⟩ := valid.gain (le_of_lt (Std.lt_trans valid.xStar_pos above))
  grind [mul_lt_mul_left above pos]

/-- The gap between the ceiling and the fixed point. -/
theorem gap_eq : ceiling ε q - xStar γ ε q = (1 - ε) * γ / (xStar γ ε q + γ) := by
  have product := valid.root.2.2
  have := (Std.ne_of_lt (valid.divisor_pos (le_of_lt valid.xStar_pos))).symm
  unfold ceiling at *
  grind

/-- The numerator of that gap is positive. -/
theorem numerator_pos : 0 < (1 - ε) * γ := mul_pos (by grind [valid.ε_lt]) valid.γ_pos

/-- The fixed point lies below the ceiling. -/
theorem xStar_lt_ceiling : xStar γ ε q < ceiling ε q := by
  have pos := div_pos valid.numerator_pos (valid.divisor_pos (le_of_lt valid.xStar_pos))
  rw [← valid.gap_eq] at pos
  grind

/-- The fixed point lies below 1. -/
theorem xStar_lt_one : xStar γ ε q < 1 :=
  Std.lt_of_lt_of_le valid.xStar_lt_ceiling
    (ceiling_range (le_of_lt valid.ε_pos) valid.ε_lt valid.q_pos valid.q_le).2

/-- The gap is at least (1 − ε)γ/(1 + γ). -/
theorem le_gap : (1 - ε) * γ / (1 + γ) ≤ ceiling ε q - xStar γ ε q := by
  rw [valid.gap_eq,
    div_le_div_iff (valid.divisor_pos zero_le_one) (valid.divisor_pos (le_of_lt valid.xStar_pos))]
  exact mul_le_mul_left (by grind [valid.xStar_lt_one]) (le_of_lt valid.numerator_pos)

/-- The gap is less than γ. -/
theorem gap_lt : ceiling ε q - xStar γ ε q < γ := by grind [valid.root.2.1]

/-- The fixed point falls strictly as γ grows, because z does. -/
theorem xStar_lt (less : γ < γ') : xStar γ' ε q < xStar γ ε q := by
  have other : ZParameters γ' ε q := { valid with γ_pos := Std.lt_trans valid.γ_pos less }
  have pos := other.xStar_pos
  have fixed := other.is_fixed
  generalize xStar γ' ε q = x at *
  have lower : fMap γ' x < fMap γ x := by
    rw [fMap, fMap, div_lt_div_iff (other.divisor_pos (le_of_lt pos))
      (valid.divisor_pos (le_of_lt pos))]
    exact mul_lt_mul_left (by grind) pos
  have scaled := mul_lt_mul_left (c := 1 - ε) lower (by grind [valid.ε_lt])
  have rises : x < zMap γ ε q x := by grind [zMap_eq]
  have := valid.falls (x := x)
  grind [valid.is_fixed]

/-- The point x* attracts every orbit of z in [0, 1]. -/
theorem attracts (nonneg : 0 ≤ x) (le_one : x ≤ 1) : Attracts (zMap γ ε q) (xStar γ ε q) x where
  continuous := .of_tends fun _ nonneg _ =>
    ((Tends.const _).mul (Tends.within.fMap valid.γ_pos nonneg)).add (.const _)
  increasing y z nonneg less _ := by
    have := mul_lt_mul_left (c := 1 - ε) (fMap_lt valid.γ_pos nonneg less) (by grind [valid.ε_lt])
    grind [zMap_eq]
  start_range := ⟨nonneg, le_one⟩
  fixed_range := ⟨le_of_lt valid.xStar_pos, le_of_lt valid.xStar_lt_one⟩
  is_fixed := valid.is_fixed
  rises _ later := valid.rises (le_trans nonneg later)
  falls _ above _ := valid.falls above

/-- The floor εq lies below the fixed point. -/
theorem floor_lt_xStar : ε * q < xStar γ ε q := by
  have pos := valid.xStar_pos
  have : 0 < (1 - ε) * fMap γ (xStar γ ε q) :=
    mul_pos (by grind [valid.ε_lt]) (div_pos pos (valid.divisor_pos (le_of_lt pos)))
  grind [zMap_eq, valid.is_fixed]

/-- The point x* attracts the orbit from the floor εq. -/
theorem attracts_floor : Attracts (zMap γ ε q) (xStar γ ε q) (ε * q) :=
  valid.attracts (le_of_lt (mul_pos valid.ε_pos valid.q_pos))
    (le_of_lt (Std.lt_trans valid.floor_lt_xStar valid.xStar_lt_one))

/-- The derivative of z at x* is less than 1, since the gap is less than γ. -/
theorem rate_lt_one : (1 - ε) * γ / (xStar γ ε q + γ) ^ 2 < 1 := by
  have pos := valid.divisor_pos (le_of_lt valid.xStar_pos)
  have gap : ceiling ε q - xStar γ ε q < xStar γ ε q + γ := by grind [valid.gap_lt, valid.xStar_pos]
  rw [valid.gap_eq, div_lt_iff pos] at gap
  rw [div_lt_iff (pow_pos pos 2)]
  grind

end ZParameters

/-- Along any filter, x* tends to the ceiling as γ → 0 and ε → ε₀. -/
protected theorem Tends.xStar {α : Type} {l : Filter α} {γ ε : α → ℝ} {ε₀ : ℝ}
    (γ_limit : Tends l γ 0) (ε_limit : Tends l ε ε₀) (pos : 0 < ceiling ε₀ q) :
    Tends l (fun i => xStar (γ i) (ε i) q) (ceiling ε₀ q) := by
  have linear : Tends l (fun i => ceiling (ε i) q - γ i) (ceiling ε₀ q - 0) :=
    ((Tends.const 1).sub (ε_limit.mul (.const _))).sub γ_limit
  have discriminant := ((linear.pow 2).add ((((Tends.const 4).mul γ_limit).mul ε_limit).mul
    (.const q))).to (b := ceiling ε₀ q * ceiling ε₀ q) (by grind)
  refine ((linear.add (discriminant.sqrt (mul_pos pos pos))).div_const 2).to ?_
  rw [sqrt_mul_self (le_of_lt pos)]
  grind

namespace Proofs

theorem lemma_45 : Statements.lemma_45 := by
  intro γ ε q γ_pos ε_pos sum_lt q_pos q_le
  have valid : ZParameters γ ε q := ⟨γ_pos, ε_pos, by grind, q_pos, q_le⟩
  refine ⟨valid.attracts_floor.increasing,
    ⟨valid.is_fixed, le_of_lt valid.root.2.1, valid.xStar_pos, valid.xStar_lt_one,
      fun _ => valid.rises, valid.attracts_floor.falls⟩,
    fun _ nonneg le_one => (valid.attracts nonneg le_one).converges, fun y range next => ?_⟩
  have attracts := valid.attracts (range 0).1 (range 0).2
  have le_one n := (range n).2
  exact ⟨attracts.orbit_le le_one le_rfl next, attracts.liminf le_one le_rfl next⟩

theorem lemma_45_limit : Statements.lemma_45_limit := by
  intro ε₀ q e ε_nonneg ε_lt q_pos q_le e_pos
  let close (d : ℝ) (pair : ℝ × ℝ) := |pair.1 - 0| < d ∧ |pair.2 - ε₀| < d
  have limit := Tends.xStar (l := .shrinking close) (.shrinking fun _ _ near => near.1)
    (.shrinking fun _ _ near => near.2) (ceiling_range ε_nonneg ε_lt q_pos q_le).1
  have ⟨d, d_pos, within⟩ := limit.exists_radius e_pos
  refine ⟨d, d_pos, fun γ ε γ_pos small _ near => within (γ, ε) ⟨abs_lt.2 ?_, near⟩⟩
  clear within
  grind

theorem corollary_36_rate : Statements.corollary_36_rate := by
  intro ε q ε_pos ε_lt q_pos q_le
  refine ⟨fun γ γ_pos => ?_, ?_⟩
  · have valid : ZParameters γ ε q := ⟨γ_pos, ε_pos, ε_lt, q_pos, q_le⟩
    have nonneg := le_of_lt valid.xStar_pos
    refine valid.attracts_floor.convergesLinearly
      (slope := fun x => (1 - ε) * (γ / ((x + γ) * (xStar γ ε q + γ)))) _
      (Std.ne_of_lt valid.floor_lt_xStar) (fun x x_nonneg => ?_) (fun y limit => ?_)
      (div_pos valid.numerator_pos (pow_pos (valid.divisor_pos nonneg) 2)) valid.rate_lt_one
    · rw [Lean.Grind.Semiring.mul_assoc, ← fMap_chord γ_pos x_nonneg nonneg]
      grind [zMap_eq, valid.is_fixed]
    · refine ((Tends.const _).mul (fMap_derivative γ_pos nonneg limit).tends).to ?_
      simp only [Lean.Grind.Semiring.pow_two, Lean.Grind.Field.div_eq_mul_inv,
        Lean.Grind.Semiring.mul_assoc]
  · have pos := (ceiling_range (le_of_lt ε_pos) ε_lt q_pos q_le).1
    have divisor := ((Tends.atZero.xStar (.const ε) pos).add .atZero).pow 2
    exact (((Tends.const _).mul .atZero).div divisor (pow_pos (by grind) 2)).to (by grind)

end Proofs
end Eudrl
