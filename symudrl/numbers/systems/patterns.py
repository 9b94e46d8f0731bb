"""Where a sparse matrix has entries. A pattern serves every number system, and every step."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise, repeat
from typing import NamedTuple


class FixedIndices(list[int]):
    """A list that is used again and again, and never changed."""

    @cached_property
    def packed(self) -> array[int]:
        return array("q", self)


def packed(positions: Sequence[int]) -> array[int]:
    """As 64-bit integers, for NumPy and the compiled loops."""
    return positions.packed if isinstance(positions, FixedIndices) else array("q", positions)


class DenseBlock(NamedTuple):
    """A dense part: weight number `weights[k]` stands in its row `down[k]`, column `across[k]`."""

    rows: tuple[int, ...]
    columns: list[int]
    down: list[int]
    across: list[int]
    weights: list[int]


class Pattern:
    """Entries row by row: entry k is weight number `weights[k]`, in the column `columns[k]`.

    In a product with a matrix or a vector, no two entries of a row are in the same column.
    """

    def __init__(
        self, sizes: Sequence[int], columns: Sequence[int], weights: Sequence[int] = ()
    ) -> None:
        self.sizes, self.columns, self.weights = sizes, columns, weights

    @staticmethod
    def of(rows: Sequence[Sequence[int]]) -> Pattern:
        """Build a pattern without weights from the columns of each row."""
        return Pattern([*map(len, rows)], [*chain.from_iterable(rows)])

    @staticmethod
    def grouping(
        height: int, rows: Iterable[int], columns: Sequence[int], weights: Sequence[int] = ()
    ) -> Pattern:
        """Build a pattern from the row, the column and the weight of each entry, in any order."""
        rows, sizes = [*rows], [0] * height
        for row in rows:
            sizes[row] += 1
        if rows != sorted(rows):
            order = sorted(range(len(rows)), key=rows.__getitem__)
            columns, weights = (
                [*map(x.__getitem__, order)] if x else () for x in (columns, weights)
            )
        return Pattern(sizes, columns, weights)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def spans(self) -> list[slice]:
        """The entries of each row."""
        return [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]

    @cached_property
    def rows(self) -> list[int]:
        """The row of each entry."""
        return FixedIndices(chain.from_iterable(map(repeat, range(len(self)), self.sizes)))

    @cached_property
    def compressed(self) -> tuple[array[int], array[int], array[int]]:
        """Where each row starts and the last ends, the columns, and the weights."""
        starts = array("q", accumulate(self.sizes, initial=0))
        return starts, packed(self.columns), packed(self.weights)

    @cached_property
    def unweighted(self) -> Pattern:
        return Pattern(self.sizes, self.columns)

    @cached_property
    def size_range(self) -> tuple[int, int]:
        return min(self.sizes, default=0), max(self.sizes, default=0)

    def block(self, entries: Sequence[int], rows: Sequence[int]) -> DenseBlock:
        """The dense part that holds these entries, which lie in these rows."""
        local_rows, local_columns = {row: i for i, row in enumerate(rows)}, dict[int, int]()
        down = [local_rows[self.rows[k]] for k in entries]
        across = [local_columns.setdefault(self.columns[k], len(local_columns)) for k in entries]
        weights = [self.weights[k] for k in entries]
        return DenseBlock(tuple(rows), [*local_columns], down, across, weights)

    @cached_property
    def row_blocks(self) -> list[DenseBlock]:
        """Runs of rows. Their products are the rows of the whole product."""
        runs = (range(k, min(k + BLOCK, len(self))) for k in range(0, len(self), BLOCK))
        spans = self.spans
        return [self.block(range(spans[x[0]].start, spans[x[-1]].stop), x) for x in runs]

    @cached_property
    def column_blocks(self) -> list[DenseBlock]:
        """Columns with entries in the same rows. Their products add up to the whole product."""
        if len(self) <= BLOCK:
            return self.row_blocks
        by_column: dict[int, list[int]] = {}
        for k, column in enumerate(self.columns):
            by_column.setdefault(column, []).append(k)
        groups: dict[tuple[int, ...], list[int]] = {}
        for entries in by_column.values():
            groups.setdefault(tuple(self.rows[k] for k in entries), []).extend(entries)
        return [self.block(entries, rows) for rows, entries in groups.items()]


# Rows that share one dense product. More of them share the conversion of their operands, but
# bring more zeros with them.
BLOCK = 32


class Cells:
    """Some entries of a dense matrix, in order."""

    def __init__(self) -> None:
        self.rows: list[int] = []
        self.columns: list[int] = []

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def width(self) -> int:
        return max(self.columns, default=-1) + 1

    @cached_property
    def flat(self) -> array[int]:
        """Their positions in a matrix of that width, stored row by row."""
        width = self.width
        return array("q", [row * width + column for row, column in zip(self.rows, self.columns)])

    @cached_property
    def by_row(self) -> dict[int, list[int]]:
        """The numbers of the cells in each row."""
        numbers: dict[int, list[int]] = {}
        for k, row in enumerate(self.rows):
            numbers.setdefault(row, []).append(k)
        return numbers
