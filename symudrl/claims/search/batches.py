"""A search's trials in batches: in other processes, or with a file of what has held."""

from __future__ import annotations

import functools
import io
import os
import pickle
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from uuid import UUID, uuid4

import cloudpickle

from symudrl.claims.instances import Family
from symudrl.claims.search.trials import Draw, Held, Statement, Trial, here
from symudrl.errors import InputError, brief
from symudrl.sweeps.journal import Journal, journal
from symudrl.sweeps.workers import Cluster, Workers, in_order

BATCH = 25

_unpickled = lru_cache(maxsize=1)(pickle.loads)
# The searches that this process runs. To unpickle a class here would overwrite the user's own.
_own: dict[UUID, tuple[Statement, Family]] = {}


def _tried(search: UUID, pickled: bytes, batch: list[Draw], held: Held) -> tuple[list[Trial], Held]:
    statement, family = _own.get(search) or _unpickled(pickled)
    return list(here(statement, family, batch, held)), held


def _batches(draws: Iterator[Draw]) -> Iterator[list[Draw]]:
    while batch := list(islice(draws, BATCH)):
        yield batch


def spread(
    statement: Statement,
    family: Family,
    draws: Callable[[], Iterator[Draw]],
    file: str | os.PathLike[str] | None,
    executor: Executor | Cluster | None,
    jobs: int | None,
) -> Generator[Trial, None, None]:
    """The trials of `here`, in the same order, whichever batch finishes first."""
    stays_here = executor is None and jobs == 1
    search, pickled = uuid4(), b"" if stays_here else _pickled((statement, family))
    with ExitStack() as stack:
        _own[search] = statement, family
        stack.callback(_own.pop, search)
        records = None if file is None else stack.enter_context(journal(Path(file), HEADING))
        work = (
            (number, (search, pickled, batch, held_in(records, batch) if records else {}))
            for number, batch in enumerate(_batches(draws()))
        )
        results = stack.enter_context(closing(Workers(executor, jobs).finished(_tried, work)))

        def recorded() -> Iterator[tuple[int, list[Trial]]]:
            for number, (trials, held) in results:
                if records:
                    record(records, held)
                yield number, trials

        for trials in in_order(recorded()):
            yield from trials


# A sweep's file names a task in its heading, so it is refused here. A search's file of an earlier
# release is accepted, but its keys have another form, so its draws are decided again.
HEADING = {"task": None}


def held_in(records: Journal, draws: Iterable[Draw]) -> Held:
    """Return what the file knows of these draws."""
    return {index: records.keys_after(f"{index}/") for index, _ in draws}


def record(records: Journal, held: Held) -> None:
    """Add the fingerprints that the file lacks."""
    for index, fingerprints in held.items():
        for fingerprint in fingerprints - records.keys_after(f"{index}/"):
            records.add(f"{index}/{fingerprint}", {"outcome": "held"})


_CACHED = type(functools.cache(abs))


def _is_of_a_script(function: object) -> bool:
    return function.__module__ == "__main__" or function.__module__ not in sys.modules


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: object) -> object:
        # A cached function would go by its name, which means nothing outside its script.
        if isinstance(obj, _CACHED) and _is_of_a_script(obj):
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
