import Eudrl.Proofs.Deterministic
import Eudrl.Proofs.Minima

/-!
# One iteration, near a deterministic kernel

Let each step stray with a probability of at most η, and fix a critical state. The next policy
divides its mass as the counts do, so two estimates bound it.

* The counts of the *bad* actions, which are not optimal, add up to at most N²η. Such a segment
  must stray in one of at most N steps, and an episode visits the state at most N times.
* The counts of the *good* actions are at least those of the diagonal segments: the visits, times
  π(O), times the least optimal action value.

Visits and values are bounded below by the episodes that act optimally and never stray.
-/

namespace Eudrl
open Classical
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ₀ Λ : Kernel T} {π : Policy T}
variable {σ : Space} {η θ m : ℝ} {s : T.State} {h : Nat} {g : T.Goal} {a : T.Action}

/-! ## Bounds under any kernel -/

/-- Actions whose chance of success is at most `q` have counts of at most Nq in all. -/
theorem massOn_num_le (kernel : IsKernel Λ) (policy : IsPolicy π) {F : T.Action → Prop} {l : Nat}
    {q : ℝ} (q_nonneg : 0 ≤ q) (chance : ∀ a c h, F a → reachAfter Λ π c g l s h a ≤ q) :
    massOn F (num σ Λ π s l g) ≤ T.N * q := by
  have term_nonneg (a h c) : 0 ≤ visits Λ π s h c * (π s h c a * q) :=
    mul_nonneg (visits_nonneg kernel policy ..) (mul_nonneg ((policy ..).nonneg a) q_nonneg)
  have one_action (a) : (if F a then num σ Λ π s l g a else 0) ≤
      ∑ h ∈ horizons T.N, ∑ c, visits Λ π s h c * (π s h c a * q) := by
    split
    · refine sum_le_sum fun h _ => sum_le_sum fun c _ => ?_
      split
      · exact mul_le_mul_left (mul_le_mul_left (chance a c h ‹_›) ((policy ..).nonneg a))
          (visits_nonneg kernel policy ..)
      · exact term_nonneg ..
    · exact sum_nonneg fun _ _ => sum_nonneg fun _ _ => term_nonneg ..
  have one_horizon (h) (member : h ∈ horizons T.N) :
      ∑ a, ∑ c, visits Λ π s h c * (π s h c a * q) ≤ q := by
    rw [sum_swap]
    simp only [sum_mul_left, (policy _ _ _).mean_const]
    rw [sum_mul_right]
    have := mul_le_mul_right (visits_state_le_one kernel policy (mem_horizons.1 member).1 s)
      q_nonneg
    rwa [Lean.Grind.Semiring.one_mul] at this
  have total := sum_le_sum one_horizon
  rw [sum_const, length_horizons, sum_swap] at total
  exact le_trans (sum_le_sum fun a _ => one_action a) total

/-- An episode has at most N segments of one length from one state. -/
theorem den_le_N (kernel : IsKernel Λ) (policy : IsPolicy π) (σ s l g) :
    den σ Λ π s l g ≤ T.N := by
  have := massOn_num_le (σ := σ) (s := s) (l := l) (g := g) (F := fun _ => True) kernel policy
    zero_le_one fun _ _ _ _ => reachAfter_le_one kernel policy ..
  simpa only [massOn, if_true, Lean.Grind.Semiring.mul_one, den] using this

/-- So the next policy gives an action at least its count divided by N. -/
theorem num_div_le_update (kernel : IsKernel Λ) (policy : IsPolicy π) (σ s l g a) :
    num σ Λ π s l g a / T.N ≤ update σ Λ π s l g a := by
  rw [div_le_iff (cast_pos T.one_le_N), ← update_mul_den kernel policy]
  exact mul_le_mul_left (den_le_N kernel policy ..) ((update_isPolicy kernel policy σ ..).nonneg a)

