"""Signs that a polynomial's coefficients show, once it is made homogeneous on a box."""

from __future__ import annotations

import math

from flint import fmpz_mpoly

from symudrl.numbers.box import Box
from symudrl.numbers.polynomials import variables
from symudrl.runtime.budget import meter

MOST_COEFFICIENTS = 200_000


def homogenised(polynomial: fmpz_mpoly, box: Box) -> fmpz_mpoly | None:
    """A positive multiple of the polynomial, if its coefficients have one sign; else None.

    In the result, x^k stands for (x − low)^k (high − x)^(d − k), where d is the degree in x.
    """
    degrees = dict(zip(polynomial.context().names(), map(int, polynomial.degrees())))
    if math.prod(d + 1 for d in degrees.values()) > MOST_COEFFICIENTS * meter().budget:
        return None
    generators = dict(zip(degrees, polynomial.context().gens()))
    for name in variables(polynomial):
        (low, high), x = box[name], generators[name]
        top, bottom = low.p * high.q + high.p * low.q * x, low.q * high.q * (1 + x)
        rest, polynomial, power = polynomial, 0 * x, x**0
        for _ in range(degrees[name] + 1):
            rest, coefficient = divmod(rest, x)
            polynomial, power = polynomial * bottom + coefficient * power, power * top
    return polynomial if len({c > 0 for c in polynomial.coeffs()}) == 1 else None


def evident_sign(polynomial: fmpz_mpoly, box: Box) -> int | None:
    """The strict sign on the whole open box, where the coefficients show it."""
    if (form := homogenised(polynomial, box)) is None:
        return None
    return 1 if form.leading_coefficient() > 0 else -1
