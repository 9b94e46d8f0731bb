"""Which module a claim belongs to: the one whose code is running when the claim is made.

So a claim needs no name, and may come from a loop or from another module's function. pytest loads
this file in every project, so it imports nothing of the library, not even the type of a claim.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType

# The name of a module's list of claims.
REGISTRY = "__claims__"
# Those that are made outside any import.
_of_the_script: list[object] = []


def _running() -> list[object]:
    """Return the list of the innermost module that is being imported, or else the script's."""
    # The stack cannot tell: it misses other threads, and takes `exec` for an import.
    for module in reversed([*sys.modules.values()]):
        # A lazy module would load at the first look at it.
        if issubclass(type(module), ModuleType):
            namespace = object.__getattribute__(module, "__dict__")
            if getattr(namespace.get("__spec__"), "_initializing", False):
                claims: list[object] = namespace.setdefault(REGISTRY, [])
                return claims
    return _of_the_script


def _is_script(namespace: Mapping[str, object]) -> bool:
    # Worker processes run the script again, under the second name.
    return namespace.get("__name__") in ("__main__", "__mp_main__")


def register(claim: object, check: object) -> None:
    _running().append(claim)
    # The check's own module has it too, in case that one is loaded by other means than an import.
    getattr(check, "__globals__", {}).setdefault(REGISTRY, []).append(claim)


@contextmanager
def recording() -> Iterator[list[object]]:
    """Give a list that, on exit, holds the claims made by a file that was run, not imported."""
    outer, made = _running(), list[object]()
    start = len(outer)
    try:
        yield made
    finally:
        made += outer[start:]
        del outer[start:]


def registered(namespace: Mapping[str, object]) -> list[object]:
    listed = namespace.get(REGISTRY)
    claims = listed if isinstance(listed, list) else []
    return _of_the_script + claims if _is_script(namespace) else claims
