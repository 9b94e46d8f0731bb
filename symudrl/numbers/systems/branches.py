"""Algebraic functions of one parameter, which are compared at a sample and so on a whole interval.

A scalar is a rational function of the parameter and of some *generators*, each a root of a
polynomial that is followed from the sample. Resultants give a scalar f its minimal polynomial
P(x, y). Then f has no pole where P's leading coefficient is not 0, and does not cross the level r
where P(x, r) is not. Each comparison notes these polynomials as *cuts*. So a computation comes out
alike at all points between the two roots of cuts that are nearest to the sample. For example, the
sign of √x − 1/2 is that at the sample as far as 4x − 1 has no root.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

from flint import arb, fmpq, fmpq_poly, fmpz_mpoly, fmpz_poly

from symudrl.errors import Rejected
from symudrl.numbers.functions import ONE, ZERO, RationalFunction, Values
from symudrl.numbers.polynomials import (
    by_power,
    degree,
    dense,
    factors_of,
    height,
    ring,
    variables,
)
from symudrl.numbers.roots import Algebraic, all_real_roots, rational_between
from symudrl.numbers.systems.algebraics import Algebraics
from symudrl.numbers.systems.balls import endpoints
from symudrl.numbers.systems.base import Field
from symudrl.runtime.budget import charge
from symudrl.runtime.precision import working_precision

PRECISIONS = (256, 1024, 4096)
# The variable for a scalar's value. No parameter can have this name.
Y = "y'"

Factors = dict[tuple[RationalFunction, ...], list[fmpz_mpoly]]


def terms_at(polynomial: fmpz_mpoly, point: Mapping[str, arb]) -> list[arb]:
    names = polynomial.context().names()
    charge(2000 * len(polynomial))
    return [
        math.prod((point[x] for x, k in zip(names, powers) for _ in range(k)), start=arb(c))
        for powers, c in polynomial.terms()
    ]


def _ball(polynomial: fmpz_mpoly, point: Mapping[str, arb]) -> arb:
    return sum(terms_at(polynomial, point), arb(0))


def charge_for(terms: float, bits: float, passes: float = 1) -> None:
    """Account for passes of schoolbook arithmetic on polynomials of this size."""
    charge(passes * terms**2 * (5 + bits / 64))


def remainder(polynomial: fmpz_mpoly, divisor: fmpz_mpoly, name: str) -> fmpz_mpoly:
    """Lower the degree in `name` below the divisor's, scaling by its leading coefficient."""
    context, low = divisor.context(), degree(divisor, name)
    lead, variable = by_power(divisor, name)[low], context.gen(context.variable_to_index(name))
    while (high := degree(polynomial, name)) >= low:
        charge(len(polynomial) * (3000 + len(divisor) * (20 + height(polynomial) / 16)))
        top = by_power(polynomial, name)[high]
        polynomial = polynomial * lead - divisor * top * variable ** (high - low)
    return polynomial


def _resultant(left: fmpz_mpoly, right: fmpz_mpoly, name: str) -> fmpz_mpoly:
    m, n = degree(left, name), degree(right, name)
    others = [x for x in left.context().names() if x != name]
    terms = math.prod(1 + m * degree(right, x) + n * degree(left, x) for x in others)
    charge_for(terms, m * height(right) + n * height(left), 2.5 * (min(m, n) - 0.99))
    return left.resultant(right, name)


def _partial(function: RationalFunction, name: str) -> RationalFunction:
    if name not in function.names:
        return ZERO
    top, bottom = function.numerator, function.denominator
    slopes = (RationalFunction.polynomial(x.derivative(name)) for x in (top, bottom))
    return (next(slopes) - function * next(slopes)) / RationalFunction.polynomial(bottom)


