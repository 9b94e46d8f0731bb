import Eudrl.Statements
import Eudrl.Proofs.Limits
import Eudrl.Proofs.Recursion

/-!
# Accumulation points

A bounded sequence of finitely many coordinates has an accumulation point (Bolzano–Weierstrass).
The coordinates are fixed one at a time. The next is the greatest level that the sequence comes up
to again and again, at times when the earlier coordinates are near their values.

A bound that a sequence meets in the limit holds of every number at which it clusters. The entries
of an accumulation point, and its mass on a set, are such numbers.
-/

namespace Eudrl
open Classical

/-- The property holds for infinitely many n. -/
def Often (property : Nat → Prop) : Prop := ∀ n₀, ∃ n, n₀ ≤ n ∧ property n

theorem Often.mono {p q : Nat → Prop} (often : Often p) (implies : ∀ n, p n → q n) : Often q :=
  fun n₀ => (often n₀).imp fun n ⟨late, holds⟩ => ⟨late, implies n holds⟩

/-- What holds infinitely often does so together with what holds for all large n. -/
theorem Often.and {p q : Nat → Prop} (often : Often p) (late : Eventually q) :
    Often fun n => p n ∧ q n := fun n₀ =>
  have ⟨n₁, always⟩ := late
  have ⟨n, _, holds⟩ := often (n₀ + n₁)
  ⟨n, by omega, holds, always n (by omega)⟩

/-! ## Existence -/

/-- Let `near e n` hold infinitely often for each e > 0, and be weaker for a larger `e`. Then a
sequence in [0, 1] comes close to some number at infinitely many of those times. -/
theorem exists_cluster_along {near : ℝ → Nat → Prop} {y : Nat → ℝ}
    (bounded : ∀ n, 0 ≤ y n ∧ y n ≤ 1) (weaken : ∀ d e n, d ≤ e → near d n → near e n)
    (often : ∀ e, 0 < e → Often (near e)) :
    ∃ c, ∀ e, 0 < e → Often fun n => near e n ∧ |y n - c| < e := by
  let Reached (level : ℝ) := ∀ e, 0 < e → Often fun n => near e n ∧ level ≤ y n
  have zero_reached : Reached 0 := fun e pos =>
    (often e pos).mono fun n close => ⟨close, (bounded n).1⟩
  have le_one (level) (reached : Reached level) : level ≤ 1 :=
    have ⟨n, _, _, le⟩ := reached 1 zero_lt_one 0
    le_trans le (bounded n).2
  have ⟨c, upper, least⟩ := ℝ.complete Reached ⟨0, zero_reached⟩ ⟨1, le_one⟩
  refine ⟨c, fun e pos => ?_⟩
  have ⟨level, reached, high⟩ : ∃ level, Reached level ∧ ¬ level ≤ c - e := by
    simpa using mt (least (c - e)) (by grind only)
  have ⟨d, d_pos, stays_below⟩ : ∃ d, 0 < d ∧ Eventually fun n => near d n → ¬ c + e ≤ y n := by
    simpa [Reached, Often, Eventually] using mt (upper (c + e)) (by grind only)
  have ⟨both, both_pos, le_d, le_e⟩ := exists_pos_le_both d_pos pos
  refine ((reached both both_pos).and stays_below).mono fun n ⟨⟨close, above⟩, below⟩ => ?_
  have below := below (weaken _ _ n le_d close)
  refine ⟨weaken _ _ n le_e close, abs_lt.2 ?_⟩
  grind only

/-- The theorem of Bolzano and Weierstrass, for a list of coordinates in [0, 1]. -/
theorem bolzano_weierstrass {ι : Type} {y : Nat → ι → ℝ} (bounded : ∀ n i, 0 ≤ y n i ∧ y n i ≤ 1)
    (list : List ι) :
    ∃ u : ι → ℝ, ∀ e, 0 < e → Often fun n => ∀ i ∈ list, |y n i - u i| < e := by
  induction list with
  | nil => exact ⟨y 0, fun _ _ n₀ => ⟨n₀, Nat.le_refl _, nofun⟩⟩
  | cons next rest earlier =>
    have ⟨u, often⟩ := earlier
    have ⟨c, often⟩ := exists_cluster_along (bounded · next)
      (fun _ _ _ le close i member => Std.lt_of_lt_of_le (close i member) le) often
    refine ⟨fun i => if i = next then c else u i, fun e pos => ?_⟩
    refine (often e pos).mono fun n ⟨rest_close, next_close⟩ i member => ?_
    by_cases same : i = next
    · simpa [same] using next_close
    · simpa [same] using rest_close i (List.mem_of_ne_of_mem same member)

variable {T : Task ℝ} {u : Policy T} {π : Nat → Policy T}

