"""A list of episodes as users hold it: of mappings, or of objects such as Minari's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import TypeGuard

from symudrl.datasets.cells import by_part, by_step, cells_of, has_keys, plain
from symudrl.datasets.columns import FLAGS, column_of
from symudrl.datasets.episodes import UNRECORDED, Episode
from symudrl.datasets.spellings import truth
from symudrl.errors import InputError, SymudrlError, brief, brief_repr

# The usual name of each field. A mapping that lacks it may use any other name of the column.
FIELDS = {
    "state": "observations",
    "action": "actions",
    "reward": "rewards",
    "next_state": "next_observations",
    "terminated": "terminations",
    "truncated": "truncations",
    "done": "dones",
}
_PER_STEP = ("reward", *FLAGS)

Fields = dict[str, tuple[str, object]]


def _getter(given: object, key: str) -> object:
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
    each = (_getter(x, "actions") for x in data) if isinstance(data, list | tuple) else ()
    return sum(len(x) for x in each if _is_listed(x))


@lru_cache(1000)
def _keys_of_fields(keys: tuple[object, ...]) -> list[tuple[str, str]]:
    """Return each field with the key that has its usual name, or else with those that mean it."""
    named = ((column_of(key), key) for key in keys if isinstance(key, str))
    return [
        (field, key)
        for field, key in named
        if field in FIELDS and (FIELDS[field] == key or FIELDS[field] not in keys)
    ]


def _fields(given: Mapping[object, object]) -> Fields:
    """Return the key and the value of each field that the episode has."""
    fields: Fields = {}
    for field, key in _keys_of_fields(tuple(given.keys())):
        # Under another name, a single value is a summary such as `reward=3`, and no field.
        if (value := given[key]) is not None and (key == FIELDS[field] or _is_listed(value)):
            if field in fields:
                raise InputError(f"{fields[field][0]!r} and {key!r} both name the {field}")
            fields[field] = key, value
    return fields


def _require_last(flags: list[object], key: str) -> None:
    """A flag before the last step shows episodes that were joined."""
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
    if len(observations) == steps > 0 and entered is not None:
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
            if len(listed := by_step(values, key)) != steps:
                raise InputError(f"there are {len(listed)} {key} for {steps} actions")
            if field == "reward":
                episode.rewards = listed
            elif steps > 1:
                _require_last(listed, key)
            if field == "terminated":
                episode.terminations = listed
    return episode


def _label_readings(key: str, values: object, is_minari: bool) -> list[list[object]]:
    """A tuple of arrays may have one for each part of a label, or one for each step."""
    if (from_parts := by_part(values, key)) is None:
        return [by_step(values, key)]
    return [from_parts] if is_minari else [from_parts, by_step(values, key)]


def _tuple_readings(name: object, fields: Fields, is_minari: bool) -> list[Episode]:
    """Return each episode that the fields can mean, going by their lengths."""
    labels = (fields[field] for field in ("state", "action", "next_state") if field in fields)
    readings, errors = [], []
    for lists in product(*(_label_readings(key, values, is_minari) for key, values in labels)):
        try:
            readings.append(_reading(name, fields, *lists))
        except InputError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    return readings


def _episode(given: object, name: object) -> Episode:
    if has_keys(given):
        fields = _fields(given)
    else:
        fields = _fields({key: getattr(given, key, None) for key in FIELDS.values()})
    if "state" not in fields or "action" not in fields:
        raise InputError(
            f"expected a mapping or an object with observations and actions, not "
            f"{brief_repr(given)}"
        )
    observations, actions = fields["state"][1], fields["action"][1]
    if isinstance(observations, tuple) or isinstance(actions, tuple) or "next_state" in fields:
        # A dataset of Minari's has a tuple only for a Tuple space.
        is_minari = type(given).__module__.startswith("minari.dataset")
        episode, *others = _tuple_readings(name, fields, is_minari)
        episode.other_readings = others
    else:
        episode = _reading(
            name, fields, by_step(observations, "observations"), by_step(actions, "actions")
        )
    for reading in episode, *episode.other_readings:
        reading.horizon, reading.goal = _getter(given, "horizon"), _getter(given, "goal")
    return episode


def listed_episodes(data: object) -> Iterator[Episode]:
    """Yield the episodes one at a time. Each is known by its `id`, or else by its index."""
    if getattr(data, "observations", None) is not None:
        raise InputError("this is one episode; give a list of episodes")
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(
            f"expected a list of episodes, a table of steps or a file, not {brief_repr(data)}"
        )
    for index, given in enumerate(data):
        name = index if (identifier := _getter(given, "id")) is None else identifier
        try:
            episode = _episode(given, name)
        except SymudrlError as error:
            error.places.insert(0, f"episode {brief(name)}")
            raise
        yield episode
