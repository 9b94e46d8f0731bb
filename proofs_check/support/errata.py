"""Print docs/errata.md from the ledger: python -m proofs_check.support.errata"""

from __future__ import annotations

from collections.abc import Iterator

from proofs_check.outlines import EUDRL, REWARDS
from symudrl import Claim, Paper, Verdict, claims_of, escape_markdown

INTRODUCTION = """# Errata

This page is generated from the ledger by `python -m proofs_check.support.errata`. Each witness is
exact or enclosed, and was computed in two ways. `proofs-check ID` shows the evidence for a
statement and for its repair, and `--witnesses DIR` saves the models.

A misprint is a slip of a sign, a constant or a range, where the paper's own argument has the right
form. A loose premise says less than the proof assumes, and what the proof assumes holds where the
result is used. An error needs a change to a statement or to a step of a proof. A flaw reaches the
results whose proofs take the flawed part itself.
"""
NOTES = """### Notes

These are slips of notation, and conditions that the text around a statement supplies. A note
refutes nothing: its claim has the verdict of the reading that is meant.

| Claim | Note |
|---|---|"""
PAPERS = {
    EUDRL: """## Štrupl et al.

*On the Convergence and Stability of Upside-Down Reinforcement Learning, Goal-Conditioned Supervised
Learning, and Online Decision Transformers.* No main theorem is known to fall. The items below are
misprints, a remark, and estimates or steps of proofs. Each has a small repair that passes its
check.
""",
    REWARDS: """## Kosoy

*Reinforcement learning with imperceptible rewards.* Neither theorem is known to fall. Three
auxiliary propositions and one step in the proof of Theorem 2 need a repair. Each repair passes its
check; that proof as a whole is not checked.
""",
}


def _erratum(paper: Paper, claim: Claim, repair: Claim) -> Iterator[str]:
    outcome = claim.run()
    if not outcome.passed:
        raise RuntimeError(f"{claim.id} is {outcome.word}. {outcome.error}")
    yield f"### `{claim.id}`\n"
    users = ", ".join(paper.users_of_flaw(claim.id)) or "no other item"
    yield f"{claim.severity.capitalize()}. The flaw reaches {escape_markdown(users)}.\n"
    yield f"- **As printed.** {escape_markdown(claim.statement)}"
    yield f"- **Where.** {escape_markdown(claim.scope[0].upper() + claim.scope[1:])}."
    for piece in outcome.evidence:
        if piece.verdict is Verdict.REFUTED:
            yield f"- **Witness.** {escape_markdown(piece.text)}"
    yield f"- **Repair.** {escape_markdown(repair.statement)}"
    if repair.lean:
        theorems = ", ".join(f"`{name}`" for name in repair.lean.names)
        yield f"- **In Lean**, which `proofs-check --lean` runs: {theorems}."
    where = "Without Lean, the" if repair.lean else "The"
    yield (
        f"- **{where} repair is {repair.expected}** within this scope: "
        f"{escape_markdown(repair.scope)}.\n"
    )


def errata() -> str:
    lines = [INTRODUCTION]
    for paper, heading in PAPERS.items():
        prefix = f"{paper.prefix}/"
        claims = {x.id: x for x in claims_of("proofs_check") if x.id.startswith(prefix)}
        lines.append(heading)
        for claim in claims.values():
            if claim.expected is Verdict.REFUTED:
                lines += _erratum(paper, claim, claims[f"{claim.id}:repaired"])
        lines.append(NOTES)
        lines += [f"| `{x.id}` | {escape_markdown(x.note)} |" for x in claims.values() if x.note]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(errata(), end="")
