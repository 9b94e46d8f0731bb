"""Štrupl et al., section 3, and equations 4.1 and B.1: the step, rewritten in several ways."""

import sys
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import partial

from sympy import Implies, Rational, symbols

from proofs_check.support.episodes import Walks, choices, sources
from proofs_check.support.every_task import (
    ACTIONS,
    EVERY_TASK,
    by_identities,
)
from proofs_check.support.notation import GENERAL, SMALL, equal, total, transient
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


def mixture_of_unknowns(t: PolynomialTask, longer: bool) -> Iterator[Comparison]:
    walks, flow = Walks(t), {(y, a): t.visits(*y) * t.policy(*y, a) for y, a in choices(t)}
    for x in t.commands:
        state, length, end = x
        own = [y for y in sources(t, state, length) if longer or y[1] == length]
        weights = [
            t.total(flow[y, a] * walks.ends_after(y, a, length, end) for y in own)
            for a in t.actions(state)
        ]
        whole = t.total(weights)
        for a, weight in enumerate(weights):
            # The quotients alone would let the fallback apply where the weights have a sum.
            yield (t.numerator(*x, a) == weight).named(f"num{x, a} is its weight")
            yield (t.next_policy(*x, a) == weight / whole).named(f"π_1{x, a} is its share")


@claim(
    "eudrl/lemma-3.1",
    """On all segments, π_(n+1)(a|s,h,g) is proportional to the sum, over commands (s,h',g') with
    h' ≥ h, of their visits, times π_n(a), times the probability of meeting g after h steps,
    wherever that sum is positive for some action.""",
    scope=SCOPE,
    expect="bounded",
    wrong={"longer": False},
)
def all_segments(longer: bool = True) -> Iterator[Evidence]:
    yield by_identities(partial(mixture_of_unknowns, longer=longer), COUNTED)
    yield cross_check(search(lambda i: mixture(i, longer), GENERAL, instances=40))


@claim(
    "eudrl/lemma-3.2",
    "On trailing segments the same holds with h' = h.",
    scope=SCOPE,
    expect="bounded",
    wrong={"longer": True},
)
def trailing_segments(longer: bool = False) -> Iterator[Evidence]:
    yield by_identities(partial(mixture_of_unknowns, longer=longer), COUNTED, "trailing")
    yield cross_check(
        search(lambda i: mixture(i, longer), GENERAL.but(segments="trailing"), instances=40)
    )


@claim(
    "eudrl/lemma-3.3",
    "On diagonal segments, π_(n+1) is proportional to Q · π_n at each command that a segment fits.",
    scope=SCOPE,
    expect="bounded",
    wrong={"space": "trailing"},
    note="""It is printed for every transient command. The proof assumes that the event on which it
    conditions has positive probability; elsewhere equation 4.1 makes π_(n+1) uniform.""",
)
def diagonal_segments(space: str = "diagonal") -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        visits, values = (table(0).at(alpha=i.noise) for table in (i.run.visits, i.run.value))
        for x in (x for x in transient(i.task) if visits[x] * values[x] > 0):
            weights = {
                a: i.run.action_value(0, *x, a) * i.run.policy(0, *x, a) for a in i.task.actions
            }
            yield from proportional(i, x, weights)

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        for x, a in choices(t):
            weight = t.action_value(*x, a) * t.policy(*x, a)
            yield (t.next_policy(*x, a) == weight / t.value(*x)).named(f"π_1{x, a} = Q π_0 / V")
        # So both quotients are defined wherever a segment fits.
        for x in t.commands:
            yield (t.denominator(*x) == t.visits(*x) * t.value(*x)).named(f"den{x} = w V")

    yield by_identities(identities, COUNTED, space)
    yield cross_check(search(relations, GENERAL.but(segments=space)))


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
    "The next policy is num / den where den > 0, and uniform elsewhere.",
    scope=f"num and den counted from listed trajectories, in all three segment spaces, for {SCOPE}",
    expect="bounded",
    wrong={"keeps_old": True},
)
def quotient_or_uniform(keeps_old: bool = False) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        num = marginal(segments(i), lambda segment: (segment.hindsight, segment.actions[0]))
        for x in transient(i.task):
            den = sum(num[x, a] for a in i.task.actions)
            for a in i.task.actions:
                other = i.run.policy(0, *x, a) if keeps_old else f"1/{len(i.task.actions)}"
                yield i.run.numerator(0, *x, a) == num[x, a]
                yield i.run.policy(1, *x, a) == (num[x, a] / den if den else other)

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

    def counted(space: str) -> Evidence:
        return by_identities(partial(identities, space=space), segments=space)

    yield counted("diagonal")
    yield prove_row(normalised, actions=ACTIONS, label="The policy's row")
    yield from map(counted, ["trailing", "all"])
    yield cross_check(search(relations, GENERAL, instances=40))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
