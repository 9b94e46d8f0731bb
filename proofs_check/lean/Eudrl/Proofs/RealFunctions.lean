import Eudrl.Proofs.Analysis

/-!
# Continuous and monotone functions on an interval

The intermediate value theorem comes from completeness. The inverse of a strictly monotone function
is continuous. Together they give the square root and its continuity.
-/

namespace Eudrl
variable {α : Type} {F G : ℝ → ℝ} {low high a b c x y : ℝ}

/-! ## Continuity -/

/-- The filter of the points of [low, high] near `x`. -/
def Filter.within (low high x : ℝ) : Filter ℝ :=
  .shrinking fun d y => low ≤ y ∧ y ≤ high ∧ |y - x| < d

/-- Along that filter the variable stays in the interval. -/
theorem Filter.within_holds : (within low high x).Holds fun y => low ≤ y ∧ y ≤ high :=
  shrinking_holds fun _ _ close => ⟨close.1, close.2.1⟩

/-- Along that filter the variable tends to `x`. -/
theorem Tends.within : Tends (.within low high x) (fun y => y) x :=
  .shrinking fun _ _ close => close.2.2

/-- Continuity on an interval is a limit at each of its points. -/
theorem ContinuousOn.of_tends
    (limits : ∀ x, low ≤ x → x ≤ high → Tends (.within low high x) F (F x)) :
    ContinuousOn F low high := fun x above below _ pos =>
  have ⟨d, d_pos, close⟩ := (limits x above below).exists_radius pos
  ⟨d, d_pos, fun y above below near => close y ⟨above, below, near⟩⟩

/-- A continuous function commutes with limits inside its interval. -/
theorem ContinuousOn.tends {l : Filter α} {G : α → ℝ} (continuous : ContinuousOn F low high)
    (limit : Tends l G a) (above : low ≤ a) (below : a ≤ high)
    (inside : l.Holds fun x => low ≤ G x ∧ G x ≤ high) : Tends l (fun x => F (G x)) (F a) :=
  fun e pos =>
    have ⟨d, d_pos, close⟩ := continuous a above below e pos
    l.mono (l.and inside (limit d d_pos)) fun _ ⟨range, near⟩ => close _ range.1 range.2 near

/-- A continuous function has its value as its limit. -/
theorem ContinuousOn.within (continuous : ContinuousOn F low high) (above : low ≤ x)
    (below : x ≤ high) : Tends (.within low high x) F (F x) :=
  continuous.tends .within above below Filter.within_holds

/-- A composition of continuous functions is continuous. -/
theorem ContinuousOn.comp (outer : ContinuousOn F a b) (inner : ContinuousOn G low high)
    (maps : ∀ x, low ≤ x → x ≤ high → a ≤ G x ∧ G x ≤ b) :
    ContinuousOn (fun x => F (G x)) low high :=
  .of_tends fun x above below =>
    have range := maps x above below
    outer.tends (inner.within above below) range.1 range.2
      (Filter.mono _ Filter.within_holds fun y inside => maps y inside.1 inside.2)

/-- The intermediate value theorem. The point is the least bound of those where F ≤ c. -/
theorem intermediate_value (continuous : ContinuousOn F low high) (ordered : low ≤ high)
    (start : F low ≤ c) (finish : c ≤ F high) : ∃ x, low ≤ x ∧ x ≤ high ∧ F x = c := by
  have ⟨x, upper, least⟩ := ℝ.complete (fun y => low ≤ y ∧ y ≤ high ∧ F y ≤ c)
    ⟨low, le_rfl, ordered, start⟩ ⟨high, fun _ member => member.2.1⟩
  have above : low ≤ x := upper low ⟨le_rfl, ordered, start⟩
  have below : x ≤ high := least high fun _ member => member.2.1
  have limit := continuous.within above below
  refine ⟨x, above, below, Std.le_antisymm (Std.not_lt.1 fun over => ?_)
    (Std.not_lt.1 fun under => ?_)⟩
  · -- F > c just left of x as well, so there is a smaller bound.
    have ⟨d, d_pos, near⟩ := ForSmall.exists (limit.gt over)
    have smaller_bound := least (x - d) fun y member => by
      have le := upper y member
      have far := fun close => near y ⟨member.1, member.2.1, abs_lt.2 close⟩
      clear upper least near
      grind
    clear upper least near
    grind
  · -- F < c just right of x as well, so x is no bound.
    have room : 0 < high - x := by clear upper least; grind
    have ⟨d, d_pos, near, fits⟩ := (ForSmall.and (limit.lt under) (.le room)).exists
    have bound := upper (x + d / 2)
    have value := near (x + d / 2)
    simp only [abs_lt] at value
    clear upper least near
    grind

