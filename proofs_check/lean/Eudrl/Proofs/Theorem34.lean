import Eudrl.Proofs.Accumulation
import Eudrl.Proofs.Regularised

/-!
# Theorems 34 and 35: the regularised recursion is continuous at a deterministic kernel

From n = 2 on, the update gives the actions that are not optimal at most the noise ratio. That ratio
tends to 0 as (δ, ε) → (0, ε₀). So near (λ₀, ε₀), all these iterates are close to Π*, relative to
the optimal actions, and so are their accumulation points.

Point 2 follows from x* = z(x*), as the iterates lie above each value of z on [0, 1].
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ₀ : Kernel T} {π π₀ : Policy T}
variable {m ε ε₀ e : ℝ} {s : T.State} {h : Nat} {g : T.Goal}

/-- The noise ratio is small for some δ and all ε near ε₀. -/
theorem exists_small_noiseRatio (m_pos : 0 < m) (ε₀_pos : 0 < ε₀) (e_pos : 0 < e) :
    ∃ δ, 0 < δ ∧ δ < 2 ∧ δ ≤ e ∧ ∀ ε, |ε - ε₀| < δ → noiseRatio T m δ ε ≤ e := by
  let close (d : ℝ) (pair : ℝ × ℝ) := |pair.1 - 0| < d ∧ |pair.2 - ε₀| < d
  have δ_limit : Tends (.shrinking close) (·.1) 0 := .shrinking fun _ _ near => near.1
  have ε_limit : Tends (.shrinking close) (·.2) ε₀ := .shrinking fun _ _ near => near.2
  have half := δ_limit.div_const 2
  have rate := (ε_limit.div_const T.actions).mul ((Tends.const 1).sub half)
  have limit : Tends (.shrinking close) (fun pair => noiseRatio T m pair.1 pair.2) 0 :=
    (((Tends.const _).mul half).div ((Tends.const m).mul (rate.pow T.N))
      (least_good_counts_pos m_pos ε₀_pos (by grind))).to <| by
        simp only [Lean.Grind.Field.div_eq_mul_inv, Lean.Grind.Semiring.zero_mul,
          Lean.Grind.Semiring.mul_zero]
  have ⟨d, d_pos, within⟩ := limit.exists_radius e_pos
  have ⟨δ, δ_pos, below, δ_lt, δ_le⟩ :=
    ((ForSmall.lt d_pos).and ((ForSmall.lt (c := 2) (by grind)).and (.le e_pos))).exists
  refine ⟨δ, δ_pos, δ_lt, δ_le, fun ε near => ?_⟩
  have small :=
    abs_lt.1 (within (δ, ε) ⟨abs_lt.2 (by clear within; grind), Std.lt_trans near below⟩)
  clear within
  grind

/-- A mixture moves by at most 2e when its weight and its first part each move by at most e. -/
theorem abs_mixture_sub_le {x x₀ y : ℝ} (ε_range : 0 ≤ ε ∧ ε ≤ 1) (weights : |ε - ε₀| ≤ e)
    (parts : |x - x₀| ≤ e) (spread : |y - x₀| ≤ 1) :
    |(1 - ε) * x + ε * y - ((1 - ε₀) * x₀ + ε₀ * y)| ≤ 2 * e := by
  have first : |(1 - ε) * (x - x₀)| ≤ 1 * e := abs_mul (1 - ε) _ ▸
    mul_le_mul (abs_le.2 (by grind)) parts (abs_nonneg _) (abs_nonneg _)
  have second : |(ε - ε₀) * (y - x₀)| ≤ e * 1 := abs_mul (ε - ε₀) _ ▸
    mul_le_mul weights spread (abs_nonneg _) (abs_nonneg _)
  rw [abs_le] at first second ⊢
  clear weights parts spread
  grind

/-- At a state, π differs by at most `e` from each policy of Π*, relative to the optimal actions. -/
structure NearIdeal (Λ₀ : Kernel T) (ε₀ e : ℝ) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal) :
    Prop where
  mass : |optimalMass Λ₀ π s h g - ceiling ε₀ (optimalShare Λ₀ s h g)| ≤ e
  others : ∀ a, ¬ O Λ₀ s h g a → |π s h g a - ε₀ / (T.actions : ℝ)| ≤ e

