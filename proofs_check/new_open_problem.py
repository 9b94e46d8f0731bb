"""The open problem of Štrupl et al.: a counterexample for policies, and the flow lemma for J.

Neither result is the paper's. docs/open-problem.md has both proofs in full.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

from sympy import Expr, Rational, Symbol, symbols

from proofs_check.support.episodes import Triple, Walks, sources
from proofs_check.support.every_task import ACTIONS, EVERY_TASK, by_identities
from proofs_check.support.hidden import same
from proofs_check.support.notation import NEAR, SMALL, equal, initial_commands, total
from proofs_check.support.segments import segments
from symudrl import (
    Comparison,
    Evidence,
    Instance,
    PolynomialTask,
    Recursion,
    Relation,
    Row,
    check_claims,
    claim,
    cross_check,
    load,
    prove,
    prove_row,
    prove_scalar,
    search,
)

SPACES = "all", "trailing", "diagonal"
STARVED = "ledge", 1, "win"
# The commands that can occur, each with an action and the name of its probability.
ENTRIES = {
    "p": (STARVED, "a"),
    "q": (("fork", 2, "win"), "b"),
    "r": (("ledge", 1, "lose"), "b"),
    "s": (("safe", 1, "win"), "a"),
}


def on_paper(found: Evidence, step: str) -> Evidence:
    added = {"on_paper": f"{step} (docs/open-problem.md)"}
    return replace(found, details={**found.details, **added}) if found.verdict.holds else found


def one_step(space: str, **fixed: int) -> list[Expr]:
    """The next p, q, r and s, and V(x), as the step's formulas in α and the present four."""
    rows = {
        x: {action: fixed.get(name, name), "ab".replace(action, ""): f"1 - {fixed.get(name, name)}"}
        for name, (x, action) in ENTRIES.items()
    }
    free = {name: (0, 1) for name in ENTRIES if name not in fixed}
    run = Recursion(load("starved-branch"), space, initial=rows, parameters=free)
    if set(run.reachable_commands()) != set(rows):
        raise ValueError("the model has other commands than the proof follows")
    asked = [*(run.policy(1, *x, action) for x, action in ENTRIES.values()), run.value(0, *STARVED)]
    found = [quantity.formula() for quantity in asked]
    return [x.xreplace({y: Symbol(y.name) for y in x.free_symbols}) for x in found]


def starves(space: str) -> Iterator[Evidence]:
    alpha, p, q, r, _ = unknowns = symbols("alpha p q r s")
    inside = [bound for x in unknowns for bound in (x > 0, x < 1)]

    def stays_inside(*after: Expr) -> list[object]:
        new_p, new_q, new_r, new_s, _ = after
        return [equal(new_r, 1), *(b for x in (new_p, new_q, new_s) for b in (x > 0, x < 1))]

    label = f"On {space} segments, "
    first = label + "one step from a positive policy gives r = 1, and p, q and s in (0, 1)"
    yield prove_scalar(stays_inside(*one_step(space)), inside, label=first)
    new_p, new_q, *_, value = after = one_step(space, r=1)
    factor = (1 + alpha**2) / (1 + alpha)
    goals = [
        *stays_inside(*after),
        new_p <= 1 / (1 + alpha),
        new_p <= q / alpha,
        equal(value, alpha + (1 - alpha) * p),
        (p > 1 / (1 + alpha)) | (new_q / (1 - new_q) <= factor * q / (1 - q)),
        factor < 1,
    ]
    later = label + (
        "a step from r = 1 keeps that, has p' ≤ 1/(1 + α) and p' ≤ q/α, and from p ≤ 1/(1 + α) "
        "multiplies the odds of q by at most (1 + α²)/(1 + α) < 1"
    )
    yield prove_scalar(goals, [x for x in inside if not x.has(r)], label=later)


@claim(
    "new/starved-branch",
    """On `starved-branch`, x = (ledge, 1, win) is critical at α = 0, with the one optimal action a,
    and π_n(a|x) = 1 there for n ≥ 1. For every α in (0, 1), π_n(a|x) tends to 0 geometrically, and
    V_n(x) to α. So the long run of the policy is not relatively continuous at λ_0.""",
    scope="every α in (0, 1) and every positive π_0, with ε = 0, on all and on trailing segments",
    expect="proved",
    wrong={"spaces": ["diagonal"]},
)
def starved_branch(spaces: tuple[str, ...] = SPACES[:2]) -> Iterator[Evidence]:
    step = "odds that shrink by a fixed factor at each step tend to 0"
    for space in spaces:
        run = Recursion(load("starved-branch"), space)
        is_optimal = run.optimal_actions(*STARVED, alpha=0) == ("a",)
        at_the_kernel = [
            same(int(STARVED in run.critical_states(alpha=0)), 1, "x is critical"),
            same(int(is_optimal), 1, "a alone is optimal"),
        ]
        yield prove(at_the_kernel)
        never = prove((run.policy(1, *STARVED, "b") == 0).for_every_n(), alpha=0)
        yield on_paper(never, "at α = 0, every positive π_0 gives the zeros of the model's own")
        yield from (on_paper(found, step) for found in starves(space))
        yield cross_check(prove(run.policy(60, *STARVED, "a") < "1/1000000", alpha="1/2"))


