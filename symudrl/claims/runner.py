"""Run claims, in this process or in several, and give their outcomes in order."""

from __future__ import annotations

import gc
import math
import re
import sys
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, redirect_stdout
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from symudrl.claims.collection import Selection, collect
from symudrl.claims.ledger import Claim, Outcome
from symudrl.claims.search import counterexamples
from symudrl.errors import InputError
from symudrl.provers.saved_queries import saving_queries
from symudrl.runtime.budget import metered
from symudrl.sweeps.workers import Cluster, processes

ALLOCATIONS_PER_COLLECTION = 50_000


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to find the same claims and run them alike."""

    ledger: str
    targets: tuple[str, ...]
    budget: float = 1
    effort: float = 1
    queries: Path | None = None

    def select(self) -> Selection:
        # What users' code prints must not end up within the JSON.
        with redirect_stdout(sys.stderr):
            return collect(self.ledger, self.targets)

    def check(self, claim: Claim, executor: Cluster | None = None) -> Outcome:
        def run() -> Outcome:
            counterexamples.effort.set(self.effort)
            # --jobs spreads the claims, so a search within one starts no processes of its own.
            counterexamples.workers.set((executor, None if executor else 1))
            saving = self.queries and saving_queries(self.queries / _file_name(claim.id))
            with metered(self.budget), redirect_stdout(sys.stderr), saving or nullcontext():
                return claim.run()

        with _collecting_rarely():
            return copy_context().run(run)

    def run(
        self,
        claims: Sequence[Claim],
        jobs: int,
        executor: Cluster | None = None,
        done: Sequence[Outcome] = (),
    ) -> Iterator[Outcome]:
        """Yield the claims' outcomes in order. One that is among those `done` does not run again.

        With an executor, the claims run here and their searches there.
        """
        if not (jobs >= 1 and 0 < self.effort < math.inf):
            raise InputError("--jobs and --effort must be positive")
        if self.queries:
            if executor:
                raise InputError("--queries cannot see what a cluster asks; use --jobs instead")
            self.queries.mkdir(parents=True, exist_ok=True)
        known = {outcome.id: outcome for outcome in done}
        left = [claim for claim in claims if claim.id not in known]
        with closing(self._fresh(left, jobs, executor)) as fresh:
            for claim in claims:
                yield known.get(claim.id) or next(fresh)

    def _fresh(
        self, claims: Sequence[Claim], jobs: int, executor: Cluster | None
    ) -> Generator[Outcome, None, None]:
        if executor or min(jobs, len(claims)) <= 1:
            yield from (self.check(claim, executor) for claim in claims)
            return
        # A worker that dies takes the pool with it, so each claim that is lost runs again alone.
        for claim, outcome in zip(claims, self._in_processes(claims, jobs)):
            (again,) = [outcome] if outcome else self._in_processes([claim], 1)
            yield again or claim.outcome(None, (), "its process died")

    def _in_processes(self, claims: Sequence[Claim], jobs: int) -> Iterator[Outcome | None]:
        # The ledger may be the script that was started.
        with warnings.catch_warnings(), processes(min(jobs, len(claims)), import_main=True) as pool:
            # loky replaces a worker that has grown, between two claims, and nothing is lost.
            warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
            for future in [pool.submit(_check_in_worker, self, claim.id) for claim in claims]:
                yield None if future.exception() else future.result()


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Claims build large graphs that live long, which the default would walk again and again."""
    youngest, *older = gc.get_threshold()
    gc.set_threshold(youngest and max(youngest, ALLOCATIONS_PER_COLLECTION), *older)
    try:
        yield
    finally:
        gc.set_threshold(youngest, *older)


@cache
def _by_id(plan: Plan) -> dict[str, Claim]:
    return {claim.id: claim for claim in plan.select().claims}


def _check_in_worker(plan: Plan, name: str) -> Outcome:
    return plan.check(_by_id(plan)[name])


def _file_name(claim: str) -> str:
    return re.sub(r"[^\w.-]+", "-", claim.lower()).strip(".-")[:100]


def save_witnesses(outcomes: Sequence[Outcome], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    used: set[str] = set()
    for outcome in outcomes:
        for witness in (piece.witness for piece in outcome.evidence):
            if witness and witness.task:
                name = _file_name(outcome.id)
                while name in used:
                    name += "+"
                used.add(name)
                witness.save(folder / f"{name}.toml")
