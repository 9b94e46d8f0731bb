"""Signs of polynomials in several variables, from their Bernstein coefficients on a box.

A polynomial of degree d in x is Σ b_k C(d, k) t^k (1 − t)^(d − k), with t = (x − low)/(high − low),
and likewise in each other variable. So it is a weighted mean of the b_k, with weights that are
positive inside the box, and it equals the corner coefficients at the corners. Where their signs
differ, the box is halved. On [0, 1], 1 − 3x + 3x² has the coefficients 1, −1/2, 1, but on the
left half 1, 1/4, 1/4, and on the right half their mirror image, so it is positive.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import TypeVar

from flint import fmpq, fmpq_poly, fmpz_mpoly

from symudrl.errors import Undecided
from symudrl.numbers.box import Box, Point, Range
from symudrl.numbers.polynomials import ring, variables
from symudrl.runtime.budget import Meter, meter

MOST_COEFFICIENTS = 200_000
MOST_OPERATIONS = 2_000_000
# No range is halved more often than this.
MOST_HALVINGS = 60

Coefficients = dict[tuple[int, ...], fmpq]
AnyPolynomial = TypeVar("AnyPolynomial", fmpq_poly, fmpz_mpoly)


def _form_in(x: AnyPolynomial, terms: Iterable[AnyPolynomial], ends: Range) -> AnyPolynomial:
    """Give (qq')^d Σ b_k C(d, k) x^k for the d + 1 coefficients, from the constant one up.

    It puts (low + high·x)/(1 + x) for x, and q and q' are the denominators of low and high.
    """
    low, high = ends
    top, bottom = low.p * high.q + high.p * low.q * x, low.q * high.q * (1 + x)
    form, power = 0 * x, x**0
    for term in terms:
        form, power = form * bottom + power * term, power * top
    return form


def extremes(terms: Sequence[fmpq], low: fmpq, high: fmpq) -> tuple[fmpq, fmpq]:
    """Bound Σ terms[k]·x^k from `low` to `high` by its least and greatest Bernstein coefficient."""
    form = _form_in(fmpq_poly([0, 1]), (fmpq_poly([x]) for x in terms), (low, high))
    degree = len(terms) - 1
    scaled = [form[k] / math.comb(degree, k) for k in range(degree + 1)]
    scale = (low.q * high.q) ** degree
    return min(scaled) / scale, max(scaled) / scale


def _bernstein_form(polynomial: fmpz_mpoly, box: Box) -> fmpz_mpoly:
    """Give Σ b_k C(d, k) x^k in every variable, up to a positive factor."""
    names = polynomial.context().names()
    for name, x, degree in zip(names, polynomial.context().gens(), polynomial.degrees()):
        if degree > 0:
            terms = []
            for _ in range(int(degree) + 1):
                polynomial, term = divmod(polynomial, x)
                terms.append(term)
            polynomial = _form_in(x, terms, box[name])
    return polynomial


def form_of_one_sign(polynomial: fmpz_mpoly, box: Box) -> fmpz_mpoly | None:
    """Give the Bernstein form, if it is within the budget and its coefficients have one sign."""
    if math.prod(int(d) + 1 for d in polynomial.degrees()) > MOST_COEFFICIENTS * meter().budget:
        return None
    form = _bernstein_form(polynomial, box)
    return form if len({c > 0 for c in form.coeffs()}) == 1 else None


def evident_sign(polynomial: fmpz_mpoly, box: Box) -> int | None:
    """Give the strict sign on the whole open box, if the coefficients show it."""
    if (form := form_of_one_sign(polynomial, box)) is None:
        return None
    return 1 if form.leading_coefficient() > 0 else -1


@dataclass(frozen=True)
class Patch:
    """A polynomial's Bernstein coefficients on one sub-box, up to a positive factor."""

    names: tuple[str, ...]
    degrees: tuple[int, ...]
    ranges: tuple[Range, ...]
    coefficients: Coefficients

    @staticmethod
    def of(polynomial: fmpz_mpoly, box: Box) -> Patch:
        names = variables(polynomial)
        polynomial = polynomial.project_to_context(ring(names))
        degrees = tuple(map(int, polynomial.degrees()))
        form = {tuple(map(int, k)): c for k, c in _bernstein_form(polynomial, box).terms()}
        coefficients = {
            k: fmpq(form.get(k, 0), math.prod(map(math.comb, degrees, k)))
            for k in product(*(range(d + 1) for d in degrees))
        }
        return Patch(names, degrees, tuple(box[name] for name in names), coefficients)

    def corners(self) -> Iterator[tuple[Point, fmpq]]:
        for sides in product((0, 1), repeat=len(self.names)):
            point = {name: ends[k] for name, ends, k in zip(self.names, self.ranges, sides)}
            yield point, self.coefficients[tuple(d * k for d, k in zip(self.degrees, sides))]

    def halves(self, axis: int) -> Iterator[Patch]:
        """Halve one range, by de Casteljau's algorithm on each line of coefficients along it."""
        left: Coefficients = {}
        right: Coefficients = {}
        for start in (index for index in self.coefficients if index[axis] == 0):
            line = [(*start[:axis], k, *start[axis + 1 :]) for k in range(self.degrees[axis] + 1)]
            row = [self.coefficients[index] for index in line]
            for k in range(len(line)):
                left[line[k]], right[line[-1 - k]] = row[0], row[-1]
                row = [(a + b) / 2 for a, b in pairwise(row)]
        low, high = self.ranges[axis]
        middle = (low + high) / 2
        for ends, coefficients in ((low, middle), left), ((middle, high), right):
            ranges = (*self.ranges[:axis], ends, *self.ranges[axis + 1 :])
            yield Patch(self.names, self.degrees, ranges, coefficients)

    def is_positive_inside(self, box: Box) -> bool:
        """Whether no face of the patch that meets the open box has only the coefficient 0."""
        choices = []
        for name, degree, ends in zip(self.names, self.degrees, self.ranges):
            inner = [[k * degree] for k in (0, 1) if ends[k] != box[name][k]]
            choices.append(inner or [list(range(degree + 1))])
        return all(
            any(self.coefficients[index] for index in product(*face)) for face in product(*choices)
        )


def failing_corner(
    polynomial: fmpz_mpoly, box: Box, is_good: Callable[[fmpq], bool], strict_inside: bool = False
) -> Point | None:
    """Find a point of the closed box whose value is not good, or show that there is none.

    `is_good` asks for > 0 or for ≥ 0. With `strict_inside`, no answer of None is given until the
    polynomial is also shown positive on the open box. Raises Undecided when the work runs out.
    """
    degrees = [int(d) for d in polynomial.degrees() if d > 0]
    cost = math.prod(d + 1 for d in degrees) * (sum(degrees) + 20)
    work, gave_up = Meter.allowing(MOST_OPERATIONS), False
    work.spend(cost)
    pending = deque([(Patch.of(polynomial, box), 0)])
    while pending:
        patch, depth = pending.popleft()
        for corner, value in patch.corners():
            if not is_good(value):
                return corner
        all_are_good = is_good(min(patch.coefficients.values()))
        if all_are_good and (not strict_inside or patch.is_positive_inside(box)):
            continue
        work.spent += 2 * cost
        if work.remaining < 0 or depth > MOST_HALVINGS * len(degrees):
            # The patches that are waiting may still have a failing corner.
            gave_up = True
        else:
            pending.extend((half, depth + 1) for half in patch.halves(depth % len(degrees)))
    if gave_up:
        raise Undecided("subdivision did not settle the sign")
    return None
