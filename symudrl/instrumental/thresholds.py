"""How the answer to "is this reward instrumental?" depends on one parameter.

Over ℚ(p), the columns that the search meets have a generic rank, with the reward and without. The
answer can differ from the generic one only where that rank drops, so only at roots of any of its
largest minors. Each such root, irrational ones too, is then decided by itself.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Generic, NoReturn

from symudrl.errors import InputError
from symudrl.evaluation.comparisons import at_point, cut
from symudrl.evaluation.evaluators import free_names
from symudrl.instrumental.decision import Decision, decision_on
from symudrl.instrumental.operators import Operators, Scalar, reward_of, values_for
from symudrl.models.pomdp import POMDP
from symudrl.numbers.assignments import Given
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import ring
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import roots_in
from symudrl.numbers.systems.algebraics import Algebraics
from symudrl.numbers.systems.base import System
from symudrl.numbers.systems.germs import Functions
from symudrl.numbers.systems.rationals import Rationals
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import Exact
from symudrl.results.regions import Region, Span
from symudrl.runtime.budget import charge, metered

# The work of one operation on short rational functions.
OPERATION = 20_000


class Echelon(Generic[Scalar]):
    """Gaussian elimination over any field, one column at a time."""

    def __init__(self, field: System[Scalar]) -> None:
        self.field: System[Scalar] = field
        self.rows: list[tuple[int, list[Scalar]]] = []
        self.determinant: Scalar = field.one

    def reduced(self, column: Sequence[Scalar]) -> list[Scalar]:
        is_zero, result = self.field.is_zero, list(column)
        for pivot, row in self.rows:
            if not is_zero(factor := result[pivot]):
                charge(OPERATION * len(row))
                result = [x if is_zero(y) else x - factor * y for x, y in zip(result, row)]
        return result

    def add(self, column: Sequence[Scalar]) -> bool:
        """Keep the column if it is independent of those before, and return whether it is."""
        rest = self.reduced(column)
        pivot = next((k for k, x in enumerate(rest) if not self.field.is_zero(x)), None)
        if pivot is not None:
            self.rows.append((pivot, [x / rest[pivot] for x in rest]))
            self.determinant = self.determinant * rest[pivot]
        return pivot is not None


def closure(operators: Operators[Scalar]) -> tuple[Echelon[Scalar], list[list[Scalar]]]:
    """Find the observable span W by elimination, with every column that is met on the way."""
    echelon = Echelon(operators.field)
    met = [[operators.field.one] * operators.size]
    for column in met:
        if len(echelon.rows) < operators.size and echelon.add(column):
            met += [operators.before(letter, column) for letter in operators.matrices]
    return echelon, met


def _minor(
    columns: list[list[RationalFunction]], rank: int, rng: random.Random
) -> RationalFunction:
    """Draw a random combination of the minors of size `rank` that is not identically zero."""
    field = Functions({})

    def mixed(vectors: Sequence[Sequence[RationalFunction]]) -> list[list[RationalFunction]]:
        weights = [
            [RationalFunction.constant(rng.randint(-9, 9)) for _ in vectors] for _ in range(rank)
        ]
        charge(OPERATION * rank * len(vectors) * len(vectors[0]))
        return [[field.dot(row, entries) for entries in zip(*vectors)] for row in weights]

    while True:
        echelon = Echelon(field)
        if all(map(echelon.add, mixed(list(zip(*mixed(columns)))))):
            return echelon.determinant


class Dependence:
    """For which values of one `parameter` a reward is instrumental.

    `generic` is the answer at all values but the finitely many `exceptions`, and `typical` is a
    rational value at which it holds. `region` is the exact set on which the reward is instrumental.
    It has no truth value. `dependence` makes one.
    """

    def __init__(self, model: POMDP, reward: object, values: Values, name: str) -> None:
        self.parameter, self._model, self._reward, self._values = name, model, reward, values
        column = reward_of(model, reward)
        operators = Operators(model, Functions(values))
        echelon, met = closure(operators)
        converted = [operators.field.convert(x) for x in column]
        self.generic = not echelon.add(converted)
        rng, rank = random.Random(0), len(echelon.rows)
        columns = met if self.generic else [*met, converted]
        first, second = (_minor(columns, rank, rng) for _ in range(2))
        context = ring([name])
        candidates = roots_in(first.over(context)[0].gcd(second.over(context)[0]), model.parameters)
        points = [x for x in candidates if self._holds(column, x) != self.generic]
        self._exceptional = Region(Span(x, x) for x in points)
        cells = list(cut(Span.read(None, model.parameters[name]), candidates))
        self.region = Region(x for x in cells if (x.sample() in points) != self.generic)
        self.typical = next(x.sample().low for x in cells if x.low != x.high)

    def _holds(self, reward: list[RationalFunction], point: Algebraic) -> bool:
        if point.is_rational:
            return self.at(point.low).instrumental
        operators = Operators(self._model, Algebraics(self._values, point))
        return not closure(operators)[0].add([operators.field.convert(x) for x in reward])

    @property
    def points(self) -> list[Algebraic]:
        """The `exceptions` as roots in isolating intervals, which print without SymPy."""
        return [span.low for span in self._exceptional.spans]

    @property
    def exceptions(self) -> list[Exact]:
        """The values at which the answer is not the `generic` one, irrational ones too."""
        return [to_sympy(point) for point in self.points]

    def at(self, value: object) -> Decision:
        """The `Decision`, with its certificate, at one rational `value` of the parameter."""
        if getattr(value, "is_irrational", False):
            raise InputError("a certificate needs a rational value; ask `value in result.region`")
        point = values_for(self._model, {self.parameter: value})[self.parameter].rational()
        fixed = at_point(self._values, self.parameter, Algebraic.of(point))
        return decision_on(Operators(self._model, Rationals(fixed)), self._reward)

    def __bool__(self) -> NoReturn:
        raise TypeError("the answer depends on a parameter; see `generic` and `exceptions`")

    def __repr__(self) -> str:
        return f"<instrumental for {self.parameter} in {self.region}>"


def free_in(model: POMDP, reward: object, values: Values) -> list[str]:
    names = model.names.union(*(x.names for x in reward_of(model, reward)))
    return free_names(names, values)


def dependence(
    model: POMDP, reward: object = None, values: Given = None, **named: object
) -> Dependence:
    """For which values of the one free parameter a reward is instrumental.

    The arguments are those of `decide`, with values for all parameters but one. Gives a
    `Dependence`.

    >>> from symudrl.instrumental import dependence
    >>> result = dependence(load("tiger-p"))
    >>> result.generic, result.exceptions
    (True, [1/2])
    """
    with metered():
        fixed = values_for(model, values, named)
        names = free_in(model, reward, fixed)
        if len(names) != 1:
            raise InputError(
                f"{' and '.join(names)} are free; give values to all but one"
                if names
                else "no parameter is free; use `decide`"
            )
        return Dependence(model, reward, fixed, names[0])
