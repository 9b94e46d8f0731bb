"""The orbit repeats exactly, so it stays there, whether the point attracts or repels."""

from __future__ import annotations

from flint import arb, fmpq

from symudrl.errors import Rejected
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import Tail
from symudrl.models.commands import Triple


class Repetition(Tail):
    rate = fmpq(0)

    def __init__(self, reduction: Reduction, steps: int) -> None:
        super().__init__(reduction)
        reduction.require_time_for(steps + 1, 0)
        self.variables = reduction.entry(fmpq)
        for n in range(steps + 1):
            if (following := reduction.step(self.variables, fmpq)) == self.variables:
                self.steps = reduction.start + n + 1
                return
            self.variables = following
        raise Rejected(f"the orbit does not repeat within {steps} steps")

    def fractions(self) -> dict[Triple, list[fmpq]]:
        return self.reduction.policy(self.variables, fmpq)

    def policy(self) -> dict[Triple, list[arb]]:
        return self.reduction.policy([*map(arb, self.variables)], arb)
