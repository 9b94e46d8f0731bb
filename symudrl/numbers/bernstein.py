"""Signs of polynomials in several variables, from their Bernstein coefficients on sub-boxes.

A polynomial is a weighted mean of these coefficients, with weights that are positive inside the
box, and it equals the corner coefficients at the corners.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

from flint import fmpq, fmpq_poly, fmpz_mpoly

from symudrl.numbers.box import Box, Range
from symudrl.numbers.polynomials import ring, variables
from symudrl.runtime.budget import meter

MOST_OPERATIONS = 2_000_000

Coefficients = dict[tuple[int, ...], fmpq]
Point = dict[str, fmpq]


@dataclass(frozen=True)
class Patch:
    """A polynomial's Bernstein coefficients on one sub-box."""

    names: tuple[str, ...]
    degrees: tuple[int, ...]
    ranges: tuple[Range, ...]
    coefficients: Coefficients

    def corners(self) -> Iterator[tuple[Point, fmpq]]:
        for sides in product((0, 1), repeat=len(self.names)):
            point = {name: ends[k] for name, ends, k in zip(self.names, self.ranges, sides)}
            yield point, self.coefficients[tuple(d * k for d, k in zip(self.degrees, sides))]

    def halves(self, axis: int) -> Iterator[Patch]:
        """De Casteljau's algorithm."""
        left: Coefficients = {}
        right: Coefficients = {}
        for line in _lines(self.degrees, axis):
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
        """Whether the polynomial is shown positive where this patch meets the open box."""
        if min(self.coefficients.values()) < 0:
            return False
        # With no negative coefficient, it vanishes on a face just when that face's all do.
        choices = []
        for name, degree, ends in zip(self.names, self.degrees, self.ranges):
            inner = [[k * degree] for k in (0, 1) if ends[k] != box[name][k]]
            choices.append(inner or [list(range(degree + 1))])
        return all(
            any(self.coefficients[index] for index in product(*face)) for face in product(*choices)
        )


def _lines(degrees: tuple[int, ...], axis: int) -> Iterator[list[tuple[int, ...]]]:
    for index in product(*(range(1 if k == axis else d + 1) for k, d in enumerate(degrees))):
        yield [(*index[:axis], k, *index[axis + 1 :]) for k in range(degrees[axis] + 1)]


def _first_patch(polynomial: fmpz_mpoly, box: Box) -> Patch:
    names = variables(polynomial)
    polynomial = polynomial.project_to_context(ring(names))
    degrees = tuple(map(int, polynomial.degrees()))
    table = {tuple(map(int, powers)): fmpq(c) for powers, c in polynomial.terms()}
    for axis, (name, degree) in enumerate(zip(names, degrees)):
        low, high = box[name]
        for line in _lines(degrees, axis):
            powers = fmpq_poly([table.get(index, 0) for index in line])
            scaled = powers(fmpq_poly([low, high - low]))
            shifted = fmpq_poly([scaled[k] for k in range(degree, -1, -1)])(fmpq_poly([1, 1]))
            for k, index in enumerate(line):
                table[index] = shifted[degree - k] / math.comb(degree, k)
    return Patch(names, degrees, tuple(box[name] for name in names), table)


class Subdivision:
    """Visit patches breadth first; the caller splits those that it cannot settle."""

    def __init__(self, polynomial: fmpz_mpoly, box: Box) -> None:
        degrees = [int(d) for d in polynomial.degrees() if d > 0]
        self._cost = math.prod(d + 1 for d in degrees) * (sum(degrees) + 20)
        self._left = MOST_OPERATIONS - self._cost
        self.gave_up = self._left < 0
        self._pending = deque([] if self.gave_up else [(_first_patch(polynomial, box), 0)])
        self._depth = 0

    def __iter__(self) -> Iterator[Patch]:
        while self._pending:
            patch, self._depth = self._pending.popleft()
            yield patch

    def split(self, patch: Patch) -> None:
        self._left -= 2 * self._cost
        if self._left < 0 or self._depth > 60 * len(patch.names):
            self.gave_up = True
        else:
            halves = patch.halves(self._depth % len(patch.names))
            self._pending.extend((half, self._depth + 1) for half in halves)


MOST_COEFFICIENTS = 200_000


def homogenised(polynomial: fmpz_mpoly, box: Box) -> fmpz_mpoly | None:
    """A positive multiple of the polynomial, if its coefficients have one sign; else None.

    In the result, x^k stands for (x − low)^k (high − x)^(d − k), where d is the degree in x.
    """
    degrees = dict(zip(polynomial.context().names(), map(int, polynomial.degrees())))
    if math.prod(d + 1 for d in degrees.values()) > MOST_COEFFICIENTS * meter().budget:
        return None
    generators = dict(zip(degrees, polynomial.context().gens()))
    for name in variables(polynomial):
        (low, high), x = box[name], generators[name]
        top, bottom = low.p * high.q + high.p * low.q * x, low.q * high.q * (1 + x)
        rest, polynomial, power = polynomial, 0 * x, x**0
        for _ in range(degrees[name] + 1):
            rest, coefficient = divmod(rest, x)
            polynomial, power = polynomial * bottom + coefficient * power, power * top
    return polynomial if len({c > 0 for c in polynomial.coeffs()}) == 1 else None


def evident_sign(polynomial: fmpz_mpoly, box: Box) -> int | None:
    """The strict sign on the whole open box, where the coefficients show it."""
    if (form := homogenised(polynomial, box)) is None:
        return None
    return 1 if form.leading_coefficient() > 0 else -1
