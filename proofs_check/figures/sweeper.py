"""The stored sweeps over δ behind the figures. In every example, δ = 2α."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from symudrl import Math, Quantity, Recursion, Undecided, oo, sweep

if TYPE_CHECKING:
    from symudrl.sweeps.rows import Row
    from symudrl.sweeps.workers import Cluster

LEAST_MASS = Math("least $π_n(O)$")
DELTA, N = Math("$δ$"), Math("$n$")
DIGITS = 10


def least_mass(run: Recursion, n: object) -> Quantity:
    return run.optimal_mass(n, base={"alpha": 0}).min().named(LEAST_MASS)


def halves(deltas: Iterable[object]) -> list[Fraction]:
    return [Fraction(str(delta)) / 2 for delta in deltas]


@dataclass(frozen=True)
class Sweeper:
    """Runs sweeps on an executor, or in so many processes, and stores them in a folder."""

    folder: Path
    executor: Executor | Cluster | None = None
    jobs: int | None = None

    def rows(
        self,
        name: str,
        run: Recursion,
        deltas: Iterable[object],
        n: Sequence[object],
        of: Callable[[Recursion, int], Quantity] = least_mass,
        initial: Mapping[str, object] | None = None,
        seeds: int | Iterable[int] = 0,
    ) -> list[Row]:
        """A long run that is not proved is left out. Nothing else may be missing."""
        file = self.folder / f"{name}.jsonl"
        swept = [
            *sweep(
                run,
                file,
                n=n,
                of=of,
                initial=initial,
                seeds=seeds,
                digits=DIGITS,
                executor=self.executor,
                jobs=self.jobs,
                alpha=halves(deltas),
            )
        ]
        for row in (x for x in swept if x.refusal and x.n != oo):
            raise Undecided(row.refusal)
        return [row for row in swept if not row.refusal]
