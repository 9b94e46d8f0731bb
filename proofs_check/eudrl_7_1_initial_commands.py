"""Štrupl et al., section 7.1: the long run when every critical state is an initial command.

The paper's constant α is α_22 here: 2 · min μ̄ / (N(N+1)), with the minimum over C.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, product
from operator import mul

from sympy import Equivalent, symbols

from proofs_check.support.corollaries import LIMITS, bound_of, constants_rise, in_the_limit, upper
from proofs_check.support.extremes import (
    BUILT,
    BUILT_AND_SEEDED,
    on_built_and_seeded,
    on_built_tasks,
)
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import (
    NEAR,
    SMALL,
    equal,
    least_mass,
    least_start,
    others,
    pairs,
    row_distance,
    share,
    spelt,
    total,
)
from proofs_check.support.premises import below_one, holds, is_covered, misleading
from symudrl import (
    MDP,
    Command,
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
    maximum,
    minimum,
    prove,
    prove_scalar,
    search,
    unchecked,
)

COVERED = NEAR.but(cover=True)
ONE_STEP = f"inequality 7.9 for π_1 and π_2, at the least γ that it allows, on {BUILT_AND_SEEDED}"
x, y, gamma = symbols("x y gamma")
# What α_22 divides min μ̄ by.
Divisor = Callable[[Task], Fraction]


@claim(
    "eudrl/lemma-20",
    "Where V* or Q* is 0 at λ_0, V or Q is at most δh/2 within the distance δ, under every policy.",
    scope=f"V* and Q*, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("lemma_20"),
    wrong={"scale": "99/100"},
)
def zero_values_stay_small(scale: str = "1") -> Iterator[Evidence]:
    def estimates(i: Instance) -> Iterator[tuple[Quantity, Quantity]]:
        for command in i.critical:
            bound = i.distance * command.horizon / 2 * scale
            yield from (
                (i.run.optimal_action_value(*command, a), bound) for a in others(i, command)
            )
        for command in i.base.reachable_commands():
            if command not in i.critical:
                yield i.run.optimal_value(*command), i.distance * command.horizon / 2 * scale

    # Optimal values do not depend on the segment space.
    return on_built_and_seeded(lambda i: below_one(i, estimates(i)), NEAR.but(segments="all"))


@claim(
    "eudrl/lemma-21",
    """On C, the error of Q for an optimal action is at most the distance of its row, plus the
    largest 2(1 − π(O)) and the largest such error one step later. Q tends to Q* on C as δ and 1 −
    π(O) vanish.""",
    scope=f"the estimate with its first two terms halved, for π_0 and π_3, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("lemma_21", "lemma_21_estimate"),
    wrong={"weights": ("1/2", "0.49", "1")},
    note="The finer statement by horizon, printed after the lemma, is not in Lean.",
)
def action_values_are_close(weights: Sequence[str] = ("1/2", "1/2", "1")) -> Iterator[Evidence]:
    def estimates(i: Instance, n: int) -> Iterator[tuple[Quantity, Quantity]]:
        def error(command: Command, action: object) -> Quantity:
            ideal = i.base.optimal_action_value(*command, action)
            return abs(i.run.action_value(n, *command, action) - ideal)

        for command in i.critical:
            if below := [c for c in i.critical if c[1:] == (command.horizon - 1, command.goal)]:
                gap = maximum(2 * (1 - i.mass(n, c)) for c in below)
                later = maximum(error(c, b) for c in below for b in i.optimal(c))
                for a in i.optimal(command):
                    terms = row_distance(i, command.state, a), gap, later
                    yield error(command, a), total(map(mul, terms, weights))

    def relations(i: Instance) -> Iterator[Relation]:
        return below_one(i, chain(estimates(i, 0), estimates(i, 3)))

    return on_built_and_seeded(relations, NEAR.but(horizon=2, segments="all"))


def shares(i: Instance, strictly: bool, divisor: Divisor = pairs) -> Iterator[Relation]:
    for command in i.critical if is_covered(i) else ():
        least, v = least_start(i.task, i.critical) / divisor(i.task), share(i.run, 0, command)
        sign = ">" if strictly else ">="
        yield (v > least if strictly else v >= least).named(f"{v.text} {sign} α_22")


@claim(
    "eudrl/lemma-22",
    """Its strict sign, where the proof has ≥: for every kernel and policy, the share v of a
    critical command exceeds α_22 = 2 · min μ̄ / (N(N+1)).""",
    scope=f"a search over {SMALL}",
    expect="refuted",
    severity="misprint",
)
def shares_as_printed() -> Evidence:
    return search(lambda i: shares(i, strictly=True), COVERED)


@claim(
    "eudrl/lemma-22:repaired",
    """If every critical command is initial, the share is at least α_22, which is all that is used
    later; for N ≥ 2 it exceeds α_22.""",
    scope=BUILT_AND_SEEDED,
    expect="checked",
    lean=in_lean("lemma_22"),
    wrong={"divisor": lambda task: 1},
)
def shares_are_bounded(divisor: Divisor = pairs) -> Iterator[Evidence]:
    family = COVERED.but(segments="all", initial="any", noise=["1/10", "1"])
    return on_built_and_seeded(lambda i: shares(i, i.task.horizon > 1, divisor), family)


@claim(
    "eudrl/remark-23",
    "(ax + b)/(ax + b + c) does not decrease on [0, 1], for a, b ≥ 0 and c > 0.",
    scope="all values",
    expect="proved",
    lean=in_lean("remark_23"),
    wrong={"strictly": True},
)
def monotone_quotient(strictly: bool = False) -> Evidence:
    a, b, c = symbols("a b c")
    low, high = ((a * t + b) / (a * t + b + c) for t in (x, y))
    premises = [a >= 0, b >= 0, c > 0, x >= 0, x < y, y <= 1]
    return prove_scalar(low < high if strictly else low <= high, premises)


@claim(
    "eudrl/lemma-24",
    """For 0 < γ < 1, f(x) = x/(x + γ) increases on [0, 1]. Its orbits in (0, 1] converge to its one
    fixed point there, 1 − γ. If y_n ∈ [0, 1], y_0 > 0 and y_(n+1) ≥ f(y_n), then y_n lies above the
    orbit from y_0, and liminf y_n ≥ 1 − γ.""",
    scope="one step of f, for all values",
    expect="checked",
    lean=in_lean("lemma_24"),
    wrong={"power": 2},
)
def f_lemma(power: int = 1) -> Evidence:
    f, fixed = f_map(gamma), 1 - gamma**power
    goals = [f(x) < f(y), equal(1 / f(x) - 1 / fixed, gamma * (1 / x - 1 / fixed))]
    premises = [gamma > 0, gamma < 1, x > 0, x < y, y <= 1]
    label = "f increases, and shrinks 1/x − 1/(1 − γ) by the factor γ"
    return cross_check(prove_scalar(goals, premises, label=label))


def one_step(spaces: list[str], scale: str, divisor: Divisor, covered: bool) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        if covered and not is_covered(i):
            return
        least = least_start(i.task, [c for c in i.critical if c in i.task.commands] or None)
        for n, command in product((0, 1), misleading(i)):
            stray = maximum(i.run.optimal_action_value(*command, a) for a in others(i, command))
            good = minimum(i.run.action_value(n, *command, a) for a in i.optimal(command))
            rate = stray * divisor(i.task) / (good * least)
            if holds(i, rate < 1):
                step = i.mass(n + 1, command) >= f_map(rate * scale)(i.mass(n, command))
                yield step.named(f"π_{n + 1}(O) ≥ f(π_{n}(O)) at {spelt(command)}")

    return on_built_and_seeded(relations, COVERED.but(segments=spaces, noise="1/1000"))


THEOREM_25 = in_lean(
    "theorem_25_1", "theorem_25_2", "theorem_25_2_limit", "accumulation_points_exist"
)


@claim(
    "eudrl/theorem-25",
    """Let π_0 > 0, and let every critical state be an initial command. If β, β̃ ∈ (0, 1) and γ =
    β̃/((1 − β)α_22) < 1, then near λ_0, liminf π_n(O) ≥ 1 − γ on C. So as λ → λ_0, it tends to 1,
    and the accumulation points of π_n tend to the optimal policies, relative to O.""",
    scope=ONE_STEP,
    expect="checked",
    lean=THEOREM_25,
    wrong={"divisor": lambda task: 1},
)
def long_run(
    scale: str = "1", divisor: Divisor = pairs, covered: bool = True
) -> Iterator[Evidence]:
    return one_step(["all"], scale, divisor, covered)


@claim(
    "eudrl/theorem-26",
    "Theorem 25 holds on trailing and on diagonal segments.",
    scope=f"""{ONE_STEP}. It does not test the factor 2/(N(N+1)) of α_22: these segments do without
    it, since an episode has each horizon at most once""",
    expect="checked",
    lean=THEOREM_25,
    wrong={"scale": "9/10"},
)
def long_run_in_subspaces(
    scale: str = "1", divisor: Divisor = pairs, covered: bool = True
) -> Iterator[Evidence]:
    return one_step(["trailing", "diagonal"], scale, divisor, covered)


@claim(
    "eudrl/corollary-27.constant",
    """A misprint in the constant, not one of the five points: 2 · min μ̄ / (N(N−1)) is α_22,
    the lower bound of Lemma 22 on the share v.""",
    scope="N = 1; and N = 2 with every transition into state 0",
    expect="refuted",
    severity="misprint",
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
    "eudrl/corollary-27.constant:repaired",
    """With N(N+1) it is α_22, which the text and the proof say is meant. Under the corollary's
    premises, β_h, γ_h and κ_h rise with h. They, and the errors of points 1 to 4, tend to 0 with δ.
    Points 1 to 5 are read with it.""",
    scope=BUILT,
    expect="checked",
    lean=in_lean("lemma_22", "corollary_27_constants"),
    wrong={"scale": "101/100"},
    note="For N ≥ 2 the printed constant gives tighter bounds, which are not known to be false.",
)
def constant(scale: str = "1") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        if (bound := bound_of(i, 27)).applies:
            least = Quantity.of(bound["alpha"]) * scale
            yield from (share(i.run, 0, command) >= least for command in i.critical)
            yield from constants_rise(i, 27, rising=True)

    return on_built_tasks(relations, ["all"])


@claim(
    "eudrl/corollary-27.1",
    """With α_22 for the printed α: under the premises of Theorem 25, if every β_h and γ_h lies in
    (0, 1), then within the distance δ < 1 of λ_0, limsup 2(1 − π_n(O)) ≤ κ_N on C.""",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_27_1", "example_of_corollary_27"),
    wrong={"scale": "49/50"},
    note="In the proof's induction step, π_(n+1)(O) = f(π_n(O)) stands for ≥.",
)
def policies(scale: str = "1") -> Evidence:
    return in_the_limit(27, "policy", scale)


@claim(
    "eudrl/corollary-27.2",
    "With α_22 for the printed α: in the long run, Q on C is within β_N of Q* at λ_0.",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_27_2"),
    wrong={"scale": "2/5"},
)
def action_values(scale: str = "1") -> Evidence:
    return in_the_limit(27, "action_value", scale)


@claim(
    "eudrl/corollary-27.3",
    "With α_22 for the printed α: in the long run, V on C is within β_N + κ_N of V* at λ_0.",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_27_3"),
    wrong={"scale": "2/5"},
)
def values(scale: str = "1") -> Evidence:
    return in_the_limit(27, "value", scale)


@claim(
    "eudrl/corollary-27.4",
    "With α_22 for the printed α: in the long run, J is within Nδ/2 + β_N + κ_N of J* at λ_0.",
    scope=LIMITS,
    expect="checked",
    lean=in_lean("corollary_27_4"),
    wrong={"scale": "1/6"},
)
def objective(scale: str = "1") -> Evidence:
    return in_the_limit(27, "objective", scale)


@claim(
    "eudrl/corollary-27.5",
    """With α_22 for the printed α: let γ' in (0, 1) be γ_N with any larger β for β_N. From some n
    on, π_n is on C within 2(1 − x_n) of an optimal policy, where x_n is an orbit of f_γ'. That
    converges q-linearly at the rate γ', which tends to 0 with δ if β − β_N < 1 is held fixed.""",
    scope=f"each of three steps from a policy whose Q is within β_N, on {BUILT}; not the rate",
    expect="checked",
    lean=in_lean("corollary_27_5", "corollary_27_rate", "corollary_27_constants"),
    wrong={"scale": "49/50"},
    note="""Its n_0 can be chosen so that the orbit does not start at the fixed point, where the
    ratio that defines the rate would be 0/0.""",
)
def envelope(scale: str = "1") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        if not (bound := bound_of(i, 27)).applies:
            return
        step = f_map(upper(bound["gamma"][-1]) * Fraction(scale))
        for n in range(3):
            good = minimum(i.run.action_value(n, *c, a) for c in i.critical for a in i.optimal(c))
            if holds(i, good >= 1 - upper(bound["beta"][-1])):
                yield least_mass(i, n + 1) >= step(least_mass(i, n))

    return on_built_tasks(relations)


@claim(
    "eudrl/remark-28",
    "With κ = 2γ, the bound 2(1 − π(O)) ≤ κ is the same as π(O) ≥ 1 − γ.",
    scope="all values",
    expect="proved",
    wrong={"factor": 1},
)
def two_forms(factor: int = 2) -> Evidence:
    return prove_scalar(Equivalent(2 * (1 - x) <= factor * gamma, x >= 1 - gamma))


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
