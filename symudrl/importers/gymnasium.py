"""Gymnasium's environments that publish their transitions as a table `P`."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Mapping
from typing import Protocol, SupportsIndex, Unpack, cast, overload

from symudrl.errors import InputError, brief, place, require_extra, unknown
from symudrl.formats.repairs import Repairs
from symudrl.importers.environments import Commands, Outcomes, environment_of, finished, listing
from symudrl.importers.tensors import has_axes, tensor
from symudrl.models.commands import reached
from symudrl.models.environment import Environment
from symudrl.models.labels import Ended, text_of
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_count, to_rational

# These leave states, actions and rewards as the table has them.
FAITHFUL_WRAPPERS = frozenset([
    "HumanRendering", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics",
    "RecordVideo", "RenderCollection", "TimeLimit",
])  # fmt: skip
# The `step` and `reset` of these modules draw from the table and the start, and do no more.
FAITHFUL_MODULES = tuple(
    f"gymnasium.envs.toy_text.{name}" for name in ("cliffwalking", "frozen_lake", "taxi")
)
TABLE_ALONE = (
    "if the table is what you mean, pass it alone: "
    "from_gymnasium(env.unwrapped.P, start=env.unwrapped.initial_state_distrib, …)"
)


# P[state][action] lists (probability, next state, reward, terminated).
GymTable = dict[int, dict[int, list[tuple[object, int, object, bool]]]]


class Tabular(Protocol):
    """An environment that publishes its table and its start."""

    P: object
    initial_state_distrib: object


def make(name: str, arguments: Mapping[str, object]) -> object:
    """Make a registered environment. Gymnasium would import a module that another name names."""
    gymnasium = require_extra("gymnasium", "gym")
    known = {key.casefold(): key for key in gymnasium.registry}
    if (key := known.get(name.strip().casefold())) is None:
        raise unknown("environment", name, gymnasium.registry)
    try:
        creator = gymnasium.registry[key].entry_point
        if not callable(creator):
            creator = gymnasium.envs.registration.load_env_creator(creator)
        for option, known_as in inspect.signature(creator).parameters.items():
            # Any text would count as true.
            if isinstance(known_as.default, bool) and arguments.get(option, True) not in (0, 1):
                raise ValueError(f"{option} is true or false")
            # The environment would ignore what is too many, and take text letter by letter.
            if isinstance(default := known_as.default, tuple) and option in arguments:
                given = arguments[option]
                if not isinstance(given, list) or len(given) != len(default):
                    raise ValueError(f"{option} is a list such as {text_of(default)}")
        if arguments.get("map_name", "") is None and arguments.get("desc") is None:
            raise ValueError("map_name=None draws a new map each time; give a name, or desc")
        return gymnasium.make(key, **arguments)
    except Exception as error:
        raise InputError(f"{key}: {type(error).__name__}: {brief(error, 160)}") from None


@overload
def from_gymnasium(env: object, *, horizon: None = None, start: object = None) -> Environment: ...
@overload
def from_gymnasium(
    env: object, *, horizon: SupportsIndex | str, start: object = None, **commands: Unpack[Commands]
) -> Task: ...
def from_gymnasium(
    env: object, *, horizon: object = None, start: object = None, **commands: Unpack[Commands]
) -> Task | Environment:
    """Return the task of a toy-text environment, of its registered name, or of a table `P`.

    `start` is a state, a vector or a table of probabilities; by default it is the environment's.
    `goal`, `returns` or `discount` is as for `Environment.task`. A state's actions are those that
    the table lists for it. Without a horizon, it gives the `Environment`.
    """
    repairs, env = Repairs(), make(env, {}) if isinstance(env, str) else env
    core = None if isinstance(env, Mapping) else _unwrapped(env, horizon, repairs)
    table = _possible(env if core is None else core.P, repairs)
    states = {*table, *(x[1] for rows in table.values() for row in rows.values() for x in row)}
    space = _require_spaces(env, states, {action for rows in table.values() for action in rows})
    if start is None and core is None:
        raise InputError("a table has no start of its own; give start=")
    with place("initial_state_distrib" if start is None else "start"):
        # Gymnasium's own `reset` takes the index for the state, whatever the space says.
        is_indexed = start is None and _module_of(core, "reset") in FAITHFUL_MODULES
        given = start if core is None or start is not None else core.initial_state_distrib
        begin = _start(given, states, space, is_indexed)
    ended = {t for rows in table.values() for row in rows.values() for _, t, _, end in row if end}

    def onward(state: int) -> set[int]:
        return {t for row in table.get(state, {}).values() for _, t, _, end in row if not end}

    going = reached(begin, onward)
    # A state that is entered both ways needs a copy in which the episode is over.
    copies = {state: Ended(state) for state in sorted(ended & going)}
    terminal = sorted(ended - going)
    if copies:
        repairs.note(f"episodes may end or go on in {listing(copies)}; each gets an ended copy")
    if moving := [
        state
        for state in terminal
        if any((t, r) != (state, 0) for row in table.get(state, {}).values() for _, t, r, _ in row)
    ]:
        repairs.note(f"episodes end in {listing(moving)}, made absorbing and free of reward")
    outcomes: Outcomes = {
        state: {
            action: [(p, copies.get(t, t) if end else t, r) for p, t, r, end in row]
            for action, row in rows.items()
        }
        for state, rows in table.items()
        if state in going or state not in ended
    }
    goals = {copy: state for state, copy in copies.items()}
    # Where states list different actions, the first state's do not tell the order of them all.
    kinds = {frozenset(table[state]) for state in table if state in outcomes}
    order = sorted(frozenset().union(*kinds)) if len(kinds) > 1 else None
    environment = environment_of(repairs, outcomes, begin, [*terminal, *goals], None, goals, order)
    return finished(environment, horizon, commands)


def _unwrapped(env: object, horizon: object, repairs: Repairs) -> Tabular:
    core = getattr(env, "unwrapped", env)
    if not (hasattr(core, "P") and hasattr(core, "initial_state_distrib")):
        raise InputError(
            f"{brief(core)} has no table `P` and `initial_state_distrib`, as toy-text "
            "environments do; pass a table with start=, or use from_arrays or Environment"
        )
    if getattr(core, "fickle_passenger", False):
        raise InputError(
            "a fickle passenger changes the destination outside the table `P`, so the table is "
            "not this environment; make it with fickle_passenger=False"
        )
    # No number of trial steps could show that other code follows the table.
    trusted = "gymnasium.core", *FAITHFUL_MODULES
    for name in ("step", "reset"):
        if hasattr(core, name) and _module_of(core, name) not in trusted:
            raise InputError(
                f"{type(core).__name__} has its own `{name}`, which may not follow the table `P` "
                f"and its start; {TABLE_ALONE}"
            )
    for name in ("P", "initial_state_distrib", "s") if hasattr(core, "step") else ():
        if isinstance(getattr(type(core), name, None), property):
            raise InputError(
                f"{type(core).__name__} computes `{name}` anew at each use; {TABLE_ALONE}"
            )
    while env is not core:
        kind = type(env)
        modules = kind.__module__, _module_of(env, "step"), _module_of(env, "reset")
        is_original = all(module.startswith("gymnasium.") for module in modules)
        if kind.__name__ not in FAITHFUL_WRAPPERS or not is_original:
            raise InputError(
                f"the wrapper {kind.__name__} may change what the table `P` says; pass "
                "env.unwrapped if you mean the environment without it"
            )
        limit = vars(env).get("_max_episode_steps")
        if limit is not None and horizon is None:
            repairs.note(f"the time limit of {limit} steps is left out")
        elif limit is not None and limit < to_count(horizon, "the horizon", 1):
            repairs.note(f"the time limit of {limit} steps gives way to the horizon")
        env = vars(env)["env"]
    return cast(Tabular, core)  # As checked above.


def _module_of(env: object, name: str) -> str:
    """Return where the method's code is written. `functools.wraps` would copy a `__module__`."""
    method = getattr(env, name, None)
    if not (inspect.ismethod(method) and method.__self__ is env):
        return ""
    return str(getattr(method.__func__, "__globals__", {}).get("__name__", ""))


