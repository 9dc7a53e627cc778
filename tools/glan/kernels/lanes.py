"""Eight 64-bit words as one numba value. LLVM maps it to whatever vectors the CPU has."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from glan.kernels.arrays import U64

WORDS = 8
Lanes = Any
"""Eight words inside a kernel."""
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_Lanes)(_Model)
_LANES = _Lanes()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.int64), emit


def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.int64, _LANES), emit


def _splat(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(None)
        for lane in range(WORDS):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _LANES(types.int64), emit


def _any_set(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(64 * WORDS)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], whole), whole(0))

    return types.boolean(_LANES), emit


def _count_bits(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.ctpop.v8i64"), arguments
        )

    return _LANES(_LANES), emit


def _total(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(ir.IntType(64), [_VECTOR]), "llvm.vector.reduce.add.v8i64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return types.int64(_LANES), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    def result(left: Any, right: Any) -> Any:
        return _LANES if left == right == _LANES else None

    type_callable(symbol)(lambda context: result)
    lower_builtin(symbol, _Lanes, _Lanes)(emit)


for _name in ("and_", "or_", "xor", "add", "sub", "mul"):
    _define(getattr(operator, _name), _name)
_define(operator.rshift, "lshr")

load: Callable[[U64, int], Lanes] = intrinsic(_load)
"""A row of a contiguous array with eight words to a row, unchecked."""
store: Callable[[U64, int, Any], None] = intrinsic(_store)
splat: Callable[[int], Lanes] = intrinsic(_splat)
count_bits: Callable[[Any], Any] = intrinsic(_count_bits)
total: Callable[[Any], int] = intrinsic(_total)
any_set: Callable[[Any], bool] = intrinsic(_any_set)
