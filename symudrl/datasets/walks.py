"""Follow an episode through a task's kernel.

An observation is a state of the environment. The task's state may also hold the reward so far, the
last few states, and whether the episode is over; the kernel tells which one a step has entered.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice, repeat
from typing import NamedTuple

from flint import fmpq

from symudrl.datasets.cells import Vocabulary, normal_spelling, numbers, plain, truth
from symudrl.datasets.episodes import UNRECORDED, Episode
from symudrl.errors import InputError, SymudrlError, brief, brief_repr
from symudrl.formats.repairs import Repairs
from symudrl.models.commands import reached
from symudrl.models.environment import PAID
from symudrl.models.labels import History, Label, as_given, hashable, text_of
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_count, to_rational

# A reward this close to the model's, in proportion, is that reward after a float32 or a printer.
REWARD_ERROR = fmpq(1, 10**6)
MOST_REMEMBERED = 1_000_000


class Walk(NamedTuple):
    """An episode as indices in the task. If it ends before `horizon`, its last goal is kept."""

    states: list[int]
    actions: list[int]
    horizon: int
    goal: int


def _latest_state(label: Label) -> Label:
    return as_given(label.states[-1] if isinstance(label, History) else label)


def has_pairs(task: Task) -> bool:
    """Tell whether each state is a state of the environment with the reward so far."""
    return task.returns and all(
        isinstance(pair, tuple) and len(pair) == 2 and text_of(pair[1]) == task.goals.texts[goal]
        for pair, goal in zip(map(_latest_state, task.states), task.goal_of)
    )


class _UnmarkedLimits:
    """It refuses a table that marks no time limits, if one may have begun a new episode.

    A limit can have struck only just before a step that is in a start state.
    """

    def __init__(self, horizon: int, is_start: Callable[[object], bool]) -> None:
        self._horizon, self._is_start = horizon, lru_cache(100_000)(is_start)
        # The first step that a limit at the horizon would precede, and whether any such step is
        # in a state in which no episode starts.
        self._first_restart, self._outlasts_surely = "", False
        # For each step number, this tells whether some episode is in no start state there.
        self._is_elsewhere = bytearray()

    def mark_steps_elsewhere(self, episode: Episode) -> None:
        if episode.may_be_several:
            marks, starts = self._is_elsewhere, episode.observations[:-1]
            marks.extend(bytes(max(episode.skipped + len(starts) - len(marks), 0)))
            for k, given in enumerate(starts, episode.skipped):
                if not (marks[k] or self._is_start(given)):
                    marks[k] = True

    def mark_past_horizon(self, episode: Episode, first: int) -> None:
        if episode.may_be_several:
            first = first or -episode.skipped % self._horizon
            for k in range(first, len(episode.actions), self._horizon):
                self._first_restart = self._first_restart or episode.place(k)
                self._outlasts_surely |= not self._is_start(episode.observations[k])

    def require_none(self, last: Episode | None) -> None:
        if self._first_restart and not self._outlasts_surely:
            raise InputError(
                f"{self._first_restart}: the episode may go on past the horizon here, or a time "
                "limit may have begun another; add the column episode, or truncated"
            )
        if not (last and last.may_be_several and last.terminations) or truth(last.terminations[-1]):
            return
        # The table stops unfinished, perhaps just where a limit that fits all of it would.
        marks, length = self._is_elsewhere, last.skipped + len(last.actions)
        for limit in range(min(length, len(marks) - 1), 0, -1):
            if length % limit == 0 and not any(marks[limit::limit]):
                raise InputError(
                    f"the last episode does not end, and a time limit of {limit:,} steps fits the "
                    "table as well as longer episodes do; add the column episode, or truncated"
                )


class Walker:
    """It turns episodes into walks. With `needs_goals`, each must have its commanded goal."""

    def __init__(self, task: Task, needs_goals: bool, repairs: Repairs) -> None:
        if PAID in task.states:
            raise InputError(
                "a task with a discount stops its episodes at random, which recorded ones do not; "
                "build it with returns=… or goal=…"
            )
        self._task, self._mdp, self._repairs = task, task.mdp, repairs
        are_pairs, labels = has_pairs(task), [*map(_latest_state, task.states)]
        self._observed = [
            text_of(x[0] if are_pairs and isinstance(x, tuple) else x) for x in labels
        ]
        self._totals = [*map(to_rational, task.goals.texts)] if task.returns else []
        self._terminal = set(map(task.states.position, task.mdp.terminal.texts))
        self._frontier = set(map(task.states.position, task.mdp.frontier.texts))
        self._beginnings: dict[str, int] = {}
        # For each observation, a state whose row the kernel holds.
        self._expanded: dict[str, int] = {}
        # A state comes before its ended copy.
        for k, label in sorted(enumerate(task.states), key=lambda x: x[0] in self._terminal):
            if not (isinstance(label, History) or (are_pairs and self._total(k))):
                self._beginnings.setdefault(self._observed[k], k)
            if k not in self._frontier:
                self._expanded.setdefault(self._observed[k], k)
        self._states = Vocabulary("state", self._observed)
        self._actions = Vocabulary("action", task.actions.texts)
        self._goals = Vocabulary("goal", task.goals.texts)
        self._commanded = {goal for _, _, goal in task.starts} if needs_goals else {0}
        self._needs_goals = needs_goals
        self._horizons = {horizon for _, horizon, _ in task.starts}
        self._longest = max(self._horizons)
        # What was given for a step, to its action and the state that it enters. Most steps repeat.
        self._moves: dict[Hashable, tuple[int, int]] = {}
        self._begin, self._rests = cache(self._beginning), cache(self._is_at_rest)
        self._is_true, self._count = cache(truth), cache(to_count)
        self._check = lru_cache(MOST_REMEMBERED)(self._check_step)
        self.cut = self.truncated = self.ended = self.completed = 0
        starts = {self._observed[state] for state, _, _ in task.starts}
        self._limits = _UnmarkedLimits(self._longest, lambda given: self._name(given) in starts)

    def _total(self, state: int) -> fmpq:
        return self._totals[self._task.goal_of[state]]

    def walks(self, episodes: Iterable[Episode]) -> Iterator[Walk]:
        """Check every step, and yield the part of each episode that is within the horizon."""
        episode = None
        for episode in episodes:
            if episode.skipped:
                self._check_rest(episode, 0)
                self._limits.mark_steps_elsewhere(episode)
                continue
            if episode.other_readings:
                episode = self._fitting_reading(episode)
            states, actions, horizon, goal = self._walk(episode)
            self._limits.mark_steps_elsewhere(episode)
            if len(episode.actions) > horizon:
                self.cut += 1
            elif episode.observations[-1] is UNRECORDED:
                self.completed += 1
            if len(actions) < horizon and self._rests(states[-1]):
                self.ended += episode.horizon is None
            elif len(actions) < horizon:
                horizon = len(actions)
                self.truncated += horizon not in self._horizons
            yield Walk(states, actions, horizon, goal)
        self._limits.require_none(episode)

    def _fitting_reading(self, episode: Episode) -> Episode:
        """Return the one way to read an episode's tuples of arrays that the task allows."""
        fitting, errors = [], []
        for reading in episode, *episode.other_readings:
            try:
                fitting.append((self._walk(reading), reading))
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
        return fitting[0][1]

    def _walk(self, episode: Episode) -> tuple[list[int], list[int], int, int]:
        """Return the states and actions up to the commanded horizon, that horizon, and the goal."""
        states: list[int] = []
        actions: list[int] = []
        try:
            horizon = self._longest
            if episode.horizon is not None:
                given = self._count(hashable(episode.horizon), "the horizon", 1)
                horizon = min(given, self._task.horizon)
            self._follow(episode, horizon, states, actions)
            goal = self._goal(episode)
        except SymudrlError as error:
            # A row that is missing explains the error in the step that follows it.
            self._require_joined(episode, len(actions) + 1)
            error.places.insert(0, episode.place(len(actions)))
            raise
        if len(episode.actions) > horizon:
            self._check_rest(episode, horizon)
        elif episode.respelled:
            self._require_joined(episode, horizon + 1)
        return states, actions, horizon, goal

    def _check_rest(self, episode: Episode, first: int) -> None:
        """Check the steps from `first` on, which are past the horizon and are not counted."""
        observations, count = episode.observations, len(episode.actions)
        self._require_joined(episode, count + 1)
        rewards = episode.rewards if self._totals else None
        columns = observations, episode.actions, observations[1:], rewards or repeat(None)
        steps = zip(*columns, episode.terminations or repeat(False))
        for k, step in islice(enumerate(steps), first, None):
            try:
                try:
                    self._check(*step)
                except TypeError:
                    self._check(*map(plain, step))
            except SymudrlError as error:
                error.places.insert(0, episode.place(k))
                raise
        self._limits.mark_past_horizon(episode, first)

    def _name(self, given: object) -> str:
        """Return a state's text. A task that is built only up to its horizon may lack the state."""
        try:
            return self._states.text(given)
        except InputError:
            if not self._frontier:
                raise
            return normal_spelling(text_of(plain(given)))

    def _check_step(self, given: object, *step: object) -> None:
        """Check a step as the environment takes it, whatever the reward and the history so far."""
        if (state := self._expanded.get(self._name(given))) is not None:
            self._targets(state, *map(plain, step))

    def _follow(self, episode: Episode, most: int, states: list[int], actions: list[int]) -> None:
        """Append up to `most` steps to the lists, whose lengths then tell where an error was."""
        rewards = episode.rewards if self._totals else None
        if self._totals and rewards is None:
            raise InputError("the goals are returns, so the data need rewards")
        states.append(state := self._begin(plain(episode.observations[0])))
        ends, moves = episode.terminations, self._moves
        if ends is None:
            # Only the last step can have ended the episode. None says that this is not known.
            ends = [False] * (len(episode.actions) - 1)
            ends.append(None if len(episode.actions) < most else False)
        entered = episode.observations[1 : most + 1]
        for step in zip(episode.actions, entered, rewards or repeat(None), ends):
            try:
                action, state = moves[state, step]
            except (KeyError, TypeError):
                if len(moves) > MOST_REMEMBERED:
                    moves.clear()
                key = state, tuple(map(plain, step))
                action, state = moves.get(key) or moves.setdefault(key, self._move(state, *key[1]))
            states.append(state)
            actions.append(action)

    def _beginning(self, given: object) -> int:
        if (text := self._states.text(given)) not in self._beginnings:
            raise InputError(
                f"the task has no returns from the state {brief(text)}; build it with that start"
            )
        return self._beginnings[text]

    def _targets(
        self, state: int, chosen: object, entered: object, reward: object, flag: object
    ) -> tuple[int, list[int]]:
        """Return the action of a step, and the states that it can have entered."""
        task, here = self._task, brief(self._observed[state])
        action = task.actions.position(self._actions.text(chosen))
        if state in self._frontier:
            raise InputError(
                "the episode goes past the returns that were built; build the task with its start"
            )
        task.coordinates.require_action(state, action)
        targets = row = [*self._mdp.kernel[state][action]]
        if entered is not UNRECORDED:
            seen, name = self._states.text(entered), brief(task.actions.texts[action])
            if not (targets := [t for t in row if self._observed[t] == seen]):
                raise InputError(
                    f"the kernel forbids the step from {here} by {name} to {brief(seen)}; it leads "
                    f"to {self._listed(row, ', ')}"
                )
        elif self._is_over(state) and (flag is None or self._is_true(flag)):
            raise InputError(
                f"the last action is taken in {here}, where the episode is over; give the state "
                "before each action, and the next state too"
            )
        if self._totals:
            rewards = {t: self._total(t) - self._total(state) for t in targets}
            targets = self._paying(reward, rewards)
        if flag is None or not self._is_true(flag):
            return action, targets
        if not (ends := [t for t in targets if self._rests(t) or t in self._frontier]):
            raise InputError(
                f"the episode is marked as terminated in {self._listed(targets)}, where the task "
                "goes on; mark a time limit as truncated, or make the state terminal"
            )
        return action, ends

    def _move(
        self, state: int, chosen: object, entered: object, reward: object, flag: object
    ) -> tuple[int, int]:
        """Return the action of a step, and the one state that it has entered."""
        action, targets = self._targets(state, chosen, entered, reward, flag)
        if len(targets) == 1:
            return action, targets[0]
        seen = self._listed(targets)
        if len({self._observed[t] for t in targets}) > 1:
            raise InputError(
                f"the next state is not recorded, and may be {seen}; add next_state or "
                "next_observations, as the last state tells what the episode achieved"
            )
        if flag is None:
            raise InputError(
                f"an episode may end or go on in {seen}; give terminations, or in a table the "
                "column terminated"
            )
        targets = [t for t in targets if self._is_over(t) == self._is_true(flag)]
        if len(targets) != 1:
            raise InputError(f"several states of the task look like {seen}")
        return action, targets[0]

    def _listed(self, states: list[int], separator: str = " or ") -> str:
        return brief(separator.join(dict.fromkeys(self._observed[state] for state in states)))

    def _is_over(self, state: int) -> bool:
        return state in self._terminal and state not in self._frontier

    def _paying(self, given: object, rewards: dict[int, fmpq]) -> list[int]:
        """Return those of the states that are entered with this reward."""
        if not (readings := numbers(given)):
            raise InputError(f"expected a number for the reward, not {brief_repr(given)}")
        possible = sorted(set(rewards.values()))
        paid = [r for r in possible if r in readings]
        if not paid:
            paid = [
                r for r in possible if any(abs(r - x) <= abs(r) * REWARD_ERROR for x in readings)
            ]
            if len(paid) == 1:
                self._repairs.note(f"the reward {brief(given)} is read as {paid[0]}")
        if not paid:
            listed = brief(" or ".join(map(str, possible)))
            raise InputError(f"this step pays {listed}, not {brief(given)}")
        if len(paid) > 1:
            raise InputError(
                f"the reward {brief(given)} may be {paid[0]} or {paid[1]}; write it in full, "
                "with no comma"
            )
        return [state for state, reward in rewards.items() if reward == paid[0]]

    def _is_at_rest(self, state: int) -> bool:
        """Tell whether the episode is over here, or can never leave, so that its goal stays."""
        goal_of, successors = self._task.goal_of, self._mdp.successors

        def stays(other: int) -> bool:
            is_alike = state in self._terminal or self._observed[other] == self._observed[state]
            return is_alike and goal_of[other] == goal_of[state] and other not in self._frontier

        return all(map(stays, reached([state], lambda x: successors[x] if stays(x) else ())))

    def _goal(self, episode: Episode) -> int:
        if self._needs_goals and episode.goal is not None:
            return self._task.goals.position(self._goals.text(episode.goal))
        if len(self._commanded) > 1:
            raise InputError("diagonal segments need the goal that was commanded; give its `goal`")
        return next(iter(self._commanded))

    def _require_joined(self, episode: Episode, count: int) -> None:
        """Require each of the first `count` steps to start where the one before it ended."""
        for step, given in episode.respelled:
            if step >= count:
                return
            try:
                if self._name(given) != (entered := self._name(episode.observations[step])):
                    raise InputError(
                        f"the step starts in {brief(given)}, but the one before it entered "
                        f"{brief(entered)}; is a row missing, or does an episode end there?"
                    )
            except SymudrlError as error:
                error.places.insert(0, episode.place(step))
                raise

    def note_lengths(self) -> None:
        """Say what was made of the episodes whose length is not a commanded horizon."""
        ended = self.ended if len(self._horizons) > 1 else 0
        for count, fate in (
            (self.cut, "that outlast the horizon are cut there"),
            (self.completed, "without a last state get the only one that fits"),
            (self.truncated, "that stop early without ending count as shorter ones"),
            (ended, f"that end early rest until step {self._longest}"),
        ):
            if count:
                self._repairs.note(f"episodes {fate}: {count:,}")
