"""The orbit falls onto a cycle: the step composed k times contracts, and its limit has k images.

The iterates π_n with n ≡ j mod k are *phase* j. docs/proofs/long-run.md has the proof.
"""

from __future__ import annotations

from functools import reduce

from flint import arb, fmpq

from symudrl.errors import Rejected
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.contraction import Contraction, Ellipsoid
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import Tail
from symudrl.models.commands import Triple
from symudrl.numbers.systems.balls import endpoints
from symudrl.runtime.precision import working_bits, working_precision

BallPolicy = dict[Triple, list[arb]]


class Cycle(Tail):
    """Each phase has a limit, with no shorter period. So π_n has none, and there is no `rate`."""

    rate = None

    def __init__(self, reduction: Reduction, given: Ellipsoid, period: int) -> None:
        super().__init__(reduction)
        if period < 2:
            raise Rejected(f"a cycle has a period of at least 2, not {period}")
        self.contraction = Contraction(Chart(reduction, period=period), given)
        self.period, self.steps = period, self.contraction.steps
        # About so many bits are lost on the way round.
        lost = int(period * self.problem.algorithm.bits_lost)
        self.spare_bits = self.contraction.precision + lost
        # The phases are kept beside the precision and the centre for which they were enclosed.
        self._phases: tuple[object, list[BallPolicy]] = None, []
        first, *others = self.phases()
        for j, other in enumerate(others, 1):
            if not any(p < q or p > q for x in first for p, q in zip(first[x], other[x])):
                raise Rejected(f"phases 0 and {j} are not told apart, so the period may be smaller")

    def phases(self) -> list[BallPolicy]:
        """Enclose the limit of each phase, by choice, on the commands that can occur."""
        if self._phases[0] != (key := (working_bits(), self.contraction.centre)):
            with working_precision(working_bits() + self.spare_bits):
                points = [self.contraction.coordinates()]
                while len(points) < self.period:
                    points.append(self.reduction.step(points[-1], arb))
                self._phases = key, [self.reduction.policy(x, arb) for x in points]
        return self._phases[1]

    def policy(self) -> BallPolicy:
        phases = self.phases()
        return {
            x: [reduce(arb.union, entry) for entry in zip(*(phase[x] for phase in phases))]
            for x in phases[0]
        }

    def objective(self) -> tuple[fmpq, fmpq]:
        ends = [end for x in self.phases() for end in endpoints(self._value(x), working_bits())]
        return min(ends), max(ends)
