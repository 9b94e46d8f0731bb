"""Evenly spaced rationals, for sweeps and plots."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import overload

from flint import fmpq

from symudrl.errors import InputError
from symudrl.numbers.floats import as_decimal
from symudrl.numbers.parsing import to_count, to_rational

SIGNIFICANT = 6


class Steps(Sequence[fmpq]):
    """`count` rationals from `low` to `high`, made as they are needed.

    With `log`, they are evenly spaced in the logarithm, and cut to six digits.
    """

    def __init__(self, low: object, high: object, count: object, log: bool = False) -> None:
        self._low, self._high = (to_rational(as_decimal(end)) for end in (low, high))
        self._log = log
        self._count = to_count(count, "the number of points", 2)
        if not self._low < self._high or (log and self._low <= 0):
            raise InputError(f"the steps need {'0 < ' if log else ''}low < high")

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> fmpq: ...
    @overload
    def __getitem__(self, index: slice) -> list[fmpq]: ...
    def __getitem__(self, index: int | slice) -> fmpq | list[fmpq]:
        if isinstance(k := range(self._count)[index], range):
            return [self[j] for j in k]
        share = fmpq(k, self._count - 1)
        if not self._log or share in (0, 1):
            return self._low + (self._high - self._low) * share
        low, high = (math.log10(int(x.p)) - math.log10(int(x.q)) for x in (self._low, self._high))
        exponent, rest = divmod(round(low + (high - low) * float(share), 12), 1)
        digits = round(10 ** (rest + SIGNIFICANT - 1))
        point = digits * fmpq(10) ** (int(exponent) - SIGNIFICANT + 1)
        return min(max(point, self._low), self._high)

    def __repr__(self) -> str:
        return f"Steps({self._low}, {self._high}, {self._count}{', log=True' if self._log else ''})"
