"""Coordinates in which the step is smooth at the limit, although a denominator tends to zero.

The step is written as quotients of polynomials in lowest terms, and a variable may be replaced by
its quotient with another: x/(x + y) is not smooth at 0, but with u = x/y it is u/(u + 1).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import islice
from operator import add, mul
from typing import TypeVar

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

from symudrl.errors import Rejected
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.reduction import RationalMap, Reduction, require_work
from symudrl.long_run.circuit import MOST_PRODUCTS, Circuit, Entry, Gate, Recorder, Sum
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.algebraics import Residue
from symudrl.numbers.systems.base import System, require_number
from symudrl.runtime.budget import charge, require_within
from symudrl.runtime.precision import working_precision

MOST_TERMS = 2_000_000

# The pair (i, j) puts x_i / x_j in the place of x_i.
Quotients = Sequence[tuple[int, int]]


def _product(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    require_within(terms := len(left) * len(right), MOST_TERMS, "terms in a polynomial")
    charge(2000 + 300 * terms)
    return left * right


class Ratio:
    """A quotient in lowest terms with a monic denominator, so equal functions are equal pairs.

    `RationalFunction` is for a few named parameters; here are hundreds of numbered variables.
    """

    __slots__ = ("bottom", "top")

    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        if bottom.is_zero():
            raise Rejected("a denominator is zero")
        if not bottom.is_one():
            size = len(top) + len(bottom)
            charge(100 * size * math.sqrt(size) * max(1, int(bottom.total_degree())))
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        self.top, self.bottom = top, bottom

    def is_zero(self) -> bool:
        return self.top.is_zero()

    def constant(self) -> fmpq | None:
        is_constant = self.top.is_constant() and self.bottom.is_one()
        return sum(self.top.coeffs(), fmpq(0)) if is_constant else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and (self.top, self.bottom) == (other.top, other.bottom)

    def __add__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            charge(2000 + 30 * (len(self.top) + len(other.top)))
            return Ratio(self.top + other.top, self.bottom)
        top = _product(self.top, other.bottom) + _product(other.top, self.bottom)
        return Ratio(top, _product(self.bottom, other.bottom))

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio(_product(self.top, other.top), _product(self.bottom, other.bottom))

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio(_product(self.top, other.bottom), _product(self.bottom, other.top))


class Ratios(System[Ratio]):
    """The number system of rational functions in `size` variables."""

    def __init__(self, values: Values, size: int) -> None:
        super().__init__(values)
        self._ring = fmpq_mpoly_ctx.get(("x", size))
        self.zero, self.one = self.number(fmpq(0)), self.number(fmpq(1))
        self.variables = [Ratio(x, self.one.top) for x in self._ring.gens()]

    def number(self, value: fmpq) -> Ratio:
        return Ratio(self._ring.constant(value), self._ring.constant(1))

    def embed(self, function: RationalFunction) -> Ratio:
        return self.number(require_number(function))

    def composed(self, function: Ratio, argument: Callable[[int], Ratio]) -> Ratio:
        """Put `argument(k)` for each variable k. Only the arguments that occur are asked for."""

        def value(polynomial: fmpq_mpoly) -> Ratio:
            charge(100 * len(polynomial) * len(self.variables))
            terms = (
                reduce(mul, map(argument, factors(powers)), self.number(coefficient))
                for powers, coefficient in polynomial.terms()
            )
            return reduce(add, terms, self.zero)

        return value(function.top) / value(function.bottom)


def factors(powers: Sequence[int | fmpz]) -> tuple[int, ...]:
    """List the variables of a monomial, each as often as its power says."""
    return tuple(k for k, power in enumerate(powers) if power for _ in range(power))


FieldElement = TypeVar("FieldElement", Ratio, Residue)


def exact_image(
    step: RationalMap, point: Sequence[FieldElement], number: Callable[[fmpq], FieldElement]
) -> list[FieldElement]:
    """Compute F(point) in a field. No denominator may be zero."""
    circuit = step.circuit.only(x for x in step.outputs if isinstance(x, int))
    nodes = circuit.values(point, number, lambda is_share, x, y: x / (x + y if is_share else y))
    return [nodes[circuit.numbers[x]] if isinstance(x, int) else number(x) for x in step.outputs]


def polynomial_writer(recorder: Recorder, variables: Sequence[int]) -> Callable[[fmpq_mpoly], int]:
    """Give a function that records a polynomial, whose variables are these nodes."""

    @cache
    def monomial(indices: tuple[int, ...]) -> int:
        if len(indices) < 2:
            return variables[indices[0]] if indices else recorder.one
        return recorder.dot([monomial(indices[:-1])], [variables[indices[-1]]])

    def node(polynomial: fmpq_mpoly) -> int:
        require_within(int(polynomial.total_degree()), 200, "as the degree of a polynomial")
        charge(100 * len(polynomial) * len(variables))
        coefficients = [*map(recorder.constant, polynomial.coeffs())]
        return recorder.dot(coefficients, [monomial(factors(x)) for x in polynomial.monoms()])

    return node


def as_map(functions: Sequence[Ratio]) -> RationalMap:
    """Write functions as a circuit, whose denominators are positive where every variable is 1."""
    recorder = Recorder({}, len(functions))
    node = polynomial_writer(recorder, range(len(functions)))

    def output(function: Ratio) -> int | fmpq:
        if (value := function.constant()) is not None:
            return value
        sign = 1 if sum(function.bottom.coeffs(), fmpq(0)) > 0 else -1
        return recorder.divide(node(function.top * sign), node(function.bottom * sign))

    outputs = [*map(output, functions)]
    circuit = Circuit(recorder.nodes, len(functions), (x for x in outputs if isinstance(x, int)))
    return RationalMap(circuit, [circuit.numbers[x] if isinstance(x, int) else x for x in outputs])


def repeated(step: RationalMap, times: int) -> RationalMap:
    """Compose a map with itself, as one circuit in which each copy reads the one before."""
    circuit, size = step.circuit, step.circuit.variables
    require_within(times * (1 + circuit.products), MOST_PRODUCTS, f"products for {times:,} steps")
    known: dict[int, fmpq | Gate] = {**circuit.constants, **dict(circuit.gates)}
    nodes: list[fmpq | Gate | None] = [None] * size
    point = [*range(size)]

    def added(node: fmpq | Gate) -> int:
        if isinstance(node, Sum):
            node = Sum(*(tuple(new[k] for k in side) for side in node))
        elif not isinstance(node, fmpq):
            node = type(node)(new[node[0]], new[node[1]])
        nodes.append(node)
        return len(nodes) - 1

    for _ in range(times):
        new = point
        for k in range(size, circuit.size):
            new.append(added(known[k]))
        point = [new[x] if isinstance(x, int) else added(x) for x in step.outputs]
    whole = Circuit(nodes, size, point)
    return RationalMap(whole, [whole.numbers[x] for x in point])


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


def cancelled(reduction: Reduction) -> list[Ratio]:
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
            functions = cancelled(reduction)
            for pair in quotients:
                functions = divided(functions, *pair)
            self.step = as_map(functions)
        if period > 1:
            self.step = repeated(self.step, period)

    def require_time_for(self, steps: int, bits: int) -> None:
        """Refuse so many steps of the chart's map if they exceed the budget."""
        longer = (1 + self.step.circuit.products) / (1 + self.reduction.step.circuit.products)
        require_work(self.reduction.work(steps, bits) * max(1, longer), steps)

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
