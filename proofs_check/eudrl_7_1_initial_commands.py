"""Štrupl et al., section 7.1: the long run when every critical state is an initial command.

Here α = 2 · min μ̄ / (N(N+1)), with the minimum over C. It is not the parameter of a ray.
"""

import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from sympy import Equivalent, Rational, diff, symbols

from proofs_check.support import boxes
from proofs_check.support.notation import (
    NEAR,
    ONE_STEP,
    SMALL,
    equal,
    least_start,
    pairs,
    rate,
    row_distance,
    share,
)
from symudrl import (
    MDP,
    Command,
    Evidence,
    Family,
    Instance,
    Recursion,
    Relation,
    Task,
    check_claims,
    claim,
    f_map,
    maximum,
    minimum,
    prove,
    prove_scalar,
    search,
    unchecked,
)

COVERED = NEAR.but(cover=True)
EDGE = COVERED.but(adjust=partial(boxes.on_the_edge, corollary=27))
ON_THE_EDGE = (
    f"policies on the edge of the region 1 − π(O) ≤ γ_h, in all three segment spaces; {ONE_STEP}"
)
x, y, gamma = symbols("x y gamma")
f = f_map(gamma)
RATE = [gamma > 0, gamma < 1]


@claim(
    "eudrl/lemma-20",
    "Where V* or Q* is 0 at λ_0, it is at most δh/2 at distance δ, and so under every policy.",
    scope=f"every policy, through V* and Q*, on {SMALL}",
    expect="checked",
    wrong={"divisor": 3},
)
def zero_values_stay_small(divisor: int = 2) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        for key, value in i.base.optimal_action_value().at().items():
            if value == 0:
                yield (i.run.optimal_action_value(*key) <= i.distance * key[1] / divisor)
        for command, value in i.base.optimal_value().at().items():
            if value == 0:
                yield i.run.optimal_value(*command) <= i.distance * command[1] / divisor

    return search(relations, NEAR)


@claim(
    "eudrl/lemma-21",
    """On C, the error of Q for an optimal action is at most the distance of its row, plus the
    largest 2(1 − π(O)) and the largest such error one step later. So Q tends to Q* as both
    vanish.""",
    scope=(
        f"the recursive estimate and its sum (2h − 1)D/2, where D bounds δ and 2(1 − π(O)); {SMALL}"
    ),
    expect="checked",
    wrong={"weight": "1/2"},
)
def action_values_are_close(weight: Any = 2) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        def error(command: Command, action: Any) -> Any:
            return abs(
                i.run.action_value(0, *command, action)
                - i.base.optimal_action_value(*command, action)
            )

        gaps = {command: (1 - i.mass(0, command)) * weight for command in i.critical}
        for command in i.critical:
            state, horizon, goal = command
            radius = maximum(i.distance, *gaps.values())
            yield from (2 * error(command, a) <= (2 * horizon - 1) * radius for a in i.task.actions)
            if below := [c for c in i.critical if c[1:] == (horizon - 1, goal)]:
                later = maximum(gaps[c] for c in below) + maximum(
                    error(c, b) for c in below for b in i.optimal(c)
                )
                yield from (
                    error(command, a) <= row_distance(i, state, a) + later
                    for a in i.optimal(command)
                )

    return search(relations, NEAR, instances=40)


def shares(i: Instance, relation: str, pairs_of_times: Any) -> Iterator[Relation]:
    for command in i.critical:
        alpha, v = least_start(i.task, i.critical) / pairs_of_times, share(i.run, 0, command)
        yield (v > alpha if relation == ">" else v >= alpha).named(f"{v.text} {relation} α")


@claim(
    "eudrl/lemma-22",
    "For every kernel and policy, the share v of a critical command exceeds α.",
    scope=f"a search over {SMALL}",
    expect="refuted",
)
def shares_as_printed() -> Evidence:
    return search(lambda i: shares(i, ">", pairs(i.task)), COVERED)


@claim(
    "eudrl/lemma-22:repaired",
    "It is at least α, which is all that is used later; for N ≥ 2 it exceeds α.",
    scope=f"any kernel and policy, on {SMALL}",
    expect="checked",
    wrong={"scale": "1/2"},
)
def shares_are_bounded(scale: Any = 1) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        return shares(i, ">" if i.task.horizon > 1 else ">=", pairs(i.task) * Fraction(scale))

    return search(relations, COVERED.but(initial="any", noise=["1/10", "1"]))


