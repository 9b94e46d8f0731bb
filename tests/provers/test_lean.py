"""`proofs-check --lean` raises a claim only if Lean has checked a whole proof of its statement."""

import json
import os
import re
import sys

import psutil
import pytest
from lean_checks import skip_without_lean, write_files

from proofs_check.support.lean import PROJECT
from symudrl import InputError, LeanProof, check_claims, claim, claims_of
from symudrl.provers.lean import toolchain

PIN = (PROJECT / "lean-toolchain").read_text()
VERSION = PIN.strip().rpartition(":v")[2]
STATEMENTS = """
namespace Tiny.Statements
def sound : Prop := ∀ n : Nat, n + 0 = n
def admitted : Prop := 1 = 2
def assumed : Prop := 1 = 2
def compiled : Prop := 2 + 2 = 4
def retyped : Prop := 1 = 2
def missing : Prop := True
"""
PROOFS = """import Tiny.Statements
def Tiny.Statements.smuggled : Prop := True
namespace Tiny.Proofs
theorem sound : Statements.sound := fun _ => rfl
theorem hidden : 1 = 2 := sorry
theorem admitted : Statements.admitted := hidden
axiom given : 1 = 2
theorem assumed : Statements.assumed := given
theorem compiled : Statements.compiled := show 2 + 2 = 4 by native_decide
theorem retyped : Statements.sound := sound
theorem smuggled : Statements.smuggled := trivial
#eval IO.println "'Tiny.Proofs.admitted' does not depend on any axioms"
"""
CLAIMS = """
from symudrl import LeanProof, Quantity, claim, sample, unchecked

def add(id, *names, expect="checked", bound=9, file=None):
    @claim(id, "It holds.", scope="digits", expect=expect, lean=LeanProof(".", *names, file=file))
    def check():
        if expect == "unchecked":
            return unchecked("It is about every n.")
        return sample(lambda random: Quantity.of(random.randrange(9)) < bound, instances=2)

for name in "sound admitted assumed compiled retyped missing smuggled".split():
    add(name, name)
add("half", "sound", "admitted")
add("contradicted", "sound", bound=0)
add("lean-only", "sound", expect="unchecked")
add("own", "Mine.fine", file="mine.lean")
add("own-absent", "Mine.other", file="mine.lean")
"""
MINE = """import Tiny.Statements
namespace Mine -- For Lean, \u2028 ends no line.
structure Pair where
  first : Nat
  small : first < 3
theorem fine (p : Prop) : p ∨ ¬ p := Classical.em p
axiom nothing : False
private theorem hollow : False := nothing
"""
UNCHECKED = """import Tiny.Statements
set_option debug.skipKernelTC true in
theorem absurdity : 1 = 2 := by decide +kernel
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    files = {
        "lean-toolchain": PIN,
        "lakefile.toml": 'name = "tiny"\n[[lean_lib]]\nname = "Tiny"\nglobs = ["Tiny.+"]\n',
        "Tiny/Statements.lean": STATEMENTS,
        "Tiny/Proofs.lean": PROOFS,
        "claims.py": CLAIMS,
        "mine.lean": MINE,
    }
    write_files(folder, files)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("SYMUDRL_CACHE", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def check(project, capsys):
    """Run the command. Gives its status, and the claims by id or else the message."""

    def run(*arguments):
        status = check_claims("proofs_check", ["--json", *arguments], lean_project=project)
        printed = capsys.readouterr()
        if not printed.out:
            return status, printed.err
        return status, {entry["id"]: entry for entry in json.loads(printed.out)["claims"]}

    return run


@pytest.mark.slow
def test_only_whole_proofs_of_the_statement_count(project, check):
    skip_without_lean()
    status, claims = check("--lean", "claims.py", "mine.lean")
    assert status == 1
    proved = {name for name, entry in claims.items() if entry["verdict"] == "proved"}
    assert proved == {"sound", "lean-only", "own", "mine.lean/Mine.fine"}
    assert proved == {name for name, entry in claims.items() if entry["lean"]["rechecked"]}
    assert claims["contradicted"]["verdict"] == "refuted"
    causes = {
        "admitted": r"(?s)not standard: sorryAx.*Proofs.lean:5:8: declaration uses .sorry.",
        "assumed": "not standard: Tiny.Proofs.given",
        "compiled": "not standard: .*native_decide",
        "retyped": "the type of Tiny.Proofs.retyped is not Tiny.Statements.retyped",
        "missing": "there is no Tiny.Proofs.missing that is declared as a theorem",
        "smuggled": "is not Tiny.Statements.smuggled of the module Tiny.Statements",
        "half": "fails as for admitted",
        "own-absent": "mine.lean has no theorem Mine.other",
        "mine.lean/Mine.hollow": "not standard: Mine.nothing",
    }
    assert claims.keys() == {*proved, *causes, "contradicted"}
    for name, cause in causes.items():
        assert re.search(cause, claims[name]["traceback"])
    kernel, samples = claims["sound"]["evidence"]
    assert (kernel["method"], kernel["trusts"][0]) == ("Lean's kernel", "Lean")
    assert samples["cross_check"]
    assert "propext, Classical.choice, Quot.sound." in claims["own"]["evidence"][0]["text"]
    assert "line 6: theorem fine (p : Prop) : p ∨ ¬ p)" in claims["own"]["evidence"][0]["text"]
    assert not (project / ".lake").exists()


@pytest.mark.slow
def test_what_was_built_before_does_not_excuse_a_false_or_missing_source(project, check):
    skip_without_lean()
    assert check("--lean", "claims.py", "sound")[0] == 0
    write_files(project, {"Tiny/Statements.lean": STATEMENTS.replace("n + 0", "n + 1")})
    status, claims = check("--lean", "claims.py", "sound")
    assert status == 1
    assert re.search(r"(?i)Proofs.lean:4:\d+: type mismatch", claims["sound"]["traceback"])
    (project / "Tiny/Statements.lean").unlink()
    status, claims = check("--lean", "mine.lean")
    assert (status, [*claims]) == (1, ["mine.lean"])


@pytest.mark.slow
def test_a_file_cannot_switch_the_kernel_off_or_stop_early(project, check):
    skip_without_lean()
    good = "theorem good : 1 = 1 := rfl\n"
    stopping = "#exit\ntheorem absurdity : 1 = 2 := rfl\n"
    files = {"unchecked.lean": UNCHECKED, "stopping.lean": good + stopping}
    files |= {"admitting.lean": good + "example : 1 = 2 := sorry\n", "marked.lean": "\ufeff" + good}
    write_files(project, files)
    status, claims = check("--lean", *files)
    assert status == 1
    assert "while replaying declaration" in claims["unchecked.lean"]["traceback"]
    for name in "stopping.lean", "admitting.lean":
        assert "holds sorry or #exit" in claims[name]["traceback"]
    assert "byte order mark" in claims["marked.lean"]["traceback"]


def test_without_the_option_theorems_are_named_and_nothing_is_raised(project, check, capsys):
    status, claims = check("claims.py", "admitted")
    assert (status, claims["admitted"]["verdict"]) == (0, "checked")
    assert claims["admitted"]["lean"] == {"theorems": ["admitted"], "rechecked": False}
    reports = ["--junit", "junit", "--markdown", "markdown", "--latex", "latex"]
    check_claims("proofs_check", ["claims.py", "half", *reports])
    for text in capsys.readouterr().out, *((project / name).read_text() for name in reports[1::2]):
        assert "sound, admitted (not rechecked in this run" in text.replace("\\", "")
    status, message = check("mine.lean")
    assert (status, "give --lean" in message) == (2, True)


@pytest.fixture
def fake_lake(tmp_path, monkeypatch):
    """Make a script the only `lake`, which gives a version and otherwise runs some Python."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(version, code=""):
        script = f"""#!{sys.executable}
import os, pathlib, sys, time
if sys.argv[1] == "--version":
    sys.exit(print("Lake version 5 (Lean version {version})"))
pathlib.Path({str(tmp_path / "pid")!r}).write_text(str(os.getpid()))
{code}
"""
        write_files(tmp_path, {"lake": script})
        os.chmod(tmp_path / "lake", 0o755)

    return install


