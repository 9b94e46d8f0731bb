"""Štrupl et al., section 6: continuity at a deterministic kernel, for finitely many iterations.

`i.run` moves along a ray of kernels, and `i.base` sits at its end λ_0. Continuity is checked as
equality of the exact limit with the value there. Rays are not all the ways to approach λ_0.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from sympy import symbols

from proofs_check.support.lean import in_lean
from proofs_check.support.notation import (
    FEW,
    NEAR,
    RAYS,
    SMALL,
    others,
    share,
    total,
    transient,
)
from proofs_check.support.premises import disturbed
from symudrl import (
    Evidence,
    Family,
    Instance,
    Quantity,
    Relation,
    check_claims,
    claim,
    cross_check,
    load,
    prove,
    prove_scalar,
    sample,
    search,
    unchecked,
)

ITERATES = range(4)
SCOPE = f"n ≤ 3, by {RAYS}"
DISTURBED = NEAR.but(adjust=disturbed)
WHOLE = DISTURBED.but(segments="all")
SUBSPACES = DISTURBED.but(segments=["trailing", "diagonal"])


@claim(
    "eudrl/definition-13",
    "Distributions converge relative to a set F if they converge off F, and in total mass on F.",
    scope="a definition",
    expect="unchecked",
)
def relative_convergence() -> Evidence:
    return unchecked("It defines a term, which the claim on Theorem 16.1 applies.")


@claim(
    "eudrl/remark-14",
    "Relative continuity may be stated with sequences or with limits of functions.",
    scope="all metric spaces",
    expect="unchecked",
)
def sequences_or_limits() -> Evidence:
    return unchecked(
        "It is the standard equivalence in metric spaces, which has no finite instance."
    )


@claim(
    "eudrl/lemma-15",
    """If f is continuous at y relative to F, and h is continuous at y with h(y) constant on F, then
    Σ f·h is continuous at y.""",
    scope="exact limits along seeded rays on 3 to 5 points, where f itself jumps on F",
    expect="checked",
    lean=in_lean("lemma_15"),
    wrong={"slope": 1},
    note="The proof has c where it needs |c|.",
)
def relative_sums(slope: int = 0) -> Evidence:
    def relations(rng: random.Random) -> list[Relation]:
        size, t = rng.randint(3, 5), Quantity.of("alpha")
        inside, c = rng.randint(2, size - 1), rng.randint(-3, 3)
        there, far = ([rng.randint(1, 4) for _ in range(size)] for _ in range(2))
        limit = rng.sample(there[:inside], inside) + there[inside:]
        f = [(p + t * q) / (sum(there) + t * sum(far)) for p, q in zip(limit, far)]
        h = [c + slope * k if k < inside else rng.randint(-3, 3) for k in range(size)]
        moving = total(p * (value + t * rng.randint(-3, 3)) for p, value in zip(f, h))
        fixed = Fraction(sum(p * value for p, value in zip(there, h)), sum(there))
        return [moving.in_limit() == fixed] if limit != there else []

    return sample(relations, instances=FEW)


@claim(
    "eudrl/lemma-15.estimate",
    """One step of the proof: on a set F of up to 3 points, with f ≥ 0, Σ f·h is within Σ f·|h − c|
    + |c|·|Σ f − m| of c·m.""",
    scope="all values",
    expect="proved",
    wrong={"signed": True},
)
def weighted_sums(signed: bool = False) -> Evidence:
    f, error, (c, m) = symbols("f0:3"), symbols("e0:3"), symbols("c m")
    deviation = sum(p * (c + e) for p, e in zip(f, error)) - c * m
    bound = sum(p * abs(e) for p, e in zip(f, error)) + (c if signed else abs(c)) * abs(sum(f) - m)
    return prove_scalar(
        abs(deviation) <= bound, [p >= 0 for p in f], label="The estimate, with e = h − c"
    )


def policies_converge(i: Instance, relative: bool) -> Iterator[Relation]:
    for n, x in product(ITERATES, i.critical):
        for a in others(i, x) if relative else i.task.actions:
            yield i.run.policy(n, *x, a).in_limit() == i.base.policy(n, *x, a)
        yield i.mass(n, x).in_limit() == i.base.optimal_mass(n, *x)


def values_converge(i: Instance, on_critical: bool) -> Iterator[Relation]:
    for n, x in product(ITERATES, i.critical if on_critical else transient(i.task)):
        yield i.run.value(n, *x).in_limit() == i.base.value(n, *x)
        for a in i.task.actions:
            yield i.run.action_value(n, *x, a).in_limit() == i.base.action_value(n, *x, a)


def factors_stay_positive(i: Instance, optimal_only: bool) -> Iterator[Relation]:
    for n, x in product(ITERATES, i.critical):
        yield share(i.run, n, x).in_limit() > 0
        for a in i.optimal(x) if optimal_only else i.task.actions:
            yield i.run.policy(n, *x, a).in_limit() > 0


def limits_are_optimal(i: Instance, first: int = 1) -> Iterator[Relation]:
    for n, x in product(ITERATES[first:], i.critical):
        yield i.mass(n, x).in_limit() == 1
        yield i.run.value(n, *x).in_limit() == 1


@claim(
    "eudrl/theorem-16.limits",
    "With the values at λ_0 of Lemma 10: for n ≥ 1, π_n(O) and V tend to 1 on C as λ → λ_0.",
    scope=SCOPE,
    expect="checked",
    lean=in_lean("theorem_16_1", "theorem_16_2", "lemma_10"),
    wrong={"first": 0},
)
def limits(first: int = 1) -> Evidence:
    return search(lambda i: limits_are_optimal(i, first), WHOLE, instances=FEW)


@claim(
    "eudrl/theorem-16.1",
    """For a deterministic λ_0, π_0 > 0 and every n, π_n is continuous at λ_0 on C, relative to the
    optimal actions.""",
    scope=SCOPE,
    expect="checked",
    lean=in_lean("theorem_16_1", "example_of_setting"),
    wrong={"relative": False},
)
def policies(relative: bool = True, family: Family = WHOLE) -> Evidence:
    return search(lambda i: policies_converge(i, relative), family, instances=FEW)


@claim(
    "eudrl/theorem-16.2",
    "On C, V and Q under π_n are continuous at λ_0.",
    scope=SCOPE,
    expect="checked",
    lean=in_lean("theorem_16_2"),
    wrong={"on_critical": False},
)
def values(on_critical: bool = True, family: Family = WHOLE) -> Evidence:
    return search(lambda i: values_converge(i, on_critical), family, instances=FEW)


@claim(
    "eudrl/theorem-16.3",
    """On C, π_n of each optimal action, and the share v of the command, stay away from 0 on nested
    neighbourhoods of λ_0.""",
    scope=SCOPE,
    expect="checked",
    lean=in_lean("theorem_16_3", "lemma_9", "definition_5_3"),
    wrong={"optimal_only": False},
)
def factors(optimal_only: bool = True) -> Evidence:
    return search(lambda i: factors_stay_positive(i, optimal_only), WHOLE, instances=FEW)


@claim(
    "eudrl/theorem-16.proof",
    """A constant in the induction, where any positive one would do: near λ_0, each optimal action
    on C has Q ≥ 1/2 under π_n, for n ≥ 0.""",
    scope=f"a search over {SMALL}",
    expect="refuted",
    severity="misprint",
)
def half_as_printed() -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for x in i.critical:
            yield from (i.run.action_value(0, *x, a).in_limit() >= "1/2" for a in i.optimal(x))

    return search(relations, WHOLE)


@claim(
    "eudrl/theorem-16.proof:repaired",
    "Such a Q is continuous at λ_0, and is 1 there for n ≥ 1. The theorem holds as printed.",
    scope=f"Q exceeds half its value at λ_0, which is positive, for {SCOPE}",
    expect="checked",
    lean=in_lean("theorem_16_1", "theorem_16_2", "theorem_16_3", "lemma_10"),
    wrong={"part": "1"},
    note="In the step from π_0, take half the least such Q at λ_0, which is positive, for 1/2.",
)
def half_of_its_value(part: str = "1/2") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for n, x in product(ITERATES, i.critical):
            for a in i.optimal(x):
                at_base = i.base.action_value(n, *x, a)
                yield at_base == 1 if n else at_base > 0
                yield i.run.action_value(n, *x, a).in_limit() > at_base * part

    return search(relations, WHOLE, instances=FEW)


@claim(
    "eudrl/theorem-17",
    "Theorem 16 holds on trailing and on diagonal segments.",
    scope=f"{SCOPE}; the limits are held to the values of Lemma 11 too",
    expect="checked",
    lean=in_lean("theorem_16_1", "theorem_16_2", "theorem_16_3"),
    wrong={"as_stated": False},
)
def subspaces(as_stated: bool = True) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for point in policies_converge, values_converge, factors_stay_positive:
            yield from point(i, as_stated)
        yield from limits_are_optimal(i)

    return search(relations, SUBSPACES, instances=FEW)


def objective_nears_the_optimum(i: Instance, iterates: Sequence[int]) -> Iterator[Relation]:
    best = i.run.optimal_objective().in_limit()
    return (i.run.objective(n).in_limit() == best for n in iterates)


@claim(
    "eudrl/corollary-18",
    "For a deterministic λ_0 and π_0 > 0, J under π_n is continuous at λ_0, for every n ≥ 0.",
    scope=f"all three segment spaces and {SCOPE}; for n ≥ 1 the limit is held to J* too",
    expect="checked",
    lean=in_lean("corollary_18"),
    wrong={"first": 0},
)
def objective(first: int = 1, family: Family = DISTURBED) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        yield from (i.run.objective(n).in_limit() == i.base.objective(n) for n in ITERATES)
        yield from objective_nears_the_optimum(i, ITERATES[first:])

    return search(relations, family, instances=FEW)


@claim(
    "eudrl/corollary-19",
    "For any fixed n ≥ 1, J under π_n is as close to optimal as one likes near λ_0.",
    scope=f"all three segment spaces and {SCOPE}",
    expect="checked",
    lean=in_lean("corollary_19"),
    wrong={"first": 0},
)
def near_optimality(first: int = 1, family: Family = DISTURBED) -> Evidence:
    return search(lambda i: objective_nears_the_optimum(i, ITERATES[first:]), family, instances=FEW)


def bandit_nears_the_optimum(n: int) -> Evidence:
    bandit = Instance(load("bandit"), "all", 0, 0)
    return prove(objective_nears_the_optimum(bandit, [n]))


@claim(
    "eudrl/corollary-19.range",
    "Its range, which includes n = 0: for any fixed n, J under π_n is close to optimal near λ_0.",
    scope="Example 4 from the uniform policy, with n = 0",
    expect="refuted",
    severity="misprint",
)
def range_as_printed() -> Evidence:
    return bandit_nears_the_optimum(0)


@claim(
    "eudrl/corollary-19.range:repaired",
    "It holds for n ≥ 1, as its proof and the sentences before and after it say.",
    scope="the same example, with n = 1",
    expect="checked",
    lean=in_lean("corollary_19"),
    wrong={"n": 0},
)
def range_from_one(n: int = 1) -> Evidence:
    return cross_check(bandit_nears_the_optimum(n))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
