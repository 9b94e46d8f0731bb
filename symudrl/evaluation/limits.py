"""The questions that are asked close to a point: one-sided limits and series.

The recursion runs in germs with just the terms that are asked for. If the leading terms cancel, as
in (J_2 − 9/19)/α, it runs again with spare terms, and at last with the whole formula. With `digits`
the coefficients are balls at first, and exact only if balls cannot tell a term from zero.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from flint import arb, fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief, brief_repr, place
from symudrl.evaluation import costs, precision
from symudrl.evaluation.evaluators import FormulaEvaluator, OnlyEnclosed, free_names
from symudrl.evaluation.expression import Expression, Question, has_long_run
from symudrl.evaluation.germs import (
    COMMON_LIMIT,
    InfinitesimalEvaluator,
    LeadingEvaluator,
    NoCommonLimit,
    SeriesEvaluator,
    germs,
)
from symudrl.evaluation.pieces import Pieces, Terms, has_pieces
from symudrl.evaluation.requests import (
    Answer,
    Answers,
    Assigned,
    At,
    Enclose,
    Kind,
    defined,
    narrowed,
    values_text,
)
from symudrl.numbers.assignments import read_values, require_defined, resolved
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import require_between
from symudrl.numbers.systems.arrays import MOST_LIMBS, OutOfRange
from symudrl.numbers.systems.balls import Balls
from symudrl.numbers.systems.base import Imprecise, System, require_number
from symudrl.numbers.systems.germs import Approach, C, Functions, Germ, Germs, NearbyFormulas
from symudrl.numbers.systems.rationals import Rationals
from symudrl.results.conversion import Expansion, Infinite
from symudrl.results.enclosure import Enclosure
from symudrl.runtime.budget import metered, require_within

SIDES = {"+": 1, "right": 1, "above": 1, "1": 1, "-": -1, "left": -1, "below": -1, "-1": -1}
# Terms beyond those asked for, tried in turn when a difference cancels.
SPARE_TERMS = (0, 1, 3, 7)
HIGHEST_ORDER = 200
_FIRST_TERM = "of the long run's series only the first term is known; ask `enclose` at a point"


@dataclass(frozen=True)
class LimitPath:
    """The way to a limit: one parameter moves, and the others have `values` or stay `free`."""

    approach: Approach
    values: Values
    free: Box

    def __str__(self) -> str:
        free = f"for every {self.free}, ends excluded" if self.free else ""
        parts = f"as {self.approach}", values_text(self.values, "with"), free
        return ", ".join(filter(None, parts))

    def germs(self, length: int, base: System[C]) -> Germs[C]:
        return Germs(self.values, self.approach, length, base, self.free)


SeriesTerm = fmpq | RationalFunction | Enclosure


def _term(coefficient: fmpq | arb | RationalFunction, digits: int | None) -> SeriesTerm:
    if digits is None or isinstance(coefficient, RationalFunction):
        assert not isinstance(coefficient, arb)
        return coefficient
    return precision.enclosure(coefficient, digits)


class GermReader(Protocol[Answer]):
    """Takes from a germ what a question asks for: its limit, or its first terms."""

    def __call__(self, germ: Germ[C], digits: int | None) -> Answer: ...


def _limit(germ: Germ[C], digits: int | None) -> SeriesTerm | Infinite:
    return Infinite(germ.germs.sign(germ)) if germ.order < 0 else _term(germ.coefficient(0), digits)


TermsReader = Callable[[Terms, LimitPath, int | None], Kind]


def _number(term: Algebraic | int, digits: int | None) -> SeriesTerm | Infinite | Algebraic:
    if isinstance(term, int):
        return Infinite(term)
    number = term.low if term.is_rational else term
    return number if digits is None else precision.enclosure(number, digits)


def _first_term(
    terms: Terms, _: LimitPath, digits: int | None
) -> SeriesTerm | Infinite | Algebraic:
    return _number(terms[0], digits)


@dataclass(frozen=True)
class Nearby:
    """A question that is asked along a path."""

    given: Assigned
    parameter: object = None
    point: object = None
    side: object = None
    digits: object = None

    def _near(self, expression: Expression, terms: int, read: GermReader[Kind]) -> Answers[Kind]:
        path = self.path(expression)
        digits = None if self.digits is None else precision.digit_count(self.digits)
        if digits is not None and path.free:
            require_number(RationalFunction.variable(next(iter(path.free))))
        with defined(f"all the way {path}"):
            if digits is not None and (answers := _enclosed(expression, path, terms, digits, read)):
                return answers
            if path.free:
                return _exactly(expression, path, terms, digits, read, Functions({}))
            return _exactly(expression, path, terms, digits, read, Rationals({}))

    def _by_pieces_or(
        self,
        otherwise: Callable[[], Answers[Kind]],
        expression: Expression,
        order: int,
        read: TermsReader[Kind],
    ) -> Answers[Kind]:
        """Read a long run at horizon 1 off its series, and answer `otherwise` if there is none."""
        path = self.path(expression)
        if path.free or not has_pieces(expression, path.values):
            return otherwise()
        digits = None if self.digits is None else precision.digit_count(self.digits)
        try:
            with metered(), defined(f"all the way {path}"):
                evaluator, series = Pieces(expression, path.values).series(path.approach, order)
            return Answers([read(terms, path, digits) for terms in series], evaluator, str(path))
        except Refusal:
            with suppress(Refusal):
                return otherwise()
            raise

    def path(self, expression: Expression) -> LimitPath:
        box = expression.box
        values = read_values(box, *self.given)
        name = self._moving_name(expression, values)
        point = self.point
        if name in values:
            if point is not None:
                raise InputError(f"{name} is given both a value and a point to approach")
            point = values.pop(name)
        with place(name):
            approach = self._approach(name, fmpq(0) if point is None else to_rational(point), box)
        written, values = values, resolved(values)
        for other, value in values.items():
            with place(other):
                _require_inside(value, other, approach, box)
                if {*written[other].names} - {name, *values}:
                    require_defined(written[other], values, box)
        free = [x for x in free_names(expression.names, values) if x != name]
        return LimitPath(approach, values, Box({x: box[x] for x in free}))

    def _moving_name(self, expression: Expression, values: Values) -> str:
        box = expression.box
        if self.parameter is not None:
            return box.name(self.parameter)
        candidates = sorted(expression.names or box)
        name = candidates[0] if len(candidates) == 1 else "alpha"
        others = [x for x in free_names(expression.names, values) if x != name]
        if name not in candidates or (name in values and others):
            example = (others or candidates or ["alpha"])[0]
            raise InputError(
                f'say which parameter moves, as in parameter="{example}" or --parameter {example}'
            )
        return name

    def _approach(self, name: str, point: fmpq, box: Box) -> Approach:
        low, high = box[name]
        if self.side is None:
            side = -1 if point == high else 1
        elif (side := SIDES.get(str(self.side).strip().lower().replace("−", "-"), 0)) == 0:
            raise InputError(f'the side is "+" or "-", not {brief_repr(self.side)}')
        approach = Approach(name, point, side)
        if not (low <= point < high if side > 0 else low < point <= high):
            raise InputError(f"{brief(approach)} lies outside [{low}, {high}]")
        return approach


@dataclass(frozen=True)
class Limit(Nearby):
    def answer(self, expression: Expression) -> Answers[SeriesTerm | Infinite | Algebraic]:
        if not expression.box and self.parameter is None and self.point is None:
            constant = At(self.given) if self.digits is None else Enclose(self.given, self.digits)
            return constant.answer(expression)
        answers = self._by_pieces_or(lambda: self._by_germs(expression), expression, 0, _first_term)
        if self.digits is None:
            return answers
        return replace(answers, values=narrowed(answers.values, expression))

    def _by_germs(self, expression: Expression) -> Answers[SeriesTerm | Infinite | Algebraic]:
        try:
            answers = self._near(expression, 1, _limit)
        except OnlyEnclosed as refusal:
            if self.digits is None:
                raise NoCommonLimit(f"{refusal}, or `limit` with `digits`") from None
            return _by_tubes(expression, self.path(expression), precision.digit_count(self.digits))
        if has_long_run(expression):
            answers = replace(answers, question=f"{answers.question}: {COMMON_LIMIT}")
        return answers


@dataclass(frozen=True)
class Series(Nearby):
    order: object = 3

    def answer(self, expression: Expression) -> Answers[Expansion]:
        order = to_count(self.order, "the order", 1)
        require_within(order, HIGHEST_ORDER, "terms")
        if not expression.box:
            raise InputError("there is no parameter to expand in")

        def expansion(germ: Germ[C], digits: int | None) -> Expansion:
            approach, coefficients = germ.germs.approach, {}
            for k in range(min(germ.order, 0), order):
                signed = -germ if k % 2 and approach.side < 0 else germ
                coefficients[k] = _term(signed.coefficient(k), digits)
            return Expansion(approach, coefficients, order)

        def of_terms(terms: Terms, path: LimitPath, digits: int | None) -> Expansion:
            coefficients: dict[int, SeriesTerm] = {}
            for k, term in terms.items():
                if isinstance(number := _number(term, digits), Infinite):
                    raise Undecided(
                        f"the long run has no power series of this order {path}, as it goes with "
                        "a root of the distance; ask for a lower order, or for the `limit`"
                    )
                if k < order:
                    if isinstance(number, Algebraic):
                        raise Undecided("the series has irrational terms; ask with `digits`")
                    coefficients[k] = number
            return Expansion(path.approach, coefficients, order)

        by_germs = partial(self._near, expression, order, expansion)
        return self._by_pieces_or(by_germs, expression, order, of_terms)


def _require_inside(value: RationalFunction, name: str, approach: Approach, box: Box) -> None:
    """Require a parameter's value to lie in its range, at least close to the point approached."""
    low, high = box[name]
    if value.names != (approach.name,):
        require_between(value, low, high, box)
        return
    nearby = NearbyFormulas({}, approach, Box())
    margins = value - RationalFunction.constant(low), RationalFunction.constant(high) - value
    if min(map(nearby.sign, margins)) < 0:
        raise InputError(f"{brief(value)} lies outside [{low}, {high}] as {approach}")


