"""Figures 5, 8 and 14: orbits of the maps f, h and z, from the authors' twenty starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from proofs_check.figures.panels import BLUE, GREEN, RED, Crowd
from proofs_check.figures.settings import exactly
from proofs_check.figures.sweeper import DIGITS, N
from symudrl import Math, Plot, Quantity, f_map, h_map, z_map

if TYPE_CHECKING:
    from symudrl.analyses.maps import ScalarMap
    from symudrl.display.panels import Panels

STARTS, STEPS = exactly(np.linspace(0, 1, 20)), 12


def _add_orbits(plot: Plot, name: str, function: ScalarMap, colours: tuple[str, str]) -> Plot:
    for start in STARTS:
        orbit = [Quantity.of(start)]
        for _ in range(STEPS):
            orbit.append(function(orbit[-1]))
        pairs = [(n, x.enclose(digits=DIGITS)) for n, x in enumerate(orbit)]
        plot.add_points(Math(f"orbits of {name}"), pairs, "curve", color=colours[0])
    for point in function.fixed_points(DIGITS):
        label = Math(f"positive fixed points of {name}")
        plot.add_points(label, [(0, point), (STEPS, point)], "bound", color=colours[1])
    return plot


def f_orbits(_: object) -> Panels:
    first, second = (
        _add_orbits(Crowd(Math(f"$γ = {gamma}$"), N, "$x_n$"), "$f$", f_map(gamma), ("0.3", RED))
        for gamma in ("0.65", "0.3")
    )
    return first | second


def h_orbits(_: object) -> Panels:
    plot = Crowd(Math("$N = 2$, $b = b_0 / 2$"), N, "$x_n$")
    return _add_orbits(plot, "$h$", h_map("27/512", 2), ("0.3", RED))


def z_orbits(_: object) -> Panels:
    plot = Crowd(Math("$γ = 0.4$, $M = 1$, four actions"), N, "$x_n$")
    for epsilon, colours in {"0.1": ("0.3", RED), "0.3": (GREEN, BLUE)}.items():
        _add_orbits(plot, f"$z$, $ε = {epsilon}$", z_map("0.4", epsilon, "1/4"), colours)
    return plot
