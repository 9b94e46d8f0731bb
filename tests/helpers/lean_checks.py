"""What the tests that run Lean share."""

import os

import pytest

from proofs_check.support.lean import PROJECT
from symudrl import InputError
from symudrl.provers.lean.toolchain import require_lean


def skip_without_lean():
    """With SYMUDRL_REQUIRE_LEAN set, as in CI, the test fails instead."""
    try:
        require_lean(PROJECT)
    except InputError as error:
        if os.environ.get("SYMUDRL_REQUIRE_LEAN"):
            raise
        pytest.skip(str(error))


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
