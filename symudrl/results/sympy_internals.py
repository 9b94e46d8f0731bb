"""All that relies on SymPy's private names, each for want of a public route.

Python refuses to print integers of more than 4,300 digits, and SymPy has no option for that. So an
answer that holds one is copied into a subclass, which lifts the limit while it is printed.
"""

from __future__ import annotations

import sys
from copy import copy
from functools import cache, partial
from typing import TYPE_CHECKING

from flint import fmpz

from symudrl.errors import any_length

if TYPE_CHECKING:
    from sympy import Basic, Rational
    from sympy.printing.printer import Printer

# Python prints shorter integers at once.
SLOW_BITS = 10_000


def indexed_root(coefficients: list[int], index: int) -> Basic:
    """Return the real root of this index of an irreducible polynomial, highest power first.

    The public `CRootOf` factors the polynomial again and rescales it, so that a root of
    x² + 2x − 4 becomes the product 2*CRootOf(x**2 + x - 1, 1).
    """
    from sympy import CRootOf, PurePoly, Symbol

    return CRootOf._new(PurePoly(coefficients, Symbol("x")), index)


def printable(plain: Basic, bits: int) -> Basic:
    """Return `plain`, or an equal object that prints if its integers may have so many bits."""
    return _long(plain) if bits > 3 * sys.int_info.default_max_str_digits else plain


def _long(plain: Basic) -> Basic:
    kind: type = type(plain)
    return plain if isinstance(plain, _Long) else _recast(plain, _long_kind(kind))


def _recast(value: Basic, kind: type) -> Basic:
    """Copy an object into another class, whose constructor would evaluate it again."""
    from sympy import Basic

    # This gives the copy its own facts about itself, which must not be shared.
    twin = Basic.__new__(kind, *value._args)
    for slot in (x for base in kind.__mro__ for x in vars(base).get("__slots__", ())):
        if hasattr(value, slot) and not hasattr(twin, slot):
            setattr(twin, slot, getattr(value, slot))
    for name, attribute in getattr(value, "__dict__", {}).items():
        setattr(twin, name, attribute)
    return twin


@cache
def _long_kind(kind: type) -> type:
    # SymPy sorts by the name of the class.
    return type(kind.__name__, (_Long, kind), {"func": kind, "__slots__": ()})


class _Long:
    """Stands for `plain` in everything, and lifts Python's limit while it is being printed."""

    __slots__ = ()
    func: type

    @property
    def plain(self) -> Basic:
        return _recast(self, self.func)

    def __eq__(self, other: object) -> bool:
        return bool(self.plain == (other.plain if isinstance(other, _Long) else other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.plain)

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return _long, (self.plain,)

    def _printed(self, printer: Printer, **options: object) -> object:
        quick = copy(printer)
        quick._print_Integer = quick._print_Rational = partial(_rational_text, printer)
        with any_length():
            return quick._print(self.plain, **options)

    _sympystr = _sympyrepr = _latex = _pretty = _printed


def _rational_text(printer: Printer, number: Rational, **options: object) -> object:
    """Print 2/3 or 2 in its place, and put in FLINT's digits. Python's take quadratic time."""
    from sympy import Rational

    top, bottom = fmpz(number.p), fmpz(number.q)
    if max(top.bit_length(), bottom.bit_length()) < SLOW_BITS:
        return printer._print(number, **options)
    pattern = printer._print(Rational(2 if top > 0 else -2, 3 if bottom > 1 else 1), **options)
    if not isinstance(pattern, str):
        # The pretty printer lays digits out, and takes them from FLINT's integers as well.
        twin = _recast(number, Rational)
        twin.p, twin.q = top, bottom
        return printer._print(twin, **options)
    return pattern.translate({ord("2"): str(abs(top)), ord("3"): str(bottom)})
