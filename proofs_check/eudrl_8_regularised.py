"""Štrupl et al., section 8: the long run of the recursion with regularisation ε.

c_M = 1 − ε(1 − M/|A|) is the most mass that a regularised policy can put on M optimal actions. Π*
holds the policies that do so on C. The paper's constant α(δ, ε) of Lemma 42 is α_42 here.
"""

import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from sympy import Expr, Le, Lt, Rational, sqrt, symbols

from proofs_check.support.corollaries import (
    EPSILON,
    LIMITS,
    bound_of,
    constants_rise,
    in_the_limit,
    upper,
)
from proofs_check.support.extremes import (
    BUILT,
    BUILT_AND_SEEDED,
    built,
    on_built_and_seeded,
    on_built_tasks,
)
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import least_share, least_start, optimal_share, share, spelt
from proofs_check.support.premises import misleading
from proofs_check.support.sharper import FAINT, regularised_shortfall
from symudrl import (
    MDP,
    Evidence,
    Instance,
    Quantity,
    Recursion,
    Relation,
    Task,
    check_claims,
    claim,
    cross_check,
    f_map,
    load,
    prove,
    prove_scalar,
    z_map,
)

SHARPER = f"the bound of new/theorem-34-sharper, for n = 2 and 3, on {BUILT_AND_SEEDED}"
WITHOUT_TIES = f"{LIMITS}, where the optimal action is unique"


def fixed_point(gamma: Expr, epsilon: Expr, part: Expr) -> Expr:
    """x* by the paper's formula, where `part` is M/|A|."""
    shifted = 1 - epsilon * (1 - part) - gamma
    return (shifted + sqrt(shifted**2 + 4 * gamma * epsilon * part)) / 2


def steps_above_z(spaces: Sequence[str], scale: str) -> Iterator[Evidence]:
    """Inequality D.3 at its least γ, which has β = 0 and β̃ = Nδ/2."""

    def relations(i: Instance) -> Iterator[Relation]:
        horizon = i.task.horizon
        gamma = i.distance * horizon / (least_share(i) * 2 * (1 - i.epsilon) ** horizon)
        for n, x in product((1, 2), misleading(i)):
            z = z_map(gamma * scale, i.epsilon, optimal_share(i, x))
            yield i.mass(n + 1, x) >= z(i.mass(n, x)).named(f"z(π_{n}(O))")

    return on_built_and_seeded(relations, FAINT.but(segments=spaces))


@claim(
    "eudrl/theorem-34.1",
    """Let π_0 > 0 and 0 < ε_0 < 1. As (λ, ε) → (λ_0, ε_0), the accumulation points of π_n tend on C
    to the policies of Π*, relative to O.""",
    scope=SHARPER,
    expect="checked",
    lean=in_lean("theorem_34_1", "accumulation_points_exist"),
    wrong={"scale": "1/2"},
)
def long_run(scale: str = "1") -> Iterator[Evidence]:
    return regularised_shortfall(["all"], scale, first=2)


@claim(
    "eudrl/theorem-34.2",
    """Let β, β̃, ε ∈ (0, 1). For every small δ with 0 < γ < 1 − ε, where γ = β̃/(((1 − ε)^N −
    β)α_42), liminf π_n(O) ≥ x*(γ, ε, M) on C within that distance of λ_0. As β and β̃ vanish, x*
    tends to c_M. So does liminf π_n(O), as (λ, ε) → (λ_0, ε_0).""",
    scope=f"inequality D.3 for π_2 and π_3, at its least γ, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("theorem_34_2", "theorem_34_2_limit"),
    wrong={"scale": "1/12"},
    note="""It leaves β < (1 − ε)^N, and so γ > 0, unsaid, but takes x* from Lemma 45, which defines
    it only there. γ uses δ before δ is chosen; read it as holding for every small δ.""",
)
def common_bound(scale: str = "1") -> Iterator[Evidence]:
    return steps_above_z(["all"], scale)


@claim(
    "eudrl/theorem-34.2.gap",
    "One fact about its bound: for ε > 0 and 0 < γ < 1 − ε, c_M − γ ≤ x* < 1.",
    scope="even c_M − γ < x* < c_M, for all values, with M/|A| any number in (0, 1]",
    expect="proved",
    lean=in_lean("lemma_45"),
    wrong={"least": -1},
)
def gap_of_the_bound(least: int = 0) -> Evidence:
    gamma, epsilon, part = symbols("gamma epsilon part")
    premises = [gamma > least, epsilon > 0, gamma + epsilon < 1, part > 0, part <= 1]
    gap = 1 - epsilon * (1 - part) - fixed_point(gamma, epsilon, part)
    return prove_scalar([gap > 0, gap < gamma], premises, label="0 < c_M − x* < γ")


