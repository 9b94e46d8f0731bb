import Eudrl.Proofs.Limits

/-!
# The algebra of limits

A filter is a way to say "from some point on": for all large n, for all small δ, for all kernels
near λ₀. The rules for limits are proved once, for `Tends` along any filter. `Converges`,
`TendsAtZero` and `ContinuousAt` are cases of it, and `Filter.shrinking` gives limits in several
variables.
-/

namespace Eudrl
variable {α β : Type}

/-! ## Filters -/

/-- A filter says which properties hold from some point on. -/
structure Filter (α : Type) where
  Holds : (α → Prop) → Prop
  of_forall : ∀ {p : α → Prop}, (∀ x, p x) → Holds p
  mono : ∀ {p q : α → Prop}, Holds p → (∀ x, p x → q x) → Holds q
  and : ∀ {p q : α → Prop}, Holds p → Holds q → Holds fun x => p x ∧ q x

namespace Filter

/-- The filter of all large n. -/
def atInfinity : Filter Nat := ⟨Eventually, Eventually.of_forall, Eventually.mono, Eventually.and⟩

/-- The filter of all small δ > 0. -/
def atZero : Filter ℝ where
  Holds := ForSmall
  of_forall always := ForSmall.of_forall fun δ _ => always δ
  mono small implies := small.mono fun δ _ => implies δ
  and := ForSmall.and

/-- The filter of the points `x` with `close d x`, for all small d > 0. -/
def shrinking (close : ℝ → α → Prop) : Filter α where
  Holds p := ForSmall fun d => ∀ x, close d x → p x
  of_forall always := ForSmall.of_forall fun _ _ x _ => always x
  mono small implies := small.mono fun _ _ holds x near => implies x (holds x near)
  and first second := (first.and second).mono fun _ _ both x near => ⟨both.1 x near, both.2 x near⟩

/-- The filter of the kernels near λ₀. -/
def atKernel {T : Task ℝ} (Λ₀ : Kernel T) : Filter (Kernel T) where
  Holds := Near Λ₀
  of_forall always := ⟨1, zero_lt_one, fun Λ _ => always Λ⟩
  mono := fun ⟨δ, pos, holds⟩ implies => ⟨δ, pos, fun Λ near => implies Λ (holds Λ near)⟩
  and first second :=
    near_iff.2 ((shrinking (U · Λ₀)).and (near_iff.1 first) (near_iff.1 second))

/-- What closeness implies holds along its filter. -/
theorem shrinking_holds {close : ℝ → α → Prop} {p : α → Prop} (implies : ∀ d x, close d x → p x) :
    (shrinking close).Holds p :=
  ForSmall.of_forall fun d _ => implies d

end Filter

/-- F tends to `c` along the filter. -/
def Tends (l : Filter α) (F : α → ℝ) (c : ℝ) : Prop :=
  ∀ e, 0 < e → l.Holds fun x => |F x - c| < e

/-! ## The rules -/

namespace Tends
variable {l : Filter α} {F G H : α → ℝ} {a b c : ℝ}

/-- A function that tends to `a` ends up below each greater number. -/
theorem lt (limit : Tends l F a) (less : a < c) : l.Holds fun x => F x < c :=
  l.mono (limit (c - a) (by grind)) fun _ close => by grind [abs_lt.1 close]

/-- A function that tends to `a` ends up above each smaller number. -/
theorem gt (limit : Tends l F a) (less : c < a) : l.Holds fun x => c < F x :=
  l.mono (limit (a - c) (by grind)) fun _ close => by grind [abs_lt.1 close]

/-- Those two properties characterise the limit. -/
theorem of_bounds (lower : ∀ c, c < a → l.Holds fun x => c < F x)
    (upper : ∀ c, a < c → l.Holds fun x => F x < c) : Tends l F a := fun e pos => by
  have both := l.and (lower (a - e) (by grind)) (upper (a + e) (by grind))
  clear lower upper
  exact l.mono both fun _ _ => abs_lt.2 (by grind)

/-- A constant tends to itself. -/
theorem const (c : ℝ) : Tends l (fun _ => c) c :=
  of_bounds (fun _ less => l.of_forall fun _ => less) fun _ less => l.of_forall fun _ => less

/-- The limit can be rewritten. -/
theorem to (limit : Tends l F a) (same : a = b) : Tends l F b := same ▸ limit

/-- The function can be rewritten from some point on. -/
theorem congr (limit : Tends l F a) (same : l.Holds fun x => F x = G x) : Tends l G a :=
  fun e pos => l.mono (l.and (limit e pos) same) fun _ ⟨close, equal⟩ => equal ▸ close

