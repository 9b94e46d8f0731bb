"""Štrupl et al., Examples 3 to 7. Their figures show no numbers, so their words are checked."""

import sys
from collections.abc import Iterator

from sympy import Expr

from proofs_check.figures.settings import walk_start
from proofs_check.support.notation import least_start
from symudrl import (
    Evidence,
    Quantity,
    Recursion,
    alpha,
    check_claims,
    claim,
    kernel_distance,
    load,
    maximum,
    prove,
)


def distance_is_twice_the_noise(model: str) -> Evidence:
    task = load(model)
    return prove(kernel_distance(task, task.substitute(alpha=0)) == 2 * alpha)


def optimal_counts(model: str) -> list[Quantity]:
    """At λ_0, Q* is 1 on optimal actions and 0 on the others, so its sum on C counts them."""
    run = Recursion(load(model).substitute(alpha=0))
    return [run.optimal_action_value(*x).sum() for x in run.critical_states()]


def least_critical_start(model: str) -> Quantity:
    task = load(model)
    critical = Recursion(task).critical_states(alpha=0)
    return Quantity.of(least_start(task, critical)).named(
        f"the least μ̄ on the {len(critical)} critical states"
    )


@claim(
    "eudrl/example-3",
    """On the cycle δ = 2α. From the π_0 of Figure 4(b), at α = 1/8, J_n rises up to n = 2 and then
    falls up to n = 20; and J_0 and J_1 are continuous in α at 0, as are J_0 to J_3 from the uniform
    policy.""",
    scope="the π_0 that the authors' code draws, in exact arithmetic, and the uniform one",
    expect="proved",
    wrong={"peak": 3},
    note="The uniform initial commands must leave out horizon 0, as in Example 5.",
)
def cycle(peak: int = 2) -> Iterator[Evidence]:
    objective = Recursion(load("cycle"), initial=walk_start()).objective
    rises = [objective(n) < objective(n + 1) for n in range(peak)]
    falls = [objective(n) > objective(n + 1) for n in range(peak, 20)]
    yield prove(rises + falls, alpha="1/8")
    # From their start, the exact limit of J_2 would take seconds.
    objectives = [objective(0), objective(1), *map(Recursion(load("cycle")).objective, range(4))]
    yield prove([J.in_limit() == J.fixed_at(alpha=0) for J in objectives], alpha=0)
    yield distance_is_twice_the_noise("cycle")


@claim(
    "eudrl/example-4",
    """At α = 0 the bandit has one optimal action at each critical state, and all of those are
    initial. At them, from the uniform policy, π_1 and π_2 pick it with probability 1 − α, and J_1 =
    J_2 = 1 − 2α + 2α².""",
    scope="every α",
    expect="proved",
    wrong={"noise": 2 * alpha},
)
def bandit(noise: Expr = alpha) -> Iterator[Evidence]:
    run = Recursion(load("bandit"))
    yield prove([count == 1 for count in optimal_counts("bandit")])
    yield prove(least_critical_start("bandit") > 0)
    yield prove([run.policy(n, 0, 1, goal, goal) == 1 - noise for n in (1, 2) for goal in (0, 1)])
    yield prove([run.objective(n) == 1 - 2 * noise + 2 * noise**2 for n in (1, 2)])


@claim(
    "eudrl/example-5",
    "Two facts about its grid: δ = 2α, and every critical state is an initial command.",
    scope="""every α, with the wall at (1,2), which the paper shows only in a figure; the bound that
    Figure 7 plots is left to eudrl/corollary-27""",
    expect="proved",
    wrong={"model": "odt-grid"},
)
def grid(model: str = "grid") -> Iterator[Evidence]:
    yield prove(least_critical_start(model) > 0)
    yield distance_is_twice_the_noise(model)


@claim(
    "eudrl/example-6",
    "One fact about its grid: from (2,2), each critical state has one optimal action.",
    scope="histories of up to 3 cells, with the wall at (1,2)",
    expect="proved",
    wrong={"model": "odt-grid-tied"},
    note="""The right column is said to hold no critical state. With cells as (row, column), that is
    true of column 0, which is the left one if columns are counted from the left.""",
)
def unique_path(model: str = "odt-grid") -> Evidence:
    return prove([count == 1 for count in optimal_counts(model)])


@claim(
    "eudrl/example-7",
    "From (2,0), some critical state has two optimal actions and some is not initial.",
    scope="histories of up to 3 cells, with the wall at (1,2)",
    expect="proved",
    wrong={"model": "bandit"},
)
def tied_paths(model: str = "odt-grid-tied") -> Iterator[Evidence]:
    yield prove(maximum(optimal_counts(model)).named("the most optimal actions") == 2)
    yield prove(least_critical_start(model) == 0)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
