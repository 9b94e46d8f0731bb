import Eudrl.Reals

/-!
# Definitions

The notions of Štrupl et al., *On the Convergence and Stability of Upside-Down Reinforcement
Learning, Goal-Conditioned Supervised Learning, and Online Decision Transformers*. To trust a
theorem, read this file, `Eudrl.Numbers`, and its statement in `Eudrl.Statements`. Lean checks the
rest.

The paper's kernel λ is `Λ` here, since Lean reserves the small letter. An extended state
s̄ = (s, h, g) is three arguments: a state, the remaining horizon and the goal. A division by zero
gives 0.
-/

namespace Eudrl

/-! ## Tasks, and the eUDRL recursion

These are defined over any ordered field, so that Lean can run them on fractions. -/

section Recursion
variable {K : Type} [OrderedField K]

/-- The remaining horizons 1, …, N of the transient extended states. -/
def horizons (N : Nat) : List Nat := List.range' 1 N

/-- A command extension without its kernel (Definitions 1 and 4): the numbers of states, actions and
goals, the greatest horizon `N`, the goal map `ρ` and the initial distribution μ̄. No episode starts
in an absorbing state (equation 2.3). -/
structure Task (K : Type) [OrderedField K] where
  states : Nat
  actions : Nat
  goals : Nat
  N : Nat
  ρ : Fin states → Fin goals
  μ : Fin states → Nat → Fin goals → K
  actions_pos : 0 < actions
  μ_nonneg : ∀ s h g, 0 ≤ μ s h g
  μ_support : ∀ s h g, 0 < μ s h g → 1 ≤ h ∧ h ≤ N
  μ_total : ∑ h ∈ horizons N, ∑ s, ∑ g, μ s h g = 1

abbrev Task.State (T : Task K) := Fin T.states
abbrev Task.Action (T : Task K) := Fin T.actions
abbrev Task.Goal (T : Task K) := Fin T.goals

/-- `Λ s a t` is λ(t | s, a). -/
abbrev Kernel (T : Task K) := T.State → T.Action → T.State → K

/-- `π s h g a` is π(a | s, h, g). Only its rows with 1 ≤ h ≤ N ever matter. -/
abbrev Policy (T : Task K) := T.State → Nat → T.Goal → T.Action → K

variable {T : Task K}

def IsKernel (Λ : Kernel T) : Prop := ∀ s a, IsDistribution (Λ s a)

def IsPolicy (π : Policy T) : Prop := ∀ s h g, IsDistribution (π s h g)

/-- π is a policy, and π > 0. -/
structure IsPositive (π : Policy T) : Prop where
  policy : IsPolicy π
  pos : ∀ s h g a, 0 < π s h g a

/-- The uniform policy, 1/|A|. -/
def uniform (T : Task K) : Policy T := fun _ _ _ _ => 1 / (T.actions : K)

/-- `reach Λ π c g l s h` is P(ρ(S_l) = g | S_0 = s, H_0 = h, G_0 = c), for l ≤ h. -/
def reach (Λ : Kernel T) (π : Policy T) (c g : T.Goal) : Nat → T.State → Nat → K
  | 0, s, _ => if T.ρ s = g then 1 else 0
  | l + 1, s, h => ∑ a, π s h c a * ∑ t, Λ s a t * reach Λ π c g l t (h - 1)

/-- The same probability given the first action too, for 1 ≤ l ≤ h. -/
def reachAfter (Λ : Kernel T) (π : Policy T) (c g : T.Goal) (l : Nat) (s : T.State) (h : Nat)
    (a : T.Action) : K :=
  ∑ t, Λ s a t * reach Λ π c g (l - 1) t (h - 1)

/-- The value V^π_λ(s, h, g) (equation 2.1). -/
def V (Λ : Kernel T) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal) : K :=
  reach Λ π g g h s h

/-- The action value Q^π_λ((s, h, g), a) (equation 2.1). -/
def Q (Λ : Kernel T) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal) (a : T.Action) : K :=
  reachAfter Λ π g g h s h a

