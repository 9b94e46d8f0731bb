"""Evaluate an expression again with the naive implementation, and without FLINT's arithmetic."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import TYPE_CHECKING, Generic

from flint import fmpq, fmpz_mpoly

from symudrl.errors import Undecided
from symudrl.evaluation.entries import commands_of
from symudrl.evaluation.evaluators import OnlyEnclosed
from symudrl.evaluation.expression import Expression, Iterates, Position, Question, Source, leaf
from symudrl.evaluation.limits import Limit, request_of
from symudrl.evaluation.paths import LimitPath
from symudrl.evaluation.requests import Accumulation, At, point_of
from symudrl.models.commands import Triple
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.base import Imprecise
from symudrl.reference.recursion import N, Reference
from symudrl.results.conversion import to_sympy

if TYPE_CHECKING:
    from mpmath.ctx_iv import ivmpf
    from sympy.polys.fields import FracElement
    from sympy.polys.polyclasses import ANP


class Disagreement(RuntimeError):
    """The two implementations differ, so one of them has a bug."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the two implementations disagree on {what}; please report this bug")


class Naive(Generic[N]):
    """An evaluator on `symudrl.reference`. `point` gives each parameter as a number of type N."""

    exp: Callable[[N], N] | None = None

    def __init__(
        self, integer: Callable[[int], N], point: Mapping[str, N], larger: Callable[[N, N], N]
    ) -> None:
        self.field, self.integer, self.point, self._larger = self, integer, dict(point), larger
        self.reference = cache(self._reference)

    def convert(self, function: RationalFunction) -> N:
        def evaluated(polynomial: fmpz_mpoly) -> N:
            names, total = polynomial.context().names(), self.integer(0)
            for powers, coefficient in polynomial.terms():
                factors = (operator.pow(self.point[x], int(k)) for x, k in zip(names, powers) if k)
                total += reduce(self.multiply, factors, self.integer(int(coefficient)))
            return total

        return self.divide(evaluated(function.numerator), evaluated(function.denominator))

    def multiply(self, left: N, right: N) -> N:
        return left * right

    def divide(self, top: N, bottom: N) -> N:
        if not bottom:
            raise ZeroDivisionError
        return top / bottom

    def maximum(self, left: N, right: N) -> N:
        return self._larger(left, right)

    def answers(self, question: Question, inner: Expression) -> list[N]:
        numbers = (Fraction(x) for x in answers(request_of(question), inner))
        return [self.integer(x.numerator) / self.integer(x.denominator) for x in numbers]

    def limit_policy(self, source: Source) -> Callable[[Triple], list[N]]:
        raise OnlyEnclosed

    def _reference(
        self, iterates: Iterates, fixed: Callable[[Triple], list[N]] | None = None
    ) -> Reference[N]:
        return Reference(iterates.algorithm, self.convert, self.maximum, fixed, self.exp)

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[N]:
        naive, kind, n = self.reference(source.iterates), source.kind, source.n
        if n is not None and not isinstance(n, int):
            naive, n = self._reference(source.iterates, self.limit_policy(source)), 0
        if kind == "objective":
            return [naive.objective(n)] * len(positions)
        asked = [(x, position[3:]) for x, position in zip(commands_of(positions), positions)]
        if n is None:
            return [naive.optimal_value(command, *action) for command, action in asked]
        if kind == "policy":
            return [naive.policy(n, command)[action] for command, (action,) in asked]
        if kind == "visits":
            return [naive.visits(n).get(command, naive.zero) for command, _ in asked]
        if kind == "denominator":
            return [naive.denominator(n, command) for command, _ in asked]
        if kind == "numerator":
            return [naive.numerator(n, command, action) for command, (action,) in asked]
        return [naive.value(n, command, *action) for command, action in asked]


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def in_fractions(values: Values) -> Naive[Fraction]:
    point = {name: fraction(value.rational()) for name, value in values.items()}
    return Naive(Fraction, point, max)


def answers(request: At | Limit, expression: Expression) -> Sequence[Fraction | float]:
    if isinstance(request, At) or not expression.box:
        return expression.evaluate(in_fractions(point_of(expression, request.given)))
    return limit(expression, request.path(expression))


