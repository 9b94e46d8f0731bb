"""Run the recursion in formulas on one stratum of a box, and list what is left to prove.

Each maximum whose winner is not evident splits the run into two cases, and each division must be
shown to be defined. So max(a, b)/c ≥ 0 leaves c ≠ 0 and a/c ≥ 0 where a ≥ b, and c ≠ 0 and
b/c ≥ 0 where a < b.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symudrl.errors import InputError, Undecided, brief
from symudrl.evaluation.entries import ValueSolver, optimal
from symudrl.evaluation.evaluators import FormulaEvaluator, free_names
from symudrl.evaluation.expression import Expression, Iterates, Position, Source
from symudrl.numbers.functions import ONE, ZERO, RationalFunction, Values
from symudrl.numbers.signs import nonlinear_names
from symudrl.numbers.systems.base import Field, Vector
from symudrl.numbers.systems.patterns import Pattern
from symudrl.numbers.systems.quotients import Quotient, Quotients
from symudrl.provers.boxes.conditions import (
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Addends,
    Condition,
    Conditions,
)
from symudrl.provers.boxes.inequalities import Inequalities
from symudrl.queries.relations import SIGNS, Relation


@dataclass(frozen=True)
class Stratum:
    """An open face of the box, or a surface in one.

    It has the points that `values` give, as the other parameters range over the open box under the
    `conditions`.
    """

    values: Values
    conditions: Conditions = ()

    def restricted(self, fixed: Values) -> Stratum:
        values = {name: x.substitute(fixed) for name, x in self.values.items()} | dict(fixed)
        return Stratum(values, tuple(x.substitute(fixed) for x in self.conditions))

    def on_surface(self, surface: RationalFunction, inequalities: Inequalities) -> Stratum:
        """Give the part where Ax + B = 0, by putting x = −B/A. The slope A must be nowhere 0."""
        for name in sorted({*surface.names} - nonlinear_names(surface)):
            slope = RationalFunction.polynomial(surface.numerator.derivative(name))
            if 0 not in inequalities.evident_signs(slope):
                root = -surface.substitute({name: ZERO}) / slope
                low, high = map(Addends.constant, inequalities.box[name])
                x = Addends([RationalFunction.variable(name)])
                ends = Condition(x - low, POSITIVE), Condition(high - x, POSITIVE)
                return Stratum(self.values, self.conditions + ends).restricted({name: root})
        raise Undecided(
            f"an input vanishes where {brief(surface)} = 0, which cannot be solved for a parameter"
        )


class Case(Field[Addends]):
    """Formulas in one case of the maxima.

    The k-th of the `choices` says whether the left side wins the k-th maximum that is not evident.
    A maximum beyond them adds the choice True.
    """

    zero, one = Addends(), Addends([ONE])

    def __init__(self, values: Values, inequalities: Inequalities, choices: list[bool]) -> None:
        super().__init__(values)
        self._inequalities, self.choices = inequalities, choices
        self._left_wins: dict[RationalFunction, bool] = {}
        self.conditions: list[Condition] = []
        # Each says that a divisor is not 0, under the conditions that were met before it.
        self.divisions: list[tuple[Condition, Conditions]] = []

    def embed(self, function: RationalFunction) -> Addends:
        return Addends([function])

    def divide(self, top: Addends, bottom: Addends) -> Addends:
        inverse = Addends([ONE / bottom.whole])
        self.divisions.append((Condition(bottom, NONZERO), tuple(self.conditions)))
        if bottom.names:
            self.conditions.append(Condition(bottom, NONZERO))
        return top * inverse

    def maximum(self, left: Addends, right: Addends) -> Addends:
        gap = (left - right).whole
        if not (possible := self._inequalities.evident_signs(gap)) >= NONZERO:
            return right if -1 in possible else left
        if -gap in self._left_wins:
            return right if self._left_wins[-gap] else left
        if gap not in self._left_wins:
            if len(self.choices) == len(self._left_wins):
                self.choices.append(True)
            self._left_wins[gap] = self.choices[len(self._left_wins)]
            signs = NONNEGATIVE if self._left_wins[gap] else NEGATIVE
            self.conditions.append(Condition(Addends([gap]), signs))
        return left if self._left_wins[gap] else right


class _RowsApart(Quotients):
    """Rows keep their own denominators, as a common one would have the parameters of them all."""

    def align(self, runs: Pattern, vector: Vector[Quotient]) -> Vector[Quotient]:
        return vector


class CaseEvaluator(FormulaEvaluator[Addends]):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self.kind = "formulas apart"
        self._optimal: dict[Iterates, ValueSolver[Addends]] = {}

    def system(self, iterates: Iterates) -> Quotients:
        return _RowsApart(self.field.values, free_names(iterates.names, self.field.values))

    def optimal(self, iterates: Iterates) -> ValueSolver[Addends]:
        """Optimal values hold in one case only, so the recursion must not keep them."""
        fresh = optimal(iterates.plans.at(self.field.values), self.field)
        return self._optimal.setdefault(iterates, fresh)

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Addends]:
        if source.kind != "objective" or source.n is None:
            return super().leaves(source, positions)
        # J = Σ μ̄ V, whose terms stay apart.
        starts = source.iterates.plans.at(self.field.values).dynamics.starts
        values = super().leaves(source._replace(kind="value"), [*starts])
        return [self.field.dot(self.field.vector(starts.values()), values)] * len(positions)


class Obligation(NamedTuple):
    """A goal with its conditions. With an `error`, the run failed, so no point may meet them."""

    goal: Condition
    given: Conditions
    error: InputError | None = None


def obligations(
    relation: Relation | None,
    premises: Sequence[Relation],
    values: Values,
    inequalities: Inequalities,
) -> Iterator[Obligation]:
    """Give goals that all hold just if the premises imply the relation, or falsehood for None.

    They speak of the points where no input vanishes unless it does so identically.
    """
    choices: list[bool] = []
    while True:
        yield from _in_case(relation, premises, Case(values, inequalities, choices))
        # Count through the cases: turn the last True into False, and drop what follows it.
        while choices and not choices[-1]:
            choices.pop()
        if not choices:
            return
        choices[-1] = False


def _in_case(
    relation: Relation | None, premises: Sequence[Relation], case: Case
) -> Iterator[Obligation]:
    evaluator = CaseEvaluator(case)

    def condition(comparison: Relation) -> Condition:
        (difference,) = Expression([comparison.difference]).evaluate(evaluator)
        return Condition(difference, frozenset(SIGNS[comparison.symbol]))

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
