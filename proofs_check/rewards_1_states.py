"""Kosoy: Example 1, instrumental states, and Propositions 1 to 4 and A.1 to A.4."""

import random
import sys
from collections.abc import Callable, Iterator, Sequence, Sized
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod

from sympy import Matrix, Rational, symbols

from proofs_check.support import hidden
from proofs_check.support.cones import Unknowns, every_state, for_every_state
from proofs_check.support.hidden import ACTIONS, OBSERVATIONS, SEEDED, History, Policy, same
from proofs_check.support.notation import equal
from symudrl import (
    Comparison,
    Evidence,
    ExactRational,
    Quantity,
    Relation,
    check_claims,
    claim,
    cross_check,
    load,
    prove,
    prove_scalar,
    sample,
)
from symudrl.instrumental import (
    InstrumentalState,
    Polytope,
    decide,
    equivalence,
    instrumental_state,
    perception,
)


@claim(
    "rewards/example-1",
    """Under each hypothesis only constants are observable. With the uniform prior, the optimum is
    1/(2(1 − γ)) for the perceived reward, but 1/2 + γ/(1 − γ) for the true one, and 1 − γ times
    their difference tends to 1/2.""",
    scope="every γ in [0, 1)",
    expect="proved",
    wrong={"prior": "3/4"},
    note=(
        "The prior is not stated. The first value needs the uniform one; the second holds for any."
    ),
)
def unlearnable(prior: str = "1/2") -> Iterator[Evidence]:
    hypotheses = [load("unlearnable-plus"), load("unlearnable-minus")]
    values, gamma = perception(hypotheses, [prior, 1 - Fraction(prior)]), symbols("gamma")
    sides = [
        equal(values.perceived, 1 / (2 * (1 - gamma))),
        equal(values.true, Rational(1, 2) + gamma / (1 - gamma)),
    ]
    yield prove_scalar(sides, [gamma >= 0, gamma < 1], label="Both values")
    yield prove(same(values.limit, "1/2", "(1 − γ) times their difference tends to 1/2"))
    yield prove(
        [same(len(decide(x).histories), 1, "Only the constant is observable") for x in hypotheses]
    )


@claim(
    "rewards/definition-4",
    """For four sizes, the convex hull of the deterministic states of IS_n has the dimension that
    Polytope gives, and a facet θ(h) = 0 for each h that Polytope lists. It has 4 vertices for
    (2,2,1), and is a simplex for the two sizes with one action.""",
    scope="""(actions, observations, n) = (2,2,1), (2,2,2), (1,2,3) and (1,3,2); that this hull is
    all of IS_n is not mechanised""",
    expect="proved",
    wrong={"square": 3},
)
def polytopes(square: int = 4) -> Evidence:
    def dimension(points: list[list[ExactRational]]) -> int:
        return int(Matrix(points).to_DM().rank()) - 1

    def relations() -> Iterator[Relation]:
        for sizes in (2, 2, 1), (2, 2, 2), (1, 2, 3), (1, 3, 2):
            polytope = Polytope(*sizes)
            facets = polytope.facets()
            points = [[vertex(history) for history in facets] for vertex in polytope.vertices()]
            if sizes == (2, 2, 1):
                # Distinct vectors of zeros and ones are vertices of their hull.
                yield same(len(set(map(tuple, points))), square, "It has 4 vertices")
            yield same(dimension(points), polytope.dimension, f"The dimension for {sizes}")
            for k in range(len(facets)):
                face = dimension([point for point in points if point[k] == 0])
                yield same(face + 1, polytope.dimension, f"θ(h) = 0 is a facet for {sizes}")
            if sizes[0] == 1:
                yield same(len(points), polytope.dimension + 1, f"{sizes} gives a simplex")

    return prove(relations())


