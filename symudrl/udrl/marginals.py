"""The naive implementation for tasks with too many trajectories to list.

Trajectories that are in the same state at the same time are merged. Like the enumerator, this
shares no code with the recursion.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache, cached_property
from typing import Any

from symudrl.models.commands import Triple
from symudrl.models.task import Task
from symudrl.udrl.enumerator import Enumerator

Law = dict[int, Any]


def trajectory_count(task: Task) -> int:
    """How many trajectories a positive policy has."""
    counts: dict[tuple[int, int], dict[int, int]] = {}
    for (horizon, goal), states in reversed(task.layers.items()):
        below = counts.get((horizon - 1, goal), {})
        counts[horizon, goal] = {
            s: min(10**18, sum(below.get(t, 1) for row in task.mdp.kernel[s] for t in row))
            for s in states
        }
    return sum(counts[horizon, goal][state] for state, horizon, goal in task.starts)


class Marginals(Enumerator):
    @cached_property
    def laws(self) -> Any:
        return cache(self._laws)

    def _moved(self, n: int, law: Law, horizon: int, goal: int, first: int | None = None) -> Law:
        after: Law = defaultdict(lambda: self.zero)
        for state, mass in law.items():
            row = self.policy(n, (state, horizon, goal)) if first is None else []
            for action, chosen in enumerate(row) if row else [(first or 0, self.one)]:
                for target, entry in self.task.mdp.kernel[state][action].items():
                    if chosen and (moved := self.number(entry)):
                        after[target] += mass * chosen * moved
        return after

    def _laws(self, n: int, command: Triple) -> list[Law]:
        """The law of the state after 0, 1, …, h steps."""
        state, horizon, goal = command
        laws = [{state: self.one}]
        for left in range(horizon, 0, -1):
            laws.append(self._moved(n, laws[-1], left, goal))
        return laws

    def _visits(self, n: int) -> dict[Triple, Any]:
        masses: dict[Triple, Any] = defaultdict(lambda: self.zero)
        for (start, horizon, goal), entry in self.task.starts.items():
            if issued := self.number(entry):
                for time, law in enumerate(self.laws(n, (start, horizon, goal))[:-1]):
                    for state, mass in law.items():
                        masses[state, horizon - time, goal] += issued * mass
        return masses

    def _cut(self, n: int) -> dict[tuple[Triple, int], Any]:
        masses: dict[tuple[Triple, int], Any] = defaultdict(lambda: self.zero)
        kind = self.algorithm.segments
        for (state, horizon, goal), visits in list(self.visits(n).items()):
            for action, chosen in enumerate(self.policy(n, (state, horizon, goal))):
                first = self._moved(n, {state: visits * chosen}, horizon, goal, action)
                for target, mass in first.items() if chosen else ():
                    for length, law in enumerate(self.laws(n, (target, horizon - 1, goal)), 1):
                        for last, p in law.items() if kind == "all" or length == horizon else ():
                            achieved = self.task.goal_of[last]
                            if kind != "diagonal" or achieved == goal:
                                masses[(state, length, achieved), action] += mass * p
        return masses

    def value(self, n: int, command: Triple, first: int | None = None) -> Any:
        state, horizon, goal = command
        law = self._moved(n, {state: self.one}, horizon, goal, first)
        for left in range(horizon - 1, 0, -1):
            law = self._moved(n, law, left, goal)
        return sum((p for last, p in law.items() if self.task.goal_of[last] == goal), self.zero)

    def objective(self, n: int) -> Any:
        starts = self.task.starts.items()
        return sum((self.number(p) * self.value(n, command) for command, p in starts), self.zero)
