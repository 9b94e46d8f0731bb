"""The transition kernel λ(s' | s, a) of a finite Markov decision process."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

from symudrl.errors import InputError, brief, place
from symudrl.models.distributions import Distribution, Validator, names_in, substituted
from symudrl.models.frozen import Frozen
from symudrl.models.labels import Labels, entries, members, text_of
from symudrl.numbers.assignments import assignment
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE


class MDP(Frozen):
    """`transitions[state][action]` is a table from next states to probabilities.

    `terminal` states are absorbing and have no rows. `parameters` maps each name to its range.
    """

    def __init__(
        self,
        transitions: Mapping[Any, Mapping[Any, Mapping[Any, Any]]],
        terminal: Iterable[Any] = (),
        parameters: Mapping[Any, Any] | None = None,
    ) -> None:
        with place("parameters"):
            validator = Validator(Box(parameters))
        with place("transitions"):
            tables = list(entries(transitions, "{ state = { action = { next = 1 } } }"))
            moving = Labels("state", (state for state, _ in tables))
            if not tables:
                raise InputError("at least one state needs transitions")
        with place("terminal"):
            self.terminal = Labels("state", members(terminal, '["left", "right"]'))
            if both := sorted({*self.terminal} & {*moving}):
                raise InputError(f"{brief(both[0])!r} is terminal, so it may not have transitions")
        self.states = Labels("state", [*moving, *self.terminal])
        with place(f"transitions.{brief(moving[0])}"):
            first = entries(tables[0][1], "{ action = { next = 1 } }")
            self.actions = Labels("action", (action for action, _ in first))
            if not self.actions:
                raise InputError("there is no action")
        rows = [self._rows(text_of(state), table, validator) for state, table in tables]
        for state in range(len(moving), len(self.states)):
            rows.append((MappingProxyType({state: ONE}),) * len(self.actions))
        self.kernel: tuple[tuple[Distribution, ...], ...] = tuple(rows)
        self.parameters = validator.box
        self._freeze()

    def _rows(self, state: str, table: Any, validator: Validator) -> tuple[Distribution, ...]:
        where = f"transitions.{brief(state)}"
        with place(where):
            by_action = self.actions.for_each(table, "{ action = { next = 1 } }")
        rows = []
        for action, given in zip(self.actions, by_action):
            with place(f"{where}.{brief(action)}"):
                row = self.states.by_position(given, '{ next = "1/2", other = 0.5 }')
                checked = validator.distribution(row, lambda t: brief(self.states[t]))
                rows.append(MappingProxyType(checked))
        return tuple(rows)

    @staticmethod
    def from_function(
        states: Iterable[Any],
        actions: Iterable[Any],
        transition: Callable[[Any, Any], Mapping[Any, Any]],
        terminal: Iterable[Any] = (),
        parameters: Mapping[Any, Any] | None = None,
    ) -> MDP:
        """Call `transition(state, action)` for every state that is not terminal."""
        actions, terminal = members(actions, "[0, 1]"), members(terminal, "[0, 1]")
        ends = set(map(text_of, terminal))
        moving = [state for state in members(states, "[0, 1]") if text_of(state) not in ends]
        names = Labels("action", actions)
        table = {
            label: {name: transition(state, action) for name, action in zip(names, actions)}
            for label, state in zip(Labels("state", moving), moving)
        }
        return MDP(table, terminal, parameters)

    @property
    def transitions(self) -> dict[str, dict[str, dict[str, Any]]]:
        """A copy of the table from which an equal MDP is built."""
        moving = self.states[: len(self.states) - len(self.terminal)]
        return {
            state: {
                action: {self.states[t]: p for t, p in row.items()}
                for action, row in zip(self.actions, rows)
            }
            for state, rows in zip(moving, self.kernel)
        }

    @cached_property
    def names(self) -> frozenset[str]:
        """The parameters that occur."""
        return names_in(row for rows in self.kernel for row in rows)

    @cached_property
    def successors(self) -> tuple[tuple[int, ...], ...]:
        """For each state, the states that some action may lead to."""
        return tuple(tuple(sorted({t for row in rows for t in row})) for rows in self.kernel)

    def with_parameters(self, box: Box) -> MDP:
        """The same kernel on these ranges. It is validated again only if they are new."""
        if [*box.items()] == [*self.parameters.items()]:
            return self
        return MDP(self.transitions, self.terminal, box)

    def substitute(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> MDP:
        """The MDP with these parameters fixed."""
        fixed = assignment(self.parameters, values, named)
        table = {
            state: {action: substituted(row, fixed) for action, row in rows.items()}
            for state, rows in self.transitions.items()
        }
        return MDP(table, self.terminal, self.parameters.without(fixed))

    def _arguments(self) -> tuple[Any, ...]:
        return self.transitions, self.terminal, self.parameters

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MDP) and (self.states, self.actions, *self._arguments()) == (
            other.states, other.actions, *other._arguments()
        )  # fmt: skip

    def __hash__(self) -> int:
        return hash((self.states, self.actions))

    def __repr__(self) -> str:
        box = f", {self.parameters}" if self.parameters else ""
        return f"<MDP: {len(self.states)} states, {len(self.actions)} actions{box}>"
