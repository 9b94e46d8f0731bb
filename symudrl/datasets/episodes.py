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
    Table,
    positions_of,
)
from symudrl.errors import InputError, SymudrlError, brief, brief_repr, place
from symudrl.models.task import Task

# It stands for the last state of an episode whose log stops at the last action.
UNRECORDED = object()
# Past the horizon, an episode is handed on in pieces of so many rows, to bound the memory.
ROWS_IN_A_PIECE = 10_000
_NO_LINE = -1


@dataclass(slots=True)
class Episode:
    """What is listed is as it was given. `horizon` and `goal` are its command, if that is known."""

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

    def command(self, horizon: object, goal: object, goals: Container[str]) -> None:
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


def table_episodes(table: Table, task: Task, only: str | None = None) -> Iterator[Episode]:
    """Yield the table's episodes. If it is an entry of a list, `only` names its one episode."""
    with place(table.header_place):
        positions = positions_of(table.names)
        if only is None and positions.keys().isdisjoint(EPISODE_MARKERS):
            raise InputError(
                "no column parts the episodes; add episode or done, or give a list of episodes"
            )
    return _Gatherer(table, positions, task, only).episodes()


class _Gatherer:
    """It gathers consecutive rows. Most cells repeat, so each is read once."""

    def __init__(
        self, table: Table, positions: dict[str, int], task: Task, only: str | None
    ) -> None:
        self._table, self._has, self._unit, self._task = table, positions, table.unit, task
        self._is_one_episode = only is not None
        marks_limits = not positions.keys().isdisjoint(["episode", "step", "truncated", "done"])
        self._hides_time_limits = not (marks_limits or self._is_one_episode)
        self._follows = lru_cache(100_000)(_follows)
        self._is_absent = lru_cache(1000)(is_absent)
        # These are the episode that is being gathered, and the ids of those before it.
        self._name, self._finished = only or "0", set[str]()
        # These lines hold its flag, its last state alone, and a header just above the next row.
        self._flag_line = self._state_line = self._header_line = _NO_LINE
        # These lines were the latest to end an episode with an action, and with a state alone.
        self._action_end_line = self._state_end_line = _NO_LINE
        # These lines were the latest to continue an episode with its id, and without.
        self._id_line = self._no_id_line = _NO_LINE

    def episodes(self) -> Iterator[Episode]:
        lacks_next, is_flagged = "next_state" not in self._has, lru_cache(1000)(self._is_flagged)
        most, skipped = self._task.horizon + ROWS_IN_A_PIECE, 0
        gathered: list[NumberedCells] = []
        # Most rows repeat the id above and flags that are not set, and need no closer look.
        id_above: object = ""
        not_terminated = not_truncated = not_done = id_above
        may_be_over = True
        for row in self._table.rows(self._has):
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
                self._header_line, may_be_over = _NO_LINE, self._flag_line != _NO_LINE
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
        if closing_line == _NO_LINE and ("next_state" in self._has or not is_absent(cells[ACTION])):
            closing_line = self._flag_line
        is_closed = closing_line != _NO_LINE
        if name not in (None, self._name) or (is_closed and "episode" not in self._has):
            if self._is_one_episode:
                raise self._error(
                    line, "a second episode begins; give each apart, or the table without a list"
                )
            return True
        if is_closed:
            raise self._goes_on(line, f"{self._unit} {closing_line} closed it")
        if self._header_line != _NO_LINE and not self._follows(above[1][STEP], cells[STEP]):
            raise self._goes_on(line, f"the header on line {self._header_line} began a new log")
        return False

    def _begin(self, line: int, name: str | None) -> None:
        self._name, self._flag_line, self._state_line = name or self._name, _NO_LINE, _NO_LINE
        if "episode" not in self._has:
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
        advice = "and no rows after its end" if "episode" in self._has else "in a column episode"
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
                is_set |= not ("episode" in self._has and is_absent(flag)) and truth(flag)
            except InputError as error:
                error.cause += f", in the column {brief(self._table.names[self._has[column]])}"
                if isinstance(flag, tuple):
                    error.cause += "; if each row is an episode, give a list of the rows"
                raise
        return is_set

    def _episode(self, rows: list[NumberedCells], skipped: int, is_whole: bool = True) -> Episode:
        lines, cells = zip(*rows)
        ids, steps, states, actions, rewards, entered, ends, _, _, horizons, goals = zip(*cells)
        if "episode" in self._has and len(rows) > 1:
            self._require_ids_alike(ids[1:], lines[1:])
        if "step" in self._has and len(rows) > 1:
            self._require_in_order(steps, lines)
        episode = Episode(self._name, [*states], [*actions], lines=lines, unit=self._unit)
        if "next_state" in self._has:
            episode.enter(entered)
        elif is_whole and self._has_last_action(lines[-1], actions[-1], rewards[-1]):
            episode.observations.append(UNRECORDED)
        else:
            episode.actions.pop()
        count = len(episode.actions)
        episode.rewards = [*rewards[:count]] if "reward" in self._has else None
        if "terminated" in self._has:
            episode.terminations = [*ends[:count]]
            # A last row that has a state alone may carry the flag of the step that entered it.
            if is_whole and 0 < count < len(rows) and self._is_flagged(ends[-1:]):
                episode.terminations[-1] = True
        episode.command(horizons[0], goals[0], self._task.goals.texts)
        episode.skipped = skipped
        # A last row with a state alone shows a time limit too.
        episode.may_be_several = self._hides_time_limits and self._state_line == _NO_LINE
        return episode

    def _has_last_action(self, line: int, action: object, reward: object) -> bool:
        """Tell whether a last row is a step, as in D4RL, or holds the last state alone."""
        has_action = not self._is_absent(action)
        if has_action and RLDS_LAST in self._table.names:
            raise self._error(line, RLDS_REFUSAL)
        if has_action:
            self._action_end_line = line
        else:
            self._state_end_line = line
        is_mixed = _NO_LINE not in (self._action_end_line, self._state_end_line)
        advice = "add the column next_state, or give each episode a last row with a state alone"
        # Without flags, or beside rows that have a state alone, the action may be mere padding.
        if is_mixed or (has_action and self._has.keys().isdisjoint(FLAGS)):
            raise self._error(
                self._action_end_line,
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
        """The rows that continue an episode must all repeat its id, or all leave it out."""
        for given in set(ids):
            if is_absent(given):
                self._no_id_line = lines[ids.index(given)]
            else:
                self._id_line = lines[ids.index(given)]
        if _NO_LINE not in (self._id_line, self._no_id_line):
            raise self._error(
                self._no_id_line,
                f"the episode id is missing, though {self._unit} {self._id_line} repeats one; "
                "write it on every row, or on first rows alone",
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
    return any(x + 1 in numbers(after) for x in numbers(before))
