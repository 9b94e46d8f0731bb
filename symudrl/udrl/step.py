"""The numerators of the eUDRL step (Štrupl et al., Lemma 3), for every number system:

    num(a,s,l,e) = Σ over h ≥ l and g of  w(s,h,g) · π(a|s,h,g) · Σ_t λ(t|s,a) · R(t,h−1,g)[l−1,e]

Here R(t,h,g)[l,e] is the probability of a state with goal e, l steps after the command (t,h,g).
Trailing segments keep only h = l, and diagonal ones also only g = e. For l = 1, R does not depend
on the policy. For l > 1, the sum over (h, g) is one matrix product for each transition s → t.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import Any

from symudrl.models.commands import Layer
from symudrl.numbers.budget import require_within
from symudrl.numbers.systems.base import Row
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import Dynamics, Sheet
from symudrl.udrl.flow import Flow

# Layers in one product. More of them share its overhead, but are padded to the longest.
BATCH = 32
ENTRIES_IN_A_BATCH = 2_000_000
MOST_NUMERATORS = 30_000_000


@dataclass(frozen=True)
class Batch:
    """Layers whose segments of more than one step may have these (length, end goal)."""

    layers: list[Layer]
    columns: list[Layer]


class Step:
    """The plan for the numerators of segments that end in one of the goals `ends`."""

    def __init__(self, dynamics: Dynamics, algorithm: Algorithm, ends: Sequence[int]) -> None:
        self.dynamics, self.segments = dynamics, algorithm.segments
        self._ignores_horizon = algorithm.ignores_horizon
        self.ends = {end: column for column, end in enumerate(ends)}
        self.layers = sorted(
            (k for k in dynamics.layers if self.segments != "diagonal" or k[1] in self.ends),
            key=lambda layer: layer[::-1],
        )
        actions, states = len(dynamics.task.actions), len(dynamics.layers_at)
        widths = {layer: self._width(layer[0]) for layer in dynamics.layers}
        self.operations = sum(
            len(dynamics[state].successors) * (actions + 1) * (widths[layer] + 2)
            for state, layers in dynamics.layers_at.items()
            for layer in layers
        )
        longest = max(widths.values())
        require_within(states * actions * longest, MOST_NUMERATORS, "numerators at once")
        self._size = max(1, min(BATCH, ENTRIES_IN_A_BATCH // (states * longest)))

    def _width(self, horizon: int) -> int:
        """How many (length, end goal) a row of R has."""
        if self.segments == "diagonal":
            return 1
        return len(self.ends) * (horizon if self.segments == "all" else 1)

    def _ends(self, goal: int) -> dict[int, int]:
        """The end goals that count under a commanded goal, with their columns."""
        return {goal: 0} if self.segments == "diagonal" else self.ends

    @cached_property
    def _live(self) -> set[int]:
        return self.dynamics.leading_to(self.ends)

    def _batches(self) -> Iterator[Batch]:
        """Every layer comes after the one that it steps into."""
        pools: dict[Layer, list[Layer]] = {}
        for horizon, goal in self.layers:
            if horizon > 1:
                pool = {"all": (2, 0), "trailing": (horizon, 0), "diagonal": (horizon, goal)}
                pools.setdefault(pool[self.segments], []).append((horizon, goal))
        for (shortest, goal), layers in sorted(pools.items()):
            for start in range(0, len(layers), self._size):
                batch = layers[start : start + self._size]
                lengths = range(shortest, max(batch)[0] + 1)
                yield Batch(batch, [(length, e) for length in lengths for e in self._ends(goal)])

    def numerators(self, flow: Flow) -> Sheet:
        """A row over the actions for each (length, end goal) and state; none where it is zero."""
        result = self._single_steps(flow)
        reach: Sheet = {}
        for batch in self._batches():
            following = []
            for horizon, goal in batch.layers:
                below = horizon - 1, goal
                reach[below] = self._reach(flow, below, reach.pop((horizon - 2, goal), {}))
                following.append(reach[below])
            for state, counts in self._count(flow, batch, following):
                for column, row in zip(batch.columns, zip(*counts)):
                    rows = result.setdefault(column, {})
                    rows[state] = [*map(add, rows[state], row)] if state in rows else row
        return self._over_all_lengths(result) if self._ignores_horizon else result

    def _over_all_lengths(self, numerators: Sheet) -> Sheet:
        pooled: dict[int, dict[int, Row]] = {}
        for (_, end), rows in numerators.items():
            totals = pooled.setdefault(end, {})
            for state, row in rows.items():
                totals[state] = [*map(add, totals[state], row)] if state in totals else row
        horizons = range(1, self.dynamics.task.horizon + 1)
        return {(horizon, end): rows for end, rows in pooled.items() for horizon in horizons}

    def _single_steps(self, flow: Flow) -> Sheet:
        system = self.dynamics.system
        pooled: dict[tuple[int, int], list[Row]] = {}
        for horizon, goal in self.layers:
            if horizon == 1 or self.segments == "all":
                pool = goal if self.segments == "diagonal" else 0
                for state, row in flow.choices[horizon, goal].items():
                    pooled.setdefault((state, pool), []).append(row)
        result: Sheet = {}
        for (state, pool), rows in pooled.items():
            ends, totals = self._ends(pool), None
            for end, hits in self.dynamics[state].hits.items():
                if end in ends:
                    totals = totals or [system.total(column) for column in zip(*rows)]
                    result.setdefault((1, end), {})[state] = [x * y for x, y in zip(totals, hits)]
        return result

    def _reach(self, flow: Flow, layer: Layer, below: dict[int, Row]) -> dict[int, Row]:
        """R for one layer and l ≥ 1, from the layer below. A state that is left out has zeros."""
        (horizon, goal), system, chain = layer, self.dynamics.system, flow.chain[layer]
        later = flow.transitions(layer).pull(below) if below else {}
        if horizon > 1 and self.segments != "all":
            return {state: row for state, row in later.items() if state in self._live}
        ends, reach, zero = self._ends(goal), {}, system.zero
        none, never = [zero] * len(ends), [zero] * (len(ends) * (horizon - 1))
        for state in self._live.intersection(chain):
            row = reach[state] = none + later.get(state, never)
            for end, p in zip(self.dynamics[state].goals, chain[state]):
                if (column := ends.get(end)) is not None:
                    row[column] = p if row[column] is zero else row[column] + p
        return reach

    def _count(
        self, flow: Flow, batch: Batch, following: list[dict[int, Row]]
    ) -> Iterator[tuple[int, list[Row]]]:
        """For each state, the batch's share of the numerators: actions by columns."""
        dynamics, system = self.dynamics, self.dynamics.system
        choices: dict[int, dict[int, Row]] = {}
        entered: dict[int, dict[int, Row]] = {}
        for k, layer in enumerate(batch.layers):
            for state, row in flow.choices[layer].items():
                choices.setdefault(state, {})[k] = row
            for state, row in following[k].items():
                entered.setdefault(state, {})[k] = row
        absent = [system.zero] * len(dynamics.task.actions)
        stacked: dict[int, Any] = {}
        for state, own in choices.items():
            moves, total = dynamics[state], None
            by_layers: dict[tuple[int, ...], Any] = {}
            for target, diagonal in zip(moves.successors, moves.diagonals):
                if target not in entered:
                    continue
                rows = entered[target]
                if target not in stacked:
                    stacked[target] = system.matrix([*rows.values()], len(batch.columns))
                if (key := tuple(rows)) not in by_layers:
                    by_layers[key] = system.matrix([*zip(*[own.get(k, absent) for k in key])])
                term = diagonal * (by_layers[key] * stacked[target])
                total = term if total is None else total + term
            if total is not None:
                yield state, total.tolist()