/-! ## Monotone functions and their inverses -/

/-- An increasing function keeps weak inequalities. -/
theorem IncreasingOn.le (increasing : IncreasingOn F low high) (above : low ≤ x) (le : x ≤ y)
    (below : y ≤ high) : F x ≤ F y := by
  have := increasing x y above
  grind

/-- An increasing function reflects strict inequalities. -/
theorem IncreasingOn.lt_iff (increasing : IncreasingOn F low high) (x_range : low ≤ x ∧ x ≤ high)
    (y_range : low ≤ y ∧ y ≤ high) : F x < F y ↔ x < y :=
  ⟨fun less => Std.not_le.1 fun le => Std.not_le.2 less (increasing.le y_range.1 le x_range.2),
    fun less => increasing x y x_range.1 less y_range.2⟩

/-- An increasing function takes no value twice. -/
theorem IncreasingOn.eq_iff (increasing : IncreasingOn F low high) (x_range : low ≤ x ∧ x ≤ high)
    (y_range : low ≤ y ∧ y ≤ high) : F x = F y ↔ x = y := by
  have := increasing.lt_iff x_range y_range
  have := increasing.lt_iff y_range x_range
  grind

/-- A decreasing function reverses strict inequalities, in both directions. -/
theorem DecreasingOn.lt_iff (decreasing : DecreasingOn F low high) (x_range : low ≤ x ∧ x ≤ high)
    (y_range : low ≤ y ∧ y ≤ high) : F y < F x ↔ x < y := by
  have := decreasing x y x_range.1
  have := decreasing y x y_range.1
  grind

/-- The inverse `G` of an increasing function is continuous and increasing. -/
theorem IncreasingOn.inverse (increasing : IncreasingOn F a b)
    (inverts : ∀ y, low ≤ y → y ≤ high → (a ≤ G y ∧ G y ≤ b) ∧ F (G y) = y) :
    ContinuousOn G low high ∧ IncreasingOn G low high := by
  have lt_iff {x y} (range : a ≤ x ∧ x ≤ b) (inside : low ≤ y ∧ y ≤ high) :
      (F x < y ↔ x < G y) ∧ (y < F x ↔ G y < x) := by
    have ⟨G_range, same⟩ := inverts y inside.1 inside.2
    rw [← increasing.lt_iff range G_range, ← increasing.lt_iff G_range range, same]
    exact ⟨.rfl, .rfl⟩
  refine ⟨.of_tends fun y above below => ?_, fun y z above less below => ?_⟩
  · have G_range := (inverts y above below).1
    refine .of_bounds (fun x less => ?_) fun x less => ?_
    · by_cases outside : x < a
      · exact Filter.mono _ Filter.within_holds fun z inside =>
          Std.lt_of_lt_of_le outside (inverts z inside.1 inside.2).1.1
      have range := And.intro (Std.not_lt.1 outside) (le_trans (le_of_lt less) G_range.2)
      have passed := (Tends.within (low := low) (high := high)).gt
        ((lt_iff range ⟨above, below⟩).1.2 less)
      exact Filter.mono _ (Filter.and _ Filter.within_holds passed) fun _ both =>
        (lt_iff range both.1).1.1 both.2
    · by_cases outside : b < x
      · exact Filter.mono _ Filter.within_holds fun z inside =>
          Std.lt_of_le_of_lt (inverts z inside.1 inside.2).1.2 outside
      have range := And.intro (le_trans G_range.1 (le_of_lt less)) (Std.not_lt.1 outside)
      have passed := (Tends.within (low := low) (high := high)).lt
        ((lt_iff range ⟨above, below⟩).2.2 less)
      exact Filter.mono _ (Filter.and _ Filter.within_holds passed) fun _ both =>
        (lt_iff range both.1).2.1 both.2
  · have ⟨range, same⟩ := inverts y above (le_trans (le_of_lt less) below)
    exact (lt_iff range ⟨le_trans above (le_of_lt less), below⟩).1.1 (same.symm ▸ less)

