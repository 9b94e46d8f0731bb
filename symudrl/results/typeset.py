"""Results as LaTeX mathematics, which a notebook shows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.runtime.escaping import escape_math

# MathJax takes minutes over a longer formula, so a notebook then shows plain text.
LONGEST = 20_000


def math_of(answer: object) -> str:
    import sympy

    if isinstance(answer, Enclosure):
        return answer.latex()
    if isinstance(found := to_sympy(answer), dict):
        return array([str(k), math_of(x)] for k, x in found.items())
    return str(sympy.latex(found))


def array(rows: Iterable[Sequence[str]], has_header: bool = False) -> str:
    first, *rest = rows
    lines = [" & ".join(row) for row in (first, *rest)]
    if has_header and rest:
        lines[1] = rf"\hline {lines[1]}"
    body = r" \\ ".join(lines)
    return rf"\begin{{array}}{{{'l' * len(first)}}} {body} \end{{array}}"


def displayed(*lines: str, above: str = "") -> str | None:
    """What `_repr_latex_` returns: lines of mathematics, under a line of text.

    Plain text serves better where a label has letters that LaTeX shows only by their number.
    """
    body = array([line] for line in [escape_math(above)] * bool(above) + [*lines])
    return rf"$\displaystyle {body}$" if len(body) <= LONGEST and "U{+}" not in body else None
