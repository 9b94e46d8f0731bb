import Eudrl.Proofs.Sums

/-! # Reasoning with "for all small δ" and "for all large n" -/

namespace Eudrl
variable {α : Type}

/-! ## For all small δ -/

namespace ForSmall
variable {p q : ℝ → Prop}

theorem of_forall (always : ∀ δ, 0 < δ → p δ) : ForSmall p :=
  ⟨1, zero_lt_one, fun δ pos _ => always δ pos⟩

/-- What follows from a property of all small δ holds for all small δ. -/
theorem mono (small : ForSmall p) (implies : ∀ δ, 0 < δ → p δ → q δ) : ForSmall q :=
  have ⟨δ₁, pos₁, holds⟩ := small
  ⟨δ₁, pos₁, fun δ pos le => implies δ pos (holds δ pos le)⟩

theorem and (first : ForSmall p) (second : ForSmall q) : ForSmall fun δ => p δ ∧ q δ :=
  have ⟨_, pos₁, holds₁⟩ := first
  have ⟨_, pos₂, holds₂⟩ := second
  have ⟨both, pos, le₁, le₂⟩ := exists_pos_le_both pos₁ pos₂
  ⟨both, pos, fun δ pos le => ⟨holds₁ δ pos (le_trans le le₁), holds₂ δ pos (le_trans le le₂)⟩⟩

/-- What holds for all small δ holds for some δ > 0. -/
theorem «exists» (small : ForSmall p) : ∃ δ, 0 < δ ∧ p δ :=
  have ⟨δ₁, pos, holds⟩ := small
  ⟨δ₁, pos, holds δ₁ pos le_rfl⟩

/-- All small δ are at most a given positive number. -/
theorem le {c : ℝ} (pos : 0 < c) : ForSmall (· ≤ c) := ⟨c, pos, fun _ _ le => le⟩

/-- All small δ are below a given positive number. -/
theorem lt {c : ℝ} (pos : 0 < c) : ForSmall (· < c) := ⟨c / 2, by grind, by grind⟩

/-- For all small δ, a fixed multiple of δ is at most a given positive number. -/
theorem mul_le (a : ℝ) {c : ℝ} (pos : 0 < c) : ForSmall fun δ => δ * a ≤ c := by
  by_cases a_pos : 0 < a
  · exact (le (div_pos pos a_pos)).mono fun _ _ => (le_div_iff a_pos).1
  · refine of_forall fun δ δ_pos => ?_
    have := mul_le_mul_left (show a ≤ 0 by grind) (le_of_lt δ_pos)
    grind

/-- The members of a list can share one δ. -/
theorem forall_mem {p : α → ℝ → Prop} :
    ∀ {list : List α}, (∀ x ∈ list, ForSmall (p x)) → ForSmall fun δ => ∀ x ∈ list, p x δ
  | [], _ => of_forall (by simp)
  | x :: rest, each =>
    ((each x (by simp)).and (forall_mem (list := rest) fun y hy => each y (by simp [hy]))).mono
      (by simp)

/-- Finitely many properties can share one δ. -/
theorem forall_fin {n : Nat} {p : Fin n → ℝ → Prop} (each : ∀ x, ForSmall (p x)) :
    ForSmall fun δ => ∀ x, p x δ :=
  (forall_mem fun x _ => each x).mono fun _ _ all x => all x (List.mem_finRange x)

/-- Finitely many extended states can share one δ. -/
theorem forall_states {T : Task ℝ} {set : T.State → Nat → T.Goal → Prop}
    {p : T.State → Nat → T.Goal → ℝ → Prop} (bounded : ∀ s h g, set s h g → h ≤ T.N)
    (each : ∀ s h g, set s h g → ForSmall (p s h g)) :
    ForSmall fun δ => ∀ s h g, set s h g → p s h g δ := by
  have one (s h g) : ForSmall fun δ => set s h g → p s h g δ := by
    by_cases member : set s h g
    · exact (each s h g member).mono fun _ _ holds _ => holds
    · exact of_forall fun _ _ => (absurd · member)
  have all := forall_mem (list := List.range (T.N + 1)) fun h _ =>
    forall_fin fun s => forall_fin fun g => one s h g
  exact all.mono fun _ _ holds s h g member =>
    holds h (List.mem_range.2 (Nat.lt_succ_of_le (bounded s h g member))) s g member