@claim(
    "eudrl/remark-23",
    "(ax + b)/(ax + b + c) does not decrease on [0, 1], for a, b ≥ 0 and c > 0.",
    scope="all values",
    expect="proved",
    wrong={"strictly": True},
)
def monotone_quotient(strictly: bool = False) -> Evidence:
    a, b, c = symbols("a b c")
    low, high = ((a * t + b) / (a * t + b + c) for t in (x, y))
    premises = [a >= 0, b >= 0, c > 0, x >= 0, x < y, y <= 1]
    return prove_scalar(low < high if strictly else low <= high, premises)


@claim(
    "eudrl/lemma-24",
    """For 0 < γ < 1, f(x) = x/(x + γ) increases on (0, 1] and moves x towards its only fixed point
    1 − γ. It shrinks 1/x − 1/(1 − γ) by the factor γ, so orbits converge, and bound from below any
    sequence with y_(n+1) ≥ f(y_n).""",
    scope="all values; the two inductions on n are given by their steps",
    expect="proved",
    wrong={"power": 2},
)
def f_lemma(power: int = 1) -> Iterator[Evidence]:
    fixed, inside, (after,) = 1 - gamma**power, [*RATE, x > 0, x <= 1], symbols("y_next,")
    yield prove_scalar(
        [f(x) < f(y), f(x) > 0, f(y) <= 1], [*inside, x < y, y <= 1], label="Point 1"
    )
    signs = [Equivalent(f(x) > x, x < fixed), Equivalent(f(x) < x, x > fixed)]
    yield prove_scalar(signs, inside, label="Point 2")
    yield prove_scalar(
        equal(1 / f(x) - 1 / fixed, gamma * (1 / x - 1 / fixed)), inside, label="Point 3"
    )
    yield prove_scalar(after >= f(x), [*inside, y >= x, after >= f(y)], label="The step of point 4")


def one_step(family: Family, scale: Any) -> Iterator[Evidence]:
    p, q, v, rest, stray, least, alpha, most = symbols("p q v rest stray least alpha most")
    premises = [
        p > 0,
        q >= least,
        least > 0,
        v >= alpha,
        alpha > 0,
        rest >= 0,
        stray >= 0,
        stray <= most,
    ]
    good = p * q * v + rest
    bound = f_map(Rational(scale) * most / (least * alpha))(p)
    yield prove_scalar(good / (good + stray) >= bound, premises, label="The scalar step to 7.9")

    def relations(i: Instance) -> Iterator[Relation]:
        for command in i.critical:
            own = rate(i, command, least_start(i.task, i.critical) / pairs(i.task))
            yield i.mass(1, command) >= f_map(own * scale)(i.mass(0, command))

    yield search(relations, family, label="Inequality 7.9")


@claim(
    "eudrl/theorem-25",
    """One step raises π(O) to at least f_γ(π(O)), where γ = β̃/((1 − β)α), optimal actions have
    Q ≥ 1 − β and the others Q* ≤ β̃. So liminf π_n(O) ≥ 1 − γ, which tends to 1 with δ → 0.""",
    scope=ONE_STEP,
    expect="checked",
    wrong={"scale": "1/10"},
)
def long_run(scale: Any = 1) -> Iterator[Evidence]:
    return one_step(COVERED.but(segments="all"), scale)


@claim(
    "eudrl/theorem-26",
    "Theorem 25 holds on trailing and on diagonal segments.",
    scope=ONE_STEP,
    expect="checked",
    wrong={"scale": "1/10"},
)
def long_run_in_subspaces(scale: Any = 1) -> Iterator[Evidence]:
    return one_step(COVERED.but(segments=["trailing", "diagonal"]), scale)


@claim(
    "eudrl/corollary-27",
    "Its constant 2 · min μ̄ / (N(N−1)) is the α of Lemma 22, a lower bound on the share v.",
    scope="N = 1; and N = 2 with every transition into state 0",
    expect="refuted",
)
def constant_as_printed() -> Iterator[Evidence]:
    horizon = symbols("N")
    yield prove_scalar(2 / (horizon * (horizon - 1)) > 0, equal(horizon, 1), label="2/(N(N−1)) > 0")
    sink = MDP({state: {"go": {0: 1}} for state in (0, 1)})
    task = Task(sink, 2, commands={(0, 1, 0): "1/4", (0, 2, 1): "3/4"})
    (command,) = Recursion(task).critical_states()
    printed = least_start(task, [command]) * Fraction(2, task.horizon * (task.horizon - 1))
    yield prove(share(Recursion(task), 0, command) >= printed)


