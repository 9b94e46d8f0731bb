"""Štrupl et al., appendix C: kernels that are not deterministic."""

import sys
from collections.abc import Iterator

from proofs_check.support import on_track, stability
from proofs_check.support.notation import GENERAL, transient
from proofs_check.support.on_track import (
    EVERY_TASK_AND_N,
    UP_TO_A_SHAPE,
    UP_TO_A_SHAPE_AND_N,
    on_paper,
    t,
)
from symudrl import (
    Evidence,
    Instance,
    Recursion,
    Relation,
    check_claims,
    claim,
    cross_check,
    prove_supports,
    search,
)


def constant_denominators(kernel: str) -> Evidence:
    """π_0 is any policy here, and all positive kernels have one support."""
    return prove_supports(
        t.base.denominator(0) == t.base.denominator("uniform"),
        steps=t.base.visits(0) == t.base.visits("uniform"),
        base=kernel,
        initial="any",
        every_size=False,
    )


@claim(
    "eudrl/lemma-37",
    "The support of den is the same for all positive kernels and all policies.",
    scope=f"policies with zeros too, on {UP_TO_A_SHAPE}",
    expect="bounded",
    wrong={"base": "any"},
)
def constant_support(base: str = "positive") -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        for x, value in Recursion(i.base.task, initial="uniform").denominator(0).at().items():
            den = i.run.denominator(0, *x)
            yield (den > 0 if value > 0 else den == 0).for_every_n()

    yield constant_denominators(base)
    yield cross_check(search(relations, GENERAL.but(base=base), instances=40))


@claim(
    "eudrl/lemma-38",
    "At a positive kernel, π_n, V, Q and J are continuous at every command, for any π_0.",
    scope=UP_TO_A_SHAPE_AND_N,
    expect="bounded",
    wrong={"base": "deterministic"},
)
def continuity(base: str = "positive") -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        for n in 1, 2:
            yield i.run.objective(n).in_limit() == i.base.objective(n)
            for x in transient(i.task):
                yield i.run.value(n, *x).in_limit() == i.base.value(n, *x)
                for a in i.task.actions:
                    yield i.run.policy(n, *x, a).in_limit() == i.base.policy(n, *x, a)
                    yield i.run.action_value(n, *x, a).in_limit() == i.base.action_value(n, *x, a)

    yield on_paper(on_track.INTERIOR, constant_denominators(base))
    yield cross_check(search(relations, GENERAL.but(base=base), instances=20))


@claim(
    "eudrl/lemma-39",
    "Lemma 6 holds at any base kernel, for kernels so near that they keep its support.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    wrong={"near": False},
)
def supports_persist(near: bool = True) -> Iterator[Evidence]:
    yield from on_track.all_five(base="any", near=near)
    yield from cross_check(stability.all_five(GENERAL.but(initial="positive"), None if near else 1))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
