"""A list of episodes as users hold it: of mappings, or of objects such as Minari's.

A tuple of arrays may hold one array for each step, or one for each part of a label. A "reading" is
the episode that results from one such choice; the task later decides among those whose lengths fit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from functools import lru_cache
from itertools import product, starmap
from typing import TypeGuard

from symudrl.datasets.cells import by_part, by_step, cells_of, has_keys, plain, truth
from symudrl.datasets.episodes import UNRECORDED, Episode, table_episodes
from symudrl.datasets.tables import (
    FLAGS,
    RLDS_LAST,
    RLDS_REFUSAL,
    column_of,
    columnar_table,
    unread_of,
)
from symudrl.errors import InputError, SymudrlError, brief, brief_repr
from symudrl.models.task import Task

# The usual name of each field. An episode that lacks it may use any other name of the column.
FIELDS = {
    "state": "observations",
    "action": "actions",
    "reward": "rewards",
    "next_state": "next_observations",
    "terminated": "terminations",
    "truncated": "truncations",
    "done": "dones",
    "horizon": "horizon",
    "goal": "goal",
    "episode": "episode",
    "step": "step",
}
_PER_STEP = ("reward", *FLAGS)
_COMMAND = ("horizon", "goal")
# What is given under these keys is read, or is an error.
_STRICT_KEYS = frozenset(FIELDS.values()) - {"dones", "episode", "step"}

Fields = dict[str, tuple[str, object]]


def _field_of(given: object, key: str) -> object:
    # Testing for a dict is much faster than for a Mapping.
    return given.get(key) if isinstance(given, (dict, Mapping)) else getattr(given, key, None)


def _is_listed(value: object) -> TypeGuard[Sized]:
    if type(value) is list:
        return True
    is_scalar = isinstance(value, str | bytes) or getattr(value, "shape", None) == ()
    return isinstance(value, Sized) and not is_scalar


def known_steps(data: object) -> int:
    """Return the number of steps, as far as it is known without reading any."""
    if (total := getattr(data, "total_steps", None)) is not None:
        return int(total)
    each = (_field_of(x, "actions") for x in data) if isinstance(data, list | tuple) else ()
    return sum(len(x) for x in each if _is_listed(x))


@lru_cache(1000)
def _attributes(kind: type) -> list[str]:
    """Return the names under which the objects of a class may have a field."""
    declared = (name for name in dir(kind) if name.islower() and column_of(name))
    return [*FIELDS.values(), RLDS_LAST, *declared]


def _entries(given: object) -> Mapping[object, object]:
    """Return the episode as a mapping. An object gives its public attributes."""
    if has_keys(given):
        return given
    # A row of a DataFrame has keys, and a NumPy record has names.
    declared = given.keys() if hasattr(given, "keys") else getattr(given, "__dict__", ())
    declared = getattr(getattr(given, "dtype", None), "names", None) or declared
    kind: type = type(given)
    names = (name for name in (*_attributes(kind), *map(str, declared)) if not name.startswith("_"))
    values = ((name, getattr(given, name, None)) for name in names)
    return {name: value for name, value in values if value is not None and not callable(value)}


@lru_cache(1000)
def _fields_of_keys(keys: tuple[object, ...]) -> list[tuple[str, str | None]]:
    """Return each key with the field that it may hold. A field's usual name hides its others."""
    named = ((key, column_of(key)) for key in keys if isinstance(key, str) and key != "id")
    return [
        (key, field if field and (FIELDS[field] == key or FIELDS[field] not in keys) else None)
        for key, field in named
    ]


def _is_field(field: str, value: object) -> bool:
    """Tell the field from a namesake, such as the summary `reward=3` or `terminal=["end"]`."""
    if field not in FLAGS:
        return field in _COMMAND or _is_listed(value)
    for flag in value if _is_listed(value) and isinstance(value, Iterable) else ():
        with suppress(InputError):
            truth(plain(flag))
            return True
    return False


def _fields(entries: Mapping[object, object], unread: dict[str, None]) -> Fields:
    """Return the key and the value of each field, and add the other keys to `unread`."""
    fields: Fields = {}
    for key, field in _fields_of_keys(tuple(entries.keys())):
        if (value := entries[key]) is None:
            continue
        if not (field and (key in _STRICT_KEYS or _is_field(field, value))):
            unread[key] = None
        elif field in fields:
            raise InputError(f"{fields[field][0]!r} and {key!r} both name the {field}")
        else:
            fields[field] = key, value
    return fields


def _require_last(flags: list[object], key: str) -> None:
    """Refuse a flag before the last step, which shows episodes that were joined."""
    # Texts such as "False" need reading, and false values do not.
    with suppress(ValueError):  # An array has no truth value.
        if not any(flags[:-1]):
            return
    for step, flag in enumerate(flags[:-1]):
        if flag is not None and truth(plain(flag)):
            raise InputError(
                f"step {step + 1} follows step {step}, at which {key} closes the episode; give "
                "each episode apart, with no steps after its end"
            )