/-- The goal-reaching objective J^π_λ (equation 2.2). -/
def J (Λ : Kernel T) (π : Policy T) : K :=
  ∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * V Λ π s h g

/-- The probability that an episode is in (t, h, g) at one of the times 0, …, k. -/
def visitsWithin (Λ : Kernel T) (π : Policy T) (g : T.Goal) : Nat → T.State → Nat → K
  | 0, t, h => T.μ t h g
  | k + 1, t, h =>
    T.μ t h g + ∑ s, visitsWithin Λ π g k s (h + 1) * ∑ a, π s (h + 1) g a * Λ s a t

/-- The probability that an episode passes through (s, h, g). On the transient states it is the
visitation distribution ν of Definition 5, up to a positive factor. -/
def visits (Λ : Kernel T) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal) : K :=
  visitsWithin Λ π g (T.N - h) s h

/-- The segment spaces Seg, Seg^trail and Seg^diag. -/
inductive Space
  | all
  | trailing
  | diagonal

/-- Whether the space holds the segments of length `l` that end in the goal `g`, and that begin
under the command (h, c). -/
def Space.holds {n : Nat} : Space → (l : Nat) → (g : Fin n) → (h : Nat) → (c : Fin n) → Bool
  | .all, l, _, h, _ => l ≤ h
  | .trailing, l, _, h, _ => l = h
  | .diagonal, l, g, h, c => l = h ∧ g = c

/-- The expected number of an episode's segments in the space that start in `s` with the action `a`,
have length `l` and end in the goal `g`. On Seg it is the paper's num(a, s, l, g) times the constant
c, as `Statements.definition_5_1` says. Section 4.2 conditions on the space too, which is another
positive factor. These factors cancel in `update`. -/
def num (σ : Space) (Λ : Kernel T) (π : Policy T) (s : T.State) (l : Nat) (g : T.Goal)
    (a : T.Action) : K :=
  ∑ h ∈ horizons T.N, ∑ c,
    if σ.holds l g h c then visits Λ π s h c * (π s h c a * reachAfter Λ π c g l s h a) else 0

/-- The paper's den(s, l, g), times the same constant. -/
def den (σ : Space) (Λ : Kernel T) (π : Policy T) (s : T.State) (l : Nat) (g : T.Goal) : K :=
  ∑ a, num σ Λ π s l g a

/-- One iteration of eUDRL (equation 4.1): num/den, and uniform where den is 0. -/
def update (σ : Space) (Λ : Kernel T) (π : Policy T) : Policy T := fun s h g a =>
  if den σ Λ π s h g = 0 then uniform T s h g a else num σ Λ π s h g a / den σ Λ π s h g

/-- The policy (1 − ε)π + ε/|A|. -/
def regularise (ε : K) (π : Policy T) : Policy T := fun s h g a =>
  (1 - ε) * π s h g a + ε * uniform T s h g a

/-- The iterate π_{n,λ,ε} of ε-eUDRL from π₀ (section 8). With ε = 0 it is π_{n,λ} of eUDRL. -/
def iterate (σ : Space) (ε : K) (Λ : Kernel T) (π₀ : Policy T) : Nat → Policy T
  | 0 => π₀
  | n + 1 => regularise ε (update σ Λ (iterate σ ε Λ π₀ n))

/-- The share v = P(H₀^Σ = h, G₀^Σ = c | S₀^Σ = s, l(Σ) = l) of a command among the segments of
length l ≤ h from `s`. `Statements.appendix_A_share` says that it is this probability. -/
def share (Λ : Kernel T) (π : Policy T) (s : T.State) (l h : Nat) (c : T.Goal) : K :=
  visits Λ π s h c / ∑ h' ∈ horizons T.N, ∑ c', if l ≤ h' then visits Λ π s h' c' else 0

/-- The kernel that moves from `s` under `a` to `f s a`. -/
def kernelOf (f : T.State → T.Action → T.State) : Kernel T := fun s a t =>
  if t = f s a then 1 else 0

