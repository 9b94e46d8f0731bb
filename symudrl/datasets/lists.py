"""A list of episodes as users hold it: of mappings, or of objects such as Minari's.

This module finds an entry's fields, and lines them up as the columns of a table with one episode.
Whether its steps follow one another is left to `EpisodeReader`, as for any table.

A tuple of arrays may hold one array for each step, or one for each part of a label. A "reading" is
the episode that results from one such choice; the task later decides among those whose lengths fit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise, product, repeat
from typing import TypeGuard

from symudrl.datasets.cells import by_part, by_step, cells_of, has_keys, plain, truth
from symudrl.datasets.episodes import (
    NO_ACTION,
    RLDS_LAST,
    Episode,
    EpisodeReader,
    require_next_number,
)
from symudrl.datasets.moves import UNRECORDED, Moves
from symudrl.datasets.tables import (
    FLAGS,
    StepTable,
    Unread,
    column_of,
    columnar_table,
    names_of,
    rows_of,
)
from symudrl.errors import InputError, SymudrlError, brief, brief_repr, place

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
_LABELS = ("state", "action", "next_state")
_COMMAND = ("horizon", "goal")
# What is given under these keys is read, or is an error.
_STRICT_KEYS = frozenset(FIELDS.values()) - {"dones", "episode", "step"}
Entries = Mapping[object, object]
Columns = dict[str, list[object]]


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


def _entries(given: object) -> Entries:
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


def _is_field(key: str, entries: Entries) -> bool:
    """Tell a field from a namesake, such as the summary `reward=3` or `terminal=["end"]`."""
    field, value = column_of(key), entries[key]
    # A field's usual name hides its others.
    if not field or (FIELDS[field] != key and FIELDS[field] in entries.keys()):  # noqa: SIM118
        return False
    if field not in FLAGS:
        return field in _COMMAND or _is_listed(value)
    for flag in value if _is_listed(value) and isinstance(value, Iterable) else ():
        with suppress(InputError):
            truth(plain(flag))
            return True
    return False


def _flags(flags: list[object], field: str, steps: int, has_last_state: bool) -> list[object]:
    """Return a flag for each step, though one may be given for each state."""
    if not {*map(type, flags)} <= {bool, int}:
        flags = [*map(plain, flags)]
    # The flag of the first state tells nothing of this episode.
    if has_last_state and len(flags) == steps + 1 and (field == "done" or not truth(flags[0])):
        flags = flags[1:]
    # The entry ends at its last step anyway, so there only `terminated` tells anything.
    return [*flags[:-1], False] if flags and field != "terminated" else flags


def _ids_or_numbers(values: object, key: str) -> list[object]:
    """Return episode ids or step numbers, and nothing for times in seconds or whole records."""
    cells = [] if has_keys(values) else by_step(values, key)
    is_namesake = any(_is_listed(x) or (isinstance(x, float) and x % 1 > 0) for x in cells)
    return [] if is_namesake else cells_of(cells)


def _columns(
    entries: Entries, names: Mapping[str, str], labels: Columns, unread: Unread
) -> Columns:
    """Return the columns of an entry with these labels, if all its fields have the right length."""
    states, steps = labels["state"], len(labels["action"])
    may_lack_last = steps > 0 and not names.keys().isdisjoint(["next_state", *FLAGS])
    if len(states) != steps + 1 and not (may_lack_last and len(states) == steps):
        raise InputError(
            f"there are {len(states)} observations for {steps} actions; give one more, or "
            "next_observations, as the last state tells what the episode achieved"
        )
    # A last state gets a row of its own, for which the other columns are padded.
    columns = {"state": cells_of(states) if "next_state" in names else states}
    columns["action"] = [*labels["action"], NO_ACTION]
    for field, key in names.items():
        if field in columns or field in _COMMAND:
            continue
        if field == "episode" and len(ids := _ids_or_numbers(entries[key], key)) == steps > 0:
            columns[field] = [*ids, ids[-1]]
        elif field == "step" and (numbers := _ids_or_numbers(entries[key], key)):
            for k, pair in enumerate(pairwise(numbers), 1):
                with place(f"step {k}"):
                    require_next_number(*pair)
        elif field in ("episode", "step"):
            unread[key] = None
        else:
            cells = cells_of(labels[field]) if field in labels else by_step(entries[key], key)
            if field in FLAGS:
                cells = _flags(cells, field, steps, len(states) > steps)
            if len(cells) != steps:
                raise InputError(f"there are {len(cells)} {key} for {steps} actions")
            columns[field] = [*cells, ""]
    return columns


def _episode(
    entries: Entries, names: Mapping[str, str], columns: Columns, name: object, moves: Moves
) -> Episode:
    """Return the one episode that an entry's columns hold."""
    states, actions = columns["state"], columns["action"]
    has_early_flag = any(any(columns[flag][:-2]) for flag in columns.keys() & FLAGS)
    if has_early_flag or len(states) < len(actions) or columns.keys() & ("episode", "next_state"):
        read = {field: names[field] for field in columns}
        table = StepTable(entries.keys(), read, rows_of(columns), len(states), "step", True)
        episode = next(iter(EpisodeReader(table, moves, name)))
    else:
        # No row can be at odds with the one above it, and it is twice as fast not to compare them.
        rewards = columns.get("reward", ()) if moves.task.returns else repeat(None)
        ends = columns.get("terminated") or [*[False] * (len(states) - 2), UNRECORDED]
        steps = enumerate(zip(actions, states[1:], rewards, ends))
        episode = Episode(name, states[0], None, None, "reward" in columns, steps)
    episode.horizon = entries[names["horizon"]] if "horizon" in names else None
    episode.goal = entries[names["goal"]] if "goal" in names else None
    return episode


