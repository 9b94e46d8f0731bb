"""The greatest expected return, as J* of a task that is no larger than the environment.

So every question and every number system serves it. docs/proofs/optimal-return.md has the proof.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from flint import fmpq

from symudrl.errors import InputError, place
from symudrl.importers.gymnasium import from_gymnasium
from symudrl.models.commands import reached
from symudrl.models.distributions import collected
from symudrl.models.environment import PAID, UNPAID, Environment, RewardedSteps
from symudrl.models.labels import Label
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.parsing import arithmetic, to_count, to_function, to_rational
from symudrl.numbers.signs import require_between
from symudrl.queries.quantity import Quantity
from symudrl.queries.recursion import Recursion
from symudrl.runtime.budget import require_within

MOST_STEPS = 100_000
_HALF = to_function("1/2")


@dataclass(frozen=True)
class ReturnProblem:
    """The optimal return is `scale` times the J* of `task`, plus `shift`."""

    task: Task
    scale: RationalFunction
    shift: RationalFunction

    def answer(self, run: Recursion) -> Quantity:
        return (run.optimal_objective() * self.scale + self.shift).named("R*")


@dataclass(frozen=True)
class _Rewarded:
    """A model with rewards, by position. `collected` is the mean return already at the start."""

    rows: Mapping[int, list[RewardedSteps]]
    start: Mapping[int, RationalFunction]
    collected: RationalFunction
    box: Box
    changes: tuple[str, ...]


def optimal_return(environment: object, horizon: object = None, discount: object = 1) -> Quantity:
    """The greatest expected sum of `horizon` rewards from the start, over all policies.

    `environment` is an `Environment`, a Gymnasium one or its name, or a task whose goals are
    returns, which has a horizon of its own. Rewards may be negative. The reward of step t counts
    `discount` to the power t − 1; it is a number in [0, 1], or an expression in parameters.

    >>> optimal_return(load("gamble")).at()
    1
    """
    problem = return_problem(environment, horizon, discount)
    return problem.answer(Recursion(problem.task))


def return_problem(given: object, horizon: object, discount: object) -> ReturnProblem:
    if horizon is None and isinstance(given, Task):
        horizon = max(h for _, h, _ in given.starts)
        if any(h != horizon for _, h, _ in given.starts):
            raise InputError("the task commands several horizons; say which one")
    steps = to_count(horizon, "the horizon", 1)
    require_within(steps, MOST_STEPS, "steps")
    model = _of_task(given, steps) if isinstance(given, Task) else _of_environment(given)
    with place("discount"):
        gamma = to_function(discount)
        box = model.box.including(gamma.names)
        require_between(gamma, fmpq(0), fmpq(1), box)
        power = arithmetic("^", gamma, to_function(steps))
    rewards = {reward for rows in model.rows.values() for row in rows for _, reward in row}
    low, width = min(rewards), max(rewards) - min(rewards) or fmpq(1)
    shares = {reward: to_function((reward - low) / width / 2) for reward in rewards}
    onward = gamma * _HALF

    def weighted(row: RewardedSteps) -> dict[Label, RationalFunction]:
        paid = sum((p * shares[reward] for (_, reward), p in row.items()), ZERO)
        moved: dict[Label, RationalFunction] = collected(
            (t, onward * p) for (t, _), p in row.items()
        )
        return moved | {PAID: paid, UNPAID: ONE - onward - paid}

    table: dict[Label, object] = {
        state: dict(enumerate(map(weighted, rows))) for state, rows in model.rows.items()
    }
    table[PAID] = {0: {PAID: _HALF, UNPAID: _HALF}}
    mdp = MDP(table, [UNPAID], box)
    commands = {(state, steps, PAID): p for state, p in model.start.items()}
    weights = to_function(steps) if gamma == ONE else (ONE - power) / (ONE - gamma)
    return ReturnProblem(
        Task(mdp, steps, None, commands, changes=model.changes),
        to_function(width * 2**steps),
        to_function(low) * weights + model.collected,
    )


def _of_environment(given: object) -> _Rewarded:
    if isinstance(given, Mapping):
        raise InputError("a table has no start; pass from_gymnasium(P, start=…)")
    environment = given if isinstance(given, Environment) else from_gymnasium(given)
    rows = {
        state: [*filter(None, environment.outcomes[state])]
        if state < len(environment.outcomes)
        else [{(state, fmpq(0)): ONE}]
        for state in sorted(reached(environment.start, environment.mdp.successors.__getitem__))
    }
    return _Rewarded(rows, environment.start, ZERO, environment.parameters, environment.changes)


def _of_task(task: Task, steps: int) -> _Rewarded:
    """Read the rewards off a task whose goals are returns: a step pays the change in the goal."""
    if not task.returns:
        raise InputError(
            "this task holds no rewards; pass its environment, which an importer gives when the "
            "horizon is left out"
        )
    for state, _, goal in task.starts:
        task.require_built((state, steps, goal))
    goals = [*map(to_rational, task.goals.texts)]
    totals = [goals[goal] for goal in task.goal_of]
    start = collected((state, p) for (state, _, _), p in task.starts.items())
    rows = {
        state: [
            {(t, totals[t] - totals[state]): p for t, p in row.items()}
            for row in filter(None, task.mdp.kernel[state])
        ]
        for state in sorted(reached(start, task.mdp.successors.__getitem__))
    }
    before = sum((p * to_function(totals[state]) for state, p in start.items()), ZERO)
    return _Rewarded(rows, start, before, task.parameters, task.changes)
