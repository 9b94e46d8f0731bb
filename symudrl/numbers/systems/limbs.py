"""Arrays of numbers with a few 64-bit limbs each, in the compiled kernel `_limbs.c`."""

from __future__ import annotations

import os
import struct
import threading
from array import array
from collections.abc import Sequence
from itertools import compress, count, pairwise
from operator import not_

from flint import fmpq

from symudrl.numbers.kernel import MOST_LIMBS
from symudrl.numbers.systems import _limbs
from symudrl.numbers.systems.arrays import ERROR_BITS, Array, OutOfRange
from symudrl.numbers.systems.patterns import Pattern

# The error of one rounding, for each number of limbs L: 32(L + 1) units of the last place.
UNITS = {k: 32 * (k + 1) << (ERROR_BITS - 64 * k) for k in range(1, MOST_LIMBS + 1)}
# Products of limbs in one call of the kernel. Threads share the calls, and Ctrl-C acts between.
PIECE = 10_000_000

SUM, PRODUCT, INVERSE, VACANCY = range(4)


def threads() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so, as for BLAS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(asked))) if asked.isdecimal() else cores or 1


class Limbs(Array):
    """An operation has the precision of its shortest operand."""

    __slots__ = ("limbs", "stride", "unit", "words")

    def __init__(self, limbs: int, words: bytearray | None = None) -> None:
        self.limbs, self.stride, self.unit = limbs, 8 * (limbs + 1), UNITS[limbs]
        self.words = bytearray() if words is None else words

    def __len__(self) -> int:
        return len(self.words) // self.stride

    def number(self, position: int) -> tuple[int, int]:
        exponent, *limbs = struct.unpack_from(f"q{self.limbs}Q", self.words, position * self.stride)
        mantissa = 0
        for limb in limbs:
            mantissa = mantissa << 64 | limb
        return mantissa, exponent - 64 * self.limbs

    @property
    def exponents(self) -> memoryview:
        """A view of the exponent of each entry. That of a zero is 0."""
        return memoryview(self.words).cast("q")[:: self.limbs + 1]

    def zeros(self) -> list[int]:
        highest = memoryview(self.words).cast("Q")[1 :: self.limbs + 1]
        return [*compress(count(), map(not_, highest))]

    def cut(self, start: int, stop: int) -> Limbs:
        return Limbs(self.limbs, self.words[start * self.stride : stop * self.stride])

    def take(self, positions: array[int]) -> Limbs:
        result = self.blank(len(positions))
        _limbs.take(self.limbs, result.words, self.words, positions)
        return result

    def blank(self, size: int) -> Limbs:
        return Limbs(self.limbs, bytearray(size * self.stride))

    def rounded(self, numbers: Sequence[fmpq]) -> Limbs:
        result, bits = self.blank(len(numbers)), 64 * self.limbs
        for position, number in enumerate(numbers):
            if number:
                top, bottom = number.p, number.q
                shift = bits + bottom.bit_length() - top.bit_length()
                mantissa = int((top << max(shift, 0)) // (bottom << max(-shift, 0)))
                excess = mantissa.bit_length() - bits
                limbs = struct.unpack(f">{self.limbs}Q", (mantissa >> excess).to_bytes(bits // 8))
                words = bits - shift + excess, *limbs
                struct.pack_into(f"q{self.limbs}Q", result.words, position * self.stride, *words)
        return result

    def _at(self, limbs: int) -> bytearray:
        """The words, with limbs dropped or zeros added."""
        if limbs == self.limbs:
            return self.words
        words = bytearray(8 * (limbs + 1) * len(self))
        _limbs.paste(len(self), words, 0, self.words)
        return words

    def coarsened(self, unit: int) -> Limbs:
        limbs = next((k for k in range(1, self.limbs) if UNITS[k] <= unit), self.limbs)
        return Limbs(limbs, self._at(limbs))

    def followed_by(self, others: Sequence[Limbs]) -> Limbs:
        limbs = min(x.limbs for x in (self, *others))
        return Limbs(limbs, bytearray().join(x._at(limbs) for x in (self, *others)))

    def beside(self, other: Limbs, height: int) -> Limbs:
        limbs = min(self.limbs, other.limbs)
        left, right = self._at(limbs), other._at(limbs)
        words = bytearray(len(left) + len(right))
        _limbs.paste(height, words, 0, left)
        _limbs.paste(height, words, len(left) // max(height, 1), right)
        return Limbs(limbs, words)

    def _entrywise(self, operation: int, other: Limbs) -> Limbs:
        limbs = min(self.limbs, other.limbs)
        words = bytearray(len(left := self._at(limbs)))
        try:
            _limbs.entrywise(limbs, operation, words, left, other._at(limbs))
        except OverflowError:
            raise OutOfRange from None
        return Limbs(limbs, words)

    def plus(self, other: Limbs) -> Limbs:
        return self._entrywise(SUM, other)

    def times(self, other: Limbs) -> Limbs:
        return self._entrywise(PRODUCT, other)

    def inverses(self) -> Limbs:
        return self._entrywise(INVERSE, self)

    def vacancies(self) -> Limbs:
        return self._entrywise(VACANCY, self)

    def product(self, pattern: Pattern, matrix: Limbs, width: int) -> Limbs:
        result = (self if self.limbs < matrix.limbs else matrix).blank(len(pattern) * width)
        result.add_product(0, pattern, self, matrix, width)
        return result

    def add_product(
        self, offset: int, pattern: Pattern, weights: Limbs, matrix: Limbs, width: int
    ) -> int:
        limbs, height = self.limbs, len(pattern)
        if not height:
            return 0
        table = limbs, self.words, len(self) // height, offset
        job = *table, *pattern.compressed, weights._at(limbs), matrix._at(limbs), width
        pieces = len(pattern.columns) * width * limbs**2 // PIECE + 1
        ends = sorted({height * k // pieces for k in range(pieces + 1)})
        try:
            # Python starts no pool once the main thread has ended.
            if pieces == 1 or threads() == 1 or not threading.main_thread().is_alive():
                for first, last in pairwise(ends):
                    _limbs.accumulate(*job, first, last)
            else:
                from concurrent.futures import ThreadPoolExecutor

                pool = ThreadPoolExecutor(threads())
                try:
                    [*pool.map(lambda i, j: _limbs.accumulate(*job, i, j), ends, ends[1:])]
                finally:
                    pool.shutdown(cancel_futures=True)
        except OverflowError:
            raise OutOfRange from None
        return pattern.size_range[1]
