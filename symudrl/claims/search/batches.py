"""Run a search's trials in batches: in other processes, or with a file of what has held.

For each draw, the file has the fingerprints of the relations that were shown to hold. The number of
the draw only says which fingerprints to send to a worker. A fingerprint alone says what was
decided, so one file may serve any statement, family and seed.
"""

from __future__ import annotations

import functools
import io
import os
import pickle
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from uuid import UUID, uuid4

import cloudpickle

from symudrl.claims.search.instances import Family
from symudrl.claims.search.trials import Draw, Held, Statement, Trial, one_by_one
from symudrl.errors import InputError, brief
from symudrl.sweeps.journal import Journal, journal
from symudrl.sweeps.workers import Cluster, Workers, in_order

BATCH = 25
# A sweep's file names a task in its heading, so it is refused here. A search's file of an earlier
# release is accepted, but its keys have another form, so its draws are decided again.
HEADING = {"task": None}

_CACHED = type(functools.cache(abs))
_unpickled = functools.lru_cache(maxsize=1)(pickle.loads)
# The searches that this process runs. To unpickle a class here would overwrite the user's own.
_running: dict[UUID, tuple[Statement, Family]] = {}


def _tried(search: UUID, pickled: bytes, batch: list[Draw], held: Held) -> tuple[list[Trial], Held]:
    statement, family = _running.get(search) or _unpickled(pickled)
    return list(one_by_one(statement, family, batch, held)), held


def in_batches(
    statement: Statement,
    family: Family,
    draws: Iterator[Draw],
    file: str | os.PathLike[str] | None,
    executor: Executor | Cluster | None,
    jobs: int | None,
) -> Generator[Trial, None, None]:
    """Give the trials of `one_by_one`, in the same order, whichever batch finishes first."""
    stays_here = executor is None and jobs == 1
    search, pickled = uuid4(), b"" if stays_here else _pickled((statement, family))
    with ExitStack() as stack:
        _running[search] = statement, family
        stack.callback(_running.pop, search)
        records = None if file is None else stack.enter_context(journal(Path(file), HEADING))

        def held_in(batch: list[Draw]) -> Held:
            return {k: records.keys_after(f"{k}/") for k, _ in batch} if records else {}

        batches = iter(lambda: list(islice(draws, BATCH)), [])
        work = enumerate((search, pickled, batch, held_in(batch)) for batch in batches)
        results = stack.enter_context(closing(Workers(executor, jobs).finished(_tried, work)))

        def recorded() -> Iterator[tuple[int, list[Trial]]]:
            for number, (trials, held) in results:
                if records:
                    _record(records, held)
                yield number, trials

        for trials in in_order(recorded()):
            yield from trials


def _record(records: Journal, held: Held) -> None:
    for index, fingerprints in held.items():
        for fingerprint in fingerprints - records.keys_after(f"{index}/"):
            records.add(f"{index}/{fingerprint}", {"outcome": "held"})


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: object) -> object:
        # A cached function would go by its name, which means nothing outside its script.
        if isinstance(obj, _CACHED) and obj.__module__ not in sys.modules.keys() - {"__main__"}:
            return functools.cache, (obj.__wrapped__,)
        return super().reducer_override(obj)


def _pickled(given: object) -> bytes:
    try:
        _Pickler(stream := io.BytesIO()).dump(given)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"the statement cannot be sent to another process ({brief(error)}); build "
            "that object inside it, or pass jobs=1"
        ) from None
    return stream.getvalue()
