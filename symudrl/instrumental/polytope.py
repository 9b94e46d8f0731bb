"""IS_n, the polytope of all instrumental states of depth n (Kosoy, Definition 4)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

from flint import fmpq, fmpz

from symudrl.instrumental.operators import Alphabet, History, Word
from symudrl.instrumental.states import MOST_STEPS, InstrumentalState
from symudrl.numbers.parsing import to_count
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import require_within

MOST_LISTED = 100_000
MOST_DIGITS = 1_000_000


class Polytope:
    """IS_n: the polytope of all instrumental states of one `depth` (Kosoy, Definition 4).

    `actions` and `observations` are lists of labels, or how many there are.

    >>> from symudrl.instrumental import Polytope
    >>> square = Polytope(actions=2, observations=2, depth=1)
    >>> square.dimension, square.vertex_count, square.facet_count
    (2, 4, 4)
    """

    def __init__(self, actions: object, observations: object, depth: object) -> None:
        def labels(given: object) -> object:
            if isinstance(given, int):
                require_within(given, MOST_LISTED, "labels")
                return range(given)
            return given

        self.alphabet = Alphabet(labels(actions), labels(observations))
        self.depth = to_count(depth, "the depth")
        self._actions, self._seen = len(self.alphabet.actions), len(self.alphabet.observations)

    def _power(self, base: int, exponent: int | fmpz) -> fmpz:
        digits = math.log10(base) * min(int(exponent), 10**30)
        require_within(digits, MOST_DIGITS, "digits just to write the count")
        return fmpz(base) ** exponent if base > 1 else fmpz(1)

    def _before_the_end(self, branching: int) -> fmpz:
        """The nodes of a full tree above its last level."""
        if branching == 1:
            return fmpz(self.depth)
        return (self._power(branching, self.depth) - 1) // (branching - 1)

    @property
    def dimension(self) -> ExactRational:
        """Its dimension: after each history, each action has its own law of observations."""
        if self._seen == 1:
            return to_sympy(fmpq(0))
        inner = self._before_the_end(self._actions * self._seen)
        return to_sympy(fmpq(self._actions * (self._seen - 1) * inner))

    @property
    def vertex_count(self) -> ExactRational:
        """The number of its vertices, which are the deterministic environments."""
        choices = self._actions * self._before_the_end(self._actions) if self._seen > 1 else 0
        return to_sympy(fmpq(self._power(self._seen, choices)))

    @property
    def facet_count(self) -> ExactRational:
        """The number of its facets: one for each history of full depth, unless it is a point."""
        is_point = self._seen == 1 or not self.depth
        return to_sympy(
            fmpq(0 if is_point else self._power(self._actions * self._seen, self.depth))
        )

    def facets(self) -> list[History]:
        """The histories h of full depth; each gives the facet θ(h) = 0."""
        require_within(min(int(self.facet_count), 10**30), MOST_LISTED, "facets")
        if not self.facet_count:
            return []
        letters = list(product(range(self._actions), range(self._seen)))
        return [*map(self.alphabet.history, product(letters, repeat=self.depth))]

    def vertices(self) -> Iterator[InstrumentalState]:
        """Each deterministic environment, which has one observation for each list of actions."""
        require_within(min(int(self.vertex_count), 10**30), MOST_LISTED, "vertices")
        plays = self._actions * self._before_the_end(self._actions)
        require_within(min(int(plays), 10**30) * self.depth, MOST_STEPS, "steps in each vertex")
        return map(self._vertex, product(range(self._seen), repeat=int(plays)))

    def _vertex(self, answers: tuple[int, ...]) -> InstrumentalState:
        seen, words = iter(answers), [Word()]
        for word in words:
            if len(word) < self.depth:
                words += [(*word, (action, next(seen))) for action in range(self._actions)]
        return InstrumentalState.of_words(self.alphabet, self.depth, dict.fromkeys(words, fmpq(1)))

    def __repr__(self) -> str:
        return f"<IS_{self.depth} for {self._actions} actions and {self._seen} observations>"
