"""An exact verifier for the theory of upside-down RL, GCSL and decision transformers.

Names are imported on first use, so that the command line starts without SymPy.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symudrl.claims.evidence import Evidence, Verdict, unchecked
    from symudrl.claims.ledger import Claim, claim
    from symudrl.claims.printed import printed
    from symudrl.cli.proofs import check_claims
    from symudrl.errors import InputError, Refusal, SymudrlError, TooLarge, Undecided
    from symudrl.formats.model_files import load, save
    from symudrl.models.commands import Command
    from symudrl.models.mdp import MDP
    from symudrl.models.task import Task
    from symudrl.models.transforms import with_history
    from symudrl.numbers.budget import budget
    from symudrl.queries.distance import kernel_distance
    from symudrl.queries.quantity import Quantity, maximum, minimum
    from symudrl.queries.recursion import Recursion
    from symudrl.queries.results import Enclosure
    from symudrl.queries.symbols import alpha, epsilon, oo
    from symudrl.queries.tables import QuantityTable, Table

_MODULES = {
    "claims.evidence": "Evidence Verdict unchecked",
    "claims.ledger": "Claim claim",
    "claims.printed": "printed",
    "cli.proofs": "check_claims",
    "errors": "InputError Refusal SymudrlError TooLarge Undecided",
    "formats.model_files": "load save",
    "models.commands": "Command",
    "models.mdp": "MDP",
    "models.task": "Task",
    "models.transforms": "with_history",
    "numbers.budget": "budget",
    "queries.distance": "kernel_distance",
    "queries.quantity": "Quantity maximum minimum",
    "queries.recursion": "Recursion",
    "queries.results": "Enclosure",
    "queries.symbols": "alpha epsilon oo",
    "queries.tables": "QuantityTable Table",
}
_HOME = {name: module for module, names in _MODULES.items() for name in names.split()}
if not TYPE_CHECKING:
    __all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'symudrl' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"symudrl.{_HOME[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOME)
