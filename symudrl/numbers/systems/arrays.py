"""Arrays of non-negative floating-point numbers, and what each operation on them may lose.

The error of x' as a value for x is |ln(x'/x)|, and 0 if both are zero. Bounds on errors are
integers, in multiples of 2^-ERROR_BITS, so that they are not rounded themselves.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterator, Sequence
from typing import Self

from flint import fmpq

from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.patterns import Pattern

ERROR_BITS = 1024
MOST_LIMBS = ERROR_BITS // 64
# The loops are compiled for each number of limbs, so only these are chosen.
LIMB_COUNTS = (1, 2, 3, 4, 6, 8, 12, MOST_LIMBS)


def limbs_for(bits: int) -> int:
    """Choose the least number of limbs that holds so many bits, or else the greatest."""
    return next((limbs for limbs in LIMB_COUNTS if 64 * limbs >= bits), MOST_LIMBS)


class OutOfRange(Imprecise):
    """An exponent does not fit. More bits would not help, but another system may."""


class Array(ABC):
    """A flat array, in which a matrix is stored row by row. Only a true zero is ever zero.

    `unit` bounds the error that one rounding added, if this array is the result of an operation.
    """

    __slots__ = ()
    unit: int

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def number(self, position: int) -> tuple[int, int]:
        """Return an entry as a mantissa and an exponent of 2."""

    @abstractmethod
    def numbers(self) -> Iterator[tuple[int, int]]:
        """Yield the `number` of every entry."""

    @abstractmethod
    def zeros(self) -> list[int]: ...

    # Without rounding.

    @abstractmethod
    def cut(self, start: int, stop: int) -> Self: ...

    @abstractmethod
    def take(self, positions: array[int]) -> Self: ...

    @abstractmethod
    def blank(self, size: int) -> Self:
        """Return so many zeros, of this precision."""

    @abstractmethod
    def vacancies(self) -> Self:
        """Return 1 where this array is zero, and 0 elsewhere."""

    # With one rounding.

    @abstractmethod
    def rounded(self, numbers: Sequence[fmpq]) -> Self:
        """Round these numbers to this array's precision."""

    @abstractmethod
    def coarsened(self, unit: int) -> Self:
        """Round to the lowest precision whose unit is at most this one, if there is a lower."""

    @abstractmethod
    def followed_by(self, others: Sequence[Self]) -> Self: ...

    @abstractmethod
    def beside(self, other: Self, height: int) -> Self: ...

    @abstractmethod
    def plus(self, other: Self) -> Self: ...

    @abstractmethod
    def times(self, other: Self) -> Self: ...

    @abstractmethod
    def inverses(self) -> Self:
        """Return 1/x for each entry x, and 0 for a zero."""

    # With one rounding for each entry in the longest row of the pattern.

    @abstractmethod
    def product(self, pattern: Pattern, matrix: Self, width: int) -> Self:
        """The sparse matrix with these weights, times a dense one.

        A pattern without weights has weight number 0 everywhere.
        """

    @abstractmethod
    def add_product(
        self, offset: int, pattern: Pattern, weights: Self, matrix: Self, width: int
    ) -> int:
        """Add such a product to this matrix from column `offset` on, as far as it fits.

        Gives the number of further roundings, which befall both the product and what was here.
        """
