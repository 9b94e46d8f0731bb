"""Sums of rational functions, and conditions on their signs."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from symudrl.numbers.box import Point
from symudrl.numbers.functions import ZERO, RationalFunction, Values
from symudrl.numbers.polynomials import dense, ring
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import ANY_SIGN, sign

NEGATIVE, POSITIVE = frozenset([-1]), frozenset([1])
NONNEGATIVE, NONZERO = frozenset([0, 1]), frozenset([-1, 1])


class Addends:
    """Terms with different parameters stay apart: over one denominator there would be millions."""

    def __init__(self, terms: Iterable[RationalFunction] = ()) -> None:
        groups: dict[tuple[str, ...], RationalFunction] = {}
        for term in terms:
            while term.names in groups:
                term += groups.pop(term.names)
            if not term.is_zero():
                groups[term.names] = term
        self.terms = tuple(groups[names] for names in sorted(groups))
        self.names = frozenset(name for names in groups for name in names)

    @staticmethod
    def constant(value: fmpq) -> Addends:
        return Addends([RationalFunction.constant(value)])

    @cached_property
    def whole(self) -> RationalFunction:
        return sum(self.terms, ZERO)

    def is_zero(self) -> bool:
        """Whether it has no terms. One that has some may still be 0."""
        return not self.terms

    def __add__(self, other: Addends) -> Addends:
        return Addends(self.terms + other.terms)

    def __neg__(self) -> Addends:
        return Addends(-term for term in self.terms)

    def __sub__(self, other: Addends) -> Addends:
        return self + -other

    def __mul__(self, other: Addends) -> Addends:
        return Addends(x * y for x in self.terms for y in other.terms)

    def substitute(self, values: Values) -> Addends:
        return Addends(term.substitute(values) for term in self.terms)

    def at(self, point: Point) -> fmpq:
        """Give the value at a point, or raise ZeroDivisionError at a pole of a term."""
        total = sum((term.rational() for term in self.terms if not term.names), fmpq(0))
        for names, top, bottom in self._callable_terms:
            coordinates = [point[name] for name in names]
            total += top(*coordinates) / bottom(*coordinates)
        return total

    @cached_property
    def _callable_terms(self) -> list[tuple[tuple[str, ...], fmpq_mpoly, fmpq_mpoly]]:
        parts = ((x.names, *x.over(ring(x.names))) for x in self.terms if x.names)
        return [(names, fmpq_mpoly(top), fmpq_mpoly(bottom)) for names, top, bottom in parts]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Addends) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)


class Condition(NamedTuple):
    """The function has one of these signs."""

    function: Addends
    signs: frozenset[int]

    def negated(self) -> Condition:
        return Condition(self.function, ANY_SIGN - self.signs)

    def substitute(self, values: Values) -> Condition:
        return Condition(self.function.substitute(values), self.signs)

    def holds_at(self, point: Point) -> bool:
        return sign(self.function.at(point)) in self.signs

    def holds_at_root(self, root: Algebraic) -> bool:
        """Decide it at an algebraic value of its only parameter."""
        whole = self.function.whole
        top, bottom = (root.sign_of(dense(x)) for x in (whole.numerator, whole.denominator))
        return bottom != 0 and top * bottom in self.signs


Conditions = tuple[Condition, ...]
FALSE = Condition(Addends(), frozenset())