def IsDeterministic (Λ₀ : Kernel T) : Prop := ∃ f, Λ₀ = kernelOf f

/-- The distance ‖p − q‖₁. -/
def distance {n : Nat} (p q : Fin n → K) : K := ∑ x, |p x - q x|

/-- Λ is a kernel in the neighbourhood U_δ(λ₀). -/
structure U (δ : K) (Λ₀ Λ : Kernel T) : Prop where
  kernel : IsKernel Λ
  close : ∀ s a, distance (Λ s a) (Λ₀ s a) < δ

end Recursion

/-! ## The real numbers, and limits -/

noncomputable section
open Classical

/-- The real numbers. No proof knows more of them than that they are a complete ordered field. -/
def ℝ : Type := (choice completeField_exists).carrier

instance : OrderedField ℝ := (choice completeField_exists).field

theorem ℝ.complete : Complete ℝ := (choice completeField_exists).complete

attribute [irreducible] ℝ

/-- A number with the property, if there is one. -/
def theNumber (property : ℝ → Prop) : ℝ := @epsilon ℝ ⟨0⟩ property

/-- The square root of a number that is not negative. -/
def sqrt (x : ℝ) : ℝ := theNumber fun root => 0 ≤ root ∧ root * root = x

/-- `applied f n` is f^∘n, the composition of `f` with itself. -/
def applied (f : ℝ → ℝ) : Nat → ℝ → ℝ
  | 0, x => x
  | n + 1, x => f (applied f n x)

/-- The property holds for all large n. -/
def Eventually (property : Nat → Prop) : Prop := ∃ n₀, ∀ n, n₀ ≤ n → property n

/-- The property holds for all small δ > 0. -/
def ForSmall (property : ℝ → Prop) : Prop := ∃ δ₁, 0 < δ₁ ∧ ∀ δ, 0 < δ → δ ≤ δ₁ → property δ

/-- liminf yₙ ≥ c. For finitely many sequences, this holds of each just if it holds of their
minimum, so statements say it of each. -/
def LiminfAtLeast (y : Nat → ℝ) (c : ℝ) : Prop := ∀ e, 0 < e → Eventually fun n => c - e ≤ y n

/-- limsup yₙ ≤ c. The same goes for the maximum of finitely many sequences. -/
def LimsupAtMost (y : Nat → ℝ) (c : ℝ) : Prop := ∀ e, 0 < e → Eventually fun n => y n ≤ c + e

/-- yₙ → c as n → ∞. -/
def Converges (y : Nat → ℝ) (c : ℝ) : Prop := ∀ e, 0 < e → Eventually fun n => |y n - c| < e

/-- yₙ → c, q-linearly at this rate (section 7.1.4). -/
structure ConvergesLinearly (y : Nat → ℝ) (c rate : ℝ) : Prop where
  limit : Converges y c
  ratio : Converges (fun n => |(y (n + 1) - c) / (y n - c)|) rate
  rate_pos : 0 < rate
  rate_lt_one : rate < 1

/-- F(δ) → c as δ → 0 from above. -/
def TendsAtZero (F : ℝ → ℝ) (c : ℝ) : Prop := ∀ e, 0 < e → ForSmall fun δ => |F δ - c| < e

/-- F is continuous on the interval [low, high]. -/
def ContinuousOn (F : ℝ → ℝ) (low high : ℝ) : Prop :=
  ∀ x, low ≤ x → x ≤ high → ∀ e, 0 < e → ∃ d, 0 < d ∧
    ∀ y, low ≤ y → y ≤ high → |y - x| < d → |F y - F x| < e

/-- F is strictly increasing on the interval [low, high]. -/
def IncreasingOn (F : ℝ → ℝ) (low high : ℝ) : Prop :=
  ∀ x y, low ≤ x → x < y → y ≤ high → F x < F y

/-- F is strictly decreasing on the interval [low, high]. -/
def DecreasingOn (F : ℝ → ℝ) (low high : ℝ) : Prop :=
  ∀ x y, low ≤ x → x < y → y ≤ high → F y < F x

variable {T : Task ℝ}

