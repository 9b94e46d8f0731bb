"""The invariant behind the support lemmas of Štrupl et al., and their proofs for every task.

A choice is on track if λ_0 can reach its command, and can meet the goal after its action. The
invariant is that π_n keeps every such choice. docs/proofs/supports.md has the steps on paper.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from symudrl import AnyTask, Evidence, SupportRecursion, SupportSet, prove_supports

t = AnyTask()
n, base, run, C = t.n, t.base, t.run, t.critical
VISITED, CAN_WIN = base.visits("uniform"), base.optimal_action_value()
ON_TRACK = (VISITED & CAN_WIN).named("on_track")
HOPEFUL = ON_TRACK.some_action()
SUBSPACES = ("trailing", "diagonal")
# Any ε in (0, 1) gives the same supports.
SOME_EPSILON = "1/2"
# The shape on which SAT holds the step to a proof for every size that Lean has too.
SHAPE = (3, 2, 2)

EVERY_TASK = "every task"
EVERY_TASK_AND_N = "every task, and every n"
UP_TO_A_SHAPE = (
    "every task of at most 4 states, 3 actions and N = 3 (more with --effort) in which each goal "
    "is some state's"
)
UP_TO_A_SHAPE_AND_N = f"every n, on {UP_TO_A_SHAPE}"


def _paper(step: str, section: str) -> str:
    return f'{step} ("{section}" in docs/proofs/supports.md).'


NEAR = _paper("A kernel at a distance below 2 from λ_0 keeps its support", "Near kernels")
NEAR_ANY = _paper("Kernels near enough to λ_0 keep its support", "Near kernels")
TRAJECTORIES = _paper(
    "Such a trajectory stays on track, and a kernel at a distance below 2 keeps its moves",
    "Near kernels",
)
INTERIOR = _paper("The step is continuous where the support of den is constant", "Interior kernels")


class Setting(TypedDict, total=False):
    """Arguments of `prove_supports`."""

    segments: str | Sequence[str]
    epsilon: object
    base: str
    near: bool
    initial: str
    label: str
    shape: Sequence[int]
    every_size: bool


def on_paper(step: str, evidence: Evidence) -> Evidence:
    """A refutation owes nothing to the step."""
    if not evidence.verdict.holds:
        return evidence
    return replace(evidence, details={**evidence.details, "on_paper": step})


def by_induction(
    recursion: SupportRecursion, statement: object, *steps: object, **setting: Unpack[Setting]
) -> Evidence:
    """The invariant keeps each choice on track successful, and visited."""
    kept = [recursion.action_value(n) >= ON_TRACK, recursion.visits(n) >= ON_TRACK]
    invariant = ON_TRACK <= recursion.policy(n)  # noqa: SIM300
    return prove_supports(statement, invariant=invariant, steps=[kept, steps], **setting)


def persists(
    there: SupportSet, near: SupportSet, at_base: SupportSet, setting: Setting
) -> Iterator[Evidence]:
    """A set of (λ_0, π_0) stays within its like near λ_0, and equals it at λ_0."""
    step = NEAR_ANY if setting.get("base") == "any" else NEAR
    yield on_paper(step, by_induction(run, there <= near, **setting))
    # λ_0 is near itself, so one inclusion is left, and it needs no invariant.
    within = base.visits(n) <= VISITED
    yield prove_supports(at_base <= there, invariant=[], steps=within, **setting)


def choices_persist(**setting: Unpack[Setting]) -> Iterator[Evidence]:
    near, at_base = (x.numerator(n) & x.visits(n) for x in (run, base))
    return persists(base.numerator(0) & base.visits(0), near, at_base, setting)


def critical_states_persist(**setting: Unpack[Setting]) -> Iterator[Evidence]:
    near, at_base = (x.denominator(n) & x.visits(n) for x in (run, base))
    return persists(C, near, at_base, setting)


def diagonal_segments_persist(**setting: Unpack[Setting]) -> Evidence:
    step = NEAR_ANY if setting.get("base") == "any" else NEAR
    return on_paper(step, by_induction(run, run.denominator(n, "diagonal") >= C, **setting))


def choices_stay_critical(any_action: bool = False, **setting: Unpack[Setting]) -> Evidence:
    chosen = C if any_action else base.numerator(0) & base.visits(0)
    return prove_supports(chosen - t.horizon(1) <= base.leading_to(C), **setting)


def other_choices_fail(any_command: bool = False, **setting: Unpack[Setting]) -> Evidence:
    commands = t.commands if any_command else base.denominator(0)
    return prove_supports(((commands - base.numerator(0)) & CAN_WIN).is_empty(), **setting)


def all_five(**setting: Unpack[Setting]) -> Iterator[Evidence]:
    """The points of Lemma 6."""
    yield from choices_persist(**setting | {"label": "Point 1"})
    yield from critical_states_persist(**setting | {"label": "Point 2"})
    yield diagonal_segments_persist(**setting | {"label": "Point 3"})
    yield choices_stay_critical(**setting | {"label": "Point 4"})
    yield other_choices_fail(**setting | {"label": "Point 5"})


def is_optimal(choices: SupportSet, commands: SupportSet = C) -> object:
    """At these commands, the choices are O(x)."""
    return commands & choices == commands & t.optimal


def optimal_supports(
    recursion: SupportRecursion, first: int = 1, **setting: Unpack[Setting]
) -> Evidence:
    return by_induction(recursion, is_optimal(recursion.policy(n + first)), **setting)


def from_optimality(
    recursion: SupportRecursion, statement: object, *steps: object, **setting: Unpack[Setting]
) -> Evidence:
    """With the knowledge that π_(n+1) stays on track, and so never misses."""
    known = [
        HOPEFUL & recursion.policy(n + 1) <= ON_TRACK,
        ON_TRACK - t.horizon(1) <= base.leading_to(HOPEFUL),
        (HOPEFUL & recursion.miss(n + 1)).is_empty(),
    ]
    return by_induction(recursion, statement, known, steps, **setting)


def values_are_one(
    recursion: SupportRecursion, first: int = 1, **setting: Unpack[Setting]
) -> Evidence:
    return from_optimality(recursion, (C & recursion.miss(n + first)).is_empty(), **setting)


def action_values_indicate(
    recursion: SupportRecursion, first: int = 1, **setting: Unpack[Setting]
) -> Evidence:
    """Q is 1 where it is not below 1, and 0 where it is not positive."""
    statement = [
        (C & t.optimal & recursion.action_miss(n + first)).is_empty(),
        ((C - t.optimal) & recursion.action_value(n + first)).is_empty(),
    ]
    return from_optimality(
        recursion, statement, recursion.action_value(n + 1) <= CAN_WIN, **setting
    )
