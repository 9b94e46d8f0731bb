"""Refuse a table that marks no time limits, if one may have begun a new episode.

Where `terminated` alone parts the episodes, one that a time limit stopped runs on into the next. A
limit can have struck only just before a step that is in a start state. So a limit of k steps "fits"
if every episode is in a start state at the steps k, 2k, and so on. Two cases are suspect:

- a limit at the horizon fits, and an episode outlasts it;
- the last episode stops unfinished at a multiple of a limit that fits and is outlasted.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from symudrl.datasets.cells import truth
from symudrl.datasets.episodes import Episode
from symudrl.datasets.moves import Moves, Step
from symudrl.errors import InputError

_ADVICE = "add the column episode, or truncated"


class UnmarkedLimits:
    """It watches the steps of a table go by, and judges the table when all have been seen."""

    def __init__(self, moves: Moves, longest: int) -> None:
        starts = {moves.observed[state] for state, _, _ in moves.task.starts}
        self._is_start = lru_cache(100_000)(lambda given: moves.name(given) in starts)
        self._longest = longest
        # This is the place of the first step that a limit at the horizon would precede.
        self._past_horizon, self._horizon_fits = "", True
        # For each step number, this tells whether some episode is in no start state there.
        self._is_elsewhere = bytearray()
        self._last_length = 0
        self._last_flag: object = True

    def watched(self, episode: Episode, horizon: int) -> Iterator[tuple[int, Step]]:
        """Yield the episode's steps, and note which of them are in a start state."""
        state, is_elsewhere = episode.start, self._is_elsewhere
        for number, (line, step) in enumerate(episode.steps):
            yield line, step
            if number == len(is_elsewhere):
                is_elsewhere.append(False)
            is_elsewhere[number] = is_elsewhere[number] or not self._is_start(state)
            if number >= horizon and (number - horizon) % self._longest == 0:
                self._past_horizon = self._past_horizon or episode.place(number, line)
                self._horizon_fits &= self._is_start(state)
            state, self._last_flag, self._last_length = step[1], step[3], number + 1

    def require_none(self) -> None:
        if self._past_horizon and self._horizon_fits:
            raise InputError(
                f"{self._past_horizon}: the episode may go on past the horizon here, or a time "
                f"limit may have begun another; {_ADVICE}"
            )
        if truth(self._last_flag):
            return
        for limit in range(min(self._last_length, len(self._is_elsewhere) - 1), 0, -1):
            if self._last_length % limit == 0 and not any(self._is_elsewhere[limit::limit]):
                raise InputError(
                    f"the last episode does not end, and a time limit of {limit:,} steps fits the "
                    f"table as well as longer episodes do; {_ADVICE}"
                )
