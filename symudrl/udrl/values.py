"""V and Q by backward induction (Štrupl et al., equation 2.1), as far as they are asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import reduce

from symudrl.models.commands import Layer, Layers, Triple
from symudrl.numbers.systems.base import Field, Row, Scalar
from symudrl.udrl.dynamics import Dynamics, Sheet


class Induction(ABC):
    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.action_values: Sheet = {}
        self.values: Sheet = {}

    @abstractmethod
    def _chooser(self, layers: Layers) -> Callable[[Layer, int, Row], Scalar]:
        """How V follows from Q at these commands."""

    def fill(self, triples: Iterable[Triple]) -> None:
        dynamics, system = self.dynamics, self.dynamics.system
        new = [(s, h, g) for s, h, g in triples if s not in self.values.get((h, g), ())]
        missing = {
            layer: unknown
            for layer, states in dynamics.closure(new).items()
            if (unknown := tuple(s for s in states if s not in self.values.get(layer, ())))
        }
        choose = self._chooser(missing)
        for horizon, goal in reversed(missing):
            layer, below = (horizon, goal), self.values.get((horizon - 1, goal), {})
            for state in missing[layer]:
                moves = dynamics[state]
                if horizon > 1:
                    after = [below[target] for target in moves.successors]
                else:
                    reached = (dynamics.task.goal_of[t] == goal for t in moves.successors)
                    after = [system.one if hit else system.zero for hit in reached]
                row = [system.dot(probabilities, after) for probabilities in moves.rows]
                self.action_values.setdefault(layer, {})[state] = row
                self.values.setdefault(layer, {})[state] = choose(layer, state, row)


class PolicyValues(Induction):
    def __init__(self, dynamics: Dynamics, policy: Callable[[Layers], Sheet]) -> None:
        super().__init__(dynamics)
        self._policy = policy

    def _chooser(self, layers: Layers) -> Callable[[Layer, int, Row], Scalar]:
        dot = self.dynamics.system.dot
        policy = self.dynamics.aligned(self._policy(layers))
        return lambda layer, state, row: dot(policy[layer][state], row)


class OptimalValues(Induction):
    """V* and Q*. They need a system that compares."""

    def _chooser(self, layers: Layers) -> Callable[[Layer, int, Row], Scalar]:
        field = self.dynamics.system
        assert isinstance(field, Field)
        return lambda layer, state, row: reduce(field.maximum, row)

    def objective(self) -> Scalar:
        starts = self.dynamics.starts
        self.fill(starts)
        values = [self.values[horizon, goal][state] for state, horizon, goal in starts]
        return self.dynamics.system.dot([*starts.values()], values)
