"""Decide relations on an interval of one parameter, piece by piece and without a formula.

On each piece, left − right is enclosed. A relation that admits all signs which that leaves possible
is done, and for the others the piece is cut. An exact zero becomes an open end, where its order is
divided out: α² − α³ ≥ 0 is run at 0 itself, and shown beside 0 by the sign of 1 − α.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from flint import fmpq

from symudrl.errors import Refusal
from symudrl.evaluation.comparisons import at_point, is_small
from symudrl.evaluation.expression import Expression, combined, constant, has_long_run
from symudrl.evaluation.forms import ranges
from symudrl.evaluation.limits import Limit
from symudrl.evaluation.recheck import Disagreement
from symudrl.evaluation.requests import Undefined
from symudrl.long_run.tubes.circuits import DEGREE
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import ANY_SIGN, sign
from symudrl.provers.failures import Failure, sign_at, with_value
from symudrl.provers.intervals.enclosures import Attempts, Enclosed, Enclosures
from symudrl.provers.intervals.pieces import Piece, hull
from symudrl.provers.intervals.subdivision import Report, Subdivision, Workers
from symudrl.queries.relations import Relation
from symudrl.results.regions import Span
from symudrl.runtime.budget import meter, metered

# Exact values are tried at points with no longer denominators, and at the ends.
SIMPLE = 1000
# The share of the budget for the order of a zero.
GLANCE = 0.05
GAPS_PROBED = 4
AT_A_ROOT = "an input or a divisor may vanish, and the long run is proved at rational points only"
TOO_CLOSE = "the two sides are equal, or too close for doubles"


@dataclass(frozen=True)
class Demand:
    """A difference must have an `admitted` sign. It has a `possible` one, and is O(w^order)."""

    admitted: frozenset[int]
    possible: frozenset[int]
    order: int | None = None

    def is_met(self, signs: frozenset[int]) -> bool:
        return signs & self.possible <= self.admitted


Demands = Mapping[int, Demand]


@dataclass
class Findings:
    """The relations that are still `open` on a piece, each by its number, and where to look.

    `failing` has points at which they certainly fail, and `tied` a point at which they may.
    `flat` has the order that was kept apart, for those that may vanish faster at the open end.
    """

    open: list[int]
    failing: list[tuple[fmpq, int]] = field(default_factory=list)
    tied: list[tuple[fmpq, int]] = field(default_factory=list)
    flat: dict[int, int] = field(default_factory=dict)


def _signs(number: Enclosed, demand: Demand, piece: Piece) -> frozenset[int]:
    if demand.order is None or piece.anchor is None:
        return number.signs()
    return number.signs() & number.signs_given(demand.order)


@np.errstate(all="ignore")
def examine(enclosures: Enclosures, piece: Piece, demands: Demands) -> Report[Findings]:
    attempts, findings = Attempts(enclosures, piece), Findings([])
    numbers = dict(zip(demands, attempts.whole([*demands]) or ()))
    unsure = []
    for k, demand in demands.items():
        if (number := numbers.get(k)) and demand.is_met(_signs(number, demand, piece)):
            continue
        findings.open.append(k)
        for x in piece.landmarks():
            signs = number.signs(x) if number else ANY_SIGN
            if signs.isdisjoint(demand.admitted):
                findings.failing.append((x, k))
            elif not demand.is_met(signs):
                findings.tied.append((x, k))
        if (piece.middle, k) in findings.tied:
            unsure.append(k)
        anchor = piece.anchor
        if number and anchor and anchor.is_rational and 0 in number.signs(anchor.low):
            findings.flat[k] = number.order
    if unsure and not findings.failing:
        for k, number in zip(unsure, attempts.middle(unsure) or ()):
            if number.signs().isdisjoint(demands[k].admitted):
                findings.failing.append((piece.middle, k))
            elif not demands[k].is_met(number.blurred().signs()):
                attempts.obstacle = TOO_CLOSE
    return Report(findings, attempts.work, attempts.obstacle)


class _Refuted(Exception):
    pass


class Cover(Subdivision[Demands, Findings]):
    """The relations hold off the `gaps`, unless there is a `failure`. That one is confirmed."""

    def __init__(
        self, relations: Sequence[Relation], values: Values, name: str, span: Span, workers: Workers
    ) -> None:
        expression = Expression([relation.difference for relation in relations])
        super().__init__(Enclosures(expression, values), name, span, examine)
        self.relations, self.values = relations, values
        self.failure: Failure | None = None
        self._zeros: dict[tuple[fmpq, int], bool] = {}
        self._orders: dict[tuple[fmpq, bool, int], int] = {}
        demands = {}
        for k, (relation, known) in enumerate(zip(relations, ranges(expression))):
            least = -1 if known.low is None else sign(known.low)
            most = 1 if known.high is None else sign(known.high)
            admitted = frozenset(filter(relation.admits, ANY_SIGN))
            demands[k] = Demand(admitted, frozenset(range(least, most + 1)))
        with suppress(_Refuted):
            self.run(demands, workers)
            # Balls have more digits than doubles, and other proofs of the long run.
            for gap in [x for x in self.undecided().spans if x.low != x.high][:GAPS_PROBED]:
                for k in demands:
                    with suppress(Refusal):
                        self._sign(Algebraic.of(Piece(gap).middle), k)

    def _difference(self, k: int) -> Expression:
        return Expression([self.relations[k].difference])

    def _sign(self, point: Algebraic, k: int) -> int | None:
        """Run the recursion at a point for the sign of difference k. A failure ends the search."""
        relation, there = self.relations[k], with_value(self.values, self.name, point)
        with metered():
            if relation.admits(side := sign_at(relation, *there)):
                return side
            (failure := Failure(relation, *there, side is None)).confirm()
        self.failure = failure
        raise _Refuted

    def at_point(self, point: Algebraic) -> None:
        for k in range(len(self.relations)):
            try:
                self._sign(point, k)
            except Refusal as refusal:
                is_beyond = not point.is_rational and has_long_run(self._difference(k))
                self.gaps.append((Span(point, point), AT_A_ROOT if is_beyond else str(refusal)))
                return

    def _is_zero(self, x: fmpq, k: int) -> bool:
        """Whether a little work shows that the difference is zero at this point."""
        point = Algebraic.of(x)
        if (x, k) not in self._zeros and (x.q <= SIMPLE or x in hull(self.span)):
            self._zeros[x, k] = False
            with suppress(Refusal):
                if is_small(self._difference(k), at_point(self.values, self.name, point)):
                    self._zeros[x, k] = self._sign(point, k) == 0
        return self._zeros.get((x, k), False)

    def _order(self, piece: Piece, k: int, order: int) -> int:
        """Raise the known order of a difference at the open end, as far as exact limits show."""
        assert piece.anchor is not None
        root, is_left, node = piece.anchor.low, piece.span.has_low, self.relations[k].difference
        if (root, is_left, k) in self._orders:
            return self._orders[root, is_left, k]
        w = RationalFunction.variable(self.name) - RationalFunction.constant(root)
        limit = Limit([self.values], self.name, root, "-" if is_left else "+", None)
        is_finite = not has_long_run(self._difference(k))
        if is_finite and abs(order) <= 8 * DEGREE:
            power = ONE
            for _ in range(abs(order)):
                power = power * w if order > 0 else power / w
            with suppress(Refusal, Undefined), metered(GLANCE * meter().budget):
                for _ in range(DEGREE):
                    quotient = Expression([combined("/", node, constant(power, node.box))])
                    (value,) = limit.answer(quotient).values
                    if not isinstance(value, fmpq) or value:
                        break
                    order, power = order + 1, power * w
        return self._orders.setdefault((root, is_left, k), order)

    def settle(
        self, piece: Piece, goal: Demands, findings: Findings
    ) -> list[tuple[Piece, Demands]]:
        if not findings.open:
            return []
        if findings.failing:
            x, k = min(findings.failing, key=lambda pair: (pair[0].q, pair))
            try:
                self._sign(Algebraic.of(x), k)
            except Refusal as refusal:
                self.gaps.append((piece.span, f"a failure at {x} is not confirmed: {refusal}"))
                return []
            raise Disagreement(self.relations[k].text)
        orders = {k: self._order(piece, k, order) for k, order in findings.flat.items()}
        ties = findings.tied[:1] + [pair for pair in findings.tied if pair[0] in hull(self.span)]
        if (zero := next((x for x, k in ties if self._is_zero(x, k)), None)) is not None:
            self.at_point(Algebraic.of(zero))
        parts = piece.cut_at(piece.middle) if zero is None else piece.cut_at(zero, False)
        plain = {k: replace(goal[k], order=None) for k in findings.open}
        flat = {k: replace(goal[k], order=orders.get(k)) for k in findings.open}
        return [(part, flat if part.anchor == piece.anchor else plain) for part in parts]
