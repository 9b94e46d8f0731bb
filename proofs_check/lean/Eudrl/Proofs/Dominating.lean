import Eudrl.Proofs.Optimal

/-!
# The nearest policy of Π*

An ε-regular policy π is (1 − ε)w + ε/|A| for a distribution w. Moving all the mass that w gives to
other actions onto one optimal action yields a policy of Π* that *dominates* π: it gives each
optimal action at least as much, and each other action just ε/|A|. So the distance between the two
is twice the mass that was moved, which is the shortfall. All this holds for ε = 0 too, where every
policy is regular and Π* is the set of optimal policies.
-/

namespace Eudrl
open Classical Statements
variable {T : Task ℝ} {Λ₀ Λ : Kernel T} {π best ideal : Policy T} {ε : ℝ}
variable {s : T.State} {h : Nat} {g : T.Goal} {a : T.Action}

/-! ## Regular policies, and the shortfall -/

/-- Every policy is 0-regular. -/
theorem IsPolicy.isRegular_zero (policy : IsPolicy π) : IsRegular Λ₀ 0 π :=
  ⟨policy, fun s h g a _ => by have := (policy s h g).nonneg a; grind⟩

/-- A regularised policy is ε-regular. -/
theorem regularise_isRegular (policy : IsPolicy π) (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1) :
    IsRegular Λ₀ ε (regularise ε π) :=
  ⟨regularise_isPolicy policy ε_nonneg ε_le_one, fun _ _ _ _ _ => le_regularise policy ε_le_one ..⟩

/-- Every iterate from the first on is ε-regular. -/
theorem iterate_isRegular (kernel : IsKernel Λ) (policy : IsPolicy π) (ε_nonneg : 0 ≤ ε)
    (ε_le_one : ε ≤ 1) (σ) {n : Nat} (late : 1 ≤ n) : IsRegular Λ₀ ε (iterate σ ε Λ π n) :=
  match n, late with
  | n + 1, _ => regularise_isRegular
    (update_isPolicy kernel (iterate_isPolicy kernel policy ε_nonneg ε_le_one σ n) σ)
    ε_nonneg ε_le_one

/-- Without regularisation, the shortfall is 2(1 − π(O)). -/
theorem shortfall_zero (s h g) : shortfall Λ₀ 0 π s h g = 2 * (1 - optimalMass Λ₀ π s h g) := by
  unfold shortfall ceiling
  grind

/-- Regularisation scales that shortfall by 1 − ε. -/
theorem shortfall_regularise (s h g) :
    shortfall Λ₀ ε (regularise ε π) s h g = 2 * ((1 - ε) * (1 - optimalMass Λ₀ π s h g)) := by
  rw [shortfall, optimalMass_regularise, ceiling]
  grind

/-! ## The policies of Π* -/

/-- For ε = 0, Π* is the set of optimal policies. -/
theorem isRegularisedOptimal_zero : IsRegularisedOptimal Λ₀ 0 π ↔ IsOptimal Λ₀ π := by
  simp [IsRegularisedOptimal, regularise_zero]

/-- At a critical state, an optimal policy plays no action outside O. -/
theorem IsOptimal.eq_zero (optimal : IsOptimal Λ₀ best) (critical : Critical Λ₀ s h g)
    (bad : ¬ O Λ₀ s h g a) : best s h g a = 0 :=
  (optimal.1 s h g).eq_zero_outside (optimal.2 s h g critical) bad

namespace IsRegularisedOptimal
variable (member : IsRegularisedOptimal Λ₀ ε ideal)
include member

/-- Each member of Π* is a policy. -/
theorem isPolicy (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1) : IsPolicy ideal :=
  have ⟨_, optimal, same⟩ := member
  same ▸ regularise_isPolicy optimal.1 ε_nonneg ε_le_one

/-- A policy of Π* gives the optimal actions all that ε allows. -/
theorem optimalMass_eq (critical : Critical Λ₀ s h g) :
    optimalMass Λ₀ ideal s h g = ceiling ε (optimalShare Λ₀ s h g) := by
  obtain ⟨best, optimal, rfl⟩ := member
  rw [optimalMass_regularise, optimal.2 s h g critical, ceiling]
  grind

/-- It gives each other action just ε/|A|. -/
theorem eq_of_not_O (critical : Critical Λ₀ s h g) (bad : ¬ O Λ₀ s h g a) :
    ideal s h g a = ε / (T.actions : ℝ) := by
  obtain ⟨best, optimal, rfl⟩ := member
  rw [regularise, optimal.eq_zero critical bad, uniform]
  grind

end IsRegularisedOptimal

/-! ## Dominating policies -/

