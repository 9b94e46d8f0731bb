"""Proven bounds on a quantity for every value of one parameter, as a row of boxes."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import fmpq

from symudrl.errors import InputError, Refusal, Undecided, brief, place
from symudrl.evaluation.comparisons import at_point
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.forms import ranges
from symudrl.evaluation.requests import Enclose, Undefined
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.floats import nearest_float
from symudrl.numbers.functions import Values
from symudrl.numbers.parsing import to_rational
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.base import Imprecise
from symudrl.provers.intervals.enclosures import OPERATION, Attempts, Enclosed, Enclosures
from symudrl.provers.intervals.pieces import Piece
from symudrl.provers.intervals.subdivision import Report, Subdivision, Workers
from symudrl.queries.quantity import Quantity
from symudrl.queries.relations import free_parameter
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import ExactRational
from symudrl.results.regions import Region, Span
from symudrl.runtime.budget import meter, metered
from symudrl.sweeps.workers import Cluster

MOST_SLICES = 512
# A piece that so few cuts led to is cut again anyhow, so its middle is not tried alone.
FREE_CUTS = 2
NARROWEST = fmpq(1, 10**12)
TOO_FINE = "the width asked for is below what doubles give"

Slices = list[tuple[Span, fmpq, fmpq]]


class Slice(NamedTuple):
    """The quantity lies in `values` at every point of `where`."""

    where: Region
    values: Enclosure


@dataclass(frozen=True, repr=False)
class Band:
    """Proven bounds on a quantity along the `parameter`, as `band` gives them.

    `pieces` lists pairs of a `Region`, which is an interval or a point, and the `Enclosure` that
    holds there. They are in order, and cover the range but for `gaps`; `reasons` explains those.
    """

    parameter: str
    pieces: Sequence[Slice]
    gaps: Region
    reasons: str

    @property
    def width(self) -> ExactRational:
        """The width of the widest enclosure."""
        ends = (piece.values.ends for piece in self.pieces)
        return to_sympy(max((high - low for low, high in ends), default=fmpq(0)))

    def at(self, point: object) -> Enclosure:
        """The enclosure of a piece that holds this point."""
        for where, values in self.pieces:
            if point in where:
                return values
        if point in self.gaps:
            raise Undecided(f"the band has a gap at {brief(point)}. {self.reasons}")
        raise InputError(f"{brief(point)} is outside the range of the band")

    def __repr__(self) -> str:
        covered = Region(span for piece in self.pieces for span in piece.where.spans)
        gaps = "" if self.gaps.is_empty else f", with gaps. {self.reasons}"
        return f"<Band for {self.parameter} in {brief(covered, 200)}{gaps}>"


def _slices(number: Enclosed, piece: Piece, width: fmpq) -> Slices | None:
    """Cut a piece until one model is at most this wide on each part, or give up with None."""
    slices: Slices = []
    pending = [piece]
    while pending:
        part = pending.pop()
        number.field.disc.work += 3 * OPERATION
        low, high = number.bounds(*part.ends)
        if high - low <= width:
            slices.append((part.span, low, high))
        elif part.width * MOST_SLICES < piece.width:
            return None
        else:
            pending += reversed(part.cut_at(part.middle))
    return slices


def _is_sharp(number: Enclosed, x: fmpq, width: fmpq) -> bool:
    low, high = number.bounds(x, x)
    return 2 * (high - low) <= width


@np.errstate(all="ignore")
def examine(enclosures: Enclosures, piece: Piece, width: fmpq) -> Report[Slices | None]:
    attempts, slices = Attempts(enclosures, piece), None
    aim = nearest_float(min(width, fmpq(1))) / 1000
    numbers = attempts.whole([0], aim)
    try:
        if numbers and _is_sharp(numbers[0], piece.middle, width):
            slices = _slices(numbers[0], piece, width)
        elif piece.depth >= FREE_CUTS:
            thin = attempts.middle([0], aim / 1000)
            if thin and not _is_sharp(thin[0].blurred(), piece.middle, width):
                attempts.obstacle = TOO_FINE
    except Imprecise:
        attempts.obstacle = "the quantity is not shown to be bounded"
    return Report(slices, attempts.work, attempts.obstacle)


class _Banding(Subdivision[fmpq, Slices | None]):
    def __init__(self, enclosures: Enclosures, name: str, span: Span, places: int) -> None:
        super().__init__(enclosures, name, span, examine)
        self.places, self.bounds = places, list[tuple[Span, Enclosure]]()
        (self._range,) = ranges(enclosures.expression)

    def at_point(self, point: Algebraic) -> None:
        span = Span(point, point)
        try:
            if not point.is_rational:
                raise Undecided("an input or a divisor may vanish at this irrational point")
            request = Enclose([at_point(self.enclosures.values, self.name, point)], self.places)
            with metered(self.enclosures.share * meter().budget):
                self.bounds.append((span, request.answer(self.enclosures.expression).values[0]))
        except (Refusal, Undefined) as refusal:
            self.gaps.append((span, str(refusal)))

    def settle(self, piece: Piece, goal: fmpq, slices: Slices | None) -> list[tuple[Piece, fmpq]]:
        if slices is None:
            return [(part, goal) for part in piece.cut_at(piece.middle)]
        for span, low, high in slices:
            self.bounds.append((span, Enclosure(*self._range.narrowed(low, high), self.places)))
        return []


def band_of(
    expression: Expression,
    values: Values,
    name: str,
    span: Span,
    width: object,
    workers: Workers,
    share: float = 1,
) -> Band:
    """Prove a band with this `share` of the usual work."""
    with place("width"):
        if not (most := to_rational(width)) >= NARROWEST:
            raise InputError(f"expected at least 1e-12, not {brief(most)}")
    # Rounding the two ends outward adds at most a fiftieth of the width.
    places = len(str((100 / most).ceil()))
    banding = _Banding(Enclosures(expression, values, share), name, span, places)
    banding.run(most * 49 / 50, workers)
    banding.bounds.sort(key=lambda pair: (pair[0].low, pair[0].high))
    pieces = [Slice(Region([where]), values) for where, values in banding.bounds]
    return Band(name, pieces, banding.undecided(), banding.reasons())


def band(
    quantity: Quantity,
    over: object = None,
    *,
    width: object = "1/100",
    executor: Executor | Cluster | None = None,
    jobs: int | None = None,
    values: Given = None,
    budget: float | None = None,
    **named: object,
) -> Band:
    """Proven bounds on a quantity for every value of its one free parameter, as a `Band`.

    `over` narrows the range, as in "(0, 1/2]". No enclosure is wider than `width`; where that is
    not reached, the band has a gap. Other parameters get values by name, or in `values`. The work
    goes to `jobs` processes or to an `executor`, if one is given. `budget` allows so many times the
    usual work.

    >>> bounds = band(Recursion(load("boundary-a")).objective(oo), ("1/10", "1/2"))
    >>> bounds
    <Band for alpha in [1/10, 1/2]>
    >>> "39/80" in bounds.at("1/10")
    True
    """
    if not isinstance(quantity, Quantity):
        raise InputError(f"expected a quantity, not {brief(repr(quantity))}")
    expression = quantity.expression()
    fixed = assignment(expression.box, values, named)
    if (name := free_parameter(expression, fixed)) is None:
        raise InputError("a band needs one free parameter; at a point, ask `enclose`")
    span = Span.read(over, expression.box[name])
    with metered(budget):
        return band_of(expression, fixed, name, span, width, Workers(executor, jobs))
