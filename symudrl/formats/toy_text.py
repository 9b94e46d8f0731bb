"""Gymnasium's environments that publish their transitions as a table `P`."""

from __future__ import annotations

import inspect
from typing import Any

from symudrl.errors import InputError, brief, require_extra, unknown
from symudrl.formats.imported import environment_of, listing
from symudrl.formats.repairs import Repairs
from symudrl.models.graphs import reached
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_count

# These leave states, actions and rewards as the table has them.
FAITHFUL_WRAPPERS = frozenset([
    "HumanRendering", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics",
    "RecordVideo", "RenderCollection", "TimeLimit",
])  # fmt: skip


def make(name: str, arguments: dict[str, Any]) -> Any:
    """Only a registered name: Gymnasium would import the module that any other names."""
    gymnasium = require_extra("gymnasium", "gym")
    known = {key.casefold(): key for key in gymnasium.registry}
    if (key := known.get(name.strip().casefold())) is None:
        raise unknown("environment", name, gymnasium.registry)
    try:
        creator = gymnasium.registry[key].entry_point
        creator = (
            creator if callable(creator) else gymnasium.envs.registration.load_env_creator(creator)
        )
        for option, known_as in inspect.signature(creator).parameters.items():
            # Any text would count as true.
            if isinstance(known_as.default, bool) and arguments.get(option, True) not in (0, 1):
                raise ValueError(f"{option} is true or false")
        return gymnasium.make(key, **arguments)
    except Exception as error:
        raise InputError(f"{key}: {type(error).__name__}: {brief(error, 160)}") from None


def from_gymnasium(env: Any, *, horizon: Any, **commands: Any) -> Task:
    """The task of a toy-text environment, or of its registered name, from its own start.

    `goal`, `returns` or `discount` is as for `Environment.task`.
    """
    repairs = Repairs()
    core = _unwrapped(make(env, {}) if isinstance(env, str) else env, horizon, repairs)
    start = {state: p for state, p in enumerate(core.initial_state_distrib) if p}
    table = _possible(core.P, repairs)
    ended = {t for rows in table.values() for row in rows.values() for _, t, _, end in row if end}
    going = _reached_while_going(table, start)
    # A state that is entered both ways needs a copy in which the episode is over.
    copies = {state: f"{state} (ended)" for state in sorted(ended & going)}
    terminal = sorted(ended - going)
    if copies:
        repairs.note(f"episodes may end or go on in {listing(copies)}; each gets an ended copy")
    if moving := [
        state
        for state in terminal
        if any((t, r) != (state, 0) for row in table.get(state, {}).values() for _, t, r, _ in row)
    ]:
        repairs.note(f"episodes end in {listing(moving)}, made absorbing and free of reward")
    outcomes = {
        state: {
            action: [(p, copies.get(t, t) if end else t, r) for p, t, r, end in row]
            for action, row in rows.items()
        }
        for state, rows in table.items()
        if state in going or state not in ended
    }
    goals = {copy: state for state, copy in copies.items()}
    found = environment_of(repairs, outcomes, start, [*terminal, *goals], goals=goals)
    return found.task(horizon, **commands)


def _unwrapped(env: Any, horizon: Any, repairs: Repairs) -> Any:
    core = getattr(env, "unwrapped", env)
    if not (hasattr(core, "P") and hasattr(core, "initial_state_distrib")):
        raise InputError(
            f"{brief(core)} has no table `P` and `initial_state_distrib`, as toy-text "
            "environments do; describe it with from_arrays or Environment"
        )
    if getattr(core, "fickle_passenger", False):
        raise InputError(
            "a fickle passenger changes the destination outside the table `P`, so the table is "
            "not this environment; make it with fickle_passenger=False"
        )
    while env is not core:
        kind = type(env)
        if not (kind.__name__ in FAITHFUL_WRAPPERS and kind.__module__.startswith("gymnasium.")):
            raise InputError(
                f"the wrapper {kind.__name__} may change what the table `P` says; pass "
                "env.unwrapped if you mean the environment without it"
            )
        limit = vars(env).get("_max_episode_steps")
        if limit is not None and limit < to_count(horizon, "the horizon", 1):
            repairs.note(f"the time limit of {limit} steps gives way to the horizon")
        env = env.env
    return core


def _possible(table: Any, repairs: Repairs) -> dict[int, dict[int, list[Any]]]:
    try:
        found = {
            int(state): {
                int(action): [(p, int(t), r, bool(end)) for p, t, r, end in row if p]
                for action, row in rows.items()
            }
            for state, rows in table.items()
        }
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            "expected P[state][action] to list (probability, next state, reward, terminated)"
        ) from None
    rows = [row for by_action in found.values() for row in by_action.values()]
    if zeros := sum(len(row) for x in table.values() for row in x.values()) - sum(map(len, rows)):
        repairs.note(f"{zeros:,} transitions of probability 0 are left out")
    if repeats := sum(len({t for _, t, _, _ in row}) < len(row) for row in rows):
        repairs.note(f"{repeats:,} rows repeat a successor, whose probabilities are added")
    return found


def _reached_while_going(table: dict[int, Any], start: dict[int, Any]) -> set[int]:
    def onward(state: int) -> set[int]:
        return {t for row in table.get(state, {}).values() for _, t, _, end in row if not end}

    return reached(start, onward)
