"""Sweeps over δ, and the panels that the figures share. In every example, δ = 2α."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any

from symudrl import Plot, Quantity, Recursion, Undecided, bounds, oo, sweep

LEAST_MASS = "least π_n(O)"
DIGITS = 10


def least_mass(run: Recursion, n: Any) -> Quantity:
    return run.optimal_mass(n, base={"alpha": 0}).min().named(LEAST_MASS)


def halves(deltas: Iterable[Any]) -> list[Fraction]:
    return [Fraction(str(delta)) / 2 for delta in deltas]


def delta_of(row: Any) -> Any:
    return 2 * row.values["alpha"]


def short(number: Any) -> str:
    return f"{float(number):.3g}"


@dataclass(frozen=True)
class Studio:
    """Where sweeps are stored, and who runs them."""

    folder: Path
    executor: Any = None
    jobs: Any = None

    def rows(
        self,
        name: str,
        run: Recursion,
        deltas: Iterable[Any],
        n: Sequence[Any],
        of: Callable[..., Quantity] = least_mass,
        **starts: Any,
    ) -> list[Any]:
        """A long run that is not proved is left out. Nothing else may be missing."""
        options = {"executor": self.executor, "jobs": self.jobs, "digits": DIGITS, **starts}
        found = [
            *sweep(run, self.folder / f"{name}.jsonl", n=n, of=of, alpha=halves(deltas), **options)
        ]
        for row in (x for x in found if x.refusal and x.n != oo):
            raise Undecided(row.refusal)
        return [row for row in found if not row.refusal]


def _lines(plot: Plot, rows: list[Any], key: Any, label: Any, x: Any) -> Plot:
    for _, line in groupby(sorted(rows, key=key), key):
        own = list(line)
        plot.add_points(label(own[0]), [(x(row), row.enclosure) for row in own], "curve")
    return plot


def against_n(
    title: str, rows: list[Any], deltas: Iterable[Any], y_label: str = LEAST_MASS
) -> Plot:
    """A line for each start, in a colour for each δ."""
    shown = halves(deltas)
    return _lines(
        Plot(title, "n", y_label),
        [row for row in rows if row.n <= 20 and row.values["alpha"] in shown],
        lambda row: (delta_of(row), row.initial),
        lambda row: f"δ = {short(delta_of(row))}",
        lambda row: row.n,
    )


def against_delta(title: str, rows: list[Any], iterates: Sequence[int], log: bool = False) -> Plot:
    """A line for each start, in a colour for each n."""
    return _lines(
        Plot(title, "δ", LEAST_MASS, log),
        [row for row in rows if row.n in iterates],
        lambda row: (row.n, row.initial),
        lambda row: f"n = {row.n}",
        delta_of,
    )


def add_iterate(plot: Plot, label: str, rows: list[Any], n: Any, kind: str = "points") -> Plot:
    return plot.add_points(label, [(delta_of(x), x.enclosure) for x in rows if x.n == n], kind)


def corollary_points(
    run: Recursion, number: int, deltas: Iterable[Any], key: str = "policy"
) -> list[tuple[Fraction, Any]]:
    """Wherever it applies, which is up to some δ."""
    found = {
        2 * x: bounds(run, alpha=x, base={"alpha": 0}, digits=DIGITS)[number]
        for x in halves(deltas)
    }
    return [(delta, x[key]) for delta, x in found.items() if x.applies]


def add_corollary(
    plot: Plot, label: str, run: Recursion, number: int, deltas: Iterable[Any], key: str = "policy"
) -> Plot:
    return plot.add_points(label, corollary_points(run, number, deltas, key), "bound")
