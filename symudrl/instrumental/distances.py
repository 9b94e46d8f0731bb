"""d_tv at depth n, and d_tv^λ (Kosoy, Definitions 15 and 16).

By Proposition A.10, d_tv is the largest total variation that a policy achieves. For the difference
d of two beliefs that is g_n(d), where g_0(d) = |d·1|/2 and g_n(d) = max_a Σ_o g_(n−1)(d·M_ao).
Since g_n(c·d) = |c|·g_n(d), proportional differences are computed once.
"""

from __future__ import annotations

from flint import fmpq

from symudrl.errors import InputError, TooLarge
from symudrl.instrumental.experiments import Experiment
from symudrl.instrumental.operators import Operators, Sparse, operators_at, pairing
from symudrl.instrumental.span import Span
from symudrl.models.labels import Label
from symudrl.models.pomdp import POMDP
from symudrl.numbers.assignments import Given
from symudrl.numbers.chains import OPERATION
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import decimal_text
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import (
    RAISE_IT,
    WORK,
    charge,
    charge_fractions,
    meter,
    metered,
    report_progress,
)

MOST_DIRECTIONS = 200_000

# An observation, the factor by which the next difference is a multiple, and that one's number.
Edge = tuple[int, fmpq, int]


class Differences:
    """The differences d·M_h that histories reach, up to a factor and to what is never observed."""

    def __init__(self, span: Span, gap: Sparse[fmpq]) -> None:
        self.operators, self.span = span.operators, span
        self._numbers: dict[tuple[int, ...], int] = {}
        self._rows: list[Sparse[fmpq]] = []
        # For each difference: the depth at which it is met, its edges by action, and g_0, g_1, ….
        self._depths: list[int] = []
        self.edges: list[dict[int, list[Edge]]] = []
        self.values: list[list[fmpq]] = []
        self.root, self.depth = self._as_multiple(gap, 0), 0

    def _as_multiple(self, row: Sparse[fmpq], depth: int) -> tuple[fmpq, int] | None:
        """Find (c, k) with row = c · difference k, or None if no history observes the row."""
        if self.span.hidden:
            seen = {
                k: x for k, column in enumerate(self.span.columns) if (x := pairing(row, column))
            }
        else:
            seen = dict(sorted(row.items()))
        if not seen:
            return None
        factor = next(iter(seen.values()))
        operations = (
            len(row) * (len(self.span.columns) if self.span.hidden else 1) + 4 * len(seen) + 10
        )
        charge(OPERATION * operations)
        charge_fractions(operations, factor.height_bits())
        # FLINT's fractions hash slowly; their parts do not.
        key = tuple(
            part
            for k, x in seen.items()
            for ratio in [x / factor]
            for part in (k, int(ratio.p), int(ratio.q))
        )
        if key not in self._numbers:
            self._numbers[key] = len(self._rows)
            self._rows.append({state: x / factor for state, x in row.items()})
            self._depths.append(depth)
            self.values.append([abs(sum(self._rows[-1].values(), fmpq(0))) / 2])
        return factor, self._numbers[key]

    def deepen(self) -> None:
        """Expand the newest differences, and compute one more g_n of each."""
        self.depth += 1
        for number in range(len(self.edges), len(self._rows)):
            edges: dict[int, list[Edge]] = {}
            for action, seen in self.operators.matrices:
                row = self.operators.after(self._rows[number], (action, seen))
                if multiple := self._as_multiple(row, self.depth):
                    edges.setdefault(action, []).append((seen, *multiple))
            self.edges.append(edges)
        for number in reversed(range(len(self.edges))):
            left = self.depth - self._depths[number]
            sums = [
                self.total(by_observation, left - 1)
                for by_observation in self.edges[number].values()
            ]
            self.values[number].append(best := max(sums, default=fmpq(0)))
            operations = 3 * sum(map(len, self.edges[number].values())) + 2
            charge(OPERATION * operations)
            charge_fractions(operations, best.height_bits())

    def total(self, edges: list[Edge], left: int) -> fmpq:
        return sum(
            (abs(factor) * self.values[number][left] for _, factor, number in edges), fmpq(0)
        )

    @property
    def distance(self) -> fmpq:
        """d_tv of the two beliefs, at the depth that has been reached."""
        return abs(self.root[0]) * self.values[0][self.depth] if self.root else fmpq(0)

    def reach(self, depth: int, to_the_end: bool = False) -> None:
        """Deepen so far, unless the growth of the differences shows that it cannot be done.

        Beliefs that are told apart for certain stay so, and need no more depth.
        """
        while self.root and self.depth < depth and (to_the_end or self.distance < 1):
            report_progress("deepening", self.depth, depth)
            fresh, start = len(self._rows) - len(self.edges), meter().spent
            try:
                self.deepen()
            except TooLarge:
                raise self._refusal(depth) from None
            growth = (len(self._rows) - len(self.edges)) / max(fresh, 1)
            ahead = min(depth - self.depth, 3) if len(self._rows) > 500 else 0
            size = len(self._rows) * max(growth, 1) ** ahead
            work = (meter().spent - start) * max(depth - self.depth, growth**ahead if ahead else 0)
            if size > MOST_DIRECTIONS * meter().budget or (
                meter().spent > WORK / 100 and work > meter().remaining
            ):
                raise self._refusal(depth, growth)

    def _refusal(self, wanted: int, growth: float = 0) -> TooLarge:
        rate = f", about {growth:.1f} times more with each step" if growth > 1.05 else ""
        return TooLarge(
            f"depth {wanted:,} is out of reach: depth {self.depth:,} already has "
            f"{len(self._rows):,} different beliefs{rate}; lower the depth, or {RAISE_IT}"
        )

    def test(self) -> Experiment:
        """Build a test that attains the distance: it pays 1 where the first belief is likelier."""
        alphabet = self.operators.alphabet
        policy, update = {}, {}
        payoff: dict[Label, int] = {"blind": 0}
        pending = [(0, self.depth, self.root[0] > 0)] if self.root else []
        known = set(pending)
        for node in pending:
            number, left, is_positive = node
            if not left or not self.edges[number]:
                payoff[node] = int((sum(self._rows[number].values(), fmpq(0)) > 0) == is_positive)
                continue
            action, edges = max(
                self.edges[number].items(), key=lambda item: self.total(item[1], left - 1)
            )
            after = {
                alphabet.observations[o]: (k, left - 1, (c > 0) == is_positive) for o, c, k in edges
            }
            name = alphabet.actions[action]
            policy[node], update[node] = name, {name: {None: "blind", **after}}
            pending += [other for other in dict.fromkeys(after.values()) if other not in known]
            known.update(after.values())
        return Experiment(
            alphabet.observations, policy, update, payoff, pending[0] if pending else "blind"
        )


