"""The engine's speed and memory, as ratios taken in one run: python benchmarks/engine.py"""

from __future__ import annotations

import random
from fractions import Fraction
from functools import partial
from typing import Any

from common import LAKE_8, in_new_process, lake, report, seconds, side_by_side
from flint import fmpq, fmpq_mat
from sympy import QQ, field

from symudrl import MDP, Recursion, Task, alpha, load
from symudrl.evaluation.recheck import Naive
from symudrl.numbers.systems.base import System
from symudrl.udrl.orbit import Orbit


class SympyFractions(System):
    """SymPy's ℚ(α), for the very same recursion."""

    def __init__(self) -> None:
        super().__init__({})
        functions, alpha = field("alpha", QQ)
        self.zero, self.one = functions.zero, functions.one
        self._naive = Naive(functions, {"alpha": alpha}, max)

    def embed(self, function: Any) -> Any:
        return self._naive.convert(function)

    def is_zero(self, scalar: Any) -> bool:
        return not scalar


def formulas() -> None:
    def in_sympy(model: str) -> Orbit:
        return Orbit(Recursion(load(model)).iterates.plans.at({}), SympyFractions())

    def grid(n: int) -> Any:
        return Recursion(load("grid")).policy(n).formula()

    def compare(name: str, theirs: Any, ours: Any, least: int) -> None:
        slow, time = side_by_side(theirs, ours, 3)
        measured = f"{time:.3f} s, {slow / time:.1f} times faster than SymPy's {slow:.1f} s"
        report(name, measured, f"at least {least}", slow >= least * time)

    compare(
        "cycle, J_2 as a formula",
        lambda: in_sympy("cycle").flow(2).objective,
        lambda: Recursion(load("cycle")).objective(2).formula(),
        50,
    )
    compare("grid, π_1 as a formula", lambda: in_sympy("grid")[1], lambda: grid(1), 50)
    compare(
        "grid, π_2 beside SymPy's π_1", lambda: in_sympy("grid")[1], lambda: [*grid(2).values()], 1
    )


def limits() -> None:
    settings = {"odt-grid": ("trailing",), "odt-grid-tied": ("trailing", "1/10")}
    for model in "cycle", "bandit", "grid", "odt-grid", "odt-grid-tied":
        task = load(model)

        def limit(n: int, task: Any = task, model: str = model) -> float:
            return seconds(
                lambda: Recursion(task, *settings.get(model, ())).objective(n).limit(), 3
            )

        quarter, whole = limit(25), limit(100)
        measured = f"{whole:.3f} s, {whole / quarter:.1f} times n = 25"
        report(f"{model}, limit of J_100", measured, "about 4 or less", whole < 6 * quarter)


STATES, ACTIONS, HORIZON = 20, 3, 3
Rows = list[dict[int, Fraction]]


def random_rows(seed: int, successors: int) -> Rows:
    """A row of small fractions for each state and action, in that order."""
    rng, rows = random.Random(seed), []
    for _ in range(STATES * ACTIONS):
        sizes = {target: rng.randint(1, 9) for target in rng.sample(range(STATES), successors)}
        rows.append({target: Fraction(x, sum(sizes.values())) for target, x in sizes.items()})
    return rows


def every_command(rows: list[Any], **options: Any) -> Task:
    table = {s: dict(enumerate(rows[s * ACTIONS : (s + 1) * ACTIONS])) for s in range(STATES)}
    return Task(MDP(table, **options), HORIZON)


def plain_first_objective(rows: Rows) -> fmpq:
    """J_1 in FLINT's matrices, written for this task and the uniform π_0 alone."""
    states, horizons = range(STATES), range(1, HORIZON + 1)
    entries = [[fmpq(*row[t].as_integer_ratio()) for t in states] for row in rows]
    kernel, by_state = fmpq_mat(entries), [entries[s * ACTIONS :][:ACTIONS] for s in states]
    moves = [*map(fmpq_mat, by_state)]
    issued = fmpq_mat([[fmpq(1, STATES**2 * HORIZON)] * STATES])

    def chain(policy: list[list[fmpq]]) -> fmpq_mat:
        return fmpq_mat([(fmpq_mat([row]) * x).entries() for row, x in zip(policy, moves)])

    # Under π_0 all goals and horizons have one chain, and the visits cancel from each row of π_1.
    uniform = chain([[fmpq(1, ACTIONS)] * ACTIONS] * STATES)
    reach = {h: (kernel * uniform ** (h - 1)).transpose().tolist() for h in horizons}
    objective = fmpq(0)
    for goal in states:
        visits = fmpq_mat(1, STATES)
        for h in reversed(horizons):
            counts = [reach[h][goal][s * ACTIONS :][:ACTIONS] for s in states]
            policy = [[x / total for x in row] for row, total in zip(counts, map(sum, counts))]
            visits = (visits + issued) * chain(policy)
        objective += visits[0, goal]
    return objective


def dense_fractions() -> None:
    rows = random_rows(0, STATES)
    task = every_command(rows)

    def ours() -> Any:
        return Recursion(task).objective(1).at()

    assert ours() == plain_first_objective(rows)
    time, floor = side_by_side(ours, lambda: plain_first_objective(rows), 3)
    measured = f"{time:.2f} s, {time / floor:.1f} times plain fmpq_mat"
    report("20 dense states, exact J_1", measured, "at most 3", time <= 3 * floor)


def dense_limits() -> None:
    """At 0, `enclose` drops the moves that vanish. A limit needs them, as does any other point."""
    noise = random_rows(0, STATES)
    for left, points in (STATES, ["0"]), (STATES // 2, ["0"]), (1, ["0", "1/10"]):
        rows = [
            {t: (1 - alpha) * base.get(t, 0) + alpha * p for t, p in row.items()}
            for base, row in zip(random_rows(1, left), noise)
        ]
        task = every_command(rows, parameters={"alpha": [0, 1]})

        def ask(question: str, task: Task = task, **values: str) -> Any:
            return getattr(Recursion(task).objective(10), question)(digits=10, **values)

        for point in points:
            time, floor = side_by_side(
                partial(ask, "limit"), partial(ask, "enclose", alpha=point), 3
            )
            name = f"20 dense states, {left} of each row's moves left at 0, limit of J_10"
            measured = f"{time:.2f} s, {time / floor:.1f} times `enclose` at {point}"
            report(name, measured, "at most 3", time <= 3 * floor)


def certified_lake(rows: list[str], horizon: int) -> Any:
    return Recursion(lake(rows, horizon)).objective(1).enclose(digits=15)


def growth() -> None:
    plain = [row.replace("S", "F").replace("G", "F") for row in LAKE_8]
    wide = [row * 2 for row in plain * 5]
    wide[-1] = wide[-1][:-1] + "G"
    base, _ = in_new_process(certified_lake, LAKE_8, 100)
    for name, rows, horizon in ("states", wide, 100), ("horizon", LAKE_8, 1000):
        time, memory = in_new_process(certified_lake, rows, horizon)
        report(
            f"8×8 lake, J_1 at ten times the {name}",
            f"{time / base:.1f} times as long, {memory:.0f} MB",
        )


if __name__ == "__main__":
    for benchmark in formulas, limits, dense_fractions, dense_limits, growth:
        benchmark()
