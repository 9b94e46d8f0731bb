"""The number system that computes nothing: it writes the step down as a list of gates.

Equal gates are built once, and a sum of sums is one sum. So two entries of the next policy that get
the same node are the same function. That finds the symmetries of the start, and proves them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from flint import fmpq

from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.base import System, Vector, require_number
from symudrl.numbers.systems.patterns import Pattern
from symudrl.runtime.budget import require_within

MOST_PRODUCTS = 2_000_000
NOTHING = -1


class Sum(NamedTuple):
    """Σ left[k] · right[k]."""

    left: tuple[int, ...]
    right: tuple[int, ...]


class Share(NamedTuple):
    """top / (top + rest)."""

    top: int
    rest: int


class Division(NamedTuple):
    top: int
    bottom: int


Gate = Sum | Share | Division


class _Sums(list[int]):
    """Nodes, with the pairs of a weight and an entry whose products they add up."""

    def __init__(self) -> None:
        self.terms: list[list[tuple[int, int]]] = []


class Recorder(System[int]):
    """A scalar is a node's number. The first nodes are the variables, and no node is ever zero."""

    zero = NOTHING

    def __init__(self, values: Values, variables: int) -> None:
        super().__init__(values)
        self.nodes: list[fmpq | Gate | None] = [None] * variables
        self._numbers: dict[tuple[type, fmpq | Gate], int] = {}
        self.built = 0
        self.one = self.constant(fmpq(1))

    def _node(self, definition: fmpq | Gate) -> int:
        node = self._numbers.setdefault((type(definition), definition), len(self.nodes))
        if node == len(self.nodes):
            self.nodes.append(definition)
        return node

    def constant(self, value: fmpq) -> int:
        return self._node(value) if value else NOTHING

    def embed(self, function: RationalFunction) -> int:
        return self.constant(require_number(function))

    def is_zero(self, scalar: int) -> bool:
        return scalar == NOTHING

    def _sum(self, pairs: Iterable[tuple[int, int]]) -> int:
        terms = sorted([(a, b) if a < b else (b, a) for a, b in pairs if a >= 0 and b >= 0])
        if not terms:
            return NOTHING
        self.built += len(terms)
        if self.built > MOST_PRODUCTS:
            require_within(self.built, MOST_PRODUCTS, "or more products in one step")
        return self._node(Sum(*zip(*terms)))

    def dot(self, left: Vector[int], right: Vector[int]) -> int:
        return self._sum(zip(left, right))

    def total(self, row: Vector[int]) -> int:
        pairs: list[tuple[int, int]] = []
        for node in row:
            gate = None if node == NOTHING else self.nodes[node]
            pairs += zip(*gate) if isinstance(gate, Sum) else [(node, self.one)]
        return self._sum(pairs)

    def apply(self, pattern: Pattern, weights: Vector[int], vector: Vector[int]) -> Vector[int]:
        """Weights that came from here are multiplied out, so flows are compared move by move."""
        found = _Sums()
        for span in pattern.spans:
            terms = []
            for k, column in zip(pattern.weights[span], pattern.columns[span]):
                if isinstance(weights, _Sums):
                    terms += [(x, self._sum([(y, vector[column])])) for x, y in weights.terms[k]]
                else:
                    terms.append((weights[k], vector[column]))
            found.append(self._sum(terms))
            found.terms.append(terms)
        return found

    def sums(self, left: Vector[int], right: Vector[int]) -> Vector[int]:
        return [*map(self.total, zip(left, right))]

    def products(self, left: Vector[int], right: Vector[int]) -> Vector[int]:
        return [self._sum([pair]) for pair in zip(left, right)]

    def divide(self, top: int, bottom: int) -> int:
        return self.one if top == bottom else self._node(Division(top, bottom))

    def shares(self, row: Vector[int]) -> Vector[int] | None:
        if all(node == NOTHING for node in row):
            return None

        def share(k: int) -> int:
            rest = self._sum((node, self.one) for j, node in enumerate(row) if j != k)
            return self.one if rest == NOTHING else self._node(Share(row[k], rest))

        return [NOTHING if top == NOTHING else share(k) for k, top in enumerate(row)]
