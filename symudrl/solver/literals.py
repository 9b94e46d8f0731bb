"""Bits of a circuit: whether a non-negative quantity is positive, as a function of the inputs."""

from __future__ import annotations

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Field, Vector, require_number
from symudrl.numbers.systems.patterns import Pattern
from symudrl.solver.gates import FALSE, TRUE, Bit, Gates


class Literals(Field[Bit]):
    """`own` says of each choice whether its state has that action.

    No zero is known in advance, so a fallback is a gate. `faults` says of each choice whether a
    positive weight was divided by 0 there.
    """

    zero, one = FALSE, TRUE

    def __init__(self, gates: Gates, own: Vector[Bit]) -> None:
        super().__init__({})
        self._gates, self._own = gates, own
        self.faults: Vector[Bit] = [FALSE] * len(own)

    def embed(self, function: RationalFunction) -> Bit:
        return TRUE if require_number(function) else FALSE

    def is_zero(self, scalar: Bit) -> bool:
        return scalar == FALSE

    def total(self, row: Vector[Bit]) -> Bit:
        return self._gates.some(row)

    def dot(self, left: Vector[Bit], right: Vector[Bit]) -> Bit:
        return self.total(self.products(left, right))

    def sums(self, left: Vector[Bit], right: Vector[Bit]) -> Vector[Bit]:
        return [*map(self._gates.some, zip(left, right))]

    def products(self, left: Vector[Bit], right: Vector[Bit]) -> Vector[Bit]:
        return [*map(self._gates.every, zip(left, right))]

    def maximum(self, left: Bit, right: Bit) -> Bit:
        return self.total([left, right])

    def quotients(self, tops: Vector[Bit], bottoms: Vector[Bit]) -> tuple[Vector[Bit], list[int]]:
        found = map(self._gates.every, zip(self._own, tops, (-x for x in bottoms)))
        self.faults = self.sums(self.faults, [*found])
        return tops, []

    def normalise(
        self, rows: Pattern, weights: Vector[Bit], default: Vector[Bit]
    ) -> tuple[Vector[Bit], list[int]]:
        weights = self.products(weights, self._own)
        is_empty = self.take([-x for x in self.totals(rows, weights)], rows.rows)
        return self.sums(weights, self.products(is_empty, default)), []