def bandit_step(restored: bool) -> Evidence:
    """Example 4 at δ = β = 1/1000 and β̃ = δ/2, for kernels within δ/2."""
    tenth, delta = Rational(1, 10), Rational(1, 1000)
    alpha_42 = Rational(1, 2) * tenth / 2 * (1 - delta / 2)
    f = f_map(delta / 2 / ((1 - tenth - delta) * alpha_42))
    before, after = (Recursion(load("bandit"), epsilon=tenth).policy(n, 0, 1, 0, 0) for n in (1, 2))
    bound = (1 - tenth if restored else 1) * f(before) + tenth / 2
    return prove(after.named("π_2(O)") >= bound.named("the bound"), on=(delta / 8, delta / 4))


@claim(
    "eudrl/equation-d.3",
    "A misprint in the proof of Theorem 34: π_(n+1)(O) ≥ f_γ(π_n(O)) + εM/|A|.",
    scope="Example 4 with the noise alpha, at ε = 1/10, δ = β = 1/1000 and β̃ = δ/2",
    expect="refuted",
    severity="misprint",
)
def factor_as_printed() -> Evidence:
    return bandit_step(restored=False)


@claim(
    "eudrl/equation-d.3:repaired",
    """For n ≥ 1, 0 < β < (1 − ε)^N and β̃ ≥ Nδ/2 it holds with the factor 1 − ε on the first term,
    as in the map z to which the display equates it.""",
    scope="the same instance",
    expect="checked",
    lean=in_lean("equation_D_3"),
    wrong={"restored": False},
    note="""It is asserted for n ≥ 0, but takes its constant from Lemma 42, which needs n ≥ 1. The
    recursion that the proof displays before it lacks the factor 1 − ε too.""",
)
def factor(restored: bool = True) -> Evidence:
    return cross_check(bandit_step(restored))


@claim(
    "eudrl/theorem-35",
    "Theorem 34 holds on trailing and on diagonal segments.",
    scope=SHARPER,
    expect="checked",
    lean=in_lean("theorem_34_1", "theorem_34_2", "theorem_34_2_limit"),
    wrong={"scale": "1/2"},
)
def long_run_in_subspaces(scale: str = "1") -> Iterator[Evidence]:
    return regularised_shortfall(["trailing", "diagonal"], scale, first=2)


@claim(
    "eudrl/corollary-36",
    """Its constant, taken from Lemma 42 as its proof says, is a positive lower bound on the share v
    for n ≥ 1. Some task meets its premises.""",
    scope=f"n = 1, on {BUILT}",
    expect="checked",
    lean=in_lean("lemma_42", "example_of_corollary_36"),
    wrong={"scale": 5},
    note="""κ_N is a maximum over the empty set if no critical state has the horizon N. The points
    hold with κ_h at any number M of optimal actions, so any may stand in.""",
)
def constant(scale: int = 1) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        if (bound := bound_of(i, 36)).applies:
            least = Quantity.of(bound["alpha"]).named("α_42")
            yield least > 0
            yield from (share(i.run, 1, x) >= scale * least for x in i.critical)

    return on_built_tasks(relations, epsilon=EPSILON[36])


def example_7_constant(over_critical: bool) -> Evidence:
    """On Example 7, the printed minimum is positive, or else the constant of Lemma 42 is."""
    i = Instance(load("odt-grid-tied"), "trailing", "1/10", "5e-11")
    if not over_critical:
        return prove(least_share(i) > 0, alpha=i.noise)
    x = min(i.critical, key=lambda x: least_start(i.task, [x]))
    start = Quantity.of(least_start(i.task, [x])).named(f"At the critical state {spelt(x)}, μ̄")
    return prove(start > 0)


@claim(
    "eudrl/corollary-36.constant",
    """A misprint in the constant, not one of the five points: γ_h divides by a multiple of the
    least μ̄ over C, so that minimum is positive.""",
    scope="Example 7, to which the paper applies the corollary",
    expect="refuted",
    severity="misprint",
)
def constant_as_printed() -> Evidence:
    return example_7_constant(over_critical=True)


@claim(
    "eudrl/corollary-36.constant:repaired",
    """The proof says that the constant is α_42 of Lemma 42. That has the least μ̄ over the initial
    commands, and N(N+1) for the printed N(N−1). It is positive, and points 1 to 5 are read with
    it.""",
    scope="the same example",
    expect="checked",
    lean=in_lean("lemma_42"),
    wrong={"over_critical": True},
    note="Where the printed constant is positive, its tighter bounds are not known to be false.",
)
def constant_of_lemma_42(over_critical: bool = False) -> Evidence:
    return cross_check(example_7_constant(over_critical))


