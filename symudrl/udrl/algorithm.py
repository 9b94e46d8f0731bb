"""An algorithm as data: its segments, its view, its rule, ε and its first policy.

The segments are the pieces of a trajectory that count as examples (Štrupl et al., section 2.3).
Beyond the paper, a buffer keeps a share of the earlier counts, long segments may count for less,
and under a schedule ε, the buffer and the rule's coefficients depend on the iterate's number.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain
from typing import Protocol

from flint import fmpq

from symudrl.errors import InputError, unknown
from symudrl.models.commands import Triple
from symudrl.models.distributions import Distribution
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.udrl.rules import ITERATE, Rule
from symudrl.udrl.schedules import Coefficients, Schedule
from symudrl.udrl.views import View, view_of


@dataclass(frozen=True)
class Segments:
    """A segment counts if `may_end` holds of the steps that are left after it.

    Unless `any_goal`, it must also end in the goal that was commanded.
    """

    name: str
    may_end: Callable[[int], bool]
    any_goal: bool

    def __reduce__(self) -> tuple[object, ...]:
        return segments_named, (self.name,)


SEGMENTS = {
    segments.name: segments
    for segments in [
        Segments("all", lambda left: True, any_goal=True),
        Segments("trailing", lambda left: left == 0, any_goal=True),
        Segments("diagonal", lambda left: left == 0, any_goal=False),
    ]
}


def segments_named(given: object) -> Segments:
    if (name := str(given).strip().lower()) not in SEGMENTS:
        raise unknown("kind of segments", name, SEGMENTS)
    return SEGMENTS[name]


class Recorded(Protocol):
    """The segments of recorded episodes, as the `algorithm` counts them."""

    @property
    def algorithm(self) -> Algorithm: ...

    @property
    def summary(self) -> str:
        """A short text that differs between different counts."""

    def means(self, commands: Sequence[Triple], every_end: bool = False) -> list[fmpq]:
        """Return each action's count per episode. With `every_end`, any goal matches."""


