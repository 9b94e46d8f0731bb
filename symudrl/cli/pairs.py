"""Options of the form NAME=VALUE."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symudrl.errors import InputError, brief


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """Read "a=1,b=2". A name may hold commas and equals signs; a value holds neither."""
    found: dict[str, str] = {}
    for text in texts:
        rest = text.strip()
        while True:
            if not (pair := re.match(r"(.+?)=([^=,]+)(?:,(?=.*=)|,?$)", rest)):
                raise InputError(f"expected NAME=VALUE, as in alpha=0.1, not {brief(text)!r}")
            if (name := pair[1].strip()) in found:
                raise InputError(f"{brief(name)} is given two values")
            found[name], rest = pair[2], rest[pair.end() :]
            if not rest:
                break
    return found
