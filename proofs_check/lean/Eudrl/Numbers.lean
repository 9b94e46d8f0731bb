/-!
# Numbers and finite sums

Lean's core library has ordered fields, but no real numbers and no notation for sums. This file says
what they are. `Eudrl.Reals` shows that the real numbers exist.
-/

namespace Eudrl
open Lean.Grind Std

/-- A linearly ordered field, such as the rational or the real numbers. -/
class OrderedField (K : Type) extends
    Field K, LE K, LT K, LawfulOrderLT K, IsLinearOrder K, OrderedRing K where
  decideEq : DecidableEq K := by infer_instance
  decideLe : DecidableLE K := by infer_instance

attribute [instance_reducible, instance 100] OrderedField.decideEq OrderedField.decideLe
attribute [instance 100] Semiring.natCast Ring.intCast

instance : OrderedField Rat := {}

/-- A field is complete if each set that is not empty and is bounded above has a least bound. -/
def Complete (K : Type) [OrderedField K] : Prop :=
  ∀ set : K → Prop, (∃ x, set x) → (∃ bound, ∀ x, set x → x ≤ bound) →
    ∃ least, (∀ x, set x → x ≤ least) ∧ ∀ bound, (∀ x, set x → x ≤ bound) → least ≤ bound

/-- A complete ordered field. Up to isomorphism there is only one: the real numbers. -/
structure CompleteField where
  carrier : Type
  [field : OrderedField carrier]
  complete : Complete carrier

variable {K α : Type} [OrderedField K]

/-- The absolute value, written `|x|`. -/
def abs (x : K) : K := if 0 ≤ x then x else -x

macro:max atomic("|" noWs) x:term noWs "|" : term => `(abs $x)

/-- The larger of two numbers. -/
def larger (x y : K) : K := if x ≤ y then y else x

/-- The smaller of two numbers. -/
def smaller (x y : K) : K := if x ≤ y then x else y

/-- The sum of `f` over a list, written `∑ x ∈ list, f x`. Over all of `Fin n` it is `∑ x, f x`. -/
def sum : List α → (α → K) → K
  | [], _ => 0
  | x :: rest, f => f x + sum rest f

macro "∑ " x:ident " ∈ " list:term ", " term:term:67 : term => `(sum $list fun $x => $term)
macro "∑ " x:ident ", " term:term:67 : term => `(sum (List.finRange _) fun $x => $term)

/-- `p` is a probability distribution. -/
structure IsDistribution {n : Nat} (p : Fin n → K) : Prop where
  nonneg : ∀ x, 0 ≤ p x
  total : ∑ x, p x = 1

end Eudrl
