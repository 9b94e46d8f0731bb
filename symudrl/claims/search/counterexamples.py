"""Check a statement on seeded instances, and shrink the first on which it fails."""

from __future__ import annotations

import math
import os
import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from contextvars import ContextVar
from dataclasses import replace
from fractions import Fraction

from symudrl.claims.search import trials
from symudrl.claims.search.batches import in_batches
from symudrl.claims.search.instances import Family, Instance, Unmet
from symudrl.claims.search.sketches import Sketch
from symudrl.claims.search.trials import Statement
from symudrl.errors import InputError, Refusal, Undecided
from symudrl.evaluation import recheck
from symudrl.evaluation.expression import Expression
from symudrl.models.labels import Label
from symudrl.numbers.parsing import to_count, to_function
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.failures import first_failure, relations_in
from symudrl.provers.scopes import Scope, effort
from symudrl.provers.statements import refusing
from symudrl.queries.recursion import Recursion
from symudrl.queries.tables import QuantityTable
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import metered, report_progress
from symudrl.runtime.plurals import counted
from symudrl.sweeps.workers import Cluster

# Draws for each instance that is wanted, before the premises are given up as too rare.
PATIENCE = 30
MOST_REFUSALS = 3
SEARCH = "a search of seeded instances"
# Up to so many instances, starting processes takes longer than the search.
FEW_INSTANCES = 300

# The executor and the number of jobs of a search that names neither.
workers: ContextVar[tuple[Executor | Cluster | None, int | None]] = ContextVar(
    "workers", default=(None, None)
)


@refusing(premises="call `instance.require` in the statement", on="give `Family` its `noise`")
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
    which ones. `label` opens the text. A counterexample is shrunk, confirmed by the naive
    implementation, and given as the `witness`.

    >>> def improves(i):
    ...     return i.run.objective(2) >= i.run.objective(1)
    >>> search(improves, Family(segments="diagonal"), instances=10)
    checked: Holds exactly on 10 seeded instances, in 10 relations. For a proof, try ...
    """
    wanted = math.ceil(to_count(instances, "instances", 1) * effort.get())
    family = family or Family()
    if executor is None and jobs is None:
        executor, jobs = workers.get()
    if executor is None and jobs is None and wanted <= FEW_INSTANCES:
        jobs = 1
    draws = trials.distinct(family, seed, PATIENCE * wanted)
    if (file, executor, jobs) == (None, None, 1):
        stream = trials.one_by_one(statement, family, draws)
    else:
        stream = in_batches(statement, family, draws, file, executor, jobs)

    def attempt() -> Evidence:
        counts, relations = Counter[str](), 0
        with closing(stream):
            for trial in stream:
                report_progress("searching", counts["held"], wanted)
                counts[trial.outcome] += 1
                relations += trial.relations
                if counts["refused"] == MOST_REFUSALS:
                    held = counted(counts["held"], "instance")
                    raise Undecided(f"after {held}, too many were refused: {trial.refusal}")
                if counts["failed"] or counts["held"] == wanted:
                    break
        if not counts["failed"]:
            return _tally(counts["held"], relations, counts["missed"], counts["refused"])
        return _refutation(statement, family, family.sketch(seed, trial.draw), counts["held"] + 1)

    return verdicts.decide(attempt, label=label, prover="search")


def _tally(met: int, relations: int, missed: int, refused: int = 0) -> Evidence:
    details = {"instances": str(met), "relations": str(relations), "missed": str(missed)}
    if not met:
        return verdicts.undecided("No instance met the premises and gave a relation.", details)
    scope = Scope(instances=met)
    text = f"Holds exactly {scope}, in {counted(relations, 'relation')}."
    if missed:
        text += f" {missed:,} more missed the premises."
    if refused:
        text += f" {refused} more could not be decided."
    return verdicts.samples(text, scope=scope, details=details)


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
    has_noise = bool(failure.relation.difference.names)
    if not has_noise:
        failure = replace(failure, values={})
    evidence = failure.refutation(SEARCH, f"The search shrank instance {number} to {instance}.")
    # The statement may have put another rule, or other segments, on the instance's task.
    runs = Expression([failure.relation.left, failure.relation.right]).recursions()
    asked = [x.algorithm.settings() for x in runs if x.algorithm.task is instance.task]
    settings = instance.run.algorithm.settings()
    settings = asked[0] if asked and settings not in asked else settings
    point = {"alpha": to_sympy(to_function(instance.noise if has_noise else 0))}
    witness = Witness(point, instance.task, settings, str(failure))
    return replace(evidence, witness=witness)


def _confirm_base(instance: Instance) -> None:
    """Recheck the critical states and optimal actions of λ_0, on which the premises rest."""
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


@refusing(premises="give no relation for a draw that misses them", on="draw from that range")
def sample(
    statement: Callable[[random.Random], object],
    *,
    instances: int = 60,
    seed: object = 0,
    label: str = "",
) -> Evidence:
    """Check the relations that `statement` gives for each of some seeded random generators.

    A draw for which it gives none missed the premises. `instances` draws must meet them, and
    `label` opens the text. The verdict is checked or refuted, or undecided if no draw met the
    premises. Failures are not shrunk; the text names the generator that gives one.
    """
    wanted = math.ceil(to_count(instances, "instances", 1) * effort.get())
    return verdicts.decide(lambda: _sample(statement, wanted, seed), label=label, prover="sample")


def _sample(statement: Callable[[random.Random], object], wanted: int, seed: object) -> Evidence:
    met = missed = count = 0
    while met < wanted and met + missed < PATIENCE * wanted:
        name = f"{seed}/{met + missed}"
        with metered():
            relations = relations_in(statement(random.Random(name)))
            failure = first_failure(relations, {})
        if failure:
            origin = f"The instance is drawn from random.Random({name!r})."
            return failure.refutation(SEARCH, origin)
        met, missed, count = met + bool(relations), missed + (not relations), count + len(relations)
    return _tally(met, count, missed)
