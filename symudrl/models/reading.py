"""Check the shape of what users give: tables, lists, and tables with fixed keys."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, overload

from symudrl.errors import InputError, brief_repr, unknown

Member = TypeVar("Member")


def entries(table: object, example: str) -> Iterable[tuple[object, object]]:
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table such as {example}, not {brief_repr(table)}")
    return table.items()


@overload
def members(items: Iterable[Member], example: str) -> list[Member]: ...
@overload
def members(items: object, example: str) -> list[object]: ...
def members(items: object, example: str) -> Sequence[object]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"expected a list such as {example}, not {brief_repr(items)}")
    # A set has no order of its own, and results must not depend on hashing.
    return sorted(items, key=repr) if isinstance(items, set | frozenset) else list(items)


def one_or_many(given: object) -> Sequence[object]:
    """The members of a collection, or else the one thing that is given. A sequence stays lazy."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    return given if isinstance(given, Sequence) else members(given, "[0, 1]")


def fields(
    table: object, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, object]:
    """A table with fixed keys, in which letter case does not matter."""
    values: dict[str, object] = {}
    for key, value in entries(table, f"{{ {required[0]} = … }}"):
        name = str(key).strip().lower()
        if name not in required and name not in optional:
            raise unknown("key", str(key), [*required, *optional])
        if name in values:
            raise InputError(f"the key {name!r} is given twice")
        values[name] = value
    for name in required:
        if name not in values:
            raise InputError(f"the key {name!r} is missing")
    return values
