"""What importers may change in numbers that were made by floats. Each change is recorded."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from flint import fmpq

from symudrl.errors import InputError, brief, place
from symudrl.numbers.floats import as_decimal, repaired, repaired_rows
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_function, to_rational

Key = TypeVar("Key")
LARGEST_ROW_ERROR = fmpq(1, 10**5)


class ImportChange(UserWarning):
    """An importer changed a model. Its `changes` lists everything."""


def decimal_of(value: object) -> fmpq:
    """Return the number that the value prints as."""
    return to_rational(as_decimal(value))


class Repairs:
    """It reads an importer's numbers, and lists each change that the importer makes."""

    def __init__(self) -> None:
        self._changes: dict[str, None] = {}
        self._known: dict[tuple[type, Hashable], tuple[fmpq, fmpq]] = {}

    def note(self, change: str) -> None:
        self._changes[change] = None

    def _read(self, value: object) -> tuple[fmpq, fmpq]:
        """Return the number that the value prints as, and the one that it means."""
        if not isinstance(value, Hashable):
            return (printed := decimal_of(value)), repaired(value, printed)
        if (key := (type(value), value)) not in self._known:
            self._known[key] = (printed := decimal_of(value)), repaired(value, printed)
        return self._known[key]

    def _noted(self, value: object, meant: fmpq) -> fmpq:
        if meant != self._read(value)[0]:
            self.note(f"{brief(value)} is read as {meant}")
        return meant

    def number(self, value: object) -> fmpq:
        return self._noted(value, self._read(value)[1])

    def probabilities(self, values: Sequence[object]) -> list[RationalFunction]:
        """Return the exact entries of one row. An expression in parameters is left as it is."""
        functions = [to_function(as_decimal(value)) for value in values]
        if any(function.names for function in functions):
            return [
                f if f.names else to_function(self.number(x)) for x, f in zip(values, functions)
            ]
        meant = [self._read(value)[1] for value in values]
        if sum(meant) != 1:
            rows = repaired_rows(values, [*map(decimal_of, values)])
            meant = next((row for row in rows if sum(row) == 1), meant)
        return [to_function(self._noted(value, p)) for value, p in zip(values, meant)]

    def row(self, row: Mapping[Key, fmpq], where: str) -> dict[Key, fmpq]:
        """Return the row without zeros, and divided by its sum, which must be within 10^-5 of 1."""
        total = sum(row.values(), fmpq(0))
        with place(where):
            if (least := min(row.values(), default=0)) < 0:
                raise InputError(f"the probability {brief(least)} is negative")
            if abs(total - 1) > LARGEST_ROW_ERROR:
                raise InputError(f"the probabilities sum to {brief(total)}, not 1")
        if total != 1:
            self.note(f"{where} sums to {brief(total)}, and is divided by that")
        return {key: p / total for key, p in row.items() if p}

    def report(self) -> list[str]:
        changes = list(self._changes)
        if changes:
            more = f"; and {len(changes) - 3} more, in the model's `changes`" if changes[3:] else ""
            warnings.warn("; ".join(changes[:3]) + more, ImportChange, stacklevel=4)
        return changes
