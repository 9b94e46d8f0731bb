"""The notation of Štrupl et al. on an instance, and the families of instances that claims use.

A command x = (s, h, g) is the paper's extended state. C is the set of critical states of the base
kernel λ_0, O(x) its optimal actions, and δ the distance of the kernel from λ_0. The paper's
constants α of Lemmas 22 and 42 are α_22 and α_42 here, since alpha is the noise of a model.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import cast

from sympy import Eq, Expr

from symudrl import (
    Command,
    Family,
    Instance,
    Quantity,
    Recursion,
    Task,
    minimum,
    random_policy,
)

SMALL = "seeded tasks with 2 to 4 states, 2 or 3 actions and a horizon of 1 to 3"
RAYS = f"exact limits along rays of kernels, on {SMALL}"
# The instances of a search that stands beside a proof in Lean. --effort multiplies them.
FEW = 12

# A deterministic λ_0 and a positive π_0, on all three segment spaces.
NEAR = Family()
WHOLE = NEAR.but(segments="all")
SUBSPACES = NEAR.but(segments=["trailing", "diagonal"])
# Any kernel and any policy, zeros included.
GENERAL = Family(base="any", initial="any", segments="all")
EPSILONS = ["1/10", "1/2"]
REGULARISED = NEAR.but(epsilon=EPSILONS)


def transient(task: Task) -> Iterator[Command]:
    return map(Command._make, product(task.states, range(1, task.horizon + 1), task.goals))


def initial_commands(task: Task) -> Mapping[Command, object]:
    """μ̄. Its keys are commands, though its own type admits any spelling of them."""
    return cast("Mapping[Command, object]", task.commands)


def total(quantities: Iterable[Quantity]) -> Quantity:
    return sum(quantities, Quantity.of(0))


def number(value: object) -> Fraction:
    return Fraction(str(value))


def spelt(x: Command) -> str:
    return f"({', '.join(map(str, x))})"


def share(run: Recursion, n: int, x: Command) -> Quantity:
    """v(x): of the segments of length h from s, the share whose episode has the command x."""
    later = [y for y in run.reachable_commands() if y.state == x.state and y.horizon >= x.horizon]
    everything = total(run.visits(n, *y) for y in later)
    return (run.visits(n, *x) / everything).named(f"v{spelt(x)}")


def least_start(task: Task, commands: Iterable[Command] | None = None) -> Fraction:
    """The least probability under μ̄ of these commands, by default of the initial ones."""
    starts = task.commands
    return min(number(starts.get(x, 0)) for x in (starts if commands is None else commands))


def pairs(task: Task) -> Fraction:
    return Fraction(task.horizon * (task.horizon + 1), 2)


def others(instance: Instance, x: Command) -> list[Hashable]:
    """The actions that are not optimal at x."""
    return [a for a in instance.task.actions if a not in instance.optimal(x)]


def most_mass(instance: Instance, x: Command) -> Fraction:
    """c_M: the most that an ε-regular policy can put on O(x)."""
    return 1 - instance.epsilon * Fraction(len(others(instance, x)), len(instance.task.actions))


@lru_cache(maxsize=300)
def numerators(instance: Instance, segments: str) -> dict[Command, list[Hashable]]:
    """supp num(·, x) at (λ_0, π_0), for each x in supp den."""
    actions: dict[Command, list[Hashable]] = {}
    for key, value in Recursion(instance.base.task, segments).numerator(0).at().items():
        if value > 0:
            actions.setdefault(Command(*key[:3]), []).append(key[3])
    return actions


def row_distance(instance: Instance, state: Hashable, action: Hashable) -> Quantity:
    """‖λ(·|s,a) − λ_0(·|s,a)‖ for a deterministic λ_0, by equation 4.2."""
    (kept,) = instance.base.task.mdp.transitions[state][action]
    return 2 * (1 - Quantity.of(instance.task.mdp.transitions[state][action].get(kept, 0)))


def least_share(instance: Instance) -> Quantity:
    """α_42, which is α(δ, ε) of Lemma 42."""
    task = instance.task
    step = (1 - instance.distance / 2) * instance.epsilon / len(task.actions)
    return (step**task.horizon * least_start(task) / pairs(task)).named("α_42")


def least_mass(instance: Instance, n: int) -> Quantity:
    return minimum(instance.mass(n, x) for x in instance.critical).named(f"min π_{n}(O)")


def optimal_share(instance: Instance, x: Command) -> Fraction:
    """M/|A|, where M is the number of optimal actions."""
    return Fraction(len(instance.optimal(x)), len(instance.task.actions))


def equal(left: Expr | int, right: Expr | int) -> Eq:
    """An equation that z3 gets to decide, even where SymPy would."""
    return Eq(left, right, evaluate=False)


def nearly_optimal(
    task: Task, share: Fraction, seed: int
) -> Callable[[Hashable, int, Hashable], list[Fraction]]:
    """A seeded positive π_0 that puts at least `share` on one optimal action of λ_0."""
    run, drawn = Recursion(task), random_policy(task, seed)

    def policy(state: Hashable, horizon: int, goal: Hashable) -> list[Fraction]:
        best = run.optimal_actions(state, horizon, goal, alpha=0)[0]
        rest = drawn(state, horizon, goal)
        return [share * (a == best) + (1 - share) * p for a, p in zip(task.actions, rest)]

    return policy
