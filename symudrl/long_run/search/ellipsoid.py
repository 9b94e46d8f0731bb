"""Guess a fixed point, and an ellipsoid around it that the step contracts."""

from __future__ import annotations

import math
from collections import deque
from functools import cached_property
from itertools import count

import numpy as np
from flint import fmpq, fmpz

from symudrl.errors import Undecided
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.contraction import MOST_VARIABLES, Ellipsoid
from symudrl.long_run.search.floats import FLOAT_STEP, FloatMap, Floats, Newton, Passages, Unsettled
from symudrl.long_run.search.swings import LONGEST_WINDOW, Swings
from symudrl.numbers.floats import nearest_float
from symudrl.numbers.parsing import to_rational
from symudrl.runtime.budget import RAISE_IT, report_progress, require_within

STEPS_TO_REPEAT = 40
# Floats have settled once a step moves them less than this, relative to their size or to TINY.
SETTLED, TINY = 1e-11, 1e-3
# Closer to 1, floats cannot find the ellipsoid.
LEAST_GAP = 1e-7
SHAPE_BITS = 16
# Swings are first looked at after so many steps. Without a period, they are given up on once they
# have lasted for this share of the budget.
FIRST_LOOK, PATIENCE = 64, 1 / 32
NOT_SMOOTH = "a denominator seems to tend to zero, so the step is not smooth at the limit"


