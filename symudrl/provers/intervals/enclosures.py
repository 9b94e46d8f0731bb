"""Enclose quantities on a whole piece of a parameter's range.

A tube around the orbit of each recursion gives the leaves of the expression as Taylor models, and
the rest is arithmetic on those. A factor w that vanishes at the piece's open end is kept apart. On
(0, 1/2], w is α, and α² − α³ is w² times a model of 1 − α, so it is seen to be positive.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq, fmpq_poly

from symudrl.evaluation.evaluators import FormulaEvaluator
from symudrl.evaluation.exclusions import guards_of, has_moving_divisor
from symudrl.evaluation.expression import Expression, Iterates, Position, Question, Source
from symudrl.evaluation.requests import division_by_zero
from symudrl.evaluation.tube_limits import reading_of, recording_for
from symudrl.long_run.circuit import NOTHING
from symudrl.long_run.tubes.circuits import Disc
from symudrl.long_run.tubes.orbits import NotTrapped, Section, sections
from symudrl.numbers.floats import nearest_float
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import dense
from symudrl.numbers.roots import Algebraic, real_roots
from symudrl.numbers.signs import ANY_SIGN, sign
from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.piecewise import Formulas, Piecewise
from symudrl.numbers.systems.taylor import Models, upward
from symudrl.provers.intervals.pieces import FINEST_AIM, Piece

# The work of one operation on single models.
OPERATION = 100_000


@dataclass(frozen=True, eq=False)
class Enclosed:
    """A function on a piece, as w^order times a Taylor model. Without a model it is exactly zero.

    The model of a holomorphic one holds on the whole disc, and any other on the piece.
    """

    field: PieceField
    order: int = 0
    model: Models | None = None
    is_holomorphic: bool = True

    def at_order(self, order: int) -> Models:
        """Give the model that is left if only w^order is kept apart."""
        assert self.model is not None
        if order > self.order:
            raise Imprecise
        disc, model, power = self.field.disc, self.model, self.field.disc.w
        for bit in reversed(f"{self.order - order:b}".lstrip("0")):
            disc.work += 2 * OPERATION
            model, power = model * power if bit == "1" else model, power * power
        return model

    def __add__(self, other: Enclosed) -> Enclosed:
        if self.model is None or other.model is None:
            return other if self.model is None else self
        order = min(self.order, other.order)
        return self.field.made(order, self.at_order(order) + other.at_order(order), self, other)

    def __sub__(self, other: Enclosed) -> Enclosed:
        if self is other:
            return self.field.zero
        return self + (other if other.model is None else replace(other, model=-other.model))

    def signs(self, point: fmpq | None = None) -> frozenset[int]:
        """Give the signs that it may have on the piece, or at one of its points."""
        if self.model is None:
            return frozenset([0])
        ends = self.field.ends if point is None else (point, point)
        low, high = self.model.bounds(*map(self.field.disc.place, ends))
        return frozenset(range(sign(low), sign(high) + 1))

    def blurred(self) -> Enclosed:
        """Widen an enclosure at a point to about what the narrowest piece around it can give."""
        if self.model is None:
            return self
        return replace(self, model=replace(self.model, remainders=64 * self.model.remainders))

    def bounds(self, low: fmpq, high: fmpq) -> tuple[fmpq, fmpq]:
        """Bound its values at the points of the piece from `low` to `high`."""
        if self.model is None:
            return fmpq(0), fmpq(0)
        return self.at_order(0).bounds(*map(self.field.disc.place, (low, high)))

    def signs_given(self, order: int) -> frozenset[int]:
        """Give its possible signs, if it is O(w^order) at the disc's centre, where w is 0."""
        if self.model is None or not self.is_holomorphic or order <= self.order:
            return self.signs()
        # On the piece t has one sign, which is w's times this one.
        side = 1 if self.field.ends[1] > self.field.disc.centre else -1
        model = self.model.over_power(power := order - self.order)
        return replace(self, model=-model if side < 0 and power % 2 else model).signs()


class PieceField:
    def __init__(self, disc: Disc, ends: tuple[fmpq, fmpq], values: Values) -> None:
        self.disc, self.ends, self._values, self.zero = disc, ends, values, Enclosed(self)

    def convert(self, function: RationalFunction) -> Enclosed:
        return self.embed(function.substitute(self._values))

    def made(self, order: int, model: Models, *operands: Enclosed) -> Enclosed:
        self.disc.work += OPERATION
        return Enclosed(self, order, model, all(x.is_holomorphic for x in operands))

    def embed(self, function: RationalFunction) -> Enclosed:
        if function.is_zero():
            return self.zero
        (order,), model = self.disc.inputs([function])
        return self.made(order, model)

    def multiply(self, left: Enclosed, right: Enclosed) -> Enclosed:
        if left.model is None or right.model is None:
            return self.zero
        return self.made(left.order + right.order, left.model * right.model, left, right)

    def divide(self, top: Enclosed, bottom: Enclosed) -> Enclosed:
        if bottom.model is None:
            raise ZeroDivisionError
        return self.multiply(top, self.made(-bottom.order, bottom.model.reciprocals(), bottom))

    def maximum(self, left: Enclosed, right: Enclosed) -> Enclosed:
        gap = left - right
        if (signs := gap.signs()) != ANY_SIGN:
            return right if -1 in signs else left
        # max(x, y) = y + d/2 + |d|/2 for d = x − y, and |d|/2 is within M/4 of M/4 if |d| ≤ M.
        assert gap.model is not None
        most = max(map(abs, gap.model.bounds(*map(self.disc.place, self.ends))))
        half, quarter = (
            Models.rounded([fmpq_poly([x])], self.disc.length) for x in (fmpq(1, 2), most / 4)
        )
        radius = upward(quarter.remainders + np.array([nearest_float(most / 4)]))
        excess = gap.model * half + replace(quarter, remainders=radius)
        return right + Enclosed(self, gap.order, excess, False)


