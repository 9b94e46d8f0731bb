"""The outcomes of claims as documents: JUnit XML, Markdown and LaTeX."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from symudrl.claims.ledger import ClaimOutcome
from symudrl.claims.outline import Paper
from symudrl.display.blocks import as_latex, as_markdown
from symudrl.display.outcomes import remarks, summary
from symudrl.display.referee import overview
from symudrl.runtime import escaping

LATEX_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{amsmath,amssymb,array,longtable}
\usepackage[margin=25mm]{geometry}
\setlength{\parindent}{0pt}
\begin{document}
\raggedright"""


def _verdict(outcome: ClaimOutcome) -> str:
    return outcome.word + ("" if outcome.passed else f" (expected {outcome.expected})")


def _points(outcome: ClaimOutcome) -> Iterator[str]:
    yield from remarks(outcome)
    yield from map(repr, outcome.evidence)
    if outcome.error:
        yield outcome.error


def junit(outcomes: Sequence[ClaimOutcome]) -> str:
    errors = sum(outcome.verdict is None for outcome in outcomes)
    failures = sum(not outcome.passed for outcome in outcomes) - errors
    counts = {"tests": str(len(outcomes)), "failures": str(failures), "errors": str(errors)}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", {"name": "proofs-check", **counts})
    for outcome in outcomes:
        group = outcome.id.partition("/")[0]
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=outcome.id)
        text = escaping.printable("\n".join([outcome.statement, *_points(outcome)]))
        if not outcome.passed:
            kind = "error" if outcome.verdict is None else "failure"
            ElementTree.SubElement(case, kind, message=_verdict(outcome)).text = text
        ElementTree.SubElement(case, "system-out").text = f"{_verdict(outcome)}: {text}"
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def markdown(outcomes: Sequence[ClaimOutcome], papers: Sequence[Paper]) -> str:
    text = escaping.escape_markdown
    lines = ["# Summary", "", *as_markdown(overview(papers, outcomes))] if papers else []
    lines += ["# Claims", "", text(summary(outcomes)), "", "| Claim | Verdict |", "|---|---|"]
    lines += [f"| {text(outcome.id)} | {_verdict(outcome)} |" for outcome in outcomes]
    for outcome in outcomes:
        heading = f"## {text(outcome.id)}: {_verdict(outcome)}"
        lines += ["", heading, "", text(outcome.statement), ""]
        lines += [f"- {text(point)}" for point in _points(outcome)]
    return "\n".join([*lines, ""])


def latex(outcomes: Sequence[ClaimOutcome], papers: Sequence[Paper]) -> str:
    text = escaping.escape_latex
    lines = [LATEX_PREAMBLE]
    if papers:
        lines += [r"\section*{Summary}", *as_latex(overview(papers, outcomes)), r"\clearpage"]
    lines += [r"\section*{Claims}", text(summary(outcomes))]
    for outcome in outcomes:
        heading = text(f"{outcome.id}: {_verdict(outcome)}")
        lines += [rf"\subsection*{{{heading}}}", text(outcome.statement), r"\begin{itemize}"]
        lines += [*(rf"\item {text(point)}" for point in _points(outcome)), r"\end{itemize}"]
    return "\n".join([*lines, r"\end{document}", ""])
