import Eudrl.Proofs.Constants
import Eudrl.Proofs.Supports

/-!
# Corollary 27

Every critical state is initial, so it has at least `m` visits. If its optimal actions have values
of at least 1 − β_h, one iteration takes π(O) to at least f(π(O)), for the map f of γ_h. Then
liminf πₙ(O) ≥ 1 − γ_h, so πₙ(O) ≥ 1 − κ_h for all large n. Once that holds at the horizons up to h,
the action values of the horizon h + 1 are within β_{h+1} of the optimal ones. This is an induction
on the horizon, and it gives points 2 to 4 for all large n, and not only in the limit.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ Λ₀ : Kernel T} {π₀ : Policy T}
variable {b m δ : ℝ} {β γ κ : Nat → ℝ} {s : T.State} {h : Nat} {g : T.Goal} {σ : Space}

namespace Statements.Premises27

/-- The constants β_h and γ_h are greatest at the horizon N. -/
theorem le_last (premises : Premises27 Λ₀ Λ π₀ m δ β γ κ) (low : 1 ≤ h) (high : h ≤ T.N) :
    β h ≤ β T.N ∧ γ h ≤ γ T.N := by
  suffices ∀ j, h ≤ j → j ≤ T.N → β h ≤ β j ∧ γ h ≤ γ j from this _ high (Nat.le_refl _)
  intro j later within
  induction later with
  | refl => exact ⟨le_rfl, le_rfl⟩
  | @step j later ih =>
    have ⟨β_le, γ_le⟩ := ih (by omega)
    have ⟨β_lt, γ_lt, _⟩ := premises.increase (Nat.le_trans low later) within
    exact ⟨le_trans β_le (le_of_lt β_lt), le_trans γ_le (le_of_lt γ_lt)⟩

variable (premises : Premises27 (kernelOf f) Λ π₀ m δ β γ κ)
include premises

/-- The iterates are policies. -/
theorem policies (σ n) : IsPolicy (iterate σ 0 Λ π₀ n) :=
  iterate_isPolicy premises.near.kernel premises.setting.positive.policy le_rfl zero_le_one σ n