/-- Every sequence of policies has an accumulation point. -/
theorem exists_accumulationPoint (policies : ∀ n, IsPolicy (π n)) :
    ∃ u, IsAccumulationPoint u π := by
  let entries := (List.finRange T.states).flatMap fun s => (horizons T.N).flatMap fun h =>
    (List.finRange T.goals).flatMap fun g => (List.finRange T.actions).map fun a => (s, h, g, a)
  have ⟨u, often⟩ := bolzano_weierstrass (y := fun n (s, h, g, a) => π n s h g a)
    (fun n (s, h, g, a) => ⟨(policies n s h g).nonneg a, (policies n s h g).le_one a⟩) entries
  refine ⟨fun s h g a => u (s, h, g, a), fun e pos => (often e pos).mono ?_⟩
  intro n close s h g a h_pos h_le
  exact close (s, h, g, a) (by simp [entries, mem_horizons, h_pos, h_le])

/-! ## Bounds pass to accumulation points -/

/-- The sequence comes as close to `c` as one likes, infinitely often. -/
def ClustersAt (y : Nat → ℝ) (c : ℝ) : Prop := ∀ e, 0 < e → Often fun n => |y n - c| < e

namespace ClustersAt
variable {y : Nat → ℝ} {c bound : ℝ} (clusters : ClustersAt y c)
include clusters

/-- A lower bound of the liminf is a lower bound wherever the sequence clusters. -/
theorem at_least (liminf : LiminfAtLeast y bound) : bound ≤ c := Std.not_lt.1 fun less => by
  have pos : 0 < (bound - c) / 2 := by grind only
  have ⟨n, _, close, above⟩ := (clusters _ pos).and (liminf _ pos) 0
  rw [abs_lt] at close
  grind only

/-- An upper bound of the limsup is an upper bound wherever the sequence clusters. -/
theorem at_most (limsup : LimsupAtMost y bound) : c ≤ bound := Std.not_lt.1 fun less => by
  have pos : 0 < (c - bound) / 2 := by grind only
  have ⟨n, _, close, below⟩ := (clusters _ pos).and (limsup _ pos) 0
  rw [abs_lt] at close
  grind only

/-- A cluster point of a sequence that ends within e/2 of a number is less than e from it. -/
theorem abs_sub_lt {e target : ℝ} (e_pos : 0 < e)
    (late : Eventually fun n => |y n - target| ≤ e / 2) : |c - target| < e := by
  have ⟨n, _, near, close⟩ := (clusters (e / 2) (by grind)).and late 0
  grind [abs_lt.1 near, abs_le.1 close, abs_lt]

end ClustersAt

namespace IsAccumulationPoint
variable (point : IsAccumulationPoint u π) {s : T.State} {h : Nat} {g : T.Goal}
  (h_pos : 1 ≤ h) (h_le : h ≤ T.N)
include point h_pos h_le

/-- Each entry of the policies clusters at that of the accumulation point. -/
theorem entry (a : T.Action) : ClustersAt (fun n => π n s h g a) (u s h g a) := fun e pos =>
  Often.mono (point e pos) fun _ close => close s h g a h_pos h_le

/-- So does the mass on a set of actions. -/
theorem mass (F : T.Action → Prop) :
    ClustersAt (fun n => massOn F (π n s h g)) (massOn F (u s h g)) := by
  intro e pos
  have ⟨d, d_pos, small⟩ := (ForSmall.mul_le T.actions (c := e / 2) (by grind only)).exists
  refine Often.mono (point d d_pos) fun n close => ?_
  have total : |massOn F (π n s h g) - massOn F (u s h g)|
      ≤ ∑ _a ∈ List.finRange T.actions, d := by
    rw [massOn, massOn, ← sum_sub]
    refine le_trans abs_sum_le (sum_le_sum fun a _ => ?_)
    split
    · exact le_of_lt (close s h g a h_pos h_le)
    · grind only [abs]
  rw [sum_const, List.length_finRange] at total
  clear close
  grind only

/-- On the transient states, the rows of an accumulation point of policies are distributions. -/
theorem isDistribution (policies : ∀ n, IsPolicy (π n)) : IsDistribution (u s h g) where
  nonneg a := (point.entry h_pos h_le a).at_least <| Eventually.liminf <|
    .of_forall fun n => (policies n s h g).nonneg a
  total := by
    have clusters := point.mass (s := s) (g := g) h_pos h_le fun _ => True
    simp only [massOn, if_true, fun n => (policies n s h g).total] at clusters
    exact Std.le_antisymm (clusters.at_most (Eventually.of_forall fun _ => le_rfl).limsup)
      (clusters.at_least (Eventually.of_forall fun _ => le_rfl).liminf)

end IsAccumulationPoint

namespace Proofs

/-- The iterates are policies, so they have an accumulation point. -/
theorem accumulation_points_exist : Statements.accumulation_points_exist :=
  fun _ σ _ _ _ ε_nonneg ε_le_one kernel policy =>
    exists_accumulationPoint (iterate_isPolicy kernel policy ε_nonneg ε_le_one σ)

end Proofs
end Eudrl