def _discrete_space(env: object, name: str) -> range | None:
    """Return the members of a `Discrete` space, or None for any other."""
    space = getattr(env, name, None)
    if (count := getattr(space, "n", None)) is None:
        return None
    first = _whole(getattr(space, "start", 0))
    return range(first, first + _whole(count))


def _require_spaces(env: object, states: Collection[int], actions: Collection[int]) -> range | None:
    """Require the table to agree with the declared spaces, and return that of the states."""
    space, allowed = _discrete_space(env, "observation_space"), _discrete_space(env, "action_space")
    if space is not None and (outside := sorted(x for x in states if x not in space)):
        raise InputError(
            f"the observation space runs from {space.start} to {space.stop - 1}, but the table "
            f"`P` has the states {listing(outside)}; {TABLE_ALONE}"
        )
    if allowed is not None and (len(allowed) != len(actions) or set(allowed) != set(actions)):
        raise InputError(
            f"the action space runs from {allowed.start} to {allowed.stop - 1}, but the table "
            f"`P` has the actions {listing(sorted(actions))}; {TABLE_ALONE}"
        )
    return space


def _whole(value: object) -> int:
    if isinstance(value, int):
        return int(value)
    if (number := to_rational(value)).q != 1:
        raise InputError(f"expected a whole number, not {brief(value)}")
    return int(number.p)


def _start(
    given: object, states: Collection[int], space: range | None, is_indexed: bool
) -> dict[int, object]:
    if isinstance(given, Mapping) and not has_axes(given):
        by_state = {_whole(state): p for state, p in given.items()}
        if len(by_state) < len(given):
            raise InputError("a state is listed twice")
        return {state: p for state, p in by_state.items() if p != 0}
    if not has_axes(given):
        return {_whole(given): 1}
    if len((vector := tensor(given)).shape) != 1:
        raise InputError(f"expected a vector, not an array of shape {vector.shape}")
    if space is None:
        space = range(min(states, default=0), max(states, default=0) + 1)
    first = 0 if is_indexed else space.start
    if first and vector.shape != (len(space),):
        raise InputError(
            f"the states run from {first} to {space.stop - 1}, so expected {len(space)} "
            f"probabilities, not {vector.shape[0]}; or give a dictionary by state"
        )
    return {first + k: vector.entry((k,)) for (k,) in sorted(vector.support())}


def _possible(given: object, repairs: Repairs) -> GymTable:
    """Return the table in Python's integers, without the transitions of probability 0."""
    table = cast(GymTable, given)  # Any other shape raises just below.
    try:
        possible = {
            _whole(state): {
                _whole(action): [(p, _whole(t), r, bool(end)) for p, t, r, end in row if p]
                for action, row in rows.items()
            }
            for state, rows in table.items()
        }
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            "expected P[state][action] to list (probability, next state, reward, terminated), with "
            "whole numbers for states and actions; for other labels, use Environment"
        ) from None
    rows = [row for by_action in possible.values() for row in by_action.values()]
    if zeros := sum(len(row) for x in table.values() for row in x.values()) - sum(map(len, rows)):
        repairs.note(f"{zeros:,} transitions of probability 0 are left out")
    if repeats := sum(len({t for _, t, _, _ in row}) < len(row) for row in rows):
        repairs.note(f"{repeats:,} rows repeat a successor, whose probabilities are added")
    return possible
