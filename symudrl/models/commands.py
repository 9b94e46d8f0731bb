"""Commands (state, horizon, goal): their coordinates, and which of them can occur."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from symudrl.errors import InputError, brief, brief_repr
from symudrl.models.labels import ByLabel, Label, Labels, Value, text_of
from symudrl.numbers.parsing import to_count
from symudrl.runtime.budget import require_within

MOST_COMMANDS = 2_000_000

# A command by position: (state, horizon, goal).
Triple = tuple[int, int, int]
# Commands that share (horizon, goal) form a layer, which steps into (horizon - 1, goal).
Layer = tuple[int, int]
Layers = dict[Layer, tuple[int, ...]]


class Command(NamedTuple):
    """What the policy is told: from `state`, be at `goal` after `horizon` steps."""

    state: Label
    horizon: int
    goal: Label


class ByCommand(ByLabel[Value]):
    """The same for keys (state, horizon, goal)."""

    @staticmethod
    def _text(key: object) -> object:
        return tuple(map(text_of, three(key)))


@dataclass(frozen=True)
class Coordinates:
    """Translates between the labels that users write and positions."""

    states: Labels
    horizon: int
    goals: Labels
    actions: Labels
    # Each state's actions, unless every state has all of them.
    available: tuple[tuple[int, ...], ...] | None = None

    def actions_at(self, state: int) -> Sequence[int]:
        return self.available[state] if self.available else range(len(self.actions))

    def require_action(self, state: int, action: int) -> None:
        if action not in self.actions_at(state):
            own = ", ".join(self.actions.texts[a] for a in self.actions_at(state))
            raise InputError(
                f"the state {brief(self.states.texts[state])} lacks the action "
                f"{brief(self.actions.texts[action])}; it has {brief(own)}"
            )

    def position(self, axis: str, value: object) -> int:
        if axis != "horizon":
            return self._labels(axis).position(value)
        horizon = to_count(value, "the horizon", 1)
        if horizon > self.horizon:
            raise InputError(f"the horizon {horizon} exceeds the task's horizon, {self.horizon}")
        return horizon

    def label(self, axis: str, position: int) -> Label:
        return position if axis == "horizon" else self._labels(axis)[position]

    def text_of(self, axis: str, position: int) -> str:
        return str(position) if axis == "horizon" else self._labels(axis).texts[position]

    def positions(self, axis: str) -> range:
        return range(1, self.horizon + 1) if axis == "horizon" else range(len(self._labels(axis)))

    def _labels(self, axis: str) -> Labels:
        return {"state": self.states, "goal": self.goals, "action": self.actions}[axis]

    def triple(self, command: object) -> Triple:
        state, horizon, goal = map(self.position, Command._fields, three(command))
        return state, horizon, goal

    def command(self, triple: Triple) -> Command:
        state, horizon, goal = triple
        return Command(self.states[state], horizon, self.goals[goal])

    def text(self, triple: Triple) -> str:
        texts = map(self.text_of, Command._fields, triple)
        return "state {}, horizon {}, goal {}".format(*map(brief, texts))

    def triples(self) -> Iterator[Triple]:
        require_within(len(self.states) * self.horizon * len(self.goals), MOST_COMMANDS, "commands")
        states, horizons, goals = map(self.positions, Command._fields)
        return product(states, horizons, goals)


def three(command: object) -> Sequence[object]:
    if not isinstance(command, tuple | list) or len(command) != 3:
        raise InputError(f"expected (state, horizon, goal), not {brief_repr(command)}")
    return command


def layers_of(triples: Iterable[Triple]) -> Layers:
    groups: dict[Layer, set[int]] = {}
    for state, horizon, goal in triples:
        groups.setdefault((horizon, goal), set()).add(state)
    return {layer: tuple(sorted(states)) for layer, states in groups.items()}


def triples_of(layers: Mapping[Layer, Iterable[int]]) -> Iterator[Triple]:
    return ((state, *layer) for layer, states in layers.items() for state in states)


def reachable(starts: Iterable[Triple], successors: Callable[[int], Iterable[int]]) -> Layers:
    """The commands that some policy reaches, by goal and then by falling horizon."""
    given = layers_of(starts)
    longest: dict[int, int] = {}
    for horizon, goal in given:
        longest[goal] = max(horizon, longest.get(goal, 0))
    require_within(sum(longest.values()), MOST_COMMANDS / 10, "pairs of a horizon and a goal")
    layers: Layers = {}
    below: dict[tuple[int, ...], tuple[int, ...]] = {(): ()}
    count = 0
    for goal in sorted(longest):
        states: tuple[int, ...] = ()
        for horizon in range(longest[goal], 0, -1):
            if states not in below:
                below[states] = tuple(sorted({t for state in states for t in successors(state)}))
            states = below[states]
            if (horizon, goal) in given:
                states = tuple(sorted({*states, *given[horizon, goal]}))
            layers[horizon, goal] = states
            count += len(states)
            require_within(count, MOST_COMMANDS, "or more reachable commands")
    return layers
