"""Real numbers that are exact fractions for as long as that is possible and cheap, then balls."""

from __future__ import annotations

from flint import arb, fmpq

from symudrl.numbers.systems.base import Imprecise

Real = fmpq | arb
LONGEST_EXACT_BITS = 20_000


def shortened(value: Real) -> Real:
    is_long = isinstance(value, fmpq) and value.height_bits() > LONGEST_EXACT_BITS
    return arb(value) if is_long else value


def square_root(value: Real) -> Real:
    if isinstance(value, fmpq) and value.p.is_square() and value.q.is_square():
        return fmpq(value.p.isqrt(), value.q.isqrt())
    return arb(value).sqrt()


def is_positive(value: Real) -> bool:
    if value > 0 or value <= 0:
        return bool(value > 0)
    raise Imprecise
