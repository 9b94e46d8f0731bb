"""The orbit as that of a map F on a few variables, once its zeros and equalities have settled.

A pattern (docs/proofs/long-run.md) labels each entry of a policy with a constant or a variable.
Equal entries of π_0 share a variable. The step is recorded on that pattern, and its nodes give the
next one, until a pattern returns itself: if (x, x, y) goes to (u, u, v), F is (x, y) ↦ (u, v).
The counts in a fading buffer are more entries of the pattern.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from flint import arb, fmpq

from symudrl.errors import Undecided
from symudrl.long_run.circuit import (
    BUFFER,
    BallOrFraction,
    Entry,
    Labels,
    RationalMap,
    RecordedStep,
    Variable,
    map_to,
)
from symudrl.long_run.problem import Problem
from symudrl.models.commands import Triple
from symudrl.runtime.budget import charge_fractions, report_progress, require_within
from symudrl.runtime.precision import working_precision

# Steps in which the pattern may change freely. After them it is only refined, which must end.
FREE_STEPS = 16
MOST_BUILDING = 30_000_000
# Products of short balls, at about half a microsecond each.
MOST_WORK = 3e8
GUARD_BITS = 12

PolicyRows = Mapping[Triple, Sequence[Entry]]


def work_of_balls(products: float, bits: int) -> float:
    """Estimate the time of so many products at this precision, in products of short balls."""
    return products * (1 + math.pow(bits / 2800, 1.6))


def require_work(work: float, steps: int) -> None:
    require_within(work, MOST_WORK, f"products of balls for {steps:,} steps")


def _pattern_of(policy: PolicyRows[object]) -> tuple[Labels, int]:
    """Give the policy's pattern and its number of variables. Equal non-fractions share one."""
    numbers: dict[object, Variable] = {}

    def label(entry: object) -> Variable | fmpq:
        return (
            entry if isinstance(entry, fmpq) else numbers.setdefault(entry, Variable(len(numbers)))
        )

    return {command: tuple(map(label, row)) for command, row in policy.items()}, len(numbers)


def _support(policy: PolicyRows[object]) -> list[bool]:
    return [not isinstance(x, fmpq) or x != 0 for row in policy.values() for x in row]


def _common(one: object, other: object) -> object:
    """Join the entries of two policies into one that says only what holds of both."""
    if isinstance(one, fmpq) and isinstance(other, fmpq) and one == other:
        return one
    # The node 1 is not the constant 1.
    return one, other, isinstance(other, fmpq)


def _variables_of(policy: PolicyRows[Entry], pattern: Labels) -> list[Entry]:
    pairs = (pair for command, row in pattern.items() for pair in zip(row, policy[command]))
    entries: dict[Variable, Entry] = {}
    for label, entry in pairs:
        if isinstance(label, Variable):
            entries.setdefault(label, entry)
    return [*entries.values()]


class _Positive(NamedTuple):
    """A positive entry of π_0. It gets a variable, where a bare fraction would be a constant."""

    value: fmpq


class _Stage(NamedTuple):
    """The pattern of one iterate, its support, and the step recorded on it."""

    pattern: Labels
    support: list[bool]
    circuit: RecordedStep


def _stages(problem: Problem, first: PolicyRows[fmpq]) -> list[_Stage]:
    """List the stages of π_0, π_1, …, up to the first whose pattern the step keeps."""
    marked = {x: [_Positive(p) if p else p for p in row] for x, row in first.items()}
    pattern, size = _pattern_of(marked)
    earlier: list[_Stage] = []
    built = 0
    while True:
        circuit = RecordedStep(problem, pattern, size)
        require_within(built := built + circuit.built, MOST_BUILDING, "products to be compared")
        here, support = _Stage(pattern, _support(pattern), circuit), _support(circuit.image)
        zeros_stay = support == here.support
        for period, stage in enumerate(reversed(earlier), 2):
            if not zeros_stay and support == stage.support:
                raise Undecided(
                    f"the zeros of π_n recur with the period {period}, and never settle"
                )
        if zeros_stay and len(earlier) >= FREE_STEPS:
            # Stay at this iterate, and keep only what its pattern and the image have in common.
            common = {x: [*map(_common, pattern[x], circuit.image[x])] for x in pattern}
            pattern, size = _pattern_of(common)
        else:
            pattern, size = _pattern_of(circuit.image)
            if pattern != here.pattern:
                earlier.append(here)
        if pattern == here.pattern:
            return [*earlier, here]


