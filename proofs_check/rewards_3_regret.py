"""Kosoy: Theorem 2, and Propositions A.13 to A.17 on its learner's regret and episodes.

Episode k runs from N_k to M_k, for 1 to 2T − 1 steps, and the experiment from M_k to N_(k+1).
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import count
from operator import add
from typing import TypeVar

from mpmath import iv
from mpmath.ctx_iv import ivmpf

from proofs_check.support import hidden, learning
from proofs_check.support.hidden import at_most, interval, same
from symudrl import (
    Evidence,
    Exact,
    Quantity,
    Relation,
    check_claims,
    claim,
    prove,
    sample,
    unchecked,
)
from symudrl.instrumental import Learner, Moment, doors

CLASSES = "seeded classes of 3 deterministic MDPs, with experiments of 1 or 2 steps"

Values = Mapping[Hashable, Exact]
Gain = Callable[[Moment[Hashable]], Exact | int]
Discount = TypeVar("Discount", Fraction, Quantity)


class Terms:
    """The sums of Proposition A.13, as gains at the learner's moments."""

    def __init__(self, agent: Learner, gamma: Fraction) -> None:
        self.agent, self.gamma = agent, gamma
        self.policies, self.values = agent.optimal_policies(gamma), agent.optimal_values(gamma)
        self.rewards = agent.rewards

    def after(self, kernel: int, state: Hashable, action: Hashable, values: Values) -> Exact:
        moves = learning.moves(self.agent, kernel, state, action)
        return reduce(add, (p * values[t] for t, p in moves.items()))

    def followed(self, kernel: int, policy: int, steps: int, values: Values) -> Values:
        """E_(kernel, policy)^steps of the values."""
        for _ in range(steps):
            values = {s: self.after(kernel, s, a, values) for s, a in self.policies[policy].items()}
        return values

    def within_episodes(self, moment: Moment[Hashable]) -> Exact | int:
        phase, truth, k, state, action, _ = moment
        if phase != "episode" or k is None or action is None:
            return 0
        drift = self.after(k, state, action, self.values[k]) - self.after(
            truth, state, action, self.values[k]
        )
        return (1 - self.gamma) * (
            self.rewards[k][state] - self.rewards[truth][state]
        ) + self.gamma * drift

    def at_their_ends(self, moment: Moment[Hashable]) -> Exact | int:
        phase, truth, k, state, _, length = moment
        if phase != "start" or k is None or length is None:
            return 0
        swapped, actual = (
            self.followed(*pair, length, self.values[truth])[str(state)]
            for pair in [(k, truth), (truth, k)]
        )
        return self.gamma**length * (swapped - actual)

    def interludes_as_printed(self, moment: Moment[Hashable]) -> Exact | int:
        """For experiments of exactly one step, for which the third sum is 0."""
        phase, truth, k, state, _, length = moment
        if phase != "start" or k is None or length is None:
            return 0
        best, chosen = (
            self.followed(truth, policy, 1, self.values[truth]) for policy in (truth, k)
        )
        lost = self.followed(truth, k, length, {s: best[s] - chosen[s] for s in best})
        return self.gamma ** (length + 1) * lost[str(state)]

    def interludes(self, moment: Moment[Hashable]) -> Exact | int:
        """The value that each step of an experiment loses."""
        phase, truth, _, state, action, _ = moment
        if phase != "interlude" or action is None:
            return 0
        kept = (1 - self.gamma) * self.rewards[truth][state]
        return (
            self.values[truth][state]
            - kept
            - self.gamma * self.after(truth, state, action, self.values[truth])
        )

    def total(self, mean_length: int, *gains: Gain) -> Exact:
        whole = cache(lambda moment: sum(gain(moment) for gain in gains))
        return self.agent.total(whole, self.gamma, mean_length, at_start=whole)


@claim(
    "rewards/proposition-a.13",
    "The regret is four sums, of which the last two follow the sampled policy through interludes.",
    scope="two rooms, T = 1 and γ = 1/2, with a known hypothesis, so that each of the sums is 0",
    expect="refuted",
    severity="error",
)
def decomposition_as_printed() -> Iterator[Evidence]:
    agent, half = doors(1, [0, 1]), Fraction(1, 2)
    terms, regret = Terms(agent, half), Quantity.of(agent.regret(half, 1))
    low, high = learning.forward_regret(agent, half, 1, 30)
    yield prove(
        [
            (regret >= low).named("The regret lies within its bounds from 30 steps forward"),
            regret <= high,
        ]
    )
    printed = terms.total(
        1, terms.within_episodes, terms.at_their_ends, terms.interludes_as_printed
    )
    yield prove((regret == printed).named("regret = the four sums"))


