"""Exact fractions."""

from __future__ import annotations

from collections.abc import Sequence

from flint import fmpq

from symudrl.numbers.budget import charge_fractions
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Field, Row, require_number


class Rationals(Field):
    zero, one = fmpq(0), fmpq(1)
    weight = 4

    def embed(self, function: RationalFunction) -> fmpq:
        return require_number(function)

    def is_zero(self, scalar: fmpq) -> bool:
        # In python-flint 0.9, fmpq(0).is_zero() is False.
        return not scalar

    def dot(self, left: Sequence[fmpq], right: Sequence[fmpq]) -> fmpq:
        total = self.zero
        for x, y in zip(left, right):
            if x and y:
                charge_fractions(1, total.height_bits() + x.height_bits() + y.height_bits())
                total += x * y
        return total

    def normalise(self, row: Sequence[fmpq]) -> Row | None:
        charge_fractions(2 * len(row), max(map(fmpq.height_bits, row)))
        return super().normalise(row)

    def divide(self, top: fmpq, bottom: fmpq) -> fmpq:
        charge_fractions(1, top.height_bits() + bottom.height_bits())
        return top / bottom

    def maximum(self, left: fmpq, right: fmpq) -> fmpq:
        return max(left, right)
