"""Floating-point vectors and matrices that each carry one bound on the error of their entries.

Nothing is subtracted, so each operation updates the bound from the lengths of its sums alone.
Entries leave as balls. docs/proofs/error-bounds.md has the proofs.
"""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable, Sequence
from typing import cast, overload

from flint import arb, fmpq

from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.arrays import ERROR_BITS, Array
from symudrl.numbers.systems.base import Imprecise, Matrix, Product, System, Vector, require_number
from symudrl.numbers.systems.patterns import Cells, Pattern, packed
from symudrl.runtime.budget import require_within
from symudrl.runtime.sequences import Lazy

# Neighbouring blocks of a matrix become one, up to this width.
WIDEST_MERGE = 128
# A policy keeps so many bits beyond those that are still right.
GUARD_BITS = 12
# Of one matrix. A step holds about two.
MOST_MEGABYTES = 2000
BALL_BYTES = 80

_ZERO = arb(0)


class Bounded(Sequence[arb]):
    """Each true entry is the stored one times e^t, where |t| is at most the error."""

    __slots__ = ("error", "stored")

    def __init__(self, stored: Array, error: int) -> None:
        self.stored, self.error = stored, error

    def __len__(self) -> int:
        return len(self.stored)

    @overload
    def __getitem__(self, key: int) -> arb: ...
    @overload
    def __getitem__(self, key: slice) -> Bounded: ...
    def __getitem__(self, key: int | slice) -> arb | Bounded:
        if isinstance(key, slice):
            return self.take(range(len(self.stored))[key])
        mantissa, exponent = self.stored.number(range(len(self.stored))[key])
        if not mantissa:
            return _ZERO
        radius = mantissa * self.relative_radius(), exponent - ERROR_BITS
        return arb((mantissa, exponent), radius)

    def relative_radius(self) -> int:
        """Bound |e^t − 1|, in the units of the error."""
        if self.error >> ERROR_BITS:
            raise Imprecise
        # e^t − 1 ≤ t + t² for t ≤ 1.
        return self.error + (self.error**2 >> ERROR_BITS) + 1

    def take(self, positions: Sequence[int]) -> Bounded:
        if isinstance(positions, range) and positions.step == 1:
            return Bounded(self.stored.cut(positions.start, positions.stop), self.error)
        return Bounded(self.stored.take(packed(positions)), self.error)

    def plus(self, other: Bounded) -> Bounded:
        return _rounded(self.stored.plus(other.stored), max(self.error, other.error))

    def times(self, other: Bounded) -> Bounded:
        return _rounded(self.stored.times(other.stored), self.error + other.error)

    def inverses(self) -> Bounded:
        return _rounded(self.stored.inverses(), self.error)

    def product(self, pattern: Pattern, matrix: Bounded, width: int) -> Bounded:
        stored = self.stored.product(pattern, matrix.stored, width)
        return _rounded(stored, self.error + matrix.error, pattern.size_range[1])


def _rounded(stored: Array, error: int, roundings: int = 1) -> Bounded:
    return Bounded(stored, error + roundings * stored.unit)


class Blocks(Lazy[Sequence[arb]]):
    """A matrix as blocks side by side, each with its width. A new one need not move the others."""

    def __init__(self, height: int, blocks: list[tuple[int, Bounded]]) -> None:
        super().__init__(lambda i: [y for k, x in blocks for y in x[i * k : (i + 1) * k]], height)
        self.blocks = blocks


def _bounded(vector: Vector[arb]) -> Bounded:
    return cast(Bounded, vector)


def _blocks(matrix: Matrix[arb]) -> list[tuple[int, Bounded]]:
    return cast(Blocks, matrix).blocks


