"""The five points of Štrupl et al., Lemma 6, which Lemmas 7, 39, 40 and 46 carry over."""

from __future__ import annotations

from collections.abc import Iterator

from proofs_check.support.notation import numerators, total
from symudrl import Evidence, Family, Instance, Relation, search

# Up to δ = 198/100, just short of where the lemma ends.
FAR = ["1/10", "99/100"]


def choices_persist(i: Instance) -> Iterator[Relation]:
    supported = numerators(i, "all")
    for x in i.base.reachable_commands():
        for a in i.task.actions:
            at_base = i.base.numerator(0, *x, a) * i.base.visits(0, *x)
            if a in supported.get(x, ()):
                yield (i.run.numerator(0, *x, a) * i.run.visits(0, *x) > 0).for_every_n()
                yield (at_base > 0).for_every_n()
            else:
                yield (at_base == 0).for_every_n()


def critical_states_persist(i: Instance) -> Iterator[Relation]:
    for x in i.base.reachable_commands():
        at_base = i.base.denominator(0, *x) * i.base.visits(0, *x)
        if x in numerators(i, "all"):
            yield (i.run.denominator(0, *x) * i.run.visits(0, *x) > 0).for_every_n()
            yield (at_base > 0).for_every_n()
        else:
            yield (at_base == 0).for_every_n()


def diagonal_segments_persist(i: Instance) -> Iterator[Relation]:
    return ((i.run.visits(0, *x) * i.run.value(0, *x) > 0).for_every_n() for x in i.critical)


def choices_stay_critical(i: Instance) -> Iterator[Relation]:
    for x in (x for x in i.critical if x.horizon > 1):
        for a in numerators(i, i.segments)[x]:
            after = [(t, x.horizon - 1, x.goal) for t in i.base.task.mdp.transitions[x.state][a]]
            yield total(i.base.denominator(0, *y) * i.base.visits(0, *y) for y in after) > 0


def other_choices_fail(i: Instance) -> Iterator[Relation]:
    supported = numerators(i, i.segments)
    for x in supported:
        for a in (a for a in i.task.actions if a not in supported.get(x, ())):
            yield i.base.optimal_action_value(*x, a) == 0


def all_five(family: Family, noise: object = None) -> Iterator[Evidence]:
    points = [
        choices_persist,
        critical_states_persist,
        diagonal_segments_persist,
        choices_stay_critical,
        other_choices_fail,
    ]
    for index, point in enumerate(points, 1):
        yield search(point, family.but(noise=noise or FAR), instances=40, label=f"Point {index}")
