"""Have Lean check the claims' theorems while their checks run, and raise what both support."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from symudrl.claims.ledger import Claim, Outcome
from symudrl.errors import InputError, Rejected
from symudrl.provers.evidence import Verdict, cross_check, verdict_of
from symudrl.provers.lean.checking import Findings
from symudrl.provers.lean.proofs import LeanProof
from symudrl.provers.lean.toolchain import Lake, require_lean
from symudrl.runtime.budget import meter, report_progress


def with_lean(
    claims: Sequence[Claim], outcomes: Iterable[Outcome], files: Sequence[tuple[Path, Path]] = ()
) -> Iterator[Outcome]:
    """Yield the claims' outcomes after Lean's check, and then one for each theorem of the files.

    Each file comes after the project that it may import.
    """
    proofs = [claim.lean for claim in claims if claim.lean]
    for project, file in dict.fromkeys([*((x.project, x.file) for x in proofs), *files]):
        if file and not file.is_file():
            raise InputError(f"{file}: no such file")
        require_lean(project)
    lake, gathered = Lake(meter().budget), []
    with ThreadPoolExecutor(1) as background:
        try:
            building = background.submit(Findings, lake, proofs, files)
            for outcome in outcomes:
                gathered.append(outcome)
                report_progress("checking claims", len(gathered), len(claims))
            report_progress("waiting for Lean", 0, 1)
            findings = building.result()
        finally:
            lake.stop()
    first_with: dict[str, str] = {}
    for claim, outcome in zip(claims, gathered):
        try:
            yield _promoted(outcome, claim.lean, findings) if claim.lean else outcome
        except Rejected as failure:
            # The log of a build is long, and many claims share it.
            first = first_with.setdefault(str(failure), claim.id)
            yield _failed(outcome, str(failure) if first == claim.id else f"fails as for {first}")
    names = [file.name for _, file in files]
    for project, file in files:
        shown = file.name if names.count(file.name) == 1 else str(file)
        yield from _theorems_of(project, file, shown, findings)


def _promoted(outcome: Outcome, proof: LeanProof, findings: Findings) -> Outcome:
    """Mark the outcome as proved, if its check passed. Raises `Rejected` if Lean refuses."""
    proved = findings.evidence(proof)
    # A check that fails may show that the statement does not say what the claim says.
    if not outcome.passed:
        return outcome
    checks = (piece for piece in outcome.evidence if piece.verdict is not Verdict.UNCHECKED)
    evidence = (*proved, *map(cross_check, checks))
    return replace(
        outcome,
        expected=Verdict.PROVED,
        verdict=verdict_of(evidence),
        evidence=evidence,
        is_proved_in_lean=True,
    )


def _failed(outcome: Outcome, message: str) -> Outcome:
    error = f"{outcome.error}Lean: {message}"
    return replace(outcome, expected=Verdict.PROVED, verdict=None, error=error)


def _theorems_of(project: Path, file: Path, shown: str, findings: Findings) -> Iterator[Outcome]:
    def blank(id: str, statement: str, *names: str) -> Outcome:
        scope = "what the file states"
        return Outcome(id, statement, scope, "", Verdict.PROVED, None, (), lean=names)

    try:
        if not (names := [*findings.audit(project, file).theorems]):
            raise Rejected(f"{file.name} holds no theorem")
    except Rejected as failure:
        yield _failed(blank(shown, "The theorems of the file."), str(failure))
        return
    for name in names:
        outcome = blank(f"{shown}/{name}", f"The theorem {name}.", name)
        try:
            evidence = tuple(findings.evidence(LeanProof(project, name, file=file)))
        except Rejected as failure:
            yield _failed(outcome, str(failure))
        else:
            verdict = verdict_of(evidence)
            yield replace(outcome, verdict=verdict, evidence=evidence, is_proved_in_lean=True)
