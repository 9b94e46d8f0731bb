"""Results as LaTeX mathematics, which a notebook shows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from symudrl.results.conversion import to_sympy
from symudrl.runtime.escaping import escape_math

# MathJax takes minutes over a longer formula, so a notebook then shows plain text.
LONGEST = 20_000


@runtime_checkable
class Typeset(Protocol):
    """An enclosure, or the name of a quantity, knows how it is written as mathematics."""

    def latex(self) -> str: ...


def math_of(answer: object) -> str:
    import sympy

    if isinstance(answer, Typeset):
        return answer.latex()
    if isinstance(converted := to_sympy(answer), dict):
        return array([str(k), math_of(x)] for k, x in converted.items())
    return str(sympy.latex(converted))


def array(rows: Iterable[Sequence[str]], has_header: bool = False) -> str:
    first, *rest = rows
    lines = [" & ".join(row) for row in (first, *rest)]
    if has_header and rest:
        lines[1] = rf"\hline {lines[1]}"
    body = r" \\ ".join(lines)
    return rf"\begin{{array}}{{{'l' * len(first)}}} {body} \end{{array}}"


def displayed(*lines: str, above: str = "") -> str | None:
    """Return what `_repr_latex_` shows: lines of mathematics under a title.

    Plain text serves better where a label has letters that LaTeX shows only by their number.
    """
    title = above.latex() if isinstance(above, Typeset) else escape_math(above)
    body = array([line] for line in ([title, *lines] if title else lines))
    return rf"$\displaystyle {body}$" if len(body) <= LONGEST and "U{+}" not in body else None
