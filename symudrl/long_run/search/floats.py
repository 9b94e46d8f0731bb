"""Estimates in floats: the step F, its derivatives, a fixed point, and the cost of an orbit."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from symudrl.errors import Undecided
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.reduction import MOST_WORK, Reduction, require_work, work_of_balls
from symudrl.long_run.circuit import RationalMap, Share, Sum
from symudrl.long_run.levels import levels
from symudrl.numbers.floats import nearest_float
from symudrl.numbers.systems.balls import endpoints
from symudrl.runtime.budget import meter
from symudrl.runtime.precision import working_precision

COLUMNS = 32
# The work of a step in floats, in products of short balls.
FLOAT_STEP = 1200

Floats = NDArray[np.float64]


class FloatMap:
    """A map and its Jacobian in floats, with no bound on their errors."""

    def __init__(self, step: RationalMap) -> None:
        circuit, self._outputs = step.circuit, np.array(step.outputs)
        self._blank = np.zeros(len(circuit.nodes))
        self._blank[[*circuit.constants]] = [*map(nearest_float, circuit.constants.values())]
        self._levels = [*levels(circuit.gates)]

    def _nodes(self, point: Floats) -> Floats:
        nodes = self._blank.copy()
        nodes[: len(point)] = point
        for kind, gates, left, right, starts, _ in self._levels:
            x, y = nodes[left], nodes[right]
            if kind is Sum:
                nodes[gates] = np.add.reduceat(x * y, starts)
            else:
                nodes[gates] = x / (x + y if kind is Share else y)
        return nodes

    def __call__(self, point: Floats) -> Floats:
        return np.take(self._nodes(point), self._outputs)

    def _slopes(self, point: Floats, sign: int, divisors: Floats | None = None) -> Floats:
        """Compute the Jacobian if `sign` is −1. With +1, every term counts by its size.

        `divisors` gives other values to the nodes within denominators.
        """
        nodes, size = self._nodes(point), len(point)
        below, partials = nodes if divisors is None else divisors, []
        for kind, _, left, right, *_ in self._levels:
            x, y = nodes[left], nodes[right]
            if kind is not Sum:
                bottom = below[right] + (below[left] if kind is Share else 0)
                x, y = sign * x / bottom / bottom, y / bottom / bottom
            partials.append((y[:, None], x[:, None]))
        jacobian = np.empty((size, size))
        for first in range(0, size, COLUMNS):
            columns = np.arange(first, min(size, first + COLUMNS))
            slopes = np.zeros((len(nodes), len(columns)))
            slopes[columns, columns - first] = 1
            for level, (by_left, by_right) in zip(self._levels, partials):
                terms = slopes[level.left] * by_left + slopes[level.right] * by_right
                slopes[level.nodes] = np.add.reduceat(terms, level.starts)
            jacobian[:, columns] = slopes[self._outputs]
        return jacobian

    def jacobian(self, point: Floats) -> Floats:
        return self._slopes(point, -1)

    def jacobian_radii(self, point: Floats, widths: Floats) -> Floats:
        """Estimate the radii that balls give to the Jacobian on a small box."""
        before, after = self._nodes(point), self._nodes(point + widths)
        least = np.minimum(before, after) ** 2 / np.maximum(before, after)
        return self._slopes(point + widths, 1, np.nan_to_num(least)) - self._slopes(point, 1)


class Newton:
    """Newton's method with residuals in balls and one Jacobian in floats: ten digits a round.

    The budget counts a step as so many `products` of balls.
    """

    def __init__(self, step: RationalMap, products: float, jacobian: Floats) -> None:
        self._step, self._products = step, products
        self._inverse = np.linalg.inv(np.eye(len(jacobian)) - jacobian)

    @staticmethod
    def near(step: RationalMap, products: float, centre: Sequence[fmpq]) -> Newton:
        point = np.array([*map(nearest_float, centre)])
        return Newton(step, products, FloatMap(step).jacobian(point))

    def refined(self, centre: Sequence[fmpq], bits: int) -> list[fmpq]:
        require_work(work_of_balls((rounds := bits // 20) * self._products, bits), rounds)
        with working_precision(bits + 32):
            point, last = [arb(x).mid() for x in centre], arb(1)
            while True:
                misses = [(y - x).mid() for x, y in zip(point, self._step(point, arb))]
                size = max(map(abs, misses)).mid()
                if size < arb(2) ** -bits or not size < last * 0.9:
                    return [max(fmpq(0), endpoints(x, bits + 32)[0]) for x in point]
                moves = self._inverse @ np.array([float(x / size) for x in misses])
                point, last = [(x + size * float(d)).mid() for x, d in zip(point, moves)], size


class Unsettled(Undecided):
    """The orbit moves too slowly for any method that follows it."""


class Passages:
    """Guesses of the cheapest way to follow the orbit so far and so closely."""

    def __init__(self, reduction: Reduction) -> None:
        self.reduction = reduction

    @cached_property
    def _loss(self) -> float:
        """The bits that a step of balls loses, as measured on the first few steps."""
        balls = deque(self.reduction.orbit(24, 512 + 16 * self.reduction.start), maxlen=17)
        before, after = (min(map(arb.rel_accuracy_bits, balls[k]), default=0) for k in (0, -1))
        return min(max(0.1, (before - after) / 16) * 1.12, self.reduction.worst_loss)

    def of_balls(self, steps: int, bits: int, cautious: bool) -> Passage:
        loss = self.reduction.worst_loss if cautious else self._loss
        return Passage(steps, int((steps + self.reduction.start) * loss) + bits + 64)

    def cheapest(self, steps: int, bits: int, cautious: bool = False) -> Passage:
        """Choose balls or midpoints. Caution prefers balls, for which no orbit is too unstable."""
        balls = self.of_balls(steps, bits, cautious)
        midpoints = Passage.of_midpoints(steps, bits, cautious)
        if not midpoints or (cautious and _is_within_budget(balls.work(self.reduction))):
            return balls
        return min(balls, midpoints, key=lambda passage: passage.work(self.reduction))

    def is_affordable(self, steps: int, bits: int, guess_per_step: float = 0) -> bool:
        """Tell whether the budget allows the passage, with the work of a guess that goes as far."""
        work = self.cheapest(steps, bits).work(self.reduction)
        return _is_within_budget(work + steps * guess_per_step)


def _is_within_budget(work: float) -> bool:
    return work <= MOST_WORK * meter().budget
