import Eudrl.Proofs.Errors
import Eudrl.Proofs.FlowTheorem

/-!
# The constants of the flow theorem, and the rate

An episode has at most N(N + 1)/2 segments, and the first step of each strays with a probability of
at most δ/2. A path of λ₀ keeps the factor (1 − ε)(1 − δ/2) at each step. So one iteration takes a
value that is at least `floor` to within A(δ + ε) of 1. If that error is at most 1/2, the value is
above the floor again, and so on for ever. Otherwise 2A(δ + ε) exceeds every difference of values.
At a command that λ₀ cannot solve, success needs a stray step.
-/

namespace Eudrl
open Lean.Grind Statements
variable {T : Task ℝ} {σ : Space} {f : T.State → T.Action → T.State} {Λ : Kernel T} {π : Policy T}
  {δ ε η : ℝ} {s : T.State} {h : Nat} {g : T.Goal}

/-! ## The constants -/

/-- The chance to stray and then succeed is at most the chance to stray. -/
theorem Follows.stray_le (follows : Follows f η Λ) {value : T.State → ℝ}
    (le_one : ∀ t, value t ≤ 1) (s a) :
    (∑ t, if t = f s a then 0 else Λ s a t * value t) ≤ η := by
  have mean := (follows.kernel s a).mean_le_term_add le_one (f s a)
  have stays := follows.stays s a
  rw [sum_eq_term_add_others _ (f s a)] at mean
  clear le_one
  grind

/-- Each horizon h ≥ l adds at most η to the stray counts of the length `l`. -/
theorem Follows.numStray_le (follows : Follows f η Λ) (policy : IsPolicy π) (l : Nat) :
    ∑ s, ∑ a, numStray σ f Λ π s l g a ≤ ∑ h ∈ horizons T.N, if l ≤ h then η else 0 := by
  have kernel := follows.kernel
  simp only [numStray, sum_counted, sum_mul_left]
  refine le_trans (counted_le fun h c => sum_le_sum fun s _ => mul_le_mul_left
    ((policy s h c).mean_le (follows.stray_le (fun _ => reach_le_one kernel policy ..) s))
    (visits_nonneg kernel policy s h c)) (sum_le_sum fun h transient => ?_)
  split
  next =>
    have total := mul_le_mul_right
      (visits_total_le_one kernel policy (mem_horizons.1 transient).1) follows.nonneg
    rw [sum_swap, Semiring.one_mul] at total
    simp only [← sum_mul_right] at total
    refine le_trans (sum_le_sum fun c _ => ?_) total
    split
    · exact le_rfl
    · exact sum_nonneg fun s _ => mul_nonneg (visits_nonneg kernel policy ..) follows.nonneg
  next too_long =>
    rw [sum_eq_zero fun c _ => if_neg fun held => too_long (Space.le_of_holds held)]
    exact le_rfl

/-- The stray count is at most η for each of the N(N + 1)/2 places of a segment. -/
theorem Follows.strayCount_le (follows : Follows f η Λ) (policy : IsPolicy π) :
    strayCount σ f Λ π g ≤ (T.N : ℝ) * (T.N + 1 : ℝ) / 2 * η := by
  have lengths (h N : Nat) : (∑ l ∈ horizons N, if l ≤ h then η else 0) = (min N h : Nat) * η := by
    induction N with
    | zero =>
      rw [Nat.zero_min, cast_zero, Semiring.zero_mul]
      rfl
    | succ N ih =>
      rw [sum_horizons_succ, ih]
      split
      · rw [show min (N + 1) h = min N h + 1 by omega, cast_succ, Semiring.right_distrib,
          Semiring.one_mul]
      · rw [show min (N + 1) h = min N h by omega, Semiring.add_zero]
  refine le_trans (sum_le_sum fun l _ => follows.numStray_le (σ := σ) (g := g) policy l) ?_
  rw [sum_swap, ← sum_horizons_cast, ← sum_mul_right]
  refine sum_le_sum fun h _ => ?_
  rw [lengths]
  exact mul_le_mul_right (cast_le (Nat.min_le_right ..)) follows.nonneg

