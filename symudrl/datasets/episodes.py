"""Part the rows of a table into episodes, and check that each row follows the one above it.

An episode ends where its id changes. Without ids, it ends at a flag, or at a row that holds a state
and no action. A step enters the next state of its row, or else the state of the row below:

    state  action  done          episode 0 starts in a, and has the steps
    a      go      no               go, to b
    b      go      yes              go, to a state that is not recorded
    a      stay    yes           episode 1 starts in a, and has one step

A table that could be parted in another way is refused. Rows are read as the steps are asked for, so
an episode of any length takes no memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

from symudrl.datasets.cells import is_absent, numbers, truth
from symudrl.datasets.moves import UNRECORDED, Moves, Step
from symudrl.datasets.tables import FLAGS, Row, StepTable
from symudrl.errors import InputError, brief, brief_repr

# It stands for the action of a row that holds an episode's last state alone.
NO_ACTION = object()
# RLDS has this field, and gives the last state of each episode an action that was never taken.
RLDS_LAST = "is_last"
_LAST_STATE_ADVICE = "add the column next_state, or give each episode a last row with a state alone"
# Most cells repeat, so each is read once.
_is_absent, _is_true = lru_cache(1000)(is_absent), lru_cache(1000)(truth)


@dataclass(slots=True)
class Episode:
    """An episode with its values as they were given."""

    name: object
    start: object
    horizon: object
    goal: object
    has_rewards: bool
    # Each step comes with its line. All must be read before the table's next episode is.
    steps: Iterable[tuple[int, Step]] = ()
    # An episode of a table begins on this "line" or "row".
    unit: str = ""
    line: int = 0
    # Nothing in its table would show where a time limit began another episode.
    may_be_several: bool = False
    # These are the other episodes that the same arrays could mean.
    other_readings: Sequence[Episode] = ()

    def place(self, step: int, line: int) -> str:
        row = f" ({self.unit} {line})" if self.unit else ""
        return f"episode {brief(self.name)}, step {step}{row}"


@lru_cache(100_000, typed=True)
def require_next_number(before: object, after: object) -> None:
    """Require a step's number to be that of the step before it, plus 1."""
    if not any(x + 1 in numbers(after) for x in numbers(before)):
        raise InputError(
            f"step {brief_repr(after)} follows step {brief_repr(before)}; sort the rows by episode "
            "and then by step, and leave none out"
        )


def _id_of(row: Row) -> str | None:
    return None if is_absent(row.episode) else str(row.episode).strip()