@claim(
    "rewards/proposition-a.13:repaired",
    """Interludes follow the experiment. The last two sums become one, of the value that each
    interlude loses: E[γ^M V*(Θ_M) − (1 − γ) Σ γ^n R(Θ_n) − γ^N' V*(Θ_N')], from M_k to N' =
    N_(k+1).""",
    scope=f"T ≤ 2, on {CLASSES}",
    expect="checked",
    wrong={"with_interludes": False},
    note="Twice in the proof, the sum over an episode runs to M_k for M_k − 1.",
)
def decomposition(with_interludes: bool = True) -> Evidence:
    def relation(rng: random.Random) -> list[Relation]:
        terms, length = Terms(learning.learner(rng), hidden.share(rng)), rng.randint(1, 2)
        gains = [terms.within_episodes, terms.at_their_ends, *[terms.interludes] * with_interludes]
        regret = terms.agent.regret(terms.gamma, length)
        return [same(regret, terms.total(length, *gains), "regret = the sums")] if regret else []

    return sample(relation, instances=20)


@claim(
    "rewards/theorem-2",
    (
        "Some policies have regret of the order of the cube root of (τ + t_est)(D_MB + "
        "1)(D_RVO + 1)(1 − γ) ln(1/(1 − γ))."
    ),
    scope="all classes, as γ → 1",
    expect="unchecked",
    note="The proof's T needs rounding, D_RVO + 1 for D_RVO, and τ + t_est > 0.",
)
def regret_bound() -> Evidence:
    return unchecked(
        "It bounds a limsup by a constant that is not named, and both dimensions are defined in "
        "another essay. Learner.compare shows the exact regret beside the rate."
    )


@claim(
    "rewards/theorem-2.constant",
    """A step of the proof: the term 2/T is at most a universal constant times the rate. For 1/T the
    proof computes the ratio 1/(τ + t_est). That is at most 1 if the experiment surely takes a step,
    but unbounded over experiments that seldom do.""",
    scope="""two rooms, and an experiment that takes its one step with the probability p, so that
    τ = t_est = p and the ratio 1/p exceeds every constant; computed at p = 1, 10^-3 and 10^-6""",
    expect="refuted",
    severity="error",
)
def first_steps_as_printed() -> Iterator[Evidence]:
    for chance in (Fraction(1, 1000**k) for k in range(3)):
        agent = Learner(doors().hypotheses, learning.rare_probe("w", ["L", "R"], chance), "L")
        yield prove(same(agent.bias_span, chance, f"τ = p = {chance}"))
        yield prove(same(agent.estimation_time, chance, f"t_est = p = {chance}"))
    ratio = 2 / Quantity.of(agent.bias_span + agent.estimation_time)
    yield prove((ratio <= 1000).named("At p = 10^-6, the ratio ≤ 1000"))


@claim(
    "rewards/theorem-2.constant:repaired",
    """The proof bounds a width of rewards by 1. It is also at most t_est, so the term is 2·t_est/T,
    and its ratio to the rate is at most 2.""",
    scope="the width, on seeded classes of 3 deterministic MDPs, with experiments of 0 or 1 step",
    expect="checked",
    wrong={"scale": "99/100"},
)
def width_of_rewards(scale: int | str = 1) -> Evidence:
    def relation(rng: random.Random) -> list[Relation]:
        hypotheses = learning.learner(rng).hypotheses
        probe = learning.rare_probe("a", hypotheses[0].states, hidden.share(rng))
        agent = Learner(hypotheses, probe, 0)
        width = max(x[s] - y[s] for x in agent.rewards for y in agent.rewards for s in x)
        return [Quantity.of(width) <= agent.estimation_time * Fraction(scale)] if width else []

    return sample(relation, instances=20)


@claim(
    "rewards/theorem-2.interludes",
    """With A.13 repaired, its sums beyond the first still obey the proof's bound
    (2ΔV + t_est(1 − γ))/(γ^(2T−2)(1 − γ)T), where ΔV is the largest span of V*.""",
    scope=f"γ = 99/100 and T = 4 or 5, where the bound is below 1, on {CLASSES}",
    expect="checked",
    wrong={"scale": "1/100"},
)
def cost_of_interludes(scale: int | str = 1) -> Evidence:
    def relation(rng: random.Random) -> list[Relation]:
        terms, length = Terms(learning.learner(rng), Fraction(99, 100)), rng.randint(4, 5)
        gamma, span = terms.gamma, max(max(v.values()) - min(v.values()) for v in terms.values)
        bound = (2 * span + terms.agent.estimation_time * (1 - gamma)) / (
            gamma ** (2 * length - 2) * (1 - gamma) * length
        )
        # Rewards lie in [0, 1], so a bound of 1 on a regret says nothing.
        if not (span and bound < 1):
            return []
        sums = terms.total(length, terms.at_their_ends, terms.interludes)
        return [Quantity.of(sums) <= bound * Fraction(scale)] if sums else []

    return sample(relation, instances=8)