/-- Each iterate gives the optimal actions a positive probability. -/
theorem mass_pos (critical : Critical (kernelOf f) s h g) (σ n) :
    0 < optimalMass (kernelOf f) (iterate σ 0 Λ π₀ n) s h g :=
  have near := premises.near.mono (δ' := 2) (by grind only [premises.δ_range])
  have ⟨_, pos, floor⟩ := iterate_floor near premises.setting.positive le_rfl zero_lt_one σ n
  Std.lt_of_lt_of_le pos (floor.le_optimalMass (premises.policies σ n) s h g critical)

/-- If the optimal actions have values of at least 1 − b, an iteration does at least what f does. -/
theorem step (critical : Critical (kernelOf f) s h g) (b_lt : b < 1) {n : Nat}
    (values : ∀ a, O (kernelOf f) s h g a → 1 - b ≤ Q Λ (iterate σ 0 Λ π₀ n) s h g a) :
    fMap (γOf T.N 1 (α₂₂ T.N m) δ b) (optimalMass (kernelOf f) (iterate σ 0 Λ π₀ n) s h g)
      ≤ optimalMass (kernelOf f) (iterate σ 0 Λ π₀ (n + 1)) s h g := by
  have value_pos : 0 < 1 - b := by grind only
  have policy := premises.policies σ n
  have visited := le_trans (premises.minimum.le s h g critical)
    (μ_le_visits premises.near.kernel policy s h g)
  rw [iterate_succ_zero]
  refine premises.near.follows.fMap_le_update policy critical premises.m_pos value_pos visited
    values ?_ σ
  have α_pos := α₂₂_pos T.one_le_N premises.m_pos
  have α_le := (le_div_iff (cast_pos T.one_le_N)).1
    (α₂₂_le_div T.one_le_N (le_of_lt premises.m_pos))
  have γ_pos := (γOf_pos_iff T.one_le_N α_pos premises.δ_range.1).2 b_lt
  have γ_eq : γOf T.N 1 (α₂₂ T.N m) δ b * ((1 - b) * α₂₂ T.N m) = T.N * δ / 2 :=
    div_mul_cancel (mul_pos value_pos α_pos)
  refine le_trans (Std.le_of_eq ?_)
    (mul_le_mul_left (mul_le_mul_right α_le (le_of_lt value_pos)) (le_of_lt γ_pos))
  clear values visited α_le
  grind only

/-- Small shortfalls at the lower horizons keep the action values within β_h. -/
theorem Q_error {n : Nat} (short : ShortfallAtMost (kernelOf f) 0 (iterate σ 0 Λ π₀ n) κ (h - 1))
    (critical : Critical (kernelOf f) s h g) (a) :
    |Q Λ (iterate σ 0 Λ π₀ n) s h g a - Qstar (kernelOf f) s h g a| ≤ β h :=
  le_trans (premises.near.follows.Qstar_error (premises.policies σ n) short critical a)
    (premises.constants.β_eq.covers_Q_error premises.δ_range.1 critical.transient critical.le_N)

/-- Then the optimal actions have values of at least 1 − b, for each b ≥ β_h. -/
theorem le_Q {n : Nat} (short : ShortfallAtMost (kernelOf f) 0 (iterate σ 0 Λ π₀ n) κ (h - 1))
    (critical : Critical (kernelOf f) s h g) (le : β h ≤ b) (a) (optimal : O (kernelOf f) s h g a) :
    1 - b ≤ Q Λ (iterate σ 0 Λ π₀ n) s h g a := by
  have error := premises.Q_error short critical a
  rw [critical.Qstar_eq, if_pos optimal, abs_le] at error
  grind only

/-- Once the shortfalls at the lower horizons are small, πₙ(O) stays above an orbit of f. -/
theorem liminf_of_lower (critical : Critical (kernelOf f) s h g)
    (lower : Eventually fun n => ShortfallAtMost (kernelOf f) 0 (iterate σ 0 Λ π₀ n) κ (h - 1)) :
    LiminfAtLeast (fun n => optimalMass (kernelOf f) (iterate σ 0 Λ π₀ n) s h g) (1 - γ h) := by
  have ⟨n₀, short⟩ := lower
  have ⟨_, β_lt, γ_pos, γ_lt⟩ := premises.range h critical.transient critical.le_N
  have le_one n := optimalMass_le_one (Λ₀ := kernelOf f) (premises.policies σ (n₀ + n)) s h g
  have attracts := fMap_attracts γ_pos γ_lt (premises.mass_pos critical σ n₀) (le_one 0)
  have shifted := attracts.liminf le_one le_rfl fun n => by
    rw [premises.constants.shared.γ_eq h critical.transient critical.le_N]
    exact premises.step critical β_lt (premises.le_Q (short _ (by omega)) critical le_rfl)
  intro e e_pos
  have ⟨n₁, above⟩ := shifted e e_pos
  refine ⟨n₀ + n₁, fun n late => ?_⟩
  simpa only [show n₀ + (n - n₀) = n by omega] using above (n - n₀) (by omega)

/-- For all large n, πₙ(O) ≥ 1 − κ_h at the critical states of each horizon up to `H`. -/
theorem eventually_short (σ) {H : Nat} (within : H ≤ T.N) :
    Eventually fun n => ShortfallAtMost (kernelOf f) 0 (iterate σ 0 Λ π₀ n) κ H := by
  induction H using Nat.strongRecOn with | _ H ih
  have each s h g (member : h ≤ H ∧ Critical (kernelOf f) s h g) :
      Eventually fun n => 1 - κ h ≤ optimalMass (kernelOf f) (iterate σ 0 Λ π₀ n) s h g := by
    have ⟨high, critical⟩ := member
    have low := critical.transient
    have liminf := premises.liminf_of_lower critical (ih (h - 1) (by omega) (by omega))
    rw [premises.constants.κ_twice low critical.le_N,
      show 1 - 2 * γ h = 1 - γ h - γ h by grind only]
    exact liminf _ (premises.range h low critical.le_N).2.2.1
  refine (Eventually.forall_states (fun _ _ _ member => member.2.le_N) each).mono fun n mass => ?_
  refine .of_mass (fun j low high => ?_) fun s h g high critical => mass s h g ⟨high, critical⟩
  have high := Nat.le_trans high within
  exact le_of_lt (premises.constants.shared.κ_range j low high (premises.range j low high).2.2.1).1

/-- The liminf of πₙ(O) is at least 1 − γ_N. -/
theorem liminf (critical : Critical (kernelOf f) s h g) (σ) :
    LiminfAtLeast (fun n => optimalMass (kernelOf f) (iterate σ 0 Λ π₀ n) s h g) (1 - γ T.N) := by
  have high := critical.le_N
  refine (premises.liminf_of_lower critical (premises.eventually_short σ (by omega))).weaken ?_
  grind only [(premises.le_last critical.transient high).2]

/-- For an error `b` above β_N, πₙ(O) ends up above the fixed point of its map f, and each iteration
does at least what that map does. -/
theorem eventually_above (above : β T.N < b) (b_lt : b < 1) (σ) :
    let γ' := γOf T.N 1 (α₂₂ T.N m) δ b
    let mass n := optimalMass (kernelOf f) (iterate σ 0 Λ π₀ n)
    Eventually fun n => ∀ s h g, Critical (kernelOf f) s h g →
      1 - γ' < mass n s h g ∧ fMap γ' (mass n s h g) ≤ mass (n + 1) s h g := by
  intro γ' mass
  have γ_lt : γ T.N < γ' := premises.constants.shared.γ_eq _ T.one_le_N (Nat.le_refl _) ▸
    γOf_lt T.one_le_N (α₂₂_pos T.one_le_N premises.m_pos) premises.δ_range.1 above b_lt
  refine Eventually.forall_states (fun _ _ _ => Critical.le_N) fun s h g critical => ?_
  have high := critical.le_N
  have β_le := le_trans (premises.le_last critical.transient high).1 (le_of_lt above)
  have close := premises.liminf critical σ ((γ' - γ T.N) / 2) (by grind only)
  refine (close.and (premises.eventually_short σ (H := h - 1) (by omega))).mono ?_
  intro n ⟨close, short⟩
  exact ⟨Std.lt_of_lt_of_le (by grind only) close,
    premises.step critical b_lt (premises.le_Q short critical β_le)⟩

end Statements.Premises27

namespace Proofs

theorem corollary_27_1 : Statements.corollary_27_1 := by
  intro T σ Λ₀ Λ π₀ m δ β γ κ premises s h g critical e e_pos
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  rw [premises.constants.κ_twice T.one_le_N (Nat.le_refl _)]
  exact (premises.liminf critical σ (e / 2) (by grind only)).mono fun _ _ => by grind only

theorem corollary_27_2 : Statements.corollary_27_2 := by
  intro T σ Λ₀ Λ π₀ m δ β γ κ premises s h g a critical
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  have high := critical.le_N
  exact Eventually.limsup <| (premises.eventually_short σ (H := h - 1) (by omega)).mono
    fun _ short =>
      le_trans (premises.Q_error short critical a) (premises.le_last critical.transient high).1

theorem corollary_27_3 : Statements.corollary_27_3 := by
  intro T σ Λ₀ Λ π₀ m δ β γ κ premises s h g critical
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  refine Eventually.limsup ((premises.eventually_short σ (Nat.le_refl _)).mono fun n short => ?_)
  exact le_trans (premises.near.follows.Vstar_error_all (premises.policies σ n) short critical.seen)
    (premises.constants.β_eq.covers_V_error premises.δ_range.1 T.one_le_N)

theorem corollary_27_4 : Statements.corollary_27_4 := by
  intro T σ Λ₀ Λ π₀ m δ β γ κ premises
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  refine Eventually.limsup ((premises.eventually_short σ (Nat.le_refl _)).mono fun n short => ?_)
  refine le_trans (premises.near.follows.Jstar_error (premises.policies σ n) short) ?_
  have covered := premises.constants.β_eq.covers_V_error premises.δ_range.1 T.one_le_N
  grind only [noise_pos T.one_le_N premises.δ_range.1]

theorem corollary_27_5 : Statements.corollary_27_5 := by
  intro T σ Λ₀ Λ π₀ m δ β γ κ premises e e_pos γ' π γ_pos γ_lt
  obtain ⟨f, rfl⟩ := premises.setting.deterministic
  have error_lt : β T.N + e < 1 :=
    (γOf_pos_iff T.one_le_N (α₂₂_pos T.one_le_N premises.m_pos) premises.δ_range.1).1 γ_pos
  have ⟨n₀, late⟩ := premises.eventually_above (by grind only) error_lt σ
  have ⟨s₁, h₁, g₁, inhabited, _⟩ := premises.minimum.attained
  have ⟨x₀, least⟩ :=
    exists_minimum_critical ⟨s₁, h₁, g₁, inhabited⟩ (optimalMass (kernelOf f) (π n₀))
  have le_one n := optimalMass_le_one (Λ₀ := kernelOf f) (premises.policies σ n)
  have ⟨s₀, h₀, g₀, critical₀, attained⟩ := least.attained
  have x₀_pos : 0 < x₀ := attained ▸ premises.mass_pos critical₀ σ n₀
  have x₀_le : x₀ ≤ 1 := attained ▸ le_one n₀ s₀ h₀ g₀
  -- The orbit starts above the fixed point, so its rate is not 0/0.
  have x₀_above : 1 - γ' < x₀ := attained ▸ (late n₀ (Nat.le_refl _) s₀ h₀ g₀ critical₀).1
  have ⟨best, nearest⟩ := Classical.axiomOfChoice fun n =>
    (premises.policies σ n).exists_nearest_optimal (Λ₀ := kernelOf f) kernelOf_isKernel
  refine ⟨best, n₀, x₀, fun n => (nearest n).1, x₀_pos, least,
    corollary_27_rate γ' x₀ γ_pos γ_lt x₀_pos x₀_le (Std.ne_of_lt x₀_above).symm, ?_⟩
  intro n s h g after critical
  have orbit := (fMap_attracts γ_pos γ_lt x₀_pos x₀_le).orbit_le (fun k => le_one (n₀ + k) s h g)
    (least.le s h g critical) (fun k => (late (n₀ + k) (by omega) s h g critical).2) (n - n₀)
  rw [Nat.add_sub_cancel' after] at orbit
  rw [(nearest n).2 s h g critical]
  clear late nearest le_one attained
  grind only

end Proofs
end Eudrl
