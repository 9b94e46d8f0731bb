"""Whether two quantities are the same by their form, so that nothing need be computed."""

from __future__ import annotations

import math
from functools import cache

from symudrl.evaluation.expression import Binary, Constant, Expression, Leaf, Node, Source
from symudrl.evaluation.iterates import Iterates


def is_identity(left: Node, right: Node) -> bool:
    """False for whatever may be undefined: a quotient, a limit in a parameter, the long run."""
    if type(left) is not type(right) or isinstance(left, Constant):
        return False
    recursions: list[Iterates] = []

    @cache
    def first_like(iterates: Iterates) -> Iterates:
        recursions.append(iterates)
        return next(x for x in recursions if x.algorithm.is_same_as(iterates.algorithm))

    forms: dict[object, int] = {}
    numbers: dict[Node, int] = {}
    for node in Expression([left, right]).nodes:
        form: object
        if isinstance(node, Leaf) and _is_defined(node.source):
            form = node.source._replace(iterates=first_like(node.source.iterates)), node.position
        elif isinstance(node, Constant) and not node.divisors:
            form = (node.function,)
        elif isinstance(node, Binary) and node.sign != "/":
            operands = [numbers[node.left], numbers[node.right]]
            form = node.sign, *(operands if node.sign == "-" else sorted(operands))
        else:
            return False
        numbers[node] = forms.setdefault(form, len(forms))
    return numbers[left] == numbers[right]


def _is_defined(source: Source) -> bool:
    return source.n != math.inf and not source.iterates.algorithm.rule.divides
