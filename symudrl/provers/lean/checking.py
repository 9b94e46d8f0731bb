"""Turn what Lean reports of theorems into evidence, or into the reason why there is none."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from symudrl.errors import Rejected, brief
from symudrl.formats.documents import read_text
from symudrl.provers.evidence import Evidence
from symudrl.provers.lean.project import Audit, audit_file, audit_library, library_of
from symudrl.provers.lean.proofs import LeanProof
from symudrl.provers.lean.toolchain import Lake
from symudrl.provers.verdicts import lean_proof


class Findings:
    """Has Lean build each of these proofs' projects and files once, and then answers for them.

    `files` are further pairs of a project and a file.
    """

    def __init__(
        self, lake: Lake, proofs: Iterable[LeanProof], files: Iterable[tuple[Path, Path]] = ()
    ) -> None:
        wanted: dict[tuple[Path, Path | None], list[str]] = {pair: [] for pair in files}
        for proof in proofs:
            wanted.setdefault((proof.project, proof.file), []).extend(proof.names)
        self._audits: dict[tuple[Path, Path | None], Audit | Rejected] = {}
        for (project, file), names in wanted.items():
            try:
                if file:
                    self._audits[project, file] = audit_file(lake, project, file)
                else:
                    theorems = [f"{library_of(project)}.Proofs.{name}" for name in names]
                    self._audits[project, file] = audit_library(lake, project, theorems)
            except Rejected as failure:
                self._audits[project, file] = Rejected(f"{file or project} fails:\n{failure}")

    def audit(self, project: Path, file: Path | None) -> Audit:
        """Raises `Rejected`, with Lean's message, if the build failed."""
        if isinstance(audit := self._audits[project, file], Rejected):
            raise audit
        return audit

    def evidence(self, proof: LeanProof) -> list[Evidence]:
        """One piece for each theorem. Raises `Rejected` unless all of them are proved."""
        audit = self.audit(proof.project, proof.file)
        if proof.file:
            return [_of_file(audit, proof.file, name) for name in proof.names]
        return [_of_library(audit, library_of(proof.project), name) for name in proof.names]


def _of_file(audit: Audit, file: Path, name: str) -> Evidence:
    if not (theorem := audit.theorems.get(name)):
        raise Rejected(f"{file.name} has no theorem {name}; it has {[*audit.theorems]}")
    # Nothing checks that it is the claim's statement, so the reader must see it.
    written = " ".join(read_text(file).splitlines()[theorem.line - 1 :]).partition(":=")[0]
    subject = f"{name} ({file.name}, line {theorem.line}: {brief(' '.join(written.split()), 300)})"
    return lean_proof(subject, axioms=theorem.axioms, warnings=audit.warnings)


def _of_library(audit: Audit, library: str, name: str) -> Evidence:
    proof, module = f"{library}.Proofs.{name}", f"{library}.Statements"
    statement = f"{module}.{name}"
    if not (theorem := audit.theorems.get(proof)):
        raise Rejected(f"there is no {proof} that is declared as a theorem")
    if theorem.statement != [statement, module]:
        raise Rejected(f"the type of {proof} is not {statement} of the module {module}")
    return lean_proof(statement, axioms=theorem.axioms, warnings=audit.warnings)
