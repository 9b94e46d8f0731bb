"""SymPy expressions whose arithmetic keeps what a prover must see.

SymPy turns V/V into 1, 1 + 1e-20 into 1.0 and 1 <= 2 into True as they are written. By then the
pole, the rounding and the comparison are gone. So `prove_row` runs a statement a second time on
these expressions, only to find its floats and where it is undefined. They never give it its
meaning, since functions such as `coeff` do not see through them. Switching evaluation off for a
whole statement does not serve either, since `expand` then never ends.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import sympy
from sympy import Add, Expr, Mul, Pow, Symbol, UnevaluatedExpr, sympify
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

_serials = count()
# What is defined wherever its operands are.
TOTAL = (Add, Mul, Symbol, UnevaluatedExpr, sympy.Rational, sympy.Abs, sympy.Max, sympy.Min)
TOTAL_CONDITIONS = (Relational, BooleanFunction)


class Unfolded(UnevaluatedExpr):
    """Polynomials are simplified as usual. Divisions, roots and floats stay as they are written.

    Each has a serial number, so that SymPy takes no two for the same and decides nothing by form.
    """

    # SymPy leaves an operation to the operand of the higher priority.
    _op_priority = Expr._op_priority + 1
    is_number, is_commutative, is_real = False, True, True

    def __new__(cls, expression: object, serial: object = None) -> Unfolded:
        number = sympify(next(_serials) if serial is None else serial, strict=True)
        made: Unfolded = Expr.__new__(cls, _inner(expression), number)
        return made

    def __add__(self, other: object) -> Expr:
        return _combined(Add, self, other)

    def __mul__(self, other: object) -> Expr:
        return _combined(Mul, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Expr:
        return self * -1

    def __sub__(self, other: object) -> Expr:
        return self + _combined(Mul, -1, other)

    def __rsub__(self, other: object) -> Expr:
        return -self + other

    def __truediv__(self, other: object) -> Expr:
        return self * _power(other, -1)

    def __rtruediv__(self, other: object) -> Expr:
        return _power(self, -1) * other

    def __pow__(self, exponent: object) -> Expr:
        return _power(self, exponent)

    def __rpow__(self, base: object) -> Expr:
        return _power(base, self)

    def __abs__(self) -> Expr:
        return Unfolded(sympy.Abs(self, evaluate=False))

    def __lt__(self, other: object) -> Relational:
        return sympy.Lt(Unfolded(self), other, evaluate=False)

    def __le__(self, other: object) -> Relational:
        return sympy.Le(Unfolded(self), other, evaluate=False)

    def __gt__(self, other: object) -> Relational:
        return sympy.Gt(Unfolded(self), other, evaluate=False)

    def __ge__(self, other: object) -> Relational:
        return sympy.Ge(Unfolded(self), other, evaluate=False)

    def _eval_subs(self, old: Expr, new: Expr) -> Expr:
        # An unknown is handed over wrapped, and stands bare inside other expressions.
        return Unfolded(self.args[0].subs(_inner(old), new))


def _inner(operand: object) -> Expr:
    return operand.args[0] if isinstance(operand, Unfolded) else sympify(operand, strict=True)


def is_total(expression: Expr) -> bool:
    """Whether it is defined everywhere and holds no float, so that simplifying it loses nothing."""
    return all(
        part.exp.is_Integer and part.exp > 0
        if part.is_Pow
        else isinstance(part, TOTAL + TOTAL_CONDITIONS)
        for part in sympy.preorder_traversal(expression)
    )


def wrapped_if_needed(expressions: Sequence[object]) -> list[Expr]:
    """Unwrap the expressions if all are total, and otherwise wrap each."""
    plain = [*map(_inner, expressions)]
    return plain if all(map(is_total, plain)) else [*map(Unfolded, plain)]


def _combined(operation: type[Add | Mul], left: object, right: object) -> Unfolded:
    parts = _inner(left), _inner(right)
    if all(map(is_total, parts)):
        return Unfolded(operation(*parts))
    return Unfolded(operation(*map(Unfolded, parts), evaluate=False))


def _power(given: object, power: object) -> Unfolded:
    base, exponent = _inner(given), _inner(power)
    is_polynomial = exponent.is_Integer and (exponent >= 0 or (base.is_Rational and base != 0))
    if is_polynomial and is_total(base):
        return Unfolded(base**exponent)
    return Unfolded(Pow(Unfolded(base), exponent, evaluate=False))
