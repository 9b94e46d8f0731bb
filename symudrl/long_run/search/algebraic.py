"""Guess a number field that holds some numbers, from their digits, by lattice reduction."""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb, fmpq, fmpq_poly, fmpz, fmpz_mat, fmpz_poly

from symudrl.numbers.roots import Algebraic, real_roots
from symudrl.numbers.systems.balls import endpoints
from symudrl.runtime.precision import working_bits

# A relation among random numbers takes all of their bits. One that takes this share is no chance.
SIGNIFICANT = 0.8
GUARD_BITS = 48


def _relation(numbers: Sequence[arb]) -> list[fmpz] | None:
    """Guess small integers c, not all zero, with Σ c_k · numbers[k] = 0."""
    bits, size = working_bits() - GUARD_BITS, len(numbers)
    scaled = [(x * arb(2) ** bits).mid().floor().unique_fmpz() or 0 for x in numbers]
    lattice = fmpz_mat([[*(int(j == k) for j in range(size)), x] for k, x in enumerate(scaled)])
    shortest = lattice.lll().tolist()[0]
    is_short = size * max(x.bit_length() for x in shortest) < SIGNIFICANT * bits
    return shortest[:-1] if is_short else None


def _powers(number: arb, count: int) -> list[arb]:
    return [number.mid() ** k for k in range(count)]


def _root(number: arb, degree: int) -> Algebraic | None:
    if (relation := _relation(_powers(number, degree + 1))) is None:
        return None
    near = endpoints(number.mid() + arb(0, arb(2) ** -64), 64)
    return next(iter(real_roots(fmpz_poly(relation), *near)), None)


def _in_terms_of(number: arb, powers: Sequence[arb]) -> fmpq_poly | None:
    relation = _relation([*powers, -number])
    return fmpq_poly(relation[:-1], relation[-1]) if relation and relation[-1] else None


def number_field(numbers: Sequence[arb], degree: int) -> tuple[Algebraic, list[fmpq_poly]] | None:
    """Guess an algebraic θ of at most this degree, and each number as a polynomial in θ.

    The numbers are known to about the working precision.
    """
    root, generator, polynomials = Algebraic.of(fmpq(0)), arb(0), list[fmpq_poly]()
    while len(polynomials) < len(numbers):
        number, current = numbers[len(polynomials)], root.polynomial.degree()
        if (polynomial := _in_terms_of(number, _powers(generator, current))) is not None:
            polynomials.append(polynomial)
            continue
        # All but a few such sums generate the field of both numbers.
        for candidate in (number + k * generator for k in range(4 if current > 1 else 1)):
            larger = _root(candidate, degree)
            if larger is not None and larger.polynomial.degree() > current:
                root, generator, polynomials = larger, candidate, []
                break
        else:
            return None
    return root, polynomials
