"""The long run of J along a path to a deterministic kernel. See docs/open-problem.md."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Generic

from flint import fmpq

from symudrl.errors import brief
from symudrl.evaluation.evaluators import GermEvaluator, LeadingEvaluator, OnlyEnclosed, germs
from symudrl.evaluation.expression import Expression, Iterates, Position, Question, Source
from symudrl.long_run.flow import ITERATES, failed_premise
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.germs import C, Germ, Germs
from symudrl.numbers.systems.rationals import Rationals

COMMON_LIMIT = "the common limit of liminf and limsup over n"


class NoCommonLimit(OnlyEnclosed):
    def __init__(self, cause: str) -> None:
        super().__init__()
        self.args, self.cause = (cause,), cause


def _refusal(premise: str) -> NoCommonLimit:
    return NoCommonLimit(
        f"the limit of the long run is known by the flow bound alone, which needs {premise}; ask "
        "`enclose` at a point"
    )


def _optimum(iterates: Iterates, field: Germs[C]) -> fmpq:
    """J* at the end of the path, once it is shown that J_n is within O(distance) of it."""
    algorithm, task = iterates.algorithm, iterates.algorithm.task
    if premise := failed_premise(algorithm):
        raise _refusal(premise)
    if field.box:
        raise _refusal(f"a value for {', '.join(field.box)}")
    exact = Germs(field.values, field.approach, 1, Rationals({}), field.box)

    def limit(function: RationalFunction) -> fmpq:
        return exact.convert(function).coefficient(0)

    if limit(algorithm.epsilon):
        raise _refusal("ε to be 0, or to tend to 0")
    for state in sorted({state for states in task.layers.values() for state in states}):
        if any(limit(p) not in (0, 1) for row in task.mdp.kernel[state] for p in row.values()):
            text = brief(task.states.texts[state])
            raise _refusal(
                f"a kernel that is deterministic at the point, and the state {text} is not"
            )
    evaluator, starts = germs(exact), [x for x, p in task.starts.items() if limit(p)]

    def succeeding(n: int | None, commands: Sequence[Position]) -> set[Position]:
        values = evaluator.leaves(Source(iterates, "value", n), commands)
        return {x for x, value in zip(commands, values) if value.coefficient(0)}

    solvable = succeeding(None, starts)
    doubtful = set(solvable)
    for m in (0, *ITERATES[:2]):
        doubtful -= succeeding(m, sorted(doubtful)) if doubtful else set()
    for command in (x for x in starts if x in doubtful):
        text = task.coordinates.text(command)
        raise _refusal(f"π_0 to have a chance at the point itself, and at {text} it has none")
    return sum((limit(task.starts[x]) for x in starts if x in solvable), fmpq(0))


class WithLongRun(Generic[C]):
    """An evaluator of germs that knows the long run of J, to its first term."""

    def __init__(self, inner: GermEvaluator[C] | LeadingEvaluator[C]) -> None:
        self._inner, self.field = inner, inner.field
        self.fallbacks, self.precision_held = inner.fallbacks, inner.precision_held

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Germ[C]]:
        if source.n != math.inf or source.kind != "objective":
            return self._inner.leaves(source, positions)
        optimum = RationalFunction.constant(_optimum(source.iterates, self.field))
        return [self.field.germ(0, [self.field.base.embed(optimum)])] * len(positions)

    def answers(self, question: Question, inner: Expression) -> list[Germ[C]]:
        return self._inner.answers(question, inner)
