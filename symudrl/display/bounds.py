"""The long-run bounds beside certified values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flint import fmpq
from rich.console import Console

from symudrl.display.answers import fields_of
from symudrl.display.terminal import print_table
from symudrl.numbers.parsing import to_rational
from symudrl.queries.bounds import Bound, Bounds
from symudrl.queries.results import Enclosure, decimal_text

PLACES = 8
COLUMNS = {"policy": "min pi(O)", "objective": "J"}


@dataclass(frozen=True)
class Report:
    """`actual` holds, for each iterate shown, enclosures under the keys of COLUMNS."""

    bounds: Bounds
    actual: Mapping[str, Mapping[str, Enclosure]]
    settings: Mapping[str, str]


def _fields(number: Any) -> Any:
    return [*map(fields_of, number)] if isinstance(number, list) else fields_of(number)


def _bound_json(bound: Bound) -> dict[str, Any]:
    found = {"corollary": str(bound.number), "applies": bound.applies}
    if not bound.applies:
        found["failed_premise"] = bound.failed_premise
    if bound.largest_delta is not None:
        found["largest_delta"] = fields_of(bound.largest_delta)
    return found | {name: _fields(number) for name, number in bound.numbers.items()}


def as_json(report: Report) -> dict[str, Any]:
    actual = [
        {
            "iterate": name.removeprefix("n = "),
            **{key: fields_of(box) for key, box in boxes.items()},
        }
        for name, boxes in report.actual.items()
    ]
    listed = [_bound_json(bound) for bound in report.bounds.values()]
    return {
        "delta": str(report.bounds.delta),
        "bounds": listed,
        "certified": actual,
        **report.settings,
    }


def _at_least(number: Any) -> str:
    """A short decimal that is no greater."""
    low = number.ends[0] if isinstance(number, Enclosure) else to_rational(number)
    if low.height_bits() < 16:
        return str(low)
    exponent = 0
    while 0 < low < fmpq(1, 1000) or (exponent and low < 1):
        low, exponent = low * 10, exponent + 1
    return decimal_text(low, PLACES).rstrip("0").rstrip(".") + f"e-{exponent}" * bool(exponent)


def show(out: Console, report: Report) -> None:
    out.print("; ".join(f"{key}: {value}" for key, value in report.settings.items()), style="dim")
    out.print(
        f"distance from the deterministic kernel: delta = {report.bounds.delta}", style="bold"
    )
    rows = [
        [f"certified, {name}", *(str(boxes.get(key, "")) for key in COLUMNS)]
        for name, boxes in report.actual.items()
    ]
    for bound in (x for x in report.bounds.values() if x.applies):
        limits = [f"liminf >= {_at_least(bound.numbers[key])}" for key in COLUMNS]
        rows.append([f"Corollary {bound.number}", *limits])
    print_table(out, ["", *COLUMNS.values()], rows)
    for bound in report.bounds.values():
        reach = bound.largest_delta
        sentences = [] if bound.applies else [f"does not apply: it needs {bound.failed_premise}"]
        sentences += [] if reach is None else [f"applies for delta < {_at_least(reach)}"]
        out.print(f"Corollary {bound.number} {'; it '.join(sentences)}.")
