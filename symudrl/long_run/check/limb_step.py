"""The recorded step in limbs, on one table that holds every node."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from flint import arb, fmpq

from symudrl.long_run.circuit import RationalMap, Share, Sum
from symudrl.long_run.levels import Level, levels
from symudrl.numbers.systems.arrays import OutOfRange
from symudrl.numbers.systems.limb_loops import MOST_EXPONENT
from symudrl.numbers.systems.limbs import Limbs
from symudrl.numbers.systems.patterns import FixedIndices, Pattern, packed


class LimbStep:
    """The table has the variables, the number 1, the other constants, and then level after level.

    If no variable's logarithm is off by more than t, and no operation's either, then no node's is
    off by more than `roundings`·t. The `levels` and the `outputs` name nodes by their rows.
    """

    def __init__(self, step: RationalMap, limbs: int) -> None:
        circuit, grouped = step.circuit, [*levels(step.circuit.gates)]
        constants = Limbs(limbs).rounded([fmpq(1), *circuit.constants.values()])
        self.size, self.first_gate = circuit.variables, circuit.variables + len(constants)
        rows = np.arange(len(circuit.nodes))
        order = [*circuit.constants, *(node for level in grouped for node in level.nodes)]
        rows[order] = self.size + 1 + np.arange(len(order))
        self.levels = [
            x._replace(nodes=rows[x.nodes], left=rows[x.left], right=rows[x.right]) for x in grouped
        ]
        self.outputs = array("q", rows[step.outputs].tolist())
        self.table = constants.blank(self.first_gate + len(circuit.gates))
        self.table.words[self.size : self.first_gate] = constants.words
        # Levels of sums that follow each other are one product, whose rows read earlier rows.
        # A level of quotients stays alone.
        runs = groupby(self.levels, lambda level: None if level.kind is Sum else level.nodes[0])
        self._parts = [self._part([*run]) for _, run in runs]
        roundings = np.ones(len(self.table))
        for kind, nodes, left, right, starts, longest in self.levels:
            worst = np.maximum.reduceat(roundings[left] + roundings[right], starts)
            roundings[nodes] = (2 * worst if kind is Share else worst) + longest + 2
        self.roundings = max(2.0, float(roundings.max()))

    def _part(self, run: Sequence[Level]) -> tuple[type, Limbs, Pattern]:
        """Return the gates' kind, their rows, and a sparse matrix weighted by the left operands."""
        sizes = [k for x in run for k in np.diff(x.starts, append=len(x.left)).tolist()]
        left = FixedIndices(k for level in run for k in level.left.tolist())
        right = FixedIndices(k for level in run for k in level.right.tolist())
        rows = self.table.words[run[0].nodes[0] : run[-1].nodes[-1] + 1]
        return run[0].kind, Limbs(self.table.limbs, rows), Pattern(sizes, right, left)

    def rounded(self, balls: Sequence[arb]) -> Limbs:
        """Round the midpoints of positive balls to the table's precision."""
        mantissas, exponents = zip(*(x.mid().man_exp() for x in balls))
        if max(map(abs, exponents)) > MOST_EXPONENT // 2:
            raise OutOfRange
        point = self.table.rounded([*map(fmpq, mantissas)])
        point.exponents[:] += [*map(int, exponents)]
        return point

    def __call__(self, point: Limbs) -> Limbs:
        """Fill the table at this point, and return the point's image."""
        table = self.table
        table.words[: self.size], table.words[self.first_gate :] = point.words, 0
        for kind, nodes, pattern in self._parts:
            if kind is Sum:
                nodes.add_product(0, pattern, table, table, 1)
            else:
                top, other = (table.take(packed(x)) for x in (pattern.weights, pattern.columns))
                bottom = top.plus(other) if kind is Share else other
                nodes.words[:] = top.times(bottom.inverses()).words
        return table.take(self.outputs)
