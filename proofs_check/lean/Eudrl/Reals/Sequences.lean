import Eudrl.Proofs.Algebra

/-!
# Cauchy sequences of fractions

One relation carries the whole construction: `Below f g` says that, up to any error, every late term
of `f` is at most every late term of `g`. A sequence is Cauchy if it is below itself, and two are
`Close` if each is below the other. So one lemma for each operation shows both that it keeps
sequences Cauchy, and that it does not depend on the sequence chosen for a number.
-/

namespace Eudrl.Reals
variable {f f' g g' k : Nat → Rat}

/-- The property holds whenever both indices are large. -/
def Late (property : Nat → Nat → Prop) : Prop := ∃ n₀, ∀ m n, n₀ ≤ m → n₀ ≤ n → property m n

namespace Late
variable {p q : Nat → Nat → Prop}

theorem mono (late : Late p) (implies : ∀ m n, p m n → q m n) : Late q :=
  have ⟨n₀, holds⟩ := late
  ⟨n₀, fun m n hm hn => implies m n (holds m n hm hn)⟩

theorem and (first : Late p) (second : Late q) : Late fun m n => p m n ∧ q m n :=
  have ⟨n₁, holds₁⟩ := first
  have ⟨n₂, holds₂⟩ := second
  ⟨n₁ + n₂, fun m n _ _ => ⟨holds₁ m n (by omega) (by omega), holds₂ m n (by omega) (by omega)⟩⟩

theorem swap (late : Late p) : Late fun m n => p n m :=
  have ⟨n₀, holds⟩ := late
  ⟨n₀, fun m n hm hn => holds n m hn hm⟩

/-- Two late properties can be chained through a third index. -/
theorem chain (first : Late p) (second : Late q) : Late fun m n => ∃ via, p m via ∧ q via n :=
  have ⟨n₀, holds⟩ := first.and second
  ⟨n₀, fun m n hm hn => ⟨n₀, (holds m n₀ hm (Nat.le_refl _)).1, (holds n₀ n (Nat.le_refl _) hn).2⟩⟩

end Late

/-- limsup f ≤ liminf g. -/
def Below (f g : Nat → Rat) : Prop := ∀ e, 0 < e → Late fun m n => f m ≤ g n + e

/-- The late terms of the sequence lie as close together as one likes. -/
abbrev IsCauchy (f : Nat → Rat) : Prop := Below f f

/-- Both sequences are Cauchy, and they stand for the same number. -/
def Close (f g : Nat → Rat) : Prop := Below f g ∧ Below g f

/-! ## Order and addition -/

theorem half_pos {e : Rat} (pos : 0 < e) : 0 < e / 2 := by grind

theorem Below.trans (fg : Below f g) (gk : Below g k) : Below f k := fun _ pos =>
  ((fg _ (half_pos pos)).chain (gk _ (half_pos pos))).mono fun _ _ ⟨_, _, _⟩ => by grind only

theorem Below.add (ff' : Below f f') (gg' : Below g g') :
    Below (fun n => f n + g n) fun n => f' n + g' n := fun _ pos =>
  ((ff' _ (half_pos pos)).and (gg' _ (half_pos pos))).mono fun _ _ _ => by grind only

theorem Below.neg (fg : Below f g) : Below (fun n => -g n) fun n => -f n := fun e pos =>
  (fg e pos).swap.mono fun _ _ _ => by grind only

/-- Constant sequences are ordered as their values are. -/
theorem below_const {a b : Rat} : Below (fun _ => a) (fun _ => b) ↔ a ≤ b := by
  refine ⟨fun below => Rat.not_lt.1 fun less => ?_, fun _ _ _ => ⟨0, by grind only⟩⟩
  have ⟨n₀, holds⟩ := below ((a - b) / 2) (by grind only)
  have := holds n₀ n₀ (Nat.le_refl _) (Nat.le_refl _)
  grind only

/-- If one Cauchy sequence is not below another, it ends up above it by a fixed gap. -/
theorem exists_gap (f_cauchy : IsCauchy f) (g_cauchy : IsCauchy g) (not_below : ¬ Below f g) :
    ∃ gap, 0 < gap ∧ Late fun m n => g n + gap ≤ f m := by
  simp only [Below, Late, Classical.not_forall, not_exists] at not_below
  have ⟨e, pos, often⟩ := not_below
  have quarter_pos := half_pos (half_pos pos)
  have ⟨n₀, steady⟩ := (f_cauchy _ quarter_pos).and (g_cauchy _ quarter_pos)
  have ⟨i, j, i_late, j_late, apart⟩ := often n₀
  refine ⟨e / 2, half_pos pos, n₀, fun m n m_late n_late => ?_⟩
  have := (steady i m i_late m_late).1
  have := (steady n j n_late j_late).2
  clear steady often not_below
  grind only

