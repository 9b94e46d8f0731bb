"""An episode as it was given, before it is checked against a task."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from symudrl.datasets.spellings import is_absent
from symudrl.errors import brief

# It stands for the last state of an episode whose log stops at the last action.
UNRECORDED = object()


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
