"""Štrupl et al., appendix D: values and visits under the regularised recursion.

c_M = 1 − ε(1 − M/|A|) is the most mass that a regularised policy can put on M optimal actions. Π*
holds the policies that do so on C.
"""

import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import product

from sympy import And, Expr, Implies, symbols

from proofs_check.support import boxes, extremes
from proofs_check.support.episodes import choices
from proofs_check.support.every_task import (
    ACTIONS,
    EVERY_ROW,
    EVERY_TASK,
    by_identities,
    by_rows,
    certain,
    distance,
    exceeding,
    size,
)
from proofs_check.support.notation import (
    EPSILONS,
    REGULARISED,
    SMALL,
    equal,
    least_share,
    most_mass,
    others,
    pairs,
    row_distance,
    share,
    spelt,
)
from proofs_check.support.premises import below_one, with_a_choice
from proofs_check.support.visits import crowd_is_bounded
from symudrl import (
    Command,
    Comparison,
    Evidence,
    Family,
    Instance,
    PolynomialTask,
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
# Lemmas 40 and 46 supply the supports for these ε.
ITERATES = f"every n, 0 < ε < 1, and {EVERY_ROW}; cross-checked for n = 1 and 2 on {SMALL}"


def nearly_optimal(family: Family, first: int) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        floor, kept = i.epsilon / len(i.task.actions), 1 - i.epsilon
        for n, x in product(range(first, 3), i.critical):
            yield i.base.value(n, *x) >= kept**x.horizon
            for a in i.optimal(x):
                yield i.base.policy(n, *x, a) >= floor
                yield i.base.action_value(n, *x, a) >= kept ** (x.horizon - 1)
            for a in others(i, x):
                yield i.base.policy(n, *x, a) == floor
                yield i.base.action_value(n, *x, a) == 0

    return search(relations, family.but(adjust=with_a_choice), instances=40)


def counts_of(row: Row) -> list[Expr]:
    counts = [*symbols(f"num_0:{row.size}")]
    row.assume([num >= 0 for num in counts])
    return counts


def nearly_optimal_rows(first: int, supports: str) -> Iterator[Evidence]:
    def kernel(row: Row) -> object:
        later = row.numbers("v")
        return equal(row.action_value(certain(row), later), later[0])

    def policy(row: Row) -> Iterator[object]:
        counts, q, least = counts_of(row), row.numbers("q"), row.number("least")
        p, floor = row.update(counts) if first else row.distribution("p"), row.epsilon / row.size
        row.assume(sum(counts) > 0)
        # An action that is not optimal has no count, and the others have Q ≥ least.
        row.assume([equal(num, 0) | (value >= least) for num, value in zip(counts, q)])
        yield from (Implies(num <= 0, equal(x, floor)) for x, num in zip(p, counts))
        yield from (x >= floor for x in p)
        yield row.value(p, q) >= (1 - row.epsilon) * least

    step = f"""on C, den > 0 and only optimal actions have counts ({supports}); they lead from C to
    C (Lemma 6.4); the induction on h"""
    return by_rows(kernel, policy, step)


@claim(
    "eudrl/lemma-41",
    """At λ_0, for π_0 > 0 and n ≥ 1, π_n lies in Π*. On C, V ≥ (1 − ε)^h, and Q ≥ (1 − ε)^(h−1) for
    optimal actions and 0 for the others.""",
    scope=ITERATES,
    expect="bounded",
    wrong={"first": 0},
)
def iterates_are_nearly_optimal(first: int = 1) -> Iterator[Evidence]:
    yield from nearly_optimal_rows(first, "Lemmas 9 and 40")
    yield cross_check(nearly_optimal(WHOLE, first))


def above_the_floor(row: Row, strictly: bool = False) -> list[object]:
    floor = row.epsilon / row.size
    if strictly:
        row.assume(row.epsilon > 0, row.epsilon < 1)
    return [p > floor if strictly else p >= floor for p in row.update(counts_of(row))]


@claim(
    "eudrl/lemma-42",
    "For n ≥ 1, the share v of a critical command is at least 2 min μ̄ (ε(1 − δ/2)/|A|)^N/(N(N+1)).",
    scope=f"""every n ≥ 1, ε and segment space, and {EVERY_TASK}; cross-checked for n = 1 and 2 on
    {SMALL}, and on two tasks built so that v is small""",
    expect="bounded",
    wrong={"scale": 20},
)
def shares_are_bounded(scale: int = 1) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        alpha = least_share(i) * scale
        return (share(i.run, n, x) >= alpha for n, x in product((1, 2), i.critical))

    def comparisons(t: PolynomialTask) -> Iterator[Comparison]:
        for (x, a), u in product(choices(t), t.states):
            if x[1] > 1:
                moved = t.visits(*x) * t.policy(*x, a) * t.kernel(x[0], a, u)
                yield (t.visits(u, x[1] - 1, x[2]) >= moved * scale).named(f"w after {x, a}")
        yield from ((t.visits(*x) >= t.issued(*x) * scale).named(f"w{x} ≥ μ̄") for x in t.commands)
        yield from crowd_is_bounded(t, pairs(t))

    def kernel(row: Row) -> object:
        p = row.distribution("p")
        return row.action_value(p, certain(row)) >= 1 - distance(p, certain(row)) / 2

    step = "multiplying the bounds along a path of λ_0 from an initial command"
    yield by_identities(comparisons, step)
    yield from by_rows(kernel, above_the_floor, step)
    yield cross_check(search(relations, REGULARISED.but(noise=["1/10", "1/2", "9999/10000"])))
    for name, task, epsilon in [
        ("crowded task", extremes.crowded(2, "all"), "1/2"),
        ("tied fork", extremes.fork("side", "all"), "1/10"),
    ]:
        own = relations(task.replace(epsilon=epsilon))
        yield cross_check(
            prove([x.named(f"On the {name}, {x.text}") for x in own], alpha=task.noise)
        )


def floors(strictly: bool) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        floor = i.epsilon / len(i.task.actions)
        for run, x, a in product((i.base, i.run), i.critical, i.task.actions):
            yield run.policy(1, *x, a) > floor if strictly else run.policy(1, *x, a) >= floor

    return search(relations, REGULARISED)


@claim(
    "eudrl/epsilon-regular",
    """A strict sign before Remark 43: ε-regular means π > ε/|A| on C. After the remark, the
    iterates are said to be so.""",
    scope=f"a search over {SMALL}",
    expect="refuted",
    severity="misprint",
)
def regular_as_printed() -> Evidence:
    return floors(strictly=True)


@claim(
    "eudrl/epsilon-regular:repaired",
    "For n ≥ 1 they are, if it means π ≥ ε/|A|. Remark 43 is read in that sense.",
    scope=f"every n ≥ 1, every ε and every task up to 3 actions; cross-checked on {SMALL}",
    expect="bounded",
    wrong={"strictly": True},
)
def regular(strictly: bool = False) -> Iterator[Evidence]:
    yield prove_row(partial(above_the_floor, strictly=strictly), actions=ACTIONS)
    yield cross_check(floors(strictly))


def recursive_estimate(i: Instance, all_actions: bool) -> Iterator[Relation]:
    ideal = boxes.nearest_optimal(i)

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
    adjust=partial(boxes.close_to_optimal, gap=Fraction(1, 1000)),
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
    proof of Corollary 36 uses this form, as it follows that of Corollary 27.""",
    scope=f"""the policy of Π* that dominates π on O, for {EVERY_ROW}; cross-checked on
    {SMALL}""",
    expect="bounded",
    wrong={"all_actions": False},
)
def estimate(all_actions: bool = True) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        return recursive_estimate(i, all_actions)

    def kernel(row: Row) -> object:
        p, later = row.distribution("p"), row.numbers("v")
        error = size(row.action_value(p, later) - row.action_value(certain(row), later))
        return error <= distance(p, certain(row))

    def policy(row: Row) -> Iterator[object]:
        p, ideal, floor = row.distribution("p"), row.distribution("ideal"), row.epsilon / row.size
        q, error = row.numbers("q"), row.number("error")
        between = row.value(ideal, q)
        terms = [(x - y) * value for x, y, value in zip(p, ideal, q)]
        yield equal(row.value(p, q) - between, sum(terms))
        yield from (size(term) <= size(x - y) for term, x, y in zip(terms, p, ideal))
        for optimal in range(1, row.size + 1):
            dominates = And(
                *(x >= floor for x in p),
                *(x >= y for x, y in zip(ideal[:optimal], p)),
                *(equal(x, floor) for x in ideal[optimal:]),
            )
            lack = 1 - floor * (row.size - optimal) - sum(p[:optimal])
            yield Implies(dominates, equal(distance(p, ideal), 2 * lack))
        # One side is enough, as the two layers may change places. The wrong variant has M = 1.
        other = exceeding(row, q, error, row.size if all_actions else 1)
        yield (row.value(ideal, other) - between).expand() <= error

    step = "an optimal action leads from C to C (Lemma 6.4), and the triangle inequality"
    yield from by_rows(kernel, policy, step)
    yield cross_check(
        search(relations, NEAR_THE_OPTIMAL_SET, instances=100, label="Near Π*, N = 2")
    )
    yield cross_check(
        search(
            relations,
            REGULARISED.but(horizon=[2, 3], adjust=boxes.regular),
            instances=30,
            label="Far from Π*",
        )
    )


@claim(
    "eudrl/lemma-47",
    "Lemma 41 holds on trailing and on diagonal segments.",
    scope=ITERATES,
    expect="bounded",
    wrong={"first": 0},
)
def nearly_optimal_in_subspaces(first: int = 1) -> Iterator[Evidence]:
    yield from nearly_optimal_rows(first, "equation 5.1 and Lemma 46")
    yield cross_check(nearly_optimal(SUBSPACES, first))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
