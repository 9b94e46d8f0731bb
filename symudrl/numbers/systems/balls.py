"""Arb's balls: every result contains the true value. Use them inside `ctx.workprec`.

Exact zeros stay exact under sums and products, and nothing else becomes one, so the zero
pattern of a computation without subtraction is exact too.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, product, repeat
from operator import mul, setitem
from typing import Any

from flint import arb, arb_mat, ctx, fmpq

from symudrl.numbers.budget import require_within
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.base import Field, Imprecise, Row, require_number
from symudrl.numbers.systems.matrices import Pattern, Sparse

HIGHEST_PRECISION = 2**20
# Bits carried beyond the accuracy of the operands.
GUARD_BITS = 6

Cell = tuple[int, int]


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

    def total(self, row: Sequence[arb]) -> arb:
        return sum(row[1:], row[0]) if row else self.zero

    @contextmanager
    def tapered(self, scalars: Iterable[arb]) -> Iterator[None]:
        accuracy = min(map(arb.rel_accuracy_bits, scalars))
        with ctx.workprec(min(ctx.prec, max(64, accuracy + GUARD_BITS))):
            yield

    def normalise(self, row: Sequence[arb]) -> Row | None:
        total = sum(row[1:], row[0])
        if total > self.zero:
            return [entry / total for entry in row]
        if total.is_zero():
            return None
        raise Imprecise

    def matrix(self, rows: Sequence[Sequence[arb]], width: int = 0) -> Any:
        entries = [*chain.from_iterable(rows)]
        width = width or max(map(len, rows))
        cells: Iterable[Cell] = product(range(len(rows)), range(width))
        if len(entries) < len(rows) * width:
            cells = chain.from_iterable([product((i,), range(len(x))) for i, x in enumerate(rows)])
        return _filled(len(rows), width, cells, entries)

    def sparse(self, pattern: Pattern, entries: Mapping[int, Row]) -> Sparse:
        return _Blocks(self, pattern, entries)

    def divide(self, top: arb, bottom: arb) -> arb:
        if bottom.is_zero():
            raise ZeroDivisionError
        if not (bottom > 0 or bottom < 0):
            raise Imprecise
        return top / bottom

    def maximum(self, left: arb, right: arb) -> arb:
        return left.max(right)


class _Blocks(Sparse):
    """A sparse matrix as a few dense ones, so that its products run in C."""

    def __init__(self, system: Balls, pattern: Pattern, entries: Mapping[int, Row]) -> None:
        super().__init__(system, pattern, entries)
        self._blocks = []
        for rows, columns, cells in pattern.blocks:
            flat = chain.from_iterable(map(entries.__getitem__, rows))
            self._blocks.append((rows, columns, _filled(len(rows), len(columns), cells, flat)))

    def push(self, vector: Mapping[int, arb]) -> dict[int, arb]:
        result: dict[int, arb] = {}
        for rows, columns, block in self._blocks:
            pushed = self.system.matrix([[vector[row] for row in rows]]) * block
            for key, entry in zip(columns, pushed.entries()):
                result[key] = result[key] + entry if key in result else entry
        return result

    def pull(self, rows: Mapping[int, Row]) -> dict[int, Row]:
        result: dict[int, Row] = {}
        for keys, columns, block in self._blocks:
            if any(found := [rows.get(key, ()) for key in columns]):
                result.update(zip(keys, (block * self.system.matrix(found)).tolist()))
        return result


def _filled(height: int, width: int, cells: Iterable[Cell], entries: Iterable[arb]) -> arb_mat:
    # Twice as fast as arb_mat(rows), which copies every entry twice and cannot skip zeros.
    matrix = arb_mat(height, width)
    deque(map(setitem, repeat(matrix), cells, entries), maxlen=0)  # type: ignore[arg-type]
    return matrix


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
