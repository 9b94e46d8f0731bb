"""Options of the form NAME=VALUE."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symudrl.errors import InputError, brief

_WITHOUT_LISTS = re.compile(r"(.+?)=([^=,]+)(?:,(?=.*=)|,?$)")
_WITH_LISTS = re.compile(r"([^=,]+)=([^=]+?)(?:,(?=[^=,]+=)|,?$)")


def assignments(texts: Iterable[str], has_lists: bool = False) -> dict[str, str]:
    """Read "a=1,b=2". A name may hold commas and equals signs, and a value neither.

    With `has_lists` the commas belong to the values instead, as in "a=1,2,b=3".
    """
    pattern = _WITH_LISTS if has_lists else _WITHOUT_LISTS
    found: dict[str, str] = {}
    for text in texts:
        rest = text.strip()
        while True:
            if not (pair := pattern.match(rest)):
                raise InputError(f"expected NAME=VALUE, as in alpha=0.1, not {brief(text)!r}")
            if (name := pair[1].strip()) in found:
                raise InputError(f"{brief(name)} is given two values")
            found[name], rest = pair[2], rest[pair.end() :]
            if not rest:
                break
    return found


def ranges(texts: Iterable[str], option: str) -> dict[str, list[str]]:
    """Read "a=0:1,b=0:1/2", as it was given to this option."""
    given = assignments(texts)
    for text in given.values():
        if text.count(":") != 1:
            raise InputError(f"expected {option} NAME=LOW:HIGH, as in p=0:1/2, not {brief(text)!r}")
    return {name: text.split(":") for name, text in given.items()}
