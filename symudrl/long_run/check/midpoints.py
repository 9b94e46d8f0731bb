"""A long orbit at one precision: midpoints, and a bound on how far rounding has led them astray.

A ball forgets the direction of its error, and so grows by a factor at every step, even under a
rotation. Here the errors e_n of the logarithms follow e_(n+1) = A_n·e_n + f_n, where A_n is a
Jacobian and f_n is one step's rounding. The A_n are multiplied with their signs, so the bound grows
about as the error does. docs/proofs/long-orbits.md has the proof.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from flint import arb

from symudrl.errors import Rejected
from symudrl.long_run.check.limb_step import LimbStep
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.slopes import SLACK, TINY, UNIT, Doubles, Slopes
from symudrl.numbers.systems.arrays import ERROR_BITS, OutOfRange, limbs_for
from symudrl.numbers.systems.bounded import Bounded
from symudrl.runtime.precision import working_precision

MOST_ROUNDINGS = 2**24
# The weights of the Jacobian hold as long as no node's logarithm is off by more than 2^-NEAR.
NEAR = 56
# A stretch ends at this length, or once its roundings may add this share to the error.
LONGEST_STRETCH, MOST_NOISE = 64, 2.0**-10


class Stretch(NamedTuple):
    """Some steps take their first error e to matrix·e + f, where |e| ≤ before and |f| ≤ added.

    The proof calls these M, b and a. The stretch was joined from 2^rank short ones.
    """

    rank: int
    matrix: Doubles
    before: Doubles
    added: Doubles

    def after(self) -> Doubles:
        return (abs(self.matrix) @ self.before + self.added) * SLACK

    def then(self, later: Stretch) -> Stretch:
        """Join two stretches. What their product's rounding does to the error counts as added."""
        matrix = later.matrix @ self.matrix
        matrix[abs(matrix) < TINY] = 0
        rounding = (len(matrix) + 1) * UNIT * (abs(self.matrix) @ self.before)
        added = abs(later.matrix) @ (self.added + rounding) + later.added
        added = (added + 2 * TINY * self.before.sum()) * SLACK
        return Stretch(self.rank + 1, matrix, self.before, added)


class Drift:
    """Bounds the errors of the logarithms, in units of what one step's rounding may add."""

    def __init__(self, slopes: Slopes) -> None:
        self._slopes = slopes
        self._closed: list[Stretch] = []
        self._open(np.ones(slopes.size))

    def _open(self, error: Doubles) -> None:
        self._steps, self._matrix, self._before = 0, self._slopes.identity(), error
        # The proof's columns c and g bound what has become of the first error, and of the rest.
        self._bounds = np.stack([error, np.zeros(len(error))], axis=1)

    def errors(self) -> Doubles:
        """Bound the error of each variable. A bound may be infinite or NaN."""
        return np.array(self._bounds.sum(axis=1) * SLACK)

    def noise(self) -> Doubles:
        """Bound what the roundings of the open stretch's matrix do to its first error."""
        return np.array(self._steps * self._slopes.roundings * UNIT * self._bounds[:, 0])

    @np.errstate(over="ignore", invalid="ignore")
    def step(self) -> None:
        """Take the step whose nodes the slopes now see."""
        self._slopes.apply(self._matrix, self._bounds)
        self._bounds += (2 * TINY / UNIT * self._before.sum(), 1)
        self._steps += 1
        if self._steps == LONGEST_STRETCH or self.noise().max() > MOST_NOISE * self._before.max():
            self._close()

    def _close(self) -> None:
        """End the open stretch. Stretches of equal rank join, as bits carry in a counter."""
        added = (self._bounds[:, 1] + self.noise()) * SLACK
        last = Stretch(0, self._matrix[:, : len(added)], self._before, added)
        error = last.after()
        while self._closed and self._closed[-1].rank == last.rank:
            last = self._closed.pop().then(last)
            error = np.fmin(error, last.after())
        self._closed.append(last)
        self._open(error)


def orbit(reduction: Reduction, bits: int) -> Iterator[Bounded]:
    """Enclose the variables of iterate `reduction.start` and of each later one, without end."""
    step = LimbStep(reduction.step, limbs := limbs_for(bits))
    slopes = Slopes(step)
    if max(step.roundings, slopes.roundings, step.size) > MOST_ROUNDINGS:
        raise Rejected("the step rounds too often for the orbit of midpoints")
    with working_precision(64 * limbs + 64 + 16 * reduction.start):
        balls = reduction.entry(arb)
    if min(map(arb.rel_accuracy_bits, balls)) < 64 * limbs:
        raise Rejected("the first steps lose too many bits for the orbit of midpoints")
    drift, roundings = Drift(slopes), int(step.roundings)
    try:
        point = step.rounded(balls)
        while math.isfinite(bound := drift.errors().max()):
            error = math.ceil(bound) * roundings * point.unit
            if error * roundings >= 2 ** (ERROR_BITS - NEAR):
                break
            yield Bounded(point, error)
            point = step(point)
            drift.step()
    except OutOfRange:
        raise Rejected("an entry is too small for the orbit of midpoints") from None
    raise Rejected(f"{64 * limbs} bits no longer hold the orbit of midpoints")
