"""The lock on what threads share: Arb's precision, and the orbits and proofs of a recursion.

It is one lock for both, as each is needed within the other, and two locks could deadlock.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

# With this setting Numba runs loops as plain Python, which those of the limbs are not.
MAY_COMPILE = os.environ.get("NUMBA_DISABLE_JIT", "0") == "0"

_LOCK = threading.RLock()
_holder = threading.local()


@contextmanager
def exclusively() -> Iterator[None]:
    """Make other threads wait. It nests, and must not span a `yield` or a wait for a worker."""
    with _LOCK:
        yield


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """All arithmetic on balls belongs inside. It nests, and must not span a `yield`."""
    with _LOCK, ctx.workprec(bits):
        outer, _holder.bits = getattr(_holder, "bits", None), bits
        try:
            yield
        finally:
            _holder.bits = outer


def working_bits() -> int:
    """The precision that this thread has set. Outside the lock it would be another thread's."""
    if getattr(_holder, "bits", None) is None:
        raise RuntimeError("balls are used outside `working_precision`; please report this bug")
    return ctx.prec