def _enclosed(
    expression: Expression, path: LimitPath, terms: int, digits: int, read: GermReader[Kind]
) -> Answers[Kind] | None:
    """Answer in balls, or return None if the leading terms still cancel with some spare ones."""
    failed = {"doubles"}
    for attempt in precision.attempts(precision.bits_for(expression, digits), doublings=2):
        length = terms + SPARE_TERMS[attempt.doublings]
        evaluator = _cheapest(expression, path, length, attempt.bits, failed)
        with attempt.running(evaluator.bits):
            try:
                answers = [read(germ, digits) for germ in expression.evaluate(evaluator)]
                return Answers(answers, evaluator, str(path))
            except OutOfRange:
                failed.add("limbs")
    return None


def _by_tubes(
    expression: Expression, path: LimitPath, digits: int
) -> Answers[SeriesTerm | Infinite]:
    """Enclose limits of the long run by the fixed points at the ends of tubes, or refuse."""
    # NumPy is slow to import.
    from symudrl.evaluation.tube_limits import TubeEvaluator, ends_of_tubes

    with defined(f"all the way {path}"):
        ends = ends_of_tubes(expression, path.values, path.approach)
        bits = precision.bits_for(expression, digits)
        for attempt in precision.attempts(bits, precision.MOST_ATTEMPTS, doublings=2):
            field = path.germs(1 + SPARE_TERMS[attempt.doublings], Balls({}, attempt.bits))
            with attempt.running():
                evaluator = TubeEvaluator(field, attempt.bits, ends)
                limits = [_limit(germ, digits) for germ in expression.evaluate(evaluator)]
                return Answers(limits, evaluator, str(path))
    raise NoCommonLimit(f"a leading term cannot be told from 0, and {_FIRST_TERM}")


