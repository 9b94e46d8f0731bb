"""The exact signs of quantities: at a point, and everywhere on an interval."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from flint import fmpz_poly

from symudrl.errors import Refusal, TooLarge, Undecided, place
from symudrl.evaluation.evaluators import FieldEvaluator, exact
from symudrl.evaluation.exclusions import exclusions
from symudrl.evaluation.expression import Expression, has_long_run
from symudrl.evaluation.pieces import Pieces, has_pieces
from symudrl.evaluation.requests import At, Enclose, Formula, Undefined, defined
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import dense
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import roots_in, sign
from symudrl.numbers.systems.algebraics import Algebraics
from symudrl.results.regions import Span, number_text
from symudrl.runtime.budget import meter, metered

# The share of the budget for a first exact attempt, before balls are tried.
GLANCE = 0.005


def is_small(expression: Expression, values: Values) -> bool:
    """Say whether exact values at this point take at most the share GLANCE of the budget."""
    try:
        with metered(GLANCE * meter().budget):
            expression.evaluate(exact(values))
    except TooLarge:
        return False
    except ZeroDivisionError:
        pass
    return True


def signs_at(expression: Expression, values: Values) -> Sequence[int | None]:
    """Return the sign of each root at a point, or None for one that divides by zero."""
    try:
        return _signs(expression, values)
    except Undefined:
        if len(expression.roots) == 1:
            return [None]
    return [signs_at(Expression([root], expression.box), values)[0] for root in expression.roots]


def _signs(expression: Expression, values: Values) -> list[int]:
    """Try cheap exact values, then enclosures, and then exact values, which alone can show a 0."""
    is_long_run = has_long_run(expression)
    if not is_long_run:
        with suppress(TooLarge), metered(GLANCE * meter().budget):
            return _exact_signs(expression, values)
    # Doubles reach six digits, and most sides differ by more.
    for digits in (20, 100, 500) if is_long_run else (6, 20, 100, 500):
        enclosures = Enclose([values], digits).answer(expression).values
        signs = [{sign(end) for end in enclosure.ends} for enclosure in enclosures]
        if all(len(possible) == 1 for possible in signs):
            return [possible.pop() for possible in signs]
        if is_long_run and digits == 20:
            with suppress(Refusal):
                return _exact_signs(expression, values)
    if not is_long_run:
        with suppress(TooLarge):
            return _exact_signs(expression, values)
    raise Undecided("the two sides agree to 500 digits, and their exact values are out of reach")


def _exact_signs(expression: Expression, values: Values) -> list[int]:
    return [
        x.sign_of(fmpz_poly([0, 1])) if isinstance(x, Algebraic) else sign(x)
        for x in At([values]).answer(expression).values
    ]


def at_point(values: Values, name: str, point: Algebraic) -> dict[str, RationalFunction]:
    """Fix the free parameter at a rational point, also within the other values."""
    fixed = {name: RationalFunction.constant(point.low)}
    return {other: value.substitute(fixed) for other, value in values.items()} | fixed


def sign_there(expression: Expression, values: Values, name: str, point: Algebraic) -> int | None:
    """Run the recursion at this very point for the sign, or None if it divides by zero."""
    try:
        if point.is_rational:
            return sign(expression.evaluate(exact(at_point(values, name, point)))[0])
        field = Algebraics(values, point)
        return field.sign(expression.evaluate(FieldEvaluator(field, ("algebraic", str(point))))[0])
    except ZeroDivisionError:
        return None


def cut(span: Span, points: list[Algebraic]) -> Iterator[Span]:
    """Cut the span at the points, into points and open intervals in order."""
    cuts = sorted({span.low, span.high, *(point for point in points if point in span)})
    for left, right in pairwise(cuts):
        if left in span:
            yield Span(left, left)
        yield Span(left, right, False, False)
    if span.has_high:
        yield Span(span.high, span.high)


def sign_chart(
    expression: Expression, values: Values, name: str, span: Span
) -> Iterator[tuple[Span, int | None]]:
    """Yield each cell of the span with the sign of one quantity there, or None at a pole."""
    if has_pieces(expression, values):
        with defined("on a whole interval"):
            yield from Pieces(expression, values).chart(
                span, lambda point: signs_at(expression, at_point(values, name, point))[0]
            )
        return
    (formula,) = Formula([values]).answer(expression).values
    excluded = exclusions(expression, [values]).points
    within = Box({name: (span.low.low, span.high.high)})
    zeros = [x for p in formula.pieces if not p.is_zero() for x in roots_in(p.numerator, within)]
    for cell in cut(span, [*excluded, *formula.breaks, *zeros]):
        point = cell.sample()
        if point in excluded:
            with place(f"at {name} = {number_text(point)}"):
                there = sign_there(expression, values, name, point)
            yield cell, there
        else:
            piece = formula.right_of(point)
            top, bottom = dense(piece.numerator), dense(piece.denominator)
            yield cell, point.sign_of(top) * point.sign_of(bottom)
