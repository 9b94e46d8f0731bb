"""Proofs for every task up to a shape, each with the step that is left on paper.

docs/proofs/identities.md gives those steps in full.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symudrl import Evidence, PolynomialTask, Scope, Shape, prove_identity

EVERY_TASK = "every task and policy up to 4 states, 3 actions and N = 3, with every goal map"


def with_paper(evidence: Evidence, step: str) -> Evidence:
    """Name the step, if there is one, that a proof leaves to docs/proofs/identities.md."""
    if not (step and evidence.verdict.holds):
        return evidence
    on_paper = f"{' '.join(step.split())} (docs/proofs/identities.md)"
    return replace(evidence, details={**evidence.details, "on_paper": on_paper})


def reaching(evidence: Evidence, shape: Shape) -> Evidence:
    """The same evidence, with another shape as its reach."""
    return replace(evidence, scope=Scope(shape=shape), details={"shape": str(shape)})


def by_identities(statement: Callable[[PolynomialTask], object], on_paper: str = "") -> Evidence:
    """The statement must treat all states and all goals alike."""
    return with_paper(prove_identity(statement, symmetric=True), on_paper)


def with_one_goal(statement: Callable[[PolynomialTask], object], on_paper: str = "") -> Evidence:
    """For a statement about the episodes of one commanded goal, which never asks where they end."""
    evidence = prove_identity(statement, goals=1)
    step = "the goal only selects the policy's rows, so one goal stands for every goal map"
    if shape := evidence.scope.shape:
        evidence = reaching(evidence, shape._replace(goals=0))
    return with_paper(evidence, "; ".join(filter(None, [on_paper, step])))