def many_episodes(mean: int, times: Sequence[int], divisor: str) -> Iterator[Relation]:
    """Without interludes, the worst case, K_n > 2n/T + 1 when ⌊2n/T⌋ + 1 lengths sum to below n."""
    last = max(times)
    ways = [[1] + [0] * last]
    for n in times:
        while len(ways) <= (k := 2 * n // mean + 1):
            ways.append([sum(ways[-1][max(0, t - 2 * mean + 1) : t]) for t in range(last + 1)])
        chance = Fraction(sum(ways[k][:n]), (2 * mean - 1) ** k)
        bound = iv.exp(-n / (interval(Fraction(divisor)) * mean))
        yield at_most(chance, bound, f"The bound for T = {mean}, n = {n}")


@claim(
    "rewards/proposition-a.14",
    "The number K_n of times M_k before n exceeds 2n/T + 1 with a chance of at most exp(−n/(4T)).",
    scope="seeded T from 4 to 30 and n from 20 to 200, in the worst case of no interludes",
    expect="checked",
    wrong={"divisor": "1/4"},
    note="The sum that defines M'_k runs to k − 1, printed as k = 1.",
)
def episode_counts(divisor: str = "4") -> Evidence:
    return sample(
        lambda rng: many_episodes(rng.randint(4, 30), [rng.randint(20, 200)], divisor), instances=30
    )


@claim(
    "rewards/proposition-a.14.small",
    """For T ≤ 8 and n ≤ 80, the chance that ⌊2n/T⌋ + 1 independent episode lengths sum to less than
    n is at most exp(−n/(4T)).""",
    scope="each of these 640 cases",
    expect="proved",
    wrong={"divisor": "1/4"},
)
def small_episode_counts(divisor: str = "4") -> Evidence:
    return prove([many_episodes(mean, range(1, 81), divisor) for mean in range(1, 9)])


def sampled_bound(total: Fraction | str) -> ivmpf:
    """2CT + 1/(1 − exp(−1/(4T))) for T = 2."""
    return 4 * interval(total) + 1 / (1 - iv.exp(-interval(Fraction(1, 8))))


@claim(
    "rewards/proposition-a.15",
    """If a discounted sum over the samples X_(M_k) is at most C, the sum over all times is at most
    2CT + 1/(1 − exp(−1/(4T))). Of X it asks only that X_n be independent of M_k, given M_k ≥ n.""",
    scope="""T = 2, γ = 19/20 and C = 1/20, with a fair bit that X shows at the times M_k and flips
    at all others, and f_k = 1 where the last two arguments differ, so that the sampled sum is 0""",
    expect="refuted",
    severity="loose premise",
)
def sampled_sums_as_printed() -> Iterator[Evidence]:
    gamma = Fraction(19, 20)
    gap = (gamma + gamma**2 + gamma**3) / 3
    exact = gap / (1 - gamma) - gap / (1 - gap)
    # The same by renewal: hits[n + 1] is the chance that n is some M_k, and M_(−1) = −1.
    hits, partial = [Fraction(1)], Fraction(0)
    for n in range(400):
        hits.append(sum(hits[-3:], Fraction(0)) / 3)
        partial += gamma ** (n + 1) * (min(Fraction(n + 1, 3), Fraction(1)) - hits[-1])
    yield prove(
        (abs(Quantity.of(exact) - partial) <= gamma**400 / (1 - gamma)).named(
            "The closed form matches 400 terms"
        )
    )
    yield prove(at_most(exact, sampled_bound(Fraction(1, 20)), "The inequality"))


def unsampled(times: Sequence[int]) -> Iterator[tuple[int, Fraction]]:
    """For T = 2, the chance at each of these times that no earlier one of them was some M_k."""
    # Three lengths are equally likely; `hits` has the last three chances of being an allowed M_k.
    hits = [Fraction(0), Fraction(0), Fraction(1)]
    for n in range(max(times) + 1):
        if n in times:
            yield n, (hits[0] + 2 * hits[1] + 3 * hits[2]) / 3
        hits = [*hits[1:], Fraction(0) if n in times else sum(hits, Fraction(0)) / 3]


@claim(
    "rewards/proposition-a.15:repaired",
    """M_k must be uniform on its remaining values given all of X_0 to X_n and the earlier times,
    as the proof takes it to be. The learner's lengths, drawn independently, are so.""",
    scope="""T = 2, with seeded sequences of 150 steps over 24 symbols, and f_k = 1 at a symbol not
    sampled before, so that f ≡ 1 breaks the bound""",
    expect="checked",
    wrong={"new_only": False},
)
def sampled_sums(new_only: bool = True, scale: str = "1") -> Evidence:
    def relation(rng: random.Random) -> Relation:
        gamma, symbols = 1 - hidden.share(rng) / 400, [rng.randrange(24) for _ in range(150)]
        # After the sequence f is 0. The sampled sum is greatest if all symbols come at once.
        total = sum(
            gamma ** (n + 1) * (chance if new_only else 1)
            for symbol in set(symbols)
            for n, chance in unsampled([n for n, drawn in enumerate(symbols) if drawn == symbol])
        )
        most = sum(gamma**k for k in range(len(set(symbols))))
        return at_most(total, sampled_bound(most * Fraction(scale)), "The inequality")

    return sample(relation, instances=10)


def mean_discount(gamma: Discount, mean: int) -> Discount:
    """E γ^Δ for one episode."""
    return sum((gamma**length for length in range(2, 2 * mean)), gamma) / (2 * mean - 1)


def alpha_of(gamma: Discount, mean: int) -> Discount:
    return 1 - mean * gamma ** (2 * mean - 2) * (1 - gamma)


@claim(
    "rewards/proposition-a.16",
    "E γ^(N_k) ≤ α^k, where α = 1 − Tγ^(2T−2)(1 − γ).",
    scope="seeded γ, T ≤ 4 and k ≤ 6, with an interlude after episodes of some seeded lengths",
    expect="checked",
    wrong={"longer": 1},
)
def discounted_episodes(longer: int = 0) -> Evidence:
    def relation(rng: random.Random) -> Relation:
        gamma, mean, k = 1 - hidden.share(rng) / 20, rng.randint(1, 4), rng.randint(1, 6)
        gaps = [length + (rng.random() < 0.2) for length in range(1, 2 * mean)]
        starts = Counter({0: 1})
        for _ in range(k):
            starts = sum((Counter({n + d: w for n, w in starts.items()}) for d in gaps), Counter())
        mean_power = sum(w * gamma**n for n, w in starts.items()) / starts.total()
        return Quantity.of(mean_power) <= alpha_of(gamma, mean + longer) ** k

    return sample(relation, instances=30)


@claim(
    "rewards/proposition-a.16.step",
    """One step of the proof, for T ≤ 20: a length Δ that is uniform from 1 to 2T − 1 has E γ^Δ ≤
    1 − Tγ^(2T−2)(1 − γ).""",
    scope="every γ in [0, 1]",
    expect="proved",
    wrong={"longer": 1},
)
def discounted_episode(longer: int = 0) -> Evidence:
    gamma = Quantity.of("gamma")
    return prove(
        [
            (mean_discount(gamma, t) <= alpha_of(gamma, t + longer)).named(f"E γ^Δ ≤ α for T = {t}")
            for t in range(1, 21)
        ]
    )


def least_power(base: Fraction, level: Fraction) -> int:
    """⌈ln level / ln base⌉ for 0 < base < 1."""
    lowest = next(k for k in count(0, -1) if base**k > level)
    return next(k for k in count(lowest) if base**k <= level)


def truncated_sum(gamma: Fraction, mean: int, delta: Fraction) -> Relation:
    """Without interludes, the worst case, in which E γ^(N_k) is a power."""
    factor, alpha = mean_discount(gamma, mean), alpha_of(gamma, mean)
    first = max(0, least_power(factor, delta))
    left = first * delta + factor**first / (1 - factor)
    return (Quantity.of(left) <= (least_power(alpha, delta) + 1 / (1 - alpha)) * delta).named(
        "The inequality"
    )


@claim(
    "rewards/proposition-a.17",
    """Its range of δ, which is wider than the essay uses: for every δ > 0, Σ min(E γ^(N_k), δ) ≤
    (⌈ln δ / ln α⌉ + 1/(1 − α)) δ.""",
    scope="T = 1, γ = 1/2 and δ = 4, with N_k = k",
    expect="refuted",
    severity="misprint",
)
def any_level_as_printed() -> Iterator[Evidence]:
    half = Fraction(1, 2)
    ceiling = iv.log(4) / iv.log(interval(half))
    first_terms = sum(min(half**k, Fraction(4)) for k in range(20))
    yield prove(truncated_sum(half, 1, Fraction(4)))
    yield prove(
        at_most(
            first_terms, (ceiling + 2) * 4, "The same with 20 terms, and logarithms in intervals,"
        )
    )


@claim(
    "rewards/proposition-a.17:repaired",
    "It holds for δ ≤ 1. Theorem 2 uses δ = (1 − γ)².",
    scope="seeded γ, δ and T ≤ 3, in the worst case of no interludes",
    expect="checked",
    wrong={"top": 100},
)
def small_level(top: int = 1) -> Evidence:
    def relation(rng: random.Random) -> Relation:
        gamma = Fraction(rng.randint(10, 19), 20)
        return truncated_sum(gamma, rng.randint(1, 3), top * hidden.share(rng) ** rng.randint(0, 4))

    return sample(relation, instances=200)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
