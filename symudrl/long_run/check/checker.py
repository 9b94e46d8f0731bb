"""Check a proposed proof that the orbit converges or cycles. Nothing in it is trusted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import arb, fmpq

from symudrl.errors import Rejected
from symudrl.long_run.check.chart import Chart, Quotients
from symudrl.long_run.check.contraction import Contraction, Ellipsoid
from symudrl.long_run.check.cycle import Cycle
from symudrl.long_run.check.horizon_one import HorizonOne
from symudrl.long_run.check.induction import Diagonal, InvariantBox
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.skew import Face, Skew
from symudrl.long_run.check.tail import Tail
from symudrl.models.commands import Triple
from symudrl.runtime.precision import working_precision


@dataclass(frozen=True)
class Proof:
    """A method that `check` knows, with what it needs.

    Repetition and the box take `steps`. A contraction takes an ellipsoid, a skew contraction a face
    and a passage, and horizon 1 mixtures and a passage. `quotients` give the first two a `Chart`.
    A cycle takes an ellipsoid and a `period`.
    """

    method: str
    steps: int = 0
    ellipsoid: Ellipsoid | None = None
    face: Face | None = None
    mixtures: Sequence[Sequence[fmpq]] = ()
    passage: Passage = field(default_factory=Passage)
    quotients: Quotients | None = None
    period: int = 1


@working_precision(64)
def check(reduction: Reduction, proof: Proof) -> Tail:
    """Give what the proof shows. Raises Rejected if it shows nothing."""
    if proof.method == "repetition":
        return Repetition(reduction, proof.steps)
    if proof.method == "diagonal":
        return Diagonal(reduction)
    if proof.method == "box":
        return InvariantBox(reduction, proof.steps)
    if proof.method == "contraction" and proof.ellipsoid:
        return Contraction(Chart(reduction, proof.quotients), proof.ellipsoid)
    if proof.method == "cycle" and proof.ellipsoid:
        return Cycle(reduction, proof.ellipsoid, proof.period)
    if proof.method == "skew" and proof.face:
        return Skew(Chart(reduction, proof.quotients), proof.face, proof.passage)
    if proof.method == "horizon-1":
        return HorizonOne(reduction, proof.mixtures, proof.passage)
    raise Rejected("it names no method of proof")


class Repetition(Tail):
    """The orbit repeats exactly, so it stays there, whether the point attracts or repels."""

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
