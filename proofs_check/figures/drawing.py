"""Draw the figures into a folder."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from proofs_check.figures import long_run, orbits, rays, scalar_maps
from proofs_check.figures.sweeper import Sweeper
from symudrl import InputError

if TYPE_CHECKING:
    from symudrl.display.panels import Panels
    from symudrl.sweeps.workers import Cluster

FIGURES: dict[int, Callable[[Sweeper], Panels]] = {
    1: rays.objectives,
    2: rays.policies_and_objectives,
    3: orbits.walk_policies,
    4: orbits.walk_objectives,
    5: scalar_maps.f_orbits,
    6: long_run.bandit_27,
    7: long_run.grid_27,
    8: scalar_maps.h_orbits,
    9: long_run.bandit_27_and_33,
    10: long_run.odt_33,
    11: long_run.bandit_36,
    12: long_run.odt_36,
    13: orbits.bandit_policies,
    14: scalar_maps.z_orbits,
}


@contextmanager
def _workers(
    executor: Executor | Cluster | None, jobs: int | None
) -> Iterator[Executor | Cluster | None]:
    """Open one pool for the hundreds of small sweeps, each of which would start its own."""
    if executor is not None or (jobs is not None and jobs <= 1):
        yield executor
        return
    import loky

    # Workers leave Ctrl-C to this process, and end once they are idle if it was killed.
    ignore = signal.SIGINT, signal.SIG_IGN
    pool = loky.ProcessPoolExecutor(jobs, timeout=60, initializer=signal.signal, initargs=ignore)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def draw(
    folder: Path,
    numbers: Sequence[int] | None,
    executor: Executor | Cluster | None,
    jobs: int | None,
) -> Iterator[Path]:
    if not set(numbers or ()) <= FIGURES.keys():
        raise InputError(f"the figures are numbered 1 to {len(FIGURES)}")
    (folder / "sweeps").mkdir(parents=True, exist_ok=True)
    with _workers(executor, jobs) as workers:
        sweeper = Sweeper(folder / "sweeps", workers, jobs)
        for number in sorted(set(numbers or FIGURES)):
            panels = FIGURES[number](sweeper)
            for suffix in ".png", ".csv":
                panels.save(path := folder / f"figure-{number:02}{suffix}")
                yield path
