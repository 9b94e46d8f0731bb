"""F contracts an ellipsoid around a centre z, and the orbit enters it.

Vectors are divided by the scales before they are measured. ‖v‖ is then the Euclidean norm, and
|v| is ‖Tv‖ for an integer matrix T. The names are those of docs/proofs/long-run.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from flint import arb, arb_mat, fmpq, fmpz, fmpz_mat

from symudrl.errors import Rejected
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.ratios import exact_image
from symudrl.long_run.check.reduction import require_work
from symudrl.long_run.check.tail import IsolatedTail
from symudrl.long_run.circuit import Gate, RationalMap, Share, Sum, positive_ratio
from symudrl.models.commands import Triple
from symudrl.numbers.systems.algebraics import Algebraics, Residue
from symudrl.numbers.systems.balls import norm_bound
from symudrl.runtime.budget import report_progress, require_within
from symudrl.runtime.precision import working_bits, working_precision

MOST_VARIABLES = 2000
DERIVATIVES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Ellipsoid:
    """The certificate of a contraction: the centre z, the upper triangle `shape` of T, and λ.

    The box has the half-width 2^-(radius + scales[i]) in variable i, and the orbit enters the
    ellipsoid within the steps of `passage`.
    """

    centre: Sequence[fmpq]
    scales: Sequence[int]
    radius: int
    shape: Sequence[Sequence[fmpz]]
    rate: fmpq
    passage: Passage


def jacobian(step: RationalMap, box: Sequence[arb], scales: Sequence[arb]) -> list[list[arb]]:
    """Enclose the Jacobian of F, in the scaled variables, at every point of the box."""
    circuit, size = step.circuit, len(box)
    nodes = circuit.values(box, arb, positive_ratio)
    rows: list[list[arb]] = [[] for _ in box]
    width = max(1, DERIVATIVES_AT_ONCE // len(nodes))
    for first in range(0, size, width):
        report_progress("bounding derivatives", first, size)
        columns = range(first, min(size, first + width))
        # Each node's derivatives by these variables; a node that has none is left out.
        slopes: dict[int, arb_mat] = {
            k: arb_mat([[scales[k] if j == k else 0 for j in columns]]) for k in columns
        }
        for node, gate in circuit.gates:
            factors: dict[int, arb] = {}
            for operand, factor in _partials(gate, nodes):
                if operand in slopes:
                    factors[operand] = factors[operand] + factor if operand in factors else factor
            if factors:
                terms = (slopes[operand] * factor for operand, factor in factors.items())
                slopes[node] = sum(terms, next(terms))
        zero = arb_mat(1, len(columns))
        for row, scale, output in zip(rows, scales, step.outputs):
            row += (slopes.get(output, zero) * (1 / scale)).entries()
    return rows


def _partials(gate: Gate, nodes: Sequence[arb]) -> Iterable[tuple[int, arb]]:
    """Give a gate's derivative by each operand. Its denominator is already shown positive."""
    if isinstance(gate, Sum):
        return zip(gate.left + gate.right, map(nodes.__getitem__, gate.right + gate.left))
    top, other = nodes[gate[0]], nodes[gate[1]]
    if isinstance(gate, Share):
        square = (top + other) * (top + other)
        return [(gate.top, other / square), (gate.rest, -top / square)]
    return [(gate.top, 1 / other), (gate.bottom, -top / (other * other))]


def _dyadic_matrix(rows: list[list[arb]], places: int) -> tuple[fmpz_mat, arb]:
    """Give an integer matrix M, and η ≥ ‖J − M / 2^places‖ for every J within the balls."""
    size, unit = len(rows), arb(2) ** places
    scaled = arb_mat(rows) * unit
    if not _matrix_norm(scaled) < size * unit * unit:
        raise Rejected("the derivatives are too large in the box")
    floors = map(arb.floor, scaled.mid().entries())
    middle = fmpz_mat(size, size, [x.unique_fmpz() or 0 for x in floors])
    return middle, _matrix_norm(scaled - arb_mat(middle)) / unit


def _matrix_norm(matrix: arb_mat) -> arb:
    """Bound the Euclidean norm, whose square is at most the product of the row and column norms."""
    size = matrix.nrows()
    sizes = arb_mat(size, size, [*map(arb.abs_upper, matrix.entries())])
    sums = (x * arb_mat([[1]] * size) for x in (sizes, sizes.transpose()))
    by_rows, by_columns = (reduce(arb.max, x.entries()).upper() for x in sums)
    return (by_rows * by_columns).sqrt()


def _gershgorin_bounds(symmetric: fmpz_mat) -> tuple[fmpz, fmpz]:
    rows = symmetric.tolist()
    discs = [(row[k], sum(map(abs, row), fmpz(0)) - abs(row[k])) for k, row in enumerate(rows)]
    return min(c - r for c, r in discs), max(c + r for c, r in discs)