@claim(
    "eudrl/corollary-27:repaired",
    """With N(N+1) it is Lemma 22's α, and β_h, γ_h and κ_h rise with h. Points 1 to 5 are checked
    with it.""",
    scope=SMALL,
    expect="checked",
    wrong={"scale": 4},
)
def constant(scale: int = 1) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        bound = boxes.bound_of(i, 27)
        yield from (share(i.run, 0, command) >= scale * bound["alpha"] for command in i.critical)
        yield from boxes.ladder_rises(bound)

    return search(relations, EDGE, instances=40)


@claim(
    "eudrl/corollary-27.1",
    "In the long run, 2(1 − π_n(O)) ≤ κ_N on C.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/10"},
    note="In the proof's induction step, π_(n+1)(O) = f(π_n(O)) stands for ≥.",
)
def policies(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.stays_inside(i, 27, scale), EDGE, instances=40)


@claim(
    "eudrl/corollary-27.2",
    "In the long run, Q on C is within β_N of Q* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/3"},
)
def action_values(scale: Any = 1) -> Evidence:
    return search(
        lambda i: boxes.errors_are_bounded(i, 27, "action_value", scale), EDGE, instances=40
    )


@claim(
    "eudrl/corollary-27.3",
    "In the long run, V on C is within β_N + κ_N of V* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/5"},
)
def values(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.errors_are_bounded(i, 27, "value", scale), EDGE, instances=40)


@claim(
    "eudrl/corollary-27.4",
    "In the long run, J is within Nδ/2 + β_N + κ_N of J* at λ_0.",
    scope=ON_THE_EDGE,
    expect="checked",
    wrong={"scale": "1/10"},
)
def objective(scale: Any = 1) -> Evidence:
    return search(lambda i: boxes.errors_are_bounded(i, 27, "objective", scale), EDGE, instances=40)


@claim(
    "eudrl/corollary-27.5",
    "Once Q is within its bound, π_n(O) lies above an orbit of f, which converges at the rate γ.",
    scope=f"two steps from far outside the region at horizon N; {ONE_STEP}",
    expect="checked",
    wrong={"scale": "1/1000"},
    note="The ratio that defines the rate is 0/0 for an orbit that starts at the fixed point.",
)
def envelope(scale: Any = 1) -> Iterator[Evidence]:
    goals = [equal(f(x) - (1 - gamma), gamma / (x + gamma) * (x - 1 + gamma))]
    goals.append(equal(diff(f(x), x).subs(x, 1 - gamma), gamma * Rational(scale)))
    yield prove_scalar(
        goals, [*RATE, x > 0], label="The error shrinks by γ/(x + γ), which is γ at 1 − γ"
    )

    def relations(i: Instance) -> Iterator[Relation]:
        step = f_map(boxes.bound_of(i, 27)["gamma"][-1] * Rational(scale))
        start = minimum(i.mass(0, command) for command in i.critical)
        for command in i.critical:
            yield i.mass(1, command) >= step(start)
            yield i.mass(2, command) >= step(step(start))

    yield search(
        relations, COVERED.but(adjust=partial(boxes.far_at_the_top, corollary=27)), instances=30
    )


@claim(
    "eudrl/remark-28",
    "The bound 2(1 − π(O)) ≤ κ is the same as π(O) ≥ 1 − γ.",
    scope="all values",
    expect="proved",
    wrong={"factor": 1},
)
def two_forms(factor: int = 2) -> Evidence:
    return prove_scalar(Equivalent(2 * (1 - x) <= factor * gamma, x >= 1 - gamma), RATE)


@claim(
    "eudrl/remark-29",
    "Corollary 27 may be stated with accumulation points instead of limsup.",
    scope="all sequences of policies",
    expect="unchecked",
)
def accumulation_points() -> Evidence:
    return unchecked(
        "It follows from the compactness of the simplex, which has no finite instance."
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
