"""The questions that are asked close to a point: one-sided limits and series.

The first of these methods that applies gives the answer.

1. The long run of eUDRL at horizon 1 is read off its *piece* beside the point.
2. With `digits`, the recursion runs in germs whose coefficients are balls.
3. It runs in exact germs, also where balls could not tell a term from zero.
4. The whole formula is expanded.
5. With `digits`, a limit of the long run is the fixed point at the end of a *tube*.

Germs have just the terms that are asked for. If the leading ones cancel, as in (J_2 − 9/19)/α, the
recursion runs again with spare terms.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, Protocol

from flint import arb, fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief
from symudrl.evaluation import costs, precision
from symudrl.evaluation.evaluators import FormulaEvaluator, OnlyEnclosed
from symudrl.evaluation.expression import Evaluator, Expression, Question, has_long_run
from symudrl.evaluation.germs import COMMON_LIMIT, InfinitesimalEvaluator, germs
from symudrl.evaluation.paths import Nearby
from symudrl.evaluation.pieces import Pieces, Terms, has_pieces
from symudrl.evaluation.requests import (
    Answers,
    At,
    Enclose,
    Kind,
    Marking,
    defined,
    long_run_advice,
    narrowed,
    values_text,
)
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_count
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.arrays import OutOfRange, limbs_for
from symudrl.numbers.systems.balls import Balls
from symudrl.numbers.systems.base import Imprecise, System, require_number
from symudrl.numbers.systems.germs import C, Functions, Germ, NearbyFormulas
from symudrl.numbers.systems.rationals import Rationals
from symudrl.results.conversion import Expansion, Infinite
from symudrl.results.enclosure import Enclosure, digit_count
from symudrl.runtime.budget import metered, require_within

# Terms beyond those asked for, tried in turn when a difference cancels.
SPARE_TERMS = (0, 1, 3, 7)
HIGHEST_ORDER = 200
_FIRST_TERM = "of the long run's series only the first term is known"

SeriesTerm = fmpq | RationalFunction | Enclosure
LimitValue = SeriesTerm | Infinite | Algebraic


class _InGerms(Evaluator[Germ[C]], Marking, Protocol[C]):
    """An evaluator in germs, whichever system its orbits run in."""

    bits: int


@dataclass(frozen=True)
class Limit(Nearby):
    def answer(self, expression: Expression) -> Answers[LimitValue]:
        if not expression.box and self.parameter is None and self.point is None:
            constant = At(self.given) if self.digits is None else Enclose(self.given, self.digits)
            return constant.answer(expression)
        answers = _LimitMethods(self, expression, 0).answer()
        if self.digits is None:
            return answers
        return replace(answers, values=narrowed(answers.values, expression))


@dataclass(frozen=True)
class Series(Nearby):
    order: object = 3

    def answer(self, expression: Expression) -> Answers[Expansion]:
        order = to_count(self.order, "the order", 1)
        require_within(order, HIGHEST_ORDER, "terms")
        if not expression.box:
            raise InputError("there is no parameter to expand in")
        return _SeriesMethods(self, expression, order).answer()


class _Methods(ABC, Generic[Kind]):
    """The methods for a series of this `order`, or for a limit if that is 0."""

    def __init__(self, request: Nearby, expression: Expression, order: int) -> None:
        self.expression, self.path = expression, request.path(expression)
        self.digits = None if request.digits is None else digit_count(request.digits)
        self.order, self.terms = order, max(1, order)

    @abstractmethod
    def of_germ(self, germ: Germ[C]) -> Kind: ...

    @abstractmethod
    def of_piece(self, terms: Terms) -> Kind: ...

    def answer(self) -> Answers[Kind]:
        expression, path = self.expression, self.path
        with defined(f"all the way {path}"):
            if path.free or not has_pieces(expression, path.values):
                return self.without_pieces()
            try:
                with metered():
                    pieces = Pieces(expression, path.values)
                    evaluator, series = pieces.series(path.approach, self.order)
                return Answers([*map(self.of_piece, series)], evaluator, str(path))
            except Refusal:
                with suppress(Refusal):
                    return self.without_pieces()
                raise

    def without_pieces(self) -> Answers[Kind]:
        free = self.path.free
        if self.digits is not None and free:
            require_number(RationalFunction.variable(next(iter(free))))
        with long_run_advice(self.expression):
            if self.digits is not None and (answers := self._in_balls(self.digits)):
                return answers
            return self._exactly(Functions({})) if free else self._exactly(Rationals({}))

    def read(self, evaluator: _InGerms[C]) -> Answers[Kind]:
        answers = [*map(self.of_germ, self.expression.evaluate(evaluator))]
        return Answers(answers, evaluator, str(self.path))

    def _in_balls(self, digits: int) -> Answers[Kind] | None:
        """Return None if the leading terms still cancel with some spare ones."""
        # The exponent of a double has no room for the order of a term.
        failed = {"doubles"}
        for attempt in precision.attempts(precision.bits_for(self.expression, digits), doublings=2):
            length = self.terms + SPARE_TERMS[attempt.doublings]
            evaluator = self._cheapest(length, attempt.bits, failed)
            with attempt.running(evaluator.bits):
                try:
                    return self.read(evaluator)
                except OutOfRange:
                    failed.add("limbs")
        return None

    def _cheapest(self, length: int, bits: int, failed: set[str]) -> _InGerms[arb]:
        """Choose limbs for leading terms wherever a value would be computed in them, else Arb."""
        expression, path = self.expression, self.path
        field = path.germs(length, Balls({}, bits))
        if length == 1:
            overhead = field.weight - field.base.weight
            chosen = costs.cheapest(expression, path.values, bits, failed, overhead)
            if isinstance(chosen, costs.LimbsEvaluator):
                held = InfinitesimalEvaluator(field, 64).precision_held
                bits = 64 * limbs_for(costs.reusing(expression, chosen.bits, held))
                return InfinitesimalEvaluator(path.germs(1, Balls({}, bits)), bits)
        bits = costs.reusing(expression, bits, germs(field).precision_held)
        return germs(path.germs(length, Balls({}, bits)), bits)

    def _exactly(self, base: System[C]) -> Answers[Kind]:
        """Take more terms while they cancel, and then the whole formula."""
        # With digits, balls have failed already.
        path, cancels = self.path, self.digits is not None
        try:
            for spare in SPARE_TERMS:
                with suppress(Imprecise):
                    return self.read(germs(path.germs(self.terms + spare, base)))
                cancels = True
            if has_long_run(self.expression):
                raise OnlyEnclosed(_FIRST_TERM)
            whole = FormulaEvaluator(NearbyFormulas(path.values, path.approach, path.free))
            answers = []
            for function in self.expression.evaluate(whole):
                pole = min(path.approach.expand(function)[1])
                answers.append(self.of_germ(path.germs(self.terms + pole, base).embed(function)))
            return Answers(answers, whole, str(path))
        except TooLarge as error:
            if not cancels or isinstance(error, OnlyEnclosed):
                raise
            raise Undecided(
                f"the leading terms cancel, and further ones cost too much: {error}"
            ) from None

    def coefficient(self, germ: Germ[C], power: int) -> SeriesTerm:
        term = germ.coefficient(power)
        if self.digits is None or isinstance(term, RationalFunction):
            assert not isinstance(term, arb)
            return term
        return precision.enclosure(term, self.digits)

    def number(self, term: Algebraic) -> fmpq | Algebraic | Enclosure:
        number = term.low if term.is_rational else term
        return number if self.digits is None else precision.enclosure(number, self.digits)


class _LimitMethods(_Methods[LimitValue]):
    def of_germ(self, germ: Germ[C]) -> LimitValue:
        return Infinite(germ.germs.sign(germ)) if germ.order < 0 else self.coefficient(germ, 0)

    def of_piece(self, terms: Terms) -> LimitValue:
        return Infinite(term) if isinstance(term := terms[0], int) else self.number(term)

    def without_pieces(self) -> Answers[LimitValue]:
        try:
            answers = super().without_pieces()
        except OnlyEnclosed:
            if self.digits is None:
                raise
            return self._by_tubes(self.digits)
        if has_long_run(self.expression):
            answers = replace(answers, question=f"{answers.question}: {COMMON_LIMIT}")
        return answers

    def _by_tubes(self, digits: int) -> Answers[LimitValue]:
        # NumPy is slow to import.
        from symudrl.evaluation.tube_limits import TubeEvaluator, ends_of_tubes

        ends = ends_of_tubes(self.expression, self.path.values, self.path.approach)
        bits = precision.bits_for(self.expression, digits)
        for attempt in precision.attempts(bits, precision.MOST_ATTEMPTS, doublings=2):
            field = self.path.germs(1 + SPARE_TERMS[attempt.doublings], Balls({}, attempt.bits))
            with attempt.running():
                return self.read(TubeEvaluator(field, attempt.bits, ends))
        raise OnlyEnclosed(f"a leading term cannot be told from 0, and {_FIRST_TERM}")


class _SeriesMethods(_Methods[Expansion]):
    def of_germ(self, germ: Germ[C]) -> Expansion:
        # A germ is in powers of the distance, which from below is minus the series' variable.
        approach, coefficients = self.path.approach, {}
        for k in range(min(germ.order, 0), self.order):
            coefficients[k] = self.coefficient(-germ if k % 2 and approach.side < 0 else germ, k)
        return Expansion(approach, coefficients, self.order)

    def of_piece(self, terms: Terms) -> Expansion:
        coefficients: dict[int, SeriesTerm] = {}
        for k, term in terms.items():
            if isinstance(term, int):
                raise Undecided(
                    f"the long run has no power series of this order {self.path}, as it goes with "
                    "a root of the distance; ask for a lower order, or for the `limit`"
                )
            if k < self.order:
                if isinstance(number := self.number(term), Algebraic):
                    raise Undecided("the series has irrational terms; ask with `digits`")
                coefficients[k] = number
        return Expansion(self.path.approach, coefficients, self.order)


def request_of(question: Question) -> At | Limit:
    given = [dict(question.values)]
    return At(given) if question.path is None else Limit(given, *question.path)


class RationalQuestion(Question):
    """A question within a quantity, whose answers must be finite rational numbers."""

    def numbers(self, inner: Expression) -> list[fmpq]:
        if isinstance(request := request_of(self), Limit) and inner.box:
            # Such a limit leaves out the ends of the other ranges, and a constant cannot.
            for name in request.path(inner).free:
                raise InputError(f'in_limit needs a value for {name}, as in {name}="1/10"')
        return [*map(self._rational, request.answer(inner).values)]

    def _rational(self, value: object) -> fmpq:
        if isinstance(value, RationalFunction) and not value.names:
            value = value.rational()
        if isinstance(value, Algebraic) and self.path:
            raise Undecided(f"in_limit needs a rational number, and the limit is {brief(value)}")
        if isinstance(value, Algebraic):
            raise Undecided(
                f"fixed_at needs a rational number, and the value {self} is the irrational "
                f"{brief(value)}; leave fixed_at out, and give the point to the question"
            )
        if not isinstance(value, fmpq):
            raise InputError(f"in_limit needs a finite number, and the limit is {brief(value)}")
        return value

    def __str__(self) -> str:
        return values_text(dict(self.values))
