"""The two ways a request ends without an answer: bad input, or a refusal."""

from __future__ import annotations

import difflib
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class SymudrlError(Exception):
    """Base of every error that symudrl raises on purpose."""

    exit_status = 2

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.places: list[str] = []

    def __str__(self) -> str:
        return ": ".join([*self.places, self.cause])


class InputError(SymudrlError, ValueError):
    """A model or a request is wrong. The message gives the place and the cause."""


class WrongKind(InputError, TypeError):
    """An object is used as what it is not, such as a quantity as a float."""


class Rejected(SymudrlError):
    """A certificate does not prove what it says."""

    exit_status = 1


class Refusal(SymudrlError):
    """The request is valid, but no exact or certified answer was reached."""

    exit_status = 3


class TooLarge(Refusal):
    """The work or the input exceeds the budget. Ask `enclose` or `limit`, or raise `budget`."""


class Transcendental(TooLarge):
    """An exact number is asked of `exp`."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "a rule with exp has no exact values; ask `enclose`, `limit` with digits, or `prove` "
            "at a point"
        )


class Undecided(Refusal):
    """The methods at hand settle the question neither way."""


@contextmanager
def place(where: str) -> Iterator[None]:
    """Prefix `where` to any error raised inside."""
    try:
        yield
    except SymudrlError as error:
        error.places.insert(0, where)
        raise


_LIFTING = threading.RLock()


@contextmanager
def any_length() -> Iterator[None]:
    """While this lasts, Python prints integers of more than 4,300 digits."""
    with _LIFTING:
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)
        try:
            yield
        finally:
            sys.set_int_max_str_digits(limit)


def full_text(value: object) -> str:
    """`str`, for a value that may hold an integer of any length."""
    try:
        return str(value)
    except ValueError:
        with any_length():
            return str(value)


def brief(text: object, width: int = 80) -> str:
    """Shorten users' text for a message."""
    text = full_text(text)
    return text if len(text) <= width else f"{text[: width - 21]}…{text[-20:]}"


def brief_repr(value: object) -> str:
    """The same for the `repr` of what a user gave, which may hold an integer of any length."""
    with any_length():
        return brief(repr(value))


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    nearest = difflib.get_close_matches(name.casefold()[:200], folded, n=1, cutoff=0.5)
    if nearest:
        hint = f"did you mean {brief(folded[nearest[0]])!r}?"
    elif names:
        listed = ", ".join(repr(brief(other)) for other in names[:12])
        hint = f"choose from {listed}{', …' if len(names) > 12 else ''}"
    else:
        hint = "there are none"
    return InputError(f"unknown {kind} {brief(name)!r}; {hint}")


def require_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an optional feature needs."""
    try:
        return import_module(module)
    except ImportError:
        name = module.partition(".")[0]
        raise InputError(f'this needs {name}: pip install "symudrl[{extra}]"') from None
