"""Rational functions for the recursion: integer polynomials over shared denominators.

Sums and products take no gcd of numerators. Denominators are few and are interned, so their
products and common multiples are computed once. A row is reduced only when it is normalised.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

from flint import fmpz_poly

from symudrl.numbers.budget import SHORT_BITS, charge_polynomials
from symudrl.numbers.functions import GCD_COST, ONE, ZERO, RationalFunction, Values
from symudrl.numbers.polynomials import dense, product_bits, ring, sparse
from symudrl.numbers.systems.base import Row, System
from symudrl.numbers.systems.matrices import Matrix

Polynomial = Any


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    charge_polynomials(1, product_bits(left, right))
    return left * right


def _gcd(left: Polynomial, right: Polynomial) -> Polynomial:
    charge_polynomials(GCD_COST / 4, product_bits(left, right))
    return left.gcd(right)


class Denominator:
    """An interned polynomial, which remembers how it combines with others."""

    __slots__ = ("_interned", "_multiples", "is_long", "polynomial", "products")

    def __init__(self, polynomial: Polynomial, interned: dict[Any, list[Denominator]]) -> None:
        self.polynomial, self._interned = polynomial, interned
        self.is_long = product_bits(polynomial, polynomial) > SHORT_BITS
        self.products: dict[Denominator, Denominator] = {}
        self._multiples: dict[Denominator, tuple[Denominator, Polynomial, Polynomial]] = {}

    def intern(self, polynomial: Polynomial) -> Denominator:
        coefficients = polynomial.coeffs()
        bucket = self._interned.setdefault((len(coefficients), hash(sum(coefficients))), [])
        for known in bucket:
            if known.polynomial == polynomial:
                return known
        bucket.append(Denominator(polynomial, self._interned))
        return bucket[-1]

    def times(self, other: Denominator) -> Denominator:
        if other not in self.products:
            self.products[other] = self.intern(_times(self.polynomial, other.polynomial))
        return self.products[other]

    def common(self, other: Denominator) -> tuple[Denominator, Polynomial, Polynomial]:
        """The least common multiple, and what self and other lack of it."""
        if other not in self._multiples:
            shared = _gcd(self.polynomial, other.polynomial)
            mine, theirs = other.polynomial / shared, self.polynomial / shared
            self._multiples[other] = self.intern(_times(self.polynomial, mine)), mine, theirs
        return self._multiples[other]


class Quotient:
    __slots__ = ("bottom", "top")

    def __init__(self, top: Polynomial, bottom: Denominator) -> None:
        self.top, self.bottom = top, bottom

    def is_zero(self) -> bool:
        return self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quotient) and self.bottom is other.bottom and self.top == other.top

    def __add__(self, other: Quotient) -> Quotient:
        if self.bottom is other.bottom:
            return Quotient(self.top + other.top, self.bottom)
        if not (self.top and other.top):
            return self if self.top else other
        bottom, mine, theirs = self.bottom.common(other.bottom)
        if isinstance(mine, fmpz_poly) and not bottom.is_long:
            return Quotient(self.top * mine + other.top * theirs, bottom)
        return Quotient(_times(self.top, mine) + _times(other.top, theirs), bottom)

    def __mul__(self, other: Quotient) -> Quotient:
        if self.is_zero() or other.is_zero():
            return self if self.is_zero() else other
        return Quotient(_times(self.top, other.top), self.bottom.times(other.bottom))


class Quotients(System):
    weight = 20
    aligns = True

    def __init__(self, values: Values, names: Sequence[str]) -> None:
        super().__init__(values)
        self._ring = ring(names)
        self._name, self._dense = names[0], len(names) == 1
        self._exported: dict[Denominator, Polynomial] = {}
        unit = fmpz_poly([1]) if self._dense else self._ring.constant(1)
        self._unit = Denominator(unit, {}).intern(unit)
        self.zero, self.one = Quotient(unit * 0, self._unit), Quotient(unit, self._unit)

    def embed(self, function: RationalFunction) -> Quotient:
        if function in (ZERO, ONE):
            return self.zero if function.is_zero() else self.one
        top, bottom = (dense(p) if self._dense else p for p in function.over(self._ring))
        return Quotient(top, self._unit.intern(bottom))

    def export(self, scalar: Quotient) -> RationalFunction:
        top, bottom = scalar.top, scalar.bottom
        if not top:
            return ZERO
        charge_polynomials(GCD_COST / 4, product_bits(top, bottom.polynomial))
        if not self._dense:
            return RationalFunction(top, bottom.polynomial)
        if bottom not in self._exported:
            self._exported[bottom] = sparse(bottom.polynomial, self._name)
        return RationalFunction(sparse(top, self._name), self._exported[bottom])

    def dot(self, left: Sequence[Quotient], right: Sequence[Quotient]) -> Quotient:
        tops: dict[Denominator, Polynomial] = {}
        unpaid = 0
        for x, y in zip(left, right):
            if x.top and y.top:
                bottom = x.bottom.products.get(y.bottom) or x.bottom.times(y.bottom)
                if self._dense and not bottom.is_long:
                    # Sizing up a short product costs more than making it, so these pay together.
                    top, unpaid = x.top * y.top, unpaid + 1
                else:
                    top = _times(x.top, y.top)
                tops[bottom] = tops[bottom] + top if bottom in tops else top
        if unpaid and (bits := len(top) * top.height_bits()) > SHORT_BITS:
            charge_polynomials(unpaid, bits)
        if len(tops) == 1:
            return Quotient(tops[bottom], bottom)
        terms = [Quotient(top, bottom) for bottom, top in tops.items()]
        # Adding in pairs keeps the two factors of each product about equally long.
        while len(terms) > 1:
            paired = [x + y for x, y in zip(terms[::2], terms[1::2])]
            terms = paired + terms[2 * len(paired) :]
        return terms[0] if terms else self.zero

    def matrix(self, rows: Sequence[Sequence[Quotient]], width: int = 0) -> Matrix:
        padded = super().matrix(rows, width)
        entries = (entry for row in rows for entry in row)
        if self._dense and all(len(entry.bottom.polynomial) == 1 for entry in entries):
            return PolynomialMatrix(self, padded.rows)
        return padded

    def align(self, rows: list[Row]) -> list[Row]:
        bottoms = dict.fromkeys(entry.bottom for row in rows for entry in row if entry.top)
        if len(bottoms) < 2:
            return rows
        common = reduce(lambda a, b: a.common(b)[0], bottoms)
        lacks = {bottom: common.polynomial / bottom.polynomial for bottom in bottoms}
        return [
            [
                Quotient(_times(x.top, lacks[x.bottom]), common)
                if x.top and x.bottom is not common
                else x
                for x in row
            ]
            for row in rows
        ]

    def normalise(self, row: Sequence[Quotient]) -> Row | None:
        tops = [entry.top for entry in self.align([list(row)])[0]]
        total = sum(tops[1:], tops[0])
        if total.is_zero():
            return None
        shared = total
        for top in tops[1:]:
            if top and not shared.is_one():
                shared = _gcd(shared, top)
        if total.leading_coefficient() * shared.leading_coefficient() < 0:
            shared = -shared
        bottom = self._unit.intern(total / shared)
        return [Quotient(top / shared, bottom) if top else self.zero for top in tops]


class PolynomialMatrix(Matrix):
    """Entries with constant denominators, as in the first step on a polynomial kernel.

    They are short, so a product's cost is in the number of operations. Each row of the right
    factor is therefore packed into one polynomial, with its entries at distant powers.
    """

    @cached_property
    def _longest(self) -> int:
        return max(len(entry.top) for row in self.rows for entry in row)

    @cached_property
    def _packings(self) -> dict[int, list[Quotient]]:
        return {}

    def _packed(self, stride: int) -> list[Quotient]:
        def pack(row: Row) -> Quotient:
            parts = [
                Quotient(x.top.left_shift(j * stride), x.bottom) for j, x in enumerate(row) if x.top
            ]
            return sum(parts, self.system.zero)

        if stride not in self._packings:
            self._packings[stride] = [pack(list(row)) for row in self.rows]
        return self._packings[stride]

    def __mul__(self, other: Matrix) -> Matrix:
        if (
            not isinstance(other, PolynomialMatrix)
            or len(other.rows) < 8
            or len(other.rows[0]) > 200
        ):
            return super().__mul__(other)
        stride, zero, result = self._longest + other._longest, self.system.zero, []
        for row in self.rows:
            packed = self.system.dot(row, other._packed(stride))
            tops = (
                packed.top.right_shift(j * stride).truncate(stride)
                for j in range(len(other.rows[0]))
            )
            result.append([Quotient(top, packed.bottom) if top else zero for top in tops])
        return Matrix(self.system, result)
