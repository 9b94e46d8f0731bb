import Eudrl.Proofs.Sums

/-!
# Distributions on finitely many outcomes

These facts are about one row of a policy or of a kernel: its mass on a set, and its distance from
another row. Two rows have the same total, so what one gains on a set it loses outside. Their
distance is therefore at least twice that gain.
-/

namespace Eudrl

/-! ## Distributions with one outcome -/

section PointMass
variable {K : Type} [OrderedField K] {n : Nat}

/-- The distribution that is sure of `x`. -/
def pointMass (x y : Fin n) : K := if y = x then 1 else 0

/-- The mean under a point mass is the value at its point. -/
theorem pointMass_mean (x : Fin n) (value : Fin n → K) :
    ∑ y, pointMass x y * value y = value x := by
  rw [sum_fin_eq_single x] <;> unfold pointMass <;> grind

/-- A point mass is a distribution. -/
theorem pointMass_isDistribution (x : Fin n) : IsDistribution (pointMass (K := K) x) where
  nonneg y := by unfold pointMass; grind
  total := by rw [sum_fin_eq_single x] <;> unfold pointMass <;> grind

end PointMass

open Classical
variable {n : Nat} {F : Fin n → Prop} {p q : Fin n → ℝ}

/-! ## The probability of a set -/

/-- The mass of a set grows with the weights of its members. -/
theorem massOn_le_massOn (le : ∀ x, F x → p x ≤ q x) : massOn F p ≤ massOn F q :=
  sum_le_sum fun x _ => by
    split
    · exact le x ‹_›
    · exact le_rfl

/-- The mass of a set is not negative. -/
theorem massOn_nonneg (nonneg : ∀ x, 0 ≤ p x) : 0 ≤ massOn F p :=
  sum_nonneg fun x _ => by grind

/-- A set has at least the mass of each member. -/
theorem le_massOn (nonneg : ∀ x, 0 ≤ p x) {x : Fin n} (member : F x) : p x ≤ massOn F p := by
  have := term_le_sum_fin (f := fun y => if F y then p y else 0) (by grind) x
  rwa [if_pos member] at this

/-- A set and its complement share the whole sum. -/
theorem massOn_add_compl (F : Fin n → Prop) (p : Fin n → ℝ) :
    massOn F p + massOn (¬ F ·) p = ∑ x, p x := by
  rw [massOn, massOn, ← sum_add]
  exact sum_congr fun x _ => by grind

/-- The probability of a set is at most 1. -/
theorem massOn_le_one (dist : IsDistribution p) : massOn F p ≤ 1 := by
  have := massOn_add_compl F p
  have := massOn_nonneg (F := (¬ F ·)) dist.nonneg
  have := dist.total
  grind

/-- A common factor comes out of the mass. -/
theorem massOn_mul (c : ℝ) : massOn F (fun x => p x * c) = massOn F p * c := by
  rw [massOn, massOn, ← sum_mul_right]
  exact sum_congr fun x _ => by grind

/-- The probability of a set is linear in the distribution. -/
theorem massOn_mix (c d : ℝ) :
    massOn F (fun x => c * p x + d * q x) = c * massOn F p + d * massOn F q := by
  rw [massOn, massOn, massOn, ← sum_mul_left, ← sum_mul_left, ← sum_add]
  exact sum_congr fun x _ => by grind

/-- An action outside a set has at most the probability that the set leaves. -/
theorem le_one_sub_massOn (dist : IsDistribution p) {x : Fin n} (outside : ¬ F x) :
    p x ≤ 1 - massOn F p := by
  have parts := (massOn_add_compl F p).trans dist.total
  have term := le_massOn (F := (¬ F ·)) dist.nonneg outside
  grind only

/-- A distribution that is sure of a set gives nothing to the rest. -/
theorem IsDistribution.eq_zero_outside (dist : IsDistribution p) (sure : massOn F p = 1) {x : Fin n}
    (outside : ¬ F x) : p x = 0 := by
  have small := le_one_sub_massOn dist outside
  have nonneg := dist.nonneg x
  grind only

