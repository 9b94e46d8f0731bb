"""The recursion under the names by which people know it (Štrupl et al., sections 2 and 3)."""

from __future__ import annotations

from typing import Unpack

from symudrl.models.task import Task, require_task
from symudrl.models.transforms import with_fixed_horizon, with_history
from symudrl.numbers.parsing import to_count
from symudrl.queries.recursion import Options, Recursion


def gcsl(task: Task, **options: Unpack[Options]) -> Recursion:
    """Goal-conditioned supervised learning: every episode has N steps, and all segments count.

    It gives a `Recursion`, and `options` are that class's.
    """
    return Recursion(with_fixed_horizon(task), "all", **options)


def odt(task: Task, context: object = 1, **options: Unpack[Options]) -> Recursion:
    """The online decision transformer: N steps, the last `context` states, trailing segments.

    It gives a `Recursion`, and `options` are that class's. `initial` is a policy on the task's own
    states.
    """
    seen = in_context(with_fixed_horizon(task), context, options.pop("initial", None))
    return Recursion(seen, "trailing", **options)


def rwr(task: Task, **options: Unpack[Options]) -> Recursion:
    """Reward-weighted regression: π_(n+1) is π_n · Q / V, from the diagonal segments.

    It gives a `Recursion`, and `options` are that class's.
    """
    return Recursion(task, "diagonal", **options)


def in_context(task: Task, context: object, initial: object) -> Task:
    if initial is not None:
        task = require_task(task).replace(initial=initial)
    return task if to_count(context, "the context", 1) == 1 else with_history(task, context)