class EpisodeReader:
    """It yields a table's episodes. A table in a list holds only one, which is named `entry`."""

    def __init__(self, table: StepTable, moves: Moves, entry: object = None) -> None:
        self._table, self._names, self._moves, self._entry = table, table.names, moves, entry
        self._has_ids, self._has_next = "episode" in table.names, "next_state" in table.names
        self._has_numbers = "step" in table.names
        self._has_flags = not table.names.keys().isdisjoint(FLAGS)
        self._may_omit_flags = self._has_ids and not table.is_from_lists
        # These are the id of the episode that is being read, and the ids so far.
        self._id, self._ids = "", set[str]()
        # Flags that are all unset, and an id. A row that repeats them needs no second look.
        self._unset: tuple[object, ...] = ("", "", "")
        self._continuing_id: object = None if self._has_ids else ""
        # A line that ends an episode with an action (True), and one with a state alone (False).
        self._last_lines: dict[bool, int] = {}
        # A line that continues an episode with its id (True), and one without it (False).
        self._id_lines: dict[bool, int] = {}

    def __iter__(self) -> Iterator[Episode]:
        rows, is_listed = self._table.rows, self._entry is not None
        if not self._has_next and not self._table.is_from_lists:
            rows = map(self._with_action_or_none, rows)
        hides_limits = self._names.keys().isdisjoint(["episode", "step", "truncated", "done"])
        unit = "" if self._table.is_from_lists else self._table.unit
        pairs = pairwise(chain(rows, [None]))
        for number, (first, second) in enumerate(pairs):
            assert first is not None
            self._id = self._new_id(first) if self._has_ids else str(number)
            name = self._entry if is_listed else self._id
            episode = Episode(name, first.state, first.horizon, first.goal, "reward" in self._names)
            episode.unit, episode.line = unit, first.line
            episode.may_be_several = hides_limits and not is_listed
            episode.steps = self._steps(episode, chain([(first, second)], pairs))
            yield episode

    def _steps(
        self, episode: Episode, pairs: Iterable[tuple[Row | None, Row | None]]
    ) -> Iterator[tuple[int, Step]]:
        """Yield the steps of one episode, given each row with the one below it."""
        has_next, has_flags, has_returns = self._has_next, self._has_flags, self._moves.task.returns
        for number, (row, below) in enumerate(pairs):
            assert row is not None
            flag = None
            if has_flags and (flags := (row.terminated, row.truncated, row.done)) != self._unset:
                flag = self._closing_flag(row.line, flags)
            if below is None or not self._continues(row, flag, below):
                self._require_clear_end(row)
                if row.action is NO_ACTION:
                    episode.may_be_several = False
                else:
                    yield row.line, self._last_step(row, None)
                return
            if below.action is NO_ACTION:
                step = self._last_step(row, below)
            else:
                entered = row.next_state if has_next else below.state
                step = row.action, entered, row.reward if has_returns else None, row.terminated
            yield row.line, step
            if has_next and step[1] != below.state:
                self._require_same_state(step[1], below, episode, number + 1)

    def _refusal(self, line: int, cause: str) -> InputError:
        entry = "" if self._entry is None else f"episode {brief(self._entry)}: "
        return InputError(f"{entry}{self._table.unit} {line}: {cause}")

    def _continues(self, row: Row, flag: str | None, below: Row) -> bool:
        """Tell whether the row below is of the same episode. If so, it must be the next step."""
        if below.episode != row.episode and _id_of(below) not in (None, self._id):
            if self._entry is None:
                return False
            cause = "a second episode begins; give each apart, or the table without a list"
            raise self._refusal(below.line, cause)
        # Only the row of the last state may follow a flag.
        if row.action is NO_ACTION or (flag and below.action is not NO_ACTION):
            if self._entry is None and not self._has_ids:
                return False
            how = brief(self._names[flag]) if flag else "a state alone"
            raise self._goes_on(below, f"{self._table.unit} {row.line} closed it with {how}")
        if below.episode != self._continuing_id:
            self._require_ids_alike(below)
        if self._has_numbers:
            try:
                require_next_number(row.step, below.step)
            except InputError as error:
                raise self._refusal(below.line, error.cause) from None
        elif below.header_line:
            raise self._goes_on(below, f"the header on line {below.header_line} began a new log")
        return True

    def _goes_on(self, row: Row, why: str) -> InputError:
        if self._entry is not None:
            cause = f"it goes on after {why}; give each episode apart, with no steps after its end"
            return self._refusal(row.line, cause)
        advice = "and no rows after its end" if self._has_ids else "in a column episode"
        cause = f"episode {brief(self._id)} goes on after {why}; give each episode its own id"
        return self._refusal(row.line, f"{cause}, {advice}")

    def _new_id(self, first: Row) -> str:
        if (name := _id_of(first)) is None:
            cause = "the first row has no episode id; give each episode one"
            raise self._refusal(first.line, cause)
        if name in self._ids:
            advice = "sort the rows by episode, and then by step"
            raise self._refusal(first.line, f"episode {brief(name)} is taken up again; {advice}")
        self._ids.add(name)
        return name

    def _require_ids_alike(self, row: Row) -> None:
        """Require the rows that continue an episode all to repeat its id, or all to omit it."""
        self._continuing_id = row.episode
        self._id_lines[not is_absent(row.episode)] = row.line
        if len(self._id_lines) == 2:
            raise self._refusal(
                self._id_lines[False],
                f"the episode id is missing, though {self._table.unit} {self._id_lines[True]} "
                "repeats one; write it on every row, or on first rows alone",
            )

    def _require_same_state(self, entered: object, row: Row, episode: Episode, number: int) -> None:
        """Require a step to start where the one before it ended, however the two are spelled."""
        try:
            if self._moves.name(row.state) != (name := self._moves.name(entered)):
                raise InputError(
                    f"the step starts in {brief(row.state)}, but the one before it entered "
                    f"{brief(name)}; is a row missing, or does an episode end there?"
                )
        except InputError as error:
            error.places.insert(0, episode.place(number, row.line))
            raise

    def _closing_flag(self, line: int, flags: tuple[object, ...]) -> str | None:
        """Return the first of FLAGS that is set, or None. Beside ids, a flag may be absent."""
        first = None
        for column, flag in zip(FLAGS, flags):
            try:
                is_omitted = flag is None or (self._may_omit_flags and _is_absent(flag))
                if not is_omitted and _is_true(flag):
                    first = first or column
            except InputError as error:
                cause = f"{error.cause}, in the column {brief(self._names[column])}"
                if isinstance(flag, tuple):
                    cause += "; if each row is an episode, give a list of the rows"
                raise self._refusal(line, cause) from None
        if first is None:
            self._unset = flags
        return first

    def _with_action_or_none(self, row: Row) -> Row:
        """Put NO_ACTION in a row that holds a state alone."""
        if not _is_absent(row.action):
            return row
        if self._moves.actions.may_name(row.action):
            cause = f"{brief_repr(row.action)} may be an action, or stand for none"
            raise self._refusal(row.line, f"{cause}; {_LAST_STATE_ADVICE}")
        if any(numbers(row.reward)):
            advice = "a reward belongs on the row of the action that earns it"
            raise self._refusal(row.line, f"there is a reward and no action; {advice}")
        return row._replace(action=NO_ACTION)

    def _require_clear_end(self, last: Row) -> None:
        """Refuse a last action without a next state, if it may be padding and not a step."""
        has_action = last.action is not NO_ACTION
        if has_action and last.next_state == "" and RLDS_LAST in self._table.header:
            raise self._refusal(
                last.line,
                f"{RLDS_LAST} suggests RLDS, whose last action is a dummy; leave out the last "
                f"action and reward, or rename {RLDS_LAST} if that action was taken",
            )
        if self._has_next:
            return
        self._last_lines[has_action] = last.line
        if len(self._last_lines) == 2 or (has_action and not self._has_flags):
            cause = "an episode ends with an action, so its last state is unknown"
            raise self._refusal(self._last_lines[True], f"{cause}; {_LAST_STATE_ADVICE}")

    def _last_step(self, row: Row, final: Row | None) -> Step:
        """Return an episode's last step. A `final` row may hold its next state, and its flag."""
        entered = row.next_state
        if entered == "":
            entered = final.state if final else UNRECORDED
        terminated = row.terminated if "terminated" in self._names else UNRECORDED
        if final and final.terminated != "" and self._closing_flag(final.line, (final.terminated,)):
            terminated = True
        return row.action, entered, row.reward if self._moves.task.returns else None, terminated
