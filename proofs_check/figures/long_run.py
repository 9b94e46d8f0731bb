"""Figures 6, 7 and 9 to 12: the corollaries, beside iterate 100 and the proved limit."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from proofs_check.figures.orbits import BANDIT_DELTAS, bandit_rows
from proofs_check.figures.panels import (
    add_corollary,
    add_iterate,
    against_delta,
    against_n,
    corollary_points,
)
from proofs_check.figures.sweeper import DELTA, LEAST_MASS, Sweeper
from proofs_check.support.notation import nearly_optimal
from symudrl import Math, Plot, Recursion, Steps, load, oo

if TYPE_CHECKING:
    from symudrl.display.panels import Panels
    from symudrl.sweeps.rows import Row

ITERATES = [*range(11), 100]
GRID_DELTAS = [f"{k}e-{power}" for power in range(7, 0, -1) for k in (2, 6)]
EPSILONS = "1/50", "1/10", "1/5", "2/5"
PROVED = "proved limit"


def _accumulation(title: str, rows: list[Row], limits: list[Row], log: bool = False) -> Plot:
    plot = add_iterate(Plot(title, DELTA, LEAST_MASS, log), Math("$n = 100$"), rows, 100)
    return add_iterate(plot, PROVED, limits, oo, "crosses")


def _bandit(rows: list[Row]) -> tuple[Plot, Recursion]:
    run, plot = Recursion(load("bandit")), _accumulation("Bandit", rows, rows)
    return add_corollary(plot, "Corollary 27", run, 27, Steps(0, "0.499", 60)), run


def bandit_27(sweeper: Sweeper) -> Panels:
    rows = bandit_rows(sweeper)
    return _bandit(rows)[0] | against_n("Three starts", rows, BANDIT_DELTAS)


def bandit_27_and_33(sweeper: Sweeper) -> Panels:
    plot, run = _bandit(bandit_rows(sweeper))
    for key in "x_u", "x_l":
        add_corollary(plot, Math(f"Corollary 33, ${key}$"), run, 33, Steps(0, "0.202", 80), key)
    return plot


def grid_rows(sweeper: Sweeper) -> list[Row]:
    return sweeper.rows("grid", Recursion(load("grid")), GRID_DELTAS, ITERATES, seeds=range(2))


def grid_27(sweeper: Sweeper) -> Panels:
    run, rows = Recursion(load("grid")), grid_rows(sweeper)
    # The proof at δ = 0.1 takes a minute, and each halving of δ doubles that.
    limits = sweeper.rows("grid-limits", run, ["0.1", "0.2"], [100, oo])
    plot = _accumulation(
        "Grid; the limit is from the uniform start", rows + limits, limits, log=True
    )
    add_corollary(plot, "Corollary 27", run, 27, Steps("2e-7", "2.07e-5", 30, log=True))
    early = against_n("Two starts", rows, ["2e-5", "0.02", "0.2", "0.6"])
    return plot | early | against_delta(Math("The same, against $δ$"), rows, [1, 2, 10], log=True)


def odt_33(sweeper: Sweeper) -> Panels:
    run = Recursion(load("odt-grid"), "trailing")
    # The corollary needs π_0(O) > x_l, which rises to 7/8.
    starts = {f"seed {k}": nearly_optimal(run.task, Fraction(9, 10), k) for k in range(3)}
    rows = sweeper.rows("odt", run, Steps(0, "0.0024", 13), [*ITERATES, oo], initial=starts)
    plot, started = (
        _accumulation("ODT on the grid", rows, rows),
        run.on(run.task, initial=starts["seed 0"]),
    )
    for key in "x_u", "x_l":
        add_corollary(
            plot, Math(f"Corollary 33, ${key}$"), started, 33, Steps("1e-6", "0.00243", 50), key
        )
    early = against_n("Three starts", [x for x in rows if x.n > 0], [0, "0.0012", "0.0024"])
    return plot | early | against_delta(Math("The same, against $δ$"), rows, [1, 2, 10])


def bandit_36(sweeper: Sweeper) -> Panels:
    first = Plot("Bandit: proved limits, and Corollary 36 dashed", DELTA, LEAST_MASS)
    second, deltas = (
        Plot("Corollaries 27, 33 and 36", DELTA, r"bound on the $\liminf$"),
        Steps(0, "0.064", 129),
    )
    for number, epsilon in enumerate(EPSILONS):
        run, label = Recursion(load("bandit"), epsilon=epsilon), Math(f"$ε = {epsilon}$")
        rows = sweeper.rows(f"bandit-epsilon-{number}", run, Steps(0, "0.064", 17), [oo], seeds=[0])
        bound = corollary_points(run, 36, deltas)
        add_iterate(first, label, rows, oo, "crosses").add_points(label, bound, "bound")
        second.add_points(Math(f"36, {label.markup}"), bound, "bound")
    for number in 27, 33:
        add_corollary(second, str(number), Recursion(load("bandit")), number, deltas)
    return first | second


def odt_36(sweeper: Sweeper) -> Panels:
    run = Recursion(load("odt-grid-tied"), "trailing", "1/10")
    rows = sweeper.rows("odt-tied", run, Steps(0, "9e-10", 10), [100, oo], seeds=range(2))
    plot = _accumulation(Math("ODT on the grid, $ε = 1/10$"), rows, rows)
    return add_corollary(plot, "Corollary 36", run, 36, Steps(0, "9.37e-10", 40))