/-- The share of a command is at least its visits divided by N. -/
theorem visits_div_le_share (kernel : IsKernel Λ) (policy : IsPolicy π) (transient : 1 ≤ h)
    (within : h ≤ T.N) (s g) : visits Λ π s h g / T.N ≤ share Λ π s h h g := by
  let term j c := if h ≤ j then visits Λ π s j c else 0
  have term_range (j c) : 0 ≤ term j c ∧ term j c ≤ visits Λ π s j c := by
    have := visits_nonneg kernel policy s j c
    grind
  have one_term : visits Λ π s h g ≤ ∑ j ∈ horizons T.N, ∑ c, term j c :=
    le_trans (by grind) <| le_trans (term_le_sum_fin (fun c => (term_range h c).1) g) <|
      term_le_sum (f := fun j => ∑ c, term j c)
        (fun j _ => sum_nonneg fun c _ => (term_range j c).1) (mem_horizons.2 ⟨transient, within⟩)
  have total : ∑ j ∈ horizons T.N, ∑ c, term j c ≤ ∑ _j ∈ horizons T.N, (1 : ℝ) :=
    sum_le_sum fun j member => le_trans (sum_le_sum fun c _ => (term_range j c).2)
      (visits_state_le_one kernel policy (mem_horizons.1 member).1 s)
  rw [sum_const, length_horizons, Lean.Grind.Semiring.mul_one] at total
  have nonneg := visits_nonneg kernel policy s h g
  by_cases visited : 0 < visits Λ π s h g
  · exact (div_le_div_iff (cast_pos T.one_le_N) (Std.lt_of_lt_of_le visited one_term)).2
      (mul_le_mul_left total nonneg)
  · rw [share, Std.le_antisymm (Std.not_lt.1 visited) nonneg]
    simp only [Lean.Grind.Field.div_eq_mul_inv, Lean.Grind.Semiring.zero_mul]
    exact le_rfl

/-- The value is at least π(O) times the least optimal action value. -/
theorem optimalMass_mul_le_V (kernel : IsKernel Λ) (policy : IsPolicy π) (transient : 1 ≤ h) {q : ℝ}
    (values : ∀ a, O Λ₀ s h g a → q ≤ Q Λ π s h g a) :
    optimalMass Λ₀ π s h g * q ≤ V Λ π s h g := by
  rw [optimalMass, ← massOn_mul, V_eq_mean transient]
  refine sum_le_sum fun a _ => ?_
  split
  · exact mul_le_mul_left (values a ‹_›) ((policy ..).nonneg a)
  · exact mul_nonneg ((policy ..).nonneg a) (Q_nonneg kernel policy ..)

/-- The good counts are at least π(O), times the visits, times the least optimal action value. -/
theorem le_good_counts (kernel : IsKernel Λ) (policy : IsPolicy π) (critical : Critical Λ₀ s h g)
    {w q : ℝ} (w_nonneg : 0 ≤ w) (q_nonneg : 0 ≤ q) (visited : w ≤ visits Λ π s h g)
    (values : ∀ a, O Λ₀ s h g a → q ≤ Q Λ π s h g a) (σ) :
    optimalMass Λ₀ π s h g * (w * q) ≤ massOn (O Λ₀ s h g) (num σ Λ π s h g) := by
  rw [optimalMass, ← massOn_mul]
  refine massOn_le_massOn fun a optimal => ?_
  have plays := (policy s h g).nonneg a
  rw [show π s h g a * (w * q) = w * (π s h g a * q) by clear values; grind]
  exact le_trans
    (mul_le_mul visited (mul_le_mul_left (values a optimal) plays) w_nonneg
      (mul_nonneg plays q_nonneg))
    (diagonal_le_num kernel policy critical.transient critical.le_N ..)

/-- The next policy gives a set of actions its share of the counts. -/
theorem massOn_update_mul_den (kernel : IsKernel Λ) (policy : IsPolicy π) (F σ s h g) :
    massOn F (update σ Λ π s h g) * den σ Λ π s h g = massOn F (num σ Λ π s h g) := by
  rw [← massOn_mul]
  simp only [update_mul_den kernel policy]

/-! ## The odds of an optimal action after one iteration -/

