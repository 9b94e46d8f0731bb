"""Choose the precision and the cheapest system of balls, and turn balls into enclosures.

A computation in balls raises `Imprecise` if they are too wide, and is then tried with more bits:

    for attempt in attempts(64, most=8):
        with attempt.running():
            return enclosure(compute(), digits)
    raise Undecided(…)
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar, overload

from flint import arb, fmpq

from symudrl.errors import Undecided
from symudrl.evaluation.evaluators import BallEvaluator
from symudrl.evaluation.expression import Expression, Iterates, Leaves
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.arrays import MOST_LIMBS
from symudrl.numbers.systems.balls import HIGHEST_PRECISION, endpoints, weight_of_balls
from symudrl.numbers.systems.base import Imprecise, System
from symudrl.numbers.systems.bounded import Floating
from symudrl.results.enclosure import Enclosure, digit_count
from symudrl.runtime.budget import meter
from symudrl.runtime.precision import MAY_COMPILE, working_precision

Result = TypeVar("Result")
# An entry of a table takes about so many operations on balls, to compute and to read.
ENTRY_OPERATIONS = 100
MOST_ATTEMPTS = 8
# Costs are in operations on short balls. These are paid once: to pack the plans for the limbs,
# and to import NumPy and SciPy.
LIMBS_START, DOUBLES_START = 20_000, 7_000_000
DOUBLES_WEIGHT = 1 / 50
DOUBLES_BITS = 53
# A rounding of limbs is bounded by about 2^this units of the last place.
LIMBS_SLACK = 8
# A process pays this once, to import Numba and load the loops of the limbs.
NUMBA_START = 8_000_000
# NUMBA_START, less what this process has lost so far by doing without limbs.
_unpaid_start: float = NUMBA_START


class TooWide(Imprecise):
    """A ball is finite, but lacks `missing` bits for the digits that were asked for."""

    def __init__(self, missing: int) -> None:
        self.missing = missing


def bits_needed(expression: Expression, digits: int) -> int:
    """Count the bits of so many digits, and add those that the steps lose."""
    lost = 0.0
    for iterates, _, n, *_ in expression.sources:
        loss = iterates.algorithm.bits_lost + 0.1
        lost = max(lost, loss + 24 if n == math.inf else ((n or 0) + 1) * loss)
    return math.ceil(digits * math.log2(10) + lost) + 6


def bits_for(expression: Expression, digits: int) -> int:
    """Return `bits_needed`, but at least a word, as Arb gains nothing from less."""
    return max(64, bits_needed(expression, digits))


def reusing(expression: Expression, bits: int, held_by: Callable[[Iterates], int]) -> int:
    """Return `bits` or more: the precision of a cached orbit, if that is not far too high."""
    held = max((held_by(source.iterates) for source in expression.sources), default=0)
    if held > 16 * bits:
        return bits
    # Doubling keeps a loop over growing n linear.
    return held if held >= bits else max(bits, min(2 * held, HIGHEST_PRECISION))


def reusing_limbs(expression: Expression, bits: int, held_by: Callable[[Iterates], int]) -> int:
    return min(reusing(expression, bits, held_by), 64 * MOST_LIMBS)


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


def enclosure(value: arb | fmpq, digits: int) -> Enclosure:
    """Round outward, and raise `TooWide` if the result is wider than 10^-digits."""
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


def weight_of_limbs(limbs: int) -> float:
    return (limbs + 1) ** 2 / 100


class DoublesEvaluator(BallEvaluator):
    name = "doubles"

    def __init__(self, values: Values) -> None:
        super().__init__(values, 64)

    def system(self, iterates: Iterates) -> System[arb]:
        from symudrl.numbers.systems.doubles import Doubles

        return Floating(self.field.values, Doubles.empty(), DOUBLES_WEIGHT, 8)


class LimbsEvaluator(BallEvaluator):
    name = "limbs"

    def __init__(self, values: Values, limbs: int) -> None:
        super().__init__(values, 64 * limbs)

    def system(self, iterates: Iterates) -> System[arb]:
        from symudrl.numbers.systems.limbs import Limbs

        limbs = self.bits // 64
        return Floating(self.field.values, Limbs(limbs), weight_of_limbs(limbs), 8 * (limbs + 1))


def last_steps(expression: Expression) -> dict[Iterates, int]:
    """Return the last finite iterate that the expression needs of each orbit."""
    steps: dict[Iterates, int] = {}
    for iterates, _, n, *_ in expression.sources:
        if isinstance(n, int):
            steps[iterates] = max(n, steps.get(iterates, 0))
    return steps


def operations(expression: Expression, values: Values) -> float:
    """Estimate the operations in all the orbits that the expression needs."""
    steps = last_steps(expression)
    work = sum(iterates.plans.at(values).operations(n) for iterates, n in steps.items())
    entries = len(expression.positions) if steps and isinstance(expression, Leaves) else 0
    return work + entries * ENTRY_OPERATIONS


def waive_start() -> None:
    """Choose systems from now on as if Numba had started, and so alike in every process."""
    global _unpaid_start
    _unpaid_start = 0


def cheapest(
    expression: Expression,
    values: Values,
    bits: int,
    failed: Collection[str] = (),
    overhead: float = 0,
) -> BallEvaluator:
    """Choose doubles, limbs or Arb's balls for at least so many bits, except the `failed`.

    A process does without limbs until that has cost it as much as starting Numba would. So it
    never loses more than one start. Without limbs, the caller pays `overhead` more per operation.
    """
    global _unpaid_start
    if any(source.iterates.algorithm.rule.has_exp for source in expression.sources):
        # Their bounds are relative ones, which exp does not keep.
        failed = "doubles", "limbs"
    work, limbs = operations(expression, values), -(-(bits + LIMBS_SLACK) // 64)
    costs = {"balls": work * weight_of_balls(bits)}
    if bits <= DOUBLES_BITS and "doubles" not in failed:
        costs["doubles"] = DOUBLES_START + work * DOUBLES_WEIGHT
    name = min(costs, key=costs.__getitem__)
    saving = costs[name] - LIMBS_START - work * weight_of_limbs(limbs)
    if saving > 0 and limbs <= MOST_LIMBS and "limbs" not in failed and MAY_COMPILE:
        _unpaid_start -= saving + work * overhead
        # A lowered budget might refuse in Arb what it allows in limbs.
        if _unpaid_start <= 0 or meter().budget < 1:
            held = LimbsEvaluator(values, 1).precision_held
            return LimbsEvaluator(values, reusing_limbs(expression, 64 * limbs, held) // 64)
    if name == "doubles":
        return DoublesEvaluator(values)
    held = BallEvaluator(values, 64).precision_held
    return BallEvaluator(values, reusing(expression, max(64, bits), held))
