"""Figures 1 and 2: two rays to one kernel, in Examples 1 and 2."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from symudrl import Math, Plot, Quantity, Recursion, load, plot

if TYPE_CHECKING:
    from symudrl.display.panels import Panels

KERNELS = {"deterministic": "Deterministic kernel", "boundary": "Boundary kernel"}


def _panel(kernel: str, y_label: str, of: Callable[[Recursion], Quantity]) -> Plot:
    rays = {f"ray {ray.upper()}": of(Recursion(load(f"{kernel}-{ray}"))) for ray in "ac"}
    drawn = plot(rays, over=(0, "1/2"), title=KERNELS[kernel], y_label=y_label)
    value = rays["ray A"].at(alpha=0)
    return drawn.add_points(Math("B: the value at $α = 0$"), [(0, value), ("1/2", value)], "level")


def _objective(kernel: str) -> Plot:
    return _panel(kernel, "$J_2$", lambda run: run.objective(2))


def _policy(kernel: str, action: int, goal: int) -> Plot:
    label = f"$π_2$(action {action} | goal {goal})"
    return _panel(kernel, label, lambda run: run.policy(2, 0, 1, goal, action))


def objectives(_: object) -> Panels:
    return _objective("deterministic") | _objective("boundary")


def policies_and_objectives(_: object) -> Panels:
    first = _policy("deterministic", 1, 1) | _objective("deterministic")
    return first | _policy("boundary", 0, 0) | _objective("boundary")
