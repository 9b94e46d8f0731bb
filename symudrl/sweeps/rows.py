"""What a sweep gives: its rows, read from the file of results, and saved as CSV or LaTeX."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, cast

from symudrl.errors import InputError
from symudrl.formats import documents
from symudrl.formats.answers import enclosure_of
from symudrl.numbers.parsing import to_rational
from symudrl.queries.notation import SYMBOL, letter, typeset
from symudrl.queries.recursion import iteration
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.typeset import math_of
from symudrl.runtime.escaping import escape_cell, escape_latex
from symudrl.runtime.layout import latex_table
from symudrl.runtime.plurals import counted
from symudrl.sweeps.journal import journal

if TYPE_CHECKING:
    from sympy import Expr, Rational

PointTexts = dict[str, str]


class Record(TypedDict):
    """A point in the file. A result has `n`, `quantity`, and `lower` and `upper` or `refusal`."""

    initial: str
    values: PointTexts
    results: list[dict[str, str]]
    digits: int
    budget: float
    question: str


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
                if (record := cast(Record | None, stored.get(key))) is None:
                    raise InputError(f"{self.path}: a result is gone; run the sweep again")
                values = {name: to_sympy(to_rational(x)) for name, x in record["values"].items()}
                for name, x in zip(self._names[record["initial"]], record["results"]):
                    enclosure = None if "refusal" in x else enclosure_of(x["lower"], x["upper"])
                    n, refusal = to_sympy(iteration(x["n"])), x.get("refusal", "")
                    yield Row(record["initial"], values, n, str(name), enclosure, refusal)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as CSV or as a LaTeX table, by the file's ending."""
        target = Path(path)
        if target.suffix.lower() not in (".csv", ".tex") or target.resolve() == self.path.resolve():
            raise InputError(f"{target}: expected another file, whose name ends in .csv or .tex")
        if target.suffix.lower() == ".csv":
            parameters = next(iter(self)).values
            header = ["initial", *parameters, "n", "quantity", "lower", "upper", "refusal"]
            documents.write_csv(target, [header], map(_csv_cells, self))
        else:
            documents.write_text(target, _latex([*iter(self)]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        counts = f"{self.computed:,} computed, {self.reused:,} reused, {self.refused:,} refused"
        return (
            f"<Sweep of {counted(self.computed + self.reused, 'point')} in {self.path}: {counts}>"
        )


def _csv_cells(row: Row) -> list[str]:
    labels = map(str, [row.initial, *row.values.values(), row.n, row.quantity])
    ends = ("", "") if row.enclosure is None else row.enclosure.decimals
    return [*map(escape_cell, labels), *ends, escape_cell(row.refusal)]


def _typeset_quantity(row: Row) -> str:
    """Return the quantity's name in LaTeX.

    The file holds it as plain text, in which a label could pass for mathematics. So all is text
    from the first label on, and so is a name with any word that is not of our notation.
    """
    first_label = re.search(r"\((?:state|horizon|goal|action|target)=", row.quantity)
    head = row.quantity[: first_label.start()] if first_label else row.quantity
    words = "|".join([*row.values, "delta|epsilon|max|min|sum|at|O|c"])
    notation = rf"{SYMBOL.pattern}|\b(?:{words})\b|(?:\*\*|\^)-?[0-9]+|[-+*/|(),=… 0-9]"
    if re.sub(notation, "", head) or not re.search("[A-Za-z]", head):
        return escape_latex(row.quantity)
    math = "".join(piece.content for piece in typeset(head).pieces)
    # Two superscripts in a row would stop TeX, or read as one number.
    math = math.replace("^{*}^", "^{*}{}^")
    if re.search(r"\^\{[^}]*\} *\^", math):
        return escape_latex(row.quantity)
    return f"${math}${escape_latex(row.quantity[len(head) :])}"


def _latex_cells(row: Row) -> list[str]:
    return [
        escape_latex(row.initial),
        *(f"${x}$" for x in row.values.values()),
        f"${math_of(row.n)}$",
        _typeset_quantity(row),
        "" if row.enclosure is None else f"${math_of(row.enclosure)}$",
        escape_latex(row.refusal),
    ]


def _latex(rows: Sequence[Row]) -> str:
    """Return the rows as a table, without the columns that are empty."""
    names = [f"${letter(name)}$" for name in rows[0].values]
    header = ["initial", *names, "$n$", "quantity", "value", "refusal"]
    body = [*map(_latex_cells, rows)]
    kept = [k for k in range(len(header)) if any(cells[k] for cells in body)]
    columns = "".join("p{5cm}" if header[k] == "refusal" else "l" for k in kept)
    first, *rest = ([cells[k] for k in kept] for cells in [header, *body])
    return latex_table(first, rest, columns)
