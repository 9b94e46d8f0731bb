"""Episodes as they were given, and how the rows of any table are gathered into them."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from symudrl.datasets.cells import is_absent, numbers, truth
from symudrl.datasets.tables import (
    ACTION,
    DONE,
    EPISODE,
    EPISODE_MARKERS,
    FLAGS,
    RLDS_LAST,
    RLDS_REFUSAL,
    STEP,
    TERMINATED,
    TRUNCATED,
    NumberedCells,
    StepTable,
    positions_of,
)
from symudrl.errors import InputError, SymudrlError, brief, brief_repr, place
from symudrl.models.task import Task

# It stands for the last state of an episode whose log stops at the last action.
UNRECORDED = object()
# Past the horizon, an episode is handed on in pieces of so many rows, to bound the memory.
ROWS_IN_A_PIECE = 10_000


@dataclass(slots=True)
class Episode:
    """An episode with its values as they were given, and its `horizon` and `goal` if it has any."""

    name: object
    observations: list[object]
    actions: list[object]
    rewards: list[object] | None = None
    terminations: list[object] | None = None
    horizon: object = None
    goal: object = None
    # From a table: the number of each step's line or row.
    lines: Sequence[int] = ()
    unit: str = "line"
    # The states that are spelled anew at the start of a step.
    respelled: Sequence[tuple[int, object]] = ()
    # A very long episode comes in pieces, and so many steps precede this one.
    skipped: int = 0
    # Nothing in its table would show where a time limit began another episode.
    may_be_several: bool = False
    # The other episodes that the same arrays could mean.
    other_readings: Sequence[Episode] = ()

    def place(self, step: int) -> str:
        line = f" ({self.unit} {self.lines[min(step, len(self.lines) - 1)]})" if self.lines else ""
        return f"episode {brief(self.name)}, step {self.skipped + step}{line}"

    def set_command(self, horizon: object, goal: object, goals: Container[str]) -> None:
        """Set what is given of the command. A goal such as "none" counts if it is among `goals`."""
        if horizon is not None and not is_absent(horizon):
            self.horizon = horizon
        if goal is not None and (text := str(goal).strip()):
            self.goal = goal if not is_absent(text) or text in goals else None

    def enter(self, next_states: Sequence[object]) -> None:
        """Take the state that each step enters, and keep the observations that differ from it."""
        starts = self.observations
        self.observations = [*starts[:1], *next_states]
        if self.observations[-1] == "":
            self.observations[-1] = starts[-1] if len(starts) > len(next_states) else UNRECORDED
        if starts != self.observations[: len(starts)]:
            pairs = enumerate(zip(starts, self.observations))
            self.respelled = [(k, start) for k, (start, entered) in pairs if start != entered]


def table_episodes(table: StepTable, task: Task, only: str | None = None) -> Iterator[Episode]:
    """Yield the table's episodes. If it is an entry of a list, `only` names its one episode."""
    with place(table.header_place):
        positions = positions_of(table.names)
        if only is None and positions.keys().isdisjoint(EPISODE_MARKERS):
            raise InputError(
                "no column parts the episodes; add episode or done, or give a list of episodes"
            )
    return _Gatherer(table, positions, task, only).episodes()


