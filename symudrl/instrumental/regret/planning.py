"""Optimal policies of a discounted MDP with rewards on states, over any ordered field."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import add
from typing import TypeVar

from flint import fmpq

from symudrl.numbers.chains import totals
from symudrl.numbers.functions import RationalFunction

Scalar = TypeVar("Scalar", fmpq, RationalFunction)
# kernel[state][action] is a table of next states and probabilities.
Kernel = Sequence[Sequence[Mapping[int, Scalar]]]


def policy_values(
    kernel: Kernel[Scalar],
    rewards: Sequence[Scalar],
    policy: Sequence[int],
    gamma: Scalar,
    one: Scalar,
) -> list[Scalar]:
    """Solve V = (1 − γ) · R + γ · P · V, whose values lie within the rewards' range."""
    rows = {s: {t: gamma * p for t, p in kernel[s][a].items()} for s, a in enumerate(policy)}
    return list(totals(rows, {s: (one - gamma) * r for s, r in enumerate(rewards)}, one).values())


def mean(row: Mapping[int, Scalar], values: Sequence[Scalar]) -> Scalar:
    return reduce(add, (p * values[state] for state, p in row.items()))


def optimal(
    kernel: Kernel[Scalar],
    rewards: Sequence[Scalar],
    gamma: Scalar,
    one: Scalar,
    is_positive: Callable[[Scalar], bool],
) -> tuple[list[int], list[Scalar]]:
    """Find an optimal policy and its values by policy iteration. Ties go to the first action."""
    policy = [0] * len(kernel)
    while True:
        values, better = policy_values(kernel, rewards, policy, gamma, one), []
        for rows in kernel:
            means, best = [mean(row, values) for row in rows], 0
            for action, value in enumerate(means):
                best = action if is_positive(value - means[best]) else best
            better.append(best)
        if better == policy:
            return policy, values
        policy = better
