"""Whole tables beside uncertified floats: python benchmarks/tables.py

Each job runs twice in a process of its own, on one thread, and is timed in CPU seconds. The second
run has a new task, but the libraries are loaded.
"""

from __future__ import annotations

import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import floats
import numpy as np
from common import LAKE_8, lake, report

from symudrl import Recursion

HORIZON = 20
Job = Callable[[], np.ndarray]


def certified_policy() -> np.ndarray:
    return Recursion(lake(LAKE_8, HORIZON)).policy(2).enclose().to_numpy()


def float_policy() -> np.ndarray:
    """π_2 by state, horizon, goal and action, from episodes that cross the lake."""
    kernel = floats.kernel_of(lake(LAKE_8, HORIZON))
    actions, states, _ = kernel.shape
    policy = np.full((states, HORIZON, states, actions), 1 / actions)
    for _ in range(2):
        played = policy[:, :, -1].transpose(1, 2, 0)
        chain = np.einsum("has,ast->hst", played, kernel)
        visits = np.zeros((HORIZON, states))
        visits[-1, 0] = 1
        for h in reversed(range(HORIZON - 1)):
            visits[h] = visits[h + 1] @ chain[h + 1]
        counts, reach = np.zeros((actions, states, HORIZON * states)), np.eye(states)
        for h in range(HORIZON):
            counts[..., : reach.shape[1]] += (visits[h] * played[h])[..., None] * (kernel @ reach)
            reach = np.hstack([np.eye(states), chain[h] @ reach])
        counts = np.moveaxis(counts, 0, -1).reshape(policy.shape)
        totals = counts.sum(-1, keepdims=True)
        policy = np.divide(counts, totals, out=np.full_like(counts, 1 / actions), where=totals > 0)
    return policy


def _measured(job: Job) -> tuple[list[float], float, np.ndarray]:
    times, peaks = [], []
    for _ in range(2):
        start = time.process_time()
        table = job()
        times.append(time.process_time() - start)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return times, peaks[0], table


def measured(job: Job) -> tuple[list[float], float, np.ndarray]:
    """The seconds of each run, the peak megabytes of the first (on Linux), and the table."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measured, job).result()


def main() -> None:
    (cold, warm), megabytes, table = measured(certified_policy)
    (_, floor), floor_megabytes, expected = measured(float_policy)
    assert np.allclose(table, expected, rtol=0, atol=1e-12)
    what = f"8×8 lake, all {table.size:,} entries of π_2 to 15 digits, and to_numpy()"
    report(what, f"{warm:.2f} s, {warm / floor:.0f} times the floor", "1 s", warm <= 1)
    report("  the first time", f"{cold:.2f} s, {megabytes:.0f} MB", "200 MB", megabytes <= 200)
    report("  the floor", f"{floor:.3f} s, {floor_megabytes:.0f} MB")


if __name__ == "__main__":
    # The new processes read these when they load BLAS and the limbs.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    main()
