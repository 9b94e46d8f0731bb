"""The methods `at`, `enclose`, `formula`, `limit` and `series` of quantities and their tables."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, NoReturn, TypeVar, overload

from symudrl.errors import WrongKind
from symudrl.evaluation.exclusions import exclusions
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.limits import Limit, Series
from symudrl.evaluation.requests import Accumulation, At, Enclose, Formula
from symudrl.numbers.assignments import Given
from symudrl.numbers.floats import as_decimals
from symudrl.results.conversion import to_sympy, vanishing
from symudrl.results.exact import Exact, refuse_sympy
from symudrl.runtime.budget import metered

AnyRequest = At | Enclose | Accumulation | Formula | Limit | Series

# The kinds of answer: one of each for a quantity, and a table of them for a table.
Exactly = TypeVar("Exactly")
Enclosed = TypeVar("Enclosed")
Symbolic = TypeVar("Symbolic")
Terms = TypeVar("Terms")
FOR_A_NUMBER = 'ask .at(alpha="1/10") or .enclose(alpha="1/10") first, or draw it with symudrl.plot'
FOR_SYMPY = (
    "ask .formula() for a SymPy expression, or ask .limit(), .series() or .at(…), which also hold "
    "where the formula does not"
)
FOR_AN_ATTRIBUTE = {
    **dict.fromkeys(["subs", "evalf", "n", "to_numpy"], FOR_A_NUMBER),
    **dict.fromkeys(["lower", "upper", "width"], 'ask .enclose(alpha="1/10") first'),
    **dict.fromkeys(["diff", "simplify", "factor", "expand", "cancel", "together"], FOR_SYMPY),
}


class Uncomputed:
    """Says what to ask instead, when a quantity is handed to Python or SymPy as an answer.

    A type checker is not shown these methods, so that it still rejects their use.
    """

    def _not_yet(self, advice: str) -> str:
        return f"a {type(self).__name__} is not computed until it is asked; {advice}"

    def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise WrongKind(self._not_yet(FOR_A_NUMBER))

    def _sympy_(self) -> NoReturn:
        # SymPy's == and != pass the refusal on, where its other operators give way to ours.
        refuse_sympy(self, self._not_yet(f"{FOR_SYMPY}. For == and !=, put it on the left"))

    def __format__(self, spec: str) -> str:
        if spec.endswith(tuple("eEfFgGd%")):
            self._refuse()
        return format(str(self), spec)

    if not TYPE_CHECKING:
        __float__ = __int__ = __round__ = _refuse

        def __getattr__(self, name: str) -> NoReturn:
            missing = f"{type(self).__name__!r} object has no attribute {name!r}"
            advice = FOR_AN_ATTRIBUTE.get(name)
            raise AttributeError(self._not_yet(advice) if advice else missing, name=name, obj=self)


class Askable(Uncomputed, ABC, Generic[Exactly, Enclosed, Symbolic, Terms]):
    """Parameters take values by keyword, as in alpha="1/10", or in a table given first.

    `budget=10` allows ten times the default amount of work.
    """

    @abstractmethod
    def expression(self) -> Expression:
        """The graph of operations that a question evaluates."""

    @abstractmethod
    def _result(self, request: AnyRequest) -> object: ...

    @overload
    def _ask(self, request: At, budget: float | None) -> Exactly: ...
    @overload
    def _ask(self, request: Enclose | Accumulation, budget: float | None) -> Enclosed: ...
    @overload
    def _ask(self, request: Formula, budget: float | None) -> Symbolic: ...
    @overload
    def _ask(self, request: Limit | Series, budget: float | None) -> object: ...
    def _ask(self, request: AnyRequest, budget: float | None) -> object:
        with metered(budget):
            return self._result(request)

    def at(
        self, values: Given = None, /, *, budget: float | None = None, **named: object
    ) -> Exactly:
        """The exact value of the recursion run at this point, as a SymPy rational.

        The long run may be an algebraic number, a `CRootOf`, and is refused if none is proved.
        Every parameter that occurs needs a value, by keyword or in the dictionary `values`.
        `budget=10` allows ten times the default amount of work, here as in every question.

        >>> Recursion(load("boundary-a")).objective(2).at(alpha=0)
        7/16
        """
        return self._ask(At([values, named]), budget)

    def enclose(
        self,
        values: Given = None,
        /,
        *,
        digits: int = 15,
        budget: float | None = None,
        **named: object,
    ) -> Enclosed:
        """Proven bounds on the value at this point, as an `Enclosure` at most 10^-digits wide.

        It reaches iterates whose exact values are too long, and the long run.

        >>> Recursion(load("boundary-a")).objective(10).enclose(alpha="1/10", digits=6)
        [0.4874990, 0.4874991]
        """
        return self._ask(Enclose([as_decimals(values), as_decimals(named)], digits), budget)

    def accumulation(
        self,
        values: Given = None,
        /,
        *,
        digits: int = 6,
        budget: float | None = None,
        **named: object,
    ) -> Enclosed:
        """For the long run: an `Enclosure` of the liminf and the limsup, converge or not.

        It is as wide as it must be, so `digits` is only an aim.
        """
        return self._ask(Accumulation([as_decimals(values), as_decimals(named)], digits), budget)

    def formula(
        self, values: Given = None, /, *, budget: float | None = None, **named: object
    ) -> Symbolic:
        """A SymPy expression in the parameters that get no value. It holds off `excluded_points`.

        >>> Recursion(load("boundary-a")).policy(1, 0, 1, 0, 0).formula()
        (4*alpha - 4)/(alpha - 6)
        """
        return self._ask(Formula([values, named]), budget)

    def excluded_points(
        self, values: Given = None, /, *, budget: float | None = None, **named: object
    ) -> list[Exact]:
        """Where `formula` may differ from `at`: numbers, or equations in several parameters.

        >>> Recursion(load("boundary-a")).objective(2).excluded_points()
        [0, 1]
        """
        with metered(budget):
            excluded = exclusions(self.expression(), [values, named])
        return [*map(to_sympy, excluded.points), *map(vanishing, excluded.surfaces)]

    @overload
    def limit(
        self,
        parameter: object = None,
        point: object = None,
        side: object = None,
        *,
        digits: None = None,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> Symbolic: ...
    @overload
    def limit(
        self,
        parameter: object = None,
        point: object = None,
        side: object = None,
        *,
        digits: int,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> Enclosed: ...
    def limit(
        self,
        parameter: object = None,
        point: object = None,
        side: object = None,
        *,
        digits: int | None = None,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> object:
        """The one-sided limit as a parameter tends to a point; by default alpha → 0+.

        `side` is "+" or "-". The other parameters take values by keyword or in `values`, and a
        value given to the moving one is its point. The answer is exact, or with `digits` an
        `Enclosure`. Either way, a quotient that diverges gives SymPy's `oo` or `-oo`.

        >>> Recursion(load("boundary-a")).objective(2).limit()
        9/19
        """
        return self._ask(Limit([values, named], parameter, point, side, digits), budget)

    @overload
    def series(
        self,
        order: int = 3,
        parameter: object = None,
        point: object = None,
        side: object = None,
        *,
        digits: None = None,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> Symbolic: ...
    @overload
    def series(
        self,
        order: int = 3,
        parameter: object = None,
        point: object = None,
        side: object = None,
        *,
        digits: int,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> Terms: ...
    def series(
        self,
        order: int = 3,
        parameter: object = None,
        point: object = None,
        side: object = None,
        *,
        digits: int | None = None,
        values: Given = None,
        budget: float | None = None,
        **named: object,
    ) -> object:
        """The one-sided expansion up to O((parameter − point)^order), with `limit`'s arguments.

        With `digits`, a dictionary from each power to an `Enclosure` of its coefficient.

        >>> Recursion(load("boundary-a")).objective(2).series(2)
        9/19 - 2327*alpha/12996 + O(alpha**2)
        """
        return self._ask(Series([values, named], parameter, point, side, digits, order), budget)
