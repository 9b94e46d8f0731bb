"""Names of states, actions and goals. A label is the user's own object, found by its text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar, overload

from symudrl.errors import InputError, brief, brief_repr, full_text, unknown
from symudrl.models.reading import entries, members
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import same_value, to_rational

Label = Hashable
Value = TypeVar("Value")

# Such characters would drive a terminal or break an export.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"-?[0-9]{1,4000}(/[1-9][0-9]{0,3999})?")


def text_of(label: object) -> str:
    """`0` is "0" and `(2, 0)` is "2,0"."""
    if type(label) is int and abs(label) < 10**18:
        return str(label)
    if isinstance(label, tuple | list):
        text = ",".join(map(text_of, label))
    elif label is None or isinstance(label, Mapping):
        raise InputError(f"expected a label, not {brief_repr(label)}")
    else:
        text = unicodedata.normalize("NFC", full_text(label)).strip()
    if not text or _UNPRINTABLE.search(text):
        raise InputError(f"the label {brief(label)!r} is empty or holds a control character")
    return text


class History(str):
    """The text "a>b>c" of two or more states, oldest first. `states` holds those states."""

    states: tuple[Label, ...]

    @staticmethod
    def of(states: Sequence[Label]) -> Label:
        """A history of one state is that state."""
        if len(states) == 1:
            return states[0]
        label = History(">".join(map(text_of, states)))
        label.states = tuple(map(as_given, states))
        return label


class Ended(str):
    """The text "3 (ended)" of the copy of a state in which the episode is over."""

    state: Label

    def __new__(cls, state: Label) -> Ended:
        label = super().__new__(cls, f"{text_of(state)} (ended)")
        label.state = state
        return label

    def __reduce__(self) -> tuple[object, ...]:
        return Ended, (self.state,)


def as_given(label: Label) -> Label:
    """What a user's function gets: the copy of a state is that state, also within a pair."""
    if type(label) is tuple and len(label) == 2 and isinstance(label[0], Ended):
        return label[0].state, label[1]
    return label.state if isinstance(label, Ended) else label


def spelled(label: object) -> Label:
    """A label from a file: the integer, fraction or tuple that has this text, or else the text."""
    text = text_of(label)
    if _NUMBER.fullmatch(text):
        number = Fraction(text)
        if str(number) == text:
            return number.numerator if number.denominator == 1 else number
    if (state := text.removesuffix(" (ended)")) != text and _NUMBER.fullmatch(state):
        return Ended(spelled(state))
    parts = text.split(",")
    # The commas in "2,0>2,1" belong to the states of a history.
    if len(parts) > 1 and ">" not in text and all(x and x == x.strip() for x in parts):
        return tuple(map(spelled, parts))
    return text


def hashable(label: object) -> Label:
    """The label itself; a list becomes a tuple."""
    try:
        hash(label)
    except TypeError:
        if isinstance(label, list | tuple):
            return tuple(map(hashable, label))
        raise InputError(
            f"the label {brief_repr(label)} can change; use a tuple, text or a frozen dataclass"
        ) from None
    return label


def distinct(kind: str, labels: Iterable[object]) -> list[Label]:
    """The first label of each text. Any other must be equal to it, or be that text."""
    first: dict[str, Label] = {}
    for label in map(hashable, labels):
        known = first.setdefault(text := text_of(label), label)
        if known != label and not (isinstance(known, str) or isinstance(label, str)):
            raise InputError(
                f"the {kind}s {brief_repr(known)} and {brief_repr(label)} differ, but both are "
                f"spelled {brief(text)!r}"
            )
    return list(first.values())