/-- The property holds for all kernels in some neighbourhood of λ₀. -/
def Near (Λ₀ : Kernel T) (property : Kernel T → Prop) : Prop :=
  ∃ δ, 0 < δ ∧ ∀ Λ, U δ Λ₀ Λ → property Λ

/-- F is continuous in the kernel at λ₀. -/
def ContinuousAt (F : Kernel T → ℝ) (Λ₀ : Kernel T) : Prop :=
  ∀ e, 0 < e → Near Λ₀ fun Λ => |F Λ - F Λ₀| < e

/-- F is continuous in the kernel and the policy together. -/
def JointlyContinuous (F : Kernel T → Policy T → ℝ) : Prop :=
  ∀ Λ₁ π₁, IsKernel Λ₁ → IsPolicy π₁ → ∀ e, 0 < e → ∃ δ, 0 < δ ∧ ∀ Λ π, U δ Λ₁ Λ → IsPolicy π →
    (∀ s h g, distance (π s h g) (π₁ s h g) < δ) → |F Λ π - F Λ₁ π₁| < e

/-- `u` is an accumulation point of the policies πₙ, on the transient states. -/
def IsAccumulationPoint (u : Policy T) (π : Nat → Policy T) : Prop :=
  ∀ e, 0 < e → ∀ n₀, ∃ n, n₀ ≤ n ∧ ∀ s h g a, 1 ≤ h → h ≤ T.N → |π n s h g a - u s h g a| < e

/-- The probability of the set `F` under `p`. -/
def massOn {n : Nat} (F : Fin n → Prop) (p : Fin n → ℝ) : ℝ := ∑ x, if F x then p x else 0

/-- `p` and `q` differ by less than `e` on the quotient by the set `F`. Continuity relative to `F`
is continuity in this sense (Definition 13 and Remark 14). -/
def CloseRelativeTo {n : Nat} (F : Fin n → Prop) (e : ℝ) (p q : Fin n → ℝ) : Prop :=
  (∀ x, ¬ F x → |p x - q x| < e) ∧ |massOn F p - massOn F q| < e

/-! ## Critical states and optimal actions -/

/-- The critical states S̄_λ₀ = supp den ∩ supp ν (Definition 5.3), under the uniform policy.
`Statements.definition_5_3` says that any π₀ > 0 and any segment space give the same. -/
def Critical (Λ₀ : Kernel T) (s : T.State) (h : Nat) (g : T.Goal) : Prop :=
  1 ≤ h ∧ h ≤ T.N ∧ 0 < den .all Λ₀ (uniform T) s h g ∧ 0 < visits Λ₀ (uniform T) s h g

/-- a ∈ O(s̄): some policy that may play `a` at s̄ has the greatest value there (Definition 8). -/
def O (Λ : Kernel T) (s : T.State) (h : Nat) (g : T.Goal) (a : T.Action) : Prop :=
  ∃ π, IsPolicy π ∧ 0 < π s h g a ∧ ∀ π', IsPolicy π' → V Λ π' s h g ≤ V Λ π s h g

/-- The probability π(O(s̄) | s̄) of the actions that are optimal under λ₀. -/
def optimalMass (Λ₀ : Kernel T) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal) : ℝ :=
  massOn (O Λ₀ s h g) (π s h g)

/-- The share |O(s̄)|/|A| of the actions that are optimal under λ₀. -/
def optimalShare (Λ₀ : Kernel T) (s : T.State) (h : Nat) (g : T.Goal) : ℝ :=
  optimalMass Λ₀ (uniform T) s h g

/-- The optimal value V*_λ(s, h, g), by backward induction. `Statements.definition_8` says that it
is the greatest value of any policy. -/
def Vstar (Λ : Kernel T) (s : T.State) : Nat → T.Goal → ℝ
  | 0, g => if T.ρ s = g then 1 else 0
  | h + 1, g => (List.finRange T.actions).foldr
      (fun a best => larger (∑ t, Λ s a t * Vstar Λ t h g) best) 0