def _readings(given: object, name: object, moves: Moves, unread: Unread) -> list[Episode]:
    """Return each episode that an entry can mean, going by the lengths of its fields."""
    entries, module = _entries(given), type(given).__module__
    keys = [x for x in [*entries.keys()] if isinstance(x, str) and entries[x] is not None]
    names = names_of(tuple([x for x in keys if x in _STRICT_KEYS or _is_field(x, entries)]))
    if len(keys) > len(names) and not module.startswith("minari."):
        unread.update((key, None) for key in keys if key != "id" and key not in names.values())
    _require_lists(given, entries, names)

    def choices(field: str) -> list[list[object]]:
        values, key = entries[names[field]], FIELDS[field]
        if (from_parts := by_part(values, key)) is None:
            return [by_step(values, key)]
        # A dataset of Minari's has a tuple only for a Tuple space.
        is_minari = module.startswith("minari.dataset")
        return [from_parts] if is_minari else [from_parts, by_step(values, key)]

    readings, errors = [], []
    for labels in product(*[choices(field) for field in _LABELS if field in names]):
        try:
            columns = _columns(entries, names, dict(zip(_LABELS, labels)), unread)
        except InputError as error:
            errors.append(error)
        else:
            readings.append(_episode(entries, names, columns, name, moves))
    if not readings:
        raise errors[0]
    return readings


def _require_lists(given: object, entries: Entries, names: Mapping[str, str]) -> None:
    actions = entries[names["action"]] if "action" in names else None
    if not (_is_listed(actions) or isinstance(actions, Iterator)):
        for key in entries.keys():  # noqa: SIM118 (Not all that has keys iterates over them.)
            if column_of(str(key)) == "action" and entries[key] is not None:
                raise InputError(
                    f"expected {brief(key)} to be a list, not {brief_repr(entries[key])}; if "
                    "these are the rows of a table, give pandas.DataFrame(rows)"
                )
    if "state" not in names or "action" not in names:
        raise InputError(
            f"expected a mapping or an object with observations and actions, not "
            f"{brief_repr(given)}"
        )


def listed_episodes(data: object, moves: Moves, unread: Unread) -> Iterator[Episode]:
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
        if hasattr(given, "iloc") and has_keys(given):
            with place(f"episode {brief(name)}"):
                table = columnar_table(given, unread, is_listed=True)
                table = table._replace(rows=[*table.rows])
            yield from EpisodeReader(table, moves, name)
            continue
        try:
            episode, *episode.other_readings = _readings(given, name, moves, unread)
        except SymudrlError as error:
            error.places.insert(0, f"episode {brief(name)}")
            raise
        yield episode
