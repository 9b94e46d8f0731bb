"""Proofs for every task up to a shape, each with the step that is left on paper.

docs/identities.md gives those steps in full.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sympy import Abs, Add, Expr, symbols

from symudrl import Evidence, PolynomialTask, Row, Scope, Shape, prove_identity, prove_row

STATES, ACTIONS = 4, 3
EVERY_TASK = "every task and policy up to 4 states, 3 actions and N = 3, with every goal map"
EVERY_ROW = "every task up to 4 states and 3 actions, at every horizon, one Bellman row at a time"


def with_paper(evidence: Evidence, step: str) -> Evidence:
    """Name the step, if there is one, that a proof leaves to docs/identities.md."""
    if not (step and evidence.verdict.holds):
        return evidence
    on_paper = f"{' '.join(step.split())} (docs/identities.md)"
    return replace(evidence, details={**evidence.details, "on_paper": on_paper})


def reaching(evidence: Evidence, shape: Shape) -> Evidence:
    """The same evidence, with another shape as its reach."""
    return replace(evidence, scope=Scope(shape=shape), details={"shape": str(shape)})


def by_identities(
    statement: Callable[[PolynomialTask], object], on_paper: str = "", segments: str = "all"
) -> Evidence:
    """The statement must treat all states and all goals alike."""
    label = "" if segments == "all" else f"On {segments} segments"
    found = prove_identity(statement, segments=segments, symmetric=True, label=label)
    return with_paper(found, on_paper)


def with_one_goal(statement: Callable[[PolynomialTask], object], on_paper: str = "") -> Evidence:
    """For a statement about the episodes of one commanded goal, which never asks where they end."""
    found = prove_identity(statement, goals=1)
    step = "the goal only selects the policy's rows, so one goal stands for every goal map"
    if shape := found.scope.shape:
        found = reaching(found, shape._replace(goals=0))
    return with_paper(found, "; ".join(filter(None, [on_paper, step])))


def by_rows(
    kernel: Callable[[Row], object], policy: Callable[[Row], object], on_paper: str
) -> Iterator[Evidence]:
    """`kernel` is about a row over the successors, and `policy` about one over the actions."""
    yield with_paper(prove_row(kernel, states=STATES, label="The kernel's row"), on_paper)
    yield with_paper(prove_row(policy, actions=ACTIONS, label="The policy's row"), on_paper)


def size(x: Expr) -> Expr:
    return Abs(x, evaluate=False)


def distance(row: Sequence[Expr], other: Sequence[Expr | int]) -> Expr:
    return Add(*(size(x - y) for x, y in zip(row, other, strict=True)))


def certain(row: Row) -> list[int]:
    """A row of a deterministic kernel, with its successor numbered first."""
    return [1] + [0] * (row.size - 1)


def exceeding(row: Row, values: Sequence[Expr], error: Expr, among: int) -> list[Expr]:
    """Any numbers in [0, 1], of which the first so many exceed the values by at most the error.

    z3 is far quicker with an unknown for each slack than with premises that compare unknowns.
    """
    slack = symbols(f"slack_0:{row.size}")
    found = [x + error - y for x, y in zip(values, slack)]
    row.assume([x >= 0 for x in (*slack[:among], *found)], [x <= 1 for x in found])
    return found
