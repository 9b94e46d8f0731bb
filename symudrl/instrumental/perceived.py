"""What is lost by treating an imperceptible reward as its expectation (Kosoy, Example 1).

The perceived reward after a history is the expected reward under the prior, given that history. The
expected optimum with it is compared with the expected optimum with the true reward.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import TypeVar

from flint import fmpq

from symudrl.errors import InputError, TooLarge, Undecided, place
from symudrl.instrumental.operators import Operators, require_pomdp, reward_of
from symudrl.instrumental.regret.planning import policy_values
from symudrl.models.distributions import Validator
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import members
from symudrl.numbers.assignments import Given
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.parsing import to_function
from symudrl.numbers.signs import negative_point
from symudrl.numbers.systems.germs import Functions
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import Exact
from symudrl.runtime.budget import RAISE_IT, meter, metered, require_within

MOST_BELIEFS = 40
MOST_POLICIES = 4096
GAMMA = RationalFunction.variable("gamma")

# For each true hypothesis, the values of the policies that may be optimal.
Candidates = Sequence[Sequence[RationalFunction]]
Change = Callable[[RationalFunction], RationalFunction]
# Weights by (hypothesis, state).
JointWeights = Mapping[tuple[int, int], RationalFunction]
Key = TypeVar("Key", int, tuple[int, int])


class Perception:
    """The expected optimum under the true reward, beside that under the perceived one.

    Its answers are SymPy formulas in `gamma` and the prior's parameters, for sums Σ γ^n · R. They
    hold where the prior is positive. `perception` makes one.
    """

    def __init__(
        self, prior: Sequence[RationalFunction], true: Candidates, perceived: Candidates
    ) -> None:
        self._prior, self._sides = prior, (true, perceived)

    def _side(self, index: int, change: Change) -> Exact:
        from sympy import Max, factor

        weights: dict[tuple[RationalFunction, ...], RationalFunction] = {}
        for p, pieces in zip(self._prior, self._sides[index]):
            weights[tuple(pieces)] = weights.get(tuple(pieces), ZERO) + p
        terms = (
            to_sympy(p) * Max(*(factor(to_sympy(change(x))) for x in pieces))
            for pieces, p in weights.items()
        )
        return sum(terms, to_sympy(ZERO))

    @property
    def true(self) -> Exact:
        """The best Σ γ^n · R for the true reward, averaged over the prior."""
        return self._side(0, lambda value: value / (ONE - GAMMA))

    @property
    def perceived(self) -> Exact:
        """The same for the reward that the posterior expects after each history."""
        return self._side(1, lambda value: value / (ONE - GAMMA))

    def _gap(self, change: Change) -> Exact:
        from sympy import Min, factor

        true, perceived = self._sides
        if all(len(pieces) == 1 for pieces in true) and all(x == perceived[0] for x in perceived):
            best = sum((p * pieces[0] for p, pieces in zip(self._prior, true)), ZERO)
            least: Exact = Min(*(factor(to_sympy(change(best - x))) for x in perceived[0]))
            return least
        return self._side(0, change) - self._side(1, change)

    @property
    def gap(self) -> Exact:
        """(1 − γ) · (`true` − `perceived`), which may have either sign."""
        return self._gap(lambda value: value)

    @property
    def limit(self) -> Exact:
        """The limit of `gap` as γ → 1−."""
        # These values stay within the rewards' range, so they have no pole at γ = 1.
        return self._gap(lambda value: value.substitute({"gamma": ONE}))

    def __repr__(self) -> str:
        return f"<true {self.true}; perceived {self.perceived}>"


def _normalised(
    row: Mapping[Key, RationalFunction],
) -> tuple[RationalFunction, tuple[tuple[Key, RationalFunction], ...]]:
    total = sum(row.values(), ZERO)
    return total, tuple((key, row[key] / total) for key in sorted(row))


def _best_values(
    models: Sequence[Operators[RationalFunction]],
    rewards: Sequence[Sequence[RationalFunction]],
    believed: JointWeights,
    truth: int,
    box: Box,
) -> list[RationalFunction]:
    """List V(start) for each policy that may be optimal.

    Observations follow the hypothesis `truth`. Each step pays the mean reward under the posterior
    that starts from `believed`.
    """
    start = models[truth].belief(models[truth].model.start)
    nodes = [(_normalised(start)[1], _normalised(believed)[1])]
    kernel, paid = [], []
    for actual, joint in nodes:
        rows: list[dict[int, RationalFunction]] = [{} for _ in models[truth].model.actions]
        for letter in models[truth].matrices:
            if moved := models[truth].after(dict(actual), letter):
                later = {
                    (k, state): x
                    for k, model in enumerate(models)
                    for state, x in model.after(
                        {s: p for (j, s), p in joint if j == k}, letter
                    ).items()
                }
                chance, after = _normalised(moved)
                if (node := (after, _normalised(later)[1])) not in nodes:
                    nodes.append(node)
                row, number = rows[letter[0]], nodes.index(node)
                row[number] = row.get(number, ZERO) + chance
        if len(nodes) > MOST_BELIEFS * meter().budget:
            raise TooLarge(
                f"a formula needs few beliefs, and more than {len(nodes) - 1} are "
                f"reachable; {RAISE_IT}"
            )
        kernel.append([row for k, row in enumerate(rows) if row not in rows[:k]])
        paid.append(sum((p * rewards[k][state] for (k, state), p in joint), ZERO))
    require_within(prod(map(len, kernel)), MOST_POLICIES, "policies")
    policies = product(*(range(len(rows)) for rows in kernel))
    values = dict.fromkeys(
        policy_values(kernel, paid, policy, GAMMA, ONE)[0] for policy in policies
    )
    return _undominated(list(values), box)


def _shown_non_negative(function: RationalFunction, box: Box) -> bool:
    try:
        product = RationalFunction.polynomial(function.numerator * function.denominator)
        return negative_point(product, box) is None
    except Undecided:
        return False


def _undominated(values: list[RationalFunction], box: Box) -> list[RationalFunction]:
    """Drop the values that never exceed another, or always lie between two others."""
    kept: list[RationalFunction] = []
    for x in values:
        if not any(_shown_non_negative(y - x, box) for y in kept):
            kept = [y for y in kept if not _shown_non_negative(x - y, box)] + [x]
    for x in list(kept):
        pairs = combinations([y for y in kept if y != x], 2)
        if any(_shown_non_negative((y - x) * (x - z), box) for y, z in pairs):
            kept.remove(x)
    return kept


def perception(
    hypotheses: Sequence[POMDP], prior: Sequence[object], parameters: Given = None
) -> Perception:
    """What is lost by treating a hidden reward as its expectation (Kosoy, Example 1).

    `hypotheses` are POMDPs with their own rewards and starts, among which few beliefs are
    reachable. `prior` has a weight for each. The weights may have parameters, which lie in [0, 1]
    unless `parameters` gives their ranges. Gives a `Perception`.

    >>> from symudrl.instrumental import perception
    >>> perception([load("unlearnable-plus"), load("unlearnable-minus")], ["p", "1 - p"]).limit
    Min(p, 1 - p)
    """
    with metered():
        models = [*map(require_pomdp, members(hypotheses, "[first, second]"))]
        weights = [to_function(p) for p in members(prior, '["p", "1 - p"]')]
        if len(weights) != len(models) or any(p.is_zero() for p in weights):
            raise InputError("the prior needs one positive weight for each hypothesis")
        box = Box(parameters).including(name for p in weights for name in p.names)
        with place("prior"):
            Validator(box).distribution(dict(enumerate(weights)), str)
        for model in models:
            letters = model.actions, model.observations
            if (
                model.start is None
                or model.parameters
                or letters != (models[0].actions, models[0].observations)
            ):
                raise InputError(
                    "each hypothesis needs a start, no parameter, and the same actions "
                    "and observations in order"
                )
        if "gamma" in box:
            raise InputError("gamma is the discount; give the prior's parameter another name")
        box = box & Box({"gamma": (fmpq(0), fmpq(1))})
        operators = [Operators(model, Functions({})) for model in models]
        rewards = [reward_of(model, None) for model in models]
        starts = [
            {(k, s): p for s, p in x.belief(x.model.start).items()} for k, x in enumerate(operators)
        ]
        joint = {key: p * weights[key[0]] for start in starts for key, p in start.items()}
        true = [_best_values(operators, rewards, starts[k], k, box) for k in range(len(models))]
        perceived = [_best_values(operators, rewards, joint, k, box) for k in range(len(models))]
        return Perception(weights, true, perceived)
