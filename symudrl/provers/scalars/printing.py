"""SymPy's expressions as text, whatever the length of their numbers."""

from __future__ import annotations

from flint import fmpq
from sympy import Basic, Rational
from sympy.printing.str import StrPrinter

# Python prints integers of this size under any setting of its limit on digits.
SHORT_BITS = 2000


class _Printer(StrPrinter):
    def _print_Rational(self, number: Rational | int) -> str:
        return str(fmpq(int(number.numerator), int(number.denominator)))

    _print_Integer = _print_int = _print_Rational

    def _print_bool(self, truth: bool) -> str:
        return str(truth)


def text_of(given: object) -> str:
    numbers = given.atoms(Rational) if isinstance(given, Basic) else ()
    is_long = any(max(abs(x.p), x.q).bit_length() > SHORT_BITS for x in numbers)
    # To sort terms, SymPy prints the numbers under their roots by itself.
    return str(_Printer({"order": "none" if is_long else None}).doprint(given))
