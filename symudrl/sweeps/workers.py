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
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Protocol, TypeVar, TypeVarTuple, runtime_checkable

from symudrl.errors import InputError, Undecided, brief, brief_repr, require_extra
from symudrl.evaluation.costs import waive_start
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


class Workers:
    """Where jobs run: on an executor, in `jobs` processes, or here if `jobs` is 1.

    With neither, `finished` starts a process for each core.

    >>> list(in_order(Workers(jobs=1).finished(pow, enumerate([(2, 3), (3, 2)]))))
    [8, 9]
    """

    def __init__(self, executor: Executor | Cluster | None = None, jobs: object = None) -> None:
        if not (executor is None or isinstance(executor, Cluster) or hasattr(executor, "submit")):
            raise InputError(f"expected an executor, not {brief_repr(executor)}")
        self.executor, self.jobs = executor, None if jobs is None else to_count(jobs, "jobs", 1)

    def finished(
        self,
        function: Callable[[*Arguments], Result],
        work: Iterable[tuple[Key, tuple[*Arguments]]],
    ) -> Generator[tuple[Key, Result], None, None]:
        """Call the function on each job's arguments, and yield its key and result as it ends."""
        budget = meter().budget
        calls: Iterator[Job[Key, Result]] = (
            (key, partial(_call, function, budget, arguments)) for key, arguments in work
        )
        if self.executor is not None:
            yield from _on_executor(self.executor, calls, self.jobs)
        elif self.jobs == 1:
            yield from ((key, call()) for key, call in calls)
        else:
            yield from _in_processes(calls, self.jobs)


def in_order(numbered: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    """Yield the results with the numbers 0, 1, 2, …, in whatever order they arrive."""
    early: dict[int, Result] = {}
    following = 0
    for number, result in numbered:
        early[number] = result
        while following in early:
            yield early.pop(following)
            following += 1


def _call(
    function: Callable[[*Arguments], Result], budget: float, arguments: tuple[*Arguments]
) -> Result:
    # The digits of a result must not depend on the jobs that its worker had before.
    waive_start()
    with metered(budget):
        return function(*arguments)


def _on_executor(
    given: Executor | Cluster, work: Iterator[Job[Key, Result]], count: int | None
) -> Iterator[tuple[Key, Result]]:
    if isinstance(given, Cluster):
        window = 2 * (count or max(4, sum(given.nthreads().values())))
        executor = given.get_executor(pure=False)
    else:
        window, executor = 2 * count if count else WINDOW, given
    running: dict[Future[Result], Job[Key, Result]] = {}
    try:
        yield from _submitted(executor, work, running, window)
    except GeneratorExit:
        # Dask logs a traceback for a job that is cancelled as it finishes.
        wait(running if isinstance(given, Cluster) else [])
        raise
    finally:
        for future in running:
            future.cancel()


def _submitted(
    executor: Executor,
    work: Iterator[Job[Key, Result]],
    running: dict[Future[Result], Job[Key, Result]],
    window: int,
) -> Iterator[tuple[Key, Result]]:
    """Keep `window` jobs at the executor. If it is lost, `running` holds those without a result."""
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
    """Start a new pool for the jobs of one that is lost, until several in a row finish none."""
    import loky

    size: int = count or loky.cpu_count()
    failures = 0
    while failures < MOST_ATTEMPTS:
        running: dict[Future[Result], Job[Key, Result]] = {}
        try:
            with processes(size) as pool:
                for result in _submitted(pool, work, running, 2 * size):
                    failures = 0
                    yield result
            return
        except LostWorker:
            failures += 1
            work = chain(running.values(), work)
    raise LostWorker


@contextmanager
def processes(count: int, import_main: bool = False) -> Iterator[Executor]:
    """Open a pool whose workers end with it, even in the middle of a job."""
    import loky

    others = set(threading.enumerate())
    context = loky.backend.get_context("loky_init_main" if import_main else "loky")
    pool = loky.ProcessPoolExecutor(
        count, context=context, initializer=_tie_to_parent, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
        # If Python exits while this thread frees its semaphores, loky warns of a leak.
        for thread in set(threading.enumerate()) - others:
            if thread.name == "QueueFeederThread":
                thread.join(1)


def _tie_to_parent(parent: int) -> None:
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
    """Connect to the Dask scheduler at an address, if one is given."""
    if address is None:
        yield None
        return
    distributed = require_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no scheduler at {brief(address)}: {brief(error)}") from None
    with client:
        yield client