/-- Each optimal action of each critical state has a probability of at least θ. -/
def Floor (Λ₀ : Kernel T) (θ : ℝ) (π : Policy T) : Prop :=
  ∀ s h g a, Critical Λ₀ s h g → O Λ₀ s h g a → θ ≤ π s h g a

/-- A floor is a bound on π(O), since some action is optimal. -/
theorem Floor.le_optimalMass (floor : Floor (kernelOf f) θ π) (policy : IsPolicy π) (s h g)
    (critical : Critical (kernelOf f) s h g) : θ ≤ optimalMass (kernelOf f) π s h g :=
  have ⟨a, optimal⟩ := exists_O kernelOf_isKernel critical.transient s g
  le_trans (floor s h g a critical optimal) (le_massOn (policy ..).nonneg optimal)

/-- Where the optimal action is unique, a bound on π(O) is a floor. -/
theorem Floor.of_unique
    (unique : ∀ s h g a b, Critical Λ₀ s h g → O Λ₀ s h g a → O Λ₀ s h g b → a = b)
    (mass : ∀ s h g, Critical Λ₀ s h g → θ ≤ optimalMass Λ₀ π s h g) : Floor Λ₀ θ π := by
  intro s h g a critical optimal
  have bound := mass s h g critical
  rwa [optimalMass, massOn, sum_fin_eq_single a fun b other =>
    if_neg fun also => other (unique s h g b a critical also optimal), if_pos optimal] at bound

namespace Follows
variable (follows : Follows f η Λ) (policy : IsPolicy π)
include follows policy

/-- The bad counts of a critical state are at most N²η. -/
theorem bad_counts_le (critical : Critical (kernelOf f) s h g) (σ) :
    massOn (¬ O (kernelOf f) s h g ·) (num σ Λ π s h g) ≤ (T.N : ℝ) ^ 2 * η := by
  obtain ⟨h, rfl⟩ := critical.exists_succ
  rw [show (T.N : ℝ) ^ 2 * η = T.N * (T.N * η) by grind]
  refine massOn_num_le follows.kernel policy (mul_nonneg (cast_nonneg _) follows.nonneg) ?_
  intro a c j bad
  exact le_trans (follows.reachAfter_le policy (mt critical.O_iff.2 bad) c j)
    (mul_le_mul_right (cast_le critical.le_N) follows.nonneg)

/-- The odds against an optimal action after one iteration are at most N²η to the good counts. -/
theorem odds (critical : Critical (kernelOf f) s h g) {good : ℝ}
    (counts : good ≤ massOn (O (kernelOf f) s h g) (num σ Λ π s h g)) :
    (1 - optimalMass (kernelOf f) (update σ Λ π) s h g) * good
      ≤ optimalMass (kernelOf f) (update σ Λ π) s h g * ((T.N : ℝ) ^ 2 * η) := by
  have next := update_isPolicy follows.kernel policy σ
  have nonneg := optimalMass_nonneg (Λ₀ := kernelOf f) next s h g
  have le_one := optimalMass_le_one (Λ₀ := kernelOf f) next s h g
  have whole := massOn_add_compl (O (kernelOf f) s h g) (num σ Λ π s h g)
  have bad := follows.bad_counts_le policy critical σ
  rw [← massOn_update_mul_den follows.kernel policy, ← optimalMass] at counts whole
  rw [← den] at whole
  generalize optimalMass (kernelOf f) (update σ Λ π) s h g = p at *
  generalize (T.N : ℝ) ^ 2 * η = bound at *
  have := mul_le_mul_left counts (show 0 ≤ 1 - p by grind)
  have := mul_le_mul_left (show (1 - p) * den σ Λ π s h g ≤ bound by grind) nonneg
  grind

