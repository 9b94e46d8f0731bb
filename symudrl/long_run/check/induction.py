"""Two proofs that confine each late π_n to a box, over which backward induction gives the values.

An invariant box starts as [0, 1] in every variable. Each gate is monotone, so two corners give the
next box: x ↦ (1 + x)/4 takes [0, 1] to [1/4, 1/2]. Without ε, diagonal segments give the step
π · Q / V, which tends to the best actions in its support. docs/proofs/long-run.md proves both.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import reduce
from itertools import islice

from flint import arb, fmpq

from symudrl.errors import Rejected, TooLarge, Undecided
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import InducedTail, ValueTables
from symudrl.long_run.circuit import Circuit, Share, Sum, Variable
from symudrl.long_run.problem import Limits
from symudrl.models.commands import Triple
from symudrl.numbers.systems.balls import endpoints
from symudrl.runtime.budget import meter
from symudrl.runtime.precision import working_bits, working_precision

BITS = 48


def _corners(circuit: Circuit, lows: list[fmpq], highs: list[fmpq]) -> tuple[list[arb], list[arb]]:
    """Enclose a lower bound and an upper bound of each node, for all variables in the box.

    An upper bound that is not finite stands for none.
    """
    low, high = ([*map(arb, x), *[arb(0)] * (len(circuit.nodes) - len(x))] for x in (lows, highs))
    for node, constant in circuit.constants.items():
        low[node] = high[node] = arb(constant)
    for node, gate in circuit.gates:
        for corner, opposite in (low, high), (high, low):
            if isinstance(gate, Sum):
                corner[node] = sum((corner[a] * corner[b] for a, b in zip(*gate)), arb(0))
            else:
                top, other = corner[gate[0]], opposite[gate[1]]
                corner[node] = top / (top + other if isinstance(gate, Share) else other)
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
        # The counts in a buffer may exceed 1, so the unit box does not hold them.
        for _ in range(0 if self.problem.algorithm.has_buffer else steps):
            before, self.steps = (self._lows, self._highs), self.steps + 1
            with working_precision(2 * BITS):
                self._lows, self._highs = self._narrowed()
            if (self._lows, self._highs) == before:
                break

    def _narrowed(self) -> tuple[list[fmpq], list[fmpq]]:
        step = self.reduction.step
        low, high = _corners(step.circuit, self._lows, self._highs)

        def end(node: int, corner: list[arb], side: int) -> fmpq:
            exact = step.circuit.constants.get(node)
            return endpoints(corner[node], BITS)[side] if exact is None else exact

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


class Diagonal(InducedTail):
    rate: fmpq

    def __init__(self, reduction: Reduction) -> None:
        super().__init__(reduction)
        problem, self.steps = self.problem, reduction.start
        algorithm, fallback = problem.algorithm, reduction.step.circuit.fallback
        is_plain = not (algorithm.failed_premise or problem.epsilon)
        if algorithm.segments.name != "diagonal" or not is_plain:
            raise Rejected("this is not eUDRL's diagonal recursion without ε")
        self._supports = {
            command: [k for k, label in enumerate(row) if label != 0]
            for command, row in reduction.labels.items()
            if command not in fallback
        }
        (values, by_choice), _ = self.values(problem.starts)
        self._best = {
            x: [k for k in support if by_choice[x][k] == values[x]]
            for x, support in self._supports.items()
        }
        # At each command that learns, the best Q and the next one in the support.
        self._margins = [
            (values[x], max((q for k in support if (q := by_choice[x][k]) != values[x]), default=0))
            for x, support in self._supports.items()
        ]
        self.rate = max((second / best for best, second in self._margins), default=fmpq(0))
        # Where best choices are one variable, they share the limit equally.
        self.ties = {
            x for x, best in self._best.items() if len({reduction.labels[x][k] for k in best}) > 1
        }
        self._settled: dict[Triple, list[arb]] = {}
        self._settled_bits = 0
        # Why a precision was out of reach within a budget.
        self._failures: dict[tuple[int, float], str] = {}

    def limits(self, command: Triple) -> Limits:
        uniform = self.problem.uniform(command[0])
        if (support := self._supports.get(command)) is None:
            return uniform, uniform
        return [fmpq(0)] * len(uniform), [fmpq(int(k in support)) for k in range(len(uniform))]

    def values(self, triples: Iterable[Triple]) -> tuple[ValueTables, ValueTables]:
        best = self.problem.extreme_values(triples, self.limits, True)
        return best, best

    def fractions(self) -> dict[Triple, list[fmpq]]:
        """Give the limit of π_n, except at the `ties`, where this is an even split."""
        limit = {x: self.problem.uniform(x[0]) for x in self.problem.commands}
        for command, best in self._best.items():
            limit[command] = [fmpq(int(k in best), len(best)) for k in range(len(limit[command]))]
        return limit

    def policy(self) -> dict[Triple, list[arb]]:
        """Enclose the limit. A tied choice may be anything in [0, 1] until `settle` has run."""
        return {
            command: self._settled.get(command)
            or [arb(0.5, 0.5) if p and command in self.ties else arb(p) for p in row]
            for command, row in self.fractions().items()
        }

    def settle(self, commands: Collection[Triple]) -> None:
        """Follow the orbit until what is left of it cannot move the ties at these commands."""
        if (wanted := working_bits()) <= self._settled_bits or self.ties.isdisjoint(commands):
            return
        steps, loss = 32, (2 * self.problem.task.horizon).bit_length()
        while (attempt := (wanted, meter().budget)) not in self._failures:
            bits = wanted + 64 + (steps + self.reduction.start) * loss
            try:
                for variables in islice(self.reduction.orbit(steps, bits), 1, None):
                    if self._settles(self.reduction.policy(variables, arb), wanted):
                        return
            except TooLarge as error:
                self._failures[attempt] = str(error)
            steps *= 4
        raise Undecided(
            "π_n converges, but its split between tied actions settles too slowly: "
            f"{self._failures[attempt]}"
        )

    def _settles(self, policy: dict[Triple, list[arb]], bits: int) -> bool:
        masses = {x: sum((policy[x][k] for k in best), arb(0)) for x, best in self._best.items()}
        odds = (
            sum((policy[x][k] for k in support if k not in self._best[x]), arb(0)) / masses[x]
            for x, support in self._supports.items()
        )
        gap = self.problem.task.horizon * reduce(arb.max, odds).upper()
        least = min(best for best, _ in self._margins)
        if not gap < arb(least) * arb(2) ** -bits:
            return False
        rate = max((second / (best - gap)).upper() for best, second in self._margins)
        if not (rate < 1 and (drift := gap / (least * (1 - rate))) < arb(2) ** -bits):
            return False
        factor = (1 - drift).union(1 / (1 - drift))
        self._settled_bits = bits
        self._settled = {
            x: [
                p / masses[x] * factor if k in self._best[x] else arb(0)
                for k, p in enumerate(policy[x])
            ]
            for x in self.ties
        }
        return True
