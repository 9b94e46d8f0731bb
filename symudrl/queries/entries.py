"""Read the entries that a source names off an iterate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symudrl.models.commands import layers_of
from symudrl.numbers.systems.base import Row, Scalar
from symudrl.udrl.orbit import Iterate
from symudrl.udrl.values import Induction

Positions = Sequence[Any]


def policy_rows(iterate: Iterate, positions: Positions) -> list[Row]:
    rows = iterate.rows(layers_of(position[:3] for position in positions))
    return [rows[horizon, goal][state] for state, horizon, goal, *_ in positions]


def values_of(induction: Induction, kind: str, positions: Positions) -> list[Scalar]:
    induction.fill(position[:3] for position in positions)
    if kind == "value":
        return [induction.values[h, g][s] for s, h, g in positions]
    return [induction.action_values[h, g][s][a] for s, h, g, a in positions]


def entries_of(iterate: Iterate, kind: str, positions: Positions) -> list[Scalar]:
    system = iterate.orbit.system
    if kind == "objective":
        return [iterate.flow.objective] * len(positions)
    if kind == "visits":
        return [iterate.flow.visits.get((h, g), {}).get(s, system.zero) for s, h, g in positions]
    if kind in ("value", "action_value"):
        return values_of(iterate.values, kind, positions)
    if kind == "policy":
        rows = policy_rows(iterate, positions)
    else:
        rows = iterate.numerators([position[:3] for position in positions])
    if kind == "denominator":
        return [system.total(row) for row in rows]
    return [row[position[3]] for row, position in zip(rows, positions)]
