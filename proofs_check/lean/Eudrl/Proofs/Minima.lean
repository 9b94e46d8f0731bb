import Eudrl.Proofs.Recursion

/-!
# Minima over extended states

There are finitely many extended states with a horizon of at most N. So a function has a minimum on
each set of them that is not empty, such as the initial commands or the critical states.
-/

namespace Eudrl
variable {T : Task ℝ} {Λ₀ : Kernel T} {m : ℝ}

/-- A function has a minimum on the members of a list that have a property, if there are any. -/
theorem exists_least {α : Type} (set : α → Prop) (F : α → ℝ) (list : List α) :
    (∀ x ∈ list, ¬ set x) ∨ ∃ x, set x ∧ ∀ y ∈ list, set y → F x ≤ F y := by
  induction list with
  | nil => exact .inl (by simp)
  | cons first rest ih =>
    simp only [List.forall_mem_cons]
    rcases ih with none | ⟨x, member, least⟩
    · by_cases member : set first
      · exact .inr ⟨first, member, fun _ => le_rfl, fun y later is => absurd is (none y later)⟩
      · exact .inl ⟨member, none⟩
    · by_cases better : set first ∧ F first ≤ F x
      · exact .inr ⟨first, better.1, fun _ => le_rfl, fun y later is =>
          le_trans better.2 (least y later is)⟩
      · exact .inr ⟨x, member, by grind, least⟩

/-- A function has a minimum on a set of extended states that is bounded and not empty. -/
theorem exists_isMinimum {set : T.State → Nat → T.Goal → Prop}
    (bounded : ∀ s h g, set s h g → h ≤ T.N) (inhabited : ∃ s h g, set s h g)
    (F : T.State → Nat → T.Goal → ℝ) : ∃ m, IsMinimum set F m := by
  let all := (List.finRange T.states).flatMap fun s => (List.range (T.N + 1)).flatMap fun h =>
    (List.finRange T.goals).map fun g => (s, h, g)
  have listed {s h g} (member : set s h g) : (s, h, g) ∈ all := by
    simpa [all] using Nat.lt_succ_of_le (bounded s h g member)
  rcases exists_least (fun (s, h, g) => set s h g) (fun (s, h, g) => F s h g) all with
    none | ⟨⟨s, h, g⟩, member, least⟩
  · have ⟨s, h, g, member⟩ := inhabited
    exact absurd member (none _ (listed member))
  · exact ⟨F s h g, ⟨s, h, g, member, rfl⟩, fun _ _ _ other => least _ (listed other) other⟩

/-- μ̄ has a least positive value. -/
theorem exists_minimum_initial (T : Task ℝ) : ∃ m, IsMinimum (Initial T) T.μ m :=
  exists_isMinimum (fun s h g initial => (T.μ_support s h g initial).2) T.exists_initial _

/-- If there are critical states, each function has a minimum on them. -/
theorem exists_minimum_critical (inhabited : ∃ s h g, Critical Λ₀ s h g) (F) :
    ∃ m, IsMinimum (Critical Λ₀) F m :=
  exists_isMinimum (fun _ _ _ critical => critical.2.1) inhabited F

/-- The minimum of positive values is positive. -/
theorem IsMinimum.pos {set F} (minimum : IsMinimum (T := T) set F m)
    (positive : ∀ s h g, set s h g → 0 < F s h g) : 0 < m :=
  have ⟨s, h, g, member, same⟩ := minimum.attained
  same ▸ positive s h g member

/-- The least positive value of μ̄ is positive. -/
theorem IsMinimum.initial_pos (minimum : IsMinimum (Initial T) T.μ m) : 0 < m :=
  minimum.pos fun _ _ _ initial => initial

end Eudrl