/-- At a critical state, a regular policy regularises some distribution. -/
theorem IsRegular.exists_row (regular : IsRegular Λ₀ ε π) (ε_lt_one : ε < 1)
    (critical : Critical Λ₀ s h g) :
    ∃ w, IsDistribution w ∧ ∀ a, π s h g a = (1 - ε) * w a + ε * uniform T s h g a := by
  refine ⟨fun a => (π s h g a - ε * uniform T s h g a) / (1 - ε), ⟨fun a => ?_, ?_⟩, by grind⟩
  · have := regular.2 s h g a critical
    exact div_nonneg (by unfold uniform; grind) (by grind)
  · rw [sum_div, sum_sub, sum_mul_left, (regular.1 s h g).total, (uniform_isPolicy s h g).total]
    grind

/-- Some policy of Π* dominates each ε-regular policy. -/
theorem IsRegular.exists_dominates (regular : IsRegular Λ₀ ε π) (kernel : IsKernel Λ₀)
    (ε_lt_one : ε < 1) : ∃ ideal, Dominates Λ₀ ε ideal π := by
  have rows (s h g) : ∃ q, IsDistribution q ∧ (Critical Λ₀ s h g → massOn (O Λ₀ s h g) q = 1
      ∧ ∀ a, O Λ₀ s h g a → π s h g a ≤ (1 - ε) * q a + ε * uniform T s h g a) := by
    by_cases critical : Critical Λ₀ s h g
    · have ⟨w, dist, same⟩ := regular.exists_row ε_lt_one critical
      have ⟨_, optimal⟩ := exists_O kernel critical.1 s g
      have ⟨q, q_dist, sure, above⟩ := dist.exists_on optimal
      refine ⟨q, q_dist, fun _ => ⟨sure, fun a good => ?_⟩⟩
      have := mul_le_mul_left (above a good) (show 0 ≤ 1 - ε by grind)
      rw [same]
      clear same above
      grind
    · exact ⟨_, uniform_isPolicy s h g, (absurd · critical)⟩
  have spec (s h g) := (rows s h g).choose_spec
  exact ⟨regularise ε fun s h g => (rows s h g).choose,
    ⟨_, ⟨fun s h g => (spec s h g).1, fun s h g critical => ((spec s h g).2 critical).1⟩, rfl⟩,
    fun s h g a critical => ((spec s h g).2 critical).2 a⟩

/-- The distance to a dominating policy is the shortfall. -/
theorem Statements.Dominates.distance_eq (dominates : Dominates Λ₀ ε ideal π)
    (regular : IsRegular Λ₀ ε π) (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1)
    (critical : Critical Λ₀ s h g) :
    distance (ideal s h g) (π s h g) = shortfall Λ₀ ε π s h g := by
  rw [shortfall, ← dominates.1.optimalMass_eq critical]
  exact distance_eq_gain (regular.1 s h g) (dominates.1.isPolicy ε_nonneg ε_le_one s h g)
    (fun a => dominates.2 s h g a critical)
    fun a bad => dominates.1.eq_of_not_O critical bad ▸ regular.2 s h g a critical

/-- No policy of Π* is nearer than the shortfall. -/
theorem IsRegularisedOptimal.shortfall_le_distance (member : IsRegularisedOptimal Λ₀ ε ideal)
    (policy : IsPolicy π) (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1) (critical : Critical Λ₀ s h g) :
    shortfall Λ₀ ε π s h g ≤ distance (ideal s h g) (π s h g) := by
  rw [shortfall, ← member.optimalMass_eq critical]
  exact gain_le_distance (policy s h g) (member.isPolicy ε_nonneg ε_le_one s h g)

/-- No regular policy gives the optimal actions more than ε allows. -/
theorem IsRegular.shortfall_nonneg (regular : IsRegular Λ₀ ε π) (ε_lt_one : ε < 1)
    (critical : Critical Λ₀ s h g) : 0 ≤ shortfall Λ₀ ε π s h g := by
  have ⟨w, dist, same⟩ := regular.exists_row ε_lt_one critical
  have := mul_le_mul_left (massOn_le_one (F := O Λ₀ s h g) dist) (show 0 ≤ 1 - ε by grind)
  rw [shortfall, optimalMass, funext same, massOn_mix, ceiling, optimalShare, optimalMass]
  clear same
  grind

/-- Each policy has an optimal policy at the distance 2(1 − π(O)). -/
theorem IsPolicy.exists_nearest_optimal (policy : IsPolicy π) (kernel : IsKernel Λ₀) :
    ∃ best, IsOptimal Λ₀ best ∧ ∀ s h g, Critical Λ₀ s h g →
      distance (π s h g) (best s h g) = 2 * (1 - optimalMass Λ₀ π s h g) := by
  have ⟨best, dominates⟩ := policy.isRegular_zero.exists_dominates kernel zero_lt_one
  refine ⟨best, isRegularisedOptimal_zero.1 dominates.1, fun s h g critical => ?_⟩
  rw [distance_comm, dominates.distance_eq policy.isRegular_zero le_rfl zero_le_one critical,
    shortfall_zero]

/-- Every kernel has an optimal policy. -/
theorem exists_isOptimal (kernel : IsKernel Λ₀) : ∃ best, IsOptimal Λ₀ best :=
  (uniform_isPolicy.exists_nearest_optimal kernel).imp fun _ => And.left

end Eudrl
