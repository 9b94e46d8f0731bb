"""The summary for a referee: each item of a paper in order, with its verdict and its errata."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rich.console import Console

from symudrl.claims.ledger import SEVERITIES, ClaimOutcome
from symudrl.claims.outline import Paper
from symudrl.claims.standing import Standing, standings
from symudrl.display.blocks import (
    ALARM,
    Block,
    Entry,
    Heading,
    Line,
    Listing,
    Paragraph,
    print_blocks,
)
from symudrl.display.outcomes import STYLES, show, tally
from symudrl.display.wording import headline, listed, theorems_of
from symudrl.provers.evidence import Verdict

NOT_RUN, MORE = "Lean not run", "+2"
LEGEND = {
    "reproduced": "as computed",
    "proved": "for all values in its scope",
    "bounded": "proved for small tasks",
    "checked": "exact on samples, which is no proof",
    "unchecked": "no finite check",
    "asserted": "its claim, and not a prover, gave the verdict",
    "in part": "less than the item says",
    NOT_RUN: "the verdict is without its theorems in Lean, which proofs-check ID names",
    MORE: "two more in Lean",
    "tacit": "a premise that a formula needs",
    "error": "a statement or a step has to change",
    "misprint": "the paper's own argument has it right",
    "loose premise": "the proof assumes more, and that holds where it is used",
}
# In a longer outline, the routine items that stand alike share a line, after the others.
MOST_UNGROUPED = 30

# The number that each known refutation has in the summary, by its claim's id.
Numbering = Mapping[str, int]


def overview(papers: Sequence[Paper], outcomes: Sequence[ClaimOutcome]) -> list[Block]:
    return [*opening(papers, outcomes), *assessment(papers, outcomes)]


def show_opening(out: Console, papers: Sequence[Paper], outcomes: Sequence[ClaimOutcome]) -> None:
    if blocks := opening(papers, outcomes):
        print_blocks(out, blocks)
        out.print()


def show_assessment(
    out: Console, papers: Sequence[Paper], outcomes: Sequence[ClaimOutcome]
) -> None:
    print_blocks(out, assessment(papers, outcomes))
    if surprises := [outcome for outcome in outcomes if not outcome.passed]:
        out.print("\nNot as expected", style=ALARM)
        for outcome in surprises:
            show(out, outcome)


def opening(papers: Sequence[Paper], outcomes: Sequence[ClaimOutcome]) -> list[Block]:
    """List the exact numbers. They need only the outcomes of `Paper.opening_claims`."""
    rows = [row for paper in papers for row in _numbers(paper, outcomes)]
    return _table("Exact numbers, as computed", ["Where", "Computed", "Paper"], rows)


def assessment(papers: Sequence[Paper], outcomes: Sequence[ClaimOutcome]) -> list[Block]:
    """Assess the papers. All their claims must be among the outcomes, or items look too strong."""
    by_paper = {paper: standings(paper, outcomes) for paper in papers}
    sequels = {x.sequel: standings(x.sequel, outcomes) for x in papers if x.sequel}
    sequels = {sequel: items for sequel, items in sequels.items() if any(x.parts for x in items)}
    everything = [item for items in (by_paper | sequels).values() for item in items]
    flaws = [(item, flaw) for item in everything for flaw in item.flaws]
    errata = sorted(flaws, key=lambda pair: [*SEVERITIES, ""].index(pair[1].severity))
    numbering = {flaw.id: k for k, (_, flaw) in enumerate(errata, 1)}

    blocks: list[Block] = [
        Paragraph(f"NOT AS EXPECTED: {_surprise(x)}.", is_alarm=True)
        for x in outcomes
        if not x.passed
    ]
    mains = [[x for x in items if x.item.main] for items in by_paper.values()]
    if headlines := [Paragraph(headline(main)) for main in mains if main]:
        blocks += [Heading("How far the main results are verified"), *headlines]
    blocks += _corrections(flaws, numbering)
    for sequel, items in sequels.items():
        blocks += _items(sequel, items, numbering)
    blocks += _legend(everything)
    for paper, items in by_paper.items():
        blocks += _items(paper, items, numbering)
    if flaws:
        blocks.append(Heading("Errata: all that is known to be false as printed"))
        blocks += [Entry(numbering[flaw.id], _erratum(item, flaw)) for item, flaw in errata]
    heading = "Tally of claims; proofs-check ID shows a claim's scope and evidence"
    return blocks + _table(heading, ["Claims", "Verdicts"], [*_tallies(papers, outcomes)])


def _table(heading: str, header: Sequence[str], rows: Sequence[Line]) -> list[Block]:
    return [Heading(heading), Listing(header, rows)] if rows else []


def _surprise(outcome: ClaimOutcome) -> str:
    happened = "failed with an error" if outcome.verdict is None else f"is {outcome.verdict}"
    return f"{outcome.id} {happened}; expected {outcome.expected}"


def _corrections(
    flaws: Sequence[tuple[Standing, ClaimOutcome]], numbering: Numbering
) -> list[Block]:
    rows = [
        Line([_mention(flaw, numbering), noted.gist], STYLES["refuted"])
        for item, flaw in flaws
        if (noted := item.paper.flaw_of(flaw.id)) and noted.gist
    ]
    heading = f"Corrections that matter; the errata below list all {len(flaws)}"
    return _table(heading, ["Flaw", "Correction"], rows)


def _legend(items: Sequence[Standing]) -> list[Block]:
    """Explain the words that this summary uses."""
    words = {str(x.verdict) for x in items} | {flaw.severity for x in items for flaw in x.flaws}
    words |= {"in part" for x in items if x.is_partial}
    words |= {"asserted" for x in items if x.is_asserted}
    words |= {"tacit" for x in items if x.item.proviso}
    words |= {MORE for x in items if x.theorems(is_checked=True)}
    words |= {NOT_RUN for x in items if x.theorems(is_checked=False)}
    entries = [f"{word}: {meaning}" for word, meaning in LEGEND.items() if word in words]
    return [Heading("Legend"), Paragraph(" · ".join(entries))] if entries else []


def _mention(flaw: ClaimOutcome, numbering: Numbering) -> str:
    return f"{flaw.severity or 'refutation'} {numbering[flaw.id]}"


def _numbers(paper: Paper, outcomes: Sequence[ClaimOutcome]) -> Iterator[Line]:
    by_id = {outcome.id: outcome for outcome in outcomes}
    for caption, (name, *labels) in paper.numbers.items():
        outcome = by_id.get(f"{paper.prefix}/{name}")
        pieces = [x for x in (outcome.evidence if outcome else ()) if "computed" in x.details]
        computed = {x.details.get("quantity"): x.details["computed"] for x in pieces}
        differing = {x.details.get("quantity") for x in pieces if x.verdict is Verdict.REFUTED}
        shown = "; ".join(f"{x} = {computed.get(x, 'NOT COMPUTED')}" for x in labels)
        if not (outcome and outcome.passed and computed.keys() >= {*labels}):
            yield Line([caption, shown, "NOT AS EXPECTED"], ALARM)
        elif differing & {*labels}:
            yield Line([caption, shown, "not as printed; see the errata"], STYLES["refuted"])
        else:
            yield Line([caption, shown, "as printed"])


def _items(paper: Paper, items: Sequence[Standing], numbering: Numbering) -> list[Block]:
    blocks: list[Block] = [Heading(", ".join(filter(None, [paper.authors, paper.title])))]
    if main := [x.item.name for x in items if x.item.main]:
        blocks.append(Paragraph(f"Main: {listed(main)}."))
    groups: dict[tuple[Verdict, bool, bool], list[Standing]] = {}
    rows = []
    for x in items:
        if len(items) > MOST_UNGROUPED and x.verdict is not None and _is_routine(x):
            groups.setdefault((x.verdict, x.is_partial, x.is_asserted), []).append(x)
        else:
            rows.append(_item_row(x, numbering))
    for key in sorted(groups, key=lambda key: ([*Verdict].index(key[0]), key[1:])):
        first, *others = groups[key]
        rows.append(_shared_line(groups[key]) if others else _item_row(first, numbering))
    return [*blocks, Listing(["Item", "Verdict", "Reach"], rows)]


def _is_routine(x: Standing) -> bool:
    is_marked = x.item.main or x.item.proviso or any(part.lean for part in x.parts)
    return not (is_marked or x.flaws or x.surprises)


def _shared_line(alike: Sequence[Standing]) -> Line:
    """Give several items one line, with the reach of the weakest. Proofs have no common scope."""
    merged = replace(alike[0], parts=tuple(part for x in alike for part in x.parts))
    text = listed(x.item.name for x in alike)
    if merged.verdict in (Verdict.BOUNDED, Verdict.CHECKED):
        text = f"{text}: {merged.reach}"
    if merged.is_asserted:
        text = f"{text}; asserted by their claims"
    return Line([f"{len(alike)} others", _word(alike[0]), text], _style(merged))


def _word(standing: Standing) -> str:
    return f"{standing.verdict} in part" if standing.is_partial else str(standing.verdict)


def _style(standing: Standing) -> str:
    return STYLES.get(str(standing.verdict), "yellow")


def _item_row(standing: Standing, numbering: Numbering) -> Line:
    """Give an item's name, verdict and reach. A flawed item has its errata as its verdict."""
    item, verdict = standing.item, standing.verdict
    if standing.surprises:
        return Line([item.name, "UNEXPECTED", ". ".join(map(_surprise, standing.surprises))], ALARM)
    if verdict is None:
        return Line([item.name, "no claim", ""], "yellow")
    word, reach = _word(standing), "; ".join(filter(None, _reach(standing)))
    if not standing.flaws:
        return Line([item.name, word, reach], _style(standing))
    if verdict is Verdict.REFUTED:
        text = "refuted, with no repair"
    elif verdict is Verdict.UNCHECKED and not standing.needs_repair:
        text = "the statement is unchecked"
    else:
        text = f"{word} {reach}" if reach.startswith("in Lean") else f"{word}: {reach}"
        text = f"once repaired, {text}" if standing.needs_repair else text
    place = item.flaw_in or ("" if standing.needs_repair else "its proof")
    mentions = _mention(standing.flaws[0], numbering)
    if len(standing.flaws) > 1:
        mentions = f"errata {', '.join(map(str, sorted(numbering[x.id] for x in standing.flaws)))}"
    return Line([item.name, mentions, f"in {place}; {text}" if place else text], STYLES["refuted"])


