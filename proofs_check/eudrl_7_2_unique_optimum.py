"""Štrupl et al., section 7.2: the long run when each critical state has one optimal action."""

import sys
from collections.abc import Callable, Iterator
from fractions import Fraction

from sympy import Equivalent, Expr, Rational, Rel, diff, symbols

from proofs_check.support.corollaries import LIMITS, bound_of, in_the_limit, upper
from proofs_check.support.extremes import BUILT, BUILT_AND_SEEDED, on_built_tasks
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import equal, least_mass
from proofs_check.support.sharper import unique_optimum_step
from symudrl import (
    Evidence,
    Instance,
    Relation,
    check_claims,
    claim,
    cross_check,
    h_map,
    prove_scalar,
)

HORIZONS = range(1, 9)
ONE_STEP = (
    f"the step of new/theorem-31-sharper, which implies inequality 7.10, on {BUILT_AND_SEEDED}"
)
x, y, b = symbols("x y b")


def u(t: Expr, n: int) -> Expr:
    return t ** (2 * n - 1) * (1 - t)


def peak(n: int) -> Rational:
    return Rational(2 * n - 1, 2 * n)


def below_the_peak(n: int, scale: int | str = 1) -> list[Rel]:
    return [b > 0, b < u(peak(n), n) * scale]


def for_each_horizon(goals: Callable[[int], list[object]], premises: list[Rel]) -> list[Evidence]:
    return cross_check(prove_scalar(goals(n), premises, label=f"N = {n}") for n in HORIZONS)


@claim(
    "eudrl/lemma-30.1",
    "For N ≥ 1 and 0 < b < b_0, h(x) = x^(2N)/(x^(2N) + b) increases on [0, 1].",
    scope="all values, for N ≤ 8",
    expect="checked",
    lean=in_lean("lemma_30_1"),
    wrong={"start": -1},
)
def increasing(start: int = 0) -> list[Evidence]:
    premises = [b > 0, x >= start, x < y, y <= 1]
    return for_each_horizon(lambda n: [h_map(b, n)(x) < h_map(b, n)(y)], premises)


@claim(
    "eudrl/lemma-30.2",
    "h has the three fixed points 0 < x_l < x_u < 1, and h(x) > x exactly between the last two.",
    scope="""for N ≤ 8, that h(x) − x has the sign of u(x) − b, where u(x) = x^(2N−1)(1 − x) peaks
    at (2N − 1)/(2N)""",
    expect="checked",
    lean=in_lean("lemma_30_2"),
    wrong={"shift": 1},
)
def fixed_points(shift: int = 0) -> list[Evidence]:
    def goals(n: int) -> list[object]:
        h, top = h_map(b, n), Rational(2 * n - 1 + shift, 2 * n + shift)
        signs = [Equivalent(h(x) > x, u(x, n) > b), Equivalent(h(x) < x, u(x, n) < b)]
        return [*signs, Equivalent(diff(u(x, n), x) > 0, x < top)]

    return for_each_horizon(goals, [b > 0, x > 0, x <= 1])


@claim(
    "eudrl/lemma-30.3",
    "h maps (x_l, 1] into itself, and its orbits there converge to x_u.",
    scope="for N ≤ 8, that h(x) lies above a positive fixed point exactly when x does",
    expect="checked",
    lean=in_lean("lemma_30_3"),
    wrong={"flipped": True},
)
def orbits(flipped: bool = False) -> list[Evidence]:
    def goals(n: int) -> list[object]:
        # Each positive fixed point y has b = u(y), by eudrl/lemma-30.proof:repaired.
        h = h_map(u(y, n), n)
        return [equal(h(y), y), Equivalent(h(x) > y, x < y if flipped else x > y)]

    return for_each_horizon(goals, [x > 0, x <= 1, y > 0, y < 1])


@claim(
    "eudrl/lemma-30.4",
    """If y_0 > x_l and y_(n+1) ≥ h(y_n) in [0, 1], then y_n lies above the orbit from y_0, and
    liminf y_n ≥ x_u.""",
    scope="the step of the induction, for N ≤ 8",
    expect="checked",
    lean=in_lean("lemma_30_4"),
    wrong={"strictly": True},
)
def comparison(strictly: bool = False) -> list[Evidence]:
    def goals(n: int) -> list[object]:
        h, after = h_map(b, n), symbols("y_next")
        return [(after < h(y)) | (after > h(x) if strictly else after >= h(x))]

    return for_each_horizon(goals, [b > 0, x >= 0, y >= x])


@claim(
    "eudrl/lemma-30.5",
    """As b goes from 0 to b_0, x_l rises from 0 and x_u falls from 1, continuously and strictly,
    until they meet at (2N − 1)/(2N).""",
    scope="for N ≤ 8, that their common inverse u rises up to that point, and falls from there",
    expect="checked",
    lean=in_lean("lemma_30_5"),
    wrong={"split": 1},
)
def branches(split: int | None = None) -> list[Evidence]:
    def goals(n: int) -> list[object]:
        top = peak(n) if split is None else split
        return [(y > top) | (u(x, n) < u(y, n)), (x < top) | (u(x, n) > u(y, n))]

    return for_each_horizon(goals, [x >= 0, x < y, y <= 1])


