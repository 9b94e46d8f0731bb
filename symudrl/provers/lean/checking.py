"""Have Lean check theorems, and turn its report into evidence or into the reason for none.

A copy of the Lake project is built in the user's cache, and `Audit.lean` reads its theorems. The
project's own folder may be read-only, and nothing that was built there is used.
"""

from __future__ import annotations

import codecs
import hashlib
import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import filelock
import platformdirs

from symudrl.errors import InputError, Rejected, brief, place
from symudrl.formats.documents import read_text
from symudrl.provers.evidence import Evidence
from symudrl.provers.lean.proofs import LeanProof
from symudrl.provers.lean.toolchain import Lake
from symudrl.provers.verdicts import lean_proof

AUDIT = Path(__file__).with_name("Audit.lean")
SETTINGS = ("lakefile.toml", "lake-manifest.json", "lean-toolchain")
# The module that a single file becomes.
FILE_MODULE = "SymudrlFile"


class AuditedTheorem(NamedTuple):
    """A theorem that the kernel has accepted, with the axioms on which it depends.

    If its type is a constant, `statement` has that constant's name and module.
    """

    name: str
    line: int
    axioms: list[str]
    statement: list[str] | None


class Audit(NamedTuple):
    """Theorems by name, in their order, the warnings of the build, and a single file's lines."""

    theorems: dict[str, AuditedTheorem]
    warnings: str
    lines: Sequence[str] = ()


def library_of(project: Path) -> str:
    """Read the name of the project's first library."""
    with place(str(path := project / "lakefile.toml")):
        try:
            return str(tomllib.loads(read_text(path))["lean_lib"][0]["name"])
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error)) from None
        except (LookupError, TypeError):
            raise InputError("does not name a lean_lib") from None


def audit_library(lake: Lake, project: Path, names: Iterable[str]) -> Audit:
    """Build every module of the library, and read those of these proofs that it has."""
    library = library_of(project)
    with _copy_of(project, lake) as copy, tempfile.TemporaryDirectory() as scratch:
        paths = (path.with_suffix("").parts for path in _sources(copy) if path.suffix == ".lean")
        modules = [".".join(parts) for parts in paths if parts[0] == library]
        if f"{library}.Statements" not in modules:
            raise Rejected(f"{library}/Statements.lean must lie in the project's own folder")
        for module in (x for x in modules if " " in x):
            raise Rejected(f"Lean allows no space in the name of the module {module!r}")
        warnings = lake.run(copy, "build", "--quiet", *(f"+{module}" for module in modules))
        request = {"modules": modules, "theorems": [f"{library}.Proofs.{x}" for x in names]}
        return Audit(_recheck_in_kernel(lake, copy, Path(scratch), request), warnings)


def audit_file(lake: Lake, project: Path, file: Path) -> Audit:
    """Build the file and what it imports of the project, and read every theorem of the file."""
    if (source := file.read_bytes()).startswith(codecs.BOM_UTF8):
        raise Rejected("Lean cannot read a byte order mark; save the file as UTF-8 without one")
    with _copy_of(project, lake) as copy, tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, f"{FILE_MODULE}.olean")
        options = f"--root={file.parent}", "-o", compiled
        warnings = lake.run(copy, "lean", "--quiet", file, "--", *options)
        # Neither shows in the axioms of the theorems that remain.
        if re.search(r"warning: .*(uses .sorry.|using 'exit')", warnings):
            raise Rejected(f"it is unfinished, as it holds sorry or #exit\n{warnings}")
        theorems = _recheck_in_kernel(lake, copy, Path(scratch), {"modules": [FILE_MODULE]})
    # Lean ends a line at a line feed only, and `splitlines` at other characters too.
    return Audit(theorems, warnings, source.decode(errors="replace").split("\n"))


def _recheck_in_kernel(
    lake: Lake, copy: Path, scratch: Path, request: object
) -> dict[str, AuditedTheorem]:
    """Run `Audit.lean`, which has the kernel check the proofs again and lists their axioms."""
    (scratch / "request.json").write_text(json.dumps(request), encoding="utf-8")
    lake.run(copy, "env", "lean", "--run", AUDIT, scratch)
    answer = json.loads((scratch / "answer.json").read_text(encoding="utf-8"))
    answer.sort(key=itemgetter("line", "name"))
    return {fields["name"]: AuditedTheorem(**fields) for fields in answer}


@contextmanager
def _copy_of(project: Path, lake: Lake) -> Iterator[Path]:
    """Lock the project's folder in the cache, and give it exactly the project's sources."""
    cache = Path(os.environ.get("SYMUDRL_CACHE") or platformdirs.user_cache_dir("symudrl"))
    copy = cache.resolve() / "lean" / hashlib.sha256(bytes(project)).hexdigest()[:16]
    copy.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(copy.with_suffix(".lock"), timeout=0.5)
    while not lock.is_locked:
        lake.require_running()
        with suppress(filelock.Timeout):
            lock.acquire()
    try:
        sources = _sources(project)
        # Lake builds again what has changed, but keeps what it built of a file that is gone.
        if any(path.suffix == ".lean" for path in {*_sources(copy)} - {*sources}):
            shutil.rmtree(copy)
        for path in sources:
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(project / path, copy / path)
        yield copy
    finally:
        lock.release()


def _sources(folder: Path) -> list[Path]:
    paths = (path.relative_to(folder) for path in folder.rglob("*.lean") if path.is_file())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return sorted([*visible, *(Path(name) for name in SETTINGS if (folder / name).is_file())])


class LeanBuilds:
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
                    self._audits[project, file] = audit_library(lake, project, names)
            except Rejected as failure:
                self._audits[project, file] = Rejected(f"{file or project} fails:\n{failure}")

    def audit(self, project: Path, file: Path | None) -> Audit:
        """Return what Lean reported, or raise `Rejected` with its message if the build failed."""
        if isinstance(audit := self._audits[project, file], Rejected):
            raise audit
        return audit

    def evidence(self, proof: LeanProof) -> list[Evidence]:
        """Give one piece for each theorem, or raise `Rejected` unless all of them are proved."""
        audit = self.audit(proof.project, proof.file)
        if proof.file:
            return [_of_file(audit, proof.file, name) for name in proof.names]
        return [_of_library(audit, library_of(proof.project), name) for name in proof.names]


def _of_file(audit: Audit, file: Path, name: str) -> Evidence:
    if not (theorem := audit.theorems.get(name)):
        raise Rejected(f"{file.name} has no theorem {name}; it has {[*audit.theorems]}")
    # Nothing checks that it is the claim's statement, so the reader must see it.
    written = " ".join(audit.lines[theorem.line - 1 :]).partition(":=")[0]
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
