import Eudrl.Proofs.Dominating
import Eudrl.Proofs.Estimates
import Eudrl.Proofs.MapZ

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

/-- The constant of Lemma 42 is that divisor, divided by N(N + 1)/2. -/
theorem α₄₂_eq_least_good_counts : α₄₂ T m δ ε =
    2 / ((T.N : ℝ) * (T.N + 1 : ℝ)) * (m * (ε / (T.actions : ℝ) * (1 - δ / 2)) ^ T.N) := by
  simp only [α₄₂, α₂₂, mul_pow, Lean.Grind.Semiring.mul_assoc]

/-- Two quotients whose divisors share a positive G can be compared without it. -/
theorem div_le_div_scaled {a b factor G : ℝ} (pos : 0 < factor) (G_pos : 0 < G)
    (le : a * factor ≤ b) : a / G ≤ b / (factor * G) := by
  rw [div_le_div_iff G_pos (mul_pos pos G_pos), ← Lean.Grind.Semiring.mul_assoc]
  exact mul_le_mul_right le (le_of_lt G_pos)

/-- The factor 2/(N(N + 1)) lies in (0, 1/N]. -/
theorem triangle_factor {N : ℝ} (one_le : 1 ≤ N) :
    0 < 2 / (N * (N + 1)) ∧ 2 / (N * (N + 1)) * N ≤ 1 := by
  have divisor : 0 < N * (N + 1) := mul_pos (by grind) (by grind)
  have pos : 0 < 2 / (N * (N + 1)) := div_pos (by grind) divisor
  have cancels := div_mul_cancel (a := 2) divisor
  generalize 2 / (N * (N + 1)) = factor at *
  have := mul_le_mul_left (c := factor * N) one_le (mul_nonneg (le_of_lt pos) (by grind))
  grind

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

/-- The bound Nδ/2 on the value of an action that is not optimal is positive. -/
theorem stray_pos : 0 < (T.N : ℝ) * δ / 2 :=
  div_pos (mul_pos (cast_pos T.one_le_N) run.near.pos) (by grind)

/-- The paper's γ is at least the noise ratio, if β̃ ≥ Nδ/2 and 0 ≤ β < (1 − ε)^N. -/
theorem noiseRatio_le (β_nonneg : 0 ≤ β) (β_lt : β < (1 - ε) ^ T.N)
    (covers : (T.N : ℝ) * δ / 2 ≤ β') :
    noiseRatio T m δ ε ≤ β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε) := by
  have ⟨factor_pos, factor_le⟩ := triangle_factor (one_le_cast (K := ℝ) T.one_le_N)
  have power := pow_le_one run.weight_nonneg (by grind [run.ε_pos]) T.N
  have stray := le_of_lt run.stray_pos
  rw [α₄₂_eq_least_good_counts, ← Lean.Grind.Semiring.mul_assoc]
  generalize (1 - ε) ^ T.N = value at *
  generalize 2 / ((T.N : ℝ) * (T.N + 1 : ℝ)) = factor at *
  have margin : 0 < value - β ∧ value - β ≤ 1 := by grind
  refine div_le_div_scaled (mul_pos margin.1 factor_pos)
    (least_good_counts_pos run.minimum.initial_pos run.ε_pos run.δ_lt) (le_trans ?_ covers)
  have small := mul_le_mul margin.2 factor_le (le_of_lt margin.1)
    (mul_nonneg (le_of_lt factor_pos) (cast_nonneg _))
  have scaled := mul_le_mul_left small stray
  generalize (T.N : ℝ) = N at scaled ⊢
  clear stray small margin covers factor_le factor_pos power β_lt β_nonneg
  grind

/-- The same holds if the paper's γ is positive, since then β < (1 − ε)^N. -/
theorem noiseRatio_le_of_pos (β_nonneg : 0 ≤ β) (covers : (T.N : ℝ) * δ / 2 ≤ β')
    (pos : 0 < β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε)) :
    noiseRatio T m δ ε ≤ β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε) := by
  refine run.noiseRatio_le β_nonneg ?_ covers
  have α_pos : 0 < α₄₂ T m δ ε := α₄₂_eq_least_good_counts ▸
    mul_pos (triangle_factor (one_le_cast T.one_le_N)).1
      (least_good_counts_pos run.minimum.initial_pos run.ε_pos run.δ_lt)
  rw [Lean.Grind.Field.div_eq_mul_inv] at pos
  have divisor := Lean.Grind.Field.IsOrdered.inv_pos_iff.1
    (pos_of_mul_pos pos (le_trans (le_of_lt run.stray_pos) covers)).2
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
