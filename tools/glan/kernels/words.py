"""Single 64-bit words, and the machine instructions on them that numba lacks."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from glan.kernels.arrays import U8
from glan.kernels.compiling import inline

Word = Any
"""An unsigned 64-bit integer inside a kernel. mypy cannot follow numba's integer rules."""

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2**64 divided by the golden ratio. Multiplying by it spreads a word over the high bits."""

i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
u64: Callable[[Any], Word] = np.uint64
"""Also used on indexes in hot loops, where it spares numba's test for a negative one."""


def _popcount(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit


def _lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.int64(numba.uint64), emit


def _word_at(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return numba.uint64(array, numba.int64), emit


def _bytes_between(_: Any, array: Any, index: Any, low: Any, high: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        above = builder.sub(builder.load(address, align=1), vector([low.literal_value] * 64))
        reach = vector([high.literal_value - low.literal_value] * 64)
        return builder.bitcast(builder.icmp_unsigned("<=", above, reach), ir.IntType(64))

    return numba.uint64(array, numba.int64, low, high), emit


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        settings = [ir.IntType(32)(value) for value in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(each.type for each in settings)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *settings])

    return numba.void(array, numba.int64), emit


prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
"""Start loading the element at a flat index. An index past the end does no harm."""
popcount: Callable[[Word], int] = intrinsic(_popcount)
lowest_bit: Callable[[Word], int] = intrinsic(_lowest_bit)
"""The position of the lowest set bit."""
word_at: Callable[[U8, int], Word] = intrinsic(_word_at)
"""The eight bytes at an index. The caller makes sure that they exist."""
bytes_between: Callable[[U8, int, int, int], Word] = intrinsic(prefer_literal=True)(_bytes_between)
"""A bit for each of the 64 bytes at an index: whether it lies between two constants, inclusive."""


@inline
def mix(word: Word) -> Word:
    """Spreads a word over all its bits. One-to-one, and zero stays zero."""
    word = (word ^ (word >> u64(31))) * GOLDEN
    return word ^ (word >> u64(29))


@inline
def low_bits(count: int) -> Word:
    """A word whose lowest `count` bits are set. Any count from 64 up sets them all."""
    return ~u64(0) if count >= 64 else (u64(1) << u64(count)) - u64(1)
