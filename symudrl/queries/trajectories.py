"""Whole trajectories by label, for checking statements about them directly."""

from __future__ import annotations

from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from symudrl.errors import InputError, any_length
from symudrl.evaluation.expression import Expression, Source, leaf
from symudrl.evaluation.iterates import Iterates
from symudrl.evaluation.recheck import in_fractions
from symudrl.evaluation.requests import At
from symudrl.models.labels import Label
from symudrl.numbers.functions import Values
from symudrl.reference.recursion import episodes, paths
from symudrl.runtime.budget import meter, require_within

MOST_TRAJECTORIES = 100_000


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
        found = episodes(naive, n)
    else:
        task.require_built(triple := task.coordinates.triple(start))
        action = None if first is None else task.actions.position(first)
        if action is not None:
            task.coordinates.require_action(triple[0], action)
        found = ((triple[2], path) for path in paths(naive, n, triple, action))
    listing = list(islice(found, int(min(MOST_TRAJECTORIES * meter().budget, 1e15)) + 1))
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
