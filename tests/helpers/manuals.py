"""Run the examples of a Markdown page in the current folder.

A `pycon` block is a doctest and a `console` block a shell transcript. A block whose first line is
a comment with a file's name is saved under that name.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FILE_NAME = re.compile(r"(?:#|--) (\S+\.\w+)\n")


def examples(text):
    """The kind and the text of each block that is run or saved."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [(kind, x) for kind, x in blocks if kind in ("pycon", "console") or FILE_NAME.match(x)]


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


def run_doctest(text, names, title):
    """Gives the names that are then defined."""
    test = doctest.DocTestParser().get_doctest(text, names, title, None, 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
    return test.globs


def run_page(text, title):
    names = {}
    for kind, block in examples(text):
        if file := FILE_NAME.match(block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif kind == "console":
            run_transcript(block)
        else:
            names = run_doctest(block, names, title)
