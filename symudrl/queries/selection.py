"""The quantities that some coordinates pick out: one of them, or a table over the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from math import prod

from symudrl.evaluation.expression import Node
from symudrl.models.commands import Command, Coordinates, Triple
from symudrl.numbers.box import Box
from symudrl.queries.notation import at_labels
from symudrl.queries.quantity import Quantity
from symudrl.queries.tables import QuantityTable
from symudrl.results.tables import Positions
from symudrl.runtime.budget import require_within

MOST_ENTRIES = 1_000_000
AXES = (*Command._fields, "action")


def select(
    coordinates: Coordinates,
    box: Box,
    title: str,
    given: tuple[object, ...],
    entry: Callable[[Positions], Node],
    within: Callable[[], Iterable[Triple]] | None = None,
    kept: Callable[[Positions], bool] | None = None,
) -> Quantity | QuantityTable:
    """One quantity if every coordinate is given, and else a table over the others."""
    axes = AXES[: len(given)]
    fixed = {x: coordinates.position(x, v) for x, v in zip(axes, given) if v is not None}
    free = tuple(axis for axis in axes if axis not in fixed)

    def described(known: Mapping[str, int]) -> str:
        return at_labels(title, [(x, coordinates.text_of(x, known[x])) for x in axes if x in known])

    def whole(position: Positions) -> Positions:
        known = fixed | dict(zip(free, position)) if fixed else None
        return tuple(map(known.__getitem__, axes)) if known else position

    def node(position: Positions) -> Node:
        return entry(whole(position))

    def quantity(position: Positions) -> Quantity:
        return Quantity(node(position), described(fixed | dict(zip(free, position))))

    def positions() -> Iterator[Positions]:
        if within:
            for triple in within():
                known = dict(zip(axes, triple))
                if fixed.items() <= known.items():
                    yield tuple(known[axis] for axis in free)
            return
        ranges = [coordinates.positions(axis) for axis in free]
        require_within(prod(map(len, ranges)), MOST_ENTRIES, "entries in one table")
        if not kept:
            yield from product(*ranges)
            return
        found = [x for x in product(*ranges) if kept(whole(x))]
        if not found:
            # This raises, and says why.
            node(tuple(own[0] for own in ranges))
        yield from found

    if not free:
        return quantity(())
    return QuantityTable(described(fixed), coordinates, free, positions, node, quantity, box)
