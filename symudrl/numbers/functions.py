"""Rational functions over ℚ in named parameters: what models are made of, and what formulas are."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from numbers import Rational, Real

from flint import fmpq, fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from symudrl.errors import WrongKind, brief, brief_repr
from symudrl.numbers.polynomials import polynomial_text, product_bits, ring, variables
from symudrl.runtime.budget import charge_polynomials

Terms = tuple[tuple[tuple[int, ...], fmpz], ...]

# A gcd costs about this many products.
GCD_COST = 10


class RationalFunction:
    """An immutable quotient of coprime integer polynomials; the denominator leads positively."""

    def __init__(self, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        if denominator.is_zero():
            raise ZeroDivisionError("division by zero")
        if not denominator.is_one():
            common = numerator.gcd(denominator)
            if denominator.leading_coefficient() < 0:
                common = -common
            if not common.is_one():
                numerator, denominator = numerator / common, denominator / common
        self.numerator, self.denominator = numerator, denominator

    @staticmethod
    def constant(value: fmpq | fmpz | int) -> RationalFunction:
        value = fmpq(value)
        is_short = value.height_bits() <= 64
        return (_short_constant if is_short else _constant)(int(value.p), int(value.q))

    @staticmethod
    def polynomial(polynomial: fmpz_mpoly) -> RationalFunction:
        return RationalFunction(polynomial, polynomial.context().constant(1))

    @staticmethod
    def variable(name: str) -> RationalFunction:
        return RationalFunction.polynomial(ring([name]).gen(0))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The parameters that occur, sorted."""
        return tuple(sorted({*variables(self.numerator), *variables(self.denominator)}))

    def is_zero(self) -> bool:
        return self.numerator.is_zero()

    def rational(self) -> fmpq:
        """The value of a function without parameters."""
        if self.names:
            raise ValueError(f"{self} is not constant")
        if self.is_zero():
            return fmpq(0)
        return fmpq(self.numerator.leading_coefficient(), self.denominator.leading_coefficient())

    def over(self, context: fmpz_mpoly_ctx) -> tuple[fmpz_mpoly, fmpz_mpoly]:
        """Numerator and denominator in a ring that holds every name that occurs."""
        if self.numerator.context() is context:
            return self.numerator, self.denominator
        if not self.names:
            value = self.rational()
            return context.constant(value.p), context.constant(value.q)
        return (
            self.numerator.project_to_context(context),
            self.denominator.project_to_context(context),
        )

    def _with(self, other: RationalFunction) -> tuple[fmpz_mpoly, ...]:
        context = self.numerator.context()
        if other.numerator.context() is not context:
            context = ring(self.names + other.names)
        a, b, c, d = *self.over(context), *other.over(context)
        if len(a) + len(b) + len(c) + len(d) > 8 or not context.nvars():
            charge_polynomials(GCD_COST, max(product_bits(a, c), product_bits(b, d)))
        return a, b, c, d

    def __add__(self, other: RationalFunction) -> RationalFunction:
        a, b, c, d = self._with(other)
        return RationalFunction(a + c, b) if b == d else RationalFunction(a * d + c * b, b * d)

    def __neg__(self) -> RationalFunction:
        return RationalFunction(-self.numerator, self.denominator)

    def __sub__(self, other: RationalFunction) -> RationalFunction:
        return self + -other

    def __mul__(self, other: RationalFunction) -> RationalFunction:
        a, b, c, d = self._with(other)
        return RationalFunction(a * c, b * d)

    def __truediv__(self, other: RationalFunction) -> RationalFunction:
        a, b, c, d = self._with(other)
        return RationalFunction(a * d, b * c)

    def substitute(self, values: Mapping[str, RationalFunction]) -> RationalFunction:
        """Replace parameters, all at once. Raises ZeroDivisionError at a pole."""
        if not any(name in values for name in self.names):
            return self
        images = [values.get(name) or RationalFunction.variable(name) for name in self.names]
        # FLINT cannot compose into a ring without variables, so one is kept.
        target = ring([name for image in images for name in image.names] or self.names)
        parts = self.over(ring(self.names))
        degrees = [max(pair) for pair in zip(*(part.degrees() for part in parts))]
        # x^k becomes p^k q^(d-k) for x = p/q; the common factor q^d cancels in the quotient.
        doubled = fmpz_mpoly_ctx.get(("x", 2 * len(degrees)), "lex")
        tops, bottoms = zip(*(image.over(target) for image in images))

        def compose(part: fmpz_mpoly) -> fmpz_mpoly:
            homogeneous = {
                (*powers, *(d - k for d, k in zip(degrees, powers))): coefficient
                for powers, coefficient in part.terms()
            }
            return doubled.from_dict(homogeneous).compose(*tops, *bottoms, ctx=target)

        return RationalFunction(*map(compose, parts))

    @cached_property
    def _identity(self) -> tuple[tuple[str, ...], Terms, Terms]:
        top, bottom = (
            tuple((tuple(map(int, powers)), c) for powers, c in part.terms())
            for part in self.over(ring(self.names))
        )
        return self.names, top, bottom

    @cached_property
    def _hash(self) -> int:
        if self.names:
            return hash(self._identity)
        # A fraction's hash depends on these residues alone, and a gcd of long integers is slow.
        value, modulus = self.rational(), sys.hash_info.modulus
        top, bottom = int(abs(value.p) % modulus), int(value.q % modulus) or modulus
        return hash(Fraction(-top if value < 0 else top, bottom))

    def __eq__(self, other: object) -> bool:
        """A constant equals, and hashes like, its `Fraction`.

        Nothing can also hash like text or like SymPy's expressions, so those are refused.
        """
        if isinstance(other, RationalFunction):
            if self.numerator.context() is other.numerator.context():
                return self.numerator == other.numerator and self.denominator == other.denominator
            return self._identity == other._identity
        if isinstance(other, fmpq | fmpz | Rational):
            number = fmpq(int(other.numerator), int(other.denominator))
            return not self.names and self.rational() == number
        if isinstance(other, Decimal | float) and not math.isfinite(other):
            return False
        if isinstance(other, Decimal | float) and Decimal(other) == Decimal(str(other)):
            return self == Fraction(other)
        if isinstance(other, str | Real) or type(other).__module__.startswith("sympy."):
            raise WrongKind(
                f"to compare the entry {brief(self)} with {brief_repr(other)}, ask "
                "symudrl.same_value(entry, other)"
            )
        return NotImplemented

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, self._identity

    def __str__(self) -> str:
        if not self.names:
            return str(self.rational())
        if self.denominator.is_one():
            return polynomial_text(self.numerator)
        side = 1 if self.denominator.coeffs()[-1] > 0 else -1
        top, bottom = (polynomial_text(side * part) for part in (self.numerator, self.denominator))
        top = f"({top})" if len(self.numerator) > 1 else top
        return f"{top}/{bottom}" if self.denominator.is_constant() else f"{top}/({bottom})"

    __repr__ = __str__


def _constant(top: int, bottom: int) -> RationalFunction:
    return RationalFunction(ring(()).constant(top), ring(()).constant(bottom))


# Most numbers of a model repeat, and one object remembers its names and its hash.
_short_constant = lru_cache(maxsize=4096)(_constant)


def _rebuild(names: tuple[str, ...], top: Terms, bottom: Terms) -> RationalFunction:
    context = ring(names)
    return RationalFunction(context.from_dict(dict(top)), context.from_dict(dict(bottom)))


ZERO = RationalFunction.constant(0)
ONE = RationalFunction.constant(1)

Values = Mapping[str, RationalFunction]