/-- A function between two others with one limit has that limit. -/
theorem squeeze (lower : Tends l F a) (upper : Tends l H a)
    (between : l.Holds fun x => F x ≤ G x ∧ G x ≤ H x) : Tends l G a :=
  of_bounds
    (fun _ less => l.mono (l.and (lower.gt less) between) fun _ both =>
      Std.lt_of_lt_of_le both.1 both.2.1)
    fun _ less => l.mono (l.and (upper.lt less) between) fun _ both =>
      Std.lt_of_le_of_lt both.2.2 both.1

/-- Limits commute with sums. -/
theorem add (first : Tends l F a) (second : Tends l G b) :
    Tends l (fun x => F x + G x) (a + b) := fun e pos =>
  have half : 0 < e / 2 := by grind
  l.mono (l.and (first _ half) (second _ half)) fun _ close => by
    simp only [abs_lt] at close ⊢
    grind

/-- Limits commute with negation. -/
theorem neg (limit : Tends l F a) : Tends l (fun x => -F x) (-a) := fun e pos =>
  l.mono (limit e pos) fun _ close => by
    simp only [abs_lt] at close ⊢
    grind

/-- Limits commute with differences. -/
theorem sub (first : Tends l F a) (second : Tends l G b) :
    Tends l (fun x => F x - G x) (a - b) := by
  simpa only [Lean.Grind.Ring.sub_eq_add_neg] using first.add second.neg

/-- Limits commute with absolute values. -/
protected theorem abs (limit : Tends l F a) : Tends l (fun x => |F x|) |a| := fun e pos =>
  l.mono (limit e pos) fun _ close => by
    simp only [abs_lt] at close ⊢
    unfold abs
    grind

/-- A function tends to `a` if its distance from `a` is at most a multiple of one that vanishes. -/
theorem of_abs_le (vanishes : Tends l G 0) (bounded : l.Holds fun x => |F x - a| ≤ G x * c)
    (pos : 0 < c) : Tends l F a := fun _ e_pos =>
  l.mono (l.and (vanishes.lt (div_pos e_pos pos)) bounded) fun _ ⟨small, le⟩ =>
    Std.lt_of_le_of_lt le ((lt_div_iff pos).1 small)

/-- The distance from the limit tends to 0. -/
theorem abs_sub (limit : Tends l F a) : Tends l (fun x => |F x - a|) 0 :=
  (limit.sub (const a)).abs.to (by unfold abs; grind)

/-- The error of `F`, times a function with a limit, tends to 0. -/
private theorem error_mul (first : Tends l F a) (second : Tends l G b) :
    Tends l (fun x => (F x - a) * G x) 0 := by
  have bounded := second.abs.lt (c := |b| + 1) (by grind)
  refine first.abs_sub.of_abs_le (c := |b| + 1) (l.mono bounded fun x less => ?_)
    (by grind [abs_nonneg b])
  rw [show (F x - a) * G x - 0 = (F x - a) * G x by grind, abs_mul]
  exact mul_le_mul_left (le_of_lt less) (abs_nonneg _)

/-- Limits commute with products. -/
theorem mul (first : Tends l F a) (second : Tends l G b) :
    Tends l (fun x => F x * G x) (a * b) :=
  have errors := (first.error_mul second).add (second.error_mul (const a))
  ((errors.add (const (a * b))).congr (l.of_forall (by grind))).to (by grind)

/-- Limits commute with reciprocals, where the limit is positive. -/
theorem inv (limit : Tends l F a) (pos : 0 < a) : Tends l (fun x => 1 / F x) (1 / a) := by
  have positive := limit.gt pos
  refine of_bounds (fun c less => ?_) fun c less => ?_
  · have product := ((const c).mul limit).lt ((lt_div_iff pos).1 less)
    exact l.mono (l.and positive product) fun _ both => (lt_div_iff both.1).2 both.2
  · have product := ((const c).mul limit).gt ((div_lt_iff pos).1 less)
    exact l.mono (l.and positive product) fun _ both => (div_lt_iff both.1).2 both.2

/-- Limits commute with quotients, where the limit of the divisor is positive. -/
theorem div (first : Tends l F a) (second : Tends l G b) (pos : 0 < b) :
    Tends l (fun x => F x / G x) (a / b) := by
  simpa only [Lean.Grind.Field.div_eq_mul_inv, Lean.Grind.Semiring.one_mul]
    using first.mul (second.inv pos)

/-- Limits commute with the division by any constant. -/
theorem div_const (limit : Tends l F a) (c : ℝ) : Tends l (fun x => F x / c) (a / c) := by
  simpa only [Lean.Grind.Field.div_eq_mul_inv] using limit.mul (const c⁻¹)

