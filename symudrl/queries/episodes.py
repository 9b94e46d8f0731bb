"""Whole episodes under a policy: their list by label, and their expected return."""

from __future__ import annotations

from fractions import Fraction
from functools import partial, reduce
from itertools import islice
from typing import NamedTuple

from symudrl.errors import InputError, any_length, brief
from symudrl.evaluation.expression import (
    Expression,
    Iterates,
    Node,
    Source,
    combined,
    constant,
    leaf,
)
from symudrl.evaluation.recheck import in_fractions
from symudrl.evaluation.requests import At
from symudrl.models.labels import Label
from symudrl.numbers.functions import ZERO, Values
from symudrl.numbers.parsing import to_function
from symudrl.reference.recursion import episodes, paths
from symudrl.runtime.budget import meter, require_within

MOST_TRAJECTORIES = 100_000
_added = partial(reduce, partial(combined, "+"))


class Trajectory(NamedTuple):
    """One episode: its `states`, its `actions`, the commanded `goal` and its exact `probability`.

    There is one state more than there are actions; the horizon is the number of actions.
    """

    states: tuple[Label, ...]
    actions: tuple[Label, ...]
    goal: Label
    probability: Fraction

    def __repr__(self) -> str:
        with any_length():
            return f"Trajectory({', '.join(f'{k}={x!r}' for k, x in self._asdict().items())})"


def listed(
    iterates: Iterates, n: int, start: object, first: object, values: Values
) -> list[Trajectory]:
    task = iterates.algorithm.task
    # Python's fractions have no budget, so the recursion first shows that π_n is within it.
    At([values]).answer(Expression([leaf(Source(iterates, "objective", n), ())]))
    naive = in_fractions(values).reference(iterates)
    if start is None:
        if first is not None:
            raise InputError("a first action needs a start")
        episodes_by_goal = episodes(naive, n)
    else:
        task.require_built(triple := task.coordinates.triple(start))
        action = None if first is None else task.actions.position(first)
        if action is not None:
            task.coordinates.require_action(triple[0], action)
        episodes_by_goal = ((triple[2], path) for path in paths(naive, n, triple, action))
    listing = list(islice(episodes_by_goal, int(min(MOST_TRAJECTORIES * meter().budget, 1e15)) + 1))
    require_within(len(listing), MOST_TRAJECTORIES, "or more trajectories")
    return [
        Trajectory(
            tuple(task.states[s] for s in states),
            tuple(task.actions[a] for a in actions),
            task.goals[goal],
            probability,
        )
        for goal, (states, actions, probability) in listing
    ]


def expected_return(iterates: Iterates, n: float, target: int) -> Node:
    """Return Σ_s w(s, 1, target) · E[return | s, π_n] / P(target), over the last step's states s.

    An episode's return is the goal of the state that its last step enters.
    """
    task = iterates.algorithm.task
    if (1, target) not in task.layers:
        commanded = ", ".join(
            task.goals.texts[goal] for horizon, goal in task.layers if horizon == 1
        )
        raise InputError(
            f"the return {task.goals.texts[target]} is never commanded; the targets are "
            f"{brief(commanded)}"
        )
    returns = [to_function(goal) for goal in task.goals.texts]
    visits, policy = Source(iterates, "visits", n), Source(iterates, "policy", n)

    def term(state: int) -> Node:
        means = {
            action: sum((p * returns[task.goal_of[t]] for t, p in row.items()), ZERO)
            for action, row in enumerate(task.mdp.kernel[state])
            if row
        }
        mean = constant(next(iter(means.values())))
        if len(set(means.values())) > 1:
            mean = _added(
                combined("*", leaf(policy, (state, 1, target, action)), constant(x))
                for action, x in means.items()
            )
        return combined("*", leaf(visits, (state, 1, target)), mean)

    share = sum((p for (_, _, goal), p in task.starts.items() if goal == target), ZERO)
    return combined("/", _added(map(term, task.layers[1, target])), constant(share))
