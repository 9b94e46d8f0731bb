"""`symudrl at`, `limit`, `formula`, `series` and `enclose`, and `check` for its certificates."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from symudrl.cli.arguments import assignments
from symudrl.cli.importing import task_of
from symudrl.cli.options import changes, quantity_of, recursion, require_distinct_files, settings
from symudrl.cli.process import print_json
from symudrl.display.answers import show_answer
from symudrl.display.terminal import console, print_settings, progress_bar
from symudrl.errors import InputError, Undecided
from symudrl.evaluation import long_run
from symudrl.evaluation.exclusions import excluded_texts
from symudrl.evaluation.expression import Expression, has_long_run
from symudrl.evaluation.limits import Limit, Series
from symudrl.evaluation.long_run import FOREVER, OnACycle
from symudrl.evaluation.requests import Accumulation, At, Enclose, Formula, Request, point_of
from symudrl.formats import documents, results
from symudrl.formats.answers import fields_of
from symudrl.formats.certificates import (
    certify,
    check_certificate,
    summary,
    tells_each_action,
    where_it_ends,
)
from symudrl.queries.recursion import Recursion, iteration
from symudrl.queries.tables import QuantityTable
from symudrl.results.tables import fallback_note
from symudrl.runtime.budget import metered

BOUNDS = "liminf_at_least", "limsup_at_most"


def _request(options: argparse.Namespace) -> Request[object]:
    given = [assignments(options.set)]
    if options.command in ("limit", "series"):
        path = given, options.parameter, options.point, options.side, options.digits
        return Limit(*path) if options.command == "limit" else Series(*path, options.order)
    if options.command == "enclose":
        return Enclose(given, options.digits)
    return At(given) if options.command == "at" else Formula(given)


def question(options: argparse.Namespace) -> None:
    certificate = getattr(options, "certificate", None)
    require_distinct_files([options.model, options.initial], [options.save, certificate])
    if options.save:
        documents.suffix_of(Path(options.save), results.SUFFIXES)
    if certificate and not (
        certificate.lower().endswith(".json") and iteration(options.n) == FOREVER
    ):
        raise InputError("--certificate needs -n inf, and a name that ends in .json")
    with progress_bar():
        run = recursion(options, loaded := task_of(options), takes_coordinates=True)
        quantity, request = quantity_of(options, loaded, run, options.n), _request(options)
        expression = quantity.expression()
        with metered(), _bounded_if_undecided(options, run, expression, request):
            reply = request.answer(expression)
        is_enclosed = isinstance(request, Enclose)
        proof = _how_proved(options, run, expression, request) if is_enclosed else {}
        with metered():
            excluded = excluded_texts(request, expression)
    note, about = "", dict[str, object]()
    answer: object
    if isinstance(quantity, QuantityTable):
        answer = quantity.answered(expression, reply, excluded)
        title = answer.title
    else:
        title, answer = f"{quantity.text} {reply.question}".strip(), reply.values[0]
        if reply.fallbacks(expression)[0]:
            note, about["fallback"] = fallback_note(run.algorithm.rule), True
    if excluded or isinstance(request, Formula):
        about["excluded"] = excluded
    echo = settings(options, loaded, run)
    about |= {"quantity": title, **echo, **proof, **changes(run)}
    if options.save:
        results.write(answer, Path(options.save), excluded, about)
    if options.json:
        print_json(fields_of(answer) | about)
        return
    print_settings(out := console(), echo)
    show_answer(out, title, answer, note)
    if excluded:
        out.print(f"excluded (there, ask `at`): {', '.join(excluded)}")
    if proof:
        print(f"proved: {proof['proof']}")


@contextmanager
def _bounded_if_undecided(
    options: argparse.Namespace, run: Recursion, expression: Expression, request: Request[object]
) -> Iterator[None]:
    """Print bounds on an undecided long run as JSON, under keys that no one takes for a limit.

    The proof of a cycle is saved all the same.
    """
    try:
        yield
    except Undecided as refusal:
        is_proved = isinstance(refusal, OnACycle) and isinstance(request, Enclose)
        proof = _how_proved(options, run, expression, request) if is_proved else {}
        if options.json and has_long_run(expression):
            report: dict[str, str] = {"undecided": str(refusal), **proof}
            if len(expression.roots) == 1:
                with suppress(Undecided):
                    (bounds,) = Accumulation(request.given, 6).answer(expression).values
                    report |= zip(BOUNDS, bounds.decimals)
            print_json(report)
        elif isinstance(refusal, OnACycle):
            refusal.cause += ". Those two calls are Python's; here, --json adds one number's range"
        raise


def _how_proved(
    options: argparse.Namespace, run: Recursion, expression: Expression, request: Request[object]
) -> dict[str, str]:
    """Give the method and the rate of a long run's proof, and save its certificate if asked."""
    point = run.iterates.relevant(point_of(expression, request.given))
    for source, nodes in expression.sources.items():
        if source.is_long_run:
            convergence = long_run.proof_for(source, [node.position for node in nodes], point)
            tail, method = convergence.tail, convergence.proof.method
            if options.certificate:
                each = not tail.problem.merged
                certificate = certify(run, point, digits=options.digits, each_action=each)
                certificate.save(options.certificate)
            proof = summary(method, tail.rate, tail.steps, tells_each_action(tail), tail.period)
            rate = {} if tail.rate is None else {"rate": str(tail.rate)}
            return {"proof": proof, "method": method, **rate, **_period(tail.period)}
    return {}


def _period(period: int) -> dict[str, str]:
    return {"period": str(period)} if period > 1 else {}


def check(options: argparse.Namespace) -> None:
    with progress_bar():
        run = recursion(options, loaded := task_of(options))
        certificate = check_certificate(options.file, run, assignments(options.set))
    proof = summary(
        certificate.method,
        certificate.rate,
        certificate.steps,
        certificate.each_action,
        certificate.period,
    )
    echo = settings(options, loaded, run) | certificate.values
    if options.json:
        rate = {} if certificate.rate is None else {"rate": str(certificate.rate)}
        ends = fields_of(certificate.objective)
        if certificate.period > 1:
            ends = dict(zip(BOUNDS, certificate.objective.decimals), **_period(certificate.period))
        print_json({"valid": True, **ends, "proof": proof, **rate, **echo})
    else:
        print_settings(console(), echo)
        print(f"valid: {proof}\n{where_it_ends(certificate)}")
