"""What an instance needs for a statement to say something there, and ways to bring that about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from proofs_check.support.notation import number, others
from symudrl import Command, Instance, Quantity, Recursion, Relation


def holds(instance: Instance, relation: Relation) -> bool:
    return bool(relation.at(instance.point([relation])))


def with_a_choice(instance: Instance) -> Instance:
    """Where every action is optimal, so is every policy."""
    instance.require(any(others(instance, x) for x in instance.critical))
    return instance


@lru_cache(maxsize=600)
def misleading(instance: Instance) -> list[Command]:
    """The critical states at which noise lets an action succeed that is not optimal.

    At the others γ = 0, and one step reaches the most mass on O whatever the bound's constants are.
    """
    best = instance.run.optimal_action_value().at(alpha=instance.noise)
    return [x for x in instance.critical if any(best[*x, a] > 0 for a in others(instance, x))]


def disturbed(instance: Instance) -> Instance:
    instance.require(misleading(instance))
    return instance


def is_covered(instance: Instance) -> bool:
    return all(x in instance.task.commands for x in instance.critical)


def is_unique(instance: Instance) -> bool:
    return all(len(instance.optimal(x)) == 1 for x in instance.critical)


@lru_cache(maxsize=600)
def without_ties(instance: Instance) -> Instance:
    """Keep the commands that one sequence of actions meets, or none, and add one of horizon N."""
    task, uniform = instance.task, Recursion(instance.base.task, initial="uniform")
    ways = {x: p * len(task.actions) ** x[1] for x, p in uniform.value(0).at().items()}
    longest = [x for x, count in ways.items() if x[1] == task.horizon and count == 1]
    instance.require(longest)
    kept = {x: number(p) for x, p in task.commands.items() if ways[x] <= 1}
    kept.setdefault(Command(*longest[0]), min(map(number, task.commands.values())))
    return instance.replace(commands={x: p / sum(kept.values()) for x, p in kept.items()})


def below_one(
    instance: Instance, estimates: Iterable[tuple[Quantity, Quantity]]
) -> Iterator[Relation]:
    """error ≤ bound for each pair, unless the bound is 1 or more, as no error of a chance is."""
    return (error <= bound for error, bound in estimates if holds(instance, bound < 1))