class Contraction(IsolatedTail):
    """Checks conditions 1 to 4 of "Contraction" in the proofs, and then encloses the limit."""

    rate: fmpq

    def __init__(self, chart: Chart, given: Ellipsoid) -> None:
        super().__init__(reduction := chart.reduction)
        self.chart = chart
        size, self.rate, self.given = reduction.size, given.rate, given
        require_within(size, MOST_VARIABLES, "variables")
        require_work(given.passage.work(reduction), given.passage.steps)
        lengths = [len(given.centre), len(given.scales), *map(len, given.shape)]
        if not size or lengths != [size, size, *range(size, 0, -1)]:
            raise Rejected(f"its sizes are not those of the {size} variables")
        if not 0 < self.rate < 1:
            raise Rejected("its rate is not between 0 and 1")
        self.scales = [arb(fmpq(1, 2) ** k) for k in given.scales]
        self.precision = 2 * given.radius + max(given.scales) + 96
        with working_precision(self.precision):
            self._measure()
            if not self._residual(given.centre) <= (1 - self.rate) * self._reach:
                raise Rejected("F moves the centre too far")
        for n, variables in enumerate(chart.orbit(given.passage)):
            if self._is_inside(variables):
                self.steps = reduction.start + chart.delay + n * chart.period
                break
        else:
            raise Rejected(f"the orbit is not shown to enter within {given.passage.steps} steps")
        self.centre = given.centre

    def _measure(self) -> None:
        """Show that |F(x) − F(y)| ≤ λ|x − y| in the box, and that √σ‖v‖ ≤ |v| ≤ κ‖v‖."""
        given, rate, places = self.given, self.rate, self.given.radius + 24
        radius = arb(fmpq(1, 2) ** given.radius)
        box = [arb(z) + arb(0, radius * scale) for z, scale in zip(given.centre, self.scales)]
        with working_precision(max(64, places + 16)):
            slopes = jacobian(self.chart.step, box, self.scales)
        middle, eta = _dyadic_matrix(slopes, places)
        shape = fmpz_mat([[0] * k + list(row) for k, row in enumerate(given.shape)])
        gram, moved = shape.transpose() * shape, shape * middle
        slack = gram * (rate.p << places) ** 2 - moved.transpose() * moved * rate.q**2
        sigma = fmpq(_gershgorin_bounds(slack)[0], (rate.q << places) ** 2)
        kappa_squared = _gershgorin_bounds(gram)[1]
        if not (sigma > 0 and 2 * rate * kappa_squared * eta <= arb(sigma)):
            raise Rejected(f"F is not shown to contract the box at the rate {rate}")
        self._root_sigma, self._kappa = arb(sigma).sqrt(), arb(kappa_squared).sqrt()
        self._reach = (radius * self._root_sigma).lower()

    def _distance(self, first: Sequence[arb | fmpq], second: Sequence[arb | fmpq]) -> arb:
        """Bound |first − second| from above."""
        gaps = ((arb(x) - y) / s for x, y, s in zip(first, second, self.scales))
        return (self._kappa * norm_bound(gaps)).upper()

    def _residual(self, point: Sequence[fmpq]) -> arb:
        return self._distance(self.chart.step([*map(arb, point)], arb), point)

    def _is_inside(self, point: Sequence[arb | fmpq]) -> bool:
        with working_precision(self.precision):
            # Most points are too far in one of their first coordinates, and need not be read whole.
            gaps = ((arb(point[k]) - z) / self.scales[k] for k, z in enumerate(self.given.centre))
            is_near = all(abs(gap) * self._kappa <= 2 * self._reach for gap in gaps)
            return is_near and self._distance(point, self.given.centre) <= self._reach

    def recentre(self, point: Sequence[fmpq]) -> None:
        """Enclose the limit from another point of the ellipsoid, which may be closer to it."""
        if not self._is_inside(point):
            raise Rejected("the new centre is not in the ellipsoid")
        self.centre = point

    def coordinates(self) -> list[arb]:
        error = self._residual(self.centre) / ((1 - self.rate) * self._root_sigma)
        # No ball is an exact zero: an entry that tends to 0 still matches segments.
        error += arb(2) ** -working_bits()
        return [arb(z) + arb(0, (error * s).upper()) for z, s in zip(self.centre, self.scales)]

    def policy(self) -> dict[Triple, list[arb]]:
        return self.reduction.policy(self.chart.variables(self.coordinates()), arb)

    def exactly(self, point: Sequence[Residue], field: Algebraics) -> dict[Triple, list[Residue]]:
        """Verify that the point is fixed and in the ellipsoid, where only the limit is fixed."""
        with working_precision(self.precision):
            balls = [field.ball(x, 2 * self.precision) for x in point]
        if len(point) != len(self.scales) or not self._is_inside(balls):
            raise Rejected("the point is not in the ellipsoid")
        if exact_image(self.chart.step, point, field.number) != list(point):
            raise Rejected("the point is not fixed")
        return self.reduction.policy(self.chart.variables(point), field.number)
