"""A formula on one task, choice by choice, given the bits of its atoms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from symudrl.models.commands import Triple
from symudrl.provers.support_lemmas.formulas import (
    Atom,
    Every,
    Formula,
    Horizon,
    Inclusion,
    Kernel,
    LeadingTo,
    Not,
    SomeAction,
)
from symudrl.solver.gates import FALSE, TRUE, Bit, Gates

Choice = tuple[Triple, int]


class Reading(ABC):
    """A bit means nothing at a choice that the task does not have."""

    def __init__(self, states: int, horizon: int, goals: int, actions: int) -> None:
        self.gates, self.states, self.actions = Gates(), range(states), range(actions)
        self.horizons, self.goals = range(1, horizon + 1), range(goals)
        self._tables: dict[Formula, dict[Choice, Bit]] = {}

    @abstractmethod
    def has(self, command: Triple, action: int) -> Bit: ...

    @abstractmethod
    def moves(self, kernel: Kernel, state: int, action: int, target: int) -> Bit: ...

    @abstractmethod
    def atom(self, atom: Atom) -> dict[Choice, Bit]: ...

    def choices(self) -> Iterator[Choice]:
        return product(product(self.states, self.horizons, self.goals), self.actions)

    def table(self, formula: Formula) -> dict[Choice, Bit]:
        if formula not in self._tables:
            self._tables[formula] = self._table(formula)
        return self._tables[formula]

    def _table(self, formula: Formula) -> dict[Choice, Bit]:
        every, some = self.gates.every, self.gates.some
        match formula:
            case Atom():
                return self.atom(formula)
            case Horizon(horizon):
                return {x: TRUE if x[0][1] == horizon else FALSE for x in self.choices()}
            case Every(operands):
                tables = [*map(self.table, operands)]
                return {x: every(table[x] for table in tables) for x in self.choices()}
            case Not(operand):
                return {x: -bit for x, bit in self.table(operand).items()}
            case SomeAction(operand):
                members = self.members(operand)
                return {x: some(members[x[0], a] for a in self.actions) for x in self.choices()}
            case LeadingTo(operand, kernel):
                ahead = self.table(SomeAction(operand))
                return {
                    ((s, h, g), a): some(
                        every([self.moves(kernel, s, a, t), ahead[(t, h - 1, g), 0]])
                        for t in self.states
                        if h > 1
                    )
                    for (s, h, g), a in self.choices()
                }

    def members(self, formula: Formula) -> dict[Choice, Bit]:
        """False at the choices that the task does not have."""
        table = self.table(formula)
        return {x: self.gates.every([has, table[x]]) for x, has in self._present.items()}

    @cached_property
    def _present(self) -> dict[Choice, Bit]:
        return {x: self.has(*x) for x in self.choices()}

    def holds(self, inclusion: Inclusion) -> Bit:
        return -self.gates.some(self.members(inclusion.failures).values())
