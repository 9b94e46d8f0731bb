"""Arrays, lists and pandas' columns as lists of plain values, one for each step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set, Sized
from math import prod
from typing import TypeGuard, cast

from symudrl.errors import InputError, brief_repr
from symudrl.models.labels import Label, hashable
from symudrl.runtime.budget import require_within

MOST_PARTS = 1000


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
    """Read a tuple as Minari keeps a Tuple space, with an array or a list for each part.

    Return None if it cannot be read so.
    """
    if not isinstance(given, tuple) or not given:
        return None
    if not all(isinstance(part, list) or getattr(part, "ndim", 0) for part in given):
        return None
    parts = [by_step(part, name) for part in given]
    return [*zip(*parts)] if len({*map(len, parts)}) == 1 else None
