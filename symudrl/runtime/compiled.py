"""Compile loops with Numba, and keep the machine code for later processes.

Importing this module and loading a first loop take about half a second, so import it only when a
job needs it. Compiled code checks no index, and Ctrl-C acts only between its calls.
"""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from inspect import getfile
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

from numba import njit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Without `fastmath`, floats are rounded as IEEE 754 says. A division by zero raises no error.
OPTIONS = {"nogil": True, "fastmath": False, "error_model": "numpy"}


@cache
def _fingerprint(file: str) -> str:
    """Hash a file when its first loop is defined, as it may change under a running process."""
    with suppress(OSError):
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return ""


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a function for Python to call, at its first call and always with the same types.

    Numba keeps the code in `NUMBA_CACHE_DIR`, beside the source or in the user's cache folder,
    until the function's file changes. If none of them works, each process compiles for itself.
    A file that defines loops later must define one as it is imported.
    """
    # Processes that store two variants under one name at once can mix up their machine code.
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    variant = hashlib.sha256(repr([constants, OPTIONS, _fingerprint(getfile(function))]).encode())
    function.__qualname__ += f"_{variant.hexdigest()[:16]}"

    dispatcher = uncached = njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # No folder can be written.
        dispatcher = njit(cache=True, **OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        nonlocal dispatcher
        try:
            return cast("Result", dispatcher(*arguments, **named))
        except (OSError, EOFError, pickle.UnpicklingError):
            # The disk is full or the cache is damaged, and the function has not begun.
            dispatcher = uncached
            return cast("Result", dispatcher(*arguments, **named))

    return call
