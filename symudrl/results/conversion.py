"""Answers as they are computed, and their conversion to SymPy, which is imported only then."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cmp_to_key, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, overload

from flint import fmpq, fmpz, fmpz_mpoly

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.polynomials import height
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.germs import Approach
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact, ExactRational, plain_rational, sympy_rational
from symudrl.results.sympy_internals import indexed_root, printable

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Infinite:
    sign: int

    def __str__(self) -> str:
        return "oo" if self.sign > 0 else "-oo"


@dataclass(frozen=True)
class Expansion:
    """Σ coefficients[k] · (parameter − point)^k + O((parameter − point)^order)."""

    approach: Approach
    coefficients: Mapping[int, fmpq | RationalFunction | Enclosure]
    order: int

    def __str__(self) -> str:
        name, point = self.approach.name, self.approach.point
        base = f"({name} {'-' if point > 0 else '+'} {abs(point)})" if point else name

        def power(k: int) -> str:
            return base if k == 1 else f"{base}**{k}" if k > 0 else f"{base}**({k})"

        terms = []
        for k, coefficient in self.coefficients.items():
            text = f"({coefficient})" if getattr(coefficient, "names", ()) else str(coefficient)
            if text != "0":
                terms.append(f"{text}*{power(k)}" if k else text)
        return " + ".join([*terms, f"O({power(self.order)})"]).replace("+ -", "- ")


@lru_cache(maxsize=20_000)
def _monomial(names: tuple[str, ...], powers: tuple[int | fmpz, ...]) -> tuple[Expr, ...]:
    import sympy

    factors = (sympy.Symbol(name) ** int(k) for name, k in zip(names, powers))
    return tuple(sympy.Mul.make_args(sympy.Mul(*factors)))


def _polynomial(polynomial: fmpz_mpoly) -> Expr:
    """Build what sympy.Add of the terms gives, without its slow search for like terms."""
    from sympy import Add, Basic, Integer, Mul

    names, constant, terms = polynomial.context().names(), [], []
    # SymPy orders terms by coefficient first, so its own sort will find little to do.
    for powers, coefficient in sorted(polynomial.terms(), key=itemgetter(1)):
        if any(powers):
            factor = [] if coefficient == 1 else [Integer(int(coefficient))]
            terms.append(Mul(*factor, *_monomial(names, powers), evaluate=False))
        else:
            constant = [Integer(int(coefficient))]
    terms.sort(key=cmp_to_key(Basic.compare))
    return Add(*constant, *terms, evaluate=False)


def _quotient(function: RationalFunction) -> Expr:
    from sympy import Mul, Pow

    top, bottom = _polynomial(function.numerator), _polynomial(function.denominator)
    if not (top.is_Add and bottom.is_Add):
        return top / bottom
    return Mul(Pow(bottom, -1, evaluate=False), top, evaluate=False)


@overload
def to_sympy(answer: fmpq) -> ExactRational: ...
@overload
def to_sympy(answer: RationalFunction | Algebraic | Piecewise | Infinite) -> Exact: ...
@overload
def to_sympy(answer: Enclosure) -> Enclosure: ...
@overload
def to_sympy(answer: object) -> Expr: ...
def to_sympy(answer: object) -> Expr:
    """Convert an answer to what users get. Enclosures stay as they are."""
    if isinstance(answer, fmpq):
        return sympy_rational(answer)
    plain = _plain(answer)
    return plain if isinstance(plain, dict) else printable(plain, _longest_bits(answer))


def vanishing(polynomial: RationalFunction) -> Exact:
    """Return the equation polynomial = 0."""
    from sympy import Eq

    equation: Exact = printable(Eq(_plain(polynomial), 0), _longest_bits(polynomial))
    return equation


def _longest_bits(answer: object) -> int:
    match answer:
        case fmpq():
            return answer.height_bits()
        case RationalFunction():
            return max(height(answer.numerator), height(answer.denominator))
        case Algebraic():
            return _longest_bits(answer.low) if answer.is_rational else height(answer.polynomial)
        case Piecewise():
            return max(map(_longest_bits, [*answer.pieces, *answer.breaks]))
        case Expansion():
            return max(map(_longest_bits, [answer.approach.point, *answer.coefficients.values()]))
    return 0


def _plain(answer: object) -> Expr:
    import sympy

    match answer:
        case fmpq():
            return plain_rational(answer)
        case RationalFunction():
            return _quotient(answer) if answer.names else _plain(answer.rational())
        case Algebraic():
            if answer.is_rational:
                return _plain(answer.low)
            return indexed_root([*map(int, reversed(answer.polynomial.coeffs()))], answer.index())
        case Piecewise():
            if not answer.breaks:
                return _plain(answer.pieces[0])
            parameter = sympy.Symbol(answer.name)
            conditions = [sympy.Le(parameter, _plain(x), evaluate=False) for x in answer.breaks]
            cases = zip(map(_plain, answer.pieces), [*conditions, True])
            return sympy.Piecewise(*cases, evaluate=False)
        case float() if answer == math.inf:
            return sympy.oo
        case Infinite():
            return answer.sign * sympy.oo
        case Expansion():
            return _expansion(answer)
    return answer


def _expansion(expansion: Expansion) -> Expr:
    import sympy

    if any(isinstance(c, Enclosure) for c in expansion.coefficients.values()):
        return dict(expansion.coefficients)
    parameter, point = sympy.Symbol(expansion.approach.name), _plain(expansion.approach.point)
    remainder = sympy.Order((parameter - point) ** expansion.order, (parameter, point))
    terms = []
    for k, coefficient in expansion.coefficients.items():
        factor, power = _plain(coefficient), (parameter - point) ** k
        # SymPy would multiply c·(x − point) out, and so hide the constant term.
        distributes = power.is_Add and factor.is_Rational and factor not in (0, 1)
        terms.append(sympy.Mul(factor, power, evaluate=not distributes))
    total = sympy.Add(*terms)
    if total == 0:
        return remainder
    # Every term is known to lie outside the remainder. SymPy would test each one, slowly.
    return sympy.Add(*sympy.Add.make_args(total), remainder, evaluate=False)
