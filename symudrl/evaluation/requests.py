"""The questions that are asked at a point or on the whole box."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from flint import fmpq

from symudrl.errors import InputError, TooLarge, Undecided, brief
from symudrl.evaluation import precision
from symudrl.evaluation.evaluators import BallEvaluator, FormulaEvaluator, exact
from symudrl.evaluation.exact_limits import ExactLimits, NoExactForm, has_long_run
from symudrl.evaluation.expression import Expression, Node, Position, Source
from symudrl.evaluation.forms import ranges
from symudrl.evaluation.precision import cheapest
from symudrl.numbers import assignments
from symudrl.numbers.assignments import assignment
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.arrays import OutOfRange
from symudrl.numbers.systems.balls import endpoints
from symudrl.numbers.systems.base import Imprecise, require_number
from symudrl.numbers.systems.piecewise import Formulas, Piecewise
from symudrl.results.enclosure import Enclosure

Given = Sequence[assignments.Given]
Answer = TypeVar("Answer", covariant=True)
Kind = TypeVar("Kind")

# Doublings of the precision before a divisor that may be zero is computed exactly.
DOUBLINGS = 4


class Marking(Protocol):
    def fallbacks(self, source: Source, positions: Sequence[Position]) -> list[bool]: ...


@dataclass(frozen=True)
class Answers(Generic[Answer]):
    """One for each root, with the evaluator that found them and a phrase for the question."""

    values: Sequence[Answer]
    evaluator: Marking
    question: str

    def fallbacks(self, expression: Expression) -> list[bool]:
        """For each root, whether it is a policy's entry that the uniform fallback gave."""
        marked: dict[Node, bool] = {}
        for source, nodes in expression.sources.items():
            if source.kind == "policy":
                marks = self.evaluator.fallbacks(source, [node.position for node in nodes])
                marked.update(zip(nodes, marks))
        return [marked.get(root, False) for root in expression.roots]


class Request(Protocol[Answer]):
    @property
    def given(self) -> Given: ...

    def answer(self, expression: Expression) -> Answers[Answer]: ...


def point_of(expression: Expression, given: Given) -> Values:
    """Numbers for all the parameters that occur."""
    values = assignment(expression.box, *given)
    for name in sorted(expression.names | values.keys()):
        require_number(values.get(name) or RationalFunction.variable(name))
    return values


def values_text(values: Values, before: str = "at") -> str:
    listed = ", ".join(f"{name} = {brief(value)}" for name, value in values.items())
    return f"{before} {listed}" if listed else ""


class Undefined(InputError):
    """A quantity divides by zero."""


def division_by_zero(where: str) -> Undefined:
    return Undefined(f"the quantity divides by zero {where}".strip())


@dataclass(frozen=True)
class At:
    given: Given

    def answer(self, expression: Expression) -> Answers[fmpq | Algebraic]:
        """Only the long run can be irrational."""
        values = point_of(expression, self.given)
        try:
            if has_long_run(expression):
                limits = ExactLimits(expression, values)
                return Answers(limits.numbers(expression), limits, values_text(values))
            evaluator = exact(values)
            return Answers(expression.evaluate(evaluator), evaluator, values_text(values))
        except ZeroDivisionError:
            raise division_by_zero(values_text(values)) from None


@dataclass(frozen=True)
class Enclose:
    given: Given
    digits: object

    def answer(self, expression: Expression) -> Answers[Enclosure]:
        values, digits = point_of(expression, self.given), precision.digit_count(self.digits)
        bits, doublings, failed = precision.bits_needed(expression, digits), 0, set[str]()
        while doublings <= DOUBLINGS:
            evaluator = cheapest(expression, values, bits, failed)
            try:
                with precision.working_precision(evaluator.bits):
                    balls = expression.evaluate(evaluator)
                found = [precision.enclosure(ball, digits) for ball in balls]
                return Answers(narrowed(found, expression), evaluator, values_text(values))
            except ZeroDivisionError:
                raise division_by_zero(values_text(values)) from None
            except OutOfRange:
                failed.add(evaluator.name)
            except Imprecise as failure:
                doublings += not isinstance(failure, precision.TooWide)
                bits = precision.next_precision(evaluator.bits, failure)
        try:
            return enclosing(At(self.given).answer(expression), digits)
        except (TooLarge, NoExactForm):
            raise Undecided(
                "a divisor could not be told from zero, and its exact value is out of reach"
            ) from None


@dataclass(frozen=True)
class Accumulation:
    """Bounds on liminf and limsup. They are as wide as they must be."""

    given: Given
    digits: object

    def answer(self, expression: Expression) -> Answers[Enclosure]:
        with suppress(Undecided):
            return Enclose(self.given, self.digits).answer(expression)
        values, digits = point_of(expression, self.given), precision.digit_count(self.digits)
        bits = precision.bits_for(expression, digits)
        evaluator = BallEvaluator(values, bits, accumulating=True)
        try:
            with precision.working_precision(bits):
                ends = [endpoints(ball, bits) for ball in expression.evaluate(evaluator)]
        except (Imprecise, ZeroDivisionError):
            raise Undecided("a divisor may tend to zero, so there are no bounds") from None
        found = narrowed([Enclosure(*x, digits + 1) for x in ends], expression)
        return Answers(found, evaluator, values_text(values))


def narrowed(found: Sequence[Kind], expression: Expression) -> list[Kind | Enclosure]:
    """The enclosures among the answers, kept within what each root can be."""
    return [
        x.between(*known.narrowed(*x.ends)) if isinstance(x, Enclosure) else x
        for x, known in zip(found, ranges(expression))
    ]


def enclosing(answers: Answers[fmpq | Algebraic], digits: int) -> Answers[Enclosure]:
    def enclosure(number: fmpq | Algebraic) -> Enclosure:
        if isinstance(number, fmpq):
            return precision.enclosure(number, digits)
        number.narrow(fmpq(1, 10) ** (digits + 1))
        return Enclosure(number.low, number.high, digits + 1)

    found = [*map(enclosure, answers.values)]
    return Answers(found, answers.evaluator, answers.question)


@dataclass(frozen=True)
class Formula:
    given: Given

    def answer(self, expression: Expression) -> Answers[Piecewise]:
        values = assignment(expression.box, *self.given)
        evaluator = FormulaEvaluator(Formulas(values, expression.box))
        try:
            return Answers(expression.evaluate(evaluator), evaluator, values_text(values))
        except ZeroDivisionError:
            raise division_by_zero("on a whole interval") from None
