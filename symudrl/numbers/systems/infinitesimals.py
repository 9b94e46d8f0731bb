"""Leading terms c·x^k as floating-point numbers, by taking the distance x to be 2^-SCALE.

The exponent of c·x^k then holds the order k in its high bits, and rounding drops the terms of
higher order from a sum. So the loops that compute a value also compute a limit. This is right
while every coefficient stays far from x and 1/x, which is checked after each operation.
docs/proofs/error-bounds.md has the proof.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import cast

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.arrays import ERROR_BITS, OutOfRange
from symudrl.numbers.systems.base import Imprecise, Matrix, Product, Vector
from symudrl.numbers.systems.bounded import Blocks, Bounded, Floating
from symudrl.numbers.systems.germs import InputGerms, Leading, LeadingTerms
from symudrl.numbers.systems.limbs import Limbs
from symudrl.numbers.systems.patterns import Cells, Pattern

# A power of two, and at least 2 · ERROR_BITS.
SCALE = 2**32


def _exponents(vector: Bounded) -> NDArray[np.int64]:
    return cast(Limbs, vector.stored).exponents


def _checked(vector: Vector[arb]) -> Bounded:
    """Require the result of one operation to stand for leading terms again."""
    assert isinstance(vector, Bounded)
    if vector.error >> ERROR_BITS:
        raise Imprecise
    offsets = (_exponents(vector) + SCALE // 16) & (SCALE - 1)
    if offsets.max(initial=0) > SCALE // 8:
        raise OutOfRange
    # The least error that there is covers the terms of higher order.
    return Bounded(vector.stored, vector.error + 1)


class Infinitesimals(Floating):
    """The leading terms of these germs, in limbs. `leading_term` reads a scalar."""

    def __init__(self, germs: InputGerms[fmpq], limbs: int, weight: float) -> None:
        super().__init__(germs.values, Limbs(limbs), weight, 8 * (limbs + 1))
        self._inputs = LeadingTerms(germs)

    def leading_term(self, scalar: arb) -> Leading[arb]:
        """Return the order and the coefficient of an entry that is not zero, or of a `dot`."""
        mantissa, exponent = scalar.mid().man_exp()
        order = (SCALE // 2 - int(exponent) - mantissa.bit_length()) // SCALE
        return order, scalar * arb((1, order * SCALE), (1, order * SCALE - ERROR_BITS))

    def embed(self, function: RationalFunction) -> arb:
        # The step has no negative input, but what π_0 excludes may be one.
        is_negative = self._number(function) < 0
        return -self.vector([-function])[0] if is_negative else self.vector([function])[0]

    def _number(self, function: RationalFunction) -> fmpq:
        return self._inputs.convert(function)[1]

    def _distinct(self, functions: Collection[RationalFunction]) -> Bounded:
        terms = self._inputs.vector(functions)
        orders = [order if coefficient else 0 for order, coefficient in terms]
        if any(max(abs(k), c.height_bits()) > SCALE // 16 for k, (_, c) in zip(orders, terms)):
            raise OutOfRange
        vector = super()._distinct(functions)
        exponents = _exponents(vector)
        exponents -= SCALE * np.array(orders, np.int64)
        return vector

    def sums(self, left: Vector[arb], right: Vector[arb]) -> Vector[arb]:
        return _checked(super().sums(left, right))

    def products(self, left: Vector[arb], right: Vector[arb]) -> Vector[arb]:
        return _checked(super().products(left, right))

    def quotients(self, tops: Vector[arb], bottoms: Vector[arb]) -> tuple[Vector[arb], list[int]]:
        quotients, zeros = super().quotients(tops, bottoms)
        return _checked(quotients), zeros

    def totals(self, pattern: Pattern, vector: Vector[arb]) -> Vector[arb]:
        return _checked(super().totals(pattern, vector))

    def apply(self, pattern: Pattern, weights: Vector[arb], vector: Vector[arb]) -> Vector[arb]:
        return _checked(super().apply(pattern, weights, vector))

    def normalise(
        self, rows: Pattern, weights: Vector[arb], default: Vector[arb]
    ) -> tuple[Vector[arb], list[int]]:
        shares, empty = super().normalise(rows, weights, default)
        return _checked(shares), empty

    def product(self, factors: Product[arb]) -> Matrix[arb]:
        matrix = cast(Blocks, super().product(factors))
        return Blocks(len(matrix), [(width, _checked(block)) for width, block in matrix.blocks])

    def sum_of_products(self, terms: Iterable[Product[arb]], cells: Cells) -> Vector[arb]:
        return _checked(super().sum_of_products(terms, cells))
