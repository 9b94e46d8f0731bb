"""Exact linear programs. z3 finds a primal and a dual solution, and both are rechecked here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flint import fmpq

from symudrl.errors import InputError, Undecided
from symudrl.numbers.budget import RAISE_IT, solver_steps
from symudrl.numbers.parsing import to_rational

Vector = Sequence[fmpq]


def dot(left: Vector, right: Vector) -> fmpq:
    return sum((x * y for x, y in zip(left, right, strict=True)), fmpq(0))


def maximise(
    objective: Vector, rows: Sequence[Vector], limits: Vector
) -> tuple[list[fmpq], list[fmpq]]:
    """The x with the greatest objective·x among rows·x ≤ limits, and the weights that prove it."""
    import z3

    context = z3.Context()
    point = z3.RealVector("x", len(objective), context)
    weights = z3.RealVector("y", len(rows), context)

    def number(value: fmpq) -> Any:
        return z3.RealVal(str(value), context)

    def product(numbers: Vector, variables: Any) -> Any:
        return z3.Sum([number(fmpq(0)), *(number(c) * x for c, x in zip(numbers, variables) if c)])

    solver, columns = z3.SolverFor("QF_LRA", context), list(zip(*rows))
    solver.set("rlimit", solver_steps())
    solver.add(*(product(row, point) <= number(limit) for row, limit in zip(rows, limits)))
    solver.add(*(product(column, weights) == number(c) for column, c in zip(columns, objective)))
    solver.add(*(y >= 0 for y in weights), product(objective, point) >= product(limits, weights))
    if (result := solver.check()) == z3.unknown:
        raise Undecided(f"a linear program needs more than z3's resource limit; {RAISE_IT}")
    if result == z3.unsat:
        raise InputError("the linear program is infeasible or unbounded")
    model = solver.model()
    x, y = (
        [to_rational(model.eval(v, True).as_string()) for v in part] for part in (point, weights)
    )
    is_feasible = all(dot(row, x) <= limit for row, limit in zip(rows, limits, strict=True))
    is_bound = min(y) >= 0 and [dot(column, y) for column in columns] == list(objective)
    if not (is_feasible and is_bound and dot(objective, x) == dot(limits, y)):
        raise RuntimeError("z3's solution of a linear program fails its check; please report this")
    return x, y
