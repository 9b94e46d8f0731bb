"""A question whose exact answer stands as a constant within another quantity."""

from __future__ import annotations

from dataclasses import dataclass

from flint import fmpq

from symudrl.errors import InputError, Undecided, brief
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.limits import Limit
from symudrl.evaluation.requests import At, values_text
from symudrl.numbers.assignments import Given, read_values
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.roots import Algebraic


@dataclass(frozen=True)
class Question:
    """Equal questions are asked together. `path` holds the arguments of a limit."""

    values: tuple[tuple[str, RationalFunction], ...]
    path: tuple[object, object, object] | None = None

    @staticmethod
    def at(box: Box, *given: Given) -> Question:
        return Question(tuple(read_values(box, *given).items()))

    @staticmethod
    def limit(box: Box, given: Given, parameter: object, point: object, side: object) -> Question:
        return Question(tuple(read_values(box, given).items()), (parameter, point, side))

    @property
    def request(self) -> At | Limit:
        given = [dict(self.values)]
        return At(given) if self.path is None else Limit(given, *self.path)

    def numbers(self, inner: Expression) -> list[fmpq]:
        if isinstance(request := self.request, Limit) and inner.box:
            # Such a limit leaves out the ends of the other ranges, and a constant cannot.
            for name in request.path(inner).free:
                raise InputError(f'in_limit needs a value for {name}, as in {name}="1/10"')
        found = []
        for value in request.answer(inner).values:
            if isinstance(value, RationalFunction) and not value.names:
                value = value.rational()
            if isinstance(value, Algebraic):
                raise Undecided(
                    f"fixed_at needs a rational number, and the value {self} is the irrational "
                    f"{brief(value)}; leave fixed_at out, and give the point to the question"
                )
            if not isinstance(value, fmpq):
                raise InputError(f"in_limit needs a finite number, and the limit is {brief(value)}")
            found.append(value)
        return found

    def __str__(self) -> str:
        return values_text(dict(self.values))
