"""Corollaries 27, 33 and 36 of Štrupl et al., as `bounds` gives them, beside proved limits in n."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from proofs_check.support.extremes import BUILT, on_built_tasks
from proofs_check.support.notation import most_mass, number
from proofs_check.support.premises import is_unique
from symudrl import Bound, Evidence, Instance, Quantity, Relation, bounds, oo

LIMITS = f"proved limits in n, in all three segment spaces, on {BUILT}"
EPSILON = {27: Fraction(0), 33: Fraction(0), 36: Fraction(1, 2)}


def lower(value: object) -> Fraction:
    return number(getattr(value, "lower", value))


def upper(value: object) -> Fraction:
    return number(getattr(value, "upper", value))


@lru_cache(maxsize=300)
def bound_of(instance: Instance, corollary: int) -> Bound:
    return bounds(instance.run, alpha=instance.noise, base={"alpha": 0}, digits=30)[corollary]


def policy_is_close(instance: Instance, corollary: int, scale: Fraction) -> Iterator[Relation]:
    if (bound := bound_of(instance, corollary)).applies:
        gap = 1 - lower(bound["x_u"]) if corollary == 33 else upper(bound["kappa"][-1]) / 2
        for x in instance.critical:
            yield most_mass(instance, x) - instance.mass(oo, x) <= gap * scale


def value_is_close(
    instance: Instance, corollary: int, scale: Fraction, kind: str
) -> Iterator[Relation]:
    """The error of Q, V or J against π_1 at λ_0, which is optimal by Lemmas 10 and 41."""
    bound = bound_of(instance, corollary)
    # With ε, tied policies of Π* differ in value, and the corollary does not say which it means.
    if not bound.applies or (instance.epsilon and not is_unique(instance)):
        return
    places: list[tuple[Hashable, ...]] = [()] if kind == "objective" else list(instance.critical)
    if kind == "action_value":
        places = [(*x, a) for x in places for a in instance.task.actions]
    actual, ideal = getattr(instance.run, kind), getattr(instance.base, kind)
    for place in places:
        yield abs(actual(oo, *place) - ideal(1, *place)) <= upper(bound[f"{kind}_error"]) * scale


def in_the_limit(corollary: int, kind: str, scale: str) -> Evidence:
    """Hold the "policy", "action_value", "value" or "objective" to `scale` times its bound."""

    def relations(instance: Instance) -> Iterator[Relation]:
        if kind == "policy":
            return policy_is_close(instance, corollary, Fraction(scale))
        return value_is_close(instance, corollary, Fraction(scale), kind)

    return on_built_tasks(relations, epsilon=EPSILON[corollary])


def constants_rise(instance: Instance, corollary: int, rising: bool) -> Iterator[Relation]:
    """β_h, γ_h and κ_h rise with h."""
    if (bound := bound_of(instance, corollary)).applies:
        for row in bound["beta"], bound["gamma"], bound["kappa"]:
            for low, high in pairwise(row if rising else row[::-1]):
                yield Quantity.of(upper(low)) < lower(high)
