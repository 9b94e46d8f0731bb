"""Boolean circuits of conjunctions and negations, and their clauses for a SAT solver.

`Literals` is the number system that runs the step on such a circuit: a number is the bit that says
whether it is positive, so a sum is a disjunction and a product is a conjunction.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import count
from operator import neg

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Field, Vector, require_number
from symudrl.numbers.systems.patterns import Pattern
from symudrl.solver.questions import dimacs, satisfy

# The number of an input or a gate. Its negative is its negation.
Bit = int
TRUE, FALSE = 1, -1


class Gates:
    """A circuit in which equal gates are built once.

    Operands keep their order, so the clauses for a bit do not depend on what else was built.
    """

    def __init__(self) -> None:
        self._operands: dict[Bit, tuple[Bit, ...]] = {}
        self._gates: dict[tuple[Bit, ...], Bit] = {}
        self._inputs: dict[Hashable, Bit] = {}
        self._numbers = count(TRUE + 1)
        self._clauses = lru_cache(maxsize=32)(self._new_clauses)

    def input(self, *name: Hashable) -> Bit:
        if name not in self._inputs:
            self._inputs[name] = next(self._numbers)
        return self._inputs[name]

    def every(self, bits: Iterable[Bit]) -> Bit:
        distinct = dict.fromkeys(bits)
        distinct.pop(TRUE, None)
        if FALSE in distinct or not distinct.keys().isdisjoint(map(neg, distinct)):
            return FALSE
        if len(distinct) < 2:
            return next(iter(distinct), TRUE)
        if (operands := tuple(distinct)) not in self._gates:
            self._operands[gate := next(self._numbers)] = operands
            self._gates[operands] = gate
        return self._gates[operands]

    def some(self, bits: Iterable[Bit]) -> Bit:
        return -self.every(map(neg, bits))

    def truths(self, inputs: Iterable[Bit]) -> set[Bit]:
        """Return every bit that is true when just these inputs are."""
        true = {TRUE, *inputs}
        true |= {-x for x in self._inputs.values() if x not in true}
        for gate, operands in self._operands.items():
            true.add(gate if true.issuperset(operands) else -gate)
        return true

    def _new_clauses(self, goal: Bit) -> tuple[str, dict[Bit, int]]:
        """Return Tseitin's clauses for the gates below the goal, and each input's variable."""
        numbers, pending = {TRUE: 1, FALSE: -1}, list[Bit]()

        def literal(bit: Bit) -> int:
            if bit not in numbers:
                pending.append(node := abs(bit))
                numbers[node], numbers[-node] = len(pending) + 1, -len(pending) - 1
            return numbers[bit]

        clauses = [[1], [literal(goal)]]
        for node in pending:
            if operands := [*map(literal, self._operands.get(node, ()))]:
                gate = numbers[node]
                clauses += [[-gate, x] for x in operands]
                clauses.append([gate, *map(neg, operands)])
        inputs = {x: numbers[x] for x in pending if x not in self._operands}
        return dimacs(len(pending) + 1, clauses), inputs

    def solve(self, goal: Bit) -> list[Bit] | None:
        """Find inputs that make the goal true when all others are false; None if there are none."""
        script, inputs = self._clauses(goal)
        if (model := satisfy(script)) is None:
            return None
        true = [bit for bit, variable in inputs.items() if variable in model]
        if goal not in self.truths(true):
            raise RuntimeError("z3's model fails its check; please report this")
        return true

    def thinned(self, goal: Bit, true: list[Bit]) -> list[Bit]:
        """Drop from the true inputs each one that the goal turns out not to need."""
        for bit in true:
            if goal in self.truths(fewer := [x for x in true if x != bit]):
                true = fewer
        return true


class Literals(Field[Bit]):
    """`available` says of each choice whether its state has that action.

    No zero is known in advance, so a fallback is a gate. `faults` says of each choice whether a
    positive weight was divided by 0 there.
    """

    zero, one = FALSE, TRUE

    def __init__(self, gates: Gates, available: Vector[Bit]) -> None:
        super().__init__({})
        self._gates, self._available = gates, available
        self.faults: Vector[Bit] = [FALSE] * len(available)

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
        failing = map(self._gates.every, zip(self._available, tops, (-x for x in bottoms)))
        self.faults = self.sums(self.faults, [*failing])
        return tops, []

    def normalise(
        self, rows: Pattern, weights: Vector[Bit], default: Vector[Bit]
    ) -> tuple[Vector[Bit], list[int]]:
        weights = self.products(weights, self._available)
        is_empty = self.take([-x for x in self.totals(rows, weights)], rows.rows)
        return self.sums(weights, self.products(is_empty, default)), []