def _reading(
    name: object,
    fields: Fields,
    observations: list[object],
    actions: list[object],
    entered: list[object] | None = None,
) -> Episode:
    """Return the episode with these labels, if all its fields have the lengths for that."""
    episode, steps = Episode(name, observations, actions), len(actions)
    if entered is not None and steps and len(observations) in (steps, steps + 1):
        if len(entered) != steps:
            raise InputError(f"there are {len(entered)} next observations for {steps} actions")
        episode.observations = cells_of(observations)
        episode.enter(cells_of(entered))
    elif len(observations) == steps > 0 and not fields.keys().isdisjoint(FLAGS):
        episode.observations = [*observations, UNRECORDED]
    elif len(observations) != steps + 1:
        raise InputError(
            f"there are {len(observations)} observations for {steps} actions; give one more, or "
            "next_observations, as the last state tells what the episode achieved"
        )
    for field, (key, values) in fields.items():
        if field in _PER_STEP:
            listed = by_step(values, key)
            # A flag may be given for each state. That of the first tells nothing of this episode.
            is_by_state = field in FLAGS and len(listed) == len(observations) == steps + 1
            if is_by_state and (field == "done" or not truth(plain(listed[0]))):
                listed = listed[1:]
            if len(listed) != steps:
                raise InputError(f"there are {len(listed)} {key} for {steps} actions")
            if field == "reward":
                episode.rewards = listed
            elif steps > 1:
                _require_last(listed, key)
            if field == "terminated":
                episode.terminations = listed
    return episode


def _readings(name: object, fields: Fields, is_minari: bool) -> list[Episode]:
    """Return each episode that the fields can mean, going by their lengths."""
    states, actions = fields["state"][1], fields["action"][1]
    if not (isinstance(states, tuple) or isinstance(actions, tuple) or "next_state" in fields):
        listed = by_step(states, "observations"), by_step(actions, "actions")
        return [_reading(name, fields, *listed)]

    def choices(key: str, values: object) -> list[list[object]]:
        if (from_parts := by_part(values, key)) is None:
            return [by_step(values, key)]
        # A dataset of Minari's has a tuple only for a Tuple space.
        return [from_parts] if is_minari else [from_parts, by_step(values, key)]

    labels = (fields[field] for field in ("state", "action", "next_state") if field in fields)
    readings, errors = [], []
    for lists in product(*starmap(choices, labels)):
        try:
            readings.append(_reading(name, fields, *lists))
        except InputError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    return readings


def _require_lists(given: object, entries: Mapping[object, object], fields: Fields) -> None:
    actions = fields["action"][1] if "action" in fields else None
    if not (_is_listed(actions) or isinstance(actions, Iterator)):
        for key in entries.keys():  # noqa: SIM118 (Not all that has keys iterates over them.)
            if column_of(str(key)) == "action" and entries[key] is not None:
                raise InputError(
                    f"expected {brief(key)} to be a list, not {brief_repr(entries[key])}; if "
                    "these are the rows of a table, give pandas.DataFrame(rows)"
                )
    if "state" not in fields or "action" not in fields:
        raise InputError(
            f"expected a mapping or an object with observations and actions, not "
            f"{brief_repr(given)}"
        )


def _episodes(given: object, name: object, task: Task, unread: dict[str, None]) -> list[Episode]:
    """Return the episode of an entry. One that is read as a table may come in several pieces."""
    if hasattr(given, "iloc") and has_keys(given):
        table = columnar_table(given)
        unread.update(dict.fromkeys(unread_of(table.names)))
        return [*table_episodes(table, task, str(name))]
    entries, module = _entries(given), type(given).__module__
    fields = _fields(entries, {} if module.startswith("minari.") else unread)
    _require_lists(given, entries, fields)
    horizon = fields.pop("horizon")[1] if "horizon" in fields else None
    goal = fields.pop("goal")[1] if "goal" in fields else None
    episode, *others = _readings(name, fields, module.startswith("minari.dataset"))
    episode.other_readings = others
    if episode.observations[-1] is UNRECORDED and RLDS_LAST in entries:
        raise InputError(RLDS_REFUSAL)
    for field in "episode", "step":
        if field in fields and not _is_checked_as_column(*fields[field], episode, task):
            unread[fields[field][0]] = None
    for reading in episode, *episode.other_readings:
        reading.set_command(horizon, goal, task.goals.texts)
    return [episode]


def _is_checked_as_column(key: str, values: object, episode: Episode, task: Task) -> bool:
    """Check an episode's ids or step numbers as a table's are, and tell whether it has such."""
    cells = [] if has_keys(values) else by_step(values, key)
    # A trajectory of states, times in seconds, or whole records of steps may go by the same names.
    if column_of(key) == "episode" and len(cells) != len(episode.actions):
        return False
    if not cells or any(_is_listed(x) or (isinstance(x, float) and x % 1 > 0) for x in cells):
        return False
    blank = [0] * len(cells)
    table = columnar_table({key: cells, "state": blank, "action": blank, "next_state": blank})
    return bool([*table_episodes(table, task, "0")])


def listed_episodes(data: object, task: Task, unread: dict[str, None]) -> Iterator[Episode]:
    """Yield the episodes one at a time. Each is known by its `id`, or else by its index."""
    if getattr(data, "observations", None) is not None:
        raise InputError("this is one episode; give a list of episodes")
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(
            f"expected a list of episodes, a table of steps or a file, not {brief_repr(data)}"
        )
    for index, given in enumerate(data):
        identifier = _field_of(given, "id")
        name = index if identifier is None or hasattr(identifier, "iloc") else identifier
        try:
            pieces = _episodes(given, name, task, unread)
        except SymudrlError as error:
            error.places.insert(0, f"episode {brief(name)}")
            raise
        yield from pieces
