"""Turn the options that several commands share into models and recursions."""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from symudrl.errors import InputError, brief, place
from symudrl.formats.documents import SUFFIXES
from symudrl.formats.model_files import load, read_initial
from symudrl.formats.repairs import ImportChange
from symudrl.queries.recursion import Recursion

CHANGES_SHOWN = 10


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


def model_of(options: argparse.Namespace) -> Any:
    """The model, with a line on stderr for each change that an importer made."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ImportChange)
        model = load(options.model)
    changes = getattr(model, "changes", ())
    for change in changes[:CHANGES_SHOWN]:
        print(f"note: {change}", file=sys.stderr)
    if len(changes) > CHANGES_SHOWN:
        print(
            f"note: and {len(changes) - CHANGES_SHOWN:,} more changes; --json lists them",
            file=sys.stderr,
        )
    return model


def recursion(options: argparse.Namespace) -> Recursion:
    task, given = model_of(options), options.initial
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
