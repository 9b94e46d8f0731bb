"""A second, naive implementation, straight from the definitions, to recheck the first.

It lists whole trajectories and cuts them into segments (Štrupl et al., section 2.3). It shares
the models with the recursion and nothing else. Its numbers are Python's fractions, or any other
field's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import Any

from symudrl.models.commands import Triple
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.udrl.algorithm import Algorithm

# The states from first to last, the actions between them, and the probability.
Trajectory = tuple[tuple[int, ...], tuple[int, ...], Any]


class Enumerator:
    """`number` turns an input of the model into a number, and `larger` picks one of two."""

    def __init__(
        self,
        algorithm: Algorithm,
        number: Callable[[RationalFunction], Any],
        larger: Callable[[Any, Any], Any] = max,
    ) -> None:
        self.larger = larger
        self.algorithm, self.task, self.number = algorithm, algorithm.task, cache(number)
        self.zero, self.one = number(ZERO), number(ONE)
        self.actions = range(len(self.task.actions))
        self.policy = cache(self._policy)
        self.optimal_value = cache(self._optimal_value)
        self.visits = cache(self._visits)
        self._segments: list[dict[tuple[Triple, int], Any]] = []

    def _policy(self, n: int, command: Triple) -> list[Any]:
        if n == 0:
            row = self.algorithm.initial.row(command)
            return [self.number(row.get(action, ZERO)) for action in self.actions]
        uniform = self.one / len(self.actions)
        if not (total := self.denominator(n - 1, command)):
            return [uniform for _ in self.actions]
        epsilon = self.number(self.algorithm.epsilon)
        return [
            (self.one - epsilon) * self.numerator(n - 1, command, action) / total
            + epsilon * uniform
            for action in self.actions
        ]

    def trajectories(
        self, n: int, command: Triple, first: int | None = None
    ) -> Iterator[Trajectory]:
        """All that follow the command under π_n, or under π_n after a given first action."""
        start, horizon, goal = command
        pending: list[Trajectory] = [((start,), (), self.one)]
        while pending:
            states, actions, probability = pending.pop()
            if len(actions) == horizon:
                yield states, actions, probability
                continue
            if first is None or actions:
                choices = list(
                    enumerate(self.policy(n, (states[-1], horizon - len(actions), goal)))
                )
            else:
                choices = [(first, self.one)]
            for action, chosen in choices:
                for state, entry in self.task.mdp.kernel[states[-1]][action].items():
                    if chosen and (moved := self.number(entry)):
                        longer = (*states, state), (*actions, action), probability * chosen * moved
                        pending.append(longer)

    def episodes(self, n: int) -> Iterator[tuple[int, Trajectory]]:
        """Every trajectory from the initial commands, with its commanded goal."""
        for command, entry in self.task.starts.items():
            if issued := self.number(entry):
                for states, actions, probability in self.trajectories(n, command):
                    yield command[2], (states, actions, issued * probability)

    def _cut(self, n: int) -> dict[tuple[Triple, int], Any]:
        masses: dict[tuple[Triple, int], Any] = defaultdict(lambda: self.zero)
        kind = self.algorithm.segments
        for commanded, (states, actions, probability) in self.episodes(n):
            for begin, action in enumerate(actions):
                for end in range(begin + 1, len(states)):
                    achieved = self.task.goal_of[states[end]]
                    trailing = end == len(actions)
                    diagonal = trailing and achieved == commanded
                    if {"all": True, "trailing": trailing, "diagonal": diagonal}[kind]:
                        masses[(states[begin], end - begin, achieved), action] += probability
        return masses

    def numerator(self, n: int, command: Triple, action: int) -> Any:
        while len(self._segments) <= n:
            self._segments.append(self._cut(len(self._segments)))
        state, horizon, goal = command
        lengths = range(1, self.task.horizon + 1) if self.algorithm.ignores_horizon else [horizon]
        masses = (self._segments[n].get(((state, k, goal), action), self.zero) for k in lengths)
        return sum(masses, self.zero)

    def denominator(self, n: int, command: Triple) -> Any:
        return sum((self.numerator(n, command, action) for action in self.actions), self.zero)

    def value(self, n: int, command: Triple, first: int | None = None) -> Any:
        goal_of, paths = self.task.goal_of, self.trajectories(n, command, first)
        return sum((p for states, _, p in paths if goal_of[states[-1]] == command[2]), self.zero)

    def objective(self, n: int) -> Any:
        goal_of, episodes = self.task.goal_of, self.episodes(n)
        return sum((p for g, (states, _, p) in episodes if goal_of[states[-1]] == g), self.zero)

    def _visits(self, n: int) -> dict[Triple, Any]:
        masses: dict[Triple, Any] = defaultdict(lambda: self.zero)
        for goal, (states, actions, probability) in self.episodes(n):
            for time, state in enumerate(states[:-1]):
                masses[state, len(actions) - time, goal] += probability
        return masses

    def _optimal_value(self, command: Triple, first: int | None = None) -> Any:
        state, horizon, goal = command
        if horizon == 0:
            return self.one if self.task.goal_of[state] == goal else self.zero
        if first is None:
            return reduce(self.larger, (self.optimal_value(command, a) for a in self.actions))
        row = self.task.mdp.kernel[state][first].items()
        terms = (self.number(p) * self.optimal_value((t, horizon - 1, goal)) for t, p in row)
        return sum(terms, self.zero)

    def optimal_objective(self) -> Any:
        starts = self.task.starts.items()
        return sum((self.number(p) * self.optimal_value(x) for x, p in starts), self.zero)
