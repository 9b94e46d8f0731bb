import Eudrl.Proofs.Accumulation
import Eudrl.Proofs.Corollary27

/-!
# Theorems 25 and 26

For all small δ the constants of Corollary 27 exist, and γ_N is as small as one likes. So near λ₀,
liminf πₙ(O) ≥ 1 − e for any e > 0. Point 2 is the case e = γ. The bound passes to each accumulation
point, which leaves at most e to the other actions. That is point 1.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {Λ₀ : Kernel T} {π₀ : Policy T} {e : ℝ}

/-- Near λ₀, the liminf of πₙ(O) is as close to 1 as one likes. -/
theorem Statements.Covered.liminf (covered : Covered Λ₀) (setting : Setting Λ₀ π₀) (e_pos : 0 < e)
    (σ) : Near Λ₀ fun Λ => ∀ s h g, Critical Λ₀ s h g →
      LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (1 - e) := by
  by_cases inhabited : ∃ s h g, Critical Λ₀ s h g
  · obtain ⟨f, rfl⟩ := setting.deterministic
    have ⟨m, minimum⟩ := exists_minimum_critical inhabited T.μ
    have α_pos := α₂₂_pos T.one_le_N (minimum.pos covered)
    have ⟨δ, δ_pos, δ_lt, β, γ, κ, constants, range, small⟩ :=
      ((ForSmall.lt zero_lt_one).and (exists_constants27 T.N α_pos e_pos)).exists
    refine ⟨δ, δ_pos, fun Λ near s h g critical => ?_⟩
    have premises : Premises27 (kernelOf f) Λ π₀ m δ β γ κ :=
      ⟨setting, covered, minimum, ⟨δ_pos, δ_lt⟩, near, constants, range⟩
    have γ_lt := (small T.N T.one_le_N (Nat.le_refl _)).γ_range.2
    exact (premises.liminf critical σ).weaken (by clear range small; grind only)
  · exact ⟨1, zero_lt_one, fun _ _ s h g critical => absurd ⟨s, h, g, critical⟩ inhabited⟩

namespace Proofs

theorem theorem_25_1 : Statements.theorem_25_1 := by
  intro T σ Λ₀ π₀ setting covered e e_pos
  have ⟨δ, δ_pos, liminf⟩ := covered.liminf setting (e := e / 2) (by grind only) σ
  refine ⟨δ, δ_pos, fun Λ near u best point optimal s h g critical => ?_⟩
  have row : IsDistribution (u s h g) := point.isDistribution critical.transient critical.le_N
    (iterate_isPolicy near.kernel setting.positive.policy le_rfl zero_le_one σ)
  have lower := (point.mass critical.transient critical.le_N (O Λ₀ s h g)).at_least
    (liminf Λ near s h g critical)
  have upper := massOn_le_one (F := O Λ₀ s h g) row
  refine closeRelativeTo_of_mass row (optimal.1 s h g) (optimal.2 s h g critical) (abs_lt.2 ?_)
  clear liminf
  grind only

theorem theorem_25_2 : Statements.theorem_25_2 := by
  intro T σ Λ₀ π₀ m setting covered minimum β β' _ β_lt β'_pos _ γ _
  have α_pos := α₂₂_pos T.one_le_N (minimum.pos covered)
  exact covered.liminf setting (div_pos β'_pos (mul_pos (by grind only) α_pos)) σ

theorem theorem_25_2_limit : Statements.theorem_25_2_limit := by
  refine ⟨fun α e α_pos e_pos => ?_,
    fun _ σ _ _ setting covered _ e_pos => covered.liminf setting e_pos σ⟩
  let close (d : ℝ) (pair : ℝ × ℝ) := |pair.1 - 0| < d ∧ |pair.2 - 0| < d
  have β_limit : Tends (.shrinking close) (·.1) 0 := .shrinking fun _ _ near => near.1
  have β'_limit : Tends (.shrinking close) (·.2) 0 := .shrinking fun _ _ near => near.2
  have limit := (Tends.const 1).sub
    (β'_limit.div (((Tends.const 1).sub β_limit).mul (.const α)) (by grind only))
  have ⟨d, d_pos, within⟩ := (limit.to (b := 1) (by grind only)).exists_radius e_pos
  refine ⟨d, d_pos, fun β β' _ _ _ _ => within (β, β') ?_⟩
  clear within
  constructor <;> exact abs_lt.2 (by grind only)

end Proofs
end Eudrl
