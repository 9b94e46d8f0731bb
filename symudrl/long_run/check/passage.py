"""How far, and in which arithmetic, a checker follows the orbit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flint import arb

from symudrl.long_run.check.reduction import Reduction, require_work
from symudrl.numbers.systems.arrays import MOST_LIMBS
from symudrl.runtime.budget import report_progress
from symudrl.runtime.precision import MAY_COMPILE

# The work of importing Numba and loading its loops.
MIDPOINTS_START = 1_200_000
# The bound on the midpoints' error usually costs under SPARE_BITS, and must leave LEAST_BITS.
SPARE_BITS, LEAST_BITS = 112, 70


@dataclass(frozen=True)
class Passage:
    """So many `steps` of the orbit. Balls lose some `bits` at each, and `midpoints` hardly any."""

    steps: int = 0
    bits: int = 64
    midpoints: bool = False

    @staticmethod
    def of_midpoints(steps: int, bits: int, cautious: bool = False) -> Passage | None:
        """Guess a passage that leaves so many bits, unless limbs cannot run or hold them."""
        if not MAY_COMPILE or (wanted := max(bits, LEAST_BITS)) + SPARE_BITS > 64 * MOST_LIMBS:
            return None
        spare = 4 * SPARE_BITS if cautious else SPARE_BITS
        return Passage(steps, min(wanted + spare, 64 * MOST_LIMBS), True)

    def work(self, reduction: Reduction) -> float:
        """Estimate the time that the passage takes, in products of short balls."""
        if not self.midpoints:
            return reduction.work(self.steps, self.bits)
        size, limbs = reduction.size, min(self.bits / 64, MOST_LIMBS)
        per_product = limbs**2 / 200 + size / 4000
        per_step = 400 + reduction.step.circuit.products * per_product + size**3 / 200_000
        return MIDPOINTS_START + self.steps * per_step

    def orbit(self, reduction: Reduction) -> Iterator[Sequence[arb]]:
        """Enclose the variables of iterate `reduction.start`, and of `steps` more."""
        require_work(self.work(reduction), self.steps)
        if not (self.midpoints and reduction.size):
            yield from reduction.orbit(self.steps, self.bits)
            return
        if not MAY_COMPILE:
            # A stored proof may ask for midpoints. Balls that allow for the worst loss do as well.
            loss = (reduction.start + self.steps) * reduction.worst_loss
            yield from reduction.orbit(self.steps, self.bits + math.ceil(loss))
            return
        # Only this needs Numba.
        from symudrl.long_run.check.midpoints import orbit

        for n, variables in zip(range(self.steps + 1), orbit(reduction, self.bits)):
            report_progress("following the orbit", n, self.steps)
            yield variables
