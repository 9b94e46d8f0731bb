"""Compare floating-point results with the fractions that they stand for."""

from flint import fmpq

from symudrl.numbers.systems.rationals import Rationals
from symudrl.runtime.precision import working_precision

EXACT, TWO = Rationals({}), fmpq(2)


def fraction(exact_ball):
    mantissa, exponent = exact_ball.man_exp()
    return mantissa * TWO ** int(exponent)


def holds(balls, exact):
    """Zeros must be exact, and nothing else may be near zero."""
    with working_precision(64):
        pairs = [(fraction(x.mid()), fraction(x.rad())) for x in balls]
    return all(
        abs(middle - x) <= radius <= x / 100
        for (middle, radius), x in zip(pairs, exact, strict=True)
    )
