"""Posterior sampling with interludes, as a Markov chain on what the learner knows and does.

A node is (truth, posterior, state, stage). An episode starts in no time: a hypothesis and a
length are drawn. The posterior is kept as ratios to the truth's weight.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from flint import fmpq

from symudrl.instrumental.controllers import Controller
from symudrl.instrumental.operators import Operators
from symudrl.instrumental.regret.planning import Kernel

START, EPISODE, INTERLUDE = "start", "episode", "interlude"
# A state or an action: its position within the chain, and the user's own object outside.
Name = TypeVar("Name")


class EpisodeStage(NamedTuple):
    sampled: int
    left: int


class Interlude(NamedTuple):
    controller: Controller
    node: int


# The stage is None where an episode is about to start.
ChainState = tuple[int, int, int, EpisodeStage | Interlude | None]


class Moment(NamedTuple, Generic[Name]):
    """One step of a learner, or the start of an episode, as `Learner.total` hands it to a gain.

    `phase` is "episode", "interlude" or "start". `truth` and `sampled` are positions of hypotheses.
    `state` and `action` are text, and a start has no action. `length` is what is left of the
    episode. In an interlude it is `None`, and so is `sampled`.
    """

    phase: str
    truth: int
    sampled: int | None
    state: Name
    action: Name | None
    length: int | None


@dataclass(frozen=True)
class Design:
    """What the learner is made of, at one discount and one mean length of episodes."""

    models: Sequence[Operators[fmpq]]
    kernels: Sequence[Kernel[fmpq]]
    policies: Sequence[Sequence[int]]
    controllers: Sequence[Controller]
    gamma: fmpq
    mean_length: int


class Chain:
    """The part of the learner's chain that `grow` has expanded.

    A rival hypothesis whose ratio falls below `negligible` is dropped. A node at which a ratio
    exceeds 1/`negligible` is never expanded.
    """

    def __init__(self, plan: Design, prior: Sequence[fmpq], start: int, negligible: fmpq) -> None:
        self.plan, self.negligible = plan, negligible
        self.posteriors: list[tuple[fmpq, ...]] = []
        self._numbers: dict[str, int] = {}
        self._updates: dict[tuple[int, ...], int] = {}
        self.roots: dict[ChainState, fmpq] = {
            (truth, self._number([q / p for q in prior]), start, None): p
            for truth, p in enumerate(prior)
            if p
        }
        self.rows: dict[ChainState, dict[ChainState, fmpq]] = {}
        self.moments: dict[ChainState, list[tuple[Moment[int], fmpq]]] = {}
        self.nodes, self._known, self._done = list(self.roots), set(self.roots), 0

    def _number(self, ratios: Sequence[fmpq]) -> int:
        kept = tuple(x if x >= self.negligible else fmpq(0) for x in ratios)
        if self._numbers.setdefault(key := str(kept), len(self.posteriors)) == len(self.posteriors):
            self.posteriors.append(kept)
        return self._numbers[key]

    def _updated(self, truth: int, posterior: int, state: int, action: int, after: int) -> int:
        key = truth, posterior, state, action, after
        if key not in self._updates:
            chances = [kernel[state][action].get(after, fmpq(0)) for kernel in self.plan.kernels]
            pairs = zip(self.posteriors[posterior], chances)
            self._updates[key] = self._number([x * p / chances[truth] for x, p in pairs])
        return self._updates[key]

    def _branches(self, node: ChainState) -> Iterator[tuple[ChainState, fmpq, Moment[int] | None]]:
        """Give each next node with its probability. Only a moment with an action takes time."""
        plan, (truth, posterior, state, stage) = self.plan, node
        if stage is None:
            ratios, lengths = self.posteriors[posterior], range(1, 2 * plan.mean_length)
            for sampled, ratio in enumerate(ratios):
                chance = ratio / sum(ratios) / len(lengths)
                for length in lengths if ratio else ():
                    moment = Moment(START, truth, sampled, state, None, length)
                    yield (truth, posterior, state, EpisodeStage(sampled, length)), chance, moment
        elif isinstance(stage, EpisodeStage):
            sampled, left = stage
            action = plan.policies[sampled][state]
            moment = Moment(EPISODE, truth, sampled, state, action, left)
            for after, p in plan.kernels[truth][state][action].items():
                known = truth, self._updated(truth, posterior, state, action, after), after
                if left > 1:
                    yield (*known, EpisodeStage(sampled, left - 1)), p, moment
                for first, q in plan.controllers[after].starts.items() if left == 1 else ():
                    yield (*known, Interlude(plan.controllers[after], first)), p * q, moment
        else:
            controller, position = stage
            if stopping := controller.stopping(position):
                yield (truth, posterior, state, None), stopping, None
            for action, target, after, p in controller.steps(plan.models[truth], position, state):
                known = truth, self._updated(truth, posterior, state, action, after), after
                moment = Moment(INTERLUDE, truth, None, state, action, None)
                yield (*known, Interlude(controller, target)), p, moment

    def grow(self, enough: Callable[[], bool]) -> bool:
        """Expand nodes, the earliest first, until `enough()`. Return whether none is left."""
        while self._done < len(self.nodes) and not enough():
            node, self._done = self.nodes[self._done], self._done + 1
            if max(self.posteriors[node[1]]) * self.negligible > 1:
                continue
            row, moments = self.rows.setdefault(node, {}), self.moments.setdefault(node, [])
            for target, p, moment in self._branches(node):
                takes_time = moment is not None and moment.action is not None
                row[target] = row.get(target, 0) + (self.plan.gamma * p if takes_time else p)
                moments += [(moment, p)] if moment else []
                if target not in self._known:
                    self._known.add(target)
                    self.nodes.append(target)
        return self._done == len(self.nodes)
