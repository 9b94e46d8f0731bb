"""One recursion's orbits, kept for each number system that has been used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from symudrl.numbers.box import Box
from symudrl.udrl.algorithm import Algorithm

MOST_ORBITS = 16

Kept = TypeVar("Kept")
Key = tuple[Any, ...]


class Engine:
    def __init__(self, algorithm: Algorithm, box: Box) -> None:
        self.algorithm, self.box = algorithm, box
        self.names = algorithm.names
        self.kept: dict[Key, Any] = {}

    def keep(self, key: Key, build: Callable[[], Kept]) -> Kept:
        """What was built for this key, unless it is among the least recently used."""
        found = self.kept.pop(key, None) or build()
        self.kept = dict([*self.kept.items()][1 - MOST_ORBITS :]) | {key: found}
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        # FLINT's types do not pickle, and orbits can be computed again.
        return Engine, (self.algorithm, self.box)
