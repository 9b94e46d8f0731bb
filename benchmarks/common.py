"""Timing, and the tasks that the benchmarks share."""

from __future__ import annotations

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from typing import Any

from sympy.core.cache import clear_cache

from symudrl import MDP, Recursion, Task, load

LAKE_8 = [
    "SFFFFFFF",
    "FFFFFFFF",
    "FFFHFFFF",
    "FFFFFHFF",
    "FFFHFFFF",
    "FHHFFFHF",
    "FHFFHFHF",
    "FFFHFFFG",
]
GRID = load("grid")
MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]


def seconds(job: Callable[[], Any], repeats: int = 1) -> float:
    """The best of some runs. SymPy's cache is emptied before each."""
    best = float("inf")
    for _ in range(repeats):
        clear_cache()
        start = time.perf_counter()
        job()
        best = min(best, time.perf_counter() - start)
    return best


def side_by_side(slow: Callable[[], Any], fast: Callable[[], Any], rounds: int) -> list[float]:
    """The median time of each job. They take equally long turns, so a busy machine slows both."""
    pairs = []
    for _ in range(rounds):
        turn, runs, start = seconds(slow), 0, time.perf_counter()
        while time.perf_counter() - start < min(turn, 2) or not runs:
            clear_cache()
            fast()
            runs += 1
        pairs.append((turn, (time.perf_counter() - start) / runs))
    return list(map(median, zip(*pairs)))


def _peak(job: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    elapsed = seconds(lambda: job(*arguments))
    return elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(job: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    """Seconds for the job, and the peak megabytes of a whole process that runs it (on Linux)."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_peak, job, *arguments).result()


def report(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else f"  [{'met' if met else 'MISSED'}: {target}]"
    print(f"{what}: {measured}{verdict}", flush=True)


def certified_grid() -> Any:
    return Recursion(GRID).objective(40).enclose(alpha="1/10", digits=30)


def lake(rows: list[str], horizon: int) -> Task:
    """Slippery FrozenLake: a move goes ahead or to either side, each with probability 1/3."""
    cells = {(r, c): kind for r, row in enumerate(rows) for c, kind in enumerate(row)}

    def transition(cell: tuple[int, int], action: int) -> dict[tuple[int, int], str]:
        steps = [MOVES[(action + turn) % 4] for turn in (-1, 0, 1)]
        targets = [t if (t := (cell[0] + r, cell[1] + c)) in cells else cell for r, c in steps]
        return {target: f"{targets.count(target)}/3" for target in targets}

    ends = [cell for cell, kind in cells.items() if kind in "HG"]
    goal = next(cell for cell, kind in cells.items() if kind == "G")
    mdp = MDP.from_function(list(cells), range(4), transition, terminal=ends)
    return Task(mdp, horizon, commands=[((0, 0), horizon, goal)])
