"""A CSV file as a table of steps. It is read row by row."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from operator import itemgetter
from pathlib import Path

from symudrl.datasets.columns import COLUMNS, NumberedCells, Table, column_of
from symudrl.datasets.counts import MOST_STEPS
from symudrl.errors import InputError
from symudrl.runtime.budget import require_within
from symudrl.runtime.reading import BLOCK, blocks, opened

MOST_BYTES = 2_000_000_000
# So many lines may stand above the header.
MOST_TITLES = 100
SEPARATORS = ",;\t| "


def _count_lines(path: Path) -> int:
    """Count the lines quickly, so that a file that is too long is refused before it is read."""
    count = 0
    for block in blocks(path, MOST_BYTES):
        ends = block.count(b"\n") or block.count(b"\r")
        if not ends and len(block) == BLOCK:
            raise InputError(f"a line is longer than {BLOCK:,} bytes")
        count += ends
        require_within(count, MOST_STEPS, "or more steps")
    return count


def _header(lines: Iterable[str]) -> tuple[int, str, list[str]]:
    """Return the number, separator and cells of the first line that names the state and action.

    If there is none, return the line that names most columns, so that an error can list the rest.
    """
    nearest, best_score = (1, ",", list[str]()), (0, 0)
    for number, line in enumerate(islice(lines, MOST_TITLES + 1), 1):
        # NumPy writes the header as a comment.
        line = re.sub(r"^# +(?=\w)", "", line[:10_000])
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            named = {*map(column_of, cells)} - {None}
            # Words in a title are no header.
            if separator == " " and len(named) < 4:
                continue
            if {"state", "action"} <= named:
                return number, separator, cells
            if (score := (len(named), len(cells))) > best_score:
                nearest, best_score = (number, separator, cells), score
    return nearest


def _rows(
    lines: Iterable[str], first: int, separator: str, header: list[str], positions: dict[str, int]
) -> Iterator[NumberedCells]:
    width = len(header)
    while not header[width - 1].strip():
        width -= 1
    picked = itemgetter(*(positions.get(column, width) for column in COLUMNS))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    key = positions["state"]
    # Ids such as "#2" are data if every row has one, and else the row may be commented out.
    hash_line, has_plain_row = 0, False
    try:
        for cells in reader:
            if len(cells) != width:
                if "".join(cells[width:]).strip() and not cells[0].startswith("# "):
                    raise InputError(
                        f"line {first + reader.line_num} has {len(cells)} cells, and the header "
                        f"{width}; put quotes around a value that holds {separator!r}"
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            # An empty row, a comment, or the header of a second file that was appended.
            if not cells[key].strip() or cells[key] == header[key] or cells[0][:1] in "#`":
                is_comment = cells[0].startswith(("# ", "```")) or (
                    cells[0][:1] == "#" and not cells[positions["action"]].strip()
                )
                if cells[1:] == header[1:width]:
                    yield first + reader.line_num, ()
                    continue
                if is_comment or not "".join(cells).strip():
                    continue
                if cells[0].startswith("#"):
                    hash_line = first + reader.line_num
            else:
                has_plain_row = True
            if hash_line and has_plain_row:
                raise InputError(
                    f"line {hash_line} may be a step or a comment; put a space after the # of a "
                    "comment, or put first a column whose values do not begin with #"
                )
            cells.append("")
            yield first + reader.line_num, picked(cells)
    except csv.Error as error:
        raise InputError(f"line {first + reader.line_num}: {error}") from None


@contextmanager
def csv_table(path: Path) -> Iterator[Table]:
    size = _count_lines(path)
    with opened(path) as file, io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as lines:
        first, separator, header = _header(lines)
        yield Table(
            header, size, partial(_rows, lines, first, separator, header), "line", f"line {first}"
        )
