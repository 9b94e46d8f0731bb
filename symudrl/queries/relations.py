"""An inequality or equation between quantities, decided only when it is asked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

from symudrl.errors import InputError, brief
from symudrl.evaluation.comparisons import sign_chart, signs_at
from symudrl.evaluation.evaluators import free_names
from symudrl.evaluation.expression import Constant, Expression, Node, combined
from symudrl.evaluation.forms import is_identity
from symudrl.evaluation.requests import point_of
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.functions import ZERO, Values
from symudrl.results.regions import Region, Span
from symudrl.runtime.budget import metered

SIGNS = {"<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1], "==": [0], "!=": [-1, 1]}


@dataclass(frozen=True, eq=False, repr=False)
class Relation:
    """What comparing a quantity gives. Ask it `at` or `where`, or hand it to `prove`.

    >>> (Recursion(load("boundary-a")).objective(2) > "7/16").at(alpha="1/10")
    True
    """

    left: Node
    symbol: str
    right: Node
    text: str
    every_n: bool = False

    @cached_property
    def difference(self) -> Node:
        """The node for left − right."""
        node = combined("-", self.left, self.right)
        if is_identity(self.left, self.right):
            return Constant(node.box, node.names, ZERO)
        return node

    def admits(self, sign: int | None) -> bool:
        """Whether it holds where left − right has this sign. Where that is undefined, it fails."""
        return sign in SIGNS[self.symbol]

    def at(self, values: Given = None, /, *, budget: float | None = None, **named: object) -> bool:
        """Whether it holds at this point, exactly."""
        expression = self._expression()
        with metered(budget):
            return self.admits(signs_at(expression, point_of(expression, [values, named]))[0])

    def where(
        self,
        on: object = None,
        *,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> Region:
        """The exact `Region` of the one free parameter in which it holds.

        `on` narrows the range, as in "(0, 1/2]". The other parameters take values by keyword or in
        `values`.
        """
        expression = self._expression()
        with metered(budget):
            fixed = assignment(expression.box, values, named)
            name = free_parameter(expression, fixed)
            if name is None:
                # A parameter that is declared but unused: the answer is all or nothing.
                unused = [other for other in expression.box if other not in fixed]
                if len(unused) != 1:
                    raise InputError("no parameter is free; ask `at`")
                name = unused[0]
            chart = sign_chart(expression, fixed, name, Span.read(on, expression.box[name]))
            return Region(cell for cell, sign in chart if self.admits(sign))

    def for_every_n(self) -> Relation:
        """The relation that this holds at all later iterates too. It must compare with 0."""
        return replace(self, every_n=True)

    def named(self, text: str) -> Relation:
        """The same relation, shown as `text`."""
        return replace(self, text=text)

    def _expression(self) -> Expression:
        if self.every_n:
            raise InputError("a relation for every n is decided by `prove`")
        return Expression([self.difference])

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a relation is not decided yet; ask `at` or `where`, or `prove` it. For max and min of "
            "quantities, use symudrl.maximum and symudrl.minimum"
        )

    def __str__(self) -> str:
        return f"{self.text}, and so for every later iterate" if self.every_n else self.text

    def __repr__(self) -> str:
        return f"<Relation {brief(self, 200)}: ask at or where, or prove it>"


def free_parameter(expression: Expression, values: Values) -> str | None:
    names = free_names(expression.names, values)
    if len(names) > 1:
        raise InputError(f"{' and '.join(names)} are free; give values to all but one")
    return names[0] if names else None
