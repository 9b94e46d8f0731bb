"""Guess which variables die, a chart in which no denominator does, and which ones stand still."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import reduce
from operator import mul

import numpy as np
from flint import arb, fmpq_mpoly

from symudrl.errors import Rejected, Undecided
from symudrl.long_run.check.chart import Chart, coordinates, divided, step_in_lowest_terms
from symudrl.long_run.check.ratios import factors
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.skew import Face
from symudrl.long_run.search.ellipsoid import LEAST_GAP, NOT_SMOOTH, rate_above
from symudrl.long_run.search.floats import FLOAT_STEP, FloatMap, Passages, Unsettled
from symudrl.runtime.budget import RAISE_IT, report_progress
from symudrl.runtime.precision import working_precision

BITS = 320
MOST_QUOTIENTS = 40
DELAYS = 5
# Once the orbit has slowed, a variable that still loses this share of itself is dying.
DECAY = 2.0**-20


def bits_below_one(size: arb) -> float:
    return -float(size.abs_upper().max(arb(2) ** -(2**24)).log()) / math.log(2)


class Probe:
    """Follows the orbit in midpoints to see which variables die. `point` is in the chart."""

    @working_precision(BITS)
    def __init__(self, reduction: Reduction) -> None:
        self.reduction, self.passages, self.steps = reduction, Passages(reduction), 0
        self.quotients: list[tuple[int, int]] = []
        self._after = [*map(arb.mid, reduction.entry(arb))]
        self._advance(1)

    def _advance(self, steps: int) -> None:
        for _ in range(steps):
            self._before = self._after
            self._after = [*map(arb.mid, self.reduction.step(self._before, arb))]
        self.steps += steps
        self.point, after = (coordinates(x, self.quotients) for x in (self._before, self._after))
        growth = [float(y / x - 1) for x, y in zip(self.point, after)]
        self.dying = [k for k, x in enumerate(growth) if x < -DECAY]
        moves = [(y - x).abs_upper() for x, y in zip(self.point, after)]
        moves += [self.point[k].abs_upper() for k in self.dying]
        # A tiny variable that grows has the orbit still ahead of it.
        self._slowness = 0.0 if max(growth) > DECAY else bits_below_one(max(moves))

    @working_precision(BITS)
    def settle(self, bits: int) -> None:
        """Go on until a step is below 2^-bits, unless at the present pace that is out of reach."""
        self._advance(0)
        while (before := self._slowness) < bits:
            self._advance(more := 8 + self.steps // 8)
            gained = self._slowness - before
            left = (bits - self._slowness) / gained * more if gained > 0 else 8 * self.steps
            report_progress("guessing the limit", self.steps, self.steps + max(0, left))
            wanted = self.steps + int(min(max(0, left), 64 * self.steps))
            step = FLOAT_STEP + self.reduction.work(1, BITS)
            if not self.passages.is_affordable(wanted, bits, step):
                raise Unsettled(
                    f"after {self.steps:,} steps, the orbit slows too little; to follow it "
                    f"further, {RAISE_IT}"
                )

    @working_precision(BITS)
    def chart(self) -> Chart:
        """Divide dying variables by one another, until every denominator has a term that lives."""
        self.settle(40)
        limit = [arb(0) if k in self.dying else x for k, x in enumerate(self.point)]
        try:
            self.reduction.step(limit, arb)
        except Rejected:
            functions = step_in_lowest_terms(self.reduction)
        else:
            return Chart(self.reduction)
        for _ in range(MOST_QUOTIENTS):
            pair = next(filter(None, (self._quotient(f.bottom) for f in functions)), None)
            if pair is None:
                return Chart(self.reduction, tuple(self.quotients))
            self.quotients.append(pair)
            functions = divided(functions, *pair)
            self.settle(40)
        raise Undecided(NOT_SMOOTH)

    def _quotient(self, denominator: fmpq_mpoly) -> tuple[int, int] | None:
        """Pick (i, j) so that the largest dying monomial comes closer to dividing the others."""
        dying, point = set(self.dying), self.point
        monomials = {tuple(k for k in factors(x) if k in dying) for x in denominator.monoms()}
        if () in monomials:
            return None

        def size(monomial: Sequence[int]) -> arb:
            return reduce(mul, (point[k] for k in monomial), arb(1)).mid()

        def beyond(one: Sequence[int], other: Sequence[int]) -> list[int]:
            return [k for k in one if one.count(k) > other.count(k)]

        largest, *others = sorted(sorted(monomials), key=size, reverse=True)
        for other in others:
            if (ours := beyond(largest, other)) and (theirs := beyond(other, largest)):
                pair = (min(x, key=lambda k: size([k])) for x in (ours, theirs))
                i, j = sorted(pair, key=lambda k: size([k]))
                return i, j
        raise Undecided(NOT_SMOOTH)

    @working_precision(BITS)
    def face(self, chart: Chart, radius: int) -> Face:
        """Guess the face. The neutral variables are those that stand still on it near the limit."""
        dying, draw = self.dying, random.Random(0).random
        limit = [arb(0) if k in dying else x.mid() for k, x in enumerate(self.point)]
        jacobian = FloatMap(chart.step).jacobian(np.array([*map(float, limit)]))
        if not np.isfinite(jacobian).all():
            raise Undecided(NOT_SMOOTH)
        point, tiny = [x * (1 + draw() / 64) for x in limit], arb(2) ** (64 - BITS)
        for delay in range(DELAYS):
            before, point = point, [*map(arb.mid, chart.step(point, arb))]
            still = {k for k, (x, y) in enumerate(zip(before, point)) if abs(x - y) <= tiny * x}
            rest = sorted(set(range(len(point))).difference(still, dying))
            blocks = (jacobian[np.ix_(block, block)] for block in (dying, rest))
            spectral = max(float(abs(np.linalg.eigvals(x)).max(initial=0)) for x in blocks)
            if spectral < 1 - LEAST_GAP:
                neutral = sorted(still.difference(dying))
                return Face(dying, neutral, delay, radius, rate_above(spectral))
        raise Undecided(
            f"where the orbit settles, the step has an eigenvalue of size {spectral:.7g}, in a "
            "direction that does not come to stand still"
        )
