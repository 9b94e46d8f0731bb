"""Choose the precision of balls, and turn balls into enclosures of a promised width."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flint import arb, ctx, fmpq

from symudrl.numbers.budget import require_within
from symudrl.numbers.parsing import to_count
from symudrl.numbers.systems.balls import HIGHEST_PRECISION, endpoints
from symudrl.numbers.systems.base import Imprecise
from symudrl.queries.evaluators import OrbitEvaluator
from symudrl.queries.expression import Expression
from symudrl.queries.results import Enclosure

# FLINT's precision is one setting for all threads.
_LOCK = threading.RLock()


class TooWide(Imprecise):
    """A finite ball that lacks this many bits."""

    def __init__(self, missing: int) -> None:
        self.missing = missing


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    with _LOCK, ctx.workprec(bits):
        yield


def digit_count(digits: Any) -> int:
    count = to_count(digits, "digits")
    require_within(count, HIGHEST_PRECISION // 4, "digits")
    return count


def level(bits: float) -> int:
    """The next of 128, 192, 256, 384, 512, …, so that nearby requests share an orbit."""
    power = 2 ** max(7, math.ceil(math.log2(bits)))
    return power * 3 // 4 if power > 128 and bits <= power * 3 // 4 else power


def first_precision(
    expression: Expression, digits: int, evaluator: Callable[[int], OrbitEvaluator]
) -> int:
    """Enough for the bits that each step loses, or more if such an orbit is at hand."""
    lost = 0.0
    for engine, _, n in expression.sources:
        horizon = engine.algorithm.task.horizon
        lost = max(lost, (n or 0) * math.log2(2 * horizon) * LOSS + math.log2(2 * horizon))
    bits = higher = level(digits * math.log2(10) + lost + 8)
    engines = {source.engine for source in expression.sources}
    while higher <= max(bits, min(8 * bits, HIGHEST_PRECISION)):
        if all(evaluator(higher).key(engine) in engine.kept for engine in engines):
            return higher
        higher = level(higher + 1)
    return bits


def next_precision(bits: int, failure: Imprecise) -> int:
    return level(bits + failure.missing + 16 if isinstance(failure, TooWide) else 2 * bits)


def enclosure(value: arb | fmpq, digits: int) -> Enclosure:
    """Rounded outward, and no wider than 10^-digits."""
    ends = (value, value) if isinstance(value, fmpq) else endpoints(value, 4 * digits + 16)
    result = Enclosure(*ends, digits + 1)
    excess = (result.ends[1] - result.ends[0]) * fmpq(10) ** digits
    if excess > 1:
        raise TooWide(excess.ceil().bit_length())
    return result
LOSS = 1.0
