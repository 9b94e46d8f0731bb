"""A user's function for π_0, asked at once, so that nothing it refers to can change it later."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import NamedTuple

from symudrl.errors import InputError, TooLarge, brief
from symudrl.models.labels import Label
from symudrl.runtime.budget import RAISE_IT


class Named(NamedTuple):
    """A label as the user gave it, with its text."""

    label: Label
    text: str


# A state and a goal, with the horizons at which the policy is wanted.
Wanted = tuple[Named, Iterable[int], Named]


class FixedRows(ABC):
    """Rows by command that are the same whenever they are asked for."""

    @abstractmethod
    def row(self, state: Named, horizon: int, goal: Named) -> object: ...

    def covering(self, wanted: Iterable[Wanted]) -> FixedRows:
        """The same policy, with a row for each of these commands too."""
        return self


class Recording(FixedRows):
    """What a function returned, or raised. An error counts only where its row is needed."""

    def __init__(self, function: Callable[[Label, int, Label], object]) -> None:
        self._function = function
        self._rows: dict[tuple[str, str], dict[int, object]] = {}
        self._labels: dict[tuple[str, str], tuple[Label, Label]] = {}
        self._distinct: dict[object, object] = {}

    def _asked(self, state: Label, horizon: int, goal: Label) -> object:
        try:
            row = self._function(state, horizon, goal)
        except Exception as error:
            return error
        return self._copied(row)

    def _copied(self, row: object) -> object:
        """Equal rows are kept once. Types count, as 0.1 and Fraction(0.1) are read differently."""
        if isinstance(row, str) or not (isinstance(row, Sized) and isinstance(row, Iterable)):
            return row
        copy = dict(row) if isinstance(row, Mapping) else tuple(row)
        parts = (*copy, *copy.values()) if isinstance(copy, dict) else copy
        try:
            return self._distinct.setdefault((type(copy), *parts, *map(type, parts)), copy)
        except TypeError:
            return copy

    def covering(self, wanted: Iterable[Wanted]) -> Recording:
        larger = self
        for state, horizons, goal in wanted:
            known = larger._rows.get(pair := (state.text, goal.text), {})
            if missing := [horizon for horizon in horizons if horizon not in known]:
                larger = self._unchanged() if larger is self else larger
                larger._labels.setdefault(pair, (state.label, goal.label))
                larger._rows.setdefault(pair, {}).update(
                    (h, larger._asked(state.label, h, goal.label)) for h in missing
                )
        return larger

    def _unchanged(self) -> Recording:
        """A copy that may ask the function more, once it has given its old answers again."""
        copy = Recording(self._function)
        for pair, (state, goal) in self._labels.items():
            for horizon, row in self._rows[pair].items():
                if not isinstance(row, Exception) and copy._asked(state, horizon, goal) != row:
                    raise InputError(
                        f"the function has changed since it was given, at state {brief(pair[0])}, "
                        f"horizon {horizon}, goal {brief(pair[1])}, and there are new commands "
                        "to ask it for; give `initial` again"
                    )
        copy._labels = dict(self._labels)
        copy._rows = {pair: dict(rows) for pair, rows in self._rows.items()}
        return copy

    def row(self, state: Named, horizon: int, goal: Named) -> object:
        rows = self._rows.get((state.text, goal.text), {})
        if horizon not in rows:
            raise TooLarge(
                "the task has so many commands that the function was asked only for those that "
                f"can occur; give a table, or, where the function is given, {RAISE_IT}"
            )
        if isinstance(row := rows[horizon], Exception):
            raise row
        return row
