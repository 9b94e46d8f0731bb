import Eudrl.Proofs.Orbits
import Eudrl.Statements

/-!
# The map f: Remark 23, Lemma 24 and the rate in Corollary 27

The chord of f(x) = x/(x + γ) between x and y has the slope γ/((x + γ)(y + γ)), which is positive.
And f(x) − x has the sign of 1 − γ − x. So 1 − γ attracts every orbit in (0, 1].
-/

namespace Eudrl
variable {γ x y : ℝ}

/-- The slope of a chord of f. -/
theorem fMap_chord (γ_pos : 0 < γ) (x_nonneg : 0 ≤ x) (y_nonneg : 0 ≤ y) :
    fMap γ x - fMap γ y = γ / ((x + γ) * (y + γ)) * (x - y) := by
  have : x + γ ≠ 0 := by grind
  have : y + γ ≠ 0 := by grind
  unfold fMap
  grind

/-- The map f increases on all numbers that are not negative. -/
theorem fMap_lt (γ_pos : 0 < γ) (nonneg : 0 ≤ x) (less : x < y) : fMap γ x < fMap γ y := by
  rw [fMap, fMap, div_lt_div_iff (by grind) (by grind)]
  grind [mul_lt_mul_right less γ_pos]

/-- The same for weak inequalities. -/
theorem fMap_le (γ_pos : 0 < γ) (nonneg : 0 ≤ x) (le : x ≤ y) : fMap γ x ≤ fMap γ y := by
  have := fMap_lt (y := y) γ_pos nonneg
  grind

/-- The map f commutes with limits that are not negative. -/
protected theorem Tends.fMap {α : Type} {l : Filter α} {F : α → ℝ} (limit : Tends l F x)
    (γ_pos : 0 < γ) (nonneg : 0 ≤ x) : Tends l (fun i => fMap γ (F i)) (fMap γ x) :=
  limit.div (limit.add (.const γ)) (by grind)

/-- The point 1 − γ is fixed. -/
theorem fMap_fixed : fMap γ (1 - γ) = 1 - γ := by
  rw [fMap, show 1 - γ + γ = 1 by grind]
  grind

/-- Below its fixed point, f lies above the diagonal. -/
theorem fMap_rises (γ_pos : 0 < γ) (pos : 0 < x) (below : x < 1 - γ) : x < fMap γ x := by
  rw [fMap, lt_div_iff (by grind)]
  grind [mul_lt_mul_left below pos]

/-- Above its fixed point, f lies under the diagonal. -/
theorem fMap_falls (pos : 0 < x) (above : 1 - γ < x) : fMap γ x < x := by
  rw [fMap, div_lt_iff (by grind)]
  grind [mul_lt_mul_left above pos]

/-- The point 1 − γ attracts every orbit of f in (0, 1]. -/
theorem fMap_attracts (γ_pos : 0 < γ) (γ_lt : γ < 1) (pos : 0 < x) (le_one : x ≤ 1) :
    Attracts (fMap γ) (1 - γ) x where
  continuous := .of_tends fun _ nonneg _ => Tends.within.fMap γ_pos nonneg
  increasing _ _ nonneg less _ := fMap_lt γ_pos nonneg less
  start_range := ⟨le_of_lt pos, le_one⟩
  fixed_range := by grind
  is_fixed := fMap_fixed
  rises _ later := fMap_rises γ_pos (Std.lt_of_lt_of_le pos later)
  falls _ above _ := fMap_falls (by grind) above

/-- The slopes of the chords of f through `y` tend to its derivative there. -/
theorem fMap_derivative {z : Nat → ℝ} (γ_pos : 0 < γ) (nonneg : 0 ≤ y) (limit : Converges z y) :
    Converges (fun n => γ / ((z n + γ) * (y + γ))) (γ / ((y + γ) * (y + γ))) :=
  have pos : 0 < y + γ := by grind
  (Tends.const γ).div ((limit.tends.add (.const γ)).mul (.const _)) (mul_pos pos pos)

namespace Proofs

theorem remark_23 : Statements.remark_23 := by
  intro a b c x y a_nonneg b_nonneg c_pos x_nonneg le
  exact fMap_le c_pos (by grind [mul_nonneg a_nonneg x_nonneg])
    (by grind [mul_le_mul_left le a_nonneg])

theorem lemma_24 : Statements.lemma_24 := by
  intro γ γ_pos γ_lt
  have at_one := fMap_attracts γ_pos γ_lt zero_lt_one le_rfl
  refine ⟨at_one.increasing, ⟨fMap_fixed, fun _ => fMap_rises γ_pos, at_one.falls⟩,
    fun _ pos le_one => (fMap_attracts γ_pos γ_lt pos le_one).converges, fun y range pos next => ?_⟩
  have attracts := fMap_attracts γ_pos γ_lt pos (range 0).2
  have le_one n := (range n).2
  exact ⟨attracts.orbit_le le_one le_rfl next, attracts.liminf le_one le_rfl next⟩

theorem corollary_27_rate : Statements.corollary_27_rate := by
  intro γ x₀ γ_pos γ_lt pos le_one apart
  have attracts := fMap_attracts γ_pos γ_lt pos le_one
  have nonneg := attracts.fixed_range.1
  refine attracts.convergesLinearly (slope := fun x => γ / ((x + γ) * (1 - γ + γ))) 1 apart
    (fun x x_nonneg => ?_) (fun y limit => ?_) γ_pos γ_lt
  · rw [← fMap_chord γ_pos x_nonneg nonneg, fMap_fixed]
  · exact (fMap_derivative γ_pos nonneg limit).tends.to (by grind)

end Proofs
end Eudrl