def marginal_equations(
    theta: InstrumentalState, policy: Policy, law: dict[History, ExactRational]
) -> Iterator[Relation]:
    """The two printed equations, for each time."""
    for m in range(theta.depth):
        for a in theta.alphabet.actions.texts:
            expected = sum(p * policy(h[:m]).get(a, 0) for h, p in law.items())
            yield same(sum(p for h, p in law.items() if h[m][0] == a), expected, f"Pr[a_{m} = {a}]")
        for o in theta.alphabet.observations:
            expected = sum(p * theta.next_observation(h[:m], h[m][0])[o] for h, p in law.items())
            yield same(sum(p for h, p in law.items() if h[m][1] == o), expected, f"Pr[o_{m} = {o}]")


@claim(
    "rewards/definition-7",
    "The law θπ, which is θ(h) times the probabilities of h's actions, meets its two equations.",
    scope=f"{every_state(3)}; cross-checked on {SEEDED}",
    expect="bounded",
    wrong={"same_policy": False},
    note="""The equations, like those of Definitions 12 and 13, are written for marginals. They are
    meant given the history so far, and the proofs use them so.""",
)
def product_law(same_policy: bool = True) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> Iterator[Relation]:
        theta, policy = hidden.state(rng, 3), hidden.policy(rng)
        return marginal_equations(
            theta, policy, theta.law(policy if same_policy else hidden.policy(rng))
        )

    def identities(u: Unknowns) -> Iterator[Comparison]:
        law = {h: u.law(0, h, 0 if same_policy else 1) for h in u.histories(u.depth)}
        yield (sum(law.values(), 0 * u.one) == 1).named("The law sums to 1")
        for m in range(u.depth):
            for a in u.actions:
                gap = (p * (int(h[m][0] == a) - u.plays(0, h[:m], a)) for h, p in law.items())
                yield (sum(gap, 0 * u.one) == 0).named(f"The equation for Pr[a_{m} = {a}]")
            for o in u.observations:
                gap = (
                    p * (int(h[m][1] == o) - u.sees(0, h[:m], h[m][0], o)) for h, p in law.items()
                )
                yield (sum(gap, 0 * u.one) == 0).named(f"The equation for Pr[o_{m} = {o}]")

    yield for_every_state(identities)
    yield cross_check(sample(relations, instances=20))


def following(plan: Sequence[str]) -> Callable[[Sized], str]:
    """The policy that takes these actions, whatever it observes."""
    return lambda history: plan[len(history)]


OFF_THE_DOMAIN = "outside the state's domain, both θ(h) and the chance of h are 0"


def plans_reveal(u: Unknowns, letters: int = 2, shorter: int = 0) -> Iterator[Comparison]:
    """θ(h) is the chance of h under the policy that plays h's actions, whatever it observes."""
    state, length = u.state(0), u.depth - shorter
    for history in state:
        plan = [min(a, letters - 1) for a, _ in history]
        factors = (
            int(a == plan[m]) * u.next_observation(state, history[:m], a, o)
            for m, (a, o) in enumerate(history[:length])
        )
        yield (prod(factors, start=u.one) == state[history]).named(f"A law gives θ{history}")


@claim(
    "rewards/proposition-1",
    "Two states of depth n that give the same law under every deterministic policy are equal.",
    scope=f"{every_state(3)}; cross-checked on {SEEDED}",
    expect="bounded",
    wrong={"letters": "a"},
)
def policies_separate(letters: str = "ab") -> Iterator[Evidence]:
    def relation(rng: random.Random) -> Relation:
        model = hidden.pomdp(rng, 1)
        first, second = (instrumental_state(model, state, 2) for state in (0, 1))
        plans = product(letters, repeat=2)
        alike = all(first.law(following(x)) == second.law(following(x)) for x in plans)
        return same(int(alike), int(first == second), "Equal laws mean equal states")

    yield for_every_state(partial(plans_reveal, letters=len(letters)), OFF_THE_DOMAIN)
    yield cross_check(sample(relation))


