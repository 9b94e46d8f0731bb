"""Choose the precision, raise it until it suffices, and turn balls into enclosures.

A computation in balls raises `Imprecise` if they are too wide, and is then tried with more bits:

    for attempt in attempts(64, most=8):
        with attempt.running():
            return enclosure(compute(), digits)
    raise Undecided(…)
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar, overload

from flint import arb, fmpq

from symudrl.errors import Undecided
from symudrl.evaluation.expression import Expression
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.balls import endpoints
from symudrl.numbers.systems.base import Imprecise
from symudrl.results.enclosure import Enclosure, digit_count
from symudrl.runtime.precision import working_precision

Result = TypeVar("Result")
MOST_ATTEMPTS = 8


class TooWide(Imprecise):
    """A ball is finite, but lacks `missing` bits for the digits that were asked for."""

    def __init__(self, missing: int) -> None:
        self.missing = missing


def bits_needed(expression: Expression, digits: int) -> int:
    """Count the bits of so many digits, and add those that the steps lose."""
    lost = 0.0
    for source in expression.sources:
        loss = source.iterates.algorithm.bits_lost + 0.1
        lost = max(lost, loss + 24 if source.is_long_run else ((source.n or 0) + 1) * loss)
    return math.ceil(digits * math.log2(10) + lost) + 6


def bits_for(expression: Expression, digits: int) -> int:
    """Return `bits_needed`, but at least a word, as Arb gains nothing from less."""
    return max(64, bits_needed(expression, digits))


@dataclass
class NextTry:
    """The precision to try next. `doublings` counts the failures that left no finite ball."""

    bits: int
    failures: int = 0
    doublings: int = 0

    @contextmanager
    def running(self, bits: int = 0) -> Iterator[None]:
        """Work at `bits`, or at the attempt's own. Catch `Imprecise`, and raise the precision."""
        try:
            with working_precision(bits := bits or self.bits):
                yield
        except Imprecise as failure:
            self.failures += 1
            if isinstance(failure, TooWide):
                self.bits = bits + bits // 8 + failure.missing + 16
            else:
                self.bits, self.doublings = 2 * bits, self.doublings + 1


def attempts(bits: int, most: float = math.inf, doublings: float = math.inf) -> Iterator[NextTry]:
    """Yield an attempt until `most` have failed, or it has doubled more than `doublings` times."""
    attempt = NextTry(bits)
    while attempt.failures < most and attempt.doublings <= doublings:
        yield attempt


def enclosure(value: arb | fmpq | Algebraic, digits: int) -> Enclosure:
    """Round outward, and raise `TooWide` if the result is wider than 10^-digits."""
    if isinstance(value, Algebraic):
        value.narrow(fmpq(1, 10) ** (digits + 4))
        return Enclosure(value.low, value.high, digits + 1)
    ends = (value, value) if isinstance(value, fmpq) else endpoints(value, 4 * digits + 16)
    result = Enclosure(*ends, digits + 1)
    excess = (result.ends[1] - result.ends[0]) * fmpq(10) ** digits
    if excess > 1:
        raise TooWide(excess.ceil().bit_length())
    return result


def decided(compute: Callable[[], Result], bits: int) -> Result:
    """Run a short computation in balls at ever higher precision, until it is precise enough."""
    for attempt in attempts(bits, MOST_ATTEMPTS):
        with attempt.running():
            return compute()
    raise Undecided(f"two numbers could not be told apart at {attempt.bits:,} bits")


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
    """Enclose the balls that `compute` gives, also in a list or a table. Fractions stay."""
    count = digit_count(digits)

    def enclosed(answer: object) -> object:
        if isinstance(answer, Mapping):
            return {key: enclosed(value) for key, value in answer.items()}
        if isinstance(answer, list):
            return [*map(enclosed, answer)]
        return enclosure(answer, count) if isinstance(answer, arb) else answer

    return decided(lambda: enclosed(compute()), 4 * count + 32)
