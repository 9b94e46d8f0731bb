"""Arb's balls: every result contains the true value. Use them inside `working_precision`.

Exact zeros stay exact under sums and products, and nothing else becomes one, so the zero
pattern of a computation without subtraction is exact too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import repeat
from operator import add, mul

from flint import arb, arb_mat, fmpq, fmpz

from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.base import Imprecise, Matrix, Product, Vector, require_number
from symudrl.numbers.systems.blocks import Blockwise, stacks_of
from symudrl.numbers.systems.patterns import Cells, Pattern
from symudrl.runtime.budget import require_within
from symudrl.runtime.precision import working_bits, working_precision

HIGHEST_PRECISION = 2**20
# Bits carried beyond the accuracy of the operands.
GUARD_BITS = 10
# The accuracy of a policy is judged from about so many entries.
SAMPLE = 128


def weight_of_balls(bits: int) -> float:
    return max(1, math.sqrt(min(bits, 2**64) / 256) ** 3)


class Balls(Blockwise[arb]):
    """Arb's balls. A sparse product runs as a few dense ones, and so in C."""

    zero, one = arb(0), arb(1)
    matrices = arb_mat
    is_exact = False

    def __init__(self, values: Values, bits: int) -> None:
        super().__init__(values)
        require_within(bits, HIGHEST_PRECISION, "bits of precision")
        self.weight, self.size = weight_of_balls(bits), 1 + bits / 512

    def embed(self, function: RationalFunction) -> arb:
        value = require_number(function)
        return arb(value) if value else self.zero

    def is_zero(self, scalar: arb) -> bool:
        return scalar.is_zero()

    def total(self, row: Vector[arb]) -> arb:
        return reduce(add, row) if row else self.zero

    def divide(self, top: arb, bottom: arb) -> arb:
        if bottom.is_zero():
            raise ZeroDivisionError
        if not (bottom > self.zero or bottom < self.zero):
            raise Imprecise
        return top / bottom

    def exp(self, scalar: arb) -> arb:
        return scalar.exp()

    def shares(self, row: Vector[arb]) -> Vector[arb] | None:
        total = reduce(add, row)
        if total > self.zero:
            return [entry / total for entry in row]
        if total.is_zero():
            return None
        raise Imprecise

    def maximum(self, left: arb, right: arb) -> arb:
        return left.max(right)

    def totals(self, pattern: Pattern, vector: Vector[arb]) -> Vector[arb]:
        return self._by_row(pattern, self.take(vector, pattern.columns))

    def apply(self, pattern: Pattern, weights: Vector[arb], vector: Vector[arb]) -> Vector[arb]:
        factors = self.take(weights, pattern.weights), self.take(vector, pattern.columns)
        return self._by_row(pattern, [*map(mul, *factors)])

    def _by_row(self, pattern: Pattern, terms: Vector[arb]) -> Vector[arb]:
        if pattern.size_range == (1, 1):
            return terms
        rows = map(terms.__getitem__, pattern.spans)
        return [
            *(map(reduce, repeat(add), rows) if pattern.size_range[0] else map(self.total, rows))
        ]

    @contextmanager
    def tapered(self, operands: Vector[arb]) -> Iterator[None]:
        accuracy = min(map(arb.rel_accuracy_bits, operands[:: len(operands) // SAMPLE | 1]))
        with working_precision(min(working_bits(), max(64, accuracy + GUARD_BITS))):
            yield

    def product(self, factors: Product[arb]) -> Matrix[arb]:
        pattern, _, matrix = factors
        rows = [row for x in pattern.row_blocks for row in self.dense_product([(x, factors)])]
        # A row that only zero rows feed stays short, and costs nothing later.
        fed = [matrix[column] for column in pattern.columns]
        return rows if all(fed) else [x if any(fed[k]) else () for x, k in zip(rows, pattern.spans)]

    def batch_total(self, batch: Sequence[Product[arb]], cells: Cells) -> Vector[arb]:
        return self.pick(self.dense_sum(stacks_of(batch), len(batch[0].pattern)), cells)


def endpoints(ball: arb, bits: int) -> tuple[fmpq, fmpq]:
    """Return multiples of 2^-bits around a ball, whose ends may have astronomical exponents."""
    if not ball.is_finite():
        raise Imprecise
    (middle, shift), (radius, radius_shift) = ball.mid().man_exp(), ball.rad().man_exp()
    require_within(int(max(shift, radius_shift)), HIGHEST_PRECISION, "bits of precision")

    def floor(mantissa: fmpz, exponent: fmpz) -> int:
        places = int(exponent) + bits
        if places >= 0:
            return int(mantissa) << places
        return int(mantissa) >> min(-places, mantissa.bit_length() + 1)

    reach = -floor(-radius, radius_shift)
    low, high = floor(middle, shift) - reach, -floor(-middle, shift) + reach
    return fmpq(low, 1 << bits), fmpq(high, 1 << bits)


def norm_bound(vector: Iterable[arb]) -> arb:
    """Enclose an upper bound on the Euclidean norm of every vector within these balls."""
    return sum((x * x for x in map(arb.abs_upper, vector)), arb(0)).upper().sqrt()