/-- A nearly optimal policy, regularised with nearly ε₀, is near Π*. -/
theorem regularise_nearIdeal (policy : IsPolicy π) (ε_range : 0 ≤ ε ∧ ε ≤ 1)
    (weights : |ε - ε₀| ≤ e) (loss : 1 - optimalMass Λ₀ π s h g ≤ e) :
    NearIdeal Λ₀ ε₀ (2 * e) (regularise ε π) s h g where
  mass := by
    have le_one := optimalMass_le_one (Λ₀ := Λ₀) policy s h g
    have share : 0 ≤ optimalShare Λ₀ s h g ∧ optimalShare Λ₀ s h g ≤ 1 :=
      ⟨optimalMass_nonneg uniform_isPolicy .., optimalShare_le_one ..⟩
    rw [optimalMass_regularise, show ceiling ε₀ (optimalShare Λ₀ s h g)
      = (1 - ε₀) * 1 + ε₀ * optimalShare Λ₀ s h g by grind [ceiling]]
    exact abs_mixture_sub_le ε_range weights (abs_le.2 (by grind)) (abs_le.2 (by grind))
  others a bad := by
    have nonneg := (policy s h g).nonneg a
    have part := le_massOn (F := (¬ O Λ₀ s h g ·)) (policy s h g).nonneg bad
    have whole := massOn_add_compl (O Λ₀ s h g) (π s h g)
    rw [(policy s h g).total, ← optimalMass] at whole
    have share := And.intro (uniform_pos s h g a) ((uniform_isPolicy s h g).le_one a)
    rw [show ε₀ / (T.actions : ℝ) = (1 - ε₀) * 0 + ε₀ * uniform T s h g a by grind [uniform]]
    exact abs_mixture_sub_le ε_range weights (abs_le.2 (by grind)) (abs_le.2 (by grind))

/-- Near (λ₀, ε₀), each iterate from the second on is near Π*. -/
theorem iterate_nearIdeal (policy : IsPolicy π₀) (ε₀_pos : 0 < ε₀) (e_pos : 0 < e) (σ) :
    NearBoth (kernelOf f) ε₀ fun Λ ε => ∀ s h g, Critical (kernelOf f) s h g →
      Eventually fun n => NearIdeal (kernelOf f) ε₀ e (iterate σ ε Λ π₀ n) s h g := by
  have ⟨m, minimum⟩ := exists_minimum_initial T
  have half_pos : 0 < e / 2 := by grind
  have loss_le : e / 2 / (1 + e / 2) ≤ e / 2 :=
    (div_le_iff (by grind)).2 (by grind [mul_self_nonneg (e / 2)])
  rw [show e = 2 * (e / 2) by clear loss_le; grind]
  have ⟨δ, δ_pos, δ_lt, δ_le, small⟩ :=
    exists_small_noiseRatio (T := T) minimum.initial_pos ε₀_pos half_pos
  refine ⟨δ, δ_pos, fun Λ ε near ε_pos ε_lt close s h g critical => ⟨2, fun n late => ?_⟩⟩
  have run : Regularised f Λ π₀ m δ ε := ⟨policy, minimum, ε_pos, ε_lt, δ_lt, near⟩
  obtain ⟨n, rfl⟩ : ∃ k, n = k + 1 := ⟨n - 1, by omega⟩
  exact regularise_nearIdeal (update_isPolicy near.kernel (run.isPolicy σ n) σ)
    ⟨le_of_lt ε_pos, le_of_lt ε_lt⟩ (le_trans (le_of_lt close) δ_le)
    (le_trans (run.update_loss_le (small ε close) σ (by omega) critical) loss_le)

