"""`symudrl at`, `limit`, `formula`, `series` and `enclose`."""

from __future__ import annotations

import argparse
from typing import Any

from symudrl.cli.options import assignments, recursion, settings
from symudrl.cli.process import print_json
from symudrl.display import answers
from symudrl.display.terminal import console, progress_bar
from symudrl.errors import InputError
from symudrl.numbers.budget import metered
from symudrl.queries.distance import kernel_distance
from symudrl.queries.exclusions import exclusions
from symudrl.queries.limits import Limit, Series
from symudrl.queries.recursion import AXES, Recursion
from symudrl.queries.requests import At, Enclose, Formula, Request
from symudrl.queries.tables import QuantityTable

WITHOUT_N = ("optimal-objective", "optimal-value", "optimal-action-value", "distance")
WITH_ACTION = ("policy", "action-value", "numerator", "optimal-action-value")
WITH_BASE = ("optimal-mass", "distance")


def quantity_of(options: argparse.Namespace, run: Recursion) -> Any:
    name = options.of
    axes = AXES[: 0 if name.endswith(("objective", "distance")) else 3 + (name in WITH_ACTION)]
    for axis in AXES[len(axes) :]:
        if getattr(options, axis) is not None:
            raise InputError(f"--{axis} does not apply to the {name}; choose a quantity with --of")
    if options.base and name not in WITH_BASE:
        raise InputError(f"--base applies to {' and '.join(WITH_BASE)}; did you mean --set?")
    if options.n is None and name not in WITHOUT_N:
        raise InputError("say which iterate with -n; 0 is the initial policy")
    base = assignments(options.base)
    if name == "distance":
        if not base:
            raise InputError("the distance needs a base point, as in --base alpha=0")
        return kernel_distance(run.task, run.task.substitute(base))
    arguments = [options.n] * (name not in WITHOUT_N) + [getattr(options, axis) for axis in axes]
    named = {"base": base} if name in WITH_BASE else {}
    return getattr(run, name.replace("-", "_"))(*arguments, **named)


def request_of(options: argparse.Namespace) -> Request:
    given = [assignments(options.set)]
    if options.command in ("limit", "series"):
        path = given, options.parameter, options.point, options.side, options.digits
        return Limit(*path) if options.command == "limit" else Series(*path, options.order)
    if options.command == "enclose":
        return Enclose(given, options.digits)
    return At(given) if options.command == "at" else Formula(given)


def main(options: argparse.Namespace) -> None:
    with progress_bar():
        run = recursion(options)
        quantity, request = quantity_of(options, run), request_of(options)
        expression = quantity.expression()
        with metered():
            found = request.answer(expression)
        with metered():
            is_formula = isinstance(request, Formula)
            excluded = exclusions(expression, request.given).texts() if is_formula else None
    echo = settings(options, run)
    if isinstance(quantity, QuantityTable):
        table = quantity.answered(expression, found)
        report = answers.Report(table.title, table, echo, excluded=excluded)
    else:
        title, marks = f"{quantity.text} {found.question}".strip(), found.fallbacks(expression)
        report = answers.Report(title, found.values[0], echo, marks[0], excluded)
    if options.json:
        print_json(answers.as_json(report))
    else:
        answers.show(console(), report)
