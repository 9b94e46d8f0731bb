"""Propose points at which a statement on a box may fail, and bounds that may hold.

No proof rests on this module. The checkers test each point and prove each bound, so a bad guess
costs only time. All draws are seeded.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, product

from flint import fmpq

from symudrl.numbers.box import Box, Point
from symudrl.provers.boxes.conditions import Addends, Conditions

INNER_POINTS = 60
# The recursion is run at so many corners, points on other faces, and points inside.
FIRST_POINTS = 16
# Points on the diagonal cut all ranges alike, into at most so many parts.
MOST_PARTS = 12


def inner_points(box: Box, names: Iterable[str], count: int = INNER_POINTS) -> Iterator[Point]:
    """Give the centre, and then points with growing denominators, some of them near faces."""
    rng, ranges = random.Random(0), [(name, *box[name]) for name in sorted(names)]
    for k in range(count):
        size = 2 + k // 2
        shares = [fmpq(j, size) for j in range(1, size)]
        if k % 2:
            shares += [fmpq(1, size**2), 1 - fmpq(1, size**2)] * (size // 2)
        yield {name: low + (high - low) * rng.choice(shares) for name, low, high in ranges}


def first_points(box: Box, closed_ends: Mapping[str, Sequence[fmpq]]) -> Iterable[Point]:
    """Give a corner, an inner point and a point on a face in turn, each only once."""
    rng, inner = random.Random(0), [*inner_points(box, box, 2 * FIRST_POINTS)]
    ends = {name: closed_ends[name] or [inner[0][name]] for name in box}
    if math.prod(map(len, ends.values())) <= FIRST_POINTS:
        corners = [dict(zip(box, corner)) for corner in product(*ends.values())]
    else:
        corners = [{x: rng.choice(ends[x]) for x in box} for _ in range(FIRST_POINTS)]
    on_faces = [
        {x: rng.choice([point[x], rng.choice(ends[x])]) for x in box}
        for point in inner[:FIRST_POINTS]
    ]
    points = chain.from_iterable(zip(corners * FIRST_POINTS, inner[1::2], on_faces))
    return {tuple(point[name] for name in box): point for point in points}.values()


def points_near(box: Box, names: Iterable[str], suspect: Point) -> Iterator[Point]:
    """Give inner points that approach one which may lack parameters, and may lie on a face."""
    on_face = {name: end for name, end in suspect.items() if not box.is_inside({name: end})}
    for sample in inner_points(box, names, 8):
        for bits in 2, 4, 8, 16, 64:
            moved = {name: end + (sample[name] - end) / 2**bits for name, end in on_face.items()}
            yield sample | suspect | moved


def diagonal_points(box: Box, names: Iterable[str]) -> Iterator[Point]:
    ranges = [(name, *box[name]) for name in sorted(names)]
    for share in sorted({fmpq(p, q) for q in range(2, MOST_PARTS + 1) for p in range(1, q)}):
        yield {name: low + (high - low) * share for name, low, high in ranges}


def least_value(box: Box, function: Addends, given: Conditions) -> fmpq:
    """Guess the minimum under the conditions, from inner points and corners."""
    rng, names, values = random.Random(0), sorted(function.names), []
    testable = [x for x in given if x.function.names <= function.names]
    corners = ({x: rng.choice(box[x]) for x in names} for _ in range(INNER_POINTS))
    for point in chain(inner_points(box, names), corners):
        with suppress(ZeroDivisionError):
            if all(x.holds_at(point) for x in testable):
                values.append(function.at(point))
    return min(values, default=fmpq(0))