def _differences(operators: Operators[fmpq], first: object, second: object) -> Differences:
    gap = operators.difference(first, second)
    return Differences(Span(operators), gap)


def distance(
    model: POMDP,
    first: object,
    second: object,
    depth: object,
    values: Given = None,
    **named: object,
) -> ExactRational:
    """d_tv: the largest total variation between two beliefs under any policy of `depth` steps.

    `first` and `second` are states of the POMDP `model`, or tables of states and probabilities.
    Parameters take their values from `values` or by keyword. Gives an exact fraction.

    >>> from symudrl.instrumental import distance
    >>> distance(load("tiger"), "tiger-left", "tiger-right", 3)
    1757/2000
    """
    with metered():
        differences = _differences(operators_at(model, values, named), first, second)
        differences.reach(to_count(depth, "the depth"))
        return to_sympy(differences.distance)


def discounted_distance(
    model: POMDP,
    first: object,
    second: object,
    discount: object,
    values: Given = None,
    **named: object,
) -> ExactRational:
    """d_tv^λ: the greatest λ^n · d_tv over all depths n, as an exact fraction.

    `discount` is λ, strictly between 0 and 1. The other arguments are those of `distance`.

    >>> from symudrl.instrumental import discounted_distance
    >>> discounted_distance(load("tiger"), "tiger-left", "tiger-right", "1/2")
    7/20
    """
    if not 0 < (rate := to_rational(discount)) < 1:
        raise InputError("the discount must lie strictly between 0 and 1")
    with metered():
        differences = _differences(operators_at(model, values, named), first, second)
        best, weight = fmpq(0), rate
        # No depth matters once λ^n is below the best so far.
        while differences.root and weight > best:
            try:
                differences.reach(differences.depth + 1)
            except TooLarge as error:
                low, high = decimal_text(best, 9), decimal_text(weight + fmpq(1, 10**9), 9)
                raise TooLarge(f"the distance lies in [{low}, {high}], but {error}") from None
            best, weight = max(best, weight * differences.distance), weight * rate
        return to_sympy(best)
