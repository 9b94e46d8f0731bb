"""One answer, or a table of them, for a terminal or as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flint import fmpq
from rich.console import Console

from symudrl.display.terminal import print_table
from symudrl.queries.results import Enclosure, Expansion, decimal_text
from symudrl.queries.tables import FALLBACK_NOTE, Table


@dataclass(frozen=True)
class Report:
    """`answer` is a Table or a single answer; `excluded` is given for formulas."""

    title: str
    answer: Any
    settings: Mapping[str, str]
    is_fallback: bool = False
    excluded: list[str] | None = None


def fields_of(answer: Any) -> dict[str, Any]:
    if isinstance(answer, Enclosure):
        return dict(zip(["lower", "upper"], answer.decimals))
    if isinstance(answer, Expansion):
        terms = [{"power": str(k), **fields_of(c)} for k, c in answer.coefficients.items()]
        return {"value": str(answer), "terms": terms}
    return {"value": str(answer)}


def as_json(report: Report) -> dict[str, Any]:
    answer = report.answer
    if isinstance(answer, Table):
        entries = [
            dict(zip(answer.axes, map(str, key if len(answer.axes) > 1 else [key])))
            | fields_of(entry)
            | ({"fallback": True} if marked else {})
            for key, entry, marked in zip(answer, answer.answers, answer.marks)
        ]
        body: dict[str, Any] = {"entries": entries}
    else:
        body = fields_of(answer) | ({"fallback": True} if report.is_fallback else {})
    excluded = {} if report.excluded is None else {"excluded": report.excluded}
    return body | excluded | {"quantity": report.title, **report.settings}


def show(out: Console, report: Report) -> None:
    answer = report.answer
    out.print("; ".join(f"{key}: {value}" for key, value in report.settings.items()), style="dim")
    out.print(report.title, style="bold")
    if isinstance(answer, Table):
        print_table(out, *answer.grid())
        if any(answer.marks):
            out.print(FALLBACK_NOTE, style="dim")
    else:
        print(answer, file=out.file)
        if isinstance(answer, fmpq) and answer.q != 1 and abs(answer) < 10**6:
            sign = "-" * (answer < 0)
            out.print(f"about {sign}{decimal_text(abs(answer), 15)}", style="dim")
        if report.is_fallback:
            out.print(FALLBACK_NOTE.lstrip("* "), style="dim")
    if report.excluded:
        out.print(f"excluded (there, ask `at`): {', '.join(report.excluded)}")
