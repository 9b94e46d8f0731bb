"""Initial policies that look random and are the same on every machine."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from symudrl.models.task import Task, require_task


def random_policy(task: Task, seed: Any) -> Callable[[Any, int, Any], list[Fraction]]:
    """A positive π_0: each action of each command gets a weight from 1 to 16."""
    actions = len(require_task(task).actions)

    def policy(state: Any, horizon: int, goal: Any) -> list[Fraction]:
        drawn = hashlib.shake_128(f"{seed}\n{state}\n{horizon}\n{goal}".encode()).digest(actions)
        weights = [1 + byte % 16 for byte in drawn]
        return [Fraction(weight, sum(weights)) for weight in weights]

    return policy
