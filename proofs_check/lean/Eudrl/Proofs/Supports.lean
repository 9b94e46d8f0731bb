import Eudrl.Proofs.Errors
import Eudrl.Proofs.Limits

/-!
# The supports of the iterates: Lemmas 6, 7, 9, 10, 11, 40, 41, 46 and 47

Within U₂(λ₀), each step follows λ₀ with a positive probability. So a positive floor under the
optimal actions of the critical states gives them counts, and the next iterate has a positive floor
again. At λ₀ itself no other action has counts, so each update is an optimal policy.
-/

namespace Eudrl
variable {T : Task ℝ} {f : T.State → T.Action → T.State} {Λ₀ Λ : Kernel T} {π π₀ : Policy T}
variable {σ : Space} {η θ ε : ℝ} {s : T.State} {h : Nat} {g : T.Goal} {a : T.Action}

/-- Within U₂(λ₀), one bound below 1 holds for the probability of every stray step. -/
theorem U.exists_follows (near : U 2 (kernelOf f) Λ) : ∃ η, η < 1 ∧ Follows f η Λ := by
  have ⟨least, pos, below⟩ := ForSmall.exists <| ForSmall.forall_fin fun s =>
    ForSmall.forall_fin fun a =>
      ForSmall.le (c := Λ s a (f s a)) (by have := near.stray_lt s a; grind)
  exact ⟨1 - least, by grind, near.kernel, fun s a => by have := below s a; grind⟩

/-- A positive policy has a positive floor. -/
theorem IsPositive.exists_floor (positive : IsPositive π) (Λ₀ : Kernel T) :
    ∃ θ, 0 < θ ∧ Floor Λ₀ θ π :=
  have ⟨θ, pos, below⟩ := ForSmall.exists <|
    ForSmall.forall_states (set := Critical Λ₀) (fun _ _ _ => Critical.le_N) fun s h g _ =>
      ForSmall.forall_fin fun a => ForSmall.le (positive.pos s h g a)
  ⟨θ, pos, fun s h g a critical _ => below s h g critical a⟩

/-- A floor under a policy gives one under its regularisation. -/
theorem Floor.regularise (floor : Floor Λ₀ θ π) (ε_nonneg : 0 ≤ ε) (ε_le_one : ε ≤ 1) :
    Floor Λ₀ ((1 - ε) * θ) (regularise ε π) := fun s h g a critical optimal => by
  have := mul_le_mul_left (floor s h g a critical optimal) (show 0 ≤ 1 - ε by grind)
  have := mul_nonneg ε_nonneg (le_of_lt (uniform_pos s h g a))
  unfold Eudrl.regularise
  grind

/-- A floor under a policy gives one under its update. -/
theorem Follows.floor_update (follows : Follows f η Λ) (policy : IsPolicy π) (η_le_one : η ≤ 1)
    (θ_nonneg : 0 ≤ θ) (floor : Floor (kernelOf f) θ π) {m : ℝ}
    (minimum : IsMinimum (Initial T) T.μ m) (σ) :
    Floor (kernelOf f) (m * ((1 - η) * θ) ^ T.N / T.N) (update σ Λ π) := by
  intro s h g a critical optimal
  refine le_trans ?_ (num_div_le_update follows.kernel policy σ s h g a)
  rw [div_le_iff (cast_pos T.one_le_N), div_mul_cancel (cast_pos T.one_le_N)]
  exact follows.pow_le_num policy η_le_one θ_nonneg floor minimum critical optimal σ

/-! ## Within U₂(λ₀), the optimal actions keep their support -/

section Iterates
variable (near : U 2 (kernelOf f) Λ) (positive : IsPositive π₀) (ε_nonneg : 0 ≤ ε)
variable (ε_lt_one : ε < 1)
include near positive ε_nonneg ε_lt_one

