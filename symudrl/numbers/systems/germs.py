"""Germs at one side of a point: x^k times a truncated series in the distance x from it.

Sums of non-negative germs cannot cancel, so the recursion keeps every term that it starts with,
and one term gives the exact limit. Differences do cancel; a germ knows how many terms are left.
For example, the weights 3x + O(x²) and x + O(x²) have the shares 3/4 + O(x) and 1/4 + O(x).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import add, neg, sub, truediv
from typing import Generic, TypeVar, cast

from flint import arb, fmpq, fmpz_mpoly

from symudrl.errors import Undecided, brief
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction, Values
from symudrl.numbers.polynomials import by_power, variables
from symudrl.numbers.signs import sign, sign_inside
from symudrl.numbers.systems.base import Field, Imprecise, System, Vector

# A coefficient is a fraction, a ball, or a function of the parameters that stay free.
C = TypeVar("C", bound=fmpq | arb | RationalFunction)


@dataclass(frozen=True)
class Approach:
    """A parameter tends to a point from above (side 1) or below (side -1)."""

    name: str
    point: fmpq
    side: int

    def __str__(self) -> str:
        return f"{self.name} -> {self.point}{'+' if self.side > 0 else '-'}"

    def expand(self, function: RationalFunction) -> list[dict[int, RationalFunction]]:
        """The coefficients of numerator and denominator, by power of the distance."""
        distance = RationalFunction.variable(self.name)
        point = RationalFunction.constant(self.point)
        if self.point or self.side < 0:
            moved = point + distance if self.side > 0 else point - distance
            function = function.substitute({self.name: moved})
        return [self._by_power(function.numerator), self._by_power(function.denominator)]

    def _by_power(self, polynomial: fmpz_mpoly) -> dict[int, RationalFunction]:
        if self.name not in variables(polynomial):
            return {0: RationalFunction.polynomial(polynomial)}
        parts = by_power(polynomial, self.name)
        return {k: RationalFunction.polynomial(part) for k, part in parts.items()}

    def leading_coefficient(self, function: RationalFunction) -> RationalFunction:
        top, bottom = self.expand(function)
        return top[min(top)] / bottom[min(bottom)]


def coefficient_sign(coefficient: fmpq | arb | RationalFunction, box: Box) -> int:
    """The sign of a fraction, a ball, or a function of free parameters on their open box."""
    if isinstance(coefficient, arb):
        if coefficient > 0 or coefficient < 0:
            return 1 if coefficient > 0 else -1
        raise Imprecise
    if isinstance(coefficient, fmpq):
        return sign(coefficient)
    side = sign_inside(coefficient, box)
    if side is None:
        raise Undecided(
            f"the answer may change with the free parameters: the leading coefficient "
            f"{brief(coefficient)} is not shown to keep one sign for {box}; give them values"
        )
    return side


class Functions(System[RationalFunction]):
    """Reduced rational functions, such as those of the parameters that stay free in a limit."""

    zero, one = ZERO, ONE
    weight = 200

    def embed(self, function: RationalFunction) -> RationalFunction:
        return function


# Above every order, however high a rule's powers drive those.
NEVER = cast(int, math.inf)


class Germ(Generic[C]):
    """x^order · (terms[0] + terms[1]·x + … + O(x^len(terms))). Exact zero has the order NEVER."""

    __slots__ = ("germs", "order", "terms")

    def __init__(self, germs: Germs[C], order: int, terms: Sequence[C]) -> None:
        self.germs, self.order, self.terms = germs, order, terms

    @property
    def known(self) -> int:
        """The first power whose coefficient is not known."""
        return self.order + len(self.terms)

    def is_zero(self) -> bool:
        return self.order is NEVER

    def coefficient(self, power: int) -> C:
        if power >= self.known:
            raise Imprecise
        return self.terms[power - self.order] if power >= self.order else self.germs.base.zero

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Germ) and (self.order, self.terms) == (other.order, other.terms)

    def __add__(self, other: Germ[C]) -> Germ[C]:
        if self.is_zero() or other.is_zero():
            return other if self.is_zero() else self
        first, second = (self, other) if self.order <= other.order else (other, self)
        if second.order >= first.known:
            return first
        powers = range(first.order, min(first.known, second.known))
        return self.germs.germ(
            first.order, [add(first.coefficient(k), second.coefficient(k)) for k in powers]
        )

    def __neg__(self) -> Germ[C]:
        return Germ(self.germs, self.order, [*map(neg, self.terms)])

    def __sub__(self, other: Germ[C]) -> Germ[C]:
        return self + -other

    def __mul__(self, other: Germ[C]) -> Germ[C]:
        return self.germs.dot([self], [other])

    def __truediv__(self, other: Germ[C]) -> Germ[C]:
        """Divide the series. The divisor's leading coefficient must be known not to vanish."""
        if self.is_zero():
            return self
        base, terms = self.germs.base, list[C]()
        for term in self.terms[: len(other.terms)]:
            terms.append(truediv(sub(term, base.dot(terms[::-1], other.terms[1:])), other.terms[0]))
        return Germ(self.germs, self.order - other.order, terms)


