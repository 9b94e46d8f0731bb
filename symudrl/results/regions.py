"""Subsets of a parameter's range, with real algebraic end points."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from flint import fmpq, fmpz_poly

from symudrl.errors import InputError, brief, brief_repr
from symudrl.numbers.parsing import to_rational
from symudrl.numbers.polynomials import height
from symudrl.numbers.roots import Algebraic, rational_between, real_roots
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure, decimal_text, digit_count
from symudrl.results.exact import ExactRational
from symudrl.results.sympy_internals import printable

if TYPE_CHECKING:
    from sympy import Expr, Interval, Set

End = ExactRational | Enclosure
PLACES_SHOWN = 12
_INTERVAL = re.compile(r"\s*([(\[])(.*),(.*)([)\]])\s*")


def number_text(number: Algebraic) -> str:
    """Write a rational in full, and an irrational number to some places after its zeros."""
    if number.is_rational:
        return str(number.low)
    places = PLACES_SHOWN
    while True:
        while decimal_text(abs(number.low), places) != decimal_text(abs(number.high), places) or (
            number.low < 0 < number.high
        ):
            number.bisect()
        if len((text := decimal_text(abs(number.low), places)).lstrip("0.")) > PLACES_SHOWN // 2:
            return f"-{text}…" if number.low < 0 else f"{text}…"
        places += PLACES_SHOWN // 2


def exact_or_enclosed(number: Algebraic, digits: int) -> fmpq | Enclosure:
    if number.is_rational:
        return number.low
    number.narrow(fmpq(1, 10) ** (digits + 1))
    return Enclosure(number.low, number.high, digits + 1)


def _algebraic(value: Expr) -> Algebraic:
    """Read a rational, or a real algebraic number of SymPy's such as sqrt(2)/2."""
    if not (getattr(value, "is_number", False) and value.is_algebraic and not value.is_Rational):
        return Algebraic.of(to_rational(value))
    from sympy import minimal_polynomial

    coefficients = minimal_polynomial(value, polys=True).all_coeffs()
    polynomial = fmpz_poly([int(c) for c in reversed(coefficients)])
    digits, roots = 30, list[Algebraic]()
    while value.is_real and len(roots) != 1:
        near = to_rational(str(value.evalf(digits := 2 * digits, strict=True)))
        margin = abs(near) / 10 ** (digits - 5)
        roots = real_roots(polynomial, near - margin, near + margin)
    if not roots:
        raise InputError(f"{brief(value)} is not a real number")
    return roots[0]


@dataclass(frozen=True)
class Span:
    """An interval, or a point if its ends are equal."""

    low: Algebraic
    high: Algebraic
    has_low: bool = True
    has_high: bool = True

    @staticmethod
    def read(given: object, whole: tuple[fmpq, fmpq]) -> Span:
        """Read a closed (low, high), text such as "(0, 1/2]", or a SymPy Interval."""
        ends, closed = whole if given is None else given, (True, True)
        if isinstance(given, str) and (match := _INTERVAL.fullmatch(given)):
            ends, closed = (match[2], match[3]), (match[1] == "[", match[4] == "]")
        elif getattr(given, "is_Interval", False):
            real: Interval = given
            ends, closed = (real.start, real.end), (not real.left_open, not real.right_open)
        if not isinstance(ends, tuple | list) or len(ends) != 2:
            shown = f"a list of {len(ends)}" if isinstance(ends, tuple | list) else brief_repr(ends)
            raise InputError(f'expected an interval such as "(0, 1/2]", not {shown}')
        low, high = map(to_rational, ends)
        span = Span(Algebraic.of(low), Algebraic.of(high), *closed)
        if low >= high:
            raise InputError(
                f"expected an interval that rises, not from {brief(low)} to {brief(high)}"
            )
        if low < whole[0] or high > whole[1]:
            raise InputError(
                f"expected an interval within [{whole[0]}, {whole[1]}], not from {brief(low)} to "
                f"{brief(high)}"
            )
        return span

    def __contains__(self, number: Algebraic) -> bool:
        if number in (self.low, self.high):
            return self.has_low if number == self.low else self.has_high
        return self.low < number < self.high

    def sample(self) -> Algebraic:
        """Return a short rational inside, or the only point."""
        if self.low == self.high:
            return self.low
        return Algebraic.of(rational_between(self.low, self.high))

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{{{number_text(self.low)}}}"
        ends = ", ".join(map(number_text, (self.low, self.high)))
        return f"{'[' if self.has_low else '('}{ends}{']' if self.has_high else ')'}"


class Region:
    """An exact union of intervals and points, as `Relation.where` gives it.

    `x in region` is exact. Irrational ends print as their first digits.
    """

    def __init__(self, cells: Iterable[Span]) -> None:
        self.spans: list[Span] = []
        for cell in cells:
            last = self.spans[-1] if self.spans else None
            if last and last.high == cell.low and (last.has_high or cell.has_low):
                self.spans[-1] = Span(last.low, cell.high, last.has_low, cell.has_high)
            else:
                self.spans.append(cell)

    @property
    def is_empty(self) -> bool:
        """Whether it has no point."""
        return not self.spans

    def ends(self, digits: int = 15) -> list[tuple[End, End]]:
        """The two ends of each part: exact if rational, and else enclosed."""

        def end(number: Algebraic) -> End:
            return to_sympy(exact_or_enclosed(number, digit_count(digits)))

        return [(end(span.low), end(span.high)) for span in self.spans]

    def to_sympy(self) -> Set:
        """A SymPy set, with CRootOf for irrational ends. SymPy is slow on those of high degree."""
        from sympy import Interval, Union

        parts = (
            Interval(to_sympy(x.low), to_sympy(x.high), not x.has_low, not x.has_high)
            for x in self.spans
        )
        ends = (end for span in self.spans for end in (span.low, span.high))
        return printable(Union(*parts), max((height(x.polynomial) for x in ends), default=0))

    def __contains__(self, value: object) -> bool:
        number = _algebraic(value)
        return any(number in span for span in self.spans)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Region):
            raise TypeError("compare a region with a region, or use its to_sympy()")
        return self.spans == other.spans

    def __bool__(self) -> NoReturn:
        raise TypeError("a region is neither true nor false; ask is_empty")

    def __repr__(self) -> str:
        return " ∪ ".join(map(str, self.spans)) or "{}"

    def _repr_latex_(self) -> str:
        text = repr(self).replace("{", r"\{").replace("}", r"\}")
        return "${}$".format(text.replace("∪", r"\cup").replace("…", r"\ldots"))
