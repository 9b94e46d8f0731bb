"""SymPy's conditions on real numbers as z3's, and z3's models as SymPy's numbers."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import sympy
import z3
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symudrl.errors import InputError, Undecided, brief
from symudrl.numbers.budget import RAISE_IT, require_within
from symudrl.numbers.parsing import to_rational
from symudrl.queries.results import to_sympy

HIGHEST_EXPONENT = 1000
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
ASSUMPTIONS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
    "zero": "==",
}


def conditions(given: Any) -> list[Any]:
    """A flat list, with floats read as the decimals that they spell."""
    if isinstance(given, Boolean) and not isinstance(given, sympy.Symbol):
        return [given.xreplace({x: to_sympy(to_rational(x)) for x in given.atoms(sympy.Float)})]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [condition for item in given for condition in conditions(item)]
    hint = "; write an equation as Eq(a, b), since == compares forms" * isinstance(given, bool)
    raise InputError(f"expected a SymPy relation, not {brief(repr(given))}{hint}")


def _assumed(symbol: Any) -> list[Any]:
    """SymPy has already simplified with a symbol's assumptions, so they are premises too."""
    signs = [name for name in ASSUMPTIONS if getattr(symbol, f"is_{name}")]
    plain = sympy.Symbol("x", real=True, **dict.fromkeys(signs, True)).assumptions0
    if symbol.is_integer or not symbol.assumptions0.items() <= plain.items():
        raise InputError(f"{symbol} must range over the reals; only its sign may be assumed")
    return [Relational(symbol, 0, ASSUMPTIONS[name], evaluate=False) for name in signs]


class Translation:
    def __init__(self, premises: Sequence[Any], goals: Sequence[Any], resources: int) -> None:
        self._context, self._resources = z3.Context(), resources
        symbols = sorted({x for part in (*premises, *goals) for x in part.free_symbols}, key=str)
        if len(set(map(str, symbols))) < len(symbols):
            raise InputError("two symbols have the same name, but different assumptions")
        self._variables = {x: z3.Real(f"x{k}", self._context) for k, x in enumerate(symbols)}
        self.premises = [*premises, *(x for symbol in symbols for x in _assumed(symbol))]
        # What makes the terms defined, and what ties each root to its radicand.
        self._guards: list[Any] = []
        self._roots: dict[Any, Any] = {}
        self._ties: list[Any] = []
        self._given = [self._whole(premise) for premise in self.premises]

    def _whole(self, condition: Any) -> Any:
        """Defined and true."""
        self._guards = []
        return z3.And(self._translate(condition), *self._guards, self._context)

    def _translate(self, part: Any) -> Any:
        context = self._context
        if part in self._variables:
            return self._variables[part]
        if part in (sympy.true, sympy.false):
            return z3.BoolVal(bool(part), context)
        if part.is_Rational:
            return z3.RealVal(str(to_rational(part)), context)
        if part.is_Pow and part.exp.is_Rational:
            return self._power(part.base, part.exp)
        operands = [self._translate(operand) for operand in part.args]
        if isinstance(part, Relational):
            return COMPARISONS[part.rel_op](*operands)
        operations = {
            sympy.Add: lambda: reduce(operator.add, operands),
            sympy.Mul: lambda: reduce(operator.mul, operands),
            sympy.Abs: lambda: z3.If(operands[0] < 0, -operands[0], operands[0]),
            sympy.Max: lambda: reduce(lambda x, y: z3.If(x < y, y, x), operands),
            sympy.Min: lambda: reduce(lambda x, y: z3.If(x < y, x, y), operands),
            sympy.And: lambda: z3.And(operands),
            sympy.Or: lambda: z3.Or(operands),
            sympy.Not: lambda: z3.Not(operands[0]),
            sympy.Implies: lambda: z3.Implies(*operands),
            sympy.Equivalent: lambda: z3.And([operands[0] == x for x in operands[1:]]),
        }
        if part.func not in operations:
            raise InputError(
                f"{brief(part)} cannot be decided; use + - * /, rational powers, Abs, Min and Max"
            )
        return operations[part.func]()

    def _power(self, base: Any, exponent: Any) -> Any:
        require_within(max(abs(exponent.p), exponent.q), HIGHEST_EXPONENT, "as an exponent")
        term = self._translate(base)
        if exponent.q > 1:
            self._guards.append(term >= 0)
            if (base, exponent.q) not in self._roots:
                root = self._roots[base, exponent.q] = z3.Real(
                    f"r{len(self._roots)}", self._context
                )
                self._ties.append(
                    z3.Implies(term >= 0, z3.And(root >= 0, _times(root, exponent.q) == term))
                )
            term = self._roots[base, exponent.q]
        if exponent < 0:
            self._guards.append(term != 0)
            return 1 / _times(term, -exponent.p)
        return _times(term, exponent.p)

    def example(self) -> dict[Any, Any] | None:
        """Values that meet the premises."""
        return self._solve()

    def counterexample(self, goal: Any) -> dict[Any, Any] | None:
        return self._solve(z3.Not(self._whole(goal)))

    def _solve(self, *more: Any) -> dict[Any, Any] | None:
        solver = z3.Tactic("qfnra-nlsat", self._context).solver()
        solver.set("rlimit", self._resources)
        solver.add(*self._given, *self._ties, *more)
        result = solver.check()
        if result == z3.unknown:
            if "interrupted" in solver.reason_unknown():
                raise KeyboardInterrupt
            raise Undecided(f"z3 reached no answer within its resource limit; {RAISE_IT}")
        if result == z3.unsat:
            return None
        model = solver.model()
        return {
            x: _number(model.eval(v, model_completion=True)) for x, v in self._variables.items()
        }


def _times(term: Any, count: int) -> Any:
    return reduce(operator.mul, [term] * count) if count else term * 0 + 1


def _number(value: Any) -> Any:
    if z3.is_rational_value(value):
        return to_sympy(to_rational(value.as_string()))
    coefficients = [_number(c) for c in reversed(value.poly())]
    roots = sympy.Poly(coefficients, sympy.Symbol("x")).sqf_part().real_roots()
    return roots[value.index() - 1]
