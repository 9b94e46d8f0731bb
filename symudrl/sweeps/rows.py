"""What a sweep gives: its rows, read from the file of results."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, cast

from symudrl.errors import InputError
from symudrl.formats import documents
from symudrl.formats.answers import enclosure_of
from symudrl.numbers.parsing import to_rational
from symudrl.queries.recursion import iteration
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.runtime.escaping import escape_cell
from symudrl.sweeps import latex
from symudrl.sweeps.journal import Journal, journal

if TYPE_CHECKING:
    from sympy import Expr, Rational

Point = dict[str, str]


class Record(TypedDict):
    """A point in the file. A result has `n`, `quantity`, and `lower` and `upper` or `refusal`."""

    initial: str
    values: Point
    results: list[dict[str, str]]
    digits: int
    budget: float
    question: str


def record_at(stored: Journal, key: str) -> Record | None:
    # The journal's heading and checksums show that a sweep wrote it.
    return cast(Record | None, stored.get(key))


class Row(NamedTuple):
    """One quantity at one point: the name of π_0, the parameters' `values`, and the iterate `n`.

    `enclosure` is None if the point was refused, and `refusal` then says why.
    """

    initial: str
    values: dict[str, Rational]
    n: Expr
    quantity: str
    enclosure: Enclosure | None
    refusal: str


@dataclass(frozen=True)
class Sweep:
    """The rows of a sweep, in the grid's order. They are read from the file as you go.

    `computed` and `reused` count the points, and `refused` those of them that have a refusal.
    """

    path: Path
    computed: int
    reused: int
    refused: int
    _heading: Mapping[str, object]
    _keys: Callable[[], Iterator[str]]
    # The quantities' names by initial policy. The file may spell them otherwise.
    _names: Mapping[str, list[str]]

    def __iter__(self) -> Iterator[Row]:
        with journal(self.path, self._heading, may_write=False) as stored:
            for key in self._keys():
                if (record := record_at(stored, key)) is None:
                    raise InputError(f"{self.path}: a result is gone; run the sweep again")
                values = {name: to_sympy(to_rational(x)) for name, x in record["values"].items()}
                for name, x in zip(self._names[record["initial"]], record["results"]):
                    found = None if "refusal" in x else enclosure_of(x["lower"], x["upper"])
                    n, refusal = to_sympy(iteration(x["n"])), x.get("refusal", "")
                    yield Row(record["initial"], values, n, str(name), found, refusal)

    def lines(
        self, text: Callable[[str], str], cells: Callable[[Enclosure | None], list[str]]
    ) -> Iterator[list[str]]:
        """Each row as text. `text` escapes a label, and `cells` spells an enclosure."""
        for row in self:
            numbers = map(str, [*row.values.values(), row.n])
            labels = [row.initial, *numbers, row.quantity]
            yield [*map(text, labels), *cells(row.enclosure), text(row.refusal)]

    def header(self, *cells: str) -> list[str]:
        """The names of the columns of `lines`, with `cells` for those of the enclosure."""
        return ["initial", *next(iter(self)).values, "n", "quantity", *cells, "refusal"]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as CSV or as a LaTeX table, by the file's ending."""
        target = Path(path)
        if target.suffix.lower() not in (".csv", ".tex") or target.resolve() == self.path.resolve():
            raise InputError(f"{target}: expected another file, whose name ends in .csv or .tex")
        if target.suffix.lower() == ".csv":
            rows = self.lines(escape_cell, lambda x: ["", ""] if x is None else [*x.decimals])
            documents.write_csv(target, [self.header("lower", "upper")], rows)
        else:
            documents.write_text(target, latex.table([*iter(self)]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        counts = f"{self.computed:,} computed, {self.reused:,} reused, {self.refused:,} refused"
        return f"<Sweep of {self.computed + self.reused:,} points in {self.path}: {counts}>"
