"""Build a copy of a Lake project in the user's cache, and read its theorems with `Audit.lean`.

The project's own folder may be read-only, and nothing that was built there is used.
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
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import filelock
import platformdirs

from symudrl.errors import InputError, Rejected, place
from symudrl.formats.documents import read_text
from symudrl.provers.lean.toolchain import Lake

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
    """Theorems by name, in the order of their lines, and the warnings of the build."""

    theorems: dict[str, AuditedTheorem]
    warnings: str


def library_of(project: Path) -> str:
    """The name of the project's first library."""
    with place(str(path := project / "lakefile.toml")):
        try:
            return str(tomllib.loads(read_text(path))["lean_lib"][0]["name"])
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error)) from None
        except (LookupError, TypeError):
            raise InputError("does not name a lean_lib") from None


def audit_library(lake: Lake, project: Path, names: Iterable[str]) -> Audit:
    """Build every module of the library, and read those of these theorems that it has."""
    library = library_of(project)
    with _copy_of(project, lake) as copy, tempfile.TemporaryDirectory() as scratch:
        paths = (path.with_suffix("").parts for path in _sources(copy) if path.suffix == ".lean")
        modules = [".".join(parts) for parts in paths if parts[0] == library]
        if f"{library}.Statements" not in modules:
            raise Rejected(f"{library}/Statements.lean must lie in the project's own folder")
        for module in (x for x in modules if " " in x):
            raise Rejected(f"Lean allows no space in the name of the module {module!r}")
        warnings = lake.run(copy, "build", "--quiet", *(f"+{module}" for module in modules))
        request = {"modules": modules, "theorems": [*names]}
        return Audit(_recheck_in_kernel(lake, copy, Path(scratch), request), warnings)


def audit_file(lake: Lake, project: Path, file: Path) -> Audit:
    """Build the file and what it imports of the project, and read every theorem of the file."""
    if file.read_bytes().startswith(codecs.BOM_UTF8):
        raise Rejected("Lean cannot read a byte order mark; save the file as UTF-8 without one")
    with _copy_of(project, lake) as copy, tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, f"{FILE_MODULE}.olean")
        options = f"--root={file.parent}", "-o", compiled
        warnings = lake.run(copy, "lean", "--quiet", file, "--", *options)
        # Neither shows in the axioms of the theorems that remain.
        if re.search(r"warning: .*(uses .sorry.|using 'exit')", warnings):
            raise Rejected(f"it is unfinished, as it holds sorry or #exit\n{warnings}")
        return Audit(
            _recheck_in_kernel(lake, copy, Path(scratch), {"modules": [FILE_MODULE]}), warnings
        )


def _recheck_in_kernel(
    lake: Lake, copy: Path, scratch: Path, request: object
) -> dict[str, AuditedTheorem]:
    """Run `Audit.lean`, which has the kernel check the proofs again and lists their axioms."""
    (scratch / "request.json").write_text(json.dumps(request), encoding="utf-8")
    lake.run(copy, "env", "lean", "--run", AUDIT, scratch)
    answer = json.loads((scratch / "answer.json").read_text(encoding="utf-8"))
    theorems = sorted(
        (AuditedTheorem(**fields) for fields in answer), key=lambda x: (x.line, x.name)
    )
    return {theorem.name: theorem for theorem in theorems}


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