@dataclass(frozen=True, eq=False)
class Algorithm:
    """Everything that determines the iterates on a task.

    `buffer` is the share of the earlier counts that is kept. They start from the `recorded` counts
    if there are any, and else from 0. If `n` is the iterate's number, `schedule_ranges` holds the
    ranges of the parameters, on which each step is checked; otherwise it is None.
    """

    task: Task
    segments: Segments
    initial: Policy
    epsilon: RationalFunction = ZERO
    views: tuple[str, ...] = ()
    rule: Rule = field(default_factory=Rule)
    buffer: RationalFunction = ZERO
    length_discount: RationalFunction = ONE
    schedule_ranges: Box | None = None
    recorded: Recorded | None = None

    def __post_init__(self) -> None:
        """Commands that look alike must get one row, so the rule may use nothing that differs."""
        pooling = " with ".join(self.views)
        if not self.view.keeps_values and self.rule.uses_values:
            raise InputError(
                f"rule: value and action_value differ between the commands that {pooling} pools"
            )
        if self.views and self.rule.has_memory and not self.initial.is_uniform:
            self._require_pooled_start(pooling)

    def _require_pooled_start(self, pooling: str) -> None:
        first: dict[Hashable, tuple[Triple, Distribution]] = {}
        text = self.task.coordinates.text
        for command in filter(self.task.is_built, self.task.coordinates.triples()):
            row = self.initial.row(command)
            if (known := first.setdefault(self.view.of(command), (command, row)))[1] != row:
                raise InputError(
                    f"rule: it uses the policy, which differs between commands that "
                    f"{pooling} pools: π_0 tells {text(known[0])} from {text(command)}"
                )

    @cached_property
    def view(self) -> View:
        return view_of(self.task, self.views)

    @cached_property
    def schedule(self) -> Schedule | None:
        if (box := self.schedule_ranges) is None:
            return None
        return Schedule(Coefficients(self.rule, self.epsilon, self.buffer), box)

    @property
    def formulas(self) -> dict[str, RationalFunction | Rule]:
        """The options that may hold parameters, by their names as arguments of `Recursion`."""
        return {x: getattr(self, x) for x in ("epsilon", "rule", "buffer", "length_discount")}

    @cached_property
    def names(self) -> frozenset[str]:
        """The parameters on which iterates may depend."""
        names = self.task.names | self.initial.names
        names = names.union(*(x.names for x in self.formulas.values()))
        return names - {ITERATE} if self.schedule else names

    @property
    def has_buffer(self) -> bool:
        return not self.buffer.is_zero()

    @property
    def has_memory(self) -> bool:
        """Whether the next row at a command depends on its own past, and not on the flow alone."""
        return self.rule.has_memory or self.has_buffer

    @property
    def failed_premise(self) -> str | None:
        """What a theorem about eUDRL needs and this lacks, or None if this is the paper's eUDRL.

        Whatever rests on such a theorem must ask here, so that it refuses every further option.
        """
        premises = {
            "eUDRL's own update, and no other rule": self.rule.is_default,
            "a policy that sees the horizon": not self.view.horizon,
            "a policy that sees the reward so far": not self.views,
            "a fit to the last batch alone, with no buffer": not self.has_buffer,
            "every segment to count once, with no length discount": self.length_discount == ONE,
            "the same step at every n, with no schedule": not self.schedule,
        }
        return next((premise for premise, holds in premises.items() if not holds), None)

    @property
    def beyond_one_map(self) -> str | None:
        """The option by which the steps are not all one rational map from a policy to the next."""
        if self.schedule or self.rule.has_exp:
            return "a schedule" if self.schedule else "exp"
        return "a buffer" if self.has_buffer else None

    def coefficients(self, n: int | None = None) -> Coefficients:
        """Return the rule, ε and the buffer of the step that makes π_n, or of every step."""
        if self.schedule:
            return self.schedule.at(n)
        return Coefficients(self.rule, self.epsilon, self.buffer)

    @property
    def bits_lost(self) -> float:
        """The bits that one step may lose: a quotient of degree d multiplies errors by 2d."""
        return math.log2(2 * self.rule.degree(self.task.horizon))

    def settings(self) -> dict[str, str]:
        """Write all but the task and π_0 as text, without the options that are not used."""
        settings = {"segments": self.segments.name, "epsilon": str(self.epsilon)}
        settings |= dict.fromkeys(self.views, "yes")
        options = {
            "rule": not self.rule.is_default and self.rule,
            "buffer": self.has_buffer and self.buffer,
            "buffer-start": self.recorded and self.recorded.summary,
            "length-discount": self.length_discount != ONE and self.length_discount,
            # Without this, the same text would have a parameter n.
            "schedule": self.schedule and "yes",
        }
        return settings | {name: str(value) for name, value in options.items() if value}

    def is_same_as(self, other: Algorithm) -> bool:
        """Whether the two have the same iterates because they are built alike."""
        return self is other or (
            self.settings() == other.settings()
            and self.task == other.task
            and self.initial.rules() == other.initial.rules()
        )

    def inputs(self, elsewhere: bool = False, last: float = math.inf) -> set[RationalFunction]:
        """Return the inputs with parameters, up to π_last. Where one vanishes, a denominator may.

        `elsewhere` adds those that feed it only at commands that cannot occur.
        """
        task, elsewhere = self.task, elsewhere and self.rule.has_memory
        states = {state for states in task.layers.values() for state in states}
        kernel = (rows for k, rows in enumerate(task.mdp.kernel) if elsewhere or k in states)
        rows = [*chain.from_iterable(kernel)]
        if self.initial.names:
            commands = task.coordinates.triples() if elsewhere else task.occurring()
            rows += map(self.initial.row, commands)
        entries = {p for row in rows for p in row.values()} | {self.length_discount}
        entries |= {*task.starts.values(), *self.initial.excluded}
        entries |= self.schedule.inputs(last) if self.schedule else self.coefficients().functions
        return {p for p in entries if p.names}

    def __reduce__(self) -> tuple[object, ...]:
        return Algorithm, tuple(getattr(self, x.name) for x in fields(self))