/-- Of two Cauchy sequences, one is below the other. -/
theorem below_total (f_cauchy : IsCauchy f) (g_cauchy : IsCauchy g) : Below f g ∨ Below g f := by
  refine Classical.or_iff_not_imp_left.2 fun not_below _ _ => ?_
  have ⟨_, _, above⟩ := exists_gap f_cauchy g_cauchy not_below
  exact above.swap.mono fun _ _ _ => by grind only

/-! ## Products and inverses -/

theorem close_iff : Close f g ↔ ∀ e, 0 < e → Late fun m n => |f m - g n| ≤ e := by
  simp only [abs_le]
  refine ⟨fun ⟨fg, gf⟩ e pos => ?_, fun near => ⟨fun e pos => ?_, fun e pos => ?_⟩⟩
  · exact ((fg e pos).and (gf e pos).swap).mono fun _ _ _ => by grind only
  · exact (near e pos).mono fun _ _ _ => by grind only
  · exact (near e pos).swap.mono fun _ _ _ => by grind only

/-- A Cauchy sequence is bounded in the end. -/
theorem IsCauchy.bounded (cauchy : IsCauchy f) :
    ∃ bound, 0 < bound ∧ Late fun m _ => |f m| ≤ bound := by
  have ⟨n₀, steady⟩ := close_iff.1 ⟨cauchy, cauchy⟩ 1 zero_lt_one
  refine ⟨|f n₀| + 1, by grind only [abs], n₀, fun m _ late _ => ?_⟩
  have near := steady m n₀ late (Nat.le_refl _)
  have triangle := abs_add_le (f m - f n₀) (f n₀)
  rw [Rat.sub_add_cancel] at triangle
  clear steady
  grind only

/-- Products are close because ac − bd = a(c − d) + d(a − b), where a and d are bounded. -/
theorem Close.mul (ff' : Close f f') (gg' : Close g g') :
    Close (fun n => f n * g n) fun n => f' n * g' n := by
  refine close_iff.2 fun e pos => ?_
  have ⟨A, A_pos, f_bounded⟩ := IsCauchy.bounded (ff'.1.trans ff'.2)
  have ⟨B, B_pos, g'_bounded⟩ := IsCauchy.bounded (gg'.2.trans gg'.1)
  have g_near := close_iff.1 gg' _ (div_pos (half_pos pos) A_pos)
  have f_near := close_iff.1 ff' _ (div_pos (half_pos pos) B_pos)
  have small {a b bound : Rat} (bound_pos : 0 < bound) (both : |a| ≤ e / 2 / bound ∧ |b| ≤ bound) :
      |a * b| ≤ e / 2 := by
    rw [abs_mul, ← div_mul_cancel (a := e / 2) bound_pos]
    exact mul_le_mul both.1 both.2 (abs_nonneg a) (abs_nonneg b)
  refine ((g_near.and f_bounded).and (f_near.and g'_bounded.swap)).mono fun m n terms => ?_
  have first := abs_le.1 (small A_pos terms.1)
  have second := abs_le.1 (small B_pos terms.2)
  clear small terms
  rw [abs_le]
  grind only

/-- The inverses of a Cauchy sequence that stays away from 0 are a Cauchy sequence. -/
theorem IsCauchy.inv (cauchy : IsCauchy f) {gap : Rat} (gap_pos : 0 < gap)
    (away : Late fun m _ => gap ≤ f m) : IsCauchy fun n => 1 / f n := by
  intro e pos
  have near := (cauchy _ (mul_pos pos (mul_pos gap_pos gap_pos))).swap
  refine (near.and (away.and away.swap)).mono fun m n ⟨near, m_away, n_away⟩ => ?_
  have m_pos := Std.lt_of_lt_of_le gap_pos m_away
  have n_pos := Std.lt_of_lt_of_le gap_pos n_away
  have product := mul_le_mul m_away n_away (le_of_lt gap_pos) (le_of_lt gap_pos)
  have scaled := mul_le_mul_left product (le_of_lt pos)
  have common : 1 / f n + e = (1 + e * f n) / f n := by grind only
  show 1 / f m ≤ 1 / f n + e
  rw [common, div_le_div_iff m_pos n_pos]
  clear common
  grind only

end Eudrl.Reals