/-- The optimal action value Q*_λ((s, h, g), a). -/
def Qstar (Λ : Kernel T) (s : T.State) (h : Nat) (g : T.Goal) (a : T.Action) : ℝ :=
  ∑ t, Λ s a t * Vstar Λ t (h - 1) g

/-- The optimal objective J*_λ. -/
def Jstar (Λ : Kernel T) : ℝ := ∑ h ∈ horizons T.N, ∑ s, ∑ g, T.μ s h g * Vstar Λ s h g

/-- π is a policy that is optimal for λ₀ on the critical states: it plays only optimal actions. -/
def IsOptimal (Λ₀ : Kernel T) (π : Policy T) : Prop :=
  IsPolicy π ∧ ∀ s h g, Critical Λ₀ s h g → optimalMass Λ₀ π s h g = 1

/-- π ∈ Π*_{λ₀,ε}: it is (1 − ε)π* + ε/|A| for an optimal π* (section 8). -/
def IsRegularisedOptimal (Λ₀ : Kernel T) (ε : ℝ) (π : Policy T) : Prop :=
  ∃ best, IsOptimal Λ₀ best ∧ π = regularise ε best

/-- π is ε-regular: π ≥ ε/|A| on the critical states.
**Repair**: the paper prints a strict sign, which its own iterates do not meet. -/
def IsRegular (Λ₀ : Kernel T) (ε : ℝ) (π : Policy T) : Prop :=
  IsPolicy π ∧ ∀ s h g a, Critical Λ₀ s h g → ε / (T.actions : ℝ) ≤ π s h g a

/-- `m` is the minimum of `F` over a set of extended states, which is not empty. -/
structure IsMinimum (set : T.State → Nat → T.Goal → Prop) (F : T.State → Nat → T.Goal → ℝ)
    (m : ℝ) : Prop where
  attained : ∃ s h g, set s h g ∧ F s h g = m
  le : ∀ s h g, set s h g → m ≤ F s h g

/-- The support of μ̄: the commands with which an episode can start. -/
def Initial (T : Task ℝ) (s : T.State) (h : Nat) (g : T.Goal) : Prop := 0 < T.μ s h g

/-! ## The segment distribution, as section 2.3 builds it

The recursion above does not use these. `Statements.definition_5_1` says that it
agrees with them. -/

/-- The steps of a trajectory or of a segment: each is an action and the state that follows. -/
abbrev Steps (T : Task ℝ) := List (T.Action × T.State)

/-- Every sequence of so many steps, each listed once. -/
def allSteps (T : Task ℝ) : Nat → List (Steps T)
  | 0 => [[]]
  | l + 1 => (List.finRange T.actions).flatMap fun a => (List.finRange T.states).flatMap fun t =>
      (allSteps T l).map ((a, t) :: ·)

/-- The state in which these steps from `s` end. -/
def lastState (s : T.State) : Steps T → T.State
  | [] => s
  | (_, t) :: rest => lastState t rest

/-- The product of π(a_t | s̄_t) λ(s_{t+1} | s_t, a_t) along steps from (s, h, g). -/
def stepsProbability (Λ : Kernel T) (π : Policy T) (g : T.Goal) : T.State → Nat → Steps T → ℝ
  | _, _, [] => 1
  | s, h, (a, t) :: rest => π s h g a * Λ s a t * stepsProbability Λ π g t (h - 1) rest

/-- The sum over the times t of the probability that the trajectory is in (s, h, g) at time t, and
then makes these steps. A trajectory from the horizon h₀ has h₀ steps before it is absorbed. -/
def occurrences (Λ : Kernel T) (π : Policy T) (s : T.State) (h : Nat) (g : T.Goal)
    (steps : Steps T) : ℝ :=
  ∑ t ∈ List.range (T.N - steps.length + 1), ∑ h₀ ∈ horizons T.N, ∑ s₀,
    ∑ trajectory ∈ allSteps T h₀,
      if h₀ = h + t ∧ lastState s₀ (trajectory.take t) = s
          ∧ (trajectory.drop t).take steps.length = steps
      then T.μ s₀ h₀ g * stepsProbability Λ π g s₀ h₀ trajectory else 0

