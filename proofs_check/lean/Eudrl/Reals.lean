import Eudrl.Reals.Field

/-!
# The real numbers exist

`Eudrl.Reals.Field` makes an ordered field of the Cauchy sequences of fractions. This file shows
that it is complete. Take a set that is not empty and is bounded above. For each n there is a
fraction qₙ that is not an upper bound, while qₙ + 1/(n + 1) is one. These fractions are a Cauchy
sequence, and its limit is the least upper bound.

The rest of the project uses only `completeField_exists`, so none of this has to be trusted.
-/

namespace Eudrl.Reals
open Std

/-- Every number lies between two fractions. -/
theorem exists_bounds : ∀ x : Number, ∃ bound, ofRat (-bound) ≤ x ∧ x ≤ ofRat bound := by
  refine Number.ind fun f => ?_
  have ⟨bound, _, within⟩ := f.cauchy.bounded
  simp only [abs_le] at within
  exact ⟨bound, fun _ _ => within.swap.mono fun _ _ _ => by grind only,
    fun _ _ => within.mono fun _ _ _ => by grind only⟩

/-- Every fraction is below a natural number. -/
theorem exists_nat_ge (q : Rat) : ∃ n : Nat, q ≤ n :=
  ⟨q.ceil.toNat, le_trans Rat.le_ceil (Rat.intCast_le_intCast.2 (Int.self_le_toNat _))⟩

/-- The step 1/(n + 1). -/
def mesh (n : Nat) : Rat := 1 / (n + 1 : Nat)

theorem mesh_pos (n : Nat) : 0 < mesh n := div_pos zero_lt_one (cast_pos n.succ_pos)

/-- The steps tend to 0. -/
theorem mesh_small {e : Rat} (pos : 0 < e) : Late fun _ n => mesh n ≤ e := by
  have ⟨n₀, large⟩ := exists_nat_ge (1 / e)
  refine ⟨n₀, fun _ n _ late => (div_le_iff (cast_pos n.succ_pos)).2 ?_⟩
  rw [Rat.mul_comm]
  exact (div_le_iff pos).1 (le_trans large (cast_le (Nat.le_succ_of_le late)))

/-- Walking up in equal steps from where a property fails to where it always holds, one crosses. -/
theorem exists_crossing {p : Rat → Prop} {low high step : Rat} (pos : 0 < step) (fails : ¬ p low)
    (holds : ∀ q, high ≤ q → p q) : ∃ q, ¬ p q ∧ p (q + step) := by
  refine Classical.byContradiction fun none => ?_
  have never (n : Nat) : ¬ p (low + n * step) := by
    induction n with
    | zero => simpa [Rat.add_zero] using fails
    | succ n before =>
      rw [Rat.natCast_add, Rat.add_mul, ← Rat.add_assoc]
      exact fun next => none ⟨_, before, by simpa using next⟩
  have ⟨n, large⟩ := exists_nat_ge ((high - low) / step)
  rw [div_le_iff pos] at large
  exact never n (holds _ (Rat.add_comm .. ▸ Rat.sub_right_le_iff_le_add.1 large))

/-- A number that is at most each qₙ + 1/(n + 1) is at most the limit. -/
theorem le_limit {q : Sequence} :
    ∀ x : Number, (∀ n, x ≤ ofRat (q.term n + mesh n)) → x ≤ limit q := by
  refine Number.ind fun f below e pos => ?_
  have small := half_pos (half_pos pos)
  have ⟨n₀, steady⟩ := (q.cauchy _ small).and (mesh_small small).swap
  have ⟨n₁, f_below⟩ := below n₀ _ small
  refine ⟨n₀ + n₁, fun m n _ _ => ?_⟩
  have q_near := steady n₀ n (Nat.le_refl _) (by omega)
  have f_near : f.term m ≤ q.term n₀ + mesh n₀ + e / 2 / 2 := f_below m n (by omega) (by omega)
  clear below steady f_below
  grind only

/-- A number that is at least each term is at least the limit. -/
theorem limit_le {q : Sequence} : ∀ x : Number, (∀ n, ofRat (q.term n) ≤ x) → limit q ≤ x := by
  refine Number.ind fun f above e pos => ?_
  have ⟨n₀, steady⟩ := q.cauchy _ (half_pos pos)
  have ⟨n₁, f_above⟩ := above n₀ _ (half_pos pos)
  refine ⟨n₀ + n₁, fun m n _ _ => ?_⟩
  have q_near := steady m n₀ (by omega) (Nat.le_refl _)
  have f_near : q.term n₀ ≤ f.term n + e / 2 := f_above m n (by omega) (by omega)
  clear above steady f_above
  grind only

/-- Each set that is not empty and is bounded above has a least upper bound. -/
theorem complete : Complete Number := by
  intro set ⟨member, is_member⟩ ⟨bound, is_bound⟩
  let IsUpper (q : Rat) := ∀ x, set x → x ≤ ofRat q
  have ⟨low, low_le, _⟩ := exists_bounds member
  have ⟨high, _, le_high⟩ := exists_bounds bound
  have low_fails : ¬ IsUpper (-low - 1) := fun upper =>
    absurd (ofRat_le.1 (le_trans low_le (upper member is_member))) (by grind only)
  have high_holds (q) (large : high ≤ q) : IsUpper q := fun x inside =>
    le_trans (is_bound x inside) (le_trans le_high (ofRat_le.2 large))
  have ⟨q, crossing⟩ := Classical.axiomOfChoice fun n =>
    exists_crossing (mesh_pos n) low_fails high_holds
  have le_upper (n) (y) (upper : ∀ x, set x → x ≤ y) : ofRat (q n) ≤ y :=
    le_total.resolve_right fun le => (crossing n).1 fun x inside => le_trans (upper x inside) le
  have cauchy : IsCauchy q := fun e pos => (mesh_small pos).mono fun m n small =>
    le_trans (ofRat_le.1 (le_upper m _ (crossing n).2)) (Rat.add_le_add_left.2 small)
  exact ⟨limit ⟨q, cauchy⟩, fun x inside => le_limit x fun n => (crossing n).2 x inside,
    fun y upper => limit_le y fun n => le_upper n y upper⟩

end Reals

open Reals in
/-- There is a complete ordered field. -/
theorem completeField_exists : Nonempty CompleteField := ⟨⟨Number, complete⟩⟩

end Eudrl
