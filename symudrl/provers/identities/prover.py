"""Prove comparisons of polynomials: in given distributions, or for every task up to a shape."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise, product

from symudrl.errors import InputError, brief, brief_repr
from symudrl.models.task import Task
from symudrl.numbers.parsing import to_count
from symudrl.numbers.systems.polynomials import MOST_BYTES, Polynomial, Simplices
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.identities.comparisons import Comparer, SampleRows
from symudrl.provers.identities.polynomial_task import (
    NaiveTask,
    PolynomialTask,
    SymbolicTask,
    parameters_at,
    task_at,
    uniform_task,
)
from symudrl.provers.scopes import Scope, Shape, metered_by_effort, shape_for_effort
from symudrl.provers.statements import refusing
from symudrl.provers.verdicts import FLINT, SYMMETRY
from symudrl.queries.recursion import Recursion
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import metered, report_progress, require_within

BY_POINTS = "a search of seeded points"
NARROWING_PROVERS = "`prove` on a `generic_task` does, and so does `prove_row`"
# The budget of polynomials is one of memory, which no effort adds to the machine.
MOST_EFFORT = 2
MOST_TASKS = 20_000
# Up to so many states every goal map is run, which tests the caller's word on symmetry.
TESTED_FOR_SYMMETRY = 2
# What it takes to keep a trajectory and its segments as polynomials of their own.
LISTED_BYTES = 1000


@refusing(premises="`prove_scalar` does", on="`prove_scalar` does")
def prove_polynomial(
    statement: Callable[[Mapping[Hashable, list[Polynomial]]], object],
    distributions: Mapping[Hashable, int],
    *,
    label: str = "",
    budget: float | None = None,
) -> Evidence:
    """Decide comparisons for all values of some distributions, each given with its size.

    `statement` gets a list of `Polynomial` for each, and gives comparisons. A number in [0, 1] is
    an entry of a distribution of size 2. `label` opens the text, and `budget` allows so many
    times the usual work. The verdict is proved, refuted at a rational point, or undecided.

    >>> prove_polynomial(lambda x: x["p"][0] * x["p"][1] < "1/3", {"p": 2}).verdict
    <Verdict.PROVED: 'proved'>
    """
    if not callable(statement):
        raise InputError(f"expected a function of the distributions, not {brief_repr(statement)}")
    if not isinstance(distributions, Mapping) or not distributions:
        raise InputError('expected the size of each distribution, as in {"p": 3}')
    sizes = {key: to_count(k, f"the size of {brief(key)}", 1) for key, k in distributions.items()}

    def on_numbers(point: SampleRows) -> object:
        numbers = Simplices({})
        return statement({key: [*map(numbers.number, row)] for key, row in point.items()})

    def attempt() -> Evidence:
        tally, space = Comparer(), Simplices(sizes)
        if not (failure := tally.first_failure(statement(space.rows), space, on_numbers)):
            return tally.proof("Holds for all values of the distributions", Scope())
        rows = failure.point.items()
        point = {f"{key}[{k}]": to_sympy(p) for key, row in rows for k, p in enumerate(row)}
        return verdicts.refutation(
            f"{failure.text} The statement gives the same on the witness's fractions.",
            method=BY_POINTS,
            recheck=failure.recheck,
            witness=Witness(point, failure=failure.text),
            trusts=[FLINT],
        )

    with metered_by_effort(budget, MOST_EFFORT):
        return verdicts.decide(attempt, label=label, prover="prove_polynomial")


def goal_maps(states: int, goals: int, symmetric: bool) -> Iterator[tuple[int, ...]]:
    """Give each map from the states onto 0, …, k − 1, for each k up to `goals`.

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


@refusing(premises=NARROWING_PROVERS, on=NARROWING_PROVERS)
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
    `label` opens the text, and `budget` allows so many times the usual work.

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
            tally = Comparer()
            for done, parts in enumerate(tasks):
                report_progress("proving", done, len(tasks))
                refutation = _refutation(statement, run, uniform_task(*parts), tally)
                if refutation is not None:
                    return refutation
            scope = Scope(shape=largest._replace(goals=most if most < largest.states else 0))
            claimed = f"Holds for every task and policy {scope}, with every goal map onto its goals"
            if symmetric:
                return tally.proof(f"{claimed}, up to renaming", scope, SYMMETRY)
            return tally.proof(claimed, scope)

    return verdicts.decide(attempt, label=label, prover="prove_identity")


def _bytes(states: int, actions: int, horizon: int, goals: int) -> int:
    """Estimate the memory: under each goal a trajectory is a term, with a byte per variable."""
    paths = states * horizon * (states * actions) ** min(horizon, 64)
    variables = states * (states * actions + horizon * goals * (actions + 1))
    return int(paths * (goals * variables + LISTED_BYTES))


def _tasks(
    states: int, actions: int, horizon: int, goals: int, own_actions: bool, symmetric: bool
) -> list[tuple[tuple[int, ...], int, tuple[int, ...]]]:
    """List the arguments of each `uniform_task`, the smallest first."""
    tasks = []
    for size, longest in product(range(1, states + 1), range(1, horizon + 1)):
        for goal_of in goal_maps(size, goals, symmetric and size > TESTED_FOR_SYMMETRY):
            for counts in product(range(1, actions + 1), repeat=size if own_actions else 1):
                tasks.append((counts if own_actions else counts * size, longest, goal_of))
                require_within(len(tasks), MOST_TASKS, "or more sizes and goal maps")
    return sorted(tasks, key=lambda x: (len(x[0]) + max(x[0]) + x[1], x))


def _refutation(
    statement: Callable[[PolynomialTask], object],
    run: Callable[[Task], Recursion],
    uniform: Task,
    tally: Comparer,
) -> Evidence | None:
    """Decide the statement for one size and one goal map. The tally counts what is proved."""
    algorithm = run(uniform).algorithm

    def on_numbers(point: SampleRows) -> object:
        return statement(NaiveTask(run(task_at(algorithm, point)).algorithm, point))

    task = SymbolicTask(algorithm)
    failure = tally.first_failure(statement(task), task.space, on_numbers, f" on the {task}")
    if not failure:
        return None
    failing = run(task_at(algorithm, failure.point))
    point = {name: to_sympy(x) for name, x in parameters_at(algorithm, failure.point).items()}
    shape = Shape(len(uniform.states), len(uniform.actions), uniform.horizon)
    return verdicts.refutation(
        f"{failure.text} The naive implementation agrees. The task has {shape}.",
        method=BY_POINTS,
        recheck=failure.recheck,
        witness=Witness(point, failing.task, failing.algorithm.settings(), failure.text),
    )
