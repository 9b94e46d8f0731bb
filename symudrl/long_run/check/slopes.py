"""The Jacobian of log F by log x, multiplied up over a stretch of steps in doubles.

Write ∂ for the gradient of a node's logarithm. The chain rule gives

    for Σ_k a_k·b_k:   ∂ = Σ_k w_k·(∂a_k + ∂b_k),   where w_k is the share of product k in the sum,
    for a/(a + b):     ∂ = w·(∂a − ∂b),             where w = b/(a + b),
    for a/b:           ∂ = ∂a − ∂b.

So a gate's ∂ is a sum over its *edges*, each a weight in [−1, 1] times an operand's ∂. A matrix is
sent along the edges with their signs, which lets errors cancel. Two vectors are sent along them
without signs, and bound what rounding does to the matrix. docs/proofs/long-orbits.md has the proof.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from symudrl.long_run.check.limb_step import LimbStep
from symudrl.long_run.circuit import Share, Sum
from symudrl.runtime.compiled import compiled

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

# One rounding changes a double by less than this share of itself.
UNIT = 2.0**-52
# This factor covers the roundings of an upper bound.
SLACK = 1 + 2.0**-20
# Without its sign no weight counts for less, so those below UNIT times this can be left out.
LEAST_WEIGHT = 2.0**-12
# Smaller entries of a matrix become zero, so that hardly anything underflows.
TINY = 2.0**-100
# So many columns of the matrix go through the circuit together.
COLUMNS = 128
# A weight is a quotient of mantissas times 2^-k, for a k ≥ −3. The last entry serves all larger k.
POWERS = 2.0 ** -np.arange(-3, 72)


class Slopes:
    """The edges of the gates, in order. Edge (x, a, b, c, s) leaves x with the weight s·a·b/c."""

    def __init__(self, step: LimbStep) -> None:
        self._step, self.size, one = step, step.size, step.size
        # The row `one` holds 1. A node moves if it depends on a variable, and only those get edges.
        is_moving = np.arange(len(step.table)) < step.size
        parts = [np.zeros((6, 0), np.int64)]
        for kind, nodes, left, right, starts, _ in step.levels:
            gate = nodes.repeat(np.diff(starts, append=len(left)))
            factors = {Sum: (left, right, gate), Share: (right, gate, left)}.get(kind, [one] * 3)
            for operand, sign in (left, 1), (right, 1 if kind is Sum else -1):
                edges = np.array(np.broadcast_arrays(gate, operand, *factors, sign))
                parts.append(edges[:, is_moving[operand]])
                is_moving[parts[-1][0]] = True
        edges = np.hstack(parts)
        edges = edges[:, edges[0].argsort(kind="stable")]
        self._starts = edges[0].searchsorted(np.arange(step.first_gate, len(step.table) + 1))
        self._edges = edges[1:].T.copy()
        self._nodes = _aligned_zeros(len(step.table), COLUMNS)
        # A path through the step meets so many roundings, with those of its weights.
        self.roundings = 1 + sum(2 * level.longest + 6 for level in step.levels)

    def identity(self) -> Doubles:
        """Return the identity matrix, with zeros to its right that fill a group of columns."""
        return np.eye(self.size, self.size + -self.size % COLUMNS)

    def apply(self, matrix: Doubles, bounds: Doubles) -> None:
        """Multiply by the Jacobian at the point that the step last saw, in place.

        The matrix comes from `identity`. The two columns of `bounds` are multiplied without signs.
        """
        step, outputs = self._step, np.frombuffer(self._step.outputs, np.int64)
        if matrix.shape[1] % COLUMNS or (len(matrix), *bounds.shape) != (step.size, step.size, 2):
            raise ValueError("the arrays do not fit together")
        starts, operands, weights = _weigh(
            step.table.words, self._starts, self._edges, outputs, bounds
        )
        _propagate(starts, operands, weights, outputs, self._nodes, matrix)


def _aligned_zeros(rows: int, columns: int) -> Doubles:
    """Start the array at a line of the processor's cache, which speeds up `_propagate`."""
    room = np.zeros(rows * columns + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * columns].reshape(rows, columns)


@compiled
def _weigh(
    words: NDArray[np.uint64], starts: Integers, edges: Integers, outputs: Integers, bounds: Doubles
) -> tuple[Integers, Integers, Doubles]:
    """Send the bounds along the edges, and list those that matter, in fours for each gate."""
    size, gates = len(outputs), len(starts) - 1
    mantissas, exponents = words[:, 1] * 2.0**-64, words[:, 0].astype(np.int64)
    sizes, ends = np.zeros((len(words), 2)), np.zeros(gates + 1, np.int64)
    # An edge that only fills a four leaves the constant 1, with the weight 0.
    operands, weights = np.full(len(edges) + 3 * gates, size), np.zeros(len(edges) + 3 * gates)
    for k in range(size):
        sizes[k, 0], sizes[k, 1] = bounds[k, 0], bounds[k, 1]
    kept = 0
    for gate in range(gates):
        first = second = 0.0
        for k in range(starts[gate], starts[gate + 1]):
            operand, a, b, c = edges[k, 0], edges[k, 1], edges[k, 2], edges[k, 3]
            power = min(exponents[c] - exponents[a] - exponents[b] + 3, len(POWERS) - 1)
            weight = mantissas[a] * mantissas[b] / mantissas[c] * POWERS[power]
            first += max(weight, LEAST_WEIGHT) * sizes[operand, 0]
            second += max(weight, LEAST_WEIGHT) * sizes[operand, 1]
            if weight >= UNIT * LEAST_WEIGHT / 2:
                operands[kept], weights[kept] = operand, edges[k, 4] * weight
                kept += 1
        node = len(words) - gates + gate
        sizes[node, 0], sizes[node, 1] = first * SLACK, second * SLACK
        ends[gate + 1] = kept = kept + -kept % 4
    for k in range(size):
        bounds[k, 0], bounds[k, 1] = sizes[outputs[k], 0], sizes[outputs[k], 1]
    return ends, operands, weights


@compiled
def _propagate(
    starts: Integers,
    operands: Integers,
    weights: Doubles,
    outputs: Integers,
    nodes: Doubles,
    matrix: Doubles,
) -> None:
    """Send the rows of the matrix along the edges, and replace them by those of the outputs."""
    size, gates = len(outputs), len(starts) - 1
    for offset in range(0, matrix.shape[1], COLUMNS):
        for k in range(size):
            row = matrix[k, offset:]
            for j in range(COLUMNS):
                nodes[k, j] = row[j]
        for gate in range(gates):
            total = nodes[len(nodes) - gates + gate]
            for j in range(COLUMNS):
                total[j] = 0
            for k in range(starts[gate], starts[gate + 1], 4):
                p, q, r, s = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
                a, b = nodes[operands[k]], nodes[operands[k + 1]]
                c, d = nodes[operands[k + 2]], nodes[operands[k + 3]]
                for j in range(COLUMNS):
                    total[j] += (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
        for k in range(size):
            row, image = matrix[k, offset:], nodes[outputs[k]]
            for j in range(COLUMNS):
                row[j] = 0 if abs(image[j]) < TINY else image[j]
