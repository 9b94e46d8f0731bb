"""A POMDP as matrices M_ao[s, s'] = T(s', o | s, a). A history h has probability b·M_h·1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeVar

from flint import fmpq

from symudrl.errors import InputError, brief
from symudrl.models.labels import ByLabel, Names
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import members
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.algebraics import Residue
from symudrl.numbers.systems.base import System
from symudrl.numbers.systems.rationals import Rationals
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import ExactRational

# An action and an observation, by position.
Letter = tuple[int, int]
Word = tuple[Letter, ...]
# The same by their labels, as text.
History = tuple[tuple[str, str], ...]
# An element of ℚ, of ℚ(p), or of ℚ(θ) for an algebraic θ.
Scalar = TypeVar("Scalar", fmpq, RationalFunction, Residue)
# A vector over the states, without its zeros.
Sparse = dict[int, Scalar]
# For each state, the next states with their entries.
Rows = dict[int, list[tuple[int, Scalar]]]


def steps_of(history: object) -> list[tuple[object, object]]:
    return pairs_in(history, '[("listen", "left")]', "a history is a list of (action, observation)")


def pairs_in(given: object, example: str, expected: str) -> list[tuple[object, object]]:
    items = members(given, example)
    pairs = [(x[0], x[1]) for x in items if isinstance(x, tuple | list) and len(x) == 2]
    if len(pairs) < len(items):
        raise InputError(f"{expected}, not {brief(repr(given))}")
    return pairs


class Alphabet:
    """The actions and observations that histories are made of."""

    def __init__(self, actions: object, observations: object) -> None:
        self.actions = Names.of("action", actions, '["listen"]')
        self.observations = Names.of("observation", observations, '["left", "right"]')
        if not (self.actions and self.observations):
            raise InputError("there must be an action and an observation")

    def word(self, history: object) -> Word:
        pairs = steps_of(history)
        return tuple((self.actions.position(a), self.observations.position(o)) for a, o in pairs)

    def history(self, word: Word) -> History:
        return tuple((self.actions.texts[a], self.observations.texts[o]) for a, o in word)

    def require_like(self, other: Alphabet) -> None:
        if {*self.actions} != {*other.actions} or {*self.observations} != {*other.observations}:
            raise InputError("the two have different actions or observations")


class Operators(Generic[Scalar]):
    """`matrices[a, o][s]` lists (s', T(s', o | s, a)) in a field; what is zero is left out."""

    def __init__(self, model: POMDP, field: System[Scalar]) -> None:
        self.model, self.size = model, len(model.states)
        self.field: System[Scalar] = field
        self.alphabet = Alphabet(model.actions, model.observations)
        matrices: dict[Letter, Rows[Scalar]] = {}
        for (state, action, target, seen), entry in model.steps():
            if not field.is_zero(p := field.convert(entry)):
                matrices.setdefault((action, seen), {}).setdefault(state, []).append((target, p))
        self.matrices: dict[Letter, Rows[Scalar]] = dict(sorted(matrices.items()))

    def before(self, letter: Letter, column: Sequence[Scalar]) -> list[Scalar]:
        """Return M · column, for the matrix M of this action and observation."""
        result = [self.field.zero] * self.size
        for state, row in self.matrices.get(letter, {}).items():
            result[state] = self.field.dot([p for _, p in row], [column[t] for t, _ in row])
        return result

    def after(self, row: Sparse[Scalar], letter: Letter) -> Sparse[Scalar]:
        """Return row · M, for the matrix M of this action and observation."""
        result: Sparse[Scalar] = {}
        matrix = self.matrices.get(letter, {})
        for state, weight in row.items():
            for target, p in matrix.get(state, ()):
                result[target] = result[target] + weight * p if target in result else weight * p
        return {state: x for state, x in result.items() if not self.field.is_zero(x)}

    def belief(self, given: object) -> Sparse[Scalar]:
        pairs = ((s, self.field.convert(p)) for s, p in self.model.belief(given).items())
        return {state: p for state, p in pairs if not self.field.is_zero(p)}

    def difference(self, first: object, second: object) -> Sparse[Scalar]:
        one, other, zero = self.belief(first), self.belief(second), self.field.zero
        gaps = ((s, one.get(s, zero) - other.get(s, zero)) for s in sorted(one | other))
        return {state: gap for state, gap in gaps if not self.field.is_zero(gap)}

    def by_state(self, values: Sparse[fmpq] | Sequence[fmpq]) -> ByLabel[ExactRational]:
        pairs = values.items() if isinstance(values, dict) else enumerate(values)
        return ByLabel({self.model.states[state]: to_sympy(x) for state, x in pairs})


def require_pomdp(model: object) -> POMDP:
    if not isinstance(model, POMDP):
        raise InputError(f"expected a POMDP, not {brief(repr(model))}")
    return model


def values_for(model: POMDP, *given: Given) -> Values:
    return assignment(require_pomdp(model).parameters, *given)


def operators_at(model: POMDP, *given: Given) -> Operators[fmpq]:
    """Build the POMDP's matrices in exact fractions, at these values of the parameters."""
    return Operators(model, Rationals(values_for(model, *given)))


def reward_of(model: POMDP, given: object) -> list[RationalFunction]:
    if given is None and (given := model.reward) is None:
        why = "depends on more than a state" if model.step_rewards else "is not given"
        raise InputError(
            f"the model's reward {why}; give one on states, as in "
            f"--reward {brief(model.states[0])}=1 or reward={{{brief(model.states[0])!r}: 1}}"
        )
    return model.state_values(given)


def pairing(row: Sparse[fmpq], column: Sequence[fmpq]) -> fmpq:
    return sum((x * column[state] for state, x in row.items()), fmpq(0))
