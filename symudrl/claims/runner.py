"""Run claims, in this process or in several, while Lean checks their theorems if asked."""

from __future__ import annotations

import gc
import math
import re
import sys
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, redirect_stdout
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from symudrl.claims.collection import Selection, collect
from symudrl.claims.ledger import Claim, ClaimOutcome
from symudrl.claims.search import counterexamples
from symudrl.errors import InputError, Rejected
from symudrl.provers.evidence import Verdict, cross_check, verdict_of
from symudrl.provers.lean.checking import LeanBuilds
from symudrl.provers.lean.proofs import LeanProof
from symudrl.provers.lean.toolchain import Lake, require_lean
from symudrl.provers.saved_queries import saving_queries
from symudrl.runtime.budget import meter, metered, report_progress
from symudrl.sweeps.workers import Cluster, processes

ALLOCATIONS_PER_COLLECTION = 50_000


@dataclass(frozen=True)
class RunSettings:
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

    def check(self, claim: Claim, executor: Cluster | None = None) -> ClaimOutcome:
        def run() -> ClaimOutcome:
            counterexamples.effort.set(self.effort)
            # --jobs shares out the claims, so a search within one starts no processes of its own.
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
        done: Sequence[ClaimOutcome] = (),
    ) -> Iterator[ClaimOutcome]:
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
    ) -> Generator[ClaimOutcome, None, None]:
        if executor or min(jobs, len(claims)) <= 1:
            yield from (self.check(claim, executor) for claim in claims)
            return
        # A worker that dies takes the pool with it, so each claim that is lost runs again alone.
        for claim, outcome in zip(claims, self._in_processes(claims, jobs)):
            (again,) = [outcome] if outcome else self._in_processes([claim], 1)
            yield again or claim.outcome(None, (), "its process died")

    def _in_processes(self, claims: Sequence[Claim], jobs: int) -> Iterator[ClaimOutcome | None]:
        # The ledger may be the script that was started.
        with warnings.catch_warnings(), processes(min(jobs, len(claims)), import_main=True) as pool:
            # loky replaces a worker that has grown, between two claims, and nothing is lost.
            warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
            for future in [pool.submit(_check_in_worker, self, claim.id) for claim in claims]:
                yield None if future.exception() else future.result()


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Collect garbage less often, since claims build large graphs that live long."""
    youngest, *older = gc.get_threshold()
    gc.set_threshold(youngest and max(youngest, ALLOCATIONS_PER_COLLECTION), *older)
    try:
        yield
    finally:
        gc.set_threshold(youngest, *older)


@cache
def _by_id(plan: RunSettings) -> dict[str, Claim]:
    return {claim.id: claim for claim in plan.select().claims}


def _check_in_worker(plan: RunSettings, name: str) -> ClaimOutcome:
    return plan.check(_by_id(plan)[name])


def _file_name(claim: str) -> str:
    return re.sub(r"[^\w.-]+", "-", claim.lower()).strip(".-")[:100]


def save_witnesses(outcomes: Sequence[ClaimOutcome], folder: Path) -> None:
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


def with_lean(
    claims: Sequence[Claim],
    outcomes: Iterable[ClaimOutcome],
    files: Sequence[tuple[Path, Path]] = (),
) -> Iterator[ClaimOutcome]:
    """Yield the claims' outcomes after Lean's check, and then one for each theorem of the files.

    `files` holds pairs of a Lake project and a file that may import it.
    """
    proofs = [claim.lean for claim in claims if claim.lean]
    for project, file in dict.fromkeys([*((x.project, x.file) for x in proofs), *files]):
        if file and not file.is_file():
            raise InputError(f"{file}: no such file")
        require_lean(project)
    lake, gathered = Lake(meter().budget), []
    with ThreadPoolExecutor(1) as background:
        try:
            building = background.submit(LeanBuilds, lake, proofs, files)
            for outcome in outcomes:
                gathered.append(outcome)
                report_progress("checking claims", len(gathered), len(claims))
            report_progress("waiting for Lean", 0, 1)
            findings = building.result()
        finally:
            lake.stop()
    pending = [*zip(gathered, (claim.lean for claim in claims))]
    names = [file.name for _, file in files]
    for project, file in files:
        shown = file.name if names.count(file.name) == 1 else str(file)
        pending += _theorems_of(project, file, shown, findings)
    first_with: dict[str, str] = {}
    for outcome, proof in pending:
        try:
            yield _promoted(outcome, proof, findings) if proof else outcome
        except Rejected as failure:
            # The log of a build is long, and many claims share it.
            first = first_with.setdefault(str(failure), outcome.id)
            yield _failed(outcome, str(failure) if first == outcome.id else f"fails as for {first}")


def _promoted(outcome: ClaimOutcome, proof: LeanProof, findings: LeanBuilds) -> ClaimOutcome:
    """Mark the outcome as proved, if its check passed. Raises `Rejected` if Lean refuses."""
    proved = findings.evidence(proof)
    # A check that fails may show that the statement does not say what the claim says.
    if not outcome.passed:
        return outcome
    checks = (piece for piece in outcome.evidence if piece.verdict is not Verdict.UNCHECKED)
    evidence = (*proved, *map(cross_check, checks))
    return replace(
        outcome,
        expected=Verdict.PROVED,
        verdict=verdict_of(evidence),
        evidence=evidence,
        is_proved_in_lean=True,
    )


def _failed(outcome: ClaimOutcome, message: str) -> ClaimOutcome:
    error = f"{outcome.error}Lean: {message}"
    return replace(outcome, expected=Verdict.PROVED, verdict=None, error=error)


def _theorems_of(
    project: Path, file: Path, shown: str, findings: LeanBuilds
) -> Iterator[tuple[ClaimOutcome, LeanProof | None]]:
    """Give each theorem of the file as a claim without a check, or else the file's failure."""
    heading = "what the file states", "", Verdict.UNCHECKED, Verdict.UNCHECKED, ()
    try:
        if not (names := findings.audit(project, file).theorems):
            raise Rejected(f"{file.name} holds no theorem")
    except Rejected as failure:
        whole_file = ClaimOutcome(shown, "The theorems of the file.", *heading)
        yield _failed(whole_file, str(failure)), None
        return
    for name in names:
        outcome = ClaimOutcome(f"{shown}/{name}", f"The theorem {name}.", *heading, lean=(name,))
        yield outcome, LeanProof(project, name, file=file)
