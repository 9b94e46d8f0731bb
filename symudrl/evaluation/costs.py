"""Choose the cheapest system for certified digits: doubles, limbs or Arb's balls.

Costs are counted in operations on short balls. A system costs its start, which is paid once, and
its *weight* for each operation of the step.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection

from flint import arb

from symudrl.evaluation.evaluators import BallEvaluator
from symudrl.evaluation.expression import Expression, Iterates, Leaves
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.arrays import MOST_LIMBS, limbs_for
from symudrl.numbers.systems.balls import HIGHEST_PRECISION, weight_of_balls
from symudrl.numbers.systems.base import System
from symudrl.numbers.systems.bounded import Floating
from symudrl.runtime.budget import meter
from symudrl.runtime.precision import MAY_COMPILE

# An entry of a table takes about so many operations on balls, to compute and to read.
ENTRY_OPERATIONS = 100
# Limbs start by packing the plans, and doubles by importing NumPy and SciPy.
LIMBS_START, DOUBLES_START = 20_000, 7_000_000
DOUBLES_WEIGHT = 1 / 50
DOUBLES_BITS = 53
# A rounding of limbs is bounded by about 2^this units of the last place.
LIMBS_SLACK = 8
# Besides its products, each move of a step costs so much in Arb, where Python lays it out.
MOVE_IN_BALLS = 25
# A process pays this once, to import Numba and load the loops of the limbs.
NUMBA_START = 8_000_000
# NUMBA_START, less what this process has lost so far by doing without limbs.
_unpaid_start: float = NUMBA_START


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
    for source in expression.sources:
        if isinstance(source.n, int):
            steps[source.iterates] = max(source.n, steps.get(source.iterates, 0))
    return steps


def operations(expression: Expression, values: Values) -> float:
    """Estimate the operations in all the orbits that the expression needs."""
    steps = last_steps(expression)
    work = sum(iterates.plans.at(values).operations(n) for iterates, n in steps.items())
    entries = len(expression.positions) if steps and isinstance(expression, Leaves) else 0
    return work + entries * ENTRY_OPERATIONS


def reusing(expression: Expression, bits: int, held_by: Callable[[Iterates], int]) -> int:
    """Return `bits` or more: the precision of a cached orbit, if that is not far too high."""
    held = max((held_by(source.iterates) for source in expression.sources), default=0)
    if held > 16 * bits:
        return bits
    # Doubling keeps a loop over growing n linear.
    return held if held >= bits else max(bits, min(2 * held, HIGHEST_PRECISION))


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
    in_balls, in_doubles = work * weight_of_balls(bits), math.inf
    if bits <= DOUBLES_BITS and "doubles" not in failed:
        in_doubles = DOUBLES_START + work * DOUBLES_WEIGHT
    saving = min(in_balls, in_doubles) - LIMBS_START - work * weight_of_limbs(limbs)
    if saving > 0 and limbs <= MOST_LIMBS and "limbs" not in failed and MAY_COMPILE:
        if _unpaid_start > 0:
            moves = sum(x.plans.at(values).moves(n) for x, n in last_steps(expression).items())
            _unpaid_start -= saving + work * overhead + MOVE_IN_BALLS * moves
        # A lowered budget might refuse in Arb what it allows in limbs.
        if _unpaid_start <= 0 or meter().budget < 1:
            bits = reusing(expression, 64 * limbs, LimbsEvaluator(values, 1).precision_held)
            return LimbsEvaluator(values, limbs_for(bits))
    if in_doubles < in_balls:
        return DoublesEvaluator(values)
    bits = reusing(expression, max(64, bits), BallEvaluator(values, 64).precision_held)
    return BallEvaluator(values, bits)
