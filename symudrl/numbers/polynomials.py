"""Integer polynomials in named variables, on FLINT's types."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from typing import TypeVar

from flint import fmpq_mpoly, fmpz, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

FlintPolynomial = TypeVar("FlintPolynomial", fmpz_poly, fmpz_mpoly)


def ring(names: Iterable[str]) -> fmpz_mpoly_ctx:
    return _ring(frozenset(names))


@lru_cache(maxsize=256)
def _ring(names: frozenset[str]) -> fmpz_mpoly_ctx:
    return fmpz_mpoly_ctx.get(tuple(sorted(names)), "lex")


def variables(polynomial: fmpz_mpoly) -> tuple[str, ...]:
    """Return the names of the variables that occur, which may be fewer than the ring's."""
    pairs = zip(polynomial.context().names(), polynomial.degrees())
    return tuple(name for name, degree in pairs if degree > 0)


def degree(polynomial: fmpz_mpoly, name: str) -> int:
    return int(polynomial.degrees()[polynomial.context().variable_to_index(name)])


def by_power(polynomial: fmpz_mpoly, name: str) -> dict[int, fmpz_mpoly]:
    """Give the coefficient of each power of one of the ring's variables, unless it is 0."""
    context = polynomial.context()
    axis = context.variable_to_index(name)
    groups: dict[int, dict[tuple[int, ...], fmpz]] = {}
    for powers, coefficient in polynomial.terms():
        rest = (*powers[:axis], 0, *powers[axis + 1 :])
        groups.setdefault(int(powers[axis]), {})[rest] = coefficient
    return {k: context.from_dict(group) for k, group in groups.items()}


def factors_of(polynomial: fmpz_mpoly) -> list[tuple[fmpz_mpoly, int]]:
    """Return the irreducible factors, with positive leading coefficients, and their powers.

    Over the integers, python-flint 0.9 overflows as it sorts factors with long coefficients.
    """
    factors = []
    for factor, power in fmpq_mpoly(polynomial).factor()[1]:
        monic = factor / factor.leading_coefficient()
        scale = math.lcm(*(int(c.q) for c in monic.coeffs()))
        terms = {powers: (c * scale).p for powers, c in monic.terms()}
        factors.append((polynomial.context().from_dict(terms), int(power)))
    return factors


def dense(polynomial: fmpz_mpoly) -> fmpz_poly:
    """A polynomial in at most one variable, in FLINT's faster univariate type."""
    coefficients: list[int | fmpz] = [0] * (int(polynomial.total_degree()) + 1)
    for powers, coefficient in polynomial.terms():
        coefficients[sum(powers)] = coefficient
    return fmpz_poly(coefficients)


def sparse(polynomial: fmpz_poly, name: str) -> fmpz_mpoly:
    return ring([name]).from_dict(dict(zip(zip(count()), polynomial.coeffs())))


def height(polynomial: fmpz_poly | fmpz_mpoly) -> int:
    """Return the number of bits of the longest coefficient."""
    if isinstance(polynomial, fmpz_poly):
        return polynomial.height_bits()
    return max(map(fmpz.bit_length, polynomial.coeffs()), default=0)


def product_bits(left: FlintPolynomial, right: FlintPolynomial) -> int:
    """About how many bits left * right takes, without computing it."""
    if isinstance(left, fmpz_poly):
        return (len(left) + len(right)) * (left.height_bits() + right.height_bits())
    box = math.prod(int(i + j + 1) for i, j in zip(left.degrees(), right.degrees()))
    # A term's exponents take a word too.
    return min(len(left) * len(right), abs(box)) * (height(left) + height(right) + 64)


def polynomial_text(polynomial: fmpz_mpoly) -> str:
    """Write it in Python's syntax, lowest terms first, and with integers of any length."""
    names, terms = polynomial.context().names(), []
    for powers, coefficient in polynomial.terms():
        factors = [x if k == 1 else f"{x}**{k}" for x, k in zip(names, powers) if k]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        terms.append(f" {'-' if coefficient < 0 else '+'} {'*'.join(factors)}")
    text = "".join(reversed(terms)) or " + 0"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"
