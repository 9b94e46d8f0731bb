"""The compiled arithmetic of non-negative floating-point numbers of L limbs, rounded down.

A number is a row of L + 1 words of 64 bits: a signed exponent e, and then a mantissa m in [1/2, 1),
highest limb first. It stands for m·2^e, and zero is a row of zeros. The terms of a sum are shifted
to the greatest exponent among them and added exactly, in a total that has one more limb for the
carries. docs/proofs/error-bounds.md proves what each operation loses.

Numba has no integers beyond 64 bits, but LLVM has. So the loops pass mantissas around as tuples of
limbs, which stay in registers, and four intrinsics compute with them. The loops are compiled for
each L, when it is first used. They check the indices that they read from arrays, and `limbs.py`
checks the shapes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from llvmlite import ir
from numba import int64, types, uint64
from numba.core.cgutils import create_struct_proxy, pack_array, unpack_tuple
from numba.extending import intrinsic

from symudrl.runtime.compiled import compiled

if TYPE_CHECKING:
    from numba.core.base import BaseContext as Context
    from numba.core.typing import Signature
    from numpy.typing import NDArray

    Numbers = NDArray[np.uint64]
    Indices = NDArray[np.int64]
    Values = Sequence[ir.Value]
    Intrinsic = tuple[Signature, Callable[[Context, ir.IRBuilder, Signature, Values], ir.Value]]

FINE, OUT_OF_RANGE, MISFIT = range(3)
# Sums and differences of a few such exponents fit in 64 bits.
MOST_EXPONENT = 2**60
NO_EXPONENT = -(2**63)
# So many products are added with one rounding.
RUN = 16
WORD, DOUBLE_WORD = ir.IntType(64), ir.IntType(128)


def _joined(build: ir.IRBuilder, limbs: Values) -> ir.Value:
    """Turn limbs into one long integer."""
    long = ir.IntType(64 * len(limbs))
    number = long(0)
    for k, limb in enumerate(reversed(limbs)):
        number = build.or_(number, build.shl(build.zext(limb, long), long(64 * k)))
    return number


def _limb(build: ir.IRBuilder, number: ir.Value, k: int) -> ir.Value:
    """Return limb k of a long integer, counted from the lowest."""
    return build.trunc(build.lshr(number, number.type(64 * k)), WORD)


def _split(build: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """Turn a long integer into a tuple of limbs."""
    places = reversed(range(number.type.width // 64))
    return pack_array(build, [_limb(build, number, k) for k in places])


def _funnel(build: ir.IRBuilder, name: str, limbs: Values, bits: ir.Value) -> Values:
    """Shift each pair of neighbours by `bits` modulo 64, and keep the limb that it moves into."""
    shift = build.module.declare_intrinsic(name, [WORD], ir.FunctionType(WORD, [WORD] * 3))
    return [build.call(shift, [*pair, bits]) for pair in pairwise(limbs)]


@intrinsic
def _read(_: object, numbers: types.Array, k: types.Integer, like: types.UniTuple) -> Intrinsic:
    """Return the exponent and the mantissa of row k. The mantissa has as many limbs as `like`."""

    def code(context: Context, build: ir.IRBuilder, signature: Signature, x: Values) -> ir.Value:
        start = create_struct_proxy(numbers)(context, build, value=x[0]).data
        row = build.gep(start, [build.mul(x[1], WORD(len(like) + 1))])
        exponent, *limbs = (build.load(build.gep(row, [WORD(i)])) for i in range(len(like) + 1))
        return context.make_tuple(
            build, signature.return_type, [exponent, pack_array(build, limbs)]
        )

    return types.Tuple([int64, like])(numbers, int64, like), code


@intrinsic
def _write(
    _: object, numbers: types.Array, k: types.Integer, top: types.Integer, total: types.UniTuple
) -> Intrinsic:
    """Cut total·2^top to a number, write it to row k, and return its exponent.

    The first limb of the total is its whole part. The total must lie in [1/4, 2^62).
    """

    def code(context: Context, build: ir.IRBuilder, signature: Signature, x: Values) -> ir.Value:
        # The leading bit is among the 62 lowest of the whole part, or the two after it.
        limbs = _funnel(build, "llvm.fshl", [*unpack_tuple(build, x[3]), WORD(0)], WORD(2))
        zeros = build.ctlz(limbs[0], ir.IntType(1)(0))
        exponent = build.add(x[2], build.sub(WORD(62), zeros))
        start = create_struct_proxy(numbers)(context, build, value=x[0]).data
        row = build.gep(start, [build.mul(x[1], WORD(len(total)))])
        for i, word in enumerate([exponent, *_funnel(build, "llvm.fshl", limbs, zeros)]):
            build.store(word, build.gep(row, [WORD(i)]))
        return exponent

    return int64(numbers, int64, int64, total), code


@intrinsic
def _high_product(_: object, left: types.UniTuple, right: types.UniTuple) -> Intrinsic:
    """Return the top L limbs of a product of mantissas, without the partial products below them."""

    def code(context: Context, build: ir.IRBuilder, signature: Signature, x: Values) -> ir.Value:
        a, b = ([build.zext(limb, DOUBLE_WORD) for limb in unpack_tuple(build, m)] for m in x)
        long, last = ir.IntType(192), len(left) - 1
        column, limbs = long(0), []
        for i in range(last + 1):
            high_half = _limb(build, build.mul(a[i], b[last - i]), 1)
            column = build.add(column, build.zext(high_half, long))
        for place in reversed(range(last)):
            for i in range(place + 1):
                column = build.add(column, build.zext(build.mul(a[i], b[place - i]), long))
            limbs.append(_limb(build, column, 0))
            column = build.lshr(column, long(64))
        return pack_array(build, [_limb(build, column, 0), *reversed(limbs)])

    return left(left, left), code


@intrinsic
def _added(
    _: object, total: types.UniTuple, mantissa: types.UniTuple, shift: types.Integer
) -> Intrinsic:
    """Return total + mantissa/2^shift, less the bits shifted out. Only zero may have shift < 0."""

    def code(context: Context, build: ir.IRBuilder, signature: Signature, x: Values) -> ir.Value:
        # Most shifts are by less than a limb. The others first move whole limbs.
        limbs, start = unpack_tuple(build, x[1]), build.block
        with build.if_then(build.icmp_unsigned(">=", x[2], WORD(64)), likely=False):
            term, far = _joined(build, limbs), build.block
            whole = build.zext(build.and_(x[2], WORD(-64)), term.type)
            is_left = build.icmp_unsigned("<", whole, term.type(term.type.width))
            term = build.select(is_left, build.lshr(term, whole), term.type(0))
            moved = _split(build, term)
        near = build.phi(x[1].type)
        near.add_incoming(x[1], start)
        near.add_incoming(moved, far)
        limbs = _funnel(build, "llvm.fshr", [WORD(0), *unpack_tuple(build, near)], x[2])
        before = _joined(build, unpack_tuple(build, x[0]))
        return _split(build, build.add(before, _joined(build, [WORD(0), *limbs])))

    return total(total, mantissa, int64), code


@cache
def entrywise(limbs: int) -> Callable[[bool, Numbers, Numbers, Numbers], int]:
    """Return the loop that writes the sums or the products of two arrays over zeros."""
    like, nothing = (np.uint64(0),) * limbs, (np.uint64(0),) * (limbs + 1)

    @compiled
    def loop(is_sum: bool, out: Numbers, left: Numbers, right: Numbers) -> int:
        for k in range(len(out)):
            e, a = _read(left, k, like)
            f, b = _read(right, k, like)
            if is_sum and (a[0] or b[0]):
                top = e if a[0] and (e > f or not b[0]) else f
                total = _added(_added(nothing, a, top - e), b, top - f)
            elif a[0] and b[0]:
                top, total = e + f, _added(nothing, _high_product(a, b), 0)
            else:
                continue
            if abs(_write(out, k, top, total)) > MOST_EXPONENT:
                return OUT_OF_RANGE
        return FINE

    return loop


@cache
def sparse_product(limbs: int) -> Callable[..., int]:
    """Return the loop that adds some rows of a sparse matrix, times a dense one, to a table.

    Its arguments are those of `Limbs.add_product`, and `run` is room for 2·RUN integers.
    """
    like, nothing = (np.uint64(0),) * limbs, (np.uint64(0),) * (limbs + 1)

    @compiled
    def loop(
        table: Numbers,
        table_width: int,
        offset: int,
        starts: Indices,
        columns: Indices,
        places: Indices,
        weights: Numbers,
        matrix: Numbers,
        width: int,
        run: Indices,
        first: int,
        last: int,
    ) -> int:
        height = len(matrix) // width
        used = width if width < table_width - offset else table_width - offset
        for row in range(first, last):
            k, stop, out = starts[row], starts[row + 1], row * table_width + offset
            if k < 0 or stop > len(columns):
                return MISFIT
            while k < stop:
                # The next weights that are not zero, each with the start of its row of the matrix.
                size = 0
                while k < stop and size < RUN:
                    place, column = places[k] if len(places) else 0, columns[k]
                    if not (0 <= place < len(weights) and 0 <= column < height):
                        return MISFIT
                    run[2 * size], run[2 * size + 1] = place, column * width
                    size += _read(weights, place, like)[1][0] != 0
                    k += 1
                for across in range(used):
                    top = NO_EXPONENT
                    for j in range(size):
                        f, b = _read(matrix, run[2 * j + 1] + across, like)
                        if b[0]:
                            e = _read(weights, run[2 * j], like)[0] + f
                            top = e if e > top else top
                            # Leaving here also keeps LLVM from vectorising, which is slower.
                            if e > MOST_EXPONENT + 1:
                                return OUT_OF_RANGE
                    if top == NO_EXPONENT:
                        continue
                    e, a = _read(table, out + across, like)
                    top = e if a[0] and e > top else top
                    total = _added(nothing, a, top - e) if a[0] else nothing
                    for j in range(size):
                        f, b = _read(matrix, run[2 * j + 1] + across, like)
                        if b[0]:
                            e, a = _read(weights, run[2 * j], like)
                            total = _added(total, _high_product(a, b), top - e - f)
                    if abs(_write(table, out + across, top, total)) > MOST_EXPONENT:
                        return OUT_OF_RANGE
        return FINE

    return loop


@compiled
def invert(out: Numbers, numbers: Numbers, digits: Indices) -> int:
    """Write 1/x over zeros, for each x that is not zero. `digits` is room for 6L integers.

    This is the long division of 2^(128L − 1) − 1 by the mantissa, in digits of 32 bits (Knuth, The
    Art of Computer Programming, section 4.3.1, Algorithm D).
    """
    size, mask = 2 * numbers.shape[1] - 2, 2**32 - 1
    for k in range(len(numbers)):
        if not numbers[k, 1]:
            continue
        # The divisor comes first among the digits, and then what is left of the dividend.
        for i in range(size):
            digits[i] = int64(numbers[k, 1 + i // 2]) >> (0 if i % 2 else 32) & mask
            digits[size + i] = digits[2 * size + i] = mask
        digits[size] >>= 1
        for j in range(size, 2 * size):
            estimate = int64(uint64(digits[j] << 32 | digits[j + 1]) // uint64(digits[0]))
            digit, borrow = estimate if estimate < mask else mask, 0
            for i in range(size - 1, -1, -1):
                # This may wrap around, but its 64 bits are right.
                part = digit * digits[i] + borrow
                difference = digits[j + i + 1] - (part & mask)
                digits[j + i + 1] = difference & mask
                borrow = (part >> 32 & mask) + (difference < 0)
            digits[j] -= borrow
            # The digit is never too small. While it is too large, the remainder is negative.
            while digits[j] < 0:
                digit, carry = digit - 1, 0
                for i in range(size - 1, -1, -1):
                    carry += digits[j + i + 1] + digits[i]
                    digits[j + i + 1], carry = carry & mask, carry >> 32
                digits[j] += carry
            limb = 1 + (j - size) // 2
            out[k, limb] = int64(out[k, limb]) << 32 | digit
        out[k, 0] = exponent = 1 - int64(numbers[k, 0])
        if abs(exponent) > MOST_EXPONENT:
            return OUT_OF_RANGE
    return FINE


@cache
def gather(limbs: int) -> Callable[[Numbers, Numbers, Indices], int]:
    """Return the loop that copies the numbers at some positions."""

    @compiled
    def loop(out: Numbers, numbers: Numbers, positions: Indices) -> int:
        for k in range(len(out)):
            position = positions[k]
            if position < 0 or position >= len(numbers):
                return MISFIT
            for i in range(limbs + 1):
                out[k, i] = numbers[position, i]
        return FINE

    return loop