@claim(
    "eudrl/lemma-30.6",
    """The core of the proof, for N ≤ 8 and 0 < b < b_0: g_l and g_u map their intervals into
    themselves, with slopes in [0, 1).""",
    scope="all values; the appeal to Banach's theorem is not mechanised",
    expect="proved",
    wrong={"scale": 2},
)
def contractions(scale: int = 1) -> Iterator[Evidence]:
    for n in HORIZONS:
        power, g_u = 2 * n - 1, 1 - b / x ** (2 * n - 1)
        goals = [g_u >= peak(n), g_u <= 1, diff(g_u, x) >= 0, diff(g_u, x) < 1]
        premises = below_the_peak(n, scale)
        yield prove_scalar(goals, [*premises, x >= peak(n), x <= 1], label=f"g_u, N = {n}")
        # y is g_l(x), which the curve defines implicitly.
        curve = y**power * (1 - x)
        slope = -diff(curve, x) / diff(curve, y)
        root = [y >= 0, equal(curve, b), x >= 0, x <= peak(n)]
        goals = [y <= peak(n), slope >= 0, slope < 1]
        yield prove_scalar(goals, premises + root, label=f"g_l, N = {n}")


@claim(
    "eudrl/lemma-30.proof",
    "A misprint in the last line of the proof: b = x_u^(2N)(1 − x_u).",
    scope="N = 1 and b = 20/81",
    expect="refuted",
    severity="misprint",
)
def exponent_as_printed() -> Evidence:
    premises = [equal(b, Rational(20, 81)), equal(h_map(b, 1)(x), x), x > peak(1)]
    return prove_scalar(equal(b, x**2 * (1 - x)), premises, label="b = x²(1 − x)")


@claim(
    "eudrl/lemma-30.proof:repaired",
    """The exponent is 2N − 1, as in the lemma's own g_u: for N ≤ 8 and b > 0, each positive fixed
    point x of h has b = x^(2N−1)(1 − x).""",
    scope="all values",
    expect="proved",
    wrong={"less": 0},
)
def exponent(less: int = 1) -> Iterator[Evidence]:
    for n in HORIZONS:
        premises = [b > 0, x > 0, equal(h_map(b, n)(x), x)]
        yield prove_scalar(equal(b, x ** (2 * n - less) * (1 - x)), premises, label=f"N = {n}")


@claim(
    "eudrl/theorem-31",
    """Let π_0 > 0, with one optimal action at each critical state. For small δ, within that
    distance of λ_0, liminf π_n(O) ≥ x_u(b) on C, where b = δN²(N+1)/(4(1 − δ/2)^(2N) min μ̄). This
    bound tends to 1 with δ → 0.""",
    scope=ONE_STEP,
    expect="checked",
    lean=in_lean("theorem_31", "equation_7_10"),
    wrong={"unique": False},
)
def long_run(scale: str = "1", unique: bool = True) -> Iterator[Evidence]:
    return unique_optimum_step(["all"], scale, unique)


@claim(
    "eudrl/theorem-32",
    "Theorem 31 holds on trailing and on diagonal segments.",
    scope=ONE_STEP,
    expect="checked",
    lean=in_lean("theorem_31", "equation_7_10"),
    wrong={"unique": False},
)
def long_run_in_subspaces(scale: str = "1", unique: bool = True) -> Iterator[Evidence]:
    return unique_optimum_step(["trailing", "diagonal"], scale, unique)


@claim(
    "eudrl/corollary-33.1",
    """Under the premises of Theorem 31, b(δ) = b_0 has one solution δ_0 in (0, 2). Up to there x_l
    rises and x_u falls, continuously. For δ < δ_0, from π_0(O) > x_l, liminf π_n(O) ≥ x_u on C.""",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_33_functions", "corollary_33_1", "example_of_corollary_33"),
    wrong={"scale": "49/50"},
    note="The sentence after the corollary defines x_u(δ) as x_l(b(δ)), for x_u(b(δ)).",
)
def policies(scale: str = "1") -> Evidence:
    return in_the_limit(33, "policy", scale)


@claim(
    "eudrl/corollary-33.2",
    "In the long run, V on C is within 1 − ((1 − δ/2) x_u)^N of V* at λ_0.",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_33_2"),
    wrong={"scale": "49/50"},
)
def values(scale: str = "1") -> Evidence:
    return in_the_limit(33, "value", scale)


@claim(
    "eudrl/corollary-33.3",
    "In the long run, J is within that plus Nδ/2 of J* at λ_0.",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_33_3"),
    wrong={"scale": "1/5"},
)
def objective(scale: str = "1") -> Evidence:
    return in_the_limit(33, "objective", scale)


@claim(
    "eudrl/corollary-33.4",
    """On C, π_n is within 2(1 − x_n) of an optimal policy, where x_n is the orbit of h from the
    least π_0(O). Unless that start is x_u, the orbit converges q-linearly at the printed rate. That
    rate, and the errors in points 1 to 3, tend to 0 with δ.""",
    scope=f"three steps, on {BUILT}; not the rate",
    expect="checked",
    lean=in_lean("corollary_33_4", "corollary_33_rate"),
    wrong={"scale": "49/50"},
    note="The ratio that defines the rate is 0/0 for an orbit that starts at x_u.",
)
def envelope(scale: str = "1") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        if (bound := bound_of(i, 33)).applies:
            h, orbit = h_map(upper(bound["b"]) * Fraction(scale), i.task.horizon), least_mass(i, 0)
            for n in 1, 2, 3:
                orbit = h(orbit).named(f"step {n} of h")
                yield least_mass(i, n) >= orbit

    return on_built_tasks(relations)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
