import Eudrl.Definitions
import Eudrl.Proofs.Algebra

/-! # Finite sums, and means under a distribution -/

namespace Eudrl
variable {K α β : Type} [OrderedField K] {c : K} {list : List α} {f g : α → K}

/-! ## Identities -/

theorem sum_congr (same : ∀ x ∈ list, f x = g x) : sum list f = sum list g := by
  induction list with
  | nil => rfl
  | cons x rest ih => rw [sum, sum, same x (by simp), ih fun y hy => same y (by simp [hy])]

theorem sum_const : sum list (fun _ => c) = list.length * c := by
  induction list <;> simp only [sum, List.length, cast_succ, cast_zero] <;> grind

theorem sum_zero : sum list (fun _ => (0 : K)) = 0 := by rw [sum_const]; grind

theorem sum_eq_zero (zero : ∀ x ∈ list, f x = 0) : sum list f = 0 :=
  (sum_congr zero).trans sum_zero

theorem sum_add : sum list (fun x => f x + g x) = sum list f + sum list g := by
  induction list <;> simp only [sum] <;> grind

theorem sum_sub : sum list (fun x => f x - g x) = sum list f - sum list g := by
  induction list <;> simp only [sum] <;> grind

theorem sum_mul_left : sum list (fun x => c * f x) = c * sum list f := by
  induction list <;> simp only [sum] <;> grind

theorem sum_mul_right : sum list (fun x => f x * c) = sum list f * c := by
  induction list <;> simp only [sum] <;> grind

theorem sum_div : sum list (fun x => f x / c) = sum list f / c := by
  simp only [Lean.Grind.Field.div_eq_mul_inv, sum_mul_right]

theorem sum_append {more : List α} : sum (list ++ more) f = sum list f + sum more f := by
  induction list <;> simp only [sum, List.cons_append, List.nil_append] <;> grind

/-- A sum over a concatenation of lists is the sum of their sums. -/
theorem sum_flatMap (list : List α) (parts : α → List β) (f : β → K) :
    sum (list.flatMap parts) f = ∑ x ∈ list, sum (parts x) f := by
  induction list with
  | nil => rfl
  | cons x rest ih => rw [List.flatMap_cons, sum_append, ih, sum]

/-- A sum over the image of a list is a sum over the list. -/
theorem sum_map (list : List α) (image : α → β) (f : β → K) :
    sum (list.map image) f = ∑ x ∈ list, f (image x) := by
  induction list with
  | nil => rfl
  | cons x rest ih => rw [List.map_cons, sum, ih, sum]

/-- Two nested sums can be taken in either order. -/
theorem sum_swap {other : List β} {f : α → β → K} :
    ∑ x ∈ list, ∑ y ∈ other, f x y = ∑ y ∈ other, ∑ x ∈ list, f x y := by
  induction list with
  | nil => simp only [sum, sum_zero]
  | cons x rest ih => simp only [sum, sum_add, ih]

/-- A sum in which only one term can differ from 0. -/
theorem sum_eq_single (distinct : list.Nodup) {x : α} (member : x ∈ list)
    (others : ∀ y ∈ list, y ≠ x → f y = 0) : sum list f = f x := by
  induction list with
  | nil => cases member
  | cons y rest ih =>
    have ⟨fresh, distinct⟩ := List.nodup_cons.1 distinct
    rw [sum]
    by_cases same : y = x
    · rw [sum_eq_zero fun z hz => others z (by simp [hz]) (by grind)]
      grind
    · rw [others y (by simp) same, ih distinct (by grind) fun z hz => others z (by simp [hz])]
      grind

/-- A sum over `Fin n` is its term at `x`, if the others are 0. -/
theorem sum_fin_eq_single {n : Nat} {f : Fin n → K} (x : Fin n) (others : ∀ y, y ≠ x → f y = 0) :
    ∑ y, f y = f x :=
  sum_eq_single (List.nodup_finRange n) (List.mem_finRange x) fun y _ => others y

/-- A sum is one of its terms plus the others. -/
theorem sum_eq_term_add_others {n : Nat} (F : Fin n → ℝ) (x : Fin n) :
    ∑ y, F y = F x + ∑ y, if y = x then 0 else F y := by
  have term : ∑ y, (if y = x then F y else 0) = F x := by
    rw [sum_fin_eq_single x fun _ other => if_neg other, if_pos rfl]
  rw [← term, ← sum_add]
  exact sum_congr fun y _ => by split <;> grind

/-! ## Inequalities -/

theorem sum_le_sum (le : ∀ x ∈ list, f x ≤ g x) : sum list f ≤ sum list g := by
  induction list with
  | nil => exact le_rfl
  | cons x rest ih =>
    have := ih fun y hy => le y (by simp [hy])
    have := le x (by simp)
    simp only [sum]
    grind

theorem sum_nonneg (nonneg : ∀ x ∈ list, 0 ≤ f x) : 0 ≤ sum list f :=
  sum_zero (K := K) (list := list) ▸ sum_le_sum nonneg

