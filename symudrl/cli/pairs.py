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