/-- Limits commute with powers. -/
theorem pow (limit : Tends l F a) : ∀ n : Nat, Tends l (fun x => F x ^ n) (a ^ n)
  | 0 => by simpa only [pow_zero] using const 1
  | n + 1 => by simpa only [pow_succ] using (limit.pow n).mul limit

/-- Limits commute with the larger of two numbers. -/
protected theorem larger (first : Tends l F a) (second : Tends l G b) :
    Tends l (fun x => larger (F x) (G x)) (larger a b) := by
  have by_abs (x y : ℝ) : larger x y = (x + y + |x - y|) / 2 := by
    unfold larger Eudrl.abs
    grind only
  simpa only [by_abs] using ((first.add second).add (first.sub second).abs).div_const 2

/-- Limits commute with a choice that does not depend on the variable. -/
protected theorem ite {condition : Prop} [Decidable condition]
    (first : condition → Tends l F a) (second : ¬ condition → Tends l G b) :
    Tends l (fun x => if condition then F x else G x) (if condition then a else b) := by
  by_cases met : condition
  · simpa only [if_pos met] using first met
  · simpa only [if_neg met] using second met

/-- Limits commute with finite sums. -/
protected theorem sum {F : β → α → ℝ} {limit : β → ℝ} {list : List β}
    (each : ∀ i ∈ list, Tends l (F i) (limit i)) :
    Tends l (fun x => ∑ i ∈ list, F i x) (∑ i ∈ list, limit i) := by
  induction list with
  | nil => exact const 0
  | cons i rest ih =>
    exact (each i List.mem_cons_self).add (ih fun j member => each j (.tail _ member))

/-- The variable δ tends to 0. -/
theorem atZero : Tends .atZero (fun δ => δ) 0 := fun _ pos =>
  (ForSmall.lt pos).mono fun _ _ _ => abs_lt.2 (by grind)

/-- A coordinate tends to `a` if closeness keeps it within d of `a`. -/
theorem shrinking {close : ℝ → α → Prop} (within : ∀ d x, close d x → |F x - a| < d) :
    Tends (.shrinking close) F a := fun _ pos =>
  (ForSmall.le pos).mono fun d _ le x near => Std.lt_of_lt_of_le (within d x near) le

/-- A limit along a shrinking filter, in the form in which statements have it. -/
theorem exists_radius {close : ℝ → α → Prop} (limit : Tends (.shrinking close) F a) {e : ℝ}
    (pos : 0 < e) : ∃ d, 0 < d ∧ ∀ x, close d x → |F x - a| < e :=
  ForSmall.exists (limit e pos)

end Tends

/-! ## The cases

Each of these is `Tends` by definition, so a proof of `Tends` also proves it. -/

/-- A limit of a sequence is one along all large n. -/
theorem Converges.tends {y : Nat → ℝ} {c : ℝ} (limit : Converges y c) : Tends .atInfinity y c :=
  limit

/-- Continuity at λ₀ is a limit along the kernels near it. -/
theorem ContinuousAt.tends {T : Task ℝ} {F : Kernel T → ℝ} {Λ₀ : Kernel T}
    (continuous : ContinuousAt F Λ₀) : Tends (.atKernel Λ₀) F (F Λ₀) := continuous

/-! ## Sequences -/

section Sequences
variable {y z : Nat → ℝ} {a b c : ℝ}

/-- The limit is a lower bound of the liminf. -/
theorem Converges.liminf (limit : Converges y c) : LiminfAtLeast y c := fun e pos =>
  Eventually.mono (limit.tends.gt (c := c - e) (by grind)) fun _ => le_of_lt

/-- The limit is an upper bound of the limsup. -/
theorem Converges.limsup (limit : Converges y c) : LimsupAtMost y c := fun e pos =>
  Eventually.mono (limit.tends.lt (c := c + e) (by grind)) fun _ => le_of_lt

/-- A greater sequence has a greater liminf. -/
theorem LiminfAtLeast.of_le (bound : LiminfAtLeast y c) (le : Eventually fun n => y n ≤ z n) :
    LiminfAtLeast z c := fun e pos =>
  ((bound e pos).and le).mono fun _ both => le_trans both.1 both.2

/-- A smaller sequence has a smaller limsup. -/
theorem LimsupAtMost.of_le (bound : LimsupAtMost y c) (le : Eventually fun n => z n ≤ y n) :
    LimsupAtMost z c := fun e pos =>
  ((bound e pos).and le).mono fun _ both => le_trans both.2 both.1

