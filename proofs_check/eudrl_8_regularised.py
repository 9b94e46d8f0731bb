"""Štrupl et al., section 8: the long run of the recursion with regularisation ε.

c_M = 1 − ε(1 − M/|A|) is the most mass that a regularised policy can put on M optimal actions. Π*
holds the policies that do so on C. Here α is α(δ, ε) of Lemma 42.
"""

import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from sympy import Le, Rational, diff, sqrt, symbols

from proofs_check.support import boxes
from proofs_check.support.notation import (
    ONE_STEP,
    REGULARISED,
    SMALL,
    equal,
    least_share,
    least_start,
    rate,
    share,
)
from symudrl import (
    MDP,
    Evidence,
    Family,
    Instance,
    Quantity,
    Recursion,
    Relation,
    Task,
    check_claims,
    claim,
    f_map,
    load,
    prove,
    prove_scalar,
    search,
    z_map,
)

EDGE = REGULARISED.but(adjust=partial(boxes.on_the_edge, corollary=36))
ON_THE_EDGE = (
    "policies on the edge of the region c_M − π(O) ≤ κ_h/2, in all three segment spaces; "
    f"{ONE_STEP}"
)
x, gamma, epsilon, part = symbols("x gamma epsilon part")
RATES = [gamma > 0, epsilon > 0, gamma + epsilon < 1, part > 0, part <= 1]


def fixed_point(gamma: Any, epsilon: Any, part: Any) -> Any:
    """x* by the paper's formula, where `part` is M/|A|."""
    shifted = 1 - epsilon * (1 - part) - gamma
    return (shifted + sqrt(shifted**2 + 4 * gamma * epsilon * part)) / 2


def one_step(family: Family, scale: Any) -> Iterator[Evidence]:
    p, good, stray, weight, most = symbols("p good stray weight most")
    premises = [
        p > 0,
        weight > 0,
        good >= weight * p,
        stray >= 0,
        stray <= most,
        epsilon > 0,
        epsilon < 1,
    ]
    after = (1 - epsilon) * good / (good + stray) + epsilon * part
    bound = z_map(Rational(scale) * most / weight, epsilon, part)(p)
    yield prove_scalar(after >= bound, premises, label="The scalar step to D.3")

    def relations(i: Instance) -> Iterator[Relation]:
        for command in i.critical:
            optimal = Fraction(len(i.optimal(command)), len(i.task.actions))
            z = z_map(rate(i, command, least_share(i)) * scale, i.epsilon, optimal)
            yield i.mass(1, command) >= z(i.mass(0, command))

    yield search(relations, family.but(adjust=boxes.regular), label="Inequality D.3")


@claim(
    "eudrl/theorem-34.1",
    """One step raises π(O) of an ε-regular policy to at least z_γ(π(O)). So liminf π_n(O) ≥ x*,
    which tends to c_M with δ → 0: accumulation points are relatively continuous at λ_0.""",
    scope=f"each ε by itself, though the theorem lets ε move too; {ONE_STEP}",
    expect="checked",
    wrong={"scale": "1/1000"},
)
def long_run(scale: Any = 1) -> Iterator[Evidence]:
    return one_step(REGULARISED.but(segments="all"), scale)


@claim(
    "eudrl/theorem-34.2",
    "For any β, β̃ and ε in (0, 1) with γ + ε < 1, some δ gives liminf π_n(O) ≥ x*(γ, ε, M).",
    scope="Example 4 with ε = 1/10, β = 19/20 and β̃ = 1/8000, where γ < 0",
    expect="refuted",
)
def any_beta_as_printed() -> Iterator[Evidence]:
    delta, tenth, half = symbols("delta"), Rational(1, 10), Rational(1, 2)
    alpha = half * tenth / 2 * (1 - delta / 2)
    own = Rational(1, 8000) / ((1 - tenth - Rational(19, 20)) * alpha)
    bound, most = fixed_point(own, tenth, half), 1 - tenth * half
    label = "For every δ, γ + ε < 1, yet x* exceeds c_M, which no iterate after the first can"
    yield prove_scalar([own + tenth < 1, bound > most], [delta > 0, delta < 2], label=label)
    run = Recursion(load("bandit"), epsilon=tenth)
    yield prove(run.policy(1, 0, 1, 0, 0) <= most)
    yield prove_scalar(bound <= most, equal(delta, Rational(1, 100)), label="x* ≤ c_M")


