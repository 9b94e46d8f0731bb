import Eudrl.Definitions

/-!
# Statements

Each `def` with a name such as `theorem_25_2` is one closed statement, under the paper's number.
`Eudrl.Proofs.theorem_25_2` proves it. Each `structure` collects premises that several share, and
the last section shows that tasks meet them.

A statement about every segment space `σ` is a result and its twin at once, such as Theorems 25
and 26. Where a statement differs from the printed one, its comment says how, after **Repair**.
-/

namespace Eudrl.Statements
noncomputable section
open Classical

/-- The premises of most results: λ₀ is deterministic, and π₀ > 0. -/
structure Setting {T : Task ℝ} (Λ₀ : Kernel T) (π₀ : Policy T) : Prop where
  deterministic : IsDeterministic Λ₀
  positive : IsPositive π₀

/-! ## Sections 2 to 5: the definitions are the paper's -/

/-- Equation 2.4: the constant c lies in (0, N(N + 1)/2]. -/
def equation_2_4 : Prop :=
  ∀ (T : Task ℝ) (Λ : Kernel T) (π : Policy T), IsKernel Λ → IsPolicy π →
    0 < normaliser Λ π ∧ normaliser Λ π ≤ (T.N : ℝ) * (T.N + 1 : ℝ) / 2

/-- Definition 5.1: the expected count `num`, divided by c, is the probability that the random
segment lies in the space, starts in `s` with `a`, has length `l` and ends in the goal `g`. So
`update` is the conditional probability of equations 2.8 and 4.1. -/
def definition_5_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ : Kernel T) (π : Policy T), IsKernel Λ → IsPolicy π → ∀ s l g a, 1 ≤ l →
    num σ Λ π s l g a / normaliser Λ π = segmentProbability Λ π fun s₀ h₀ g₀ steps =>
      σ.holds steps.length (T.ρ (lastState s₀ steps)) h₀ g₀ ∧ s₀ = s ∧ steps.length = l
        ∧ (steps.map Prod.fst).head? = some a ∧ T.ρ (lastState s₀ steps) = g

/-- Appendix A: `share` is P(H₀^Σ = h, G₀^Σ = c | S₀^Σ = s, l(Σ) = l). -/
def appendix_A_share : Prop :=
  ∀ (T : Task ℝ) (Λ : Kernel T) (π : Policy T), IsKernel Λ → IsPolicy π →
    ∀ s l h c, 1 ≤ l → l ≤ h → h ≤ T.N →
      share Λ π s l h c =
        segmentProbability Λ π (fun s₀ h₀ g₀ steps => h₀ = h ∧ g₀ = c ∧ s₀ = s ∧ steps.length = l)
          / segmentProbability Λ π fun s₀ _ _ steps => s₀ = s ∧ steps.length = l

/-- Lemma 3, points 1 and 2: where den > 0, the next policy is proportional to a sum over the
commands under which the space holds the segment. -/
def lemma_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ : Kernel T) (π : Policy T), IsKernel Λ → IsPolicy π →
    ∀ s l g, 1 ≤ l → 0 < den σ Λ π s l g → ∃ factor, 0 < factor ∧ ∀ a,
      update σ Λ π s l g a = factor * ∑ h ∈ horizons T.N, ∑ c,
        if σ.holds l g h c then reachAfter Λ π c g l s h a * π s h c a * share Λ π s l h c else 0

/-- Lemma 3.3: on diagonal segments, where den > 0, the next policy is Qπ/V. -/
def lemma_3_3 : Prop :=
  ∀ (T : Task ℝ) (Λ : Kernel T) (π : Policy T), IsKernel Λ → IsPolicy π →
    ∀ s h g a, 1 ≤ h → 0 < den .diagonal Λ π s h g →
      update .diagonal Λ π s h g a = Q Λ π s h g a * π s h g a / V Λ π s h g

/-- Definition 5.3 and equation 4.5: any π₀ > 0 and any space give the same critical states. -/
def definition_5_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ s h g, 1 ≤ h → h ≤ T.N →
    (Critical Λ₀ s h g ↔ 0 < den σ Λ₀ π₀ s h g ∧ 0 < visits Λ₀ π₀ s h g)

/-- Definition 8: one policy attains `Vstar` everywhere, none exceeds it, and the optimal actions
are those whose `Qstar` attains it. So `Jstar` is the greatest objective, too. -/
def definition_8 : Prop :=
  ∀ (T : Task ℝ) (Λ : Kernel T), IsKernel Λ →
    (∃ π, IsPolicy π ∧ ∀ s h g, V Λ π s h g = Vstar Λ s h g)
    ∧ (∀ π, IsPolicy π → ∀ s h g, V Λ π s h g ≤ Vstar Λ s h g)
    ∧ ∀ s h g a, 1 ≤ h → (O Λ s h g a ↔ Qstar Λ s h g a = Vstar Λ s h g)

/-- Section 5: a policy plays only optimal actions on the critical states just if it has the optimal
value there. So `IsOptimal` is the paper's notion. -/
def optimal_policies : Prop :=
  ∀ (T : Task ℝ) (Λ₀ : Kernel T) π, IsDeterministic Λ₀ → IsPolicy π →
    (IsOptimal Λ₀ π ↔ ∀ s h g, Critical Λ₀ s h g → V Λ₀ π s h g = Vstar Λ₀ s h g)

/-- Lemmas 6, 7, 40 and 46, points 1 to 3: within U₂(λ₀) every iterate keeps the supports that λ₀
and π₀ have, and at λ₀ it has no more. Point 3 is the diagonal den. -/
def lemma_6 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ ε Λ, 0 ≤ ε → ε < 1 → U 2 Λ₀ Λ →
    ∀ n s h g, 1 ≤ h → h ≤ T.N →
      let π := iterate σ ε Λ π₀ n
      let atFirst a := 0 < num σ Λ₀ π₀ s h g a ∧ 0 < visits Λ₀ π₀ s h g
      let now a := 0 < num σ Λ π s h g a ∧ 0 < visits Λ π s h g
      let matched := 0 < den σ Λ π s h g ∧ 0 < visits Λ π s h g
      (∀ a, atFirst a → now a)
      ∧ (Critical Λ₀ s h g → matched ∧ 0 < den .diagonal Λ π s h g)
      ∧ (Λ = Λ₀ → (∀ a, now a → atFirst a) ∧ (matched → Critical Λ₀ s h g))

/-- Lemmas 6, 7, 40 and 46, points 4 and 5: an action with counts leads to a critical state, and one
without counts has the action value 0. -/
def lemma_6_4 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ s h g a, 1 ≤ h → h ≤ T.N →
    (1 < h → 0 < num σ Λ₀ π₀ s h g a → 0 < visits Λ₀ π₀ s h g →
      ∃ t, 0 < Λ₀ s a t ∧ Critical Λ₀ t (h - 1) g)
    ∧ (num σ Λ₀ π₀ s h g a = 0 → 0 < den σ Λ₀ π₀ s h g → ∀ π, IsPolicy π → Q Λ₀ π s h g a = 0)

/-- Lemma 9 and equation 5.1: where den > 0, the optimal actions are those with counts. -/
def lemma_9 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ s h g a, 1 ≤ h →
    0 < den σ Λ₀ π₀ s h g → (O Λ₀ s h g a ↔ 0 < num σ Λ₀ π₀ s h g a)

/-- Lemmas 10 and 11: at λ₀, every iterate from the first on is optimal on the critical states. -/
def lemma_10 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ n s h g, 1 ≤ n → Critical Λ₀ s h g →
    let π := iterate σ 0 Λ₀ π₀ n
    (∀ a, 0 < π s h g a ↔ O Λ₀ s h g a)
    ∧ V Λ₀ π s h g = 1
    ∧ ∀ a, Q Λ₀ π s h g a = if O Λ₀ s h g a then 1 else 0

/-! ## Section 6: finitely many iterations -/

/-- Lemma 12.1: values are continuous in (λ, π), and optimal values in λ. -/
def lemma_12_1 : Prop :=
  ∀ (T : Task ℝ) (s : T.State) h (g : T.Goal) (a : T.Action),
    JointlyContinuous (fun Λ π => V Λ π s h g) ∧ JointlyContinuous (fun Λ π => Q Λ π s h g a)
    ∧ ∀ Λ₁ : Kernel T, IsKernel Λ₁ →
      ContinuousAt (fun Λ => Vstar Λ s h g) Λ₁ ∧ ContinuousAt (fun Λ => Qstar Λ s h g a) Λ₁

