"""The closed box in which the parameters live."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from flint import fmpq

from symudrl.errors import InputError, brief, place, unknown
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import parameter_name, to_rational

Range = tuple[fmpq, fmpq]
Point = dict[str, fmpq]


def as_values(point: Point) -> dict[str, RationalFunction]:
    return {name: RationalFunction.constant(value) for name, value in point.items()}


class Box(Mapping[str, Range]):
    """An immutable map from each parameter to its range (low, high)."""

    def __init__(self, ranges: object = None) -> None:
        if not isinstance(ranges, Mapping | None):
            raise InputError("expected a table such as { alpha = [0, 1] }")
        self._ranges: dict[str, Range] = {}
        for key, ends in (ranges or {}).items():
            name = parameter_name(key)
            with place(name):
                if name in self._ranges:
                    raise InputError("is declared twice")
                if isinstance(ends, str) or not isinstance(ends, Sequence) or len(ends) != 2:
                    raise InputError("expected a range [low, high]")
                low, high = map(to_rational, ends)
                if not low < high:
                    raise InputError(f"the range [{brief(low)}, {brief(high)}] needs low < high")
            self._ranges[name] = low, high

    def __getitem__(self, name: str) -> Range:
        return self._ranges[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranges)

    def __len__(self) -> int:
        return len(self._ranges)

    def __repr__(self) -> str:
        return ", ".join(f"{name} in [{low}, {high}]" for name, (low, high) in self.items())

    def __and__(self, other: Box) -> Box:
        """Give the box in which the parameters of both are valid."""
        if not other._ranges or other._ranges == self._ranges:
            return self
        if not self._ranges:
            return other
        ranges = dict(self)
        for name, (low, high) in other.items():
            first_low, first_high = ranges.get(name, (low, high))
            ranges[name] = max(low, first_low), min(high, first_high)
            if not ranges[name][0] < ranges[name][1]:
                raise InputError(f"the ranges declared for {name} do not overlap")
        return Box(ranges)

    def centre(self, names: Iterable[str] | None = None) -> Point:
        return {x: (self[x][0] + self[x][1]) / 2 for x in (self if names is None else names)}

    def is_inside(self, point: Point) -> bool:
        return all(self[name][0] < value < self[name][1] for name, value in point.items())

    def without(self, names: Iterable[str]) -> Box:
        gone = set(names)
        return Box({name: ends for name, ends in self.items() if name not in gone})

    def name(self, parameter: object) -> str:
        """Give the declared name that `parameter` spells."""
        name = parameter_name(parameter)
        if name not in self:
            raise unknown("parameter", name, self)
        return name

    def including(self, names: Iterable[str]) -> Box:
        """Add the range [0, 1] for each name that has none yet."""
        new = {name: (0, 1) for name in names if name not in self}
        return Box({**self, **new}) if new else self

    def require_declared(self, function: RationalFunction) -> None:
        for name in function.names:
            if name not in self:
                error = unknown("parameter", name, self)
                error.cause += f" (to declare it: parameters = {{ {brief(name)} = [0, 1] }})"
                raise error
