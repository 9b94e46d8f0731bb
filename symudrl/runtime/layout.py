"""Lay out a table, as plain columns, in LaTeX or in HTML."""

from __future__ import annotations

import html
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence

from symudrl.runtime.escaping import escape_latex, printable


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


def html_card(heading: str, fields: Mapping[str, object]) -> str:
    """Return what a notebook shows for an object: a heading, and a row for each field with text."""

    def cell(tag: str, content: object) -> str:
        return f'<{tag} style="text-align: left">{html.escape(printable(str(content)))}</{tag}>'

    rows = [f"<tr>{cell('th', name)}{cell('td', x)}</tr>" for name, x in fields.items() if str(x)]
    # These classes keep MathJax from reading a label between dollar signs as mathematics.
    table = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{table}{cell('caption', heading)}{''.join(rows)}</table>"