/-- If the good counts are at least xc, and N²η ≤ γc, the next π(O) is at least x/(x + γ). -/
theorem ratio_le_update (critical : Critical (kernelOf f) s h g) {x γ c : ℝ} (x_nonneg : 0 ≤ x)
    (c_pos : 0 < c) (counts : x * c ≤ massOn (O (kernelOf f) s h g) (num σ Λ π s h g))
    (noise : (T.N : ℝ) ^ 2 * η ≤ γ * c) :
    x / (x + γ) ≤ optimalMass (kernelOf f) (update σ Λ π) s h g := by
  have next := update_isPolicy follows.kernel policy σ
  have nonneg := optimalMass_nonneg (Λ₀ := kernelOf f) next s h g
  have odds := le_trans (follows.odds policy critical counts) (mul_le_mul_left noise nonneg)
  have γ_nonneg : 0 ≤ γ := le_of_mul_le_mul c_pos <| by
    rw [Lean.Grind.Semiring.zero_mul]
    exact le_trans (mul_nonneg (pow_nonneg (cast_nonneg _) 2) follows.nonneg) noise
  clear counts noise
  by_cases pos : 0 < x + γ
  · exact (div_le_iff pos).2 (le_of_mul_le_mul c_pos (by grind))
  · rwa [show x = 0 by clear odds; grind, Lean.Grind.Field.div_eq_mul_inv,
      Lean.Grind.Semiring.zero_mul]

/-- With visits of at least `w` and optimal action values of at least `q`, the next π(O) is at least
f_γ(π(O)), for each γ ≥ N²η/(wq). -/
theorem fMap_le_update (critical : Critical (kernelOf f) s h g) {w q γ : ℝ} (w_pos : 0 < w)
    (q_pos : 0 < q) (visited : w ≤ visits Λ π s h g)
    (values : ∀ a, O (kernelOf f) s h g a → q ≤ Q Λ π s h g a)
    (noise : (T.N : ℝ) ^ 2 * η ≤ γ * (w * q)) (σ) :
    fMap γ (optimalMass (kernelOf f) π s h g) ≤ optimalMass (kernelOf f) (update σ Λ π) s h g :=
  follows.ratio_le_update policy critical (optimalMass_nonneg policy ..) (mul_pos w_pos q_pos)
    (le_good_counts follows.kernel policy critical (le_of_lt w_pos) (le_of_lt q_pos) visited
      values σ) noise

/-! ## Lower bounds on values, visits and counts -/

/-- An action value is at least 1 − η times the value at the state to which `f` leads. -/
theorem le_Q (η_le_one : η ≤ 1) {v : ℝ} (later : v ≤ V Λ π (f s a) h g) :
    (1 - η) * v ≤ Q Λ π s (h + 1) g a :=
  calc (1 - η) * v
    _ ≤ (1 - η) * V Λ π (f s a) h g := mul_le_mul_left later (by grind)
    _ ≤ Λ s a (f s a) * V Λ π (f s a) h g :=
      mul_le_mul_right (follows.stays s a) (V_nonneg follows.kernel policy ..)
    _ ≤ _ := (follows.kernel s a).term_le_mean (fun t => V_nonneg follows.kernel policy t h g) _

/-- If π(O) ≥ p on the critical states, then V ≥ ((1 − η)p)^h where a seen command is solvable. -/
theorem pow_le_V (η_le_one : η ≤ 1) {p : ℝ} (p_nonneg : 0 ≤ p)
    (mass : ∀ s h g, Critical (kernelOf f) s h g → p ≤ optimalMass (kernelOf f) π s h g)
    (seen : Seen f g s h) (solvable : Solvable f g h s) : ((1 - η) * p) ^ h ≤ V Λ π s h g := by
  have stays : 0 ≤ 1 - η := by clear mass; grind
  induction h generalizing s with
  | zero =>
    rw [V_zero, if_pos (show T.ρ s = g from solvable), pow_zero]
    exact le_rfl
  | succ h ih =>
    have critical := seen.critical solvable
    calc ((1 - η) * p) ^ (h + 1)
      _ = p * ((1 - η) * ((1 - η) * p) ^ h) := by
        rw [pow_succ]
        generalize ((1 - η) * p) ^ h = power
        clear mass ih
        grind
      _ ≤ _ := mul_le_mul_right (mass _ _ _ critical)
        (mul_nonneg stays (pow_nonneg (mul_nonneg stays p_nonneg) h))
      _ ≤ _ := optimalMass_mul_le_V follows.kernel policy critical.transient fun a optimal =>
        follows.le_Q policy η_le_one (ih (seen.step a) (critical.O_iff.1 optimal))

