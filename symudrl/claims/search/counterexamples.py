"""Check a statement on seeded instances, and shrink the first on which it fails."""

from __future__ import annotations

import math
import os
import random
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import closing
from contextvars import ContextVar
from dataclasses import replace
from fractions import Fraction
from functools import partial

from symudrl.claims.instances import Family, Instance, Unmet
from symudrl.claims.search import trials
from symudrl.claims.search.batches import spread
from symudrl.claims.search.sketches import Sketch
from symudrl.claims.search.trials import Statement, Trial
from symudrl.errors import InputError, Refusal
from symudrl.evaluation import recheck
from symudrl.evaluation.expression import Expression
from symudrl.models.labels import Label
from symudrl.numbers.parsing import to_count, to_function
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.failures import first_failure, relations_in
from symudrl.provers.scopes import Scope, effort
from symudrl.queries.recursion import Recursion
from symudrl.queries.tables import QuantityTable
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import metered, report_progress
from symudrl.sweeps.workers import Cluster

# Draws for each instance that is wanted, before the premises are given up as too rare.
PATIENCE = 30
SEARCH = "a search of seeded instances"
# Up to so many instances, starting processes takes longer than the search.
FEW_INSTANCES = 300

# The executor and the number of jobs of a search that names neither.
workers: ContextVar[tuple[Executor | Cluster | None, int | None]] = ContextVar(
    "workers", default=(None, None)
)


def search(
    statement: Statement,
    family: Family | None = None,
    *,
    instances: int = 60,
    seed: object = 0,
    label: str = "",
    file: str | os.PathLike[str] | None = None,
    executor: Executor | Cluster | None = None,
    jobs: int | None = None,
) -> Evidence:
    """Look for an instance on which one of the relations from `statement(instance)` fails.

    The verdict is checked or refuted, or undecided if no instance met the premises. An instance
    that fails `instance.require`, or for which there is no relation, misses them. `file`,
    `executor` and `jobs` are as for `sweep`, and do not change the evidence.

    `family` says which tasks are drawn, `instances` how many must meet the premises, and `seed`
    which ones. `label` goes before the text. A counterexample is shrunk, confirmed by the naive
    implementation, and given as the `witness`.

    >>> def improves(i):
    ...     return i.run.objective(2) >= i.run.objective(1)
    >>> search(improves, Family(segments="diagonal"), instances=10)
    checked: Holds exactly on 10 seeded instances, in 10 relations.
    """
    wanted = math.ceil(to_count(instances, "instances", 1) * effort.get())
    family = family or Family()
    if executor is None and jobs is None:
        executor, jobs = workers.get()
    if executor is None and jobs is None and wanted <= FEW_INSTANCES:
        jobs = 1
    draws = partial(trials.distinct, family, seed, PATIENCE * wanted)
    if (file, executor, jobs) == (None, None, 1):
        stream = trials.here(statement, family, draws())
    else:
        stream = spread(statement, family, draws, file, executor, jobs)

    def attempt() -> Evidence:
        with closing(stream):
            outcome = _counted(stream, wanted)
        if isinstance(outcome, Evidence):
            return outcome
        draw, number = outcome
        return _refutation(statement, family, family.sketch(seed, draw), number)

    return verdicts.decide(attempt, label=label)


def _counted(stream: Iterable[Trial], wanted: int) -> Evidence | tuple[int, int]:
    """The evidence, or else the draw that failed and its number among those that counted."""
    met = missed = refused = relations = 0
    for index, outcome, detail in stream:
        report_progress("searching", met, wanted)
        if outcome == "missed":
            missed += 1
        elif outcome == "refused":
            if (refused := refused + 1) == 3:
                text = f"after {met} instances, too many were refused: {detail}"
                return verdicts.undecided(text)
        else:
            assert isinstance(detail, int)
            met, relations = met + 1, relations + detail
            if outcome == "failed":
                return index, met
            if met == wanted:
                break
    return tally(met, relations, missed, refused)


