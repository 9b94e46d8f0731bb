"""The open problems of Štrupl et al.: two counterexamples for policies, and a bound for J.

None of these results is the paper's. docs/open-problem.md explains them.
"""

import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise

from proofs_check.support.extremes import BUILT_AND_SEEDED, on_built_and_seeded
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import (
    FEW,
    NEAR,
    RAYS,
    SMALL,
    initial_commands,
    number,
    pairs,
    total,
)
from proofs_check.support.premises import disturbed, holds
from proofs_check.support.segments import segments
from symudrl import (
    Evidence,
    Instance,
    Recursion,
    Relation,
    check_claims,
    claim,
    cross_check,
    load,
    oo,
    prove,
    search,
)

STARVED = "ledge", 1, "win"
PLACE = Fraction(1, 10**9)
# The phases of `nine-cycle`, by rising π(a | 0, 2, 2).
RISING = 7, 6, 8, 5, 0, 4, 3, 1, 2


@claim(
    "new/starved-branch",
    """On `starved-branch`, with ε = 0, any π_0 > 0, and all or trailing segments, x = (ledge, 1,
    win) is critical at α = 0, with the one optimal action a, and π_n(a|x) = 1 there for n ≥ 1. For
    every α in (0, 1), π_n(a|x) tends to 0, and V_n(x) to α. So the long run of the policy is not
    relatively continuous at λ_0.""",
    scope="the model's own π_0: every n at α = 0, and the proved limits at α = 1/2, to nine places",
    expect="checked",
    lean=in_lean("starved_branch"),
    wrong={"spaces": ["diagonal"]},
)
def starved_branch(spaces: Sequence[str] = ("all", "trailing")) -> Iterator[Evidence]:
    for space in spaces:
        run = Recursion(load("starved-branch"), space)
        yield cross_check(prove((run.policy(1, *STARVED, "b") == 0).for_every_n(), alpha=0))
        errors = run.policy(oo, *STARVED, "a"), run.value(oo, *STARVED) - "1/2"
        yield cross_check(prove([abs(error) < PLACE for error in errors], alpha="1/2"))


@claim(
    "new/no-convergence",
    """Section 7 of Štrupl et al. says that "it is unknown if, in general, eUDRL converges to a
    limiting policy". It need not. On `nine-cycle`, from the uniform π_0, with all segments and ε =
    0, π_n(a | 0, 2, 2) has nine different limits along the residues of n mod 9. The least is below
    1/1000 and the greatest above 9/10. J_n has no limit either, but its limits along those
    residues are less than 10^-10 apart.""",
    scope="all of it, by a checked contraction of the step composed nine times",
    expect="proved",
    wrong={"space": "trailing"},
)
def no_convergence(space: str = "all") -> Evidence:
    run = Recursion(load("nine-cycle"), space)
    limits = [run.policy(oo, 0, 2, 2, "a").at_phase(j, 9) for j in RISING]
    J = [run.objective(oo).at_phase(j, 9) for j in range(9)]
    close = (abs(x - y) < PLACE / 10 for x, y in combinations(J, 2))
    ends = limits[0] < "1/1000", limits[-1] > "9/10"
    return prove([*ends, *(x < y for x, y in pairwise(limits)), J[0] != J[4], *close])


def flow_on_a_task(i: Instance, scale: str) -> Iterator[Relation]:
    updated = i.run.policy(1).at(alpha=i.noise)
    ideal = Recursion(i.base.task, initial=lambda *x: {a: updated[*x, a] for a in i.task.actions})
    kernel, stray = i.base.task.mdp.transitions, dict.fromkeys(i.task.goals, Fraction(0))
    for (x, states, actions, end), count in segments(i).items():
        is_counted = i.segments == "all" or (
            len(actions) == x.horizon and (i.segments == "trailing" or end == x.goal)
        )
        stray[end] += count * (is_counted and states[1] not in kernel[states[0]][actions[0]])
    for goal, bound in stray.items():
        lost = total(
            i.run.value(0, *x) * (1 - ideal.value(0, *x)) * p
            for x, p in initial_commands(i.task).items()
            if x.goal == goal
        )
        yield lost <= bound * Fraction(scale)


@claim(
    "new/flow-lemma",
    """Let V be the value of any policy under λ, and V° that of its update under a deterministic
    λ_0. For each goal g, the sum of μ̄ · V · (1 − V°) over the commands with that goal is at most
    the expected number of counted segments that end in g and whose first step leaves λ_0.""",
    scope=f"listed episodes, in all three segment spaces, on {SMALL}",
    expect="checked",
    lean=in_lean("flow_lemma"),
    wrong={"scale": "1/2"},
)
def flow_lemma(scale: str = "1") -> Evidence:
    return search(lambda i: flow_on_a_task(i, scale), NEAR.but(initial="any"), instances=FEW)


@claim(
    "new/flow-theorem",
    """At an initial command that λ_0 can solve, let k = ((1 − ε)(1 − δ/2))^h and b =
    δN(N+1)/(4μ̄), or any valid constants that are sharper. Let v² − kv + kb have the roots v₋ < v₊.
    Once V_m > v₋, V_n stays at least min(V_m, v₊), and liminf V_n ≥ v₊. The weighted sum over
    several such commands with one goal has a bound of its own.""",
    scope=f"the step V_(n+1) ≥ k(1 − b/V_n), for n = 0 and 1, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("flow_theorem", "flow_theorem_sum", "flow_constants", "example_of_flow_theorem"),
    wrong={"scale": "9/10"},
)
def flow_theorem(scale: str = "1") -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        stray = i.distance / 2
        for x, weight in initial_commands(i.task).items():
            kept, lost = (1 - stray) ** x.horizon, stray * pairs(i.task) / number(weight)
            if x in i.critical and holds(i, 4 * lost < kept):
                for n in 0, 1:
                    after = kept * (1 - lost * scale / i.run.value(n, *x))
                    yield i.run.value(n + 1, *x) >= after.named("k(1 − b/V)")

    return on_built_and_seeded(relations, NEAR.but(noise="1/1000"))


@claim(
    "new/flow-rate",
    """For a deterministic λ_0 and π_0 > 0, |J_n − J*(λ_0)| ≤ C(δ + ε) for all n ≥ 1, with a C that
    depends only on the task and π_0. So for ε = 0, and as (λ, ε) → (λ_0, 0), the long run of J is
    continuous at λ_0.""",
    scope=f"that (J_n − J*)²/δ tends to 0 for n ≤ 3 and ε = 0, by {RAYS}",
    expect="checked",
    lean=in_lean("flow_rate"),
    wrong={"power": 1},
)
def flow_rate(power: int = 2) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        # A rational function that is o(√δ) is O(δ).
        for n in 1, 2, 3:
            error = i.run.objective(n) - i.base.optimal_objective()
            yield (error**power / i.distance).in_limit() == 0

    return search(relations, NEAR.but(adjust=disturbed), instances=FEW)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
