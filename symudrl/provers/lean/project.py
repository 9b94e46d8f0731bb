"""Build a copy of a Lake project in the user's cache, and read its theorems with `Audit.lean`.

The project's own folder may be read-only, and nothing that was built there is used.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import filelock
import platformdirs

from symudrl.errors import InputError
from symudrl.provers.lean.toolchain import Lake

AUDIT = Path(__file__).with_name("Audit.lean")
SETTINGS = ("lakefile.toml", "lake-manifest.json", "lean-toolchain")
# The module that a single file becomes.
FILE_MODULE = "SymudrlFile"


class Theorem(NamedTuple):
    """A theorem that the kernel has accepted, with the axioms on which it depends.

    If its type is a constant, `statement` has that constant's name and module.
    """

    name: str
    line: int
    axioms: list[str]
    statement: list[str] | None


class Audit(NamedTuple):
    """Theorems by name, in the order of their lines, and the warnings of the build."""

    theorems: dict[str, Theorem]
    warnings: str


def library_of(project: Path) -> str:
    """The name of the project's first library."""
    try:
        settings = tomllib.loads((project / "lakefile.toml").read_text(encoding="utf-8"))
        return str(settings["lean_lib"][0]["name"])
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{project}: lakefile.toml does not name a lean_lib") from None


def audit_library(lake: Lake, project: Path, names: Iterable[str]) -> Audit:
    """Build every module of the library, and read those of these theorems that it has."""
    library = library_of(project)
    with _copy_of(project, lake) as copy, tempfile.TemporaryDirectory() as scratch:
        paths = (path.with_suffix("").parts for path in _sources(copy) if path.suffix == ".lean")
        modules = [".".join(parts) for parts in paths if parts[0] == library]
        warnings = lake.run(copy, "build", "--quiet", *(f"+{module}" for module in modules))
        request = {"modules": modules, "theorems": [*names]}
        return Audit(_read(lake, copy, Path(scratch), request), warnings)


def audit_file(lake: Lake, project: Path, file: Path) -> Audit:
    """Build the file and what it imports of the project, and read every theorem of the file."""
    with _copy_of(project, lake) as copy, tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, f"{FILE_MODULE}.olean")
        options = f"--root={file.parent}", "-o", compiled
        warnings = lake.run(copy, "lean", "--quiet", file, "--", *options)
        return Audit(_read(lake, copy, Path(scratch), {"modules": [FILE_MODULE]}), warnings)


def _read(lake: Lake, copy: Path, scratch: Path, request: object) -> dict[str, Theorem]:
    (scratch / "request.json").write_text(json.dumps(request), encoding="utf-8")
    lake.run(copy, "env", "lean", "--run", AUDIT, scratch)
    answer = json.loads((scratch / "answer.json").read_text(encoding="utf-8"))
    theorems = sorted((Theorem(**fields) for fields in answer), key=lambda x: (x.line, x.name))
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
