"""Tables with a row for each step: DataFrames, mappings, and CSV, .npz and Parquet files.

Each kind becomes a `StepTable`, whose rows all have the same cells, whatever its columns were.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import chain, count, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from symudrl.datasets.cells import MOST_PARTS, by_part, by_step, cells_of, length_of
from symudrl.errors import InputError, brief, brief_repr, place, require_extra
from symudrl.formats.repairs import Repairs
from symudrl.runtime.budget import require_within
from symudrl.runtime.reading import (
    BLOCK,
    MOST_ARRAY_BYTES,
    archived_arrays,
    blocks,
    inner_suffix,
    opened,
)

if TYPE_CHECKING:
    from pyarrow import Array
    from pyarrow.parquet import ParquetFile

MOST_STEPS = 20_000_000
ROWS_IN_A_BATCH = 10_000
MOST_CSV_BYTES = 2_000_000_000
# So many lines may stand above the header.
MOST_TITLES = 100
SEPARATORS = ",;\t| "
PARQUET_SUFFIXES = (".parquet", ".pq")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")

# Each column's names, without spaces, signs or letter case.
COLUMNS = {
    "episode": "episode episodeid episodeindex ep epsid trajectory trajectoryid",
    "step": "step steps t timestep stepid stepindex",
    "state": "state states observation observations obs s",
    "action": "action actions act a",
    "reward": "reward rewards rew r",
    "next_state": "nextstate nextstates nextobservation nextobservations nextobs obsnext newobs "
    "next",
    "terminated": "terminated terminateds termination terminations terminal terminals",
    "truncated": "truncated truncateds truncation truncations timeout timeouts",
    "done": "done dones",
    "horizon": "horizon",
    "goal": "goal",
}
FLAGS = ("terminated", "truncated", "done")
# Any of these columns shows where one episode ends and the next begins.
EPISODE_MARKERS = ("episode", *FLAGS)
_NAMES = {name: column for column, names in COLUMNS.items() for name in names.split()}

# The names that are not read are the keys, in order.
Unread = dict[str, None]


class Row(NamedTuple):
    """A row has a cell for each of COLUMNS, which is "" where it is missing."""

    episode: object
    step: object
    state: object
    action: object
    reward: object
    next_state: object
    terminated: object
    truncated: object
    done: object
    horizon: object
    goal: object
    line: int
    # This is the line of a header that is repeated just above the row, or 0.
    header_line: int


# This is twice as fast as Row._make.
_as_row = partial(tuple.__new__, Row)


class StepTable(NamedTuple):
    """A table of at most `size` steps. `names` gives the user's name of each of its COLUMNS."""

    header: Container[object]
    names: Mapping[str, str]
    rows: Iterable[Row]
    size: int
    unit: str = "row"  # What a message calls a row.
    # It was made of one episode's lists, in which no cell may be left empty.
    is_from_lists: bool = False


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(1000)
def column_of(name: str) -> str | None:
    """Return the key of COLUMNS that a name stands for, or None if such a column is not read."""
    if re.fullmatch(r"(s|state)\s*['′]", name.strip().lower()):
        return "next_state"
    return _NAMES.get(_bare(name))


@lru_cache(1000)
def names_of(header: tuple[str, ...]) -> Mapping[str, str]:
    """Return the name under which the header has each column, and refuse two for one column."""
    # RLlib's `eps_id` gives way to the user's own episode.
    if [*map(column_of, header)].count("episode") > 1:
        header = tuple(name for name in header if _bare(name) != "epsid")
    names: dict[str, str] = {}
    for name in header:
        if (column := column_of(name)) in names:
            both = f"{brief_repr(names[column])} and {brief_repr(name)}"
            raise InputError(f"{both} both name the {column}; rename one")
        if column:
            names[column] = name
    return names


def _table_names(
    header: Sequence[str], unread: Unread, where: str = "the header", is_listed: bool = False
) -> Mapping[str, str]:
    """Return `names_of` a header that has the columns that a table needs, and note the others."""
    with place(where):
        names = names_of(tuple(header))
        unread.update((x.strip(), None) for x in header if x.strip() and x not in names.values())
        if missing := [column for column in ("state", "action") if column not in names]:
            raise InputError(
                f"no column names the {' or the '.join(missing)}; use names such as "
                "episode,state,action,reward,next_state"
            )
        if not is_listed and names.keys().isdisjoint(EPISODE_MARKERS):
            raise InputError(
                "no column parts the episodes; add episode or done, or give a list of episodes"
            )
    return names


