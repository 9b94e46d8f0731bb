"""The cost guard. Work is counted from the sizes of numbers, never from a clock, so a request
is refused or answered alike on every machine. Only z3 also has a limit on time, in `solver`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from flint import fmpz

from symudrl.errors import InputError, TooLarge, Undecided, brief

# A unit of work is roughly a nanosecond of arithmetic on long numbers.
WORK = 1e10
LONGEST_NUMBER_BITS = 2**28
SHORT_BITS = 4096
# No machine can tell a larger budget from this one, and its multiples are finite floats.
LARGEST_BUDGET = 1e30

RAISE_IT = "raise the budget (tenfold: --budget 10, or `with symudrl.budget(10):`)"
ALTERNATIVES = (
    "`enclose` gives certified digits and `limit` (with digits, if need be) gives one-sided "
    f"limits without this growth; or {RAISE_IT}"
)


class Exhausted(Undecided):
    """The work that a whole proof may take is spent, so no other method is tried."""


@dataclass
class Meter:
    """The work of one request, or of a job that has its own limit.

    `budget` multiplies every default limit. `charge` also refuses once `spent` passes `ceiling`.
    """

    budget: float
    spent: float = 0
    ceiling: float = math.inf

    @property
    def remaining(self) -> float:
        return WORK * self.budget - self.spent

    @staticmethod
    def allowing(work: float) -> Meter:
        """Make a separate meter for a job that may take this much work, times the budget."""
        return Meter(work / WORK * meter().budget)

    def spend(self, work: float) -> None:
        self.spent += work
        if self.remaining < 0:
            raise Exhausted(f"the work allowed is spent; {RAISE_IT}")

    @contextmanager
    def part(self, least: float = 0) -> Iterator[None]:
        """Run a part of the job as a request of its own, and count its work here.

        `least` stands for the work on short numbers, which `charge` does not see.
        """
        self.spend(least)
        with metered():
            try:
                yield
            finally:
                self.spent += min(meter().spent, WORK * meter().budget)


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


def meter() -> Meter:
    """The meter of the running request; outside one, each operation is judged alone."""
    return _meter.get() or Meter(1)


def checked_budget(budget: float) -> float:
    if isinstance(budget, bool) or not isinstance(budget, int | float) or not budget > 0:
        shown = fmpz(budget) if type(budget) is int else repr(budget)
        raise InputError(f"the budget must be a positive number, not {brief(shown)}")
    return min(budget, LARGEST_BUDGET)


@contextmanager
def metered(budget: float | None = None) -> Iterator[None]:
    """Count the work inside as one request, with the enclosing budget unless one is given."""
    token = _meter.set(Meter(meter().budget if budget is None else checked_budget(budget)))
    try:
        yield
    finally:
        _meter.reset(token)


def budget(factor: float) -> AbstractContextManager[None]:
    """Within this context, every limit on size and work is `factor` times its default."""
    return metered(checked_budget(factor))


def charge(work: float, bits: float = 0) -> None:
    """Account for work that is about to make numbers of `bits` bits, or refuse it."""
    running = meter()
    running.spent += work
    too_long = bits > LONGEST_NUMBER_BITS * running.budget
    if too_long or running.remaining < 0 or running.spent > running.ceiling:
        reached = f" (one has reached {bits:,.0f} bits)" if bits else ""
        raise TooLarge(f"the exact numbers grow too long{reached}. {ALTERNATIVES}")


def charge_fractions(operations: int, bits: int) -> None:
    """Fractions pay for a gcd at every operation."""
    if bits > SHORT_BITS:
        words = bits / 64
        charge(operations * 12 * words * min(math.sqrt(words), 400), bits)


def charge_polynomials(operations: float, bits: int) -> None:
    """Products of polynomials are quasi-linear in the bits of the result."""
    if bits > SHORT_BITS:
        words = bits / 64
        charge(operations * 4 * words * math.log2(words), bits)


def require_within(amount: float, default: float, what: str) -> None:
    """Refuse a job whose size is known beforehand."""
    limit = default * meter().budget
    if amount > limit:
        size = f"{amount:,.0f}" if amount < 1e18 else "more than 10^18"
        raise TooLarge(f"this needs {size} {what}, and the limit is {limit:,.0f}; {RAISE_IT}")


Watcher = Callable[[str, float, float], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call watcher(activity, done, total) as long work advances."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_progress(activity: str, done: float, total: float) -> None:
    if watcher := _watcher.get():
        watcher(activity, done, total)
