"""Answers for a terminal or as JSON: a value or a table, and the long-run bounds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from flint import fmpq
from rich.console import Console

from symudrl.display.terminal import print_table
from symudrl.errors import Refusal
from symudrl.formats.answers import fields_of
from symudrl.numbers.parsing import to_rational
from symudrl.results.enclosure import Enclosure, decimal_text
from symudrl.results.tables import Table

if TYPE_CHECKING:
    from symudrl.analyses.bounds import Bound, Bounds

PLACES = 8
COLUMNS = {"policy": "min pi(O)", "objective": "J"}
# The values that stand beside the bounds, by iterate and then by the keys of COLUMNS.
Certified = Mapping[str, Mapping[str, Enclosure | Refusal]]


def show_answer(out: Console, title: str, answer: object, fallback_note: str = "") -> None:
    """Print a table, or one answer with the note that it is a fallback, if there is one."""
    out.print(title, style="bold")
    if isinstance(answer, Table):
        print_table(out, *answer.grid())
        if any(answer.marks):
            out.print(answer.fallback_note, style="dim")
        return
    print(answer, file=out.file)
    if isinstance(answer, fmpq) and answer.q != 1 and abs(answer) < 10**6:
        sign = "-" if answer < 0 else ""
        out.print(f"about {sign}{decimal_text(abs(answer), 15)}", style="dim")
    if fallback_note:
        out.print(fallback_note.lstrip("* "), style="dim")


def _fields(number: object) -> object:
    if isinstance(number, Refusal):
        return {"undecided": str(number)}
    return [*map(fields_of, number)] if isinstance(number, list) else fields_of(number)


def _bound_json(bound: Bound) -> dict[str, object]:
    fields: dict[str, object] = {"corollary": str(bound.number)} if bound.number else {}
    fields["applies"] = bound.applies
    if not bound.applies:
        fields["failed_premise"] = bound.failed_premise
    if bound.largest_delta is not None:
        fields["largest_delta"] = fields_of(bound.largest_delta)
    return fields | {name: _fields(number) for name, number in bound.numbers.items()}


def bounds_json(bounds: Bounds, certified: Certified) -> dict[str, object]:
    return {
        "delta": str(bounds.delta),
        "bounds": [_bound_json(bound) for bound in bounds.values()],
        "flow": _bound_json(bounds.flow),
        "certified": [
            {"iterate": n, **{key: _fields(value) for key, value in values.items()}}
            for n, values in certified.items()
        ],
    }


def _at_least(number: object) -> str:
    """Return a short fraction or decimal that is no greater than the number."""
    low = number.ends[0] if isinstance(number, Enclosure) else to_rational(number)
    if low.height_bits() < 16 and (low.q < 100 or 10**PLACES % low.q):
        return str(low)
    exponent = 0
    while 0 < low < fmpq(1, 1000) or (exponent and low < 1):
        low, exponent = low * 10, exponent + 1
    digits = decimal_text(low, PLACES).rstrip("0").rstrip(".")
    return f"{digits}e-{exponent}" if exponent else digits


def _cell(value: object) -> str:
    return "undecided" if isinstance(value, Refusal) else str(value)


def show_bounds(out: Console, bounds: Bounds, certified: Certified) -> None:
    out.print(f"distance from the deterministic kernel: delta = {bounds.delta}", style="bold")
    rows = [
        [f"certified, n = {name}", *(_cell(values.get(key, "")) for key in COLUMNS)]
        for name, values in certified.items()
    ]
    listed = [*bounds.values(), bounds.flow]
    for bound in (x for x in listed if x.applies):
        limits = (bound.numbers.get(key) for key in COLUMNS)
        rows.append(
            [bound.name, *("" if x is None else f"liminf >= {_at_least(x)}" for x in limits)]
        )
    print_table(out, ["", *COLUMNS.values()], rows)
    for bound in listed:
        reach = bound.largest_delta
        sentences = [] if bound.applies else [f"does not apply: it needs {bound.failed_premise}"]
        sentences += [] if reach is None else [f"applies for delta < {_at_least(reach)}"]
        if sentences:
            out.print(f"{bound.name} {'; it '.join(sentences)}.")
    cells = (x for values in certified.values() for x in values.values())
    for reason in dict.fromkeys(str(x) for x in cells if isinstance(x, Refusal)):
        out.print(f"At n = oo, {reason}.")
