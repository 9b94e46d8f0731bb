"""How trajectories move through the commands under one policy."""

from __future__ import annotations

from functools import cached_property

from symudrl.models.commands import Layer
from symudrl.numbers.systems.base import Scalar
from symudrl.numbers.systems.matrices import Sparse
from symudrl.udrl.dynamics import Dynamics, Sheet


class Flow:
    """`policy` holds a row for each command that can occur."""

    def __init__(self, dynamics: Dynamics, policy: Sheet) -> None:
        self.dynamics = dynamics
        self.policy = dynamics.aligned({layer: policy[layer] for layer in dynamics.layers})
        self._transitions: dict[Layer, Sparse] = {}

    @cached_property
    def chain(self) -> Sheet:
        """For each command, the probabilities of its state's successors."""
        dynamics, policy = self.dynamics, self.policy
        chain: Sheet = {layer: {} for layer in policy}
        for state, layers in dynamics.layers_at.items():
            rows = [policy[layer][state] for layer in layers]
            # Commands of an initial policy often share one row.
            distinct = dict(zip(map(id, rows), rows))
            moved = (dynamics.system.matrix([*distinct.values()]) * dynamics[state].matrix).tolist()
            if len(distinct) < len(rows):
                moved = map(dict(zip(distinct, moved)).get, map(id, rows))
            for layer, row in zip(layers, moved):
                chain[layer][state] = row
        return dynamics.aligned(chain)

    def transitions(self, layer: Layer) -> Sparse:
        """The chain from one layer into the next, as a matrix."""
        if layer not in self._transitions:
            pattern = self.dynamics.pattern(layer)
            self._transitions[layer] = self.dynamics.system.sparse(pattern, self.chain[layer])
        return self._transitions[layer]

    @cached_property
    def visits(self) -> Sheet:
        """w(s, h, g): the probability that a trajectory passes through the command."""
        visits: Sheet = {}
        for horizon, goal in self.dynamics.layers:
            above = horizon + 1, goal
            here = self.transitions(above).push(visits[above]) if above in visits else {}
            for state, probability in self.dynamics.issued.get((horizon, goal), {}).items():
                here[state] = here[state] + probability if state in here else probability
            visits[horizon, goal] = here
        return visits

    @cached_property
    def choices(self) -> Sheet:
        """w(s, h, g) · π(a | s, h, g), for the commands that are visited."""
        is_zero = self.dynamics.system.is_zero
        return {
            layer: {s: [w * p for p in rows[s]] for s, w in visits.items() if not is_zero(w)}
            for (layer, visits), rows in zip(self.visits.items(), self.policy.values())
        }

    @cached_property
    def objective(self) -> Scalar:
        """J (Štrupl et al., equation 2.2), as the mass that arrives at its goal."""
        dynamics, arrivals = self.dynamics, []
        for (horizon, goal), here in self.visits.items():
            if horizon == 1:
                pairs = [
                    (weight, p)
                    for state, weight in here.items()
                    for end, p in zip(dynamics[state].goals, self.chain[1, goal][state])
                    if end == goal
                ]
                if pairs:
                    arrivals.append(dynamics.system.dot(*zip(*pairs)))
        return dynamics.system.total(arrivals)
