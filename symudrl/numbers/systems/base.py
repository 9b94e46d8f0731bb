"""What a number system supplies: scalars with + and *, and a few array operations."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from flint import fmpq

from symudrl.errors import InputError
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.matrices import Matrix, Pattern, Sparse

Scalar = Any
Row = list[Scalar]


class Imprecise(ArithmeticError):
    """Too few bits or terms were carried; the caller tries again with more."""


class System(ABC):
    """Arithmetic without subtraction on inputs at which `values` are substituted."""

    zero: Scalar
    one: Scalar
    # The cost of one short operation, where a 128-bit ball's is 1.
    weight: float = 1
    # The memory that a short scalar takes, in the same unit.
    size: float = 1
    # Whether scalars that are equal have equal futures, so that an iteration may stop there.
    is_exact = True
    # Whether `align` does anything.
    aligns = False

    def __init__(self, values: Values) -> None:
        self.values = values
        self._converted: dict[RationalFunction, Scalar] = {}

    @abstractmethod
    def embed(self, function: RationalFunction) -> Scalar:
        """The scalar for a function at which the values are already substituted."""

    def convert(self, function: RationalFunction) -> Scalar:
        if function not in self._converted:
            self._converted[function] = self.embed(function.substitute(self.values))
        return self._converted[function]

    def export(self, scalar: Scalar) -> Scalar:
        """The scalar as an element of the field in which results are combined."""
        return scalar

    def is_zero(self, scalar: Scalar) -> bool:
        """Exactly zero. A ball that merely contains zero is not."""
        return scalar.is_zero()

    def dot(self, left: Sequence[Scalar], right: Sequence[Scalar]) -> Scalar:
        total = self.zero
        for x, y in zip(left, right):
            total = total + x * y
        return total

    def total(self, row: Sequence[Scalar]) -> Scalar:
        return self.dot(row, [self.one] * len(row))

    def tapered(self, scalars: Iterable[Scalar]) -> AbstractContextManager[None]:
        """A context that computes no more precisely than these operands deserve."""
        return nullcontext()

    def normalise(self, row: Sequence[Scalar]) -> Row | None:
        """Divide non-negative entries by their sum; None if all are zero."""
        total = self.total(row)
        return None if self.is_zero(total) else [entry / total for entry in row]

    def align(self, rows: list[Row]) -> list[Row]:
        """The same rows, in the form in which they are cheapest to add to one another."""
        return rows

    def matrix(self, rows: Sequence[Sequence[Scalar]], width: int = 0) -> Any:
        """An object with +, * (the matrix product) and tolist(). Short rows end in zeros."""
        padding = [self.zero] * width
        return Matrix(self, [[*row, *padding[len(row) :]] for row in rows] if width else rows)

    def sparse(self, pattern: Pattern, entries: Mapping[int, Row]) -> Sparse:
        return Sparse(self, pattern, entries)


class Field(System):
    """A system whose scalars also subtract, divide and compare."""

    def multiply(self, left: Scalar, right: Scalar) -> Scalar:
        """A product that the budget sees, as repeated squaring explodes too."""
        return self.dot([left], [right])

    def divide(self, top: Scalar, bottom: Scalar) -> Scalar:
        """Raises ZeroDivisionError for a certain zero and Imprecise for a possible one."""
        return top / bottom

    @abstractmethod
    def maximum(self, left: Scalar, right: Scalar) -> Scalar: ...


def require_number(function: RationalFunction) -> fmpq:
    if function.names:
        name = function.names[0]
        raise InputError(f'{name} needs a value, as in {name}="1/10" or --set {name}=1/10')
    return function.rational()
