"""Prove comparisons of polynomials for every task and every policy up to a shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise, product

from symudrl.errors import InputError, brief_repr
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_count
from symudrl.numbers.systems.polynomials import MOST_BYTES
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.identities.comparisons import (
    BY_POINTS,
    MOST_EFFORT,
    FailedComparison,
    Point,
    Tally,
)
from symudrl.provers.identities.polynomial_task import (
    NaiveTask,
    PolynomialTask,
    SymbolicTask,
    parameters_at,
    task_at,
    uniform_task,
)
from symudrl.provers.scopes import Scope, Shape, metered_by_effort, shape_for_effort
from symudrl.provers.verdicts import SYMMETRY, Recheck
from symudrl.queries.recursion import Recursion
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import metered, report_progress, require_within
from symudrl.udrl.algorithm import Algorithm

MOST_TASKS = 20_000
# Up to so many states every goal map is run, which tests the caller's word on symmetry.
TESTED_FOR_SYMMETRY = 2
# What it takes to keep a trajectory and its segments as polynomials of their own.
LISTED_BYTES = 1000


def goal_maps(states: int, goals: int, symmetric: bool) -> Iterator[tuple[int, ...]]:
    """Each map from the states onto 0, …, k − 1, for each k up to `goals`.

    With `symmetric`, one for each way to rename: its goals are runs of states, the longer first.
    """
    for used in range(1, min(states, goals) + 1):
        if not symmetric:
            yield from (x for x in product(range(used), repeat=states) if len({*x}) == used)
            continue
        for cuts in combinations(range(1, states), used - 1):
            lengths = [high - low for low, high in pairwise([0, *cuts, states])]
            if lengths == sorted(lengths, reverse=True):
                yield tuple(goal for goal, length in enumerate(lengths) for _ in range(length))


def prove_identity(
    statement: Callable[[PolynomialTask], object],
    *,
    shape: Sequence[object] = (4, 3, 3),
    goals: int | None = None,
    segments: str = "all",
    epsilon: object = 0,
    rule: object = "counts",
    ignore_horizon: bool = False,
    own_actions: bool = False,
    symmetric: bool = False,
    label: str = "",
    budget: float | None = None,
) -> Evidence:
    """Decide comparisons for every task of at most `shape`, which is (states, actions, N).

    `statement` gets a `PolynomialTask` for each size and each goal map, and gives equations or
    inequalities. They must hold for every kernel, every μ̄ and every policy, zeros included.
    `segments`, `epsilon`, `rule` and `ignore_horizon` are as for `Recursion`. `goals` limits the
    number of goals. With `own_actions`, states differ in their number of actions too. `symmetric`
    is your word that the statement treats all states and all goals alike; goal maps that differ
    only by renaming are then run once, from three states on.
    `label` goes before the text, and `budget` allows so many times the usual work.

    The verdict is bounded, refuted or undecided. A refutation has a witness of the least size that
    was found, and the naive implementation has confirmed it.

    >>> def mean_value(task):
    ...     values = (task.issued(*x) * task.value(*x) for x in task.commands)
    ...     return task.objective() == task.total(values)
    >>> prove_identity(mean_value, shape=(3, 2, 2)).details["shape"]
    '3 states, 2 actions, N = 2'
    """
    if not callable(statement):
        raise InputError(f"expected a function of a PolynomialTask, not {brief_repr(statement)}")
    largest = shape_for_effort(shape)
    most = largest.states if goals is None else min(largest.states, to_count(goals, "goals", 1))
    run = partial(
        Recursion, segments=segments, epsilon=epsilon, rule=rule, ignore_horizon=ignore_horizon
    )

    def attempt() -> Evidence:
        with metered(budget):
            require_within(_bytes(*largest[:3], most), MOST_BYTES, f"bytes at {largest}")
        with metered_by_effort(budget, MOST_EFFORT):
            tasks = _tasks(*largest[:3], most, own_actions, symmetric)
            tally, rechecks = Tally(), list[Recheck]()
            for done, parts in enumerate(tasks):
                report_progress("proving", done, len(tasks))
                problem = _Problem(statement, run, uniform_task(*parts))
                if failure := tally.first_failure(
                    statement(problem.task), f" on the {problem.task}"
                ):
                    return problem.refutation(failure)
                rechecks += tally.spot_checks(problem.task.space, problem.on_numbers)
            scope = Scope(shape=largest._replace(goals=most if most < largest.states else 0))
            claimed = f"Holds for every task and policy {scope}, with every goal map onto its goals"
            if symmetric:
                return tally.proof(f"{claimed}, up to renaming", scope, rechecks, SYMMETRY)
            return tally.proof(claimed, scope, rechecks)

    return verdicts.decide(attempt, label=label)


def _bytes(states: int, actions: int, horizon: int, goals: int) -> int:
    """Under each goal a trajectory is a term, with a byte for each variable."""
    paths = states * horizon * (states * actions) ** min(horizon, 64)
    variables = states * (states * actions + horizon * goals * (actions + 1))
    return int(paths * (goals * variables + LISTED_BYTES))


def _tasks(
    states: int, actions: int, horizon: int, goals: int, own_actions: bool, symmetric: bool
) -> list[tuple[tuple[int, ...], int, tuple[int, ...]]]:
    """The arguments of each `uniform_task`, the smallest first."""
    found = []
    for size, longest in product(range(1, states + 1), range(1, horizon + 1)):
        for goal_of in goal_maps(size, goals, symmetric and size > TESTED_FOR_SYMMETRY):
            for counts in product(range(1, actions + 1), repeat=size if own_actions else 1):
                found.append((counts if own_actions else counts * size, longest, goal_of))
                require_within(len(found), MOST_TASKS, "or more sizes and goal maps")
    return sorted(found, key=lambda x: (len(x[0]) + max(x[0]) + x[1], x))


class _Problem:
    """The statement on the `task` whose entries are unknown, for one size and one goal map."""

    def __init__(
        self,
        statement: Callable[[PolynomialTask], object],
        run: Callable[[Task], Recursion],
        uniform: Task,
    ) -> None:
        self._statement, self._run, self._algorithm = statement, run, run(uniform).algorithm
        self.task = SymbolicTask(self._algorithm)

    def _at(self, point: Point) -> Algorithm:
        return self._run(task_at(self._algorithm, point)).algorithm

    def on_numbers(self, point: Point) -> object:
        """The statement on the ordinary task at this point, under the naive implementation."""
        return self._statement(NaiveTask(self._at(point), point))

    def refutation(self, failure: FailedComparison) -> Evidence:
        algorithm, values = self._at(failure.point), parameters_at(self._algorithm, failure.point)
        task, point = algorithm.task, {name: to_sympy(x) for name, x in values.items()}
        shape = Shape(len(task.states), len(task.actions), task.horizon)
        return verdicts.refutation(
            f"{failure} The naive implementation agrees. The task has {shape}.",
            method=BY_POINTS,
            recheck=failure.recheck(self.on_numbers(failure.point)),
            witness=Witness(point, task, algorithm.settings(), str(failure)),
        )
