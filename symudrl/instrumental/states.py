"""Instrumental states to a finite depth, and their polytope (Kosoy, Definitions 4 to 8)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import product

from flint import fmpq, fmpz

from symudrl.errors import InputError, brief, place
from symudrl.instrumental.laws import acting, action_row, probability
from symudrl.instrumental.operators import Alphabet, History, Word, operators_at
from symudrl.models.labels import ByLabel, Label
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import entries
from symudrl.numbers.assignments import Given
from symudrl.numbers.parsing import to_count
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import metered, require_within

MOST_HISTORIES = 1_000_000
MOST_STEPS = 20_000_000
MOST_LISTED = 100_000
MOST_DIGITS = 1_000_000


class InstrumentalState:
    """θ(h): the probability of the observations of each history h, given its actions.

    `actions` and `observations` are lists of labels, and are reported as text. A history is a list
    of (action, observation), of at most `depth` steps. `table` gives θ for the histories of full
    depth; those that it leaves out get 0. Call the state on a history for its probability.

    >>> from symudrl.instrumental import InstrumentalState
    >>> coin = {(("toss", 0),): "1/3", (("toss", 1),): "2/3"}
    >>> InstrumentalState(["toss"], [0, 1], 1, coin)([("toss", 1)])
    2/3
    """

    def __init__(self, actions: object, observations: object, depth: object, table: object) -> None:
        self.alphabet, self.depth = Alphabet(actions, observations), to_count(depth, "the depth")
        level: dict[Word, fmpq] = {}
        for history, value in entries(table, '{ (("listen", "left"),): "1/2" }'):
            if len(word := self.alphabet.word(history)) != self.depth or word in level:
                raise InputError(f"{brief(history)} is repeated, or is not of depth {self.depth}")
            level[word] = probability(value, brief(history))
        self.table = level = {word: p for word, p in level.items() if p}
        for _ in range(self.depth if level else 0):
            sums: dict[Word, list[fmpq]] = {}
            for word, p in level.items():
                sums.setdefault(word[:-1], [fmpq(0)] * len(self.alphabet.actions))[word[-1][0]] += p
            for word, totals in sums.items():
                if len(set(totals)) > 1:
                    history = brief(self.alphabet.history(word))
                    raise InputError(f"the probability of {history} depends on a later action")
            level = {word: totals[0] for word, totals in sums.items()}
            self.table = self.table | level
        if level != {(): 1}:
            raise InputError(f"the probabilities sum to {brief(level.get((), 0))}, not 1")

    @staticmethod
    def of_words(alphabet: Alphabet, depth: int, table: dict[Word, fmpq]) -> InstrumentalState:
        """The state with this unchecked `table` of all depths, by position in `alphabet`."""
        state = object.__new__(InstrumentalState)
        state.alphabet, state.depth, state.table = alphabet, depth, table
        return state

    def _word(self, history: object, more: int = 0) -> Word:
        if len(word := self.alphabet.word(history)) + more > self.depth:
            raise InputError(f"the history is too long for a state of depth {self.depth}")
        return word

    def __call__(self, history: object) -> ExactRational:
        """θ(history): the probability of its observations, given its actions."""
        return to_sympy(self.table.get(self._word(history), fmpq(0)))

    @property
    def domain(self) -> list[History]:
        """The histories of positive probability, the shortest first."""
        return [*map(self.alphabet.history, sorted(self.table, key=lambda word: (len(word), word)))]

    def project(self, depth: object) -> InstrumentalState:
        """The state that forgets what happens after `depth` steps."""
        if (kept := to_count(depth, "the depth")) > self.depth:
            raise InputError(f"a state of depth {self.depth} does not determine depth {kept}")
        table = {word: p for word, p in self.table.items() if len(word) <= kept}
        return InstrumentalState.of_words(self.alphabet, kept, table)

    def after(self, history: object) -> InstrumentalState:
        """The state once `history` has happened, with the depth that is left."""
        if (past := self._word(history)) not in self.table:
            raise InputError(f"{brief(history)} has probability 0")
        start, mass = len(past), self.table[past]
        table = {word[start:]: p / mass for word, p in self.table.items() if word[:start] == past}
        return InstrumentalState.of_words(self.alphabet, self.depth - start, table)

    def next_observation(self, history: object, action: object) -> ByLabel[ExactRational]:
        """The probability of each observation after `history` and one more `action`."""
        if (past := self._word(history, 1)) not in self.table:
            raise InputError(f"{brief(history)} has probability 0")
        chosen, mass = self.alphabet.actions.position(action), self.table[past]
        return ByLabel(
            (name, to_sympy(self.table.get((*past, (chosen, seen)), fmpq(0)) / mass))
            for seen, name in enumerate(self.alphabet.observations)
        )

    def _aligned(self, other: InstrumentalState) -> dict[Word, fmpq]:
        """Rewrite the other state's table with the positions of this one's alphabet."""
        if not isinstance(other, InstrumentalState) or other.depth != self.depth:
            raise InputError(f"expected an instrumental state of depth {self.depth}")
        mine, theirs = self.alphabet, other.alphabet
        if (mine.actions, mine.observations) == (theirs.actions, theirs.observations):
            return other.table
        mine.require_like(theirs)
        return {mine.word(theirs.history(word)): p for word, p in other.table.items()}

    def mix(self, other: InstrumentalState, weight: object) -> InstrumentalState:
        """The state `weight` · self + (1 − `weight`) · `other`, for two states of one depth."""
        share, theirs = probability(weight, "the weight"), self._aligned(other)
        sums = (
            (w, share * self.table.get(w, 0) + (1 - share) * theirs.get(w, 0))
            for w in self.table | theirs
        )
        return InstrumentalState.of_words(self.alphabet, self.depth, {w: p for w, p in sums if p})

    def law(
        self, policy: Callable[[tuple[tuple[Label, Label], ...]], object]
    ) -> dict[History, ExactRational]:
        """The probability of each history that a policy can end with.

        `policy(history)` gets the model's own objects, and gives an action, or a table of
        actions and probabilities. The action `STOP` ends a history early. Each history has θ(h)
        times the probabilities of its actions.
        """
        law: dict[History, ExactRational] = {}
        pending = [(Word(), fmpq(1))]
        actions, observations = self.alphabet.actions.objects, self.alphabet.observations.objects
        for word, chance in pending:
            history = self.alphabet.history(word)
            labelled = tuple((actions[a], observations[o]) for a, o in word)
            given = {None: 1} if len(word) == self.depth else policy(labelled)
            with place(f"the policy after {brief(history)}"):
                row = action_row(self.alphabet, given)
            if None in row:
                law[history] = to_sympy(chance * row[None] * self.table[word])
            for action, p in acting(row).items():
                longer = (
                    (*word, (action, seen)) for seen in range(len(self.alphabet.observations))
                )
                pending += [(other, chance * p) for other in longer if other in self.table]
        return law

    def distance(self, other: InstrumentalState) -> ExactRational:
        """d_tv to `other`: the largest total variation between their laws under any policy."""
        theirs = self._aligned(other)
        gaps = {w: self.table.get(w, fmpq(0)) - theirs.get(w, 0) for w in self.table | theirs}
        level = {word: abs(gap) / 2 for word, gap in gaps.items() if len(word) == self.depth}
        for _ in range(self.depth):
            sums: dict[Word, dict[int, fmpq]] = {}
            for (*past, (action, _)), value in level.items():
                row = sums.setdefault(tuple(past), {})
                row[action] = row.get(action, 0) + value
            level = {word: max(row.values()) for word, row in sums.items()}
        return to_sympy(level[()])

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, InstrumentalState) and self.table == self._aligned(other)
        except InputError:
            return False

    def __hash__(self) -> int:
        return hash(frozenset(self.table.values()))

    def __repr__(self) -> str:
        return (
            f"<instrumental state of depth {self.depth}, with {len(self.table):,} possible "
            "histories>"
        )


def instrumental_state(
    model: POMDP, belief: object, depth: object, values: Given = None, **named: object
) -> InstrumentalState:
    """All that can be observed of a POMDP within `depth` steps, as an `InstrumentalState`.

    `belief` is a state of `model`, or a table of states and probabilities. Parameters take their
    values from `values` or by keyword.

    >>> from symudrl.instrumental import instrumental_state
    >>> theta = instrumental_state(load("tiger"), "tiger-left", 2)
    >>> theta([("listen", "hear-left")] * 2)
    289/400
    """
    with metered():
        operators, steps = operators_at(model, values, named), to_count(depth, "the depth")
        level, table = {Word(): operators.belief(belief)}, {Word(): fmpq(1)}
        for reached in range(1, steps + 1):
            before = len(level)
            rows = (
                ((*w, k), operators.after(row, k))
                for w, row in level.items()
                for k in operators.matrices
            )
            level = {}
            for word, row in rows:
                if row:
                    level[word], table[word] = row, sum(row.values(), fmpq(0))
                    require_within(len(table), MOST_HISTORIES, "or more histories")
            # Each step multiplies the histories by the number of actions at least.
            least = len(level) * float(len(model.actions)) ** min(steps - reached, 100)
            growing = (
                len(level) * (len(level) / before) ** min(steps - reached, 2)
                if len(level) > 2000
                else 0
            )
            require_within(max(least, growing), MOST_HISTORIES, "or more histories")
            require_within(len(table) * reached, MOST_STEPS, "or more steps within histories")
        return InstrumentalState.of_words(operators.alphabet, steps, table)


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

    def _inner_nodes(self, branching: int) -> fmpz:
        if branching == 1:
            return fmpz(self.depth)
        return (self._power(branching, self.depth) - 1) // (branching - 1)

    @property
    def dimension(self) -> ExactRational:
        """Its dimension: after each history, each action has its own law of observations."""
        if self._seen == 1:
            return to_sympy(fmpq(0))
        inner = self._inner_nodes(self._actions * self._seen)
        return to_sympy(fmpq(self._actions * (self._seen - 1) * inner))

    @property
    def vertex_count(self) -> ExactRational:
        """The number of its vertices, which are the deterministic environments."""
        choices = self._actions * self._inner_nodes(self._actions) if self._seen > 1 else 0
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
        plays = self._actions * self._inner_nodes(self._actions)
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
