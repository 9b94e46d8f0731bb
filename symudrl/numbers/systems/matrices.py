"""Dense and sparse matrices over any system, made of its dot product alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symudrl.numbers.systems.base import Row, Scalar, System

# Rows of a sparse matrix that share one dense product. More rows share the conversion of their
# operands, but bring more zeros with them.
BLOCK = 32


class Matrix:
    def __init__(self, system: System, rows: Sequence[Sequence[Scalar]]) -> None:
        self.system, self.rows = system, rows

    def __add__(self, other: Matrix) -> Matrix:
        pairs = zip(self.rows, other.rows)
        return Matrix(self.system, [[x + y for x, y in zip(a, b)] for a, b in pairs])

    @cached_property
    def _columns(self) -> list[tuple[list[int], Row]]:
        """Each column's entries that are not plainly zero, with their rows."""
        zero = self.system.zero
        return [
            (used := [k for k, x in enumerate(column) if x is not zero], [column[k] for k in used])
            for column in zip(*self.rows)
        ]

    def __mul__(self, other: Matrix) -> Matrix:
        zero, dot, result = self.system.zero, self.system.dot, []
        for row in self.rows:
            used = [k for k, entry in enumerate(row) if entry is not zero]
            if len(used) == 1:
                weight = [row[used[0]]]
                result.append([x if x is zero else dot(weight, [x]) for x in other.rows[used[0]]])
            else:
                columns = other._columns
                result.append([dot([row[k] for k in ks], xs) if ks else zero for ks, xs in columns])
        return Matrix(self.system, result)

    def tolist(self) -> list[Row]:
        return [list(row) for row in self.rows]


class Pattern:
    """Where a sparse matrix has entries: the column keys for each row key."""

    def __init__(self, rows: Mapping[int, Sequence[int]]) -> None:
        self.rows = rows

    @cached_property
    def columns(self) -> dict[int, list[tuple[int, int]]]:
        """For each column, its rows and its index within each."""
        found: dict[int, list[tuple[int, int]]] = {}
        for row, keys in self.rows.items():
            for index, key in enumerate(keys):
                found.setdefault(key, []).append((row, index))
        return found

    @cached_property
    def blocks(self) -> list[tuple[list[int], list[int], list[tuple[int, int]]]]:
        """Dense blocks: their row keys, their column keys, and the cells that hold entries."""
        keys, blocks = list(self.rows), []
        for start in range(0, len(keys), BLOCK):
            rows = keys[start : start + BLOCK]
            used = dict(zip(dict.fromkeys(key for row in rows for key in self.rows[row]), count()))
            cells = [(i, used[key]) for i, row in enumerate(rows) for key in self.rows[row]]
            blocks.append((rows, list(used), cells))
        return blocks


class Sparse:
    """`entries[row]` lists the entries of a row in the pattern's order."""

    def __init__(self, system: Any, pattern: Pattern, entries: Mapping[int, Row]) -> None:
        self.system, self.pattern, self.entries = system, pattern, entries

    def push(self, vector: Mapping[int, Scalar]) -> dict[int, Scalar]:
        """vector · matrix."""
        dot, entries = self.system.dot, self.entries
        return {
            key: dot([vector[row] for row, _ in cells], [entries[row][j] for row, j in cells])
            for key, cells in self.pattern.columns.items()
        }

    def pull(self, rows: Mapping[int, Row]) -> dict[int, Row]:
        """matrix · rows, for equally long rows. On both sides, a missing row is zero."""
        dot, result = self.system.dot, {}
        for row, keys in self.pattern.rows.items():
            if weights := [p for key, p in zip(keys, self.entries[row]) if key in rows]:
                columns = zip(*[rows[key] for key in keys if key in rows])
                result[row] = [dot(weights, column) for column in columns]
        return result