def tally(met: int, relations: int, missed: int, refused: int = 0) -> Evidence:
    apart = f" {missed:,} more missed the premises." * bool(missed)
    apart += f" {refused} more could not be decided." * bool(refused)
    details = {"instances": str(met), "relations": str(relations), "missed": str(missed)}
    if not met:
        return verdicts.undecided("No instance met the premises and gave a relation.", details)
    text = f"Holds exactly on {met:,} seeded instances, in {relations:,} relations.{apart}"
    return verdicts.samples(text, scope=Scope(instances=met), details=details)


def _refutation(statement: Statement, family: Family, sketch: Sketch, number: int) -> Evidence:
    def fails(candidate: Sketch) -> bool:
        try:
            return trials.test(statement, family, candidate)[2] is not None
        except (Unmet, Refusal, InputError):
            # On a simpler task a rule may divide by zero, or a state that is named may be gone.
            return False

    while simpler := next(filter(fails, family.smaller(sketch)), None):
        sketch = simpler
    instance, _, failure = trials.test(statement, family, sketch)
    assert failure
    _confirm_base(instance)
    moves = bool(failure.relation.difference.names)
    if not moves:
        failure = replace(failure, values={})
    evidence = failure.refutation(SEARCH, f"The search shrank instance {number} to {instance}.")
    # The statement may have put another rule, or other segments, on the instance's task.
    asked = [
        x.algorithm
        for x in Expression([failure.relation.left, failure.relation.right]).recursions()
    ]
    own = [x.settings() for x in asked if x.task is instance.task]
    settings = instance.run.algorithm.settings()
    settings = own[0] if own and settings not in own else settings
    point = {"alpha": to_sympy(to_function(instance.noise if moves else 0))}
    witness = Witness(point, instance.task, settings, str(failure))
    return replace(evidence, witness=witness)


def _confirm_base(instance: Instance) -> None:
    """A statement's premises rest on the critical states and optimal actions, so recheck those."""
    uniform = Recursion(instance.base.task, initial="uniform")

    def naive(table: QuantityTable) -> dict[tuple[Label, ...], Fraction]:
        return dict(zip(table, table.expression().evaluate(recheck.in_fractions({}))))

    matched, visited = naive(uniform.denominator(0)), naive(uniform.visits(0))
    best, each = naive(uniform.optimal_value()), naive(uniform.optimal_action_value())
    for command in best:
        optimal = tuple(
            a for a in instance.task.actions if each.get((*command, a)) == best[command]
        )
        is_critical = bool(matched[command] and visited[command])
        if (optimal, is_critical) != (instance.optimal(command), command in instance.critical):
            raise recheck.Disagreement(f"the base kernel at {command}")


def sample(
    statement: Callable[[random.Random], object],
    *,
    instances: int = 60,
    seed: object = 0,
    label: str = "",
) -> Evidence:
    """Check the relations that `statement` gives for each of some seeded random generators.

    A draw for which it gives none missed the premises. `instances` draws must meet them, and
    `label` goes before the text. The verdict is checked or refuted, or undecided if no draw met the
    premises. Failures are not shrunk; the text names the generator that gives one.
    """
    wanted = math.ceil(to_count(instances, "instances", 1) * effort.get())
    return verdicts.decide(lambda: _sample(statement, wanted, seed), label=label)


def _sample(statement: Callable[[random.Random], object], wanted: int, seed: object) -> Evidence:
    met = missed = count = 0
    while met < wanted and met + missed < PATIENCE * wanted:
        name = f"{seed}/{met + missed}"
        with metered():
            relations = relations_in(statement(random.Random(name)))
            failure = first_failure(relations, {})
        if failure:
            return failure.refutation(
                SEARCH, f"The instance is drawn from random.Random({name!r})."
            )
        met, missed, count = met + bool(relations), missed + (not relations), count + len(relations)
    return tally(met, count, missed)