/-- Every iterate has a positive floor. -/
theorem iterate_floor (σ n) : ∃ θ, 0 < θ ∧ Floor (kernelOf f) θ (iterate σ ε Λ π₀ n) := by
  induction n with
  | zero => exact positive.exists_floor _
  | succ n ih =>
    have ⟨θ, θ_pos, floor⟩ := ih
    have ⟨η, η_lt_one, follows⟩ := near.exists_follows
    have ⟨m, minimum⟩ := exists_minimum_initial T
    have policy := iterate_isPolicy near.kernel positive.policy ε_nonneg (le_of_lt ε_lt_one) σ n
    have next := follows.floor_update policy (le_of_lt η_lt_one) (le_of_lt θ_pos) floor minimum σ
    refine ⟨_, ?_, next.regularise ε_nonneg (le_of_lt ε_lt_one)⟩
    clear next ih
    exact mul_pos (by grind) <| div_pos
      (mul_pos minimum.initial_pos (pow_pos (mul_pos (by grind) θ_pos) _)) (cast_pos T.one_le_N)

/-- Every iterate visits each critical state, and each space counts its optimal actions. -/
theorem iterate_counts_pos (critical : Critical (kernelOf f) s h g)
    (optimal : O (kernelOf f) s h g a) (σ counted n) :
    0 < num counted Λ (iterate σ ε Λ π₀ n) s h g a ∧ 0 < visits Λ (iterate σ ε Λ π₀ n) s h g := by
  have ⟨θ, θ_pos, floor⟩ := iterate_floor near positive ε_nonneg ε_lt_one σ n
  have ⟨η, η_lt_one, follows⟩ := near.exists_follows
  have ⟨m, minimum⟩ := exists_minimum_initial T
  have policy := iterate_isPolicy near.kernel positive.policy ε_nonneg (le_of_lt ε_lt_one) σ n
  have pos := mul_pos minimum.initial_pos (pow_pos (mul_pos (show 0 < 1 - η by grind) θ_pos) T.N)
  have η_le_one := le_of_lt η_lt_one
  have θ_nonneg := le_of_lt θ_pos
  constructor <;> apply Std.lt_of_lt_of_le pos
  · exact follows.pow_le_num policy η_le_one θ_nonneg floor minimum critical optimal counted
  · exact follows.pow_le_visits policy η_le_one θ_nonneg floor minimum critical

/-- So den and the visits are positive at each critical state. -/
theorem iterate_matched (critical : Critical (kernelOf f) s h g) (σ counted n) :
    0 < den counted Λ (iterate σ ε Λ π₀ n) s h g ∧ 0 < visits Λ (iterate σ ε Λ π₀ n) s h g :=
  have ⟨_, optimal⟩ := exists_O kernelOf_isKernel critical.transient s g
  have policy := iterate_isPolicy near.kernel positive.policy ε_nonneg (le_of_lt ε_lt_one) σ n
  (iterate_counts_pos near positive ε_nonneg ε_lt_one critical optimal σ counted n).imp_left
    (Std.lt_of_lt_of_le · (num_le_den near.kernel policy ..))

end Iterates

/-! ## At λ₀, nothing else has counts -/

/-- λ₀ lies in U₂(λ₀). -/
theorem U.kernelOf_two : U 2 (kernelOf f) (kernelOf f) := U.self kernelOf_isKernel (by grind)

/-- Under λ₀, an action with counts at a visited command is optimal at a critical state. -/
theorem optimal_of_counts (policy : IsPolicy π) (transient : 1 ≤ h)
    (counted : 0 < num σ (kernelOf f) π s h g a) (visited : 0 < visits (kernelOf f) π s h g) :
    Critical (kernelOf f) s h g ∧ O (kernelOf f) s h g a := by
  obtain ⟨h, rfl⟩ := Nat.exists_eq_add_one.2 transient
  have solves := solvable_of_num_pos policy counted
  have critical := (seen_of_visits_pos policy visited).critical ⟨a, solves⟩
  exact ⟨critical, critical.O_iff.2 solves⟩

