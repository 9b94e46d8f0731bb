"""The claim runner: verdicts follow from evidence, and failures show."""

import json
import textwrap

import pytest

from symudrl import Recursion, Verdict, check_claims, load, printed, unchecked
from symudrl.queries import recheck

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
    monkeypatch.setattr("symudrl.udrl.enumerator.Enumerator.objective", lambda self, n: self.one)
    with pytest.raises(recheck.Disagreement):
        printed("J", "1/2", Recursion(load("boundary-a")).objective(2), alpha=0)