def laws_mix(
    first: InstrumentalState,
    second: InstrumentalState,
    mixed: InstrumentalState,
    weight: Fraction,
    policy: Policy,
) -> Iterator[Relation]:
    one, other, both = (theta.law(policy) for theta in (first, second, mixed))
    for h in one | other | both:
        yield same(
            both.get(h, 0),
            weight * one.get(h, 0) + (1 - weight) * other.get(h, 0),
            f"The law at {h}",
        )


BY_LENGTH = (
    "the induction on the length of a history, with both sides 0 outside the mixture's domain"
)


def mixed_law(u: Unknowns, swapped: bool) -> Iterator[Comparison]:
    """The mixture of the laws obeys the recursion that defines the law of the mixture."""
    mixed, weight = u.mixture(), 1 - u.weight if swapped else u.weight
    law = {
        h: weight * u.law(0, h) + (1 - weight) * u.law(1, h)
        for h in u.histories(*range(u.depth + 1))
    }
    yield law[()] == 1
    for h, a, o in product(u.unfinished, u.actions, u.observations):
        step = u.plays(0, h, a) * u.next_observation(mixed, h, a, o)
        yield (law[*h, (a, o)] == law[h] * step).named(f"The law at {(*h, (a, o))}")


@claim(
    "rewards/proposition-2",
    "The law of a mixture of states is the mixture of their laws.",
    scope=f"{every_state(3)}; cross-checked on {SEEDED}",
    expect="bounded",
    wrong={"swapped": True},
    note="One line of the proof has θ for θ'.",
)
def mixtures(swapped: bool = False) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> Iterator[Relation]:
        first, second, p = hidden.state(rng, 3), hidden.state(rng, 3), hidden.share(rng)
        return laws_mix(
            first, second, first.mix(second, p), 1 - p if swapped else p, hidden.policy(rng)
        )

    yield for_every_state(partial(mixed_law, swapped=swapped), BY_LENGTH)
    yield cross_check(sample(relations, instances=30))


@claim(
    "rewards/proposition-3",
    """Two environments that give the same law under every deterministic policy have the same
    projection to each finite depth.""",
    scope=f"""{every_state(3)}; cross-checked on states of finite POMDPs, for which equality at
    all depths is decidable: {SEEDED}""",
    expect="bounded",
    wrong={"shorter": 1},
    note="Definition 10 has dom μ ∈ for dom μ ⊆.",
)
def environments_separate(shorter: int = 0) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> list[Relation]:
        model = hidden.pomdp(rng, 1)
        history = equivalence(model, 0, 1).history
        depth = len(history) - shorter if history else 4
        first, second = (instrumental_state(model, state, depth) for state in (0, 1))
        if not history:
            return [same(first.distance(second), 0, "Equivalent states agree to depth 4")]
        laws = [theta.law(following([a for a, _ in history])) for theta in (first, second)]
        return [same(int(laws[0] != laws[1]), 1, "A policy tells different states apart")]

    yield for_every_state(partial(plans_reveal, shorter=shorter), OFF_THE_DOMAIN)
    yield cross_check(sample(relations))


@claim(
    "rewards/proposition-4",
    "The law of a mixture of environments is the mixture of their laws.",
    scope=f"prefixes, for {every_state(4)}; cross-checked on {SEEDED}",
    expect="bounded",
    wrong={"swapped": True},
)
def environments_mix(swapped: bool = False) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> Iterator[Relation]:
        model, p = hidden.pomdp(rng), hidden.share(rng)
        first, second, mixed = (instrumental_state(model, x, 4) for x in (0, 1, {0: p, 1: 1 - p}))
        return laws_mix(first, second, mixed, 1 - p if swapped else p, hidden.policy(rng))

    step = f"{BY_LENGTH}; a law of infinite histories is determined by those of their prefixes"
    yield for_every_state(partial(mixed_law, swapped=swapped), step, depth=4)
    yield cross_check(sample(relations, instances=15))


