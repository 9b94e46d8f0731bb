"""Kosoy: Propositions A.18 to A.21 and appendix B, on the widths of confidence sets.

The RVO dimension is defined in another essay. D here is the longest independent sequence at one θ,
which is no larger, so each bound is checked in a form that is at least as strong.
"""

import random
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate, pairwise, product
from math import factorial, floor

from mpmath import iv
from mpmath.ctx_iv import ivmpf

from proofs_check.support import hidden
from proofs_check.support.hidden import at_most, ends, interval, same
from symudrl import (
    Evidence,
    Relation,
    Undecided,
    check_claims,
    claim,
    prove,
    sample,
    unchecked,
)
from symudrl.instrumental import confidence_set, independent_length

EPISODES = 40
CLASSES = f"""seeded classes of up to 4 functions on up to 3 points, over {EPISODES} episodes, on
which confidence sets that never shrank would break the bound"""
LOOSE = "The bound is far from tight there, so its term in β is not tested by itself"


class Run:
    """A class of functions, and data in episodes of at most T steps."""

    def __init__(self, rng: random.Random) -> None:
        points, self.longest = range(rng.randint(1, 3)), rng.randint(1, 2)
        self.functions = [
            [Fraction(rng.randint(0, 4), 4) for _ in points] for _ in range(rng.randint(2, 4))
        ]
        self.starts = [0, *accumulate(rng.randint(1, self.longest) for _ in range(EPISODES))]
        self.data = [(rng.choice(points), hidden.share(rng)) for _ in range(self.starts[-1])]
        self.dimension, self.theta = independent_length(self.functions), hidden.share(rng)

        largest = 4 * hidden.share(rng) ** 2
        self.radii = sorted(largest * hidden.share(rng) for _ in range(EPISODES))
        self.discount = Fraction(1)

    def beta(self, episode: int) -> list[Fraction]:
        """Bounds on the episode's β."""
        return [self.theta**2 * self.radii[episode]] * 2

    def confident(self, episode: int) -> list[int]:
        # Squared distances are multiples of 1/16, so only the sixteenths of β matter.
        low, high = (floor(16 * end) for end in self.beta(episode))
        if low != high:
            raise Undecided("a function may lie too close to the edge of a confidence set")
        return confidence_set(self.functions, self.data[: self.starts[episode]], Fraction(low, 16))

    def total(self, of_width: Callable[[Fraction], Fraction], shrinking: bool) -> Fraction:
        weighted_sum = Fraction(0)
        for k, (start, end) in enumerate(pairwise(self.starts)):
            kept = self.confident(k) if shrinking else range(len(self.functions))
            for x, _ in self.data[start:end]:
                values = [self.functions[f][x] for f in kept]
                weighted_sum += self.discount**k * of_width(max(values) - min(values))
        return weighted_sum

    def is_wide(self, width: Fraction) -> Fraction:
        return Fraction(width > self.theta)

    def bounded(
        self, of_width: Callable[[Fraction], Fraction], bound: iv.mpf, scale: str, shrinking: bool
    ) -> list[Relation]:
        """No relation if the whole class obeys the bound, which then says nothing of the sets."""
        if self.total(of_width, shrinking=False) <= ends(bound)[1]:
            return []
        return [at_most(self.total(of_width, shrinking), bound * interval(scale), "The bound")]


@claim(
    "rewards/definition-b.1",
    """At one common θ, the longest independent sequences have the lengths 0, 1, 2 and 3 for one
    function, two unit vectors, three unit vectors, and all of {0,1}³.""",
    scope="these four classes",
    expect="proved",
    wrong={"cube": 4},
    note="Definition B.2's least-squares fit needs a rule for ties; here the first function wins.",
)
def independent_sequences(cube: int = 3) -> Evidence:
    units = [[[int(j == k) for j in range(n)] for k in range(n)] for n in (1, 2, 3)]
    corners = [[*corner] for corner in product((0, 1), repeat=3)]
    classes = zip([*units, corners], [0, 1, 2, cube])
    return prove(
        [same(independent_length(members), n, f"The length is {n}") for members, n in classes]
    )


@claim(
    "rewards/proposition-a.18",
    "At most (D + 1)(4β/θ² + T) steps have a confidence set wider than θ.",
    scope=f"{CLASSES}. {LOOSE}",
    expect="checked",
    wrong={"shrinking": False},
)
def wide_steps(scale: str = "1", shrinking: bool = True) -> Evidence:
    def relations(rng: random.Random) -> list[Relation]:
        run = Run(rng)
        bound = (run.dimension + 1) * (4 * run.beta(EPISODES - 1)[1] / run.theta**2 + run.longest)
        return run.bounded(run.is_wide, interval(bound), scale, shrinking)

    return sample(relations, instances=30)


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
def laplace(scale: int | str = 1) -> Iterator[Evidence]:
    def constant(power: int) -> ivmpf:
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
        self.gamma = 1 - hidden.share(rng) / 40
        self.discount = self.gamma**self.longest
        self.constants = [interval(hidden.share(rng) / scale) for scale in (1, 10_000, 1)]
        self.level = self.at_time(1 / (1 - self.gamma))

    def at_time(self, time: Fraction) -> iv.mpf:
        (first, second, delta), t = self.constants, interval(time)
        return first + second * t * iv.log(iv.e * t / delta)

    def beta(self, episode: int) -> list[Fraction]:
        return ends(self.at_time(Fraction(self.starts[episode] + 1)))


WITH_A_CONSTANT = f"with 4 for the constant that the paper leaves unnamed; {CLASSES}. {LOOSE}"


@claim(
    "rewards/proposition-a.20",
    "The discounted count of wide steps is at most a constant times D(β(1/(1 − γ))/θ² + T).",
    scope=WITH_A_CONSTANT,
    expect="checked",
    wrong={"shrinking": False},
)
def discounted_wide_steps(scale: str = "1", shrinking: bool = True) -> Evidence:
    def relations(rng: random.Random) -> list[Relation]:
        run = Discounted(rng)
        bound = run.dimension * (run.level / interval(run.theta**2) + run.longest)
        return run.bounded(run.is_wide, 4 * bound, scale, shrinking)

    return sample(relations, instances=30)


@claim(
    "rewards/proposition-a.21",
    "The discounted sum of widths is at most a constant times DT + √(Dβ(1/(1 − γ))/(1 − γ)).",
    scope=WITH_A_CONSTANT,
    expect="checked",
    wrong={"shrinking": False},
)
def discounted_widths(scale: str = "1", shrinking: bool = True) -> Evidence:
    def relations(rng: random.Random) -> list[Relation]:
        run = Discounted(rng)
        bound = run.dimension * run.longest + iv.sqrt(
            run.dimension * run.level / interval(1 - run.gamma)
        )
        return run.bounded(lambda width: width, 4 * bound, scale, shrinking)

    return sample(relations, instances=30)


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
