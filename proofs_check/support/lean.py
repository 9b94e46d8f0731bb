"""The ledger's project in Lean."""

from __future__ import annotations

from pathlib import Path

from symudrl import LeanProof

PROJECT = Path(__file__).parent.parent / "lean"


def in_lean(*names: str, file: str | Path | None = None) -> LeanProof:
    """Name statements of `Eudrl/Statements.lean`, or theorems of a `file` that imports them."""
    return LeanProof(PROJECT, *names, file=file)
