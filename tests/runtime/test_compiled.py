"""Compiled loops run wherever their cache is, and also without one."""

import errno
import os
import runpy
import tempfile

import numba
import pytest

SOURCE = """
from symudrl.runtime.compiled import compiled

def adding(constant):
    @compiled
    def add(x):
        return x + constant
    return add
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Give the loop as a new process would define it."""
    (tmp_path / "package").mkdir()
    (source := tmp_path / "package" / "loops.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in "XDG_CACHE_HOME", "HOME":
        monkeypatch.setenv(name, str(tmp_path / "user"))
    return lambda constant: runpy.run_path(str(source), run_name=__name__)["adding"](constant)


def stored(folder, ending="nbc"):
    return {file: file.stat().st_ino for file in folder.rglob(f"*.{ending}")}


@pytest.mark.parametrize(
    ("read_only", "cache"), [([], "package"), (["package"], "user"), (["package", "user"], None)]
)
def test_the_first_folder_that_can_be_written_holds_the_code(
    read_only, cache, fresh, tmp_path, monkeypatch
):
    temporary_file = tempfile.TemporaryFile

    # Permissions would not bind an administrator.
    def guarded(*, dir):
        if any(dir.startswith(str(tmp_path / name)) for name in read_only):
            raise OSError(errno.EROFS, "Read-only file system")
        return temporary_file(dir=dir)

    monkeypatch.setattr(tempfile, "TemporaryFile", guarded)
    assert fresh(1)(2) == 3
    files = stored(tmp_path)
    assert [file.relative_to(tmp_path).parts[0] for file in files] == ([cache] if cache else [])
    assert fresh(1)(2) == 3 and stored(tmp_path) == files


def test_a_full_disk_stops_nothing(fresh, monkeypatch):
    def replace(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", replace)
    assert fresh(1)(2) == 3


@pytest.mark.parametrize("length", [0, 100])
def test_a_file_that_is_cut_short_stops_nothing(length, fresh, tmp_path):
    fresh(1)(2)
    (file,) = stored(tmp_path)
    os.truncate(file, length)
    assert fresh(1)(2) == 3


def test_variants_share_no_index_that_processes_could_race_for(fresh, tmp_path):
    assert [fresh(1)(2), fresh(5)(2)] == [3, 7]
    assert len(stored(tmp_path, "nbi")) == 2


def test_a_loop_is_stored_under_the_source_that_its_process_read(tmp_path):
    (source := tmp_path / "loops.py").write_text(SOURCE)
    adding = runpy.run_path(str(source))["adding"]
    before = adding(1).__qualname__
    source.write_text(SOURCE.replace("x + constant", "x - constant"))
    assert adding(1).__qualname__ == before != adding(2).__qualname__