class Enclosures:
    """What all pieces share, for an expression with one free parameter. It pickles.

    Each tube, and all the pieces together, may take this `share` of the usual work.
    """

    def __init__(self, expression: Expression, values: Values, share: float = 1) -> None:
        self.expression, self.values, self.share = expression, values, share
        moving = dict.fromkeys(x.iterates for x in expression.sources if x.n is not None)
        self.recordings = {x: recording_for(x, expression, values) for x in moving}
        # Optimal values have short formulas, and exact ties that no enclosure could settle.
        formulas = FormulaEvaluator(Formulas(values, expression.box))
        self.optimal: dict[tuple[Source, Position], Piecewise] = {}
        for source, leaves in expression.sources.items():
            if source.n is None:
                positions = [leaf.position for leaf in leaves]
                keys = [(source, position) for position in positions]
                self.optimal.update(zip(keys, formulas.leaves(source, positions)))

    def cuts(self, low: fmpq, high: fmpq) -> list[Algebraic]:
        """List the zeros of inputs, the poles and zeros of constants, and the kinks of optima."""
        expression, values = self.expression, self.values

        def roots(functions: Iterable[RationalFunction]) -> list[Algebraic]:
            distinct = dict.fromkeys(p for p in functions if p.names)
            parts = (dense(x) for p in distinct for x in (p.numerator, p.denominator))
            return [root for part in parts for root in real_roots(part, low, high)]

        inputs = {p for x in self.recordings for p in x.algorithm.inputs(elsewhere=True)}
        try:
            cuts = roots([*guards_of(expression, values), *(p.substitute(values) for p in inputs)])
            zeros = roots(p.substitute(values) for p in expression.constants)
        except ZeroDivisionError:
            raise division_by_zero("on a whole interval") from None
        # A constant may change sign within a piece. Its zero is a cut only where that helps.
        cuts += [x for x in zeros if x.is_rational or has_moving_divisor(expression)]
        kinks = (x.polynomial for formula in self.optimal.values() for x in formula.breaks)
        return cuts + [root for polynomial in kinks for root in real_roots(polynomial, low, high)]


class Attempts:
    """Enclosures of some of the roots, on a piece that has no cut but at an open end."""

    def __init__(self, shared: Enclosures, piece: Piece) -> None:
        self._shared, self._piece, self._discs, self.obstacle = shared, piece, list[Disc](), ""

    @property
    def work(self) -> float:
        return sum(disc.work for disc in self._discs)

    def _on(
        self, disc: Disc, ends: tuple[fmpq, fmpq], aim: float, which: Sequence[int]
    ) -> list[Enclosed]:
        shared = self._shared
        expression = Expression([shared.expression.roots[k] for k in which])
        self._discs.append(disc)
        field = PieceField(disc, ends, shared.values)
        evaluator = _Evaluator(shared, expression, field, self._piece.middle, aim)
        numbers = expression.evaluate(evaluator)
        if not all(x.model is None or np.isfinite(x.model.magnitudes()) for x in numbers):
            raise Imprecise
        return numbers

    def whole(self, which: Sequence[int], aim: float = 1) -> list[Enclosed] | None:
        piece = self._piece
        with suppress(Imprecise, ZeroDivisionError):
            return self._on(piece.disc(), piece.ends, min(aim, piece.aim), which)
        return None

    def middle(self, which: Sequence[int], aim: float = 0) -> list[Enclosed] | None:
        """Enclose them at one point alone. If that fails, narrower pieces around it will too."""
        x = self._piece.middle
        try:
            return self._on(Disc(x, fmpq(0)), (x, x), max(aim, FINEST_AIM), which)
        except NotTrapped:
            self.obstacle = "the orbits are not shown to contract within the steps allowed"
        except (Imprecise, ZeroDivisionError):
            self.obstacle = "a denominator is zero or too small, or rounding errors grow too fast"
        return None


class _Evaluator:
    def __init__(
        self, shared: Enclosures, asked: Expression, field: PieceField, inside: fmpq, aim: float
    ) -> None:
        self.field, self._shared = field, shared
        self._inside = Algebraic.of(inside)
        # Iterate n is read off the one before, from which its other commands follow too.
        self._sections: dict[Iterates, dict[float, Section]] = {}
        for iterates, recording in shared.recordings.items():
            if wanted := {x.n - 1 for x in asked.sources if x.iterates is iterates and x.n}:
                self._sections[iterates] = sections(
                    recording, field.disc, wanted, aim, shared.share
                )

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Enclosed]:
        field, disc, recordings = self.field, self.field.disc, self._shared.recordings
        if source.n is None:
            formulas = (self._shared.optimal[source, position] for position in positions)
            return [field.embed(formula.right_of(self._inside)) for formula in formulas]
        pattern, orders, models = (
            self._sections[source.iterates][source.n - 1][:3]
            if source.n
            else (None, (), Models.blank(0, 0, disc.length))
        )
        reading = reading_of(recordings[source.iterates], pattern, source.kind, positions)
        orders, models = reading.circuit(disc, orders, models)
        models = models.without_symbols()
        numbers = [Enclosed(field, order, models[k : k + 1]) for k, order in enumerate(orders)]
        return [field.zero if k == NOTHING else numbers[k] for k in reading.places]

    def answers(self, question: Question, inner: Expression) -> list[Enclosed]:
        return [self.field.embed(RationalFunction.constant(x)) for x in question.numbers(inner)]
