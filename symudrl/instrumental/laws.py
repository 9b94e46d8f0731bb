"""Probabilities and laws over actions, read from what users give."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq

from symudrl.errors import InputError, brief
from symudrl.instrumental.operators import Alphabet
from symudrl.numbers.parsing import to_rational

STOP = None
"""The action that ends an experiment or a history. It is `None`."""

# Positive probabilities by an action's position, or by STOP.
ActionRow = dict[int | None, fmpq]


def probability(value: object, what: str) -> fmpq:
    if not 0 <= (number := to_rational(value)) <= 1:
        raise InputError(f"{what} is {brief(number)}, outside [0, 1]")
    return number


def chances(given: object) -> list[tuple[object, object]]:
    """List the entries of a table of probabilities. A lone label has the probability 1."""
    return list(given.items()) if isinstance(given, Mapping) else [(given, 1)]


def action_row(alphabet: Alphabet, given: object) -> ActionRow:
    row: ActionRow = {}
    for action, value in chances(given):
        key = STOP if action is STOP else alphabet.actions.position(action)
        if key in row:
            raise InputError(f"the action {brief(action)!r} is listed twice")
        row[key] = probability(value, f"the probability of {brief(action)}")
    if (total := sum(row.values(), fmpq(0))) != 1:
        raise InputError(f"the probabilities sum to {brief(total)}, not 1")
    return {key: p for key, p in row.items() if p}


def acting(row: ActionRow) -> dict[int, fmpq]:
    return {action: p for action, p in row.items() if action is not None}
