"""The requests `at`, `enclose`, `accumulation` and `formula`, each of which picks an evaluator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from flint import arb, fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief
from symudrl.evaluation import costs, late_iterates, long_run, precision
from symudrl.evaluation.evaluators import BallEvaluator, FormulaEvaluator, OnlyEnclosed, exact
from symudrl.evaluation.exact_limits import ExactLimits, NoExactForm
from symudrl.evaluation.expression import Expression, Leaves, Node, Position, Source, has_long_run
from symudrl.evaluation.forms import ranges
from symudrl.evaluation.pieces import Pieces, has_pieces
from symudrl.numbers import assignments
from symudrl.numbers.assignments import assignment
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.arrays import OutOfRange
from symudrl.numbers.systems.balls import endpoints
from symudrl.numbers.systems.base import Imprecise, require_number
from symudrl.numbers.systems.bounded import Bounded
from symudrl.numbers.systems.piecewise import Formulas, Piecewise
from symudrl.results.enclosure import Enclosure
from symudrl.results.vectors import Enclosures
from symudrl.runtime.sequences import mapped

Assigned = Sequence[assignments.Given]
Answer = TypeVar("Answer", covariant=True)
Kind = TypeVar("Kind")

# Doublings of the precision before a divisor that may be zero is computed exactly.
DOUBLINGS = 4


class Marking(Protocol):
    """An evaluator that can say which entries of a policy the uniform fallback gave."""

    def fallbacks(self, source: Source, positions: Sequence[Position]) -> list[bool]: ...


@dataclass(frozen=True)
class Answers(Generic[Answer]):
    """An answer for each root, the evaluator that gave them, and a phrase for the question."""

    values: Sequence[Answer]
    evaluator: Marking
    question: str

    def fallbacks(self, expression: Expression) -> list[bool]:
        """Say for each root whether it is a policy's entry that the uniform fallback gave."""
        if isinstance(expression, Leaves):
            if expression.source.kind != "policy":
                return [False] * len(expression.positions)
            return self.evaluator.fallbacks(expression.source, expression.positions)
        marked: dict[Node, bool] = {}
        for source, nodes in expression.sources.items():
            if source.kind == "policy":
                marks = self.evaluator.fallbacks(source, [node.position for node in nodes])
                marked.update(zip(nodes, marks))
        return [marked.get(root, False) for root in expression.roots]


class Request(Protocol[Answer]):
    @property
    def given(self) -> Assigned: ...

    def answer(self, expression: Expression) -> Answers[Answer]: ...


def point_of(expression: Expression, given: Assigned) -> Values:
    """Read the values, and require a number for every parameter that occurs."""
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


@contextmanager
def defined(where: str) -> Iterator[None]:
    """Report a division by zero within as `Undefined`."""
    try:
        yield
    except ZeroDivisionError:
        raise division_by_zero(where) from None


@contextmanager
def long_run_advice(expression: Expression) -> Iterator[None]:
    """Let a refusal of the long run name what can answer. Some options rule out the tubes."""
    try:
        yield
    except OnlyEnclosed as refusal:
        if not has_long_run(expression):
            # It comes from an inner question, which has given its advice.
            raise
        orbits = (x for x in expression.sources if x.n is not None)
        if not any(x.iterates.algorithm.beyond_one_map for x in orbits):
            refusal.cause += ", `prove` on a range of one parameter, or `limit` with `digits`"
        refusal.cause += ". Formulas need eUDRL at horizon 1, in one parameter"
        raise


@contextmanager
def _cycle_advice(expression: Expression, values: Values) -> Iterator[None]:
    """Let a refusal on a cycle say that there is no limit, if two phases are shown to differ."""
    try:
        yield
    except long_run.OnACycle as refusal:
        # Otherwise it comes from an inner question, which has said what it could.
        if has_long_run(expression):
            with suppress(Refusal, Undefined):
                _compare_phases(expression, values, refusal)
        raise


def _compare_phases(expression: Expression, values: Values, refusal: long_run.OnACycle) -> None:
    if len(phases := long_run.phases(expression, values)) == 1:
        refusal.conclude("its points are only enclosed", "Ask `enclose`")
        return
    by_root = zip(*(Accumulation([values], 40).answer(phase).values for phase in phases))
    if any(x.is_apart_from(first) for first, *others in by_root for x in others):
        is_one = len(expression.roots) == 1
        advice = refusal.by_phase(len(phases), "its" if is_one else "each one's")
        if any(source.period > 1 for source in expression.sources):
            advice = f"Give each term one phase, as in `at_phase(j, {refusal.period})`"
        what = "the quantity" if is_one else "one of the quantities"
        refusal.conclude(f"{what} has no limit", advice)


