"""Decide signs on a box: always in one parameter, and in several as far as subdivision reaches."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

from flint import fmpq, fmpz_mpoly

from symudrl.errors import InputError, TooLarge, Undecided, brief
from symudrl.numbers.bernstein import failing_corner
from symudrl.numbers.box import Box, Point, as_values
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.polynomials import dense, factors_of, polynomial_text, variables
from symudrl.numbers.roots import Algebraic, rational_between, real_roots
from symudrl.runtime.budget import RAISE_IT, meter, metered

ANY_SIGN = frozenset([-1, 0, 1])


def sign(value: fmpq) -> int:
    return (value > 0) - (value < 0)


def _point_text(point: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {brief(value)}" for name, value in point.items())


def value_at(function: RationalFunction, point: Point) -> fmpq:
    return function.substitute(as_values(point)).rational()


def roots_in(polynomial: fmpz_mpoly, box: Box) -> list[Algebraic]:
    """List the roots in the box of a non-zero polynomial in at most one parameter."""
    names = variables(polynomial)
    return real_roots(dense(polynomial), *box[names[0]]) if names else []


def nonlinear_names(function: RationalFunction) -> set[str]:
    """Give the parameters that occur in the denominator, or to a higher power than the first."""
    degrees = zip(function.numerator.context().names(), function.numerator.degrees())
    return {*variables(function.denominator), *(name for name, degree in degrees if degree > 1)}


def sign_at_centre(polynomial: fmpz_mpoly, box: Box) -> int:
    function = RationalFunction.polynomial(polynomial)
    return sign(value_at(function, box.centre(function.names)))


def _factors(polynomial: fmpz_mpoly) -> list[fmpz_mpoly]:
    """Factor a polynomial, unless its zeros are easy to find as it is."""
    if len(variables(polynomial)) == 1 or polynomial.total_degree() == 1:
        return [polynomial]
    return [] if polynomial.is_constant() else [factor for factor, _ in factors_of(polynomial)]


def _linear_extremes(polynomial: fmpz_mpoly, box: Box) -> list[tuple[Point, fmpq]]:
    """Give the corners at which a polynomial of degree one is least and greatest, with values."""
    function = RationalFunction.polynomial(polynomial)
    rising = {n: polynomial.derivative(n).leading_coefficient() > 0 for n in function.names}
    corners = [{name: box[name][up == top] for name, up in rising.items()} for top in (False, True)]
    return [(corner, value_at(function, corner)) for corner in corners]


def _never_vanishes(factor: fmpz_mpoly, box: Box, *, closed: bool) -> bool:
    """Decide whether a factor has no zero in the closed or the open box, or raise Undecided."""
    names = variables(factor)
    if len(names) == 1:
        ends = [] if closed else [Algebraic.of(end) for end in box[names[0]]]
        return all(root in ends for root in roots_in(factor, box))
    if factor.total_degree() == 1:
        (_, least), (_, greatest) = _linear_extremes(factor, box)
        return least * greatest > 0 if closed else least * greatest >= 0
    if not (side := sign_at_centre(factor, box)):
        return False
    if closed:
        return failing_corner(factor * side, box, lambda x: x > 0) is None
    return failing_corner(factor * side, box, lambda x: x >= 0, strict_inside=True) is None


def may_vanish(polynomial: fmpz_mpoly, box: Box, *, closed: bool = True) -> bool:
    """Give False only if the polynomial is shown to have no zero in the closed, or open, box."""
    with suppress(Undecided):
        return not all(_never_vanishes(x, box, closed=closed) for x in _factors(polynomial))
    return True


def may_vanish_at_a_glance(polynomial: fmpz_mpoly, box: Box) -> bool:
    """Ask `may_vanish` with at most the usual work, for callers to whom True is a safe answer."""
    with suppress(TooLarge), metered(min(1, meter().budget)):
        return may_vanish(polynomial, box)
    return True


def sign_inside(function: RationalFunction, box: Box) -> int | None:
    """Give the one sign that a function takes on the whole open box, or None if none is shown."""
    if any(may_vanish(x, box, closed=False) for x in (function.numerator, function.denominator)):
        return None
    return sign(value_at(function, box.centre(function.names)))


def require_pole_free(function: RationalFunction, box: Box) -> None:
    for factor in _factors(function.denominator):
        try:
            is_pole_free = _never_vanishes(factor, box, closed=True)
        except Undecided:
            cause = f"could not show that {brief(function)} has no pole for {box}"
            raise Undecided(f"{cause}; narrow the ranges, or {RAISE_IT}") from None
        if not is_pole_free:
            where = f"where {brief(polynomial_text(factor))} = 0"
            if len(names := variables(factor)) == 1:
                where = f"at {_point_text({names[0]: roots_in(factor, box)[0]})}"
            raise InputError(f"{brief(function)} has a pole {where}")


def _negative_point(polynomial: fmpz_mpoly, box: Box) -> Point | None:
    names = variables(polynomial)
    if not names:
        return {} if sign_at_centre(polynomial, box) < 0 else None
    if len(names) == 1:
        low, high = box[names[0]]
        cuts = sorted({Algebraic.of(low), Algebraic.of(high), *roots_in(polynomial, box)})
        samples = [low, high, *(rational_between(a, b) for a, b in pairwise(cuts))]
        curve = dense(polynomial)
        return next(({names[0]: x} for x in samples if curve(x) < 0), None)
    if polynomial.total_degree() == 1:
        corner, least = _linear_extremes(polynomial, box)[0]
        return corner if least < 0 else None
    with suppress(Undecided):
        return failing_corner(polynomial, box, lambda x: x >= 0)
    function = RationalFunction.polynomial(polynomial)
    if not (linear := sorted({*names} - nonlinear_names(function))):
        cause = f"could not decide whether {brief(polynomial_text(polynomial))} is ever negative"
        raise Undecided(f"{cause} for {box}; narrow the ranges, or {RAISE_IT}")
    # A function that is linear in a parameter is least at an end of that one's range.
    for face in ({linear[0]: end} for end in box[linear[0]]):
        if (point := negative_point(function.substitute(as_values(face)), box)) is not None:
            return point | face
    return None


def _is_nonnegative_by_factors(polynomial: fmpz_mpoly, box: Box) -> bool:
    """Subdivision cannot settle a square that touches zero, but factoring removes it."""
    side = sign(fmpq(polynomial.leading_coefficient()))
    for factor, multiplicity in factors_of(polynomial):
        if multiplicity % 2:
            central = sign_at_centre(factor, box) or 1
            if _negative_point(factor * central, box) is not None:
                return False
            side *= central
    return side >= 0


def negative_point(function: RationalFunction, box: Box) -> Point | None:
    """Find a rational point at which a pole-free function is negative, if there is any at all."""
    polynomial = function.numerator * sign_at_centre(function.denominator, box)
    if len(variables(polynomial)) > 1 and _is_nonnegative_by_factors(polynomial, box):
        return None
    point = _negative_point(polynomial, box)
    return None if point is None else box.centre(function.names) | point


def require_nonnegative(function: RationalFunction, box: Box) -> None:
    """Show that an input is declared, pole-free and never negative on the box."""
    if not function.names:
        if function.rational() < 0:
            raise InputError(f"{brief(function)} is negative")
        return
    box.require_declared(function)
    require_pole_free(function, box)
    if (point := negative_point(function, box)) is not None:
        raise InputError(f"{brief(function)} is negative at {_point_text(point)}")


def require_between(function: RationalFunction, low: fmpq, high: fmpq, box: Box) -> None:
    if not function.names and low <= function.rational() <= high:
        return
    box.require_declared(function)
    require_pole_free(function, box)
    floor, ceiling = RationalFunction.constant(low), RationalFunction.constant(high)
    for margin in function - floor, ceiling - function:
        if (point := negative_point(margin, box)) is not None:
            where = f" at {_point_text(point)}" if point else ""
            raise InputError(f"{brief(function)} lies outside [{low}, {high}]{where}")
