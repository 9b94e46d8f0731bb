"""Guesses of the shapes of tubes. A fault here can lose a proof, but never admit one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symudrl.long_run.tubes.circuits import Disc
from symudrl.long_run.tubes.ellipsoids import ROOM, cholesky, covers, stack
from symudrl.numbers.systems.taylor import Floats


def around(parts: Sequence[Floats], scales: Floats) -> Floats:
    """Guess a square matrix whose ellipsoid holds the sum, and is small in units of `scales`."""
    stacked = stack(parts, scales)
    gram = stacked @ stacked.T
    return cholesky(gram + np.diag(2 * ROOM * gram.diagonal()))


def trap_shape(
    disc: Disc, first: Floats, image: Sequence[Floats], scales: Floats, rounds: int
) -> Floats:
    """Iterate the linear part of a step that takes the ellipsoid `first` to the sum `image`."""
    *moved, miss = image
    shape, inverse = first, np.linalg.inv(first)
    slopes = [part @ inverse for part in moved]
    for k in range(rounds):
        disc.work += 150_000 + len(first) ** 3 * disc.length / 2
        parts = [slope @ shape for slope in slopes]
        if k % 4 == 3 and covers(shape, [*parts, 2 * miss], scales):
            break
        shape = around([*parts, 4 * miss, first], scales)
    return shape
