"""The panels that the figures share, drawn from sweeps and bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import groupby
from typing import TYPE_CHECKING, SupportsFloat

from proofs_check.figures.sweeper import DELTA, DIGITS, LEAST_MASS, N, halves
from symudrl import Enclosure, Exact, Math, Plot, Recursion, bounds

if TYPE_CHECKING:
    from symudrl.sweeps.rows import Row


def delta_of(row: Row) -> Exact:
    alpha: Exact = row.values["alpha"]
    return 2 * alpha


def short(number: SupportsFloat) -> str:
    digits, _, power = f"{float(number):.3g}".partition("e")
    return f"{digits}×10^{{{int(power)}}}" if power else digits


def _lines(
    plot: Plot,
    rows: list[Row],
    key: Callable[[Row], tuple[Exact, str]],
    label: Callable[[Row], str],
    x: Callable[[Row], Exact],
) -> Plot:
    for _, line in groupby(sorted(rows, key=key), key):
        points = list(line)
        plot.add_points(label(points[0]), [(x(row), row.enclosure) for row in points], "curve")
    return plot


def against_n(
    title: str, rows: list[Row], deltas: Iterable[object], y_label: str = LEAST_MASS
) -> Plot:
    """A line for each start, in a colour for each δ."""
    shown = halves(deltas)
    return _lines(
        Plot(title, N, y_label),
        [row for row in rows if row.n <= 20 and row.values["alpha"] in shown],
        lambda row: (delta_of(row), row.initial),
        lambda row: Math(f"$δ = {short(delta_of(row))}$"),
        lambda row: row.n,
    )


def against_delta(title: str, rows: list[Row], iterates: Sequence[int], log: bool = False) -> Plot:
    """A line for each start, in a colour for each n."""
    return _lines(
        Plot(title, DELTA, LEAST_MASS, log),
        [row for row in rows if row.n in iterates],
        lambda row: (row.n, row.initial),
        lambda row: Math(f"$n = {row.n}$"),
        delta_of,
    )


def add_iterate(plot: Plot, label: str, rows: list[Row], n: object, kind: str = "points") -> Plot:
    return plot.add_points(label, [(delta_of(x), x.enclosure) for x in rows if x.n == n], kind)


def corollary_points(
    run: Recursion, number: int, deltas: Iterable[object], key: str = "policy"
) -> list[tuple[Fraction, Exact | Enclosure]]:
    """Wherever it applies, which is up to some δ."""
    by_delta = {
        2 * x: bounds(run, alpha=x, base={"alpha": 0}, digits=DIGITS)[number]
        for x in halves(deltas)
    }
    return [(delta, x[key]) for delta, x in by_delta.items() if x.applies]


def add_corollary(
    plot: Plot,
    label: str,
    run: Recursion,
    number: int,
    deltas: Iterable[object],
    key: str = "policy",
) -> Plot:
    return plot.add_points(label, corollary_points(run, number, deltas, key), "bound")