/-- Likewise, an optimal action has Q ≥ (1 − η)((1 − η)p)^h at the horizon h + 1. -/
theorem pow_le_Q (η_le_one : η ≤ 1) {p : ℝ} (p_nonneg : 0 ≤ p)
    (mass : ∀ s h g, Critical (kernelOf f) s h g → p ≤ optimalMass (kernelOf f) π s h g)
    (critical : Critical (kernelOf f) s (h + 1) g) (optimal : O (kernelOf f) s (h + 1) g a) :
    (1 - η) * ((1 - η) * p) ^ h ≤ Q Λ π s (h + 1) g a :=
  follows.le_Q policy η_le_one <|
    follows.pow_le_V policy η_le_one p_nonneg mass (critical.seen.step a) (critical.O_iff.1 optimal)

/-- With a floor θ, the rate (1 − η)θ at which an episode follows one optimal path is in [0, 1]. -/
theorem rate_range (η_le_one : η ≤ 1) (θ_nonneg : 0 ≤ θ) (floor : Floor (kernelOf f) θ π)
    (critical : Critical (kernelOf f) s h g) : 0 ≤ (1 - η) * θ ∧ (1 - η) * θ ≤ 1 := by
  have := le_trans (floor.le_optimalMass policy s h g critical) (optimalMass_le_one policy ..)
  have := mul_nonneg follows.nonneg θ_nonneg
  exact ⟨mul_nonneg (by grind) θ_nonneg, by grind⟩

section Floor
variable (η_le_one : η ≤ 1) (θ_nonneg : 0 ≤ θ) (floor : Floor (kernelOf f) θ π)
variable (minimum : IsMinimum (Initial T) T.μ m)
include η_le_one θ_nonneg floor minimum

/-- Equation 7.11, with the exponent N − h: an optimal path leads to each critical state. -/
theorem pow_le_visits_by_horizon (critical : Critical (kernelOf f) s h g) :
    m * ((1 - η) * θ) ^ (T.N - h) ≤ visits Λ π s h g := by
  have ⟨rate_nonneg, rate_le_one⟩ := follows.rate_range policy η_le_one θ_nonneg floor critical
  have m_nonneg := le_of_lt minimum.initial_pos
  induction critical.seen with
  | @start s h initial =>
    have small := mul_le_mul_left (pow_le_one rate_nonneg rate_le_one (T.N - h)) m_nonneg
    rw [Lean.Grind.Semiring.mul_one] at small
    exact le_trans small
      (le_trans (minimum.le s h g initial) (μ_le_visits follows.kernel policy ..))
  | @step s h a seen ih =>
    have before := seen.critical ⟨a, critical.solvable⟩
    have below := seen.le_N
    have moves : (1 - η) * θ ≤ π s (h + 1) g a * Λ s a (f s a) := by
      rw [Lean.Grind.CommSemiring.mul_comm]
      exact mul_le_mul (floor _ _ _ a before (before.O_iff.2 critical.solvable)) (follows.stays s a)
        θ_nonneg (by clear ih; grind)
    rw [show T.N - h = T.N - (h + 1) + 1 by omega, pow_succ, ← Lean.Grind.Semiring.mul_assoc]
    exact le_trans
      (mul_le_mul (ih before) moves (mul_nonneg m_nonneg (pow_nonneg rate_nonneg _)) rate_nonneg)
      (visits_step follows.kernel policy below ..)

