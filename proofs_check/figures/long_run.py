"""Figures 6, 7 and 9 to 12: the corollaries, beside the last iterate and the proved limit.

The numbers in the names are those of corollaries. `drawing.FIGURES` has those of the figures.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from proofs_check.figures.maps import GridMap
from proofs_check.figures.panels import (
    BLUE,
    COLOURS,
    GREEN,
    ORANGE,
    PINK,
    Crowd,
    accumulation,
    add_iterate,
    against_delta,
    against_n,
    corollary,
    extent,
)
from proofs_check.figures.settings import (
    BANDIT,
    GRID,
    ODT,
    REGULARISED_BANDITS,
    TIED_ODT,
    Experiment,
)
from proofs_check.figures.sweeper import DELTA, LEAST_MASS, Sweeper
from symudrl import Math, Plot, oo

if TYPE_CHECKING:
    from symudrl.display.panels import Panels

# The grid world settles slowly, and each halving of δ doubles the time of its proof.
GRID_LIMITS = [Fraction(1, 20), Fraction(1, 10)]


def _below_half(experiment: Experiment) -> list[int]:
    """The positions of α < 1/2, where a limit is sought."""
    return [k for k, alpha in enumerate(experiment.alphas) if 2 * alpha < 1]


def _add_27(plot: Plot, experiment: Experiment, colour: str = BLUE) -> Plot:
    bound = corollary(experiment.run, 27, experiment.alphas)
    return plot.add_points(Math("Corollary 27, $x^*$"), bound, "bound", color=colour)


def _add_33(plot: Plot, experiment: Experiment, colours: tuple[str, str] = (ORANGE, GREEN)) -> Plot:
    # The corollary needs a start above x_l. The best one is, and neither curve depends on it.
    run = experiment.run.on(experiment.run.task, initial=experiment.start(0, experiment.starts - 1))
    labels = {"x_u": "Corollary 33, $x_u$", "x_l": "$x_l$, which $π_0(O)$ must exceed"}
    for (key, label), colour in zip(labels.items(), colours):
        bound = corollary(run, 33, experiment.alphas, key)
        plot.add_points(Math(label), bound, "bound", color=colour)
    return plot


def _bandit(title: str, sweeper: Sweeper) -> Plot:
    return _add_27(accumulation(title, sweeper, BANDIT, _below_half(BANDIT)), BANDIT)


def bandit_27(sweeper: Sweeper) -> Panels:
    return _bandit("(a) Bandit", sweeper) | against_n("(b) Bandit", sweeper, BANDIT)


def bandit_27_and_33(sweeper: Sweeper) -> Panels:
    return _add_33(_bandit("Bandit", sweeper), BANDIT)


def grid_27(sweeper: Sweeper) -> Panels:
    first = _add_27(accumulation("(a) Grid world", sweeper, GRID), GRID)
    later = sweeper.points("grid-uniform", GRID.run, GRID_LIMITS, {0: "uniform"}, [100, oo])
    add_iterate(first, Math("uniform start, $n = 100$"), later, 100, GREEN)
    limits = [(x.delta, x.value) for x in later if x.n > 100]
    return (
        first.add_points("its proved limit", limits, "crosses", color="black")
        | against_n("(b) Grid world", sweeper, GRID)
        | against_delta("(c) Grid world", sweeper, GRID)
        | GridMap("(d) The map", GRID.run, goal=(0, 2))
    )


def odt_33(sweeper: Sweeper) -> Panels:
    return (
        _add_33(accumulation("(a) ODT", sweeper, ODT, _below_half(ODT)[::2]), ODT)
        | against_n("(b) ODT", sweeper, ODT)
        | against_delta("(c) ODT", sweeper, ODT)
        | GridMap("(d) The map", ODT.run, goal=1)
    )


def bandit_36(sweeper: Sweeper) -> Panels:
    experiments = sorted(REGULARISED_BANDITS, key=lambda x: x.epsilon)
    title = f"(a) Bandit, n = {experiments[0].last}: {extent(sweeper, experiments[0])}"
    first = Crowd(title, DELTA, LEAST_MASS, log=True)
    second = Crowd("(b) Bounds on the liminf, with and without ε", DELTA, "optimal mass", log=True)
    for experiment, colour in zip(experiments, COLOURS):
        epsilon = f"$ε = {float(experiment.epsilon)}$"
        add_iterate(first, Math(epsilon), sweeper.orbits(experiment), experiment.last, colour)
        bound = corollary(experiment.run, 36, experiment.alphas)
        for plot in first, second:
            plot.add_points(Math(f"Corollary 36, {epsilon}"), bound, "bound", color=colour)
    plain = replace(experiments[0], epsilon=Fraction(0))
    return first | _add_33(_add_27(second, plain, "black"), plain, (PINK, "0.6"))


def odt_36(sweeper: Sweeper) -> Panels:
    plot = accumulation("(a) ODT, ε = 0.1", sweeper, TIED_ODT, _below_half(TIED_ODT))
    bound = corollary(TIED_ODT.run, 36, TIED_ODT.alphas)
    plot.add_points("Corollary 36", bound, "bound", color=BLUE)
    return plot | GridMap("(b) The map", TIED_ODT.run, goal=1)
