"""How trajectories move through the commands under one policy."""

from __future__ import annotations

from functools import cached_property

from symudrl.numbers.systems.base import Scalar
from symudrl.udrl.dynamics import Dynamics, Sheet


class Flow:
    """`policy` holds a row for each command that can occur."""

    def __init__(self, dynamics: Dynamics, policy: Sheet) -> None:
        self.dynamics = dynamics
        self.policy = {layer: dynamics.aligned(rows) for layer, rows in policy.items()}

    @cached_property
    def chain(self) -> Sheet:
        """For each command, the probabilities of its state's successors."""
        dynamics, policy = self.dynamics, self.policy
        chain: Sheet = {layer: {} for layer in policy}
        for state, layers in dynamics.layers_at.items():
            rows = dynamics.system.matrix([policy[layer][state] for layer in layers])
            for layer, row in zip(layers, (rows * dynamics[state].matrix).tolist()):
                chain[layer][state] = row
        return {layer: dynamics.aligned(rows) for layer, rows in chain.items()}

    @cached_property
    def visits(self) -> Sheet:
        """w(s, h, g): the probability that a trajectory passes through the command."""
        dynamics, system, chain = self.dynamics, self.dynamics.system, self.chain
        layers = dynamics.layers.items()
        visits = {layer: dict.fromkeys(states, system.zero) for layer, states in layers}
        for (state, horizon, goal), probability in dynamics.starts.items():
            visits[horizon, goal][state] = probability
        for (horizon, goal), here in visits.items():
            if horizon > 1:
                below, rows = visits[horizon - 1, goal], chain[horizon, goal]
                for state, weight in here.items():
                    system.spread(below, dynamics[state].successors, weight, rows[state])
        return visits

    @cached_property
    def objective(self) -> Scalar:
        """J (Štrupl et al., equation 2.2), as the mass that arrives at its goal."""
        dynamics, arrivals = self.dynamics, []
        for (horizon, goal), here in self.visits.items():
            if horizon == 1:
                pairs = [
                    (weight, p)
                    for state, weight in here.items()
                    for target, p in zip(dynamics[state].successors, self.chain[1, goal][state])
                    if dynamics.task.goal_of[target] == goal
                ]
                if pairs:
                    arrivals.append(dynamics.system.dot(*zip(*pairs)))
        return dynamics.system.total(arrivals)
