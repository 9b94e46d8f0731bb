"""Policies near Π*, the set of optimal policies mixed with the uniform one (Štrupl et al., 8)."""

from __future__ import annotations

from collections.abc import Hashable
from fractions import Fraction
from functools import lru_cache

from proofs_check.support.notation import most_mass, number, others, transient
from symudrl import (
    Command,
    Instance,
    Recursion,
)


@lru_cache(maxsize=300)
def close_to_optimal(instance: Instance, gap: Fraction = Fraction(1, 25)) -> Instance:
    """An ε-regular π_0 with π_0(O(x)|x) = c_M − gap on C, in the old one's proportions."""
    old, rows = instance.run.policy(0).at(alpha=0), {}
    epsilon, actions = instance.epsilon, instance.task.actions
    for x in transient(instance.task):
        rest = others(instance, x) if x in instance.critical else []
        lost = gap if rest else 0
        rows[x] = {
            a: epsilon / len(actions) + mass * number(old[*x, a] / sum(old[*x, b] for b in group))
            for group, mass in [
                ([a for a in actions if a not in rest], 1 - epsilon - lost),
                (rest, lost),
            ]
            for a in group
        }
    return instance.replace(initial=rows)


@lru_cache(maxsize=600)
def nearest_optimal(instance: Instance) -> Recursion:
    """λ_0 with the policy in Π* that dominates π_0 on O (Remark 43)."""
    old, floor = instance.run.policy(0).at(alpha=0), instance.epsilon / len(instance.task.actions)

    def row(state: Hashable, horizon: int, goal: Hashable) -> dict[Hashable, Fraction]:
        x = Command(state, horizon, goal)
        best = instance.optimal(x)
        lack = (most_mass(instance, x) - sum(number(old[*x, a]) for a in best)) / len(best)
        return dict.fromkeys(others(instance, x), floor) | {
            a: number(old[*x, a]) + lack for a in best
        }

    return Recursion(instance.base.task, initial=row)
