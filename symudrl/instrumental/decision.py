"""Whether two beliefs can be told apart, and whether a reward can be measured."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from symudrl.errors import InputError, brief
from symudrl.instrumental.experiments import Experiment
from symudrl.instrumental.functionals import Functional
from symudrl.instrumental.operators import History, Operators, operators_at, pairing, reward_of
from symudrl.instrumental.span import Span
from symudrl.models.labels import ByLabel
from symudrl.models.pomdp import POMDP
from symudrl.numbers.assignments import Given
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import metered
from symudrl.solver.linear_programs import dot


@dataclass(frozen=True)
class Equivalence:
    """Whether two beliefs are `equivalent`, which is also its truth value.

    If they are not, `history` is a shortest one that shows it, and `probabilities` holds its
    probability under each.
    """

    equivalent: bool
    history: History | None = None
    probabilities: tuple[ExactRational, ExactRational] | None = None

    def __bool__(self) -> bool:
        return self.equivalent


def equivalence(
    model: POMDP, first: object, second: object, values: Given = None, **named: object
) -> Equivalence:
    """Whether two beliefs give every history the same probability, at all depths.

    `first` and `second` are states of the POMDP `model`, or tables of states and probabilities.
    Parameters take their values from `values` or by keyword. Gives an `Equivalence`.

    >>> from symudrl.instrumental import equivalence
    >>> equivalence(load("tiger"), "tiger-left", "tiger-right").history
    (('listen', 'hear-left'),)
    """
    with metered():
        operators = operators_at(model, values, named)
        gap = operators.difference(first, second)
        word = Span(operators).first_difference(gap)
        if word is None:
            return Equivalence(True)
        column = [fmpq(1)] * operators.size
        for letter in reversed(word):
            column = operators.before(letter, column)
        one, other = (to_sympy(pairing(operators.belief(x), column)) for x in (first, second))
        return Equivalence(False, operators.alphabet.history(word), (one, other))


class Decision:
    """Whether a reward is `instrumental`, with a certificate either way.

    If it is, `coefficients` write it as Σ c_h · P(h | state), and `experiment` estimates it. If
    not, `beliefs` are two that no policy tells apart, and `rewards` their different rewards. Asking
    for the other certificate is an error. `decide` makes one.
    """

    def __init__(self, span: Span, reward: list[fmpq]) -> None:
        self.span, self.column, self.operators = span, reward, span.operators
        gaps = ([*map(fmpq, gap)] for gap in span.hidden)
        telling = [gap for gap in gaps if dot(gap, reward)]
        self._gap = min(telling, key=lambda gap: sum(map(bool, gap)), default=None)
        self.instrumental = self._gap is None

    @property
    def histories(self) -> list[History]:
        """Histories whose probabilities from each state are a basis of all that can be observed."""
        return [*map(self.operators.alphabet.history, self.span.words)]

    @property
    def reward(self) -> ByLabel[ExactRational]:
        """The reward in question, by state."""
        return self.operators.by_state(self.column)

    @cached_property
    def functional(self) -> Functional:
        """An instrumental reward as a `Functional` of the probabilities of histories."""
        if not self.instrumental:
            raise InputError("the reward is not instrumental; see `beliefs`")
        with metered():
            weights = self.span.coefficients(self.column)
        if [dot(weights, row) for row in zip(*self.span.columns)] != self.column:
            raise RuntimeError("a certificate fails its own check; please report this bug")
        return Functional.of_words(self.operators.alphabet, dict(zip(self.span.words, weights)))

    @property
    def coefficients(self) -> dict[History, ExactRational]:
        """The c_h, by history, that write an instrumental reward as Σ c_h · P(h | state)."""
        return self.functional.coefficients

    @cached_property
    def experiment(self) -> Experiment:
        """An `Experiment` whose mean payoff from each state is the instrumental reward."""
        return self.functional.experiment()

    def _parts(self) -> list[dict[int, fmpq]]:
        if self._gap is None:
            raise InputError("the reward is instrumental; see `coefficients` or `experiment`")
        mass = sum((x for x in self._gap if x > 0), fmpq(0))
        parts = [
            {s: x * side / mass for s, x in enumerate(self._gap) if x * side > 0}
            for side in (1, -1)
        ]
        return sorted(parts, key=lambda part: -pairing(part, self.column))

    @property
    def beliefs(self) -> tuple[ByLabel[ExactRational], ...]:
        """If it is not instrumental: two beliefs that no policy tells apart, the better first."""
        return tuple(map(self.operators.by_state, self._parts()))

    @property
    def rewards(self) -> tuple[ExactRational, ...]:
        """The different mean rewards of the two `beliefs`."""
        return tuple(to_sympy(pairing(part, self.column)) for part in self._parts())

    def __bool__(self) -> bool:
        return self.instrumental

    def __repr__(self) -> str:
        if self.instrumental:
            return f"<instrumental: what can be observed has dimension {len(self.span.words)}>"
        first, second = (brief(belief, 120) for belief in self.beliefs)
        return f"<not instrumental: no policy tells {first} from {second}>"


def decision_on(operators: Operators[fmpq], reward: object) -> Decision:
    column = [operators.field.convert(x) for x in reward_of(operators.model, reward)]
    return Decision(Span(operators), column)


def decide(model: POMDP, reward: object = None, values: Given = None, **named: object) -> Decision:
    """Whether some experiment has a reward on hidden states as its mean payoff.

    `reward` is a list, or a table in which a state that is left out gets 0; by default it is that
    of the POMDP `model`. Parameters take their values from `values` or by keyword. Gives a
    `Decision`.

    >>> from symudrl.instrumental import decide
    >>> decision = decide(load("tiger"), {"tiger-left": 1})
    >>> decision.instrumental, decision.coefficients
    (True, {(): -3/14, (('listen', 'hear-left'),): 10/7})
    """
    with metered():
        return decision_on(operators_at(model, values, named), reward)
