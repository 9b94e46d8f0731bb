"""Guess the maximiser of a likelihood as algebraic functions of the parameter.

With u_j = w_j / q_j, the choices that survive satisfy Σ_j c_j(a)·u_j = 1 and u_j·q_j(m) = w_j. The
unknowns are eliminated by Euclid's algorithm, the cheapest first. Digits of the maximiser at the
sample tell which choices survive, and which factor of each remainder is the one that vanishes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from flint import arb, fmpq, fmpz_mpoly

from symudrl.errors import Rejected
from symudrl.long_run.check.moving_mixture import MovingLikelihood
from symudrl.numbers.functions import ONE, ZERO, RationalFunction, Values
from symudrl.numbers.polynomials import by_power, degree, factors_of, height, ring, variables
from symudrl.numbers.signs import value_at
from symudrl.numbers.systems.branches import Branches, charge_for, remainder, terms_at
from symudrl.runtime.budget import require_within
from symudrl.runtime.precision import working_precision

MOST_SOLUTIONS = 40


def maximiser(
    likelihood: MovingLikelihood, digits: Sequence[fmpq], bits: int
) -> list[RationalFunction]:
    """Guess m from `digits`, which are within about 2^-bits of it at the field's sample."""
    field, small = likelihood.field, fmpq(1, 2 ** (bits // 2))
    used = [a for a, x in enumerate(digits) if x > small]
    likelihood.require_independent(used)
    degree_bound = math.comb(len(likelihood.weights) - 1, len(used) - 1)
    require_within(degree_bound, MOST_SOLUTIONS, "solutions of the conditions for a maximum")
    sample = {field.name: field.sample}
    point = sample | {f"m'{a}": digits[a] for a in used}
    m = [RationalFunction.variable(f"m'{a}") if a in used else ZERO for a in range(len(digits))]
    u, conditions = list[RationalFunction](), [field.total(m) - ONE]
    for j, (weight, mean) in enumerate(zip(likelihood.weights, likelihood.means(m))):
        point[f"u'{j}"] = value_at(weight / mean, point)
        u.append(RationalFunction.variable(f"u'{j}"))
        conditions.append(u[j] * mean - weight)
    conditions += [field.dot(likelihood.columns[a], u) - ONE for a in used]
    with working_precision(2 * bits):
        chain = _triangular([x.over(ring(point))[0] for x in conditions], field, point, small)
    solved: dict[str, RationalFunction] = {}
    for name, pivot in reversed(chain):
        equation = _substituted(pivot, solved)
        if degree(pivot, name) > 1:
            solved[name] = field.adjoin(equation, name, point[name])
        elif name in variables(equation) and len(parts := by_power(equation, name)) == 2:
            solved[name] = RationalFunction(-parts[0], parts[1])
    if len(solved) < len(point) - 1:
        raise Rejected("the equations do not give each unknown by one root")
    return [solved.get(f"m'{a}", ZERO) for a in range(len(m))]


def _substituted(polynomial: fmpz_mpoly, solved: Values) -> fmpz_mpoly:
    """Put in what is solved, and clear the denominators, if the budget allows."""
    powers = [(degree(polynomial, name), x.numerator) for name, x in solved.items()]
    terms = sum(k * math.sqrt(len(x)) for k, x in powers) ** 2
    charge_for(terms, sum(k * height(x) for k, x in powers), 4)
    return RationalFunction.polynomial(polynomial).substitute(solved).numerator


def _triangular(
    conditions: list[fmpz_mpoly], field: Branches, point: dict[str, fmpq], small: fmpq
) -> list[tuple[str, fmpz_mpoly]]:
    """List unknowns, each with an equation that holds none of the earlier ones."""
    balls = {name: arb(x) for name, x in point.items()}

    def vanishing(polynomial: fmpz_mpoly) -> list[fmpz_mpoly]:
        charge_for(len(polynomial), height(polynomial), 4)
        terms = ((x, terms_at(x, balls)) for x, _ in factors_of(polynomial))
        return [x for x, t in terms if abs(sum(t, arb(0))) < small * sum(map(abs, t), arb(0))]

    def cost(choice: tuple[str, fmpz_mpoly]) -> tuple[int, ...]:
        name, pivot = choice
        lead = by_power(pivot, name)[degree(pivot, name)]
        return degree(pivot, name), len({*variables(lead)} - {field.name}), len(pivot)

    equations, chain = [x for condition in conditions for x in vanishing(condition)], []
    while choices := [(y, x) for x in equations for y in variables(x) if y != field.name]:
        name, pivot = min(choices, key=cost)
        while others := [x for x in equations if degree(x, name) > 0 and x != pivot]:
            equations = [pivot, *(x for x in equations if not degree(x, name))]
            equations += [y for x in others for y in vanishing(remainder(x, pivot, name))]
            name, pivot = min(((name, x) for x in equations if degree(x, name)), key=cost)
        equations = [x for x in equations if x != pivot]
        chain.append((name, pivot))
    return chain