@claim(
    "eudrl/theorem-34.2:repaired",
    (
        "The side condition β < (1 − ε)^N is implicit: Lemma 45 and Corollary 36 both ask "
        "for γ > 0. With it, x* lies in (c_M − γ, c_M)."
    ),
    scope="that range of x*, for all values; the bound on the iterates is checked under point 1",
    expect="proved",
    wrong={"least": -1},
    note="γ uses δ before δ is chosen; read it as holding for every small δ.",
)
def small_beta(least: int = 0) -> Evidence:
    gap = 1 - epsilon * (1 - part) - fixed_point(gamma, epsilon, part)
    return prove_scalar(
        [gap > 0, gap < gamma], [gamma > least, *RATES[1:]], label="0 < c_M − x* < γ"
    )


def bandit_step(restored: bool) -> Evidence:
    """Example 4 at δ = β = 1/1000 and β̃ = δ/2, for kernels within δ/2."""
    tenth, delta = Rational(1, 10), Rational(1, 1000)
    alpha = Rational(1, 2) * tenth / 2 * (1 - delta / 2)
    f = f_map(delta / 2 / ((1 - tenth - delta) * alpha))
    before, after = (Recursion(load("bandit"), epsilon=tenth).policy(n, 0, 1, 0, 0) for n in (1, 2))
    bound = (1 - tenth if restored else 1) * f(before) + tenth / 2
    return prove(after.named("π_2(O)") >= bound.named("the bound"), on=(delta / 8, delta / 4))


@claim(
    "eudrl/equation-d.3",
    "In the proof of Theorem 34, π_(n+1)(O) ≥ f_γ(π_n(O)) + εM/|A|.",
    scope="Example 4 with ε = 1/10, δ = β = 1/1000 and β̃ = δ/2",
    expect="refuted",
)
def factor_as_printed() -> Evidence:
    return bandit_step(restored=False)


@claim(
    "eudrl/equation-d.3:repaired",
    "The first term has the factor 1 − ε, as in the map z that the same line names.",
    scope="the same instance; Theorem 34.1 is checked with this form in general",
    expect="proved",
    wrong={"restored": False},
)
def factor(restored: bool = True) -> Evidence:
    return bandit_step(restored)


@claim(
    "eudrl/theorem-35",
    "Theorem 34, repaired, holds on trailing and on diagonal segments.",
    scope=ONE_STEP,
    expect="checked",
    wrong={"scale": "1/1000"},
)
def long_run_in_subspaces(scale: Any = 1) -> Iterator[Evidence]:
    return one_step(REGULARISED.but(segments=["trailing", "diagonal"]), scale)


@claim(
    "eudrl/corollary-36",
    """With the least μ̄ taken over C, and κ_h over the critical states of horizon h, the constants
    are defined and κ_h rises with h.""",
    scope=(
        "Example 7, to which the paper applies it; and a task with M = 1 at h = 1 and M = 2 "
        "at h = 2"
    ),
    expect="refuted",
    note="It also has N(N−1) for N(N+1), as Corollary 27 does.",
)
def constants_as_printed() -> Iterator[Evidence]:
    task = load("odt-grid-tied")
    least = least_start(task, Recursion(task).critical_states(alpha=0))
    yield prove(Quantity.of(least).named("min μ̄ on C in Example 7") > 0)
    moves = {0: {0: {1: 1}, 1: {1: 1}}, 1: {0: {1: 1}, 1: {0: 1}}}
    run = Recursion(Task(MDP(moves), 2, commands=[(0, 2, 1), (1, 1, 1)]))
    half, delta = Rational(1, 2), Rational(1, 10_000)
    alpha = half * (half / 2) ** 2 * (1 - delta / 2) ** 2
    beta, kappa = delta, []
    for command in sorted(run.critical_states(), key=lambda command: command.horizon):
        optimal = Rational(len(run.optimal_actions(*command)), 2)
        own = delta / ((half**2 - beta) * alpha)
        kappa.append(2 * (1 - half * (1 - optimal) - fixed_point(own, half, optimal)))
        beta += delta + kappa[-1]
    label = (
        f"κ_1 ≤ κ_2, with κ_1 ≈ {kappa[0].n(4)} and κ_2 ≈ {kappa[1].n(4)} at ε = 1/2 and δ = "
        "1/10000,"
    )
    yield prove_scalar(Le(kappa[0], kappa[1], evaluate=False), label=label)


