"""Figures 1 and 2: two rays to one kernel, in Examples 1 and 2."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from symudrl import Math, Plot, Quantity, Recursion, load, plot

if TYPE_CHECKING:
    from symudrl.display.panels import Panels

KERNELS = {"deterministic": "Deterministic kernel", "boundary": "Boundary kernel"}
# The authors' range of α.
END = "3/5"


def _panel(kernel: str, y_label: str, of: Callable[[Recursion], Quantity]) -> Plot:
    rays = {f"ray {ray.upper()}": of(Recursion(load(f"{kernel}-{ray}"))) for ray in "ac"}
    drawn = plot(rays, over=(0, END), title=KERNELS[kernel], y_label=y_label)
    value = rays["ray A"].at(alpha=0)
    return drawn.add_points(Math("B: the value at $α = 0$"), [(0, value), (END, value)], "level")


def _objective(kernel: str) -> Plot:
    return _panel(kernel, "$J_2$", lambda run: run.objective(2))


def _policy(kernel: str) -> Plot:
    return _panel(kernel, "$π_2$(action 2 | goal 1)", lambda run: run.policy(2, 0, 1, 1, 2))


def objectives(_: object) -> Panels:
    return _objective("deterministic") | _objective("boundary")


def policies_and_objectives(_: object) -> Panels:
    first = _policy("deterministic") | _objective("deterministic")
    return first | _policy("boundary") | _objective("boundary")
