"""The summary for a referee says what the outcomes show, and no more."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from symudrl import (
    Claim,
    Evidence,
    Flaw,
    InputError,
    Item,
    Paper,
    Scope,
    Shape,
    Verdict,
    check_claims,
    cross_check,
)
from symudrl.claims.collection import collect
from symudrl.claims.standing import standings
from symudrl.cli import proofs
from symudrl.display import blocks, referee
from symudrl.display.terminal import console
from symudrl.display.wording import theorems_of

SHAPE = Shape(4, 3, 3)


def piece(verdict, shape=None, **details):
    """Evidence as a prover gives it, whose shape may be in words alone."""
    scope = Scope(shape=shape if isinstance(shape, Shape) else None)
    details |= {"shape": str(shape)} if shape else {}
    return Evidence(Verdict(verdict), "found", details, scope=scope, issued=Verdict(verdict))


def outcome(id, *evidence, expect=None, severity=""):
    def run(expected):
        heading = f"p/{id}", f"Statement of {id}.", "every α", ""
        return Claim(*heading, expected, lambda: evidence, severity=severity).run()

    return run(Verdict(expect) if expect else run(Verdict.PROVED).verdict)


@pytest.fixture
def shown(capsys):
    def shown(papers, outcomes):
        blocks.print_blocks(console(), referee.overview(papers, outcomes))
        return capsys.readouterr().out

    return shown


def flat(text):
    return " ".join(text.split())


def checked(count):
    return piece("checked", instances=str(count))


def bounded(shape=SHAPE, **details):
    return piece("bounded", shape=shape, **details)


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        ([], "no claim"),
        ([[piece("proved")]], "proved every α"),
        ([[piece("proved")], [bounded(), cross_check(checked(9))]], f"bounded up to {SHAPE}"),
        ([[bounded()], [checked(60)], [checked(8)]], "checked 8 to 60 samples"),
        ([[checked(60)], [piece("checked")]], "checked samples"),
        ([[checked(60)], [piece("unchecked")]], "unchecked no finite check: every α"),
        ([[cross_check(piece("proved"))]], "checked samples"),
        (
            [[bounded()], [bounded(Shape(10, 2, 4))]],
            "bounded up to 4 states, 2 actions, N = 3",
        ),
        (
            [[bounded(Shape(states=6)), bounded(Shape(actions=2))]],
            "bounded up to 6 states, 2 actions",
        ),
        ([[bounded("n ≤ 8"), bounded("n ≤ 8")]], "bounded up to n ≤ 8"),
        ([[Evidence(Verdict.PROVED, "So I say.")]], "proved every α; asserted by its claim"),
        ([[bounded(), bounded("3 states")]], "bounded up to the shapes in its claims"),
        ([[bounded("n ≥ 1"), bounded("n ≥ 2")]], "bounded up to the shapes in its claims"),
        ([[piece("bounded")]], "bounded up to the shapes in its claims"),
        (
            [[piece("proved", on_paper="the induction")], [bounded()]],
            f"bounded in part up to {SHAPE}; a step on paper",
        ),
        ([[piece("proved")], [piece("refuted")]], "refutation 1 refuted, with no repair"),
    ],
)
def test_a_line_is_as_weak_as_its_weakest_part(shown, parts, line):
    outcomes = [outcome(f"lemma-1.{k}", *evidence) for k, evidence in enumerate(parts)]
    other = outcome("lemma-12", piece("undecided"))
    text = shown([Paper("p", "Title", ["Lemma 1", "Lemma 12"])], [*outcomes, other])
    assert f"Lemma 1 {line}" in map(flat, text.splitlines())


PAPER = Paper(
    "p",
    "Title",
    [
        "Lemma 1",
        Item("Lemma 2", uses=["Lemma 1"], only="its core"),
        Item("Theorem 3", uses=["Lemma 2"], main=True),
        "Remark 4",
    ],
    beyond=["theorem-3.extra"],
)
OUTCOMES = [
    outcome("remark-4", piece("refuted"), severity="error"),
    outcome("lemma-2", piece("proved")),
    outcome("lemma-1", piece("refuted"), severity="misprint"),
    outcome("lemma-1:repaired", checked(60)),
    outcome("theorem-3.extra", checked(5)),
    outcome("forgotten", checked(7)),
]


def test_errors_come_before_misprints_with_repairs_and_users(shown):
    text = flat(shown([PAPER], [*OUTCOMES, outcome("theorem-3", bounded())]))
    expected = [
        "Lemma 1 misprint 2 once repaired, checked: 60 samples",
        "Lemma 2 proved in part its core",
        f"Theorem 3 bounded up to {SHAPE}",
        "Remark 4 error 1 refuted, with no repair",
        "p/forgotten checked 7 samples",
        "1. Error, p/remark-4: Statement of remark-4. No repair is given. "
        "The flaw reaches no other item.",
        "Repair (checked): Statement of lemma-1:repaired. The flaw reaches Lemma 2 and Theorem 3.",
        "p/ 6 claims: 1 proved, 1 bounded, 2 checked, 2 refuted",
        "p/ beyond the paper, 1 claim: 1 checked",
    ]
    places = [text.index(x) for x in expected]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("evidence", "expect", "whole", "meaning"),
    [
        (piece("proved"), None, 1, None),
        (piece("proved", on_paper="a limit"), None, 0, "proved in part."),
        (Evidence(Verdict.PROVED, "So I say."), None, 0, "asserted to be proved."),
        (bounded(), None, 0, "proved for small tasks."),
        (checked(3), None, 0, "checked on samples."),
        (piece("refuted"), None, 0, "refuted."),
        (piece("proved"), "checked", 0, "NOT AS EXPECTED."),
    ],
)
def test_the_paragraph_follows_the_verdicts(shown, evidence, expect, whole, meaning):
    text = flat(shown([PAPER], [*OUTCOMES, outcome("theorem-3", evidence, expect=expect)]))
    rest = f"Theorem 3 is {meaning}" if meaning else "Legend"
    assert f"Title: {whole} of 1 main result {'is' if whole else 'are'} proved. {rest}" in text


def in_lean(plain, *theorems, is_checked):
    """The outcome of a claim with these theorems, from a run with Lean or without."""
    named = replace(plain, lean=theorems)
    if not is_checked:
        return named
    return replace(named, verdict=Verdict.PROVED, expected=Verdict.PROVED, is_proved_in_lean=True)


FORMAL = Paper(
    "p",
    "Title",
    [
        Item("Theorem 1", main=True, only="one step"),
        Item("Theorem 2", uses=["Theorem 1"], main=True),
        Item("Theorem 3", uses=["Theorem 2"], main=True, proviso="γ > 0"),
    ],
    flaws=[
        Flaw("theorem-1.step", used_by=["Theorem 1.2"], in_proof=True),
        Flaw("theorem-2", used_by=[], gist="It fails at n = 0."),
    ],
)


def formal(is_checked):
    stepwise = piece("checked", instances="9", on_paper="the limit")
    return [
        in_lean(outcome("theorem-1.1", stepwise), "theorem_1_1", is_checked=is_checked),
        in_lean(outcome("theorem-1.2", checked(9)), "theorem_1_2", is_checked=is_checked),
        outcome("theorem-1.step", piece("refuted"), severity="misprint"),
        outcome("theorem-1.step:repaired", checked(9)),
        outcome("theorem-2", piece("refuted"), severity="error"),
        in_lean(outcome("theorem-2:repaired", checked(9)), "theorem_2", is_checked=is_checked),
        in_lean(outcome("theorem-3", checked(9)), "theorem_3", is_checked=is_checked),
    ]


def test_what_lean_checked_is_proved_whole(shown):
    text = flat(shown([FORMAL], formal(is_checked=True)))
    assert "3 of 3 main results are proved whole in Lean, 1 with a repair, 1 more with a" in text
    assert "Theorem 1 misprint 2 in its proof; proved in Lean: theorem_1_{1,2} Theorem 2" in text
    assert "Theorem 2 error 1 once repaired, proved in Lean: theorem_2" in text
    assert "Theorem 3 proved in Lean: theorem_3; tacit: γ > 0" in text
    assert "in part" not in text and "not run" not in text


def test_without_lean_its_theorems_are_marked_as_not_run_and_nothing_is_called_proved(shown):
    text = flat(shown([FORMAL], formal(is_checked=False)))
    assert "3 of 3 main results name whole proofs in Lean, 1 with a repair" in text
    assert "did not recheck those; proofs-check --lean does." in text
    assert "Without Lean: 2 checked on samples, 1 checked in part on samples." in text
    assert "checked in part: 9 samples; one step; Lean not run Theorem 2" in text
    assert "theorem_1_" not in text and "+2" not in text
    assert "proved" not in text


@pytest.mark.parametrize("is_checked", [False, True])
@pytest.mark.parametrize(
    ("point", "meaning"),
    [
        (outcome("theorem-1.3", checked(9)), "checked in part on samples"),
        (outcome("theorem-1.3", piece("proved")), "checked in part on samples"),
        (replace(outcome("theorem-1.3", piece("refuted")), lean=("a",)), "refuted"),
        (replace(outcome("theorem-1.3", checked(9), expect="proved"), lean=("a",)), "NOT AS"),
        (outcome("theorem-1.step.b", checked(9), expect="proved"), "NOT AS"),
    ],
)
def test_a_point_that_lean_lacks_keeps_its_item_out_of_the_count(shown, is_checked, point, meaning):
    text = flat(shown([FORMAL], [*formal(is_checked), point]))
    assert "Title: 2 of 3 main results" in text and f"Theorem 1 is {meaning}" in text


def test_a_flaw_blames_only_those_that_use_it_and_has_its_gist_first(shown):
    text = flat(shown([FORMAL], formal(is_checked=True)))
    assert "theorem-2:repaired. The flaw reaches no other item." in text
    assert "theorem-1.step:repaired. The flaw reaches Theorem 1.2." in text
    assert "list all 2 error 1 It fails at n = 0. Legend" in text


def test_a_sequel_is_listed_only_if_its_claims_ran(shown):
    sequel = Paper("q", "Ours", [Item("A flow lemma", id="flow")])
    paper, lemma = Paper("p", "Title", ["Lemma 1"], sequel=sequel), outcome("lemma-1", checked(3))
    ours = [replace(lemma, id="q/flow"), replace(lemma, id="q/unforeseen")]
    assert "Ours" not in shown([paper], [lemma])
    assert flat(shown([paper], [lemma, *ours])).startswith(
        "Ours A flow lemma checked 3 samples q/unforeseen checked 3 samples Legend"
    )


def test_in_a_long_outline_only_routine_items_that_stand_alike_share_a_line(shown):
    odd = {
        10: outcome("lemma-10", piece("proved")),
        20: outcome("lemma-20", checked(1), expect="proved"),
    }
    odd |= {k: outcome(f"lemma-{k}", Evidence(Verdict.PROVED, "So I say.")) for k in (11, 12)}
    outcomes = [odd.get(k) or outcome(f"lemma-{k}", checked(k)) for k in range(1, 40)]
    text = flat(shown([Paper("p", "Title", [f"Lemma {k}" for k in range(1, 41)])], outcomes))
    assert "Lemma 40 no claim Lemma 10 proved every α 2 others proved Lemmas 11 and 12;" in text
    assert "asserted by their claims 35 others checked Lemmas 1, 2, 3," in text
    assert "!!Lemma 20 UNEXPECTED" in text and "19, 21" in text and "39: 1 to 39 samples" in text


@pytest.mark.parametrize(
    ("item", "text"),
    [
        ("lemma-1", "lemma_1_{1,2} +2"),
        ("lemma-3", "lemma_12, lemma_1_{1,2} +1"),
        ("remark-4", "helper, lemma_12, lemma_1_{1,2}"),
    ],
)
def test_an_item_names_its_own_theorems_and_counts_the_others(item, text):
    assert theorems_of(item, ["lemma_1_2", "helper", "lemma_12", "lemma_1_1"]) == text


def test_a_number_that_is_missing_or_differs_is_not_called_as_printed(shown):
    number = piece("refuted", quantity="J", paper="1/2", computed="1/3")
    numbers = {"A": ["table-1", "J"], "B": ["table-1", "V"], "C": ["table-2", "J"]}
    paper = Paper("p", "Title", ["Table 1"], numbers=numbers)
    lines = shown([paper], [outcome("table-1", number, severity="misprint")]).splitlines()
    assert [flat(x) for x in lines[1:4]] == [
        "A J = 1/3 not as printed; see the errata",
        "!!B V = NOT COMPUTED NOT AS EXPECTED",
        "!!C J = NOT COMPUTED NOT AS EXPECTED",
    ]


FILE = r"""
from symudrl import *
paper = Paper("p", "[red]T_1 & $x$ \x1b[0m", [Item("Lemma|1", id="a", main=True), "Lemma 2"])
claim("p/a", "First.", scope="50% <b>", expect="proved")(lambda: prove(Quantity.of(1) > 0))
claim("p/lemma-2", "Second.", scope="s", expect="proved")(lambda: 1 / 0)
claim("p/x", r"\input{y}", scope="s", expect="refuted")(lambda: prove(Quantity.of(1) > 2))
"""


@pytest.fixture
def run(tmp_path, capsys):
    def run(*options):
        (tmp_path / "paper.py").write_text(FILE)
        status = check_claims("proofs_check", [str(tmp_path / "paper.py"), *map(str, options)])
        return status, capsys.readouterr().out

    return run


def test_a_surprise_is_first_last_and_in_detail(run):
    status, text = run()
    lines = text.splitlines()
    assert status == 1
    assert lines[0] == "!! NOT AS EXPECTED: p/lemma-2 failed with an error; expected proved."
    assert lines[-1].endswith("Not as expected: p/lemma-2.")
    assert "!!Lemma 2 UNEXPECTED" in flat(text) and "ZeroDivisionError" in text
    assert "[red]T_1" in text and "\x1b" not in text and "First." not in text


NUMBERS = """
import sys
from symudrl import *
paper = Paper("p", "T", ["Lemma 1", "Table 2"], numbers={"Here": ["table-2", "x"]})

