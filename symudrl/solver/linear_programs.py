"""Exact linear programs. z3 finds a primal and a dual solution, and both are rechecked here."""

from __future__ import annotations

from collections.abc import Sequence

from flint import fmpq

from symudrl.errors import InputError, place
from symudrl.numbers.parsing import to_rational
from symudrl.solver.questions import Query, SmtTerm, apply, number


def dot(left: Sequence[fmpq], right: Sequence[fmpq]) -> fmpq:
    return sum((x * y for x, y in zip(left, right, strict=True)), fmpq(0))


def maximise(
    objective: Sequence[fmpq], rows: Sequence[Sequence[fmpq]], limits: Sequence[fmpq]
) -> tuple[list[fmpq], list[fmpq]]:
    """Maximise objective·x subject to rows·x ≤ limits. Return x and the dual weights."""
    query, columns = Query("QF_LRA"), list(zip(*rows))
    point, weights = ([query.variable() for _ in part] for part in (objective, rows))

    def product(numbers: Sequence[fmpq], variables: Sequence[SmtTerm]) -> SmtTerm:
        terms = (apply("*", number(c), x) for c, x in zip(numbers, variables) if c)
        return apply("+", number(0), *terms)

    conditions = [
        *(apply("<=", product(row, point), number(limit)) for row, limit in zip(rows, limits)),
        *(apply("=", product(line, weights), number(c)) for line, c in zip(columns, objective)),
        *(apply(">=", y, number(0)) for y in weights),
        apply(">=", product(objective, point), product(limits, weights)),
    ]
    with place("a linear program"):
        model = query.solve(conditions)
    if model is None:
        raise InputError("the linear program is infeasible or unbounded")
    x, y = ([to_rational(model[v]) for v in part] for part in (point, weights))
    is_feasible = all(dot(row, x) <= limit for row, limit in zip(rows, limits, strict=True))
    is_bound = min(y) >= 0 and [dot(column, y) for column in columns] == list(objective)
    if not (is_feasible and is_bound and dot(objective, x) == dot(limits, y)):
        raise RuntimeError("z3's solution of a linear program fails its check; please report this")
    return x, y