/-- A lower bound of the liminf can be lowered. -/
theorem LiminfAtLeast.weaken (bound : LiminfAtLeast y c) (le : b ≤ c) : LiminfAtLeast y b :=
  fun e pos => (bound e pos).mono fun _ _ => by grind

/-- Dropping the first terms keeps the limit. -/
theorem Converges.shift (limit : Converges y c) (k : Nat) : Converges (fun n => y (n + k)) c :=
  fun e pos =>
    have ⟨n₀, close⟩ := limit e pos
    ⟨n₀, fun n le => close (n + k) (Nat.le_add_right_of_le le)⟩

/-- Delaying a sequence keeps the limit. -/
theorem Converges.delay (limit : Converges y c) (k : Nat) : Converges (fun n => y (n - k)) c :=
  fun e pos =>
    have ⟨n₀, close⟩ := limit e pos
    ⟨n₀ + k, fun n le => close (n - k) (Nat.le_sub_of_add_le le)⟩

/-- Limits keep weak inequalities. -/
theorem Converges.le (first : Converges y a) (second : Converges z b) (le : ∀ n, y n ≤ z n) :
    a ≤ b := Classical.byContradiction fun greater => by
  have ⟨n, negative⟩ := (second.tends.sub first.tends).lt (c := 0) (by grind)
  have := negative n (Nat.le_refl n)
  have := le n
  clear negative le
  grind

/-- A sequence has at most one limit. -/
theorem Converges.unique (first : Converges y a) (second : Converges y b) : a = b :=
  Std.le_antisymm (first.le second fun _ => le_rfl) (second.le first fun _ => le_rfl)

/-- A rising sequence that is bounded above converges, to the least of its bounds. -/
theorem converges_of_rising (rising : ∀ n, y n ≤ y (n + 1)) (bounded : ∀ n, y n ≤ b) :
    ∃ c, Converges y c ∧ ∀ n, y n ≤ c := by
  have ⟨c, upper, least⟩ := ℝ.complete (fun x => ∃ n, x = y n) ⟨_, 0, rfl⟩
    ⟨b, fun _ ⟨n, same⟩ => same ▸ bounded n⟩
  have below (n) : y n ≤ c := upper _ ⟨n, rfl⟩
  refine ⟨c, Tends.of_bounds (l := .atInfinity) (fun a less => ?_) fun a less => ?_, below⟩
  · have ⟨n₀, passed⟩ : ∃ n, a < y n := Classical.byContradiction fun none =>
      Std.not_le.2 less (least a fun _ ⟨n, same⟩ => same ▸ Std.not_lt.1 fun lt => none ⟨n, lt⟩)
    refine ⟨n₀, fun n le => ?_⟩
    induction le with
    | refl => exact passed
    | step _ ih => exact Std.lt_of_lt_of_le ih (rising _)
  · exact Eventually.of_forall fun n => Std.lt_of_le_of_lt (below n) less

/-- A falling sequence that is bounded below converges, to the greatest of its bounds. -/
theorem converges_of_falling (falling : ∀ n, y (n + 1) ≤ y n) (bounded : ∀ n, b ≤ y n) :
    ∃ c, Converges y c ∧ ∀ n, c ≤ y n := by
  have flip {a b : ℝ} (le : a ≤ b) : -b ≤ -a := by clear falling bounded; grind
  have ⟨c, limit, below⟩ :=
    converges_of_rising (y := fun n => -y n) (fun n => flip (falling n)) fun n => flip (bounded n)
  refine ⟨-c, limit.tends.neg.congr (Eventually.of_forall fun _ => ?_), fun n => ?_⟩
  · exact Lean.Grind.AddCommGroup.neg_neg _
  · simpa only [Lean.Grind.AddCommGroup.neg_neg] using flip (below n)

/-- A geometric sequence tends to 0: its limit c satisfies c = ca. -/
theorem converges_pow (nonneg : 0 ≤ a) (lt_one : a < 1) : Converges (fun n => a ^ n) 0 := by
  have ⟨c, limit, _⟩ := converges_of_falling (y := fun n => a ^ n)
    (fun n => pow_antitone nonneg (le_of_lt lt_one) (Nat.le_succ n)) (pow_nonneg nonneg)
  have next : Converges (fun n => a ^ (n + 1)) (c * a) :=
    (limit.tends.mul (.const a)).congr (Eventually.of_forall fun n => (pow_succ a n).symm)
  have fixed := next.unique (limit.shift 1)
  have : a ≠ 1 := Std.ne_of_lt lt_one
  exact limit.tends.to (by grind only)

end Sequences
end Eudrl
