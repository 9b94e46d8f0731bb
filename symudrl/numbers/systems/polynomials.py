"""Polynomials in the entries of several distributions, and unreduced quotients of them.

Every entry is a variable of its own, so sums and products of probabilities stay sparse and keep
non-negative coefficients. That each row sums to 1 is used only when two sides are compared.
"""

from __future__ import annotations

import math
from collections import UserList
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from itertools import accumulate, zip_longest
from operator import or_
from typing import NoReturn

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz_mpoly

from symudrl.errors import InputError, WrongKind
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.numbers.systems.base import System, Vector, sum_in_pairs
from symudrl.numbers.systems.patterns import Pattern
from symudrl.runtime.budget import require_within
from symudrl.runtime.plurals import counted

# A term takes a byte for each variable. FLINT aborts if memory runs out, so sizes are judged first.
MOST_BYTES = 500_000_000
# About so many short polynomials are kept for each variable.
PER_VARIABLE = 20
FEW_TERMS = 1000


class Form(IntEnum):
    """What the way in which a polynomial was built shows of its sign, from least to most."""

    ANY = 0
    # It comes from squares and plain ones without a subtraction, so it is never negative.
    SQUARES = 1
    # Nothing was subtracted at all, so no coefficient is negative.
    PLAIN = 2


