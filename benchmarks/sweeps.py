"""Sweeps and the ledger in two processes, and a sweep's memory: python benchmarks/sweeps.py"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from common import in_new_process, report, seconds

from proofs_check.figures.settings import GRID
from proofs_check.figures.sweeper import Sweeper
from symudrl import Steps, load, sweep


def figure_7(jobs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        starts = {number: GRID.start(0, number) for number in range(2)}
        Sweeper(Path(folder), None, jobs).points("grid", GRID.run, GRID.alphas, starts, GRID.early)


def many_points(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = sweep(load("bandit"), Path(folder, "s"), n=1, alpha=Steps(0, 1, count), jobs=1)
        found.save(Path(folder, "s.csv"))


def ledger() -> None:
    command = [sys.executable, "-m", "proofs_check", "--jobs=2"]
    subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    one, two = (in_new_process(figure_7, jobs)[0] for jobs in (1, 2))
    measured = f"{two:.1f} s, {one / two:.2f} times as fast as one ({one:.1f} s)"
    report("a sweep of Figure 7's grid, two processes", measured, "at least 1.7", one >= 1.7 * two)
    few, many = (in_new_process(many_points, count)[1] for count in (2_000, 50_000))
    report("peak memory at 2,000 and 50,000 points", f"{few:.0f} MB and {many:.0f} MB")
    time = seconds(ledger)
    report("proofs-check, two processes", f"{time:.0f} s", "90 s", time <= 90)
