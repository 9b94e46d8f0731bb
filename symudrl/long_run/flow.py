"""A lower bound on liminf J_n close to a deterministic kernel λ_0.

A step is *stray* if it leaves the path of λ_0. For an initial command x with the goal g, let k be
its `fidelity` and b = B_g/μ̄(x), with B_g from `strays`. If 4b < k and some V_m(x) exceeds the
lesser root of v² − kv + kb, liminf V_n(x) is at least the greater. See docs/proofs/open-problem.md.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from flint import arb, fmpq

from symudrl.errors import Undecided
from symudrl.long_run.problem import Problem
from symudrl.models.commands import Triple
from symudrl.numbers.systems.balls import Balls, endpoints
from symudrl.runtime.budget import require_within
from symudrl.runtime.precision import working_precision
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.plans import Plans

BITS = 64
# The iterates at which V is held against the threshold, until it exceeds it.
ITERATES = (1, 2, 4, 8)
# Up to so many stray steps are followed exactly.
FOLLOWED = 2
MOST_OPERATIONS = 2e6

# λ_0's successor, from a state and an action.
Successor = Callable[[int, int], int]


@dataclass(frozen=True)
class FlowBound:
    """Lower bounds on liminf J_n, and on liminf V_n at the commands that meet the premises."""

    objective: fmpq
    values: Mapping[Triple, fmpq]


def failed_premise(algorithm: Algorithm) -> str | None:
    if premise := algorithm.failed_premise:
        return premise
    return None if algorithm.segments.may_end(0) else "whole episodes among the segments"


def _shortened(value: fmpq, up: bool) -> fmpq:
    if value.height_bits() <= 2 * BITS:
        return value
    unit = fmpq(2) ** (value.p.bit_length() - value.q.bit_length() - BITS)
    return ((value / unit).ceil() if up else (value / unit).floor()) * unit


class _Flow:
    def __init__(self, problem: Problem, successor: Successor | None) -> None:
        self.problem, self._given = problem, successor
        self.rows = cache(self._rows)
        self.by_horizon: dict[int, set[int]] = {}
        for state, horizon, _ in problem.commands:
            self.by_horizon.setdefault(horizon, set()).add(state)

    def _rows(self, state: int) -> list[tuple[dict[int, fmpq], int]]:
        """List each action's law of the next state, with its successor under λ_0."""
        return [
            (row, self._given(state, action) if self._given else max(row, key=row.__getitem__))
            for actions, row in self.problem.choices(state)
            for action in (actions if self._given else actions[:1])
        ]

    def strays(self, goal: int) -> fmpq:
        """Compute B_g, a bound on the counted segments that leave λ_0 at once and end in g."""
        problem, segments = self.problem, self.problem.algorithm.segments
        issued: dict[int, list[tuple[int, fmpq]]] = {}
        for (state, horizon, commanded), p in problem.starts.items():
            if segments.any_goal or commanded == goal:
                issued.setdefault(horizon, []).append((state, p))
        total, best = fmpq(0), dict[int, list[fmpq]]()
        for horizon in sorted(self.by_horizon):
            ending = goal if segments.may_end(horizon - 1) else None
            best = {state: self._backup(state, best, ending) for state in self.by_horizon[horizon]}
            total += sum((p * best[state][0] for state, p in issued.get(horizon, ())), fmpq(0))
        return total

    def _backup(
        self, state: int, below: Mapping[int, list[fmpq]], ending: int | None
    ) -> list[fmpq]:
        """Back up W for 0 to FOLLOWED stray steps so far, and last G, from the horizon below."""
        best = nothing = [fmpq(0)] * (FOLLOWED + 2)
        for row, usual in self.rows(state):
            expected = nothing
            for target, p in row.items():
                *sums, ends = below.get(target, nothing)
                sums.append(sums[-1] + ends)
                end, stray = int(self.problem.task.goal_of[target] == ending), int(target != usual)
                after = [sums[j + stray] + (j + stray) * end for j in range(FOLLOWED + 1)]
                expected = [x + p * y for x, y in zip(expected, [*after, ends + end])]
            best = [*map(max, best, expected)]
        return [_shortened(x, True) for x in best]

    def fidelity(self) -> dict[Triple, fmpq]:
        """Compute k, the least share of a path to success under λ_0 that λ and ε keep."""
        problem, kept = self.problem, dict[Triple, fmpq]()
        for state, horizon, goal in reversed(problem.commands):
            shares = []
            for row, usual in self.rows(state):
                if usual not in row:
                    # The path goes on where this kernel cannot, and nothing of it is kept.
                    shares.append(fmpq(0))
                elif horizon == 1 and problem.task.goal_of[usual] == goal:
                    shares.append(row[usual])
                elif (after := (usual, horizon - 1, goal)) in kept:
                    shares.append(row[usual] * kept[after])
            if shares:
                kept[state, horizon, goal] = _shortened((1 - problem.epsilon) * min(shares), False)
        return kept


