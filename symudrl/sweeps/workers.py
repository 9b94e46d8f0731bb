"""Run jobs on any executor, a bounded number at a time.

The default is processes: threads share FLINT's precision. They are loky's, which need no
`if __name__ == "__main__"` and take functions that were typed in a REPL.
"""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

from symudrl.errors import InputError, Undecided, brief, require_extra
from symudrl.numbers.budget import meter, metered
from symudrl.numbers.parsing import to_count

Key = TypeVar("Key")
Job = tuple[Key, tuple[Any, ...]]

# Jobs that wait at an executor whose size is not known.
WINDOW = 256
MOST_ATTEMPTS = 3
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class LostWorker(Undecided):
    def __init__(self, *_: Any) -> None:
        super().__init__(
            "the executor lost its workers. Results that were written to a file are kept; "
            "run again to go on"
        )


def finished(
    function: Callable[..., Any], work: Iterable[Job[Key]], executor: Any, jobs: Any
) -> Generator[tuple[Key, Any], None, None]:
    """Each job's key and result, as it finishes. With `jobs=1` the work is done here."""
    count = None if jobs is None else to_count(jobs, "jobs", 1)
    budget = meter().budget
    if executor is not None:
        yield from _on_theirs(executor, function, budget, iter(work), count)
    elif count == 1:
        yield from ((key, _call(function, budget, *arguments)) for key, arguments in work)
    else:
        yield from _in_processes(function, budget, iter(work), count)


def _on_theirs(
    executor: Any,
    function: Callable[..., Any],
    budget: float,
    work: Iterator[Job[Key]],
    count: int | None,
) -> Iterator[tuple[Key, Any]]:
    window = 2 * count if count else WINDOW
    # A Dask client is not an executor, but has one.
    if is_dask := hasattr(executor, "get_executor"):
        window = 2 * (count or max(4, sum(executor.nthreads().values())))
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise InputError(f"expected an executor, not {brief(repr(executor))}")
    running: dict[Any, Job[Key]] = {}
    try:
        yield from _on(executor, function, budget, work, running, window)
    except GeneratorExit:
        # Dask logs a traceback for a job that is cancelled as it finishes.
        wait(running if is_dask else [])
        raise
    finally:
        for future in filter(None, running):
            future.cancel()


def _call(function: Callable[..., Any], budget: float, *arguments: Any) -> Any:
    with metered(budget):
        return function(*arguments)


def _on(
    executor: Any,
    function: Callable[..., Any],
    budget: float,
    work: Iterator[Job[Key]],
    running: dict[Any, Job[Key]],
    window: int,
) -> Iterator[tuple[Key, Any]]:
    """When a worker is lost, `running` holds the jobs that have no result."""
    try:
        while True:
            for job in islice(work, window - len(running)):
                # A broken executor refuses the job, which must not be forgotten.
                running[None] = job
                running[executor.submit(_call, function, budget, *job[1])] = job
                del running[None]
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            # What did finish is handed over before any failure is raised.
            for future in sorted(done, key=lambda x: x.cancelled() or bool(x.exception())):
                result = future.result()
                yield running.pop(future)[0], result
    except Exception as error:
        if isinstance(error, BrokenExecutor | CancelledError) or type(error).__name__ in (
            "KilledWorker", "FutureCancelledError"
        ):  # fmt: skip
            raise LostWorker from None
        raise


def _in_processes(
    function: Callable[..., Any], budget: float, work: Iterator[Job[Key]], count: int | None
) -> Iterator[tuple[Key, Any]]:
    import loky

    count, lost = count or loky.cpu_count(), list[Job[Key]]()
    failures = 0
    while failures < MOST_ATTEMPTS:
        running: dict[Any, Job[Key]] = {}
        try:
            with processes(count) as pool:
                for found in _on(pool, function, budget, _drained(lost, work), running, 2 * count):
                    failures = 0
                    yield found
            return
        except LostWorker:
            failures += 1
            lost += running.values()
    raise LostWorker


@contextmanager
def processes(count: int, import_main: bool = False) -> Iterator[Any]:
    """A pool whose workers end with it, even in the middle of a job."""
    import loky

    others = set(threading.enumerate())
    context = loky.backend.get_context("loky_init_main" if import_main else "loky")
    pool = loky.ProcessPoolExecutor(
        count, context=context, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
        # If Python exits while this thread frees its semaphores, loky warns of a leak.
        for thread in set(threading.enumerate()) - others:
            if thread.name == "QueueFeederThread":
                thread.join(1)


def _drained(first: list[Job[Key]], rest: Iterator[Job[Key]]) -> Iterator[Job[Key]]:
    while job := first.pop(0) if first else next(rest, None):
        yield job


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive one that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """The Dask client of the scheduler at an address; None without one."""
    with ExitStack() as stack:
        client = None
        if address is not None:
            distributed = require_extra("distributed", "cluster")
            try:
                client = stack.enter_context(distributed.Client(address, timeout=10))
            except (OSError, ValueError) as error:
                raise InputError(f"no scheduler at {brief(address)}: {brief(error)}") from None
        yield client
