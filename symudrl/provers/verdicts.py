"""The gate: the only place where a prover's findings become evidence.

A prover hands over what it found together with the word of a second implementation, as `Recheck`s.

- A proof is let out only if the statement fails at none of the points that were rechecked.
  These can only veto it. Those that cost too much are skipped, so it may have had none.
- A refutation is let out only if the second implementation finds the failure at its witness.
- A theorem that Lean's kernel has accepted is let out only if its axioms are the standard ones.
- Where the two disagree, one of them has a bug. That raises `Disagreement`, and gives no verdict.

Every prover reads its statement with `statements.read_statement`, takes its poles from
`Expression.divisors` if it is about quantities, and states its reach as a `scopes.Scope`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from symudrl.errors import Refusal, Rejected, Undecided, brief
from symudrl.evaluation.recheck import Disagreement
from symudrl.provers.evidence import Evidence, Verdict, Witness
from symudrl.provers.scopes import Scope

# What a verdict may rest on, besides symudrl's own code.
FLINT = "FLINT"
Z3 = "z3"
SYMPY = "SymPy, which may have simplified the statement as it was built"
SYMMETRY = "the caller's symmetric=True"
LEAN = "Lean"
FAITHFUL = "that the statement in Lean says what the claim says"
# The axioms of classical mathematics in Lean. `sorry` and `native_decide` each show as another.
STANDARD_AXIOMS = ("propext", "Classical.choice", "Quot.sound")
# What to try after the verdict checked or undecided, by the name of the prover that gave it.
NEXT_STEPS = {
    "prove": "Try a smaller n, narrow the ranges with `on`, or give values to some parameters.",
    "prove_scalar": "Add premises, or prove the goals one by one.",
    "prove_row": "Try a shorter row, or add premises.",
    "prove_polynomial": "Try smaller distributions, or give a hint with `using`.",
    "prove_identity": "Try a smaller shape, or give a hint with `using`.",
    "prove_supports": "Another invariant, more steps or another shape may prove it.",
    "search": "Try a family of smaller tasks that meet the premises, or a larger budget.",
    "sample": "Draw smaller instances that meet the premises, or try a larger budget.",
}
FROM_SAMPLES_TO_A_PROOF = (
    "For a proof, try `prove` on a `generic_task`, or `prove_identity`, `prove_row` or "
    "`prove_supports` for every task up to a shape."
)


def written_proof(page: str) -> str:
    """Name the argument in a page of the manual as something that a verdict trusts."""
    return f"the argument in docs/proofs/{page}.md"


class Recheck(NamedTuple):
    """Whether the second implementation finds that `subject` holds; None if it cannot tell."""

    subject: str
    holds: bool | None

    @staticmethod
    def of_failure(subject: str, is_confirmed: bool) -> Recheck:
        """Record whether the second implementation finds the same failure, for the same reason."""
        return Recheck(subject, holds=not is_confirmed)


def decide(
    attempt: Callable[[], Evidence],
    subject: str = "",
    label: str = "",
    *,
    prover: str,
    next_step: str = "",
) -> Evidence:
    """Run a prover, and turn its refusal into the verdict undecided.

    `subject` opens the text of a refusal, and `label` that of any verdict. An undecided text ends
    with the next step of this `prover`, unless its details or `next_step` name a better one.
    """
    try:
        evidence = attempt()
    except Refusal as refusal:
        evidence = undecided(f"{subject}: {refusal}" if subject else str(refusal))
    if evidence.verdict is Verdict.UNDECIDED:
        details = {"next_step": next_step or NEXT_STEPS[prover], **evidence.details}
        evidence = undecided(f"{evidence.text.removesuffix('.')}. {details['next_step']}", details)
    return replace(evidence, text=f"{label}. {evidence.text}") if label else evidence


def undecided(text: str, details: Mapping[str, str] | None = None) -> Evidence:
    return Evidence(Verdict.UNDECIDED, text, details or {})


def proof(
    text: str,
    *,
    method: str,
    trusts: Iterable[str],
    scope: Scope,
    rechecks: Iterable[Recheck],
    details: Mapping[str, str] | None = None,
) -> Evidence:
    """Give the verdict proved, or bounded if the scope has a shape."""
    _require_no_failure(rechecks)
    if scope.shape is None:
        return _issue(Verdict.PROVED, text, method, trusts, scope, details)
    details = {**(details or {}), "shape": str(scope.shape)}
    return _issue(Verdict.BOUNDED, text, method, trusts, scope, details)


def lean_proof(subject: str, *, axioms: Collection[str], warnings: str) -> Evidence:
    """Give the verdict proved to a theorem that Lean's kernel has accepted, or raise `Rejected`."""
    if others := sorted({*axioms} - {*STANDARD_AXIOMS}):
        cause = f"{subject} depends on axioms that are not standard: {', '.join(others)}"
        raise Rejected(f"{cause}\n{warnings}".strip())
    listed = ", ".join(name for name in STANDARD_AXIOMS if name in axioms) or "none"
    text = f"Lean's kernel accepts the proof of {subject}. Axioms: {listed}."
    return _issue(Verdict.PROVED, text, "Lean's kernel", [LEAN, FAITHFUL], Scope(), None)


def reproduction(text: str, *, rechecks: Iterable[Recheck], details: Mapping[str, str]) -> Evidence:
    """Give the verdict that a printed number is the computed one."""
    _require_no_failure(rechecks)
    return _issue(Verdict.REPRODUCED, text, "exact or ball arithmetic", [FLINT], Scope(), details)


def samples(text: str, *, scope: Scope, details: Mapping[str, str]) -> Evidence:
    """Give the verdict checked, which is no proof."""
    details = {**details, "next_step": FROM_SAMPLES_TO_A_PROOF}
    return _issue(Verdict.CHECKED, text, "seeded samples", [FLINT], scope, details)


def refutation(
    text: str,
    *,
    method: str,
    recheck: Recheck,
    witness: Witness | None = None,
    trusts: Iterable[str] = (),
    details: Mapping[str, str] | None = None,
) -> Evidence:
    """Give the verdict refuted, once it is confirmed. `trusts` has what both sides rely on."""
    confirm(recheck)
    evidence = _issue(Verdict.REFUTED, text, method, trusts, Scope(), details)
    return replace(evidence, witness=witness)


def confirm(failure: Recheck) -> None:
    """Require that the second implementation finds a failure that the first has found."""
    if failure.holds is None:
        raise Undecided(f"{failure.subject} But the naive implementation could not confirm that.")
    if failure.holds:
        raise Disagreement(brief(failure.subject, 200))


def _require_no_failure(rechecks: Iterable[Recheck]) -> None:
    for recheck in rechecks:
        if recheck.holds is False:
            raise Disagreement(brief(recheck.subject, 200))


def _issue(
    verdict: Verdict,
    text: str,
    method: str,
    trusts: Iterable[str],
    scope: Scope,
    details: Mapping[str, str] | None,
) -> Evidence:
    trusted = tuple(dict.fromkeys(trusts))
    return Evidence(
        verdict, text, details or {}, method=method, trusts=trusted, scope=scope, issued=verdict
    )