@claim("p/lemma-1", "First.", scope="s", expect="proved")
def lemma():
    print("The lemma runs.", file=sys.__stdout__, flush=True)
    return prove(Quantity.of(1) > 0)

claim("p/table-2", "Second.", scope="s", expect="reproduced")(lambda: printed("x", "1/2", "2/4"))
"""


def test_the_numbers_come_before_other_claims_run_whatever_the_jobs(tmp_path):
    (path := tmp_path / "paper.py").write_text(NUMBERS)
    command = [sys.executable, "-m", "proofs_check", path, "--jobs"]
    one, two = (subprocess.check_output([*command, k], text=True) for k in "12")
    assert one == two and one.count("x = 1/2") == 1
    assert one.index("x = 1/2") < one.index("The lemma runs.") < one.index("Lemma 1")


def test_detail_on_request_and_documents_open_with_the_summary(run, tmp_path):
    page = tmp_path / "page.md"
    assert run("--verbose", "--markdown", page)[1].startswith("p/a  proved\n  First.")
    assert page.read_text().startswith("# Summary\n\n**NOT AS EXPECTED: p/lemma-2")
    assert r"| Lemma\|1 | proved | 50% \<b\> |" in page.read_text()
    assert run("p/a", "--markdown", page)[1].startswith("p/a  proved")
    assert page.read_text().startswith("# Claims")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_summary_compiles(run, tmp_path):
    run("--latex", tmp_path / "page.tex")
    source = (tmp_path / "page.tex").read_text(encoding="ascii")
    assert source.index("NOT AS EXPECTED") < source.index("{Claims}") and r"\input" not in source
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("targets", "prefixes"),
    [
        ([], ["eudrl", "rewards"]),
        (["EUDRL/"], ["eudrl"]),
        (["rewards", "derived"], ["rewards"]),
        (["derived"], []),
        (["eudrl/lemma-6"], []),
        (["eudrl", "rewards/theorem-1"], []),
    ],
)
def test_only_whole_papers_are_summarised(targets, prefixes):
    assert [paper.prefix for paper in collect("proofs_check", targets).papers] == prefixes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("p/", "T", []), "precedes the slash"),
        (("p", "T", "Lemma 1"), "a list of items"),
        (("p", "T", [3]), "expected text, not 3"),
        (("p", "T", ["Lemma 1", "lemma 1"]), "two items are 'lemma-1'"),
        (("p", "T", ["Lemma 1", Item("A", uses="Lema 1")]), "did you mean 'Lemma 1'"),
    ],
)
def test_bad_outlines(arguments, message):
    with pytest.raises(InputError, match=message):
        Paper(*arguments)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"flaws": ["lemma-1"]}, "a list of Flaw"),
        ({"flaws": [Flaw("lemma-1", used_by="Lemma 12")]}, "item 'Lemma 12'"),
        ({"sequel": "q"}, "a sequel is a Paper"),
    ],
)
def test_bad_flaws_and_sequels(fields, message):
    with pytest.raises(InputError, match=message):
        Paper("p", "T", ["Lemma 1"], **fields)


@pytest.mark.parametrize("with_lean", [False, True])
def test_the_outlines_match_the_ledger_and_fit_the_page(shown, with_lean):
    claims, papers = collect("proofs_check", [])
    labels = {x for paper in papers for _, *own in paper.numbers.values() for x in own}
    numbers = [piece("reproduced", quantity=x, computed="17/19, 0, 2/19") for x in labels]
    details = {"shape": SHAPE, "instances": "60"}
    outcomes = [x.outcome(x.expected, (piece(x.expected, **details), *numbers), "") for x in claims]
    for paper in papers:
        found = standings(paper, outcomes)
        assert [x.item for x in found if x.parts] == list(paper.items)
        assert all(flaw.severity and x.repair(flaw) for x in found for flaw in x.flaws)
        assert {f"{paper.prefix}/{x}" for x in paper.beyond} <= {x.id for x in claims}
        refuted = [flaw.id for x in found for flaw in x.flaws]
        assert sorted(f"{paper.prefix}/{x.id}" for x in paper.flaws) == sorted(refuted)
    ours = standings(papers[0].sequel, outcomes)
    assert [x.item for x in ours if x.parts] == list(papers[0].sequel.items)
    if with_lean:
        outcomes = [in_lean(x, *x.lean, is_checked=bool(x.lean)) for x in outcomes]
    lines = shown(papers, outcomes).splitlines()
    assert len(lines) < 200 and max(map(len, lines)) <= 100
    opening = flat(" ".join(lines[:10]))
    said = "are proved whole" if with_lean else "name whole proofs"
    assert f"13 of 13 main results {said} in Lean" in opening and opening.endswith("is unchecked.")
    assert lines.index("", lines.index("Legend")) <= 40


def test_only_many_claims_of_the_ledger_use_several_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    cases = ([], 174), (["eudrl/lemma-22"], 2), (["mine.py"], 174)
    assert [proofs._default_jobs(*case) for case in cases] == [2, 1, 1]
