"""Real algebraic numbers, isolated exactly by Descartes' rule of signs.

The coefficients of (1 + x)^d p(1/(1 + x)) change sign at least as often as p has roots in (0, 1),
and just as often if they do so at most once. An interval with more changes is halved. For
p = 2x² − 1 this polynomial is 1 − 2x − x², so (0, 1) holds exactly one root.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import total_ordering
from itertools import pairwise

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from symudrl.runtime.budget import charge_polynomials
from symudrl.runtime.precision import exclusively


@total_ordering
class Algebraic:
    """The only root in [low, high] of an irreducible polynomial. A rational has low = high."""

    def __init__(self, polynomial: fmpz_poly, low: fmpq, high: fmpq) -> None:
        self.polynomial, self.low, self.high = polynomial, low, high

    @staticmethod
    def of(value: fmpq) -> Algebraic:
        return Algebraic(fmpz_poly([-value.p, value.q]), value, value)

    @property
    def is_rational(self) -> bool:
        return self.low == self.high

    @exclusively()
    def bisect(self) -> None:
        """Halve the interval. Threads share the kinks of optimal values, which are cached."""
        middle = (self.low + self.high) / 2
        if self._changes_sign(self.low, middle):
            self.high = middle
        else:
            self.low = middle

    @exclusively()
    def narrow(self, width: fmpq) -> None:
        """Cut the interval into ever more parts, and keep the secant's if the sign changes there.

        This doubles the digits in each step (Abbott, "Quadratic interval refinement for real
        roots"), and ends with the interval that bisection would give.
        """
        parts = fmpz(4)
        while (length := self.high - self.low) > width:
            parts = min(parts, fmpz(2) ** ((length / width).ceil() - 1).bit_length())
            first, last = self.polynomial(self.low), self.polynomial(self.high)
            low = self.low + (parts * first / (first - last)).floor() * length / parts
            if self._changes_sign(low, high := low + length / parts):
                self.low, self.high, parts = low, high, parts * parts
            else:
                self.bisect()
                parts = max(fmpz(4), fmpz(2) ** (parts.bit_length() // 2))

    def _changes_sign(self, low: fmpq, high: fmpq) -> bool:
        return (self.polynomial(low) > 0) != (self.polynomial(high) > 0)

    def is_root_of(self, polynomial: fmpz_poly) -> bool:
        return not fmpq_poly(polynomial) % fmpq_poly(self.polynomial)

    def sign_of(self, polynomial: fmpz_poly) -> int:
        """Give the sign of a polynomial at this number."""
        if self.is_root_of(polynomial):
            return 0
        while not self.is_rational and (
            polynomial(self.low) == 0 or _most_roots(polynomial, self.low, self.high)
        ):
            self.narrow((self.high - self.low) ** 2 / (1 + self.high - self.low))
        return 1 if polynomial(self.low) > 0 else -1

    def index(self) -> int:
        """Count the real roots of the polynomial that are smaller."""
        if self.is_rational:
            return 0
        bound = _root_bound(self.polynomial)
        return len(real_roots(self.polynomial, min(-bound, self.low), self.low))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Algebraic) or self.polynomial != other.polynomial:
            return False
        low, high = max(self.low, other.low), min(self.high, other.high)
        return self.is_rational or (low < high and self._changes_sign(low, high))

    def __reduce__(self) -> tuple[object, ...]:
        # FLINT's polynomials do not pickle.
        return _rebuilt, (self.polynomial.coeffs(), self.low, self.high)

    def __hash__(self) -> int:
        return hash(tuple(self.polynomial.coeffs()))

    def __lt__(self, other: Algebraic) -> bool:
        if self == other:
            return False
        while not (self.high < other.low or other.high < self.low):
            self.bisect()
            other.bisect()
        return self.high < other.low

    def __str__(self) -> str:
        if self.is_rational:
            return str(self.low)
        text = re.sub(r"\+ \(-(\d+)\)", r"- \1", str(self.polynomial)).replace("- 1*", "- ")
        return f"CRootOf({text.replace('^', '**')}, {self.index()})"


# The one parameter whose value is irrational, and that value.
Irrational = tuple[str, Algebraic]


def _rebuilt(coefficients: list[fmpz], low: fmpq, high: fmpq) -> Algebraic:
    return Algebraic(fmpz_poly(coefficients), low, high)


def rational_between(left: Algebraic, right: Algebraic) -> fmpq:
    """Give a short rational strictly between two numbers, left < right."""
    if not left < right:
        raise ValueError("the interval is empty")
    scale = 1
    while (point := fmpq((left.high * scale).floor() + 1, scale)) >= right.low:
        scale *= 2
    return point


def real_roots(polynomial: fmpz_poly, low: fmpq, high: fmpq) -> list[Algebraic]:
    """List the distinct roots in [low, high] of a non-zero polynomial, in order."""
    roots = [Algebraic.of(end) for end in {low, high} if polynomial(end) == 0]
    if low < high and _most_roots(polynomial, low, high):
        # Factoring costs about as much as one product for each degree.
        charge_polynomials(len(polynomial), len(polynomial) * polynomial.height_bits())
        for factor, _ in polynomial.factor()[1]:
            if factor.degree() > 1:
                roots += _isolate(factor, low, high)
            elif low < (root := fmpq(-factor[0], factor[1])) < high:
                roots.append(Algebraic.of(root))
    return sorted(roots)


def all_real_roots(polynomial: fmpz_poly) -> list[Algebraic]:
    bound = _root_bound(polynomial)
    return real_roots(polynomial, -bound, bound)


def _root_bound(polynomial: fmpz_poly) -> fmpq:
    """Give a power of 2 above 2·max |a_(d−k)/a_d|^(1/k), which bounds every root (Fujiwara).

    Each bit by which it is too large costs a bisection.
    """
    leading, *lower = (c.bit_length() for c in reversed(polynomial.coeffs()))
    return fmpq(2) ** (2 + max([0, *((bits - leading) // k for k, bits in enumerate(lower, 1))]))


def _most_roots(polynomial: fmpz_poly, low: fmpq, high: fmpq) -> int:
    """Bound the number of roots in (low, high). A bound of 0 or 1 is exact."""
    if (low, high) != (0, 1):
        growth = len(polynomial) * (low.height_bits() + high.height_bits())
        charge_polynomials(10, len(polynomial) * (polynomial.height_bits() + growth))
        polynomial = fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()
    charge_polynomials(10, len(polynomial) * (polynomial.height_bits() + len(polynomial)))
    shifted = fmpz_poly(polynomial.coeffs()[::-1])(fmpz_poly([1, 1]))
    return sum(a != b for a, b in pairwise(c > 0 for c in shifted.coeffs() if c))


def _isolate(irreducible: fmpz_poly, low: fmpq, high: fmpq) -> Iterator[Algebraic]:
    # There is no rational root, so no bisection point can hit one.
    pending = [(low, high)]
    while pending:
        low, high = pending.pop()
        changes = _most_roots(irreducible, low, high)
        if changes == 1:
            yield Algebraic(irreducible, low, high)
        elif changes:
            middle = (low + high) / 2
            pending += [(low, middle), (middle, high)]
