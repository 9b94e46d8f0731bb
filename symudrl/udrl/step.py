"""The numerators of the eUDRL step (Štrupl et al., Lemma 3), for every number system:

    num(a, s, l, e) = Σ over h ≥ l and g of  w(s,h,g) · π(a|s,h,g) · Σ_t λ(t|s,a) · R(t,h−1,g)[l−1,e]

Here R(t,h,g)[l,e] is the probability of a state with goal e, l steps after the command (t,h,g).
Trailing segments keep only h = l, and diagonal ones also only g = e. The sum over (h, g) is one
matrix product for each transition s → t.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from symudrl.models.commands import Layer
from symudrl.numbers.budget import require_within
from symudrl.numbers.systems.base import Row
from symudrl.udrl.dynamics import Dynamics, Sheet
from symudrl.udrl.flow import Flow

# Layers in one product. More of them share its overhead, but are padded to the longest.
BATCH = 48
ENTRIES_IN_A_BATCH = 2_000_000
MOST_NUMERATORS = 30_000_000


@dataclass(frozen=True)
class Batch:
    """Layers whose segments may have these (length, end goal)."""

    layers: list[Layer]
    columns: list[Layer]


class Step:
    """The plan for the numerators of segments that end in one of the goals `ends`."""

    def __init__(self, dynamics: Dynamics, segments: str, ends: Sequence[int]) -> None:
        self.dynamics, self.segments, self.ends = dynamics, segments, ends
        actions, states = len(dynamics.task.actions), len(dynamics.layers_at)
        widths = {layer: self._width(layer) for layer in dynamics.layers}
        self.operations = sum(
            len(dynamics[state].successors) * (actions + 1) * (widths[layer] + 2)
            for state, layers in dynamics.layers_at.items()
            for layer in layers
        )
        longest = max(widths.values())
        require_within(states * actions * longest, MOST_NUMERATORS, "numerators at once")
        self._size = max(1, min(BATCH, ENTRIES_IN_A_BATCH // (states * longest)))

    @cached_property
    def _arrivals(self) -> dict[int, Row]:
        """R after no steps, for the states from which one of the ends can be reached."""
        system, goal_of = self.dynamics.system, self.dynamics.task.goal_of
        return {
            state: [system.one if goal_of[state] == end else system.zero for end in self.ends]
            for state in self.dynamics.leading_to(self.ends)
        }

    def _width(self, layer: Layer) -> int:
        if self.segments == "diagonal":
            return 1
        return len(self.ends) * (layer[0] if self.segments == "all" else 1)

    def _batches(self) -> Iterator[Batch]:
        """Every layer comes after the one that it steps into."""
        layers = sorted(self.dynamics.layers, key=lambda layer: layer[::-1])
        if self.segments == "diagonal":
            wanted = set(self.ends)
            yield from (Batch([layer], [layer]) for layer in layers if layer[1] in wanted)
            return
        pools: dict[int, list[Layer]] = {}
        for layer in layers:
            pools.setdefault(layer[0] if self.segments == "trailing" else 1, []).append(layer)
        for shortest, pool in sorted(pools.items()):
            for start in range(0, len(pool), self._size):
                batch = pool[start : start + self._size]
                lengths = range(shortest, max(batch)[0] + 1)
                yield Batch(batch, [(length, end) for length in lengths for end in self.ends])

    def numerators(self, flow: Flow) -> Sheet:
        """A row over the actions for each (length, end goal) and state; none where it is zero."""
        reach: Sheet = {}
        result: Sheet = {}
        for batch in self._batches():
            following = []
            for horizon, goal in batch.layers:
                below = reach.pop((horizon - 1, goal)) if horizon > 1 else self._last(goal)
                following.append(below)
                if (horizon + 1, goal) in self.dynamics.layers:
                    reach[horizon, goal] = self._reach(flow, (horizon, goal), below)
            for state, counts in self._count(flow, batch, following):
                for column, row in zip(batch.columns, zip(*counts)):
                    rows = result.setdefault(column, {})
                    rows[state] = [x + y for x, y in zip(rows[state], row)] if state in rows else row
        return result

    def _last(self, goal: int) -> dict[int, Row]:
        """R where trajectories for this goal end."""
        dynamics, system = self.dynamics, self.dynamics.system
        targets = [t for s in dynamics.layers[1, goal] for t in dynamics[s].successors]
        if self.segments == "diagonal":
            return {t: [system.one] for t in targets if dynamics.task.goal_of[t] == goal}
        return {t: self._arrivals[t] for t in targets if t in self._arrivals}

    def _reach(self, flow: Flow, layer: Layer, below: dict[int, Row]) -> dict[int, Row]:
        """R for one layer, from R for the layer below. A state that is left out has zeros."""
        combinations = {}
        for state, row in flow.chain[layer].items():
            successors = self.dynamics[state].successors
            if not all(map(below.__contains__, successors)):
                row = [p for t, p in zip(successors, row) if t in below]
                successors = [t for t in successors if t in below]
            if successors:
                combinations[state] = successors, row
        system, arrivals = self.dynamics.system, self._arrivals
        later = dict(zip(combinations, system.combine([*combinations.values()], below)))
        if self.segments != "all":
            return later
        never = [system.zero] * self._width(layer)
        return {s: arrivals[s] + later.get(s, never) for s in flow.chain[layer] if s in arrivals}

    def _count(
        self, flow: Flow, batch: Batch, following: list[dict[int, Row]]
    ) -> Iterator[tuple[int, list[Row]]]:
        """For each state, the batch's share of the numerators: actions by columns."""
        dynamics, system = self.dynamics, self.dynamics.system
        weights: dict[int, dict[int, Row]] = {}
        entered: dict[int, dict[int, Row]] = {}
        for k, layer in enumerate(batch.layers):
            policy = flow.policy[layer]
            for state, visits in flow.visits[layer].items():
                if not system.is_zero(visits):
                    weights.setdefault(state, {})[k] = [visits * p for p in policy[state]]
            for state, row in following[k].items():
                entered.setdefault(state, {})[k] = row
        padding = [system.zero] * len(batch.columns)
        absent = [system.zero] * len(dynamics.task.actions)
        stacked: dict[int, Any] = {}
        for state, own in weights.items():
            moves, total = dynamics[state], None
            by_layers: dict[tuple[int, ...], Any] = {}
            for target, diagonal in zip(moves.successors, moves.diagonals):
                if target not in entered:
                    continue
                rows = entered[target]
                if target not in stacked:
                    padded = [row + padding[len(row) :] for row in rows.values()]
                    stacked[target] = system.matrix(padded)
                if (key := tuple(rows)) not in by_layers:
                    by_layers[key] = system.matrix([*zip(*[own.get(k, absent) for k in key])])
                term = diagonal * (by_layers[key] * stacked[target])
                total = term if total is None else total + term
            if total is not None:
                yield state, total.tolist()
