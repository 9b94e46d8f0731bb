"""Fixed points of the scalar maps h and z (Štrupl et al., Lemmas 30 and 45)."""

from __future__ import annotations

from flint import arb, fmpq

from symudrl.numbers.reals import Real, square_root
from symudrl.runtime.budget import charge_fractions
from symudrl.runtime.precision import working_bits


def peak(horizon: int) -> fmpq:
    """Where u is greatest."""
    return fmpq(2 * horizon - 1, 2 * horizon)


def u(x: fmpq, horizon: int) -> fmpq:
    """For x > 0, h_b(x) − x has the sign of u(x) − b."""
    charge_fractions(1, 2 * horizon * x.height_bits())
    return x ** (2 * horizon - 1) * (1 - x)


def h_root(b: fmpq, horizon: int, end: int) -> Real:
    """x_l(b) if `end` is 0 and x_u(b) if it is 1, for 0 ≤ b ≤ u(peak)."""
    outer, inner = fmpq(end), peak(horizon)
    # u(p/q) has the denominator q^(2N), so a rational root's is known.
    q = b.q.root(2 * horizon)
    could_be_rational = q ** (2 * horizon) == b.q
    for _ in range(max(working_bits(), q.bit_length() + 2 if could_be_rational else 0)):
        middle = (outer + inner) / 2
        outer, inner = (middle, inner) if u(middle, horizon) < b else (outer, middle)
    nearest = fmpq((outer * q + fmpq(1, 2)).floor(), q)
    is_on_this_side = (nearest - peak(horizon)) * (2 * end - 1) >= 0
    if could_be_rational and is_on_this_side and u(nearest, horizon) == b:
        return nearest
    return arb(outer).union(arb(inner))


def z_root(gamma: Real, epsilon: fmpq, share: fmpq) -> Real:
    """x*(γ, ε, M), where `share` is M / |A|."""
    shifted = 1 - epsilon * (1 - share) - gamma
    return (shifted + square_root(shifted * shifted + 4 * gamma * epsilon * share)) / 2


def z_gap(gamma: Real, epsilon: fmpq, share: fmpq) -> Real:
    """c_M − x*, in a form that does not cancel when γ is tiny."""
    return (1 - epsilon) * gamma / (z_root(gamma, epsilon, share) + gamma)