class Branches(Field[RationalFunction]):
    """Algebraic functions of `name`, near `sample`. A sample that is too special is `Rejected`.

    `poles` are those cuts at whose roots a divisor may vanish. `factors` caches eliminations, which
    do not depend on the sample. `generators` gives each one's polynomial and value at the sample.
    """

    zero, one = ZERO, ONE

    def __init__(self, values: Values, name: str, sample: fmpq, factors: Factors) -> None:
        super().__init__(values)
        self.name, self.sample, self._factors = name, sample, factors
        self.cuts: list[fmpz_poly] = []
        self.poles: list[fmpz_poly] = []
        self.generators: dict[str, tuple[RationalFunction, Algebraic]] = {}

    def embed(self, function: RationalFunction) -> RationalFunction:
        return function

    def adjoin(self, polynomial: fmpz_mpoly, variable: str, near: fmpq) -> RationalFunction:
        """Give the generator that is the polynomial's root closest to `near` at the sample."""
        generator = RationalFunction.variable(name := f"root'{len(self.generators)}")
        modulus = RationalFunction.polynomial(polynomial).substitute({variable: generator})
        there = modulus.substitute({self.name: RationalFunction.constant(self.sample)})
        curve = dense(there.numerator)
        # Another generator must not occur, even with a coefficient that is 0 at the sample.
        is_alone = {*there.names} == {*modulus.names} - {self.name} == {name}
        if not is_alone or not (roots := all_real_roots(curve)):
            raise Rejected("the equations do not give each unknown by one root")
        for root in roots:
            root.narrow(abs(near) / 2**32)
        root = min(roots, key=lambda x: abs(x.low - near))
        if root.is_root_of(curve.derivative()):
            raise Rejected("two branches meet at the sample")
        for other, (earlier, same) in self.generators.items():
            if same == root and earlier.substitute({other: generator}) == modulus:
                return RationalFunction.variable(other)
        self.generators[name] = modulus, root
        return generator

    def _points(self, function: RationalFunction) -> Iterator[dict[str, arb]]:
        """Enclose the sample, the generators and, as Y, the function, ever more narrowly."""
        for bits in PRECISIONS:
            with working_precision(bits):
                point = {self.name: arb(self.sample)}
                for name in self.generators.keys() & function.names:
                    (root := self.generators[name][1]).narrow(fmpq(1, 2**bits))
                    point[name] = arb(root.low).union(arb(root.high))
                point[Y] = _ball(function.numerator, point) / _ball(function.denominator, point)
            if point[Y].is_finite():
                yield point
        raise Rejected("two functions cannot be told apart at the sample")

    def _candidates(self, function: RationalFunction) -> list[fmpz_mpoly]:
        """Eliminate the generators from y = f, and list the irreducible factors that hold y."""
        moduli = {x: p for x, (p, _) in self.generators.items() if x in function.names}
        if (key := (function, *moduli.values())) not in self._factors:
            context = ring([self.name, Y, *moduli])
            top, bottom = function.over(context)
            equation = (y := context.gen(context.variable_to_index(Y))) * bottom - top
            divisors = {name: modulus.over(context)[0] for name, modulus in moduli.items()}
            for name, divisor in divisors.items():
                top = remainder(top, divisor, name)
            if top.is_zero():
                # The function is 0, which needs no resultant.
                equation = y
            for name, divisor in divisors.items():
                equation = _primitive(remainder(equation, divisor, name), self.name)
                if degree(equation, name) > 0:
                    equation = _primitive(_resultant(divisor, equation, name), self.name)
            charge_for(len(equation), height(equation))
            self._factors[key] = [x for x, _ in factors_of(equation)]
        return self._factors[key]

    def minimal(self, function: RationalFunction) -> fmpz_mpoly:
        """Give the irreducible polynomial P with P(x, f(x)) = 0, and cut at the poles of f."""
        points, factors = self._points(function), self._candidates(function)
        for bits in PRECISIONS:
            point = next(points)
            with working_precision(bits):
                factors = [x for x in factors if _ball(x, point).contains(0)]
            if len(factors) == 1:
                self.cuts.append(dense(by_power(factors[0], Y)[degree(factors[0], Y)]))
                return factors[0]
        raise Rejected("two branches meet at the sample")

    def rational(self, function: RationalFunction) -> RationalFunction | None:
        """Write the scalar in the parameter alone, if it is a rational function of that."""
        if degree(minimal := self.minimal(function), Y) > 1:
            return None
        parts = by_power(minimal, Y)
        return RationalFunction(-parts[0], parts[1]) if 0 in parts else ZERO

    def crossings(self, function: RationalFunction, level: fmpq | int = 0) -> fmpz_poly:
        """Give a polynomial that is 0 wherever the function tends to this level."""
        minimal = RationalFunction.polynomial(self.minimal(function))
        return dense(minimal.substitute({Y: RationalFunction.constant(level)}).numerator)

    def sign(self, function: RationalFunction, level: fmpq | int = 0) -> int:
        """Give the sign of function − level, which is the same up to the nearest cuts."""
        if not (cut := self.crossings(function, level)):
            return 0
        self.cuts.append(cut)
        return self.side(function, level)

    def side(self, function: RationalFunction, level: fmpq | int = 0) -> int:
        """Give the sign of function − level at the sample alone, where it must not be 0."""
        balls = (point[Y] for point in self._points(function - RationalFunction.constant(level)))
        return next(1 if x > 0 else -1 for x in balls if x > 0 or x < 0)

    def divide(self, top: RationalFunction, bottom: RationalFunction) -> RationalFunction:
        if not self.sign(bottom):
            raise ZeroDivisionError
        self.poles.append(self.crossings(bottom))
        return top / bottom

    def maximum(self, left: RationalFunction, right: RationalFunction) -> RationalFunction:
        return left if self.sign(left - right) >= 0 else right

    def derivative(self, function: RationalFunction) -> RationalFunction:
        if self.generators.keys() & function.names:
            # Each of the operations below takes a gcd in several variables.
            charge_for(len(function.numerator), height(function.numerator), 20)
        slope = _partial(function, self.name)
        for name, (modulus, _) in self.generators.items():
            motion = _partial(modulus, self.name) / _partial(modulus, name)
            slope -= _partial(function, name) * motion
        return slope

    def limit(self, function: RationalFunction, point: fmpq) -> Algebraic | int:
        """Give the limit at a point, or the sign of an infinite one, as an `int`.

        This holds only if the cuts then have no root between the sample and the point, which the
        caller must check. A finite limit is a root of P(point, y). Levels part these roots, and the
        function stays between two of them.
        """
        there = {self.name: RationalFunction.constant(point)}
        names = [*self.generators.keys() & function.names]
        if not names:
            with suppress(ZeroDivisionError):
                return Algebraic.of(function.substitute(there).rational())
        if len(names) == 1 and function != (generator := RationalFunction.variable(names[0])):
            # Putting in the generator's limit is far cheaper. This cut keeps it a simple root.
            self.sign(_partial(self.generators[names[0]][0], names[0]))
            if isinstance(root := self.limit(generator, point), Algebraic):
                field, parts = Algebraics(there, root), (function.numerator, function.denominator)
                # Each goes in by itself, so that 0/0 cannot cancel.
                top, bottom = field.vector(map(RationalFunction.polynomial, parts))
                if not bottom.is_zero():
                    number = field.export(top / bottom)
                    return Algebraic.of(number) if isinstance(number, fmpq) else number
        minimal = RationalFunction.polynomial(self.minimal(function))
        if not (roots := all_real_roots(dense(minimal.substitute(there).numerator))):
            return self.sign(function)
        inner = (rational_between(*pair) for pair in pairwise(roots))
        levels = [fmpq(roots[0].low.floor() - 1), *inner, fmpq(roots[-1].high.ceil() + 1)]
        # Bisection counts the levels below the function, and compares it with both neighbours.
        below = bisect_left(levels, 0, key=lambda level: -self.sign(function, level))
        return -1 if not below else 1 if below == len(levels) else roots[below - 1]

    def tends_to_zero(self, function: RationalFunction, point: Algebraic) -> bool:
        """Say whether the `limit` is 0, at a point that may be irrational.

        By Cauchy's bound, P(point, y) has no root y with 0 < |y| ≤ level. Its roots themselves
        would cost far more.
        """
        field, parts = Algebraics({}, point), by_power(self.minimal(function), Y)
        coefficients = (field.residue(fmpq_poly(dense(parts[k]))) for k in sorted(parts))
        present = [x for x in coefficients if not x.is_zero()]
        for bits in PRECISIONS:
            sizes = [field.ball(x, bits) for x in present]
            if (inverse := sum(map(abs, sizes), arb(0)) / abs(sizes[0])).is_finite():
                level = 1 / (1 + fmpq(endpoints(inverse, 64)[1].ceil()))
                return self.sign(function, -level) > 0 > self.sign(function, level)
        raise Rejected("a coefficient cannot be told from zero")


def _primitive(equation: fmpz_mpoly, name: str) -> fmpz_mpoly:
    """Divide by the part that does not hold y, unless it holds a generator and so may be 0."""
    if degree(equation, Y) < 1:
        raise Rejected("a conjugate of a divisor is zero")
    content = equation.context().constant(0)
    for coefficient in by_power(equation, Y).values():
        content = content.gcd(coefficient)
    return equation / content if {*variables(content)} <= {name} else equation
