"""Asking the processor to fetch memory ahead of its use."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload


def prefetch(array: Any, position: Any) -> None:
    """Start loading `array[position]`, of a one-dimensional array. Out of range is harmless."""


@intrinsic
def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, word(0), word(3), word(1)])  # to read, kept close, data
        return context.get_dummy_value()

    return types.none(array, types.int64), lower


@overload(prefetch, strict=False)
def _compiled_prefetch(array: Any, position: Any) -> Any:
    return lambda array, position: _prefetch(array, position)
