"""The tasks and the algorithm that a support lemma is about."""

from __future__ import annotations

from dataclasses import dataclass

from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.rules import Rule
from symudrl.udrl.segments import SEGMENTS


@dataclass(frozen=True)
class Setting:
    """`base` and `initial` are as for `Family`. `near` says that λ keeps the support of λ_0."""

    segments: str
    epsilon: RationalFunction
    rule: Rule
    views: tuple[str, ...]
    base: str
    near: bool
    initial: str

    def algorithm(
        self, task: Task, segments: str | None = None, initial: Policy | None = None
    ) -> Algorithm:
        """With `segments`, one that only serves for the counts of that space."""
        if segments:
            return Algorithm(task, SEGMENTS[segments], task.initial)
        parts = initial or task.initial, self.epsilon, self.views, self.rule
        return Algorithm(task, SEGMENTS[self.segments], *parts)

    @property
    def pools_initial(self) -> bool:
        """A rule with memory refuses a π_0 that tells pooled commands apart."""
        return bool(self.views) and self.rule.has_memory

    @property
    def epsilons(self) -> str:
        """Those for which the supports are the same."""
        is_inside = not self.epsilon.is_zero() and self.epsilon != ONE
        return "0 < ε < 1" if is_inside else f"ε = {self.epsilon}"
