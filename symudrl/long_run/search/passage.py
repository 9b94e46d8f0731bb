"""Guess the cheapest way to follow the orbit so far and so closely."""

from __future__ import annotations

from collections import deque
from functools import cached_property

from flint import arb

from symudrl.errors import Undecided
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.reduction import MOST_WORK, Reduction
from symudrl.runtime.budget import meter

# What midpoints may lose on the way. Up to here, a step costs about the same at any precision.
SPARE_BITS = 400


class Unsettled(Undecided):
    """The orbit moves too slowly for any method that follows it."""


class Passages:
    def __init__(self, reduction: Reduction) -> None:
        self.reduction = reduction
        self._worst_loss = reduction.problem.algorithm.bits_lost + 0.2

    @cached_property
    def _loss(self) -> float:
        """The bits that a step of balls loses, over the first few."""
        balls = deque(self.reduction.orbit(24, 512 + 16 * self.reduction.start), maxlen=17)
        before, after = (min(map(arb.rel_accuracy_bits, balls[k]), default=0) for k in (0, -1))
        return min(max(0.1, (before - after) / 16) * 1.12, self._worst_loss)

    def of_balls(self, steps: int, bits: int, cautious: bool) -> Passage:
        loss = self._worst_loss if cautious else self._loss
        return Passage(steps, int((steps + self.reduction.start) * loss) + bits + 64)

    def cheapest(self, steps: int, bits: int, cautious: bool = False) -> Passage:
        """With caution it is balls, if they can be had: no orbit is too unstable for them."""
        balls = self.of_balls(steps, bits, cautious)
        midpoints = Passage(steps, bits + SPARE_BITS * (2 if cautious else 1), True)
        if cautious and self._is_within_budget(balls):
            return balls
        return min(balls, midpoints, key=lambda passage: passage.work(self.reduction))

    def _is_within_budget(self, passage: Passage) -> bool:
        return passage.work(self.reduction) <= MOST_WORK * meter().budget

    def is_affordable(self, steps: int, bits: int) -> bool:
        return self._is_within_budget(self.cheapest(steps, bits))
