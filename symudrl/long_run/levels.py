"""A circuit's gates in groups that NumPy can compute together."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symudrl.long_run.circuit import Gate, Sum, operands


class Level(NamedTuple):
    """Gates of one kind that do not depend on each other, with their operands in two runs.

    `starts` says where the operands of each gate begin, and no gate has more than `longest` pairs.
    """

    kind: type
    nodes: NDArray[np.intp]
    left: NDArray[np.intp]
    right: NDArray[np.intp]
    starts: NDArray[np.intp]
    longest: int


def levels(gates: Iterable[tuple[int, Gate]], width: float = math.inf) -> Iterator[Level]:
    """Group gates by rising depth and by kind. A level of sums is cut at `width` products."""
    depths: dict[int, int] = {}
    groups: dict[tuple[int, type], list[dict[int, Sum]]] = {}
    filled: dict[tuple[int, type], int] = {}
    for node, gate in gates:
        left, right = pairs = operands(gate)
        depths[node] = 1 + max(depths.get(k, 0) for k in left + right)
        key = depths[node], type(gate)
        if key not in groups or (isinstance(gate, Sum) and filled[key] + len(left) > width):
            groups.setdefault(key, []).append({})
            filled[key] = 0
        groups[key][-1][node] = pairs
        filled[key] += len(left)
    for depth, kind in sorted(groups, key=lambda key: key[0]):
        for group in groups[depth, kind]:
            lengths = [len(pairs.left) for pairs in group.values()]
            lefts, rights = (
                np.array([k for x in side for k in x]) for side in zip(*group.values())
            )
            starts = np.cumsum([0, *lengths[:-1]])
            yield Level(kind, np.array([*group]), lefts, rights, starts, max(lengths))
