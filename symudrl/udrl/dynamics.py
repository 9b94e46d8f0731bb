"""A task's kernel and initial commands, converted to one number system as they are needed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from operator import add
from typing import Any

from symudrl.models.commands import Layer, Layers, Triple, reachable
from symudrl.models.graphs import reached
from symudrl.models.task import Task
from symudrl.numbers.functions import ZERO
from symudrl.numbers.systems.base import Row, Scalar, System
from symudrl.numbers.systems.matrices import Pattern

# Something for each command: by layer, then by state.
Sheet = dict[Layer, dict[int, Any]]


class Moves:
    """The kernel at one state: rows[a][j] is the probability of successors[j] after action a."""

    def __init__(self, task: Task, state: int, system: System) -> None:
        self._system = system
        given = task.mdp.kernel[state]
        columns = {
            target: [system.convert(row.get(target, ZERO)) for row in given]
            for target in task.mdp.successors[state]
        }
        self.successors = [
            t for t, column in columns.items() if not all(map(system.is_zero, column))
        ]
        self.rows = system.align([list(row) for row in zip(*map(columns.get, self.successors))])
        self.goals = [task.goal_of[target] for target in self.successors]

    @cached_property
    def hits(self) -> dict[int, Row]:
        """For each goal that one step can reach, its probability after each action."""
        found: dict[int, Row] = {}
        for goal, column in zip(self.goals, zip(*self.rows)):
            found[goal] = [*map(add, found[goal], column)] if goal in found else [*column]
        return found

    @cached_property
    def matrix(self) -> Any:
        return self._system.matrix(self.rows)

    @cached_property
    def diagonals(self) -> list[Any]:
        """For each successor, its probabilities after each action, on a diagonal."""
        zero, actions = self._system.zero, range(len(self.rows))
        return [
            self._system.matrix([[p if a == b else zero for b in actions] for a, p in enumerate(c)])
            for c in zip(*self.rows)
        ]


class Dynamics(dict[int, Moves]):
    """The moves of each state. Work follows the states that are visited."""

    def __init__(self, task: Task, system: System) -> None:
        super().__init__()
        self.task, self.system = task, system
        self._patterns: dict[tuple[int, ...], Pattern] = {}

    def __missing__(self, state: int) -> Moves:
        self[state] = Moves(self.task, state, self.system)
        return self[state]

    def pattern(self, layer: Layer) -> Pattern:
        """The transitions out of a layer. Most layers hold the same states, and share them."""
        states = self.layers[layer]
        if states not in self._patterns:
            self._patterns[states] = Pattern({state: self[state].successors for state in states})
        return self._patterns[states]

    def closure(self, triples: Iterable[Triple]) -> Layers:
        return reachable(triples, lambda state: self[state].successors)

    @cached_property
    def starts(self) -> dict[Triple, Scalar]:
        pairs = ((triple, self.system.convert(p)) for triple, p in self.task.starts.items())
        return {triple: p for triple, p in pairs if not self.system.is_zero(p)}

    @cached_property
    def issued(self) -> Sheet:
        """The initial commands by layer."""
        sheet: Sheet = {}
        for (state, horizon, goal), probability in self.starts.items():
            sheet.setdefault((horizon, goal), {})[state] = probability
        return sheet

    @cached_property
    def layers(self) -> Layers:
        """The commands that can occur. Only they feed back into the recursion."""
        return self.closure(self.starts)

    @cached_property
    def layers_at(self) -> dict[int, list[Layer]]:
        """For each state, the layers in which it can occur."""
        found: dict[int, list[Layer]] = {}
        for layer, states in self.layers.items():
            for state in states:
                found.setdefault(state, []).append(layer)
        return found

    @cached_property
    def predecessors(self) -> dict[int, list[int]]:
        """For each state that can be entered, the states from which."""
        found: dict[int, list[int]] = {}
        for state in self.layers_at:
            for target in self[state].successors:
                found.setdefault(target, []).append(state)
        return found

    def leading_to(self, goals: Iterable[int]) -> set[int]:
        """The states from which one of these goals can be reached, at once or later."""
        wanted = set(goals)
        ends = (state for state in self.predecessors if self.task.goal_of[state] in wanted)
        return reached(ends, lambda state: self.predecessors.get(state, ()))

    def aligned(self, sheet: Sheet) -> Sheet:
        """Each layer's rows, ready to be added. Layers that share their rows share the work."""
        if not self.system.aligns:
            return sheet
        known: dict[tuple[int, ...], list[Row]] = {}
        result: Sheet = {}
        for layer, rows in sheet.items():
            if (key := tuple(map(id, rows.values()))) not in known:
                known[key] = self.system.align([*rows.values()])
            result[layer] = dict(zip(rows, known[key]))
        return result
