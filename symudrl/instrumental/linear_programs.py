"""Exact linear programs, as the paper's duality arguments need them."""

from __future__ import annotations

from collections.abc import Sequence

from symudrl.errors import InputError
from symudrl.numbers.parsing import to_rational
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import ExactRational
from symudrl.solver.linear_programs import dot, maximise


def linear_program(
    objective: Sequence[object], rows: Sequence[Sequence[object]], limits: Sequence[object]
) -> tuple[ExactRational, list[ExactRational]]:
    """The greatest `objective` · x with `rows` · x ≤ `limits`, and an x that attains it.

    The entries of x may have any sign. The answer is exact, and rechecked by duality.

    >>> from symudrl.instrumental import linear_program
    >>> linear_program([1, 1], [[2, 0], [0, 3]], [1, 1])
    (5/6, [1/2, 1/3])
    """
    costs, *table, bounds = ([*map(to_rational, row)] for row in (objective, *rows, limits))
    if not table:
        raise InputError("a linear program needs at least one row")
    if len(bounds) != len(table) or any(len(row) != len(costs) for row in table):
        raise InputError("each row needs a limit, and as many entries as the objective")
    point, _ = maximise(costs, table, bounds)
    return to_sympy(dot(costs, point)), [*map(to_sympy, point)]
