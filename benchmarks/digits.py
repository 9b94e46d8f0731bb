"""Certified digits beside uncertified floats: python benchmarks/digits.py

Each job runs in a process of its own, on one thread, and is timed in CPU seconds. The time includes
building the task, except for `grid`, which is loaded once. A job that is not repeated also pays for
starting Numba, and for compiling if that is not cached yet.
"""

from __future__ import annotations

import os
import resource
import time
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import floats
from common import GRID, LAKE_8, MOVES, certified_grid, lake, report

from symudrl import MDP, Enclosure, Recursion, Task, from_gymnasium, with_noise

ROOMS = [
    ".....#.....",
    ".....#.....",
    "...........",
    ".....#.....",
    ".....#.....",
    "#.####.....",
    ".....###.##",
    ".....#.....",
    ".....#.....",
    "...........",
    ".....#.....",
]

Job = Callable[[], Enclosure | float]


def four_rooms() -> Task:
    """Every cell is a goal. One time in ten, a uniformly random action replaces the chosen one."""
    cells = [(r, c) for r, row in enumerate(ROOMS) for c, kind in enumerate(row) if kind == "."]

    def transition(cell: tuple[int, int], action: int) -> Counter[tuple[int, int]]:
        row = Counter()
        for taken, (r, c) in enumerate(MOVES):
            target = t if (t := (cell[0] + r, cell[1] + c)) in cells else cell
            row[target] += Fraction(37 if taken == action else 1, 40)
        return row

    return Task(MDP.from_function(cells, range(4), transition), 20)


def taxi() -> Task:
    """With noisy actions. Its episodes end at the four deliveries, which share one goal."""
    with warnings.catch_warnings(action="ignore"):
        task = from_gymnasium("Taxi-v4", horizon=200, goal=0)
    goals = {state: "delivered" if state in task.mdp.terminal else "not" for state in task.states}
    commands = [(state, horizon, "delivered") for state, horizon, _ in task.commands]
    return with_noise(task.replace(goals=goals, commands=commands))


def certified_rooms(n: int, digits: int) -> Enclosure:
    return Recursion(four_rooms()).objective(n).enclose(digits=digits)


def certified_lake(rule: str = "counts", buffer: str = "0") -> Enclosure:
    return Recursion(lake(LAKE_8, 100), rule=rule, buffer=buffer).objective(10).enclose(digits=15)


def certified_taxi() -> Enclosure:
    return Recursion(taxi()).objective(2).enclose(alpha="1/10", digits=6)


def planned_rooms() -> float:
    """The task, and the numbering of its commands, moves and counts."""
    plan = Recursion(four_rooms()).iterates.plans.at({})
    return plan.counting(plan.dynamics.occurring).operations


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    value: float


def _measured(job: Job, repeats: int) -> Measured:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        found = job()
        times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Measured(
        min(times), peak, found if isinstance(found, float | int) else float(found.lower)
    )


def measured(job: Job, repeats: int = 1) -> Measured:
    """The best of some runs, and the peak memory of their process (on Linux)."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measured, job, repeats).result()


def compare(
    what: str, job: Job, floor: Job, times: float, megabytes: float = 0, repeats: int = 1
) -> Measured:
    ours, theirs = measured(job, repeats), measured(floor, repeats)
    assert abs(ours.value - theirs.value) < 1e-6
    ratio = ours.seconds / theirs.seconds
    found = f"{ours.seconds:.3g} s, {ratio:.1f} times the floor, {ours.megabytes:.0f} MB"
    target = f"at most {times}" + (f", under {megabytes} MB" if megabytes else "")
    report(what, found, target, ratio <= times and not 0 < megabytes <= ours.megabytes)
    return ours


def main() -> None:
    kernel = floats.kernel_of(GRID.substitute(alpha="1/10"))
    floor = partial(floats.every_command, kernel, 4, 40)
    warm = compare("grid, J_40 to 30 digits", certified_grid, floor, 10, repeats=15)
    first = measured(certified_grid).seconds
    report("  as the first job of a process", f"{first:.2f} s, {first / warm.seconds:.1f} times")

    task = lake(LAKE_8, 100)
    start, goal = map(task.states.position, [(0, 0), (7, 7)])
    floor = partial(floats.one_command, floats.kernel_of(task), start, 100, goal, 10)
    plain = compare("8×8 lake, horizon 100, J_10 to 15 digits", certified_lake, floor, 8, repeats=5)
    ratio = measured(partial(certified_lake, "policy*counts/marginal"), 5).seconds / plain.seconds
    report("  with `marginal`", f"{ratio:.2f} times the default rule", "at most 2", ratio <= 2)
    ratio = measured(partial(certified_lake, buffer="9/10"), 5).seconds / plain.seconds
    report("  with a buffer", f"{ratio:.2f} times the default", "at most 1.2", ratio <= 1.2)

    floor = partial(floats.every_command_sparse, floats.kernel_of(four_rooms()), 20)
    job = partial(certified_rooms, 3, 6)
    third = compare("four rooms, J_3 to 6 digits", job, partial(floor, 3), 2, 1000)
    step = (third.seconds - measured(partial(certified_rooms, 1, 6)).seconds) / 2
    plans = measured(planned_rooms).seconds
    found = f"{plans:.2f} s, and one step {step:.2f} s"
    report("  the task and its plans", found, "at most one step", plans <= step)
    job = partial(certified_rooms, 1, 15)
    compare("four rooms, J_1 to 15 digits", job, partial(floor, 1), 20, 2000)

    seconds, megabytes, _ = measured(certified_taxi)
    found, met = f"{seconds:.1f} s, {megabytes:.0f} MB", seconds <= 10 and megabytes < 1000
    report("Taxi with noise, horizon 200, J_2 to 6 digits", found, "10 s and 1000 MB", met)


if __name__ == "__main__":
    # The new processes read these when they load BLAS and the limbs.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    main()
