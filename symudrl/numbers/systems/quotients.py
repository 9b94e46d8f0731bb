"""Rational functions for the recursion: integer polynomials over shared denominators.

Sums and products take no gcd of numerators. Denominators are few and are interned, so their
products and common multiples are computed once. A row is reduced only when it is normalised.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from typing import Protocol, Self, cast

from flint import fmpz, fmpz_mpoly, fmpz_poly

from symudrl.numbers.functions import GCD_COST, ONE, ZERO, RationalFunction, Values
from symudrl.numbers.growth import paced
from symudrl.numbers.polynomials import dense, product_bits, ring, sparse
from symudrl.numbers.systems.base import Product, System, Vector, sum_in_pairs
from symudrl.numbers.systems.patterns import Cells, Pattern
from symudrl.runtime.budget import SHORT_BITS, charge, charge_polynomials, require_within

LONGEST_PACKING = 4096
SHORT_DEGREE = 32
# In units of work, as measured: a product of two terms, and all else that a term costs.
PAIR_COST, TERM_COST = 8, 400
MOST_PARAMETERS = 250


class FlintPoly(Protocol):
    """What FLINT's polynomials in one variable and in several have in common."""

    def __add__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...
    def __neg__(self) -> Self: ...
    def __len__(self) -> int: ...
    def gcd(self, other: Self, /) -> Self: ...
    def coeffs(self) -> list[fmpz]: ...
    def leading_coefficient(self) -> fmpz: ...
    def is_zero(self) -> bool: ...
    def is_one(self) -> bool: ...


def _polynomial(given: fmpz_poly | fmpz_mpoly) -> FlintPoly:
    return cast(FlintPoly, given)


def _dense(polynomial: FlintPoly) -> fmpz_poly:
    return cast(fmpz_poly, polynomial)


def _bits(left: FlintPoly, right: FlintPoly) -> int:
    return product_bits(_dense(left), _dense(right))


def _times(left: FlintPoly, right: FlintPoly) -> FlintPoly:
    charge_polynomials(1, bits := _bits(left, right))
    if bits > SHORT_BITS and isinstance(left, fmpz_mpoly):
        # In several variables, FLINT multiplies term by term until they are very many.
        charge(
            min(PAIR_COST * len(left) * len(right), 4 * bits) + TERM_COST * (len(left) + len(right))
        )
    return left * right


def _gcd(left: FlintPoly, right: FlintPoly) -> FlintPoly:
    charge_polynomials(GCD_COST / 4, _bits(left, right))
    return left.gcd(right)


class Denominator:
    """An interned polynomial, which remembers how it combines with others."""

    __slots__ = ("_interned", "_multiples", "is_long", "polynomial", "products")

    def __init__(
        self, polynomial: FlintPoly, interned: dict[tuple[int, int], list[Denominator]]
    ) -> None:
        self.polynomial, self._interned = polynomial, interned
        self.is_long = _bits(polynomial, polynomial) > SHORT_BITS
        self.products: dict[Denominator, Denominator] = {}
        self._multiples: dict[Denominator, tuple[Denominator, FlintPoly, FlintPoly]] = {}

    def intern(self, polynomial: FlintPoly) -> Denominator:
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

    def common(self, other: Denominator) -> tuple[Denominator, FlintPoly, FlintPoly]:
        """The least common multiple, and what self and other lack of it."""
        if other not in self._multiples:
            shared = _gcd(self.polynomial, other.polynomial)
            mine, theirs = other.polynomial / shared, self.polynomial / shared
            self._multiples[other] = self.intern(_times(self.polynomial, mine)), mine, theirs
        return self._multiples[other]


class Quotient:
    __slots__ = ("bottom", "top")

    def __init__(self, top: FlintPoly, bottom: Denominator) -> None:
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


