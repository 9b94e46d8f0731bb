"""Tables of steps that are held by column: DataFrames, mappings, .npz files and Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, repeat
from pathlib import Path
from typing import TYPE_CHECKING, cast

from symudrl.datasets.cells import MOST_PARTS, by_part, by_step, cells_of, length_of
from symudrl.datasets.columns import COLUMNS, EPISODE_MARKERS, NumberedCells, Table, column_of
from symudrl.errors import InputError, brief, place, require_extra
from symudrl.runtime.budget import require_within
from symudrl.runtime.reading import MOST_ARRAY_BYTES, opened

if TYPE_CHECKING:
    from pyarrow import Array
    from pyarrow.parquet import ParquetFile

ROWS_IN_A_BATCH = 10_000


def _batch_rows(first: int, batch: Mapping[str, Sequence[object]]) -> Iterator[NumberedCells]:
    return zip(count(first), zip(*(batch.get(column, repeat("")) for column in COLUMNS)))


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


def _column_rows(
    data: Mapping[object, object], keys: list[object], size: int, positions: dict[str, int]
) -> Iterator[NumberedCells]:
    names = {column: brief(keys[k]) for column, k in positions.items()}
    columns = {
        column: _column(data[keys[k]], names[column], size) for column, k in positions.items()
    }
    for first in range(0, size, ROWS_IN_A_BATCH):
        batch = {}
        for column, values in columns.items():
            with place(names[column]):
                batch[column] = cells_of(by_step(values[first : first + ROWS_IN_A_BATCH], column))
        yield from _batch_rows(first, batch)


def columnar_table(data: Mapping[object, object]) -> Table:
    """Return the table of a DataFrame, or of anything else whose keys give its columns."""
    if hasattr(data, "reset_index") and hasattr(data, "index"):
        # A DataFrame may hold the episode and the step in its index.
        levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(levels) if levels else data
    keys = [*data.keys()]
    # A label may be a tuple of parts, so another column must tell the number of steps.
    markers = (key for key in keys if column_of(str(key)) in (*EPISODE_MARKERS, "step"))
    sizes = (length_of(data[key], brief(key)) for key in markers)
    size = len(data) if hasattr(data, "iloc") else next(sizes, 0)
    return Table([*map(str, keys)], size, partial(_column_rows, data, keys, size))


def _arrow_cells(array: Array) -> list[object]:
    if not hasattr(array, "dictionary"):
        return cells_of(array.to_pylist())
    # A long text that repeats is unpacked once.
    distinct = cells_of(array.dictionary.to_pylist())
    return ["" if k is None else distinct[k] for k in array.indices.to_pylist()]


def _require_small(file: ParquetFile, names: list[str]) -> None:
    """Refuse the columns if they are too large when they are unpacked."""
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


def _ranges(file: ParquetFile) -> dict[str, range]:
    """Return the named RangeIndex, which pandas keeps in the metadata and not as a column."""
    schema = file.schema_arrow
    with suppress(AttributeError, KeyError, OverflowError, TypeError, ValueError):
        (index,) = schema.pandas_metadata["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        if name and name not in schema.names and len(values) == file.metadata.num_rows:
            return {str(name): values}
    return {}


def _parquet_rows(file: ParquetFile, positions: dict[str, int]) -> Iterator[NumberedCells]:
    stored, ranges = file.schema_arrow.names, [*_ranges(file).values()]
    names = {column: stored[k] for column, k in positions.items() if k < len(stored)}
    _require_small(file, [*names.values()])
    first = 0
    for batch in file.iter_batches(ROWS_IN_A_BATCH, columns=[*names.values()], use_threads=False):
        cells: dict[str, Sequence[object]] = {}
        for column, values in zip(positions.keys() - names, ranges):
            cells[column] = values[first : first + batch.num_rows]
        for column, name in names.items():
            with place(brief(name)):
                cells[column] = _arrow_cells(batch[name])
        yield from _batch_rows(first, cells)
        first += batch.num_rows


@contextmanager
def parquet_table(path: Path) -> Iterator[Table]:
    parquet = require_extra("pyarrow.parquet", "parquet")
    with opened(path) as source:
        metadata = parquet.read_metadata(source)
        leaves = range(metadata.num_columns)
        file = parquet.ParquetFile(source, metadata=metadata, read_dictionary=leaves)
        names = [*file.schema_arrow.names, *_ranges(file)]
        yield Table(names, metadata.num_rows, partial(_parquet_rows, file))
