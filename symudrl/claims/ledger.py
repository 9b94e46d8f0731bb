"""Claims: a statement, the check that gathers evidence for it, and the verdict that is expected."""

from __future__ import annotations

import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import cast

from symudrl.claims.registry import register, registered
from symudrl.errors import InputError, Refusal, brief_repr, unknown
from symudrl.provers.evidence import Evidence, Verdict, verdict_of
from symudrl.provers.lean.proofs import LeanProof
from symudrl.provers.statements import read_statement
from symudrl.provers.verdicts import undecided

Check = Callable[..., Evidence | Iterable[Evidence]]
SEVERITIES = ("error", "misprint", "loose premise")


@dataclass(frozen=True)
class ClaimOutcome:
    """A claim after its run. The verdict is None if the check raised; `error` then says how.

    `lean` names its theorems in Lean. It `is_proved_in_lean` only if this run had Lean check them.
    """

    id: str
    statement: str
    scope: str
    note: str
    expected: Verdict
    verdict: Verdict | None
    evidence: tuple[Evidence, ...]
    error: str = ""
    severity: str = ""
    lean: tuple[str, ...] = ()
    is_proved_in_lean: bool = False

    @property
    def passed(self) -> bool:
        return self.verdict is self.expected

    @property
    def word(self) -> str:
        return "error" if self.verdict is None else self.verdict.value


@dataclass(frozen=True, eq=False)
class Claim:
    """A statement with its check, as `claim` makes it.

    `scope` says what the check covers, and `expected` is the verdict that passes. `wrong` holds
    arguments of the check with which the claim is false. `lean` is its proof in Lean, if any.
    """

    id: str
    statement: str
    scope: str
    note: str
    severity: str = field(default="", kw_only=True)
    expected: Verdict
    check: Check
    wrong: Mapping[str, object] = field(default_factory=dict)
    lean: LeanProof | None = field(default=None, kw_only=True)

    def run(self, **arguments: object) -> ClaimOutcome:
        """Gather the evidence, and give the outcome with its `verdict` and whether it `passed`.

        The arguments go to the check, so `run(**claim.wrong)` runs the deliberately wrong variant.
        """
        evidence: list[Evidence] = []
        verdict, error = None, ""
        try:
            try:
                for piece in read_statement(self.check(**arguments), Evidence, "evidence"):
                    evidence.append(piece)
            except Refusal as refusal:
                evidence.append(undecided(str(refusal)))
            if not evidence:
                raise ValueError("the check gave no evidence")
            verdict = verdict_of(evidence)
        except (Exception, SystemExit):
            error = traceback.format_exc()
        return self.outcome(verdict, tuple(evidence), error)

    def outcome(
        self, verdict: Verdict | None, evidence: tuple[Evidence, ...], error: str
    ) -> ClaimOutcome:
        """Return this claim's outcome with the given verdict, evidence and traceback."""
        heading = self.id, self.statement, self.scope, self.note, self.expected
        theorems = self.lean.names if self.lean else ()
        return ClaimOutcome(*heading, verdict, evidence, error, self.severity, theorems)


def claim(
    id: str,
    statement: str,
    *,
    scope: str,
    expect: str,
    wrong: Mapping[str, object] | None = None,
    note: str = "",
    severity: str = "",
    lean: LeanProof | None = None,
) -> Callable[[Check], Claim]:
    """Make a claim of a function that returns or yields evidence.

    `id` names the claim, `statement` words it, and `scope` says what the check covers. `expect` is
    the verdict that passes. `wrong` gives arguments to the function with which the claim is false,
    to show that the check can fail. `note` records a slip that has no witness. A claim that
    expects to be refuted has the `severity` "error", "misprint" or "loose premise".

    `lean` names theorems that prove the claim. `proofs-check --lean` has Lean check them, and then
    raises the claim to proved. `expect` is still the verdict of the function alone.

    >>> @claim("mine/first-step", "J_1 ≥ J_0 on the bandit.", scope="every α", expect="proved")
    ... def first_step():
    ...     J = Recursion(load("bandit")).objective
    ...     return prove(J(1) >= J(0))
    >>> first_step.run().passed
    True
    """
    words = [verdict.value for verdict in Verdict]
    if (word := str(expect).strip().lower()) not in words:
        raise unknown("verdict", word, words)
    expected = Verdict(word)
    if not (isinstance(id, str) and id.isprintable() and id.strip()):
        raise InputError(f"a claim's id is a line of text, not {brief_repr(id)}")
    if severity and severity not in SEVERITIES:
        raise unknown("severity", str(severity), SEVERITIES)
    if severity and expected is not Verdict.REFUTED:
        raise InputError(f"{id}: only a claim that expects to be refuted has a severity")
    if not isinstance(lean, LeanProof | None):
        raise InputError(f"{id}: lean is a LeanProof, not {brief_repr(lean)}")
    if lean and expected in (Verdict.REFUTED, Verdict.UNDECIDED):
        raise InputError(f"{id}: a claim that is proved in Lean cannot expect to be {word}")

    def make(check: Check) -> Claim:
        name, said, within, noted = (" ".join(str(x).split()) for x in (id, statement, scope, note))
        made = Claim(
            name, said, within, noted, expected, check, wrong or {}, severity=severity, lean=lean
        )
        register(made, check)
        return made

    return make


def claims_in(namespace: Mapping[str, object], recorded: Iterable[object] = ()) -> list[Claim]:
    """List the claims that a module makes or imports by name, in order."""
    candidates = [*recorded, *registered(namespace), *namespace.values()]
    # Unlike isinstance, this does not wake a lazy object.
    return list(dict.fromkeys(cast(Claim, x) for x in candidates if issubclass(type(x), Claim)))


def require_distinct_ids(claims: Iterable[Claim]) -> None:
    for name, count in Counter(claim.id for claim in claims).most_common(1):
        if count > 1:
            raise InputError(f"two claims have the id {name!r}")
