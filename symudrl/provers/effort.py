"""How much more than usual a run of claims asks for, as `--effort` sets it."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from contextvars import ContextVar

from symudrl.runtime.budget import checked_budget, meter, metered

effort: ContextVar[float] = ContextVar("effort", default=1)


def doublings() -> int:
    """How many times `--effort` doubles the usual effort, for a claim that picks its own sizes.

    >>> doublings()
    0
    """
    return int(math.log2(max(1, effort.get())))


def metered_by_effort(budget: float | None, most: float = 1e9) -> AbstractContextManager[None]:
    """A larger shape is of no use without the budget for it. An effort above `most` adds none."""
    allowed = meter().budget if budget is None else checked_budget(budget)
    return metered(allowed * max(1, min(effort.get(), most)) ** 2)
