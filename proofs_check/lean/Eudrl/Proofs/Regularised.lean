import Eudrl.Proofs.Constants
import Eudrl.Proofs.Shares

/-!
# The regularised recursion after two iterations: equation D.3 and the sharper Theorem 34

From n = 1 on, each action has a probability of at least ε/|A|. So the good counts of a critical
state are at least G = m(ε/|A| · (1 − δ/2))^N, while the bad counts are at most N²δ/2. Call their
quotient the *noise ratio*. For each γ that is at least this ratio, the next update gives the
optimal actions at least 1/(1 + γ). So from n = 2 on, πₙ(O) ≥ z_γ(1), with no limit in n.

The paper's γ is at least the noise ratio, and z_γ increases. That gives equation D.3.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ : Kernel T} {π₀ : Policy T}
variable {m δ ε β β' γ : ℝ} {n : Nat} {s : T.State} {h : Nat} {g : T.Goal}

/-- The most that the bad counts can be, divided by the least that the good counts can be. -/
noncomputable def noiseRatio (T : Task ℝ) (m δ ε : ℝ) : ℝ :=
  (T.N : ℝ) ^ 2 * (δ / 2) / (m * (ε / (T.actions : ℝ) * (1 - δ / 2)) ^ T.N)

/-- The divisor of the noise ratio is positive. -/
theorem least_good_counts_pos (m_pos : 0 < m) (ε_pos : 0 < ε) (δ_lt : δ < 2) :
    0 < m * (ε / (T.actions : ℝ) * (1 - δ / 2)) ^ T.N :=
  mul_pos m_pos (pow_pos (mul_pos (div_pos ε_pos (cast_pos T.actions_pos)) (by grind)) _)

/-- The premises under which ε-eUDRL runs near the kernel of `f`. -/
structure Regularised (f : T.State → T.Action → T.State) (Λ : Kernel T) (π₀ : Policy T)
    (m δ ε : ℝ) : Prop where
  policy : IsPolicy π₀
  minimum : IsMinimum (Initial T) T.μ m
  ε_pos : 0 < ε
  ε_lt : ε < 1
  δ_lt : δ < 2
  near : U δ (kernelOf f) Λ

namespace Regularised
variable (run : Regularised f Λ π₀ m δ ε)
include run

/-- Each iterate is a policy. -/
theorem isPolicy (σ n) : IsPolicy (iterate σ ε Λ π₀ n) :=
  iterate_isPolicy run.near.kernel run.policy (le_of_lt run.ε_pos) (le_of_lt run.ε_lt) σ n

/-- Each iterate from the first on is ε-regular. -/
theorem isRegular (σ) (late : 1 ≤ n) : IsRegular (kernelOf f) ε (iterate σ ε Λ π₀ n) :=
  iterate_isRegular run.near.kernel run.policy (le_of_lt run.ε_pos) (le_of_lt run.ε_lt) σ late

/-- The weight 1 − ε of the update is not negative. -/
theorem weight_nonneg : 0 ≤ 1 - ε := by grind [run.ε_lt]

/-- The noise ratio is positive. -/
theorem noiseRatio_pos : 0 < noiseRatio T m δ ε :=
  div_pos (mul_pos (pow_pos (cast_pos T.one_le_N) 2) (by grind [run.near.pos]))
    (least_good_counts_pos run.minimum.initial_pos run.ε_pos run.δ_lt)

/-- A number that is at least the noise ratio is a parameter of z at each critical state. -/
theorem zParameters (large : noiseRatio T m δ ε ≤ γ) (critical : Critical (kernelOf f) s h g) :
    ZParameters γ ε (optimalShare (kernelOf f) s h g) :=
  ⟨Std.lt_of_lt_of_le run.noiseRatio_pos large, run.ε_pos, run.ε_lt,
    optimalShare_pos kernelOf_isKernel critical.transient s g, optimalShare_le_one ..⟩

/-- The update of a regular iterate gives the optimal actions at least 1/(1 + γ). -/
theorem le_update (large : noiseRatio T m δ ε ≤ γ) (σ) (late : 1 ≤ n)
    (critical : Critical (kernelOf f) s h g) :
    1 / (1 + γ) ≤ optimalMass (kernelOf f) (update σ Λ (iterate σ ε Λ π₀ n)) s h g := by
  have ⟨policy, floor⟩ := run.isRegular σ late
  have pos := least_good_counts_pos (T := T) run.minimum.initial_pos run.ε_pos run.δ_lt
  refine run.near.follows.ratio_le_update policy critical zero_le_one pos ?_
    ((div_le_iff pos).1 large)
  rw [Lean.Grind.Semiring.one_mul, Lean.Grind.CommSemiring.mul_comm (ε / _)]
  exact run.near.follows.pow_le_good_counts policy (by grind [run.δ_lt])
    (div_nonneg (le_of_lt run.ε_pos) (cast_nonneg _))
    (fun s h g a critical _ => floor s h g a critical) run.minimum critical σ

/-- So the other actions get at most γ/(1 + γ). -/
theorem update_loss_le (large : noiseRatio T m δ ε ≤ γ) (σ) (late : 1 ≤ n)
    (critical : Critical (kernelOf f) s h g) :
    1 - optimalMass (kernelOf f) (update σ Λ (iterate σ ε Λ π₀ n)) s h g ≤ γ / (1 + γ) := by
  have pos := (run.zParameters large critical).divisor_pos zero_le_one
  have bound := (div_le_iff pos).1 (run.le_update large σ late critical)
  generalize optimalMass _ _ s h g = p at *
  exact (le_div_iff pos).2 (by grind)

/-- From n = 2 on, the shortfall is at most 2(1 − ε)γ/(1 + γ). -/
theorem shortfall_le (large : noiseRatio T m δ ε ≤ γ) (σ) (late : 2 ≤ n)
    (critical : Critical (kernelOf f) s h g) :
    shortfall (kernelOf f) ε (iterate σ ε Λ π₀ n) s h g ≤ 2 * ((1 - ε) * γ / (1 + γ)) := by
  obtain ⟨n, rfl⟩ : ∃ k, n = k + 1 := ⟨n - 1, by omega⟩
  rw [iterate, shortfall_regularise]
  refine mul_le_mul_left ?_ (by grind)
  rw [Lean.Grind.Field.div_eq_mul_inv, Lean.Grind.Semiring.mul_assoc,
    ← Lean.Grind.Field.div_eq_mul_inv]
  exact mul_le_mul_left (run.update_loss_le large σ (by omega) critical) run.weight_nonneg

/-- From n = 2 on, πₙ(O) is at least each value of z on [0, 1]. -/
theorem zMap_le (large : noiseRatio T m δ ε ≤ γ) (σ) (late : 1 ≤ n)
    (critical : Critical (kernelOf f) s h g) {x : ℝ} (nonneg : 0 ≤ x) (le_one : x ≤ 1) :
    zMap γ ε (optimalShare (kernelOf f) s h g) x
      ≤ optimalMass (kernelOf f) (iterate σ ε Λ π₀ (n + 1)) s h g := by
  rw [iterate, optimalMass_regularise, zMap_eq]
  refine (Lean.Grind.OrderedAdd.add_le_left_iff _).1 (mul_le_mul_left ?_ run.weight_nonneg)
  exact le_trans (fMap_le (run.zParameters large critical).γ_pos nonneg le_one)
    (run.le_update large σ late critical)

/-- In particular, πₙ₊₁(O) ≥ z(πₙ(O)). -/
theorem zMap_step (large : noiseRatio T m δ ε ≤ γ) (σ) (late : 1 ≤ n)
    (critical : Critical (kernelOf f) s h g) :
    zMap γ ε (optimalShare (kernelOf f) s h g)
        (optimalMass (kernelOf f) (iterate σ ε Λ π₀ n) s h g)
      ≤ optimalMass (kernelOf f) (iterate σ ε Λ π₀ (n + 1)) s h g :=
  run.zMap_le large σ late critical (optimalMass_nonneg (run.isPolicy σ n) ..)
    (optimalMass_le_one (run.isPolicy σ n) ..)

/-- The paper's γ is at least the noise ratio, if β̃ ≥ Nδ/2 and 0 ≤ β < (1 − ε)^N. -/
theorem noiseRatio_le (β_nonneg : 0 ≤ β) (β_lt : β < (1 - ε) ^ T.N)
    (covers : (T.N : ℝ) * δ / 2 ≤ β') :
    noiseRatio T m δ ε ≤ β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε) := by
  have counts_pos := least_good_counts_pos (T := T) run.minimum.initial_pos run.ε_pos run.δ_lt
  have α_pos := T.α₄₂_pos run.minimum.initial_pos run.δ_lt run.ε_pos
  have α_le := α₂₂_le_div T.one_le_N (le_of_lt counts_pos)
  rw [le_div_iff (cast_pos T.one_le_N)] at α_le
  conv at α_le => lhs; rw [Lean.Grind.CommSemiring.mul_comm (ε / _), ← α₄₂_eq_α₂₂]
  have margin : 0 < (1 - ε) ^ T.N - β ∧ (1 - ε) ^ T.N - β ≤ 1 := by
    have power := pow_le_one run.weight_nonneg (by grind only [run.ε_pos]) T.N
    generalize (1 - ε) ^ T.N = value at power β_lt
    clear α_le counts_pos
    grind only
  have α_nonneg := mul_nonneg (le_of_lt α_pos) (cast_nonneg T.N)
  have product := mul_le_mul covers (mul_le_mul margin.2 α_le (le_of_lt margin.1) α_nonneg)
    (le_of_lt (noise_pos T.one_le_N run.near.pos)) (mul_nonneg (le_of_lt margin.1) α_nonneg)
  rw [noiseRatio, div_le_div_iff counts_pos (mul_pos margin.1 α_pos)]
  generalize (1 - ε) ^ T.N - β = value at product ⊢
  generalize m * _ = counts at product ⊢
  clear α_nonneg margin α_le α_pos counts_pos covers β_lt
  grind only

/-- The same holds if the paper's γ is positive, since then β < (1 − ε)^N. -/
theorem noiseRatio_le_of_pos (β_nonneg : 0 ≤ β) (covers : (T.N : ℝ) * δ / 2 ≤ β')
    (pos : 0 < β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε)) :
    noiseRatio T m δ ε ≤ β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε) := by
  refine run.noiseRatio_le β_nonneg ?_ covers
  have α_pos := T.α₄₂_pos run.minimum.initial_pos run.δ_lt run.ε_pos
  rw [Lean.Grind.Field.div_eq_mul_inv] at pos
  have divisor := Lean.Grind.Field.IsOrdered.inv_pos_iff.1
    (pos_of_mul_pos pos (le_trans (le_of_lt (noise_pos T.one_le_N run.near.pos)) covers)).2
  rw [Lean.Grind.CommSemiring.mul_comm] at divisor
  exact Lean.Grind.OrderedAdd.sub_pos_iff.1 (pos_of_mul_pos divisor (le_of_lt α_pos)).2

end Regularised

namespace Proofs

theorem theorem_34_sharper : Statements.theorem_34_sharper := by
  rintro T σ _ Λ π₀ m δ ε ⟨f, rfl⟩ policy minimum ε_pos ε_lt δ_lt near _ n s h g late critical
  have run : Regularised f Λ π₀ m δ ε := ⟨policy, minimum, ε_pos, ε_lt, δ_lt, near⟩
  exact ⟨(run.isRegular σ (by omega)).shortfall_nonneg ε_lt critical,
    run.shortfall_le le_rfl σ late critical⟩

theorem equation_D_3 : Statements.equation_D_3 := by
  rintro T σ _ Λ π₀ m δ ε β β' ⟨⟨f, rfl⟩, positive⟩ minimum ε_pos ε_lt δ_lt near β_pos β_lt covers
    _ n s h g late critical
  have run : Regularised f Λ π₀ m δ ε := ⟨positive.policy, minimum, ε_pos, ε_lt, δ_lt, near⟩
  exact run.zMap_step (run.noiseRatio_le (le_of_lt β_pos) β_lt covers) σ late critical

end Proofs
end Eudrl
