"""Taylor models p(t) + q(t)·e ± r in doubles, with every rounding error counted in r.

p and q are polynomials, and the bounds hold for complex |t| ≤ 1 and ‖e‖₂ ≤ 1. A model may have no
e. The proofs are in docs/proofs/intervals.md. Overflow gives a remainder that is not finite.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from flint import fmpq, fmpq_poly
from numpy.typing import NDArray

from symudrl.numbers.bernstein import extremes
from symudrl.numbers.floats import nearest_float
from symudrl.numbers.systems.base import Imprecise

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Twice the unit roundoff, so that k roundings in a row err by at most k · ROUNDING.
ROUNDING = 2.0**-52
# More than all that underflow loses in one operation on models, even under a square root.
TINY = 2.0**-480


def upward(bound: Floats) -> Floats:
    """At least the true value of a bound that was computed without subtraction."""
    return bound * (1 + 2.0**-28) + TINY


def exactly(number: float) -> fmpq:
    if not np.isfinite(number):
        raise Imprecise
    return fmpq(*float(number).as_integer_ratio())


@cache
def _convolution(length: int) -> tuple[Indices, Floats]:
    """The lag from one power to another, or else `length`; and 1 for the pairs that are dropped."""
    i, j = np.indices((length, length))
    return np.where(j >= i, j - i, length), (i + j >= length).astype(float)


def _multiplier(polynomials: Floats) -> Floats:
    """For each polynomial, the matrix that multiplies by it and truncates."""
    count, length = polynomials.shape
    padded = np.zeros((count, length + 1))
    padded[:, :length] = polynomials
    return padded.take(_convolution(length)[0], axis=1)


@dataclass(frozen=True)
class Models:
    """`terms[i, 0, k]` is the coefficient of t^k in the i-th p, and `terms[i, 1:, k]` that in q.

    `sizes[i, :, k]` holds the absolute value of the one and the Euclidean norm of the other.
    """

    terms: Floats
    remainders: Floats
    sizes: Floats

    @staticmethod
    def of(terms: Floats, remainders: Floats) -> Models:
        sizes = np.empty((len(terms), 2, terms.shape[2]))
        sizes[:, 0] = np.abs(terms[:, 0])
        sizes[:, 1] = np.sqrt(np.einsum("ijk,ijk->ik", terms[:, 1:], terms[:, 1:])) + TINY
        return Models(terms, remainders, sizes)

    @staticmethod
    def blank(count: int, symbols: int, length: int) -> Models:
        shape = count, 1 + symbols, length
        return Models(np.zeros(shape), np.zeros(count), np.zeros((count, 2, length)))

    @staticmethod
    def rounded(polynomials: Sequence[fmpq_poly], length: int) -> Models:
        terms, tails = np.zeros((len(polynomials), 1, length)), np.zeros(len(polynomials))
        for k, polynomial in enumerate(polynomials):
            exact = polynomial.coeffs()
            terms[k, 0, : len(exact)] = [*map(nearest_float, exact[:length])]
            tails[k] = nearest_float(sum(map(abs, exact[length:]), fmpq(0)))
        return Models.of(terms, upward(tails + ROUNDING * np.abs(terms).sum((1, 2))))

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, rows: Indices | slice) -> Models:
        return Models(self.terms[rows], self.remainders[rows], self.sizes[rows])

    def __setitem__(self, rows: Indices | slice, other: Models) -> None:
        """Copy models into blank rows. They may have fewer symbols than these."""
        self.terms[rows, : other.terms.shape[1]] = other.terms
        self.remainders[rows], self.sizes[rows] = other.remainders, other.sizes

    @property
    def symbols(self) -> int:
        return int(self.terms.shape[1]) - 1

    @property
    def length(self) -> int:
        return int(self.terms.shape[2])

    def magnitudes(self) -> Floats:
        return upward(self.sizes.sum((1, 2)) + self.remainders)

    def radii(self) -> Floats:
        """How far the values can be from p(t)."""
        return upward(self.sizes[:, 1].sum(1) + self.remainders)

    def without_symbols(self) -> Models:
        return Models.of(self.terms[:, :1], self.radii())

    def __neg__(self) -> Models:
        return Models(-self.terms, self.remainders, self.sizes)

    def __add__(self, other: Models) -> Models:
        terms = self.terms + other.terms
        rounding = ROUNDING * np.abs(terms).sum((1, 2))
        return Models.of(terms, upward(self.remainders + other.remainders + rounding))

    def __mul__(self, other: Models) -> Models:
        return self.dots(other, np.arange(len(self)), 1)

    def dots(self, other: Models, starts: Indices, longest: int) -> Models:
        """The sums of the runs of products that begin at `starts`. No run exceeds `longest`."""
        terms = other.terms @ _multiplier(self.terms[:, 0])
        if self.symbols:
            terms[:, 1:] += self.terms[:, 1:] @ _multiplier(other.terms[:, 0])
        left, right = self.sizes.sum(1), other.sizes.sum(1)
        x, y = left.sum(1), right.sum(1)
        errors = (
            _truncation(left, right)
            + _second_order(self, other)
            + self.remainders * (y + other.remainders)
            + other.remainders * x
            + _rounding(x * y, longest + self.length + 1)
        )
        if longest > 1:
            terms, errors = np.add.reduceat(terms, starts), np.add.reduceat(errors, starts)
        return Models.of(terms, upward(errors))

    def reciprocals(self) -> Models:
        """Enclose 1/x for each model x, or raise Imprecise if a value may be zero."""
        # A guess g, from the series. With |1 − xg| ≤ δ < 1, 1/x is within |g| δ / (1 − δ) of it.
        p, terms = self.terms[:, 0], np.zeros_like(self.terms)
        series = terms[:, 0]
        series[:, 0] = 1 / p[:, 0]
        for k in range(1, self.length):
            series[:, k] = -(p[:, k:0:-1] * series[:, :k]).sum(1) * series[:, 0]
        times = _multiplier(series)
        terms[:, 1:] = -self.terms[:, 1:] @ times @ times
        guess = Models.of(terms, np.zeros(len(self)))
        ones = Models.blank(len(self), self.symbols, self.length)
        ones.terms[:, 0, 0] = ones.sizes[:, 0, 0] = 1
        miss = (self * guess + -ones).magnitudes()
        if not (miss <= 0.5).all():
            raise Imprecise
        return Models(terms, upward(guess.magnitudes() * miss / (1 - miss)), guess.sizes)

    def bounds(self, low: fmpq, high: fmpq) -> tuple[fmpq, fmpq]:
        """Bound the first model for real t from `low` to `high` by its Bernstein coefficients."""
        radius = exactly(self.radii()[0])
        least, greatest = extremes([*map(exactly, self.terms[0, 0])], low, high)
        return least - radius, greatest + radius

    def over_power(self, power: int) -> Models:
        """f / t^power, for holomorphic f that are known to vanish to that order (Schwarz)."""
        terms = np.zeros((len(self), 1, self.length))
        kept = self.terms[:, :1, power:]
        terms[:, :, : kept.shape[2]] = kept
        return Models.of(terms, upward(self.radii() + self.sizes[:, 0, :power].sum(1)))


def _truncation(left: Floats, right: Floats) -> Floats:
    dropped: Floats = ((left @ _convolution(left.shape[1])[1]) * right).sum(1)
    return dropped


def _second_order(left: Models, right: Models) -> Floats:
    products: Floats = left.sizes[:, 1].sum(1) * right.sizes[:, 1].sum(1)
    return products


def _rounding(magnitudes: Floats, depth: int) -> Floats:
    return magnitudes * (depth * ROUNDING)
