"""Štrupl et al., section 5: at a deterministic kernel, one step gives an optimal policy on C."""

import sys
from collections.abc import Iterator

from proofs_check.support import on_track
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import FEW, GENERAL, SMALL, transient
from proofs_check.support.on_track import (
    EVERY_TASK,
    EVERY_TASK_AND_N,
    ON_TRACK,
    SHAPE,
    C,
    base,
    by_induction,
    is_optimal,
    n,
    t,
)
from symudrl import (
    Evidence,
    Instance,
    Recursion,
    Relation,
    check_claims,
    claim,
    prove_supports,
    search,
)


@claim(
    "eudrl/section-5",
    "At λ_0, the support of π_n on C is the same for all n ≥ 1.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_10"),
    wrong={"everywhere": True},
    note="The overview leaves C unsaid. Lemma 10, which it sums up, names it.",
)
def overview(everywhere: bool = False) -> Evidence:
    on = t.commands if everywhere else C
    steps = base.action_value(0) >= ON_TRACK
    return by_induction(base, on & base.policy(n + 1) == on & base.policy(1), steps)


@claim(
    "eudrl/definition-8",
    """An action is optimal if some policy that maximises the value uses it. One policy attains V*
    everywhere, none exceeds it, and the optimal actions are those with Q* = V*. At a
    deterministic kernel, a policy has V = V* on C exactly if it plays only those there.""",
    scope=f"that V ≤ V*, and that a policy of optimal actions attains it, on {SMALL}",
    expect="checked",
    lean=in_lean("definition_8", "optimal_policies"),
    wrong={"greedy": False},
)
def optimal_actions(greedy: bool = True) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        rows = {x: dict.fromkeys(i.optimal(x), f"1/{len(i.optimal(x))}") for x in transient(i.task)}
        best = Recursion(i.base.task, initial=rows) if greedy else i.base
        for x in transient(i.task):
            yield i.base.value(0, *x) <= i.base.optimal_value(*x)
            yield best.value(0, *x) == i.base.optimal_value(*x)

    return search(relations, GENERAL, instances=FEW)


@claim(
    "eudrl/lemma-9",
    "At a deterministic kernel with π_0 > 0, where den > 0, O(x) is the support of num(·, x).",
    scope=EVERY_TASK,
    expect="proved",
    lean=in_lean("lemma_9"),
    wrong={"everywhere": True},
)
def optimal_actions_are_the_support(everywhere: bool = False) -> Evidence:
    on = t.commands if everywhere else base.denominator(0)
    return prove_supports(is_optimal(base.numerator(0), on))


@claim(
    "eudrl/lemma-10.1",
    "At λ_0, for n ≥ 1, the support of π_n at a critical state is O(x).",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_10"),
    wrong={"first": 0},
    note="It is printed for π_(n+1), which is true but leaves out π_1.",
)
def supports(first: int = 1) -> Evidence:
    return on_track.optimal_supports(base, first, shape=SHAPE)


@claim(
    "eudrl/lemma-10.2",
    "At λ_0, for n ≥ 1, V = 1 on C.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_10"),
    wrong={"first": 0},
)
def values(first: int = 1) -> Evidence:
    return on_track.values_are_one(base, first, shape=SHAPE)


@claim(
    "eudrl/lemma-10.3",
    "At λ_0, for n ≥ 1, Q on C is 1 for optimal actions and 0 for the others.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_10"),
    wrong={"first": 0},
)
def action_values(first: int = 1) -> Evidence:
    return on_track.action_values_indicate(base, first, shape=SHAPE)


@claim(
    "eudrl/equation-5.1",
    "On C, O(x) is also the support of num on trailing and on diagonal segments.",
    scope=EVERY_TASK,
    expect="proved",
    lean=in_lean("lemma_9", "definition_5_3"),
    wrong={"everywhere": True},
)
def subspace_numerators(everywhere: bool = False) -> Evidence:
    statement = is_optimal(base.numerator(0), t.commands if everywhere else C)
    return prove_supports(statement, segments=on_track.SUBSPACES)


@claim(
    "eudrl/lemma-11",
    "Lemma 10 holds on trailing and on diagonal segments.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_10"),
    wrong={"first": 0},
)
def subspaces(first: int = 1) -> Iterator[Evidence]:
    spaces = on_track.SUBSPACES
    yield on_track.optimal_supports(base, first, segments=spaces, shape=SHAPE, label="Point 1")
    yield on_track.values_are_one(base, first, segments=spaces, shape=SHAPE, label="Point 2")
    yield on_track.action_values_indicate(
        base, first, segments=spaces, shape=SHAPE, label="Point 3"
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
