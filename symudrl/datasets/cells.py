"""The values in recorded data: how arrays and lists hold them, and how loggers spell them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set, Sized
from contextlib import suppress
from functools import cached_property
from math import prod
from typing import TypeGuard, cast

from flint import fmpq

from symudrl.errors import InputError, brief_repr, unknown
from symudrl.formats.repairs import decimal_of
from symudrl.models.labels import Label, hashable, text_of
from symudrl.runtime.budget import require_within

MOST_PARTS = 1000
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y"], True) | dict.fromkeys(
    ["false", "f", "no", "n", ""], False
)
_ABSENT = frozenset(["", "na", "<na>", "n/a", "nan", "none", "null", "-"])
_GROUPED = re.compile(
    r"[-+−]?[1-9][0-9]{0,2}([,.' \xa0\u202f])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?"
)
# A spreadsheet may write −5 as "(5)" or "5-".
_ACCOUNTING = re.compile(r"^(?:\(([0-9.,]+)\)|([0-9.,]+)-)$")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# No expression: "3-1" is a label.
_NUMBER = re.compile(r"[-+−–]?[0-9._]{1,400}(/[0-9]{1,400}|[eE][-+]?[0-9]{1,3})? ?%?")
# What Python prints for a NumPy scalar within a tuple.
_NUMPY = re.compile(r"np\.\w+\(([^()]*)\)")


def plain(given: object) -> Label:
    """Return the value in Python's own hashable types. A list of one value is that value."""
    if type(given) is int:
        return given
    if hasattr(given, "tolist"):
        given = given.tolist()
    if isinstance(given, list | tuple):
        parts = tuple(map(plain, given))
        return parts[0] if len(parts) == 1 else parts
    return hashable(given)


def _cell(given: object) -> object:
    value = plain(given)
    # NaN and pandas' NA do not equal themselves.
    if value is None or (value == value) is not True:
        return ""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def cells_of(values: list[object]) -> list[object]:
    """Return the values as plain ones, with "" for each that is missing."""
    kinds = {*map(type, values)}
    is_plain = kinds <= {int, bool, str} or (kinds == {float} and all(x == x for x in values))
    return values if is_plain else [*map(_cell, values)]


def has_keys(given: object) -> TypeGuard[Mapping[object, object]]:
    """Tell whether it has named fields, as a mapping or a DataFrame has, and a Series has not."""
    return isinstance(given, dict) or (
        callable(getattr(given, "keys", None))
        and hasattr(given, "__getitem__")
        and not hasattr(given, "tolist")
    )


def length_of(given: object, name: str) -> int:
    """Return the number of entries, and refuse what does not list one for each step."""
    if has_keys(given):
        raise InputError(f"{name} is a table, as in a Dict space; give one label for each step")
    shape = getattr(given, "shape", [0])
    if isinstance(given, str | bytes | Set) or not isinstance(given, Sized) or not shape:
        raise InputError(f"expected {name} to be a list, not {brief_repr(given)}")
    if len(shape) > 1:
        require_within(prod(shape[1:]), MOST_PARTS, f"numbers in each of the {name}")
    return len(given)


def by_step(given: object, name: str) -> list[object]:
    """Return the entries as a list. An array of shape (T, 1) gives T values."""
    if type(given) is list:
        return given
    if getattr(given, "ndim", None) == 1 and hasattr(given, "tolist"):
        return cast(list[object], given.tolist())
    if isinstance(given, Iterable) and not isinstance(given, Sized):
        return list(given)
    length_of(given, name)
    if getattr(given, "shape", ())[1:] == (1,) and hasattr(given, "reshape"):
        given = given.reshape(-1)
    return list(given.tolist() if hasattr(given, "tolist") else cast(Iterable[object], given))


def by_part(given: object, name: str) -> list[object] | None:
    """Read a tuple with an array for each part, as Minari keeps a Tuple space, or return None."""
    if not isinstance(given, tuple) or not given:
        return None
    if not all(isinstance(part, list) or getattr(part, "ndim", 0) for part in given):
        return None
    parts = [by_step(part, name) for part in given]
    return [*zip(*parts)] if len({*map(len, parts)}) == 1 else None


def numbers(given: object) -> list[fmpq]:
    """Return every number that a cell may mean: "1,000" and "1.000" are 1 or 1000."""
    readings = [given]
    if isinstance(given, str):
        text = _ACCOUNTING.sub(r"-\1\2", given.translate(_FULL_WIDTH).strip())
        texts = [text.replace(",", ".")]
        if grouped := _GROUPED.fullmatch(text):
            texts.append(text.replace(grouped[1], "").replace(",", "."))
        readings = [*filter(_NUMBER.fullmatch, texts)]
    values = []
    for reading in readings:
        with suppress(InputError):
            values.append(decimal_of(reading))
    return values


def is_absent(cell: object) -> bool:
    return str(cell).strip().lower() in _ABSENT


def truth(given: object) -> bool:
    if isinstance(given, str) and (word := given.strip().lower()) in _TRUTHS:
        return _TRUTHS[word]
    for value in numbers(given) if isinstance(given, str) else [given]:
        if value in (0, 1):
            return bool(value)
    raise InputError(f"expected true or false, not {brief_repr(given)}")


def normal_spelling(text: str) -> str:
    """Return the text without letter case, brackets, quotes, spacing or a number's spelling."""
    if re.fullmatch(r"\[[^,]*\]", text):
        # NumPy prints no commas.
        text = ",".join(text[1:-1].split())
    parts = re.sub(r"""[][()'"]""", "", _NUMPY.sub(r"\1", text)).strip(" ,").split(",")
    return ",".join(
        str(x[0]) if (x := numbers(p)) else " ".join(p.casefold().split()) for p in parts
    )


class Vocabulary:
    """It matches a cell to a label: exactly, or else as the only one with that normal spelling."""

    def __init__(self, kind: str, texts: Iterable[str]) -> None:
        self._kind, self._texts = kind, dict.fromkeys(texts)
        self._resolved: dict[str, str] = {}

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for text in self._texts:
            table.setdefault(normal_spelling(text), []).append(text)
        return table

    def may_name(self, absent: object) -> bool:
        """Tell whether a cell that looks absent, such as "None", is also how a label is spelled."""
        word = str(absent).strip().lower()
        return bool(word) and word in self._by_spelling

    def text(self, given: object) -> str:
        if hasattr(given, "tolist"):
            given = given.tolist()
        if given is None or (isinstance(given, str) and not given.strip()):
            raise InputError(f"the {self._kind} is missing")
        if (text := text_of(given)) in self._texts:
            return text
        if text not in self._resolved:
            readings = {normal_spelling(text)}
            # Brackets make a tuple of "(1,5)", and no number.
            readings.update(map(str, numbers(given) if text[0] != "(" or "," not in text else ()))
            matches = sorted(label for x in readings for label in self._by_spelling.get(x, ()))
            if not matches:
                raise unknown(self._kind, text, self._texts)
            if len(matches) > 1:
                raise InputError(
                    f"the {self._kind} {brief_repr(text)} may be {brief_repr(matches[0])} or "
                    f"{brief_repr(matches[1])}; spell it as the model does"
                )
            self._resolved[text] = matches[0]
        return self._resolved[text]
