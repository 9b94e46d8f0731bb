import Eudrl.Proofs.Dominating
import Eudrl.Proofs.Estimates

/-!
# The share of a critical state: Lemmas 22 and 42

The share of a command is at least its visits divided by N, and 1/N ≥ 2/(N(N + 1)). In Lemma 22 a
critical state is initial, so its visits are at least μ̄. In Lemma 42 each action has a probability
of at least ε/|A|, so an episode follows an optimal path to the critical state often enough.
-/

namespace Eudrl
variable {T : Task ℝ} {Λ₀ Λ : Kernel T} {π : Policy T} {N : Nat} {m : ℝ}

/-- α is `m` divided by N(N + 1)/2. -/
theorem α₂₂_eq_div (N : Nat) (m : ℝ) : α₂₂ N m = m / (N * (N + 1 : ℝ) / 2) := by
  unfold α₂₂
  grind

/-- The number N(N + 1)/2 of an episode's segments is at least N. -/
theorem cast_le_triangle (N_pos : 1 ≤ N) : (N : ℝ) ≤ N * (N + 1 : ℝ) / 2 := by
  have := mul_le_mul_left (one_le_cast (K := ℝ) N_pos) (cast_nonneg N)
  grind

/-- α is positive. -/
theorem α₂₂_pos (N_pos : 1 ≤ N) (m_pos : 0 < m) : 0 < α₂₂ N m :=
  α₂₂_eq_div N m ▸ div_pos m_pos (Std.lt_of_lt_of_le (cast_pos N_pos) (cast_le_triangle N_pos))

/-- The constant α(δ, ε) of Lemma 42 is positive. -/
theorem Task.α₄₂_pos (T : Task ℝ) {δ ε : ℝ} (m_pos : 0 < m) (δ_lt : δ < 2) (ε_pos : 0 < ε) :
    0 < α₄₂ T m δ ε :=
  mul_pos
    (mul_pos (α₂₂_pos T.one_le_N m_pos) (pow_pos (div_pos ε_pos (cast_pos T.actions_pos)) _))
    (pow_pos (by grind only) _)

/-- α is at most m/N. -/
theorem α₂₂_le_div (N_pos : 1 ≤ N) (m_nonneg : 0 ≤ m) : α₂₂ N m ≤ m / N := by
  have more := cast_le_triangle N_pos
  rw [α₂₂_eq_div, div_le_div_iff (Std.lt_of_lt_of_le (cast_pos N_pos) more) (cast_pos N_pos)]
  exact mul_le_mul_left more m_nonneg

/-- For N ≥ 2 it is less. -/
theorem α₂₂_lt_div (long : 2 ≤ N) (m_pos : 0 < m) : α₂₂ N m < m / N := by
  have N_pos : (0 : ℝ) < N := cast_pos (by omega)
  have more : (N : ℝ) < N * (N + 1 : ℝ) / 2 := by
    have two := cast_le (K := ℝ) (show 1 + 1 ≤ N from long)
    rw [cast_succ, cast_one] at two
    have := mul_le_mul_left two (le_of_lt N_pos)
    grind
  rw [α₂₂_eq_div, div_lt_div_iff (Std.lt_trans N_pos more) N_pos]
  exact mul_lt_mul_left more m_pos

/-- The constant of Lemma 42 is that of Lemma 22, at the least visits of a critical state. -/
theorem α₄₂_eq_α₂₂ (m δ ε : ℝ) :
    α₄₂ T m δ ε = α₂₂ T.N (m * ((1 - δ / 2) * (ε / (T.actions : ℝ))) ^ T.N) := by
  rw [α₄₂, mul_pow, α₂₂, α₂₂]
  generalize (1 - δ / 2) ^ T.N = stays
  generalize (ε / (T.actions : ℝ)) ^ T.N = plays
  generalize 2 / ((T.N : ℝ) * (T.N + 1 : ℝ)) = factor
  grind

/-- A critical state with visits of at least `m` has a share of at least m/N. -/
theorem div_le_share (kernel : IsKernel Λ) (policy : IsPolicy π) {s h g}
    (critical : Critical Λ₀ s h g) (visited : m ≤ visits Λ π s h g) :
    m / T.N ≤ share Λ π s h h g := by
  refine le_trans ?_ (visits_div_le_share kernel policy critical.transient critical.le_N s g)
  rwa [div_le_iff (cast_pos T.one_le_N), div_mul_cancel (cast_pos T.one_le_N)]

/-- Under the premise of Lemma 22, the visits of a critical state are at least `m`. -/
theorem Proofs.lemma_22 : Statements.lemma_22 := by
  intro T Λ₀ Λ π m _ covered minimum kernel policy s h g critical
  have m_pos := minimum.pos covered
  have bound := div_le_share kernel policy critical
    (le_trans (minimum.le s h g critical) (μ_le_visits kernel policy s h g))
  exact ⟨α₂₂_pos T.one_le_N m_pos, le_trans (α₂₂_le_div T.one_le_N (le_of_lt m_pos)) bound,
    fun long => Std.lt_of_lt_of_le (α₂₂_lt_div long m_pos) bound⟩

/-- A regular policy has the floor ε/|A|, which bounds the visits. -/
theorem Proofs.lemma_42 : Statements.lemma_42 := by
  intro T σ Λ₀ Λ π₀ m δ ε ⟨⟨f, same⟩, positive⟩ minimum ε_pos ε_lt_one δ_lt_two near n s h g late
    critical
  subst same
  have ⟨policy, regular⟩ := iterate_isRegular (Λ₀ := kernelOf f) near.kernel positive.policy
    (le_of_lt ε_pos) (le_of_lt ε_lt_one) σ late
  have floor_pos := div_pos ε_pos (cast_pos T.actions_pos)
  have visited := near.follows.pow_le_visits policy (by clear regular; grind) (le_of_lt floor_pos)
    (fun s h g a critical _ => regular s h g a critical) minimum critical
  have pos := mul_pos minimum.initial_pos
    (pow_pos (mul_pos (show 0 < 1 - δ / 2 by clear regular visited; grind) floor_pos) T.N)
  rw [α₄₂_eq_α₂₂]
  exact ⟨α₂₂_pos T.one_le_N pos, le_trans (α₂₂_le_div T.one_le_N (le_of_lt pos))
    (div_le_share near.kernel policy critical visited)⟩

end Eudrl
