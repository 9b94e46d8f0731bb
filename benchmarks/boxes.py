"""Proofs with several free parameters: python benchmarks/boxes.py"""

from __future__ import annotations

import os
from collections.abc import Callable

from common import report

from symudrl import Recursion, Relation, Verdict, generic_task, load, prove
from symudrl.solver.questions import _end_idle

Statement = Callable[[Recursion], Relation]
PROVED, REFUTED = Verdict.PROVED, Verdict.REFUTED


def first_step(run: Recursion) -> Relation:
    return run.objective(1) >= run.objective(0)


def second_step(run: Recursion) -> Relation:
    return run.objective(2) >= run.objective(1)


def keeps_the_action(run: Recursion) -> Relation:
    """False only on the face where the first action cannot reach the goal, and the second can."""
    return run.policy(1, state=0, horizon=1, goal=0, action=0) > 0


def below_the_optimum(run: Recursion) -> Relation:
    return run.objective(1) <= run.optimal_objective()


def for_every_n(run: Recursion) -> Relation:
    return keeps_the_action(run).for_every_n()


def case(name: str, run: Recursion, statement: Statement, expected: Verdict, most: int = 0) -> None:
    """Time on the processor, with z3's, which counts once its process has ended."""
    before = sum(os.times()[:4])
    verdict = prove(statement(run)).verdict
    _end_idle()
    time = sum(os.times()[:4]) - before
    met = (verdict is expected and time <= most) if most else None
    report(
        f"{name}, {statement.__name__}", f"{verdict}, {time:.1f} s", f"{expected}, {most} s", met
    )


if __name__ == "__main__":
    kernel = generic_task(2, 2, 1, commands=None)
    case("kernel (2,2,1)", Recursion(kernel), first_step, PROVED, 20)
    case("kernel (2,2,1)", Recursion(kernel), second_step, REFUTED, 20)
    case("kernel (2,2,1)", Recursion(kernel), keeps_the_action, REFUTED, 20)
    case("(3,2,1), diagonal", Recursion(generic_task(3, 2, 1), "diagonal"), first_step, PROVED, 20)
    for shape in (3, 2, 1), (3, 3, 1), (4, 3, 1), (5, 2, 1), (6, 4, 1), (2, 2, 2):
        case(f"{shape}, all", Recursion(generic_task(*shape)), first_step, PROVED)
    case("(2,2,1), diagonal", Recursion(generic_task(2, 2, 1), "diagonal"), second_step, PROVED)
    case("(3,2,1), diagonal", Recursion(generic_task(3, 2, 1), "diagonal"), second_step, PROVED)
    case("(2,2,1)", Recursion(generic_task(2, 2, 1)), below_the_optimum, PROVED)
    case("boundary-rays", Recursion(load("boundary-rays")), first_step, PROVED)
    for shape in (2, 2, 2), (3, 2, 1), (3, 2, 2):
        run = Recursion(generic_task(*shape), epsilon="1/10")
        case(f"{shape}, ε = 1/10", run, for_every_n, PROVED)
