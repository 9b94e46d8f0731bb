"""Turn each recorded episode into a walk: its states and actions in the task, and its command.

Every step is checked, and those within the commanded horizon are kept. An episode that is shorter
keeps its horizon if it has come to rest, as in a terminal state. If it has merely stopped, it
counts as an episode of its own length.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from symudrl.datasets.cells import Vocabulary, is_absent, plain
from symudrl.datasets.episodes import Episode
from symudrl.datasets.moves import UNRECORDED, Moves, Step
from symudrl.datasets.time_limits import UnmarkedLimits
from symudrl.errors import InputError, SymudrlError, brief
from symudrl.models.labels import hashable
from symudrl.numbers.parsing import to_count

# An episode's "fates" say what was made of it. Each completes a note that begins with "episodes".
CUT = "that outlast the horizon are cut there"
COMPLETED = "without a last state get the only one that fits"
SHORTENED = "that stop early without ending count as shorter ones"


class Walk(NamedTuple):
    """An episode as indices in the task. If it ends before `horizon`, its last goal is kept."""

    states: list[int]
    actions: list[int]
    horizon: int
    goal: int


class Walker:
    """It turns episodes into walks. With `needs_goals`, each must have its commanded goal."""

    def __init__(self, moves: Moves, needs_goals: bool) -> None:
        self._moves, self._task, self._needs_goals = moves, moves.task, needs_goals
        self._goals, self._to_count = Vocabulary("goal", moves.task.goals.texts), cache(to_count)
        self._commanded = {goal for _, _, goal in moves.task.starts} if needs_goals else {0}
        self._horizons = {horizon for _, horizon, _ in moves.task.starts}
        self._longest = max(self._horizons)
        self._limits = UnmarkedLimits(moves, self._longest)
        self._resting = f"that end early rest until step {self._longest}"
        self._fates = Counter(dict.fromkeys([CUT, COMPLETED, SHORTENED, self._resting], 0))

    def walks(self, episodes: Iterable[Episode]) -> Iterator[Walk]:
        episode = None
        for episode in episodes:
            read = self._only_walk if episode.other_readings else self._walk
            walk, fates = read(episode)
            for fate in fates:
                self._fates[fate] += 1
            yield walk
        if episode and episode.may_be_several:
            self._limits.require_none()

    def notes(self) -> list[str]:
        """Say what was made of the episodes that did not simply last for their horizon."""
        return [f"episodes {fate}: {count:,}" for fate, count in self._fates.items() if count]

    def _only_walk(self, episode: Episode) -> tuple[Walk, list[str]]:
        """Return the walk of the one reading of an episode's tuples that the task allows."""
        fitting, errors = [], []
        for reading in episode, *episode.other_readings:
            try:
                fitting.append(self._walk(reading))
            except InputError as error:
                errors.append(str(error))
        if not fitting:
            raise InputError(f"{errors[0]}; or, with an array for each step: {errors[-1]}")
        if any(walk != fitting[0][0] for walk, _ in fitting):
            raise InputError(
                f"episode {brief(episode.name)}: a tuple may hold an array for each step, or one "
                "for each part of a label, and the task allows both; give a list with an entry "
                "for each step"
            )
        return fitting[0]

    def _walk(self, episode: Episode) -> tuple[Walk, list[str]]:
        """Return the episode's walk, and what `notes` must say of it."""
        try:
            if self._task.returns and not episode.has_rewards:
                raise InputError("the goals are returns, so the data need rewards")
            start, goal = self._moves.beginning(plain(episode.start)), self._goal(episode.goal)
            horizon = self._longest
            if has_horizon := not is_absent(episode.horizon):
                given = self._to_count(hashable(episode.horizon), "the horizon", 1)
                horizon = min(given, self._task.horizon)
        except SymudrlError as error:
            error.places.insert(0, episode.place(0, episode.line))
            raise
        steps = self._limits.watched(episode, horizon) if episode.may_be_several else episode.steps
        states, actions, fates = self._follow(episode, iter(steps), start, horizon)
        if len(actions) < horizon and not self._moves.is_at_rest(states[-1]):
            horizon = len(actions)
            if horizon not in self._horizons:
                fates.append(SHORTENED)
        elif len(actions) < horizon and len(self._horizons) > 1 and not has_horizon:
            fates.append(self._resting)
        return Walk(states, actions, horizon, goal), fates

    def _follow(
        self, episode: Episode, steps: Iterator[tuple[int, Step]], state: int, horizon: int
    ) -> tuple[list[int], list[int], list[str]]:
        """Check every step. Return the states and actions up to the horizon, and any note."""
        states, actions, known, entered = [state], list[int](), self._moves.known, None
        for line, step in islice(steps, horizon):
            chosen, entered, reward, terminated = step
            if terminated is UNRECORDED:
                # At the horizon, it does not matter whether the episode has ended.
                step = chosen, entered, reward, None if len(states) < horizon else False
            try:
                action, state = known[state, step]
            except (KeyError, TypeError):  # The step is new, or holds an array.
                try:
                    action, state = self._moves.take(state, step)
                except SymudrlError as error:
                    error.places.insert(0, episode.place(len(actions), line))
                    raise
            states.append(state)
            actions.append(action)
        fates = [COMPLETED] if entered is UNRECORDED else []
        for number, (line, step) in enumerate(steps, horizon):
            try:
                self._moves.check(entered, step)
            except SymudrlError as error:
                error.places.insert(0, episode.place(number, line))
                raise
            entered, fates = step[1], [CUT]
        return states, actions, fates

    def _goal(self, given: object) -> int:
        """Return the commanded goal. A cell such as "none" is empty, unless it names a goal."""
        goals = self._task.goals
        is_read = self._needs_goals and given is not None
        if is_read and (not is_absent(given) or str(given).strip() in goals.texts):
            return goals.position(self._goals.text(given))
        if len(self._commanded) > 1:
            raise InputError("diagonal segments need the goal that was commanded; give its `goal`")
        return next(iter(self._commanded))