/-- Under λ₀ and a positive policy, where some action has counts, each solving action has. -/
theorem num_pos_of_den_pos (positive : IsPositive π)
    (matched : 0 < den σ (kernelOf f) π s (h + 1) g) (solves : Solvable f g h (f s a)) :
    0 < num σ (kernelOf f) π s (h + 1) g a := by
  have ⟨_, _, counted⟩ := exists_pos_of_sum_pos matched
  have ⟨j, member, c, held, visited, _⟩ :=
    exists_command_of_num_pos kernelOf_isKernel positive.policy counted
  have terms := num_term_nonneg (kernelOf_isKernel (f := f)) positive.policy σ s (h + 1) g a
  have one_command := le_trans (term_le_sum_fin (terms j) c)
    (term_le_sum (fun j _ => sum_nonneg fun c _ => terms j c) member)
  rw [if_pos held, reachAfter_kernelOf] at one_command
  exact Std.lt_of_lt_of_le
    (mul_pos visited (mul_pos (positive.pos ..) (solves.reach_pos positive ..))) one_command

/-- At λ₀, the update of every iterate is an optimal policy. -/
theorem update_isOptimal (positive : IsPositive π₀) (ε_nonneg : 0 ≤ ε) (ε_lt_one : ε < 1) (σ n) :
    IsOptimal (kernelOf f) (update σ (kernelOf f) (iterate σ ε (kernelOf f) π₀ n)) := by
  have kernel := kernelOf_isKernel (f := f)
  have policy := iterate_isPolicy kernel positive.policy ε_nonneg (le_of_lt ε_lt_one) σ n
  have next := update_isPolicy kernel policy σ
  refine ⟨next, fun s h g critical => (next s h g).massOn_eq_one fun a bad => ?_⟩
  have ⟨matched, visited⟩ :=
    iterate_matched U.kernelOf_two positive ε_nonneg ε_lt_one critical σ σ n
  refine Std.le_antisymm (Std.not_lt.1 fun plays => bad ?_) ((next s h g).nonneg a)
  have counted := mul_pos plays matched
  rw [update_mul_den kernel policy] at counted
  exact (optimal_of_counts policy critical.transient counted visited).2

namespace Proofs

/-- The optimal actions of the critical states always have counts, and at λ₀ only they do. -/
theorem lemma_6 : Statements.lemma_6 := by
  intro T σ Λ₀ π₀ ⟨⟨f, same⟩, positive⟩ ε Λ ε_nonneg ε_lt_one near n s h g transient _
  subst same
  have policy := iterate_isPolicy near.kernel positive.policy ε_nonneg (le_of_lt ε_lt_one) σ n
  refine ⟨fun a ⟨counted, visited⟩ => ?_, fun critical => ?_, ?_⟩
  · have ⟨critical, optimal⟩ := optimal_of_counts positive.policy transient counted visited
    exact iterate_counts_pos near positive ε_nonneg ε_lt_one critical optimal ..
  · have matched := iterate_matched near positive ε_nonneg ε_lt_one critical σ
    exact ⟨matched σ n, (matched .diagonal n).1⟩
  · rintro rfl
    refine ⟨fun a ⟨counted, visited⟩ => ?_, fun ⟨matched, visited⟩ => ?_⟩
    · have ⟨critical, optimal⟩ := optimal_of_counts policy transient counted visited
      exact iterate_counts_pos near positive ε_nonneg ε_lt_one critical optimal σ σ 0
    · have ⟨_, _, counted⟩ := exists_pos_of_sum_pos matched
      exact (optimal_of_counts policy transient counted visited).1

/-- An action with counts keeps the command solvable, and one without them does not. -/
theorem lemma_6_4 : Statements.lemma_6_4 := by
  intro T σ Λ₀ π₀ ⟨⟨f, same⟩, positive⟩ s h g a transient _
  subst same
  obtain ⟨h, rfl⟩ := Nat.exists_eq_add_one.2 transient
  refine ⟨fun long counted visited => ?_, fun uncounted matched π policy => ?_⟩
  · have ⟨critical, optimal⟩ := optimal_of_counts positive.policy transient counted visited
    exact ⟨f s a, kernelOf_self (f := f) s a ▸ zero_lt_one, critical.next optimal (by omega)⟩
  · rw [Q_kernelOf]
    exact V_eq_zero policy fun solves =>
      Std.lt_irrefl (uncounted ▸ num_pos_of_den_pos positive matched solves)

