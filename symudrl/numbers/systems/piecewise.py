"""Formulas with maxima: rational functions between real algebraic break points."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from symudrl.errors import Undecided, brief
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction, Values
from symudrl.numbers.roots import Algebraic, rational_between
from symudrl.numbers.signs import roots_in, sign_inside, value_at
from symudrl.numbers.systems.base import Field

Operator = Callable[[RationalFunction, RationalFunction], RationalFunction]


@dataclass(frozen=True)
class Piecewise:
    """pieces[k] holds where the parameter `name` lies between breaks[k-1] and breaks[k]."""

    pieces: tuple[RationalFunction, ...]
    breaks: tuple[Algebraic, ...] = ()
    name: str = ""

    @staticmethod
    def merged(
        pieces: Iterable[RationalFunction], breaks: Iterable[Algebraic], name: str
    ) -> Piecewise:
        first, *rest = pieces
        kept, points = [first], []
        for point, piece in zip(breaks, rest, strict=True):
            if piece != kept[-1]:
                kept.append(piece)
                points.append(point)
        return Piecewise(tuple(kept), tuple(points), name if points else "")

    def right_of(self, point: Algebraic) -> RationalFunction:
        return self.pieces[sum(cut <= point for cut in self.breaks)]

    def cells(self, name: str, box: Box) -> Iterator[tuple[Algebraic, Algebraic, RationalFunction]]:
        low, high = map(Algebraic.of, box[name])
        for (left, right), piece in zip(pairwise([low, *self.breaks, high]), self.pieces):
            yield left, right, piece

    def _apply(self, operation: Operator, other: Piecewise) -> Piecewise:
        first = operation(self.pieces[0], other.pieces[0])
        if not (self.breaks or other.breaks):
            return Piecewise((first,))
        name = _one_name([self.name, other.name])
        breaks = sorted({*self.breaks, *other.breaks})
        rest = [operation(self.right_of(point), other.right_of(point)) for point in breaks]
        return Piecewise.merged([first, *rest], breaks, name)

    def __add__(self, other: Piecewise) -> Piecewise:
        return self._apply(operator.add, other)

    def __sub__(self, other: Piecewise) -> Piecewise:
        return self._apply(operator.sub, other)

    def __mul__(self, other: Piecewise) -> Piecewise:
        return self._apply(operator.mul, other)

    def __truediv__(self, other: Piecewise) -> Piecewise:
        return self._apply(operator.truediv, other)

    def is_zero(self) -> bool:
        return all(piece.is_zero() for piece in self.pieces)

    def __str__(self) -> str:
        if not self.breaks:
            return str(self.pieces[0])
        conditions = [f"{self.name} <= {point}" for point in self.breaks] + ["True"]
        cases = ", ".join(f"({piece}, {when})" for piece, when in zip(self.pieces, conditions))
        return f"Piecewise({cases})"


def _one_name(names: Iterable[str]) -> str:
    distinct = sorted(set(names) - {""})
    if len(distinct) > 1:
        raise Undecided(
            f"the formula is piecewise in several parameters ({brief(', '.join(distinct))}); "
            "give values to all but one"
        )
    return distinct[0] if distinct else ""


def sign_cells(
    function: Piecewise, name: str, box: Box
) -> Iterator[tuple[Algebraic, Algebraic, RationalFunction]]:
    """Cut the range of the only parameter into open cells without a zero, pole or break."""
    for low, high, piece in function.cells(name, box):
        parts = [] if piece.is_zero() else [piece.numerator, piece.denominator]
        inner = {root for part in parts for root in roots_in(part, box) if low < root < high}
        for left, right in pairwise([low, *sorted(inner), high]):
            yield left, right, piece


class Formulas(Field[Piecewise]):
    """Piecewise formulas. `divisors` collects the divisors, at whose zeros they do not hold."""

    zero, one = Piecewise((ZERO,)), Piecewise((ONE,))

    def __init__(self, values: Values, box: Box) -> None:
        super().__init__(values)
        self.box = box
        self.divisors: list[Piecewise] = []

    def embed(self, function: RationalFunction) -> Piecewise:
        return Piecewise((function,))

    def divide(self, top: Piecewise, bottom: Piecewise) -> Piecewise:
        self.divisors.append(bottom)
        return top / bottom

    def maximum(self, left: Piecewise, right: Piecewise) -> Piecewise:
        gap = left - right
        names = {gap.name, *(name for piece in gap.pieces for name in piece.names)} - {""}
        if not names:
            return left if gap.pieces[0].rational() >= 0 else right
        if len(names) > 1 and not gap.breaks and (side := sign_inside(gap.pieces[0], self.box)):
            return left if side > 0 else right
        name = _one_name(names)
        cells = list(sign_cells(gap, name, self.box))
        excess = [
            piece if value_at(piece, {name: rational_between(low, high)}) > 0 else ZERO
            for low, high, piece in cells
        ]
        return right + Piecewise.merged(excess, [low for low, _, _ in cells[1:]], name)
