"""Every public name has a docstring whose examples run, and docs/api.md is up to date."""

import runpy

import pytest
from manuals import ROOT, run_doctest

import symudrl
import symudrl.instrumental

TOOL = runpy.run_path(str(ROOT / "tools" / "api_reference.py"))
ENTRIES = [
    ("symudrl.instrumental" if task == TOOL["HIDDEN_REWARDS"] else "symudrl", entry)
    for task, listed in TOOL["entries"]().items()
    for entry in listed
]
EXAMPLES = [(package, entry) for package, entry in ENTRIES if ">>>" in entry.docstring]


def test_every_public_name_is_listed_once():
    listed = [entry.name for _, entry in ENTRIES if not entry.is_member]
    assert sorted(listed) == sorted({*symudrl.__all__, *symudrl.instrumental.__all__})


def test_every_public_name_has_a_docstring():
    assert [entry.name for _, entry in ENTRIES if not entry.docstring] == []


def test_the_page_is_up_to_date():
    is_current = TOOL["PAGE"].read_text(encoding="utf-8") == TOOL["page"]()
    assert is_current, "run: python tools/api_reference.py"


@pytest.mark.parametrize(("package", "entry"), EXAMPLES, ids=[x.name for _, x in EXAMPLES])
def test_docstring_examples(package, entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_doctest(f">>> from symudrl import *\n>>> from {package} import *", {}, package)
    run_doctest(entry.docstring, names, entry.name)