/-- A sum of terms that are not negative is at least each of them. -/
theorem term_le_sum (nonneg : ∀ x ∈ list, 0 ≤ f x) {x : α} (member : x ∈ list) :
    f x ≤ sum list f := by
  induction list with
  | nil => cases member
  | cons y rest ih =>
    have rest_nonneg := fun z (hz : z ∈ rest) => nonneg z (by simp [hz])
    have := sum_nonneg rest_nonneg
    have := nonneg y (by simp)
    rw [sum]
    rcases List.mem_cons.1 member with rfl | later
    · grind
    · have := ih rest_nonneg later
      grind

/-- A sum over `Fin n` of terms that are not negative is at least each of them. -/
theorem term_le_sum_fin {n : Nat} {f : Fin n → K} (nonneg : ∀ x, 0 ≤ f x) (x : Fin n) :
    f x ≤ ∑ y, f y :=
  term_le_sum (fun y _ => nonneg y) (List.mem_finRange x)

theorem exists_pos_of_sum_pos (pos : 0 < sum list f) : ∃ x ∈ list, 0 < f x :=
  Classical.byContradiction fun none => by
    have := sum_le_sum (list := list) (f := f) (g := fun _ => 0) (by grind)
    rw [sum_zero] at this
    grind

theorem abs_sum_le : |sum list f| ≤ sum list fun x => |f x| := by
  induction list with
  | nil => simp only [sum, abs]; grind
  | cons x rest ih => have := abs_add_le (f x) (sum rest f); simp only [sum]; grind

/-! ## Horizons -/

theorem mem_horizons {h N : Nat} : h ∈ horizons N ↔ 1 ≤ h ∧ h ≤ N := by
  simp [horizons, List.mem_range'_1]; omega

theorem length_horizons (N : Nat) : (horizons N).length = N := by simp [horizons]
theorem nodup_horizons (N : Nat) : (horizons N).Nodup := List.nodup_range' ..

/-- A sum over the horizons up to N + 1 is that up to N, plus its last term. -/
theorem sum_horizons_succ (N : Nat) (f : Nat → K) :
    ∑ h ∈ horizons (N + 1), f h = ∑ h ∈ horizons N, f h + f (N + 1) := by
  simp only [horizons, List.range'_concat, sum_append, sum, Nat.one_mul, Nat.add_comm]
  grind

/-- Gauss's sum. -/
theorem sum_horizons_cast (N : Nat) : ∑ h ∈ horizons N, (h : ℝ) = (N : ℝ) * (N + 1 : ℝ) / 2 := by
  induction N with
  | zero =>
    show 0 = _
    rw [cast_zero]
    grind
  | succ N ih =>
    rw [sum_horizons_succ, ih, cast_succ]
    grind

/-! ## Means -/

namespace IsDistribution
variable {n : Nat} {p f : Fin n → K} (dist : IsDistribution p)
include dist

/-- Each probability is at most 1. -/
theorem le_one (x : Fin n) : p x ≤ 1 := dist.total ▸ term_le_sum_fin dist.nonneg x

theorem mean_const : ∑ x, p x * c = c := by rw [sum_mul_right, dist.total]; grind

theorem mean_le_mean {g : Fin n → K} (le : ∀ x, f x ≤ g x) : ∑ x, p x * f x ≤ ∑ x, p x * g x :=
  sum_le_sum fun x _ => mul_le_mul_left (le x) (dist.nonneg x)

/-- An upper bound of the values is one of their mean. -/
theorem mean_le (le : ∀ x, f x ≤ c) : ∑ x, p x * f x ≤ c :=
  dist.mean_const (c := c) ▸ dist.mean_le_mean le

/-- A lower bound of the values is one of their mean. -/
theorem le_mean (le : ∀ x, c ≤ f x) : c ≤ ∑ x, p x * f x :=
  dist.mean_const (c := c) ▸ dist.mean_le_mean le

/-- A mean of values that are not negative is at least each of its terms. -/
theorem term_le_mean (nonneg : ∀ x, 0 ≤ f x) (y : Fin n) : p y * f y ≤ ∑ x, p x * f x :=
  term_le_sum_fin (f := fun x => p x * f x) (fun x => mul_nonneg (dist.nonneg x) (nonneg x)) y

/-- A mean of values that are at most 1 exceeds its term at `y` by at most the mass elsewhere. -/
theorem mean_le_term_add (le_one : ∀ x, f x ≤ 1) (y : Fin n) :
    ∑ x, p x * f x ≤ p y * f y + (1 - p y) := by
  have missing := dist.term_le_mean (f := fun x => 1 - f x) (fun x => by grind) y
  have whole : ∑ x, p x * (1 - f x) + ∑ x, p x * f x = 1 := by
    rw [← sum_add]
    exact (sum_congr (by grind)).trans dist.total
  grind

end IsDistribution
end Eudrl