@dataclass(frozen=True)
class At:
    given: Assigned

    def answer(self, expression: Expression) -> Answers[fmpq | Algebraic]:
        """Compute exact values at a point. They are fractions, except perhaps at n = ∞."""
        values = point_of(expression, self.given)
        with defined(where := values_text(values)), _cycle_advice(expression, values):
            if has_long_run(expression):
                limits = ExactLimits(expression, values)
                return Answers(limits.numbers(expression), limits, where)
            evaluator = exact(values)
            return Answers(expression.evaluate(evaluator), evaluator, where)


@dataclass(frozen=True)
class Enclose:
    given: Assigned
    digits: object

    def answer(self, expression: Expression) -> Answers[Enclosure]:
        """Try the midpoints of a long orbit, balls at rising precision, and then exact values."""
        values, digits = point_of(expression, self.given), precision.digit_count(self.digits)
        where = values_text(values)
        if late := late_iterates.if_cheaper(expression, values, digits):
            with suppress(Imprecise), precision.working_precision(late.bits), defined(where):
                return Answers(_enclosures(expression, late, digits), late, where)
        bits, failed = precision.bits_needed(expression, digits), set[str]()
        for attempt in precision.attempts(bits, doublings=DOUBLINGS):
            evaluator = costs.cheapest(expression, values, attempt.bits, failed)
            with attempt.running(evaluator.bits), defined(where), _cycle_advice(expression, values):
                try:
                    return Answers(_enclosures(expression, evaluator, digits), evaluator, where)
                except OutOfRange:
                    failed.add(evaluator.name)
        try:
            exactly = At(self.given).answer(expression)
            bounds = [precision.enclosure(number, digits) for number in exactly.values]
        except (TooLarge, NoExactForm, long_run.OnACycle):
            raise Undecided(
                "a divisor could not be told from zero, and its exact value is out of reach"
            ) from None
        return Answers(bounds, exactly.evaluator, exactly.question)


def _enclosures(
    expression: Expression, evaluator: BallEvaluator, digits: int
) -> Sequence[Enclosure]:
    """Enclose each root, or raise `TooWide`. Those of a table are checked now, and made later."""
    if not isinstance(expression, Leaves):
        balls = expression.evaluate(evaluator)
        return narrowed([precision.enclosure(ball, digits) for ball in balls], expression)
    vector = evaluator.vector(expression.source, expression.positions)
    if isinstance(vector, Bounded):
        enclosures = Enclosures(vector, digits, expression.source.is_probability)
        if missing := enclosures.missing_bits():
            raise precision.TooWide(missing)
        return enclosures
    (extent,) = ranges(Expression(expression.roots[:1]))

    def enclosure(ball: arb) -> Enclosure:
        bounds = precision.enclosure(ball, digits)
        return bounds.between(*extent.narrowed(*bounds.ends))

    # Rounding adds little more than a fifth of the allowed width, so only wider balls can fail.
    safe = arb(fmpq(1, 3 * 10**digits))
    for ball in vector:
        if not (ball.is_finite() and ball.rad() < safe):
            enclosure(ball)
    return mapped(enclosure, vector)


@dataclass(frozen=True)
class Accumulation:
    """A request for an interval that holds liminf and limsup, whether or not they are equal."""

    given: Assigned
    digits: object

    def answer(self, expression: Expression) -> Answers[Enclosure]:
        with suppress(Undecided):
            return Enclose(self.given, self.digits).answer(expression)
        values, digits = point_of(expression, self.given), precision.digit_count(self.digits)
        if len(phases := long_run.phases(expression, values)) > 1:
            by_phase = [self.answer(phase) for phase in phases]
            hulls = [
                x[0].between(min(y.ends[0] for y in x), max(y.ends[1] for y in x))
                for x in zip(*(answers.values for answers in by_phase))
            ]
            return Answers(hulls, by_phase[0].evaluator, values_text(values))
        bits = precision.bits_for(expression, digits)
        evaluator = BallEvaluator(values, bits, accumulating=True)
        try:
            with precision.working_precision(bits):
                ends = [endpoints(ball, bits) for ball in expression.evaluate(evaluator)]
        except (Imprecise, ZeroDivisionError):
            raise Undecided("a divisor may tend to zero, so there are no bounds") from None
        bounds = narrowed([Enclosure(*x, digits + 1) for x in ends], expression)
        return Answers(bounds, evaluator, values_text(values))


def narrowed(answers: Sequence[Kind], expression: Expression) -> list[Kind | Enclosure]:
    """Cut each enclosure among the answers to the range that the form of its root allows."""
    return [
        x.between(*known.narrowed(*x.ends)) if isinstance(x, Enclosure) else x
        for x, known in zip(answers, ranges(expression))
    ]


@dataclass(frozen=True)
class Formula:
    given: Assigned

    def answer(self, expression: Expression) -> Answers[Piecewise]:
        values = assignment(expression.box, *self.given)
        evaluator = FormulaEvaluator(Formulas(values, expression.box))
        with defined("on a whole interval"), long_run_advice(expression):
            if has_pieces(expression, values):
                formulas = Pieces(expression, values).formulas()
            else:
                formulas = expression.evaluate(evaluator)
        return Answers(formulas, evaluator, values_text(values))
