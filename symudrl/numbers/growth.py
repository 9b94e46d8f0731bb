"""Refuse a job early, when the meter's readings for its first parts show that it cannot finish."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from symudrl.errors import TooLarge
from symudrl.runtime.budget import ALTERNATIVES, meter

# No step is cut short before this much work, as small steps say little about growth.
GRACE = 1e9
# Parts of a job differ, so its forecast must exceed what is left by this factor.
MARGIN = 2
# An exact orbit gets this many steps to reach a fixed point before its length counts.
STEPS_TO_SETTLE = 16

Item = TypeVar("Item")


@contextmanager
def as_share(share: float) -> Iterator[None]:
    """Cap the work inside, which is known to be at most this share of what must still be done."""
    running = meter()
    start, ceiling = running.spent, running.ceiling
    running.ceiling = min(
        ceiling, start + max(MARGIN * share * running.remaining, GRACE * running.budget)
    )
    try:
        yield
    finally:
        running.ceiling = ceiling


def paced(items: Sequence[Item]) -> Iterable[Item]:
    """Yield the parts of one job, and refuse it once those done show that it cannot finish."""
    return items if len(items) < 8 else _paced(items)


def _paced(items: Sequence[Item]) -> Iterator[Item]:
    running = meter()
    start, remaining = running.spent, running.remaining
    for done, item in enumerate(items):
        spent = running.spent - start
        if spent > GRACE * running.budget / 2 and spent * len(items) > MARGIN * remaining * done:
            raise _beyond_reach("one part of a step", spent * len(items) / (remaining * done))
        yield item


def lengthening(items: Iterable[Item], sizes: Sequence[int]) -> Iterator[Item]:
    """Yield parts whose numbers get longer from each to the next, as along an episode.

    The job is refused once the rest cannot finish even at the last part's cost for its size.
    """
    running, left = meter(), sum(sizes)
    for item, size in zip(items, sizes):
        start = running.spent
        yield item
        spent, left = running.spent - start, left - size
        if spent > GRACE * running.budget / 10 and spent * left > size * running.remaining > 0:
            raise _beyond_reach("the rest of an episode", spent * left / (size * running.remaining))


def _beyond_reach(job: str, times: float) -> TooLarge:
    return TooLarge(
        f"the exact numbers explode: {job} would take about {times:,.1f} times the work "
        f"that is left. {ALTERNATIVES}"
    )


@contextmanager
def next_iteration(works: list[float], number: int, left: int) -> Iterator[None]:
    """Run one iteration, unless it grows too fast for `left` of them, itself included, to finish.

    `works` holds what the meter read for each earlier iteration, and this one's is appended.
    """
    running = meter()
    start, remaining = running.spent, running.remaining
    before, last = [0.0, 0.0, *works][-2:]
    if before > GRACE / 1000 and last > GRACE / 10 and last * last / before > remaining:
        raise _exploding(number, f"would take about {last / before:,.0f} times")
    if len(works) > STEPS_TO_SETTLE and min(before, last) * left > MARGIN * remaining > 0:
        raise _beyond_reach(f"{left:,} more steps", last * left / remaining)
    if last and math.isfinite(remaining):
        # A step that grows by more than this, with all later ones growing alike, cannot fit.
        fits = last * (remaining / last) ** (1 / left) if remaining > 0 else 0
        running.ceiling = start + max(fits, 2 * last, GRACE * running.budget)
    elif left > 2:
        running.ceiling = start + remaining / left + GRACE * running.budget
    try:
        yield
    except TooLarge:
        if not last or running.spent - start < 2 * last:
            raise
        growth = (running.spent - start) / last
        raise _exploding(number, f"takes over {growth:,.0f} times") from None
    finally:
        running.ceiling = math.inf
    works.append(running.spent - start)


def _exploding(number: int, how: str) -> TooLarge:
    return TooLarge(
        f"the exact numbers explode: iteration {number} {how} the work of iteration "
        f"{number - 1}. {ALTERNATIVES}"
    )