end ForSmall

/-! ## For all large n -/

namespace Eventually
variable {p q : Nat → Prop}

theorem of_forall (always : ∀ n, p n) : Eventually p := ⟨0, fun n _ => always n⟩

/-- All large n are at least a given number. -/
theorem ge (n₀ : Nat) : Eventually (n₀ ≤ ·) := ⟨n₀, fun _ le => le⟩

/-- What follows from a property of all large n holds for all large n. -/
theorem mono (late : Eventually p) (implies : ∀ n, p n → q n) : Eventually q :=
  have ⟨n₀, holds⟩ := late
  ⟨n₀, fun n le => implies n (holds n le)⟩

theorem and (first : Eventually p) (second : Eventually q) : Eventually fun n => p n ∧ q n :=
  have ⟨n₁, holds₁⟩ := first
  have ⟨n₂, holds₂⟩ := second
  ⟨n₁ + n₂, fun n _ => ⟨holds₁ n (by omega), holds₂ n (by omega)⟩⟩

/-- The members of a list can share one n₀. -/
theorem forall_mem {p : α → Nat → Prop} :
    ∀ {list : List α}, (∀ x ∈ list, Eventually (p x)) → Eventually fun n => ∀ x ∈ list, p x n
  | [], _ => of_forall (by simp)
  | x :: rest, each =>
    ((each x (by simp)).and (forall_mem (list := rest) fun y hy => each y (by simp [hy]))).mono
      (by simp)

/-- Finitely many properties can share one n₀. -/
theorem forall_fin {size : Nat} {p : Fin size → Nat → Prop} (each : ∀ x, Eventually (p x)) :
    Eventually fun n => ∀ x, p x n :=
  (forall_mem fun x _ => each x).mono fun _ all x => all x (List.mem_finRange x)

/-- Finitely many extended states can share one n₀. -/
theorem forall_states {T : Task ℝ} {set : T.State → Nat → T.Goal → Prop}
    {p : T.State → Nat → T.Goal → Nat → Prop} (bounded : ∀ s h g, set s h g → h ≤ T.N)
    (each : ∀ s h g, set s h g → Eventually (p s h g)) :
    Eventually fun n => ∀ s h g, set s h g → p s h g n := by
  have one (s h g) : Eventually fun n => set s h g → p s h g n := by
    by_cases member : set s h g
    · exact (each s h g member).mono fun _ holds _ => holds
    · exact of_forall fun _ => (absurd · member)
  have all := forall_mem (list := List.range (T.N + 1)) fun h _ =>
    forall_fin fun s => forall_fin fun g => one s h g
  exact all.mono fun _ holds s h g member =>
    holds h (List.mem_range.2 (Nat.lt_succ_of_le (bounded s h g member))) s g member

/-- A lower bound of all late terms is a bound of the liminf. -/
theorem liminf {y : Nat → ℝ} {c : ℝ} (late : Eventually (c ≤ y ·)) : LiminfAtLeast y c :=
  fun _ _ => late.mono fun _ _ => by grind only

/-- An upper bound of all late terms is a bound of the limsup. -/
theorem limsup {y : Nat → ℝ} {c : ℝ} (late : Eventually (y · ≤ c)) : LimsupAtMost y c :=
  fun _ _ => late.mono fun _ _ => by grind only

end Eventually

/-! ## Neighbourhoods of a kernel -/

variable {T : Task ℝ} {Λ₀ Λ : Kernel T}

/-- A neighbourhood grows with its radius. -/
theorem U.mono {δ δ' : ℝ} (near : U δ Λ₀ Λ) (le : δ ≤ δ') : U δ' Λ₀ Λ :=
  ⟨near.kernel, fun s a => Std.lt_of_lt_of_le (near.close s a) le⟩

/-- `Near` in the form in which it combines with other conditions on δ. -/
theorem near_iff {p : Kernel T → Prop} : Near Λ₀ p ↔ ForSmall fun δ => ∀ Λ, U δ Λ₀ Λ → p Λ :=
  ⟨fun ⟨δ, pos, holds⟩ => ⟨δ, pos, fun _ _ le Λ near => holds Λ (near.mono le)⟩, ForSmall.exists⟩

end Eudrl
