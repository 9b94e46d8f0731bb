"""SymPy's conditions on real numbers as z3's, and z3's models as SymPy's numbers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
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
# Kleene's logic: from when the parts are true and when false, to when the whole is.
CONNECTIVES: dict[Any, Callable[..., tuple[Any, Any]]] = {
    sympy.And: lambda every, some, t, f: (every(t), some(f)),
    sympy.Or: lambda every, some, t, f: (some(t), every(f)),
    sympy.Not: lambda every, some, t, f: (f[0], t[0]),
    sympy.Implies: lambda every, some, t, f: (some([f[0], t[1]]), every([t[0], f[1]])),
    sympy.Equivalent: lambda every, some, t, f: (
        some([every(t), every(f)]),
        every([some(t), some(f)]),
    ),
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
    """A flat list. What SymPy has rounded, or has already decided, cannot be vouched for."""
    if given is sympy.true or given is sympy.false:
        raise InputError(
            f"SymPy has already reduced a condition to {given}; keep it with evaluate=False, as "
            "in Ge(a, b, evaluate=False)"
        )
    if isinstance(given, Boolean) and not isinstance(given, sympy.Symbol):
        if given.has(sympy.Float):
            raise InputError(f"SymPy rounds the floats in {brief(given)}; write Rational(1, 10)")
        return [given]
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
            raise InputError("two different symbols have the same name")
        self._variables = {x: z3.Real(f"x{k}", self._context) for k, x in enumerate(symbols)}
        self.premises = [*premises, *(x for symbol in symbols for x in _assumed(symbol))]
        # What makes the terms defined, and what ties each root to its radicand.
        self._guards: list[Any] = []
        self._roots: dict[Any, Any] = {}
        self._ties: list[Any] = []
        self._given = [self._whole(premise) for premise in self.premises]

    def _whole(self, condition: Any) -> Any:
        return self._cases(condition)[0]

    def _cases(self, condition: Any) -> tuple[Any, Any]:
        """When it is true, and when it is false. A relation that is undefined is neither."""
        if isinstance(condition, Relational):
            self._guards = []
            sides = self._translate(condition.lhs), self._translate(condition.rhs)
            holds = COMPARISONS[condition.rel_op](*sides)
            return z3.And(holds, *self._guards), z3.And(z3.Not(holds), *self._guards)
        if condition.func not in CONNECTIVES:
            raise InputError(
                f"{brief(condition)} cannot be decided; use And, Or, Not, Implies and Equivalent"
            )
        trues, falses = zip(*map(self._cases, condition.args))
        return CONNECTIVES[condition.func](z3.And, z3.Or, trues, falses)

    def _translate(self, part: Any) -> Any:
        context = self._context
        if part in self._variables:
            return self._variables[part]
        if part.is_Rational:
            return z3.RealVal(str(to_rational(part)), context)
        if part.is_Pow and part.exp.is_Rational:
            return self._power(part.base, part.exp)
        operands = [self._translate(operand) for operand in part.args]
        operations = {
            sympy.Add: lambda: reduce(operator.add, operands),
            sympy.Mul: lambda: reduce(operator.mul, operands),
            sympy.Abs: lambda: z3.If(operands[0] < 0, -operands[0], operands[0]),
            sympy.Max: lambda: reduce(lambda x, y: z3.If(x < y, y, x), operands),
            sympy.Min: lambda: reduce(lambda x, y: z3.If(x < y, x, y), operands),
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
