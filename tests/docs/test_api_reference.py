"""Every public name has a docstring whose examples run, and docs/api.md is up to date."""

import runpy

import pytest
from manuals import ROOT, run_doctest

TOOL = runpy.run_path(str(ROOT / "tools" / "api_reference.py"))
ENTRIES = [(package, entry) for package, own in TOOL["entries"]().items() for entry in own]
EXAMPLES = [(package, entry) for package, entry in ENTRIES if ">>>" in entry.docstring]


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