def _reach(standing: Standing) -> Iterator[str]:
    """Yield phrases that say how far an item's verdict goes, and what Lean has to do with it."""
    item = standing.item
    checked = theorems_of(item.id, standing.theorems(is_checked=True))
    not_run = standing.theorems(is_checked=False)
    if standing.is_proved_in_lean:
        yield f"in Lean: {checked}"
    else:
        # The scope of a proved part would read as the item's.
        scope_would_overstate = item.only or (not_run and standing.is_partial)
        if not (scope_would_overstate and standing.verdict is Verdict.PROVED):
            yield standing.reach
        if standing.is_partial:
            yield item.only or "a step on paper"
        if standing.is_asserted:
            yield "asserted by its claim"
        if checked:
            yield f"and in Lean: {checked}"
    if not_run:
        yield NOT_RUN
    if item.proviso:
        yield f"tacit: {item.proviso}"


def _erratum(standing: Standing, flaw: ClaimOutcome) -> str:
    if repair := standing.repair(flaw):
        word = repair.word if repair.passed else f"NOT AS EXPECTED: {repair.word}"
        mended = f"Repair ({word}): {repair.statement}"
    else:
        mended = "No repair is given."
    users = listed(standing.paper.users_of_flaw(flaw.id)) or "no other item"
    kind = (flaw.severity or "refuted").capitalize()
    return f"{kind}, {flaw.id}: {flaw.statement} {mended} The flaw reaches {users}."


def _tallies(papers: Sequence[Paper], outcomes: Sequence[ClaimOutcome]) -> Iterator[Line]:
    groups: dict[tuple[str, bool], list[ClaimOutcome]] = {}
    for outcome in outcomes:
        prefix, slash, _ = outcome.id.partition("/")
        is_in_a_paper = any(paper.item_of(outcome.id) for paper in papers)
        groups.setdefault((f"{prefix}/" if slash else "others", is_in_a_paper), []).append(outcome)
    beyond = "beyond the papers" if len(papers) > 1 else "beyond the paper"
    for (name, is_in_a_paper), group in sorted(groups.items(), key=lambda pair: not pair[0][1]):
        text = tally(group) if is_in_a_paper else f"{beyond}, {tally(group)}"
        yield Line([name, text], "" if all(x.passed for x in group) else ALARM)
