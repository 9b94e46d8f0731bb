"""A page of headings, paragraphs and tables, for a terminal, as Markdown or as LaTeX."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console

from symudrl.runtime.escaping import escape_latex, escape_markdown, printable
from symudrl.runtime.layout import aligned, latex_table

WIDTH = 100
ALARM = "bold red"


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    is_alarm: bool = False


class Entry(NamedTuple):
    """A member of a numbered list."""

    number: int
    text: str


class Line(NamedTuple):
    cells: Sequence[str]
    style: str = ""


class Listing(NamedTuple):
    """A table whose last column may be long. A terminal leaves out the header."""

    header: Sequence[str]
    rows: Sequence[Line]


Block = Heading | Paragraph | Entry | Listing


def wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    """Wrap the text without breaking a word: a fraction or an id must survive copying."""
    lines = textwrap.wrap(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines or [first.rstrip()]


def width_of(out: Console) -> int:
    return min(out.width, WIDTH) if out.is_terminal else WIDTH


def print_blocks(out: Console, blocks: Iterable[Block]) -> None:
    for k, block in enumerate(blocks):
        if k and isinstance(block, Heading):
            out.print()
        for lines, style in _lines(block, width_of(out)):
            out.print("\n".join(lines), style=style)


def _lines(block: Block, width: int) -> Iterator[tuple[list[str], str]]:
    match block:
        case Heading(text):
            yield wrapped(text, width), "bold"
        case Paragraph(text, is_alarm):
            mark, style = ("!! ", ALARM) if is_alarm else ("  ", "")
            yield wrapped(text, width, mark, mark), style
        case Entry(number, text):
            yield wrapped(text, width, f"{number:>3}. ", " " * 5), ""
        case Listing(_, rows):
            # The last column wraps, so only the others are aligned.
            fixed = [
                [*(" ".join(printable(x).split()) for x in row.cells[:-1]), ""] for row in rows
            ]
            for row, start in zip(rows, aligned(fixed, measure=cell_len)):
                indent = " " * min(2 + cell_len(start), width // 2)
                mark = "!!" if row.style == ALARM else "  "
                yield wrapped(row.cells[-1], width, mark + start, indent), row.style


def as_markdown(blocks: Iterable[Block]) -> Iterator[str]:
    def line(cells: Sequence[str], is_alarm: bool = False) -> str:
        return f"| {' | '.join(strong(x, is_alarm) for x in cells)} |"

    def strong(text: str, is_alarm: bool) -> str:
        return f"**{escape_markdown(text)}**" if is_alarm and text else escape_markdown(text)

    for block in blocks:
        match block:
            case Heading(text):
                yield f"## {escape_markdown(text)}"
            case Paragraph(text, is_alarm):
                yield strong(text, is_alarm)
            case Entry(number, text):
                yield f"{number}. {escape_markdown(text)}"
            case Listing(header, rows):
                yield from [line(header), "|---" * len(header) + "|"]
                yield from (line(row.cells, row.style == ALARM) for row in rows)
        yield ""


def as_latex(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield the lines for a document with the packages longtable and array."""

    def strong(text: str, is_strong: bool) -> str:
        return rf"\textbf{{{escape_latex(text)}}}" if is_strong else escape_latex(text)

    for block in blocks:
        match block:
            case Heading(text):
                yield rf"\subsection*{{{escape_latex(text)}}}"
            case Paragraph(text, is_alarm):
                yield strong(text, is_alarm) + r"\par\smallskip"
            case Entry(number, text):
                yield rf"\begin{{itemize}}\item[{number}.] {escape_latex(text)}\end{{itemize}}"
            case Listing(header, rows):
                head = [strong(x, True) for x in header]
                body = ([strong(x, row.style == ALARM) for x in row.cells] for row in rows)
                yield latex_table(head, body, f"@{{}}{_columns(block)}@{{}}", breaks_pages=True)


def _columns(table: Listing) -> str:
    """Give each column a share of the line that follows its longest cell. All may wrap."""
    columns = zip(table.header, *(row.cells for row in table.rows))
    sizes = [min(max(map(len, column)), 60) + 7 for column in columns]
    shares = (size / max(sum(sizes), 90) for size in sizes)
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr{x:.3f}\linewidth-2\tabcolsep}}"
        for x in shares
    )
