"""Turn the options that several commands share into models and recursions."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from symudrl.errors import InputError, brief, place
from symudrl.formats.documents import SUFFIXES
from symudrl.formats.model_files import load, read_initial
from symudrl.queries.recursion import Recursion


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


def recursion(options: argparse.Namespace) -> Recursion:
    task, given = load(options.model), options.initial
    initial: Any = given
    if given and Path(given).suffix.lower() in SUFFIXES:
        with place(given):
            initial = read_initial(Path(given))
    elif given is not None and given.strip().lower() != "uniform":
        with place("--initial"):
            initial = assignments([given])
    try:
        return Recursion(task, options.segments, options.epsilon, initial)
    except InputError as error:
        if error.places[:1] == ["initial"] and isinstance(initial, list):
            error.places.insert(0, given)
        raise


def settings(options: argparse.Namespace, run: Recursion) -> dict[str, str]:
    """What every answer echoes."""
    from_file = options.initial and Path(options.initial).suffix.lower() in SUFFIXES
    initial = {"initial": options.initial} if from_file else {}
    return {"model": options.model} | run.settings() | initial
