"""Štrupl et al., section 3.3: replay that is prioritised by return can do harm, and can give RWR.

The section is informal, and the paper's recursion has no buffer. Here the priority is the law of
commands to which the section says that it leads: every episode asks for the best return. As in
the paper, a state holds the reward so far, and that is its goal.
"""

import sys
from collections.abc import Iterator
from itertools import product

from sympy import Symbol

from proofs_check.support.episodes import Walks, choices
from proofs_check.support.every_task import EVERY_TASK, with_paper
from proofs_check.support.notation import FEW, GENERAL, SMALL, initial_commands, total, transient
from symudrl import (
    Comparison,
    Environment,
    Evidence,
    Instance,
    PolynomialTask,
    Quantity,
    Recursion,
    Relation,
    check_claims,
    claim,
    cross_check,
    prove,
    prove_identity,
    search,
)

p = Symbol("p")
# Each action's outcomes: a probability, the next state and a reward.
MOUNTAIN = {
    "start": {"climb": [(p, "summit", 2), (1 - p, "dead end", 0)], "walk": [(1, "meadow", 1)]},
    **{end: {"stay": [(1, end, 0)]} for end in ("summit", "dead end", "meadow")},
}


def commanding(*returns: int) -> Recursion:
    """Return eUDRL on one step of the mountain, with episodes that ask for these returns alike."""
    mountain = Environment(MOUNTAIN, "start", parameters={"p": [0, 1]})
    return Recursion(mountain.task(1, returns=returns))


def mean_return(n: int, *returns: int) -> Quantity:
    """Return the expected return of π_n under the commands with which it was trained."""
    run = commanding(*returns)
    mean = total(run.expected_return(n, target) for target in returns) / len(returns)
    return mean.named(f"R_{n} under {[*returns]}")


@claim(
    "eudrl/section-3.3.deterioration",
    """Preferring high returns might lead to a small expected return, if they are hard to reach,
    moderate ones are easy, and trying for high ones risks a dead end. It does where climbing
    returns 2 with the probability p and else 0, and walking returns 1. For every n ≥ 1, commanding
    2 gives the expected return 2p. For p < 1/2 that is less than the p + 1/2 of the uniform π_0,
    the (4p + 1)/3 of commanding 0, 1 and 2 alike, and the 1 of commanding 1.""",
    scope="""a task of ours with one step, as the paper gives none, for every p in (0, 1/2); fixed
    commands stand for the priority, and there is no buffer""",
    expect="proved",
    wrong={"chances": "(0, 3/4)"},
)
def deterioration(chances: str = "(0, 1/2)") -> Iterator[Evidence]:
    for returns, expected in {(2,): 2 * p, (0, 1, 2): (4 * p + 1) / 3, (1,): 1}.items():
        second, third = (commanding(*returns).policy(n).values() for n in (2, 3))
        is_fixed = [x == y for x, y in zip(second, third)]
        pays = [mean_return(n, *returns) == expected for n in (1, 2)]
        label = f"Commanding {[*returns]}, π_2 is a fixed point, and π_1 and π_2 return {expected}"
        yield prove([*is_fixed, *pays], on=chances, label=label)
    untrained, prioritised = mean_return(0, 2), mean_return(1, 2)
    yield prove(untrained == (2 * p + 1) / 2, on=chances)
    others = untrained, mean_return(1, 0, 1, 2), mean_return(1, 1)
    yield prove([prioritised < x for x in others], on=chances, label="Commanding 2 returns least")


@claim(
    "eudrl/section-3.3.improvement",
    """With returns in {0, 1} and trailing segments, the priority comes to command only the return
    1, and the algorithm is then RWR. We take the commands as given. If every episode asks for one
    goal g, then on trailing segments π_(n+1) is proportional to Q · π_n at each command for g with
    den > 0, whether or not the episodes that miss g are dropped.""",
    scope=f"""{EVERY_TASK}; cross-checked on {SMALL}. It does not cover that a buffer fills with the
    return 1, or that RWR converges, which the paper cites""",
    expect="bounded",
    wrong={"space": "all"},
)
def improvement(space: str = "trailing") -> Iterator[Evidence]:
    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        walks = Walks(t)
        for x, a in choices(t):
            state, horizon, goal = x
            weighted = t.visits(*x) * t.policy(*x, a) * t.action_value(*x, a)
            relabelled = t.total(
                t.visits(*y) * t.policy(*y, a) * walks.ends_after(y, a, horizon, goal)
                for y in ((state, horizon, other) for other in t.goals if other != goal)
            )
            yield (t.numerator(*x, a) == weighted + relabelled).named(f"The parts of num{x, a}")
        for horizon, goal in product(range(1, t.horizon + 1), t.goals):
            visits = t.total(t.visits(state, horizon, goal) for state in t.states)
            issued = t.total(t.issued(*y) for y in t.commands if y[1] >= horizon and y[2] == goal)
            yield (visits == issued).named(f"The visits with h = {horizon} and g = {goal}")

    def relations(i: Instance) -> Iterator[Relation]:
        issued = initial_commands(i.task)
        goal = next(iter(issued)).goal
        task = i.task.replace(commands=[*{x._replace(goal=goal): None for x in issued}])
        run, diagonal = Recursion(task, space), Recursion(task, "diagonal")
        for n, x, a in product((1, 2), transient(task), task.actions):
            if x.goal == goal:
                yield run.policy(n, *x, a) == diagonal.policy(n, *x, a)

    step = """a goal that no episode asks for has no visits, so num is visits · π · Q, and the next
    policy is proportional to it by eudrl/equation-4.1"""
    yield with_paper(prove_identity(identities, segments=space, symmetric=True), step)
    yield cross_check(search(relations, GENERAL.but(segments=space), instances=FEW))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
