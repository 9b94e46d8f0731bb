"""How far a verdict reaches, as data and in words, and how `--effort` extends that."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from symudrl.errors import InputError, brief_repr
from symudrl.numbers.parsing import to_count
from symudrl.runtime.budget import checked_budget, meter, metered
from symudrl.runtime.plurals import counted

# How much more than usual a run of claims asks for.
effort: ContextVar[float] = ContextVar("effort", default=1)


def doublings() -> int:
    """How many times `--effort` doubles the usual effort, for a claim that picks its own sizes.

    >>> doublings()
    0
    """
    return int(math.log2(max(1, effort.get())))


def metered_by_effort(budget: float | None, most: float = 1e9) -> AbstractContextManager[None]:
    """Multiply the budget by min(effort, most)², since a larger shape needs more work."""
    allowed = meter().budget if budget is None else checked_budget(budget)
    return metered(allowed * max(1, min(effort.get(), most)) ** 2)


# More parameters than this are counted, if they have the same range.
MOST_NAMED = 6


class Shape(NamedTuple):
    """The largest sizes that a bounded proof covers. A size of 0 stands for no limit.

    `horizon` is N. `observations` and `depth` are the sizes of an instrumental state.

    >>> print(Shape(states=4, actions=3, horizon=3))
    4 states, 3 actions, N = 3
    """

    states: int = 0
    actions: int = 0
    horizon: int = 0
    goals: int = 0
    observations: int = 0
    depth: int = 0

    def __str__(self) -> str:
        phrases = [
            counted(self.states, "state"),
            counted(self.actions, "action"),
            f"N = {self.horizon}",
            counted(self.goals, "goal"),
            counted(self.observations, "observation"),
            f"depth {self.depth}",
        ]
        return ", ".join(phrase for size, phrase in zip(self, phrases) if size)


def common_shape(shapes: Iterable[Shape]) -> Shape:
    """Return the largest shape that lies within each of these."""
    return Shape(*(min(filter(None, sizes), default=0) for sizes in zip(*shapes)))


def shape_for_effort(given: object) -> Shape:
    """Read (states, actions, N). Each doubling of the effort adds a state, a step or an action."""
    if isinstance(given, Shape) and not any(given[3:]):
        given = given[:3]
    if not isinstance(given, tuple | list) or len(given) != 3:
        raise InputError(f"shape is (states, actions, N), not {brief_repr(given)}")
    names, more = ("states", "actions", "N"), doublings()
    states, actions, horizon = (to_count(k, f"shape: {x}", 1) for k, x in zip(given, names))
    return Shape(states + (more + 2) // 3, actions + more // 3, horizon + (more + 1) // 3)


@dataclass(frozen=True)
class Scope:
    """Where a statement was shown to hold.

    `ranges` has the interval of each free parameter, and `values` the value of each other one.
    `premises` narrow those points. A bounded proof has a `shape`, and a search has `instances`.
    """

    ranges: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)
    premises: tuple[str, ...] = ()
    shape: Shape | None = None
    instances: int = 0

    def __str__(self) -> str:
        parts = []
        if self.shape:
            parts.append(f"up to {self.shape}")
        if self.instances:
            parts.append(f"on {counted(self.instances, 'seeded instance')}")
        if self.ranges:
            parts.append(self._ranges_text())
        if self.values:
            listed = ", ".join(f"{name} = {value}" for name, value in self.values.items())
            parts.append(f"{'with' if self.ranges or self.premises else 'at'} {listed}")
        if self.premises:
            parts.append(f"given {' and '.join(self.premises)}")
        return ", ".join(parts)

    def _ranges_text(self) -> str:
        names_in: dict[str, list[str]] = defaultdict(list)
        for name, interval in self.ranges.items():
            names_in[interval].append(name)
        if len(names_in) == 1 and len(self.ranges) > MOST_NAMED:
            return f"for all {len(self.ranges)} parameters in {next(iter(names_in))}"
        groups = (f"{', '.join(names)} in {interval}" for interval, names in names_in.items())
        return f"for every {' and '.join(groups)}"