class Germs(Field[Germ[C]]):
    """Germs of `length` terms with coefficients in `base`. `box` holds the free parameters."""

    def __init__(
        self, values: Values, approach: Approach, length: int, base: System[C], box: Box
    ) -> None:
        super().__init__(values)
        self.approach, self.length, self.base, self.box = approach, length, base, box
        self.weight = (4 + base.weight) * (length * (length + 1) // 2)
        self.size, self.is_exact = 2 + length * base.size, base.is_exact
        self.zero = Germ(self, NEVER, [])
        self.one = Germ(self, 0, [base.one] + [base.zero] * (length - 1))

    def germ(self, order: int, terms: list[C]) -> Germ[C]:
        """A germ from terms whose first ones may have cancelled."""
        cancelled = 0
        while cancelled < len(terms) and self.base.is_zero(terms[cancelled]):
            cancelled += 1
        return Germ(self, order + cancelled, terms[cancelled:] if cancelled else terms)

    def embed(self, function: RationalFunction) -> Germ[C]:
        if function.is_zero():
            return self.zero

        def truncated(part: dict[int, RationalFunction]) -> Germ[C]:
            powers = range(min(part), min(part) + self.length)
            return Germ(self, powers[0], [self.base.embed(part.get(k, ZERO)) for k in powers])

        top, bottom = map(truncated, self.approach.expand(function))
        return self.divide(top, bottom)

    def dot(self, left: Sequence[Germ[C]], right: Sequence[Germ[C]]) -> Germ[C]:
        pairs = [(x.order + y.order, x.terms, y.terms) for x, y in zip(left, right)
                 if x.order is not NEVER and y.order is not NEVER]  # fmt: skip
        if not pairs:
            return self.zero
        order = min([k for k, _, _ in pairs])
        known = min([k + min(len(a), len(b)) for k, a, b in pairs])
        terms = []
        for power in range(order, known):
            xs: list[C] = []
            ys: list[C] = []
            for k, a, b in pairs:
                if k <= power:
                    xs += a[: power - k + 1]
                    ys += b[power - k :: -1]
            terms.append(self.base.dot(xs, ys))
        return self.germ(order, terms)

    def total(self, row: Sequence[Germ[C]]) -> Germ[C]:
        return self.dot(row, [self.one] * len(row))

    def exp(self, scalar: Germ[C]) -> Germ[C]:
        """Compute e = exp(a) term by term: e′ = a′·e, so m·e_m is the sum of k·a_k·e_(m−k)."""
        if scalar.order < 0:
            raise Undecided(f"the argument of exp grows without bound as {self.approach}")
        base, slopes = self.base, list[C]()
        terms = [base.exp(scalar.coefficient(0))]
        for m in range(1, min(self.length, scalar.known)):
            count = base.embed(RationalFunction.constant(m))
            slopes.append(base.dot([count], [scalar.coefficient(m)]))
            terms.append(base.divide(base.dot(slopes, terms[::-1]), count))
        return Germ(self, 0, terms)

    def shares(self, row: Sequence[Germ[C]]) -> Sequence[Germ[C]] | None:
        total = self.total(row)
        return None if total.is_zero() else [entry / total for entry in row]

    def sign(self, germ: Germ[C]) -> int:
        """The sign close to the point."""
        if germ.is_zero():
            return 0
        return coefficient_sign(germ.coefficient(germ.order), self.box)

    def divide(self, top: Germ[C], bottom: Germ[C]) -> Germ[C]:
        if self.sign(bottom) == 0:
            raise ZeroDivisionError
        return top / bottom

    def maximum(self, left: Germ[C], right: Germ[C]) -> Germ[C]:
        gap = left - right
        if gap.terms and isinstance(lead := gap.terms[0], arb) and not (lead > 0 or lead < 0):
            # max(gap, 0) has this leading term whichever the sign; the later ones depend on it.
            return right + Germ(self, gap.order, [cast(C, lead.max(arb(0)))])
        if not gap.terms:
            # The two agree as far as they are known, so the tie need not be decided.
            return right + gap
        return left if self.sign(gap) > 0 else right


class InputGerms(Germs[C]):
    """Germs for the recursion, whose inputs must stay positive whatever the free parameters."""

    def embed(self, function: RationalFunction) -> Germ[C]:
        germ = super().embed(function)
        if isinstance(self.base, Functions):
            self.sign(germ)
        return germ

    def quotients(
        self, tops: Sequence[Germ[C]], bottoms: Sequence[Germ[C]]
    ) -> tuple[Sequence[Germ[C]], list[int]]:
        # The inputs are positive, and so is whatever the step makes of them.
        quotients = [self.zero if y.is_zero() else x / y for x, y in zip(tops, bottoms)]
        return quotients, self.zeros(bottoms)


class NearbyFormulas(Field[RationalFunction]):
    """Whole formulas, ordered as they are close to a point: for germs that keep cancelling."""

    zero, one = ZERO, ONE

    def __init__(self, values: Values, approach: Approach, box: Box) -> None:
        super().__init__(values)
        self.approach, self.box = approach, box

    def embed(self, function: RationalFunction) -> RationalFunction:
        return self.divide(
            *map(RationalFunction.polynomial, (function.numerator, function.denominator))
        )

    def sign(self, function: RationalFunction) -> int:
        if function.is_zero():
            return 0
        return coefficient_sign(self.approach.leading_coefficient(function), self.box)

    def divide(self, top: RationalFunction, bottom: RationalFunction) -> RationalFunction:
        if self.sign(bottom) == 0:
            raise ZeroDivisionError
        return top / bottom

    def maximum(self, left: RationalFunction, right: RationalFunction) -> RationalFunction:
        return left if self.sign(left - right) >= 0 else right


Leading = tuple[int, C]


class LeadingTerms(System[Leading[C]]):
    """Germs c·x^k of one term, as pairs (k, c). Without subtraction a limit needs no more."""

    def __init__(self, germs: InputGerms[C]) -> None:
        super().__init__(germs.values)
        self._germs, self._base = germs, germs.base
        self.weight, self.size, self.is_exact = germs.weight, germs.size, germs.is_exact
        self.zero, self.one = (NEVER, self._base.zero), (0, self._base.one)

    def embed(self, function: RationalFunction) -> Leading[C]:
        germ = self._germs.embed(function)
        return self.zero if germ.is_zero() else (germ.order, germ.terms[0])

    def is_zero(self, scalar: Leading[C]) -> bool:
        return scalar is self.zero

    def dot(self, left: Vector[Leading[C]], right: Vector[Leading[C]]) -> Leading[C]:
        least, zero, xs, ys = NEVER, self.zero, list[C](), list[C]()
        for x, y in zip(left, right):
            if x is not zero and y is not zero:
                if (order := x[0] + y[0]) < least:
                    least, xs, ys = order, [x[1]], [y[1]]
                elif order == least:
                    xs.append(x[1])
                    ys.append(y[1])
        return (least, self._base.dot(xs, ys)) if xs else zero

    def total(self, row: Vector[Leading[C]]) -> Leading[C]:
        least = min([order for order, _ in row], default=NEVER)
        if least is NEVER:
            return self.zero
        return least, self._base.total([c for order, c in row if order == least])

    def divide(self, top: Leading[C], bottom: Leading[C]) -> Leading[C]:
        if top is self.zero:
            return top
        return top[0] - bottom[0], self._base.divide(top[1], bottom[1])

    def exp(self, scalar: Leading[C]) -> Leading[C]:
        order, term = scalar
        return 0, self._germs.exp(Germ(self._germs, order, [term])).terms[0]

    def sums(self, left: Vector[Leading[C]], right: Vector[Leading[C]]) -> Vector[Leading[C]]:
        return [
            y if y[0] < x[0] else x if x[0] < y[0] or x is self.zero else (x[0], add(x[1], y[1]))
            for x, y in zip(left, right)
        ]

    def products(self, left: Vector[Leading[C]], right: Vector[Leading[C]]) -> Vector[Leading[C]]:
        zero, terms = self.zero, self._base.products([c for _, c in left], [c for _, c in right])
        return [
            zero if x is zero or y is zero else (x[0] + y[0], c)
            for x, y, c in zip(left, right, terms)
        ]