class _Gatherer:
    """It gathers consecutive rows into episodes, and refuses a table that may be parted otherwise.

    An episode ends where its id changes. Without ids, it ends at a flag or at a row that has a
    state and no action.
    """

    def __init__(
        self, table: StepTable, positions: dict[str, int], task: Task, only: str | None
    ) -> None:
        self._table, self._columns, self._unit, self._task = table, positions, table.unit, task
        self._has_ids, self._is_one_episode = "episode" in positions, only is not None
        marks_limits = not positions.keys().isdisjoint(["episode", "step", "truncated", "done"])
        self._hides_time_limits = not (marks_limits or self._is_one_episode)
        # Most cells repeat, so each is read once.
        self._follows = lru_cache(100_000)(_follows)
        self._is_absent = lru_cache(1000)(is_absent)
        # These are the episode that is being gathered, and the ids of those before it.
        self._name, self._finished = only or "0", set[str]()
        # These lines hold its flag, its last state alone, and a header just above the next row.
        self._flag_line: int | None = None
        self._state_line: int | None = None
        self._header_line: int | None = None
        # The latest line to end an episode with an action (True), and with a state alone (False).
        self._last_lines: dict[bool, int] = {}
        # The latest line to continue an episode with its id (True), and without it (False).
        self._id_lines: dict[bool, int] = {}

    def episodes(self) -> Iterator[Episode]:
        lacks_next = "next_state" not in self._columns
        is_flagged = lru_cache(1000)(self._is_flagged)
        most, skipped = self._task.horizon + ROWS_IN_A_PIECE, 0
        gathered: list[NumberedCells] = []
        # Most rows repeat the id above and flags that are not set, and need no closer look.
        id_above: object = ""
        not_terminated = not_truncated = not_done = id_above
        may_be_over = True
        for row in self._table.rows(self._columns):
            line, cells = row
            if not cells:
                self._header_line, may_be_over = line, True
                continue
            if may_be_over or cells[EPISODE] != id_above:
                id_above = cells[EPISODE]
                name = None if is_absent(id_above) else str(id_above).strip()
                if not gathered:
                    self._begin(line, name)
                elif self._is_new_episode(row, name, gathered[-1]):
                    yield self._episode(gathered, skipped)
                    gathered, skipped = [], 0
                    self._begin(line, name or str(int(self._name) + 1))
                self._header_line, may_be_over = None, self._flag_line is not None
            if len(gathered) == most:
                yield self._episode(gathered, skipped, is_whole=False)
                gathered, skipped = gathered[-1:], skipped + most - 1
            gathered.append(row)
            if (
                cells[TERMINATED] != not_terminated
                or cells[TRUNCATED] != not_truncated
                or cells[DONE] != not_done
            ):
                flags = cells[TERMINATED : DONE + 1]
                try:
                    if is_flagged(flags):
                        self._flag_line, may_be_over = line, True
                    else:
                        not_terminated, not_truncated, not_done = flags
                except SymudrlError as error:
                    error.places.insert(0, f"{self._unit} {line}")
                    raise
            if lacks_next and self._is_absent(cells[ACTION]):
                self._state_line, may_be_over = line, True
        if gathered:
            yield self._episode(gathered, skipped)

    def _is_new_episode(self, row: NumberedCells, name: str | None, above: NumberedCells) -> bool:
        """Tell whether the row begins an episode, and refuse it if it cannot continue one."""
        line, cells = row
        closing_line = self._state_line
        # Only the row of the last state may follow a flag.
        if closing_line is None and ("next_state" in self._columns or not is_absent(cells[ACTION])):
            closing_line = self._flag_line
        is_closed = closing_line is not None
        if name not in (None, self._name) or (is_closed and not self._has_ids):
            if self._is_one_episode:
                raise self._error(
                    line, "a second episode begins; give each apart, or the table without a list"
                )
            return True
        if is_closed:
            raise self._goes_on(line, f"{self._unit} {closing_line} closed it")
        if self._header_line is not None and not self._follows(above[1][STEP], cells[STEP]):
            raise self._goes_on(line, f"the header on line {self._header_line} began a new log")
        return False

    def _begin(self, line: int, name: str | None) -> None:
        self._name, self._flag_line, self._state_line = name or self._name, None, None
        if not self._has_ids:
            return
        if name is None:
            raise self._error(line, "the first row has no episode id; give each episode one")
        if name in self._finished:
            raise self._error(
                line,
                f"episode {brief(name)} is taken up again; sort the rows by episode, and then by "
                "step",
            )
        self._finished.add(name)

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._unit} {line}: {cause}")

    def _goes_on(self, line: int, why: str) -> InputError:
        advice = "and no rows after its end" if self._has_ids else "in a column episode"
        return self._error(
            line,
            f"episode {brief(self._name)} goes on after {why}; give each episode its own id, "
            f"{advice}",
        )

    def _is_flagged(self, flags: tuple[object, ...]) -> bool:
        """Tell whether any flag is set. They come in the order of FLAGS."""
        is_set = False
        for column, flag in zip(FLAGS, flags):
            try:
                is_set |= not (self._has_ids and is_absent(flag)) and truth(flag)
            except InputError as error:
                error.cause += f", in the column {brief(self._table.names[self._columns[column]])}"
                if isinstance(flag, tuple):
                    error.cause += "; if each row is an episode, give a list of the rows"
                raise
        return is_set

    def _episode(self, rows: list[NumberedCells], skipped: int, is_whole: bool = True) -> Episode:
        lines, cells = zip(*rows)
        ids, steps, states, actions, rewards, entered, ends, _, _, horizons, goals = zip(*cells)
        if self._has_ids and len(rows) > 1:
            self._require_ids_alike(ids[1:], lines[1:])
        if "step" in self._columns and len(rows) > 1:
            self._require_in_order(steps, lines)
        episode = Episode(self._name, [*states], [*actions], lines=lines, unit=self._unit)
        if "next_state" in self._columns:
            episode.enter(entered)
        elif is_whole and self._has_last_action(lines[-1], actions[-1], rewards[-1]):
            episode.observations.append(UNRECORDED)
        else:
            episode.actions.pop()
        count = len(episode.actions)
        episode.rewards = [*rewards[:count]] if "reward" in self._columns else None
        if "terminated" in self._columns:
            episode.terminations = [*ends[:count]]
            # A last row that has a state alone may carry the flag of the step that entered it.
            if is_whole and 0 < count < len(rows) and self._is_flagged(ends[-1:]):
                episode.terminations[-1] = True
        episode.set_command(horizons[0], goals[0], self._task.goals.texts)
        episode.skipped = skipped
        # A last row with a state alone shows a time limit too.
        episode.may_be_several = self._hides_time_limits and self._state_line is None
        return episode

    def _has_last_action(self, line: int, action: object, reward: object) -> bool:
        """Tell whether a last row is a step, as in D4RL, or holds the last state alone."""
        has_action = not self._is_absent(action)
        if has_action and RLDS_LAST in self._table.names:
            raise self._error(line, RLDS_REFUSAL)
        self._last_lines[has_action] = line
        advice = "add the column next_state, or give each episode a last row with a state alone"
        # Without flags, or beside rows that have a state alone, the action may be mere padding.
        if len(self._last_lines) == 2 or (has_action and self._columns.keys().isdisjoint(FLAGS)):
            raise self._error(
                self._last_lines[True],
                f"an episode ends with an action, so its last state is unknown; {advice}",
            )
        if not has_action and str(action).strip() in self._task.actions.texts:
            cause = f"{brief_repr(action)} may be an action, or stand for none"
            raise self._error(line, f"{cause}; {advice}")
        if not has_action and any(numbers(reward)):
            raise InputError(
                f"{self._unit} {line} has a reward and no action; a reward belongs on the row of "
                "the action that earns it"
            )
        return has_action

    def _require_ids_alike(self, ids: Sequence[object], lines: Sequence[int]) -> None:
        """Require the rows that continue an episode all to repeat its id, or all to omit it."""
        for given in set(ids):
            self._id_lines[not is_absent(given)] = lines[ids.index(given)]
        if len(self._id_lines) == 2:
            raise self._error(
                self._id_lines[False],
                f"the episode id is missing, though {self._unit} {self._id_lines[True]} repeats "
                "one; write it on every row, or on first rows alone",
            )

    def _require_in_order(self, steps: Sequence[object], lines: Sequence[int]) -> None:
        for k, pair in enumerate(pairwise(steps), 1):
            if not self._follows(*pair):
                raise self._error(
                    lines[k],
                    f"step {brief_repr(steps[k])} follows step {brief_repr(steps[k - 1])}; sort "
                    "the rows by episode and then by step, and leave none out",
                )


def _follows(before: object, after: object) -> bool:
    """Tell whether the second step number can be read as the first plus 1."""
    return any(x + 1 in numbers(after) for x in numbers(before))
