"""A task from a model in Cassandra's format, or from any POMDP, whose state is then seen."""

from __future__ import annotations

import os
import warnings
from typing import SupportsIndex, Unpack, overload

from symudrl.errors import InputError, brief_repr
from symudrl.formats.model_files import load
from symudrl.formats.repairs import ImportChange, Repairs
from symudrl.importers.environments import (
    Commands,
    Outcomes,
    environment_of,
    finished,
    reveal_state,
)
from symudrl.models.environment import Environment
from symudrl.models.labels import Label
from symudrl.models.pomdp import POMDP
from symudrl.models.task import Task


def _read(path: str | os.PathLike[str]) -> POMDP:
    with warnings.catch_warnings():
        # They are reported later, with the others.
        warnings.simplefilter("ignore", ImportChange)
        model = load(path)
    if not isinstance(model, POMDP):
        raise InputError(f"expected a Cassandra file or a POMDP, not {brief_repr(model)}")
    return model


@overload
def from_cassandra(
    model: str | os.PathLike[str] | POMDP, *, horizon: None = None, drop_observations: bool = False
) -> Environment: ...
@overload
def from_cassandra(
    model: str | os.PathLike[str] | POMDP,
    *,
    horizon: SupportsIndex | str,
    drop_observations: bool = False,
    **commands: Unpack[Commands],
) -> Task: ...
def from_cassandra(
    model: str | os.PathLike[str] | POMDP,
    *,
    horizon: object = None,
    drop_observations: bool = False,
    **commands: Unpack[Commands],
) -> Task | Environment:
    """Return the task of a `.mdp` or `.pomdp` file, or of a POMDP, from its own start.

    A policy of a task sees the state, so observations that hide it must be dropped on request.
    `horizon`, and `goal`, `returns` or `discount`, are as for `Environment.task`. Without a
    horizon, it gives the `Environment`.
    """
    model = model if isinstance(model, POMDP) else _read(model)
    states, actions, repairs = model.states.objects, model.actions.objects, Repairs()
    for change in model.changes:
        repairs.note(change)
    if any(model.observations[seen] != model.states[t] for (_, _, t, seen), _ in model.steps()):
        reveal_state(drop_observations, repairs)
    if model.discount not in (None, 1) and commands.get("discount") is None:
        repairs.note(f"the discount {model.discount} is not used")
    on_states = None if model.step_rewards else model.reward
    outcomes: Outcomes = {state: {action: [] for action in actions} for state in states}
    for step, p in model.steps():
        state, action, target = states[step[0]], actions[step[1]], states[step[2]]
        reward = on_states[model.states.texts[step[0]]] if on_states else model.step_reward(step)
        outcomes[state][action].append((p, target, reward))
    start: dict[Label, object] = dict.fromkeys(states, f"1/{len(states)}")
    if model.start is None:
        repairs.note("no start is given, so it is uniform")
    else:
        start = dict(model.start.items())
    environment = environment_of(repairs, outcomes, start, parameters=model.parameters)
    return finished(environment, horizon, commands)
