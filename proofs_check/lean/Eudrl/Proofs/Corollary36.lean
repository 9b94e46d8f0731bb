import Eudrl.Proofs.Regularised

/-!
# Corollary 36: bounds for the regularised recursion

Each γ_h is at least the noise ratio, and the gap between the ceiling and x*(γ_h) is at least
(1 − ε)γ_h/(1 + γ_h), whatever M is. So from n = 2 on, *each* κ_h bounds the shortfall at *every*
critical state. The paper's step κ_h ≤ κ_N, which can fail, is not needed.

The errors of Q, V and J against a dominating policy of Π* then add up along the horizons, more
slowly than β_h grows. Point 5 is equation D.3, iterated from π₁(O) ≥ εM/|A|.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ₀ Λ : Kernel T} {π₀ : Policy T}
variable {m δ ε : ℝ} {q β γ κ : Nat → ℝ} {n j : Nat} {s : T.State} {h : Nat} {g : T.Goal}

/-- There are policies of Π* that dominate the iterates from the first on. -/
theorem Regularised.exists_ideals (run : Regularised f Λ π₀ m δ ε) (σ) :
    ∃ ideal : Nat → Policy T, (∀ n, IsRegularisedOptimal (kernelOf f) ε (ideal n))
      ∧ ∀ n, 1 ≤ n → Dominates (kernelOf f) ε (ideal n) (iterate σ ε Λ π₀ n) := by
  have ⟨ideal, dominates⟩ := Classical.axiomOfChoice fun n =>
    (run.isRegular σ (Nat.le_add_left 1 n)).exists_dominates kernelOf_isKernel run.ε_lt
  exact ⟨fun n => ideal (n - 1), fun _ => (dominates _).1, fun | n + 1, _ => dominates n⟩

/-- An orbit of z from εM/|A| stays below πₙ(O), from the first iterate on. -/
theorem Regularised.orbit_le (run : Regularised f Λ π₀ m δ ε) {γ : ℝ}
    (large : noiseRatio T m δ ε ≤ γ) (σ) (critical : Critical (kernelOf f) s h g) (n) :
    applied (zMap γ ε (optimalShare (kernelOf f) s h g)) n (ε * optimalShare (kernelOf f) s h g)
      ≤ optimalMass (kernelOf f) (iterate σ ε Λ π₀ (n + 1)) s h g := by
  refine (run.zParameters large critical).attracts_floor.orbit_le
    (y := fun n => optimalMass (kernelOf f) (iterate σ ε Λ π₀ (n + 1)) s h g)
    (fun _ => optimalMass_le_one (run.isPolicy σ _) ..) ?_
    (fun n => run.zMap_step large σ (Nat.le_add_left 1 n) critical) n
  have learned := mul_nonneg run.weight_nonneg (optimalMass_nonneg (Λ₀ := kernelOf f)
    (update_isPolicy run.near.kernel (run.isPolicy σ 0) σ) s h g)
  rw [iterate, optimalMass_regularise]
  grind

namespace Statements.Premises36
variable (premises : Premises36 (kernelOf f) Λ π₀ m δ ε q β γ κ)
include premises

/-- The premises include those of the bounds after two iterations. -/
theorem run : Regularised f Λ π₀ m δ ε :=
  ⟨premises.setting.positive.policy, premises.minimum, premises.ε_range.1, premises.ε_range.2,
    by grind [premises.δ_range], premises.near⟩

/-- Each γ_j is at least the noise ratio. -/
theorem noiseRatio_le (transient : 1 ≤ j) (within : j ≤ T.N) : noiseRatio T m δ ε ≤ γ j := by
  have ⟨β_pos, _, γ_pos, _⟩ := premises.range j transient within
  rw [premises.constants.γ_eq j transient within] at γ_pos ⊢
  exact premises.run.noiseRatio_le_of_pos (le_of_lt β_pos) le_rfl γ_pos

/-- Each κ_j is positive, and at least 2(1 − ε)γ_j/(1 + γ_j). -/
theorem le_κ (transient : 1 ≤ j) (within : j ≤ T.N) :
    0 < κ j ∧ 2 * ((1 - ε) * γ j / (1 + γ j)) ≤ κ j := by
  have valid : ZParameters (γ j) ε (q j) :=
    ⟨(premises.range j transient within).2.2.1, premises.ε_range.1, premises.ε_range.2,
      (premises.constants.q_range j).1, (premises.constants.q_range j).2⟩
  rw [premises.constants.κ_eq j transient within]
  exact ⟨by grind [valid.xStar_lt_ceiling], mul_le_mul_left valid.le_gap (by grind)⟩

/-- From n = 2 on, each κ_j bounds the shortfall at every critical state. -/
theorem shortfall_le (σ) (late : 2 ≤ n) (transient : 1 ≤ j) (within : j ≤ T.N)
    (critical : Critical (kernelOf f) s h g) :
    shortfall (kernelOf f) ε (iterate σ ε Λ π₀ n) s h g ≤ κ j :=
  le_trans (premises.run.shortfall_le (premises.noiseRatio_le transient within) σ late critical)
    (premises.le_κ transient within).2