class Simplices:
    """A product of simplices, with a row of variables for each key of `sizes`."""

    def __init__(self, sizes: Mapping[Hashable, int]) -> None:
        self.keys = [*sizes]
        ends = [*accumulate(sizes.values(), initial=0)]
        require_within(PER_VARIABLE * ends[-1] ** 2, MOST_BYTES, "bytes for the variables")
        self.spans = [*map(range, ends, ends[1:])]
        self.size = max(1, ends[-1])
        self.context = fmpq_mpoly_ctx.get(("x", self.size), "lex")
        self.unit = self.context.constant(1)
        variables = self.context.gens()
        # A row of one entry is the number 1.
        self.rows = {
            key: [Polynomial(self, variables[k], self.unit, 1 << row, Form.PLAIN) for k in span]
            if len(span) > 1
            else [self.number(1)]
            for row, (key, span) in enumerate(zip(sizes, self.spans))
        }
        self._excess = [sum((variables[k] for k in span), -self.unit) for span in self.spans]

    def number(self, value: object) -> Polynomial:
        """A constant, or a polynomial as it is."""
        if isinstance(value, Polynomial):
            if value.space is not self:
                raise InputError("a polynomial of another task or proof is used in this one")
            return value
        exact = value if type(value) is int else to_rational(value)
        form = Form.PLAIN if exact >= 0 else Form.ANY
        return Polynomial(self, self.context.constant(exact), self.unit, 0, form)

    def total(self, terms: Iterable[object]) -> Polynomial:
        """Add polynomials and numbers in pairs, so that no long sum is copied for each term."""
        parts = [*map(self.number, terms)]
        if len(parts) < 2:
            return parts[0] if parts else self.number(0)
        if any(x.bottom is not self.unit for x in parts):
            return sum_in_pairs(parts)
        rows, form = reduce(or_, [x.rows for x in parts]), min([x.form for x in parts])
        return Polynomial(self, sum_in_pairs([x.top for x in parts]), self.unit, rows, form)

    def product(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        if left is self.unit or right is self.unit:
            return right if left is self.unit else left
        if (terms := len(left) * len(right)) > FEW_TERMS:
            require_within(terms * (self.size + 16), MOST_BYTES, "bytes for one polynomial")
        return left * right

    def reduced(self, polynomial: fmpq_mpoly, rows: int) -> fmpq_mpoly:
        """Replace each row's first entry by 1 less the others.

        The result is 0 exactly if the polynomial vanishes on the whole space.
        """
        degrees = () if _is_constant(polynomial) else polynomial.degrees()
        for row in members(rows):
            if _is_constant(polynomial):
                break
            span = self.spans[row]
            if (power := int(degrees[span.start])) > 1:
                # Dividing one term gives a term for each monomial of the row of a lower degree.
                each = math.comb(power + len(span) - 1, power - 1) * (self.size + 16)
                if each * len(polynomial) > MOST_BYTES:
                    highest = polynomial // self.context.gen(span.start) ** power
                    size = each * max(1, len(highest))
                    require_within(size, MOST_BYTES, "bytes for one polynomial")
            polynomial %= self._excess[row]
            if len(polynomial) > FEW_TERMS:
                size = len(polynomial) * (self.size + 16)
                require_within(size, MOST_BYTES, "bytes for one polynomial")
        return polynomial


def _is_constant(polynomial: fmpq_mpoly) -> bool:
    # FLINT's own test reads every term.
    return len(polynomial) <= 1 and polynomial.is_constant()


def members(bits: int) -> Iterator[int]:
    """Yield the positions of the bits that are 1."""
    while bits:
        yield (lowest := bits & -bits).bit_length() - 1
        bits ^= lowest


class Polynomial:
    """A polynomial in unknown probabilities, or a quotient of two.

    It takes +, -, *, / and whole powers, also with numbers. ==, <=, <, >= and > give a
    `Comparison`. A quotient is undefined wherever one of its divisors is 0.
    """

    __slots__ = ("bottom", "form", "rows", "space", "top")

    def __init__(
        self, space: Simplices, top: fmpq_mpoly, bottom: fmpq_mpoly, rows: int, form: Form
    ) -> None:
        # `bottom` vanishes exactly where a divisor does. `rows` has a bit for each that may occur.
        self.space, self.top, self.bottom, self.rows = space, top, bottom, rows
        self.form = form

    def __add__(self, given: object) -> Polynomial:
        space, other = self.space, self.space.number(given)
        a, b, c, d = self.top, self.bottom, other.top, other.bottom
        rows, form = self.rows | other.rows, min(self.form, other.form)
        if b is d or b == d:
            return Polynomial(space, a + c, b, rows, form)
        top = space.product(a, d) + space.product(c, b)
        return Polynomial(space, top, space.product(b, d), rows, form)

    def __mul__(self, given: object) -> Polynomial:
        space, other = self.space, self.space.number(given)
        top, bottom = space.product(self.top, other.top), space.product(self.bottom, other.bottom)
        form = min(self.form, other.form)
        if form is Form.ANY and (self.top, self.bottom) == (other.top, other.bottom):
            form = Form.SQUARES
        return Polynomial(space, top, bottom, self.rows | other.rows, form)

    def __truediv__(self, given: object) -> Polynomial:
        space, other = self.space, self.space.number(given)
        c, d, form = other.top, other.bottom, min(self.form, other.form)
        if d is space.unit and _is_constant(c) and not c.is_zero():
            return Polynomial(space, self.top / c, self.bottom, self.rows, form)
        # d²/(cd), since d/c would be defined where d is 0.
        return self * Polynomial(space, space.product(d, d), space.product(c, d), other.rows, form)

    def __neg__(self) -> Polynomial:
        return Polynomial(self.space, -self.top, self.bottom, self.rows, Form.ANY)

    def __sub__(self, given: object) -> Polynomial:
        return self + -self.space.number(given)

    def __rsub__(self, given: object) -> Polynomial:
        return -self + given

    def __rtruediv__(self, given: object) -> Polynomial:
        return self.space.number(given) / self

    def __pow__(self, exponent: object) -> Polynomial:
        require_within(times := to_count(exponent, "the exponent"), 1000, "as an exponent")
        if times < 2:
            return self if times else self * 0 + 1
        half = self ** (times // 2)
        return half * half * self if times % 2 else half * half

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> Comparison:  # type: ignore[override]
        return Comparison(self, "==", self.space.number(other))

    def __ne__(self, other: object) -> NoReturn:
        raise WrongKind("polynomials are compared with ==, <=, <, >= or >, and not with !=")

    def __le__(self, other: object) -> Comparison:
        return Comparison(self, "<=", self.space.number(other))

    def __lt__(self, other: object) -> Comparison:
        return Comparison(self, "<", self.space.number(other))

    def __ge__(self, other: object) -> Comparison:
        return Comparison(self, ">=", self.space.number(other))

    def __gt__(self, other: object) -> Comparison:
        return Comparison(self, ">", self.space.number(other))

    def __bool__(self) -> NoReturn:
        raise WrongKind("a polynomial stands for all its values, so it is neither true nor false")

    def __repr__(self) -> str:
        kind = "polynomial" if self.bottom.is_one() else "quotient"
        return f"<{kind} of {counted(len(self.top), 'term')}>"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What comparing a `Polynomial` gives. It is about the points where both sides are defined."""

    left: Polynomial
    symbol: str
    right: Polynomial
    text: str = ""
    slack: Polynomial | None = None

    def named(self, text: str) -> Comparison:
        """The same comparison, shown as `text` if it fails."""
        return replace(self, text=str(text))

    def using(self, slack: object) -> Comparison:
        """With a hint: a non-negative polynomial that the larger side has to spare.

        The prover shows that it is non-negative, and that so is the rest. A wrong hint is ignored.
        """
        return replace(self, slack=self.left.space.number(slack))

    def __bool__(self) -> NoReturn:
        raise WrongKind("a comparison of polynomials is not decided yet; yield it to the prover")

    def __repr__(self) -> str:
        return self.text or f"{self.left} {self.symbol} {self.right}"


class _Policy(UserList[Polynomial]):
    """The step asks whether two parts of a policy are the same, which == on entries cannot say."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Policy) and all(x is y for x, y in zip_longest(self, other))


class Polynomials(System[Polynomial]):
    """`names` gives the polynomial for each parameter.

    Only a sum that is 0 term by term takes the fallback. Any other is a divisor, so the result is
    the step's wherever it is defined.
    """

    def __init__(self, space: Simplices, names: Mapping[str, Polynomial]) -> None:
        super().__init__({})
        self.space, self._names = space, names
        self.zero, self.one = space.number(0), space.number(1)

    def embed(self, function: RationalFunction) -> Polynomial:
        return self._of(function.numerator) / self._of(function.denominator)

    def _of(self, polynomial: fmpz_mpoly) -> Polynomial:
        names = polynomial.context().names()
        return self.space.total(
            math.prod(
                (self._names[name] for name, k in zip(names, powers) for _ in range(k)),
                start=self.space.number(int(coefficient)),
            )
            for powers, coefficient in polynomial.terms()
        )

    def is_zero(self, scalar: Polynomial) -> bool:
        # 0 over a divisor is 0 only where it is defined, and must keep that divisor.
        return scalar.top.is_zero() and scalar.bottom.is_one()

    def total(self, row: Vector[Polynomial]) -> Polynomial:
        return self.space.total(row)

    def align(self, runs: Pattern, vector: Vector[Polynomial]) -> Vector[Polynomial]:
        return _Policy(vector)


def value_at(polynomial: Polynomial, point: Sequence[fmpq]) -> fmpq | None:
    """Return the value at the point, or None if a divisor vanishes there."""
    bottom = polynomial.bottom(*point)
    return polynomial.top(*point) / bottom if bottom else None
