"""A table with a row for each step: what its columns are called, whatever holds it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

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
FLAGS = ("terminated", "truncated", "done")
PARTING = ("episode", *FLAGS)
_NAMES = {name: column for column, names in COLUMNS.items() for name in names.split()}

# A row's number, and its cells in the order of COLUMNS. A cell that is missing is "", and a header
# that is repeated has no cells.
Row = tuple[int, tuple[object, ...]]


@dataclass(frozen=True)
class Table:
    """`rows` reads up to `size` rows, given each column's position. Messages call one a `unit`."""

    names: Sequence[str]
    size: int
    rows: Callable[[dict[str, int]], Iterator[Row]]
    unit: str = "row"
    header_place: str = "the header"


def column_of(name: str) -> str | None:
    """Return the key of COLUMNS that a name stands for, or None if such a column is not read."""
    if re.fullmatch(r"(s|state)\s*['′]", name := name.strip().lower()):
        return "next_state"
    return _NAMES.get(re.sub(r"[\W_]", "", name))


def positions_of(names: Sequence[str]) -> dict[str, int]:
    """Return where each column is among the names. The state and the action must be there."""
    positions: dict[str, int] = {}
    for k, column in enumerate(map(column_of, names)):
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


@contextmanager
def listing_unread(names: Sequence[str], repairs: Repairs) -> Iterator[None]:
    """List the columns that are not read in a note, and in any error, which they may explain."""
    unread = [name.strip() for name in names if name.strip() and not column_of(name)]
    note = f"these columns are not read: {brief(', '.join(unread), 200)}"
    if unread:
        repairs.note(note)
    try:
        yield
    except InputError as error:
        if unread:
            error.cause += f" ({note})"
        raise
