"""The examples of the manual of each release, in tests/stored, still run."""

import pytest
from manuals import ROOT, examples, run_page

STORED = ROOT / "tests/stored"
# Those of commit 2fdb2f3 are in manual, and those of a later one in a folder of its name.
PAGES = sorted(page.relative_to(STORED).as_posix() for page in STORED.glob("**/manual/*.md"))
# The outputs that differ, as they were and as they are. CHANGELOG.md explains each.
DIFFERENCES = {
    # A label is the object that was given, and no longer text.
    "manual/importing.md": [("('-1', '0', '1', '2', '4')", "(-1, 0, 1, 2, 4)")],
    "manual/recursion.md": [("[('2', '0'), ('2', '1'), ('2', '2')]", "[(2, 0), (2, 1), (2, 2)]")],
    # The flow bound is shown, and narrows what is undecided.
    "manual/bounds.md": [
        ("Corollary 27 applies", "The flow bound liminf >= 0.8364\nCorollary 27 applies")
    ],
    # Lean proves this claim, and a run without Lean only samples it.
    "4104221/manual/claims.md": [
        ("eudrl/lemma-22:repaired  bounded", "eudrl/lemma-22:repaired  checked"),
        ("2 claims: 1 bounded, 1 refuted", "2 claims: 1 checked, 1 refuted"),
    ],
    # At a prompt, samples are followed by what to try for a proof.
    **{
        f"{release}manual/{page}.md": [(ending, f"{ending} For a proof, try ...")]
        for release in ("", "4104221/")
        for page, ending in [("proving", "more missed the premises."), ("sweeps", "100 relations.")]
    },
    # Every shape is worded alike.
    "4104221/manual/supports.md": [("2 actions and N = 2", "2 actions, N = 2")],
    # A skew contraction proves what was undecided.
    "manual/long-run.md": [
        ("[0.0000, 0.7169]", "[0.7168, 0.7169]"),
        (
            "Traceback (most recent call last):\nsymudrl.errors.Undecided: convergence is not "
            "proved: where floats settle, the step has an eigenvalue\nof size 1. The liminf and "
            "the limsup of J_n lie in [0.000006, 0.716850]",
            "[0.7168499999999999, 0.7168500000000001]",
        ),
    ],
}


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.slow
def test_released_examples(name, tmp_path, monkeypatch):
    page = STORED / name
    text = page.read_text(encoding="utf-8")
    for then, today in DIFFERENCES.get(name, []):
        assert text.count(then) == 1
        text = text.replace(then, today)
    current = ROOT / ("." if page.stem in ("README", "CONTRIBUTING") else "docs") / page.name
    held = examples(current.read_text(encoding="utf-8")) if current.exists() else []
    released = examples(text)
    assert released
    if held[: len(released)] == released:
        pytest.skip("today's page begins with the same examples, and test_docs.py runs them")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run_page(text, page.name)
