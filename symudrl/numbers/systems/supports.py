"""Booleans: whether a non-negative quantity is positive."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import dense
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.base import Field


class Support(Enum):
    ZERO = 0
    POSITIVE = 1

    def __add__(self, other: Support) -> Support:
        return other if self is _ZERO else self

    def __mul__(self, other: Support) -> Support:
        return self if self is _ZERO else other


_ZERO, _POSITIVE = Support.ZERO, Support.POSITIVE


class Supports(Field[Support]):
    """Parameters without a value stand for any point at which no input vanishes, or for `point`."""

    zero, one = _ZERO, _POSITIVE

    def __init__(self, values: Values, point: Algebraic | None = None) -> None:
        super().__init__(values)
        self.point = point

    def embed(self, function: RationalFunction) -> Support:
        if self.point and function.names:
            return _ZERO if self.point.is_root_of(dense(function.numerator)) else _POSITIVE
        return _ZERO if function.is_zero() else _POSITIVE

    def dot(self, left: Sequence[Support], right: Sequence[Support]) -> Support:
        return _POSITIVE if (_POSITIVE, _POSITIVE) in zip(left, right) else _ZERO

    def total(self, row: Sequence[Support]) -> Support:
        return _POSITIVE if _POSITIVE in row else _ZERO

    def is_zero(self, scalar: Support) -> bool:
        return scalar is _ZERO

    def divide(self, top: Support, bottom: Support) -> Support:
        if bottom is _ZERO:
            raise ZeroDivisionError
        return top

    def exp(self, scalar: Support) -> Support:
        return _POSITIVE

    def maximum(self, left: Support, right: Support) -> Support:
        return left + right
