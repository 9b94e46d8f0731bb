"""Choose the precision of balls, and turn balls into enclosures of a promised width."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, overload

from flint import arb, fmpq

from symudrl.errors import Undecided
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.iterates import Iterates
from symudrl.numbers.systems.balls import HIGHEST_PRECISION, endpoints
from symudrl.numbers.systems.base import Imprecise
from symudrl.results.enclosure import Enclosure, digit_count
from symudrl.runtime.precision import working_precision

Result = TypeVar("Result")
MOST_ATTEMPTS = 8


class TooWide(Imprecise):
    """A finite ball that lacks this many bits."""

    def __init__(self, missing: int) -> None:
        self.missing = missing


def bits_needed(expression: Expression, digits: int) -> int:
    """Enough for the digits, and for the bits that the steps lose."""
    lost = 0.0
    for iterates, _, n in expression.sources:
        loss = iterates.algorithm.bits_lost + 0.1
        lost = max(lost, loss + 24 if n == math.inf else ((n or 0) + 1) * loss)
    return math.ceil(digits * math.log2(10) + lost) + 6


def bits_for(expression: Expression, digits: int) -> int:
    """The same for balls, which gain nothing from less than a word."""
    return max(64, bits_needed(expression, digits))


def first_precision(expression: Expression, digits: int, held_by: Callable[[Iterates], int]) -> int:
    return reusing(expression, bits_for(expression, digits), held_by)


def reusing(expression: Expression, bits: int, held_by: Callable[[Iterates], int]) -> int:
    """At least so many bits: those of an orbit at hand, if it serves."""
    held = max((held_by(source.iterates) for source in expression.sources), default=0)
    if held > 16 * bits:
        return bits
    # Doubling keeps a loop over growing n linear.
    return held if held >= bits else max(bits, min(2 * held, HIGHEST_PRECISION))


def next_precision(bits: int, failure: Imprecise) -> int:
    return bits + bits // 8 + failure.missing + 16 if isinstance(failure, TooWide) else 2 * bits


def enclosure(value: arb | fmpq, digits: int) -> Enclosure:
    """Rounded outward, and no wider than 10^-digits."""
    ends = (value, value) if isinstance(value, fmpq) else endpoints(value, 4 * digits + 16)
    result = Enclosure(*ends, digits + 1)
    excess = (result.ends[1] - result.ends[0]) * fmpq(10) ** digits
    if excess > 1:
        raise TooWide(excess.ceil().bit_length())
    return result


def decided(compute: Callable[[], Result], bits: int) -> Result:
    """Run a short computation in balls at ever higher precision, until it is precise enough."""
    for _ in range(MOST_ATTEMPTS):
        try:
            with working_precision(bits):
                return compute()
        except Imprecise as failure:
            bits = next_precision(bits, failure)
    raise Undecided(f"two numbers could not be told apart at {bits:,} bits")


Certain = fmpq | Enclosure


@overload
def certified(compute: Callable[[], arb | fmpq], digits: object) -> Certain: ...
@overload
def certified(compute: Callable[[], Sequence[arb | fmpq]], digits: object) -> list[Certain]: ...
@overload
def certified(
    compute: Callable[[], Mapping[Result, arb | fmpq | Sequence[arb | fmpq]]], digits: object
) -> dict[Result, Certain | list[Certain]]: ...
def certified(compute: Callable[[], object], digits: object) -> object:
    """The fractions and balls that `compute` gives, also in lists or a table; balls enclosed."""
    count = digit_count(digits)

    def enclosed(found: object) -> object:
        if isinstance(found, Mapping):
            return {key: enclosed(value) for key, value in found.items()}
        if isinstance(found, list):
            return [*map(enclosed, found)]
        return enclosure(found, count) if isinstance(found, arb) else found

    return decided(lambda: enclosed(compute()), 4 * count + 32)