def inflow(t: PolynomialTask, space: str) -> Iterator[Comparison]:
    """den(x') ≥ μ̄V + the counted segments whose second command is x', wherever they come from."""
    walks = Walks(t)
    flow = {
        (y, u): [t.visits(*y) * move for move in moves] for (y, u), moves in walks.moves.items()
    }

    def through(x: Triple, action: int, u: int) -> object:
        """The part of num(x, action) whose first step goes to u."""
        state, length, end = x
        return t.total(
            flow[y, u][action] * walks.ends((u, y[1] - 1, y[2]), length - 1)[end]
            for y in sources(t, state, length)
            if space == "all" or (y[1] == length and (space == "trailing" or y[2] == end))
        )

    parts = {
        (x, a, u): through(x, a, u) for x in t.commands for a in t.actions(x[0]) for u in t.states
    }
    for x in t.commands:
        state, length, end = x
        for a in t.actions(state):
            split = t.total(parts[x, a, u] for u in t.states)
            yield (t.numerator(*x, a) == split).named(f"num{x, a} is the sum of its parts")
        before = product(t.states, t.actions(state)) if length < t.horizon else ()
        arriving = t.total(parts[(s, length + 1, end), a, state] for s, a in before)
        yield (t.denominator(*x) >= t.issued(*x) * t.value(*x) + arriving).named(f"The flow at {x}")


def mass_moves_on(row: Row, scale: Rational) -> Iterator[object]:
    """From a mass of at most den, no more than on(x, a) goes on, and off(x, a) is thrown away."""
    mass, counts, stray = Symbol("mass"), symbols(f"num_0:{row.size}"), row.number("stray")
    row.assume([x >= 0 for x in counts], mass >= 0, mass <= sum(counts), equal(row.epsilon, 0))
    for p, count in zip(row.update(counts), counts):
        yield mass * p * (1 - stray) <= count * (1 - stray)
        yield mass * p * stray <= count * stray * scale


def flow_on_a_task(i: Instance, scale: str) -> Iterator[Relation]:
    updated = i.run.policy(1).at(alpha=i.noise)
    ideal = Recursion(i.base.task, initial=lambda *x: {a: updated[*x, a] for a in i.task.actions})
    kernel, stray = i.base.task.mdp.transitions, dict.fromkeys(i.task.goals, Fraction(0))
    for (x, states, actions, end), count in segments(i).items():
        is_counted = i.segments == "all" or (
            len(actions) == x.horizon and (i.segments == "trailing" or end == x.goal)
        )
        stray[end] += count * (is_counted and states[1] not in kernel[states[0]][actions[0]])
    for goal, bound in stray.items():
        lost = total(
            i.run.value(0, *x) * (1 - ideal.value(0, *x)) * p
            for x, p in initial_commands(i.task).items()
            if x.goal == goal
        )
        yield lost <= bound * Fraction(scale)


@claim(
    "new/flow-lemma",
    """Let V be the value of any policy under λ, and V° that of its update under a deterministic
    λ_0. For each goal g, the sum of μ̄ · V · (1 − V°) over the commands with that goal is at most
    the expected number of counted segments that end in g and whose first step leaves λ_0.""",
    scope=f"{EVERY_TASK}, in all three segment spaces, with ε = 0; cross-checked on {SMALL}",
    expect="bounded",
    wrong={"scale": "1/2"},
)
def flow_lemma(scale: str = "1") -> Iterator[Evidence]:
    step = "the induction that moves the mass μ̄V from the longest horizon down"
    for space in SPACES:
        found = by_identities(partial(inflow, space=space), segments=space)
        yield on_paper(found, step)
    moved = prove_row(lambda row: mass_moves_on(row, Rational(scale)), actions=ACTIONS)
    yield on_paper(moved, step)
    family = NEAR.but(initial="any")
    yield cross_check(search(lambda i: flow_on_a_task(i, scale), family, instances=30))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
