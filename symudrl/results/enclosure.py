"""A proven interval with decimal ends. Its text comes from FLINT, which prints any length."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, NoReturn, TypeVar, overload

from flint import fmpq, fmpz

from symudrl.errors import InputError, Undecided, brief
from symudrl.numbers.floats import as_decimal
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.numbers.systems.balls import HIGHEST_PRECISION
from symudrl.results.exact import ExactRational, refuse_sympy, sympy_rational
from symudrl.runtime.budget import require_within

if TYPE_CHECKING:
    from mpmath.ctx_iv import ivmpf

Rounded = TypeVar("Rounded")
# An enclosure serves as a float if it is no wider than 10^-FLOAT_DIGITS · max(1, |x|).
FLOAT_DIGITS = 12
MORE_DIGITS = "ask for more digits, or use its ends"


class Enclosure:
    """A proven interval: lower ≤ the true value ≤ upper. Both ends are exact decimals.

    `+ - * /`, whole powers and `abs` round outward, with numbers and with other enclosures.
    `<`, `<=`, `>`, `>=`, `round` and `float` answer only what the ends settle, and otherwise raise
    `Undecided`. `==` says whether two enclosures have the same ends.

    >>> J = Recursion(load("boundary-a")).objective(10).enclose(alpha="1/10", digits=6)
    >>> 1 - 2 * J
    [0.0250018, 0.0250020]
    >>> J < "1/2"
    True
    """

    def __init__(self, low: fmpq, high: fmpq, places: int) -> None:
        scale = fmpz(10) ** places
        self.ends = fmpq((low * scale).floor(), scale), fmpq((high * scale).ceil(), scale)
        self._places = places

    @property
    def lower(self) -> ExactRational:
        """The lower end, as a SymPy rational."""
        return sympy_rational(self.ends[0])

    @property
    def upper(self) -> ExactRational:
        """The upper end, as a SymPy rational."""
        return sympy_rational(self.ends[1])

    @property
    def width(self) -> ExactRational:
        """upper − lower, as a SymPy rational."""
        return sympy_rational(self.ends[1] - self.ends[0])

    @cached_property
    def decimals(self) -> tuple[str, str]:
        """The two ends as text."""
        return decimal_text(self.ends[0], self._places), decimal_text(self.ends[1], self._places)

    @property
    def _mpi_(self) -> tuple[object, object]:
        from mpmath.libmp import from_rational

        low, high = self.ends
        bits = max(low.height_bits(), high.height_bits(), 4 * self._places) + 64
        return (
            from_rational(int(low.p), int(low.q), bits, "f"),
            from_rational(int(high.p), int(high.q), bits, "c"),
        )

    def to_mpmath(self) -> ivmpf:
        """An mpmath interval that contains this one, whatever mpmath's precision is."""
        from mpmath import iv

        return iv.make_mpf(self._mpi_)

    def __contains__(self, value: object) -> bool:
        low, high = (
            value.ends if isinstance(value, Enclosure) else [to_rational(as_decimal(value))] * 2
        )
        return self.ends[0] <= low and high <= self.ends[1]

    def between(self, low: fmpq, high: fmpq) -> Enclosure:
        """Return an enclosure with other ends, to as many places."""
        return self if (low, high) == self.ends else Enclosure(low, high, self._places)

    def is_apart_from(self, other: Enclosure) -> bool:
        """Whether the two true values certainly differ."""
        return self.ends[1] < other.ends[0] or other.ends[1] < self.ends[0]

    def _ends_of(self, other: object) -> tuple[fmpq, fmpq]:
        return other.ends if isinstance(other, Enclosure) else (x := to_rational(other), x)

    def _hull(self, values: list[fmpq], other: object = None) -> Enclosure:
        """Enclose the values, to so many places that rounding adds little to the width."""
        low, high = min(values), max(values)
        places = max(x._places for x in (self, other) if isinstance(x, Enclosure))
        unit = high - low or abs(high) / fmpz(10) ** places
        if unit and any((x * fmpz(10) ** places).q != 1 for x in (low, high)):
            places = max(places, len(str((10 / unit).floor())))
        return Enclosure(low, high, digit_count(places))

    def _with(self, operation: Callable[[fmpq, fmpq], fmpq], other: object) -> Enclosure:
        """Enclose the operation's values at the ends, as it is monotone in each operand."""
        return self._hull([operation(*x) for x in product(self.ends, self._ends_of(other))], other)

    def __add__(self, other: object) -> Enclosure:
        return self._with(operator.add, other)

    def __sub__(self, other: object) -> Enclosure:
        return self._with(operator.sub, other)

    def __mul__(self, other: object) -> Enclosure:
        return self._with(operator.mul, other)

    def __truediv__(self, other: object) -> Enclosure:
        _require_nonzero(*self._ends_of(other))
        return self._with(operator.truediv, other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: object) -> Enclosure:
        return -self + other

    def __rtruediv__(self, other: object) -> Enclosure:
        _require_nonzero(*self.ends)
        return self._with(lambda bottom, top: top / bottom, other)

    def __neg__(self) -> Enclosure:
        return self.between(-self.ends[1], -self.ends[0])

    def __pos__(self) -> Enclosure:
        return self

    def __abs__(self) -> Enclosure:
        low, high = self.ends
        return self.between(max(low, -high, fmpq(0)), max(-low, high))

    def __pow__(self, exponent: object) -> Enclosure:
        if (power := to_rational(exponent)).q != 1:
            raise InputError(f"the exponent {brief(power)} is not a whole number; use to_mpmath()")
        if power < 0:
            _require_nonzero(*self.ends)
        bits = max(end.height_bits() for end in self.ends) * abs(int(power.p))
        require_within(bits, HIGHEST_PRECISION, "bits in a power")
        ends = (self if power.p % 2 else abs(self)).ends
        return self._hull([end ** int(power.p) for end in ends])

    def _compared(self, holds: Callable[[fmpq, fmpq], bool], other: object) -> bool:
        outcomes = {holds(*pair) for pair in product(self.ends, self._ends_of(other))}
        if len(outcomes) > 1:
            raise Undecided(f"{brief(self)} cannot be told from {brief(other)}; {MORE_DIGITS}")
        return outcomes.pop()

    def __lt__(self, other: object) -> bool:
        return self._compared(operator.lt, other)

    def __le__(self, other: object) -> bool:
        return self._compared(operator.le, other)

    def __gt__(self, other: object) -> bool:
        return self._compared(operator.gt, other)

    def __ge__(self, other: object) -> bool:
        return self._compared(operator.ge, other)

    def _rounded(self, rounding: Callable[[Fraction], Rounded]) -> Rounded:
        """Round both ends and require them to agree, as the true value then rounds alike."""
        low, high = (rounding(Fraction(int(x.p), int(x.q))) for x in self.ends)
        if low != high:
            raise Undecided(f"the ends of {brief(self)} round differently; {MORE_DIGITS}")
        return low

    @overload
    def __round__(self, places: None = None) -> int: ...
    @overload
    def __round__(self, places: int) -> float: ...
    def __round__(self, places: int | None = None) -> float:
        # No float has a digit beyond these places.
        places = places and max(-309, min(places, 1075))
        return self._rounded(lambda x: round(x) if places is None else float(round(x, places)))

    def __floor__(self) -> int:
        return self._rounded(math.floor)

    def __ceil__(self) -> int:
        return self._rounded(math.ceil)

    def __int__(self) -> int:
        return self._rounded(math.trunc)

    __trunc__ = __int__

    def __float__(self) -> float:
        """Return the shortest decimal inside, so that no digit is made up."""
        low, high = self.ends
        if (high - low) * 10**FLOAT_DIGITS > max(fmpq(1), abs(low)):
            raise Undecided(
                f"{brief(self)} is too wide to stand for one float, which needs digits="
                f"{FLOAT_DIGITS} or more; its ends are .lower and .upper"
            )
        if abs(low) >= 2**1023:
            raise InputError(f"{brief(self)} is too large for a float; use .lower and .upper")
        # No float has a digit beyond the 1,074th place.
        scale = fmpz(10) ** min(self._places, 1074)
        first, last = (low * scale).ceil(), (high * scale).floor()
        if first > last:
            return int(low.p) / int(low.q)
        # Drop a place while a multiple of 10 lies inside.
        while scale > 1 and last // 10 * 10 >= first:
            first, last, scale = -(-first // 10), last // 10, scale // 10
        return int(first) / int(scale)

    def __format__(self, spec: str) -> str:
        """Write one number if both ends are written alike, and else the whole interval."""
        if not spec.endswith(tuple("eEfFgG%")):
            return format(repr(self), spec)
        low, high = (format(Decimal(end), spec) for end in self.decimals)
        return low if low == high else repr(self)

    def _sympy_(self) -> NoReturn:
        refuse_sympy(self, "an enclosure is not one number; use its ends, .lower and .upper")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Enclosure):
            raise TypeError("an enclosure is not a number; ask `x in enclosure`, or use its ends")
        return self.ends == other.ends

    def __hash__(self) -> int:
        return hash(self.ends)

    def __bool__(self) -> bool:
        raise TypeError("an enclosure is neither true nor false; use its ends")

    def __repr__(self) -> str:
        return "[{}, {}]".format(*self.decimals)

    def latex(self) -> str:
        """The interval as LaTeX mathematics."""
        return r"\left[{},\ {}\right]".format(*self.decimals)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


def _require_nonzero(low: fmpq, high: fmpq) -> None:
    if low == high == 0:
        raise InputError("division by zero")
    if low <= 0 <= high:
        raise Undecided(f"the divisor cannot be told from zero; {MORE_DIGITS}")


def decimal_text(value: fmpq, places: int) -> str:
    """Write the value rounded down to so many places."""
    scaled = (value * fmpz(10) ** places).floor()
    digits = str(abs(scaled)).rjust(places + 1, "0")
    point = len(digits) - places
    return f"{'-' if scaled < 0 else ''}{digits[:point]}.{digits[point:]}".rstrip(".")


def digit_count(digits: object) -> int:
    count = to_count(digits, "digits")
    require_within(count, HIGHEST_PRECISION // 4, "digits")
    return count
