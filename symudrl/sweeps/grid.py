"""Certified values over a grid of parameters, regularisations and initial policies."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from math import prod
from pathlib import Path
from typing import Concatenate, cast

from symudrl.errors import InputError, Refusal, brief, brief_repr, place
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.requests import Enclose, Undefined, point_of, values_text
from symudrl.formats.fingerprints import described, digest, of_expressions
from symudrl.models.generic import random_policy
from symudrl.models.labels import text_of
from symudrl.models.reading import entries, one_or_many
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.floats import as_decimal
from symudrl.numbers.parsing import parameter_name, to_count, to_function, to_rational
from symudrl.queries.quantity import Quantity
from symudrl.queries.recursion import Recursion, iteration, recursion_of
from symudrl.results.enclosure import digit_count
from symudrl.runtime.budget import meter, metered, report_progress
from symudrl.sweeps.journal import journal
from symudrl.sweeps.rows import PointTexts, Record, Sweep
from symudrl.sweeps.workers import Cluster, Workers

Measure = Callable[Concatenate[Recursion, ...], Quantity | Mapping[str, Quantity]]


class _Question:
    """What is asked under one initial policy, in a form that any process can rebuild."""

    def __init__(self, run: Recursion, iterates: Sequence[float], of: Measure) -> None:
        self.asked: list[tuple[str, str]] = []
        self.expressions: list[Expression] = []
        for n in iterates:
            measured = of(run, n)
            named = measured.items() if isinstance(measured, dict) else [(None, measured)]
            for name, quantity in named:
                if not isinstance(quantity, Quantity):
                    raise InputError(
                        f"expected a quantity, not {brief_repr(quantity)}; of a table, take "
                        "one entry, or its min(), max() or sum()"
                    )
                self.asked.append((str(n), quantity.text if name is None else str(name)))
                self.expressions.append(Expression([quantity.node], run.parameters))
        self._computed = of_expressions(self.expressions)
        self.digest = digest(self.asked, self._computed)
        self.pickled = pickle.dumps(self.expressions)

    def is_answered_by(self, record: Record) -> bool:
        """Whether the record is of the same expressions and iterates, under whatever names."""
        asked = [(n, x["quantity"]) for (n, _), x in zip(self.asked, record["results"])]
        return record.get("question") == digest(asked, self._computed)


def sweep(
    run: Recursion | Task,
    file: str | os.PathLike[str],
    *,
    n: object,
    of: Measure = Recursion.objective,
    initial: Mapping[str, object] | None = None,
    seeds: int | Iterable[object] = 0,
    digits: int = 15,
    executor: Executor | Cluster | None = None,
    jobs: int | None = None,
    values: Given = None,
    **named: object,
) -> Sweep:
    """Enclose `of(run, n)` for each n, at every combination of the values and initial policies.

    Each parameter, and `epsilon`, takes a value or a list. `initial` names policies, and each of
    `seeds` adds a random one. Results go to `file` as they finish, and are never computed twice.

    `run` is a recursion or a task, and `n` an iterate or a list of them. `of` returns a quantity,
    or a dictionary of them by name. The work goes to `jobs` processes, by default one for each
    core, or to an `executor` or a Dask client. Gives a `Sweep`, to iterate over or to `save`.

    >>> rows = sweep(load("bandit"), "bandit.jsonl", n=1, alpha=[0, "1/10"], digits=3, jobs=1)
    >>> [row.enclosure for row in rows]
    [[1.0000, 1.0000], [0.8199, 0.8201]]
    """
    run, path, digits = recursion_of(run), Path(file), digit_count(digits)
    if not callable(of):
        raise InputError(
            "`of` is one function of (run, n); it may return a dictionary of quantities"
        )
    axes = _axes([*(values or {}).items(), *named.items()])
    if "epsilon" in axes and "epsilon" not in run.parameters:
        run = run.on(run.task, epsilon="epsilon", initial=run.algorithm.initial.given())
    for name, axis in axes.items():
        for value in axis:
            assignment(run.parameters, {name: _number(value, name)})
    iterates = list(dict.fromkeys(map(iteration, _listed(n, "n"))))
    questions = {}
    for name, started in _runs(run, initial, seeds).items():
        questions[name] = _Question(started, iterates, of)
        for expression in questions[name].expressions:
            point_of(expression, [{x: axis[0] for x, axis in axes.items()}])
    heading = {
        "task": digest(described(run.task)),
        "kind of recursion": run.algorithm.settings(),
    }
    total, budget = len(questions) * prod(map(len, axes.values())), meter().budget

    def points() -> Iterator[tuple[str, str, PointTexts]]:
        for name in questions:
            for point in _product(list(axes.items())):
                yield digest(name, sorted(point.items())), name, point

    counts = dict.fromkeys(["computed", "reused", "refused"], 0)

    def count(kind: str, record: Record) -> None:
        counts[kind] += 1
        counts["refused"] += _has_refusal(record)
        report_progress("sweeping", counts["computed"] + counts["reused"], total)

    with journal(path, heading) as stored:

        def is_done(key: str, name: str) -> bool:
            # The journal's heading and checksums show that a sweep wrote it.
            if (record := cast(Record | None, stored.get(key))) is None:
                return False
            if record.get("digits") != digits or not questions[name].is_answered_by(record):
                raise InputError(
                    f"{path}: holds other quantities, iterates or digits for {brief(name)!r}, or "
                    "another policy of that name; name a new file"
                )
            if _has_refusal(record) and record["budget"] < budget:
                return False
            count("reused", record)
            return True

        work = (
            ((key, name, point), (questions[name].pickled, point, digits))
            for key, name, point in points()
            if not is_done(key, name)
        )
        with closing(Workers(executor, jobs).finished(_enclosed, work)) as done:
            for (key, name, point), results in done:
                asked = zip(questions[name].asked, results)
                listed = [{"n": k, "quantity": text, **x} for (k, text), x in asked]
                record = Record(
                    initial=name,
                    values=point,
                    results=listed,
                    digits=digits,
                    budget=budget,
                    question=questions[name].digest,
                )
                stored.add(key, record)
                count("computed", record)
    names = {name: [text for _, text in x.asked] for name, x in questions.items()}
    return Sweep(
        path, **counts, _heading=heading, _keys=lambda: (x[0] for x in points()), _names=names
    )


def _has_refusal(record: Record) -> bool:
    return any("refusal" in result for result in record["results"])


def _enclosed(pickled: bytes, point: PointTexts, digits: int) -> list[dict[str, str]]:
    """Enclose each expression at the point. The bytes come from the parent, never from a file."""
    expressions: list[Expression] = pickle.loads(pickled)
    results: dict[int, dict[str, str]] = {}

    def latest(k: int) -> float:
        return max((source.n or 0 for source in expressions[k].sources), default=0)

    # The orbit of the latest iterate serves all the others.
    for k in sorted(range(len(expressions)), key=latest, reverse=True):
        try:
            with metered():
                (enclosure,) = Enclose([point], digits).answer(expressions[k]).values
            results[k] = dict(zip(["lower", "upper"], enclosure.decimals))
        except (Refusal, Undefined) as error:
            results[k] = {"refusal": str(error)}
        except InputError as error:
            error.places[:0] = filter(
                None, [values_text({name: to_function(x) for name, x in point.items()})]
            )
            raise
    return [results[k] for k in sorted(results)]


def _number(value: object, name: str) -> str:
    with place(name):
        return str(to_rational(as_decimal(value)))


def _listed(given: object, name: str) -> Sequence[object]:
    if not len(listed := one_or_many(given)):
        raise InputError(f"{name} has no value")
    return listed


def _axes(given: list[tuple[object, object]]) -> dict[str, Sequence[object]]:
    axes: dict[str, Sequence[object]] = {}
    for key, listed in given:
        if (name := parameter_name(key)) in axes:
            raise InputError(f"{name} is given twice")
        axis = _listed(listed, name)
        is_written_out = isinstance(axis, list | tuple)
        axes[name] = [*dict.fromkeys(_number(x, name) for x in axis)] if is_written_out else axis
    return axes


def _product(axes: list[tuple[str, Sequence[object]]]) -> Iterator[PointTexts]:
    """Yield every combination of values. itertools.product would hold every axis in memory."""
    if not axes:
        yield {}
        return
    (name, axis), previous = axes[0], None
    for text in map(partial(_number, name=name), axis):
        if text != previous:
            yield from ({name: text} | point for point in _product(axes[1:]))
        previous = text


def _runs(run: Recursion, initial: object, seeds: object) -> dict[str, Recursion]:
    named = [] if initial is None else [*entries(initial, '{"mine": policy, "flat": "uniform"}')]
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        seeds = range(to_count(seeds, "the number of seeds"))
    named += [(f"seed {seed}", random_policy(run.task, seed)) for seed in seeds]
    runs = {}
    for name, policy in named:
        with place(brief(name)):
            if text_of(name) in runs:
                raise InputError("names two initial policies")
            runs[text_of(name)] = run.on(run.task, initial=policy)
    return runs or {run.settings()["initial"]: run}
