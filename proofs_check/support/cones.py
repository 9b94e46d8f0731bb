"""Kosoy's instrumental states with unknown entries, written from Definitions 4 to 8.

A point of the cone over IS_n is a table: a weight for each history of n steps. A state is a point
of height 1, and points mix entry by entry.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from proofs_check.support.every_task import reaching, with_paper
from symudrl import Evidence, Polynomial, Shape, Verdict, doublings, prove_polynomial

History = tuple[tuple[int, int], ...]
Point = dict[History, Polynomial]


def every_state(depth: int) -> str:
    return f"every state and policy up to 2 actions, 2 observations and depth {depth}"


@dataclass(frozen=True)
class Unknowns:
    """Two each of states, policies and experiments, numbered 0 and 1, and a weight in [0, 1]."""

    actions: range
    observations: range
    depth: int
    rows: Mapping[Hashable, Sequence[Polynomial]]

    def histories(self, *lengths: int) -> Iterator[History]:
        steps = [*product(self.actions, self.observations)]
        return (history for n in lengths for history in product(steps, repeat=n))

    @property
    def unfinished(self) -> Iterator[History]:
        return self.histories(*range(self.depth))

    def sizes(self, experiments: bool) -> dict[Hashable, int]:
        sizes: dict[Hashable, int] = {"weight": 2}
        for k, history in product((0, 1), reversed([*self.histories(*range(self.depth + 1))])):
            goes_on = len(history) < self.depth
            if experiments:
                sizes["payoff", k, history] = 2
                sizes["experiment", k, history] = 1 + len(self.actions) * goes_on
            elif goes_on:
                sizes |= {("state", k, history, a): len(self.observations) for a in self.actions}
                sizes["policy", k, history] = len(self.actions)
        return sizes

    @property
    def weight(self) -> Polynomial:
        return self.rows["weight"][0]

    @property
    def one(self) -> Polynomial:
        return self.weight**0

    def sees(self, k: int, history: History, action: int, seen: int) -> Polynomial:
        """θ(o | h a), from which Definition 4 builds a state."""
        return self.rows["state", k, history, action][seen]

    def plays(self, k: int, history: History, action: int) -> Polynomial:
        return self.rows["policy", k, history][action]

    def chance(self, k: int, history: History) -> Polynomial:
        """θ(h)."""
        factors = (self.sees(k, history[:m], *step) for m, step in enumerate(history))
        return prod(factors, start=self.one)

    def law(self, k: int, history: History, policy: int = 0) -> Polynomial:
        """The chance of a history under a state and a policy."""
        factors = (self.plays(policy, history[:m], a) for m, (a, _) in enumerate(history))
        return prod(factors, start=self.chance(k, history))

    def state(self, k: int) -> Point:
        return {history: self.chance(k, history) for history in self.histories(self.depth)}

    def mixture(self) -> Point:
        first, second = self.state(0), self.state(1)
        return {h: self.weight * first[h] + (1 - self.weight) * second[h] for h in first}

    def height(self, point: Point, history: History = (), action: int = 0) -> Polynomial:
        """Of the part after a history: its weight, when one action is played to the end."""
        if history in point:
            return point[history]
        parts = (self.height(point, (*history, (action, o)), action) for o in self.observations)
        return sum(parts, 0 * self.one)

    def projected(self, point: Point, action: int = 0) -> Point:
        """Forget the last step."""
        return {h: self.height(point, h, action) for h in dict.fromkeys(h[:-1] for h in point)}

    def normalised(self, point: Point) -> Point:
        height = self.height(point)
        return {history: weight / height for history, weight in point.items()}

    def next_observation(
        self, point: Point, history: History, action: int, seen: int
    ) -> Polynomial:
        """Definition 6."""
        return self.height(point, (*history, (action, seen))) / self.height(point, history)


def for_every_state(
    statement: Callable[[Unknowns], object],
    on_paper: str = "",
    depth: int = 3,
    experiments: bool = False,
) -> Evidence:
    """A step takes four times the work, so every second doubling of the effort adds one."""
    deepest = depth + (doublings() + 1) // 2
    for steps, actions, observations in product(range(1, deepest + 1), (1, 2), (1, 2)):
        blank = Unknowns(range(actions), range(observations), steps, {})
        shape = Shape(actions=actions, observations=observations, depth=steps)

        def on_rows(
            rows: Mapping[Hashable, Sequence[Polynomial]], sized: Unknowns = blank
        ) -> object:
            return statement(replace(sized, rows=rows))

        label = f"With (actions, observations, depth) = {actions, observations, steps}"
        evidence = prove_polynomial(on_rows, blank.sizes(experiments), label=label)
        if evidence.verdict is not Verdict.PROVED:
            return evidence
    text = f"{evidence.text} So it does at each smaller size."
    return with_paper(
        reaching(replace(evidence, verdict=Verdict.BOUNDED, text=text), shape), on_paper
    )
