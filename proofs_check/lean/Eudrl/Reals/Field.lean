import Eudrl.Reals.Sequences

/-!
# Cauchy sequences form an ordered field

A number is a Cauchy sequence, where close sequences are the same number. Sums and products are
taken term by term, so the ring laws are those of the fractions. A positive number has terms that
stay above a positive fraction, which gives its inverse and the sign of a product.

The instances are scoped: outside this namespace nothing sees them.
-/

namespace Eudrl.Reals
open Lean.Grind Std
noncomputable section

/-- A Cauchy sequence of fractions. -/
structure Sequence where
  term : Nat → Rat
  cauchy : IsCauchy term

/-- Being close is an equivalence of Cauchy sequences. -/
def closeness : Setoid Sequence where
  r f g := Close f.term g.term
  iseqv.refl f := ⟨f.cauchy, f.cauchy⟩
  iseqv.symm := And.symm
  iseqv.trans fg gk := ⟨fg.1.trans gk.1, gk.2.trans fg.2⟩

/-- The numbers that Cauchy sequences stand for. -/
def Number : Type := Quotient closeness

/-- The number that a Cauchy sequence stands for. -/
def limit (f : Sequence) : Number := Quotient.mk closeness f

/-- Every number is the limit of a sequence. -/
@[elab_as_elim, local induction_eliminator]
theorem Number.ind {p : Number → Prop} (limit : ∀ f, p (limit f)) (x : Number) : p x :=
  Quotient.ind limit x

/-- A fraction as a number. -/
def ofRat (q : Rat) : Number := limit ⟨fun _ => q, below_const.2 le_rfl⟩

/-! ## The ring -/

scoped instance : Add Number where
  add := Quotient.lift₂ (fun f g => limit ⟨_, f.cauchy.add g.cauchy⟩)
    fun _ _ _ _ ff' gg' => Quotient.sound ⟨ff'.1.add gg'.1, ff'.2.add gg'.2⟩

scoped instance : Neg Number where
  neg := Quotient.lift (fun f => limit ⟨_, f.cauchy.neg⟩)
    fun _ _ close => Quotient.sound ⟨close.2.neg, close.1.neg⟩

scoped instance : Mul Number where
  mul := Quotient.lift₂
    (fun f g => limit ⟨_, (Close.mul (closeness.refl f) (closeness.refl g)).1⟩)
    fun _ _ _ _ ff' gg' => Quotient.sound (Close.mul ff' gg')

/-- Sequences that end up equal have the same limit. -/
theorem limit_eq_of_late {f g : Sequence} (same : Late fun m _ => f.term m = g.term m) :
    limit f = limit g :=
  Quotient.sound <| close_iff.2 fun e pos =>
    (same.and (close_iff.1 (closeness.refl g) e pos)).mono fun _ _ ⟨same, near⟩ => same ▸ near

theorem limit_eq {f g : Sequence} (same : ∀ n, f.term n = g.term n) : limit f = limit g :=
  limit_eq_of_late ⟨0, fun m _ _ _ => same m⟩

/-- The power with a natural exponent. -/
def power (x : Number) : Nat → Number
  | 0 => ofRat 1
  | n + 1 => power x n * x

scoped instance : CommRing Number where
  natCast := ⟨fun n => ofRat n⟩
  ofNat n := ⟨ofRat n⟩
  intCast := ⟨fun i => ofRat i⟩
  nsmul := ⟨fun n x => ofRat n * x⟩
  zsmul := ⟨fun i x => ofRat i * x⟩
  npow := ⟨power⟩
  sub x y := x + -y
  add_zero := Number.ind fun _ => limit_eq fun _ => Rat.add_zero _
  add_comm := Quotient.ind₂ fun _ _ => limit_eq fun _ => Rat.add_comm ..
  add_assoc := Number.ind fun _ => Quotient.ind₂ fun _ _ => limit_eq fun _ => Rat.add_assoc ..
  neg_add_cancel := Number.ind fun _ => limit_eq fun _ => Rat.neg_add_cancel _
  mul_one := Number.ind fun _ => limit_eq fun _ => Rat.mul_one _
  one_mul := Number.ind fun _ => limit_eq fun _ => Rat.one_mul _
  mul_zero := Number.ind fun _ => limit_eq fun _ => Rat.mul_zero _
  zero_mul := Number.ind fun _ => limit_eq fun _ => Rat.zero_mul _
  mul_comm := Quotient.ind₂ fun _ _ => limit_eq fun _ => Rat.mul_comm ..
  mul_assoc := Number.ind fun _ => Quotient.ind₂ fun _ _ => limit_eq fun _ => Rat.mul_assoc ..
  left_distrib := Number.ind fun _ => Quotient.ind₂ fun _ _ => limit_eq fun _ => Rat.mul_add ..
  right_distrib := Number.ind fun _ => Quotient.ind₂ fun _ _ => limit_eq fun _ => Rat.add_mul ..
  sub_eq_add_neg _ _ := rfl
  pow_zero _ := rfl
  pow_succ _ _ := rfl
  ofNat_succ n := limit_eq fun _ => Rat.natCast_add n 1
  intCast_neg i := limit_eq fun _ => Rat.intCast_neg i
  neg_zsmul i := Number.ind fun f => limit_eq fun n => Rat.neg_mul i (f.term n)

/-! ## The order -/

