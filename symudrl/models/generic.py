"""Inputs with nothing special about them: the generic task of a shape, and a random π_0."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from symudrl.models.labels import Label, text_of
from symudrl.models.mdp import MDP
from symudrl.models.policy import FixedRows, Named
from symudrl.models.task import Task, require_task
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import to_count
from symudrl.runtime.budget import require_within

MOST_ENTRIES = 5_000
ANY = "any"


def broken_stick(cuts: Sequence[str], length: RationalFunction = ONE) -> list[RationalFunction]:
    """The pieces of a stick. A cut's parameter is the share of its part that lies before it.

    The middle cut comes first, so a piece has few factors, and few terms when they are expanded.
    """
    if not cuts:
        return [length]
    middle = (len(cuts) - 1) // 2
    before = length * RationalFunction.variable(cuts[middle])
    return broken_stick(cuts[:middle], before) + broken_stick(cuts[middle + 1 :], length - before)


def generic_task(
    states: int,
    actions: int,
    horizon: int,
    *,
    goals: object = None,
    commands: object = ANY,
    initial: object = None,
) -> Task:
    """A task that is every task of this shape, as its parameters range over [0, 1].

    States and actions are numbered from 0. The parameters `p_s_a_k` give the row λ(· | s, a), and
    `m_k` give μ̄. `goals`, `commands` and `initial` are as for `Task`, so each state is its own goal
    and π_0 is uniform unless they are given. `commands=None` makes μ̄ uniform. `initial="any"` gives
    π_0 the parameters `q_s_h_g_k`, where g is the goal's number.

    >>> task = generic_task(states=2, actions=2, horizon=1, commands=None)
    >>> task.mdp.transitions[0][1]
    {0: p_0_1_0, 1: 1 - p_0_1_0}
    """
    size, choices = to_count(states, "states", 1), to_count(actions, "actions", 1)
    longest = to_count(horizon, "horizon", 1)
    require_within(size * size * choices * longest, MOST_ENTRIES, "entries in a generic task")
    ranges: dict[str, tuple[int, int]] = {}

    def distribution(prefix: str, outcomes: int) -> list[RationalFunction]:
        cuts = [f"{prefix}_{k}" for k in range(outcomes - 1)]
        ranges.update(dict.fromkeys(cuts, (0, 1)))
        return broken_stick(cuts)

    kernel = {
        s: {a: dict(enumerate(distribution(f"p_{s}_{a}", size))) for a in range(choices)}
        for s in range(size)
    }
    plain = Task(MDP(kernel, parameters=ranges), longest, goals)
    triples = [*product(range(size), range(1, longest + 1), range(len(plain.goals)))]
    labelled = [*map(plain.coordinates.command, triples)]
    if isinstance(commands, str) and commands == ANY:
        commands = dict(zip(labelled, distribution("m", len(triples))))
    if isinstance(initial, str) and initial == ANY:
        rows = (distribution("q_{}_{}_{}".format(*triple), choices) for triple in triples)
        initial = {command: dict(enumerate(row)) for command, row in zip(labelled, rows)}
    return Task(MDP(kernel, parameters=ranges), longest, goals, commands, initial)


@dataclass(frozen=True)
class RandomPolicy(FixedRows):
    actions: int
    seed: str
    # The actions of the states that lack some.
    available: Mapping[str, Sequence[int]]

    def __call__(self, state: Label, horizon: int, goal: Label) -> list[Fraction]:
        key = f"{self.seed}\n{text_of(state)}\n{horizon}\n{text_of(goal)}"
        drawn = hashlib.shake_128(key.encode()).digest(self.actions)
        available = self.available.get(text_of(state), range(self.actions))
        weights = [1 + byte % 16 if a in available else 0 for a, byte in enumerate(drawn)]
        return [Fraction(weight, sum(weights)) for weight in weights]

    def row(self, state: Named, horizon: int, goal: Named) -> list[Fraction]:
        return self(state.text, horizon, goal.text)


def random_policy(task: Task, seed: object) -> RandomPolicy:
    """A positive π_0 for `initial=`: each action of each command gets a weight from 1 to 16.

    The same `seed` gives the same policy on every machine.
    """
    count, pairs = len(require_task(task).actions), zip(task.states.texts, task.mdp.available)
    fewer = {state: actions for state, actions in pairs if len(actions) < count}
    return RandomPolicy(count, str(seed), fewer)
