"""Circuits expanded as quotients of polynomials, and polynomials written back as circuits."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import add, mul
from typing import TypeVar

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

from symudrl.errors import Rejected
from symudrl.long_run.circuit import RationalMap, Recorder, map_to
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.algebraics import Residue
from symudrl.numbers.systems.base import System, require_number
from symudrl.runtime.budget import charge, require_within

MOST_TERMS = 2_000_000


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
    """Compute F(point) in a field. No denominator that it needs may be zero."""
    step = map_to(step.outputs, step.circuit.nodes, step.circuit.variables)
    nodes = step.circuit.values(point, number, lambda share, x, y: x / (x + y if share else y))
    return [nodes[x] for x in step.outputs]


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