class Labels(Sequence[Label]):
    """Distinct labels in order. `kind` is what they name, for messages."""

    def __init__(self, kind: str, labels: Iterable[object]) -> None:
        self.kind, self.objects = kind, tuple(map(hashable, labels))
        self.texts = tuple(map(text_of, self.objects))
        self._by_text: dict[str, int] = {}
        seen: dict[object, int] = {}
        for position, (label, text) in enumerate(zip(self.objects, self.texts)):
            if self._by_text.setdefault(text, position) != position:
                raise InputError(f"the {kind} {brief(text)!r} is listed twice")
            if (twin := seen.setdefault(label, position)) != position:
                raise InputError(
                    f"the {kind}s {brief(self.texts[twin])} and {brief(text)} are equal in Python "
                    "but are spelled differently; write them alike, or make them differ"
                )

    def position(self, label: object) -> int:
        if type(label) is str and label in self._by_text:
            return self._by_text[label]
        if (text := text_of(label)) not in self._by_text:
            raise unknown(self.kind, text, self.texts)
        return self._by_text[text]

    def by_position(self, table: object, example: str) -> dict[int, object]:
        """Rekey a table that users keyed by these labels."""
        values = {}
        for label, value in entries(table, example):
            if (position := self.position(label)) in values:
                raise InputError(f"the {self.kind} {brief(self.texts[position])!r} is listed twice")
            values[position] = value
        return values

    def for_each(self, table: object, example: str) -> list[object]:
        """The values, in order, of a table that must have every one of these labels."""
        values = self.by_position(table, example)
        for position, text in enumerate(self.texts):
            if position not in values:
                raise InputError(f"the {self.kind} {brief(text)!r} is missing")
        return [values[position] for position in range(len(self))]

    def _members(self) -> tuple[Label, ...]:
        return self.objects

    @overload
    def __getitem__(self, position: int) -> Label: ...
    @overload
    def __getitem__(self, position: slice) -> tuple[Label, ...]: ...
    def __getitem__(self, position: int | slice) -> Label | tuple[Label, ...]:
        return self._members()[position]

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._members())

    def __contains__(self, label: object) -> bool:
        try:
            return text_of(label) in self._by_text
        except InputError:
            return False

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        return range(len(self))[start:stop].index(self.position(value)) + start

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Labels):
            return self.texts == other.texts
        if not isinstance(other, tuple | list) or not all(x in self for x in other):
            return False
        return self.texts == tuple(map(text_of, other))

    def __repr__(self) -> str:
        return repr(self._members())


class Names(Labels):
    """Labels that are reported as text, as a POMDP's are. Users' functions get the `objects`."""

    @staticmethod
    def of(kind: str, given: object, example: str) -> Names:
        return Names(kind, given.objects if isinstance(given, Labels) else members(given, example))

    def _members(self) -> tuple[Label, ...]:
        return self.texts


class Returns(Labels):
    """Labels that are numbers, and are found however the number is spelled."""

    def __init__(self, returns: Iterable[object]) -> None:
        super().__init__("return", map(spelled, returns))

    def position(self, label: object) -> int:
        if (text := str(to_rational(label))) not in self._by_text:
            # The nearest number helps, and the nearest spelling does not.
            nearest = min(self.texts, key=lambda other: abs(to_rational(other) - to_rational(text)))
            raise InputError(f"the return {brief(text)} cannot occur; the nearest is {nearest}")
        return self._by_text[text]


class ByLabel(dict[Label, Value]):
    """A dictionary whose keys are also found by their text, so `0` and "0" find the same entry."""

    _spelled: dict[object, Label] | None = None

    @staticmethod
    def _text(key: object) -> object:
        return text_of(key)

    def _stored_key(self, key: object) -> object:
        if super().__contains__(key):
            return key
        if self._spelled is None or len(self._spelled) != len(self):
            self._spelled = {self._text(stored): stored for stored in self}
        try:
            return self._spelled.get(self._text(key), key)
        except InputError:
            return key

    def __missing__(self, key: Label) -> Value:
        if key in self:
            return self[self._stored_key(key)]
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._stored_key(key))

    def get(self, key: Label, default: object = None) -> object:  # type: ignore[override]
        return self[key] if key in self else default  # noqa: SIM401

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or len(self) != len({*map(self._stored_key, other)}):
            return False
        return len(self) == len(other) and all(
            k in self and _same(self[k], other[k]) for k in other
        )

    def __ne__(self, other: object) -> bool:
        return not self == other


def _same(entry: object, other: object) -> bool:
    """A table has no hash, so its probabilities may equal any spelling of them."""
    if not isinstance(entry, RationalFunction):
        return entry == other
    try:
        return same_value(entry, other)
    except InputError:
        return entry == other