/-- Lemma 12.2: no command (h', c) reaches `g` in h steps more often than Q* allows. -/
def lemma_12_2 : Prop :=
  ∀ (T : Task ℝ) (Λ : Kernel T) (π : Policy T), IsKernel Λ → IsPolicy π → ∀ s h g a h' c,
    1 ≤ h → h ≤ h' → reachAfter Λ π c g h s h' a ≤ Qstar Λ s h g a

/-- Lemma 12.3: a value that is 0 under λ₁ and some π₀ > 0 is 0 and continuous at λ₁, however the
policy depends on the kernel. λ₁ need not be deterministic. -/
def lemma_12_3 : Prop :=
  ∀ (T : Task ℝ) (Λ₁ : Kernel T) (π₀ : Policy T), IsKernel Λ₁ → IsPositive π₀ →
    ∀ π : Kernel T → Policy T, (∀ Λ, IsKernel Λ → IsPolicy (π Λ)) → ∀ s h g, V Λ₁ π₀ s h g = 0 →
      V Λ₁ (π Λ₁) s h g = 0 ∧ ContinuousAt (fun Λ => V Λ (π Λ) s h g) Λ₁

/-- Lemma 12.4: the probability of every event about the segment is continuous, as are c and 1/c. -/
def lemma_12_4 : Prop :=
  ∀ T : Task ℝ,
    (∀ event, JointlyContinuous fun (Λ : Kernel T) π => segmentProbability Λ π event)
    ∧ JointlyContinuous (fun (Λ : Kernel T) π => normaliser Λ π)
    ∧ JointlyContinuous fun (Λ : Kernel T) π => 1 / normaliser Λ π

/-- Lemma 15, along a sequence: if pₖ converges relative to F, and the values converge to a limit
that is constant on F, then their means converge. -/
def lemma_15 : Prop :=
  ∀ size (F : Fin size → Prop) (p values : Nat → Fin size → ℝ) (pLimit limit : Fin size → ℝ),
    (∀ k, IsDistribution (p k)) → IsDistribution pLimit →
    (∀ e, 0 < e → Eventually fun k => CloseRelativeTo F e (p k) pLimit) →
    (∀ x, Converges (fun k => values k x) (limit x)) → (∀ x y, F x → F y → limit x = limit y) →
      Converges (fun k => ∑ x, p k x * values k x) (∑ x, pLimit x * limit x)

/-- Theorems 16 and 17, point 1: π_{n,λ}(· | s̄) is continuous relative to O(s̄) at λ₀. -/
def theorem_16_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ n s h g, Critical Λ₀ s h g →
    ∀ e, 0 < e → Near Λ₀ fun Λ =>
      CloseRelativeTo (O Λ₀ s h g) e (iterate σ 0 Λ π₀ n s h g) (iterate σ 0 Λ₀ π₀ n s h g)

/-- Theorems 16 and 17, point 2: on the critical states, Q and V of πₙ are continuous at λ₀. -/
def theorem_16_2 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ n s h g, Critical Λ₀ s h g →
    (∀ a, ContinuousAt (fun Λ => Q Λ (iterate σ 0 Λ π₀ n) s h g a) Λ₀)
    ∧ ContinuousAt (fun Λ => V Λ (iterate σ 0 Λ π₀ n) s h g) Λ₀

/-- Theorems 16 and 17, point 3: on nested neighbourhoods, the actions that have counts under λ₀ and
π₀, and the shares of the critical states, are separated from 0. -/
def theorem_16_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ →
    ∃ δ : Nat → ℝ, ∀ n, 0 < δ n ∧ δ (n + 1) ≤ δ n ∧ ∃ floor, 0 < floor ∧ ∀ Λ, U (δ n) Λ₀ Λ →
      (∀ s h g a, 1 ≤ h → 0 < num .all Λ₀ π₀ s h g a → 0 < visits Λ₀ π₀ s h g →
        floor ≤ iterate σ 0 Λ π₀ n s h g a)
      ∧ ∀ s h g, Critical Λ₀ s h g → floor ≤ share Λ (iterate σ 0 Λ π₀ n) s h h g

/-- Corollary 18: the objective of πₙ is continuous at λ₀, for every n ≥ 0. -/
def corollary_18 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ n,
    ContinuousAt (fun Λ => J Λ (iterate σ 0 Λ π₀ n)) Λ₀

/-- Corollary 19: near λ₀, the objective of πₙ is near the optimum under the same kernel.
**Repair**: n ≥ 1, as in its proof and in the text around it. It is printed for any fixed n. -/
def corollary_19 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → ∀ n, 1 ≤ n → ∀ e, 0 < e →
    Near Λ₀ fun Λ => |J Λ (iterate σ 0 Λ π₀ n) - Jstar Λ| < e

/-! ## Section 7.1: every critical state is an initial command -/

/-- Lemma 20: where λ₀ cannot succeed, no policy succeeds with more than δh/2. -/
def lemma_20 : Prop :=
  ∀ (T : Task ℝ) (Λ₀ Λ : Kernel T) δ π, IsDeterministic Λ₀ → U δ Λ₀ Λ → IsPolicy π →
    ∀ s h g, 1 ≤ h →
      (Vstar Λ₀ s h g = 0 → V Λ π s h g ≤ δ * (h : ℝ) / 2)
      ∧ ∀ a, Qstar Λ₀ s h g a = 0 → Q Λ π s h g a ≤ δ * (h : ℝ) / 2

/-- Lemma 21: near λ₀, a nearly optimal policy has nearly optimal action values. The finer statement
by horizon, printed after it, is not stated here. -/
def lemma_21 : Prop :=
  ∀ (T : Task ℝ) (Λ₀ : Kernel T), IsDeterministic Λ₀ → ∀ e, 0 < e → ∃ δ, 0 < δ ∧
    ∀ Λ π, U δ Λ₀ Λ → IsPolicy π →
      (∀ s h g, Critical Λ₀ s h g → 2 * (1 - optimalMass Λ₀ π s h g) < δ) →
      ∀ s h g a, Critical Λ₀ s h g → |Q Λ π s h g a - Qstar Λ₀ s h g a| ≤ e

/-- Lemma 21, its recursive estimate. `gap` and `error` are any bounds on its two maxima. -/
def lemma_21_estimate : Prop :=
  ∀ (T : Task ℝ) (Λ₀ Λ : Kernel T) π, IsDeterministic Λ₀ → IsKernel Λ → IsPolicy π →
    ∀ s h g a gap error, 2 ≤ h → Critical Λ₀ s h g → O Λ₀ s h g a →
      (∀ t, Critical Λ₀ t (h - 1) g → 2 * (1 - optimalMass Λ₀ π t (h - 1) g) ≤ gap) →
      (∀ t b, Critical Λ₀ t (h - 1) g → O Λ₀ t (h - 1) g b →
        |Q Λ π t (h - 1) g b - Qstar Λ₀ t (h - 1) g b| ≤ error) →
      |Q Λ π s h g a - Qstar Λ₀ s h g a| ≤ distance (Λ s a) (Λ₀ s a) + gap + error

/-- The premise of section 7.1: S̄_λ₀ ⊂ supp μ̄. -/
def Covered {T : Task ℝ} (Λ₀ : Kernel T) : Prop := ∀ s h g, Critical Λ₀ s h g → Initial T s h g

/-- Lemma 22: under every kernel and policy, the share of a critical state is at least α.
**Repair**: the printed strict sign needs N ≥ 2. -/
def lemma_22 : Prop :=
  ∀ (T : Task ℝ) (Λ₀ Λ : Kernel T) π m, IsDeterministic Λ₀ → Covered Λ₀ →
    IsMinimum (Critical Λ₀) T.μ m → IsKernel Λ → IsPolicy π → ∀ s h g, Critical Λ₀ s h g →
      0 < α₂₂ T.N m ∧ α₂₂ T.N m ≤ share Λ π s h h g ∧ (2 ≤ T.N → α₂₂ T.N m < share Λ π s h h g)

/-- Remark 23: (ax + b)/(ax + b + c) does not decrease. -/
def remark_23 : Prop :=
  ∀ a b c x y : ℝ, 0 ≤ a → 0 ≤ b → 0 < c → 0 ≤ x → x ≤ y →
    (a * x + b) / (a * x + b + c) ≤ (a * y + b) / (a * y + b + c)

/-- Lemma 24, the f-lemma, in its four points. -/
def lemma_24 : Prop :=
  ∀ γ : ℝ, 0 < γ → γ < 1 →
    IncreasingOn (fMap γ) 0 1
    ∧ (fMap γ (1 - γ) = 1 - γ ∧ (∀ x, 0 < x → x < 1 - γ → x < fMap γ x)
        ∧ ∀ x, 1 - γ < x → x ≤ 1 → fMap γ x < x)
    ∧ (∀ x, 0 < x → x ≤ 1 → Converges (fun n => applied (fMap γ) n x) (1 - γ))
    ∧ ∀ y : Nat → ℝ, (∀ n, 0 ≤ y n ∧ y n ≤ 1) → 0 < y 0 → (∀ n, fMap γ (y n) ≤ y (n + 1)) →
        (∀ n, applied (fMap γ) n (y 0) ≤ y n) ∧ LiminfAtLeast y (1 - γ)

/-- Section 7.1.2: the iterates have an accumulation point, so the statements about all of them say
something. -/
def accumulation_points_exist : Prop :=
  ∀ (T : Task ℝ) σ ε (Λ : Kernel T) π₀, 0 ≤ ε → ε ≤ 1 → IsKernel Λ → IsPolicy π₀ →
    ∃ u, IsAccumulationPoint u (iterate σ ε Λ π₀)

/-- Theorems 25 and 26, point 1: as λ → λ₀, every accumulation point tends to every optimal policy,
relative to O(s̄). -/
def theorem_25_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → Covered Λ₀ → ∀ e, 0 < e →
    Near Λ₀ fun Λ => ∀ u best, IsAccumulationPoint u (iterate σ 0 Λ π₀) → IsOptimal Λ₀ best →
      ∀ s h g, Critical Λ₀ s h g → CloseRelativeTo (O Λ₀ s h g) e (u s h g) (best s h g)

/-- Theorems 25 and 26, point 2: near λ₀, liminf πₙ(O) ≥ x*(γ) = 1 − γ.
Here β' is the paper's β̃. -/
def theorem_25_2 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀ m, Setting Λ₀ π₀ → Covered Λ₀ →
    IsMinimum (Critical Λ₀) T.μ m → ∀ β β' : ℝ, 0 < β → β < 1 → 0 < β' → β' < 1 →
      let γ := β' / ((1 - β) * α₂₂ T.N m)
      γ < 1 → Near Λ₀ fun Λ => ∀ s h g, Critical Λ₀ s h g →
        LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (1 - γ)

/-- Theorems 25 and 26, the rest of point 2: x*(γ) → 1 as (β, β̃) → 0, and so liminf πₙ(O) → 1. -/
def theorem_25_2_limit : Prop :=
  (∀ α e : ℝ, 0 < α → 0 < e → ∃ d, 0 < d ∧ ∀ β β', 0 < β → β < d → 0 < β' → β' < d →
    |(1 - β' / ((1 - β) * α)) - 1| < e)
  ∧ ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀, Setting Λ₀ π₀ → Covered Λ₀ → ∀ e, 0 < e →
    Near Λ₀ fun Λ => ∀ s h g, Critical Λ₀ s h g →
      LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (1 - e)

/-- The recursion for β_h that Corollaries 27 and 36 share. Their β̃ is Nδ/2. -/
structure RecursionOfβ (N : Nat) (δ : ℝ) (β κ : Nat → ℝ) : Prop where
  first : β 1 = larger δ ((N : ℝ) * δ / 2)
  next : ∀ h, 1 ≤ h → h < N → β (h + 1) = δ + κ h + β h

/-- The constants β_h, γ_h and κ_h of Corollary 27. -/
structure Constants27 (N : Nat) (α δ : ℝ) (β γ κ : Nat → ℝ) : Prop where
  β_eq : RecursionOfβ N δ β κ
  γ_eq : ∀ h, 1 ≤ h → h ≤ N → γ h = (N : ℝ) * δ / 2 / ((1 - β h) * α)
  κ_eq : ∀ h, 1 ≤ h → h ≤ N → κ h = 2 * (1 - (1 - γ h))

/-- The premises of Corollary 27.
**Repair**: α is that of Lemma 22, with N(N + 1). The corollary says "as before", but prints
N(N − 1), which is 0 at N = 1. The printed α gives tighter bounds, which we do not call false. -/
structure Premises27 {T : Task ℝ} (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ : ℝ)
    (β γ κ : Nat → ℝ) : Prop where
  setting : Setting Λ₀ π₀
  covered : Covered Λ₀
  minimum : IsMinimum (Critical Λ₀) T.μ m
  δ_range : 0 < δ ∧ δ < 1
  near : U δ Λ₀ Λ
  constants : Constants27 T.N (α₂₂ T.N m) δ β γ κ
  range : ∀ h, 1 ≤ h → h ≤ T.N → 0 < β h ∧ β h < 1 ∧ 0 < γ h ∧ γ h < 1

/-- Corollary 27.1: limsup 2(1 − πₙ(O)) ≤ κ_N. -/
def corollary_27_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ β γ κ, Premises27 Λ₀ Λ π₀ m δ β γ κ →
    ∀ s h g, Critical Λ₀ s h g →
      LimsupAtMost (fun n => 2 * (1 - optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g)) (κ T.N)

/-- Corollary 27.2: limsup |Q − Q*| ≤ β_N. -/
def corollary_27_2 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ β γ κ, Premises27 Λ₀ Λ π₀ m δ β γ κ →
    ∀ s h g a, Critical Λ₀ s h g →
      LimsupAtMost (fun n => |Q Λ (iterate σ 0 Λ π₀ n) s h g a - Qstar Λ₀ s h g a|) (β T.N)

/-- Corollary 27.3: limsup |V − V*| ≤ β_N + κ_N. -/
def corollary_27_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ β γ κ, Premises27 Λ₀ Λ π₀ m δ β γ κ →
    ∀ s h g, Critical Λ₀ s h g →
      LimsupAtMost (fun n => |V Λ (iterate σ 0 Λ π₀ n) s h g - Vstar Λ₀ s h g|) (β T.N + κ T.N)

/-- Corollary 27.4: limsup |J − J*| ≤ Nδ/2 + β_N + κ_N. -/
def corollary_27_4 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ β γ κ, Premises27 Λ₀ Λ π₀ m δ β γ κ →
    LimsupAtMost (fun n => |J Λ (iterate σ 0 Λ π₀ n) - Jstar Λ₀|)
      ((T.N : ℝ) * δ / 2 + β T.N + κ T.N)

/-- Corollary 27.5: from some n₀ on, an orbit of f_γ' bounds the distance to an optimal policy, and
that bound converges q-linearly at the rate γ'. Only the critical rows are compared. -/
def corollary_27_5 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ β γ κ, Premises27 Λ₀ Λ π₀ m δ β γ κ → ∀ e, 0 < e →
    let γ' := (T.N : ℝ) * δ / 2 / ((1 - (β T.N + e)) * α₂₂ T.N m)
    let π := iterate σ 0 Λ π₀
    0 < γ' → γ' < 1 → ∃ (best : Nat → Policy T) (n₀ : Nat) (x₀ : ℝ),
      (∀ n, IsOptimal Λ₀ (best n)) ∧ 0 < x₀ ∧ IsMinimum (Critical Λ₀) (optimalMass Λ₀ (π n₀)) x₀
      ∧ ConvergesLinearly (fun n => 2 * (1 - applied (fMap γ') n x₀)) (2 * (1 - (1 - γ'))) γ'
      ∧ ∀ n s h g, n₀ ≤ n → Critical Λ₀ s h g →
        distance (π n s h g) (best n s h g) ≤ 2 * (1 - applied (fMap γ') (n - n₀) x₀)

/-- The rate in Corollary 27.5 is the same from any start but the fixed point. -/
def corollary_27_rate : Prop :=
  ∀ γ' x₀ : ℝ, 0 < γ' → γ' < 1 → 0 < x₀ → x₀ ≤ 1 → x₀ ≠ 1 - γ' →
    ConvergesLinearly (fun n => 2 * (1 - applied (fMap γ') n x₀)) (2 * (1 - (1 - γ'))) γ'

/-- Corollary 27, its remarks: β_h, γ_h and κ_h increase with h, and tend to 0 with δ. So does the
rate γ', for each e < 1. -/
def corollary_27_constants : Prop :=
  (∀ (T : Task ℝ) (Λ₀ Λ : Kernel T) π₀ m δ β γ κ, Premises27 Λ₀ Λ π₀ m δ β γ κ →
    ∀ h, 1 ≤ h → h < T.N → β h < β (h + 1) ∧ γ h < γ (h + 1) ∧ κ h < κ (h + 1))
  ∧ ∀ (N : Nat) (α e bound : ℝ), 0 < α → 0 ≤ e → e < 1 → 0 < bound → ForSmall fun δ =>
    ∀ β γ κ, Constants27 N α δ β γ κ → ∀ h, 1 ≤ h → h ≤ N →
      |β h| < bound ∧ |γ h| < bound ∧ |κ h| < bound ∧ |(N : ℝ) * δ / 2 + β h + κ h| < bound
      ∧ |(N : ℝ) * δ / 2 / ((1 - (β h + e)) * α)| < bound

/-! ## Section 7.2: the optimal action is unique -/

/-- Lemma 30.1: h_b increases. -/
def lemma_30_1 : Prop := ∀ N b, 1 ≤ N → 0 < b → b < b₀ N → IncreasingOn (hMap N b) 0 1

/-- Lemma 30.2: h_b has the three fixed points 0 < x_l < x_u, and lies above the diagonal just
between the last two. -/
def lemma_30_2 : Prop :=
  ∀ N b, 1 ≤ N → 0 < b → b < b₀ N →
    0 < xLower N b ∧ xLower N b < xUpper N b ∧ xUpper N b < 1
    ∧ ∀ x, 0 ≤ x → x ≤ 1 →
      (hMap N b x = x ↔ x = 0 ∨ x = xLower N b ∨ x = xUpper N b)
      ∧ (x < hMap N b x ↔ xLower N b < x ∧ x < xUpper N b)

/-- Lemma 30.3: h_b keeps (x_l, 1], and its orbits there converge to x_u. -/
def lemma_30_3 : Prop :=
  ∀ N b, 1 ≤ N → 0 < b → b < b₀ N → ∀ x, xLower N b < x → x ≤ 1 →
    xLower N b < hMap N b x ∧ hMap N b x ≤ 1
    ∧ Converges (fun n => applied (hMap N b) n x) (xUpper N b)

/-- Lemma 30.4: a sequence that starts above x_l and stays above h_b has a liminf of
at least x_u. -/
def lemma_30_4 : Prop :=
  ∀ N b, 1 ≤ N → 0 < b → b < b₀ N → ∀ y : Nat → ℝ, (∀ n, 0 ≤ y n ∧ y n ≤ 1) → xLower N b < y 0 →
    (∀ n, hMap N b (y n) ≤ y (n + 1)) →
      (∀ n, applied (hMap N b) n (y 0) ≤ y n) ∧ LiminfAtLeast y (xUpper N b)

/-- Lemma 30.5: on [0, b₀], x_l rises continuously from 0, and x_u falls from 1, until they meet.
Point 6, on how to compute them, is used nowhere and is not stated here. -/
def lemma_30_5 : Prop :=
  ∀ N, 1 ≤ N →
    ContinuousOn (xLower N) 0 (b₀ N) ∧ IncreasingOn (xLower N) 0 (b₀ N)
    ∧ ContinuousOn (xUpper N) 0 (b₀ N) ∧ DecreasingOn (xUpper N) 0 (b₀ N)
    ∧ xLower N 0 = 0 ∧ xUpper N 0 = 1 ∧ xLower N (b₀ N) = xMeet N ∧ xUpper N (b₀ N) = xMeet N

/-- The premises of section 7.2: |O(s̄)| = 1 on S̄_λ₀, and `m` is the least positive value of μ̄. -/
structure Premises31 {T : Task ℝ} (Λ₀ : Kernel T) (π₀ : Policy T) (m : ℝ) : Prop where
  setting : Setting Λ₀ π₀
  unique : ∀ s h g a b, Critical Λ₀ s h g → O Λ₀ s h g a → O Λ₀ s h g b → a = b
  minimum : IsMinimum (Initial T) T.μ m

/-- Theorems 31 and 32: for all small δ, liminf πₙ(O) ≥ x_u(b) on U_δ(λ₀). That bound tends to 1. -/
def theorem_31 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀ m, Premises31 Λ₀ π₀ m →
    (ForSmall fun δ => δ < 2 ∧ bOf T.N m δ < b₀ T.N ∧ ∀ Λ s h g, U δ Λ₀ Λ → Critical Λ₀ s h g →
      LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (xUpper T.N (bOf T.N m δ)))
    ∧ TendsAtZero (fun δ => xUpper T.N (bOf T.N m δ)) 1
    ∧ ∀ e, 0 < e → Near Λ₀ fun Λ => ∀ s h g, Critical Λ₀ s h g →
      LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (1 - e)

/-- Equation 7.10, for every δ < 2: the least πₙ₊₁(O) is at least h_b of the least πₙ(O). -/
def equation_7_10 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ, Premises31 Λ₀ π₀ m → δ < 2 → U δ Λ₀ Λ → ∀ n p,
    IsMinimum (Critical Λ₀) (optimalMass Λ₀ (iterate σ 0 Λ π₀ n)) p → ∀ s h g, Critical Λ₀ s h g →
      hMap T.N (bOf T.N m δ) p ≤ optimalMass Λ₀ (iterate σ 0 Λ π₀ (n + 1)) s h g

/-- Equation 7.10, sharper than the paper's: the exponent is N for 2N, and the constant is less. -/
def equation_7_10_sharper : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ, Premises31 Λ₀ π₀ m → δ < 2 → U δ Λ₀ Λ → ∀ n p,
    IsMinimum (Critical Λ₀) (optimalMass Λ₀ (iterate σ 0 Λ π₀ n)) p → ∀ s h g, Critical Λ₀ s h g →
      let b := δ * (T.N : ℝ) ^ 2 / (2 * (1 - δ / 2) ^ T.N * m)
      p ^ T.N / (p ^ T.N + b) ≤ optimalMass Λ₀ (iterate σ 0 Λ π₀ (n + 1)) s h g

/-- Corollary 33, its functions: b(δ) = b₀ has one solution δ₀ in (0, 2). On [0, δ₀], x_l(δ) rises
continuously from 0, and x_u(δ) falls from 1, until they meet. -/
def corollary_33_functions : Prop :=
  ∀ (N : Nat) (m : ℝ), 1 ≤ N → 0 < m → ∃ δ₀, 0 < δ₀ ∧ δ₀ < 2
    ∧ (∀ δ, 0 < δ → δ < 2 → (bOf N m δ = b₀ N ↔ δ = δ₀))
    ∧ let lower δ := xLower N (bOf N m δ)
      let upper δ := xUpper N (bOf N m δ)
      ContinuousOn lower 0 δ₀ ∧ IncreasingOn lower 0 δ₀
      ∧ ContinuousOn upper 0 δ₀ ∧ DecreasingOn upper 0 δ₀
      ∧ lower 0 = 0 ∧ upper 0 = 1 ∧ lower δ₀ = xMeet N ∧ upper δ₀ = xMeet N

/-- The premises of Corollary 33: δ < δ₀, and π₀(O) > x_l(δ). -/
structure Premises33 {T : Task ℝ} (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ : ℝ) : Prop where
  theorem31 : Premises31 Λ₀ π₀ m
  δ_range : 0 < δ ∧ ∃ δ₀, δ < δ₀ ∧ δ₀ < 2 ∧ bOf T.N m δ₀ = b₀ T.N
  near : U δ Λ₀ Λ
  start : ∀ s h g, Critical Λ₀ s h g → xLower T.N (bOf T.N m δ) < optimalMass Λ₀ π₀ s h g

/-- Corollary 33.1: liminf πₙ(O) ≥ x_u(δ). -/
def corollary_33_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ, Premises33 Λ₀ Λ π₀ m δ → ∀ s h g, Critical Λ₀ s h g →
    LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ 0 Λ π₀ n) s h g) (xUpper T.N (bOf T.N m δ))

/-- Corollary 33.2: limsup |V − V*| ≤ 1 − (1 − δ/2)^N x_u(δ)^N. -/
def corollary_33_2 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ, Premises33 Λ₀ Λ π₀ m δ → ∀ s h g, Critical Λ₀ s h g →
    LimsupAtMost (fun n => |V Λ (iterate σ 0 Λ π₀ n) s h g - Vstar Λ₀ s h g|)
      (1 - (1 - δ / 2) ^ T.N * xUpper T.N (bOf T.N m δ) ^ T.N)

/-- Corollary 33.3: limsup |J − J*| exceeds that bound by at most Nδ/2. -/
def corollary_33_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ, Premises33 Λ₀ Λ π₀ m δ →
    LimsupAtMost (fun n => |J Λ (iterate σ 0 Λ π₀ n) - Jstar Λ₀|)
      ((T.N : ℝ) * δ / 2 + (1 - (1 - δ / 2) ^ T.N * xUpper T.N (bOf T.N m δ) ^ T.N))

/-- Corollary 33.4: at every n, an orbit of h_b bounds the distance to an optimal policy. Only the
critical rows are compared. -/
def corollary_33_4 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ, Premises33 Λ₀ Λ π₀ m δ →
    ∀ x₀, IsMinimum (Critical Λ₀) (optimalMass Λ₀ π₀) x₀ →
      ∃ best : Nat → Policy T, (∀ n, IsOptimal Λ₀ (best n)) ∧ ∀ n s h g, Critical Λ₀ s h g →
        distance (iterate σ 0 Λ π₀ n s h g) (best n s h g)
          ≤ 2 * (1 - applied (hMap T.N (bOf T.N m δ)) n x₀)

/-- Corollary 33, its last two sentences: the bound of point 4 converges q-linearly at the printed
rate. That rate, and the bounds of points 1 to 3, tend to 0 with δ.
**Repair**: the orbit must not start at x_u, where the ratio is 0/0. -/
def corollary_33_rate : Prop :=
  ∀ N : Nat, 1 ≤ N →
    let rate b := 2 * (N : ℝ) * b * xUpper N b ^ (2 * N - 1) / (xUpper N b ^ (2 * N) + b) ^ 2
    (∀ b x₀, 0 < b → b < b₀ N → xLower N b < x₀ → x₀ ≤ 1 → x₀ ≠ xUpper N b →
      ConvergesLinearly (fun n => 2 * (1 - applied (hMap N b) n x₀))
        (2 * (1 - xUpper N b)) (rate b))
    ∧ ∀ m, 0 < m →
      TendsAtZero (fun δ => rate (bOf N m δ)) 0
      ∧ TendsAtZero (fun δ => 1 - xUpper N (bOf N m δ)) 0
      ∧ TendsAtZero (fun δ => 1 - (1 - δ / 2) ^ N * xUpper N (bOf N m δ) ^ N) 0
      ∧ TendsAtZero (fun δ => (N : ℝ) * δ / 2 + (1 - (1 - δ / 2) ^ N * xUpper N (bOf N m δ) ^ N)) 0

/-! ## Section 8 and appendix D: the regularised recursion -/

/-- Lemmas 41 and 47: at λ₀, each iterate from the first on regularises an optimal policy, and its
values are at least powers of 1 − ε. -/
def lemma_41 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀ ε, Setting Λ₀ π₀ → 0 < ε → ε < 1 → ∀ n,
    let π := iterate σ ε Λ₀ π₀
    IsOptimal Λ₀ (update σ Λ₀ (π n)) ∧ ∀ s h g, Critical Λ₀ s h g →
      0 < den σ Λ₀ (π n) s h g ∧ (1 - ε) ^ h ≤ V Λ₀ (π (n + 1)) s h g
      ∧ ∀ a, (O Λ₀ s h g a → (1 - ε) ^ (h - 1) ≤ Q Λ₀ (π (n + 1)) s h g a)
        ∧ (¬ O Λ₀ s h g a → Q Λ₀ (π (n + 1)) s h g a = 0)

/-- Lemma 42: from n = 1 on, the share of a critical state is at least α(δ, ε) > 0. -/
def lemma_42 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε, Setting Λ₀ π₀ → IsMinimum (Initial T) T.μ m →
    0 < ε → ε < 1 → δ < 2 → U δ Λ₀ Λ → ∀ n s h g, 1 ≤ n → Critical Λ₀ s h g →
      0 < α₄₂ T m δ ε ∧ α₄₂ T m δ ε ≤ share Λ (iterate σ ε Λ π₀ n) s h h g

/-- How far a policy falls short of the greatest π(O) that ε allows:
2(1 − ε(1 − |O|/|A|) − π(O)). -/
def shortfall {T : Task ℝ} (Λ₀ : Kernel T) (ε : ℝ) (π : Policy T) (s : T.State) (h : Nat)
    (g : T.Goal) : ℝ :=
  2 * (ceiling ε (optimalShare Λ₀ s h g) - optimalMass Λ₀ π s h g)

/-- `ideal` lies in Π*, and gives each optimal action at least what π does. -/
def Dominates {T : Task ℝ} (Λ₀ : Kernel T) (ε : ℝ) (ideal π : Policy T) : Prop :=
  IsRegularisedOptimal Λ₀ ε ideal
    ∧ ∀ s h g a, Critical Λ₀ s h g → O Λ₀ s h g a → π s h g a ≤ ideal s h g a

/-- Remark 43: these are equivalent. (a) The shortfall is below δ. (b) A policy of Π* that dominates
is within δ. (c) Some policy of Π* is within δ. Only the critical rows are compared. -/
def remark_43 : Prop :=
  ∀ (T : Task ℝ) (Λ₀ : Kernel T) π ε δ, IsDeterministic Λ₀ → 0 < ε → ε < 1 → IsRegular Λ₀ ε π →
    let close (ideal : Policy T) :=
      ∀ s h g, Critical Λ₀ s h g → distance (ideal s h g) (π s h g) < δ
    let short := ∀ s h g, Critical Λ₀ s h g → shortfall Λ₀ ε π s h g < δ
    let dominated := ∃ ideal, Dominates Λ₀ ε ideal π ∧ close ideal
    let near := ∃ ideal, IsRegularisedOptimal Λ₀ ε ideal ∧ close ideal
    (short ↔ dominated) ∧ (short ↔ near)

/-- Lemma 44: near λ₀, a regular policy with a small shortfall has nearly the action values of some
policy of Π*. -/
def lemma_44 : Prop :=
  ∀ (T : Task ℝ) (Λ₀ : Kernel T), IsDeterministic Λ₀ → ∀ e, 0 < e → ∃ δ, 0 < δ ∧
    ∀ Λ π ε, U δ Λ₀ Λ → 0 < ε → ε < 1 → IsRegular Λ₀ ε π →
      (∀ s h g, Critical Λ₀ s h g → shortfall Λ₀ ε π s h g < δ) →
      ∃ ideal, IsRegularisedOptimal Λ₀ ε ideal
        ∧ ∀ s h g a, Critical Λ₀ s h g → |Q Λ π s h g a - Q Λ₀ ideal s h g a| < e

/-- Lemma 44, its recursive estimate. `gap` and `error` are any bounds on its two maxima, and the
policy of Π* is that of Remark 43(b), as in its proof.
**Repair**: the last maximum runs over all actions, and not only over the optimal ones. -/
def lemma_44_estimate : Prop :=
  ∀ (T : Task ℝ) (Λ₀ Λ : Kernel T) π ideal ε, IsDeterministic Λ₀ → IsKernel Λ → 0 < ε → ε < 1 →
    IsRegular Λ₀ ε π → Dominates Λ₀ ε ideal π →
    ∀ s h g a gap error, 2 ≤ h → Critical Λ₀ s h g → O Λ₀ s h g a →
      (∀ t, Critical Λ₀ t (h - 1) g → shortfall Λ₀ ε π t (h - 1) g ≤ gap) →
      (∀ t b, Critical Λ₀ t (h - 1) g → |Q Λ π t (h - 1) g b - Q Λ₀ ideal t (h - 1) g b| ≤ error) →
      |Q Λ π s h g a - Q Λ₀ ideal s h g a| ≤ distance (Λ s a) (Λ₀ s a) + gap + error

/-- Lemma 45, the z-lemma, in its four points. -/
def lemma_45 : Prop :=
  ∀ γ ε q : ℝ, 0 < γ → 0 < ε → γ + ε < 1 → 0 < q → q ≤ 1 →
    let z := zMap γ ε q
    let fixed := xStar γ ε q
    IncreasingOn z 0 1
    ∧ (z fixed = fixed ∧ ceiling ε q - γ ≤ fixed ∧ 0 < fixed ∧ fixed < 1
        ∧ (∀ x, 0 ≤ x → x < fixed → x < z x) ∧ ∀ x, fixed < x → x ≤ 1 → z x < x)
    ∧ (∀ x, 0 ≤ x → x ≤ 1 → Converges (fun n => applied z n x) fixed)
    ∧ ∀ y : Nat → ℝ, (∀ n, 0 ≤ y n ∧ y n ≤ 1) → (∀ n, z (y n) ≤ y (n + 1)) →
        (∀ n, applied z n (y 0) ≤ y n) ∧ LiminfAtLeast y fixed

/-- Lemma 45, the limit in point 2: x* → 1 − ε₀(1 − M/|A|) as (γ, ε) → (0, ε₀). -/
def lemma_45_limit : Prop :=
  ∀ ε₀ q e : ℝ, 0 ≤ ε₀ → ε₀ < 1 → 0 < q → q ≤ 1 → 0 < e → ∃ d, 0 < d ∧
    ∀ γ ε, 0 < γ → γ < d → 0 < ε → |ε - ε₀| < d → |xStar γ ε q - ceiling ε₀ q| < e

/-- The property holds for all (λ, ε) near (λ₀, ε₀), with 0 < ε < 1. -/
def NearBoth {T : Task ℝ} (Λ₀ : Kernel T) (ε₀ : ℝ) (property : Kernel T → ℝ → Prop) : Prop :=
  ∃ δ, 0 < δ ∧ ∀ Λ ε, U δ Λ₀ Λ → 0 < ε → ε < 1 → |ε - ε₀| < δ → property Λ ε

/-- Theorems 34 and 35, point 1: as (λ, ε) → (λ₀, ε₀), every accumulation point tends to every
policy of Π*, relative to O(s̄). -/
def theorem_34_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀ ε₀, Setting Λ₀ π₀ → 0 < ε₀ → ε₀ < 1 → ∀ e, 0 < e →
    NearBoth Λ₀ ε₀ fun Λ ε => ∀ u ideal, IsAccumulationPoint u (iterate σ ε Λ π₀) →
      IsRegularisedOptimal Λ₀ ε₀ ideal →
      ∀ s h g, Critical Λ₀ s h g → CloseRelativeTo (O Λ₀ s h g) e (u s h g) (ideal s h g)

/-- Theorems 34 and 35, point 2: liminf πₙ(O) ≥ x*(γ, ε, |O|) on U_δ(λ₀). Here β' is the paper's β̃.
Its γ uses δ before δ is chosen, so this says it of every small δ.
**Repair**: γ > 0, without which Lemma 45 does not define x*. -/
def theorem_34_2 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀ m, Setting Λ₀ π₀ → IsMinimum (Initial T) T.μ m →
    ∀ β β' ε : ℝ, 0 < β → β < 1 → 0 < β' → β' < 1 → 0 < ε → ε < 1 → ForSmall fun δ =>
      let γ := β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε)
      0 < γ → γ + ε < 1 → ∀ Λ s h g, U δ Λ₀ Λ → Critical Λ₀ s h g →
        LiminfAtLeast (fun n => optimalMass Λ₀ (iterate σ ε Λ π₀ n) s h g)
          (xStar γ ε (optimalShare Λ₀ s h g))

/-- Theorems 34 and 35, the rest of point 2: x* tends to 1 − ε₀(1 − |O|/|A|) as (β, β̃, α, ε) tends
to (0, 0, α₀, ε₀), and so do the liminf and the limsup of πₙ(O) as (λ, ε) → (λ₀, ε₀). -/
def theorem_34_2_limit : Prop :=
  (∀ (N : Nat) (α₀ ε₀ q e : ℝ), 0 < α₀ → 0 < ε₀ → ε₀ < 1 → 0 < q → q ≤ 1 → 0 < e → ∃ d, 0 < d ∧
    ∀ β β' α ε, 0 < β → β < d → 0 < β' → β' < d → |α - α₀| < d → |ε - ε₀| < d →
      |xStar (β' / (((1 - ε) ^ N - β) * α)) ε q - ceiling ε₀ q| < e)
  ∧ ∀ (T : Task ℝ) σ (Λ₀ : Kernel T) π₀ ε₀, Setting Λ₀ π₀ → 0 < ε₀ → ε₀ < 1 → ∀ e, 0 < e →
    NearBoth Λ₀ ε₀ fun Λ ε => ∀ s h g, Critical Λ₀ s h g →
      let mass n := optimalMass Λ₀ (iterate σ ε Λ π₀ n) s h g
      let limit := ceiling ε₀ (optimalShare Λ₀ s h g)
      LiminfAtLeast mass (limit - e) ∧ LimsupAtMost mass (limit + e)

/-- Theorems 34 and 35, sharper than the paper's: no limit in n is needed. From n = 2 on, the
shortfall is at most 2(1 − ε)γ/(1 + γ), for every δ < 2.
This γ is at most the paper's, once β̃ ≥ Nδ/2. -/
def theorem_34_sharper : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε, IsDeterministic Λ₀ → IsPolicy π₀ →
    IsMinimum (Initial T) T.μ m → 0 < ε → ε < 1 → δ < 2 → U δ Λ₀ Λ →
    let γ := (T.N : ℝ) ^ 2 * (δ / 2) / (m * (ε / (T.actions : ℝ) * (1 - δ / 2)) ^ T.N)
    ∀ n s h g, 2 ≤ n → Critical Λ₀ s h g →
      0 ≤ shortfall Λ₀ ε (iterate σ ε Λ π₀ n) s h g
      ∧ shortfall Λ₀ ε (iterate σ ε Λ π₀ n) s h g ≤ 2 * ((1 - ε) * γ / (1 + γ))

/-- Equation D.3: πₙ₊₁(O) ≥ z(πₙ(O)), once β̃ ≥ Nδ/2.
**Repair**: its first term has the factor 1 − ε, as z has, and n ≥ 1, as in Lemma 42. -/
def equation_D_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε β β', Setting Λ₀ π₀ → IsMinimum (Initial T) T.μ m →
    0 < ε → ε < 1 → δ < 2 → U δ Λ₀ Λ → 0 < β → β < (1 - ε) ^ T.N → (T.N : ℝ) * δ / 2 ≤ β' →
    let γ := β' / (((1 - ε) ^ T.N - β) * α₄₂ T m δ ε)
    ∀ n s h g, 1 ≤ n → Critical Λ₀ s h g →
      zMap γ ε (optimalShare Λ₀ s h g) (optimalMass Λ₀ (iterate σ ε Λ π₀ n) s h g)
        ≤ optimalMass Λ₀ (iterate σ ε Λ π₀ (n + 1)) s h g

/-- The constants of Corollary 36. The paper takes κ_h at the critical state of horizon h where it
is greatest. Here it is taken at any share `q h` = M/|A|, which includes that.
**Repair**: where no critical state has the horizon h, any M will do; κ_h is not taken as 0. -/
structure Constants36 (N : Nat) (α δ ε : ℝ) (q β γ κ : Nat → ℝ) : Prop where
  q_range : ∀ h, 0 < q h ∧ q h ≤ 1
  β_eq : RecursionOfβ N δ β κ
  γ_eq : ∀ h, 1 ≤ h → h ≤ N → γ h = (N : ℝ) * δ / 2 / (((1 - ε) ^ N - β h) * α)
  κ_eq : ∀ h, 1 ≤ h → h ≤ N → κ h = 2 * (ceiling ε (q h) - xStar (γ h) ε (q h))

/-- The premises of Corollary 36.
**Repair**: α is that of Lemma 42, as its proof says. It is printed with N(N − 1) for N(N + 1), and
with the least μ̄ over the critical states, which may be 0. Where the printed α is positive it gives
tighter bounds, which we do not call false. -/
structure Premises36 {T : Task ℝ} (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ ε : ℝ)
    (q β γ κ : Nat → ℝ) : Prop where
  setting : Setting Λ₀ π₀
  minimum : IsMinimum (Initial T) T.μ m
  ε_range : 0 < ε ∧ ε < 1
  δ_range : 0 < δ ∧ δ < 1
  near : U δ Λ₀ Λ
  constants : Constants36 T.N (α₄₂ T m δ ε) δ ε q β γ κ
  range : ∀ h, 1 ≤ h → h ≤ T.N → 0 < β h ∧ β h < 1 ∧ 0 < γ h ∧ γ h + ε < 1

/-- Corollary 36.1: the limsup of the shortfall is at most κ_N. -/
def corollary_36_1 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε q β γ κ, Premises36 Λ₀ Λ π₀ m δ ε q β γ κ →
    ∀ s h g, Critical Λ₀ s h g →
      LimsupAtMost (fun n => shortfall Λ₀ ε (iterate σ ε Λ π₀ n) s h g) (κ T.N)

/-- Corollary 36.2: against some policies of Π*, limsup |ΔQ| ≤ β_N. -/
def corollary_36_2 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε q β γ κ, Premises36 Λ₀ Λ π₀ m δ ε q β γ κ →
    ∃ ideal : Nat → Policy T, (∀ n, IsRegularisedOptimal Λ₀ ε (ideal n))
      ∧ ∀ s h g a, Critical Λ₀ s h g →
        LimsupAtMost (fun n => |Q Λ (iterate σ ε Λ π₀ n) s h g a - Q Λ₀ (ideal n) s h g a|) (β T.N)

/-- Corollary 36.3: likewise, limsup |ΔV| ≤ β_N + κ_N. -/
def corollary_36_3 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε q β γ κ, Premises36 Λ₀ Λ π₀ m δ ε q β γ κ →
    ∃ ideal : Nat → Policy T, (∀ n, IsRegularisedOptimal Λ₀ ε (ideal n))
      ∧ ∀ s h g, Critical Λ₀ s h g →
        LimsupAtMost (fun n => |V Λ (iterate σ ε Λ π₀ n) s h g - V Λ₀ (ideal n) s h g|)
          (β T.N + κ T.N)

/-- Corollary 36.4: likewise, limsup |ΔJ| ≤ Nδ/2 + β_N + κ_N. -/
def corollary_36_4 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε q β γ κ, Premises36 Λ₀ Λ π₀ m δ ε q β γ κ →
    ∃ ideal : Nat → Policy T, (∀ n, IsRegularisedOptimal Λ₀ ε (ideal n))
      ∧ LimsupAtMost (fun n => |J Λ (iterate σ ε Λ π₀ n) - J Λ₀ (ideal n)|)
        ((T.N : ℝ) * δ / 2 + β T.N + κ T.N)

/-- Corollary 36.5: from some n₀ on, an orbit of z_γ' bounds the distance to Π*. It holds for every
β' > β_N with γ' > 0, which includes the printed side conditions in either reading. -/
def corollary_36_5 : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ Λ : Kernel T) π₀ m δ ε q β γ κ, Premises36 Λ₀ Λ π₀ m δ ε q β γ κ →
    ∀ β', β T.N < β' →
      let γ' := (T.N : ℝ) * δ / 2 / (((1 - ε) ^ T.N - β') * α₄₂ T m δ ε)
      0 < γ' → ∃ (ideal : Nat → Policy T) (n₀ : Nat), (∀ n, IsRegularisedOptimal Λ₀ ε (ideal n))
        ∧ ∀ n s h g, n₀ ≤ n → Critical Λ₀ s h g →
          let own := optimalShare Λ₀ s h g
          distance (iterate σ ε Λ π₀ n s h g) (ideal n s h g)
            ≤ 2 * (ceiling ε own - applied (zMap γ' ε own) (n - n₀) (ε * own))

/-- Corollary 36, the rate in point 5: that bound converges q-linearly at the printed rate, which
tends to 0 with γ'. -/
def corollary_36_rate : Prop :=
  ∀ ε q : ℝ, 0 < ε → ε < 1 → 0 < q → q ≤ 1 →
    let rate γ' := (1 - ε) * γ' / (xStar γ' ε q + γ') ^ 2
    (∀ γ', 0 < γ' →
      ConvergesLinearly (fun n => 2 * (ceiling ε q - applied (zMap γ' ε q) n (ε * q)))
        (2 * (ceiling ε q - xStar γ' ε q)) (rate γ'))
    ∧ TendsAtZero rate 0

/-- Corollary 36, its remarks: β_h and γ_h increase with h. All three constants tend to 0 with δ,
and so does γ' for each β' < (1 − ε)^N.
**Repair**: κ_h increases if M does not grow with h. If M grows, κ_h can fall. -/
def corollary_36_constants : Prop :=
  (∀ (T : Task ℝ) (Λ₀ Λ : Kernel T) π₀ m δ ε q β γ κ, Premises36 Λ₀ Λ π₀ m δ ε q β γ κ →
    ∀ h, 1 ≤ h → h < T.N →
      β h < β (h + 1) ∧ γ h < γ (h + 1) ∧ (q (h + 1) ≤ q h → κ h < κ (h + 1)))
  ∧ ∀ (T : Task ℝ) (m ε : ℝ), 0 < m → 0 < ε → ε < 1 →
    (∀ bound, 0 < bound → ForSmall fun δ => ∀ q β γ κ, Constants36 T.N (α₄₂ T m δ ε) δ ε q β γ κ →
      ∀ h, 1 ≤ h → h ≤ T.N → |β h| < bound ∧ |γ h| < bound ∧ |κ h| < bound
        ∧ |(T.N : ℝ) * δ / 2 + β h + κ h| < bound)
    ∧ ∀ β', β' < (1 - ε) ^ T.N →
      TendsAtZero (fun δ => (T.N : ℝ) * δ / 2 / (((1 - ε) ^ T.N - β') * α₄₂ T m δ ε)) 0

/-! ## The open problem: results that are not the paper's

`docs/open-problem.md` explains them. λ₀ moves from `s` under `a` to `f s a`, and a step is *stray*
if it goes elsewhere. -/

section OpenProblem
variable {T : Task ℝ}

/-- The expected number of counted segments that end in `g`, and whose first step is stray. -/
def strayCount (σ : Space) (f : T.State → T.Action → T.State) (Λ : Kernel T) (π : Policy T)
    (g : T.Goal) : ℝ :=
  ∑ l ∈ horizons T.N, ∑ s, ∑ a, ∑ h ∈ horizons T.N, ∑ c,
    if σ.holds l g h c then
      visits Λ π s h c * (π s h c a *
        ∑ t, if t = f s a then 0 else Λ s a t * reach Λ π c g (l - 1) t (h - 1))
    else 0

/-- The flow lemma: Σ μ̄ · V · (1 − V°) over the commands with the goal `g` is at most the stray
count. V° is the value of the next policy under λ₀. -/
def flow_lemma : Prop :=
  ∀ (T : Task ℝ) σ f (Λ : Kernel T) π, IsKernel Λ → IsPolicy π → ∀ g,
    ∑ h ∈ horizons T.N, ∑ s, T.μ s h g * V Λ π s h g * (1 - V (kernelOf f) (update σ Λ π) s h g)
      ≤ strayCount σ f Λ π g

/-- `Solves f Λ ε g h s w` says that a path of λ₀ leads from `s` to the goal `g` in h steps, and
that `w` is the product of (1 − ε) · λ(f(s, a) | s, a) along it. -/
inductive Solves (f : T.State → T.Action → T.State) (Λ : Kernel T) (ε : ℝ) (g : T.Goal) :
    Nat → T.State → ℝ → Prop
  | arrived {s} : T.ρ s = g → Solves f Λ ε g 0 s 1
  | step {h s w} a : Solves f Λ ε g h (f s a) w →
      Solves f Λ ε g (h + 1) s ((1 - ε) * Λ s a (f s a) * w)

/-- The premises of the flow theorem at one initial command. `B` is at least the stray count of
every policy, and `k` is at most the product along every path that solves the command.
`low` < `high` are the roots of v² − kv + kb with b = B/μ̄, and the value of the iterate `m`
exceeds `low`. -/
structure FlowPremises (σ : Space) (f : T.State → T.Action → T.State) (Λ : Kernel T)
    (π₀ : Policy T) (ε B : ℝ) (s : T.State) (h : Nat) (g : T.Goal) (k low high : ℝ) (m : Nat) :
    Prop where
  kernel : IsKernel Λ
  policy : IsPolicy π₀
  ε_range : 0 ≤ ε ∧ ε ≤ 1
  initial : Initial T s h g
  stray : ∀ π, IsPolicy π → strayCount σ f Λ π g ≤ B
  paths : 0 < k ∧ ∀ w, Solves f Λ ε g h s w → k ≤ w
  roots : low < high ∧ low + high = k ∧ low * high = k * (B / T.μ s h g)
  start : low < V Λ (iterate σ ε Λ π₀ m) s h g

/-- The flow theorem: from the iterate `m` on, the value is at least the smaller of its start and
the upper root. Its liminf is at least that root. -/
def flow_theorem : Prop :=
  ∀ (T : Task ℝ) σ f (Λ : Kernel T) π₀ ε B s h g k low high m,
    FlowPremises σ f Λ π₀ ε B s h g k low high m →
      let value n := V Λ (iterate σ ε Λ π₀ n) s h g
      (∀ n, m ≤ n → smaller (value m) high ≤ value n) ∧ LiminfAtLeast value high

/-- The flow theorem for a set X of commands with one goal, where `ratio` bounds k/v₊ on X. -/
def flow_theorem_sum : Prop :=
  ∀ (T : Task ℝ) σ f (Λ : Kernel T) π₀ ε B g (X : T.State → Nat → Prop)
    (k high : T.State → Nat → ℝ) (ratio : ℝ), (∃ s h, X s h) →
    (∀ s h, X s h → k s h / high s h ≤ ratio
      ∧ ∃ low m, FlowPremises σ f Λ π₀ ε B s h g (k s h) low (high s h) m) →
    let overX (F : T.State → Nat → ℝ) :=
      ∑ h ∈ horizons T.N, ∑ s, if X s h then T.μ s h g * F s h else 0
    LiminfAtLeast (fun n => overX fun s h => V Λ (iterate σ ε Λ π₀ n) s h g) (overX k - B * ratio)

/-- On U_δ(λ₀), B = N(N + 1)/2 · δ/2 and k = ((1 − ε)(1 − δ/2))^h will do in the flow theorem. The
smaller B that `bounds` computes for a given task is not proved here. -/
def flow_constants : Prop :=
  ∀ (T : Task ℝ) σ f (Λ : Kernel T) δ ε, U δ (kernelOf f) Λ → δ ≤ 2 → 0 ≤ ε → ε ≤ 1 → ∀ g,
    (∀ π, IsPolicy π → strayCount σ f Λ π g ≤ (T.N : ℝ) * (T.N + 1 : ℝ) / 2 * (δ / 2))
    ∧ ∀ h s w, Solves f Λ ε g h s w → ((1 - ε) * (1 - δ / 2)) ^ h ≤ w

/-- The rate: |Jₙ − J*(λ₀)| is O(δ + ε), uniformly in n ≥ 1, from any policy whose value is at least
`floor` at each initial command that λ₀ can solve. A positive π₀ needs no such premise. -/
def flow_rate : Prop :=
  ∀ (T : Task ℝ) σ (Λ₀ : Kernel T), IsDeterministic Λ₀ →
    let close C π₀ δ ε Λ := ∀ n, 1 ≤ n → |J Λ (iterate σ ε Λ π₀ n) - Jstar Λ₀| ≤ C * (δ + ε)
    (∀ floor, 0 < floor → ∃ C, ∀ π₀ δ ε Λ, IsPolicy π₀ → U δ Λ₀ Λ → 0 ≤ ε → ε ≤ 1 →
      (∀ s h g, Initial T s h g → Vstar Λ₀ s h g = 1 → floor ≤ V Λ π₀ s h g) → close C π₀ δ ε Λ)
    ∧ ∀ π₀, IsPositive π₀ → ∃ C, ∀ δ ε Λ, U δ Λ₀ Λ → 0 ≤ ε → ε ≤ 1 → close C π₀ δ ε Λ

end OpenProblem

section StarvedBranch
variable (K : Type) [OrderedField K]

/-- The model `starved-branch`. The states fork, safe, ledge, win and lose are 0 to 4, each is its
own goal, and the commands (fork, 2, win) and (ledge, 1, lose) are equally likely. -/
abbrev starvedTask : Task K where
  states := 5
  actions := 2
  goals := 5
  N := 2
  ρ := id
  μ s h g := if (s, h, g) = (0, 2, 3) ∨ (s, h, g) = (2, 1, 4) then 1 / 2 else 0
  actions_pos := by decide
  μ_nonneg s h g := by split <;> grind
  μ_support := by grind
  μ_total := by simp [horizons, List.range', List.finRange_succ, sum]; grind

/-- From the fork, a leads to safe and b to the ledge. From safe both win. From the ledge a wins,
and b wins with probability α and else loses. -/
def starvedKernel (α : K) : Kernel (starvedTask K) := fun s a t =>
  if s = 2 ∧ a = 1 then (if t = 3 then α else if t = 4 then 1 - α else 0)
  else kernelOf (T := starvedTask K)
    (fun s a => if s = 0 then (if a = 0 then 1 else 2) else if s = 4 then 4 else 3) s a t

end StarvedBranch

/-- The counterexample: (ledge, 1, win) is critical, and a is its one optimal action. At α = 0 every
iterate from the first on plays a, but for each α in (0, 1), πₙ(a) → 0 and the value tends to α. -/
def starved_branch : Prop :=
  ∀ σ (π₀ : Policy (starvedTask ℝ)), σ ≠ .diagonal → IsPositive π₀ →
    let Λ := starvedKernel ℝ
    IsDeterministic (Λ 0) ∧ Critical (Λ 0) 2 1 3 ∧ (∀ a, O (Λ 0) 2 1 3 a ↔ a = 0)
    ∧ (∀ n, 1 ≤ n → iterate σ 0 (Λ 0) π₀ n 2 1 3 0 = 1)
    ∧ ∀ α, 0 < α → α < 1 → IsKernel (Λ α)
      ∧ Converges (fun n => iterate σ 0 (Λ α) π₀ n 2 1 3 0) 0
      ∧ Converges (fun n => V (Λ α) (iterate σ 0 (Λ α) π₀ n) 2 1 3) α

/-! ## The premises can be met

Each example of a task has N ≥ 2, a critical state with an action that is not optimal, and a kernel
that is not λ₀. The examples meet the premises that a `structure` collects, and the side conditions
of the statements that they name. -/

/-- The task and the kernel are not a trivial case. -/
structure Nontrivial {T : Task ℝ} (Λ₀ Λ : Kernel T) : Prop where
  long : 2 ≤ T.N
  choice : ∃ s h g a, 2 ≤ h ∧ Critical Λ₀ s h g ∧ ¬ O Λ₀ s h g a
  noisy : Λ ≠ Λ₀

/-- Every neighbourhood of a kernel on two or more states holds another kernel. The minimum over the
initial states exists, as does that over the critical states if there are any. Each deterministic
kernel has an optimal policy. -/
def example_of_setting : Prop :=
  ∀ (T : Task ℝ) (Λ₀ : Kernel T), IsDeterministic Λ₀ →
    (2 ≤ T.states → ∀ δ, 0 < δ → ∃ Λ, U δ Λ₀ Λ ∧ Λ ≠ Λ₀)
    ∧ IsPositive (uniform T) ∧ (∃ best, IsOptimal Λ₀ best) ∧ (∃ m, IsMinimum (Initial T) T.μ m)
    ∧ ∀ F, (∃ s h g, Critical Λ₀ s h g) → ∃ m, IsMinimum (Critical Λ₀) F m

/-- A task meets the premises of Corollary 27, and so of Theorems 16 to 26. It also meets the side
conditions of `corollary_27_5`, and those of `theorem_25_2` with `b` and `b'` for its β and β'. -/
def example_of_corollary_27 : Prop :=
  ∃ (T : Task ℝ) (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ : ℝ) (β γ κ : Nat → ℝ),
    Premises27 Λ₀ Λ π₀ m δ β γ κ ∧ Nontrivial Λ₀ Λ
    ∧ (∃ e, 0 < e ∧
      let γ' := (T.N : ℝ) * δ / 2 / ((1 - (β T.N + e)) * α₂₂ T.N m)
      0 < γ' ∧ γ' < 1)
    ∧ ∃ b b' : ℝ, 0 < b ∧ b < 1 ∧ 0 < b' ∧ b' < 1 ∧ b' / ((1 - b) * α₂₂ T.N m) < 1

/-- A task meets the premises of Corollary 33, and so of Theorems 31 and 32. -/
def example_of_corollary_33 : Prop :=
  ∃ (T : Task ℝ) (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ : ℝ),
    Premises33 Λ₀ Λ π₀ m δ ∧ Nontrivial Λ₀ Λ

/-- A task meets the premises of Corollary 36, and so the setting of Theorems 34 and 35. It also
meets the side conditions of `corollary_36_5`, of `equation_D_3`, and of `theorem_34_2` at all small
radii `d`. In the last two, `b` and `b'` stand for β and β'. -/
def example_of_corollary_36 : Prop :=
  ∃ (T : Task ℝ) (Λ₀ Λ : Kernel T) (π₀ : Policy T) (m δ ε : ℝ) (q β γ κ : Nat → ℝ),
    Premises36 Λ₀ Λ π₀ m δ ε q β γ κ ∧ Nontrivial Λ₀ Λ
    ∧ (∃ β', β T.N < β' ∧ 0 < (T.N : ℝ) * δ / 2 / (((1 - ε) ^ T.N - β') * α₄₂ T m δ ε))
    ∧ (∃ b b' : ℝ, 0 < b ∧ b < (1 - ε) ^ T.N ∧ (T.N : ℝ) * δ / 2 ≤ b')
    ∧ ∃ b b' : ℝ, 0 < b ∧ b < 1 ∧ 0 < b' ∧ b' < 1 ∧ ForSmall fun d =>
      let γ' := b' / (((1 - ε) ^ T.N - b) * α₄₂ T m d ε)
      0 < γ' ∧ γ' + ε < 1

/-- A task meets the premises of the flow theorem, in every space and for each ε in [0, 1/4]. It
also meets those of `flow_rate`, with `low` as the floor and with a command that λ₀ can solve. -/
def example_of_flow_theorem : Prop :=
  ∀ σ (ε : ℝ), 0 ≤ ε → ε ≤ 1 / 4 →
    ∃ (T : Task ℝ) (f : T.State → T.Action → T.State) (Λ : Kernel T) (π₀ : Policy T) (B : ℝ)
      (s : T.State) (h : Nat) (g : T.Goal) (k low high δ : ℝ),
      FlowPremises σ f Λ π₀ ε B s h g k low high 0 ∧ Nontrivial (kernelOf f) Λ
      ∧ U δ (kernelOf f) Λ ∧ Vstar (kernelOf f) s h g = 1
      ∧ 0 < low ∧ ∀ s h g, Initial T s h g → low ≤ V Λ π₀ s h g

end
end Eudrl.Statements
