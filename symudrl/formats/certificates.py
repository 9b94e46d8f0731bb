"""Proofs of convergence as JSON files, and their check."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from flint import fmpq

from symudrl.errors import InputError, Rejected, Undecided, brief, brief_repr, place
from symudrl.evaluation import long_run
from symudrl.evaluation.precision import attempts, enclosure
from symudrl.evaluation.requests import point_of
from symudrl.formats import documents, proofs
from symudrl.formats.answers import enclosure_of, fields_of, number_of
from symudrl.formats.fingerprints import checksum
from symudrl.long_run.check.checker import Proof, check
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import Tail
from symudrl.long_run.convergence import Convergence
from symudrl.long_run.problem import Problem
from symudrl.models.reading import entries, fields
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.numbers.floats import as_decimals
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.parsing import parameter_name, to_function
from symudrl.numbers.systems.balls import endpoints
from symudrl.queries.recursion import Recursion, recursion_of
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure, digit_count
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import metered
from symudrl.runtime.layout import html_card
from symudrl.runtime.precision import exclusively, working_precision
from symudrl.udrl.rules import Rule
from symudrl.udrl.views import VIEWS

FORMAT = "symudrl certificate"
KEYS = ("format", "version", "model", "settings", "values", "merged", "objective", "rate")
# Precisions that are tried, each higher than the last.
ATTEMPTS = 4
# Descriptions that give no probability, and the row that was shortened to fit a line.
_WITHOUT_NUMBERS = re.compile(r"a function|a table of (1 rule|(?!1 )[1-9][0-9]* rules)")
_SHORTENED = re.compile(r".{59}….{20}", re.DOTALL)
_ENTRY = re.compile(r"(.*?): ([^:,]+)(?:, |\Z)", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Certificate:
    """A checked proof that J_n converges to a number in `objective`, or that π_n cycles.

    `period` is 1 in the first case. In the second it is the least period, `rate` is None, and
    `objective` spans the accumulation points of J_n.
    Unless `rate` is None, π_n converges too, with an error that is O(r^n) for every r > rate;
    so a rate of 1 says nothing of the speed.
    If `each_action` is false, that is shown only for the total of actions with equal rows.
    `method` names the argument, which holds from the iterate `steps` on.
    """

    method: str
    rate: ExactRational | None
    steps: int
    each_action: bool
    objective: Enclosure
    period: int
    _document: Mapping[str, object] = field(compare=False)

    @property
    def values(self) -> dict[str, str]:
        """The point that it is for, as text by parameter."""
        return {str(name): str(x) for name, x in entries(self._document["values"], "{ … }")}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, for `check_certificate` or `symudrl check`."""
        documents.suffix_of(path, [".json"])
        documents.write_text(Path(path), documents.render(dict(self._document), ".json"))

    def __repr__(self) -> str:
        said = summary(self.method, self.rate, self.steps, self.each_action, self.period)
        return f"<Certificate: {where_it_ends(self)}; {said}>"

    def _repr_html_(self) -> str:
        point = ", ".join(f"{name} = {value}" for name, value in self.values.items())
        said = summary(self.method, self.rate, self.steps, self.each_action, self.period)
        ends = "lim J_n" if self.period == 1 else "liminf and limsup of J_n"
        return html_card("Certificate", {"At": point, ends: self.objective, "Proof": said})


def where_it_ends(certificate: Certificate) -> str:
    ends = "lim J_n is" if certificate.period == 1 else "the liminf and the limsup of J_n are"
    return f"{ends} in {certificate.objective}"


def summary(method: str, rate: object, steps: int, each_action: bool, period: int) -> str:
    what = "pi_n" if each_action else "pi_n, with equal actions merged,"
    return {
        "repetition": f"{what} is exactly the same for all n >= {steps}",
        "diagonal": f"{what} converges at the rate {rate}, as the diagonal recursion does",
        "contraction": (
            f"{what} converges at the rate {rate} or faster, by contraction from n = {steps}"
        ),
        "skew": (
            f"{what} converges at the rate {rate} or faster, by skew contraction from n = {steps}"
        ),
        "cycle": (
            f"{what} has no limit: it falls onto a cycle of period {period}, by contraction from "
            f"n = {steps}"
        ),
        "horizon-1": f"{what} converges, as at horizon 1 it follows EM to a maximum likelihood",
        "box": f"it is the same for every policy in a box that holds pi_n for n > {steps}",
    }[method]


def tells_each_action(tail: Tail) -> bool:
    return not tail.problem.merged or tail.problem.splits_evenly


def _point(run: Recursion, *given: Given) -> Values:
    return run.iterates.relevant(
        point_of(run.objective(0).expression(), [*map(as_decimals, given)])
    )


def _bits(digits: int) -> int:
    return 4 * digits + 64


