"""Coordinates in which the step is smooth at the limit, although a denominator tends to zero.

The step is written as quotients of polynomials in lowest terms, and a variable may be replaced by
its quotient with another: x/(x + y) is not smooth at 0, but with u = x/y it is u/(u + 1).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import mul

from flint import arb, fmpq

from symudrl.errors import Rejected
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.ratios import Ratio, Ratios, exact_image, polynomial_writer
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.circuit import MOST_PRODUCTS, Entry, RationalMap, Recorder, map_to, renumbered
from symudrl.runtime.budget import charge, require_within
from symudrl.runtime.precision import working_precision

# The pair (i, j) puts x_i / x_j in the place of x_i.
Quotients = Sequence[tuple[int, int]]


def as_map(functions: Sequence[Ratio]) -> RationalMap:
    """Write functions as a circuit, whose denominators are positive where every variable is 1."""
    recorder = Recorder({}, len(functions))
    node = polynomial_writer(recorder, range(len(functions)))

    def output(function: Ratio) -> int | fmpq:
        if (value := function.constant()) is not None:
            return value
        sign = 1 if sum(function.bottom.coeffs(), fmpq(0)) > 0 else -1
        return recorder.divide(node(function.top * sign), node(function.bottom * sign))

    return map_to([*map(output, functions)], recorder.nodes, len(functions))


def repeated(step: RationalMap, times: int) -> RationalMap:
    """Compose a map with itself, as one circuit in which each copy reads the one before."""
    circuit, size = step.circuit, step.circuit.variables
    require_within(times * (1 + circuit.products), MOST_PRODUCTS, f"products for {times:,} steps")
    nodes, point = circuit.nodes[:size], [*range(size)]
    for _ in range(times):
        new = [*point, *range(len(nodes), len(nodes) + len(circuit.nodes) - size)]
        nodes += [renumbered(node, new.__getitem__) for node in circuit.nodes[size:]]
        point = [new[x] for x in step.outputs]
    return map_to(point, nodes, size)


def divided(functions: Sequence[Ratio], i: int, j: int) -> list[Ratio]:
    """Rewrite a map with x_i / x_j as its coordinate i."""
    if i == j or not 0 <= min(i, j) <= max(i, j) < len(functions):
        raise Rejected(f"{i}/{j} is no quotient of two of the {len(functions)} variables")
    old = [*functions[0].top.context().gens()]
    old[i] *= old[j]
    charge(sum(100 * len(old) * (len(old) + len(f.top) + len(f.bottom)) for f in functions))
    changed = [Ratio(f.top.compose(*old), f.bottom.compose(*old)) for f in functions]
    changed[i] /= changed[j]
    return changed


def step_in_lowest_terms(reduction: Reduction) -> list[Ratio]:
    ratios = Ratios({}, reduction.size)
    return exact_image(reduction.step, ratios.variables, ratios.number)


def coordinates(variables: Sequence[arb], quotients: Quotients | None) -> list[arb]:
    point = [*variables]
    for i, j in quotients or ():
        point[i] /= point[j]
    return point


class Chart:
    """The reduced map F as `step`: unchanged, or cancelled in the coordinates of `quotients`.

    With a `period` k, `step` is F^k, and `orbit` keeps only the π_n whose n is a multiple of k.
    """

    def __init__(
        self, reduction: Reduction, quotients: Quotients | None = None, period: int = 1
    ) -> None:
        self.reduction, self.quotients, self.period = reduction, quotients, period
        # The steps from the reduction's first iterate to that of `orbit`.
        self.delay = -reduction.start % period
        self.step: RationalMap = reduction.step
        if quotients is not None:
            functions = step_in_lowest_terms(reduction)
            for pair in quotients:
                functions = divided(functions, *pair)
            self.step = as_map(functions)
        if period > 1:
            self.step = repeated(self.step, period)
        longer = (1 + self.step.circuit.products) / (1 + reduction.step.circuit.products)
        self.products = reduction.products * max(1, longer)

    def orbit(self, passage: Passage) -> Iterator[Sequence[arb]]:
        """Enclose the iterates by the reduction's step, in which nothing is subtracted."""
        for variables in islice(passage.orbit(self.reduction), self.delay, None, self.period):
            with working_precision(passage.bits):
                point = coordinates(variables, self.quotients) if self.quotients else variables
            yield point

    def variables(self, point: Sequence[Entry]) -> list[Entry]:
        """Give the reduction's variables at a point of the chart."""
        variables = [*point]
        for i, j in reversed(self.quotients or ()):
            variables[i] = mul(variables[i], variables[j])
        return variables
