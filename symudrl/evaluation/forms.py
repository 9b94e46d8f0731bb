"""What the form of an expression shows with nothing computed: its range, and identities."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from flint import fmpq

from symudrl.evaluation.expression import Binary, Constant, Expression, Iterates, Leaf, Node, Source

# None is no bound.
RangeEnd = fmpq | None
_ZERO, _ONE = fmpq(0), fmpq(1)


class Extent(NamedTuple):
    """Bounds on a node. A sum of distinct entries of one `row` of π_n lists their `actions`."""

    low: RangeEnd = None
    high: RangeEnd = None
    row: object = None
    actions: frozenset[int] = frozenset()

    def narrowed(self, low: fmpq, high: fmpq) -> tuple[fmpq, fmpq]:
        return (
            low if self.low is None else max(low, self.low),
            high if self.high is None else min(high, self.high),
        )


def _sum(first: RangeEnd, second: RangeEnd, sign: int = 1) -> RangeEnd:
    return None if first is None or second is None else first + sign * second


def _combined(operation: str, x: Extent, y: Extent) -> Extent:
    if operation == "+":
        if x.row and x.row == y.row and x.actions.isdisjoint(y.actions):
            return x._replace(actions=x.actions | y.actions)
        return Extent(_sum(x.low, y.low), _sum(x.high, y.high))
    if operation == "-":
        return Extent(_sum(x.low, y.high, -1), _sum(x.high, y.low, -1))
    if operation == "max":
        high = None if x.high is None or y.high is None else max(x.high, y.high)
        return Extent(max((low for low in (x.low, y.low) if low is not None), default=None), high)
    if x.low is None or y.low is None or min(x.low, y.low) < 0:
        return Extent()
    # Only bounds up to 1 are kept, as repeated products would make them long.
    if operation == "*":
        is_small = x.high is not None and y.high is not None and max(x.high, y.high) <= 1
    else:
        is_small = x.high is not None and x.high <= y.low
    return Extent(_ZERO, _ONE if is_small else None)


def ranges(expression: Expression) -> list[Extent]:
    """Bound each root by interval arithmetic, from the fact that probabilities lie in [0, 1]."""
    known: dict[Node, Extent] = {}
    for node in expression.nodes:
        if isinstance(node, Leaf) and node.source.kind == "policy":
            row = node.source, node.position[:3]
            known[node] = Extent(_ZERO, _ONE, row, frozenset(node.position[3:]))
        elif isinstance(node, Leaf):
            known[node] = Extent(_ZERO, _ONE if node.source.is_probability else None)
        elif isinstance(node, Constant) and not node.function.names:
            known[node] = Extent(value := node.function.rational(), value)
        elif isinstance(node, Binary):
            known[node] = _combined(node.sign, known[node.left], known[node.right])
        else:
            known[node] = Extent()
    return [known[root] for root in expression.roots]


def is_identity(left: Node, right: Node) -> bool:
    """Say whether the two are the same up to the order of operands, and defined everywhere.

    A quotient, a schedule, a limit in a parameter and the long run may be undefined, so give False.
    """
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
    algorithm = source.iterates.algorithm
    return not (source.is_long_run or algorithm.rule.divides or algorithm.schedule)