@contextmanager
def listing_unread(kind: str, repairs: Repairs) -> Iterator[Unread]:
    """Collect the names that are not read, for a note and for any error, which they may explain."""
    unread: Unread = {}

    def note() -> str:
        return f"these {kind} are not read: {brief(', '.join(unread), 200)}"

    try:
        yield unread
    except InputError as error:
        if unread:
            error.cause += f" ({note()})"
        raise
    if unread:
        repairs.note(note())


def rows_of(columns: Mapping[str, Iterable[object]]) -> Iterator[Row]:
    """Return the rows of these columns, as far as the shortest reaches."""
    return map(_as_row, zip(*map(columns.get, COLUMNS, repeat(repeat(""))), count(), repeat(0)))


def _column(given: object, name: str, size: int) -> Sequence[object]:
    """Return the column in a form that can be sliced by position. It must have `size` entries."""
    length = length_of(given, name)
    if (from_parts := by_part(given, name)) is not None and len(from_parts) == size:
        if length == size > 1:
            raise InputError(
                f"{name} may hold an array for each step, or one for each part of a label; give a "
                "list with an entry for each step"
            )
        return from_parts
    if length != size:
        raise InputError(
            f"{name} has {length:,} entries, in a table of {size:,} steps; if this is one episode, "
            "give a list of episodes"
        )
    if hasattr(given, "iloc"):
        return cast(Sequence[object], given.iloc)
    return cast(Sequence[object], given) if hasattr(given, "shape") else by_step(given, name)


def _batches(column: Sequence[object], name: str, size: int) -> Iterator[list[object]]:
    for first in range(0, size, ROWS_IN_A_BATCH):
        with place(name):
            yield cells_of(by_step(column[first : first + ROWS_IN_A_BATCH], name))


def columnar_table(
    data: Mapping[object, object], unread: Unread, is_listed: bool = False
) -> StepTable:
    """Return the table of a DataFrame, or of anything else whose keys give its columns."""
    if hasattr(data, "reset_index") and hasattr(data, "index"):
        # A DataFrame may hold the episode and the step in its index.
        levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(levels) if levels else data
    keys = [*data.keys()]
    header = [*map(str, keys)]
    names = _table_names(header, unread, is_listed=is_listed)
    given = {column: data[keys[header.index(name)]] for column, name in names.items()}
    # A label may be a tuple of parts, so another column must tell the number of steps.
    sizes = (length_of(given[x], brief(names[x])) for x in names if x in (*EPISODE_MARKERS, "step"))
    size = len(data) if hasattr(data, "iloc") else next(sizes)
    require_within(size, MOST_STEPS, "or more steps")
    columns = {}
    for column, name in zip(names, map(brief, names.values())):
        batches = _batches(_column(given[column], name, size), name, size)
        columns[column] = chain.from_iterable(batches)
    return StepTable(header, names, rows_of(columns), size)


def _arrow_cells(array: Array) -> list[object]:
    if not hasattr(array, "dictionary"):
        return cells_of(array.to_pylist())
    # A long text that repeats is unpacked once.
    distinct = cells_of(array.dictionary.to_pylist())
    return ["" if k is None else distinct[k] for k in array.indices.to_pylist()]


def _require_small(file: ParquetFile, names: list[str]) -> None:
    # Arrow aborts the process if it is asked about a damaged column, while a scan raises an error.
    file.scan_contents(names)
    size = 0
    for leaf, description in enumerate(file.schema):
        if (name := description.path.partition(".")[0]) in names:
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                parts = group.column(leaf).num_values // max(group.num_rows, 1)
                require_within(parts, MOST_PARTS, f"numbers in each of the {brief(name)}")
                size += group.column(leaf).total_uncompressed_size
    require_within(size, MOST_ARRAY_BYTES, "bytes when it is unpacked")