/-- Each step of a path keeps at least the factor (1 − ε)(1 − η). -/
theorem Follows.pow_le_path (follows : Follows f η Λ) (η_le_one : η ≤ 1) (ε_le_one : ε ≤ 1) {w : ℝ}
    (path : Solves f Λ ε g h s w) : ((1 - ε) * (1 - η)) ^ h ≤ w := by
  have kept : 0 ≤ 1 - ε := OrderedAdd.sub_nonneg_iff.2 ε_le_one
  have factor_nonneg := mul_nonneg kept (OrderedAdd.sub_nonneg_iff.2 η_le_one)
  induction path with
  | arrived => exact (pow_zero ((1 - ε) * (1 - η))).symm ▸ le_rfl
  | step a _ ih =>
    rw [pow_succ, CommSemiring.mul_comm (_ ^ _)]
    exact mul_le_mul (mul_le_mul_left (follows.stays ..) kept) ih factor_nonneg
      (pow_nonneg factor_nonneg _)

theorem Proofs.flow_constants : Statements.flow_constants :=
  fun _ _ _ _ _ _ near δ_le_two _ ε_le_one _ =>
    ⟨fun _ => near.follows.strayCount_le,
      fun _ _ _ => near.follows.pow_le_path (by grind) ε_le_one⟩

/-! ## The rate -/

/-- To first order, a path of at most N steps loses N(δ + ε). -/
theorem linear_le_path (near : U δ (kernelOf f) Λ) (ε_nonneg : 0 ≤ ε) (small : δ + ε ≤ 1)
    (bounded : h ≤ T.N) {w : ℝ} (path : Solves f Λ ε g h s w) : 1 - T.N * (δ + ε) ≤ w := by
  have δ_pos := near.pos
  have cross := mul_nonneg ε_nonneg (le_of_lt δ_pos)
  have kept : 0 ≤ 1 - (δ + ε) := OrderedAdd.sub_nonneg_iff.2 small
  refine le_trans ?_ (near.follows.pow_le_path (by grind) (by grind) path)
  refine le_trans (bernoulli (by grind) small T.N) ?_
  exact le_trans (pow_antitone kept (by grind) bounded) (pow_le_pow kept (by grind) h)

/-- One iteration takes μ̄V ≥ `weight` to a value within (N + c/weight)(δ + ε) of 1. -/
theorem next_value_near_one (near : U δ (kernelOf f) Λ) (policy : IsPolicy π) (ε_nonneg : 0 ≤ ε)
    (small : δ + ε ≤ 1) (initial : Initial T s h g) {weight : ℝ} (weight_pos : 0 < weight)
    (heavy : weight ≤ T.μ s h g * V Λ π s h g) :
    1 - (T.N + (T.N : ℝ) * (T.N + 1 : ℝ) / 2 / weight) * (δ + ε)
      ≤ V Λ (regularise ε (update σ Λ π)) s h g := by
  have δ_pos := near.pos
  have fails := failure_nonneg (σ := σ) (f := f) (g := g) near.kernel policy s h
  have follows : Follows f (δ + ε) Λ :=
    ⟨near.kernel, fun s a => le_trans (by grind) (near.follows.stays s a)⟩
  have flow := le_trans (mul_le_mul_right heavy fails)
    (le_trans (flow_term_le near.kernel policy initial) (follows.strayCount_le policy))
  rw [CommSemiring.mul_comm, ← le_div_iff weight_pos] at flow
  have cross := mul_nonneg (mul_nonneg (cast_nonneg T.N) follows.nonneg) fails
  refine le_trans ?_ (next_value near.kernel policy ⟨ε_nonneg, by grind⟩
    fun _ => linear_le_path near ε_nonneg small (T.μ_support s h g initial).2)
  generalize (T.N : ℝ) * (T.N + 1 : ℝ) / 2 = c at *
  simp only [Field.div_eq_mul_inv] at flow ⊢
  generalize weight⁻¹ = inverse at *
  clear heavy
  grind

