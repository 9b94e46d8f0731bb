"""Run the examples in the README and docs/, page by page, in an empty folder.

A `pycon` block is a doctest and a `console` block a shell transcript. A block whose first line is
a comment with a file's name is saved under that name.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import symudrl.instrumental

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_transcript(text):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        done = subprocess.run(
            command,
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "COLUMNS": "100", "PYTHONUTF8": "1"},
        )
        assert doctest.OutputChecker().check_output(expected, done.stdout, FLAGS), done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if file := re.match(r"# (\S+\.\w+)\n", block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif kind == "console":
            run_transcript(block)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
    for link in re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", text):
        assert (page.parent / link).exists()


def test_every_public_name_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    public = [*symudrl.__all__, *symudrl.instrumental.__all__]
    assert [name for name in public if not re.search(rf"\b{name}\b", text)] == []
