"""Arrays of doubles, through NumPy, SciPy and BLAS.

An operation runs only if no number in it can leave the normal range, whatever the order of its
sums. So nothing underflows, and it does not matter how a library treats subnormal numbers.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
from scipy.sparse import csr_array

from symudrl.numbers.systems.arrays import ERROR_BITS, Array, OutOfRange
from symudrl.numbers.systems.patterns import Pattern

MOST_EXPONENT = 1000
# BLAS pays if the dense parts of a pattern have so many entries each, and the matrix is so wide.
DENSE_ENTRIES, DENSE_WIDTH = 256, 16

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Dense(NamedTuple):
    """A part of a pattern without gaps. `places` has the number of each of its weights."""

    rows: Indices
    columns: Indices
    places: Indices


class Layouts:
    """The dense parts of each pattern in use; none if it has no large ones."""

    def __init__(self) -> None:
        self._known = WeakKeyDictionary[Pattern, list[Dense]]()

    def __getitem__(self, pattern: Pattern) -> list[Dense]:
        if pattern not in self._known:
            self._known[pattern] = _dense_parts(pattern)
        return self._known[pattern]


def _dense_parts(pattern: Pattern) -> list[Dense]:
    """Columns with entries in the same rows form a part. Only long rows can share many."""
    starts, columns, places = map(_indices, pattern.compressed)
    if len(places) < DENSE_WIDTH * len(pattern) or not len(places):
        return []
    rows = np.arange(len(pattern)).repeat(np.diff(starts))
    order = columns.argsort(kind="stable")
    groups: dict[bytes, list[Indices]] = {}
    for entries in np.split(order, np.flatnonzero(np.diff(columns[order])) + 1):
        groups.setdefault(rows[entries].tobytes(), []).append(entries)
    if len(places) < DENSE_ENTRIES * len(groups):
        return []
    parts = (np.array(group).T for group in groups.values())
    return [Dense(rows[part[:, 0]], columns[part[0]], places[part]) for part in parts]


def _indices(positions: array[int]) -> Indices:
    return np.frombuffer(positions, np.int64)


def _require_range(low: int, high: int) -> tuple[int, int]:
    if low < -MOST_EXPONENT or high > MOST_EXPONENT:
        raise OutOfRange
    return low, high


class Doubles(Array):
    """An array whose positive entries all lie between 2^low and 2^high."""

    __slots__ = ("entries", "high", "layouts", "low")
    # A whole unit of the last place, which holds in every rounding mode.
    unit = 1 << (ERROR_BITS - 52)

    def __init__(self, entries: Floats, low: int, high: int, layouts: Layouts) -> None:
        self.entries, self.low, self.high, self.layouts = entries, low, high, layouts

    @staticmethod
    def empty() -> Doubles:
        return Doubles(np.zeros(0), 0, 0, Layouts())

    def _new(self, entries: Floats, low: int, high: int) -> Doubles:
        return Doubles(entries.ravel(), low, high, self.layouts)

    def _measure(self) -> None:
        """Replace the bounds, which grow with each operation, by the true ones."""
        most = self.entries.max(initial=0)
        least = self.entries.min(initial=most, where=self.entries > 0)
        self.low, self.high = math.frexp(least)[1] - 1, math.frexp(most)[1]

    def _range_of_products(self, other: Doubles, terms: int) -> tuple[int, int]:
        """Bound the exponents of all partial sums of so many products."""
        growth = terms.bit_length() + 1
        if max(-self.low - other.low, self.high + other.high + growth) > MOST_EXPONENT:
            self._measure()
            other._measure()
        return _require_range(self.low + other.low, self.high + other.high + growth)

    def _range_of_sums(self, other: Doubles) -> tuple[int, int]:
        if max(self.high, other.high) >= MOST_EXPONENT:
            self._measure()
            other._measure()
        return _require_range(min(self.low, other.low), max(self.high, other.high) + 1)

    def __len__(self) -> int:
        return len(self.entries)

    def number(self, position: int) -> tuple[int, int]:
        fraction, exponent = math.frexp(self.entries[position])
        return int(math.ldexp(fraction, 53)), exponent - 53

    def numbers(self) -> Iterator[tuple[int, int]]:
        fractions, exponents = np.frexp(self.entries)
        return zip(np.ldexp(fractions, 53).astype(np.int64).data, (exponents - 53).data)

    def zeros(self) -> list[int]:
        positions: list[int] = np.flatnonzero(self.entries == 0).tolist()
        return positions

    def cut(self, start: int, stop: int) -> Doubles:
        return self._new(self.entries[start:stop], self.low, self.high)

    def take(self, positions: array[int]) -> Doubles:
        return self._new(self.entries.take(_indices(positions)), self.low, self.high)

    def blank(self, size: int) -> Doubles:
        return self._new(np.zeros(size), 0, 0)

    def vacancies(self) -> Doubles:
        return self._new((self.entries == 0).astype(np.float64), 0, 0)

    def rounded(self, numbers: Sequence[fmpq]) -> Doubles:
        sizes = [x.p.bit_length() - x.q.bit_length() for x in numbers if x]
        bounds = _require_range(min(sizes, default=0) - 1, max(sizes, default=0) + 1)
        # Python rounds a quotient of integers correctly.
        return self._new(np.array([int(x.p) / int(x.q) for x in numbers], np.float64), *bounds)

    def coarsened(self, unit: int) -> Doubles:
        return self

    def followed_by(self, others: Sequence[Doubles]) -> Doubles:
        parts = self, *others
        low, high = min(x.low for x in parts), max(x.high for x in parts)
        return self._new(np.concatenate([x.entries for x in parts]), low, high)

    def beside(self, other: Doubles, height: int) -> Doubles:
        entries = np.hstack([x.entries.reshape(height, -1) for x in (self, other)])
        return self._new(entries, min(self.low, other.low), max(self.high, other.high))

    def plus(self, other: Doubles) -> Doubles:
        bounds = self._range_of_sums(other)
        return self._new(self.entries + other.entries, *bounds)

    def times(self, other: Doubles) -> Doubles:
        bounds = self._range_of_products(other, 1)
        return self._new(self.entries * other.entries, *bounds)

    def inverses(self) -> Doubles:
        inverses = np.divide(1, self.entries, out=np.zeros(len(self)), where=self.entries > 0)
        return self._new(inverses, -self.high, -self.low)

    def product(self, pattern: Pattern, matrix: Doubles, width: int) -> Doubles:
        bounds = self._range_of_products(matrix, pattern.size_range[1])
        right = matrix.entries.reshape(-1, width)
        if width >= DENSE_WIDTH and (parts := self.layouts[pattern]):
            sums = np.zeros((len(pattern), width))
            for rows, columns, places in parts:
                sums[rows] += self.entries.take(places) @ right.take(columns, 0)
            return self._new(sums, *bounds)
        starts, columns, places = map(_indices, pattern.compressed)
        weights = (
            self.entries.take(places) if len(places) else self.entries[:1].repeat(len(columns))
        )
        left = csr_array((weights, columns, starts), (len(pattern), len(right)))
        return self._new(left @ right, *bounds)

    def add_product(
        self, offset: int, pattern: Pattern, weights: Doubles, matrix: Doubles, width: int
    ) -> int:
        part = weights.product(pattern, matrix, width)
        self.low, self.high = self._range_of_sums(part)
        if len(pattern):
            window = self.entries.reshape(len(pattern), -1)[:, offset : offset + width]
            window += part.entries.reshape(-1, width)[:, : window.shape[1]]
        return 1