/-- Both sides of Lemma 9 say that the action keeps the command solvable. -/
theorem lemma_9 : Statements.lemma_9 := by
  intro T σ Λ₀ π₀ ⟨⟨f, same⟩, positive⟩ s h g a transient matched
  subst same
  obtain ⟨h, rfl⟩ := Nat.exists_eq_add_one.2 transient
  rw [O_iff_solvable (solvable_of_den_pos positive.policy matched)]
  exact ⟨num_pos_of_den_pos positive matched, solvable_of_num_pos positive.policy⟩

/-- From the first on, each iterate is an optimal policy with a positive floor. -/
theorem lemma_10 : Statements.lemma_10 := by
  intro T σ Λ₀ π₀ ⟨⟨f, same⟩, positive⟩ n s h g late critical
  subst same
  have optimal : IsOptimal (kernelOf f) (iterate σ 0 (kernelOf f) π₀ n) := by
    obtain ⟨n, rfl⟩ := Nat.exists_eq_add_one.2 late
    rw [iterate_succ_zero]
    exact update_isOptimal positive le_rfl zero_lt_one σ n
  have ⟨θ, θ_pos, floor⟩ := iterate_floor (U.kernelOf_two (f := f)) positive le_rfl zero_lt_one σ n
  refine ⟨fun a => ⟨fun plays => ?_, fun good => ?_⟩, ?_, fun a => ?_⟩
  · exact Classical.byContradiction fun bad => Std.lt_irrefl (optimal.eq_zero critical bad ▸ plays)
  · exact Std.lt_of_lt_of_le θ_pos (floor s h g a critical good)
  · rw [optimal.V_eq critical.seen, critical.Vstar_eq]
  · rw [optimal.Q_eq critical, critical.Qstar_eq]

/-- Each iterate regularises an optimal policy, so its π(O) is at least 1 − ε. -/
theorem lemma_41 : Statements.lemma_41 := by
  intro T σ Λ₀ π₀ ε ⟨⟨f, same⟩, positive⟩ ε_pos ε_lt_one n π
  subst same
  have ε_nonneg := le_of_lt ε_pos
  have optimal := update_isOptimal (f := f) positive ε_nonneg ε_lt_one σ n
  have policy : IsPolicy (π (n + 1)) := regularise_isPolicy optimal.1 ε_nonneg (le_of_lt ε_lt_one)
  have mass (s h g) (critical : Critical (kernelOf f) s h g) :
      1 - ε ≤ optimalMass (kernelOf f) (π (n + 1)) s h g := by
    have := mul_pos ε_pos (optimalShare_pos (kernelOf_isKernel (f := f)) critical.transient s g)
    rw [show π (n + 1) = regularise ε _ from rfl, optimalMass_regularise, optimal.2 s h g critical]
    grind
  have value {s h g} (seen : Seen f g s h) (solvable : Solvable f g h s) :
      (1 - ε) ^ h ≤ V (kernelOf f) (π (n + 1)) s h g := by
    rw [show 1 - ε = (1 - 0) * (1 - ε) by clear mass; grind]
    exact kernelOf_follows.pow_le_V policy zero_le_one (by clear mass; grind) mass seen solvable
  refine ⟨optimal, fun s h g critical => ⟨?_, value critical.seen critical.solvable, fun a => ?_⟩⟩
  · exact (iterate_matched U.kernelOf_two positive ε_nonneg ε_lt_one critical σ σ n).1
  · obtain ⟨h, rfl⟩ := critical.exists_succ
    rw [Q_kernelOf, critical.O_iff]
    exact ⟨value (critical.seen.step a), V_eq_zero policy⟩

end Proofs
end Eudrl
