import Eudrl.Proofs.Errors
import Eudrl.Proofs.MapZ
import Eudrl.Proofs.Shares

/-!
# The constants of Corollaries 27 and 36

Both corollaries have β₁ = max(δ, Nδ/2), β_{h+1} = δ + κ_h + β_h and γ_h = (Nδ/2)/((c − β_h)α),
where c is 1 or (1 − ε)^N. In both, 0 < κ_h ≤ 2γ_h if γ_h is positive. So β_h increases, and γ_h
with it. If β_h vanishes with δ, it stays away from c. Then γ_h and κ_h vanish, and so does β_{h+1}.
-/

namespace Eudrl
open Statements
variable {T : Task ℝ} {N h : Nat} {α b b' c m δ ε bound : ℝ} {q β γ κ : Nat → ℝ}

/-! ## The quotient γ -/

/-- The constant γ that belongs to the error `b` of an action value `c`. -/
noncomputable def γOf (N : Nat) (c α δ b : ℝ) : ℝ := (N : ℝ) * δ / 2 / ((c - b) * α)

/-- The paper's β̃ is positive. -/
theorem noise_pos (N_pos : 1 ≤ N) (δ_pos : 0 < δ) : 0 < (N : ℝ) * δ / 2 := by
  grind [mul_pos (cast_pos N_pos) δ_pos]

section Quotient
variable (N_pos : 1 ≤ N) (α_pos : 0 < α) (δ_pos : 0 < δ)
include N_pos α_pos δ_pos

/-- The quotient is positive just if the error is less than the action value. -/
theorem γOf_pos_iff : 0 < γOf N c α δ b ↔ b < c := by
  refine ⟨fun pos => ?_, fun less => div_pos (noise_pos N_pos δ_pos) (mul_pos (by grind) α_pos)⟩
  rw [γOf, Lean.Grind.Field.div_eq_mul_inv] at pos
  have inverse := (pos_of_mul_pos pos (le_of_lt (noise_pos N_pos δ_pos))).2
  rw [Lean.Grind.Field.IsOrdered.inv_pos_iff] at inverse
  exact lt_of_mul_lt_mul α_pos (by grind only)

/-- The quotient increases with the error. -/
theorem γOf_lt (less : b < b') (below : b' < c) : γOf N c α δ b < γOf N c α δ b' := by
  rw [γOf, γOf, div_lt_div_iff (mul_pos (by grind) α_pos) (mul_pos (by grind) α_pos)]
  exact mul_lt_mul_left (mul_lt_mul_right (by grind) α_pos) (noise_pos N_pos δ_pos)

end Quotient

/-- At a fixed error, the quotient tends to 0 with δ. Here α may depend on δ. -/
theorem γOf_tends {A : ℝ → ℝ} (limit : Tends .atZero A α) (α_pos : 0 < α) (below : b < c) :
    Tends .atZero (fun δ => γOf N c (A δ) δ b) 0 := by
  refine ((((Tends.const _).mul Tends.atZero).div_const 2).div ((Tends.const _).mul limit)
    (mul_pos (by grind) α_pos)).to ?_
  simp only [Lean.Grind.Field.div_eq_mul_inv, Lean.Grind.Semiring.mul_zero,
    Lean.Grind.Semiring.zero_mul]

/-- It does so uniformly in the errors that stay away from the action value. -/
theorem γOf_small {A : ℝ → ℝ} (N_pos : 1 ≤ N) (limit : Tends .atZero A α) (α_pos : 0 < α)
    (below : b' < c) (bound_pos : 0 < bound) :
    ForSmall fun δ => ∀ b, b < b' → 0 < γOf N c (A δ) δ b ∧ γOf N c (A δ) δ b < bound :=
  (ForSmall.and (limit.gt α_pos) ((γOf_tends (N := N) limit α_pos below).lt bound_pos)).mono
    fun _ δ_pos ⟨A_pos, small⟩ _ less =>
      ⟨(γOf_pos_iff N_pos A_pos δ_pos).2 (Std.lt_trans less below),
        Std.lt_trans (γOf_lt N_pos A_pos δ_pos less below) small⟩

/-! ## What the two corollaries share -/

/-- The recursion has a solution, however κ_h depends on β_h. -/
theorem exists_recursionOfβ (N : Nat) (δ : ℝ) (K : Nat → ℝ → ℝ) :
    ∃ β, RecursionOfβ N δ β fun h => K h (β h) := by
  let shifted (j : Nat) : ℝ := j.rec (larger δ ((N : ℝ) * δ / 2)) fun i b => δ + K (i + 1) b + b
  exact ⟨fun h => shifted (h - 1), rfl, fun | _ + 1, _, _ => rfl⟩

/-- The constant β_h covers the error of an action value, given shortfalls of at most 2κ. -/
theorem Statements.RecursionOfβ.covers_Q_error (recursion : RecursionOfβ N δ β κ)
    (δ_pos : 0 < δ) (low : 1 ≤ h) (high : h ≤ N) : δ / 2 + errorBound (δ / 2) κ (h - 1) ≤ β h := by
  induction low with
  | refl =>
    rw [Nat.sub_self, errorBound_zero, recursion.first, larger]
    split <;> grind only
  | @step h low ih =>
    have before := ih (by omega)
    have step := errorBound_succ (η := δ / 2) (Γ := κ) (h - 1)
    rw [Nat.sub_add_cancel low] at step
    rw [recursion.next h low high, Nat.succ_sub_one, step]
    clear ih step
    grind only

/-- The sum β_N + κ_N covers the error of a value. -/
theorem Statements.RecursionOfβ.covers_V_error (recursion : RecursionOfβ N δ β κ)
    (δ_pos : 0 < δ) (N_pos : 1 ≤ N) : errorBound (δ / 2) κ N ≤ β N + κ N := by
  have lower := recursion.covers_Q_error δ_pos N_pos (Nat.le_refl _)
  have step := errorBound_succ (η := δ / 2) (Γ := κ) (N - 1)
  rw [Nat.sub_add_cancel N_pos] at step
  grind only

/-- The constants of either corollary. -/
structure Constants (N : Nat) (c α δ : ℝ) (β γ κ : Nat → ℝ) : Prop where
  β_eq : RecursionOfβ N δ β κ
  γ_eq : ∀ h, 1 ≤ h → h ≤ N → γ h = γOf N c α δ (β h)
  κ_range : ∀ h, 1 ≤ h → h ≤ N → 0 < γ h → 0 < κ h ∧ κ h ≤ 2 * γ h

/-- Where γ is positive, β and γ increase. -/
theorem Constants.increase (constants : Constants N c α δ β γ κ) (α_pos : 0 < α) (δ_pos : 0 < δ)
    (low : 1 ≤ h) (high : h < N) (γ_pos : 0 < γ h) (next_pos : 0 < γ (h + 1)) :
    β h < β (h + 1) ∧ γ h < γ (h + 1) := by
  have N_pos : 1 ≤ N := by omega
  have β_lt : β h < β (h + 1) := by
    have κ_pos := (constants.κ_range h low (by omega) γ_pos).1
    rw [constants.β_eq.next h low high]
    grind only
  rw [constants.γ_eq (h + 1) (by omega) high] at next_pos ⊢
  rw [constants.γ_eq h low (by omega)]
  exact ⟨β_lt, γOf_lt N_pos α_pos δ_pos β_lt ((γOf_pos_iff N_pos α_pos δ_pos).1 next_pos)⟩

/-- The constants of one horizon are positive, and they and their sum with β̃ are below `bound`. -/
structure SmallConstants (N : Nat) (δ β γ κ bound : ℝ) : Prop where
  β_range : 0 < β ∧ β < bound
  γ_range : 0 < γ ∧ γ < bound
  κ_range : 0 < κ ∧ κ < bound
  total_range : 0 < (N : ℝ) * δ / 2 + β + κ ∧ (N : ℝ) * δ / 2 + β + κ < bound

/-- A number between 0 and a bound has an absolute value below the bound. -/
theorem abs_lt_of_range (range : 0 < b ∧ b < bound) : |b| < bound :=
  (abs_of_nonneg (le_of_lt range.1)).symm ▸ range.2

section Small
variable {A : ℝ → ℝ} (limit : Tends .atZero A α) (α_pos : 0 < α) (c_pos : 0 < c)
include limit α_pos c_pos

/-- If β_h vanishes with δ, so do the other constants of its horizon. -/
theorem Constants.small_of_β (low : 1 ≤ h) (high : h ≤ N)
    (vanishes : ∀ d, 0 < d →
      ForSmall fun δ => ∀ β γ κ, Constants N c (A δ) δ β γ κ → 0 < β h ∧ β h < d)
    (bound_pos : 0 < bound) :
    ForSmall fun δ => ∀ β γ κ, Constants N c (A δ) δ β γ κ →
      SmallConstants N δ (β h) (γ h) (κ h) bound := by
  have N_pos : 1 ≤ N := by omega
  have quarter : 0 < bound / 4 := by grind only
  have half : 0 < c / 2 ∧ c / 2 < c := by grind only
  refine (((vanishes _ quarter).and (vanishes _ half.1)).and
    ((γOf_small N_pos limit α_pos half.2 quarter).and (ForSmall.mul_le N quarter))).mono ?_
  intro δ δ_pos ⟨⟨β_small, β_away⟩, γ_small, noise_small⟩ β γ κ constants
  replace β_small := β_small β γ κ constants
  replace γ_small := γ_small _ (β_away β γ κ constants).2
  rw [← constants.γ_eq h low high] at γ_small
  have κ_small := constants.κ_range h low high γ_small.1
  have noise := noise_pos N_pos δ_pos
  clear vanishes β_away half
  constructor <;> grind only

/-- The constant β_h vanishes with δ, by induction on the horizon. -/
theorem Constants.β_small (low : 1 ≤ h) (high : h ≤ N) (d : ℝ) (d_pos : 0 < d) :
    ForSmall fun δ => ∀ β γ κ, Constants N c (A δ) δ β γ κ → 0 < β h ∧ β h < d := by
  induction low generalizing d with
  | refl =>
    refine ((ForSmall.lt d_pos).and (ForSmall.mul_le N d_pos)).mono ?_
    intro δ δ_pos small β γ κ constants
    rw [constants.β_eq.first, larger]
    split <;> grind only
  | @step h low ih =>
    have third : 0 < d / 3 := by grind only
    have within : h ≤ N := by omega
    refine ((ForSmall.lt third).and
      (small_of_β limit α_pos c_pos low within (ih within) third)).mono ?_
    intro δ δ_pos ⟨δ_small, before⟩ β γ κ constants
    have ⟨β_small, _, κ_small, _⟩ := before β γ κ constants
    rw [constants.β_eq.next h low high]
    clear ih before
    grind only

/-- All the constants are positive for small δ, and vanish with it. -/
theorem Constants.small (N : Nat) (bound_pos : 0 < bound) :
    ForSmall fun δ => ∀ β γ κ, Constants N c (A δ) δ β γ κ → ∀ h, 1 ≤ h → h ≤ N →
      SmallConstants N δ (β h) (γ h) (κ h) bound := by
  have each h (member : h ∈ horizons N) :=
    have ⟨low, high⟩ := mem_horizons.1 member
    small_of_β limit α_pos c_pos low high (β_small limit α_pos c_pos low high) bound_pos
  exact (ForSmall.forall_mem each).mono fun _ _ all β γ κ constants h low high =>
    all h (mem_horizons.2 ⟨low, high⟩) β γ κ constants

end Small

/-! ## Corollary 27 -/

/-- In Corollary 27, κ_h is 2γ_h. -/
theorem Statements.Constants27.κ_twice (constants : Constants27 N α δ β γ κ) (low : 1 ≤ h)
    (high : h ≤ N) : κ h = 2 * γ h := by
  rw [constants.κ_eq h low high]
  grind only

/-- The constants of Corollary 27 are the shared ones with c = 1. -/
theorem Statements.Constants27.shared (constants : Constants27 N α δ β γ κ) :
    Constants N 1 α δ β γ κ :=
  ⟨constants.β_eq, constants.γ_eq, fun _ low high _ => by
    grind only [constants.κ_twice low high]⟩

/-- For all small δ, the constants of Corollary 27 exist, are in range, and are below any bound. -/
theorem exists_constants27 (N : Nat) (α_pos : 0 < α) (bound_pos : 0 < bound) :
    ForSmall fun δ => ∃ β γ κ, Constants27 N α δ β γ κ
      ∧ (∀ h, 1 ≤ h → h ≤ N → 0 < β h ∧ β h < 1 ∧ 0 < γ h ∧ γ h < 1)
      ∧ ∀ h, 1 ≤ h → h ≤ N → SmallConstants N δ (β h) (γ h) (κ h) bound := by
  have small {bound} := Constants.small (bound := bound) (.const α) α_pos zero_lt_one N
  refine ((small zero_lt_one).and (small bound_pos)).mono fun δ _ ⟨below_one, below_bound⟩ => ?_
  have ⟨β, recursion⟩ := exists_recursionOfβ N δ fun _ b => 2 * (1 - (1 - γOf N 1 α δ b))
  have constants : Constants27 N α δ β (fun h => γOf N 1 α δ (β h)) _ :=
    ⟨recursion, fun _ _ _ => rfl, fun _ _ _ => rfl⟩
  refine ⟨_, _, _, constants, fun h low high => ?_, below_bound _ _ _ constants.shared⟩
  have ⟨β_range, γ_range, _, _⟩ := below_one _ _ _ constants.shared h low high
  exact ⟨β_range.1, β_range.2, γ_range⟩

namespace Statements.Premises27
variable {Λ₀ Λ : Kernel T} {π₀ : Policy T} (premises : Premises27 Λ₀ Λ π₀ m δ β γ κ)
include premises

/-- The critical states are initial, so the least μ̄ on them is positive. -/
theorem m_pos : 0 < m := premises.minimum.pos premises.covered

/-- The three constants increase with the horizon. -/
theorem increase (low : 1 ≤ h) (high : h < T.N) :
    β h < β (h + 1) ∧ γ h < γ (h + 1) ∧ κ h < κ (h + 1) := by
  have ⟨β_lt, γ_lt⟩ := premises.constants.shared.increase (α₂₂_pos T.one_le_N premises.m_pos)
    premises.δ_range.1 low high (premises.range h low (by omega)).2.2.1
    (premises.range (h + 1) (by omega) high).2.2.1
  rw [premises.constants.κ_twice low (by omega), premises.constants.κ_twice (by omega) high]
  exact ⟨β_lt, γ_lt, by grind only⟩

end Statements.Premises27

theorem Proofs.corollary_27_constants : Statements.corollary_27_constants := by
  refine ⟨fun _ _ _ _ _ _ _ _ _ premises _ => premises.increase, ?_⟩
  intro N α e bound α_pos _ e_lt bound_pos
  by_cases N_pos : 1 ≤ N
  · have small {bound} := Constants.small (bound := bound) (.const α) α_pos zero_lt_one N
    have room : 0 < (1 - e) / 2 ∧ (1 + e) / 2 < 1 := by grind only
    refine (((small bound_pos).and (small room.1)).and
      (γOf_small N_pos (.const α) α_pos room.2 bound_pos)).mono ?_
    intro δ _ ⟨⟨below_bound, away⟩, rate⟩ β γ κ constants h low high
    have ⟨β_range, γ_range, κ_range, total⟩ := below_bound β γ κ constants.shared h low high
    have β_away := (away β γ κ constants.shared h low high).β_range.2
    refine ⟨abs_lt_of_range β_range, abs_lt_of_range γ_range, abs_lt_of_range κ_range,
      abs_lt_of_range total, abs_lt_of_range (rate (β h + e) ?_)⟩
    clear small below_bound away rate total
    grind only
  · exact .of_forall fun _ _ _ _ _ _ _ _ _ => by omega

/-! ## Corollary 36 -/

/-- It is continuous in δ at 0. -/
theorem α₄₂_tends_atZero (T : Task ℝ) (m ε : ℝ) :
    Tends .atZero (α₄₂ T m · ε) (α₄₂ T m 0 ε) :=
  (Tends.const _).mul (((Tends.const 1).sub (Tends.atZero.div_const 2)).pow _)

/-- With fewer optimal actions, the fixed point of z is further from the ceiling. -/
theorem ZParameters.gap_le {γ q q' : ℝ} (valid : ZParameters γ ε q) (fewer : ZParameters γ ε q')
    (le : q' ≤ q) : ceiling ε q - xStar γ ε q ≤ ceiling ε q' - xStar γ ε q' := by
  have lower : xStar γ ε q' ≤ xStar γ ε q := Std.not_lt.1 fun above => by
    have falls := valid.falls above
    have fixed := fewer.is_fixed
    have floors := mul_le_mul_left le (le_of_lt valid.ε_pos)
    rw [zMap_eq] at falls fixed
    grind only
  rw [valid.gap_eq, fewer.gap_eq, div_le_div_iff (valid.divisor_pos (le_of_lt valid.xStar_pos))
    (valid.divisor_pos (le_of_lt fewer.xStar_pos))]
  exact mul_le_mul_left (by grind only) (le_of_lt valid.numerator_pos)

section Regularised
variable (ε_pos : 0 < ε) (ε_lt : ε < 1)
include ε_pos ε_lt

/-- The constants of Corollary 36 are the shared ones with c = (1 − ε)^N. -/
theorem Statements.Constants36.shared (constants : Constants36 N α δ ε q β γ κ) :
    Constants N ((1 - ε) ^ N) α δ β γ κ := by
  refine ⟨constants.β_eq, constants.γ_eq, fun h low high γ_pos => ?_⟩
  have valid : ZParameters (γ h) ε (q h) :=
    ⟨γ_pos, ε_pos, ε_lt, (constants.q_range h).1, (constants.q_range h).2⟩
  rw [constants.κ_eq h low high]
  grind only [valid.xStar_lt_ceiling, valid.gap_lt]

/-- The constants of Corollary 36 are positive for small δ, and vanish with it. -/
theorem constants36_small (T : Task ℝ) (m_pos : 0 < m) (bound_pos : 0 < bound) :
    ForSmall fun δ => ∀ q β γ κ, Constants36 T.N (α₄₂ T m δ ε) δ ε q β γ κ →
      ∀ h, 1 ≤ h → h ≤ T.N → SmallConstants T.N δ (β h) (γ h) (κ h) bound :=
  (Constants.small (α₄₂_tends_atZero T m ε) (T.α₄₂_pos m_pos (by grind only) ε_pos)
    (pow_pos (a := 1 - ε) (by grind only) T.N) T.N bound_pos).mono
      fun _ _ small _ β γ κ constants => small β γ κ (constants.shared ε_pos ε_lt)

/-- For all small δ, the constants of Corollary 36 exist and are in range. -/
theorem exists_constants36 (T : Task ℝ) (m_pos : 0 < m) (q_range : ∀ h, 0 < q h ∧ q h ≤ 1) :
    ForSmall fun δ => ∃ β γ κ, Constants36 T.N (α₄₂ T m δ ε) δ ε q β γ κ
      ∧ ∀ h, 1 ≤ h → h ≤ T.N → 0 < β h ∧ β h < 1 ∧ 0 < γ h ∧ γ h + ε < 1 := by
  refine (constants36_small ε_pos ε_lt T m_pos (bound := 1 - ε) (by grind only)).mono ?_
  intro δ _ small
  let quotient := γOf T.N ((1 - ε) ^ T.N) (α₄₂ T m δ ε) δ
  have ⟨β, recursion⟩ := exists_recursionOfβ T.N δ fun h b =>
    2 * (ceiling ε (q h) - xStar (quotient b) ε (q h))
  have constants : Constants36 T.N (α₄₂ T m δ ε) δ ε q β (fun h => quotient (β h)) _ :=
    ⟨q_range, recursion, fun _ _ _ => rfl, fun _ _ _ => rfl⟩
  refine ⟨_, _, _, constants, fun h low high => ?_⟩
  have ⟨β_range, γ_range, _, _⟩ := small _ _ _ _ constants h low high
  clear small q_range recursion constants
  generalize quotient (β h) = γ at *
  grind only

end Regularised

/-- In Corollary 36, β_h and γ_h increase with the horizon. So does κ_h, unless M grows. -/
theorem Statements.Premises36.increase {Λ₀ Λ : Kernel T} {π₀ : Policy T}
    (premises : Premises36 Λ₀ Λ π₀ m δ ε q β γ κ) (low : 1 ≤ h) (high : h < T.N) :
    β h < β (h + 1) ∧ γ h < γ (h + 1) ∧ (q (h + 1) ≤ q h → κ h < κ (h + 1)) := by
  have ⟨ε_pos, ε_lt⟩ := premises.ε_range
  have ⟨δ_pos, δ_lt⟩ := premises.δ_range
  have constants := premises.constants
  have γ_pos := (premises.range h low (by omega)).2.2.1
  have next_pos := (premises.range (h + 1) (by omega) high).2.2.1
  have ⟨β_lt, γ_lt⟩ := (constants.shared ε_pos ε_lt).increase
    (T.α₄₂_pos premises.minimum.initial_pos (by grind only) ε_pos) δ_pos low high γ_pos next_pos
  refine ⟨β_lt, γ_lt, fun fewer => ?_⟩
  have valid j : ZParameters (γ h) ε (q j) :=
    ⟨γ_pos, ε_pos, ε_lt, (constants.q_range j).1, (constants.q_range j).2⟩
  have by_share := (valid h).gap_le (valid (h + 1)) fewer
  have by_γ := (valid (h + 1)).xStar_lt γ_lt
  rw [constants.κ_eq h low (by omega), constants.κ_eq (h + 1) (by omega) high]
  clear valid
  grind only

theorem Proofs.corollary_36_constants : Statements.corollary_36_constants := by
  refine ⟨fun _ _ _ _ _ _ _ _ _ _ _ premises _ => premises.increase, ?_⟩
  intro T m ε m_pos ε_pos ε_lt
  refine ⟨fun bound bound_pos => (constants36_small ε_pos ε_lt T m_pos bound_pos).mono ?_,
    fun _ => γOf_tends (α₄₂_tends_atZero T m ε) (T.α₄₂_pos m_pos (by grind only) ε_pos)⟩
  intro δ _ small q β γ κ constants h low high
  have ⟨β_range, γ_range, κ_range, total⟩ := small q β γ κ constants h low high
  exact ⟨abs_lt_of_range β_range, abs_lt_of_range γ_range, abs_lt_of_range κ_range,
    abs_lt_of_range total⟩

end Eudrl
