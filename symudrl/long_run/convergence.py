"""A checked proof that is kept for later questions."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from flint import arb, fmpq

from symudrl.errors import Refusal, Rejected, Undecided
from symudrl.long_run.check.checker import Proof, check
from symudrl.long_run.check.contraction import Contraction
from symudrl.long_run.check.cycle import Cycle
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import FollowedTail, Tail
from symudrl.long_run.flow import FlowBound, flow_bound
from symudrl.runtime.budget import meter, metered
from symudrl.runtime.precision import working_bits, working_precision

if TYPE_CHECKING:
    from symudrl.long_run.search.floats import Newton


BOX = Proof("box", 60)


@dataclass
class Convergence:
    """A proof of a limit or a cycle. If it is only a box, `obstacle` says why, within `budget`."""

    proof: Proof
    tail: Tail
    obstacle: str = ""
    budget: float = field(default_factory=lambda: meter().budget)
    _bits: int = 0
    _newton: Newton | None = None
    # Every entry of a table may ask for the same precision, in vain.
    _failures: dict[tuple[int, float, bool], str] = field(default_factory=dict)

    @cached_property
    def flow(self) -> FlowBound:
        """The flow bound, which is the trivial bound 0 where its premises fail."""
        try:
            return flow_bound(self.tail.problem)
        except Refusal:
            return FlowBound(fmpq(0), {})

    @cached_property
    def box(self) -> Convergence:
        """The invariant box, which says nothing of π_n's limit but may give values exactly."""
        return Convergence(BOX, check(self.tail.reduction, BOX))

    def sharpen(self, follow: bool = True) -> None:
        """Let the tail enclose its limit to the working precision.

        Unless `follow`, only as far as that needs no longer orbit.
        """
        bits, tail = working_bits(), self.tail
        if isinstance(tail, Cycle):
            bits, tail = bits + tail.spare_bits, tail.contraction
        if (given := self.proof.ellipsoid) and isinstance(tail, Contraction) and bits > self._bits:
            from symudrl.long_run.search.floats import Newton

            chart = tail.chart
            self._newton = self._newton or Newton.near(chart.step, chart.products, given.centre)
            centre = self._newton.refined(given.centre, bits)
            tail.recentre(centre)
            self.proof = replace(self.proof, ellipsoid=replace(given, centre=centre))
            self._bits = bits
        elif isinstance(tail, FollowedTail) and (follow or bits > self._bits):
            if not tail.width() < arb(2) ** (8 - bits):
                self._extend(tail, follow)
            self._bits = max(bits, self._bits)

    def _extend(self, tail: FollowedTail, follow: bool) -> None:
        from symudrl.long_run.search.proposals import further

        if (attempt := (working_bits(), meter().budget, follow)) not in self._failures:
            try:
                self.proof, self.tail = further(self.proof, tail, follow)
                return
            except (Refusal, Rejected) as failure:
                self._failures[attempt] = str(failure)
        if follow:
            raise Undecided(
                "π_n converges, but its limit is not enclosed so narrowly: "
                f"{self._failures[attempt]}. `accumulation` gives wider bounds"
            )


@working_precision(64)
def search(reduction: Reduction) -> Convergence:
    """Prove that the orbit converges or cycles, or else give a box that holds its late iterates."""
    from symudrl.long_run.search.proposals import prove_limit

    if reduction.problem.algorithm.buffer.substitute(reduction.problem.values) == 1:
        raise Undecided(
            "no long run is proved with a full buffer: its counts grow without bound, so each step "
            "moves the policy less and none contracts. Ask at a finite n, or let the buffer fade"
        )
    with suppress(Rejected):
        return Convergence(diagonal := Proof("diagonal"), check(reduction, diagonal))
    try:
        # Each method has the whole budget, and leaves the request its own.
        with metered():
            return Convergence(*prove_limit(reduction))
    except (Refusal, Rejected) as failure:
        return Convergence(BOX, check(reduction, BOX), str(failure))