@claim(
    "eudrl/corollary-36:repaired",
    """With Lemma 42's α, and κ_h at the fewest optimal actions anywhere on C, the constants are
    defined and rise with h. Points 1 to 5 are checked with them.""",
    scope=SMALL,
    expect="checked",
    wrong={"scale": 1000},
)
def constants(scale: int = 1) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        bound = boxes.bound_of(i, 36)
        yield Quantity.of(bound["alpha"]) > 0
        yield from (share(i.run, 0, command) >= scale * bound["alpha"] for command in i.critical)
        yield from boxes.ladder_rises(bound)

    return search(relations, EDGE, instances=30)


@claim(
    "eudrl/corollary-36.1",
    "In the long run, 2(c_M − π_n(O)) ≤ κ_N on C.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/1000"},
    note="The claim within the proof has ν_h for κ_h.",
)
def policies(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.stays_inside(i, 36, scale), EDGE, instances=30)


@claim(
    "eudrl/corollary-36.2",
    "In the long run, Q on C is within β_N of that of some policy in Π* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/3"},
)
def action_values(scale: Any = 1) -> Evidence:
    return search(
        lambda i: boxes.errors_are_bounded(i, 36, "action_value", scale), EDGE, instances=30
    )


@claim(
    "eudrl/corollary-36.3",
    "In the long run, V on C is within β_N + κ_N of that of some policy in Π* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/5"},
)
def values(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.errors_are_bounded(i, 36, "value", scale), EDGE, instances=30)


@claim(
    "eudrl/corollary-36.4",
    "In the long run, J is within Nδ/2 + β_N + κ_N of that of some policy in Π* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/10"},
)
def objective(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.errors_are_bounded(i, 36, "objective", scale), EDGE, instances=30)


@claim(
    "eudrl/corollary-36.5",
    """Once Q is within its bound, π_n(O) lies above the orbit of z from εM/|A|, which converges at
    the rate (1 − ε)γ/(x* + γ)² < 1.""",
    scope=f"two steps from far outside the region at horizon N; {ONE_STEP}",
    expect="checked",
    wrong={"scale": "1/10000"},
    note="β' should equal β_N + ε', and the side condition is γ' + ε < 1, not γ' + ε' < 1.",
)
def envelope(scale: Any = 1) -> Iterator[Evidence]:
    z = z_map(gamma, epsilon, part)
    slope = diff(z(x), x)
    goals = [equal(slope * Rational(scale), (1 - epsilon) * gamma / (x + gamma) ** 2), slope < 1]
    yield prove_scalar(goals, [*RATES, x > 0, equal(z(x), x)], label="The rate")

    def relations(i: Instance) -> Iterator[Relation]:
        own = boxes.lower(boxes.bound_of(i, 36)["gamma"][-1]) * Fraction(scale)
        for command in i.critical:
            optimal = Fraction(len(i.optimal(command)), len(i.task.actions))
            step, start = z_map(own, i.epsilon, optimal), i.epsilon * optimal
            yield i.mass(1, command) >= step(start)
            yield i.mass(2, command) >= step(step(start))

    yield search(
        relations, REGULARISED.but(adjust=partial(boxes.far_at_the_top, corollary=36)), instances=30
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