/-- The same bound, in the form that the errors of the values need. -/
theorem shortfallAtMost (σ) (late : 2 ≤ n) :
    ShortfallAtMost (kernelOf f) ε (iterate σ ε Λ π₀ n) κ T.N where
  nonneg _ transient within := le_of_lt (premises.le_κ transient within).1
  le _ _ _ within critical := by
    grind only [premises.shortfall_le σ late critical.transient within critical,
      (premises.le_κ critical.transient within).1]

/-- From n = 2 on, the errors of Q, V and J against some policies of Π* are within the bounds. -/
theorem errors (σ) : ∃ ideal : Nat → Policy T, (∀ n, IsRegularisedOptimal (kernelOf f) ε (ideal n))
    ∧ ∀ n, 2 ≤ n →
      let π := iterate σ ε Λ π₀ n
      (∀ s h g a, Critical (kernelOf f) s h g →
        |Q Λ π s h g a - Q (kernelOf f) (ideal n) s h g a| ≤ β T.N)
      ∧ (∀ s h g, Critical (kernelOf f) s h g →
        |V Λ π s h g - V (kernelOf f) (ideal n) s h g| ≤ β T.N + κ T.N)
      ∧ |J Λ π - J (kernelOf f) (ideal n)| ≤ β T.N + κ T.N := by
  have ⟨ideal, member, dominating⟩ := premises.run.exists_ideals σ
  refine ⟨ideal, member, fun n late => ?_⟩
  have follows := premises.near.follows
  have regular := premises.run.isRegular (n := n) σ (by omega)
  have dominates := dominating n (by omega)
  have ε_nonneg := le_of_lt premises.ε_range.1
  have ε_le_one := le_of_lt premises.ε_range.2
  have short := premises.shortfallAtMost σ late
  have Q_bound :=
    premises.constants.β_eq.covers_Q_error premises.δ_range.1 T.one_le_N (Nat.le_refl _)
  have V_bound := premises.constants.β_eq.covers_V_error premises.δ_range.1 T.one_le_N
  refine ⟨fun s h g a critical => le_trans ?_ Q_bound,
    fun s h g critical => le_trans ?_ V_bound, le_trans ?_ V_bound⟩
  · exact follows.Q_error_all regular dominates ε_nonneg ε_le_one (short.mono (Nat.sub_le ..))
      critical a
  · exact follows.V_error_all regular dominates ε_nonneg ε_le_one short critical.seen
  · exact follows.J_error regular dominates ε_nonneg ε_le_one short

end Statements.Premises36

namespace Proofs

theorem corollary_36_1 : Statements.corollary_36_1 := by
  intro T σ Λ₀ Λ π₀ m δ ε q β γ κ premises s h g critical
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  exact Eventually.limsup
    ⟨2, fun n late => premises.shortfall_le σ late T.one_le_N (Nat.le_refl _) critical⟩

theorem corollary_36_2 : Statements.corollary_36_2 := by
  intro T σ Λ₀ Λ π₀ m δ ε q β γ κ premises
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  have ⟨ideal, member, errors⟩ := premises.errors σ
  exact ⟨ideal, member, fun s h g a critical =>
    Eventually.limsup ⟨2, fun n late => (errors n late).1 s h g a critical⟩⟩

theorem corollary_36_3 : Statements.corollary_36_3 := by
  intro T σ Λ₀ Λ π₀ m δ ε q β γ κ premises
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  have ⟨ideal, member, errors⟩ := premises.errors σ
  exact ⟨ideal, member, fun s h g critical =>
    Eventually.limsup ⟨2, fun n late => (errors n late).2.1 s h g critical⟩⟩

theorem corollary_36_4 : Statements.corollary_36_4 := by
  intro T σ Λ₀ Λ π₀ m δ ε q β γ κ premises
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  have slack : β T.N + κ T.N ≤ (T.N : ℝ) * δ / 2 + β T.N + κ T.N := by
    grind [noise_pos T.one_le_N premises.δ_range.1]
  have ⟨ideal, member, errors⟩ := premises.errors σ
  exact ⟨ideal, member, Eventually.limsup ⟨2, fun n late => le_trans (errors n late).2.2 slack⟩⟩

theorem corollary_36_5 : Statements.corollary_36_5 := by
  intro T σ Λ₀ Λ π₀ m δ ε q β γ κ premises β' above γ' γ'_pos
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  have run := premises.run
  have β'_pos := Std.lt_trans (premises.range T.N T.one_le_N (Nat.le_refl _)).1 above
  have large : noiseRatio T m δ ε ≤ γ' := run.noiseRatio_le_of_pos (le_of_lt β'_pos) le_rfl γ'_pos
  clear_value γ'
  have ⟨ideal, member, dominates⟩ := run.exists_ideals σ
  refine ⟨ideal, 1, member, fun n s h g late critical => ?_⟩
  have orbit := run.orbit_le large σ critical (n - 1)
  rw [Nat.sub_add_cancel late] at orbit
  rw [distance_comm, (dominates n late).distance_eq (run.isRegular σ late) (le_of_lt run.ε_pos)
    (le_of_lt run.ε_lt) critical, shortfall]
  clear member dominates
  grind

end Proofs
end Eudrl