def _sharpened(convergence: Convergence, digits: int) -> tuple[Proof, Enclosure]:
    """Enclose lim J_n, or its range on a cycle, to 10^-digits, with the proof of so much."""
    for attempt in attempts(_bits(digits), ATTEMPTS):
        with attempt.running():
            convergence.sharpen()
            box, top = (enclosure(end, digits) for end in convergence.tail.objective())
            low, high = max(box.ends[0], fmpq(0)), min(top.ends[1], fmpq(1))
            return convergence.proof, box.between(low, high)
    raise Undecided(f"J_n converges, but its limit could not be enclosed to {digits} digits")


def _require_enclosed(tail: Tail, claimed: Enclosure) -> None:
    digits = digit_count(len(claimed.decimals[0].partition(".")[2]))
    for bits in (_bits(digits) << k for k in range(ATTEMPTS)):
        with working_precision(bits):
            low, high = tail.objective()
            if not isinstance(low, fmpq):
                low, high = endpoints(low, bits) if low.is_finite() else (fmpq(0), fmpq(1))
        assert isinstance(high, fmpq)
        shown = Enclosure(max(low, fmpq(0)), min(high, fmpq(1)), digits + 1)
        if shown in claimed:
            return
        if shown.is_apart_from(claimed):
            break
    what = "lim J_n" if tail.period == 1 else "every accumulation point of J_n"
    raise Rejected(f"it shows that {what} is in {shown}, and claims {claimed}")


def _is_conclusive(tail: Tail) -> bool:
    with working_precision(64):
        return tail.rate is not None or tail.period > 1 or len({*tail.objective()}) == 1


def _certificate(
    proof: Proof, tail: Tail, objective: Enclosure, document: Mapping[str, object]
) -> Certificate:
    rate, each = None if tail.rate is None else to_sympy(tail.rate), tells_each_action(tail)
    return Certificate(proof.method, rate, tail.steps, each, objective, tail.period, document)


# Another thread could replace the proof between the reading of its parts.
@exclusively()
def certify(
    run: Recursion | Task,
    values: Given = None,
    /,
    *,
    digits: int = 30,
    each_action: bool = False,
    budget: float | None = None,
    **named: object,
) -> Certificate:
    """Prove that the recursion converges at this point or falls onto a cycle, or raise Undecided.

    Actions with equal rows are merged, unless `each_action` asks for the split between them too.
    Parameters get values by name or in `values`. Gives a `Certificate`, whose `objective` encloses
    lim J_n to so many `digits` if its `period` is 1.

    >>> certify(load("bandit"), alpha="1/10", digits=4).method
    'repetition'
    """
    run, digits = recursion_of(run), digit_count(digits)
    with metered(budget):
        point = _point(run, values, named)
        convergence = long_run.proof(run.iterates, point)
        if each_action and not tells_each_action(convergence.tail):
            convergence = long_run.proof(run.iterates, point, merged=False)
        tail = convergence.tail
        if (convergence.proof.method == "box" and each_action) or not _is_conclusive(tail):
            raise long_run.not_shown(convergence)
        try:
            proof, objective = _sharpened(convergence, digits)
        except Undecided:
            if each_action or not _is_conclusive((convergence := convergence.box).tail):
                raise
            proof, objective = _sharpened(convergence, digits)
    tail, (version, keys) = convergence.tail, proofs.written(proof)
    document: dict[str, object] = {
        "format": FORMAT,
        "version": version,
        "model": tail.problem.digest,
        "settings": run.settings(),
        "values": {name: str(value) for name, value in point.items()},
        "merged": tail.problem.merged,
        "objective": fields_of(objective),
        "rate": proofs.rate_text(proof, tail),
        **keys,
    }
    return _certificate(proof, tail, objective, document | {"checksum": checksum(document)})


def check_certificate(
    path: str | os.PathLike[str],
    run: Recursion | Task,
    values: Given = None,
    /,
    *,
    budget: float | None = None,
    **named: object,
) -> Certificate:
    """Verify a saved proof for this recursion, at the values given or else at its own.

    Gives the `Certificate`, or raises Rejected if it proves less than it says or is for another
    model, rule or view. Afterwards `enclose` needs no search.
    """
    run = recursion_of(run)
    with place(str(path)), metered(budget), exclusively():
        document = _document(Path(path))
        with place("values"):
            stated = _values(document["values"])
        declared = {name: x for name, x in stated.items() if name in run.parameters}
        point = _point(run, values, named) if values or named else _point(run, declared)
        problem = _problem(document, run, point)
        if any(declared.get(name, x) != x for name, x in point.items()):
            # Its own values must be true as well.
            _problem(document, run, _point(run, {**point, **declared}))
        settings = run.settings()
        _require_settings(document["settings"], settings, {**point, **stated}, problem)
        with place("objective"):
            ends = fields(document["objective"], ["lower", "upper"])
            claimed = enclosure_of(ends["lower"], ends["upper"])
        proof = proofs.read(document)
        tail = check(Reduction(problem), proof)
        if document["rate"] != proofs.rate_text(proof, tail):
            raise Rejected(f"it proves the rate {tail.rate}, not {brief(document['rate'])}")
        if not _is_conclusive(tail):
            raise Rejected("its box does not show that J_n converges")
        _require_enclosed(tail, claimed)
    # What is passed on describes the recursion that was checked.
    document |= {"settings": settings, "values": {name: str(x) for name, x in point.items()}}
    long_run.keep(run.iterates, point, proof, tail)
    return _certificate(proof, tail, claimed, document | {"checksum": checksum(document)})


