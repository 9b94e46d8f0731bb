"""The example notebook runs in IPython, and the outputs that it stores are today's."""

import sys

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from manuals import ROOT


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    # The shell puts its own namespace in the place of __main__.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return InteractiveShell()


def test_the_tour_shows_what_it_stores(shell):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert len(cells) > 5
    for cell in cells:
        outcome = shell.run_cell(cell.source)
        outcome.raise_error()
        shown, _ = DisplayFormatter().format(outcome.result)
        stored = cell.outputs[0].data
        # A picture's bytes depend on the fonts and on matplotlib's version.
        assert shown.keys() == stored.keys()
        assert {**shown, "image/png": None} == {**stored, "image/png": None}