/-- The rate at a solvable command. The floor is needed only where δ ≤ 1. -/
theorem solvable_rate (T : Task ℝ) {floor : ℝ} (floor_pos : 0 < floor) :
    ∃ C : ℝ, T.N ≤ C ∧ ∀ σ f (Λ : Kernel T) π₀ δ ε s h g, IsPolicy π₀ → U δ (kernelOf f) Λ →
      0 ≤ ε → ε ≤ 1 → Initial T s h g → (δ ≤ 1 → floor ≤ V Λ π₀ s h g) →
      ∀ n, 1 - C * (δ + ε) ≤ V Λ (iterate σ ε Λ π₀ (n + 1)) s h g := by
  have ⟨m, minimum⟩ := exists_minimum_initial T
  have ⟨level, level_pos, le_floor, le_half⟩ :=
    exists_pos_le_both floor_pos (show (0 : ℝ) < 1 / 2 by grind)
  have weight_pos := mul_pos minimum.initial_pos level_pos
  have one_le_N := one_le_cast (K := ℝ) T.one_le_N
  obtain ⟨A, A_eq, N_le⟩ :
      ∃ A, A = T.N + (T.N : ℝ) * (T.N + 1 : ℝ) / 2 / (m * level) ∧ (T.N : ℝ) ≤ A := by
    have := div_nonneg (sum_nonneg (list := horizons T.N) fun h _ => cast_nonneg h)
      (le_of_lt weight_pos)
    rw [sum_horizons_cast] at this
    generalize (T.N : ℝ) * (T.N + 1 : ℝ) / 2 / (m * level) = rest at *
    exact ⟨_, rfl, by grind⟩
  refine ⟨2 * A, by clear A_eq; grind, ?_⟩
  intro σ f Λ π₀ δ ε s h g policy near ε_nonneg ε_le_one initial start n
  have policies := iterate_isPolicy near.kernel policy ε_nonneg ε_le_one σ
  have next (small : δ + ε ≤ 1) (n) (above : level ≤ V Λ (iterate σ ε Λ π₀ n) s h g) :
      1 - A * (δ + ε) ≤ V Λ (iterate σ ε Λ π₀ (n + 1)) s h g :=
    A_eq ▸ next_value_near_one near (policies n) ε_nonneg small initial weight_pos
      (mul_le_mul (minimum.le s h g initial) above (le_of_lt minimum.initial_pos)
        (le_of_lt level_pos))
  have δ_pos := near.pos
  clear A_eq weight_pos
  have error_large := mul_le_mul_right (le_trans one_le_N N_le) (show 0 ≤ δ + ε by grind only)
  rw [Semiring.mul_assoc]
  generalize A * (δ + ε) = error at *
  by_cases small : error ≤ 1 / 2
  · have ⟨δ_small, sum_small, renewed, doubled⟩ :
        δ ≤ 1 ∧ δ + ε ≤ 1 ∧ level ≤ 1 - error ∧ 1 - 2 * error ≤ 1 - error := by
      clear next policies start
      grind
    refine le_trans doubled (next sum_small n ?_)
    induction n with
    | zero => exact le_trans le_floor (start δ_small)
    | succ n ih => exact le_trans renewed (next sum_small n ih)
  · refine le_trans ?_ (V_nonneg near.kernel (policies _) s h g)
    clear next policies start
    grind

