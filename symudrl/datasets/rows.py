"""Gather the rows of a table into episodes, one at a time. Every kind of table is read here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from symudrl.datasets.columns import FLAGS, PARTING, Row, Table, positions_of
from symudrl.datasets.episodes import UNRECORDED, Episode
from symudrl.datasets.spellings import numbers, truth
from symudrl.errors import InputError, SymudrlError, brief, brief_repr, place
from symudrl.models.task import Task

# Past the horizon, an episode is handed on in pieces of so many rows, to bound the memory.
ROWS_IN_A_PIECE = 10_000
_ABSENT = ("", "na", "n/a", "nan", "none", "null", "-")


def table_episodes(table: Table, task: Task) -> Iterator[Episode]:
    with place(table.header_place):
        positions = positions_of(table.names)
        if positions.keys().isdisjoint(PARTING):
            raise InputError(
                "no column parts the episodes; add episode or done, or give a list of episodes"
            )
    return _Episodes(positions, table.unit, task).of(table.rows(positions))


class _Episodes:
    """Gathers consecutive rows. Most cells repeat, so each is read once."""

    def __init__(self, columns: Iterable[str], unit: str, task: Task) -> None:
        self._has, self._unit, self._task = set(columns), unit, task
        self._hides_time_limits = self._has.isdisjoint(["episode", "step", "truncated", "done"])
        self._follows = lru_cache(100_000)(_follows)
        self._is_absent = lru_cache(1000)(_is_absent)
        # Without next states: the last line so far that ended an episode with an action, and the
        # last that ended one with a state alone.
        self._ends_with_action: dict[bool, int] = {}

    def of(self, rows: Iterable[Row]) -> Iterator[Episode]:
        has_names, has_next = "episode" in self._has, "next_state" in self._has
        most, is_flagged = self._task.horizon + ROWS_IN_A_PIECE, lru_cache(1000)(self._is_flagged)
        gathered: list[Row] = []
        name, finished, skipped = "0", set[str](), 0
        # How the name was last spelled, and the three flags when none was set. Most rows repeat it.
        spelled: object = ""
        ended = cut = done = spelled
        # The lines of the episode's flag, of its state alone, and of a header just above this row.
        flag: int | None = None
        alone = header = flag
        is_marked = False
        for row in rows:
            line, cells = row
            if not cells:
                header, is_marked = line, True
                continue
            if is_marked or cells[0] != spelled:
                # A name may be written on an episode's first row alone.
                new = str(spelled := cells[0]).strip() or name
                # Only the row of the last state may follow a flag.
                closed = flag if alone is None and (has_next or not _is_absent(cells[3])) else alone
                if gathered and (new != name or (closed is not None and not has_names)):
                    yield self._episode(name, gathered, skipped)
                    gathered, skipped, flag, alone = [], 0, None, None
                    if has_names:
                        finished.add(name)
                    else:
                        new = str(int(name) + 1)
                    if new in finished:
                        raise self._error(
                            line,
                            f"episode {brief(new)} is taken up again; sort the rows by episode, "
                            "and then by step",
                        )
                elif closed is not None:
                    raise self._goes_on(line, name, f"{self._unit} {closed} closed it")
                elif header and gathered and not self._follows(gathered[-1][1][1], cells[1]):
                    raise self._goes_on(line, name, f"the header on line {header} began a new log")
                name, header, is_marked = new, None, flag is not None
            if len(gathered) == most:
                yield self._episode(name, gathered, skipped, is_whole=False)
                gathered, skipped = gathered[-1:], skipped + most - 1
            gathered.append(row)
            if cells[6] != ended or cells[7] != cut or cells[8] != done:
                try:
                    if is_flagged(cells[6:9]):
                        flag, is_marked = line, True
                    else:
                        ended, cut, done = cells[6:9]
                except SymudrlError as error:
                    error.places.insert(0, f"{self._unit} {line}")
                    raise
            if not has_next and self._is_absent(cells[3]):
                alone, is_marked = line, True
        if gathered:
            yield self._episode(name, gathered, skipped)

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._unit} {line}: {cause}")

    def _goes_on(self, line: int, name: str, why: str) -> InputError:
        advice = "and no rows after its end" if "episode" in self._has else "in a column episode"
        return self._error(
            line,
            f"episode {brief(name)} goes on after {why}; give each episode its own id, {advice}",
        )

    def _is_flagged(self, flags: tuple[object, ...]) -> bool:
        may_lack = "episode" in self._has
        return any(truth(x) for x in flags if not (may_lack and _is_absent(x)))

    def _episode(self, name: str, rows: list[Row], skipped: int, is_whole: bool = True) -> Episode:
        lines, cells = zip(*rows)
        _, steps, states, actions, rewards, entered, ends, _, _, horizons, goals = zip(*cells)
        if "step" in self._has and len(rows) > 1:
            self._require_in_order(steps, lines)
        episode = Episode(name, [*states], [*actions], lines=lines, unit=self._unit)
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
        episode.horizon = horizons[0] if str(horizons[0]).strip() else None
        episode.goal = goals[0] if str(goals[0]).strip() else None
        episode.skipped, episode.may_be_several = skipped, self._hides_time_limits
        return episode

    def _has_last_action(self, line: int, action: object, reward: object) -> bool:
        """Tell whether a last row is a step, as in D4RL, or holds the last state alone."""
        has_action = not self._is_absent(action)
        self._ends_with_action[has_action] = line
        advice = "add the column next_state, or give each episode a last row with a state alone"
        # Without flags, or beside rows that have a state alone, the action may be mere padding.
        if len(self._ends_with_action) > 1 or (has_action and self._has.isdisjoint(FLAGS)):
            raise self._error(
                self._ends_with_action[True],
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


def _is_absent(cell: object) -> bool:
    return str(cell).strip().lower() in _ABSENT
