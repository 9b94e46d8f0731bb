"""Štrupl et al., section 7.2: the long run when each critical state has one optimal action."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from sympy import Equivalent, Rational, diff, symbols

from proofs_check.support import boxes
from proofs_check.support.notation import NEAR, ONE_STEP, equal, least_start, pairs
from symudrl import (
    Evidence,
    Family,
    Instance,
    Quantity,
    Relation,
    check_claims,
    claim,
    h_map,
    minimum,
    prove_scalar,
    search,
)

HORIZONS = range(1, 9)
EACH_N = "all values, for each N from 1 to 8"
# With more states than actions, an optimal action is more often the only one.
UNIQUE = NEAR.but(states=[2, 3, 4, 4], actions=2, horizon=[1, 2, 2, 3, 3])
EDGE = UNIQUE.but(adjust=partial(boxes.on_the_edge, corollary=33))
ON_THE_EDGE = f"policies with π(O) just above x_u, in all three segment spaces; {ONE_STEP}"
x, y, b = symbols("x y b")


def u(t: Any, n: int) -> Any:
    return t ** (2 * n - 1) * (1 - t)


def peak(n: int) -> Any:
    return Rational(2 * n - 1, 2 * n)


def below_the_peak(n: int, scale: Any = 1) -> list[Any]:
    return [b > 0, b < u(peak(n), n) * scale]


@claim(
    "eudrl/lemma-30.1",
    "h(x) = x^(2N)/(x^(2N) + b) increases on [0, 1].",
    scope=EACH_N,
    expect="proved",
    wrong={"start": -1},
)
def increasing(start: int = 0) -> Iterator[Evidence]:
    for n in HORIZONS:
        h = h_map(b, n)
        yield prove_scalar(h(x) < h(y), [b > 0, x >= start, x < y, y <= 1], label=f"N = {n}")


@claim(
    "eudrl/lemma-30.2",
    """For x > 0, h(x) − x has the sign of u(x) − b, where u(x) = x^(2N−1)(1 − x) rises from 0 to
    b_0 and falls back. So for 0 < b < b_0 there are two positive fixed points, and h(x) > x
    between.""",
    scope=EACH_N,
    expect="proved",
    wrong={"shift": 1},
)
def fixed_points(shift: int = 0) -> Iterator[Evidence]:
    for n in HORIZONS:
        h, top = h_map(b, n), Rational(2 * n - 1 + shift, 2 * n + shift)
        signs = [Equivalent(h(x) > x, u(x, n) > b), Equivalent(h(x) < x, u(x, n) < b)]
        slope = diff(u(x, n), x)
        shape = [Equivalent(slope > 0, x < top), Equivalent(slope < 0, x > top)]
        yield prove_scalar(signs + shape, [b > 0, x > 0, x <= 1], label=f"N = {n}")


@claim(
    "eudrl/lemma-30.3",
    "An orbit of h never crosses a fixed point. So from above x_l it moves monotonically to x_u.",
    scope=f"{EACH_N}; that a monotone orbit converges to a fixed point is not mechanised",
    expect="proved",
    wrong={"flipped": True},
)
def orbits(flipped: bool = False) -> Iterator[Evidence]:
    for n in HORIZONS:
        h = h_map(u(y, n), n)
        goals = [equal(h(y), y), Equivalent(h(x) > y, x < y if flipped else x > y)]
        yield prove_scalar(goals, [x > 0, x <= 1, y > 0, y < 1], label=f"N = {n}")


@claim(
    "eudrl/lemma-30.4",
    "A sequence with y_(n+1) ≥ h(y_n) stays above the orbit of h from y_0.",
    scope=f"the step of the induction; {EACH_N}",
    expect="proved",
    wrong={"strictly": True},
)
def comparison(strictly: bool = False) -> Iterator[Evidence]:
    after = symbols("y_next")
    for n in HORIZONS:
        h = h_map(b, n)
        goal = after > h(x) if strictly else after >= h(x)
        yield prove_scalar(goal, [b > 0, x >= 0, y >= x, after >= h(y)], label=f"N = {n}")


@claim(
    "eudrl/lemma-30.5",
    "x_l rises and x_u falls with b: they are the inverses of u on its two monotone branches.",
    scope=f"{EACH_N}; that such inverses are continuous is not mechanised",
    expect="proved",
    wrong={"split": 1},
)
def branches(split: Any = None) -> Iterator[Evidence]:
    for n in HORIZONS:
        top = peak(n) if split is None else split
        goals = [(y > top) | (u(x, n) < u(y, n)), (x < top) | (u(x, n) > u(y, n))]
        yield prove_scalar(goals, [x >= 0, x < y, y <= 1], label=f"N = {n}")


@claim(
    "eudrl/lemma-30.6",
    "For b < b_0, g_l and g_u map their intervals into themselves, with slopes in [0, 1).",
    scope=EACH_N,
    expect="proved",
    wrong={"scale": 2},
)
def contractions(scale: int = 1) -> Iterator[Evidence]:
    for n in HORIZONS:
        power, upper = 2 * n - 1, 1 - b / x ** (2 * n - 1)
        goals = [upper >= peak(n), upper <= 1, diff(upper, x) >= 0, diff(upper, x) < 1]
        premises = below_the_peak(n, scale)
        yield prove_scalar(goals, [*premises, x >= peak(n), x <= 1], label=f"g_u, N = {n}")
        # y is g_l(x), whose slope is y / ((2N − 1)(1 − x)).
        root = [y >= 0, equal(y**power * (1 - x), b), x >= 0, x <= peak(n)]
        yield prove_scalar(
            [y <= peak(n), y < power * (1 - x)], premises + root, label=f"g_l, N = {n}"
        )


@claim(
    "eudrl/lemma-30.proof",
    "The last line of the proof: b = x_u^(2N)(1 − x_u).",
    scope="N = 1 and b = 20/81",
    expect="refuted",
)
def exponent_as_printed() -> Evidence:
    premises = [equal(b, Rational(20, 81)), equal(h_map(b, 1)(x), x), x > peak(1)]
    return prove_scalar(equal(b, x**2 * (1 - x)), premises, label="b = x²(1 − x)")


@claim(
    "eudrl/lemma-30.proof:repaired",
    "The exponent is 2N − 1, as in the lemma's own g_u.",
    scope=EACH_N,
    expect="proved",
    wrong={"less": 0},
)
def exponent(less: int = 1) -> Iterator[Evidence]:
    for n in HORIZONS:
        premises = [b > 0, x > 0, equal(h_map(b, n)(x), x)]
        yield prove_scalar(equal(b, x ** (2 * n - less) * (1 - x)), premises, label=f"N = {n}")


def least_mass(i: Instance, n: int) -> Quantity:
    return minimum(i.mass(n, command) for command in i.critical).named(f"min π_{n}(O)")


def one_step(family: Family, scale: Any) -> Iterator[Evidence]:
    good, stray, weight, most, power = symbols("good stray weight most power")
    premises = [power > 0, weight > 0, good >= weight * power, stray >= 0, stray <= most]
    bound = power / (power + Rational(scale) * most / weight)
    label = "The scalar step to 7.10, with a free variable for the power, so for every N"
    yield prove_scalar(good / (good + stray) >= bound, premises, label=label)

    def relation(i: Instance) -> Relation:
        i.require(i.critical and all(len(i.optimal(command)) == 1 for command in i.critical))
        n, kept = i.task.horizon, (1 - i.distance / 2) ** (2 * i.task.horizon)
        level = i.distance * n * pairs(i.task) / (2 * kept * least_start(i.task))
        return least_mass(i, 1) >= h_map(level * scale, n)(least_mass(i, 0))

    yield search(
        relation, family.but(noise=["1/1000", "1/10"]), instances=40, label="Inequality 7.10"
    )


@claim(
    "eudrl/theorem-31",
    """One step raises the least π(O) on C to at least h_b of it, where b = δN²(N+1)/(4(1 −
    δ/2)^(2N) min μ̄). So for small δ, liminf π_n(O) ≥ x_u(b), which tends to 1 with δ → 0.""",
    scope=ONE_STEP,
    expect="checked",
    wrong={"scale": "1/1000"},
)
def long_run(scale: Any = 1) -> Iterator[Evidence]:
    return one_step(UNIQUE.but(segments="all"), scale)


@claim(
    "eudrl/theorem-32",
    "Theorem 31 holds on trailing and on diagonal segments.",
    scope=ONE_STEP,
    expect="checked",
    wrong={"scale": "1/100"},
)
def long_run_in_subspaces(scale: Any = 1) -> Iterator[Evidence]:
    return one_step(UNIQUE.but(segments=["trailing", "diagonal"]), scale)


@claim(
    "eudrl/corollary-33.1",
    "For δ < δ_0, from π_0(O) > x_l, in the long run π_n(O) ≥ x_u on C.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/1000"},
    note="The sentence after the corollary defines x_u(δ) as x_l(b(δ)), for x_u(b(δ)).",
)
def policies(scale: Any = 1) -> Iterator[Evidence]:
    delta = symbols("delta")
    rising = [diff(delta / (1 - delta / 2) ** (2 * n), delta) > 0 for n in HORIZONS]
    yield prove_scalar(
        rising, [delta >= 0, delta < 2], label="b rises with δ, so δ_0 is unique, for N ≤ 8"
    )
    yield search(lambda i: boxes.stays_inside(i, 33, scale), EDGE, instances=30)


@claim(
    "eudrl/corollary-33.2",
    "In the long run, V on C is within 1 − ((1 − δ/2) x_u)^N of V* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/2"},
)
def values(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.errors_are_bounded(i, 33, "value", scale), EDGE, instances=30)


@claim(
    "eudrl/corollary-33.3",
    "In the long run, J is within that plus Nδ/2 of J* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/4"},
)
def objective(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.errors_are_bounded(i, 33, "objective", scale), EDGE, instances=30)


@claim(
    "eudrl/corollary-33.4",
    "π_n(O) lies above the orbit of h from its start, which converges at the rate 2N(1 − x_u) < 1.",
    scope=f"two steps from a seeded π_0; the rate for each N from 1 to 8; {ONE_STEP}",
    expect="checked",
    wrong={"scale": "1/100"},
)
def envelope(scale: Any = 1) -> Iterator[Evidence]:
    for n in HORIZONS:
        slope = diff(h_map(b, n)(x), x)
        paper = 2 * n * b * x ** (2 * n - 1) / (x ** (2 * n) + b) ** 2
        goals = [equal(slope, paper), equal(slope, 2 * n * (1 - x) * Rational(scale)), slope < 1]
        yield prove_scalar(
            goals, [equal(b, u(x, n)), x > peak(n), x < 1], label=f"The rate for N = {n}"
        )

    def relations(i: Instance) -> list[Relation]:
        h = h_map(boxes.bound_of(i, 33)["b"] * Rational(scale), i.task.horizon)
        return [least_mass(i, 1) >= h(least_mass(i, 0)), least_mass(i, 2) >= h(h(least_mass(i, 0)))]

    yield search(
        relations, UNIQUE.but(adjust=partial(boxes.near_the_limit, corollary=33)), instances=30
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