def _past_the_threshold(problem: Problem, roots: Mapping[Triple, tuple[fmpq, fmpq]]) -> set[Triple]:
    """Find the commands at which some V_m certainly exceeds the lesser root of v² − kv + kb."""
    algorithm, past = problem.algorithm, set[Triple]()
    bits = BITS + int((ITERATES[-1] + 1) * (algorithm.bits_lost + 1))
    orbit = Orbit(Plans(algorithm).at(problem.values), Balls(problem.values, bits))
    for m in ITERATES:
        if len(past) == len(roots):
            break
        with working_precision(bits):
            values = orbit.flow(m).values.values
        for command, (k, b) in roots.items():
            v = endpoints(values[orbit.commands.index[command]], 2 * bits)[0]
            if 2 * v >= k or v * v - k * v + k * b < 0:
                past.add(command)
    return past


def flow_bound(problem: Problem, successor: Successor | None = None) -> FlowBound:
    """Bound the long run near λ_0, by default the nearest deterministic kernel.

    Raises Undecided, with the premise as its cause, if one fails.
    """
    if premise := failed_premise(problem.algorithm):
        raise Undecided(premise)
    flow, starts = _Flow(problem, successor), problem.starts
    fidelity = flow.fidelity()
    goals = sorted({command[2] for command in starts if fidelity.get(command)})
    moves = sum(
        len(row) for states in flow.by_horizon.values() for s in states for row, _ in flow.rows(s)
    )
    require_within(moves * len(goals), MOST_OPERATIONS, "operations for the flow bound")
    strays = {goal: flow.strays(goal) for goal in goals}
    pairs = {x: (fidelity[x], strays[x[2]] / p) for x, p in starts.items() if fidelity.get(x)}
    roots = {command: (k, b) for command, (k, b) in pairs.items() if 4 * b < k}
    if not roots:
        raise Undecided("an initial command that λ_0 can solve, with 4b < k")
    values = {}
    for command in sorted(_past_the_threshold(problem, roots)):
        k, b = roots[command]
        with working_precision(2 * BITS):
            root = endpoints(arb(k * k - 4 * k * b).sqrt(), BITS)[0] if b else k
        values[command] = (k + max(root, fmpq(0))) / 2
    if not values:
        raise Undecided(f"V_m above its threshold at an initial command, for an m ≤ {ITERATES[-1]}")
    objective = fmpq(0)
    for goal in goals:
        if solved := [command for command in values if command[2] == goal]:
            each = sum((starts[x] * values[x] for x in solved), fmpq(0))
            whole = sum((starts[x] * fidelity[x] for x in solved), fmpq(0))
            objective += max(
                each, whole - strays[goal] * max(fidelity[x] / values[x] for x in solved)
            )
    return FlowBound(_shortened(objective, False), values)
