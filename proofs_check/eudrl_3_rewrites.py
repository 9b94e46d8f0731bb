"""Štrupl et al., section 3, and equations 4.1 and B.1: the step, rewritten in several ways."""

import sys
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import partial

from sympy import Implies, Rational, symbols

from proofs_check.support.episodes import Walks, choices, sources
from proofs_check.support.every_task import (
    EVERY_TASK,
    by_identities,
)
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import FEW, GENERAL, SMALL, equal, total, transient
from proofs_check.support.segments import arrivals, marginal, segments
from symudrl import (
    Command,
    Comparison,
    Evidence,
    Instance,
    PolynomialTask,
    Quantity,
    Relation,
    Row,
    check_claims,
    claim,
    cross_check,
    prove_identity,
    prove_row,
    search,
)

SCOPE = f"{EVERY_TASK}; cross-checked on {SMALL}"
COUNTED = "the step's num is the count of segments by eudrl/equation-4.1"


def proportional(i: Instance, x: Command, weights: dict[Hashable, Quantity]) -> Iterator[Relation]:
    """π_1(·|x) is proportional to the weights, wherever they are not all zero."""
    whole = total(weights.values())
    return (i.run.policy(1, *x, a) * whole == weight for a, weight in weights.items())


def mixture(i: Instance, longer: bool) -> Iterator[Relation]:
    starts = list(i.run.reachable_commands())
    for x in transient(i.task):
        sources = [y for y in starts if y.state == x.state and y.horizon >= x.horizon]
        weights = {
            a: total(
                i.run.visits(0, *y) * i.run.policy(0, *y, a) * reach
                for y in sources
                if (longer or y.horizon == x.horizon) and (reach := arrivals(i, y, a)[x[1:]])
            )
            for a in i.task.actions
        }
        yield from proportional(i, x, weights)


@claim(
    "eudrl/lemma-3.1",
    """On all segments, π_(n+1)(a|s,h,g) is proportional to the sum, over commands (s,h',g') with h'
    ≥ h, of their share v among the segments of length h from s, times π_n(a), times the probability
    of meeting g after h steps, wherever den > 0.""",
    scope=SMALL,
    expect="checked",
    lean=in_lean("lemma_3", "appendix_A_share", "definition_5_1"),
    wrong={"longer": False},
)
def all_segments(longer: bool = True) -> Evidence:
    return search(lambda i: mixture(i, longer), GENERAL, instances=FEW)


@claim(
    "eudrl/lemma-3.2",
    "On trailing segments the same holds with h' = h.",
    scope=SMALL,
    expect="checked",
    lean=in_lean("lemma_3", "appendix_A_share", "definition_5_1"),
    wrong={"longer": True},
)
def trailing_segments(longer: bool = False) -> Evidence:
    return search(lambda i: mixture(i, longer), GENERAL.but(segments="trailing"), instances=FEW)


@claim(
    "eudrl/lemma-3.3",
    "On diagonal segments, π_(n+1) is proportional to Q · π_n at each command that a segment fits.",
    scope=SMALL,
    expect="checked",
    lean=in_lean("lemma_3_3", "definition_5_1"),
    wrong={"space": "trailing"},
    note="""It is printed for every transient command. The proof assumes that the event on which it
    conditions has positive probability; elsewhere equation 4.1 makes π_(n+1) uniform.""",
)
def diagonal_segments(space: str = "diagonal") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        visits, values = (table(0).at(alpha=i.noise) for table in (i.run.visits, i.run.value))
        for x in (x for x in transient(i.task) if visits[x] * values[x] > 0):
            weights = {
                a: i.run.action_value(0, *x, a) * i.run.policy(0, *x, a) for a in i.task.actions
            }
            yield from proportional(i, x, weights)

    return search(relations, GENERAL.but(segments=space), instances=FEW)


@claim(
    "eudrl/equation-b.1",
    """With B.2: where den > 0, the next policy is proportional to an average Q times an average
    policy.""",
    scope=SCOPE,
    expect="bounded",
    wrong={"averaged": False},
)
def averages(averaged: bool = True) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        law = segments(i)
        begun = marginal(law, lambda segment: (*segment.hindsight[:2], segment.actions[0]))
        met = marginal(law, lambda segment: (segment.hindsight, segment.actions[0]))
        starts = marginal(law, lambda segment: (segment.command, len(segment.actions)))
        for x in transient(i.task):
            sources: dict[Command, Fraction] = {
                y: p for (y, length), p in starts.items() if (y.state, length) == x[:2]
            }
            weights = {a: Quantity.of(0) for a in i.task.actions}
            for a in (a for a in i.task.actions if begun[*x[:2], a]):
                policies = (
                    i.run.policy(0, *(y if averaged else x), a) * p for y, p in sources.items()
                )
                weights[a] = total(policies) * (met[x, a] / begun[*x[:2], a])
            yield from proportional(i, x, weights)

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        for (state, length, goal), a in choices(t):
            if goal == 0 or not averaged:
                begun = t.total(t.numerator(state, length, end, a) for end in t.goals)
                mean = t.total(
                    t.visits(*y) * t.policy(*(y if averaged else (state, length, goal)), a)
                    for y in sources(t, state, length)
                )
                yield (begun == mean).named(f"The average policy at {state, length, a}")

    step = f"""the average Q is num over its sum for all end goals, and this sum cancels against the
    average policy; {COUNTED}, which also makes the next policy proportional to it"""
    yield by_identities(identities, step)
    yield cross_check(search(relations, GENERAL, instances=40))


@claim(
    "eudrl/equation-4.1",
    """The next policy is num / den where den > 0, and uniform elsewhere. Up to the factor c, num is
    the probability that a segment fits the command and starts with the action.""",
    scope="""num counted from listed trajectories, in all three segment spaces, for every task and
    policy up to 3 states, 2 actions and N = 3 (more with --effort)""",
    expect="bounded",
    lean=in_lean("definition_5_1"),
    wrong={"keeps_old": True},
)
def quotient_or_uniform(keeps_old: bool = False) -> Iterator[Evidence]:
    def identities(t: PolynomialTask, space: str) -> Iterator[Comparison]:
        counts = Walks(t).counts(space)
        for x, a in choices(t):
            yield (t.numerator(*x, a) == counts[x, a]).named(f"num{x, a} counts its segments")

    def normalised(row: Row) -> Iterator[object]:
        counts, old = symbols(f"num_0:{row.size}"), row.distribution("old")
        row.assume([num >= 0 for num in counts], equal(row.epsilon, 0))
        for p, num, kept in zip(row.update(counts), counts, old):
            yield Implies(sum(counts) > 0, equal(p * sum(counts), num))
            yield Implies(sum(counts) <= 0, equal(p, kept if keeps_old else Rational(1, row.size)))

    for space in "diagonal", "trailing", "all":
        statement, label = partial(identities, space=space), f"On {space} segments"
        yield prove_identity(
            statement, shape=(3, 2, 3), segments=space, symmetric=True, label=label
        )
    yield prove_row(normalised, actions=3, label="The policy's row")


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
