"""The stored sweeps behind the figures. In every example, δ = 2α."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from proofs_check.figures.settings import Experiment
from symudrl import Enclosure, Math, Quantity, Recursion, Undecided, oo, sweep

if TYPE_CHECKING:
    from symudrl.sweeps.workers import Cluster

LEAST_MASS = Math("least $π_n(O)$")
DELTA, N = Math("$δ$"), Math("$n$")
DIGITS = 10


class Point(NamedTuple):
    """A certified value at the iterate n, from the start of this number."""

    delta: Fraction
    start: int
    n: float
    value: Enclosure


def least_mass(run: Recursion, n: object) -> Quantity:
    return run.optimal_mass(n, base={"alpha": 0}).min().named(LEAST_MASS)


@dataclass(frozen=True)
class Sweeper:
    """Runs sweeps on an executor, or in so many processes, and stores them in a folder.

    A `stride` above 1 makes a draft, of every so many starts and values of α.
    """

    folder: Path
    executor: Executor | Cluster | None = None
    jobs: int | None = None
    stride: int = 1
    _orbits: dict[Experiment, list[Point]] = field(default_factory=dict)

    def points(
        self,
        name: str,
        run: Recursion,
        alphas: Sequence[Fraction],
        starts: Mapping[int, object],
        n: Iterable[object],
        of: Callable[[Recursion, int], Quantity] = least_mass,
    ) -> list[Point]:
        """A long run that is not proved is left out. Nothing else may be missing."""
        rows = sweep(
            run,
            self.folder / f"{name}.jsonl",
            n=[*n],
            of=of,
            initial={str(number): start for number, start in starts.items()},
            digits=DIGITS,
            executor=self.executor,
            jobs=self.jobs,
            alpha=alphas,
        )
        points = []
        for row in rows:
            if row.enclosure is not None:
                delta, iterate = 2 * Fraction(str(row.values["alpha"])), float(row.n)
                points.append(Point(delta, int(row.initial), iterate, row.enclosure))
            elif row.n != oo:
                raise Undecided(row.refusal)
        return points

    def positions(self, experiment: Experiment) -> list[int]:
        return sorted({*range(0, len(experiment.alphas), self.stride), *experiment.shown})

    def orbits(self, experiment: Experiment) -> list[Point]:
        """The least optimal mass, at the iterates that the authors draw for each α."""
        if experiment not in self._orbits:
            numbers = range(0, experiment.starts, self.stride)
            self._orbits[experiment] = [
                point
                for k in self.positions(experiment)
                for point in self._at(experiment, k, numbers, experiment.iterates(k), "orbits")
            ]
        return self._orbits[experiment]

    def limits(self, experiment: Experiment, positions: Iterable[int]) -> list[Point]:
        """The proved limit of the least optimal mass, from the middle start."""
        kept, middle = self.positions(experiment), [experiment.starts // 2]
        return [
            point
            for k in positions
            if k in kept
            for point in self._at(experiment, k, middle, [oo], "limit")
        ]

    def _at(
        self, experiment: Experiment, k: int, numbers: Iterable[int], n: Iterable[object], kind: str
    ) -> list[Point]:
        """Each α has starts of its own, and so a sweep of its own."""
        name = f"{experiment.model}-{float(experiment.epsilon):g}-{kind}-{k:02}"
        starts = {number: experiment.start(k, number) for number in numbers}
        return self.points(name, experiment.run, [experiment.alphas[k]], starts, n)
