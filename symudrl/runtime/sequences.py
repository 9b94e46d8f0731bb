"""Sequences whose items are made only when they are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import TypeVar, overload

Item = TypeVar("Item")
Given = TypeVar("Given")


class Lazy(Sequence[Item]):
    """So many items, each of which `item` makes from its index. It compares as their list does."""

    def __init__(self, item: Callable[[int], Item], size: int) -> None:
        self._item, self._indices = item, range(size)

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, key: int) -> Item: ...
    @overload
    def __getitem__(self, key: slice) -> list[Item]: ...
    def __getitem__(self, key: int | slice) -> Item | list[Item]:
        if isinstance(key, slice):
            return [*map(self._item, self._indices[key])]
        return self._item(self._indices[key])

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, self._indices)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lazy | list) and [*self] == [*other]

    def __reduce__(self) -> tuple[object, ...]:
        return list, ([*self],)


def mapped(function: Callable[[Given], Item], given: Sequence[Given]) -> Lazy[Item]:
    return Lazy(lambda index: function(given[index]), len(given))


class Grid(Lazy[tuple[int, ...]]):
    """The product of some ranges. The last one varies fastest, as in a NumPy array."""

    def __init__(self, ranges: Iterable[range]) -> None:
        self.ranges = tuple(ranges)
        super().__init__(self._point, prod(map(len, self.ranges)))

    def _point(self, index: int) -> tuple[int, ...]:
        point = []
        for along in reversed(self.ranges):
            index, offset = divmod(index, len(along))
            point.append(along[offset])
        return tuple(reversed(point))

    def index_of(self, point: Sequence[int]) -> int:
        index = 0
        for along, coordinate in zip(self.ranges, point, strict=True):
            index = index * len(along) + along.index(coordinate)
        return index

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return product(*self.ranges)

    def __reduce__(self) -> tuple[object, ...]:
        return Grid, (self.ranges,)