class StepMap(RationalMap):
    """One recorded step, as a map to the variables of the next policy's pattern."""

    circuit: RecordedStep

    def __init__(self, circuit: RecordedStep, pattern: Labels) -> None:
        super().__init__(circuit, _variables_of(circuit.image, pattern))

    def __call__(
        self, variables: Sequence[BallOrFraction], number: Callable[[fmpq], BallOrFraction]
    ) -> list[BallOrFraction]:
        if exact := [x for x in variables if isinstance(x, fmpq)]:
            algorithm = self.circuit.problem.algorithm
            degree = algorithm.rule.degree(algorithm.task.horizon)
            charge_fractions(self.circuit.products, max(map(fmpq.height_bits, exact)) * degree)
        return super().__call__(variables, number)


class Reduction:
    """From iterate `start` on, π_n has the pattern `labels`, and its variables follow `step`.

    No variable is ever zero, so the rows that fall back are those that the circuit says do.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        # The bits that a step of balls loses at the worst.
        self.worst_loss = problem.algorithm.bits_lost + 0.2
        first = {
            x: [sum(shares, fmpq(0)) for shares in problem.initial(x)] for x in problem.commands
        }
        if problem.first_buffer:
            first[BUFFER] = problem.first_buffer
        stages = _stages(problem, first)
        self.labels, _, circuit = stages[-1]
        self.size, self.start = circuit.variables, len(stages) - 1
        self.step = StepMap(circuit, self.labels)
        # The products of balls in a step, with as many more as its other work is worth.
        self.products = circuit.products + 8 * self.size + 50
        self._first = _variables_of(first, stages[0].pattern)
        self._early = [StepMap(old.circuit, new.pattern) for old, new in pairwise(stages)]

    @cached_property
    def objective(self) -> RationalMap:
        """The map from the variables to J. It is a polynomial, so it holds at the limit too."""
        circuit = self.step.circuit
        output = fmpq(0) if circuit.objective is None else circuit.objective
        return map_to([output], circuit.nodes, self.size)

    def entry(self, number: Callable[[fmpq], BallOrFraction]) -> list[BallOrFraction]:
        """Compute the variables of iterate `start`."""
        variables = [*map(number, self._first)]
        for early in self._early:
            variables = early(variables, number)
        return variables

    def work(self, steps: int, bits: int) -> float:
        """Estimate the products of balls in an orbit whose precision falls from `bits`."""
        return work_of_balls(steps * self.products, bits)

    def require_time_for(self, steps: int, bits: int) -> None:
        require_work(self.work(steps, bits), steps)

    def orbit(self, steps: int, bits: int) -> Iterator[list[arb]]:
        """Enclose the variables of iterate `start`, and of `steps` more, in balls."""
        self.require_time_for(steps, bits)
        with working_precision(bits):
            variables = self.entry(arb)
        for n in range(steps):
            yield variables
            report_progress("following the orbit", n, steps)
            accuracy = min(map(arb.rel_accuracy_bits, variables), default=bits)
            with working_precision(max(64, min(bits, accuracy + GUARD_BITS))):
                variables = self.step(variables, arb)
        yield variables

    def variables(self, policy: PolicyRows[arb]) -> list[arb]:
        """Give the variables of a policy. One that only a buffer holds may be any number."""
        unknown = [arb("nan")] * len(self.labels.get(BUFFER, ()))
        return _variables_of({BUFFER: unknown, **policy}, self.labels)

    def policy(
        self, variables: Sequence[Entry], number: Callable[[fmpq], Entry]
    ) -> dict[Triple, list[Entry]]:
        return {
            command: [variables[x.number] if isinstance(x, Variable) else number(x) for x in row]
            for command, row in self.labels.items()
            if command != BUFFER
        }
