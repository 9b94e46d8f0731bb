"""A box that holds every late iterate. Each gate is monotone, so two corners give the next."""

from __future__ import annotations

from flint import arb, fmpq

from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import InducedTail
from symudrl.long_run.circuit import Circuit, Variable
from symudrl.long_run.problem import Limits
from symudrl.long_run.recorder import Share, Sum
from symudrl.models.commands import Triple
from symudrl.numbers.systems.balls import endpoints
from symudrl.runtime.precision import working_precision

BITS = 48


def _corners(circuit: Circuit, lows: list[fmpq], highs: list[fmpq]) -> tuple[list[arb], list[arb]]:
    """For each node, a ball around a lower bound and one around an upper bound in the box.

    An upper bound that is not finite stands for none.
    """
    low, high = ([*map(arb, x), *[arb(0)] * (circuit.size - len(x))] for x in (lows, highs))
    for node, constant in circuit.constants.items():
        low[node] = high[node] = arb(constant)
    for node, gate in circuit.gates:
        for own, others in (low, high), (high, low):
            if isinstance(gate, Sum):
                own[node] = sum((own[a] * own[b] for a, b in zip(*gate)), arb(0))
            else:
                top, other = own[gate[0]], others[gate[1]]
                own[node] = top / (top + other if isinstance(gate, Share) else other)
        if not low[node].is_finite():
            low[node] = arb(0)
        if isinstance(gate, Share) and not high[node].is_finite():
            high[node] = arb(1)
    return low, high


class InvariantBox(InducedTail):
    rate = None

    def __init__(self, reduction: Reduction, steps: int) -> None:
        super().__init__(reduction)
        reduction.require_time_for(2 * steps, 0)
        self._lows, self._highs = [fmpq(0)] * reduction.size, [fmpq(1)] * reduction.size
        self.steps = reduction.start
        for _ in range(steps):
            before, self.steps = (self._lows, self._highs), self.steps + 1
            with working_precision(2 * BITS):
                self._lows, self._highs = self._narrowed()
            if (self._lows, self._highs) == before:
                break

    def _narrowed(self) -> tuple[list[fmpq], list[fmpq]]:
        step = self.reduction.step
        low, high = _corners(step.circuit, self._lows, self._highs)

        def end(output: int | fmpq, own: list[arb], side: int) -> fmpq:
            return endpoints(own[output], BITS)[side] if isinstance(output, int) else output

        return (
            [max(old, end(x, low, 0)) for old, x in zip(self._lows, step.outputs)],
            [min(old, end(x, high, 1)) for old, x in zip(self._highs, step.outputs)],
        )

    def limits(self, command: Triple) -> Limits:
        if (row := self.reduction.labels.get(command)) is None:
            floors = [self.problem.epsilon * p for p in self.problem.uniform(command[0])]
            return floors, [fmpq(1)] * len(floors)
        lows, highs = (
            [ends[x.number] if isinstance(x, Variable) else x for x in row]
            for ends in (self._lows, self._highs)
        )
        return lows, highs

    def policy(self) -> dict[Triple, list[arb]]:
        return {
            command: [arb(low).union(arb(high)) for low, high in zip(*self.limits(command))]
            for command in self.problem.commands
        }
