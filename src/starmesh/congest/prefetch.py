"""A hint that lets the processor wait for many cache misses at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

INT32 = ir.IntType(32)
READ, KEEP_CLOSE, DATA = INT32(0), INT32(3), INT32(1)


def prefetch(pointer: Any, index: int) -> None:
    """Start loading pointer[index], which need not exist. Uncompiled, this does nothing."""


@intrinsic
def _prefetch(_: Any, pointer: Any, index: Any) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT32, INT32, INT32])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, READ, KEEP_CLOSE, DATA])

    return types.none(pointer, types.int64), generate


@overload(prefetch)
def _compiled_prefetch(pointer, index):  # type: ignore[no-untyped-def]
    return lambda pointer, index: _prefetch(pointer, index)