class Floating(System[arb]):
    """Vectors stored in arrays of the kind of `empty`.

    Their entries leave as balls, so read them inside `working_precision`.
    """

    zero, one = _ZERO, arb(1)
    is_exact = False

    def __init__(self, values: Values, empty: Array, weight: float, entry_bytes: int) -> None:
        super().__init__(values)
        self.weight, self.size = weight, entry_bytes / BALL_BYTES
        self._empty, self._entry_bytes = empty, entry_bytes
        self._one = Bounded(empty.blank(1).vacancies(), 0)
        self._numbers: dict[RationalFunction, fmpq] = {}

    def embed(self, function: RationalFunction) -> arb:
        return arb(require_number(function))

    def _number(self, function: RationalFunction) -> fmpq:
        if function not in self._numbers:
            self._numbers[function] = require_number(function.substitute(self.values))
        return self._numbers[function]

    def vector(self, functions: Iterable[RationalFunction]) -> Vector[arb]:
        distinct: dict[RationalFunction, int] = {}
        places = [distinct.setdefault(function, len(distinct)) for function in functions]
        return self._distinct(distinct).take(places)

    def _distinct(self, functions: Collection[RationalFunction]) -> Bounded:
        numbers = [*map(self._number, functions)]
        if any(number < 0 for number in numbers):
            raise ArithmeticError("an input of the step is negative; please report this bug")
        return _rounded(self._empty.rounded(numbers), 0)

    def take(self, vector: Vector[arb], positions: Sequence[int]) -> Vector[arb]:
        return _bounded(vector).take(positions)

    def join(self, vectors: Iterable[Vector[arb]]) -> Vector[arb]:
        first, *others = [*map(_bounded, vectors)] or [Bounded(self._empty, 0)]
        if not others:
            return first
        stored = first.stored.followed_by([x.stored for x in others])
        return _rounded(stored, max(x.error for x in (first, *others)))

    def sums(self, left: Vector[arb], right: Vector[arb]) -> Vector[arb]:
        return _bounded(left).plus(_bounded(right))

    def products(self, left: Vector[arb], right: Vector[arb]) -> Vector[arb]:
        return _bounded(left).times(_bounded(right))

    def quotients(self, tops: Vector[arb], bottoms: Vector[arb]) -> tuple[Vector[arb], list[int]]:
        return _bounded(tops).times(_bounded(bottoms).inverses()), self.zeros(bottoms)

    def zeros(self, vector: Vector[arb]) -> list[int]:
        return _bounded(vector).stored.zeros()

    def totals(self, pattern: Pattern, vector: Vector[arb]) -> Vector[arb]:
        if pattern.size_range == (1, 1):
            return self.take(vector, pattern.columns)
        return self._one.product(pattern.unweighted, _bounded(vector), 1)

    def apply(self, pattern: Pattern, weights: Vector[arb], vector: Vector[arb]) -> Vector[arb]:
        return _bounded(weights).product(pattern, _bounded(vector), 1)

    def normalise(
        self, rows: Pattern, weights: Vector[arb], default: Vector[arb]
    ) -> tuple[Vector[arb], list[int]]:
        totals = _bounded(self.totals(rows, weights))
        shares = _bounded(weights).times(totals.inverses().take(rows.rows))
        if empty := self.zeros(totals):
            vacant = Bounded(totals.stored.vacancies(), 0).take(rows.rows)
            shares = shares.plus(vacant.times(_bounded(default)))
        # Each step loses bits, and later ones need not carry those.
        return _rounded(shares.stored.coarsened(shares.error >> GUARD_BITS), shares.error), empty

    def _require_room(self, entries: int) -> None:
        megabytes = entries * self._entry_bytes / 1e6
        require_within(megabytes, MOST_MEGABYTES, "MB or more for one matrix of the step")

    def indicator(self, ones: Sequence[Sequence[int]], width: int) -> Matrix[arb]:
        self._require_room(len(ones) * width)
        places = array("q", [0]) * (len(ones) * width)
        for row, columns in enumerate(ones):
            for column in columns:
                places[row * width + column] = 1
        both = self._empty.blank(1).followed_by([self._one.stored])
        return Blocks(len(ones), [(width, Bounded(both.take(places), 0))] if width else [])

    def beside(self, left: Matrix[arb], right: Matrix[arb], width: int) -> Matrix[arb]:
        before, after = _blocks(left), _blocks(right)
        self._require_room(sum(len(block) for _, block in before + after))
        if not (before and after and before[-1][0] + after[0][0] <= WIDEST_MERGE):
            return Blocks(len(left), before + after)
        (i, x), (j, y) = before[-1], after[0]
        merged = _rounded(x.stored.beside(y.stored, len(left)), max(x.error, y.error))
        return Blocks(len(left), [*before[:-1], (i + j, merged), *after[1:]])

    def product(self, factors: Product[arb]) -> Matrix[arb]:
        pattern, weights, matrix = factors
        blocks = [(k, _bounded(weights).product(pattern, x, k)) for k, x in _blocks(matrix)]
        return Blocks(len(pattern), blocks)

    def sum_of_products(self, terms: Iterable[Product[arb]], cells: Cells) -> Vector[arb]:
        table: Array | None = None
        error = 0
        for pattern, given, matrix in terms:
            weights, offset = _bounded(given), 0
            if table is None:
                table = weights.stored.blank(len(pattern) * cells.width)
            # The blocks add to different columns, so their errors do not add up.
            before, inner = error, weights.error + pattern.size_range[1] * table.unit
            for width, block in _blocks(matrix):
                if offset < cells.width:
                    more = table.add_product(offset, pattern, weights.stored, block.stored, width)
                    error = max(error, max(before, inner + block.error) + more * table.unit)
                offset += width
        if table is None:
            return Bounded(self._empty.blank(len(cells)), 0)
        return Bounded(table.take(cells.flat), error)
