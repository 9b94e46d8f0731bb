"""Arb's balls: every result contains the true value. Use them inside `ctx.workprec`.

Exact zeros stay exact under sums and products, and nothing else becomes one, so the zero
pattern of a computation without subtraction is exact too.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul
from typing import Any

from flint import arb, arb_mat, fmpq

from symudrl.numbers.budget import require_within
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.base import Combination, Field, Imprecise, Row, require_number

HIGHEST_PRECISION = 2**20
# Rows that share one matrix product. More rows share the conversion of their operands, but
# bring more zeros with them.
BLOCK = 16


class Balls(Field):
    zero, one = arb(0), arb(1)
    is_exact = False

    def __init__(self, values: Values, bits: int) -> None:
        super().__init__(values)
        require_within(bits, HIGHEST_PRECISION, "bits of precision")
        self.weight, self.size = max(1, (bits / 256) ** 1.5), 1 + bits / 512

    def embed(self, function: RationalFunction) -> arb:
        value = require_number(function)
        return arb(value) if value else self.zero

    def dot(self, left: Sequence[arb], right: Sequence[arb]) -> arb:
        return sum(map(mul, left, right), self.zero)

    def spread(self, totals: dict[int, arb], keys: Sequence[int], by: arb, row: Row) -> None:
        for key, entry in zip(keys, row):
            totals[key] += by * entry

    def normalise(self, row: Sequence[arb]) -> Row | None:
        total = sum(row[1:], row[0])
        if total > self.zero:
            return [entry / total for entry in row]
        if total.is_zero():
            return None
        raise Imprecise

    def matrix(self, rows: Sequence[Sequence[arb]]) -> Any:
        return arb_mat(rows)

    def combine(self, combinations: Sequence[Combination], rows: dict[int, Row]) -> list[Row]:
        if len(next(iter(rows.values()), ())) < 4:
            return super().combine(combinations, rows)
        result: list[Row] = []
        for start in range(0, len(combinations), BLOCK):
            block = combinations[start : start + BLOCK]
            used = dict.fromkeys([k for indices, _ in block for k in indices], self.zero)
            weights = [[*(used | dict(zip(*combination))).values()] for combination in block]
            result += (self.matrix(weights) * self.matrix([rows[k] for k in used])).tolist()
        return result

    def divide(self, top: arb, bottom: arb) -> arb:
        if bottom.is_zero():
            raise ZeroDivisionError
        if not (bottom > 0 or bottom < 0):
            raise Imprecise
        return top / bottom

    def maximum(self, left: arb, right: arb) -> arb:
        return left.max(right)


def endpoints(ball: arb, bits: int) -> tuple[fmpq, fmpq]:
    """Multiples of 2^-bits around a ball. Its own ends may have astronomical exponents."""
    if not ball.is_finite():
        raise Imprecise
    (middle, shift), (radius, radius_shift) = ball.mid().man_exp(), ball.rad().man_exp()
    require_within(int(max(shift, radius_shift)), HIGHEST_PRECISION, "bits of precision")

    def floor(mantissa: Any, exponent: Any) -> int:
        places = int(exponent) + bits
        if places >= 0:
            return int(mantissa) << places
        return int(mantissa) >> min(-places, mantissa.bit_length() + 1)

    reach = -floor(-radius, radius_shift)
    low, high = floor(middle, shift) - reach, -floor(-middle, shift) + reach
    return fmpq(low, 1 << bits), fmpq(high, 1 << bits)
