"""The enclosures of a whole `Bounded` vector, each of which is made only when it is read.

An entry that is stored as x lies within x · (1 ± r), for one r that serves the whole vector. In
units of the last decimal place, these ends are 2rx apart, and rounding them outward adds less than
2. So if 2rx ≤ 8 for a bound x on all entries, each enclosure is at most 9 units wide, and 10 are
allowed. It then holds at most one multiple of 10, which is its shortest decimal if it exists.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import starmap

from flint import fmpq

from symudrl.numbers.systems.arrays import ERROR_BITS
from symudrl.numbers.systems.bounded import Bounded
from symudrl.results.enclosure import FLOAT_DIGITS, Enclosure
from symudrl.runtime.sequences import Item, Lazy

WIDEST_UNITS = 8


class Enclosures(Lazy[Enclosure]):
    """They are at most 10^-digits wide if `missing_bits()` is 0. Probabilities are cut off at 1."""

    def __init__(self, vector: Bounded, digits: int, are_probabilities: bool) -> None:
        super().__init__(self._at, len(vector))
        self._stored, self._digits = vector.stored, digits
        self._are_probabilities = are_probabilities
        self._scale: int = 10 ** (digits + 1)
        # 1 − r and 1 + r, in decimal units, with so many binary places.
        self._bits = bits = 4 * digits + 64
        radius = -(-vector.relative_radius() << bits >> ERROR_BITS)
        self._down = self._scale * max(0, (1 << bits) - radius)
        self._up = self._scale * ((1 << bits) + radius)

    def missing_bits(self) -> int:
        """Count the bits that the vector lacks for every enclosure to be narrow enough."""
        spread = fmpq(self._up - self._down, WIDEST_UNITS << self._bits)
        # A probability is stored as at most 1 + r.
        if self._are_probabilities and spread * self._up <= self._scale << self._bits:
            return 0
        sizes = (x.bit_length() + exponent for x, exponent in self._stored.numbers() if x)
        excess = spread * fmpq(2) ** max(-self._bits, max(sizes, default=0))
        return 0 if excess <= 1 else excess.ceil().bit_length()

    def _units(self, mantissa: int, exponent: int) -> tuple[int, int]:
        if not mantissa:
            return 0, 0
        shift = self._bits - exponent
        low, high = mantissa * self._down >> shift, -(-mantissa * self._up >> shift)
        return low, self._scale if self._are_probabilities and high > self._scale else high

    def _enclosure(self, mantissa: int, exponent: int) -> Enclosure:
        low, high = self._units(mantissa, exponent)
        return Enclosure(fmpq(low, self._scale), fmpq(high, self._scale), self._digits + 1)

    def _at(self, index: int) -> Enclosure:
        return self._enclosure(*self._stored.number(index))

    def _each(self, make: Callable[[int, int], Item]) -> Iterator[Item]:
        # Zeros and uniform rows are common.
        return starmap(lru_cache(64)(make), self._stored.numbers())

    def __iter__(self) -> Iterator[Enclosure]:
        return self._each(self._enclosure)

    def _float(self, mantissa: int, exponent: int) -> float:
        low, high = self._units(mantissa, exponent)
        shorter = high - high % 10
        return (shorter if shorter >= low else low) / self._scale

    def floats(self) -> Iterator[float]:
        """Yield what `float` gives for each enclosure, without making it."""
        return map(float, self) if self._digits < FLOAT_DIGITS else self._each(self._float)
