"""The claim runner: verdicts follow from evidence, and failures show."""

import json
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pytest

from symudrl import Recursion, Verdict, check_claims, load, printed, unchecked
from symudrl.evaluation import recheck

HEADER = """
from symudrl import *
J = Recursion(load("boundary-a")).objective(2)
"""


@pytest.fixture
def check(tmp_path, capsys):
    def check(body, *options):
        (tmp_path / "paper.py").write_text(HEADER + textwrap.dedent(body))
        status = check_claims("proofs_check", [str(tmp_path / "paper.py"), *options])
        out, err = capsys.readouterr()
        return status, json.loads(out)["claims"] if "--json" in options else out + err

    return check


def claim_text(body, expect, name="mine"):
    return f'@claim("{name}", "s", scope="t", expect="{expect}")\ndef _():\n    {body}\n'


@pytest.mark.parametrize(
    ("body", "expect", "verdict", "status"),
    [
        ('return printed("J", "9/19", J, "limit")', "reproduced", "reproduced", 0),
        ('return printed("J", "7/16", J, "limit")', "reproduced", "refuted", 1),
        ('return printed("J", "9/19", J, alpha=0)', "refuted", "refuted", 0),
        ('return printed("J", "7/16", J, alpha=0)', "refuted", "reproduced", 1),
        (
            'return [printed("J", "7/16", J, alpha=0), unchecked("why")]',
            "reproduced",
            "unchecked",
            1,
        ),
        ('raise TooLarge("out of budget")', "proved", "undecided", 3),
        ("yield prove(J > 0); return prove(J > 2)", "proved", "refuted", 1),
        ("return []", "proved", "error", 1),
        ("return True", "proved", "error", 1),
        ("raise SystemExit(0)", "proved", "error", 1),
    ],
)
def test_verdicts_and_exit_status(check, body, expect, verdict, status):
    found, (claim,) = check(claim_text(body, expect), "--json")
    assert (found, claim["verdict"]) == (status, verdict)


def test_a_claim_that_raises_does_not_stop_the_others(check):
    body = claim_text("1/0", "proved", "first") + claim_text('return unchecked("x")', "unchecked")
    status, (first, second) = check(body, "--json")
    assert (status, second["verdict"]) == (1, "unchecked")
    assert "ZeroDivisionError" in first["traceback"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "holds no claim"),
        ("oops", "line 4: NameError"),
        (claim_text("pass", "true"), "unknown verdict 'true'"),
        (claim_text("pass", "proved") * 2, "two claims have the id 'mine'"),
    ],
)
def test_bad_files_of_claims(check, body, message):
    status, text = check(body)
    assert status == 2
    assert message in text


def test_prefixes(capsys):
    assert check_claims("proofs_check", ["eudrl/example-1.c", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["claims"]
    assert [(x["id"], x["verdict"]) for x in found] == [
        ("eudrl/example-1.c", "refuted"),
        ("eudrl/example-1.c:repaired", "reproduced"),
    ]
    assert check_claims("proofs_check", ["eudrl/exampel"]) == 2


def test_neither_verdicts_nor_evidence_read_as_true_or_false():
    for value in Verdict.UNDECIDED, unchecked("why"):
        with pytest.raises(TypeError):
            bool(value)


def test_a_refutation_needs_both_implementations(monkeypatch):
    monkeypatch.setattr("symudrl.reference.recursion.Reference.objective", lambda self, n: self.one)
    with pytest.raises(recheck.Disagreement):
        printed("J", "1/2", Recursion(load("boundary-a")).objective(2), alpha=0)


ODD = r"""
@claim("mine/[red]", "a_b% <b>&amp; | `x` $\\input{y} \x1b[0m μ̄ ≥ 1", scope="=1+1", expect="proved")
def odd():
    print("noise")
    return prove(J >= "1/2")
"""


def test_reports_keep_text_as_text(check, tmp_path):
    files = {name: tmp_path / name for name in ("junit", "markdown", "latex")}
    options = [str(x) for name, path in files.items() for x in (f"--{name}", path)]
    status, shown = check(ODD, *options, "--witnesses", str(tmp_path / "found"))
    assert status == 1
    assert "mine/[red]" in shown and "\x1b" not in shown
    (case,) = ElementTree.parse(files["junit"]).iter("testcase")
    assert "<b>&amp;" in case.find("failure").text
    assert r"a_b% \<b\>\&amp; \| \`x\` \$\\input{y}" in files["markdown"].read_text()
    latex = files["latex"].read_text(encoding="ascii")
    assert r"a\_b\%" in latex and r"\input" not in latex
    assert load(tmp_path / "found" / "mine-red.toml") == load("boundary-a")


@pytest.mark.slow
def test_processes_give_the_same_output_and_survive_a_crash(check):
    body = ODD + claim_text(
        "return search(lambda i: i.run.objective(1) >= i.run.objective(2))", "refuted"
    )
    assert check(body, "--json", "--jobs", "2") == check(body, "--json")
    crash = claim_text("import os; os._exit(1)", "proved", "crash")
    status, claims = check(crash + body, "--json", "--jobs", "2")
    assert (status, [x["verdict"] for x in claims]) == (1, ["error", "refuted", "refuted"])


def test_claims_run_under_pytest(tmp_path):
    (tmp_path / "paper.py").write_text(
        HEADER
        + claim_text("return prove(J > 0)", "proved", "first")
        + claim_text("return prove(J > 1)", "proved")
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "paper.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 failed, 1 passed" in done.stdout
    assert "refuted, but expected proved" in done.stdout


def test_rounded_decimals():
    objective = Recursion(load("cycle")).objective(20)
    verdicts = [
        printed("J", x, objective, "enclose", alpha=0.1).verdict
        for x in ("0.7147", "0.71473", "0.7146")
    ]
    assert verdicts == [Verdict.REPRODUCED, Verdict.REPRODUCED, Verdict.REFUTED]