scoped instance : LE Number where
  le := Quotient.lift₂ (fun f g => Below f.term g.term) fun _ _ _ _ ff' gg' =>
    propext ⟨fun fg => (ff'.2.trans fg).trans gg'.1, fun fg => (ff'.1.trans fg).trans gg'.2⟩

scoped instance : LT Number := ⟨fun x y => x ≤ y ∧ ¬ y ≤ x⟩

scoped instance : LawfulOrderLT Number := ⟨fun _ _ => Iff.rfl⟩

scoped instance : IsLinearOrder Number where
  le_refl := Number.ind Sequence.cauchy
  le_trans := Number.ind fun _ => Quotient.ind₂ fun _ _ => Below.trans
  le_antisymm := Quotient.ind₂ fun _ _ fg gf => Quotient.sound ⟨fg, gf⟩
  le_total := Quotient.ind₂ fun f g => below_total f.cauchy g.cauchy

theorem ofRat_le {a b : Rat} : ofRat a ≤ ofRat b ↔ a ≤ b := below_const

theorem add_le_add_right : ∀ x y z : Number, x ≤ y → x + z ≤ y + z :=
  Quotient.ind₂ fun _ _ => Number.ind fun k below => Below.add below k.cauchy

scoped instance : OrderedAdd Number where
  add_le_left_iff {x y} z := by
    refine ⟨add_le_add_right x y z, fun shifted => ?_⟩
    have back := add_le_add_right _ _ (-z) shifted
    simpa only [Semiring.add_assoc, AddCommGroup.add_neg_cancel, Semiring.add_zero] using back

/-- A limit is positive just if the terms stay above a positive fraction. -/
theorem limit_pos {f : Sequence} :
    0 < limit f ↔ ∃ gap, 0 < gap ∧ Late fun m _ => gap ≤ f.term m := by
  constructor
  · intro pos
    simpa [Rat.zero_add] using exists_gap f.cauchy (below_const.2 le_rfl) pos.2
  · intro ⟨gap, gap_pos, away⟩
    have above : ofRat gap ≤ limit f := fun _ _ => away.swap.mono fun _ _ _ => by grind only
    exact lt_of_lt_of_le (not_le.1 (mt ofRat_le.1 (Rat.not_le.2 gap_pos))) above

theorem product_pos : ∀ x y : Number, 0 < x → 0 < y → 0 < x * y := by
  refine Quotient.ind₂ fun f g f_pos g_pos => ?_
  have ⟨a, a_pos, f_away⟩ := limit_pos.1 f_pos
  have ⟨b, b_pos, g_away⟩ := limit_pos.1 g_pos
  refine limit_pos.2 ⟨a * b, mul_pos a_pos b_pos, (f_away.and g_away).mono fun _ _ away => ?_⟩
  exact mul_le_mul away.1 away.2 (le_of_lt a_pos) (le_of_lt b_pos)

scoped instance : OrderedRing Number where
  zero_lt_one := not_le.1 (mt ofRat_le.1 (by decide))
  mul_lt_mul_of_pos_left {x y z} less pos := by
    have product := product_pos _ _ pos (OrderedAdd.sub_pos_iff.2 less)
    rwa [show z * (y - x) = z * y - z * x by grobner, OrderedAdd.sub_pos_iff] at product
  mul_lt_mul_of_pos_right {x y z} less pos := by
    have product := product_pos _ _ pos (OrderedAdd.sub_pos_iff.2 less)
    rwa [show z * (y - x) = y * z - x * z by grobner, OrderedAdd.sub_pos_iff] at product

/-! ## The field -/

theorem exists_inverse_of_pos : ∀ x : Number, 0 < x → ∃ y, x * y = 1 := by
  refine Number.ind fun f pos => ?_
  have ⟨gap, gap_pos, away⟩ := limit_pos.1 pos
  refine ⟨limit ⟨_, f.cauchy.inv gap_pos away⟩, limit_eq_of_late (away.mono fun m _ _ => ?_)⟩
  show f.term m * (1 / f.term m) = 1
  grind only

theorem exists_inverse {x : Number} (nonzero : x ≠ 0) : ∃ y, x * y = 1 := by
  by_cases pos : 0 < x
  · exact exists_inverse_of_pos x pos
  · have ⟨y, inverse⟩ := exists_inverse_of_pos (-x) (by grind only)
    exact ⟨-y, by grind only⟩

open Classical in
/-- The inverse of a number, and 0 for 0. -/
def inverse (x : Number) : Number := if zero : x = 0 then 0 else choose (exists_inverse zero)

theorem mul_inverse {x : Number} (nonzero : x ≠ 0) : x * inverse x = 1 := by
  rw [inverse, dif_neg nonzero]
  exact Classical.choose_spec (exists_inverse nonzero)

theorem inverse_zero : inverse 0 = 0 := dif_pos rfl

theorem inverse_inverse (x : Number) : inverse (inverse x) = x := by
  have := @mul_inverse x
  have := @mul_inverse (inverse x)
  grind only [inverse_zero]

scoped instance : Field Number where
  inv := inverse
  div x y := x * inverse y
  zpow := ⟨fun x i => if 0 ≤ i then x ^ i.natAbs else inverse (x ^ i.natAbs)⟩
  div_eq_mul_inv _ _ := rfl
  zero_ne_one := by grind only
  inv_zero := inverse_zero
  mul_inv_cancel := mul_inverse
  zpow_zero _ := rfl
  zpow_succ _ _ := rfl
  zpow_neg x
    | 0 => by
      have := @mul_inverse 1
      show 1 = inverse 1
      grind only
    | (_ + 1 : Nat) => rfl
    | .negSucc _ => (inverse_inverse _).symm

open Classical in
scoped instance : OrderedField Number := {}

end
end Eudrl.Reals