def _values(given: object) -> Values:
    pairs = list(entries(given, '{ "alpha": "1/10" }'))
    values = {parameter_name(name): RationalFunction.constant(number_of(x)) for name, x in pairs}
    if len(values) < len(pairs):
        raise InputError("a parameter has two values")
    return values


def _problem(document: Mapping[str, object], run: Recursion, point: Values) -> Problem:
    if not isinstance(merged := document["merged"], bool):
        raise InputError(f"merged is true or false, not {brief_repr(merged)}")
    problem = Problem(run.algorithm, point, merged)
    if problem.digest != document["model"]:
        said = (pair for key in ("settings", "values") for pair in entries(document[key], "{ … }"))
        where = "; ".join(f"{key}: {x}" for key, x in said)
        raise Rejected(f"it belongs to another model, point or recursion ({brief(where, 200)})")
    return problem


def _document(path: Path) -> dict[str, object]:
    given = documents.parse(documents.read_text(path), ".json")
    if not isinstance(given, dict) or given.get("format") != FORMAT:
        raise InputError("is not a certificate")
    if re.fullmatch(r"[4-9]|[1-9][0-9]+", version := str(given.get("version"))):
        raise InputError("was written by a later release of symudrl")
    if given.get("version") not in [*proofs.KEYS] or given.get("checksum") != checksum(given):
        raise Rejected("it was changed after it was written")
    if (more := proofs.KEYS[version].get(str(given.get("method")))) is None:
        raise Rejected(f"it names no method of proof of version {version}")
    return fields(given, [*KEYS, "method", "steps", *more, "checksum"])


def _require_settings(
    given: object, actual: Mapping[str, str], values: Values, problem: Problem
) -> None:
    """Hold the settings that a certificate states to the `actual` ones of the recursion.

    The same problem has many descriptions: ε may be a number or a parameter, and π_0 a table or a
    function. So it is their meaning at the certificate's `values` that is compared.
    """
    defaults = {"rule": str(Rule()), "length-discount": "1", "buffer": "0", "buffer-start": "empty"}
    defaults |= dict.fromkeys(VIEWS, "no")
    with place("settings"):
        said = fields(given, ["segments", "epsilon", "initial"], [*defaults])
        if not all(isinstance(text, str) for text in said.values()):
            raise InputError("expected text")
    for key in "segments", *defaults, "epsilon", "initial":
        text, truth = (str(x.get(key, defaults.get(key))) for x in (said, actual))
        if text == truth:
            continue
        is_number = key in ("epsilon", "length-discount", "buffer")
        if is_number and _number(text, values) == _number(truth, problem.values):
            continue
        if key == "initial" and _fits_the_start(text, values, problem):
            continue
        raise Rejected(f"its settings say {key}: {brief(text)}, and its proof is for {truth}")


def _number(text: str, values: Values) -> fmpq | None:
    try:
        function = to_function(text).substitute(values)
    except (InputError, ZeroDivisionError):
        return None
    return None if function.names else function.rational()


def _fits_the_start(text: str, values: Values, problem: Problem) -> bool:
    if _WITHOUT_NUMBERS.fullmatch(text) or _SHORTENED.fullmatch(text):
        return True
    rows, names = _rows(problem), problem.task.actions.texts
    if text == "uniform":
        return all(
            len({p for shares in problem.initial(x) for p in shares}) == 1 for x in problem.commands
        )
    said: dict[str, fmpq] = {}
    while entry := _ENTRY.match(text):
        if entry[1] in said or (p := _number(entry[2], values)) is None:
            return False
        said[entry[1]], text = p, text[entry.end() :]
    if text or len(rows) > 1:
        return False
    (row,) = rows
    if said.keys() <= set(names):
        return row == tuple(said.get(name, 0) for name in names)
    # The same model may have other labels.
    return sorted(filter(None, row)) == sorted(filter(None, said.values()))


def _rows(problem: Problem) -> set[tuple[fmpq, ...]]:
    """The rows of π_0, by action, at the commands that can occur."""
    rows = set()
    for command in problem.commands:
        actions = (action for group, _ in problem.choices(command[0]) for action in group)
        shares = (p for group in problem.initial(command) for p in group)
        row = dict(zip(actions, shares))
        rows.add(tuple(row.get(a, fmpq(0)) for a in range(len(problem.task.actions))))
    return rows
