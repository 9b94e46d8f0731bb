import Eudrl.Proofs.RealFunctions

/-!
# Orbits that a fixed point attracts

The maps f, h and z of the paper are continuous and increasing on [0, 1]. From the start of an orbit
on, each lies above the diagonal below a fixed point, and under it above. So the orbit is monotone
and never crosses the fixed point. Its limit is fixed too, and there is only one such point.
-/

namespace Eudrl

/-- The fixed point of `f` attracts the orbit from `start`. -/
structure Attracts (f : ℝ → ℝ) (fixed start : ℝ) : Prop where
  continuous : ContinuousOn f 0 1
  increasing : IncreasingOn f 0 1
  start_range : 0 ≤ start ∧ start ≤ 1
  fixed_range : 0 ≤ fixed ∧ fixed ≤ 1
  is_fixed : f fixed = fixed
  rises : ∀ x, start ≤ x → x < fixed → x < f x
  falls : ∀ x, fixed < x → x ≤ 1 → f x < x

/-- `x` lies between `a` and `b`, in either order. -/
def Between (a b x : ℝ) : Prop := (a ≤ x ∧ x ≤ b) ∨ (b ≤ x ∧ x ≤ a)

namespace Attracts
variable {f : ℝ → ℝ} {fixed start x : ℝ} (attracts : Attracts f fixed start)
include attracts

/-- The points between the start and the fixed point lie in [0, 1]. -/
theorem range_of_between (between : Between start fixed x) : 0 ≤ x ∧ x ≤ 1 := by
  grind [Between, attracts.start_range, attracts.fixed_range]

/-- A step moves towards the fixed point, and does not reach it. -/
theorem step (between : Between start fixed x) :
    (x < fixed → x < f x ∧ f x < fixed) ∧ (fixed < x → fixed < f x ∧ f x < x)
      ∧ (x = fixed → f x = fixed) := by
  have range := attracts.range_of_between between
  grind [Between, attracts.rises x, attracts.falls x, attracts.is_fixed,
    attracts.increasing.lt_iff range attracts.fixed_range,
    attracts.increasing.lt_iff attracts.fixed_range range]

/-- The orbit stays between its start and the fixed point. -/
theorem between : ∀ n, Between start fixed (applied f n start)
  | 0 => by grind [Between, applied]
  | n + 1 => by
    have before := between n
    have := attracts.step before
    rw [applied]
    unfold Between at before ⊢
    grind

/-- The orbit stays in [0, 1]. -/
theorem range (n : Nat) : 0 ≤ applied f n start ∧ applied f n start ≤ 1 :=
  attracts.range_of_between (attracts.between n)

/-- An orbit that does not start at the fixed point never reaches it. -/
theorem ne_fixed (apart : start ≠ fixed) : ∀ n, applied f n start ≠ fixed
  | 0 => apart
  | n + 1 => by
    rw [applied]
    grind [ne_fixed apart n, attracts.step (attracts.between n)]

/-- The orbit is monotone and bounded, so it has a limit between the same two points. -/
theorem exists_limit : ∃ c, Converges (fun n => applied f n start) c ∧ Between start fixed c := by
  by_cases below : start ≤ fixed
  · have moves (n) : applied f n start ≤ f (applied f n start) ∧ applied f n start ≤ fixed := by
      grind [Between, attracts.between n, attracts.step (attracts.between n)]
    have ⟨c, limit, bound⟩ := converges_of_rising (y := fun n => applied f n start)
      (fun n => (moves n).1) fun n => (moves n).2
    exact ⟨c, limit, .inl ⟨bound 0, limit.le (Tends.const (l := .atInfinity) _) (moves · |>.2)⟩⟩
  · have moves (n) : f (applied f n start) ≤ applied f n start ∧ fixed ≤ applied f n start := by
      grind [Between, attracts.between n, attracts.step (attracts.between n)]
    have ⟨c, limit, bound⟩ := converges_of_falling (y := fun n => applied f n start)
      (fun n => (moves n).1) fun n => (moves n).2
    exact ⟨c, limit,
      .inr ⟨Converges.le (Tends.const (l := .atInfinity) _) limit (moves · |>.2), bound 0⟩⟩

/-- The orbit converges to the fixed point. -/
theorem converges : Converges (fun n => applied f n start) fixed := by
  have ⟨c, limit, between⟩ := attracts.exists_limit
  have range := attracts.range_of_between between
  have next : Converges (fun n => applied f (n + 1) start) (f c) :=
    attracts.continuous.tends limit.tends range.1 range.2 (Eventually.of_forall attracts.range)
  have stays : f c = c := next.unique (limit.shift 1)
  exact limit.tends.to (by grind [attracts.step between])

/-- A sequence that stays above the map stays above the orbit. -/
theorem orbit_le {y : Nat → ℝ} (le_one : ∀ n, y n ≤ 1) (first : start ≤ y 0)
    (next : ∀ n, f (y n) ≤ y (n + 1)) : ∀ n, applied f n start ≤ y n
  | 0 => first
  | n + 1 => le_trans
    (attracts.increasing.le (attracts.range n).1 (orbit_le le_one first next n) (le_one n)) (next n)

/-- So the liminf of such a sequence is at least the fixed point. -/
theorem liminf {y : Nat → ℝ} (le_one : ∀ n, y n ≤ 1) (first : start ≤ y 0)
    (next : ∀ n, f (y n) ≤ y (n + 1)) : LiminfAtLeast y fixed :=
  attracts.converges.liminf.of_le (.of_forall (attracts.orbit_le le_one first next))

/-- The bound 2(c − xₙ) converges q-linearly. Its rate is the limit of the slopes of the chords
through the fixed point. -/
theorem convergesLinearly {slope : ℝ → ℝ} {rate : ℝ} (c : ℝ) (apart : start ≠ fixed)
    (chord : ∀ x, 0 ≤ x → f x - fixed = slope x * (x - fixed))
    (derivative : ∀ y, Converges y fixed → Converges (fun n => slope (y n)) rate)
    (rate_pos : 0 < rate) (rate_lt_one : rate < 1) :
    ConvergesLinearly (fun n => 2 * (c - applied f n start)) (2 * (c - fixed)) rate where
  limit := (Tends.const 2).mul ((Tends.const c).sub attracts.converges.tends)
  ratio := by
    have slopes := (derivative _ attracts.converges).tends.abs.to
      (abs_of_nonneg (le_of_lt rate_pos))
    refine slopes.congr (Eventually.of_forall fun n => congrArg abs ?_)
    have := chord _ (attracts.range n).1
    have := attracts.ne_fixed apart n
    clear chord derivative
    simp only [applied]
    generalize applied f n start = x at *
    have : 2 * (c - x) - 2 * (c - fixed) ≠ 0 := by grind
    grind
  rate_pos := rate_pos
  rate_lt_one := rate_lt_one

end Attracts
end Eudrl
