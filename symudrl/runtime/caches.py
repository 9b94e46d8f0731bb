"""The cache for computed objects, which threads may share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar

from cachetools import LRUCache

from symudrl.runtime.precision import exclusively

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Cache(LRUCache[Key, Value]):
    """It keeps the values that were used last. Any method but `keep` needs `exclusively`."""

    @exclusively()
    def keep(self, key: Key, build: Callable[[], Value]) -> Value:
        """Return the value of this key, which is built and stored if there is none."""
        if key not in self:
            self[key] = build()
        return self[key]