/-- Equation 7.11: each critical state has visits of at least m((1 − η)θ)^N. -/
theorem pow_le_visits (critical : Critical (kernelOf f) s h g) :
    m * ((1 - η) * θ) ^ T.N ≤ visits Λ π s h g :=
  have ⟨rate_nonneg, rate_le_one⟩ := follows.rate_range policy η_le_one θ_nonneg floor critical
  le_trans
    (mul_le_mul_left (pow_antitone rate_nonneg rate_le_one (Nat.sub_le ..))
      (le_of_lt minimum.initial_pos))
    (follows.pow_le_visits_by_horizon policy η_le_one θ_nonneg floor minimum critical)

/-- Each optimal action of a critical state has counts of at least m((1 − η)θ)^N. -/
theorem pow_le_num (critical : Critical (kernelOf f) s h g) (optimal : O (kernelOf f) s h g a) (σ) :
    m * ((1 - η) * θ) ^ T.N ≤ num σ Λ π s h g a := by
  obtain ⟨h, rfl⟩ := critical.exists_succ
  have within := critical.le_N
  have rate_nonneg := (follows.rate_range policy η_le_one θ_nonneg floor critical).1
  have value_nonneg := mul_nonneg (show 0 ≤ 1 - η by grind) (pow_nonneg rate_nonneg h)
  calc m * ((1 - η) * θ) ^ T.N
    _ = m * ((1 - η) * θ) ^ (T.N - (h + 1)) * (θ * ((1 - η) * ((1 - η) * θ) ^ h)) := by
      conv => lhs; rw [show T.N = T.N - (h + 1) + h + 1 by omega, pow_succ, pow_add]
      generalize ((1 - η) * θ) ^ (T.N - (h + 1)) = before
      generalize ((1 - η) * θ) ^ h = after
      clear value_nonneg
      grind
    _ ≤ visits Λ π s (h + 1) g * (π s (h + 1) g a * Q Λ π s (h + 1) g a) :=
      mul_le_mul (follows.pow_le_visits_by_horizon policy η_le_one θ_nonneg floor minimum critical)
        (mul_le_mul (floor _ _ _ a critical optimal)
          (follows.pow_le_Q policy η_le_one θ_nonneg (floor.le_optimalMass policy) critical optimal)
          θ_nonneg value_nonneg)
        (mul_nonneg (le_of_lt minimum.initial_pos) (pow_nonneg rate_nonneg _))
        (mul_nonneg θ_nonneg value_nonneg)
    _ ≤ _ := diagonal_le_num follows.kernel policy critical.transient within ..

/-- So have the good actions together. -/
theorem pow_le_good_counts (critical : Critical (kernelOf f) s h g) (σ) :
    m * ((1 - η) * θ) ^ T.N ≤ massOn (O (kernelOf f) s h g) (num σ Λ π s h g) :=
  have ⟨_, optimal⟩ := exists_O kernelOf_isKernel critical.transient s g
  le_trans (follows.pow_le_num policy η_le_one θ_nonneg floor minimum critical optimal σ)
    (le_massOn (num_nonneg follows.kernel policy σ s h g) optimal)

end Floor

/-- With a floor θ, the next π(O) is at least θ^N/(θ^N + b), for each b ≥ N²η/((1 − η)^N m). -/
theorem pow_ratio_le_update (η_lt_one : η < 1) (θ_nonneg : 0 ≤ θ) (floor : Floor (kernelOf f) θ π)
    (minimum : IsMinimum (Initial T) T.μ m) (critical : Critical (kernelOf f) s h g) {b : ℝ}
    (noise : (T.N : ℝ) ^ 2 * η ≤ b * ((1 - η) ^ T.N * m)) (σ) :
    θ ^ T.N / (θ ^ T.N + b) ≤ optimalMass (kernelOf f) (update σ Λ π) s h g := by
  refine follows.ratio_le_update policy critical (pow_nonneg θ_nonneg _)
    (mul_pos (pow_pos (by clear noise; grind) _) minimum.initial_pos) ?_ noise
  have counts := follows.pow_le_good_counts policy (le_of_lt η_lt_one) θ_nonneg floor minimum
    critical σ
  rw [mul_pow] at counts
  clear noise
  generalize (1 - η) ^ T.N = stays at *
  generalize θ ^ T.N = plays at *
  grind

end Follows
end Eudrl