/-- The rate of the objective. The floor is needed only where δ ≤ 1. -/
theorem objective_rate (σ : Space) (f : T.State → T.Action → T.State) {floor : ℝ}
    (floor_pos : 0 < floor) :
    ∃ C, ∀ π₀ δ ε Λ, IsPolicy π₀ → U δ (kernelOf f) Λ → 0 ≤ ε → ε ≤ 1 →
      (∀ s h g, Initial T s h g → Solvable f g h s → δ ≤ 1 → floor ≤ V Λ π₀ s h g) →
      ∀ n, 1 ≤ n → |J Λ (iterate σ ε Λ π₀ n) - Jstar (kernelOf f)| ≤ C * (δ + ε) := by
  have ⟨C, N_le, rate⟩ := solvable_rate T floor_pos
  refine ⟨C, fun π₀ δ ε Λ policy near ε_nonneg ε_le_one start n later => ?_⟩
  obtain ⟨n, rfl⟩ := Nat.exists_eq_add_one.2 later
  refine initial_mean_error fun s h g initial => ?_
  have current := iterate_isPolicy near.kernel policy ε_nonneg ε_le_one σ (n + 1)
  have nonneg := V_nonneg near.kernel current s h g
  have le_one := V_le_one near.kernel current s h g
  have δ_pos := near.pos
  have stray_small : (h : ℝ) * (δ / 2) ≤ C * (δ + ε) :=
    mul_le_mul (le_trans (cast_le (T.μ_support s h g initial).2) N_le) (by grind only)
      (cast_nonneg h) near.follows.nonneg
  rw [Vstar_kernelOf, abs_le]
  split
  next solvable =>
    have lower := rate σ f Λ π₀ δ ε s h g policy near ε_nonneg ε_le_one initial
      (start s h g initial solvable) n
    clear rate start stray_small
    generalize C * (δ + ε) = error at *
    grind
  next unsolvable =>
    have upper : V Λ _ s h g ≤ _ :=
      le_trans (near.follows.reach_le current g h unsolvable) stray_small
    clear rate start stray_small
    generalize C * (δ + ε) = error at *
    grind

/-- Within U₁(λ₀), a positive policy has a floor at the solvable initial commands. -/
theorem IsPositive.exists_value_floor (positive : IsPositive π) (f : T.State → T.Action → T.State) :
    ∃ floor, 0 < floor ∧ ∀ s h g, Initial T s h g ∧ Solvable f g h s →
      ∀ Λ, U 1 (kernelOf f) Λ → floor ≤ V Λ π s h g := by
  refine (ForSmall.forall_states (fun s h g both => (T.μ_support s h g both.1).2) ?_).exists
  intro s h g ⟨_, solvable⟩
  have factor_pos : (0 : ℝ) < (1 - 0) * (1 - 1 / 2) := by grind
  refine (ForSmall.le (mul_pos (pow_pos factor_pos h) (solvable.reach_pos positive g h))).mono ?_
  intro floor _ small Λ near
  rw [← Semiring.one_mul (V ..)]
  exact le_trans small <| value_along_paths (ε := 0) near.kernel positive.policy positive.policy
    zero_le_one (fun _ _ _ => by grind only) zero_le_one fun w path =>
      (Semiring.one_mul w).symm ▸ near.follows.pow_le_path (by grind only) zero_le_one path

theorem Proofs.flow_rate : Statements.flow_rate := by
  rintro T σ Λ₀ ⟨f, rfl⟩
  refine ⟨fun floor floor_pos => ?_, fun π₀ positive => ?_⟩
  · have ⟨C, rate⟩ := objective_rate σ f floor_pos
    refine ⟨C, fun π₀ δ ε Λ policy near ε_nonneg ε_le_one start => ?_⟩
    refine rate π₀ δ ε Λ policy near ε_nonneg ε_le_one fun s h g initial solvable _ => ?_
    exact start s h g initial (by rw [Vstar_kernelOf, if_pos solvable])
  · have ⟨floor, floor_pos, start⟩ := positive.exists_value_floor f
    have ⟨C, rate⟩ := objective_rate σ f floor_pos
    refine ⟨C, fun δ ε Λ near ε_nonneg ε_le_one => ?_⟩
    exact rate π₀ δ ε Λ positive.policy near ε_nonneg ε_le_one fun s h g initial solvable small =>
      start s h g ⟨initial, solvable⟩ Λ (near.mono small)

end Eudrl
