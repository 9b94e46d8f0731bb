"""What a number system supplies: sparse products, entrywise operations and a test for zero.

A new system needs only `zero`, `one` and `embed`, if its scalars have +, *, / and `is_zero`.
Everything else has a default, which a system overrides where it knows a faster way.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, zip_longest
from typing import Generic, NamedTuple, TypeVar

from flint import fmpq

from symudrl.errors import InputError, Transcendental
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.growth import paced
from symudrl.numbers.systems.patterns import Cells, Pattern

T = TypeVar("T")
Vector = Sequence
# A row may be short, and then ends in zeros.
Matrix = Sequence[Sequence[T]]

# Of the right factors of a sum of products, so many entries are held at once.
ENTRIES_IN_A_BATCH = 400_000


class Imprecise(ArithmeticError):
    """Too few bits or terms were carried; the caller tries again with more."""


class Product(NamedTuple, Generic[T]):
    """A sparse matrix times a dense one."""

    pattern: Pattern
    weights: Vector[T]
    matrix: Matrix[T]


class System(ABC, Generic[T]):
    """Arithmetic without subtraction on inputs at which `values` are substituted."""

    zero: T
    one: T
    # The cost of one short operation, where a 128-bit ball's is 1.
    weight: float = 1
    # The memory that a short scalar takes, in the same unit.
    size: float = 1
    # Whether scalars that are equal have equal futures, so that an iteration may stop there.
    is_exact = True

    def __init__(self, values: Values) -> None:
        self.values = values
        self._converted: dict[RationalFunction, T] = {}

    # Scalars.

    @abstractmethod
    def embed(self, function: RationalFunction) -> T:
        """Return the scalar for a function in which the values are already substituted."""

    def convert(self, function: RationalFunction) -> T:
        if function not in self._converted:
            self._converted[function] = self.embed(function.substitute(self.values))
        return self._converted[function]

    def is_zero(self, scalar: T) -> bool:
        """Tell whether it is exactly zero. A ball that merely contains zero is not."""
        return bool(operator.methodcaller("is_zero")(scalar))

    def dot(self, left: Vector[T], right: Vector[T]) -> T:
        return self.total([*map(operator.mul, left, right)])

    def total(self, row: Vector[T]) -> T:
        total = self.zero
        for entry in row:
            total = operator.add(total, entry)
        return total

    def divide(self, top: T, bottom: T) -> T:
        """Raises ZeroDivisionError for a certain zero and Imprecise for a possible one."""
        quotient: T = operator.truediv(top, bottom)
        return quotient

    def exp(self, scalar: T) -> T:
        raise Transcendental

    def shares(self, row: Vector[T]) -> Vector[T] | None:
        """Divide non-negative entries by their sum, or return None if all are zero."""
        total = self.total(row)
        return None if self.is_zero(total) else [self.divide(entry, total) for entry in row]

    # Vectors.

    def vector(self, functions: Iterable[RationalFunction]) -> Vector[T]:
        return [*map(self.convert, functions)]

    def take(self, vector: Vector[T], positions: Sequence[int]) -> Vector[T]:
        if isinstance(positions, range) and positions.step == 1:
            return vector[positions.start : positions.stop]
        if len(positions) < 2:
            return [vector[k] for k in positions]
        return list(operator.itemgetter(*positions)(vector))

    def join(self, vectors: Iterable[Vector[T]]) -> Vector[T]:
        return [*chain.from_iterable(vectors)]

    def sums(self, left: Vector[T], right: Vector[T]) -> Vector[T]:
        return [*map(operator.add, left, right)]

    def products(self, left: Vector[T], right: Vector[T]) -> Vector[T]:
        return [*map(operator.mul, left, right)]

    def quotients(self, tops: Vector[T], bottoms: Vector[T]) -> tuple[Vector[T], list[int]]:
        """Divide entry by entry, with 0 where the bottom is zero, and list those positions."""
        zeros = self.zeros(bottoms)
        skipped = set(zeros)
        quotients = [
            self.zero if k in skipped or self.is_zero(top) else self.divide(top, bottoms[k])
            for k, top in enumerate(paced(tops))
        ]
        return quotients, zeros

    def zeros(self, vector: Vector[T]) -> list[int]:
        return [k for k, entry in enumerate(vector) if self.is_zero(entry)]

    def totals(self, pattern: Pattern, vector: Vector[T]) -> Vector[T]:
        """Sum the vector over the columns of each row of the pattern."""
        terms = self.take(vector, pattern.columns)
        if pattern.size_range == (1, 1):
            return terms
        return [self.total(terms[span]) for span in paced(pattern.spans)]

    def apply(self, pattern: Pattern, weights: Vector[T], vector: Vector[T]) -> Vector[T]:
        """Multiply the sparse matrix that has this pattern and these weights by a vector."""
        left, right = self.take(weights, pattern.weights), self.take(vector, pattern.columns)
        return [self.dot(left[span], right[span]) for span in paced(pattern.spans)]

    def normalise(
        self, rows: Pattern, weights: Vector[T], default: Vector[T]
    ) -> tuple[Vector[T], list[int]]:
        """Divide each run by its sum, and list the runs that sum to 0 and so get the default."""
        shares: list[T] = []
        empty = []
        for k, span in enumerate(paced(rows.spans)):
            if (row := self.shares(weights[span])) is None:
                row = default[span]
                empty.append(k)
            shares += row
        return shares, empty

    def align(self, runs: Pattern, vector: Vector[T]) -> Vector[T]:
        """The same numbers, in the form in which those of a run are cheapest to add."""
        return vector

    def tapered(self, operands: Vector[T]) -> AbstractContextManager[None]:
        """A context that computes no more precisely than these operands deserve."""
        return nullcontext()

    # Dense matrices.

    def indicator(self, ones: Sequence[Sequence[int]], width: int) -> Matrix[T]:
        """The matrix that has 1 in these columns of each row."""
        rows: dict[tuple[int, ...], list[T]] = {(): []}
        for columns in set(map(tuple, ones)) - {()}:
            rows[columns] = [self.one if k in columns else self.zero for k in range(width)]
        return [rows[tuple(columns)] for columns in ones]

    def beside(self, left: Matrix[T], right: Matrix[T], width: int) -> Matrix[T]:
        """Put the matrix `right` to the right of `left`, which has this width."""
        blank = [self.zero] * width
        return [[*(x or blank), *y] if y else x for x, y in zip(left, right)]

    def product(self, factors: Product[T]) -> Matrix[T]:
        rows: list[list[T]] = []
        for span in paced(factors.pattern.spans):
            pairs = self._pairs(factors, span)
            weights = [weight for weight, _ in pairs]
            columns = zip_longest(*(row for _, row in pairs), fillvalue=self.zero)
            rows.append([self.dot(weights, column) for column in columns])
        return rows

    def sum_of_products(self, terms: Iterable[Product[T]], cells: Cells) -> Vector[T]:
        """Compute these cells of the sum. The terms are read once, and never all held at once."""
        sums: Vector[T] | None = None
        for batch in _batches(terms):
            part = self.batch_total(batch, cells)
            sums = part if sums is None else self.sums(sums, part)
        return [self.zero] * len(cells) if sums is None else sums

    def batch_total(self, batch: Sequence[Product[T]], cells: Cells) -> Vector[T]:
        sums = [self.zero] * len(cells)
        for row, in_row in paced([*cells.by_row.items()]):
            pairs = [x for term in batch for x in self._pairs(term, term.pattern.spans[row])]
            pairs.sort(key=lambda pair: len(pair[1]))
            weights, rows = [weight for weight, _ in pairs], [x for _, x in pairs]
            widths = [*map(len, rows)]
            for k in in_row:
                first = bisect_right(widths, column := cells.columns[k])
                sums[k] = self.dot(weights[first:], [x[column] for x in rows[first:]])
        return sums

    def _pairs(self, factors: Product[T], span: slice) -> list[tuple[T, Sequence[T]]]:
        pattern, weights, matrix = factors
        pairs = zip(pattern.weights[span], pattern.columns[span])
        return [(weights[k], matrix[j]) for k, j in pairs if matrix[j]]


def _batches(terms: Iterable[Product[T]]) -> Iterator[list[Product[T]]]:
    batch: list[Product[T]] = []
    entries = 0
    for term in terms:
        batch.append(term)
        if (entries := entries + sum(map(len, term.matrix))) > ENTRIES_IN_A_BATCH:
            yield batch
            batch, entries = [], 0
    if batch:
        yield batch


class Field(System[T]):
    """A system whose scalars also subtract and compare."""

    def multiply(self, left: T, right: T) -> T:
        """A product that the budget sees, as repeated squaring explodes too."""
        return self.dot([left], [right])

    @abstractmethod
    def maximum(self, left: T, right: T) -> T: ...


def require_number(function: RationalFunction) -> fmpq:
    if function.names:
        name = function.names[0]
        raise InputError(f'{name} needs a value, as in {name}="1/10" or --set {name}=1/10')
    return function.rational()


def sum_in_pairs(terms: list[T]) -> T:
    """Add one or more terms as a balanced tree, so that the operands are about equally long."""
    while len(terms) > 1:
        sums = [*map(operator.add, terms[::2], terms[1::2])]
        terms = sums + terms[2 * len(sums) :]
    return terms[0]
