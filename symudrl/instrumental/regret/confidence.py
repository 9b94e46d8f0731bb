"""Independent sequences and confidence sets of a finite class (Kosoy, Definitions B.1 and B.2).

A function is a list with a number, or a list of numbers, for each point.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from flint import fmpq

from symudrl.errors import InputError
from symudrl.models.reading import members
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.runtime.budget import require_within

MOST_OPERATIONS = 5_000_000
Vector = list[fmpq]


def _vector(value: object) -> Vector:
    return [*map(to_rational, value if isinstance(value, list | tuple) else [value])]


def _functions(given: object) -> list[list[Vector]]:
    functions = [[*map(_vector, members(f, "[0, 1]"))] for f in members(given, "[[0, 1], [1, 0]]")]
    if len({tuple(map(len, function)) for function in functions}) != 1:
        raise InputError("expected one or more functions on the same points")
    return functions


def _squared(left: Vector, right: Vector) -> fmpq:
    if len(left) != len(right):
        raise InputError("an outcome has another length than the functions' values")
    return sum(((x - y) ** 2 for x, y in zip(left, right)), fmpq(0))


def independent_length(functions: Sequence[Sequence[object]]) -> int:
    """The length of the longest sequence of points, each independent of those before.

    Each of the `functions` is a list with a number, or a list of numbers, for each point.
    Independence is that of Kosoy, Definition B.1, at one common θ. The length is a lower bound on
    the RVO dimension.

    >>> from symudrl.instrumental import independent_length
    >>> independent_length([[1, 0, 0], [0, 1, 0], [0, 0, 1]])
    2
    """
    listed = _functions(functions)
    require_within(len(listed) ** 2 * len(listed[0]), MOST_OPERATIONS, "comparisons")
    gaps = {tuple(map(_squared, f, g)) for f, g in combinations(listed, 2)}
    longest, operations = 0, 0
    # It is enough to try θ² just below each squared distance that occurs.
    for level in {gap for squares in gaps for gap in squares if gap}:
        wide = [(squares, [x for x, gap in enumerate(squares) if gap >= level]) for squares in gaps]
        sets = {frozenset[int]()}
        while sets:
            operations += len(sets) * len(wide) * len(listed[0])
            require_within(operations, MOST_OPERATIONS, "or more steps through sets of points")
            longest = max(longest, len(next(iter(sets))))
            sets = {
                past | {x}
                for past in sets
                for squares, points in wide
                if points and sum(squares[k] for k in past) < level
                for x in points
            }
    return longest


def confidence_set(
    functions: Sequence[Sequence[object]], data: Sequence[tuple[object, object]], radius: object
) -> list[int]:
    """The positions of the functions near the least-squares fit (Kosoy, Definition B.2).

    `functions` are as in `independent_length`. `data` lists (point, outcome), and `radius` bounds
    the squared distance from the fit on those points. Of fits that are equally good, the first is
    taken.

    >>> from symudrl.instrumental import confidence_set
    >>> confidence_set([[0, 0], [1, 0], [3, 0]], [(0, 0)], radius=1)
    [0, 1]
    """
    listed = _functions(functions)
    points, outcomes = [to_count(x, "a point") for x, _ in data], [_vector(y) for _, y in data]
    if max(points, default=0) >= len(listed[0]):
        raise InputError(f"the functions have the points 0 to {len(listed[0]) - 1}")

    def error(function: list[Vector], targets: Sequence[Vector]) -> fmpq:
        return sum((_squared(function[x], y) for x, y in zip(points, targets)), fmpq(0))

    best = min(listed, key=lambda function: error(function, outcomes))
    fitted, limit = [best[x] for x in points], to_rational(radius)
    return [k for k, function in enumerate(listed) if error(function, fitted) <= limit]
