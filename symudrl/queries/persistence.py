"""Whether quantities stay zero or positive at every iterate.

Which entries of π_(n+1) are positive depends only on which entries of π_n are. There are finitely
many such patterns, so they repeat, and the iterates up to the repeat stand for all.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from symudrl.errors import InputError, brief
from symudrl.numbers.functions import Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import require_nonnegative
from symudrl.numbers.systems.supports import Support
from symudrl.queries.evaluators import supports
from symudrl.queries.expression import Expression, Node
from symudrl.queries.relations import Relation
from symudrl.queries.requests import division_by_zero


def _is_zero(node: Node) -> bool:
    return node.operation == "constant" and node.operands[0].is_zero()


def support_expression(relations: Sequence[Relation]) -> Expression:
    for relation in relations:
        if not (_is_zero(relation.left) or _is_zero(relation.right)):
            raise InputError(
                f"for every n, only comparisons with 0 are decided: {brief(relation.text)}"
            )
    expression = Expression([x.right if _is_zero(x.left) else x.left for x in relations])
    for node in expression.nodes:
        if node.operation in ("-", "settled"):
            raise InputError(
                "for every n, a quantity may use +, *, / and maximum, and nothing else"
            )
        if node.operation == "constant":
            require_nonnegative(node.operands[0], expression.box)
    return expression


def first_lapse(
    relations: Sequence[Relation], values: Values, point: Algebraic | None = None
) -> tuple[Relation | None, int]:
    """The first relation to fail, shifted to where it does, and how many iterates stand for all."""
    expression, evaluator = support_expression(relations), supports(values, point)
    engines = {source.engine for source in expression.sources if source.n is not None}
    cycles = [evaluator.orbit(engine).cycle() for engine in engines]
    # One more, since a command that cannot occur takes its policy from the iterate before.
    count = max((first for first, _ in cycles), default=0) + math.lcm(*(p for _, p in cycles)) + 1
    for steps in range(count):
        try:
            found = expression.shifted(steps).evaluate(evaluator)
        except ZeroDivisionError:
            raise division_by_zero(f"after {steps} more iterations") from None
        for relation, support in zip(relations, found):
            side = -1 if _is_zero(relation.left) else 1
            if not relation.admits(side * (support is Support.POSITIVE)):
                left, right = Expression([relation.left, relation.right]).shifted(steps).roots
                later = f", {steps} iteration{'s' * (steps > 1)} later," if steps else ""
                return Relation(left, relation.symbol, right, relation.text + later), count
    return None, count
