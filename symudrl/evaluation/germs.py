"""Evaluate close to a point, in germs: series in the distance to it, cut after some terms.

The long run has no germ in general. But along a path to a deterministic kernel, the flow bound
shows that liminf J_n and limsup J_n are J* + O(distance), which is a germ with one term. See
docs/proofs/open-problem.md.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from flint import arb, fmpq

from symudrl.errors import brief
from symudrl.evaluation.costs import weight_of_limbs
from symudrl.evaluation.evaluators import OnlyEnclosed, OrbitEvaluator, S
from symudrl.evaluation.expression import Iterates, Position, Source
from symudrl.long_run.flow import ITERATES, failed_premise
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import System
from symudrl.numbers.systems.germs import C, Germ, Germs, InputGerms, Leading, LeadingTerms
from symudrl.numbers.systems.rationals import Rationals

if TYPE_CHECKING:
    from symudrl.numbers.systems.infinitesimals import Infinitesimals

COMMON_LIMIT = "the common limit of liminf and limsup over n"


def _refusal(premise: str) -> OnlyEnclosed:
    return OnlyEnclosed(f"the flow bound gives the limit of the long run, but needs {premise}")


def _optimum(iterates: Iterates, field: Germs[C]) -> fmpq:
    """Return J* at the end of the path, or refuse if J_n is not shown to tend to it."""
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


class GermEvaluator(OrbitEvaluator[Germ[C], S]):
    field: Germs[C]

    def __init__(self, field: Germs[C], bits: int) -> None:
        kind = type(self), field.approach, field.length, type(field.base), repr(field.box)
        super().__init__(field, kind, bits)

    def inputs(self) -> InputGerms[C]:
        field = self.field
        return InputGerms(field.values, field.approach, field.length, field.base, field.box)

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Germ[C]]:
        if not source.is_long_run:
            return super().leaves(source, positions)
        if source.kind != "objective":
            raise OnlyEnclosed("the long run need not commute with limits in a parameter")
        optimum = RationalFunction.constant(_optimum(source.iterates, self.field))
        return [self.field.germ(0, [self.field.base.embed(optimum)])] * len(positions)


class SeriesEvaluator(GermEvaluator[C, Germ[C]]):
    def system(self, iterates: Iterates) -> System[Germ[C]]:
        return self.inputs()

    def lift(self, scalar: Germ[C], system: System[Germ[C]]) -> Germ[C]:
        return Germ(self.field, scalar.order, scalar.terms)


class LeadingEvaluator(GermEvaluator[C, Leading[C]]):
    def system(self, iterates: Iterates) -> System[Leading[C]]:
        return LeadingTerms(self.inputs())

    def lift(self, scalar: Leading[C], system: System[Leading[C]]) -> Germ[C]:
        order, term = scalar
        return self.field.zero if system.is_zero(scalar) else Germ(self.field, order, [term])


class InfinitesimalEvaluator(GermEvaluator[arb, arb]):
    """Runs leading terms in limbs, which hold `bits` bits."""

    def system(self, iterates: Iterates) -> System[arb]:
        from symudrl.numbers.systems.infinitesimals import Infinitesimals

        field, limbs = self.field, self.bits // 64
        exact = InputGerms(field.values, field.approach, 1, Rationals({}), field.box)
        return Infinitesimals(exact, limbs, weight_of_limbs(limbs))

    def lift(self, scalar: arb, system: System[arb]) -> Germ[arb]:
        if scalar.is_zero():
            return self.field.zero
        order, term = cast("Infinitesimals", system).leading_term(scalar)
        return Germ(self.field, order, [term])


def germs(field: Germs[C], bits: int = 0) -> SeriesEvaluator[C] | LeadingEvaluator[C]:
    return LeadingEvaluator(field, bits) if field.length == 1 else SeriesEvaluator(field, bits)
