"""Count the segments of walks, and pool them by a view. Only distinct segments are kept.

A segment is coded as (goal·|S| + state)·|A| + action, from its first state and action and the goal
at its end. The walk s₀, a₀, s₁, a₁, s₂ has the codes of (g(s₁), s₀, a₀) and (g(s₂), s₁, a₁) at
length 1, and of (g(s₂), s₀, a₀) at length 2. Each length has its own tally of codes.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import mul
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq

from symudrl.datasets.tables import MOST_STEPS
from symudrl.datasets.walks import Walk
from symudrl.models.commands import Triple
from symudrl.models.task import Task
from symudrl.runtime.budget import report_progress, require_within
from symudrl.runtime.plurals import counted
from symudrl.udrl.algorithm import Algorithm, Segments

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Integers = NDArray[np.int64]

MOST_STEPS_TIMES_HORIZON = 1e10
MOST_DISTINCT = 100_000_000
STEPS_IN_A_BATCH = 250_000


def require_few(steps: int, task: Task) -> None:
    require_within(steps, MOST_STEPS, "or more steps")
    require_within(steps * task.horizon, MOST_STEPS_TIMES_HORIZON, "steps times the horizon")


class Tally:
    """It holds the distinct codes in rising order, and how often each was seen."""

    def __init__(self, codes: Integers, counts: Integers) -> None:
        order = np.argsort(codes, kind="stable")
        firsts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        self.codes, self.counts = codes[order[firsts]], np.add.reduceat(counts[order], firsts)

    def at(self, codes: Integers) -> Integers:
        if not len(self.codes):
            return np.zeros_like(codes)
        places = np.minimum(np.searchsorted(self.codes, codes), len(self.codes) - 1)
        return np.where(self.codes[places] == codes, self.counts[places], 0)


def _integers(values: Iterable[int]) -> Integers:
    return np.fromiter(values, dtype=np.int64)


def _coded(task: Task, goals: Integers, states: Integers, actions: Integers) -> Integers:
    return (goals * len(task.states) + states) * len(task.actions) + actions


def _add(tallies: dict[int, Tally], key: int, new: Tally) -> None:
    if old := tallies.get(key):
        new = Tally(np.append(old.codes, new.codes), np.append(old.counts, new.counts))
    tallies[key] = new


class _Batch:
    """It holds walks end to end in flat lists, which is faster than keeping each walk."""

    def __init__(self) -> None:
        self.states, self.actions = list[int](), list[int]()
        self.lengths, self.horizons, self.goals = list[int](), list[int](), list[int]()

    def add(self, walk: Walk) -> None:
        self.states += walk.states
        self.actions += walk.actions
        self.lengths.append(len(walk.actions))
        self.horizons.append(walk.horizon)
        self.goals.append(walk.goal)

    def segments(self, task: Task, kind: Segments) -> Iterator[tuple[int, Integers]]:
        """Yield each length, with the codes of the segments of that length that count."""
        lengths, steps = _integers(self.lengths), np.arange(len(self.actions))
        last = np.repeat(np.cumsum(lengths) - 1, lengths)
        to_go = np.repeat(_integers(self.horizons) - lengths, lengths) + last - steps + 1
        commanded = np.repeat(_integers(self.goals), lengths)
        # Each walk has one state more than it has steps.
        states, before = _integers(self.states), steps + np.repeat(np.arange(len(lengths)), lengths)
        achieved = _integers(task.goal_of)[states[before + 1]]
        starts, actions = states[before], _integers(self.actions)
        longest = int(to_go.max(initial=0))
        may_end = np.array([*map(kind.may_end, range(longest))])
        most_left = int(np.flatnonzero(may_end).max(initial=0))
        # In this order, the steps from which a segment of some length can start lie together.
        order = np.argsort(to_go, kind="stable")
        rising = to_go[order]
        for length in range(1, longest + 1):
            low, high = np.searchsorted(rising, [length, length + most_left + 1])
            firsts = order[low:high][may_end[rising[low:high] - length]]
            ends = achieved[np.minimum(firsts + (length - 1), last[firsts])]
            codes = _coded(task, ends, starts[firsts], actions[firsts])
            yield length, codes if kind.any_goal else codes[ends == commanded[firsts]]


def _batches(walks: Iterable[Walk]) -> Iterator[_Batch]:
    batch = _Batch()
    for walk in walks:
        batch.add(walk)
        if len(batch.actions) + len(batch.lengths) >= STEPS_IN_A_BATCH:
            yield batch
            batch = _Batch()
    yield batch


def _numbered(look: Callable[[int], Hashable] | None, size: int) -> Integers:
    """Return for each position a number, which those that look alike share."""
    known: dict[Hashable, int] = {}
    return _integers([known.setdefault(look(k), k) if look else k for k in range(size)])


class Counts:
    """It holds the number of segments that look like a command, by their first action.

    There is a tally for each horizon that the view tells apart, so none is sorted with the others.
    Under a length discount each length has its own, even if the view hides it.
    """

    def __init__(self, algorithm: Algorithm, walks: Iterable[Walk], expected: int) -> None:
        task, kind, view = algorithm.task, algorithm.segments, algorithm.view
        self.algorithm, self._task = algorithm, task
        self._keeps_lengths = bool(view.horizon) and algorithm.length_discount != 1
        self._choices = len(task.states) * len(task.actions)
        self.episodes = self.steps = 0
        by_length: dict[int, Tally] = {}
        for batch in _batches(walks):
            self.episodes += len(batch.lengths)
            self.steps += len(batch.actions)
            require_few(max(self.steps, self.episodes), task)
            for length, codes in batch.segments(task, kind):
                _add(by_length, length, Tally(*np.unique(codes, return_counts=True)))
            distinct = sum(len(x.codes) for x in by_length.values())
            require_within(distinct, MOST_DISTINCT, "or more distinct segments")
            report_progress("counting", self.steps, max(expected, self.steps))
        self._states = _numbered(view.state, len(task.states))
        self._horizons = _numbered(None if self._keeps_lengths else view.horizon, task.horizon + 1)
        # A number for each way in which a goal looks, and that of each (goal, state) met so far.
        self._looks, self._look_of = dict[Hashable, int](), dict[int, int]()
        self._counts, self._marginals = dict[int, Tally](), dict[int, Tally]()
        while by_length:
            length, tally = by_length.popitem()
            pooled = Tally(self._pooled(tally.codes), tally.counts)
            _add(self._counts, int(self._horizons[length]), pooled)
        self._seen_looks = [*map(str, self._looks)]

    @cached_property
    def summary(self) -> str:
        """The number of episodes, and a digest of their counts."""
        digest = hashlib.sha256(repr(self._seen_looks).encode())
        for horizon, tally in sorted(self._counts.items()):
            for part in [horizon, len(tally.codes)], tally.codes, tally.counts:
                digest.update(np.asarray(part, "<i8").tobytes())
        return f"{counted(self.episodes, 'episode')} ({digest.hexdigest()[:32]})"

    def _pooled(self, codes: Integers) -> Integers:
        """Return the codes with the state and the goal as the view shows them."""
        size, width = len(self._task.states), len(self._task.actions)
        pairs, actions = np.divmod(codes, width)
        goals, states = np.divmod(pairs, size)
        if sees := self.algorithm.view.goal:
            distinct, inverse = np.unique(pairs, return_inverse=True)
            for pair in set(listed := distinct.tolist()).difference(self._look_of):
                look = sees(pair % size, pair // size)
                self._look_of[pair] = self._looks.setdefault(look, len(self._looks))
            goals = _integers([*map(self._look_of.__getitem__, listed)])[inverse]
        return _coded(self._task, goals, self._states[states], actions)

    def _marginal(self, horizon: int) -> Tally:
        if horizon not in self._marginals:
            tally = self._counts[horizon]
            self._marginals[horizon] = Tally(tally.codes % self._choices, tally.counts)
        return self._marginals[horizon]

    def _alike(self, commands: Sequence[Triple]) -> list[Sequence[Triple]]:
        """List the commands once for each tally that holds segments which look like them."""
        if not self._keeps_lengths:
            return [commands]
        return [[(s, k, g) for s, _, g in commands] for k in range(1, self._task.horizon + 1)]

    def of(self, commands: Sequence[Triple]) -> list[int]:
        """Return the number of segments for each command and action."""
        return [*map(sum, zip(*(self._tallied(x, False) for x in self._alike(commands))))]

    def means(self, commands: Sequence[Triple], every_end: bool = False) -> list[fmpq]:
        """Return the same per episode, and discounted. With `every_end`, any goal matches."""
        if (discount := self.algorithm.length_discount.rational()) == 1:
            counts = self._tallied(commands, every_end)
            shares = {count: fmpq(count, self.episodes) for count in set(counts)}
            return [*map(shares.__getitem__, counts)]
        available, terms = self._task.mdp.available, []
        for alike in self._alike(commands):
            weights = (discount**length for s, length, _ in alike for _ in available[s])
            terms.append([*map(mul, weights, self._tallied(alike, every_end))])
        return [sum(column, fmpq(0)) / self.episodes for column in zip(*terms)]

    def _tallied(self, commands: Sequence[Triple], every_end: bool) -> list[int]:
        available = [self._task.mdp.available[state] for state, _, _ in commands]
        triples = np.array(commands, dtype=np.int64).reshape(-1, 3)
        states, lengths, goals = np.repeat(triples, _integers([*map(len, available)]), axis=0).T
        actions = _integers([action for row in available for action in row])
        codes = self._pooled(_coded(self._task, goals, states, actions))
        order = np.argsort(horizons := self._horizons[lengths])
        distinct, firsts = np.unique(horizons[order], return_index=True)
        counts = np.zeros_like(codes)
        for horizon, places in zip(distinct.tolist(), np.split(order, firsts[1:])):
            if horizon in self._counts and every_end:
                counts[places] = self._marginal(horizon).at(codes[places] % self._choices)
            elif horizon in self._counts:
                counts[places] = self._counts[horizon].at(codes[places])
        return [*counts.tolist()]
