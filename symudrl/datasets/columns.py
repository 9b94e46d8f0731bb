"""A table with a row for each step: what its columns are called, whatever holds it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from symudrl.errors import InputError, brief, brief_repr
from symudrl.formats.repairs import Repairs

# Each column's names, without spaces, signs or letter case.
COLUMNS = {
    "episode": "episode episodeid episodeindex ep epsid trajectory trajectoryid",
    "step": "step steps t timestep stepid stepindex",
    "state": "state states observation observations obs s",
    "action": "action actions act a",
    "reward": "reward rewards rew r",
    "next_state": "nextstate nextstates nextobservation nextobservations nextobs obsnext newobs "
    "next",
    "terminated": "terminated terminateds termination terminations terminal terminals",
    "truncated": "truncated truncateds truncation truncations timeout timeouts",
    "done": "done dones",
    "horizon": "horizon",
    "goal": "goal",
}
EPISODE, STEP, STATE, ACTION, REWARD, NEXT_STATE, TERMINATED, TRUNCATED, DONE, HORIZON, GOAL = (
    range(len(COLUMNS))
)
FLAGS = ("terminated", "truncated", "done")
# Any of these columns shows where one episode ends and the next begins.
EPISODE_MARKERS = ("episode", *FLAGS)
# RLDS has this field, and gives the last state of each episode an action that was never taken.
RLDS_LAST = "is_last"
RLDS_REFUSAL = (
    f"{RLDS_LAST} suggests RLDS, whose last action is a dummy; leave out the last action and "
    f"reward, or rename {RLDS_LAST} if that action was taken"
)
_NAMES = {name: column for column, names in COLUMNS.items() for name in names.split()}

# A row's number, and its cells in the order of COLUMNS. A cell that is missing is "", and a header
# that is repeated has no cells.
NumberedCells = tuple[int, tuple[object, ...]]


@dataclass(frozen=True)
class Table:
    """`rows` reads up to `size` rows, given each column's position. Messages call one a `unit`."""

    names: Sequence[str]
    size: int
    rows: Callable[[dict[str, int]], Iterator[NumberedCells]]
    unit: str = "row"
    header_place: str = "the header"


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(1000)
def column_of(name: str) -> str | None:
    """Return the key of COLUMNS that a name stands for, or None if such a column is not read."""
    if re.fullmatch(r"(s|state)\s*['′]", name.strip().lower()):
        return "next_state"
    return _NAMES.get(_bare(name))


def _columns_of(names: Sequence[str]) -> list[str | None]:
    """Return the column of each name. RLlib's `eps_id` gives way to the user's own episode."""
    columns = [*map(column_of, names)]
    if columns.count("episode") < 2:
        return columns
    return [None if _bare(name) == "epsid" else x for name, x in zip(names, columns)]


def positions_of(names: Sequence[str]) -> dict[str, int]:
    """Return where each column is among the names. The state and the action must be there."""
    positions: dict[str, int] = {}
    for k, column in enumerate(_columns_of(names)):
        if column and positions.setdefault(column, k) != k:
            raise InputError(
                f"{brief_repr(names[positions[column]])} and {brief_repr(names[k])} both name the "
                f"{column}; rename one"
            )
    if missing := [column for column in ("state", "action") if column not in positions]:
        raise InputError(
            f"no column names the {' or the '.join(missing)}; use names such as "
            "episode,state,action,reward,next_state"
        )
    return positions


def unread_of(names: Sequence[str]) -> list[str]:
    return [name.strip() for name, x in zip(names, _columns_of(names)) if name.strip() and not x]


@contextmanager
def listing_unread(kind: str, repairs: Repairs) -> Iterator[dict[str, None]]:
    """Collect the names that are not read, for a note and for any error, which they may explain."""
    unread: dict[str, None] = {}

    def note() -> str:
        return f"these {kind} are not read: {brief(', '.join(unread), 200)}"

    try:
        yield unread
    except InputError as error:
        if unread:
            error.cause += f" ({note()})"
        raise
    if unread:
        repairs.note(note())
