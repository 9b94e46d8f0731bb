"""Find the move of a task that a recorded step was.

A log shows states of the environment. A state of the task may also hold the reward so far, the last
few states, and whether the episode is over, so several of them may look alike. Of the states that
the kernel lets the action enter, those are kept that fit

1. the recorded next state,
2. the reward, where the goals are returns, and
3. the flag `terminated`.

The step is refused if none is left, and also if several are.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, lru_cache

from flint import fmpq

from symudrl.datasets.cells import Vocabulary, normal_spelling, numbers, plain, truth
from symudrl.errors import InputError, brief, brief_repr
from symudrl.formats.repairs import Repairs
from symudrl.models.commands import reached
from symudrl.models.environment import PAID
from symudrl.models.labels import History, Label, as_given, text_of
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_rational

# A reward this close to the model's, in proportion, is that reward after a float32 or a printer.
REWARD_ERROR = fmpq(1, 10**6)
MOST_REMEMBERED = 1_000_000
# It stands for what a log does not tell of an episode's last step.
UNRECORDED = object()
# A step is its action, next state, reward and flag `terminated`, as they were recorded. The reward
# is None unless the goals are returns.
Step = tuple[object, object, object, object]


def _latest_state(label: Label) -> Label:
    return as_given(label.states[-1] if isinstance(label, History) else label)


def has_pairs(task: Task) -> bool:
    """Tell whether each state is a state of the environment with the reward so far."""
    return task.returns and all(
        isinstance(pair, tuple) and len(pair) == 2 and text_of(pair[1]) == task.goals.texts[goal]
        for pair, goal in zip(map(_latest_state, task.states), task.goal_of)
    )


class Moves:
    """It matches recorded steps to a task. `observed` holds how each state looks in a log."""

    def __init__(self, task: Task, repairs: Repairs) -> None:
        if PAID in task.states:
            raise InputError(
                "a task with a discount stops its episodes at random, which recorded ones do not; "
                "build it with returns=… or goal=…"
            )
        self.task, self._repairs = task, repairs
        are_pairs, labels = has_pairs(task), [*map(_latest_state, task.states)]
        self.observed = [text_of(x[0] if are_pairs and isinstance(x, tuple) else x) for x in labels]
        returns = [*map(to_rational, task.goals.texts)] if task.returns else []
        self._reward_so_far = [returns[goal] for goal in task.goal_of] if returns else []
        # The task is not built beyond its frontier, whose states are terminal only in name.
        self._frontier = set(map(task.states.position, task.mdp.frontier.texts))
        self._terminal = set(map(task.states.position, task.mdp.terminal.texts))
        self._over = self._terminal - self._frontier
        # Each observation has a state that begins an episode, and one that the kernel has rows for.
        self._beginnings, self._expanded = dict[str, int](), dict[str, int]()
        # A state comes before its ended copy.
        for k, label in sorted(enumerate(task.states), key=lambda x: x[0] in self._terminal):
            if not (isinstance(label, History) or (are_pairs and self._reward_so_far[k])):
                self._beginnings.setdefault(self.observed[k], k)
            if k not in self._frontier:
                self._expanded.setdefault(self.observed[k], k)
        self._states = Vocabulary("state", self.observed)
        self.actions = Vocabulary("action", task.actions.texts)
        # Most steps repeat, so each is matched once.
        self.beginning, self.is_at_rest = cache(self._beginning), cache(self._is_at_rest)
        self.known: dict[Hashable, tuple[int, int]] = {}
        self._check = lru_cache(MOST_REMEMBERED)(self._check_anew)

    def name(self, given: object) -> str:
        """Return a state's text. A task that is built only up to its horizon may lack the state."""
        try:
            return self._states.text(given)
        except InputError:
            if not self._frontier:
                raise
            return normal_spelling(text_of(plain(given)))

    def _beginning(self, given: object) -> int:
        """Return the state of the task in which an episode with this first observation begins."""
        if (text := self._states.text(given)) not in self._beginnings:
            raise InputError(
                f"the task has no returns from the state {brief(text)}; build it with that start"
            )
        return self._beginnings[text]

    def take(self, state: int, step: Step) -> tuple[int, int]:
        """Return a step's action and the one state that it has entered, and add them to `known`."""
        if (key := (state, tuple(map(plain, step)))) not in self.known:
            if len(self.known) > MOST_REMEMBERED:
                self.known.clear()
            action, targets = self._fitting(state, *key[1])
            self.known[key] = action, self._only(targets, terminated=key[1][3])
        return self.known[key]

    def _only(self, targets: list[int], terminated: object) -> int:
        """Return the one state that fits. The flag parts a state from its ended copy."""
        if len(targets) == 1:
            return targets[0]
        seen = self._listed(targets)
        if len({self.observed[t] for t in targets}) > 1:
            raise InputError(
                f"the next state is not recorded, and may be {seen}; add next_state or "
                "next_observations, as the last state tells what the episode achieved"
            )
        if terminated is None:
            raise InputError(
                f"an episode may end or go on in {seen}; give terminations, or in a table the "
                "column terminated"
            )
        targets = [t for t in targets if (t in self._over) == truth(terminated)]
        if len(targets) != 1:
            raise InputError(f"several states of the task look like {seen}")
        return targets[0]

    def check(self, observation: object, step: Step) -> None:
        """Check a step past the horizon, whatever the reward and the history so far."""
        try:
            self._check(observation, *step)
        except TypeError:  # An array cannot be remembered as it is.
            self._check(*map(plain, (observation, *step)))

    def _check_anew(self, observation: object, *step: object) -> None:
        if (state := self._expanded.get(self.name(observation))) is not None:
            chosen, entered, reward, terminated = map(plain, step)
            terminated = False if terminated is UNRECORDED else terminated
            self._fitting(state, chosen, entered, reward, terminated)

    def _fitting(
        self, state: int, chosen: object, entered: object, reward: object, terminated: object
    ) -> tuple[int, list[int]]:
        """Return a step's action, and the states that fit it. `terminated` is None if unknown."""
        task, here = self.task, self.observed[state]
        action = task.actions.position(self.actions.text(chosen))
        if state in self._frontier:
            raise InputError(
                "the episode goes past the returns that were built; build the task with its start"
            )
        task.coordinates.require_action(state, action)
        targets = allowed = [*task.mdp.kernel[state][action]]
        if entered is not UNRECORDED:
            seen, name = self._states.text(entered), task.actions.texts[action]
            if not (targets := [t for t in allowed if self.observed[t] == seen]):
                raise InputError(
                    f"the kernel forbids the step from {brief(here)} by {brief(name)} to "
                    f"{brief(seen)}; it leads to {self._listed(allowed, ', ')}"
                )
        elif state in self._over and (terminated is None or truth(terminated)):
            raise InputError(
                f"the last action is taken in {brief(here)}, where the episode is over; give the "
                "state before each action, and the next state too"
            )
        if so_far := self._reward_so_far:
            paid = self._reward(reward, sorted({so_far[t] - so_far[state] for t in targets}))
            targets = [t for t in targets if so_far[t] - so_far[state] == paid]
        if terminated is None or not truth(terminated):
            return action, targets
        if not (ends := [t for t in targets if self.is_at_rest(t) or t in self._frontier]):
            raise InputError(
                f"the episode is marked as terminated in {self._listed(targets)}, where the task "
                "goes on; mark a time limit as truncated, or make the state terminal"
            )
        return action, ends

    def _listed(self, states: list[int], separator: str = " or ") -> str:
        return brief(separator.join(dict.fromkeys(self.observed[state] for state in states)))

    def _reward(self, given: object, possible: list[fmpq]) -> fmpq:
        """Return the one possible reward that the cell means, exactly or else nearly."""
        if not (readings := numbers(given)):
            raise InputError(f"expected a number for the reward, not {brief_repr(given)}")
        near = [r for r in possible if any(abs(r - x) <= abs(r) * REWARD_ERROR for x in readings)]
        paid = [r for r in near if r in readings] or near
        if not paid:
            listed = brief(" or ".join(map(str, possible)))
            raise InputError(f"this step pays {listed}, not {brief(given)}")
        if len(paid) > 1:
            raise InputError(
                f"the reward {brief(given)} may be {paid[0]} or {paid[1]}; write it in full, "
                "with no comma"
            )
        if paid[0] not in readings:
            self._repairs.note(f"the reward {brief(given)} is read as {paid[0]}")
        return paid[0]

    def _is_at_rest(self, state: int) -> bool:
        """Tell whether the episode is over here, or can never leave, so that its goal stays."""
        goal_of, successors = self.task.goal_of, self.task.mdp.successors

        def stays(other: int) -> bool:
            is_alike = state in self._terminal or self.observed[other] == self.observed[state]
            return is_alike and goal_of[other] == goal_of[state] and other not in self._frontier

        return all(map(stays, reached([state], lambda x: successors[x] if stays(x) else ())))
