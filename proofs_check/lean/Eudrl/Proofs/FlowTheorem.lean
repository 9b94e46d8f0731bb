import Eudrl.Proofs.Analysis
import Eudrl.Proofs.Flow

/-!
# The flow theorem

The next iterate follows each path of λ₀ at least k times as often as the update does under λ₀, so
its value is at least kV°. With one term of the flow lemma, the values of a command therefore obey
v' ≥ k(1 − b/v), which is v(v₊ − v') ≤ v₋(v₊ − v). Above v₋, the gap to v₊ shrinks by a fixed
factor. For a set of commands, k is eventually little more than `ratio` times the value, and the
whole flow lemma applies.
-/

namespace Eudrl
open Lean.Grind Statements
variable {T : Task ℝ} {σ : Space} {f : T.State → T.Action → T.State} {Λ : Kernel T}
  {π π' : Policy T} {ε : ℝ} {g : T.Goal}

/-! ## One iteration -/

/-- If π' ≥ (1 − ε)π, then π' keeps under λ the share k of the value that π has under λ₀. The factor
`sofar` is the product along the steps that are already made. -/
theorem value_along_paths (kernel : IsKernel Λ) (policy : IsPolicy π) (policy' : IsPolicy π')
    (ε_le_one : ε ≤ 1) (dominates : ∀ s h a, (1 - ε) * π s h g a ≤ π' s h g a) {k sofar : ℝ}
    {h : Nat} {s : T.State} (nonneg : 0 ≤ sofar)
    (paths : ∀ w, Solves f Λ ε g h s w → k ≤ sofar * w) :
    k * V (kernelOf f) π s h g ≤ sofar * V Λ π' s h g := by
  induction h generalizing s sofar with
  | zero =>
    rw [V_zero, V_zero]
    split
    next arrived => exact (Semiring.mul_one k).symm ▸ paths 1 (.arrived arrived)
    next => simp only [Semiring.mul_zero, le_rfl]
  | succ h ih =>
    rw [V_succ, V_succ, ← sum_mul_left, ← sum_mul_left]
    refine sum_le_sum fun a _ => ?_
    have kept : 0 ≤ 1 - ε := OrderedAdd.sub_nonneg_iff.2 ε_le_one
    have moves := (kernel s a).nonneg (f s a)
    have plays := (policy s (h + 1) g).nonneg a
    have later := ih (s := f s a) (mul_nonneg nonneg (mul_nonneg kept moves)) fun w path =>
      Semiring.mul_assoc sofar _ w ▸ paths _ (.step a path)
    have first := mul_le_mul (dominates s (h + 1) a)
      ((kernel s a).term_le_mean (V_nonneg kernel policy' · h g) (f s a)) (mul_nonneg kept plays)
      (mul_nonneg moves (V_nonneg kernel policy' ..))
    have scaled_later := mul_le_mul_left later plays
    have scaled_first := mul_le_mul_left first nonneg
    rw [Q_succ, Q_succ, kernelOf_mean]
    clear ih paths dominates later first
    grind

/-- The value of the next iterate is at least kV°. -/
theorem next_value (kernel : IsKernel Λ) (policy : IsPolicy π) (ε_range : 0 ≤ ε ∧ ε ≤ 1) {k : ℝ}
    {h : Nat} {s : T.State} (paths : ∀ w, Solves f Λ ε g h s w → k ≤ w) :
    k * (1 - failure σ f Λ π s h g) ≤ V Λ (regularise ε (update σ Λ π)) s h g := by
  have updated := update_isPolicy kernel policy σ
  have dominates (s h a) :
      (1 - ε) * update σ Λ π s h g a ≤ regularise ε (update σ Λ π) s h g a := by
    have := mul_nonneg ε_range.1 (le_of_lt (uniform_pos s h g a))
    clear paths
    grind [regularise]
  have := value_along_paths kernel updated (regularise_isPolicy updated ε_range.1 ε_range.2)
    ε_range.2 dominates zero_le_one fun w path => (Semiring.one_mul w).symm ▸ paths w path
  clear paths dominates
  unfold failure
  grind

/-- No term of the flow lemma is negative. -/
theorem flow_term_nonneg (kernel : IsKernel Λ) (policy : IsPolicy π) (s h) :
    0 ≤ T.μ s h g * V Λ π s h g * failure σ f Λ π s h g :=
  mul_nonneg (mul_nonneg (T.μ_nonneg ..) (V_nonneg kernel policy ..))
    (failure_nonneg kernel policy ..)

/-- The flow lemma for one initial command. -/
theorem flow_term_le (kernel : IsKernel Λ) (policy : IsPolicy π) {s h} (initial : Initial T s h g) :
    T.μ s h g * V Λ π s h g * failure σ f Λ π s h g ≤ strayCount σ f Λ π g := by
  have nonneg := flow_term_nonneg (σ := σ) (f := f) (g := g) kernel policy
  refine le_trans (term_le_sum_fin (nonneg · h) s) (le_trans ?_
    (Proofs.flow_lemma T σ f Λ π kernel policy g))
  exact term_le_sum (fun h _ => sum_nonneg fun s _ => nonneg s h)
    (mem_horizons.2 (T.μ_support s h g initial))

/-! ## Sequences with v(v₊ − v') ≤ v₋(v₊ − v) -/

section Sequence
variable {v : Nat → ℝ} {low high floor : ℝ} {m : Nat}

/-- One step from above `floor` multiplies a bound on the gap to v₊ by v₋/floor. -/
theorem gap_step {now next gap : ℝ} (low_nonneg : 0 ≤ low) (floor_pos : 0 < floor)
    (above : floor ≤ now) (gap_nonneg : 0 ≤ gap) (within : high - now ≤ gap)
    (step : now * (high - next) ≤ low * (high - now)) : high - next ≤ low / floor * gap := by
  have rate_nonneg := div_nonneg low_nonneg (le_of_lt floor_pos)
  have wider := mul_le_mul_left within low_nonneg
  have raised := mul_le_mul_left above (mul_nonneg rate_nonneg gap_nonneg)
  have cancel := div_mul_cancel (a := low) floor_pos
  generalize low / floor = rate at *
  subst cancel
  exact le_of_mul_le_mul (c := now) (by grind) (by grind)

/-- From above v₋, the sequence stays above `floor`, and its liminf is at least v₊. -/
theorem rises_to_root (low_nonneg : 0 ≤ low) (above : low < floor) (below : floor ≤ high)
    (start : floor ≤ v m) (step : ∀ n, v n * (high - v (n + 1)) ≤ low * (high - v n)) :
    (∀ n, m ≤ n → floor ≤ v n) ∧ LiminfAtLeast v high := by
  have floor_pos : 0 < floor := Std.lt_of_le_of_lt low_nonneg above
  have rate_nonneg := div_nonneg low_nonneg (le_of_lt floor_pos)
  have rate_lt_one : low / floor < 1 := (div_lt_iff floor_pos).2 (by rwa [Semiring.one_mul])
  have width : 0 ≤ high - floor := OrderedAdd.sub_nonneg_iff.2 below
  have stays (j : Nat) {value} (close : high - value ≤ (low / floor) ^ j * (high - floor)) :
      floor ≤ value := by
    have := le_trans close
      (mul_le_mul_right (pow_le_one rate_nonneg (le_of_lt rate_lt_one) j) width)
    clear step close
    grind
  have gap (j : Nat) : high - v (m + j) ≤ (low / floor) ^ j * (high - floor) := by
    induction j with
    | zero =>
      rw [pow_zero, Nat.add_zero]
      clear step stays
      grind
    | succ j ih =>
      rw [pow_succ, CommSemiring.mul_comm _ (low / floor), Semiring.mul_assoc]
      exact gap_step low_nonneg floor_pos (stays j ih) (mul_nonneg (pow_nonneg rate_nonneg j) width)
        ih (step (m + j))
  have gap_at (n) (late : m ≤ n) := Nat.add_sub_cancel' late ▸ gap (n - m)
  refine ⟨fun n late => stays _ (gap_at n late), fun e pos => ?_⟩
  have vanishes := ((converges_pow rate_nonneg rate_lt_one).delay m).tends.mul
    (.const (high - floor))
  refine ((Eventually.ge m).and (vanishes.lt (c := e) (by rwa [Semiring.zero_mul]))).mono ?_
  intro n ⟨late, small⟩
  have close := Std.lt_of_le_of_lt (gap_at n late) (by simpa using small)
  clear step stays gap gap_at vanishes small
  grind

end Sequence

/-! ## The theorems -/

namespace Statements.FlowPremises
variable {π₀ : Policy T} {B k low high : ℝ} {s : T.State} {h m : Nat}
  (premises : FlowPremises σ f Λ π₀ ε B s h g k low high m)
include premises

/-- Every iterate is a policy. -/
theorem policies (n : Nat) : IsPolicy (iterate σ ε Λ π₀ n) :=
  iterate_isPolicy premises.kernel premises.policy premises.ε_range.1 premises.ε_range.2 σ n

/-- The bound on the stray count is not negative. -/
theorem bound_nonneg : 0 ≤ B :=
  le_trans (flow_term_nonneg premises.kernel premises.policy s h) <| le_trans
    (flow_term_le premises.kernel premises.policy premises.initial)
    (premises.stray π₀ premises.policy)

/-- The upper root is positive. -/
theorem high_pos : 0 < high := by
  have := premises.paths.1
  have ⟨_, _, _⟩ := premises.roots
  grind

/-- The lower root is not negative. -/
theorem low_nonneg : 0 ≤ low := by
  refine le_of_mul_le_mul premises.high_pos ?_
  rw [Semiring.zero_mul, premises.roots.2.2]
  exact mul_nonneg (le_of_lt premises.paths.1) (div_nonneg premises.bound_nonneg (T.μ_nonneg ..))

/-- The values obey v' ≥ k(1 − b/v). -/
theorem step (n : Nat) :
    V Λ (iterate σ ε Λ π₀ n) s h g * (high - V Λ (iterate σ ε Λ π₀ (n + 1)) s h g)
      ≤ low * (high - V Λ (iterate σ ε Λ π₀ n) s h g) := by
  have policy := premises.policies n
  have next := mul_le_mul_left
    (next_value (σ := σ) premises.kernel policy premises.ε_range premises.paths.2)
    (V_nonneg premises.kernel policy s h g)
  have flow := le_trans (flow_term_le premises.kernel policy premises.initial)
    (premises.stray _ policy)
  rw [Semiring.mul_assoc, CommSemiring.mul_comm, ← le_div_iff premises.initial] at flow
  have lost := mul_le_mul_left flow (le_of_lt premises.paths.1)
  rw [← premises.roots.2.2] at lost
  rw [← premises.roots.2.1] at lost next
  rw [iterate]
  clear flow
  grind

end Statements.FlowPremises

theorem Proofs.flow_theorem : Statements.flow_theorem := by
  intro T σ f Λ π₀ ε B s h g k low high m premises value
  have ⟨above, below, start⟩ : low < smaller (value m) high ∧ smaller (value m) high ≤ high
      ∧ smaller (value m) high ≤ value m := by
    have : low < value m := premises.start
    have := premises.roots.1
    generalize value m = first at *
    grind [smaller]
  exact rises_to_root premises.low_nonneg above below start premises.step

/-- The value eventually exceeds k/factor, for each factor above k/v₊. -/
theorem Statements.FlowPremises.eventually_le {π₀ : Policy T} {B k low high factor : ℝ} {s h m}
    (premises : FlowPremises σ f Λ π₀ ε B s h g k low high m) (large : k / high < factor) :
    Eventually fun n => k ≤ V Λ (iterate σ ε Λ π₀ n) s h g * factor := by
  have factor_pos := Std.lt_trans (div_pos premises.paths.1 premises.high_pos) large
  have below : k / factor < high := by
    rwa [div_lt_iff factor_pos, CommSemiring.mul_comm, ← div_lt_iff premises.high_pos]
  have late := (Proofs.flow_theorem _ _ _ _ _ _ _ _ _ _ _ _ _ _ premises).2 (high - k / factor)
    (OrderedAdd.sub_pos_iff.2 below)
  refine late.mono fun n close => (div_le_iff factor_pos).1 (le_trans ?_ close)
  generalize k / factor = level
  grind

open Classical in
/-- One iteration on a set of commands, at each of which k is at most `factor` times the value. -/
theorem next_value_sum (kernel : IsKernel Λ) (policy : IsPolicy π) (ε_range : 0 ≤ ε ∧ ε ≤ 1)
    {X : T.State → Nat → Prop} {k : T.State → Nat → ℝ} {factor : ℝ} (factor_nonneg : 0 ≤ factor)
    (paths : ∀ s h, X s h → ∀ w, Solves f Λ ε g h s w → k s h ≤ w)
    (large : ∀ s h, X s h → k s h ≤ V Λ π s h g * factor) :
    (∑ h ∈ horizons T.N, ∑ s, if X s h then T.μ s h g * k s h else 0)
      ≤ (∑ h ∈ horizons T.N, ∑ s,
          if X s h then T.μ s h g * V Λ (regularise ε (update σ Λ π)) s h g else 0)
        + strayCount σ f Λ π g * factor := by
  refine le_trans ?_ (OrderedAdd.add_le_add le_rfl
    (mul_le_mul_right (Proofs.flow_lemma T σ f Λ π kernel policy g) factor_nonneg))
  simp only [← sum_mul_right, ← sum_add]
  refine sum_le_sum fun h _ => sum_le_sum fun s _ => ?_
  rw [← failure]
  split
  next member =>
    have next := mul_le_mul_left (next_value (σ := σ) kernel policy ε_range (paths s h member))
      (T.μ_nonneg s h g)
    have lost := mul_le_mul_left (large s h member)
      (mul_nonneg (T.μ_nonneg s h g) (failure_nonneg (σ := σ) (f := f) (g := g) kernel policy s h))
    clear paths large
    grind
  next =>
    rw [AddCommMonoid.zero_add]
    exact mul_nonneg (flow_term_nonneg kernel policy s h) factor_nonneg

theorem Proofs.flow_theorem_sum : Statements.flow_theorem_sum := by
  intro T σ f Λ π₀ ε B g X k high ratio ⟨s₁, h₁, member₁⟩ each overX e e_pos
  have ⟨ratio_large, _, _, first⟩ := each s₁ h₁ member₁
  have ⟨slack, slack_pos, slack_small⟩ := (ForSmall.mul_le B e_pos).exists
  have exceeds : ratio < ratio + slack := by
    clear each
    grind
  have factor_nonneg : 0 ≤ ratio + slack :=
    le_trans (le_of_lt (div_pos first.paths.1 first.high_pos))
      (le_trans ratio_large (le_of_lt exceeds))
  have ⟨n₀, large⟩ := Eventually.forall_states (T := T) (set := fun s h _ => X s h)
    (fun s h _ member =>
      have ⟨_, _, _, premises⟩ := each s h member
      (T.μ_support s h g premises.initial).2)
    fun s h _ member =>
      have ⟨le_ratio, _, _, premises⟩ := each s h member
      premises.eventually_le (Std.lt_of_le_of_lt le_ratio exceeds)
  refine ⟨n₀ + 1, fun n late => ?_⟩
  obtain ⟨n, rfl⟩ : ∃ earlier, n = earlier + 1 := ⟨n - 1, by omega⟩
  have next : overX k ≤ overX (fun s h => V Λ (iterate σ ε Λ π₀ (n + 1)) s h g)
      + strayCount σ f Λ (iterate σ ε Λ π₀ n) g * (ratio + slack) :=
    next_value_sum first.kernel (first.policies n) first.ε_range factor_nonneg
      (fun s h member =>
        have ⟨_, _, _, premises⟩ := each s h member
        premises.paths.2)
      fun s h => large n (by omega) s h g
  have stray := mul_le_mul_right (first.stray _ (first.policies n)) factor_nonneg
  clear each large
  clear_value overX
  grind

end Eudrl
