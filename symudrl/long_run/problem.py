"""A recursion at one point, as plain fractions."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

from flint import fmpq

from symudrl.errors import Undecided
from symudrl.models.commands import Triple, reachable, triples_of
from symudrl.numbers.functions import ZERO, RationalFunction, Values
from symudrl.numbers.systems.base import System, T
from symudrl.numbers.systems.rationals import Rationals
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import Dynamics, entries_of
from symudrl.udrl.inputs import Inputs
from symudrl.udrl.plans import Plan
from symudrl.udrl.schedules import NO_LONG_RUN_OF_A_SCHEDULE

# The least and the greatest probability of each choice at a command.
Limits = tuple[Sequence[fmpq], Sequence[fmpq]]


def can_merge(algorithm: Algorithm) -> bool:
    """Whether the update of a group of actions with equal rows is the sum of their updates."""
    return algorithm.rule.is_default and not (algorithm.view.state or algorithm.recorded)


def plan_at(algorithm: Algorithm, values: Values, merged: bool) -> Plan:
    """Plan the step at these values. With `merged`, actions with equal rows are one choice."""
    task, at = algorithm.task, cache(lambda entry: entry.substitute(values))
    vanishing = {p for p in entries_of(task) if at(p).is_zero()}

    def groups(state: int) -> Iterable[list[int]]:
        by_row: dict[object, list[int]] = {}
        for action in task.mdp.available[state]:
            moves = task.mdp.kernel[state][action].items()
            row = frozenset((t, at(p)) for t, p in moves if p not in vanishing)
            by_row.setdefault(row, []).append(action)
        return by_row.values()

    return Plan(algorithm, Dynamics(task, vanishing, groups if merged else None))


def _require_one_map(algorithm: Algorithm) -> None:
    """Refuse an algorithm whose steps are not all one rational map."""
    if algorithm.schedule:
        raise Undecided(NO_LONG_RUN_OF_A_SCHEDULE)
    if algorithm.rule.has_exp:
        raise Undecided(
            "no long run is proved for a rule with exp: the proofs record the step as sums, "
            "products and quotients. Ask at a finite n"
        )


class Problem:
    """A recursion at a point. A *choice* is an action, or if `merged`, all with equal rows."""

    def __init__(self, algorithm: Algorithm, values: Values, merged: bool) -> None:
        _require_one_map(algorithm)
        self.algorithm, self.task, self.values = algorithm, algorithm.task, values
        self.merged = merged and can_merge(algorithm)
        self._number = cache(lambda function: function.substitute(values).rational())
        algorithm.initial.require_valid(lambda polynomial: not self._number(polynomial))
        self.choices = cache(self._choices)
        self.epsilon = self._number(algorithm.epsilon)
        self.starts = {x: p for x, entry in self.task.starts.items() if (p := self._number(entry))}
        self.plan = plan_at(algorithm, values, self.merged)
        self.commands = self._reachable(self.starts)

    def _choices(self, state: int) -> list[tuple[list[int], dict[int, fmpq]]]:
        """Give each choice's actions, and its law of the next state."""
        return [
            ([*choice.actions], {t: self._number(choice.moves[t]) for t in sorted(choice.moves)})
            for choice in self.plan.dynamics.choices(state)
        ]

    def _reachable(self, triples: Iterable[Triple]) -> list[Triple]:
        return [*triples_of(reachable(triples, self.plan.dynamics.successors))]

    def uniform(self, state: int) -> list[fmpq]:
        return [choice.share.rational() for choice in self.plan.dynamics.choices(state)]

    def initial(self, command: Triple) -> list[list[fmpq]]:
        """Give π_0 of each action, grouped by choice."""
        row = self.algorithm.initial.row(command)
        return [
            [self._number(row.get(action, ZERO)) for action in actions]
            for actions, _ in self.choices(command[0])
        ]

    @cached_property
    def first_buffer(self) -> list[fmpq]:
        """C_0 on the commands that can occur, which is empty unless it holds data."""
        inputs = Inputs(Rationals(self.values), self.plan.dynamics.occurring)
        return [*(inputs.first_buffer(self.algorithm) or ())]

    @cached_property
    def splits_evenly(self) -> bool:
        """Whether merged actions start equally likely. Then they stay so."""
        return all(len(set(shares)) == 1 for x in self.commands for shares in self.initial(x))

    def by_action(
        self, policy: Mapping[Triple, Sequence[T]], commands: Iterable[Triple], system: System[T]
    ) -> list[T]:
        """List each action's probability at these commands. Merged actions share theirs evenly."""
        entries: list[T] = []
        for command in commands:
            row: dict[int, T] = {}
            for (actions, _), p in zip(self.choices(command[0]), policy[command]):
                size = system.convert(RationalFunction.constant(fmpq(len(actions))))
                row |= dict.fromkeys(actions, system.divide(p, size))
            entries += [row[action] for action in sorted(row)]
        return entries

    @cached_property
    def digest(self) -> str:
        """A hash of all that the orbit depends on, which ties a certificate to its problem."""
        algorithm, states = self.algorithm, sorted({state for state, _, _ in self.commands})
        pools_horizons = "ignore-horizon" in algorithm.views
        parts: list[object] = [
            (algorithm.segments.name, pools_horizons, self.epsilon, self.task.goal_of),
            sorted(self.starts.items()),
            [*map(self.choices, states)],
            [*map(self.initial, self.commands)],
        ]
        if not algorithm.rule.is_default:
            parts += [str(algorithm.rule), [*map(self._number, algorithm.rule.coefficients)]]
        if algorithm.has_buffer:
            parts.append(("buffer", self._number(algorithm.buffer), self.first_buffer))
        if set(algorithm.views) - {"ignore-horizon"}:
            goals = range(len(self.task.goals))
            parts += [
                algorithm.views,
                [algorithm.view.of((s, 1, g)) for s in states for g in goals],
            ]
        if (discount := self._number(algorithm.length_discount)) != 1:
            parts += [("length discount", discount)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def extreme_values(
        self, triples: Iterable[Triple], limits: Callable[[Triple], Limits], greatest: bool
    ) -> tuple[dict[Triple, fmpq], dict[Triple, list[fmpq]]]:
        """Compute the greatest or least V, and Q by choice, over all policies within the limits."""
        values: dict[Triple, fmpq] = {}
        by_choice: dict[Triple, list[fmpq]] = {}
        for command in reversed(self._reachable(triples)):
            state, horizon, goal = command
            q = by_choice[command] = [fmpq(0)] * len(self.choices(state))
            for k, (_, row) in enumerate(self.choices(state)):
                for t, p in row.items():
                    arrived = int(self.task.goal_of[t] == goal)
                    q[k] += p * (values[t, horizon - 1, goal] if horizon > 1 else arrived)
            lows, highs = limits(command)
            spare, total = 1 - sum(lows, fmpq(0)), fmpq(0)
            for k in sorted(range(len(q)), key=q.__getitem__, reverse=greatest):
                spare -= (more := min(spare, highs[k] - lows[k]))
                total += (lows[k] + more) * q[k]
            values[command] = total
        return values, by_choice

    def objective(self, values: dict[Triple, fmpq]) -> fmpq:
        return sum((p * values[command] for command, p in self.starts.items()), fmpq(0))
