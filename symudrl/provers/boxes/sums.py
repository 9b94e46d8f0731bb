"""Sums of rational functions, kept apart where their parameters differ.

Over one denominator, a sum with many parameters has millions of terms.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from flint import fmpq, fmpq_mpoly

from symudrl.numbers.bernstein import Point
from symudrl.numbers.functions import ZERO, RationalFunction, Values
from symudrl.numbers.polynomials import ring


class Sum:
    def __init__(self, terms: Iterable[RationalFunction] = ()) -> None:
        groups: dict[tuple[str, ...], RationalFunction] = {}
        for term in terms:
            while term.names in groups:
                term += groups.pop(term.names)
            if not term.is_zero():
                groups[term.names] = term
        self.terms = tuple(groups[names] for names in sorted(groups))
        self.names = frozenset(name for names in groups for name in names)

    @cached_property
    def whole(self) -> RationalFunction:
        return sum(self.terms, ZERO)

    def is_zero(self) -> bool:
        """By its form. Terms may still cancel."""
        return not self.terms

    def __add__(self, other: Sum) -> Sum:
        return Sum(self.terms + other.terms)

    def __neg__(self) -> Sum:
        return Sum(-term for term in self.terms)

    def __sub__(self, other: Sum) -> Sum:
        return self + -other

    def __mul__(self, other: Sum) -> Sum:
        return Sum(x * y for x in self.terms for y in other.terms)

    def substitute(self, values: Values) -> Sum:
        return Sum(term.substitute(values) for term in self.terms)

    def at(self, point: Point) -> fmpq:
        """Raises ZeroDivisionError at a pole of a term."""
        total = fmpq(0)
        for top, bottom, names in self._rational:
            own = [point[name] for name in names]
            total += top(*own) / bottom(*own)
        return total + sum((x.rational() for x in self.terms if not x.names), fmpq(0))

    @cached_property
    def _rational(self) -> list[tuple[fmpq_mpoly, fmpq_mpoly, tuple[str, ...]]]:
        return [
            (fmpq_mpoly(top), fmpq_mpoly(bottom), term.names)
            for term in self.terms
            if term.names
            for top, bottom in [term.over(ring(term.names))]
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sum) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)


def number(value: fmpq | int) -> Sum:
    return Sum([RationalFunction.constant(value)])
