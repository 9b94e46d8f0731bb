"""All that has been computed of one algorithm, for each number system that has been used."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from symudrl.numbers.box import Box
from symudrl.runtime.caches import Cache
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.plans import Plans

MOST_ORBITS = 16

Kept = TypeVar("Kept")
# The bits of precision, or 0, and then whatever tells one computation from another.
Key = tuple[int, Hashable]


class Iterates:
    def __init__(self, algorithm: Algorithm, box: Box) -> None:
        self.algorithm, self.box = algorithm, box
        self.names, self.plans = algorithm.names, Plans(algorithm)
        self.kept: Cache[Key, object] = Cache(MOST_ORBITS)

    def keep(self, key: Key, build: Callable[[], Kept]) -> Kept:
        """What was built for this key, unless it is among the least recently used."""
        return cast(Kept, self.kept.keep(key, build))

    def __reduce__(self) -> tuple[object, ...]:
        # FLINT's types do not pickle, and orbits can be computed again.
        return Iterates, (self.algorithm, self.box)