class Interval:
    """An interval of mpmath's that is false only if it is exactly zero."""

    def __init__(self, value: ivmpf) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return not (self.value.a == 0 and self.value.b == 0)

    def __add__(self, other: Interval) -> Interval:
        return Interval(self.value + other.value)

    def __sub__(self, other: Interval) -> Interval:
        return Interval(self.value - other.value)

    def __mul__(self, other: Interval) -> Interval:
        return Interval(self.value * other.value)

    def __truediv__(self, other: Interval) -> Interval:
        if 0 in other.value:
            raise Imprecise
        return Interval(self.value / other.value)

    def __pow__(self, exponent: int) -> Interval:
        return Interval(self.value**exponent)


def interval_sign(expression: Expression, values: Values, bits: int) -> int:
    """Return one quantity's sign in mpmath's intervals, or raise Imprecise if it is unsure."""
    from mpmath.ctx_iv import MPIntervalContext

    context = MPIntervalContext()
    context.prec = bits

    def larger(x: Interval, y: Interval) -> Interval:
        return Interval(context.mpf([max(x.value.a, y.value.a), max(x.value.b, y.value.b)]))

    class WithLimits(Naive[Interval]):
        def limit_policy(self, source: Source) -> Callable[[Triple], list[Interval]]:
            """Take the limit points of π_n from their proof, and recheck only what follows."""
            source, task = source._replace(kind="policy"), source.iterates.algorithm.task

            def rows(commands: list[Triple]) -> dict[Triple, list[Interval]]:
                actions = range(len(task.actions))
                entries = Expression(
                    [leaf(source, (*x, a)) for x in commands for a in actions], expression.box
                )
                limits = iter(Accumulation([values], bits // 4).answer(entries).values)
                return {
                    x: [Interval(context.mpf(next(limits).to_mpmath())) for _ in actions]
                    for x in commands
                }

            known = rows([*task.occurring()])
            return lambda command: (known if command in known else rows([command]))[command]

    naive = WithLimits(lambda k: Interval(context.mpf(k)), {}, larger)
    naive.point = {name: naive.convert(value) for name, value in values.items()}
    naive.exp = lambda x: Interval(context.exp(x.value))
    (interval,) = expression.evaluate(naive)
    if interval and 0 in interval.value:
        raise Imprecise
    return int(interval.value.a > 0) - int(interval.value.b < 0)


def algebraic_sign(expression: Expression, values: Values, name: str, point: Algebraic) -> int:
    """Return one quantity's sign at an irrational point, in SymPy's algebraic numbers."""
    from sympy import QQ

    root = to_sympy(point)
    field = QQ.algebraic_field((root.poly, root))

    def sign(number: ANP) -> int:
        return 0 if not number else 1 if field.to_sympy(number).evalf(30, strict=True) > 0 else -1

    naive = Naive(
        field.convert, {name: field.new([1, 0])}, lambda x, y: x if sign(x - y) > 0 else y
    )
    naive.point |= {other: naive.convert(value) for other, value in values.items()}
    return sign(expression.evaluate(naive)[0])


def limit(expression: Expression, path: LimitPath) -> list[Fraction | float]:
    """Take the limit of the whole formula in SymPy's field of fractions, for small tasks."""
    from sympy import QQ, field

    if path.free:
        raise Undecided("a limit with free parameters cannot be rechecked; give them values")
    functions, distance = field("x", QQ)

    def leading(function: FracElement) -> tuple[int, Fraction]:
        if not function:
            return 1, Fraction(0)
        ((i,), top), ((j,), bottom) = min(function.numer.terms()), min(function.denom.terms())
        ratio = top / bottom
        return i - j, Fraction(int(ratio.numerator), int(ratio.denominator))

    approach = path.approach
    moving = functions(int(approach.point.p)) / int(approach.point.q) + approach.side * distance
    naive = Naive(
        functions, {approach.name: moving}, lambda x, y: x if leading(x - y)[1] > 0 else y
    )
    naive.point |= {name: naive.convert(value) for name, value in path.values.items()}
    terms = map(leading, expression.evaluate(naive))
    return [c if k == 0 else Fraction(0) if k > 0 else math.copysign(math.inf, c) for k, c in terms]
