"""Štrupl et al., appendix D: values and visits under the regularised recursion.

c_M = 1 − ε(1 − M/|A|) is the most mass that a regularised policy can put on M optimal actions. Π*
holds the policies that do so on C.
"""

import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import product

from sympy import symbols

from proofs_check.support.extremes import BUILT_AND_SEEDED, HALF, ladder, on_built_and_seeded
from proofs_check.support.lean import in_lean
from proofs_check.support.near_optimal import close_to_optimal, nearest_optimal
from proofs_check.support.notation import (
    EPSILONS,
    FEW,
    REGULARISED,
    SMALL,
    least_share,
    most_mass,
    others,
    row_distance,
    share,
    spelt,
)
from proofs_check.support.premises import below_one, with_a_choice
from symudrl import (
    Command,
    Evidence,
    Family,
    Instance,
    Quantity,
    Relation,
    Row,
    check_claims,
    claim,
    cross_check,
    maximum,
    prove,
    prove_row,
    search,
)

WHOLE = REGULARISED.but(segments="all")
SUBSPACES = REGULARISED.but(segments=["trailing", "diagonal"])


def nearly_optimal(family: Family, first: int, less: int) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        floor, kept = i.epsilon / len(i.task.actions), 1 - i.epsilon
        for n, x in product(range(first, 3), i.critical):
            yield i.base.value(n, *x) >= kept ** (x.horizon - less)
            for a in i.optimal(x):
                yield i.base.policy(n, *x, a) >= floor
                yield i.base.action_value(n, *x, a) >= kept ** (x.horizon - 1)
            for a in others(i, x):
                yield i.base.policy(n, *x, a) == floor
                yield i.base.action_value(n, *x, a) == 0

    return search(relations, family.but(adjust=with_a_choice), instances=FEW)


@claim(
    "eudrl/lemma-41",
    """At λ_0, for π_0 > 0 and n ≥ 1, π_n lies in Π*. On C, V ≥ (1 − ε)^h, and Q ≥ (1 − ε)^(h−1) for
    optimal actions and 0 for the others.""",
    scope=f"n = 1 and 2, on {SMALL}",
    expect="checked",
    lean=in_lean("lemma_41"),
    wrong={"first": 0},
)
def iterates_are_nearly_optimal(first: int = 1, less: int = 0) -> Evidence:
    return nearly_optimal(WHOLE, first, less)


@claim(
    "eudrl/lemma-42",
    """For n ≥ 1 and δ < 2, the share v of a critical command is at least α_42 =
    2 min μ̄ (ε(1 − δ/2)/|A|)^N/(N(N+1)).""",
    scope=f"n = 1 and 2, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("lemma_42"),
    wrong={"scale": 21},
)
def shares_are_bounded(scale: int = 1) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        least = least_share(i) * scale
        return (share(i.run, n, x) >= least for n, x in product((1, 2), i.critical))

    yield from on_built_and_seeded(relations, REGULARISED.but(epsilon="1/10"))
    # Only a kernel far from λ_0 shows the factor (1 − δ/2)^N.
    far = Instance(ladder(2, HALF), "all", "1/2", "9999/10000")
    yield cross_check(prove(relations(far), alpha=far.noise))


@claim(
    "eudrl/epsilon-regular",
    """A strict sign before Remark 43: ε-regular means π > ε/|A| on C. After the remark, the
    iterates are said to be so.""",
    scope=f"a search over {SMALL}",
    expect="refuted",
    severity="misprint",
)
def regular_as_printed() -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for x, a in product(i.critical, i.task.actions):
            yield i.base.policy(1, *x, a) > i.epsilon / len(i.task.actions)

    return search(relations, REGULARISED)


@claim(
    "eudrl/epsilon-regular:repaired",
    "For n ≥ 1 they are, if it means π ≥ ε/|A|. Remark 43 is read in that sense.",
    scope="every n ≥ 1, every ε and every task up to 3 actions",
    expect="bounded",
    wrong={"strictly": True},
)
def regular(strictly: bool = False) -> Evidence:
    def above_the_floor(row: Row) -> list[object]:
        counts, floor = symbols(f"num_0:{row.size}"), row.epsilon / row.size
        row.assume([num >= 0 for num in counts])
        if strictly:
            row.assume(row.epsilon > 0, row.epsilon < 1)
        return [p > floor if strictly else p >= floor for p in row.update(counts)]

    return prove_row(above_the_floor, actions=3)


def recursive_estimate(i: Instance, all_actions: bool) -> Iterator[Relation]:
    ideal = nearest_optimal(i)

    def error(x: Command, action: object) -> Quantity:
        return abs(i.run.action_value(0, *x, action) - ideal.action_value(0, *x, action))

    for x in i.critical:
        if below := [y for y in i.critical if y[1:] == (x.horizon - 1, x.goal)]:
            gap = maximum(2 * (most_mass(i, y) - i.mass(0, y)) for y in below)
            later = maximum(
                error(y, b)
                for y in below
                for b in (i.task.actions if all_actions else i.optimal(y))
            )
            for a in i.optimal(x):
                for relation in below_one(
                    i, [(error(x, a), row_distance(i, x.state, a) + gap + later)]
                ):
                    yield relation.named(f"The estimate at {spelt(x)} for action {a}")


NEAR_THE_OPTIMAL_SET = REGULARISED.but(
    states=2,
    horizon=2,
    epsilon=EPSILONS[::-1],
    adjust=partial(close_to_optimal, gap=Fraction(1, 1000)),
)


@claim(
    "eudrl/lemma-44",
    """Its explicit estimate, not the continuity that it asserts: for an ε-regular policy, the error
    of Q for an optimal action is at most the distance of its row, plus the largest 2(c_M − π(O))
    and the largest error for optimal actions one step later.""",
    scope="a search over seeded tasks of horizon 2, where Q is the same for all policies in Π*",
    expect="refuted",
    severity="error",
)
def estimate_as_printed() -> Evidence:
    return search(lambda i: recursive_estimate(i, False), NEAR_THE_OPTIMAL_SET, instances=400)


@claim(
    "eudrl/lemma-44:repaired",
    """The last maximum must run over all actions, since policies in Π* take the others too. The
    proof of Corollary 36 uses this form, as it follows that of Corollary 27. The continuity holds
    as printed.""",
    scope="the estimate, near Π*, on seeded tasks of horizon 2",
    expect="checked",
    lean=in_lean("lemma_44_estimate", "lemma_44"),
    wrong={"all_actions": False},
)
def estimate(all_actions: bool = True) -> Evidence:
    return search(lambda i: recursive_estimate(i, all_actions), NEAR_THE_OPTIMAL_SET, instances=20)


@claim(
    "eudrl/lemma-47",
    "Lemma 41 holds on trailing and on diagonal segments.",
    scope=f"n = 1 and 2, on {SMALL}",
    expect="checked",
    lean=in_lean("lemma_41"),
    wrong={"first": 0},
)
def nearly_optimal_in_subspaces(first: int = 1, less: int = 0) -> Evidence:
    return nearly_optimal(SUBSPACES, first, less)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