class FloatOrbit:
    """The orbit in floats, from the iterate that `head` steps in balls reach.

    Steps are counted as the reduction's, of which the chart's step takes a whole period.
    """

    def __init__(self, chart: Chart, head: int = 0) -> None:
        head += chart.delay
        self.chart, self.step, self.head = chart, FloatMap(chart.step), head
        self.reduction, self.passages = chart.reduction, Passages(chart.reduction)
        (balls,) = deque(chart.orbit(self.passages.of_balls(head, 192, cautious=True)), maxlen=1)
        self.first = np.array([*map(float, balls)])
        self.stops_at_a_period = True
        self.swings: Swings | None = None

    def may_repeat(self) -> bool:
        """Guess whether the orbit repeats exactly: it then stops at once, and does not slow."""
        point, last = self.first, 1.0
        for _ in range(STEPS_TO_REPEAT):
            following = self.step(point)
            if (move := abs(following - point).max()) < 1e-14:
                return bool(last > 1e-11)
            point, last = following, move
        return False

    @cached_property
    def settled(self) -> tuple[Floats, int]:
        """Where floats stop moving, and after how many steps."""
        point, n, swings = self.first, self.head, None
        window = deque[Floats](maxlen=LONGEST_WINDOW)
        for rounds in count(1):
            if rounds % 16 == 1 and not self.passages.is_affordable(n, 0, FLOAT_STEP):
                break
            following, n = self.step(point), n + self.chart.period
            move = float((abs(following - point) / np.maximum(point, TINY)).max())
            if not math.isfinite(move):
                raise Undecided(NOT_SMOOTH)
            if move < SETTLED:
                return following, n
            if rounds % 256 == 0:
                report_progress("guessing the limit", n, 2 * n)
            window.append(point := following)
            if rounds >= FIRST_LOOK and rounds.bit_count() == 1 and self.chart.period == 1:
                self.swings = swings = Swings(np.array(window)[-rounds // 2 :], n, swings)
                if self._has_seen_enough(swings, n):
                    break
        self.refuse_if_swinging()
        raise Unsettled(
            f"after {n:,} steps, the orbit in floats has not settled; to follow it further, "
            f"{RAISE_IT}"
        )

    def refuse_if_swinging(self) -> None:
        if self.swings and self.swings.swinging.any():
            raise self.swings.refusal(self.reduction)

    def _has_seen_enough(self, swings: Swings, steps: int) -> bool:
        if self.stops_at_a_period and swings.are_lasting and swings.periods():
            return True
        is_early = self.passages.is_affordable(int(steps / PATIENCE), 0, FLOAT_STEP)
        return swings.are_final and not is_early

    @cached_property
    def jacobian(self) -> Floats:
        require_within(self.reduction.size, MOST_VARIABLES, "variables")
        if not np.isfinite(jacobian := self.step.jacobian(self.settled[0])).all():
            raise Undecided(NOT_SMOOTH)
        return jacobian

    @cached_property
    def spectral_radius(self) -> float:
        return float(abs(np.linalg.eigvals(self.jacobian)).max())

    @cached_property
    def fixed(self) -> tuple[list[fmpq], Floats, Floats]:
        """The fixed point as fractions and as floats, and the Jacobian there."""
        (point, _), jacobian = self.settled, self.jacobian
        if (radius := self.spectral_radius) > 1 - LEAST_GAP:
            raise Undecided(f"where floats settle, the step has an eigenvalue of size {radius:.7g}")
        newton = Newton(self.chart.step, self.chart.products, jacobian)
        centre = newton.refined([to_rational(str(x)) for x in point], 192)
        point = np.array([*map(nearest_float, centre)])
        return centre, point, self.step.jacobian(point)

    def steps_to(self, distance: float, scales: Floats) -> int:
        """Count the steps until the orbit is within `distance` of the fixed point.

        A start that does not excite the slowest direction is faster than the spectral radius says.
        That rate serves only beyond what floats can see.
        """
        (_, fixed, _), (_, last) = self.fixed, self.settled
        point = self.first
        for n in range(self.head, last + 1, self.chart.period):
            away = max(float(np.linalg.norm((point - fixed) / scales)), 1e-15 / scales.min())
            if away <= distance:
                return n
            point = self.step(point)
        rounds = math.ceil(math.log(distance / away) / math.log(max(self.spectral_radius, 0.3)))
        return last + rounds * self.chart.period


def _lyapunov(matrix: Floats) -> Floats:
    """Sum P = Σ (Mᵀ)^k M^k by doubling, so that P − MᵀPM is the identity."""
    gram = np.eye(len(matrix))
    for _ in range(40):
        if not abs(matrix).max() > 1e-9:
            break
        gram, matrix = gram + matrix.T @ gram @ matrix, matrix @ matrix
    return (gram + gram.T) / 2


def rate_above(radius: float) -> fmpq:
    """Pick a short decimal about a fifth of the way from the spectral radius to 1."""
    scale = 10 ** math.ceil(1.3 - math.log10(1 - radius))
    return fmpq(math.ceil((radius + (1 - radius) / 5) * scale), scale)


def ellipsoid(orbit: FloatOrbit, cautious: bool) -> Ellipsoid:
    """Guess a certificate of contraction. A `cautious` one has a smaller box and more steps."""
    centre, point, jacobian = orbit.fixed
    rate, positive = rate_above(orbit.spectral_radius), point > 1e-45
    relative = np.where(positive, point, point[positive].min(initial=1))
    options = []
    # Entries of very different sizes are better measured relative to themselves.
    magnitudes = -np.log2(relative).round().astype(int).clip(None, 0)
    for exponents in np.zeros(len(point), int), magnitudes:
        scales = 0.5**exponents
        gram = _lyapunov(jacobian * scales / scales[:, None] / nearest_float(rate))
        options.append((np.nan_to_num(abs(gram).sum(1).max(), nan=np.inf), exponents, gram))
        if options[-1][0] < 1e7:
            break
    kappa_squared, exponents, gram = min(options, key=lambda option: option[0])
    if not kappa_squared < 1e13:
        raise Undecided("the step is too badly conditioned at its limit for floats to guess a norm")
    scales, sigma, probe = 0.5**exponents, nearest_float(rate) ** 2, 2.0**-24
    radii = abs(orbit.step.jacobian_radii(point, probe * scales)) * scales / scales[:, None] / probe
    slope = max(1.0, math.sqrt(radii.sum(0).max() * radii.sum(1).max()))
    width = min(probe * 2**10, sigma / (2 * kappa_squared * slope)) / (256 if cautious else 1.5)
    if not width > 2.0**-150:
        raise Undecided(NOT_SMOOTH)
    radius = math.ceil(-math.log2(width))
    near = 2.0**-radius * math.sqrt(sigma / kappa_squared)
    steps = int(orbit.steps_to(near / 2, scales) * (1.5 if cautious else 1.03))
    steps += 7 + orbit.chart.period
    passage = orbit.passages.cheapest(steps, int(-math.log2(near * scales.min())), cautious)
    factor = np.linalg.cholesky(gram).T * 2.0**SHAPE_BITS * math.sqrt(kappa_squared)
    shape = [[fmpz(int(x)) for x in row[k:]] for k, row in enumerate(factor.round())]
    return Ellipsoid(centre, exponents.tolist(), radius, shape, rate, passage)
