"""Lay out a table, as plain columns or in LaTeX."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence

from symudrl.runtime.escaping import escape_latex


def aligned(
    rows: Sequence[Sequence[str]],
    gap: int = 2,
    widest: int = sys.maxsize,
    measure: Callable[[str], int] = len,
) -> list[str]:
    """Return a line for each row, with every cell padded to the width of its column.

    A cell that is wider than `widest` juts out. None is cut: a fraction must survive copying.
    """
    widths = [min(widest, max(map(measure, column))) for column in zip(*rows)]
    return [
        (" " * gap).join(cell + " " * (width - measure(cell)) for cell, width in zip(row, widths))
        for row in rows
    ]


def latex_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    columns: str = "",
    notes: Sequence[str] = (),
    breaks_pages: bool = False,
) -> str:
    """Return a `tabular`, or a `longtable` if it `breaks_pages`. Only the notes are escaped."""
    columns = columns or "l" * len(header)
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    below = [rf"\multicolumn{{{len(header)}}}{{l}}{{{escape_latex(x)}}} \\" for x in notes]
    if breaks_pages:
        top = [rf"\begin{{longtable}}[l]{{{columns}}}", rf"{head} \hline\endhead"]
        return "\n".join([*top, *body, *below, r"\end{longtable}"])
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline"]
    return "\n".join([*top, *body, r"\hline", *below, "\\end{tabular}\n"])
