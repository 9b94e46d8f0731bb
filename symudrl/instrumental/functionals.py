"""Affine functions of instrumental states, and the experiments that estimate them.

The construction is that of Kosoy, Propositions A.9 and A.10. It visits only the histories that have
a coefficient, and stops as soon as the rest is constant.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from flint import fmpq

from symudrl.errors import InputError, brief
from symudrl.instrumental.experiments import Experiment
from symudrl.instrumental.operators import Alphabet, History, Word, operators_at
from symudrl.instrumental.states import InstrumentalState
from symudrl.models.labels import ByLabel, Label
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import entries
from symudrl.numbers.assignments import Given
from symudrl.numbers.parsing import to_rational
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import Exact, ExactRational
from symudrl.runtime.budget import metered

Range = tuple[fmpq, fmpq]
NOTHING = fmpq(0), fmpq(0)


class Functional:
    """An affine function of instrumental states: R(θ) = Σ c_h · θ(h).

    `coefficients` gives c_h by history, over these `actions` and `observations`. The empty history
    has the constant term. Call it on an `InstrumentalState` for its value.

    >>> from symudrl.instrumental import Functional
    >>> reward = Functional(["toss"], ["heads", "tails"], {(): -1, (("toss", "heads"),): 3})
    >>> reward.range, reward.experiment().payoff([("toss", "heads")])
    ((-1, 2), 2)
    """

    def __init__(self, actions: object, observations: object, coefficients: object) -> None:
        self.alphabet, self.weights = Alphabet(actions, observations), dict[Word, fmpq]()
        for history, value in entries(coefficients, '{ (("listen", "left"),): 1 }'):
            if (word := self.alphabet.word(history)) in self.weights:
                raise InputError(f"{brief(history)} is listed twice")
            self.weights[word] = to_rational(value)

    @staticmethod
    def of_words(alphabet: Alphabet, weights: Mapping[Word, fmpq]) -> Functional:
        """The function with these `weights`, whose histories are positions in `alphabet`."""
        functional = Functional(alphabet.actions, alphabet.observations, {})
        functional.weights = dict(weights)
        return functional

    @property
    def coefficients(self) -> dict[History, ExactRational]:
        """The c_h that are not 0, by history."""
        return {self.alphabet.history(word): to_sympy(c) for word, c in self.weights.items() if c}

    @property
    def depth(self) -> int:
        """The length of the longest history that has a coefficient."""
        return max((len(word) for word, c in self.weights.items() if c), default=0)

    def __call__(self, state: InstrumentalState) -> Exact:
        """R(θ) for an instrumental state of at least its depth."""
        return sum(
            (c * state(history) for history, c in self.coefficients.items()), to_sympy(fmpq(0))
        )

    def on(self, model: POMDP, values: Given = None, **named: object) -> ByLabel[ExactRational]:
        """The reward that it gives each state of the POMDP `model`.

        Parameters take their values from `values` or by keyword.
        """
        with metered():
            operators = operators_at(model, values, named)
            self.alphabet.require_like(operators.alphabet)
            sums: dict[Word, list[fmpq]] = {}
            for word in self._prefixes:
                later = sums.pop(word, [fmpq(0)] * operators.size)
                column = [x + self.weights.get(word, 0) for x in later]
                if word:
                    (letter,) = operators.alphabet.word(self.alphabet.history(word[-1:]))
                    earlier = sums.get(word[:-1], [fmpq(0)] * operators.size)
                    sums[word[:-1]] = [
                        x + y for x, y in zip(earlier, operators.before(letter, column))
                    ]
            return operators.by_state(column)

    @cached_property
    def _prefixes(self) -> list[Word]:
        """The prefixes of the histories that have a coefficient, the longest first."""
        prefixes = {word[:k] for word, c in self.weights.items() if c for k in range(len(word) + 1)}
        return sorted(prefixes | {()}, key=lambda word: (-len(word), word))

    @cached_property
    def _ranges(self) -> tuple[dict[Word, Range], dict[Word, dict[int, Range]]]:
        """By history h, the range of the terms that extend h: in all, and by the next action."""
        whole: dict[Word, Range] = {}
        parts: dict[Word, dict[int, Range]] = {word: {} for word in self._prefixes}
        for word in self._prefixes:
            for action in parts[word]:
                seen = range(len(self.alphabet.observations))
                lows, highs = zip(*(whole.get((*word, (action, o)), NOTHING) for o in seen))
                parts[word][action] = min(lows), max(highs)
            term, ends = self.weights.get(word, fmpq(0)), parts[word].values()
            whole[word] = sum((low for low, _ in ends), term), sum((high for _, high in ends), term)
            if word:
                parts[word[:-1]][word[-1][0]] = NOTHING
        return whole, parts

    @property
    def range(self) -> tuple[ExactRational, ...]:
        """Its least and greatest value over all environments."""
        return tuple(map(to_sympy, self._ranges[0][()]))

    def experiment(self) -> Experiment:
        """An `Experiment` with the mean payoff R in every environment, and payoffs in R's range."""
        whole, parts = self._ranges
        policy: dict[int, dict[Label, fmpq]] = {}
        update: dict[int, dict[Label, dict[Label | None, int]]] = {}
        payoff: dict[int, fmpq] = {}
        # Each node estimates offset + scale · (the terms from its history on).
        nodes: list[tuple[Word | None, fmpq, fmpq]] = [((), fmpq(0), fmpq(1))]
        for node, (word, offset, scale) in enumerate(nodes):
            low, high = NOTHING if word is None else whole[word]
            if word is None or low == high:
                payoff[node] = offset + scale * low
                continue
            policy[node], update[node] = {}, {}
            for action, (least, most) in parts[word].items():
                if share := (most - least) / (high - low):
                    name = self.alphabet.actions[action]
                    shifted = offset + scale * (low - least / share)
                    policy[node][name], update[node][name] = share, {}
                    for seen, label in enumerate(self.alphabet.observations):
                        longer = (*word, (action, seen))
                        key = label if longer in whole else None
                        if key not in update[node][name]:
                            update[node][name][key] = len(nodes)
                            nodes.append(
                                (longer if longer in whole else None, shifted, scale / share)
                            )
        return Experiment(self.alphabet.observations, policy, update, payoff, 0)

    def __repr__(self) -> str:
        return f"<affine function of {len(self.coefficients)} histories, of depth {self.depth}>"
