"""Labels, numbers and truth values as loggers and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from flint import fmpq

from symudrl.errors import InputError, brief_repr, unknown
from symudrl.formats.roundings import decimal_of
from symudrl.models.labels import text_of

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


def numbers(given: object) -> list[fmpq]:
    """All that it may mean: "1,000" and "1.000" are 1 or 1000."""
    readings = [given]
    if isinstance(given, str):
        text = _ACCOUNTING.sub(r"-\1\2", given.translate(_FULL_WIDTH).strip())
        texts = [text.replace(",", ".")]
        if grouped := _GROUPED.fullmatch(text):
            texts.append(text.replace(grouped[1], "").replace(",", "."))
        readings = [*filter(_NUMBER.fullmatch, texts)]
    found = []
    for reading in readings:
        with suppress(InputError):
            found.append(decimal_of(reading))
    return found


def is_absent(cell: object) -> bool:
    return str(cell).strip().lower() in _ABSENT


def truth(given: object) -> bool:
    if isinstance(given, str) and (word := given.strip().lower()) in _TRUTHS:
        return _TRUTHS[word]
    for value in numbers(given) if isinstance(given, str) else [given]:
        if value in (0, 1):
            return bool(value)
    raise InputError(f"expected true or false, not {brief_repr(given)}")


def plain_text(text: str) -> str:
    """Return the text without letter case, brackets, quotes, spacing or a number's spelling."""
    if re.fullmatch(r"\[[^,]*\]", text):
        # NumPy prints no commas.
        text = ",".join(text[1:-1].split())
    parts = re.sub(r"""[][()'"]""", "", _NUMPY.sub(r"\1", text)).strip(" ,").split(",")
    return ",".join(
        str(x[0]) if (x := numbers(p)) else " ".join(p.casefold().split()) for p in parts
    )


class Vocabulary:
    """Finds a label's text: as it is, or else if it can be only one label in another spelling."""

    def __init__(self, kind: str, texts: Iterable[str]) -> None:
        self._kind, self._texts = kind, dict.fromkeys(texts)
        self._found: dict[str, str] = {}

    @cached_property
    def _by_plain(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for text in self._texts:
            table.setdefault(plain_text(text), []).append(text)
        return table

    def text(self, given: object) -> str:
        if hasattr(given, "tolist"):
            given = given.tolist()
        if given is None or (isinstance(given, str) and not given.strip()):
            raise InputError(f"the {self._kind} is missing")
        if (text := text_of(given)) in self._texts:
            return text
        if text not in self._found:
            readings = {plain_text(text)}
            # Brackets make a tuple of "(1,5)", and no number.
            readings.update(map(str, numbers(given) if text[0] != "(" or "," not in text else ()))
            found = sorted(own for x in readings for own in self._by_plain.get(x, ()))
            if not found:
                raise unknown(self._kind, text, self._texts)
            if len(found) > 1:
                raise InputError(
                    f"the {self._kind} {brief_repr(text)} may be {brief_repr(found[0])} or "
                    f"{brief_repr(found[1])}; spell it as the model does"
                )
            self._found[text] = found[0]
        return self._found[text]
