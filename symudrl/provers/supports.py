"""Whether quantities stay zero or positive at every iterate.

Which entries of π_(n+1) are positive depends only on which entries of π_n are. There are finitely
many such patterns, so they repeat, and the iterates up to the repeat stand for all.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from symudrl.errors import InputError, brief, place
from symudrl.evaluation.entries import commands_of
from symudrl.evaluation.evaluators import FieldEvaluator, supports
from symudrl.evaluation.expression import Answered, Binary, Constant, Expression, Iterates, Node
from symudrl.models.commands import Triple
from symudrl.numbers.box import Box
from symudrl.numbers.functions import Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import require_nonnegative
from symudrl.numbers.systems.base import T
from symudrl.numbers.systems.supports import Support
from symudrl.queries.relations import Relation
from symudrl.runtime.plurals import counted


def _is_zero(node: Node) -> bool:
    return isinstance(node, Constant) and node.function.is_zero() and not node.divisors


def support_expression(relations: Sequence[Relation], values: Values, within: Box) -> Expression:
    """Give the quantities that are compared with 0, once they are shown never to be negative."""
    for relation in relations:
        if not (_is_zero(relation.left) or _is_zero(relation.right)):
            raise InputError(
                f"for every n, only comparisons with 0 are decided: {brief(relation.text)}"
            )
    expression = Expression([x.right if _is_zero(x.left) else x.left for x in relations], within)
    for node in expression.nodes:
        if isinstance(node, Answered) or (isinstance(node, Binary) and node.sign == "-"):
            raise InputError(
                "for every n, a quantity may use +, *, / and maximum, and nothing else"
            )
    for function in expression.constants:
        with place(f"for every n, the constant {brief(function)}"):
            try:
                constant = function.substitute(values)
            except ZeroDivisionError:
                raise InputError("has a pole at the given values") from None
            require_nonnegative(constant, expression.box)
    return expression


def iterates_until_repeat(expression: Expression, evaluator: FieldEvaluator[T]) -> int:
    """Count the shifts of the expression that stand for all, given finitely many numbers."""
    asked: dict[Iterates, list[Triple]] = {}
    for source, leaves in expression.sources.items():
        if source.n is not None:
            positions = (leaf.position for leaf in leaves if leaf.position)
            asked.setdefault(source.iterates, []).extend(commands_of(positions))
    cycles = [evaluator.recent(x).orbit.cycle(commands) for x, commands in asked.items()]
    # One more, since a command that cannot occur takes its policy from the iterate before.
    return max((first for first, _ in cycles), default=0) + math.lcm(*(p for _, p in cycles)) + 1


def first_lapse(
    relations: Sequence[Relation], values: Values, within: Box, point: Algebraic | None
) -> tuple[Relation, int | None] | None:
    """Find a relation shifted to the first iterate that fails, with the sign of its quantity.

    `point` is the value of a parameter that has none.
    """
    for relation in relations:
        if any(x.substitute(values).is_zero() for x in Expression([relation.difference]).divisors):
            return relation, None
    expression, evaluator = support_expression(relations, values, within), supports(values, point)
    for steps in range(iterates_until_repeat(expression, evaluator)):
        signs = _signs(expression.shifted(steps), evaluator)
        for relation, sign in zip(relations, signs):
            if not relation.admits(sign and (-1 if _is_zero(relation.left) else 1)):
                left, right = Expression([relation.left, relation.right]).shifted(steps).roots
                later = f", {counted(steps, 'iteration')} later," if steps else ""
                return Relation(left, relation.symbol, right, relation.text + later), sign
    return None


def _signs(expression: Expression, evaluator: FieldEvaluator[Support]) -> list[int | None]:
    """Give 1 or 0 for each quantity, or None for one that divides by zero."""
    try:
        return [int(x is Support.POSITIVE) for x in expression.evaluate(evaluator)]
    except ZeroDivisionError:
        if len(expression.roots) == 1:
            return [None]
    return [_signs(Expression([x], expression.box), evaluator)[0] for x in expression.roots]