class Quotients(System[Quotient]):
    weight = 20

    def __init__(self, values: Values, names: Sequence[str]) -> None:
        super().__init__(values)
        require_within(len(names), MOST_PARAMETERS, "free parameters in a formula")
        self._ring = ring(names)
        self._name, self._dense = names[0], len(names) == 1
        self._exported: dict[Denominator, fmpz_mpoly] = {}
        zero, unit = (
            _polynomial(fmpz_poly([k]) if self._dense else self._ring.constant(k)) for k in (0, 1)
        )
        self._unit = Denominator(unit, {}).intern(unit)
        self.zero, self.one = Quotient(zero, self._unit), Quotient(unit, self._unit)

    def embed(self, function: RationalFunction) -> Quotient:
        if function in (ZERO, ONE):
            return self.zero if function.is_zero() else self.one
        top, bottom = (
            _polynomial(dense(p) if self._dense else p) for p in function.over(self._ring)
        )
        return Quotient(top, self._unit.intern(bottom))

    def is_zero(self, scalar: Quotient) -> bool:
        return not scalar.top

    def export(self, scalar: Quotient) -> RationalFunction:
        top, bottom = scalar.top, scalar.bottom
        if not top:
            return ZERO
        charge_polynomials(GCD_COST / 4, _bits(top, bottom.polynomial))
        if not self._dense:
            return RationalFunction(cast(fmpz_mpoly, top), cast(fmpz_mpoly, bottom.polynomial))
        if bottom not in self._exported:
            self._exported[bottom] = sparse(_dense(bottom.polynomial), self._name)
        return RationalFunction(sparse(_dense(top), self._name), self._exported[bottom])

    def dot(self, left: Sequence[Quotient], right: Sequence[Quotient]) -> Quotient:
        tops: dict[Denominator, FlintPoly] = {}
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
        if unpaid and (bits := len(top) * _dense(top).height_bits()) > SHORT_BITS:
            charge_polynomials(unpaid, bits)
        return self._joined(tops)

    def total(self, row: Vector[Quotient]) -> Quotient:
        tops: dict[Denominator, FlintPoly] = {}
        for x in row:
            if x.top:
                tops[x.bottom] = tops[x.bottom] + x.top if x.bottom in tops else x.top
        return self._joined(tops)

    def _joined(self, tops: dict[Denominator, FlintPoly]) -> Quotient:
        terms = [Quotient(top, bottom) for bottom, top in tops.items()]
        return sum_in_pairs(terms) if terms else self.zero

    def products(self, left: Vector[Quotient], right: Vector[Quotient]) -> Vector[Quotient]:
        products = []
        for x, y in zip(paced(left), right):
            bottom = x.bottom.products.get(y.bottom) or x.bottom.times(y.bottom)
            if self._dense and not bottom.is_long and len(x.top) + len(y.top) < SHORT_DEGREE:
                products.append(Quotient(x.top * y.top, bottom))
            else:
                products.append(x * y)
        return products

    def divide(self, top: Quotient, bottom: Quotient) -> Quotient:
        over = _times(top.top, bottom.bottom.polynomial)
        (quotient,) = self._reduced([over], _times(top.bottom.polynomial, bottom.top))
        return quotient

    def shares(self, row: Vector[Quotient]) -> Vector[Quotient] | None:
        tops = [entry.top for entry in self._over_one_denominator(row)]
        total = sum(tops[1:], tops[0])
        return None if total.is_zero() else self._reduced(tops, total)

    def _reduced(self, tops: Sequence[FlintPoly], total: FlintPoly) -> list[Quotient]:
        shared = total
        # If the tops add up to the total, the first has every factor that the others share.
        for top in tops[1:] or tops:
            if top and not shared.is_one():
                shared = _gcd(shared, top)
        if total.leading_coefficient() * shared.leading_coefficient() < 0:
            shared = -shared
        bottom = self._unit.intern(total / shared)
        return [Quotient(top / shared, bottom) if top else self.zero for top in tops]

    def align(self, runs: Pattern, vector: Vector[Quotient]) -> Vector[Quotient]:
        return self.join(self._over_one_denominator(vector[span]) for span in paced(runs.spans))

    def _over_one_denominator(self, row: Vector[Quotient]) -> Vector[Quotient]:
        bottoms = dict.fromkeys(entry.bottom for entry in row if entry.top)
        if len(bottoms) < 2:
            return row
        common = reduce(lambda a, b: a.common(b)[0], bottoms)
        lacks = {bottom: common.polynomial / bottom.polynomial for bottom in bottoms}
        return [
            Quotient(_times(x.top, lacks[x.bottom]), common)
            if x.top and x.bottom is not common
            else x
            for x in row
        ]

    def batch_total(self, batch: Sequence[Product[Quotient]], cells: Cells) -> Vector[Quotient]:
        """In the first step on a polynomial kernel the entries are short, and the cost is in their
        number. Each row is then packed into one polynomial, with its entries at distant powers."""
        weights = [x for factors in batch for x in factors.weights]
        entries = [x for factors in batch for row in factors.matrix for x in row]
        bottoms = {x.bottom for x in chain(weights, entries)}
        if not (self._dense and entries and cells) or any(len(x.polynomial) > 1 for x in bottoms):
            return super().batch_total(batch, cells)
        stride = sum(max(len(x.top) for x in part) for part in (weights, entries))
        if stride * (max(cells.columns) + 1) > LONGEST_PACKING:
            return super().batch_total(batch, cells)

        def packed(row: Vector[Quotient]) -> list[Quotient]:
            shifted = (
                Quotient(_polynomial(_dense(x.top).left_shift(j * stride)), x.bottom)
                for j, x in enumerate(row)
                if x.top
            )
            return [self.total([*shifted])] if row else []

        whole = Cells()
        whole.rows, whole.columns = [*cells.by_row], [0] * len(cells.by_row)
        narrow = [factors._replace(matrix=[*map(packed, factors.matrix)]) for factors in batch]
        rows = dict(zip(whole.rows, super().batch_total(narrow, whole)))
        return [
            Quotient(
                _polynomial(_dense(rows[i].top).right_shift(j * stride).truncate(stride)),
                rows[i].bottom,
            )
            for i, j in zip(cells.rows, cells.columns)
        ]