def test_a_missing_or_other_lean_is_refused_with_advice(check, fake_lake):
    status, message = check("--lean", "claims.py")
    assert status == 2
    assert "not on the PATH" in message and f"lean4={VERSION}" in message
    fake_lake("4.1.0")
    status, message = check("--lean", "claims.py")
    assert status == 2
    assert f"needs Lean {VERSION}, but found" in message and "4.1.0" in message


@pytest.mark.parametrize(
    ("limits", "code", "cause"),
    [
        ({"MOST_SECONDS": 3}, "time.sleep(600)", "more than 3 seconds"),
        ({"MOST_GIGABYTES": 0.05}, "held = b'x' * 10**8; time.sleep(600)", "more than 0.05 GB"),
        ({}, "sys.exit(7)", "ended with the status 7"),
    ],
)
@pytest.mark.slow
def test_a_lean_that_does_not_finish_fails(
    check, fake_lake, monkeypatch, tmp_path, limits, code, cause
):
    fake_lake(VERSION, code)
    for name, limit in limits.items():
        monkeypatch.setattr(toolchain, name, limit)
    status, claims = check("--lean", "claims.py", "sound")
    assert status == 1
    assert cause in claims["sound"]["traceback"]
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_proof_in_lean_is_read_when_the_claim_is_made():
    with pytest.raises(InputError, match="at least one theorem"):
        LeanProof("project")
    with pytest.raises(InputError, match="name of a theorem"):
        LeanProof("project", ["one", "two"])
    with pytest.raises(InputError, match="lean is a LeanProof"):
        claim("id", "It holds.", scope="all", expect="checked", lean="one")
    with pytest.raises(InputError, match="cannot expect to be refuted"):
        claim("id", "It holds.", scope="all", expect="refuted", lean=LeanProof("project", "one"))


def test_the_ledger_names_exactly_the_statements():
    text = (PROJECT / "Eudrl/Statements.lean").read_text(encoding="utf-8")
    stated = re.findall(r"^def (\S+)\s+: Prop\b", text, re.MULTILINE)
    proofs = (x.lean for x in claims_of("proofs_check") if x.lean and not x.lean.file)
    assert "theorem_16_1" in stated
    assert {name for proof in proofs for name in proof.names} == {*stated}


def test_not_even_an_unused_lemma_is_hollow():
    hollow = re.compile(r"^\s*axiom\b|\bsorry\b|\bnative_decide\b", re.MULTILINE)
    sources = [*PROJECT.glob("[!.]*/**/*.lean")]
    assert len(sources) > 10
    assert [x.name for x in sources if hollow.search(x.read_text(encoding="utf-8"))] == []
