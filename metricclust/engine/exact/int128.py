"""Exact arithmetic on sums of distances, for kernels.

A sum of weight x weight x quanta outgrows 64 bits, so it travels as two words, (high, low).
numba has no wider integers, but LLVM has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64, types

from metricclust._core.jit import helper, in_kernels, intrinsic

_WORD, _SUM, _PRODUCT = ir.IntType(64), ir.IntType(128), ir.IntType(256)
_PAIR = types.UniTuple(int64, 2)


def _join(builder: Any, words: Any, width: Any) -> Any:
    shifted = builder.shl(builder.zext(words[0], width), width(64))
    return builder.or_(shifted, builder.zext(words[1], width))


def _split(context: Any, builder: Any, value: Any) -> Any:
    high = builder.trunc(builder.lshr(value, _SUM(64)), _WORD)
    return context.make_tuple(builder, _PAIR, [high, builder.trunc(value, _WORD)])


def _times(builder: Any, value: Any, factors: Any) -> Any:
    for factor in factors:
        value = builder.mul(value, builder.zext(factor, value.type))
    return value


@helper
def as_float(high: int, low: int) -> float:
    return float(high * 2.0**64 + np.uint64(low))


@intrinsic
def _add(_context: Any, high: Any, low: Any, other_high: Any, other_low: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        total = builder.add(_join(builder, args[:2], _SUM), _join(builder, args[2:], _SUM))
        return _split(context, builder, total)

    return _PAIR(*[int64] * 4), build


@intrinsic
def _add_product(_context: Any, high: Any, low: Any, a: Any, b: Any, c: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        product = _times(builder, _SUM(1), args[2:])
        return _split(context, builder, builder.add(_join(builder, args[:2], _SUM), product))

    return _PAIR(*[int64] * 5), build


@intrinsic
def _compare(
    _context: Any, high: Any, low: Any, a: Any, b: Any, high2: Any, low2: Any, a2: Any, b2: Any
) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = _times(builder, _join(builder, args[:2], _PRODUCT), args[6:])
        second = _times(builder, _join(builder, args[4:6], _PRODUCT), args[2:4])
        above = builder.zext(builder.icmp_unsigned(">", first, second), _WORD)
        return builder.sub(above, builder.zext(builder.icmp_unsigned("<", first, second), _WORD))

    return int64(*[int64] * 8), build


@in_kernels(_add)
def add(high: int, low: int, other_high: int, other_low: int) -> tuple[int, int]:
    return words(whole(high, low) + whole(other_high, other_low))


@in_kernels(_add_product)
def add_product(high: int, low: int, a: int, b: int, c: int) -> tuple[int, int]:
    """A sum plus a x b x c."""
    return words(whole(high, low) + int(a) * int(b) * int(c))


@in_kernels(_compare)
def compare(high: int, low: int, a: int, b: int, high2: int, low2: int, a2: int, b2: int) -> int:
    """-1, 0 or 1 as the mean sum / (a x b) is below, at or above the second such mean."""
    first, second = whole(high, low) * int(a2) * int(b2), whole(high2, low2) * int(a) * int(b)
    return (first > second) - (first < second)


def whole(high: int, low: int) -> int:
    return (int(high) % 2**64 << 64) + int(low) % 2**64


def words(total: int) -> tuple[int, int]:
    """The inverse of `whole`. Each word is signed, as arrays hold it."""
    high, low = ((word + 2**63) % 2**64 - 2**63 for word in divmod(total, 2**64))
    return high, low
