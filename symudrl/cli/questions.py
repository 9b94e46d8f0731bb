"""`symudrl at`, `limit`, `formula`, `series` and `enclose`."""

from __future__ import annotations

import argparse
from pathlib import Path

from symudrl.cli.long_run import bounded_if_undecided, how_proved
from symudrl.cli.options import changes, quantity_of, recursion, require_distinct_files, settings
from symudrl.cli.pairs import assignments
from symudrl.cli.process import print_json
from symudrl.display import answers
from symudrl.display.terminal import console, progress_bar
from symudrl.errors import InputError
from symudrl.evaluation.exclusions import excluded_texts
from symudrl.evaluation.limits import Limit, Series
from symudrl.evaluation.long_run import FOREVER
from symudrl.evaluation.requests import At, Enclose, Formula, Request
from symudrl.formats import documents, results
from symudrl.formats.answers import fields_of
from symudrl.queries.recursion import iteration
from symudrl.queries.tables import QuantityTable
from symudrl.results.tables import fallback_note
from symudrl.runtime.budget import metered


def request_of(options: argparse.Namespace) -> Request[object]:
    given = [assignments(options.set)]
    if options.command in ("limit", "series"):
        path = given, options.parameter, options.point, options.side, options.digits
        return Limit(*path) if options.command == "limit" else Series(*path, options.order)
    if options.command == "enclose":
        return Enclose(given, options.digits)
    return At(given) if options.command == "at" else Formula(given)


def main(options: argparse.Namespace) -> None:
    certificate = getattr(options, "certificate", None)
    require_distinct_files([options.model, options.initial], [options.save, certificate])
    if options.save:
        documents.suffix_of(Path(options.save), results.SUFFIXES)
    if certificate and not (
        certificate.lower().endswith(".json") and iteration(options.n) == FOREVER
    ):
        raise InputError("--certificate needs -n inf, and a name that ends in .json")
    with progress_bar():
        run = recursion(options, takes_coordinates=True)
        quantity, request = quantity_of(options, run, options.n), request_of(options)
        expression = quantity.expression()
        with metered(), bounded_if_undecided(options, expression, request.given):
            found = request.answer(expression)
        proof = (
            how_proved(options, run, expression, request.given)
            if isinstance(request, Enclose)
            else {}
        )
        with metered():
            excluded = excluded_texts(request, expression)
    said = excluded if excluded or isinstance(request, Formula) else None
    echo = settings(options, run)
    if isinstance(quantity, QuantityTable):
        table = quantity.answered(expression, found, excluded)
        report = answers.Report(table.title, table, echo, excluded=said)
    else:
        title, marks = f"{quantity.text} {found.question}".strip(), found.fallbacks(expression)
        note = fallback_note(run.algorithm.rule)
        report = answers.Report(title, found.values[0], echo, marks[0], said, note)
    question = report.question() | proof | changes(run)
    if options.save:
        results.write(report.answer, Path(options.save), excluded, question)
    if options.json:
        print_json(fields_of(report.answer) | question)
    else:
        answers.show(console(), report)
        if proof:
            print(f"proved: {proof['proof']}")