/-- A distribution that gives nothing to the rest is sure of a set. -/
theorem IsDistribution.massOn_eq_one (dist : IsDistribution p) (outside : ∀ x, ¬ F x → p x = 0) :
    massOn F p = 1 :=
  (sum_congr fun x _ => by grind).trans dist.total

/-- The mass outside a set can be moved onto one of its members. -/
theorem IsDistribution.exists_on (dist : IsDistribution p) {x : Fin n} (member : F x) :
    ∃ q, IsDistribution q ∧ massOn F q = 1 ∧ ∀ y, F y → p y ≤ q y := by
  let added y := pointMass x y * (1 - massOn F p)
  have added_nonneg (y) : 0 ≤ added y :=
    mul_nonneg ((pointMass_isDistribution x).nonneg y)
      (by have := massOn_le_one (F := F) dist; grind)
  have moved : IsDistribution fun y => (if F y then p y else 0) + added y := by
    refine ⟨fun y => by have := dist.nonneg y; have := added_nonneg y; grind, ?_⟩
    rw [sum_add, ← massOn, pointMass_mean x fun _ => 1 - massOn F p]
    grind
  refine ⟨_, moved, moved.massOn_eq_one fun y outside => ?_, fun y inside => ?_⟩
  · simp only [added, pointMass, if_neg outside, if_neg fun same : y = x => outside (same ▸ member)]
    grind
  · have := added_nonneg y
    grind

/-- A distribution that nearly lies in a set is close, relative to it, to one that lies in it. -/
theorem closeRelativeTo_of_mass {e : ℝ} (p_dist : IsDistribution p) (q_dist : IsDistribution q)
    (full : massOn F q = 1) (close : |massOn F p - 1| < e) : CloseRelativeTo F e p q := by
  refine ⟨fun x outside => ?_, full ▸ close⟩
  have p_small := le_one_sub_massOn p_dist outside
  have q_small := le_one_sub_massOn q_dist outside
  have p_nonneg := p_dist.nonneg x
  have q_nonneg := q_dist.nonneg x
  rw [abs_lt] at close ⊢
  grind only

/-! ## The distance -/

/-- The distance is symmetric. -/
theorem distance_comm (p q : Fin n → ℝ) : distance p q = distance q p :=
  sum_congr fun _ _ => abs_sub_comm ..

/-- Two rows differ in each entry by at most their distance. -/
theorem abs_sub_lt_of_distance {δ : ℝ} (close : distance p q < δ) (x) : |p x - q x| < δ :=
  Std.lt_of_le_of_lt (term_le_sum_fin (fun y => abs_nonneg (p y - q y)) x) close

/-- If `q` is above `p` on a set and below it elsewhere, their distance is twice its gain. -/
theorem distance_eq_gain (p_dist : IsDistribution p) (q_dist : IsDistribution q)
    (inside : ∀ x, F x → p x ≤ q x) (outside : ∀ x, ¬ F x → q x ≤ p x) :
    distance q p = 2 * (massOn F q - massOn F p) := by
  have each (x) : |q x - p x|
      = 2 * ((if F x then q x else 0) - (if F x then p x else 0)) + (p x - q x) := by
    unfold abs
    grind
  simp only [distance, each]
  rw [sum_add, sum_mul_left, sum_sub, sum_sub, p_dist.total, q_dist.total, massOn, massOn]
  clear each inside outside
  grind

/-- The distance between two distributions is at least twice the gain of one on any set. -/
theorem gain_le_distance (p_dist : IsDistribution p) (q_dist : IsDistribution q) :
    2 * (massOn F q - massOn F p) ≤ distance q p := by
  have bound : ∑ x, (2 * ((if F x then q x else 0) - (if F x then p x else 0)) + (p x - q x))
      ≤ distance q p := sum_le_sum fun x _ => by
    unfold abs
    grind
  rw [sum_add, sum_mul_left, sum_sub, sum_sub, p_dist.total, q_dist.total] at bound
  rw [massOn, massOn]
  grind only

end Eudrl
