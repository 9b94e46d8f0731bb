"""The step, recorded with its inputs as functions of the parameter, and run on Taylor models.

A piece of the parameter's range is α = centre + radius · t. Each number is w^order times a Taylor
model in t, for a polynomial w that may vanish there. With w = α, the quotient α/(α + α²) has the
order 0 and the model of 1/(1 + α), so nothing is divided by a model that holds zero.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_poly

from symudrl.long_run.circuit import (
    NOTHING,
    Circuit,
    Division,
    Gate,
    RationalMap,
    Recorder,
    Share,
    Sum,
    map_to,
)
from symudrl.long_run.levels import Level, levels
from symudrl.long_run.tubes.cancelling import cancelled
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.polynomials import dense
from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.taylor import Indices, Models
from symudrl.runtime.budget import require_within
from symudrl.runtime.caches import Cache

Orders = tuple[int, ...]

# Coefficients that are multiplied in one go, and that all the nodes may hold.
AT_ONCE = 200_000
MOST_COEFFICIENTS = 40_000_000
HIGHEST_ORDER = 2**60
MOST_LAYOUTS = 256
DEGREE = 7


class Disc:
    """The piece α = centre + radius · t. `factor` is the polynomial w whose powers are kept apart.

    `work` counts what has been computed on it, in units of about a nanosecond.
    """

    def __init__(self, centre: fmpq, radius: fmpq, factor: fmpq_poly | None = None) -> None:
        self.centre, self.radius, self.factor = centre, radius, factor
        self.length, self.work = DEGREE + 1 if radius else 1, 0.0
        self._alpha = fmpq_poly([centre, radius])
        self._inputs: dict[tuple[RationalFunction, ...], tuple[tuple[int, ...], Models]] = {}
        self.w = Models.rounded([(factor or fmpq_poly([1]))(self._alpha)], self.length)

    def place(self, alpha: fmpq) -> fmpq:
        """Give the t at which the parameter is `alpha`."""
        return (alpha - self.centre) / self.radius if self.radius else fmpq(0)

    def _split(self, function: RationalFunction) -> tuple[int, fmpq_poly, fmpq_poly]:
        """Write a function as w^order · top / bottom, with two polynomials in t."""
        top, bottom = (fmpq_poly(dense(x)) for x in (function.numerator, function.denominator))
        order = 0
        while self.factor and top and not top % self.factor:
            order, top = order + 1, top // self.factor
        while self.factor and not bottom % self.factor:
            order, bottom = order - 1, bottom // self.factor
        return order, top(self._alpha), bottom(self._alpha)

    def leading_term(self, function: RationalFunction) -> tuple[int, fmpq]:
        """Write a function as w^order times u, and give the order and u at the centre."""
        order, top, bottom = self._split(function)
        return order, top[0] / bottom[0]

    def inputs(self, functions: Sequence[RationalFunction]) -> tuple[tuple[int, ...], Models]:
        """Write each function as w^order times a model, and give the orders and the models."""
        if (key := tuple(functions)) not in self._inputs:
            orders, tops, bottoms = [], [], []
            for order, top, bottom in map(self._split, functions):
                if not bottom[0]:
                    raise Imprecise
                orders.append(order)
                tops.append(top / bottom[0])
                bottoms.append(bottom / bottom[0])
            models = Models.rounded(tops, self.length)
            if any(bottom.degree() for bottom in bottoms):
                models *= Models.rounded(bottoms, self.length).reciprocals()
            self._inputs[key] = tuple(orders), models
        return self._inputs[key]


class FunctionRecorder(Recorder):
    """A recorder whose inputs are functions. Only equal functions share a node."""

    is_exact = False

    def __init__(self, values: Values, variables: int) -> None:
        super().__init__(values, variables)
        self.variables, self.inputs = variables, {ONE: self.one}

    def embed(self, function: RationalFunction) -> int:
        if function.is_zero():
            return NOTHING
        if function not in self.inputs:
            self.inputs[function] = len(self.nodes)
            self.nodes.append(None)
        return self.inputs[function]


class Layout(NamedTuple):
    """The gates for given orders of the variables and inputs: sums, and divisions of 1.

    The first nodes are the variables, the inputs and w.
    """

    size: int
    gates: list[Gate]
    levels: list[Level]
    outputs: Indices
    orders: Orders


class TaylorCircuit:
    """The circuit for some recorded nodes, none of them zero, as a map on Taylor models."""

    def __init__(self, recorder: FunctionRecorder, outputs: Sequence[int]) -> None:
        circuit = Circuit(recorder.nodes, recorder.variables, [recorder.one, *outputs])
        numbers = circuit.numbers
        inputs = {numbers[node]: f for f, node in recorder.inputs.items() if node in numbers}
        del inputs[numbers[recorder.one]]
        given = [*range(recorder.variables), *inputs]
        roots = [numbers[node] for node in (recorder.one, *outputs)]
        lowest = cancelled(circuit, given, roots)
        circuit, (self._one, *self._outputs) = lowest.circuit, lowest.outputs
        constants = map(RationalFunction.constant, circuit.constants.values())
        self._gates, self._functions = circuit.gates, (*inputs.values(), *constants)
        self._given = [*range(len(given)), *circuit.constants]
        self._layouts: Cache[tuple[Orders, Orders], Layout] = Cache(MOST_LAYOUTS)

    def _layout(self, given: Orders, caps: Orders) -> Layout:
        """Build the gates for these orders. A sum takes the least order of its terms."""
        known = {node: (order, k) for k, (node, order) in enumerate(zip(self._given, given))}
        w, one, gates = len(given), known[self._one], dict[Gate, int]()

        def built(gate: Gate) -> int:
            return gates.setdefault(gate, w + 1 + len(gates))

        def product(x: int, y: int) -> int:
            return built(Sum((x,), (y,)))

        @cache
        def power(k: int) -> int:
            return w if k == 1 else product(power(k // 2), power(k - k // 2))

        def total(*pairs: tuple[tuple[int, int], tuple[int, int]]) -> tuple[int, int]:
            least, terms = min(i + j for (i, _), (j, _) in pairs), []
            for (i, x), (j, y) in pairs:
                if (excess := i + j - least) > HIGHEST_ORDER:
                    raise Imprecise
                terms.append((product(x, power(excess)) if excess else x, y))
            return least, built(Sum(*zip(*terms)))

        for node, gate in self._gates:
            if isinstance(gate, Sum):
                known[node] = total(*((known[x], known[y]) for x, y in zip(*gate)))
                continue
            top, bottom = known[gate[0]], known[gate[1]]
            if isinstance(gate, Share):
                bottom = total((top, one), (bottom, one))
            known[node] = top[0] - bottom[0], product(top[1], built(Division(one[1], bottom[1])))
        image = [known[x] for x in self._outputs]
        for k, cap in enumerate(caps):
            if (excess := image[k][0] - cap) > 0:
                image[k] = cap, product(image[k][1], power(excess))
        width = max(64, AT_ONCE // (8 * len(given)))
        groups = [*levels(zip(gates.values(), gates), width)]
        outputs = np.array([x for _, x in image], dtype=np.intp)
        return Layout(w + 1 + len(gates), [*gates], groups, outputs, tuple(k for k, _ in image))

    def at_centre(
        self, disc: Disc, orders: Orders, caps: Orders = ()
    ) -> tuple[Orders, RationalMap]:
        """Give the orders of the outputs, and the exact map that the models enclose at t = 0."""
        input_orders, terms = zip(*map(disc.leading_term, self._functions))
        layout = self._layout(orders + input_orders, caps)
        w = (disc.factor or fmpq_poly([1]))(disc.centre)
        nodes = [*[None] * len(orders), *terms, w, *layout.gates]
        return layout.orders, map_to(layout.outputs.tolist(), nodes, len(orders))

    def __call__(
        self, disc: Disc, orders: Orders, variables: Models, caps: Orders = ()
    ) -> tuple[Orders, Models]:
        """Enclose the outputs. Powers of w beyond their `caps`, if given, go into the models."""
        input_orders, inputs = disc.inputs(self._functions)
        given = orders + input_orders
        layout = self._layouts.keep((given, caps), lambda: self._layout(given, caps))
        each = (1 + variables.symbols) * disc.length
        require_within(layout.size * each, MOST_COEFFICIENTS, "coefficients of Taylor models")
        nodes = Models.blank(layout.size, variables.symbols, disc.length)
        nodes[: len(orders)] = variables
        nodes[len(orders) : len(given)] = inputs
        nodes[len(given) : len(given) + 1] = disc.w
        for kind, gates, left, right, starts, longest in layout.levels:
            disc.work += 80_000 + len(left) * (700 + 12 * each)
            if kind is Division:
                nodes[gates] = nodes[right].reciprocals()
            else:
                nodes[gates] = nodes[left].dots(nodes[right], starts, longest)
        image = nodes[layout.outputs]
        if not np.isfinite(image.magnitudes()).all():
            raise Imprecise
        return layout.orders, image
