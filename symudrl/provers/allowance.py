"""The budget of a proof that has many parts, each of which is metered by itself."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from symudrl.errors import Undecided
from symudrl.runtime.budget import RAISE_IT, WORK, meter, metered

# A proof may take as much work as so many ordinary requests.
REQUESTS = 3


class Exhausted(Undecided):
    """No other method is tried after this."""


class Allowance:
    def __init__(self) -> None:
        self._left = REQUESTS * WORK * meter().budget

    def spend(self, work: float) -> None:
        self._left -= work
        if self._left < 0:
            raise Exhausted(f"the work allowed is spent; {RAISE_IT}")

    @contextmanager
    def part(self, least: float) -> Iterator[None]:
        """`least` stands for the work on short numbers, which the meter does not see."""
        self.spend(least)
        with metered():
            try:
                yield
            finally:
                self._left -= min(meter().spent, WORK * meter().budget)
