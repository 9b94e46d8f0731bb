"""Exact answers as SymPy's objects: their types, and the conversion of fractions."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

from flint import fmpq

from symudrl.results.sympy_internals import printable

if TYPE_CHECKING:
    from sympy import Rational


class Comparison(Protocol):
    """One of SymPy's truth values, or a relation that is still open, whose `bool` raises."""

    def __bool__(self) -> bool: ...


class Exact(Protocol):
    """A SymPy expression: a number, a formula or a series. SymPy's other methods are untyped."""

    @property
    def free_symbols(self) -> Set[Exact]:
        """The parameters that occur."""

    def subs(self, *replacements: object, **options: object) -> Exact:
        """With symbols replaced, as in `subs(alpha, 0)`."""

    def evalf(self, n: int = 15, **options: object) -> Exact:
        """With its numbers rounded to `n` digits. This is not certified."""

    def diff(self, *symbols: object) -> Exact:
        """The derivative."""

    def __add__(self, other: object, /) -> Exact: ...
    def __sub__(self, other: object, /) -> Exact: ...
    def __mul__(self, other: object, /) -> Exact: ...
    def __truediv__(self, other: object, /) -> Exact: ...
    def __pow__(self, other: object, /) -> Exact: ...
    def __radd__(self, other: object, /) -> Exact: ...
    def __rsub__(self, other: object, /) -> Exact: ...
    def __rmul__(self, other: object, /) -> Exact: ...
    def __rtruediv__(self, other: object, /) -> Exact: ...
    def __rpow__(self, other: object, /) -> Exact: ...
    def __neg__(self) -> Exact: ...
    def __abs__(self) -> Exact: ...
    def __round__(self, digits: int = 0, /) -> Exact: ...
    def __float__(self) -> float: ...
    def __int__(self) -> int: ...
    def __lt__(self, other: object, /) -> Comparison: ...
    def __le__(self, other: object, /) -> Comparison: ...
    def __gt__(self, other: object, /) -> Comparison: ...
    def __ge__(self, other: object, /) -> Comparison: ...
    def __getattr__(self, name: str, /) -> Any: ...


class ExactRational(Exact, Protocol):
    """A SymPy `Rational`: p/q in lowest terms."""

    @property
    def p(self) -> int:
        """The numerator."""

    @property
    def q(self) -> int:
        """The denominator, which is positive."""


def refuse_sympy(value: object, advice: str) -> NoReturn:
    """Refuse the conversion to SymPy, which would otherwise put a float in place of `value`.

    On this error SymPy's operators leave the operation to `value`.
    """
    from sympy import SympifyError

    raise SympifyError(value, TypeError(advice))


def plain_rational(value: fmpq) -> Rational:
    import sympy

    top, bottom = int(value.p), int(value.q)
    return sympy.Integer(top) if bottom == 1 else sympy.Rational.from_coprime_ints(top, bottom)


def sympy_rational(value: fmpq) -> ExactRational:
    rational: ExactRational = printable(plain_rational(value), value.height_bits())
    return rational
