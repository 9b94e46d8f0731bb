"""Views: what a policy sees of a command. The counts of commands that look alike are pooled."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from flint import fmpq

from symudrl.errors import InputError, brief
from symudrl.models.commands import Triple
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_rational


@dataclass(frozen=True)
class View:
    """How a state, a horizon, and a goal from a state look. None is the thing itself.

    From one state, no two goals may look alike. From states in one goal, the goals look the same.
    """

    state: Callable[[int], Hashable] | None = None
    horizon: Callable[[int], Hashable] | None = None
    goal: Callable[[int, int], Hashable] | None = None
    # Whether commands that look alike have the same values under a policy with this view.
    keeps_values: bool = True

    def place(self, state: int, horizon: int) -> Hashable:
        """Return how the state and the horizon of a command look."""
        return (
            self.state(state) if self.state else state,
            self.horizon(horizon) if self.horizon else horizon,
        )

    def goal_from(self, state: int, goal: int) -> Hashable:
        return self.goal(state, goal) if self.goal else goal

    def of(self, command: Triple) -> tuple[Hashable, Hashable]:
        state, horizon, goal = command
        return self.place(state, horizon), self.goal_from(state, goal)


def without_horizon(task: Task, view: View) -> View:
    return replace(view, horizon=lambda horizon: 0, keeps_values=task.horizon == 1)


def return_to_go(task: Task, view: View) -> View:
    """Show each state without its reward so far, and each goal as the return still to go."""
    if not task.returns:
        raise InputError("the goals are not returns; build the task with returns=…")
    returns, seen = [*map(to_rational, task.goals.texts)], list[Hashable]()
    actions: dict[Hashable, tuple[int, ...]] = {}
    for text, goal, available in zip(task.states.texts, task.goal_of, task.mdp.available):
        pairs = [part.rpartition(",") for part in text.split(">")]
        if pairs[-1][2] != task.goals.texts[goal] or not pairs[-1][0]:
            raise InputError(f"the state {brief(text)!r} is not a pair of a state and its return")
        if not all(state and total in task.goals.texts for state, _, total in pairs):
            # The ">" belongs to the state's own label.
            pairs = [text.rpartition(",")]
        seen.append(tuple((state, to_rational(total) - returns[goal]) for state, _, total in pairs))
        if actions.setdefault(seen[-1], available) != available:
            raise InputError(f"the state {brief(text)!r} has other actions under another return")
    return replace(
        view,
        keeps_values=view.keeps_values and _moves_alike(task, seen, returns),
        state=seen.__getitem__,
        goal=lambda state, goal: returns[goal] - returns[task.goal_of[state]],
    )


def _moves_alike(task: Task, seen: Sequence[Hashable], returns: Sequence[fmpq]) -> bool:
    """Whether a state's moves and rewards are the same whatever has been collected so far."""
    known: dict[Hashable, object] = {}
    for state, rows in enumerate(task.mdp.kernel):
        if task.mdp.known_steps[state]:
            base = returns[task.goal_of[state]]
            gains = {t: returns[task.goal_of[t]] - base for row in rows for t in row}
            moves = [{(seen[t], gains[t]): p for t, p in row.items()} for row in rows]
            if known.setdefault(seen[state], moves) != moves:
                return False
    return True


VIEWS = {"ignore-horizon": without_horizon, "return-to-go": return_to_go}


def view_of(task: Task, names: Iterable[str]) -> View:
    view = View()
    for name in names:
        view = VIEWS[name](task, view)
    return view
