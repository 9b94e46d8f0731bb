"""Štrupl et al., appendix D: the lemmas behind the regularised recursion.

c_M = 1 − ε(1 − M/|A|) is the most mass that a regularised policy can put on M optimal actions. Π*
holds the policies that do so on C.
"""

import sys
from collections.abc import Iterator

from sympy import Equivalent, sqrt, symbols

from proofs_check.support import on_track
from proofs_check.support.lean import in_lean
from proofs_check.support.near_optimal import close_to_optimal, nearest_optimal
from proofs_check.support.notation import (
    FEW,
    REGULARISED,
    SMALL,
    equal,
    most_mass,
    total,
)
from proofs_check.support.premises import with_a_choice
from symudrl import (
    Evidence,
    Instance,
    Relation,
    check_claims,
    claim,
    cross_check,
    prove_scalar,
    search,
    z_map,
)


@claim(
    "eudrl/lemma-40",
    "Lemma 6 holds with regularisation.",
    scope="every task, every n, and 0 < ε < 1",
    expect="proved",
    lean=in_lean("lemma_6", "lemma_6_4"),
    wrong={"near": False},
)
def supports_persist(near: bool = True) -> Iterator[Evidence]:
    return on_track.all_five(epsilon=on_track.SOME_EPSILON, near=near, shape=on_track.SHAPE)


@claim(
    "eudrl/remark-43",
    """For an ε-regular π, 2(c_M − π(O)) < δ on C exactly if some policy in Π* that dominates π on O
    is within the L1 distance δ of it on C, and exactly if any policy in Π* is.""",
    scope=f"the distance to one such policy, on {SMALL}",
    expect="checked",
    lean=in_lean("remark_43"),
    wrong={"factor": 1},
    note="Its item (a) must range over all of C.",
)
def distance_to_the_optimal_set(factor: int = 2) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        ideal = nearest_optimal(i)
        for x in i.critical:
            gaps = (abs(i.run.policy(0, *x, a) - ideal.policy(0, *x, a)) for a in i.task.actions)
            yield total(gaps) == factor * (most_mass(i, x) - i.mass(0, x))

    family = REGULARISED.but(adjust=lambda i: close_to_optimal(with_a_choice(i)))
    return search(relations, family, instances=FEW)


@claim(
    "eudrl/lemma-45",
    """For ε > 0 and 0 < γ < 1 − ε, z(x) = (1 − ε)x/(x + γ) + εM/|A| increases on [0, 1]. Its orbits
    converge to its one fixed point there, the x* of the printed formula, which tends to c_M with γ
    → 0. If y_n ∈ [0, 1] and y_(n+1) ≥ z(y_n), then y_n lies above the orbit from y_0, and liminf
    y_n ≥ x*.""",
    scope="the fixed point and one step of z, for all values",
    expect="checked",
    lean=in_lean("lemma_45", "lemma_45_limit"),
    wrong={"four": 2},
)
def z_lemma(four: int = 4) -> Iterator[Evidence]:
    x, y, star, gamma, epsilon, part = symbols("x y x_star gamma epsilon part")
    z, shifted = z_map(gamma, epsilon, part), 1 - epsilon * (1 - part) - gamma
    rates = [gamma > 0, epsilon > 0, gamma + epsilon < 1, part > 0, part <= 1]
    formula = (shifted + sqrt(shifted**2 + four * gamma * epsilon * part)) / 2
    yield cross_check(prove_scalar(equal(z(formula), formula), rates, label="The formula"))
    goals = [z(x) < z(y), Equivalent(z(x) > x, x < star), Equivalent(z(x) < x, x > star)]
    premises = [*rates, x >= 0, x < y, y <= 1, star > 0, equal(z(star), star)]
    yield cross_check(prove_scalar(goals, premises, label="z increases, and moves x towards x*"))


@claim(
    "eudrl/lemma-46",
    "Lemma 40 holds on trailing and on diagonal segments.",
    scope="every task, every n, and 0 < ε < 1",
    expect="proved",
    lean=in_lean("lemma_6", "lemma_6_4"),
    wrong={"near": False},
)
def supports_persist_in_subspaces(near: bool = True) -> Iterator[Evidence]:
    return on_track.all_five(
        segments=on_track.SUBSPACES, epsilon=on_track.SOME_EPSILON, near=near, shape=on_track.SHAPE
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