/-- The sum of `F` over Seg: over each first extended state, and 1 ≤ l ≤ h steps from it. -/
def sumOverSegments (T : Task ℝ) (F : T.State → Nat → T.Goal → Steps T → ℝ) : ℝ :=
  ∑ h ∈ horizons T.N, ∑ s, ∑ g, ∑ l ∈ horizons h, ∑ steps ∈ allSteps T l, F s h g steps

/-- The normalisation constant c. -/
def normaliser (Λ : Kernel T) (π : Policy T) : ℝ := sumOverSegments T (occurrences Λ π)

/-- The probability of an event about the random segment Σ. -/
def segmentProbability (Λ : Kernel T) (π : Policy T)
    (event : T.State → Nat → T.Goal → Steps T → Prop) : ℝ :=
  sumOverSegments T fun s h g steps =>
    if event s h g steps then occurrences Λ π s h g steps / normaliser Λ π else 0

/-! ## The scalar maps and the constants -/

/-- The map f_γ of Lemma 24. Its fixed point x*(γ) is 1 − γ. -/
def fMap (γ x : ℝ) : ℝ := x / (x + γ)

/-- The map h_b of Lemma 30. -/
def hMap (N : Nat) (b x : ℝ) : ℝ := x ^ (2 * N) / (x ^ (2 * N) + b)

/-- The point (2N − 1)/(2N), at which the two positive fixed points of h_b meet. -/
def xMeet (N : Nat) : ℝ := (2 * N - 1 : ℝ) / (2 * N : ℝ)

/-- The constant b₀ of Lemma 30. -/
def b₀ (N : Nat) : ℝ := 1 / (2 * N : ℝ) * xMeet N ^ (2 * N - 1)

/-- x_l(b), for 0 ≤ b ≤ b₀. `Statements.lemma_30_2` says that it is the paper's fixed point. -/
def xLower (N : Nat) (b : ℝ) : ℝ :=
  theNumber fun x => 0 ≤ x ∧ x ≤ xMeet N ∧ x ^ (2 * N - 1) * (1 - x) = b

/-- x_u(b), likewise. -/
def xUpper (N : Nat) (b : ℝ) : ℝ :=
  theNumber fun x => xMeet N ≤ x ∧ x ≤ 1 ∧ x ^ (2 * N - 1) * (1 - x) = b

/-- The constant b(δ) of Theorem 31, where `m` is the least positive value of μ̄. -/
def bOf (N : Nat) (m δ : ℝ) : ℝ :=
  δ * (N : ℝ) ^ 2 * (N + 1 : ℝ) / (4 * (1 - δ / 2) ^ (2 * N) * m)

/-- The map z_{γ,ε,M} of Lemma 45. Here and below, `q` stands for M/|A|. -/
def zMap (γ ε q x : ℝ) : ℝ := (1 - ε) * (x / (x + γ)) + ε * q

/-- The greatest probability 1 − ε(1 − M/|A|) that an ε-regular policy gives to M actions. -/
def ceiling (ε q : ℝ) : ℝ := 1 - ε * (1 - q)

/-- The fixed point x*(γ, ε, M) of Lemma 45. -/
def xStar (γ ε q : ℝ) : ℝ :=
  (ceiling ε q - γ + sqrt ((ceiling ε q - γ) ^ 2 + 4 * γ * ε * q)) / 2

/-- The constant α of Lemma 22, where `m` is the least value of μ̄ on the critical states. -/
def α₂₂ (N : Nat) (m : ℝ) : ℝ := 2 / ((N : ℝ) * (N + 1 : ℝ)) * m

/-- The constant α(δ, ε) of Lemma 42, where `m` is the least positive value of μ̄. -/
def α₄₂ (T : Task ℝ) (m δ ε : ℝ) : ℝ :=
  α₂₂ T.N m * (ε / (T.actions : ℝ)) ^ T.N * (1 - δ / 2) ^ T.N

end
end Eudrl
