"""Late iterates from the orbit of midpoints, whose precision hardly grows with n.

The other systems of balls are charged the worst loss that a step can have, a few bits each time.
The midpoints are charged about the loss that occurs, but each of their steps needs a Jacobian. So
they serve long orbits with up to about a thousand variables.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from flint import arb

from symudrl.errors import Refusal, Rejected
from symudrl.evaluation import costs, precision
from symudrl.evaluation.evaluators import BallEvaluator
from symudrl.evaluation.expression import Expression, Iterates
from symudrl.long_run.check.passage import MIDPOINTS_START, Passage
from symudrl.long_run.check.reduction import Reduction, require_work
from symudrl.long_run.problem import Problem
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.arrays import MOST_LIMBS
from symudrl.numbers.systems.balls import weight_of_balls
from symudrl.numbers.systems.base import Imprecise, System
from symudrl.runtime.budget import report_progress
from symudrl.runtime.precision import exclusively
from symudrl.udrl.dynamics import Commands
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.plans import Plan
from symudrl.udrl.step import Fit

# With more entries in a policy, symmetries hardly ever leave few enough variables.
MOST_CHOICES = 8000
MOST_KEPT_BITS = 8 * 50_000_000
LEAST_STEPS = 32
# Work is counted as `Passage` counts it: for recording one operation of the step, for running one
# on short balls, and for the calls that each stage of the horizon makes.
RECORDING, OPERATION, STAGE = 4, 1 / 10, 150

Numbered = tuple[int, Sequence[arb]]


class LateOrbit(Orbit[arb]):
    """An orbit in balls that reads each late iterate off the midpoints, to about `bits` bits."""

    def __init__(self, plan: Plan, system: System[arb], reduction: Reduction, bits: int) -> None:
        super().__init__(plan, system)
        self._reduction, self._bits = reduction, bits
        self._passages = [Passage.of_midpoints(0, bits, cautious) for cautious in (False, True)]
        # The midpoints still to come, each with its number, and the latest of those that came.
        self._under_way: tuple[Iterator[Numbered], deque[Numbered]] | None = None

    def aside(self, commands: Commands) -> Orbit[arb]:
        if self.algorithm.has_memory:
            # These commands have an orbit of their own, which the midpoints do not follow.
            raise Imprecise
        return super().aside(commands)

    def __getitem__(self, target: int) -> Fit[arb]:
        reduction = self._reduction
        if target <= reduction.start:
            return super().__getitem__(target)
        by_choice = reduction.policy([*self._variables(target - reduction.start)], arb)
        policy = reduction.problem.by_action(by_choice, self.commands.triples, self.system)
        fallback = map(self.commands.index.__getitem__, reduction.step.circuit.fallback)
        return Fit(policy, frozenset(fallback))

    def _variables(self, steps: int) -> Sequence[arb]:
        """Follow the midpoints so far, and again with more bits if they have lost too many."""
        for passage in filter(None, self._passages):
            with suppress(Rejected):
                variables = self._follow(passage, steps)
                if variables[0].rel_accuracy_bits() >= self._bits - 8:
                    return variables
            self._passages, self._under_way = [x for x in self._passages if x != passage], None
        raise Imprecise

    def _follow(self, passage: Passage, steps: int) -> Sequence[arb]:
        from symudrl.long_run.check.midpoints import orbit

        # A request that interrupts this one, or follows its interruption, starts afresh.
        under_way, self._under_way = self._under_way, None
        if not under_way or steps < under_way[1][0][0]:
            midpoints = enumerate(orbit(self._reduction, passage.bits))
            room = 1 + MOST_KEPT_BITS // (self._reduction.size * (passage.bits + 64) + 4000)
            under_way = midpoints, deque([next(midpoints)], room)
        following, latest = under_way
        require_work(replace(passage, steps=steps - latest[-1][0]).work(self._reduction), steps)
        while latest[-1][0] < steps:
            report_progress("iterating", latest[-1][0], steps)
            latest.append(next(following))
        self._under_way = under_way
        return latest[steps - latest[0][0]][1]


def _reduction(iterates: Iterates, values: Values) -> Reduction | None:
    """Record the step on variables that tell each action's probability, if that can be done."""
    try:
        problem = Problem(iterates.algorithm, values, merged=True)
        reduction = Reduction(
            problem if problem.splits_evenly else Problem(iterates.algorithm, values, merged=False)
        )
    except Refusal:
        return None
    return reduction if reduction.size else None


class LateEvaluator(BallEvaluator):
    name = "midpoints"

    @exclusively()
    def reduction(self, iterates: Iterates) -> Reduction | None:
        values = iterates.relevant(self.field.values)
        return iterates.keep(
            (0, ("reduction", *values.items())), lambda: _reduction(iterates, values)
        )

    def work(self, iterates: Iterates, steps: int, most: float) -> float:
        """Estimate the work of so many steps, without recording them if it must exceed `most`."""
        if self.precision_held(iterates) == self.bits:
            return 0
        plan, passage = iterates.plans.at(self.field.values), Passage.of_midpoints(steps, self.bits)
        if (
            not passage
            or most < MIDPOINTS_START + RECORDING * plan.operations(1)
            or len(plan.dynamics.occurring.rows.columns) > MOST_CHOICES
        ):
            return math.inf
        reduction = self.reduction(iterates)
        return passage.work(reduction) if reduction else math.inf

    def new_orbit(self, iterates: Iterates) -> LateOrbit:
        if not (reduction := self.reduction(iterates)):
            raise Imprecise
        return LateOrbit(iterates.plans.at(self.field.values), self.field, reduction, self.bits)


def if_cheaper(expression: Expression, values: Values, digits: int) -> LateEvaluator | None:
    """Return the evaluator of midpoints, if it is expected to cost less than the usual systems."""
    steps = costs.last_steps(expression)
    if max(steps.values(), default=0) < LEAST_STEPS:
        return None
    # Precision falls along the orbit, so about half of it is paid for.
    bits = precision.bits_needed(expression, digits)
    in_limbs = bits <= 64 * MOST_LIMBS
    weight = costs.weight_of_limbs(bits // 128 + 1) if in_limbs else weight_of_balls(bits // 2)
    usual = costs.operations(expression, values) * weight * OPERATION
    usual += sum(n * iterates.algorithm.task.horizon * STAGE for iterates, n in steps.items())
    # One more step gives the commands that cannot occur, and another their values.
    lost = 2 * max(iterates.algorithm.bits_lost for iterates in steps) + 24
    evaluator = LateEvaluator(values, max(64, math.ceil(digits * math.log2(10) + lost)))
    return evaluator if sum(evaluator.work(*x, usual) for x in steps.items()) < usual else None
