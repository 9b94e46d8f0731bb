"""Expected totals of a finite chain that is discounted, or that ends with probability 1.

The equation of one node k is solved for x_k and put into those of the nodes that lead to k, until
none is left; the values then follow in the reverse order. For example, x = 1 + y/2 and y = x/2
give x = 1 + x/4, so x = 4/3 and then y = 2/3.
"""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Mapping
from typing import Protocol, Self, TypeVar

from flint import fmpq

from symudrl.runtime.budget import charge, charge_fractions


class Arithmetic(Protocol):
    def __add__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


Weight = TypeVar("Weight", bound=Arithmetic)
Node = TypeVar("Node", bound=Hashable)
# The work of one operation on short numbers, with Python's share of it.
OPERATION = 500


def totals(
    rows: Mapping[Node, Mapping[Node, Weight]], rewards: Mapping[Node, Weight], one: Weight
) -> dict[Node, Weight]:
    """Solve x = rewards + rows · x over any field, or in balls, by eliminating nodes.

    The node whose removal adds the fewest edges goes first, so sparse chains stay sparse.
    """
    nodes = list(rows)
    number = {node: k for k, node in enumerate(nodes)}
    out = [{number[target]: p for target, p in rows[node].items()} for node in nodes]
    value = [rewards[node] for node in nodes]
    into: list[set[int]] = [set() for _ in nodes]
    for source, row in enumerate(out):
        for target in row:
            into[target].add(source)
    pending = [(len(into[k]) * len(out[k]), k) for k in range(len(nodes))]
    heapq.heapify(pending)
    order: dict[int, None] = {}
    while pending:
        listed, k = heapq.heappop(pending)
        if k in order:
            continue
        if (cost := len(into[k]) * len(out[k])) > listed:
            heapq.heappush(pending, (cost, k))
            continue
        order[k], row = None, out[k]
        _charge(cost + len(into[k]), [value[k], *row.values()])
        if k in row:
            leaving = one - row.pop(k)
            into[k].discard(k)
            value[k], out[k] = value[k] / leaving, {t: p / leaving for t, p in row.items()}
        for source in into[k]:
            weight, edges = out[source].pop(k), out[source]
            value[source] = value[source] + weight * value[k]
            for target, p in out[k].items():
                edges[target] = edges[target] + weight * p if target in edges else weight * p
                into[target].add(source)
            heapq.heappush(pending, (len(into[source]) * len(edges), source))
        for target in out[k]:
            into[target].discard(k)
            heapq.heappush(pending, (len(into[target]) * len(out[target]), target))
    for k in reversed(order):
        _charge(len(out[k]), [value[target] for target in out[k]])
        for target, p in out[k].items():
            value[k] = value[k] + p * value[target]
    return dict(zip(nodes, value))


def _charge(operations: int, operands: list[Weight]) -> None:
    charge(OPERATION * operations)
    if bits := [x.height_bits() for x in operands if isinstance(x, fmpq)]:
        charge_fractions(2 * operations, max(bits))
