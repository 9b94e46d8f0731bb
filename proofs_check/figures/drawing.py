"""Draw the figures into a folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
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
    3: orbits.cycle_policies,
    4: orbits.cycle_objectives,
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


def draw(
    folder: Path,
    numbers: Sequence[int] | None,
    executor: Executor | Cluster | None,
    jobs: int | None,
) -> Iterator[Path]:
    if not set(numbers or ()) <= FIGURES.keys():
        raise InputError(f"the figures are numbered 1 to {len(FIGURES)}")
    (folder / "sweeps").mkdir(parents=True, exist_ok=True)
    sweeper = Sweeper(folder / "sweeps", executor, jobs)
    for number in sorted(set(numbers or FIGURES)):
        panels = FIGURES[number](sweeper)
        for suffix in ".png", ".csv":
            panels.save(path := folder / f"figure-{number:02}{suffix}")
            yield path