/-- The fixed point tends to the ceiling as (β, β̃, α, ε) → (0, 0, α₀, ε₀). -/
theorem xStar_near_ceiling (N : Nat) (α₀ ε₀ q e : ℝ) (α_pos : 0 < α₀) (ε_pos : 0 < ε₀)
    (ε_lt : ε₀ < 1) (q_pos : 0 < q) (q_le : q ≤ 1) (e_pos : 0 < e) : ∃ d, 0 < d ∧
    ∀ β β' α ε, 0 < β → β < d → 0 < β' → β' < d → |α - α₀| < d → |ε - ε₀| < d →
      |xStar (β' / (((1 - ε) ^ N - β) * α)) ε q - ceiling ε₀ q| < e := by
  let target (i : Fin 4) : ℝ := [0, 0, α₀, ε₀][i]
  let close (d : ℝ) (point : Fin 4 → ℝ) := ∀ i, |point i - target i| < d
  have entry (i) : Tends (.shrinking close) (· i) (target i) := .shrinking fun _ _ near => near i
  have divisor_pos : 0 < ((1 - ε₀) ^ N - 0) * α₀ :=
    mul_pos (Lean.Grind.OrderedAdd.sub_pos_iff.2 (pow_pos (by grind) N)) α_pos
  have divisor := ((((Tends.const 1).sub (entry 3)).pow N).sub (entry 0)).mul (entry 2)
  have γ_limit := ((entry 1).div divisor divisor_pos).to (b := 0) <| by
    rw [Lean.Grind.Field.div_eq_mul_inv]
    exact Lean.Grind.Semiring.zero_mul _
  have ⟨d, d_pos, within⟩ :=
    (γ_limit.xStar (entry 3) (ceiling_range (le_of_lt ε_pos) ε_lt q_pos q_le).1).exists_radius e_pos
  refine ⟨d, d_pos, fun β β' α ε β_pos β_lt β'_pos β'_lt α_near ε_near => ?_⟩
  have near_zero {x : ℝ} (pos : 0 < x) (less : x < d) : |x - 0| < d := by
    clear within entry
    exact abs_lt.2 (by grind)
  exact within ([β, β', α, ε][·]) fun
    | 0 => near_zero β_pos β_lt
    | 1 => near_zero β'_pos β'_lt
    | 2 => α_near
    | 3 => ε_near

namespace Proofs

theorem theorem_34_1 : Statements.theorem_34_1 := by
  rintro T σ _ π₀ ε₀ ⟨⟨f, rfl⟩, positive⟩ ε₀_pos _ e e_pos
  have ⟨δ, δ_pos, ideal_near⟩ :=
    iterate_nearIdeal (f := f) (e := e / 2) positive.policy ε₀_pos (by grind) σ
  refine ⟨δ, δ_pos, fun Λ ε near ε_pos ε_lt close u ideal point member s h g critical => ?_⟩
  have late := ideal_near Λ ε near ε_pos ε_lt close s h g critical
  refine ⟨fun a bad => ?_, ?_⟩
  · rw [member.eq_of_not_O critical bad]
    exact (point.entry critical.transient critical.le_N a).abs_sub_lt e_pos
      (late.mono fun _ near => near.others a bad)
  · rw [show massOn _ (ideal s h g) = _ from member.optimalMass_eq critical]
    exact (point.mass critical.transient critical.le_N _).abs_sub_lt e_pos
      (late.mono fun _ near => near.mass)

theorem theorem_34_2 : Statements.theorem_34_2 := by
  rintro T σ _ π₀ m ⟨⟨f, rfl⟩, positive⟩ minimum β β' ε β_pos _ β'_pos _ ε_pos ε_lt
  refine ((ForSmall.lt (c := 2) (by grind)).and (.mul_le ((T.N : ℝ) / 2) β'_pos)).mono ?_
  intro δ _ ⟨δ_lt, small⟩
  have covers : (T.N : ℝ) * δ / 2 ≤ β' := by grind
  intro _ γ_pos _ Λ s h g near critical
  have run : Regularised f Λ π₀ m δ ε := ⟨positive.policy, minimum, ε_pos, ε_lt, δ_lt, near⟩
  have large := run.noiseRatio_le_of_pos (le_of_lt β_pos) covers γ_pos
  have valid := run.zParameters large critical
  refine (Converges.liminf (Tends.const (l := .atInfinity) _)).of_le ⟨2, fun n late => ?_⟩
  have bound := run.zMap_le (n := n - 1) large σ (by omega) critical (le_of_lt valid.xStar_pos)
    (le_of_lt valid.xStar_lt_one)
  rwa [valid.is_fixed, show n - 1 + 1 = n by omega] at bound

theorem theorem_34_2_limit : Statements.theorem_34_2_limit := by
  refine ⟨xStar_near_ceiling, ?_⟩
  rintro T σ _ π₀ ε₀ ⟨⟨f, rfl⟩, positive⟩ ε₀_pos _ e e_pos
  have ⟨δ, δ_pos, ideal_near⟩ := iterate_nearIdeal (f := f) positive.policy ε₀_pos e_pos σ
  refine ⟨δ, δ_pos, fun Λ ε near ε_pos ε_lt close s h g critical => ?_⟩
  have late := (ideal_near Λ ε near ε_pos ε_lt close s h g critical).mono
    fun _ near => abs_le.1 near.mass
  clear ideal_near
  exact ⟨fun _ _ => late.mono fun _ _ => by grind, fun _ _ => late.mono fun _ _ => by grind⟩

end Proofs
end Eudrl
