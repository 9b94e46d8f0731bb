import Eudrl.Definitions

/-!
# Running the recursion on tables of fractions

`symudrl export` writes a task and its iterates as tables, for Lean's kernel to check. To unfold
`iterate` would take time exponential in n. But one step reads only the rows of a policy with
1 ≤ h ≤ N, so a table that agrees with πₙ there can stand for it, and each step is checked alone.
-/

namespace Eudrl.Tables

/-- The entry (i, j, k) of a table, and 0 outside it. -/
def entry (table : List (List (List Rat))) (i j k : Nat) : Rat :=
  ((table.getD i []).getD j []).getD k 0

/-- The task with `ρ s` as the goal of `s`, and μ̄(s, h, g) as the entry (h − 1, s, g) of `μ`. -/
abbrev taskOf (states actions goals N : Nat) (ρ : Vector (Fin goals) states)
    (μ : List (List (List Rat)))
    (actions_pos : 0 < actions := by decide)
    (nonneg : ∀ h ∈ horizons N, ∀ (s : Fin states) (g : Fin goals), 0 ≤ entry μ (h - 1) s g := by
      decide +kernel)
    (total : (∑ h ∈ horizons N, ∑ s ∈ List.finRange states, ∑ g ∈ List.finRange goals,
      if h ∈ horizons N then entry μ (h - 1) s g else 0) = 1 := by decide +kernel) : Task Rat where
  states := states
  actions := actions
  goals := goals
  N := N
  ρ s := ρ[s]
  μ s h g := if h ∈ horizons N then entry μ (h - 1) s g else 0
  actions_pos := actions_pos
  μ_nonneg s h g := by
    split
    · exact nonneg h ‹_› s g
    · exact Rat.le_refl
  μ_support s h g positive := by
    split at positive
    · grind [horizons]
    · exact absurd positive Rat.lt_irrefl
  μ_total := total

/-- The kernel with λ(t | s, a) as the entry (s, a, t). -/
def kernelFrom (T : Task Rat) (table : List (List (List Rat))) : Kernel T :=
  fun s a t => entry table s a t

/-- The policy with π(a | s, h, g) as the entry (h − 1, s, g, a). Its other rows are uniform. -/
def policyFrom (T : Task Rat) (table : List (List (List (List Rat)))) : Policy T := fun s h g a =>
  if h ∈ horizons T.N then entry (table.getD (h - 1) []) s g a else uniform T s h g a

variable {T : Task Rat} {σ : Space} {ε : Rat} {Λ : Kernel T} {π π' : Policy T}

/-- Two policies have the same rows for 1 ≤ h ≤ N. -/
def Agree (π π' : Policy T) : Prop := ∀ h ∈ horizons T.N, ∀ s g a, π s h g a = π' s h g a

instance : Decidable (Agree π π') := by
  unfold Agree
  infer_instance

/-- The same, with the bounds on h spelled out. -/
theorem Agree.row (agree : Agree π π') {h : Nat} (transient : 1 ≤ h) (within : h ≤ T.N) :
    ∀ s g a, π s h g a = π' s h g a :=
  agree h (by grind [horizons])

/-- Sums of the same terms are equal. -/
private theorem sum_eq {α : Type} {list : List α} {f g : α → Rat}
    (same : ∀ x ∈ list, f x = g x) : sum list f = sum list g := by
  induction list <;> grind [sum]

/-- The l ≤ h steps from the horizon h use only the rows 1, …, h. -/
theorem Agree.reach (agree : Agree π π') {c g : T.Goal} {l h : Nat} (short : l ≤ h)
    (within : h ≤ T.N) (s : T.State) : reach Λ π c g l s h = reach Λ π' c g l s h := by
  induction l generalizing s h with
  | zero => rfl
  | succ l ih =>
    have later := @ih (h - 1) (by omega) (by omega)
    simp only [Eudrl.reach, agree.row (by omega) within, later]

/-- The k steps that lead to the horizon h use only the rows h + 1, …, h + k. -/
theorem Agree.visitsWithin (agree : Agree π π') {g : T.Goal} {k h : Nat} (within : h + k ≤ T.N)
    (s : T.State) : visitsWithin Λ π g k s h = visitsWithin Λ π' g k s h := by
  induction k generalizing s h with
  | zero => rfl
  | succ k ih =>
    have earlier := @ih (h + 1) (by omega)
    simp only [Eudrl.visitsWithin, agree.row (h := h + 1) (by omega) (by omega), earlier]

/-- Policies that agree have the same counts. -/
theorem Agree.num (agree : Agree π π') : num σ Λ π = num σ Λ π' := by
  funext s l g a
  refine sum_eq fun h transient => sum_eq fun c _ => ?_
  have within : h ≤ T.N := by grind [horizons]
  split
  next holds =>
    have short : l ≤ h := by cases σ <;> grind [Space.holds]
    have before := agree.visitsWithin (Λ := Λ) (g := c) (k := T.N - h) (h := h) (by omega)
    have after := fun t => agree.reach (Λ := Λ) (c := c) (g := g) (l := l - 1) (h := h - 1)
      (by omega) (by omega) t
    simp only [visits, reachAfter, before, after, agree h transient]
  next => rfl

/-- Policies that agree have the same objective. -/
theorem Agree.objective (agree : Agree π π') : J Λ π = J Λ π' := by
  refine sum_eq fun h transient => ?_
  have within : h ≤ T.N := by grind [horizons]
  simp only [V, agree.reach (Nat.le_refl h) within]

/-- The iterate 0 is π₀. -/
theorem Agree.start : Agree (iterate σ ε Λ π 0) π := fun _ _ _ _ _ => rfl

/-- If πₙ agrees with a table, and the step from that table with a second, then so does πₙ₊₁. -/
theorem Agree.step {π₀ : Policy T} {n : Nat} (before : Agree (iterate σ ε Λ π₀ n) π)
    (step : Agree (regularise ε (update σ Λ π)) π') : Agree (iterate σ ε Λ π₀ (n + 1)) π' := by
  have same : update σ Λ (iterate σ ε Λ π₀ n) = update σ Λ π := by
    unfold update den
    rw [before.num]
  rwa [iterate, same]

end Eudrl.Tables
