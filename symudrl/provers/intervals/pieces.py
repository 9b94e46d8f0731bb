"""The pieces into which a parameter's range is cut. An open end is one that needs special care."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from flint import fmpq, fmpq_poly

from symudrl.long_run.tubes.circuits import Disc
from symudrl.numbers.roots import Algebraic
from symudrl.results.regions import Span

FINEST_AIM = 1e-14


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """Give a rational of the least denominator in [low, high], by its continued fraction."""
    wholes = []
    while low.ceil() > high:
        wholes.append(whole := low.floor())
        low, high = 1 / (high - whole), 1 / (low - whole)
    fraction = fmpq(low.ceil())
    for whole in reversed(wholes):
        fraction = whole + 1 / fraction
    return fraction


def _bracket(number: Algebraic, step: fmpq) -> tuple[fmpq, fmpq]:
    """Give the nearest multiples of the step, however narrowly the number was isolated before."""
    if number.is_rational:
        return number.low, number.low
    while (whole := (number.low / step).floor()) != (number.high / step).floor():
        number.bisect()
    return whole * step, (whole + 1) * step


def hull(span: Span) -> tuple[fmpq, fmpq]:
    """Give rationals just outside an interval, or its own ends if they are rational."""
    step = fmpq(1, 256)
    while True:
        (low, inner_low), (inner_high, high) = _bracket(span.low, step), _bracket(span.high, step)
        if inner_high - inner_low >= 64 * step:
            return low, high
        step /= 256


@dataclass(frozen=True)
class Piece:
    """`depth` counts the cuts that led to it, and `since_open` those since it had an open end.

    `strikes` counts its last forebears in which even a single point was not decided.
    """

    span: Span
    depth: int = 0
    since_open: int = 0
    strikes: int = 0

    @cached_property
    def ends(self) -> tuple[fmpq, fmpq]:
        return hull(self.span)

    @property
    def width(self) -> fmpq:
        return self.ends[1] - self.ends[0]

    @property
    def anchor(self) -> Algebraic | None:
        """The open end. No piece that is examined has two."""
        span = self.span
        return span.low if not span.has_low else span.high if not span.has_high else None

    @property
    def middle(self) -> fmpq:
        return simplest(self.ends[0] + self.width * 2 / 5, self.ends[1] - self.width * 2 / 5)

    @property
    def aim(self) -> float:
        """How little a tube must move before a trap is sought."""
        return max(FINEST_AIM, 1e-5 / 30.0 ** min(self.depth, 10))

    def landmarks(self) -> list[fmpq]:
        """List a few of its points, the simplest first."""
        points = {simplest(*self.ends), self.middle, *self.ends}
        return sorted((x for x in points if Algebraic.of(x) in self.span), key=lambda x: (x.q, x))

    def disc(self) -> Disc:
        """Give a disc around it, whose w is ± the minimal polynomial of the open end, if any."""
        (low, high), anchor = self.ends, self.anchor
        if anchor is None:
            return Disc((low + high) / 2, self.width / 2)
        factor = fmpq_poly(anchor.polynomial) / anchor.polynomial.leading_coefficient()
        factor *= 1 if factor(self.middle) > 0 else -1
        if anchor.is_rational:
            return Disc(anchor.low, self.width, factor)
        return Disc((low + high) / 2, self.width / 2, factor)

    def cut_at(self, point: fmpq, is_kept: bool = True) -> list[Piece]:
        """Cut it in two. Unless the point is kept, the pieces beside it are open there."""
        span, at = self.span, Algebraic.of(point)
        parts = replace(span, high=at, has_high=is_kept), replace(span, low=at, has_low=is_kept)
        since_open = 0 if self.anchor else self.since_open + 1
        return [
            piece
            for x in parts
            if x.low != x.high
            for piece in Piece(x, self.depth + 1, since_open, self.strikes).examinable()
        ]

    def examinable(self) -> list[Piece]:
        return [self] if self.span.has_low or self.span.has_high else self.cut_at(self.middle)
