"""A file of JSON lines to which results are added as they finish."""

from __future__ import annotations

import json
import os
import sqlite3
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

from filelock import lock_descriptor, unlock_descriptor

from symudrl.errors import InputError, place
from symudrl.formats.documents import require_writable
from symudrl.formats.fingerprints import checksum

FORMAT = {"format": "symudrl journal", "version": "1"}
LONGEST_LINE = 50_000_000
# How every journal begins.
OPENING = json.dumps(FORMAT).encode().removesuffix(b"}")


class Journal:
    """Records by key, of which the last counts. Their index is on disk, so memory stays flat."""

    def __init__(self, file: IO[bytes], index: sqlite3.Connection) -> None:
        self._file, self._index = file, index
        index.execute("CREATE TABLE records (key TEXT PRIMARY KEY, position INTEGER)")

    def get(self, key: str) -> dict[str, object] | None:
        entry = self._index.execute("SELECT position FROM records WHERE key = ?", [key]).fetchone()
        if entry is None:
            return None
        self._file.seek(entry[0])
        return dict(json.loads(self._file.readline().decode("utf-8-sig")))

    def keys_after(self, prefix: str) -> set[str]:
        """Return the rest of each key that begins with `prefix`."""
        query = "SELECT key FROM records WHERE key BETWEEN ? AND ?"
        keys = self._index.execute(query, [prefix, prefix + chr(sys.maxunicode)])
        return {key.removeprefix(prefix) for (key,) in keys}

    def add(self, key: str, record: Mapping[str, object]) -> None:
        keyed = {**record, "key": key}
        self._note(key, self._append(keyed | {"checksum": checksum(keyed)}))

    def _append(self, record: Mapping[str, object]) -> int:
        position = self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(record).encode() + b"\n")
        self._file.flush()
        return position

    def _note(self, key: str, position: int) -> None:
        self._index.execute("REPLACE INTO records VALUES (?, ?)", [key, position])

    def read(self, heading: Mapping[str, object], may_write: bool) -> None:
        """Index what is there. A last line that a kill cut short is dropped."""
        self._file.seek(0)
        position, line, has_heading = 0, b"\n", False
        for number, line in enumerate(iter(lambda: self._file.readline(LONGEST_LINE), b""), 1):
            if line.strip():
                try:
                    record = json.loads(line.decode("utf-8-sig"))
                except (ValueError, RecursionError):
                    record = None
                is_cut = record is None and not line.endswith(b"\n") and len(line) < LONGEST_LINE
                if is_cut and (has_heading or (number == 1 and _opens_a_journal(line))):
                    if may_write:
                        self._file.truncate(position)
                    line = b"\n"
                    break
                if not has_heading:
                    _require_heading(record, heading)
                    has_heading = True
                elif isinstance(record, dict) and record.get("checksum") == checksum(record):
                    self._note(record["key"], position)
                else:
                    raise InputError(
                        f"line {number} is damaged or was edited; delete it to compute it again"
                    )
            position += len(line)
        if may_write and not line.endswith(b"\n"):
            self._file.write(b"\n")
        if may_write and not has_heading:
            self._append({**FORMAT, **heading})


def _opens_a_journal(line: bytes) -> bool:
    return line.startswith(OPENING) or OPENING.startswith(line)


def _require_heading(first_record: object, heading: Mapping[str, object]) -> None:
    if not isinstance(first_record, dict) or first_record.get("format") != FORMAT["format"]:
        raise InputError("is not a file of results, and is left as it is; name a new one")
    if str(first_record.get("version")) != FORMAT["version"]:
        raise InputError("was written by a later release of symudrl")
    for name, value in heading.items():
        if first_record.get(name) != value:
            raise InputError(f"holds results for another {name}; name a new file")


@contextmanager
def journal(path: Path, heading: Mapping[str, object], may_write: bool = True) -> Iterator[Journal]:
    """Open the journal whose results belong to `heading`. One process may write at a time."""
    if may_write:
        require_writable(path)
    with ExitStack() as stack:
        with place(str(path)):
            try:
                file = stack.enter_context(path.open("a+b" if may_write else "rb"))
                if may_write:
                    # The lock is on the file itself, so no other file is made or removed.
                    if not lock_descriptor(file.fileno(), blocking=False):
                        raise InputError("another run is writing to it")
                    # Closing is not enough: a worker that was forked shares the lock.
                    stack.callback(unlock_descriptor, file.fileno())
            except OSError as error:
                raise InputError(error.strerror or str(error)) from None
            opened = Journal(file, stack.enter_context(closing(sqlite3.connect(""))))
            opened.read(heading, may_write)
        yield opened
