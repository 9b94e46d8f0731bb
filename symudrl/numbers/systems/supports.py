"""Booleans: whether a non-negative quantity is positive."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import System


class Support(Enum):
    ZERO = 0
    POSITIVE = 1

    def __add__(self, other: Support) -> Support:
        return other if self is _ZERO else self

    def __mul__(self, other: Support) -> Support:
        return self if self is _ZERO else other

    def __truediv__(self, other: Support) -> Support:
        return self

    def is_zero(self) -> bool:
        return self is _ZERO


_ZERO, _POSITIVE = Support.ZERO, Support.POSITIVE


class Supports(System):
    """Parameters without a value stand for any point at which no input vanishes."""

    zero, one = _ZERO, _POSITIVE

    def embed(self, function: RationalFunction) -> Support:
        return _ZERO if function.is_zero() else _POSITIVE

    def dot(self, left: Sequence[Support], right: Sequence[Support]) -> Support:
        return _POSITIVE if (_POSITIVE, _POSITIVE) in zip(left, right) else _ZERO
