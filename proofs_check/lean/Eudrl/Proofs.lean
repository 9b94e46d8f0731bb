import Eudrl.Proofs.Accumulation
import Eudrl.Proofs.ActionValues
import Eudrl.Proofs.Algebra
import Eudrl.Proofs.Analysis
import Eudrl.Proofs.BranchesInDelta
import Eudrl.Proofs.Constants
import Eudrl.Proofs.Continuity
import Eudrl.Proofs.Corollary27
import Eudrl.Proofs.Corollary36
import Eudrl.Proofs.Deterministic
import Eudrl.Proofs.Distributions
import Eudrl.Proofs.Dominating
import Eudrl.Proofs.Errors
import Eudrl.Proofs.Estimates
import Eudrl.Proofs.FiniteIterations
import Eudrl.Proofs.Flow
import Eudrl.Proofs.FlowRate
import Eudrl.Proofs.FlowTheorem
import Eudrl.Proofs.Hump
import Eudrl.Proofs.Limits
import Eudrl.Proofs.MapF
import Eudrl.Proofs.MapH
import Eudrl.Proofs.MapZ
import Eudrl.Proofs.Minima
import Eudrl.Proofs.Optimal
import Eudrl.Proofs.Orbits
import Eudrl.Proofs.RealFunctions
import Eudrl.Proofs.Recursion
import Eudrl.Proofs.Regularised
import Eudrl.Proofs.Segments
import Eudrl.Proofs.Shares
import Eudrl.Proofs.StarvedBranch
import Eudrl.Proofs.Sums
import Eudrl.Proofs.Supports
import Eudrl.Proofs.Theorem25
import Eudrl.Proofs.Theorem31
import Eudrl.Proofs.Theorem34
import Eudrl.Proofs.Trajectories
import Eudrl.Proofs.Witnesses

/-!
# A map of the proofs

`Eudrl.Proofs.X` proves `Eudrl.Statements.X`. To trust a result you need none of these files. To see
why it holds, read parts 1 to 3 as far as you need them, and then any one of parts 4 to 7. Each file
needs only files above it.

1. Tools, to look up when a proof uses them.
   * `Algebra`, `Sums`, `Distributions`: inequalities, finite sums, masses and distances.
   * `Limits`: "for all small δ" and "for all large n". `Analysis`: the algebra of limits.
   * `RealFunctions`: intermediate values, inverses and the square root.
2. The recursion. Start here: `Estimates` and `Errors` carry the main theorems.
   * `Recursion`: values, visits and counts. `Minima`: minima over extended states.
   * `Trajectories`, `Segments`: equation 2.4, Definition 5.1, Lemma 3 and the share of appendix A.
   * `Optimal`: Definition 8 and Lemma 12.2.
   * `Deterministic`: what is critical and optimal under λ₀; Definition 5.3 and Lemma 20.
   * `Dominating`: the nearest policy of Π*.
   * `Estimates`: what one iteration does to π(O).
   * `Errors`: what a bound on π(O) says of Q, V and J.
   * `Supports`: Lemmas 6, 7, 9, 10, 11, 40, 41, 46 and 47.
   * `Shares`: Lemmas 22 and 42. `ActionValues`: Lemmas 21 and 44, and Remark 43.
   * `Accumulation`: accumulation points exist, and inherit bounds.
3. The scalar maps, whose orbits bound πₙ(O).
   * `Orbits`: what the three maps share.
   * `MapF`: Remark 23, Lemma 24 and the rate in Corollary 27.
   * `Hump`, `MapH`: Lemma 30. `BranchesInDelta`: the functions and the rate in Corollary 33.
   * `MapZ`: Lemma 45 and the rate in Corollary 36.
   * `Constants`: β, γ and κ of Corollaries 27 and 36.
4. Finitely many iterations (section 6).
   * `Continuity`: the rest of Lemma 12, and Lemma 15.
   * `FiniteIterations`: Theorems 16 and 17, Corollaries 18 and 19, and `optimal_policies`.
5. The long run (section 7).
   * `Corollary27`, and from it `Theorem25`: Theorems 25 and 26.
   * `Theorem31`: equation 7.10, Theorems 31 and 32, and Corollary 33.
6. The regularised recursion (section 8).
   * `Regularised`: equation D.3 and the sharper Theorem 34.
   * `Theorem34`: Theorems 34 and 35. `Corollary36`: its bounds.
7. The open problem.
   * `Flow`, `FlowTheorem`, `FlowRate`: the flow lemma, the theorem, and its constants and rate.
   * `StarvedBranch`: the counterexample.

Last, `Witnesses` proves the statements `example_of_…`, which say that the premises can be met.
-/
