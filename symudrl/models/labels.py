"""Names of states, actions and goals. A label is identified by its text."""

from __future__ import annotations

import numbers
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from symudrl.errors import InputError, brief, unknown
from symudrl.numbers.parsing import to_rational

# Such characters would drive a terminal or break an export.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def text_of(label: object) -> str:
    """`0` is "0" and `(2, 0)` is "2,0"."""
    if isinstance(label, tuple | list):
        text = ",".join(map(text_of, label))
    elif label is None or isinstance(label, Mapping):
        raise InputError(f"expected a label, not {brief(repr(label))}")
    else:
        text = unicodedata.normalize("NFC", str(label)).strip()
    if not text or _UNPRINTABLE.search(text):
        raise InputError(f"the label {brief(label)!r} is empty or holds a control character")
    return text


class Label(str):
    """Text that also equals the number or tuple that it spells, so `state == 0` works."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        if isinstance(other, numbers.Integral | tuple):
            try:
                other = text_of(other)
            except InputError:
                return False
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Labels(Sequence[Label]):
    """Distinct labels in order. `kind` is what they name, for messages."""

    def __init__(self, kind: str, labels: Iterable[object]) -> None:
        self.kind = kind
        self._positions: dict[str, int] = {}
        for label in labels:
            text = text_of(label)
            if text in self._positions:
                raise InputError(f"the {kind} {brief(text)!r} is listed twice")
            self._positions[text] = len(self._positions)
        self._labels = tuple(map(Label, self._positions))

    def position(self, label: object) -> int:
        text = text_of(label)
        if text not in self._positions:
            raise unknown(self.kind, text, self._positions)
        return self._positions[text]

    def by_position(self, table: Any, example: str) -> dict[int, Any]:
        """Rekey a table that users keyed by these labels."""
        found = {}
        for label, value in entries(table, example):
            if (position := self.position(label)) in found:
                raise InputError(f"the {self.kind} {brief(self[position])!r} is listed twice")
            found[position] = value
        return found

    def for_each(self, table: Any, example: str) -> list[Any]:
        """The values, in order, of a table that must have every one of these labels."""
        found = self.by_position(table, example)
        for position, label in enumerate(self):
            if position not in found:
                raise InputError(f"the {self.kind} {brief(label)!r} is missing")
        return [found[position] for position in range(len(self))]

    def __getitem__(self, position: Any) -> Any:
        return self._labels[position]

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Labels | tuple | list) and self._labels == tuple(other)

    def __hash__(self) -> int:
        return hash(self._labels)

    def __repr__(self) -> str:
        return repr(self._labels)


class Returns(Labels):
    """Labels that are numbers, and are found however the number is spelled."""

    def __init__(self, returns: Iterable[object]) -> None:
        super().__init__("return", returns)

    def position(self, label: object) -> int:
        text = str(to_rational(label))
        if text not in self._positions:
            # The nearest number helps, and the nearest spelling does not.
            nearest = min(self, key=lambda own: abs(to_rational(own) - to_rational(text)))
            raise InputError(f"the return {brief(text)} cannot occur; the nearest is {nearest}")
        return self._positions[text]


def entries(table: Any, example: str) -> Iterable[tuple[Any, Any]]:
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table such as {example}, not {brief(repr(table))}")
    return table.items()


def members(items: Any, example: str) -> list[Any]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"expected a list such as {example}, not {brief(repr(items))}")
    # A set has no order of its own, and results must not depend on hashing.
    return sorted(items, key=repr) if isinstance(items, set | frozenset) else list(items)


def one_or_many(given: Any) -> Sequence[Any]:
    """The members of a collection, or else the one thing that is given. A sequence stays lazy."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    return given if isinstance(given, Sequence) else members(given, "[0, 1]")


def fields(table: Any, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Any]:
    """A table with fixed keys, in which letter case does not matter."""
    found: dict[str, Any] = {}
    for key, value in entries(table, f"{{ {required[0]} = … }}"):
        name = str(key).strip().lower()
        if name not in required and name not in optional:
            raise unknown("key", str(key), [*required, *optional])
        if name in found:
            raise InputError(f"the key {name!r} is given twice")
        found[name] = value
    for name in required:
        if name not in found:
            raise InputError(f"the key {name!r} is missing")
    return found


class ByLabel(dict[Any, Any]):
    """A dictionary whose keys are found by their text, so `0` finds "0"."""

    def __missing__(self, key: Any) -> Any:
        if (text := text_of(key)) in self:
            return self[text]
        raise KeyError(key)
