"""The transition kernel λ(s' | s, a) of a finite Markov decision process."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from types import MappingProxyType
from typing import TypeVar

from symudrl.errors import InputError, brief, place
from symudrl.models.distributions import Distribution, Validator, names_in
from symudrl.models.labels import ByLabel, Label, Labels, distinct, text_of
from symudrl.models.reading import entries, members
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction

State = TypeVar("State")
Action = TypeVar("Action")
Transitions = dict[Label, dict[Label, dict[Label, RationalFunction]]]


class Frozen:
    """A model that cannot change once it is built, because results about it are cached."""

    _frozen = False

    def _freeze(self) -> None:
        self._frozen = True

    def _arguments(self) -> tuple[object, ...]:
        """What the constructor needs to build an equal object."""
        raise NotImplementedError

    def __setattr__(self, name: str, value: object) -> None:
        if self._frozen:
            raise AttributeError(f"a {type(self).__name__} is immutable; build a new one")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._arguments()


class MDP(Frozen):
    """A transition kernel: `transitions[state][action]` maps next states to probabilities.

    A state's actions are those that it lists; `actions` may give the order of them all.
    `terminal` states end the episode. They need no rows, and then absorb. `parameters` maps each
    name to its range. `frontier` lists terminal states that stand for a part which was not built.

    >>> MDP({"start": {"go": {"won": "1 - alpha", "lost": "alpha"}}}, terminal=["won", "lost"])
    <MDP: 3 states, 1 actions, alpha in [0, 1]>
    """

    def __init__(
        self,
        transitions: object,
        terminal: object = (),
        parameters: object = None,
        frontier: object = (),
        actions: object = None,
    ) -> None:
        with place("parameters"):
            validator = Validator(Box(parameters))
        with place("transitions"):
            tables = list(entries(transitions, "{ state = { action = { next = 1 } } }"))
            listed = Labels("state", (state for state, _ in tables))
            if not tables:
                raise InputError("at least one state needs transitions")
        with place("terminal"):
            self.terminal = Labels("state", members(terminal, '["left", "right"]'))
        self.states = Labels("state", [*listed, *(x for x in self.terminal if x not in listed)])
        with place("frontier"):
            cut = map(self.terminal.position, members(frontier, '["left"]'))
            self.frontier = Labels("state", map(self.terminal.__getitem__, cut))
        mentioned: list[object] = []
        for text, (_, table) in zip(listed.texts, tables):
            with place(f"transitions.{brief(text)}"):
                mentioned += (action for action, _ in entries(table, "{ action = { next = 1 } }"))
                if not table:
                    raise InputError("there is no action; a state without any must be terminal")
        with place("actions"):
            every = (
                distinct("action", mentioned)
                if actions is None
                else members(actions, '["left", "right"]')
            )
            self.actions = Labels("action", every)
        rows = [self._rows(text, x, validator) for text, (_, x) in zip(listed.texts, tables)]
        for state in range(len(listed), len(self.states)):
            rows.append((MappingProxyType({state: ONE}),) * len(self.actions))
        # The row of an action that a state lacks is empty.
        self.kernel: tuple[tuple[Distribution, ...], ...] = tuple(rows)
        self.available = tuple(tuple(a for a, row in enumerate(x) if row) for x in rows)
        self.parameters, self._listed = validator.box, len(listed)
        self._require_final()
        self._freeze()

    def _rows(self, state: str, table: object, validator: Validator) -> tuple[Distribution, ...]:
        where = f"transitions.{brief(state)}"
        with place(where):
            by_action = self.actions.by_position(table, "{ action = { next = 1 } }")
        rows: list[Distribution] = [MappingProxyType({})] * len(self.actions)
        for action, given in by_action.items():
            with place(f"{where}.{brief(self.actions.texts[action])}"):
                row = self.states.by_position(given, '{ next = "1/2", other = 0.5 }')
                checked = validator.distribution(row, lambda t: brief(self.states.texts[t]))
                rows[action] = MappingProxyType(checked)
        return tuple(rows)

    def _require_final(self) -> None:
        """A terminal state may move on, as a history does, but nothing may matter any more."""
        ends = set(map(self.states.position, self.terminal.texts))
        for state in sorted(ends):
            first, *others = filter(None, self.kernel[state])
            if not ends.issuperset(first) or any(row != first for row in others):
                raise InputError(
                    f"terminal: {brief(self.states.texts[state])!r} is terminal, so it may not "
                    "have transitions, except to terminal states and alike under every action"
                )

    @staticmethod
    def from_function(
        states: Iterable[State],
        actions: Iterable[Action],
        transition: Callable[[State, Action], object],
        terminal: Iterable[object] = (),
        parameters: Given = None,
    ) -> MDP:
        """Call `transition(state, action)` for every state that is not terminal.

        It returns a table of next states, or None if the state lacks the action.
        """
        every, choices = members(states, "[0, 1]"), members(actions, "[0, 1]")
        by_text = {text_of(state): state for state in every}
        ends = Labels("state", (by_text.get(text_of(x), x) for x in members(terminal, "[0, 1]")))
        moving, names = [x for x in every if x not in ends], Labels("action", choices)
        table = {
            label: {
                name: row
                for name, action in zip(names, choices)
                if (row := transition(state, action)) is not None
            }
            for label, state in zip(Labels("state", moving), moving)
        }
        return MDP(table, ends, parameters, actions=names)

    @property
    def transitions(self) -> Transitions:
        """A copy of the table from which an equal MDP is built."""
        states = self.states.objects

        def labelled(row: Distribution) -> ByLabel[RationalFunction]:
            return ByLabel(zip(map(states.__getitem__, row), row.values()))

        return ByLabel(
            (state, ByLabel((a, labelled(row)) for a, row in zip(self.actions, rows) if row))
            for state, rows in zip(states[: self._listed], self.kernel)
        )

    @cached_property
    def names(self) -> frozenset[str]:
        """The parameters that occur."""
        return names_in(row for rows in self.kernel for row in rows)

    @cached_property
    def has_own_actions(self) -> bool:
        """Whether some state lacks an action."""
        return any(len(actions) < len(self.actions) for actions in self.available)

    def actions_of(self, state: object) -> tuple[Label, ...]:
        """The actions that this state has."""
        return tuple(self.actions[a] for a in self.available[self.states.position(state)])

    @cached_property
    def successors(self) -> tuple[tuple[int, ...], ...]:
        """For each state, the states that some action may lead to."""
        return tuple(tuple(sorted({t for row in rows for t in row})) for rows in self.kernel)

    @cached_property
    def known_steps(self) -> tuple[float, ...]:
        """For each state, how many steps from it are certain not to leave the frontier."""
        sources: dict[int, list[int]] = {}
        for state, targets in enumerate(self.successors if self.frontier else ()):
            for target in targets:
                sources.setdefault(target, []).append(state)
        steps = [math.inf] * len(self.states)
        layer, distance = set(map(self.states.position, self.frontier.texts)), 0
        while layer:
            for state in layer:
                steps[state] = distance
            layer = {s for t in layer for s in sources.get(t, ()) if steps[s] == math.inf}
            distance += 1
        return tuple(steps)

    def with_rows(self, transitions: Mapping[Label, object], box: Box) -> MDP:
        """Another kernel on the same states."""
        return MDP(transitions, self.terminal, box, self.frontier, self.actions)

    def with_parameters(self, box: Box) -> MDP:
        """The same kernel on these ranges. It is validated again only if they are new."""
        if [*box.items()] == [*self.parameters.items()]:
            return self
        return self.with_rows(self.transitions, box)

    def substitute(self, values: Given = None, /, **named: object) -> MDP:
        """The MDP with these parameters fixed."""
        fixed = assignment(self.parameters, values, named)
        image = cache(lambda entry: entry.substitute(fixed))
        table = {
            state: {a: {t: image(p) for t, p in row.items()} for a, row in rows.items()}
            for state, rows in self.transitions.items()
        }
        return self.with_rows(table, self.parameters.without(fixed))

    def _arguments(self) -> tuple[object, ...]:
        return self.transitions, self.terminal, self.parameters, self.frontier, self.actions

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MDP):
            return False
        mine, theirs = (
            (x.states, x.actions, x.kernel, x.terminal, x.parameters) for x in (self, other)
        )
        return mine == theirs

    def __hash__(self) -> int:
        return hash((self.states.texts, self.actions.texts))

    def __repr__(self) -> str:
        box = f", {self.parameters}" if self.parameters else ""
        return f"<MDP: {len(self.states)} states, {len(self.actions)} actions{box}>"
