"""The verdict on each item of a paper after a run, which is the weakest of its claims' verdicts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from symudrl.claims.ledger import ClaimOutcome
from symudrl.claims.outline import Item, Paper
from symudrl.provers.evidence import Evidence, Verdict, decisive, weakest
from symudrl.provers.scopes import common_shape
from symudrl.runtime.plurals import counted

REPAIRED = ":repaired"


@dataclass(frozen=True)
class Standing:
    """An item with the outcomes of its claims, which are its parts."""

    paper: Paper
    item: Item
    parts: tuple[ClaimOutcome, ...]

    @property
    def surprises(self) -> list[ClaimOutcome]:
        return [part for part in self.parts if not part.passed]

    @property
    def flaws(self) -> list[ClaimOutcome]:
        """The parts that are known to be false as printed."""
        return [part for part in self.parts if part.passed and part.verdict is Verdict.REFUTED]

    def repair(self, flaw: ClaimOutcome) -> ClaimOutcome | None:
        return next((part for part in self.parts if part.id == flaw.id + REPAIRED), None)

    @property
    def repaired(self) -> list[ClaimOutcome]:
        """The parts, with each repair in place of what it repairs."""
        replaced = {flaw.id for flaw in self.flaws if self.repair(flaw)}
        return [part for part in self.parts if part.id not in replaced]

    def is_in_proof(self, part: ClaimOutcome) -> bool:
        """Whether the part is a flawed step of the paper's proof, or the repair of one."""
        flaw = self.paper.flaw_of(part.id.removesuffix(REPAIRED))
        return flaw is not None and flaw.in_proof

    @property
    def needs_repair(self) -> bool:
        """Whether its statement is false as printed."""
        return not all(map(self.is_in_proof, self.flaws))

    def theorems(self, *, is_checked: bool) -> list[str]:
        """The names of its theorems in Lean that this run checked, or else of the others."""
        parts = [part for part in self.repaired if part.is_proved_in_lean == is_checked]
        return _distinct(name for part in parts for name in part.lean)

    @property
    def _stated(self) -> list[ClaimOutcome]:
        # A proof in Lean does not take the paper's steps, so it needs no repair of them.
        return [part for part in self.repaired if not self.is_in_proof(part)]

    @property
    def has_whole_lean_proof(self) -> bool:
        """Whether each part of its statement names theorems in Lean, checked or not."""
        parts = self._stated
        return bool(parts) and all(x.lean and x.expected is not Verdict.REFUTED for x in parts)

    @property
    def is_proved_in_lean(self) -> bool:
        """Whether this run had Lean check a proof of all of it."""
        is_checked = all(part.is_proved_in_lean for part in self._stated)
        return self.has_whole_lean_proof and is_checked and not self.surprises

    @property
    def verdict(self) -> Verdict | None:
        """The weakest verdict of the repaired parts, or None if there is none or one raised."""
        parts = self._stated if self.is_proved_in_lean else self.repaired
        verdicts = [part.verdict for part in parts if part.verdict is not None]
        return weakest(verdicts) if verdicts and len(verdicts) == len(parts) else None

    @property
    def evidence(self) -> list[Evidence]:
        """What the verdict rests on, besides Lean."""
        if self.is_proved_in_lean:
            return []
        parts = [part for part in self.repaired if not part.is_proved_in_lean]
        return [piece for part in parts for piece in decisive(part.evidence)]

    @property
    def is_partial(self) -> bool:
        """Whether what holds is less than the item, or rests on a step that no machine checked."""
        if self.verdict is None or not self.verdict.holds or self.is_proved_in_lean:
            return False
        return bool(self.item.only) or any(x.details.get("on_paper") for x in self.evidence)

    @property
    def is_asserted(self) -> bool:
        """Whether its verdict rests on evidence that no prover gave."""
        return any(piece.is_asserted for piece in self.evidence)

    @property
    def reach(self) -> str:
        """A phrase for what the verdict covers, such as "60 samples" or "the printed numbers"."""
        verdict = self.verdict
        pieces = [piece for piece in self.evidence if piece.verdict is verdict]
        scopes = _distinct(part.scope for part in self.repaired if part.verdict is verdict)
        if verdict is Verdict.REPRODUCED:
            return "the printed numbers"
        if verdict is Verdict.PROVED:
            has_numbers = any(part.verdict is Verdict.REPRODUCED for part in self.repaired)
            scope = _short(scopes, "all values in its scope")
            return f"the printed numbers; {scope}" if has_numbers else scope
        if verdict is Verdict.BOUNDED:
            return _shapes(pieces)
        if verdict is Verdict.CHECKED:
            return _samples(pieces)
        if verdict is Verdict.UNCHECKED:
            return f"no finite check: {_short(scopes, 'see its claim')}"
        return ""


def standings(paper: Paper, outcomes: Sequence[ClaimOutcome]) -> list[Standing]:
    """List how the items stand, in the paper's order, and then the claims that it lacks."""
    parts: dict[Item, list[ClaimOutcome]] = {x: [] for x in paper.items if isinstance(x, Item)}
    for outcome in outcomes:
        if item := paper.item_of(outcome.id):
            parts.setdefault(item, []).append(outcome)
    return [Standing(paper, item, tuple(claims)) for item, claims in parts.items()]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _short(scopes: list[str], otherwise: str) -> str:
    return scopes[0] if len(scopes) == 1 and 0 < len(scopes[0]) <= 40 else otherwise


def _samples(pieces: Sequence[Evidence]) -> str:
    """Word the least and greatest count of samples. Asserted evidence has it as a detail."""
    counts = [str(x.scope.instances or x.details.get("instances")) for x in pieces]
    if not all(count.isdecimal() for count in counts):
        return "samples"
    least, most = min(map(int, counts)), max(map(int, counts))
    return counted(most, "sample") if least == most else f"{least:,} to {most:,} samples"


def _shapes(pieces: Sequence[Evidence]) -> str:
    """Word the largest shape that every piece covers. One given only in words is not read."""
    texts = [piece.details.get("shape") or str(piece.scope.shape or "") for piece in pieces]
    shapes = [x.scope.shape for x, text in zip(pieces, texts) if str(x.scope.shape) == text]
    if len(shapes) == len(pieces):
        return f"up to {common_shape(filter(None, shapes))}"
    is_one_text = all(texts) and len(set(texts)) == 1
    return f"up to {texts[0] if is_one_text else 'the shapes in its claims'}"
