"""Tables of quantities that wait to be asked, and the coordinates that select them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from math import prod
from typing import NoReturn, Protocol, cast, overload

from symudrl.evaluation.exclusions import excluded_texts
from symudrl.evaluation.expression import Expression, Iterates, Leaves, Node, Source
from symudrl.evaluation.requests import Answers
from symudrl.models.commands import Command, Coordinates, Triple
from symudrl.numbers.box import Box
from symudrl.queries.askable import AnyRequest, Askable
from symudrl.queries.notation import Name, applied, as_name, at_labels, phrase
from symudrl.queries.quantity import Quantity, maximum, minimum
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact, ExactRational
from symudrl.results.tables import FALLBACK_NOTE, Labelled, Positions, Table, fallback_note
from symudrl.runtime.budget import metered, require_within
from symudrl.runtime.sequences import Grid

MOST_ENTRIES = 1_000_000
AXES = (*Command._fields, "action")


class QuantityTable(
    Labelled[Quantity],
    Askable[Table[ExactRational], Table[Enclosure], Table[Exact], Table[dict[int, Enclosure]]],
):
    """Quantities by label, as a recursion gives them when coordinates are left out.

    `table[key]` is one `Quantity`. A question to the table answers all of them in one pass, and
    gives a `Table`.

    >>> Recursion(load("boundary-a")).policy(1, state=0, horizon=1, goal=0).sum().formula()
    1
    """

    def __init__(
        self,
        title: str,
        coordinates: Coordinates,
        axes: tuple[str, ...],
        positions: Callable[[], Iterable[Positions]],
        node: Callable[[Positions], Node],
        entry: Callable[[Positions], Quantity],
        box: Box,
        leaves: Callable[[], Leaves] | None = None,
    ) -> None:
        super().__init__(title, coordinates, axes, positions)
        self._node, self._make, self._box, self._leaves = node, entry, box, leaves

    def _entry(self, position: Positions) -> Quantity:
        return self._make(position)

    # A list, unlike a view, can be indexed and joined to another.
    def values(self) -> list[Quantity]:  # type: ignore[override]
        """The quantities, in the order of the keys."""
        return [self._make(position) for position in self._listed]

    def expression(self) -> Expression:
        """The graph of operations that a question evaluates."""
        if self._leaves:
            return self._leaves()
        return Expression([*map(self._node, self._listed)], self._box)

    def _result(self, request: AnyRequest) -> Table:
        expression = self.expression()
        answers = request.answer(expression)
        with metered():
            return self.answered(expression, answers, excluded_texts(request, expression))

    def answered(
        self, expression: Expression, answers: Answers[object], excluded: list[str]
    ) -> Table:
        """The `Table` of answers that a request found for this table's `expression()`."""
        pieces = as_name(self.title).pieces + phrase(answers.question).pieces
        title = Name(f"{self.title} {answers.question}".strip(), pieces)
        notes = (fallback_note(x.iterates.algorithm.rule) for x in expression.sources)
        marks = answers.fallbacks(expression)
        return Table(self, title, answers.values, marks, excluded, next(notes, FALLBACK_NOTE))

    def _name(self, function: str) -> str:
        return applied(f"{function}({self.title})", function, self.title)

    def sum(self) -> Quantity:
        """The sum of the entries, as a quantity."""
        return sum(self.values(), Quantity.of(0)).named(self._name("sum"))

    def max(self) -> Quantity:
        """The greatest entry, as a quantity."""
        return maximum(self.values()).named(self._name("max"))

    def min(self) -> Quantity:
        """The least entry, as a quantity."""
        return minimum(self.values()).named(self._name("min"))

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the entries as a list, as the functions that make them do not pickle."""
        quantities = dict(zip(self._listed, self.values()))
        nodes = {position: x.node for position, x in quantities.items()}
        lookups = quantities.keys, nodes.__getitem__, quantities.__getitem__
        return QuantityTable, (self.title, self.coordinates, self.axes, *lookups, self._box)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        self._refuse()

    def __repr__(self) -> str:
        over = ", ".join(self.axes)
        return f"<Table of {self.title} by {over}: ask at, formula, limit, series or enclose>"


def select(
    iterates: Iterates,
    title: str,
    given: tuple[object, ...],
    entry: Callable[[Positions], Node],
    within: Callable[[], Iterable[Triple]] | None = None,
    kept: Callable[[Positions], bool] | None = None,
    source: Source | None = None,
) -> Quantity | QuantityTable:
    """Return one quantity if every coordinate is given, and else a table over the others.

    A table lists only the commands `within`, or only the positions that are `kept`. If every
    entry is a leaf of one `source`, a question to the table needs no nodes.
    """
    coordinates, axes = iterates.algorithm.task.coordinates, AXES[: len(given)]
    fixed = {x: coordinates.position(x, v) for x, v in zip(axes, given) if v is not None}
    free = tuple(axis for axis in axes if axis not in fixed)

    def described(known: Mapping[str, int]) -> str:
        return at_labels(title, [(x, coordinates.text_of(x, known[x])) for x in axes if x in known])

    def whole(position: Positions) -> Positions:
        if not fixed:
            return position
        return tuple(map((fixed | dict(zip(free, position))).__getitem__, axes))

    def node(position: Positions) -> Node:
        return entry(whole(position))

    def quantity(position: Positions) -> Quantity:
        return Quantity(node(position), described(fixed | dict(zip(free, position))))

    @cache
    def positions() -> Sequence[Positions]:
        if within:
            commands = (dict(zip(axes, triple)) for triple in within())
            return [tuple(map(x.__getitem__, free)) for x in commands if fixed.items() <= x.items()]
        ranges = [*map(coordinates.positions, free)]
        require_within(prod(map(len, ranges)), MOST_ENTRIES, "entries in one table")
        if not kept:
            return Grid(ranges)
        existing = [x for x in Grid(ranges) if kept(whole(x))]
        if not existing:
            # This raises, and says why.
            node(tuple(along[0] for along in ranges))
        return existing

    def leaves(source: Source) -> Leaves:
        if not isinstance(listed := positions(), Grid):
            return Leaves(source, [*map(whole, listed)])
        ranges = dict(zip(free, listed.ranges)) | {x: range(k, k + 1) for x, k in fixed.items()}
        return Leaves(source, Grid(map(ranges.__getitem__, axes)))

    if not free:
        return quantity(())
    entries = positions, node, quantity, iterates.box, partial(leaves, source) if source else None
    return QuantityTable(described(fixed), coordinates, free, *entries)


class AsksCommand(Protocol):
    """For type checkers: a method that gives one quantity or a table, as `select` does."""

    @overload
    def __call__(self, n: object, state: object, horizon: object, goal: object) -> Quantity: ...
    @overload
    def __call__(
        self, n: object, state: object = None, horizon: object = None, goal: object = None
    ) -> QuantityTable: ...


class AsksAction(Protocol):
    """The same, with an action."""

    @overload
    def __call__(
        self, n: object, state: object, horizon: object, goal: object, action: object
    ) -> Quantity: ...
    @overload
    def __call__(
        self,
        n: object,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> QuantityTable: ...


def by_command(method: object) -> AsksCommand:
    return cast(AsksCommand, method)


def by_action(method: object) -> AsksAction:
    return cast(AsksAction, method)
