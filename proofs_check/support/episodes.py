"""Trajectories of a task with unknown entries, listed from the definitions and not by the step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import product
from math import prod
from typing import TypeVar

from symudrl import Polynomial, PolynomialTask

Key = TypeVar("Key", bound=Hashable)
Triple = tuple[int, int, int]
# s_0, a_0, s_1, …
Story = tuple[int, ...]


def choices(t: PolynomialTask) -> Iterator[tuple[Triple, int]]:
    return ((x, a) for x in t.commands for a in t.actions(x[0]))


def summed(t: PolynomialTask, terms: Iterable[tuple[Key, Polynomial]]) -> dict[Key, Polynomial]:
    """A key without terms reads as 0."""
    groups = defaultdict(list)
    for key, term in terms:
        groups[key].append(term)
    return defaultdict(lambda: t.total([]), {key: t.total(group) for key, group in groups.items()})


def stories(t: PolynomialTask, start: Triple) -> list[tuple[Story, Polynomial]]:
    """Every episode with this initial command, and its probability."""
    episodes: list[tuple[Story, Polynomial]] = [(start[:1], t.issued(*start))]
    for left in range(start[1], 0, -1):
        moves = {
            s: [
                ((a, u), t.policy(s, left, start[2], a) * t.kernel(s, a, u))
                for a, u in product(t.actions(s), t.states)
            ]
            for s in t.states
        }
        episodes = [(told + move, p * q) for told, p in episodes for move, q in moves[told[-1]]]
    return episodes


def segment_law(t: PolynomialTask) -> dict[tuple[Triple, Story], Polynomial]:
    """The expected number of each segment, with the command that the episode had at its start."""
    return summed(
        t,
        (
            (((told[2 * begin], horizon - begin, goal), told[2 * begin : 2 * end + 1]), p)
            for state, horizon, goal in t.commands
            for told, p in stories(t, (state, horizon, goal))
            for end in range(1, horizon + 1)
            for begin in range(end)
        ),
    )


class Walks:
    """Sequences of states. Summing over the actions that nobody asks about keeps them few."""

    def __init__(self, t: PolynomialTask) -> None:
        self.t = t
        self.moves = {
            (x, u): [t.policy(*x, a) * t.kernel(x[0], a, u) for a in t.actions(x[0])]
            for x, u in product(t.commands, t.states)
        }
        self.steps = {key: t.total(by_action) for key, by_action in self.moves.items()}
        self._ends: dict[tuple[Triple, int], dict[int, Polynomial]] = {}

    def ends(self, x: Triple, length: int) -> dict[int, Polynomial]:
        """The law of ρ(S_length) after the command x, as a sum over the walks."""
        if (x, length) not in self._ends:
            t, (state, horizon, goal) = self.t, x
            walks = [(state, t.total([1]))]
            for left in range(horizon, horizon - length, -1):
                walks = [
                    (u, p * self.steps[(s, left, goal), u]) for s, p in walks for u in t.states
                ]
            self._ends[x, length] = summed(t, ((t.goal_of[s], p) for s, p in walks))
        return self._ends[x, length]

    def ends_after(self, x: Triple, action: int, length: int, end: int) -> Polynomial:
        """P(ρ(S_length) = end | x, the first action)."""
        t, (state, horizon, goal) = self.t, x
        return t.total(
            t.kernel(state, action, u) * self.ends((u, horizon - 1, goal), length - 1)[end]
            for u in t.states
        )

    def counts(self, space: str) -> dict[tuple[Triple, int], Polynomial]:
        """Whole episodes, cut into segments: by hindsight command, and by first action."""
        return summed(self.t, (x for start in self.t.commands for x in self._cut(start, space)))

    def _cut(self, start: Triple, space: str) -> Iterator[tuple[tuple[Triple, int], Polynomial]]:
        t, (state, horizon, goal) = self.t, start
        for later in product(t.states, repeat=horizon):
            if space == "diagonal" and t.goal_of[later[-1]] != goal:
                continue
            walk = state, *later
            edges = [((walk[k], horizon - k, goal), walk[k + 1]) for k in range(horizon)]
            for begin, edge in enumerate(edges):
                rest = prod((self.steps[x] for x in edges if x != edge), start=t.issued(*start))
                for action, move in enumerate(self.moves[edge]):
                    chance = rest * move
                    for end in range(begin + 1, horizon + 1):
                        if space == "all" or end == horizon:
                            yield ((walk[begin], end - begin, t.goal_of[walk[end]]), action), chance


def sources(t: PolynomialTask, state: int, length: int) -> list[Triple]:
    """The commands at which a segment of this length can start from the state."""
    return [y for y in t.commands if y[0] == state and y[1] >= length]
