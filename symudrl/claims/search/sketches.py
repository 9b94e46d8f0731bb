"""Small tasks as plain data: drawn from a seed, and made smaller one change at a time.

Hypothesis does not serve here: its draws depend on its version and on the constants in whatever
modules are loaded, and a ledger must print the same on every run.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import TypeVar

from symudrl.models.commands import Triple

# Whole weights, which are normalised when the task is built.
WholeWeights = tuple[int, ...]
Item = TypeVar("Item")
CommandPairs = tuple[tuple[Triple, Item], ...]


@dataclass(frozen=True)
class KernelRow:
    """The row (1 − α^order) · start + α^order · leak. With order 0 it is `start` for every α."""

    start: WholeWeights
    leak: WholeWeights
    order: int


@dataclass(frozen=True)
class Sketch:
    rows: tuple[tuple[KernelRow, ...], ...]
    goals: tuple[int, ...]
    horizon: int
    commands: CommandPairs[int]
    initial: CommandPairs[WholeWeights]
    segments: str
    epsilon: Fraction
    noise: Fraction


def _weights(rng: random.Random, size: int, kind: str) -> WholeWeights:
    count = {"deterministic": 1, "positive": size}.get(kind) or rng.randint(1, size)
    chosen = rng.sample(range(size), count)
    return tuple((rng.randint(1, 4) if count > 1 else 1) * (k in chosen) for k in range(size))


def draw(
    rng: random.Random, states: int, actions: int, horizon: int, base: str, initial: str
) -> Sketch:
    def row() -> KernelRow:
        order = rng.choice([0, 1, 1, 1, 2, 3])
        return KernelRow(_weights(rng, states, base), _weights(rng, states, "any"), order)

    rows = tuple(tuple(row() for _ in range(actions)) for _ in range(states))
    goals = (
        tuple(rng.randrange(states) for _ in rows) if rng.random() < 0.5 else tuple(range(states))
    )
    triples = list(product(range(states), range(1, horizon + 1), sorted(set(goals))))
    issued = {rng.choice([x for x in triples if x[1] == horizon])}
    issued |= set(rng.choices(triples, k=rng.randint(0, 3)))
    commands = tuple((triple, rng.randint(1, 3)) for triple in sorted(issued))
    policy = tuple((x, _weights(rng, actions, initial)) for x in triples if initial != "uniform")
    return Sketch(rows, goals, horizon, commands, policy, "all", Fraction(0), Fraction(0))


def _without(items: Sequence[Item], index: int) -> tuple[Item, ...]:
    return (*items[:index], *items[index + 1 :])


def _flat(weights: WholeWeights) -> WholeWeights:
    return tuple(min(weight, 1) for weight in weights)


def _valid(sketch: Sketch) -> Sketch:
    """Drop what refers to a goal or a horizon that is gone."""

    def kept(pairs: CommandPairs[Item]) -> CommandPairs[Item]:
        return tuple(x for x in pairs if x[0][1] <= sketch.horizon and x[0][2] in sketch.goals)

    policy = tuple(pair for pair in kept(sketch.initial) if any(pair[1]))
    return replace(sketch, commands=kept(sketch.commands), initial=policy)


def _without_state(sketch: Sketch, gone: int, heir: int) -> Sketch:
    """Remove the state `gone`, and send the transitions that entered it to `heir`."""

    def merged(weights: WholeWeights) -> WholeWeights:
        return _without([w + weights[gone] * (k == heir) for k, w in enumerate(weights)], gone)

    def moved(pairs: CommandPairs[Item]) -> CommandPairs[Item]:
        return tuple(((s - (s > gone), h, g), x) for (s, h, g), x in pairs if s != gone)

    rows = tuple(
        tuple(KernelRow(merged(row.start), merged(row.leak), row.order) for row in of_state)
        for of_state in _without(sketch.rows, gone)
    )
    commands, initial = moved(sketch.commands), moved(sketch.initial)
    goals = _without(sketch.goals, gone)
    return replace(sketch, rows=rows, goals=goals, commands=commands, initial=initial)


def _simpler_rows(row: KernelRow) -> Iterator[KernelRow]:
    yield KernelRow(row.start, row.start, 0)
    if row.order:
        yield KernelRow(row.start, row.leak, 1)
        for k, weight in enumerate(row.leak):
            if weight:
                yield KernelRow(
                    row.start, tuple(int(j == k) for j in range(len(row.leak))), row.order
                )
    yield KernelRow(_flat(row.start), _flat(row.leak), row.order)


def _changes(sketch: Sketch) -> Iterator[Sketch]:
    states, actions = range(len(sketch.rows)), range(len(sketch.rows[0]))
    yield replace(sketch, initial=())
    if sketch.horizon > 1:
        yield replace(sketch, horizon=sketch.horizon - 1)
        lowered = {(s, max(1, h - 1), g): weight for (s, h, g), weight in sketch.commands}
        yield replace(sketch, horizon=sketch.horizon - 1, commands=tuple(lowered.items()))
    yield from (_without_state(sketch, s, t) for s in states for t in states if s != t)
    for action in actions if len(actions) > 1 else ():
        rows = tuple(_without(of_state, action) for of_state in sketch.rows)
        policy = tuple((x, _without(weights, action)) for x, weights in sketch.initial)
        yield replace(sketch, rows=rows, initial=policy)
    for k in range(len(sketch.commands)):
        yield replace(sketch, commands=_without(sketch.commands, k))
    yield replace(sketch, commands=tuple((triple, 1) for triple, _ in sketch.commands))
    if len(set(sketch.goals)) == len(states) and sketch.goals != tuple(states):
        renamed = tuple(((s, h, sketch.goals.index(g)), w) for (s, h, g), w in sketch.commands)
        yield replace(sketch, goals=tuple(states), commands=renamed, initial=())
    yield from (
        replace(sketch, initial=_without(sketch.initial, k)) for k in range(len(sketch.initial))
    )
    for state, action in product(states, actions):
        for row in _simpler_rows(sketch.rows[state][action]):
            changed = (*sketch.rows[state][:action], row, *sketch.rows[state][action + 1 :])
            yield replace(sketch, rows=(*sketch.rows[:state], changed, *sketch.rows[state + 1 :]))


def smaller(sketch: Sketch) -> Iterator[Sketch]:
    """Give simpler sketches, the boldest changes first. Repeating this always ends."""
    return (x for x in map(_valid, _changes(sketch)) if x != sketch and x.commands)
