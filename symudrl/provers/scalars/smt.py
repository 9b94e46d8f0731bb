"""Translate SymPy's conditions on real numbers for z3, and z3's models back to SymPy's numbers.

A relation is true, false or undefined. So 1/x > 0 becomes two terms: x ≠ 0 ∧ 1/x > 0 for when it is
true, and x ≠ 0 ∧ ¬(1/x > 0) for when it is false. A root is a new unknown, tied to its radicand.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, BooleanAtom, BooleanFunction

from symudrl.errors import InputError, brief, full_text
from symudrl.numbers.parsing import to_rational
from symudrl.numbers.roots import Algebraic
from symudrl.provers.statements import read_statement
from symudrl.results.conversion import to_sympy
from symudrl.results.sympy_internals import printable
from symudrl.runtime.budget import require_within
from symudrl.solver.questions import Query, SmtTerm, Value, apply, every, number, some

HIGHEST_EXPONENT = 1000
RADICAL_BITS = 64
ZERO = number(0)
CONNECTIVES = (sympy.And, sympy.Or, sympy.Not, sympy.Implies, sympy.Equivalent)
ASSUMPTIONS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
    "zero": "==",
}
Truth = TypeVar("Truth")
SympyPoint = dict[sympy.Symbol, sympy.Expr]


def text_of(given: sympy.Basic) -> str:
    """Print an expression of SymPy's, whatever the length of its numbers."""
    lengths = (max(abs(x.p), x.q).bit_length() for x in given.atoms(sympy.Rational))
    return full_text(printable(given, max(lengths, default=0)))


def connected(
    connective: type[Boolean],
    parts: Iterable[tuple[Truth, Truth]],
    every: Callable[[Sequence[Truth]], Truth],
    some: Callable[[Sequence[Truth]], Truth],
) -> tuple[Truth, Truth]:
    """Kleene's logic: say when the whole is true and when false, from the same of its parts."""
    true, false = zip(*parts)
    match connective:
        case sympy.And:
            return every(true), some(false)
        case sympy.Or:
            return some(true), every(false)
        case sympy.Not:
            return false[0], true[0]
        case sympy.Implies:
            return some([false[0], true[1]]), every([true[0], false[1]])
    return some([every(true), every(false)]), every([some(true), some(false)])


def conditions(statement: object, allows_folded: bool = False) -> list[Boolean]:
    kinds = Relational, BooleanFunction, BooleanAtom
    return [*read_statement(statement, kinds, "a SymPy relation", allows_folded=allows_folded)]


def _assumed(symbol: sympy.Symbol) -> list[Relational]:
    """List the signs that a symbol assumes as premises, since SymPy has already used them."""
    signs = [name for name in ASSUMPTIONS if getattr(symbol, f"is_{name}")]
    plain = sympy.Symbol("x", real=True, **dict.fromkeys(signs, True)).assumptions0
    if symbol.is_integer or not symbol.assumptions0.items() <= plain.items():
        raise InputError(f"{symbol} must range over the reals; only its sign may be assumed")
    return [Relational(symbol, 0, ASSUMPTIONS[name], evaluate=False) for name in signs]


