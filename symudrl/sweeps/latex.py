"""The rows of a sweep as a LaTeX table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from symudrl.queries.notation import SYMBOL, letter, typeset
from symudrl.results.typeset import math_of
from symudrl.runtime.escaping import escape_latex
from symudrl.runtime.layout import latex_table

if TYPE_CHECKING:
    from symudrl.sweeps.rows import Row

_FIRST_LABEL = re.compile(r"\((?:state|horizon|goal|action|target)=")


def _quantity(row: Row) -> str:
    """The file holds a name as plain text, in which a label could pass for mathematics.

    So all is text from the first label on, and so is a name with any word that is not ours.
    """
    found = _FIRST_LABEL.search(row.quantity)
    head = row.quantity[: found.start()] if found else row.quantity
    words = "|".join([*row.values, "delta|epsilon|max|min|sum|at|O|c"])
    ours = rf"{SYMBOL.pattern}|\b(?:{words})\b|(?:\*\*|\^)-?[0-9]+|[-+*/|(),=… 0-9]"
    if re.sub(ours, "", head) or not re.search("[A-Za-z]", head):
        return escape_latex(row.quantity)
    math = "".join(piece.content for piece in typeset(head).pieces)
    # Two superscripts in a row would stop TeX, or read as one number.
    math = math.replace("^{*}^", "^{*}{}^")
    if re.search(r"\^\{[^}]*\} *\^", math):
        return escape_latex(row.quantity)
    return f"${math}${escape_latex(row.quantity[len(head) :])}"


def _cells(row: Row) -> list[str]:
    return [
        escape_latex(row.initial),
        *(f"${x}$" for x in row.values.values()),
        f"${math_of(row.n)}$",
        _quantity(row),
        "" if row.enclosure is None else f"${math_of(row.enclosure)}$",
        escape_latex(row.refusal),
    ]


def table(rows: Sequence[Row]) -> str:
    """A column in which no row has anything is left out."""
    names = [f"${letter(name)}$" for name in rows[0].values]
    header, body = ["initial", *names, "$n$", "quantity", "value", "refusal"], [*map(_cells, rows)]
    kept = [k for k in range(len(header)) if any(cells[k] for cells in body)]
    columns = "".join("p{5cm}" if header[k] == "refusal" else "l" for k in kept)
    first, *rest = ([cells[k] for k in kept] for cells in [header, *body])
    return latex_table(first, rest, columns)