@claim(
    "rewards/proposition-a.1",
    """Its identity in one real coordinate: a mixture in a cone, normalised, is the mixture of the
    normalised points, weighted by height.""",
    scope="all values",
    expect="proved",
    wrong={"by_height": False},
)
def cone_mixture(by_height: bool = True) -> Evidence:
    p, h, k, u, v = symbols("p h k u v")
    height = p * h + (1 - p) * k
    weight = p * h / height if by_height else p
    premises = [p >= 0, p <= 1, h >= 0, k >= 0, height > 0]
    return prove_scalar(
        equal((p * h * u + (1 - p) * k * v) / height, weight * u + (1 - weight) * v),
        premises,
        label="The identity",
    )


def first_steps(theta: InstrumentalState) -> list[History]:
    return [history for history in theta.domain if len(history) == 1]


@claim(
    "rewards/proposition-a.2",
    "The cone of a projection keeps heights.",
    scope=f"""the projections, the only morphisms to which it is applied, for {every_state(3)};
    cross-checked on {SEEDED}""",
    expect="bounded",
    wrong={"scale": 2},
)
def heights(scale: int = 1) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> Iterator[Relation]:
        theta = hidden.state(rng, 3)
        for step, a in product(first_steps(theta), ACTIONS):
            # The height of the projected cone point is its total mass after any next action.
            mass = sum(theta.project(2)((*step, (a, o))) for o in OBSERVATIONS)
            yield same(mass * scale, theta(step), f"The height at {step}")

    def identities(u: Unknowns) -> Iterator[Comparison]:
        point = {h: u.weight * p for h, p in u.state(0).items()}
        for a, b in product(u.actions, repeat=2):
            kept = u.height(u.projected(point, a), action=b)
            yield (kept * scale == u.height(point)).named("The height is kept")

    yield for_every_state(identities)
    yield cross_check(sample(relations, instances=30))


@claim(
    "rewards/proposition-a.3",
    "Normalising a point of a cone, other than 0, commutes with a projection.",
    scope=f"""the projections, the only morphisms to which it is applied, for {every_state(3)};
    cross-checked on {SEEDED}""",
    expect="bounded",
    wrong={"conditioned": False},
)
def normalising(conditioned: bool = True) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> Iterator[Relation]:
        theta = hidden.state(rng, 3)
        for step in first_steps(theta):
            other = (theta.after(step) if conditioned else theta).project(1)
            yield Quantity.of(theta.project(2).after(step).distance(other)) == 0

    def identities(u: Unknowns) -> Iterator[Comparison]:
        point = {h: u.weight * p for h, p in u.state(0).items()}
        for a in u.actions:
            other = u.projected(u.normalised(point) if conditioned else point, a)
            for h, p in u.normalised(u.projected(point, a)).items():
                yield (p == other[h]).named(f"The two agree at {h}")

    yield for_every_state(identities)
    yield cross_check(sample(relations, instances=30))


@claim(
    "rewards/proposition-a.4",
    "A projection keeps the law of the next observation after every history that it still covers.",
    scope=f"{every_state(3)}; cross-checked on {SEEDED}",
    expect="bounded",
    wrong={"other_action": "b"},
)
def projections(other_action: str | None = None) -> Iterator[Evidence]:
    def relations(rng: random.Random) -> Iterator[Relation]:
        theta = hidden.state(rng, 3)
        for history, a, o in product(theta.project(1).domain, ACTIONS, OBSERVATIONS):
            kept = theta.project(2).next_observation(history, other_action or a)[o]
            yield same(kept, theta.next_observation(history, a)[o], f"θ({o} | {history}, {a})")

    def identities(u: Unknowns) -> Iterator[Comparison]:
        state = u.state(0)
        yield (u.height(u.projected(state)) == 1).named("The projection is a state")
        for h, last in product(u.histories(*range(u.depth - 1)), u.actions):
            shorter = u.projected(state, last)
            for a, o in product(u.actions, u.observations):
                kept = u.next_observation(shorter, h, u.actions[-1] if other_action else a, o)
                yield (kept == u.next_observation(state, h, a, o)).named(f"θ({o} | {h}, {a})")

    yield for_every_state(identities)
    yield cross_check(sample(relations, instances=30))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
