"""The outcomes of claims, for a terminal or as JSON."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from symudrl.claims.ledger import ClaimOutcome
from symudrl.display.blocks import width_of, wrapped
from symudrl.formats.model_files import to_document
from symudrl.provers.evidence import Evidence, Verdict, decisive
from symudrl.provers.scopes import Scope, Shape
from symudrl.runtime.escaping import printable
from symudrl.runtime.layout import aligned
from symudrl.runtime.plurals import counted

STYLES = {
    "reproduced": "green",
    "proved": "green",
    "bounded": "blue",
    "checked": "cyan",
    "refuted": "magenta",
}


def tally(outcomes: Sequence[ClaimOutcome]) -> str:
    counts = Counter(outcome.word for outcome in outcomes)
    words = [word for word in [*map(str, Verdict), "error"] if counts[word]]
    listed = ", ".join(f"{counts[word]} {word}" for word in words)
    return f"{counted(len(outcomes), 'claim')}: {listed}"


def summary(outcomes: Sequence[ClaimOutcome]) -> str:
    failed = [outcome.id for outcome in outcomes if not outcome.passed]
    ending = f"Not as expected: {', '.join(failed)}." if failed else "All are as expected."
    return f"{tally(outcomes)}. {ending}"


def remarks(outcome: ClaimOutcome) -> Iterator[str]:
    """Yield what every detailed report says of a claim, besides its statement and evidence."""
    has_cross_checks = outcome.is_proved_in_lean and any(x.is_cross_check for x in outcome.evidence)
    yield f"{'Scope of the cross-checks' if has_cross_checks else 'Scope'}: {outcome.scope}"
    if outcome.lean and not outcome.is_proved_in_lean:
        # A check that fails, Lean's or the claim's own, has its own message.
        status = "not rechecked in this run; --lean does that" if outcome.passed else "not counted"
        yield f"In Lean: {', '.join(outcome.lean)} ({status})"
    if outcome.severity and outcome.verdict is Verdict.REFUTED:
        yield f"Severity: {outcome.severity}"
    for step in dict.fromkeys(piece.details.get("on_paper") for piece in outcome.evidence):
        if step and not outcome.is_proved_in_lean:
            yield f"On paper: {step}"
    if trusted := dict.fromkeys(x for piece in decisive(outcome.evidence) for x in piece.trusts):
        yield f"Trusts: {'; '.join(trusted)}"
    if outcome.note:
        yield f"Note: {outcome.note}"


def _scope_json(scope: Scope) -> dict[str, object]:
    sizes = {name: size for name, size in (scope.shape or Shape())._asdict().items() if size}
    return {name: part for name, part in (vars(scope) | {"shape": sizes}).items() if part}


def _evidence_json(piece: Evidence) -> dict[str, object]:
    fields: dict[str, object] = {"verdict": str(piece.verdict), "text": piece.text, **piece.details}
    if piece.is_asserted:
        fields["asserted"] = True
    elif piece.method:
        fields |= {
            "method": piece.method,
            "trusts": [*piece.trusts],
            "scope": _scope_json(piece.scope),
        }
    if witness := piece.witness:
        point = {name: str(value) for name, value in witness.point.items()}
        model = {"model": to_document(witness.task)} if witness.task else {}
        fields["witness"] = {"point": point, **witness.settings, **model}
    return fields | ({"cross_check": True} if piece.is_cross_check else {})


def _outcome_json(outcome: ClaimOutcome) -> dict[str, object]:
    lean = {"theorems": [*outcome.lean], "rechecked": outcome.is_proved_in_lean}
    optional = {"severity": outcome.severity, "note": outcome.note, "lean": outcome.lean and lean}
    return {
        "id": outcome.id,
        "verdict": outcome.word,
        "expected": str(outcome.expected),
        "statement": outcome.statement,
        "scope": outcome.scope,
        "evidence": [_evidence_json(piece) for piece in outcome.evidence],
        **{key: x for key, x in (optional | {"traceback": outcome.error}).items() if x},
    }


def as_json(outcomes: Sequence[ClaimOutcome]) -> dict[str, object]:
    return {"claims": [*map(_outcome_json, outcomes)], "passed": all(x.passed for x in outcomes)}


def show(out: Console, outcome: ClaimOutcome) -> None:
    note = "" if outcome.passed else f"  FAILED: expected {outcome.expected}"
    verdict = outcome.word, STYLES.get(outcome.word, "yellow")
    out.print(Text.assemble((outcome.id, "bold"), "  ", verdict, (note, "bold red")))
    _paragraph(out, outcome.statement)
    for remark in remarks(outcome):
        _paragraph(out, remark, "dim")
    for is_number, pieces in groupby(outcome.evidence, lambda piece: "paper" in piece.details):
        if is_number:
            _numbers(out, list(pieces))
            continue
        for piece in pieces:
            _paragraph(out, f"- {piece}", hanging="  ")
    if outcome.error:
        out.print(textwrap.indent(printable(outcome.error.rstrip()), "  "), style="red")
    out.print()


def _paragraph(out: Console, text: str, style: str = "", hanging: str = "") -> None:
    out.print("\n".join(wrapped(text, width_of(out), "  ", f"  {hanging}")), style=style)


def _numbers(out: Console, pieces: Sequence[Evidence]) -> None:
    header = ["quantity", "paper", "computed"]
    rows = [[printable(piece.details[key]) for key in header] for piece in pieces]
    head, *lines = aligned([header, *rows], gap=3, widest=44)
    out.print(f"    {head.rstrip()}", style="dim")
    for piece, line in zip(pieces, lines):
        if not (agrees := piece.verdict is Verdict.REPRODUCED):
            line += f"   <- {piece.verdict}"
        out.print(f"    {line.rstrip()}", style="" if agrees else "magenta")
