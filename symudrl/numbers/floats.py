"""What a float means. A short one, such as 0.1, always means the decimal that it prints as.

A long one, such as 0.3333333333333333, may be a fraction that was rounded. There are two policies:

- Refuse (`exact_text`). Who types it into an exact question is asked to write "1/3" or the decimal.
- Repair (`repaired`, `repaired_rows`). An importer reads it as 1/3, and reports the change.

Each policy has its own limits for what counts as long, and as a simple fraction.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, SupportsFloat, TypeVar

from flint import fmpq

from symudrl.errors import InputError

Key = TypeVar("Key")
# Arithmetic may have moved a float by so many units in the last place.
ULPS = 4


class Precision(NamedTuple):
    """Up to each denominator, fractions are too sparse for a float to be near one by chance."""

    ulp: fmpq
    # A decimal of at most so many significant digits is accepted, or is kept as it is.
    accepted_digits: int
    refused_denominator: int
    kept_digits: int
    repaired_denominator: int
    # A repair's distance times its squared denominator is at most this.
    chance: fmpq


HALF = Precision(fmpq(1, 2**10), 3, 9, 3, 12, fmpq(1, 16))
SINGLE = Precision(fmpq(1, 2**23), 6, 100, 6, 965, fmpq(1, 32))
DOUBLE = Precision(fmpq(1, 2**52), 14, 100_000, 12, 2**20, fmpq(1, 2**10))
_NARROW_BY_BYTES = {2: HALF, 4: SINGLE}


def as_decimal(value: object) -> object:
    """Return a float as the text that it prints as, for a question in which any is welcome."""
    is_float = isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational)
    return str(value) if is_float else value


def as_decimals(table: Mapping[Key, object] | None) -> Mapping[Key, object] | None:
    return {k: as_decimal(x) for k, x in table.items()} if isinstance(table, Mapping) else table


def exact_text(value: object) -> str:
    """Return the decimal of a float, and refuse one that is more likely to stand for a fraction."""
    precision, text = _NARROW_BY_BYTES.get(getattr(value, "itemsize", 8), DOUBLE), str(value)
    digits = text.lower().partition("e")[0].replace(".", "").strip("-0")
    if len(digits) <= precision.accepted_digits:
        return text
    decimal = Fraction(text)
    size = max(abs(decimal), Fraction(1, 4))
    largest = precision.refused_denominator // math.isqrt(math.ceil(size))
    simple = decimal.limit_denominator(max(1, largest))
    if simple and 0 < abs(simple - decimal) <= 2 * size / int(precision.ulp.q):
        raise InputError(
            f"the float {text} is {simple} rounded, and an exact answer would tell them apart; "
            f'write "{simple}", or "{text}" for that very decimal'
        )
    return text


def repaired(value: object, printed: fmpq) -> fmpq:
    """Return the simple fraction close to a long float, or else the number that it prints as."""
    precision = _precision_of(value)
    if precision is None or _is_short(printed, precision):
        return printed
    # The neighbours of a half are too far apart to pass for the same number.
    if precision is not HALF:
        simple = _nearest(printed, precision)
        # 1 − 0.9999 carries the error of 1, not of its own size.
        error = ULPS * precision.ulp * max(abs(printed), fmpq(1, 4))
        is_close = abs(simple - printed) <= min(error, precision.chance / simple.q**2)
        if is_close and simple not in (0, 1):
            return simple
    return _rounded_from(value, printed) or printed


def repaired_rows(values: Sequence[object], printed: list[fmpq]) -> Iterator[list[fmpq]]:
    """Yield what else a row of narrow floats may mean, the likeliest first. Its sum tells which."""
    precisions = [*map(_precision_of, values)]
    if HALF not in precisions and SINGLE not in precisions:
        return
    long = [k for k, x in enumerate(precisions) if x and not _is_short(printed[k], x)]
    if long:
        # A fraction may happen to print as a short decimal.
        yield [_rounded_from(*entry) or repaired(*entry) for entry in zip(values, printed)]
    yield printed
    # One entry may have been computed as what the others leave, and even that may print short.
    if not long and math.fsum(x for x in values if isinstance(x, SupportsFloat)) == 1:
        long = [max(range(len(printed)), key=lambda k: printed[k].q)]
    if len(long) == 1 and (precision := precisions[k := long[0]]):
        rest = 1 - sum(printed[:k] + printed[k + 1 :], fmpq(0))
        if abs(rest - printed[k]) <= precision.ulp and 0 < rest < 1:
            yield [*printed[:k], rest, *printed[k + 1 :]]


def _precision_of(value: object) -> Precision | None:
    """Return None for a number that is exact. A decimal in a file counts as a double."""
    if isinstance(value, str):
        return None if "/" in value else DOUBLE
    if (dtype := getattr(value, "dtype", None)) is not None and getattr(dtype, "kind", "") == "f":
        return _NARROW_BY_BYTES.get(dtype.itemsize, DOUBLE)
    return DOUBLE if isinstance(value, float) else None


def _is_short(decimal: fmpq, precision: Precision) -> bool:
    places = decimal.q.bit_length()
    return len(str((abs(decimal) * fmpq(10) ** places).p).strip("0")) <= precision.kept_digits


def _nearest(number: fmpq, precision: Precision) -> fmpq:
    # Large floats lie further apart, so they tell fewer fractions apart.
    largest = math.isqrt(precision.repaired_denominator**2 // max(1, int(abs(number).floor())))
    fraction = Fraction(int(number.p), int(number.q)).limit_denominator(max(1, largest))
    return fmpq(fraction.numerator, fraction.denominator)


def _rounded_from(value: object, printed: fmpq) -> fmpq | None:
    """Return the simple fraction that rounds to this very float, if it is a narrow one."""
    if (precision := _precision_of(value)) is None or precision is DOUBLE:
        return None
    import numpy as np

    narrow = np.float16 if precision is HALF else np.float32
    simple = printed if printed.q == 1 else _nearest(printed, precision)
    return simple if narrow(int(simple.p) / int(simple.q)) == value else None


def nearest_float(value: fmpq) -> float:
    """Round to a float, for guessing and for drawing. It is NaN beyond the range of floats."""
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        return float("nan")
