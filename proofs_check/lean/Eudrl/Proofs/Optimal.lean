import Eudrl.Statements
import Eudrl.Proofs.Recursion

/-!
# Optimal values, under any kernel

`Vstar` is the greatest `Qstar`, so by induction on the horizon no policy exceeds it, whatever
command it is given. A greedy policy, which always plays an action with the greatest `Qstar`,
attains it. A policy that may play any other action falls short. So O is the set of greedy actions.
-/

namespace Eudrl

variable {T : Task ℝ} {Λ : Kernel T} {π : Policy T}

/-! ## The greatest of a list of numbers and 0 -/

section Greatest
variable {α : Type} (value : α → ℝ)

/-- The greatest is at least each number of the list. -/
theorem le_greatest {list : List α} {x : α} (member : x ∈ list) :
    value x ≤ list.foldr (fun y best => larger (value y) best) 0 := by
  induction list with
  | nil => cases member
  | cons y rest ih =>
    rw [List.foldr, larger]
    grind

/-- The greatest is 0, or one of the numbers. -/
theorem greatest_attained (list : List α) :
    list.foldr (fun y best => larger (value y) best) 0 = 0
      ∨ ∃ x, list.foldr (fun y best => larger (value y) best) 0 = value x := by
  induction list with
  | nil => exact .inl rfl
  | cons y rest ih =>
    rw [List.foldr, larger]
    split
    · exact ih
    · exact .inr ⟨y, rfl⟩

end Greatest

/-! ## `Vstar` is the greatest `Qstar` -/

/-- No action exceeds `Vstar`. -/
theorem Qstar_le_Vstar (s h g a) : Qstar Λ s (h + 1) g a ≤ Vstar Λ s (h + 1) g :=
  le_greatest (Qstar Λ s (h + 1) g) (List.mem_finRange a)

/-- An optimal value is not negative. -/
theorem Vstar_nonneg (kernel : IsKernel Λ) (g) : ∀ h s, 0 ≤ Vstar Λ s h g
  | 0, s => by unfold Vstar; grind
  | h + 1, s => le_trans ((kernel s _).le_mean (Vstar_nonneg kernel g h))
    (Qstar_le_Vstar s h g ⟨0, T.actions_pos⟩)

/-- An optimal action value is not negative. -/
theorem Qstar_nonneg (kernel : IsKernel Λ) (s h g a) : 0 ≤ Qstar Λ s h g a :=
  (kernel s a).le_mean fun _ => Vstar_nonneg kernel ..

/-- Some action attains `Vstar`. -/
theorem exists_greedy_action (kernel : IsKernel Λ) (s h g) :
    ∃ a, Qstar Λ s (h + 1) g a = Vstar Λ s (h + 1) g := by
  rcases greatest_attained (Qstar Λ s (h + 1) g) (List.finRange _) with zero | ⟨a, attained⟩
  · have zero : Vstar Λ s (h + 1) g = 0 := zero
    exact ⟨⟨0, T.actions_pos⟩, Std.le_antisymm (Qstar_le_Vstar ..) (zero ▸ Qstar_nonneg kernel ..)⟩
  · exact ⟨a, attained.symm⟩

/-! ## No policy exceeds `Vstar`, and greedy policies attain it -/

/-- No command reaches `g` in `l` steps more often than `Vstar` allows. -/
theorem reach_le_Vstar (kernel : IsKernel Λ) (policy : IsPolicy π) (c g) :
    ∀ l s h, reach Λ π c g l s h ≤ Vstar Λ s l g
  | 0, _, _ => le_rfl
  | l + 1, s, h => (policy s h c).mean_le fun a =>
    le_trans ((kernel s a).mean_le_mean fun t => reach_le_Vstar kernel policy c g l t _)
      (Qstar_le_Vstar s l g a)

/-- Nor, given the first action, more often than `Qstar` allows. -/
theorem reachAfter_le_Qstar (kernel : IsKernel Λ) (policy : IsPolicy π) (c g l s h a) :
    reachAfter Λ π c g l s h a ≤ Qstar Λ s l g a :=
  (kernel s a).mean_le_mean fun _ => reach_le_Vstar kernel policy ..

/-- No policy's value exceeds `Vstar`. -/
theorem V_le_Vstar (kernel : IsKernel Λ) (policy : IsPolicy π) (s h g) :
    V Λ π s h g ≤ Vstar Λ s h g := reach_le_Vstar kernel policy ..

/-- No policy's action value exceeds `Qstar`. -/
theorem Q_le_Qstar (kernel : IsKernel Λ) (policy : IsPolicy π) (s h g a) :
    Q Λ π s h g a ≤ Qstar Λ s h g a := reachAfter_le_Qstar kernel policy ..

/-- A policy that always picks a greedy action attains `Vstar`. -/
theorem V_of_greedy {pick : T.State → Nat → T.Goal → T.Action}
    (greedy : ∀ s h g, Qstar Λ s (h + 1) g (pick s h g) = Vstar Λ s (h + 1) g) (g) :
    ∀ h s, V Λ (fun s h g => pointMass (pick s (h - 1) g)) s h g = Vstar Λ s h g
  | 0, _ => rfl
  | h + 1, s => by
    rw [V_succ, pointMass_mean, Q_succ, ← greedy]
    simp only [V_of_greedy greedy g h]
    rfl

