"""Kosoy: Propositions A.18 to A.21 and appendix B, on the widths of confidence sets.

The RVO dimension is defined in another essay. D here is the longest independent sequence at one θ,
which is no larger, so each bound is checked in a form that is at least as strong.
"""

import random
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate, pairwise, product
from math import factorial
from typing import Any

from mpmath import iv

from proofs_check.support import hidden
from proofs_check.support.hidden import at_most, ends, interval, same
from symudrl import (
    Evidence,
    Quantity,
    Relation,
    Undecided,
    check_claims,
    claim,
    prove,
    sample,
    unchecked,
)
from symudrl.instrumental import confidence_set, independent_length

CLASSES = "seeded classes of up to 5 functions on up to 4 points, over 12 episodes"


class Run:
    """A class of functions, and data in episodes of at most T steps."""

    def __init__(self, rng: random.Random) -> None:
        points, self.longest = range(rng.randint(1, 4)), rng.randint(1, 3)
        self.functions = [
            [Fraction(rng.randint(0, 4), 4) for _ in points] for _ in range(rng.randint(2, 5))
        ]
        self.starts = [0, *accumulate(rng.randint(1, self.longest) for _ in range(12))]
        self.data = [(rng.choice(points), hidden.share(rng)) for _ in range(self.starts[-1])]
        self.dimension, self.theta = independent_length(self.functions), hidden.share(rng)

    def widths(self, radii: Callable[[int], list[Fraction]]) -> Iterator[tuple[int, Fraction]]:
        """Each step's episode and width. `radii` gives bounds on β for an episode."""
        for k, (start, end) in enumerate(pairwise(self.starts)):
            inner, outer = (confidence_set(self.functions, self.data[:start], r) for r in radii(k))
            if inner != outer:
                raise Undecided("a function lies too close to the edge of a confidence set")
            for x, _ in self.data[start:end]:
                values = [self.functions[f][x] for f in inner]
                yield k, max(values) - min(values)


@claim(
    "rewards/definition-b.1",
    "Independent sequences have the lengths 0, 1, 2 and 3 for the classes below.",
    scope="one function; two and three unit vectors; all of {0,1}³",
    expect="proved",
    wrong={"cube": 4},
    note="Definition B.2's least-squares fit needs a rule for ties; here the first function wins.",
)
def independent_sequences(cube: int = 3) -> Evidence:
    units = [[[int(j == k) for j in range(n)] for k in range(n)] for n in (1, 2, 3)]
    classes: Any = zip([*units, list(product((0, 1), repeat=3))], [0, 1, 2, cube])
    return prove([same(independent_length(own), n, f"The length is {n}") for own, n in classes])


@claim(
    "rewards/proposition-a.18",
    "At most (D + 1)(4β/θ² + T) steps have a confidence set wider than θ.",
    scope=CLASSES,
    expect="checked",
    wrong={"scale": "1/10"},
)
def wide_steps(scale: Any = 1) -> Evidence:
    def relation(rng: random.Random) -> Relation:
        run = Run(rng)
        radii = sorted(hidden.share(rng) ** 2 for _ in range(12))
        count = sum(width > run.theta for _, width in run.widths(lambda k: [radii[k]] * 2))
        bound = (run.dimension + 1) * (4 * radii[-1] / run.theta**2 + run.longest)
        return Quantity.of(count) <= bound * Fraction(scale)

    return sample(relation)


@claim(
    "rewards/proposition-a.19",
    (
        "If f rises, by at most the power α, its Laplace transform at s is at most (1 − 1/e "
        "+ α!) f(1/s)/s."
    ),
    scope="the worst such f for each α ≤ 12, and seeded polynomials with positive coefficients",
    expect="checked",
    wrong={"scale": "1/2"},
)
def laplace(scale: Any = 1) -> Iterator[Evidence]:
    def constant(power: int) -> Any:
        return (1 - iv.exp(-1) + factorial(power)) * interval(Fraction(scale))

    def worst(power: int) -> Relation:
        # The transform of max(1, t^α) at 1 is 1 − 1/e + (α!/e) Σ_(k ≤ α) 1/k!.
        tail = sum(factorial(power) // factorial(k) for k in range(power + 1))
        return at_most(tail, (constant(power) - 1) * iv.e + 1, f"The worst case for α = {power}")

    def relation(rng: random.Random) -> Relation:
        weights, s = [rng.randint(1, 5) for _ in range(rng.randint(1, 6))], hidden.share(rng) * 3
        transform = sum(c * factorial(k) / s ** (k + 1) for k, c in enumerate(weights))
        value = sum(c / s**k for k, c in enumerate(weights))
        return at_most(transform, constant(len(weights) - 1) * interval(value / s), "The bound")

    yield prove([worst(power) for power in range(13)])
    yield sample(relation)


class Discounted(Run):
    """With γ^T > 1/2 and β(t) = η_0 + η_1 t ln(et/δ). After its data, all functions agree."""

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.gamma = 1 - hidden.share(rng) / 5
        self.constants = [interval(hidden.share(rng) / scale) for scale in (10, 100, 1)]
        self.level = self.beta(interval(1 / (1 - self.gamma)))

    def beta(self, t: Any) -> Any:
        first, second, delta = self.constants
        return first + second * t * iv.log(iv.e * t / delta)

    def total(self, of_width: Callable[[Fraction], Any]) -> Any:
        widths = self.widths(lambda k: ends(self.beta(iv.mpf(self.starts[k] + 1))))
        return sum(self.gamma ** (k * self.longest) * of_width(width) for k, width in widths)


WITH_A_CONSTANT = f"with 4 for the constant that the paper leaves unnamed; {CLASSES}"


@claim(
    "rewards/proposition-a.20",
    "The discounted count of wide steps is at most a constant times D(β(1/(1 − γ))/θ² + T).",
    scope=WITH_A_CONSTANT,
    expect="checked",
    wrong={"constant": "1/10"},
)
def discounted_wide_steps(constant: Any = 4) -> Evidence:
    def relation(rng: random.Random) -> Relation:
        run = Discounted(rng)
        bound = run.dimension * (run.level / interval(run.theta**2) + run.longest)
        return at_most(
            run.total(lambda width: width > run.theta),
            bound * interval(Fraction(constant)),
            "The bound",
        )

    return sample(relation)


@claim(
    "rewards/proposition-a.21",
    "The discounted sum of widths is at most a constant times DT + √(Dβ(1/(1 − γ))/(1 − γ)).",
    scope=WITH_A_CONSTANT,
    expect="checked",
    wrong={"constant": "1/10"},
)
def discounted_widths(constant: Any = 4) -> Evidence:
    def relation(rng: random.Random) -> Relation:
        run = Discounted(rng)
        bound = run.dimension * run.longest + iv.sqrt(
            run.dimension * run.level / interval(1 - run.gamma)
        )
        return at_most(
            run.total(lambda width: width), bound * interval(Fraction(constant)), "The bound"
        )

    return sample(relation)


@claim(
    "rewards/proposition-b.1",
    "With probability at least 1 − δ, the true function lies in every confidence set.",
    scope="all classes",
    expect="unchecked",
)
def coverage() -> Evidence:
    return unchecked(
        "It is quoted from another essay. Its σ, covering number and norm are not defined here, "
        "and its constant is not named."
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