def _range_index(file: ParquetFile) -> dict[str, range]:
    """Return the named RangeIndex, which pandas keeps in the metadata and not as a column."""
    schema = file.schema_arrow
    with suppress(AttributeError, KeyError, OverflowError, TypeError, ValueError):
        (index,) = schema.pandas_metadata["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        if name and name not in schema.names and len(values) == file.metadata.num_rows:
            return {str(name): values}
    return {}


def _parquet_cells(file: ParquetFile, name: str) -> Iterator[object]:
    for batch in file.iter_batches(ROWS_IN_A_BATCH, columns=[name], use_threads=False):
        with place(brief(name)):
            yield from _arrow_cells(batch[name])


@contextmanager
def _parquet_table(path: Path, unread: Unread) -> Iterator[StepTable]:
    parquet = require_extra("pyarrow.parquet", "parquet")
    with opened(path) as source:
        metadata = parquet.read_metadata(source)
        require_within(metadata.num_rows, MOST_STEPS, "or more steps")
        leaves = range(metadata.num_columns)
        file = parquet.ParquetFile(source, metadata=metadata, read_dictionary=leaves)
        index = _range_index(file)
        names = _table_names(header := [*file.schema_arrow.names, *index], unread)
        _require_small(file, [name for name in names.values() if name not in index])
        columns = {x: index.get(name) or _parquet_cells(file, name) for x, name in names.items()}
        yield StepTable(header, names, rows_of(columns), metadata.num_rows)


def _count_lines(path: Path) -> int:
    """Count the lines quickly, so that a file that is too long is refused before it is read."""
    lines = 0
    for block in blocks(path, MOST_CSV_BYTES):
        ends = block.count(b"\n") or block.count(b"\r")
        if not ends and len(block) == BLOCK:
            raise InputError(f"a line is longer than {BLOCK:,} bytes")
        lines += ends
        require_within(lines, MOST_STEPS, "or more steps")
    return lines


def _csv_header(lines: Iterable[str]) -> tuple[int, str, list[str]]:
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


def _csv_rows(
    lines: Iterable[str], first: int, separator: str, header: list[str], names: Mapping[str, str]
) -> Iterator[Row]:
    positions = {column: header.index(name) for column, name in names.items()}
    width = len(header)
    while not header[width - 1].strip():
        width -= 1
    picked = itemgetter(*(positions.get(column, width) for column in COLUMNS), width + 1, width + 2)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    state, header_line = positions["state"], 0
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
            if not cells[state].strip() or cells[state] == header[state] or cells[0][:1] in "#`":
                is_comment = cells[0].startswith(("# ", "```")) or (
                    cells[0][:1] == "#" and not cells[positions["action"]].strip()
                )
                if cells[1:] == header[1:width]:
                    header_line = first + reader.line_num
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
            yield _as_row(picked([*cells, "", first + reader.line_num, header_line]))
            header_line = 0
    except csv.Error as error:
        raise InputError(f"line {first + reader.line_num}: {error}") from None


@contextmanager
def _csv_table(path: Path, unread: Unread) -> Iterator[StepTable]:
    size = _count_lines(path)
    with opened(path) as file, io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as lines:
        first, separator, header = _csv_header(lines)
        names = _table_names(header, unread, f"line {first}")
        rows = _csv_rows(lines, first, separator, header, names)
        yield StepTable(header, names, rows, size, "line")


@contextmanager
def table_of(data: Path | Mapping[object, object], unread: Unread) -> Iterator[StepTable]:
    """Open a file or a mapping of columns as a table of steps."""
    if not isinstance(data, Path):
        yield columnar_table(data, unread)
    elif data.suffix.lower() == ".npz":
        with archived_arrays(data) as arrays:
            yield columnar_table(cast(Mapping[object, object], arrays), unread)
    elif inner_suffix(data) in ARCHIVE_SUFFIXES:
        raise InputError("an archive is not read; unpack it, and give the file of steps")
    elif inner_suffix(data) in PARQUET_SUFFIXES and data.suffix.lower() not in PARQUET_SUFFIXES:
        raise InputError(
            f"Parquet is compressed within the file; drop {data.suffix} from the name if pandas "
            "wrote it, or else unpack it"
        )
    else:
        is_parquet = data.suffix.lower() in PARQUET_SUFFIXES
        with (_parquet_table if is_parquet else _csv_table)(data, unread) as table:
            yield table
