"""How far, and in which arithmetic, a checker follows the orbit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from flint import arb

from symudrl.long_run.check.reduction import Reduction, require_work


@dataclass(frozen=True)
class Passage:
    """So many `steps` of the orbit. Balls lose some `bits` at each, and `midpoints` lose none."""

    steps: int = 0
    bits: int = 64
    midpoints: bool = False

    def work(self, reduction: Reduction) -> float:
        work = reduction.work(self.steps, self.bits)
        if self.midpoints:
            # A Jacobian and three products of matrices, in doubles.
            products = reduction.step.circuit.products
            work += self.steps * (1500 + products // 2 + reduction.size**3 // 4000)
        return work

    def orbit(self, reduction: Reduction) -> Iterator[list[arb]]:
        """Enclose the variables of iterate `reduction.start`, and of `steps` more."""
        require_work(self.work(reduction), self.steps)
        if not (self.midpoints and reduction.size):
            return reduction.orbit(self.steps, self.bits)
        # Only this needs NumPy.
        from symudrl.long_run.check.midpoints import orbit

        return orbit(reduction, self.steps, self.bits)
