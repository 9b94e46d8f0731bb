"""Štrupl et al., Lemma 12: values and marginals as functions of the kernel and the policy."""

import sys
from collections.abc import Iterator
from itertools import product

from proofs_check.support.lean import in_lean
from proofs_check.support.notation import (
    FEW,
    GENERAL,
    RAYS,
    SMALL,
    transient,
)
from proofs_check.support.segments import arrivals
from symudrl import (
    Evidence,
    Instance,
    Recursion,
    Relation,
    check_claims,
    claim,
    search,
)


def moving_policy(i: Instance) -> Recursion:
    """A policy that tends to π_0 as the kernel tends to λ_0."""
    old = i.run.policy(0).at(alpha=0)
    first = i.task.actions[0]

    def row(*x: object) -> dict[object, str]:
        return {
            a: f"(1 - alpha) * {old[*x, a]} + alpha * {int(a == first)}" for a in i.task.actions
        }

    return Recursion(i.task, initial=row)


@claim(
    "eudrl/lemma-12.1",
    "V and Q are continuous in the kernel and the policy together, and V* and Q* in the kernel.",
    scope=RAYS,
    expect="checked",
    lean=in_lean("lemma_12_1"),
    wrong={"n": 2},
)
def values_are_continuous(n: int = 0) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        run = moving_policy(i)
        for x in i.run.reachable_commands():
            yield run.value(n, *x).in_limit() == i.base.value(n, *x)
            yield run.optimal_value(*x).in_limit() == i.base.optimal_value(*x)
            for a in i.task.actions:
                yield run.action_value(n, *x, a).in_limit() == i.base.action_value(n, *x, a)
                yield run.optimal_action_value(*x, a).in_limit() == i.base.optimal_action_value(
                    *x, a
                )

    return search(relations, GENERAL, instances=FEW)


@claim(
    "eudrl/lemma-12.2",
    "Under any longer command, the chance of meeting g after h steps is at most Q*((s,h,g), a).",
    scope=SMALL,
    expect="checked",
    lean=in_lean("lemma_12_2"),
    wrong={"optimal": False},
)
def other_commands_do_no_better(optimal: bool = True) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for y, a in product(i.run.reachable_commands(), i.task.actions):
            for (length, goal), probability in arrivals(i, y, a).items():
                if length:
                    x = y.state, length, goal, a
                    best = i.run.optimal_action_value(*x) if optimal else i.run.action_value(0, *x)
                    yield best >= probability

    return search(relations, GENERAL, instances=FEW)


@claim(
    "eudrl/lemma-12.3",
    "Where a positive policy has V = 0 at λ_0, V tends to 0 whatever policies go with the kernels.",
    scope=f"π_1 and π_2 from any base kernel, by {RAYS}",
    expect="checked",
    lean=in_lean("lemma_12_3"),
    wrong={"initial": "any"},
)
def zero_values_are_continuous(initial: str = "positive") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for x in (x for x, value in i.base.value(0).at().items() if value == 0):
            for n in 1, 2:
                yield i.run.value(n, *x).in_limit() == 0
                yield i.base.value(n, *x) == 0

    return search(relations, GENERAL.but(initial=initial), instances=FEW)


@claim(
    "eudrl/lemma-12.4",
    "The marginals of the segment law, and its constant c, are continuous in kernel and policy.",
    scope=RAYS,
    expect="checked",
    lean=in_lean("lemma_12_4"),
    wrong={"n": 1},
)
def marginals_are_continuous(n: int = 0) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        run = moving_policy(i)
        yield run.denominator(n).sum().in_limit() == i.base.segment_count()
        for x in transient(i.task):
            yield run.visits(n, *x).in_limit() == i.base.visits(n, *x)
            for a in i.task.actions:
                yield run.numerator(n, *x, a).in_limit() == i.base.numerator(n, *x, a)

    return search(relations, GENERAL, instances=FEW)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