def _cheapest(
    expression: Expression, path: LimitPath, length: int, bits: int, failed: Collection[str]
) -> InfinitesimalEvaluator | SeriesEvaluator[arb] | LeadingEvaluator[arb]:
    """Choose limbs for leading terms wherever a value would be computed in them, and else Arb."""
    field = path.germs(length, Balls({}, bits))
    if length == 1:
        overhead = field.weight - field.base.weight
        chosen = costs.cheapest(expression, path.values, bits, failed, overhead)
        if isinstance(chosen, costs.LimbsEvaluator):
            like = InfinitesimalEvaluator(field, 64)
            bits = min(costs.reusing(expression, chosen.bits, like), 64 * MOST_LIMBS)
            return InfinitesimalEvaluator(path.germs(1, Balls({}, bits)), bits)
    bits = costs.reusing(expression, bits, like=germs(field))
    return germs(path.germs(length, Balls({}, bits)), bits)


def _exactly(
    expression: Expression,
    path: LimitPath,
    terms: int,
    digits: int | None,
    read: GermReader[Kind],
    base: System[C],
) -> Answers[Kind]:
    """Answer with exact coefficients: from more terms while they cancel, then from the formula."""
    cancels = digits is not None
    try:
        for spare in SPARE_TERMS:
            evaluator = germs(path.germs(terms + spare, base))
            try:
                answers = [read(germ, digits) for germ in expression.evaluate(evaluator)]
                return Answers(answers, evaluator, str(path))
            except Imprecise:
                cancels = True
        whole = FormulaEvaluator(NearbyFormulas(path.values, path.approach, path.free))
        answers = []
        for function in expression.evaluate(whole):
            pole = min(path.approach.expand(function)[1])
            answers.append(read(path.germs(terms + pole, base).embed(function), digits))
        return Answers(answers, whole, str(path))
    except TooLarge as error:
        if not cancels or isinstance(error, NoCommonLimit):
            raise
        if isinstance(error, OnlyEnclosed):
            raise NoCommonLimit(_FIRST_TERM) from None
        raise Undecided(
            f"the leading terms cancel, and further ones cost too much: {error}"
        ) from None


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
