"""Immutability: results are cached, so a model must not change under them."""

from __future__ import annotations

from typing import Any


class Frozen:
    _frozen = False

    def _freeze(self) -> None:
        self._frozen = True

    def _arguments(self) -> tuple[Any, ...]:
        """What the constructor needs to build an equal object."""
        raise NotImplementedError

    def __setattr__(self, name: str, value: Any) -> None:
        if self._frozen:
            raise AttributeError(f"a {type(self).__name__} is immutable; build a new one")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments()
