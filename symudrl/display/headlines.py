"""How far a paper's main results are verified, in sentences computed from their standings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from symudrl.claims.standing import Standing
from symudrl.display.wording import listed
from symudrl.provers.evidence import Verdict

# The gap is for " in part".
MEANINGS = {
    Verdict.REPRODUCED: "reproduced{}",
    Verdict.PROVED: "proved{}",
    Verdict.BOUNDED: "proved{} for small tasks",
    Verdict.CHECKED: "checked{} on samples",
    Verdict.UNCHECKED: "unchecked",
    Verdict.UNDECIDED: "undecided",
    Verdict.REFUTED: "refuted",
    None: "without a verdict",
}


def headline(main: Sequence[Standing]) -> str:
    """Only what this run showed is called proved."""
    in_lean = [x for x in main if x.is_proved_in_lean]
    not_run = [x for x in main if x.has_whole_lean_proof and not x.surprises and x not in in_lean]
    others = [x for x in main if x not in in_lean + not_run]
    proved_without_lean = [x for x in others if _meaning(x) == "proved"]

    def count_sentence(part: Sequence[Standing], verbs: tuple[str, str], what: str) -> str:
        noun = "result" if len(main) == 1 else "results"
        said = f"{len(part)} of {len(main)} main {noun} {verbs[len(part) != 1]} {what}"
        return ", ".join([said, *_departures(part)]) + "."

    sentences = []
    if in_lean:
        sentences.append(count_sentence(in_lean, ("is", "are"), "proved whole in Lean"))
    if not_run:
        sentences += [
            count_sentence(not_run, ("names a whole proof", "name whole proofs"), "in Lean"),
            "This run did not recheck those; proofs-check --lean does.",
            f"Without Lean: {_counts(not_run)}.",
        ]
    if proved_without_lean or not sentences:
        sentences.append(count_sentence(proved_without_lean, ("is", "are"), "proved"))
    clauses = [
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} {meaning}"
        for meaning, names in _by_meaning(x for x in others if x not in proved_without_lean).items()
    ]
    if clauses:
        sentences.append(f"{'; '.join(clauses)}.")
    return f"{main[0].paper.authors or main[0].paper.title}: {' '.join(sentences)}"


def _departures(items: Sequence[Standing]) -> Iterator[str]:
    """How many of the statements are not the printed ones."""
    if repaired := sum(x.needs_repair for x in items):
        yield f"{repaired} with a repair"
    if completed := sum(bool(x.item.proviso) for x in items if not x.needs_repair):
        yield f"{completed} {'more ' if repaired else ''}with a tacit premise"


def _counts(items: Iterable[Standing]) -> str:
    return ", ".join(f"{len(names)} {meaning}" for meaning, names in _by_meaning(items).items())


def _meaning(standing: Standing) -> str:
    if standing.surprises:
        return "NOT AS EXPECTED"
    meaning = MEANINGS[standing.verdict].format(" in part" if standing.is_partial else "")
    return f"asserted to be {meaning}" if standing.is_asserted else meaning


def _by_meaning(items: Iterable[Standing]) -> dict[str, list[str]]:
    """The names of the items that stand alike, from the strongest to the weakest."""

    def weakness(x: Standing) -> tuple[bool, int, bool]:
        return bool(x.surprises), [*MEANINGS].index(x.verdict), x.is_partial

    groups: dict[str, list[str]] = {}
    for standing in sorted(items, key=weakness):
        groups.setdefault(_meaning(standing), []).append(standing.item.name)
    return groups
