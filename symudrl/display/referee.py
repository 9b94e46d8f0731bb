"""The summary for a referee. The papers' outlines give its order, and the outcomes all it says."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from symudrl.claims.ledger import Outcome
from symudrl.claims.outline import Paper
from symudrl.claims.standing import Standing, standings
from symudrl.display.blocks import ALARM, Block, Entry, Heading, Paragraph, Row, Rows
from symudrl.display.outcomes import STYLES, tally
from symudrl.provers.evidence import Verdict

SECTIONS = {
    "error": "Errors: false as printed, and a statement or a step of a proof has to change",
    "misprint": "Misprints: false as printed, but the paper's own argument has the right form",
    "": "Refuted, with no severity given",
}
# The gap is for " in part".
MEANINGS = {
    Verdict.REPRODUCED: "reproduced{}",
    Verdict.PROVED: "proved{}",
    Verdict.BOUNDED: "proved{} for tasks up to a shape",
    Verdict.CHECKED: "checked{} on samples",
    Verdict.UNCHECKED: "not checked",
    Verdict.UNDECIDED: "undecided",
    Verdict.REFUTED: "refuted",
    None: "without a verdict",
}

# The number that each known refutation has in the summary, by its claim's id.
Numbering = Mapping[str, int]


def overview(papers: Sequence[Paper], outcomes: Sequence[Outcome]) -> list[Block]:
    """Every claim of each paper must be among the outcomes, or an item would look too strong."""
    by_paper = {paper: standings(paper, outcomes) for paper in papers}
    items = [item for own in by_paper.values() for item in own]
    flaws = [
        (x, flaw) for kind in SECTIONS for x in items for flaw in x.flaws if flaw.severity == kind
    ]
    numbering = {flaw.id: k for k, (_, flaw) in enumerate(flaws, 1)}

    blocks: list[Block] = [*_surprises(outcomes)]
    if rows := [row for paper in papers for row in _numbers(paper, outcomes, numbering)]:
        blocks += [
            Heading("Exact numbers, as computed"),
            Rows(["Where", "Computed", "Paper"], rows),
        ]
    for paper, own in by_paper.items():
        lines = [_line(item, numbering) for item in own]
        blocks += [
            Heading(", ".join(filter(None, [paper.authors, paper.title]))),
            Rows(["Item", "Verdict", "Reach"], lines),
        ]
    for kind, group in groupby(flaws, lambda pair: pair[1].severity):
        blocks.append(Heading(SECTIONS[kind]))
        blocks += [Entry(numbering[flaw.id], _erratum(item, flaw)) for item, flaw in group]
    if said := [text for own in by_paper.values() for text in _main_results(own, numbering)]:
        said.insert(0, _headline([x for x in items if x.item.main]))
        blocks += [Heading("How far the main results are verified"), Paragraph(" ".join(said))]
    blocks.append(Heading("Tally of claims; proofs-check ID shows a claim's scope and evidence"))
    return [*blocks, Rows(["Claims", "Verdicts"], [*_tallies(papers, outcomes)])]


def _surprises(outcomes: Sequence[Outcome]) -> Iterator[Block]:
    for outcome in outcomes:
        if not outcome.passed:
            yield Paragraph(f"NOT AS EXPECTED: {_surprise(outcome)}.", is_alarm=True)


def _surprise(outcome: Outcome) -> str:
    found = "raised an exception" if outcome.verdict is None else f"is {outcome.verdict}"
    return f"{outcome.id} {found}; expected {outcome.expected}"


def _mention(flaw: Outcome, numbering: Numbering) -> str:
    return f"{flaw.severity or 'refutation'} {numbering[flaw.id]}"


def _numbers(paper: Paper, outcomes: Sequence[Outcome], numbering: Numbering) -> Iterator[Row]:
    by_id = {outcome.id: outcome for outcome in outcomes}
    for caption, (name, *labels) in paper.numbers.items():
        outcome = by_id.get(f"{paper.prefix}/{name}")
        pieces = [x for x in (outcome.evidence if outcome else ()) if "computed" in x.details]
        computed = {x.details.get("quantity"): x.details["computed"] for x in pieces}
        shown = "; ".join(f"{x} = {computed.get(x, 'NOT COMPUTED')}" for x in labels)
        if not (outcome and outcome.passed and computed.keys() >= {*labels}):
            yield Row([caption, shown, "NOT AS EXPECTED"], ALARM)
        elif outcome.id in numbering:
            differ = {x.details.get("quantity") for x in pieces if x.verdict is Verdict.REFUTED}
            start = "not as printed:" if differ & {*labels} else "as printed; but see"
            yield Row([caption, shown, f"{start} {_mention(outcome, numbering)}"])
        else:
            yield Row([caption, shown, "as printed"])


def _line(standing: Standing, numbering: Numbering) -> Row:
    item, verdict = standing.item, standing.verdict
    if standing.surprises:
        return Row([item.name, "UNEXPECTED", ". ".join(map(_surprise, standing.surprises))], ALARM)
    if verdict is None:
        return Row([item.name, "no claim", ""], "yellow")
    word, reach = f"{verdict}{' in part' * standing.is_partial}", [standing.reach]
    if standing.is_partial:
        # The scope of a proved part would read as the item's.
        if item.only and verdict is Verdict.PROVED:
            reach = []
        reach.append(item.only or "a step is on paper")
    if standing.is_asserted:
        reach.append("asserted by its claim")
    if not standing.flaws:
        return Row([item.name, word, "; ".join(reach)], STYLES.get(str(verdict), "yellow"))
    place = f"in {item.flaw_in}; " * bool(item.flaw_in)
    after = f"once repaired, {word}: {'; '.join(reach)}"
    mentions = ", ".join(_mention(flaw, numbering) for flaw in standing.flaws)
    text = place + ("refuted, with no repair" if verdict is Verdict.REFUTED else after)
    return Row([item.name, mentions, text], STYLES["refuted"])


def _erratum(standing: Standing, flaw: Outcome) -> list[str]:
    if repair := standing.repair(flaw):
        word = repair.word if repair.passed else f"NOT AS EXPECTED: {repair.word}"
        mended = f"Repair ({word}): {repair.statement}"
    else:
        mended = "No repair is given."
    users = listed(standing.paper.users_of(standing.item.name)) or "no other item"
    texts = [f"{flaw.id}: {flaw.statement}", f"{mended} Used by {users}."]
    return [" ".join(texts)] if flaw.severity == "misprint" else texts


def _headline(main: Sequence[Standing]) -> str:
    sound = [x for x in main if not (x.surprises or x.is_partial or x.is_asserted or x.flaws)]
    whole = sum(x.verdict is Verdict.PROVED for x in sound)
    caution = " Samples are not a proof." * any(x.verdict is Verdict.CHECKED for x in main)
    return f"Proved whole and as printed, by machine: {whole} of {len(main)}.{caution}"


def _main_results(items: Sequence[Standing], numbering: Numbering) -> Iterator[str]:
    if not (main := [x for x in items if x.item.main]):
        return
    paper, names = main[0].paper, {x.item.name for x in main}
    clauses = (
        f"{listed(own)} {'is' if len(own) == 1 else 'are'} {meaning}"
        for meaning, own in _by_meaning(main).items()
    )
    yield f"In {paper.authors or paper.title}, {'; '.join(clauses)}."
    below = [x for x in items if not x.item.main and names & {*paper.users_of(x.item.name)}]
    if below:
        counts = (f"{len(own)} {meaning}" for meaning, own in _by_meaning(below).items())
        yield f"The items that {'it uses' if len(main) == 1 else 'they use'}: {', '.join(counts)}."
    flaws = [(flaw, x.repair(flaw)) for x in main + below for flaw in x.flaws]
    flaws.sort(key=lambda pair: numbering[pair[0].id])
    if mended := [_mention(flaw, numbering) for flaw, repair in flaws if repair]:
        yield f"This takes {listed(mended)} as repaired."
    if unmended := [_mention(flaw, numbering) for flaw, repair in flaws if not repair]:
        yield f"No repair is given for {listed(unmended)}."


def _by_meaning(items: Iterable[Standing]) -> dict[str, list[str]]:
    """The names of the items that stand alike, from the strongest to the weakest."""
    groups: dict[str, list[str]] = {}
    for x in sorted(
        items, key=lambda x: (bool(x.surprises), [*MEANINGS].index(x.verdict), x.is_partial)
    ):
        meaning = MEANINGS[x.verdict].format(" in part" if x.is_partial else "")
        if x.is_asserted:
            meaning = f"asserted to be {meaning}"
        groups.setdefault("NOT AS EXPECTED" if x.surprises else meaning, []).append(x.item.name)
    return groups


def listed(names: Iterable[str]) -> str:
    """Names of one kind share it: "Lemmas 3, 4 and Theorem 5"."""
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


def _tallies(papers: Sequence[Paper], outcomes: Sequence[Outcome]) -> Iterator[Row]:
    groups: dict[tuple[str, bool], list[Outcome]] = {}
    for outcome in outcomes:
        prefix, slash, _ = outcome.id.partition("/")
        is_own = any(paper.item_of(outcome.id) for paper in papers)
        groups.setdefault((f"{prefix}/" if slash else "others", is_own), []).append(outcome)
    for (name, is_own), own in sorted(groups.items(), key=lambda pair: not pair[0][1]):
        text = tally(own) if is_own else f"beyond the paper{'s' * (len(papers) > 1)}, {tally(own)}"
        yield Row([name, text], "" if all(x.passed for x in own) else ALARM)