/-- One policy attains `Vstar` everywhere. -/
theorem exists_best_policy (kernel : IsKernel Λ) :
    ∃ π, IsPolicy π ∧ ∀ s h g, V Λ π s h g = Vstar Λ s h g :=
  ⟨_, fun _ _ _ => pointMass_isDistribution _, fun s h g =>
    V_of_greedy (fun s h g => (exists_greedy_action kernel s h g).choose_spec) g h s⟩

/-! ## The optimal actions are the greedy ones -/

/-- A greedy action is optimal, since some greedy policy picks it. -/
theorem O_of_greedy (kernel : IsKernel Λ) {s h g a}
    (greedy : Qstar Λ s (h + 1) g a = Vstar Λ s (h + 1) g) : O Λ s (h + 1) g a := by
  let pick t j c := if t = s ∧ j = h ∧ c = g then a else (exists_greedy_action kernel t j c).choose
  have all_greedy (t j c) : Qstar Λ t (j + 1) c (pick t j c) = Vstar Λ t (j + 1) c := by
    simp only [pick]
    split
    · obtain ⟨rfl, rfl, rfl⟩ := ‹_ ∧ _›
      exact greedy
    · exact (exists_greedy_action kernel t j c).choose_spec
  refine ⟨fun t j c => pointMass (pick t (j - 1) c), fun _ _ _ => pointMass_isDistribution _,
    by simpa [pick, pointMass] using zero_lt_one, fun other policy => ?_⟩
  rw [V_of_greedy all_greedy]
  exact V_le_Vstar kernel policy ..

/-- An optimal action is greedy, since a policy loses its weight times its gap. -/
theorem greedy_of_O (kernel : IsKernel Λ) {s h g a} (optimal : O Λ s (h + 1) g a) :
    Qstar Λ s (h + 1) g a = Vstar Λ s (h + 1) g := by
  have ⟨π, policy, plays, greatest⟩ := optimal
  have ⟨best, best_policy, attains⟩ := exists_best_policy kernel
  have no_loss : Vstar Λ s (h + 1) g ≤ V Λ π s (h + 1) g := attains .. ▸ greatest best best_policy
  let gap b := Vstar Λ s (h + 1) g - Qstar Λ s (h + 1) g b
  have gap_nonneg (b) : 0 ≤ gap b := by
    have := Qstar_le_Vstar (Λ := Λ) s h g b
    clear greatest attains
    grind
  have loss : ∑ b, π s (h + 1) g b * gap b + V Λ π s (h + 1) g ≤ Vstar Λ s (h + 1) g := by
    rw [V_succ, ← sum_add]
    simp only [← Lean.Grind.Semiring.left_distrib]
    refine (policy ..).mean_le fun b => ?_
    have := Q_le_Qstar kernel policy s (h + 1) g b
    clear greatest attains gap_nonneg
    grind
  have one_term := (policy s (h + 1) g).term_le_mean gap_nonneg a
  have costs := fun pos : 0 < gap a => mul_pos plays pos
  have := gap_nonneg a
  clear greatest attains gap_nonneg
  grind

/-- An action is optimal just if it is greedy. -/
theorem O_iff_greedy (kernel : IsKernel Λ) {s h g a} (transient : 1 ≤ h) :
    O Λ s h g a ↔ Qstar Λ s h g a = Vstar Λ s h g :=
  match h, transient with
  | _ + 1, _ => ⟨greedy_of_O kernel, O_of_greedy kernel⟩

/-- Every transient command has an optimal action. -/
theorem exists_O (kernel : IsKernel Λ) {h} (transient : 1 ≤ h) (s g) : ∃ a, O Λ s h g a :=
  match h, transient with
  | h + 1, _ => (exists_greedy_action kernel s h g).imp fun _ => O_of_greedy kernel

/-- So |O|/|A| is positive. -/
theorem optimalShare_pos (kernel : IsKernel Λ) {h} (transient : 1 ≤ h) (s g) :
    0 < optimalShare Λ s h g :=
  have ⟨a, optimal⟩ := exists_O kernel transient s g
  Std.lt_of_lt_of_le (uniform_pos s h g a) (le_massOn (uniform_isPolicy s h g).nonneg optimal)

/-- |O|/|A| is at most 1. -/
theorem optimalShare_le_one (s h g) : optimalShare Λ s h g ≤ 1 :=
  optimalMass_le_one uniform_isPolicy ..

/-- Backward induction gives the optimal values and actions of Definition 8. -/
theorem Proofs.definition_8 : Statements.definition_8 := fun _ _ kernel =>
  ⟨exists_best_policy kernel, fun _ => V_le_Vstar kernel, fun _ _ _ _ => O_iff_greedy kernel⟩

/-- Lemma 12.2 holds even without its premises on the horizons. -/
theorem Proofs.lemma_12_2 : Statements.lemma_12_2 :=
  fun _ _ _ kernel policy _ _ _ _ _ _ _ _ => reachAfter_le_Qstar kernel policy ..

end Eudrl
