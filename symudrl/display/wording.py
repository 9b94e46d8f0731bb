"""The sentences of the summary: lists of names, and how far the main results are verified."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from symudrl.claims.standing import Standing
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


def listed(names: Iterable[str]) -> str:
    """Join the names, so that those of one kind share it: "Lemmas 3, 4 and Theorem 5"."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        kind, _, number = name.rpartition(" ")
        if kind and any(map(str.isdigit, number)):
            kinds.setdefault(kind, []).append(number)
        else:
            kinds.setdefault("", []).append(name)
    words = []
    for kind, (first, *rest) in kinds.items():
        plural = f"{kind[:-1]}ies" if kind.endswith("ry") else f"{kind}s"
        words += [f"{plural if rest else kind} {first}" if kind else first, *rest]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def theorems_of(item_id: str, theorems: Sequence[str]) -> str:
    """List the theorems named after the item, or else after its kind, and count the others.

    They share their stem as in a shell: "lemma_12_{1,2} +3".
    """
    words = re.split(r"\W", item_id)
    for start in "_".join([*words, ""]), f"{words[0]}_", "":
        if named := sorted(x for x in theorems if f"{x}_".startswith(start)):
            break
    text = ", ".join(_by_stem(named))
    return f"{text} +{len(theorems) - len(named)}" if len(named) < len(theorems) else text


def _stem(theorem: str) -> str:
    match = re.match(r"\D+_\d+_", theorem)
    return match[0] if match else ""


def _by_stem(theorems: Iterable[str]) -> Iterator[str]:
    for stem, group in groupby(theorems, _stem):
        names = list(group)
        if stem and len(names) > 1:
            yield f"{stem}{{{','.join(name.removeprefix(stem) for name in names)}}}"
        else:
            yield from names


def headline(main: Sequence[Standing]) -> str:
    """Say how far a paper's main results are verified. Only what this run showed is "proved"."""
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
    """Say how many of the statements are not the printed ones."""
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
    """Group the names of the items that stand alike, from the strongest to the weakest."""

    def weakness(x: Standing) -> tuple[bool, int, bool]:
        return bool(x.surprises), [*MEANINGS].index(x.verdict), x.is_partial

    groups: dict[str, list[str]] = {}
    for standing in sorted(items, key=weakness):
        groups.setdefault(_meaning(standing), []).append(standing.item.name)
    return groups
