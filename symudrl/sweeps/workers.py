"""Run jobs on any executor, a bounded number at a time.

The default is processes: threads share FLINT's precision. They are loky's, which need no
`if __name__ == "__main__"` and take functions that were typed in a REPL.
"""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import Protocol, TypeVar, TypeVarTuple, runtime_checkable

from symudrl.errors import InputError, Undecided, brief, brief_repr, require_extra
from symudrl.numbers.parsing import to_count
from symudrl.runtime.budget import meter, metered

Key = TypeVar("Key")
Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
# A key, which stays here, and the work that is sent away.
Job = tuple[Key, Callable[[], Result]]

# Jobs that wait at an executor whose size is not known.
WINDOW = 256
MOST_ATTEMPTS = 3
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@runtime_checkable
class Cluster(Protocol):
    """A Dask client. It is not an executor, but has one."""

    def get_executor(self, *, pure: bool) -> Executor: ...

    def nthreads(self) -> Mapping[str, int]: ...


class LostWorker(Undecided):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "the executor lost its workers. Results that were written to a file are kept; "
            "run again to go on"
        )


def finished(
    function: Callable[[*Arguments], Result],
    work: Iterable[tuple[Key, tuple[*Arguments]]],
    executor: Executor | Cluster | None,
    jobs: object,
) -> Generator[tuple[Key, Result], None, None]:
    """Each job's key and result, as it finishes. With `jobs=1` the work is done here."""
    count = None if jobs is None else to_count(jobs, "jobs", 1)
    budget = meter().budget
    calls: Iterator[Job[Key, Result]] = (
        (key, partial(_call, function, budget, arguments)) for key, arguments in work
    )
    if executor is not None:
        yield from _on_theirs(executor, calls, count)
    elif count == 1:
        yield from ((key, call()) for key, call in calls)
    else:
        yield from _in_processes(calls, count)


def _call(
    function: Callable[[*Arguments], Result], budget: float, arguments: tuple[*Arguments]
) -> Result:
    with metered(budget):
        return function(*arguments)


def _on_theirs(
    given: Executor | Cluster, work: Iterator[Job[Key, Result]], count: int | None
) -> Iterator[tuple[Key, Result]]:
    if isinstance(given, Cluster):
        window = 2 * (count or max(4, sum(given.nthreads().values())))
        executor = given.get_executor(pure=False)
    else:
        window, executor = 2 * count if count else WINDOW, given
    if not hasattr(executor, "submit"):
        raise InputError(f"expected an executor, not {brief_repr(executor)}")
    running: dict[Future[Result], Job[Key, Result]] = {}
    try:
        yield from _on(executor, work, running, window)
    except GeneratorExit:
        # Dask logs a traceback for a job that is cancelled as it finishes.
        wait(running if isinstance(given, Cluster) else [])
        raise
    finally:
        for future in running:
            future.cancel()


def _on(
    executor: Executor,
    work: Iterator[Job[Key, Result]],
    running: dict[Future[Result], Job[Key, Result]],
    window: int,
) -> Iterator[tuple[Key, Result]]:
    """When a worker is lost, `running` holds the jobs that have no result."""
    try:
        while True:
            for job in islice(work, window - len(running)):
                # A broken executor refuses the job, which must not be forgotten.
                running[unsent := Future[Result]()] = job
                running[executor.submit(job[1])] = job
                del running[unsent]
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
    work: Iterator[Job[Key, Result]], count: int | None
) -> Iterator[tuple[Key, Result]]:
    import loky

    size: int = count or loky.cpu_count()
    lost: list[Job[Key, Result]] = []
    failures = 0
    while failures < MOST_ATTEMPTS:
        running: dict[Future[Result], Job[Key, Result]] = {}
        try:
            with processes(size) as pool:
                for found in _on(pool, _drained(lost, work), running, 2 * size):
                    failures = 0
                    yield found
            return
        except LostWorker:
            failures += 1
            lost += running.values()
    raise LostWorker


@contextmanager
def processes(count: int, import_main: bool = False) -> Iterator[Executor]:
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


def _drained(
    first: list[Job[Key, Result]], rest: Iterator[Job[Key, Result]]
) -> Iterator[Job[Key, Result]]:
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
def cluster(address: str | None) -> Iterator[Cluster | None]:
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
