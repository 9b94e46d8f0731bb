"""Sparse products as a few dense ones, for the scalars of which FLINT has matrices.

Columns with entries in the same rows form a block. The blocks of several products that have the
same rows stand side by side, with their operands one below the other, and make one dense product.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, product, repeat
from operator import add, mul, setitem

from flint import arb_mat, fmpq_mat

from symudrl.numbers.growth import paced
from symudrl.numbers.systems.base import Field, Matrix, Product, T, Vector
from symudrl.numbers.systems.patterns import Cells, DenseBlock

# Blocks with the same rows, each with the product that it is a part of.
Stack = list[tuple[DenseBlock, Product[T]]]


def stacks_of(batch: Iterable[Product[T]]) -> list[Stack[T]]:
    stacks: dict[tuple[int, ...], Stack[T]] = {}
    for factors in batch:
        for block in factors.pattern.column_blocks:
            stacks.setdefault(block.rows, []).append((block, factors))
    return [*stacks.values()]


class Blockwise(Field[T]):
    """A field whose dense matrices FLINT multiplies. `matrices` makes one that is zero."""

    matrices: Callable[[int, int], arb_mat | fmpq_mat]

    def pay(self, stack: Stack[T], weights: Vector[T], operands: Matrix[T]) -> None:
        """Charge for a dense product beforehand, if its cost depends on the numbers in it."""

    def dense_product(self, stack: Stack[T]) -> Matrix[T]:
        operands = [x.matrix[column] for block, x in stack for column in block.columns]
        height, width = len(stack[0][0].rows), max(map(len, operands), default=0)
        if not width:
            return [()] * height
        weights = self.join(self.take(x.weights, block.weights) for block, x in stack)
        self.pay(stack, weights, operands)
        left, right = self.matrices(height, len(operands)), self.matrices(len(operands), width)
        offset, unplaced = 0, iter(weights)
        for block, _ in stack:
            across = map(add, block.across, repeat(offset)) if offset else block.across
            _fill(left, zip(block.down, across), islice(unplaced, len(block.weights)))
            offset += len(block.columns)
        places = (product((i,), range(len(row))) for i, row in enumerate(operands))
        _fill(right, chain.from_iterable(places), chain.from_iterable(operands))
        rows: Matrix[T] = mul(left, right).tolist()
        return rows

    def dense_sum(self, stacks: Sequence[Stack[T]], height: int) -> Matrix[T]:
        """Add up the products of the stacks, which make a matrix of this height."""
        total: list[Sequence[T]] = [()] * height
        for stack in paced(stacks):
            for row, entries in zip(stack[0][0].rows, self.dense_product(stack)):
                if total[row]:
                    short, long = sorted((total[row], entries), key=len)
                    entries = [*self.sums(short, long), *long[len(short) :]]
                total[row] = entries
        return total

    def pick(self, matrix: Matrix[T], cells: Cells) -> Vector[T]:
        """Return these cells of a matrix whose rows may be short."""
        return [
            row[column] if column < len(row) else self.zero
            for row, column in zip(map(matrix.__getitem__, cells.rows), cells.columns)
        ]


def _fill(
    matrix: arb_mat | fmpq_mat, cells: Iterable[tuple[int, int]], entries: Iterable[T]
) -> None:
    # Faster than arb_mat(rows), which copies every entry twice and cannot skip zeros.
    deque(map(setitem, repeat(matrix), cells, entries), maxlen=0)  # type: ignore[arg-type]
