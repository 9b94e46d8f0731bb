"""A task at fixed parameters, against which others are measured: its critical states and O."""

from __future__ import annotations

from functools import cached_property

from symudrl.errors import InputError
from symudrl.evaluation.entries import Iterate, optimal
from symudrl.models.commands import Triple
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.rationals import Rationals
from symudrl.numbers.systems.supports import Support, Supports
from symudrl.udrl.algorithm import Algorithm, Segments
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.plans import Plans


class BasePoint:
    def __init__(self, task: Task, segments: Segments, values: Values) -> None:
        for name in sorted(task.names):
            if name not in values or values[name].names:
                raise InputError(
                    f'the base point needs a number for {name}, as in base={{"{name}": 0}} or '
                    f"--base {name}=0"
                )
        self.task, self.values = task, values
        uniform = Policy(None, task.coordinates, task.parameters)
        self._plan = Plans(Algorithm(task, segments, uniform)).at(values)
        self._optimal = optimal(self._plan, Rationals(values))

    @cached_property
    def critical(self) -> list[Triple]:
        # A positive policy visits every command that can occur.
        orbit = Orbit(self._plan, Supports(self.values))
        visited = sorted(orbit.commands.triples)
        rows = Iterate(orbit, 0).counts(visited)
        return [triple for triple, row in zip(visited, rows) if Support.POSITIVE in row]

    def optimal(self, triple: Triple) -> list[int]:
        """The actions that attain V*."""
        ((best, row),) = self._optimal.rows([triple])
        return [a for a, value in zip(self.task.mdp.available[triple[0]], row) if value == best]
