"""Where a formula may differ from the recursion itself.

A formula takes every input that is not the zero function to be positive. Where one vanishes, a
command may fall back to the uniform policy instead, so `boundary-a` excludes α = 0 and α = 1.
"""

from __future__ import annotations

from dataclasses import dataclass

from symudrl.evaluation.evaluators import FormulaEvaluator, free_names, last_iterate, step_inputs
from symudrl.evaluation.expression import Binary, Expression
from symudrl.evaluation.paths import Nearby
from symudrl.evaluation.pieces import Pieces, has_pieces
from symudrl.evaluation.requests import Assigned, Formula, Request, defined, division_by_zero
from symudrl.numbers.assignments import assignment
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import factors_of
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import may_vanish_at_a_glance, roots_in
from symudrl.numbers.systems.piecewise import Formulas, Piecewise
from symudrl.udrl.dynamics import entries_of


@dataclass(frozen=True)
class Exclusions:
    """The excluded values of one free parameter, or polynomials in several that must not be 0."""

    name: str | None
    points: list[Algebraic]
    surfaces: list[RationalFunction]

    def texts(self) -> list[str]:
        return [f"{self.name} = {x}" for x in self.points] + [f"{p} = 0" for p in self.surfaces]


def inputs_of(expression: Expression) -> set[RationalFunction]:
    """Collect every entry with parameters that a leaf may depend on, reached or not."""
    inputs: set[RationalFunction] = set()
    for iterates in {source.iterates for source in expression.sources}:
        algorithm, last = iterates.algorithm, last_iterate(expression, iterates)
        inputs |= algorithm.inputs(last=last) | entries_of(algorithm.task)
        if algorithm.initial.names:
            commands = filter(algorithm.task.is_built, algorithm.task.coordinates.triples())
            inputs.update(p for x in commands for p in algorithm.initial.row(x).values())
    return {p for p in inputs if p.names}


def vanishing_points(expression: Expression, values: Values) -> list[Algebraic]:
    """List where an input, a constant or a divisor vanishes, in the one free parameter."""
    functions = inputs_of(expression).union(expression.constants, expression.divisors)
    fixed = (x.substitute(values) for x in functions)
    return [x for p in fixed if p.names for x in roots_in(p.numerator, expression.box)]


def guards_of(expression: Expression, values: Values) -> list[RationalFunction]:
    """List the inputs and divisors at these values. A formula holds where none of them is 0."""
    guards = step_inputs(expression, values) + [x.substitute(values) for x in expression.divisors]
    if any(x.is_zero() for x in guards):
        raise division_by_zero("on a whole interval")
    return guards


def has_moving_divisor(expression: Expression) -> bool:
    return any(isinstance(x, Binary) and x.sign == "/" and x.right.names for x in expression.nodes)


def exclusions(expression: Expression, given: Assigned) -> Exclusions:
    box, values = expression.box, assignment(expression.box, *given)
    guards = [Piecewise((p,)) for p in guards_of(expression, values)]
    if has_pieces(expression, values):
        with defined("on a whole interval"):
            return Exclusions((pieces := Pieces(expression, values)).name, pieces.excluded(), [])
    if has_moving_divisor(expression):
        field = Formulas(values, box)
        with defined("on a whole interval"):
            expression.evaluate(FormulaEvaluator(field))
        guards += field.divisors
    names = free_names(expression.names, values)
    if len(names) == 1:
        points = {x for guard in guards for x in _zeros(guard, names[0], box)}
        return Exclusions(names[0], sorted(points), [])
    polynomials = [piece.numerator for guard in guards for piece in guard.pieces]
    factors = (f for p in polynomials if not p.is_constant() for f, _ in factors_of(p))
    surfaces = {RationalFunction.polynomial(f) for f in factors if may_vanish_at_a_glance(f, box)}
    return Exclusions(None, [], sorted(surfaces, key=str))


def excluded_texts(request: Request[object], expression: Expression) -> list[str]:
    """Say where the functions that answer this request are not shown to hold."""
    if isinstance(request, Formula):
        return exclusions(expression, request.given).texts()
    if isinstance(request, Nearby) and expression.box:
        return [f"{x} = {end}" for x, ends in request.path(expression).free.items() for end in ends]
    return []


def _zeros(guard: Piecewise, name: str, box: Box) -> list[Algebraic]:
    return [
        root
        for low, high, piece in guard.cells(name, box)
        for root in roots_in(piece.numerator, box)
        if low <= root <= high
    ]
