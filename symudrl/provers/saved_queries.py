"""Solver queries as files that another solver can answer."""

from __future__ import annotations

import hashlib
import os
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from symudrl.formats.documents import write_text
from symudrl.solver.questions import Asked, listening
from symudrl.solver.z3_process import DIMACS


def saving_queries(folder: str | os.PathLike[str]) -> AbstractContextManager[None]:
    """Within this context, every query of this thread to the solver is written to `folder`.

    Clauses are DIMACS (`.cnf`), and all else is SMT-LIB (`.smt2`). A file's name and first line
    give the answer that was relied on: `unsat`, `sat`, or `unknown` if there was none. The rest of
    the name is a digest, so runs and processes can share a folder.

    >>> import os
    >>> with saving_queries("queries"):
    ...     evidence = prove_scalar(alpha**2 >= 0)
    >>> sorted(name.split("-")[0] for name in os.listdir("queries"))
    ['sat', 'unsat']
    """
    return listening(partial(_save, Path(folder)))


def _save(folder: Path, query: Asked) -> None:
    if query.logic == DIMACS:
        suffix, text = "cnf", f"c status {query.answer}\n{query.script}"
    else:
        # Finite domains are z3's own logic.
        logic = "ALL" if query.logic == "QF_FD" else query.logic
        head = f"(set-info :status {query.answer})\n(set-logic {logic})"
        suffix, text = "smt2", f"{head}\n{query.script}\n(check-sat)\n"
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    write_text(folder / f"{query.answer}-{digest}.{suffix}", text)
