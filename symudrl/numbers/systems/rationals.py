"""Exact fractions."""

from __future__ import annotations

from flint import fmpq

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Field, Vector, require_number
from symudrl.runtime.budget import SHORT_BITS, charge, charge_fractions


class Rationals(Field[fmpq]):
    zero, one = fmpq(0), fmpq(1)
    weight = 4

    def embed(self, function: RationalFunction) -> fmpq:
        return require_number(function)

    def is_zero(self, scalar: fmpq) -> bool:
        # In python-flint 0.9, fmpq(0).is_zero() is False.
        return not scalar

    def dot(self, left: Vector[fmpq], right: Vector[fmpq]) -> fmpq:
        total = self.zero
        for x, y in zip(left, right):
            if x and y:
                if (bits := total.height_bits() + x.height_bits() + y.height_bits()) > SHORT_BITS:
                    charge_fractions(1, bits)
                total += x * y
        return total

    def total(self, row: Vector[fmpq]) -> fmpq:
        total = self.zero
        for x in filter(None, row):
            charge_fractions(1, total.height_bits() + x.height_bits())
            total += x
        return total

    def products(self, left: Vector[fmpq], right: Vector[fmpq]) -> Vector[fmpq]:
        _charge_pairs(left, right)
        return super().products(left, right)

    def sums(self, left: Vector[fmpq], right: Vector[fmpq]) -> Vector[fmpq]:
        _charge_pairs(left, right)
        return super().sums(left, right)

    def divide(self, top: fmpq, bottom: fmpq) -> fmpq:
        charge_fractions(1, top.height_bits() + bottom.height_bits())
        return top / bottom

    def maximum(self, left: fmpq, right: fmpq) -> fmpq:
        return max(left, right)


def _charge_pairs(left: Vector[fmpq], right: Vector[fmpq]) -> None:
    """A long fraction and a short one combine in about linear time."""
    sizes = [*map(fmpq.height_bits, left)], [*map(fmpq.height_bits, right)]
    for i, j in zip(*sizes) if sum(max(x, default=0) for x in sizes) > SHORT_BITS else ():
        if i + j > SHORT_BITS:
            charge_fractions(1, 2 * min(i, j))
            charge((i + j) / 16, i + j)
