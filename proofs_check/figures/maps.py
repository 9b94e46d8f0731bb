"""The maps of the grid worlds, in Figures 7, 10 and 12, read from the tasks themselves."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import product
from typing import TYPE_CHECKING

from proofs_check.figures.settings import cells
from symudrl import Plot, Recursion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE, TARGET = 3, (0, 2)
# Each action's direction, as (rows, columns).
MOVES: dict[Hashable, tuple[int, int]] = {
    "right": (0, 1),
    "left": (0, -1),
    "up": (-1, 0),
    "down": (1, 0),
}
COLOURS = {"wall": "0.5", "critical": "#fbf08a", "goal": "#f4907f", "other": "white"}


class GridMap(Plot):
    """The wall, the cells of critical states, and the goal, which is the cell TARGET.

    `arrows` holds each such cell's optimal actions for the goal, at its least critical horizon.
    """

    def __init__(self, title: str, run: Recursion, goal: Hashable) -> None:
        super().__init__(title, "column", "row")
        self._cells = {cells(state)[-1] for state in run.task.states}
        critical = [x for x in run.critical_states(alpha=0) if x.goal == goal]
        self.arrows = {
            cells(x.state)[-1]: run.optimal_actions(*x, alpha=0)
            for x in sorted(critical, key=lambda x: -x.horizon)
        }

    def _kind(self, cell: tuple[int, int]) -> str:
        if cell not in self._cells:
            return "wall"
        return "goal" if cell == TARGET else "critical" if cell in self.arrows else "other"

    def draw(self, axes: Axes) -> None:
        from matplotlib.patches import Patch, Rectangle

        super().draw(axes)
        for row, column in product(range(SIDE), repeat=2):
            colour = COLOURS[self._kind((row, column))]
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fc=colour, ec="black"))
            for down, right in (MOVES[a] for a in self.arrows.get((row, column), ())):
                axes.arrow(column, row, 0.25 * right, 0.25 * down, width=0.025, color="black")
        ends, ticks = (-0.5, SIDE - 0.5), range(SIDE)
        axes.set(xlim=ends, ylim=ends[::-1], xticks=ticks, yticks=ticks, aspect="equal")
        axes.grid(False)
        axes.legend(
            handles=[Patch(fc=COLOURS[x], label=x) for x in ("wall", "critical", "goal")],
            title="arrows: optimal actions at the least horizon",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.17),
            ncols=3,
            fontsize="small",
            title_fontsize="small",
            frameon=False,
        )
