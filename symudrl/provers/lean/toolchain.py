"""Run Lake, the build tool of Lean, under a cap on time and memory."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from symudrl.errors import InputError, Rejected, place
from symudrl.formats.documents import read_text
from symudrl.runtime.budget import RAISE_IT

# For one command, and for each process that it starts. The budget multiplies both.
MOST_SECONDS, MOST_GIGABYTES = 1200, 6


def require_lean(project: Path) -> None:
    """Raise `InputError` unless `lake` is there, with the version of Lean that the project pins."""
    pin = project / "lean-toolchain"
    if not (pin.is_file() and (project / "lakefile.toml").is_file()):
        raise InputError(f"{project}: a project in Lean has a lakefile.toml and a lean-toolchain")
    with place(str(pin)):
        pinned = read_text(pin).strip().rpartition(":")[2].removeprefix("v")
    advice = (
        "Install elan, which fetches the right version, or run `micromamba create -p DIR -c "
        f"conda-forge lean4={pinned}` and add DIR/bin to the end of PATH (docs/lean.md)"
    )
    if not shutil.which("lake"):
        raise InputError(f"this needs Lean {pinned}, and `lake` is not on the PATH. {advice}")
    try:
        printed = Lake().run(project, "--version")
    except Rejected as failure:
        raise InputError(f"`lake --version` failed: {failure}. {advice}") from None
    version = re.search(r"Lean version ([^\s,)]+)", printed)
    if not version or version[1] != pinned:
        raise InputError(f"this needs Lean {pinned}, but found {printed}. {advice}")


class Lake:
    """Runs commands one after another. Another thread may `stop` it."""

    def __init__(self, budget: float = 1) -> None:
        self._seconds, self._gigabytes = MOST_SECONDS * budget, MOST_GIGABYTES * budget
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def require_running(self) -> None:
        if self._stopped.is_set():
            raise Rejected("Lean was stopped")

    def run(self, folder: Path, *arguments: str | Path) -> str:
        """Give what the command prints, or raise `Rejected` with that if it fails."""
        with tempfile.TemporaryFile() as log:
            command = ["lake", *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            try:
                self._watch(process)
            finally:
                _end(process)
            log.seek(0)
            printed = log.read().decode("utf-8", "replace").strip()
        if process.returncode:
            raise Rejected(printed or f"Lean ended with the status {process.returncode}")
        return printed

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + self._seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
                return
            self.require_running()
            if time.monotonic() > deadline:
                raise Rejected(f"Lean took more than {self._seconds:g} seconds; {RAISE_IT}")
            with suppress(psutil.Error):
                if any(x.memory_info().rss > self._gigabytes * 2**30 for x in _tree(process)):
                    raise Rejected(f"Lean took more than {self._gigabytes:g} GB; {RAISE_IT}")


def _tree(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    root = psutil.Process(process.pid)
    return [root, *root.children(recursive=True)]


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        # Lake must start nothing new while its processes are listed.
        psutil.Process(process.pid).suspend()
        for member in _tree(process):
            with suppress(psutil.Error):
                member.kill()
        process.wait()