/-- The inverse `G` of a decreasing function is continuous and decreasing. -/
theorem DecreasingOn.inverse (decreasing : DecreasingOn F a b)
    (inverts : ∀ y, low ≤ y → y ≤ high → (a ≤ G y ∧ G y ≤ b) ∧ F (G y) = y) :
    ContinuousOn G low high ∧ DecreasingOn G low high := by
  have mirrored : IncreasingOn (fun x => F (-x)) (-b) (-a) := fun x y _ _ _ => by
    clear inverts
    exact decreasing (-y) (-x) (by grind) (by grind) (by grind)
  have ⟨continuous, increasing⟩ := mirrored.inverse (G := fun y => -G y) (low := low) (high := high)
    fun y above below => by
      have := inverts y above below
      clear inverts
      simp only [Lean.Grind.AddCommGroup.neg_neg]
      grind
  clear inverts
  refine ⟨.of_tends fun x above below => ?_, fun x y above less below => ?_⟩
  · simpa only [Lean.Grind.AddCommGroup.neg_neg] using (continuous.within above below).neg
  · grind [increasing x y above less below]

/-! ## The square root -/

/-- Squaring increases on the numbers that are not negative. -/
theorem mul_self_lt_iff (x_nonneg : 0 ≤ x) (y_nonneg : 0 ≤ y) : x * x < y * y ↔ x < y := by
  refine ⟨fun less => Std.not_le.1 fun le => ?_, fun less => ?_⟩
  · exact Std.not_le.2 less (mul_le_mul le le y_nonneg y_nonneg)
  · exact Std.lt_of_le_of_lt (mul_le_mul_left (le_of_lt less) x_nonneg)
      (mul_lt_mul_right less (Std.lt_of_le_of_lt x_nonneg less))

/-- The chosen number has the property if any number has. -/
theorem theNumber_spec {property : ℝ → Prop} (some : ∃ x, property x) :
    property (theNumber property) := Classical.epsilon_spec some

/-- A number that is not negative has its square root. -/
theorem sqrt_spec (nonneg : 0 ≤ x) : 0 ≤ sqrt x ∧ sqrt x * sqrt x = x := by
  have := mul_self_nonneg x
  have ⟨root, above, _, square⟩ :=
    intermediate_value (F := fun y => y * y) (low := 0) (high := x + 1) (c := x)
      (.of_tends fun _ _ _ => .mul .within .within) (by grind) (by grind) (by grind)
  exact theNumber_spec (property := fun root => 0 ≤ root ∧ root * root = x) ⟨root, above, square⟩

/-- The square root undoes the square. -/
theorem sqrt_mul_self (nonneg : 0 ≤ x) : sqrt (x * x) = x := by
  have ⟨root_nonneg, square⟩ := sqrt_spec (mul_self_nonneg x)
  have not_less := mul_self_lt_iff root_nonneg nonneg
  have not_greater := mul_self_lt_iff nonneg root_nonneg
  rw [square] at not_less not_greater
  clear square
  grind

/-- Limits commute with the square root, where the limit is positive. -/
protected theorem Tends.sqrt {l : Filter α} {F : α → ℝ} (limit : Tends l F a) (pos : 0 < a) :
    Tends l (fun x => sqrt (F x)) (sqrt a) := by
  have squaring : IncreasingOn (fun x => x * x) 0 (sqrt (a + 1)) := fun x y nonneg less _ =>
    (mul_self_lt_iff nonneg (le_trans nonneg (le_of_lt less))).2 less
  have room : a < a + 1 := by grind
  have continuous := (squaring.inverse (G := sqrt) (low := 0) (high := a + 1) fun y nonneg le => by
    have ⟨root_nonneg, square⟩ := sqrt_spec nonneg
    have ⟨top_nonneg, top_square⟩ := sqrt_spec (le_trans nonneg le)
    refine ⟨⟨root_nonneg, Std.not_lt.1 fun less => ?_⟩, square⟩
    rw [← mul_self_lt_iff top_nonneg root_nonneg, square, top_square] at less
    exact Std.not_le.2 less le).1
  exact continuous.tends limit (le_of_lt pos) (le_of_lt room)
    (l.mono (l.and (limit.gt pos) (limit.lt room)) fun _ both => ⟨le_of_lt both.1, le_of_lt both.2⟩)

end Eudrl
