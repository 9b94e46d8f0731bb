"""The scalar maps that bound one step, and their fixed points (Štrupl et al., Lemmas 24, 30, 45).

The parameters and arguments of a map may be numbers, SymPy expressions or quantities.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from flint import arb, fmpq

from symudrl.errors import InputError, brief
from symudrl.evaluation.precision import certified
from symudrl.numbers.parsing import to_count, to_function, to_rational
from symudrl.numbers.reals import Real, square_root
from symudrl.queries.quantity import Quantity
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import charge_fractions
from symudrl.runtime.precision import working_bits

if TYPE_CHECKING:
    from sympy import Expr


def peak(horizon: int) -> fmpq:
    """Give (2N − 1)/(2N), where u is greatest."""
    return fmpq(2 * horizon - 1, 2 * horizon)


def u(x: fmpq, horizon: int) -> fmpq:
    """Compute u(x) = x^(2N−1) · (1 − x). For x > 0, h_b(x) − x has the sign of u(x) − b."""
    charge_fractions(1, 2 * horizon * x.height_bits())
    return x ** (2 * horizon - 1) * (1 - x)


def h_root(b: fmpq, horizon: int, end: int) -> Real:
    """Bisect for x_l(b) if `end` is 0, and x_u(b) if it is 1. Both solve u(x) = b ≤ u(peak)."""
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
    """Compute the fixed point x*(γ, ε, M) of z, where `share` is M / |A|."""
    shifted = 1 - epsilon * (1 - share) - gamma
    return (shifted + square_root(shifted * shifted + 4 * gamma * epsilon * share)) / 2


def z_gap(gamma: Real, epsilon: fmpq, share: fmpq) -> Real:
    """Compute 1 − ε(1 − M/|A|) − x*, in a form that does not cancel when γ is tiny."""
    return (1 - epsilon) * gamma / (z_root(gamma, epsilon, share) + gamma)


def _term(value: object) -> Expr:
    from sympy import Expr, Float

    is_symbolic = isinstance(value, Quantity | Expr) and not isinstance(value, Float)
    return value if is_symbolic else to_sympy(to_function(value))


@dataclass(frozen=True)
class ScalarMap:
    """A map x ↦ f(x). Call it on a number, an expression or a quantity."""

    _apply: Callable[[Expr], Expr]
    _roots: Callable[[], list[Real]]

    def __call__(self, x: object) -> Expr:
        image = self._apply(_term(x))
        if getattr(image, "is_number", False) and not image.is_finite:
            raise InputError(f"the map divides by zero at {brief(x)}")
        return image

    def fixed_points(self, digits: int = 15) -> list[ExactRational | Enclosure]:
        """The fixed points in (0, 1], in order: exact if rational, and else enclosed."""
        return [to_sympy(x) for x in certified(self._roots, digits)]

    def __repr__(self) -> str:
        return f"<x -> {getattr(image := self('x'), 'text', image)}>"


def _positive(value: object, name: str) -> fmpq:
    if (number := to_rational(value)) <= 0:
        raise InputError(f"{name} must be positive")
    return number


def _f(gamma: Expr, x: Expr) -> Expr:
    return x / (x + gamma)


def _f_roots(gamma: Expr) -> list[Real]:
    return [x for x in [1 - _positive(gamma, "gamma")] if x > 0]


def f_map(gamma: object) -> ScalarMap:
    """The map f(x) = x / (x + γ) (Štrupl et al., Lemma 24). Call it, or ask its `fixed_points`.

    >>> f_map("1/4")("1/2"), f_map("1/4").fixed_points()
    (2/3, [3/4])
    """
    return ScalarMap(partial(_f, _term(gamma)), partial(_f_roots, _term(gamma)))


def _h(b: Expr, horizon: int, x: Expr) -> Expr:
    return x ** (2 * horizon) / (x ** (2 * horizon) + b)


def _h_roots(b: Expr, horizon: int) -> list[Real]:
    level, top = _positive(b, "b"), u(peak(horizon), horizon)
    if level >= top:
        return [peak(horizon)] if level == top else []
    return [h_root(level, horizon, end) for end in (0, 1)]


def h_map(b: object, horizon: object) -> ScalarMap:
    """The map h(x) = x^(2N) / (x^(2N) + b), with N the horizon (Štrupl et al., Lemma 30).

    Call it, or ask its `fixed_points`.
    """
    given = _term(b), to_count(horizon, "the horizon", 1)
    return ScalarMap(partial(_h, *given), partial(_h_roots, *given))


def _z(gamma: Expr, epsilon: Expr, share: Expr, x: Expr) -> Expr:
    return (1 - epsilon) * x / (x + gamma) + epsilon * share


def _z_roots(gamma: Expr, epsilon: Expr, share: Expr) -> list[Real]:
    rate, part = _positive(epsilon, "epsilon"), _positive(share, "the share")
    if max(rate, part) > 1:
        raise InputError("epsilon and the share are at most 1")
    return [z_root(_positive(gamma, "gamma"), rate, part)]


def z_map(gamma: object, epsilon: object, share: object) -> ScalarMap:
    """The map z(x) = (1 − ε) · x / (x + γ) + ε · share (Štrupl et al., Lemma 45).

    `share` is M / |A|. Call the map, or ask its `fixed_points`.
    """
    given = [*map(_term, (gamma, epsilon, share))]
    return ScalarMap(partial(_z, *given), partial(_z_roots, *given))
