"""Exact fractions.

A sum of products pays for a gcd at every term. FLINT's product of matrices first clears the
denominators of each row and column, and pays for one at every entry. It takes over where a
pattern has large dense blocks.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, compress

from flint import fmpq, fmpq_mat, fmpz

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Matrix, Product, Vector, require_number
from symudrl.numbers.systems.blocks import Blockwise, Stack, stacks_of
from symudrl.numbers.systems.patterns import Cells, Pattern
from symudrl.runtime.budget import SHORT_BITS, charge, charge_fractions, charge_polynomials

# Blocks pay in a job of so many terms, if each block has so many, and each entry of its product.
TERMS_IN_A_JOB, TERMS_IN_A_BLOCK, TERMS_IN_AN_ENTRY = 2000, 40, 3
# So much of the blocks must hold weights.
DENSITY = 1 / 3


class Rationals(Blockwise[fmpq]):
    zero, one = fmpq(0), fmpq(1)
    matrices = fmpq_mat
    weight = 4

    def embed(self, function: RationalFunction) -> fmpq:
        return require_number(function)

    def is_zero(self, scalar: fmpq) -> bool:
        # In python-flint 0.9, fmpq(0).is_zero() is False.
        return not scalar

    def dot(self, left: Vector[fmpq], right: Vector[fmpq]) -> fmpq:
        total = self.zero
        for x, y in zip(left, right):
            if x and y:
                if (bits := total.height_bits() + x.height_bits() + y.height_bits()) > SHORT_BITS:
                    charge_fractions(1, bits)
                total += x * y
        return total

    def total(self, row: Vector[fmpq]) -> fmpq:
        total = self.zero
        for x in filter(None, row):
            charge_fractions(1, total.height_bits() + x.height_bits())
            total += x
        return total

    def products(self, left: Vector[fmpq], right: Vector[fmpq]) -> Vector[fmpq]:
        _charge_pairs(left, right)
        return super().products(left, right)

    def sums(self, left: Vector[fmpq], right: Vector[fmpq]) -> Vector[fmpq]:
        _charge_pairs(left, right)
        return super().sums(left, right)

    def divide(self, top: fmpq, bottom: fmpq) -> fmpq:
        charge_fractions(1, top.height_bits() + bottom.height_bits())
        return top / bottom

    def maximum(self, left: fmpq, right: fmpq) -> fmpq:
        return max(left, right)

    def apply(self, pattern: Pattern, weights: Vector[fmpq], vector: Vector[fmpq]) -> Vector[fmpq]:
        if len(pattern.columns) >= TERMS_IN_A_JOB and (
            stacks := _paying([Product(pattern, weights, [[x] for x in vector])])
        ):
            return [row[0] if row else self.zero for row in self.dense_sum(stacks, len(pattern))]
        return super().apply(pattern, weights, vector)

    def product(self, factors: Product[fmpq]) -> Matrix[fmpq]:
        stacks = _paying([factors])
        return self.dense_sum(stacks, len(factors.pattern)) if stacks else super().product(factors)

    def batch_total(self, batch: Sequence[Product[fmpq]], cells: Cells) -> Vector[fmpq]:
        height = len(batch[0].pattern)
        # Blocks compute every cell, so a fair part of them must be wanted.
        if 4 * len(cells) >= height * max(map(_width, batch)) and (stacks := _paying(batch)):
            return self.pick(self.dense_sum(stacks, height), cells)
        return super().batch_total(batch, cells)

    def pay(self, stack: Stack[fmpq], weights: Vector[fmpq], operands: Matrix[fmpq]) -> None:
        """Pay as if every row and every column were like that of the longest entry."""
        entries = self.join(operands)
        left, right = [*map(fmpq.height_bits, weights)], [*map(fmpq.height_bits, entries)]
        if len(operands) * (max(left) + max(right)) > SHORT_BITS:
            rows = [*chain.from_iterable(block.down for block, _ in stack)]
            columns = [*chain.from_iterable(map(range, map(len, operands)))]
            bits = _cleared_bits(weights, left, rows) + _cleared_bits(entries, right, columns)
            results = len(stack[0][0].rows) * max(map(len, operands))
            charge_fractions(results, bits)
            charge_polynomials(results * len(operands) / 2, bits)


def _width(factors: Product[fmpq]) -> int:
    return max(map(len, factors.matrix), default=0)


def _paying(batch: Sequence[Product[fmpq]]) -> list[Stack[fmpq]]:
    """Return the stacks of a sum of products, or none if term by term is faster."""
    terms = sum(len(x.pattern.columns) * _width(x) for x in batch)
    if terms < TERMS_IN_A_JOB:
        return []
    stacks, weights = stacks_of(batch), sum(len(x.pattern.columns) for x in batch)
    rows = sum(len(stack[0][0].rows) for stack in stacks)
    # A gap in a block brings a denominator into a sum that has no use for it.
    area = sum(len(block.rows) * len(block.columns) for stack in stacks for block, _ in stack)
    is_dense = weights >= max(TERMS_IN_AN_ENTRY * rows, DENSITY * area)
    return stacks if is_dense and terms >= TERMS_IN_A_BLOCK * len(stacks) else []


def _cleared_bits(entries: Vector[fmpq], heights: list[int], lines: list[int]) -> int:
    """Size up the line that holds the longest entry, once it is over one denominator.

    The entry k has `heights[k]` bits, and lies in the row or column `lines[k]`.
    """
    line, common = lines[heights.index(longest := max(heights))], fmpz(1)
    for denominator in {x.q for x in compress(entries, map(line.__eq__, lines))}:
        charge_fractions(1, common.bit_length() + longest)
        common = common.lcm(denominator)
    return max(longest, common.bit_length())


def _charge_pairs(left: Vector[fmpq], right: Vector[fmpq]) -> None:
    """A long fraction and a short one combine in about linear time."""
    sizes = [*map(fmpq.height_bits, left)], [*map(fmpq.height_bits, right)]
    for i, j in zip(*sizes) if sum(max(x, default=0) for x in sizes) > SHORT_BITS else ():
        if i + j > SHORT_BITS:
            charge_fractions(1, 2 * min(i, j))
            charge((i + j) / 16, i + j)
