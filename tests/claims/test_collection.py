"""pytest and proofs-check see the same claims, however they are made."""

import json
import re
import subprocess
import sys

import pytest

HELPER = """
from functools import partial
from symudrl import claim, unchecked

def stated(name):
    return claim(name, "s", scope="t", expect="proved")

def check():
    return unchecked("why")

def make(name):
    @stated(name)
    def _():
        return check()

def make_partial(name):
    stated(name)(partial(check))

make("the-helpers-own")
"""
UNNAMED = """
import helper

def factory():
    @helper.stated("factory")
    def _():
        return helper.check()

factory()
for k in range(2):
    helper.make(f"loop-{k}")
helper.make_partial("partial")
"""
NAMED = """
for name in "ab":
    @helper.stated(f"reused-{name}")
    def reused():
        return helper.check()
"""
IDS = ["factory", "loop-0", "loop-1", "partial"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)

    def run(*command, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        command = [sys.executable, *command]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def failed(done):
    assert done.returncode == 1, done.stdout + done.stderr
    return re.findall(r"^FAILED \w+\.py::(\S+)", done.stdout, re.MULTILINE)


def listed(done):
    return [x["id"] for x in json.loads(done.stdout)["claims"] if x["verdict"] == "unchecked"]


@pytest.mark.parametrize(
    ("text", "ids"),
    [(UNNAMED, IDS), (UNNAMED + NAMED, [*IDS, "reused-a", "reused-b"])],
    ids=["unnamed", "named"],
)
def test_both_see_every_claim(run, text, ids):
    assert failed(run("-m", "pytest", "paper.py", paper=text)) == ids
    assert listed(run("-m", "proofs_check", "paper.py", "--json")) == ids


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_other_ways_to_run_pytest(run, mode):
    options = f"--import-mode={mode}", "--doctest-modules"
    assert failed(run("-m", "pytest", *options, "paper.py", paper=UNNAMED)) == IDS
    assert failed(run("-m", "pytest", options[0], "paper.py::loop-1")) == ["loop-1"]


def test_a_module_keeps_its_claims_when_another_imports_it_first(run):
    other = "import helper, paper\nhelper.make('other')"
    files = "other.py", "paper.py"
    assert failed(run("-m", "pytest", *files, paper=UNNAMED, other=other)) == ["other", *IDS]
    assert listed(run("-m", "proofs_check", *files, "--json")) == ["other", *IDS]
    script = "import paper, symudrl; print(*(x.id for x in symudrl.claims_of('paper')))"
    assert run("-c", script).stdout.split() == IDS


def test_a_script_and_its_workers_see_them(run):
    text = UNNAMED + "if __name__ == '__main__':\n import symudrl; symudrl.check_claims(__name__)"
    assert listed(run("paper.py", "--json", "--jobs", "2", paper=text)) == IDS


def test_both_refuse_a_repeated_id(run):
    for program in "pytest", "proofs_check":
        done = run("-m", program, "paper.py", paper=UNNAMED + "factory()")
        assert done.returncode == 2
        assert "two claims have the id 'factory'" in done.stdout + done.stderr


def test_other_projects_do_not_load_the_library(run):
    text = "import sys\ndef test(): assert not {'flint', 'sympy'} & set(sys.modules)"
    assert "1 passed" in run("-m", "pytest", "other.py", other=text).stdout


INDIRECT = """
import importlib.util, sys
from concurrent.futures import ThreadPoolExecutor
import helper

ThreadPoolExecutor(1).submit(helper.make, "thread").result()
exec("make('exec')", vars(helper))
spec = importlib.util.spec_from_file_location("other", "other.py")
sys.modules["other"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["other"])
"""


def test_claims_made_by_a_thread_by_exec_or_by_a_loader_are_seen(run):
    ids, files = ["thread", "exec", "loaded"], {"other": "import helper\nhelper.make('loaded')"}
    assert failed(run("-m", "pytest", "paper.py", paper=INDIRECT, **files)) == ids
    assert listed(run("-m", "proofs_check", "paper.py", "--json")) == ids
    script = "import symudrl; print(*(x.id for x in symudrl.claims_of('paper')))"
    assert run("-c", script).stdout.split() == ids
