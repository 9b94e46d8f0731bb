"""Policies on the edge of the region that a long-run bound describes.

A bound on liminf π_n(O) comes from a region of policies that one step cannot leave. So it is tested
with a policy on that region's edge, at nine tenths of the largest δ that the bound allows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

from proofs_check.support.notation import most_mass, number, others, transient
from symudrl import Bound, Command, Instance, Quantity, Recursion, Relation, bounds


def lower(value: Any) -> Fraction:
    return number(getattr(value, "lower", value))


def shortened(value: Fraction) -> Fraction:
    """Rounded down to about four digits."""
    scale = 10 ** (4 - math.floor(math.log10(value))) if value else 1
    return Fraction(math.floor(value * scale), scale)


def with_gaps(instance: Instance, gap: Callable[[Command], Fraction]) -> Instance:
    """An ε-regular π_0 with π_0(O(x)|x) = c_M − gap(x) on C, in the old one's proportions."""
    old, rows = instance.run.policy(0).at(alpha=0), {}
    epsilon, actions = instance.epsilon, instance.task.actions
    for x in transient(instance.task):
        rest = others(instance, x) if x in instance.critical else []
        lost = gap(x) if rest else 0
        rows[x] = {
            a: epsilon / len(actions) + mass * number(old[*x, a] / sum(old[*x, b] for b in group))
            for group, mass in [
                ([a for a in actions if a not in rest], 1 - epsilon - lost),
                (rest, lost),
            ]
            for a in group
        }
    return instance.replace(initial=rows)


@lru_cache(maxsize=300)
def regular(instance: Instance) -> Instance:
    """With π_0 mixed as the regularised recursion mixes its iterates."""
    old, floor = instance.run.policy(0).at(alpha=0), instance.epsilon / len(instance.task.actions)

    def row(*x: Any) -> dict[Any, Fraction]:
        return {
            a: floor + (1 - instance.epsilon) * number(old[*x, a]) for a in instance.task.actions
        }

    return instance.replace(initial=row)


@lru_cache(maxsize=1000)
def bound_of(instance: Instance, corollary: int) -> Bound:
    """The corollary at the instance's kernel. Only Corollary 33 depends on π_0."""
    initial = None if corollary == 33 else "uniform"
    run = Recursion(instance.task, instance.segments, instance.epsilon, initial)
    return bounds(run, alpha=instance.noise, digits=30)[corollary]


@lru_cache(maxsize=600)
def near_the_limit(instance: Instance, corollary: int) -> Instance:
    reach = bounds(instance.run, alpha=0, digits=2)[corollary].largest_delta
    instance.require(reach is not None)
    moved = instance.replace(noise=shortened(lower(reach) * Fraction(9, 20)))
    moved.require(moved.distance > 0)
    return moved


def allowed_gap(instance: Instance, corollary: int, x: Command) -> Fraction:
    """How far below c_M the corollary lets π(O(x)|x) lie, rounded down."""
    bound = bound_of(instance, corollary)
    if corollary == 33:
        return 1 - number(getattr(bound["x_u"], "upper", bound["x_u"]))
    return lower(bound["kappa"][x.horizon - 1]) / 2


@lru_cache(maxsize=600)
def on_the_edge(instance: Instance, corollary: int) -> Instance:
    moved = near_the_limit(instance, corollary)
    return with_gaps(moved, lambda x: shortened(allowed_gap(moved, corollary, x)))


@lru_cache(maxsize=600)
def far_at_the_top(instance: Instance, corollary: int) -> Instance:
    """On the edge, but far outside at horizon N, on which no action value depends."""
    moved = near_the_limit(instance, corollary)

    def gap(x: Command) -> Fraction:
        edge = shortened(allowed_gap(moved, corollary, x))
        return max(edge, (1 - moved.epsilon) * 9 / 10) if x.horizon == moved.task.horizon else edge

    return with_gaps(moved, gap)


def stays_inside(instance: Instance, corollary: int, scale: Any) -> Iterator[Relation]:
    for x in instance.critical:
        gap = most_mass(instance, x) - instance.mass(1, x)
        yield gap <= allowed_gap(instance, corollary, x) * Fraction(scale)


@lru_cache(maxsize=600)
def nearest_optimal(instance: Instance) -> Recursion:
    """λ_0 with the policy in Π* that dominates π_0 on O (Remark 43)."""
    old, floor = instance.run.policy(0).at(alpha=0), instance.epsilon / len(instance.task.actions)

    def row(*command: Any) -> dict[Any, Fraction]:
        x = Command(*command)
        best = instance.optimal(x)
        lack = (most_mass(instance, x) - sum(number(old[*x, a]) for a in best)) / len(best)
        return dict.fromkeys(others(instance, x), floor) | {
            a: number(old[*x, a]) + lack for a in best
        }

    return Recursion(instance.base.task, initial=row)


def errors_are_bounded(
    instance: Instance, corollary: int, kind: str, scale: Any
) -> Iterator[Relation]:
    """The error of Q, V or J under π_0, against the nearest policy in Π* under λ_0."""
    limit = lower(bound_of(instance, corollary)[f"{kind}_error"]) * Fraction(scale)
    places: list[Any] = [()] if kind == "objective" else list(instance.critical)
    if kind == "action_value":
        places = [(*x, a) for x in places for a in instance.task.actions]
    actual, ideal = getattr(instance.run, kind), getattr(nearest_optimal(instance), kind)
    return (abs(actual(0, *place) - ideal(0, *place)) <= limit for place in places)


def ladder_rises(bound: Bound) -> Iterator[Relation]:
    for name in "beta", "gamma", "kappa":
        for low, high in pairwise(bound[name]):
            yield Quantity.of(getattr(low, "upper", low)) < lower(high)
