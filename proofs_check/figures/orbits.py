"""Figures 3, 4 and 13: the first iterates, from the authors' initial policies."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING

from proofs_check.figures.panels import COLOURS, against_delta, against_n, curves, short
from proofs_check.figures.settings import BANDIT, HIGHLIGHTED, WALK, Start, walk_start
from proofs_check.figures.sweeper import LEAST_MASS, N, Point, Sweeper
from symudrl import Math, Plot, Recursion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symudrl.display.panels import Panels

DRAWN = range(0, WALK.starts, 2)


class Walks(Plot):
    """A colour for each start, and each δ written at the end of the highlighted start's line."""

    def __init__(self, title: str, y_label: str, points: Iterable[Point]) -> None:
        super().__init__(title, N, y_label)
        self._ends: list[Point] = []
        colours = dict(zip(DRAWN, COLOURS)) | {HIGHLIGHTED: "black"}
        # The highlighted start comes last, so that no other covers it.
        for last, pairs in sorted(curves(points), key=lambda x: x[0].start == HIGHLIGHTED):
            label = Math(f"start {last.start}")
            self.add_points(label, pairs, "curve", color=colours[last.start])
            if last.start == HIGHLIGHTED:
                self._ends.append(last)

    def draw(self, axes: Axes) -> None:
        super().draw(axes)
        for end in self._ends:
            place = end.n + 0.4, float(end.value.lower)
            axes.annotate(f"$δ = {short(end.delta)}$", place, va="center", fontsize="small")
        last = int(self._ends[0].n)
        axes.set(xlim=(-0.5, last + 4.5), xticks=range(0, last + 1, 5))


def _starts() -> dict[int, Start]:
    return {number: walk_start(number) for number in DRAWN}


def walk_policies(sweeper: Sweeper) -> Panels:
    points = sweeper.points("walk-mass", WALK.run, WALK.alphas, _starts(), range(WALK.last + 1))
    return Walks("Walk on three states", LEAST_MASS, points)


def walk_objectives(sweeper: Sweeper) -> Panels:
    # The authors record J before each step, so their last is one short of the last policy.
    iterates = range(WALK.last)
    points = sweeper.points("walk", WALK.run, WALK.alphas, _starts(), iterates, Recursion.objective)
    closer = [x for x in points if x.start == HIGHLIGHTED and x.delta == Fraction(1, 4)]
    return Walks("(a) Walk on three states", "$J_n$", points) | Walks("(b) Closer", "$J_n$", closer)


def bandit_policies(sweeper: Sweeper) -> Panels:
    return against_n("(a) Bandit", sweeper, BANDIT) | against_delta("(b) Bandit", sweeper, BANDIT)
