"""Figures 5, 8 and 14: orbits of the maps f, h and z."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from proofs_check.figures.sweeper import N
from symudrl import Math, Plot, Quantity, f_map, h_map, z_map

if TYPE_CHECKING:
    from symudrl.analyses.maps import ScalarMap
    from symudrl.display.panels import Panels

STEPS = 15


def _add_orbits(plot: Plot, label: str, function: ScalarMap) -> Plot:
    for start in Fraction(1, 50), *(Fraction(k, 10) for k in range(1, 11)):
        orbit = [Quantity.of(start)]
        for _ in range(STEPS):
            orbit.append(function(orbit[-1]))
        plot.add_points(label, [(n, x.enclose(digits=10)) for n, x in enumerate(orbit)], "curve")
    for point in function.fixed_points(10):
        plot.add_points("fixed point", [(0, point), (STEPS, point)], "level")
    return plot


def f_orbits(_: object) -> Panels:
    first, second = (
        _add_orbits(Plot(Math(f"$γ = {gamma}$"), N, "$x_n$"), Math("orbits of $f$"), f_map(gamma))
        for gamma in ("0.65", "0.3")
    )
    return first | second


def h_orbits(_: object) -> Panels:
    return _add_orbits(
        Plot(Math("$N = 2$, $b = b_0 / 2$"), N, "$x_n$"), Math("orbits of $h$"), h_map("27/512", 2)
    )


def z_orbits(_: object) -> Panels:
    plot = Plot(Math("$γ = 0.4$, $M = 1$, four actions"), N, "$x_n$")
    for epsilon in "0.1", "0.3":
        _add_orbits(plot, Math(f"orbits of $z$, $ε = {epsilon}$"), z_map("0.4", epsilon, "1/4"))
    return plot
