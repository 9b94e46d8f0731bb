"""Arrays of numbers with a few 64-bit limbs each. `limb_loops.py` holds their arithmetic."""

from __future__ import annotations

import os
import threading
from array import array
from collections.abc import Iterator, Sequence
from concurrent import futures
from itertools import pairwise

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from symudrl.numbers.systems import limb_loops
from symudrl.numbers.systems.arrays import ERROR_BITS, LIMB_COUNTS, MOST_LIMBS, Array, OutOfRange
from symudrl.numbers.systems.patterns import Pattern

# The error of one rounding, for each number of limbs L: 32(L + 1) units of the last place.
UNITS = {k: 32 * (k + 1) << (ERROR_BITS - 64 * k) for k in range(1, MOST_LIMBS + 1)}
# Products of limbs in one call of a loop. Threads share the calls, and Ctrl-C acts between.
PIECE = 10_000_000


def threads() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so, as for BLAS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(asked))) if asked.isdecimal() else cores or 1


def _require_fit(fits: bool) -> None:
    if not fits:
        raise ValueError("the arrays do not fit together")


def _require_fine(status: int) -> None:
    _require_fit(status != limb_loops.MISFIT)
    if status == limb_loops.OUT_OF_RANGE:
        raise OutOfRange


class Limbs(Array):
    """Each row of `words` is a number. An operation has the precision of its shortest operand."""

    __slots__ = ("limbs", "unit", "words")

    def __init__(self, limbs: int, words: NDArray[np.uint64] | None = None) -> None:
        self.limbs, self.unit = limbs, UNITS[limbs]
        self.words = np.zeros((0, limbs + 1), np.uint64) if words is None else words
        _require_fit(self.words.shape[1] == limbs + 1)

    def __len__(self) -> int:
        return len(self.words)

    def number(self, position: int) -> tuple[int, int]:
        exponent, *limbs = self.words[position].tolist()
        mantissa = 0
        for limb in limbs:
            mantissa = mantissa << 64 | limb
        signed_exponent = exponent - (exponent >> 63 << 64)
        return mantissa, signed_exponent - 64 * self.limbs

    @property
    def exponents(self) -> NDArray[np.int64]:
        """A view of the exponent of each entry. That of a zero is 0."""
        return self.words[:, 0].view(np.int64)

    def numbers(self) -> Iterator[tuple[int, int]]:
        mantissas = self.words[:, 1:].astype(">u8").view(f"V{8 * self.limbs}").ravel()
        return zip(map(int.from_bytes, mantissas.tolist()), (self.exponents - 64 * self.limbs).data)

    def zeros(self) -> list[int]:
        positions: list[int] = np.flatnonzero(self.words[:, 1] == 0).tolist()
        return positions

    def cut(self, start: int, stop: int) -> Limbs:
        return Limbs(self.limbs, self.words[start:stop].copy())

    def take(self, positions: array[int]) -> Limbs:
        taken = np.empty((len(positions), self.limbs + 1), np.uint64)
        loop = limb_loops.gather(self.limbs)
        _require_fine(loop(taken, self.words, np.frombuffer(positions, np.int64)))
        return Limbs(self.limbs, taken)

    def blank(self, size: int) -> Limbs:
        return Limbs(self.limbs, np.zeros((size, self.limbs + 1), np.uint64))

    def rounded(self, numbers: Sequence[fmpq]) -> Limbs:
        bits, rows = 64 * self.limbs, []
        for number in numbers:
            top, bottom = number.p, number.q
            shift = bits + bottom.bit_length() - top.bit_length()
            mantissa = int((top << max(shift, 0)) // (bottom << max(-shift, 0)))
            excess = mantissa.bit_length() - bits
            row = (bits - shift + excess) << bits | mantissa >> excess if mantissa else 0
            rows.append(row.to_bytes(8 + bits // 8, signed=True))
        words = np.frombuffer(b"".join(rows), ">u8").astype(np.uint64)
        return Limbs(self.limbs, words.reshape(-1, self.limbs + 1))

    def _at(self, limbs: int) -> NDArray[np.uint64]:
        """Return the words, with limbs dropped or zeros added."""
        if limbs == self.limbs:
            return self.words
        if limbs < self.limbs:
            return self.words[:, : limbs + 1].copy()
        return np.pad(self.words, [(0, 0), (0, limbs - self.limbs)])

    def coarsened(self, unit: int) -> Limbs:
        limbs = min([self.limbs, *(k for k in LIMB_COUNTS if UNITS[k] <= unit)])
        return Limbs(limbs, self._at(limbs))

    def followed_by(self, others: Sequence[Limbs]) -> Limbs:
        limbs = min(x.limbs for x in (self, *others))
        return Limbs(limbs, np.concatenate([x._at(limbs) for x in (self, *others)]))

    def beside(self, other: Limbs, height: int) -> Limbs:
        limbs = min(self.limbs, other.limbs)
        halves = [x._at(limbs).reshape(height or 1, -1) for x in (self, other)]
        return Limbs(limbs, np.concatenate(halves, axis=1).reshape(-1, limbs + 1))

    def _entrywise(self, is_sum: bool, other: Limbs) -> Limbs:
        _require_fit(len(self) == len(other))
        result = (self if self.limbs < other.limbs else other).blank(len(self))
        operands = self._at(result.limbs), other._at(result.limbs)
        _require_fine(limb_loops.entrywise(result.limbs)(is_sum, result.words, *operands))
        return result

    def plus(self, other: Limbs) -> Limbs:
        return self._entrywise(True, other)

    def times(self, other: Limbs) -> Limbs:
        return self._entrywise(False, other)

    def inverses(self) -> Limbs:
        result, digits = self.blank(len(self)), np.empty(6 * self.limbs, np.int64)
        _require_fine(limb_loops.invert(result.words, self.words, digits))
        return result

    def vacancies(self) -> Limbs:
        result = self.blank(len(self))
        result.words[self.words[:, 1] == 0, :2] = np.array([1, 2**63], np.uint64)
        return result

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
        starts, columns, places = (np.frombuffer(x, np.int64) for x in pattern.compressed)
        table_width = len(self) // height
        _require_fit(width > 0 and 0 <= offset < table_width and len(places) in (0, len(columns)))
        table = self.words, table_width, offset
        job = *table, starts, columns, places, weights._at(limbs), matrix._at(limbs), width
        loop = limb_loops.sparse_product(limbs)

        def add_rows(first: int, last: int) -> None:
            _require_fine(loop(*job, np.empty(2 * limb_loops.RUN, np.int64), first, last))

        pieces = len(columns) * width * limbs**2 // PIECE + 1
        ends = sorted({height * k // pieces for k in range(pieces + 1)})
        # Rows of the matrix that are rows of this table may be read by later ones.
        in_order = pieces == 1 or np.may_share_memory(self.words, matrix.words)
        # Python starts no pool once the main thread has ended.
        if in_order or threads() == 1 or not threading.main_thread().is_alive():
            for first, last in pairwise(ends):
                add_rows(first, last)
        else:
            pool = futures.ThreadPoolExecutor(threads())
            try:
                [*pool.map(add_rows, ends, ends[1:])]
            finally:
                pool.shutdown(cancel_futures=True)
        return pattern.size_range[1]
