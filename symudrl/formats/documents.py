"""TOML and JSON files as nested tables. Numbers stay text, so that no float rounds them."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import shutil
import stat
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import tomli_w

from symudrl.errors import InputError, TooLarge, brief
from symudrl.runtime.reading import blocks

MOST_BYTES = 50_000_000
SUFFIXES = (".toml", ".json")
# Python's TOML reader takes quadratic time and memory in the parts of a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


def read_text(path: Path) -> str:
    content = io.BytesIO(b"".join(blocks(path, MOST_BYTES)))
    try:
        return io.TextIOWrapper(content, encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def require_writable(path: Path) -> None:
    """Refuse a read-only file. A rename would ignore its mode, and root ignores every mode."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not stat.S_ISREG(mode):
        raise InputError(f"{path}: is not a file, and is left as it is")
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise InputError(f"{path}: is read-only, and is left as it is; name another file")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft that then replaces the file at once, so a failure leaves the old one whole."""
    require_writable(path)
    try:
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            yield (draft := Path(folder, f"draft{path.suffix}"))
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(path: Path, *parts: Iterable[Sequence[str]]) -> None:
    """Write the rows, in which users' text must have been through `escape_cell`."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(chain(*parts))


def suffix_of(path: str | os.PathLike[str], allowed: Sequence[str] = SUFFIXES) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        listed = " or ".join(filter(None, [", ".join(allowed[:-1]), allowed[-1]]))
        raise InputError(f"{path}: the name must end in {listed}")
    return suffix


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table = dict(pairs)
    if len(table) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        keys = brief(", ".join(table))
        raise InputError(f"the key {brief(key)!r} is given twice in the table of {keys}")
    return table


class _NumberText(str):
    """A number as the file spells it."""

    def __repr__(self) -> str:
        return str(self)


def parse(text: str, suffix: str) -> object:
    try:
        if suffix == ".json":
            return json.loads(
                text,
                object_pairs_hook=_unique,
                parse_float=_NumberText,
                parse_int=_NumberText,
                parse_constant=_NumberText,
            )
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text, parse_float=_NumberText)
    except RecursionError:
        raise TooLarge("the nesting is too deep; a model needs four levels") from None
    except json.JSONDecodeError as error:
        raise _syntax_error("JSON", error.msg, text, error.lineno, error.colno) from None
    except tomllib.TOMLDecodeError as error:
        if match := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error), re.DOTALL):
            raise _syntax_error("TOML", match[1], text, int(match[2]), int(match[3])) from None
        raise InputError(f"not valid TOML: {brief(error, 200)}") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("put quotes around an integer of more than 4,300 digits") from None


def _syntax_error(kind: str, cause: str, text: str, line: int, column: int) -> InputError:
    near = text.split("\n", line)[line - 1][max(0, column - 30) : column + 30].strip()
    hint = ""
    if re.search(r"""[=:]\s*(?:[\d.]+\s*[-+*/^]|\(|α|alpha)""", near):
        hint = '; put quotes around a fraction or an expression, as in "1/3"'
    if "\xa0" in near:
        hint = "; replace the no-break space with a plain one"
    return InputError(
        f"line {line}, column {column}: not valid {kind} near {near!r}: {cause}{hint}"
    )


def read(path: Path) -> object:
    return parse(read_text(path), suffix_of(path))


def render(document: Mapping[str, object], suffix: str) -> str:
    if suffix == ".json":
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    return tomli_w.dumps(document)
