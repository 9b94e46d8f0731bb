"""A task at fixed parameters, against which others are measured: its critical states and O."""

from __future__ import annotations

from functools import cache, cached_property

from symudrl.errors import InputError
from symudrl.models.commands import Triple, triples_of
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import ZERO, Values
from symudrl.numbers.systems.rationals import Rationals
from symudrl.numbers.systems.supports import Support, Supports
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import Dynamics
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.values import OptimalValues


class BasePoint:
    def __init__(self, task: Task, segments: str, values: Values) -> None:
        for name in sorted(task.names):
            if name not in values or values[name].names:
                raise InputError(
                    f'the base point needs a number for {name}, as in base={{"{name}": 0}} or '
                    f"--base {name}=0"
                )
        self.task, self.segments, self.values = task, segments, values
        self.optimal = cache(self._optimal_actions)
        self._optimal = OptimalValues(Dynamics(task, Rationals(values)))

    @cached_property
    def critical(self) -> list[Triple]:
        task = self.task
        uniform = Policy(None, task.coordinates, task.parameters)
        orbit = Orbit(Algorithm(task, self.segments, ZERO, uniform), Supports(self.values))
        # A positive policy visits every command that can occur.
        visited = sorted(triples_of(orbit.dynamics.layers))
        rows = orbit[0].numerators(visited)
        return [triple for triple, row in zip(visited, rows) if Support.POSITIVE in row]

    def _optimal_actions(self, triple: Triple) -> list[int]:
        state, horizon, goal = triple
        self._optimal.fill([triple])
        row = self._optimal.action_values[horizon, goal][state]
        best = max(row)
        return [action for action, value in enumerate(row) if value == best]