@claim(
    "eudrl/corollary-36.remark",
    """A remark within the corollary: κ_h, a maximum over the critical states of horizon h, rises
    with h. The proof needs κ_h ≤ κ_N, to get point 1 from its bounds for each horizon.""",
    scope="""a task with M = 1 at h = 1 and M = 2 at h = 2, at ε = 1/2 and δ = 1/100000, where the
    corollary's premises hold""",
    expect="refuted",
    severity="error",
)
def ladder_as_printed() -> Iterator[Evidence]:
    moves = {0: {0: {1: 1}, 1: {1: 1}}, 1: {0: {1: 1}, 1: {0: 1}}}
    run = Recursion(Task(MDP(moves), 2, commands=[(0, 2, 1), (1, 1, 1)]))
    half, delta = Rational(1, 2), Rational(1, 100_000)
    # With the misprinted constant alone, the witness could be an effect of that misprint.
    for name, divisor in ("the printed constant", 1), ("α_42", 3):
        alpha = half * (half / 2) ** 2 * (1 - delta / 2) ** 2 / divisor
        beta, kappa, premises = delta, [], []
        for command in sorted(run.critical_states(), key=lambda command: command.horizon):
            optimal = Rational(len(run.optimal_actions(*command)), 2)
            gamma = delta / ((half**2 - beta) * alpha)
            premises += [Lt(*sides, evaluate=False) for sides in [(0, gamma), (gamma + half, 1)]]
            kappa.append(2 * (1 - half * (1 - optimal) - fixed_point(gamma, half, optimal)))
            beta += delta + kappa[-1]
        label = f"With {name}, κ_1 ≈ {kappa[0].n(4)} and κ_2 ≈ {kappa[1].n(4)}, so κ_1 ≤ κ_2"
        yield prove_scalar(Le(kappa[0], kappa[1], evaluate=False), premises, label=label)


@claim(
    "eudrl/corollary-36.remark:repaired",
    """Under the corollary's premises, with α_42, β_h and γ_h rise with h, and κ_h does if M does
    not grow with h. All three, and the errors of points 1 to 4, tend to 0 with δ. Point 1 holds
    whichever M each κ_h takes, by another proof.""",
    scope="that they rise, on one task with N = 3",
    expect="checked",
    lean=in_lean("corollary_36_constants", "corollary_36_1"),
    wrong={"rising": False},
)
def ladder(rising: bool = True) -> Evidence:
    i = built("three covered rungs alone", "all", EPSILON[36])
    return cross_check(prove(constants_rise(i, 36, rising)))


@claim(
    "eudrl/corollary-36.1",
    """With α_42 for the printed α: under the premises of Theorem 34, if every β_h lies in (0, 1)
    and every γ_h in (0, 1 − ε), then within the distance δ < 1 of λ_0, limsup 2(c_M − π_n(O)) ≤ κ_N
    on C.""",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_36_1"),
    wrong={"scale": "1/40"},
    note="The claim within the proof has ν_h for κ_h.",
)
def policies(scale: str = "1") -> Evidence:
    return in_the_limit(36, "policy", scale)


@claim(
    "eudrl/corollary-36.2",
    """With α_42 for the printed α: in the long run, Q on C is within β_N of that of some policies
    in Π* at λ_0.""",
    scope=WITHOUT_TIES,
    expect="checked",
    lean=in_lean("corollary_36_2"),
    wrong={"scale": "2/5"},
)
def action_values(scale: str = "1") -> Evidence:
    return in_the_limit(36, "action_value", scale)


@claim(
    "eudrl/corollary-36.3",
    """With α_42 for the printed α: in the long run, V on C is within β_N + κ_N of that of some
    policies in Π* at λ_0.""",
    scope=WITHOUT_TIES,
    expect="checked",
    lean=in_lean("corollary_36_3"),
    wrong={"scale": "1/20"},
)
def values(scale: str = "1") -> Evidence:
    return in_the_limit(36, "value", scale)


@claim(
    "eudrl/corollary-36.4",
    """With α_42 for the printed α: in the long run, J is within Nδ/2 + β_N + κ_N of that of some
    policies in Π* at λ_0.""",
    scope=WITHOUT_TIES,
    expect="checked",
    lean=in_lean("corollary_36_4"),
    wrong={"scale": "1/25"},
)
def objective(scale: str = "1") -> Evidence:
    return in_the_limit(36, "objective", scale)


@claim(
    "eudrl/corollary-36.5",
    """With α_42 for the printed α: let γ' > 0 be γ_N with any larger β for β_N. From some n on, π_n
    is on C within 2(c_M − x_n) of a policy in Π*, where x_n is the orbit of z_γ' from εM/|A|. That
    converges q-linearly at the rate (1 − ε)γ'/(x* + γ')², which tends to 0 with δ if β < (1 − ε)^N
    is held fixed.""",
    scope=f"n = 1 to 3, on {BUILT}; not the rate",
    expect="checked",
    lean=in_lean("corollary_36_5", "corollary_36_rate", "corollary_36_constants"),
    wrong={"scale": "1/12"},
    note="""It prints β' > β_N + ε' and γ' + ε' < 1, where Corollary 27 and Lemma 45 suggest = and
    γ' + ε < 1. It holds in either reading.""",
)
def envelope(scale: str = "1") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        bound = bound_of(i, 36)
        for x in i.critical if bound.applies else ():
            part = optimal_share(i, x)
            z = z_map(upper(bound["gamma"][-1]) * Fraction(scale), i.epsilon, part)
            start = i.epsilon * part
            for n, orbit in enumerate([start, z(start), z(z(start))], 1):
                yield i.mass(n, x) >= orbit

    return on_built_tasks(relations, epsilon=EPSILON[36])


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
