"""The panels that the figures share, drawn from sweeps and bounds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby, takewhile
from typing import TYPE_CHECKING

from proofs_check.figures.settings import Experiment
from proofs_check.figures.sweeper import DELTA, DIGITS, LEAST_MASS, N, Point, Sweeper
from symudrl import Enclosure, Exact, Math, Plot, Recursion, bounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Colours that readers with any common colour blindness can tell apart, after Okabe and Ito.
BLUE, ORANGE, GREEN, RED, PINK = COLOURS = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"


class Crowd(Plot):
    """A plot of many orbits, in fine lines and small marks, on the whole range of a probability."""

    def draw(self, axes: Axes) -> None:
        super().draw(axes)
        for line in axes.lines:
            if line.get_linestyle() == "-":
                line.set(linewidth=0.7)
            # A cross lies under the marks, and shows around them.
            line.set(markersize=0.6 * line.get_markersize())
            if line.get_marker() == "x":
                line.set(zorder=2.5, markersize=6, markeredgewidth=0.6)
        axes.set_ylim(-0.03, 1.03)


def short(number: Fraction) -> str:
    digits, _, power = f"{float(number):.3g}".partition("e")
    return f"{digits}×10^{{{int(power)}}}" if power else digits


def curves(points: Iterable[Point]) -> Iterator[tuple[Point, list[tuple[int, Enclosure]]]]:
    """Yield each orbit's last point, and its values against n."""
    for _, run in groupby(sorted(points, key=lambda x: x[:3]), lambda x: x[:2]):
        orbit = [*run]
        yield orbit[-1], [(int(x.n), x.value) for x in orbit]


def extent(sweeper: Sweeper, experiment: Experiment) -> str:
    """Say how many starts are drawn, and whether any start or α of the authors' is left out."""
    points = sweeper.orbits(experiment)
    starts, alphas = len({x.start for x in points}), len({x.delta for x in points})
    words = f"{starts} starts"
    if starts < experiment.starts:
        words = f"{starts} of their {experiment.starts} starts"
    if alphas < len(experiment.alphas):
        words += f", {alphas} of their {len(experiment.alphas)} values of α"
    return words


def against_n(title: str, sweeper: Sweeper, experiment: Experiment) -> Plot:
    """A line for each start, in a colour for each δ."""
    plot = Crowd(f"{title}: {extent(sweeper, experiment)}", N, LEAST_MASS)
    colours = dict(zip((2 * experiment.alphas[k] for k in experiment.shown), COLOURS))
    for last, pairs in curves(x for x in sweeper.orbits(experiment) if x.delta in colours):
        label = Math(f"$δ = {short(last.delta)}$")
        plot.add_points(label, pairs, "curve", color=colours[last.delta])
    return plot


def against_delta(title: str, sweeper: Sweeper, experiment: Experiment) -> Plot:
    """A mark for each start, in a colour for each n. No line joins them, as starts differ by α."""
    plot = Crowd(f"{title}: {extent(sweeper, experiment)}", DELTA, LEAST_MASS, log=True)
    colours = ["0.75", "#56b4e9", BLUE, GREEN, ORANGE, PINK][: len(experiment.early)]
    for n, colour in zip([*experiment.early, experiment.last], [*colours, RED]):
        add_iterate(plot, Math(f"$n = {n}$"), sweeper.orbits(experiment), n, colour)
    return plot


def accumulation(
    title: str, sweeper: Sweeper, experiment: Experiment, proved: Iterable[int] = ()
) -> Plot:
    """The last iterate against δ, with the proved limit at these positions of α."""
    plot = Crowd(f"{title}: {extent(sweeper, experiment)}", DELTA, LEAST_MASS, log=True)
    last = experiment.last
    add_iterate(plot, Math(f"$n = {last}$"), sweeper.orbits(experiment), last, RED)
    limits = [(x.delta, x.value) for x in sweeper.limits(experiment, proved)]
    label = f"proved limit from start {experiment.starts // 2}"
    return plot.add_points(label, limits, "crosses", color="black")


def add_iterate(plot: Plot, label: str, points: list[Point], n: int, colour: str) -> Plot:
    return plot.add_points(label, [(x.delta, x.value) for x in points if x.n == n], color=colour)


def corollary(
    run: Recursion, number: int, alphas: Iterable[Fraction], key: str = "policy"
) -> list[tuple[Fraction, Exact | Enclosure]]:
    """Its bound against δ, for as long as it applies."""
    each = ((2 * x, bounds(run, alpha=x, base={"alpha": 0}, digits=DIGITS)[number]) for x in alphas)
    return [(delta, bound[key]) for delta, bound in takewhile(lambda x: x[1].applies, each)]
