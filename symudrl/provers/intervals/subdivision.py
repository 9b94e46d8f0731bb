"""Examine pieces on any executor, and cut those that fail, until none is left or work runs out.

Results are used in a fixed order and work is counted, so the executor changes nothing but the time.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from flint import fmpq

from symudrl.errors import Refusal
from symudrl.evaluation.comparisons import cut
from symudrl.numbers.roots import Algebraic
from symudrl.provers.intervals.enclosures import Enclosures
from symudrl.provers.intervals.pieces import Piece, hull
from symudrl.results.regions import Region, Span
from symudrl.runtime.budget import RAISE_IT, Meter, report_progress
from symudrl.sweeps.workers import Workers, in_order, processes

Goal = TypeVar("Goal")
Finding = TypeVar("Finding")

# About a minute.
MOST_WORK = 6e10
WORK_OF_A_PIECE = 3e6
# A piece is given up after so many strikes, once it is at most this share of the whole.
MOST_STRIKES, WIDEST_GAP = 3, 16
MOST_CUTS, MOST_CUTS_AT_AN_END = 32, 160
GAPS_SHOWN = 6

OUT_OF_WORK = f"the work ran out; {RAISE_IT}"
TOO_NARROW = "the pieces became too narrow"


@dataclass(frozen=True)
class Report(Generic[Finding]):
    """What `examine` found on a piece. `obstacle` says why even one point failed, if it did."""

    finding: Finding
    work: float
    obstacle: str = ""


def _unless_refused(examine: Callable[[], Report[Finding]]) -> Report[Finding] | str:
    try:
        return examine()
    except Refusal as refusal:
        return str(refusal)


class Subdivision(ABC, Generic[Goal, Finding]):
    """A goal is what is still asked of a piece. `gaps` collects what is given up, with reasons."""

    def __init__(
        self,
        enclosures: Enclosures,
        name: str,
        span: Span,
        examine: Callable[[Enclosures, Piece, Goal], Report[Finding]],
    ) -> None:
        self.enclosures, self.name, self.span, self._examine = enclosures, name, span, examine
        self.gaps: list[tuple[Span, str]] = []
        self._whole = Piece(span).width

    @abstractmethod
    def at_point(self, point: Algebraic) -> None:
        """Run the recursion at a cut."""

    @abstractmethod
    def settle(self, piece: Piece, goal: Goal, finding: Finding) -> list[tuple[Piece, Goal]]:
        """Use what `examine` has found, and give the parts that need more."""

    def run(self, goal: Goal, workers: Workers) -> None:
        cuts = self.enclosures.cuts(*hull(self.span))
        cells = [*cut(self.span, cuts)]
        pending: list[tuple[Piece, Goal]] = []
        for cell in cells:
            if cell.low != cell.high:
                closed = (x in self.span and x not in cuts for x in (cell.low, cell.high))
                whole = Piece(Span(cell.low, cell.high, *closed))
                pending += [(piece, goal) for piece in whole.examinable()]
            elif cell.low in cuts:
                self.at_point(cell.low)
        with ExitStack() as stack:
            self._cover(pending, workers, stack)

    def _cover(self, pending: list[tuple[Piece, Goal]], workers: Workers, stack: ExitStack) -> None:
        work = Meter.allowing(MOST_WORK * self.enclosures.share)
        executor, is_first = workers.executor, True
        uncovered, reason = sum((piece.width for piece, _ in pending), fmpq(0)), OUT_OF_WORK
        while pending and work.remaining > 0:
            # The first piece is examined here, so that the workers get the recorded circuits.
            wave, pending = (pending[:1], pending[1:]) if is_first else (pending, [])
            if not is_first and executor is None and (workers.jobs or 1) > 1:
                executor = stack.enter_context(processes(workers.jobs or 1))
            is_here = is_first or executor is None
            where = Workers(jobs=1) if is_here else Workers(executor, workers.jobs)
            calls = enumerate((partial(self._examine, self.enclosures, *job),) for job in wave)
            with closing(where.finished(_unless_refused, calls)) as results:
                reports = in_order(results)
                for piece, goal in wave:
                    if work.remaining <= 0:
                        pending.append((piece, goal))
                        continue
                    done = max(0, int((100 - 100 * uncovered / self._whole).floor()))
                    report_progress(f"covering the range of {self.name}, in %", done, 100)
                    if isinstance(report := next(reports), str):
                        # Narrower pieces would be no smaller.
                        work.spent, reason = math.inf, report
                        pending.append((piece, goal))
                        continue
                    work.spent += report.work + WORK_OF_A_PIECE
                    parts = [*self._parts(piece, goal, report)]
                    uncovered += sum(part.width for part, _ in parts) - piece.width
                    pending += parts
            is_first = False
        self.gaps += [(piece.span, reason) for piece, _ in pending]

    def _parts(
        self, piece: Piece, goal: Goal, report: Report[Finding]
    ) -> Iterator[tuple[Piece, Goal]]:
        piece = replace(piece, strikes=piece.strikes + 1 if report.obstacle else 0)
        is_hopeless = piece.strikes >= MOST_STRIKES and piece.width * WIDEST_GAP <= self._whole
        is_narrow = piece.since_open >= MOST_CUTS or piece.depth >= MOST_CUTS_AT_AN_END
        for part, rest in self.settle(piece, goal, report.finding):
            if is_hopeless or is_narrow:
                self.gaps.append((part.span, report.obstacle or TOO_NARROW))
            else:
                yield part, rest

    def undecided(self) -> Region:
        return _region(span for span, _ in self.gaps)

    def reasons(self) -> str:
        """Say for each reason on which gaps it stood in the way."""
        texts = []
        for reason in dict.fromkeys(reason for _, reason in self.gaps):
            spans = _region(span for span, why in self.gaps if why == reason).spans
            more = f" and {len(spans) - GAPS_SHOWN} more" if len(spans) > GAPS_SHOWN else ""
            texts.append(f"On {Region(spans[:GAPS_SHOWN])}{more}, {reason.rstrip('.')}.")
        return " ".join(texts)


def _region(spans: Iterable[Span]) -> Region:
    return Region(sorted(spans, key=lambda span: (span.low, span.high)))
