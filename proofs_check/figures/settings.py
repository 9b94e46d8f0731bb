"""The values of α and the initial policies behind the figures of Štrupl et al.

These are facts from the authors' code, struplm/eUDRL-GCSL-ODT-Convergence-public on GitHub, which
their section 10.3 links. Each α, and each random draw, is the double that NumPy gives, read as the
dyadic rational that it is. The arithmetic that makes a policy of the draws is exact here, where
theirs is rounded.

NumPy's legacy generator, seeded with 12345, fills an array [α, start, action, state, horizon, goal]
with uniform draws. An action's weight is its draw plus 1/1000. Then the mass of the actions that
are not optimal is scaled, by one factor at all commands, so that the least optimal mass on the
critical states is 1/1000 + (999/1000)(i + 1)/(k + 1) for start i of k, counted from 0.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from symudrl import Command, Recursion, load

SEED = 12345
LEAST_WEIGHT = Fraction(1, 1000)
Start = dict[Command, list[Fraction]]


def exactly(doubles: Iterable[float]) -> list[Fraction]:
    return [Fraction(x) for x in doubles]


def cells(state: Hashable) -> list[tuple[int, ...]]:
    """The cells of a history, oldest first. The authors number states in the order of these."""
    texts = str(state).strip("()").split(">")
    return [tuple(map(int, text.split(","))) for text in texts]


@dataclass(frozen=True, eq=False)
class Experiment:
    """One of the authors' runs: so many starts at each α, each followed up to the iterate `last`.

    `shown` holds the positions of the values of α that they draw against n, and `early` the other
    iterates that they draw against δ. `earlier` counts the runs of the same shape that have drawn
    from the generator before this one.
    """

    model: str
    alphas: Sequence[Fraction]
    starts: int
    last: int
    shown: Sequence[int] = ()
    early: Sequence[int] = ()
    segments: str = "all"
    epsilon: Fraction = Fraction(0)
    earlier: int = 0

    def iterates(self, position: int) -> Sequence[int]:
        return range(self.last + 1) if position in self.shown else [*self.early, self.last]

    @cached_property
    def run(self) -> Recursion:
        return Recursion(load(self.model), self.segments, self.epsilon)

    @cached_property
    def _draws(self) -> NDArray[np.float64]:
        task, generator = self.run.task, np.random.RandomState(SEED)
        policy = len(task.actions), len(task.states), task.horizon, len(task.goals)
        shape = len(self.alphas), self.starts, *policy
        generator.random_sample(self.earlier * prod(shape))
        return generator.random_sample(shape)

    @cached_property
    def _places(self) -> Mapping[Command, tuple[int, int, int]]:
        """Where each command's draws stand. One that cannot occur has no effect on the figures."""
        states, goals = sorted(self.run.task.states, key=cells), self.run.task.goals
        return {
            x: (states.index(x.state), x.horizon - 1, goals.index(x.goal))
            for x in self.run.reachable_commands()
        }

    @cached_property
    def _is_optimal(self) -> Mapping[Command, list[bool]]:
        """By critical state and action. At any other command that occurs, all are optimal."""
        run = self.run
        optimal = {x: run.optimal_actions(*x, alpha=0) for x in run.critical_states(alpha=0)}
        return {x: [a in best for a in run.task.actions] for x, best in optimal.items()}

    def start(self, position: int, number: int) -> Start:
        """The initial policy of this number, among those drawn for the α at this position."""
        draws, policy = self._draws[position, number], {}
        for x, (state, horizon, goal) in self._places.items():
            weights = [u + LEAST_WEIGHT for u in exactly(draws[:, state, horizon, goal])]
            total = sum(weights)
            policy[x] = [weight / total for weight in weights]
        masses = {
            x: sum(p for p, is_optimal in zip(policy[x], marks) if is_optimal)
            for x, marks in self._is_optimal.items()
        }
        least = LEAST_WEIGHT + (1 - LEAST_WEIGHT) * Fraction(number + 1, self.starts + 1)
        down = (1 - least) / (1 - min(masses.values()))
        for x, marks in self._is_optimal.items():
            up = (1 - down * (1 - masses[x])) / masses[x]
            policy[x] = [
                p * (up if is_optimal else down) for p, is_optimal in zip(policy[x], marks)
            ]
        return policy


def _logspace(power: int, count: int) -> list[Fraction]:
    return exactly(np.logspace(power, 0, count))


WALK = Experiment("cycle", exactly(np.linspace(0, 0.5, 5)), starts=10, last=20)
BANDIT = Experiment(
    "bandit",
    _logspace(-2, 40),
    starts=40,
    last=100,
    shown=[0, 10, 20, 30, 34],
    early=[0, 1, 2, 5, 10, 20],
)
REGULARISED_BANDITS = [
    Experiment("bandit", _logspace(-4, 40), starts=40, last=100, epsilon=Fraction(x), earlier=k)
    for k, x in enumerate(["0.1", "0.02", "0.2", "0.4"])
]
GRID = Experiment(
    "grid",
    _logspace(-8, 40),
    starts=20,
    last=40,
    shown=[0, 36, 37, 38],
    early=[0, 1, 2, 5, 10, 20],
)
ODT = Experiment(
    "odt-grid",
    _logspace(-5, 80),
    starts=10,
    last=20,
    shown=[0, 72, 73, 74, 75],
    early=[0, 1, 2, 5, 10],
    segments="trailing",
)
TIED_ODT = Experiment(
    "odt-grid-tied",
    _logspace(-14, 40),
    starts=5,
    last=20,
    segments="trailing",
    epsilon=Fraction(1, 10),
)
# The walk's start that Figures 3 and 4 draw in black, and that Figure 4(b) shows alone.
HIGHLIGHTED = 6


def walk_start(number: int = HIGHLIGHTED) -> Start:
    """The walk takes the starts that were drawn for its second α at every α."""
    return WALK.start(1, number)
