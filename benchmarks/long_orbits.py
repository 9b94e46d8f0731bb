"""Long orbits beside uncertified floats: python benchmarks/long_orbits.py

Each job runs in a process of its own, on one thread. Its time is the lesser of two runs in CPU
seconds, so Numba has started.
"""

from __future__ import annotations

import os
from functools import partial

import floats
from common import GRID, lake, report
from digits import compare, measured

from symudrl import Enclosure, Recursion, oo

LAKE = lake(["SFFF", "FHFH", "FFFH", "HFFG"], 20)


def on_the_grid(n: float, digits: int = 6) -> Enclosure:
    return Recursion(GRID).objective(n).enclose(alpha="1/10", digits=digits)


def grid_limit() -> Enclosure:
    limit = on_the_grid(oo, 30)
    assert limit.decimals[0].startswith("0.53149706126311405913046610253")
    return limit


def on_the_lake(n: float, epsilon: str = "0", digits: int = 6) -> Enclosure:
    return Recursion(LAKE, epsilon=epsilon).objective(n).enclose(digits=digits)


def main() -> None:
    floor = partial(floats.every_command, floats.kernel_of(GRID.substitute(alpha="1/10")), 4, 1000)
    first = compare("grid, J_1000 to 6 digits", partial(on_the_grid, 1000), floor, 10, repeats=2)
    ratio = measured(partial(on_the_grid, 4000), 2).seconds / first.seconds
    report("  J_4000", f"{ratio:.1f} times J_1000", "linear", ratio <= 4.4)
    floor = partial(floats.one_command, floats.kernel_of(LAKE), 0, 20, 15, 1000)
    compare("4×4 lake, horizon 20, J_1000", partial(on_the_lake, 1000), floor, 10, repeats=2)
    for what, job, most in [
        ("the lake's long run, ε = 1/10", partial(on_the_lake, oo, "1/10", 30), 3),
        ("the grid's long run", grid_limit, 8),
    ]:
        seconds, megabytes, _ = measured(job, 2)
        report(what, f"{seconds:.1f} s, {megabytes:.0f} MB", f"{most} s", seconds <= most)


if __name__ == "__main__":
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    main()
