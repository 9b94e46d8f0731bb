"""SymPy's results, as users hold them, back in the form in which they were computed."""

from __future__ import annotations

from numbers import Rational
from typing import TYPE_CHECKING

from flint import fmpq, fmpz, fmpz_poly

from symudrl.errors import InputError, brief_repr
from symudrl.formats.answers import Answer, Number
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import parameter_name, to_function, to_rational
from symudrl.numbers.polynomials import ring
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.numbers.systems.germs import Approach
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.results.conversion import Expansion, Infinite
from symudrl.results.enclosure import Enclosure
from symudrl.results.tables import Table

if TYPE_CHECKING:
    from sympy import Expr

HELD = (Enclosure, Expansion, Infinite, Piecewise, RationalFunction, Table)


def from_sympy(result: object) -> Answer:
    import sympy

    if isinstance(result, HELD):
        return result
    if isinstance(result, dict) and result and all(type(power) is int for power in result):
        return {power: _term(x) for power, x in result.items()}
    if isinstance(result, Rational | fmpq) and not isinstance(result, bool):
        return to_rational(result)
    if not isinstance(result, sympy.Expr):
        raise _no_result(result)
    try:
        if result in (sympy.oo, -sympy.oo):
            return Infinite(1 if result > 0 else -1)
        if isinstance(result, sympy.CRootOf) and result.is_real:
            return _point(result)
        if isinstance(result, sympy.Piecewise):
            return _piecewise(result)
        return _expansion(result) if result.getO() else _function(result)
    except (sympy.PolynomialError, sympy.CoercionFailed, AttributeError, ValueError):
        raise _no_result(result) from None


def _term(coefficient: object) -> Number:
    if not isinstance(found := from_sympy(coefficient), fmpq | RationalFunction | Enclosure):
        raise _no_result(coefficient)
    return found


def _no_result(given: object) -> InputError:
    return InputError(
        "expected what at, formula, limit, series or enclose gives, not " + brief_repr(given)
    )


def _function(expression: Expr) -> fmpq | RationalFunction:
    import sympy

    if expression.is_Rational:
        return to_rational(expression)
    if expression.has(sympy.Float):
        raise ValueError
    symbols = sorted(expression.free_symbols, key=lambda symbol: parameter_name(symbol.name))
    context = ring(parameter_name(symbol.name) for symbol in symbols)
    parts = (sympy.Poly(x, *symbols, domain="ZZ") for x in expression.as_numer_denom())
    terms = ({powers: fmpz(int(c)) for powers, c in part.terms()} for part in parts)
    return RationalFunction(*map(context.from_dict, terms))


def _point(number: Expr) -> Algebraic:
    if number.is_Rational:
        return Algebraic.of(to_rational(number))
    polynomial = fmpz_poly([int(c) for c in reversed(number.poly.all_coeffs())])
    return all_real_roots(polynomial)[int(number.index)]


def _piecewise(expression: Expr) -> Piecewise:
    *conditions, last = (condition for _, condition in expression.args)
    (symbol,) = {condition.lhs for condition in conditions}
    if last != True or any(condition.rel_op != "<=" for condition in conditions):  # noqa: E712
        raise ValueError

    pieces = tuple(to_function(_function(piece)) for piece, _ in expression.args)
    return Piecewise(pieces, tuple(_point(x.rhs) for x in conditions), parameter_name(symbol.name))


def _expansion(expression: Expr) -> Expansion:
    remainder = expression.getO()
    (symbol,), (point,) = remainder.variables, remainder.point
    approach = Approach(parameter_name(symbol.name), to_rational(point), 1)
    top, bottom = approach.expand(to_function(_function(expression.removeO())))
    ((pole, divisor),) = bottom.items()
    _, order = remainder.expr.subs(symbol, symbol + point).as_coeff_exponent(symbol)
    terms = {k - pole: top[k] / divisor for k in sorted(top)}
    return Expansion(approach, terms, int(order))
