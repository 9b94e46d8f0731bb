"""Commands (state, horizon, goal): their coordinates, which can occur, and the first ones, μ̄."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeVar

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place
from symudrl.models.distributions import Validator, collected
from symudrl.models.labels import ByLabel, Label, Labels, Value, text_of
from symudrl.models.reading import fields, members
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_count
from symudrl.runtime.budget import require_within

MOST_COMMANDS = 2_000_000

# A command by position: (state, horizon, goal).
Triple = tuple[int, int, int]
# Commands that share (horizon, goal) form a layer, which steps into (horizon - 1, goal).
Layer = tuple[int, int]
Layers = dict[Layer, tuple[int, ...]]
Node = TypeVar("Node", bound=Hashable)

# The task's own horizon, and every horizon up to it with an equal share.
FULL, EVERY = "N", "all"

Issued = Mapping[tuple[int, int | str, int], RationalFunction]
Written = tuple[str, int | str, str]


class Command(NamedTuple):
    """What the policy is told: from `state`, be at `goal` after `horizon` steps."""

    state: Label
    horizon: int
    goal: Label


class ByCommand(ByLabel[Value]):
    """A dictionary whose keys (state, horizon, goal) are also found by their texts."""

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
            available = ", ".join(self.actions.texts[a] for a in self.actions_at(state))
            raise InputError(
                f"the state {brief(self.states.texts[state])} lacks the action "
                f"{brief(self.actions.texts[action])}; it has {brief(available)}"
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


def reached(seeds: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The seeds, and every node that some path from them leads to."""
    seen = set(seeds)
    pending = list(seen)
    while pending:
        new = set(neighbours(pending.pop())) - seen
        seen |= new
        pending += new
    return seen


def read_commands(given: object, coordinates: Coordinates, validator: Validator) -> Issued:
    def text(key: tuple[int, int | str, int]) -> str:
        state, goal = coordinates.states.texts[key[0]], coordinates.goals.texts[key[2]]
        return f"state {brief(state)}, horizon {key[1]}, goal {brief(goal)}"

    if isinstance(given, Mapping) and all(isinstance(key, tuple) for key in given):
        listed: list[object] = [(*key, value) for key, value in given.items()]
    else:
        listed = members(given, "[{ state = 0, horizon = 1, goal = 0 }], or [[commands]]")
    table: dict[tuple[int, int | str, int], object] = {}
    for number, item in enumerate(listed, 1):
        with place(f"command {number}"):
            probability = None
            if isinstance(item, Mapping):
                named = fields(item, Command._fields, ["probability"])
                item, probability = [*map(named.get, Command._fields)], named.get("probability")
            elif isinstance(item, tuple | list) and len(item) == 4:
                *item, probability = item
            state, horizon, goal = three(item)
            word = {FULL.lower(): FULL, EVERY: EVERY}.get(str(horizon).strip().lower())
            key = (
                coordinates.states.position(state),
                word or coordinates.position("horizon", horizon),
                coordinates.goals.position(goal),
            )
            if key in table:
                raise InputError(f"{text(key)} is listed twice")
            table[key] = probability
    if not table:
        raise InputError("there is no command; leave the key out to have them all")
    if all(value is None for value in table.values()):
        table = dict.fromkeys(table, RationalFunction.constant(fmpq(1, len(table))))
    for number, value in enumerate(table.values(), 1):
        if value is None:
            raise InputError(f"command {number} has no probability; give all of them, or none")
    return validator.distribution(table, text)


def starts_of(issued: Issued, longest: int) -> dict[Triple, RationalFunction]:
    """μ̄ on a task whose horizon is `longest`."""
    at_every = [(s, g, p) for (s, h, g), p in issued.items() if h == EVERY]
    require_within(len(at_every) * longest, MOST_COMMANDS, "commands")
    shares = {p: p * RationalFunction.constant(fmpq(1, longest)) for *_, p in at_every}
    pairs = [((s, h, g), shares[p]) for s, g, p in at_every for h in range(1, longest + 1)]
    pairs.sort(key=lambda pair: pair[0])
    for (s, h, g), p in issued.items():
        if h != EVERY:
            pairs.append(((s, h if isinstance(h, int) else longest, g), p))
    return collected(pairs)
