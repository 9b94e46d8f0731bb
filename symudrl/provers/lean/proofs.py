"""Which theorems in Lean a claim rests on."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from symudrl.errors import InputError, brief_repr


@dataclass(frozen=True, init=False)
class LeanProof:
    """The theorems in Lean that together prove a claim. Give it to `claim` as `lean`.

    `project` is the folder of a Lake project with one library, say `Paper`. For each of the `names`
    X, the theorem `Paper.Proofs.X` must have the type `Paper.Statements.X`. With `file`, the names
    are instead the full names of theorems in that one `.lean` file, which may import the project.
    Only `proofs-check --lean` runs Lean.

    >>> LeanProof("lean", "lemma_1", "lemma_2").names
    ('lemma_1', 'lemma_2')
    """

    project: Path
    names: tuple[str, ...]
    file: Path | None

    def __init__(
        self,
        project: str | os.PathLike[str],
        *names: str,
        file: str | os.PathLike[str] | None = None,
    ) -> None:
        if not names:
            raise InputError("a proof in Lean names at least one theorem")
        for name in names:
            if not (isinstance(name, str) and name.isprintable() and name.strip()):
                raise InputError(f"expected the name of a theorem, not {brief_repr(name)}")
        object.__setattr__(self, "project", _absolute(project))
        object.__setattr__(self, "names", tuple(dict.fromkeys(names)))
        object.__setattr__(self, "file", None if file is None else _absolute(file))


def _absolute(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {brief_repr(path)}")
    return Path(path).resolve()
