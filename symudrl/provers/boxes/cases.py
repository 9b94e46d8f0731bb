"""The recursion on one open face of a box, or on a surface in it, as formulas with their cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symudrl.errors import InputError, Undecided, brief
from symudrl.evaluation.entries import Induction, optimal
from symudrl.evaluation.evaluators import FormulaEvaluator, free_names
from symudrl.evaluation.expression import Expression, Iterates, Position, Source
from symudrl.numbers.functions import ONE, ZERO, RationalFunction, Values
from symudrl.numbers.systems.base import Field, Vector
from symudrl.numbers.systems.patterns import Pattern
from symudrl.numbers.systems.quotients import Quotient, Quotients
from symudrl.provers.boxes.inequalities import (
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Condition,
    Given,
    Inequalities,
)
from symudrl.provers.boxes.sums import Sum, number
from symudrl.queries.relations import SIGNS, Relation


@dataclass(frozen=True)
class Piece:
    """The points that `values` give, as the other parameters range over the open box under the
    conditions `within`."""

    values: Values
    within: Given = ()

    def restricted(self, fixed: Values) -> Piece:
        values = {name: x.substitute(fixed) for name, x in self.values.items()} | dict(fixed)
        within = (Condition(x.function.substitute(fixed), x.signs) for x in self.within)
        return Piece(values, tuple(within))

    def on_surface(self, surface: RationalFunction, signs: Inequalities) -> Piece:
        """Where a polynomial is 0. It must be linear in a parameter, with a slope that never is."""
        for name in surface.names:
            slope = RationalFunction.polynomial(surface.numerator.derivative(name))
            if name not in slope.names and 0 not in signs.evident_signs(slope):
                root = -surface.substitute({name: ZERO}) / slope
                low, high = map(number, signs.box[name])
                x = Sum([RationalFunction.variable(name)])
                ends = Condition(x - low, POSITIVE), Condition(high - x, POSITIVE)
                return Piece(self.values, self.within + ends).restricted({name: root})
        raise Undecided(
            f"an input vanishes where {brief(surface)} = 0, which cannot be solved for a parameter"
        )


class Case(Field[Sum]):
    """Formulas in one case of the maxima. The first `choices` say whether the left side is larger,
    and any more that are needed are added."""

    zero, one = Sum(), Sum([ONE])

    def __init__(self, values: Values, signs: Inequalities, choices: list[bool]) -> None:
        super().__init__(values)
        self._signs, self.choices = signs, choices
        self._gaps: dict[RationalFunction, bool] = {}
        self.conditions: list[Condition] = []
        # Each says that a divisor is not 0, under the conditions that were met before it.
        self.divisions: list[tuple[Condition, Given]] = []

    def embed(self, function: RationalFunction) -> Sum:
        return Sum([function])

    def divide(self, top: Sum, bottom: Sum) -> Sum:
        inverse = Sum([ONE / bottom.whole])
        self.divisions.append((Condition(bottom, NONZERO), tuple(self.conditions)))
        self.conditions += [Condition(bottom, NONZERO)] * bool(bottom.names)
        return top * inverse

    def maximum(self, left: Sum, right: Sum) -> Sum:
        gap = (left - right).whole
        if not (possible := self._signs.evident_signs(gap)) >= NONZERO:
            return right if -1 in possible else left
        if -gap in self._gaps:
            return right if self._gaps[-gap] else left
        if gap not in self._gaps:
            self.choices += [True] * (len(self.choices) == len(self._gaps))
            self._gaps[gap] = self.choices[len(self._gaps)]
            self.conditions.append(
                Condition(Sum([gap]), NONNEGATIVE if self._gaps[gap] else NEGATIVE)
            )
        return left if self._gaps[gap] else right


class _Apart(Quotients):
    """Rows keep their own denominators, as a common one would have the parameters of them all."""

    def align(self, runs: Pattern, vector: Vector[Quotient]) -> Vector[Quotient]:
        return vector


class CaseEvaluator(FormulaEvaluator[Sum]):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self.kind = "formulas apart"
        self._optimal: dict[Iterates, Induction[Sum]] = {}

    def system(self, iterates: Iterates) -> Quotients:
        return _Apart(self.field.values, free_names(iterates.names, self.field.values))

    def optimal(self, iterates: Iterates) -> Induction[Sum]:
        """These hold in one case only, so the recursion must not keep them."""
        fresh = optimal(iterates.plans.at(self.field.values), self.field)
        return self._optimal.setdefault(iterates, fresh)

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Sum]:
        if source.kind != "objective" or source.n is None:
            return super().leaves(source, positions)
        # J = Σ μ̄ V, whose terms stay apart.
        starts = source.iterates.plans.at(self.field.values).dynamics.starts
        values = super().leaves(source._replace(kind="value"), [*starts])
        return [self.field.dot(self.field.vector(starts.values()), values)] * len(positions)


class Obligation(NamedTuple):
    """A goal with its conditions. With an `error`, the run failed, so no point may meet them."""

    goal: Condition
    given: Given
    error: InputError | None = None


def obligations(
    relation: Relation | None, premises: Sequence[Relation], values: Values, signs: Inequalities
) -> Iterator[Obligation]:
    """They all hold just if the premises imply the relation, at the points where no input vanishes
    unless it does so identically. No relation stands for falsehood."""
    choices: list[bool] = []
    while True:
        yield from _in_case(relation, premises, Case(values, signs, choices))
        while choices and not choices[-1]:
            choices.pop()
        if not choices:
            return
        choices[-1] = False


def _in_case(
    relation: Relation | None, premises: Sequence[Relation], case: Case
) -> Iterator[Obligation]:
    evaluator = CaseEvaluator(case)

    def condition(own: Relation) -> Condition:
        (difference,) = Expression([own.difference]).evaluate(evaluator)
        return Condition(difference, frozenset(SIGNS[own.symbol]))

    error = None
    for premise in premises:
        try:
            case.conditions.append(met := condition(premise))
        except ZeroDivisionError:
            return
        except InputError as raised:
            # Another premise may still exclude these points.
            error = raised
            continue
        if not met.function.names and not met.holds_at({}):
            return
    case.divisions.clear()
    try:
        goal = FALSE if relation is None or error else condition(relation)
    except ZeroDivisionError:
        goal = FALSE
    except InputError as raised:
        goal, error = FALSE, raised
    yield from (Obligation(*division) for division in case.divisions)
    yield Obligation(goal, tuple(case.conditions), error)
