"""Coordinates in which the step is smooth at the limit, although a denominator tends to zero."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import mul
from typing import TypeVar

from flint import arb

from symudrl.errors import Rejected
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.ratios import Ratio, Ratios, as_map, exact_image
from symudrl.long_run.check.reduction import MOST_WORK, RationalMap, Reduction
from symudrl.runtime.budget import charge, require_within
from symudrl.runtime.precision import working_precision

Entry = TypeVar("Entry")
# The pair (i, j) puts x_i / x_j in the place of x_i.
Quotients = Sequence[tuple[int, int]]


def divided(functions: Sequence[Ratio], i: int, j: int) -> list[Ratio]:
    """The same map, with x_i / x_j as its coordinate i."""
    if i == j or not 0 <= min(i, j) <= max(i, j) < len(functions):
        raise Rejected(f"{i}/{j} is no quotient of two of the {len(functions)} variables")
    old = [*functions[0].top.context().gens()]
    old[i] *= old[j]
    charge(sum(100 * len(old) * (len(old) + len(f.top) + len(f.bottom)) for f in functions))
    found = [Ratio(f.top.compose(*old), f.bottom.compose(*old)) for f in functions]
    found[i] /= found[j]
    return found


def cancelled(reduction: Reduction) -> list[Ratio]:
    ratios = Ratios({}, reduction.size)
    return exact_image(reduction.step, ratios.variables, ratios.number)


def coordinates(variables: Sequence[arb], quotients: Quotients | None) -> list[arb]:
    found = [*variables]
    for i, j in quotients or ():
        found[i] /= found[j]
    return found


class Chart:
    """`step` is the reduction's own if `quotients` is None, and otherwise is in lowest terms."""

    def __init__(self, reduction: Reduction, quotients: Quotients | None = None) -> None:
        self.reduction, self.quotients = reduction, quotients
        self.step: RationalMap = reduction.step
        if quotients is not None:
            functions = cancelled(reduction)
            for pair in quotients:
                functions = divided(functions, *pair)
            self.step = as_map(functions)

    def require_time_for(self, steps: int, bits: int) -> None:
        """Of its own step."""
        longer = (1 + self.step.circuit.products) / (1 + self.reduction.step.circuit.products)
        work = self.reduction.work(steps, bits) * max(1, longer)
        require_within(work, MOST_WORK, f"products of balls for {steps:,} steps")

    def orbit(self, passage: Passage) -> Iterator[list[arb]]:
        """It is followed by the reduction's step, in which nothing is subtracted."""
        for variables in passage.orbit(self.reduction):
            with working_precision(passage.bits):
                found = coordinates(variables, self.quotients)
            yield found

    def variables(self, point: Sequence[Entry]) -> list[Entry]:
        """Back from the coordinates."""
        found = [*point]
        for i, j in reversed(self.quotients or ()):
            found[i] = mul(found[i], found[j])
        return found