class Translation:
    def __init__(self, premises: Sequence[Boolean], goals: Sequence[Boolean]) -> None:
        self._query = Query("QF_NRA")
        symbols = sorted({x for part in (*premises, *goals) for x in part.free_symbols}, key=str)
        if len(set(map(str, symbols))) < len(symbols):
            raise InputError("two different symbols have the same name")
        self._variables = {x: self._query.variable() for x in symbols}
        self.premises = [*premises, *(x for symbol in symbols for x in _assumed(symbol))]
        # What makes the terms defined, and what ties each root to its radicand.
        self._guards: list[SmtTerm] = []
        self._roots: dict[tuple[sympy.Expr, int], SmtTerm] = {}
        self._ties: list[SmtTerm] = []
        self._given = [self._cases(premise)[0] for premise in self.premises]

    def _cases(self, condition: Boolean) -> tuple[SmtTerm, SmtTerm]:
        """Say when it is true and when false. A relation that is undefined is neither."""
        if isinstance(condition, Relational):
            self._guards = []
            sides = self._translate(condition.lhs), self._translate(condition.rhs)
            holds = apply({"==": "=", "!=": "distinct"}.get(x := condition.rel_op, x), *sides)
            true, false = (every([case, *self._guards]) for case in (holds, apply("not", holds)))
        elif condition.func in CONNECTIVES:
            true, false = connected(condition.func, map(self._cases, condition.args), every, some)
        else:
            allowed = "And, Or, Not, Implies and Equivalent"
            raise InputError(f"{brief(text_of(condition))} cannot be decided; use {allowed}")
        return self._query.shared(true, "Bool"), self._query.shared(false, "Bool")

    def _translate(self, part: sympy.Expr) -> SmtTerm:
        if part in self._variables:
            return self._variables[part]
        if isinstance(part, sympy.UnevaluatedExpr):
            return self._translate(part.args[0])
        if part.is_Rational:
            return self._query.shared(number(to_rational(part)))
        if part.is_Pow and part.exp.is_Rational:
            return self._query.shared(self._power(part.base, part.exp))
        if part.func not in (sympy.Add, sympy.Mul, sympy.Abs, sympy.Max, sympy.Min):
            allowed = "+ - * /, rational powers, Abs, Min and Max"
            raise InputError(f"{brief(text_of(part))} cannot be decided; use {allowed}")
        term, *others = map(self._translate, part.args)
        if part.is_Add or part.is_Mul:
            return self._query.shared(apply("+" if part.is_Add else "*", term, *others))
        if part.func is sympy.Abs:
            return self._query.shared(apply("ite", apply("<", term, ZERO), apply("-", term), term))
        for other in others:
            order = (other, term) if part.func is sympy.Max else (term, other)
            term = self._query.shared(apply("ite", apply("<", term, other), *order))
        return term

    def _power(self, base: sympy.Expr, exponent: sympy.Rational) -> SmtTerm:
        # A budget below 1 shortens z3's search, and does not refuse the statement.
        if (size := max(abs(exponent.p), exponent.q)) > HIGHEST_EXPONENT:
            require_within(size, HIGHEST_EXPONENT, "as an exponent")
        term = self._translate(base)
        if exponent.q > 1:
            self._guards.append(has_root := apply(">=", term, ZERO))
            if (base, exponent.q) not in self._roots:
                root = self._roots[base, exponent.q] = self._query.variable()
                tie = every([apply(">=", root, ZERO), apply("=", _times(root, exponent.q), term)])
                self._ties.append(apply("=>", has_root, tie))
            term = self._roots[base, exponent.q]
        if exponent < 0:
            self._guards.append(apply("distinct", term, ZERO))
            return apply("/", number(1), _times(term, -exponent.p))
        return _times(term, exponent.p)

    def counterexample(self, goal: Boolean) -> SympyPoint | None:
        return self.example(apply("not", self._cases(goal)[0]))

    def example(self, *more: SmtTerm) -> SympyPoint | None:
        """Find values that meet the premises and these terms; None if there are none."""
        model = self._query.solve([*self._given, *self._ties, *more])
        return None if model is None else {x: _number(model[v]) for x, v in self._variables.items()}


def _times(term: SmtTerm, count: int) -> SmtTerm:
    return apply("*", *[term] * count) if count else number(1)


def _number(value: Value) -> sympy.Expr:
    # SymPy writes the roots of quadratics and binomials as radicals, for which it must factor.
    if not isinstance(value, Algebraic) or value.polynomial.height_bits() > RADICAL_BITS:
        return to_sympy(value)
    coefficients = [*map(int, reversed(value.polynomial.coeffs()))]
    return sympy.Poly(coefficients, sympy.Symbol("x")).real_roots()[value.index()]
