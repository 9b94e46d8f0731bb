"""Ellipsoids {Me : ‖e‖₂ ≤ 1} with complex e, each given by its real matrix M.

`covers` decides whether one holds a sum of others, with its own rounding errors counted.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.taylor import ROUNDING, Floats, upward

# The room that a guess leaves for the check, as a share of each squared half-width.
ROOM = 2.0**-24
# No half-width is smaller, so that underflow in its square is negligible.
THINNEST = 2.0**-440


def box(radii: Floats) -> Floats:
    """Give an ellipsoid that holds the box with these half-widths."""
    return np.diag(upward(radii * np.sqrt(len(radii))) + THINNEST)


def stack(parts: Sequence[Floats], scales: Floats) -> Floats:
    """Build [s_1 M_1 | s_2 M_2 | …] with Σ 1/s_k² < 1 − 2^-21, which holds the parts' sum."""
    sizes = np.array([np.linalg.norm(part / scales[:, None]) for part in parts])
    sizes = np.maximum(sizes, sizes.max() * 2.0**-40)
    stretches = np.sqrt(sizes.sum() / sizes) * (1 + 2.0**-20)
    if not (1 / stretches**2).sum() < 1 - 2.0**-20:
        raise Imprecise
    return np.hstack([part * stretch for part, stretch in zip(parts, stretches)])


def cholesky(gram: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(gram), dtype=np.float64)
    except np.linalg.LinAlgError:
        raise Imprecise from None


def covers(shape: Floats, parts: Sequence[Floats], scales: Floats) -> bool:
    """Whether the sum of the parts is shown to lie in θ times the ellipsoid, for some θ < 1."""
    try:
        stacked, outer = stack(parts, scales), shape @ shape.T
        gap = outer - stacked @ stacked.T
        root = cholesky(gap - np.diag(ROOM * outer.diagonal()))
    except Imprecise:
        return False
    # The gap is positive definite if what is left of it after a square is diagonally dominant.
    rows = np.hstack([shape, stacked, root])
    norms = np.linalg.norm(rows, axis=1)
    rest = (gap - root @ root.T) / norms / norms[:, None]
    error = 2 * len(shape) * (rows.shape[1] + 8) * ROUNDING
    margins = 2 * rest.diagonal() - upward(np.abs(rest).sum(1))
    return bool(((norms >= THINNEST / 2) & np.isfinite(norms) & (margins > error)).all())
