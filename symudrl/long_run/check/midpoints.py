"""A long orbit at one precision: midpoints, and a bound on how far rounding has led them astray.

A ball forgets the direction of its error, and so grows by a factor at every step. Here the errors
of the logarithms go through products of Jacobians, whose signs are kept.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb

from symudrl.errors import Rejected
from symudrl.long_run.check.log_slopes import FLOOR, UNIT, Doubles, LogSlopes
from symudrl.long_run.check.reduction import Reduction
from symudrl.runtime.budget import report_progress
from symudrl.runtime.precision import working_precision

# One step changes a logarithm by at most ρ = 2^(GUARD_BITS − bits).
GUARD_BITS = 40
# The Jacobians hold as long as no logarithm is off by more than 2^-NEAR.
NEAR = 60


class _Stretch(NamedTuple):
    """Some steps take an error e to Φe + f, with |Φ − middle| ≤ radius and |f| ≤ ρ · added.

    `size` is |middle|.
    """

    steps: int
    middle: Doubles
    size: Doubles
    radius: Doubles
    added: Doubles

    @staticmethod
    def of(steps: int, middle: Doubles, radius: Doubles, added: Doubles) -> _Stretch:
        """Tiny entries move into the radius, so that no product underflows."""
        size = abs(middle)
        tiny = size < FLOOR / 2
        middle[tiny] = size[tiny] = 0
        radius += FLOOR
        radius *= 1 + _slack(added)
        return _Stretch(steps, middle, size, radius, added)

    def after(self, error: Doubles) -> Doubles:
        return (self.size @ error + self.radius @ error + self.added) * (1 + _slack(error))

    def then(self, later: _Stretch) -> _Stretch:
        radius = later.size @ (self.radius + _slack(self.added) * self.size)
        radius += later.radius @ (self.size + self.radius)
        middle = later.middle @ self.middle
        return _Stretch.of(self.steps + later.steps, middle, radius, later.after(self.added))


def _slack(vector: Doubles) -> float:
    """More than the relative error of an inner product, in any order, and of a few roundings."""
    return (len(vector) + 8) * UNIT


class Drift:
    """The error, in units of ρ. Stretches of equal length are joined, as bits are carried."""

    def __init__(self, size: int) -> None:
        self._ones = np.ones(size)
        self._stretches: list[_Stretch] = []
        # At the start, and after each stretch.
        self._errors = [self._ones]

    def step(self, middle: Doubles, radius: Doubles) -> float:
        """The largest error after one more step with such a Jacobian. It may be inf or NaN."""
        with np.errstate(over="ignore", invalid="ignore"):
            last = _Stretch.of(1, middle, radius, self._ones)
            while self._stretches and self._stretches[-1].steps == last.steps:
                last = self._stretches.pop().then(last)
                self._errors.pop()
            self._stretches.append(last)
            self._errors.append(last.after(self._errors[-1]))
        return float(self._errors[-1].max())


def _rounded(balls: Sequence[arb], bits: int) -> list[arb]:
    if min(map(arb.rel_accuracy_bits, balls)) < bits - GUARD_BITS + 2:
        raise Rejected("one step loses too many bits for the orbit of midpoints")
    return [*map(arb.mid, balls)]


def orbit(reduction: Reduction, steps: int, bits: int) -> Iterator[list[arb]]:
    """Balls around the variables of iterate `start`, and of `steps` more."""
    slopes, drift, error = LogSlopes(reduction.step), Drift(reduction.size), 1.0
    with working_precision(bits + 16 * reduction.start):
        point = _rounded(reduction.entry(arb), bits)
    for n in range(steps + 1):
        with working_precision(bits):
            off = arb(error) * arb(2) ** (GUARD_BITS - bits)
            if not off <= arb(2) ** -NEAR:
                raise Rejected(f"after {n:,} steps, {bits} bits no longer hold the orbit")
            factor = arb(1, (2 * off).upper())
            balls = [x * factor for x in point]
        yield balls
        if n < steps:
            report_progress("following the orbit", n, steps)
            error = drift.step(*slopes(point))
            with working_precision(bits):
                point = _rounded(reduction.step(point, arb), bits)
