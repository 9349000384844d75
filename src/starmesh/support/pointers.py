"""Raw pointers, for kernels whose loops are only a few steps long.

numba tests each signed index for a negative value and clips each slice, which doubles the
instructions of such loops. A pointer has no length, and its index is used as it is.
"""

from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from starmesh.support.jit import borrowing_kernel

CACHE_LINE = 64  # bytes

Array = TypeVar("Array", bound=NDArray[Any])


def pointer(array: Array, offset: Any = 0) -> Array:
    """The address of an entry, counted from the start of a contiguous array or from a pointer.

    Compiled code may also go backward from a pointer, with a negative offset or index. A pointer
    does not keep the array alive, so only a `borrowing_kernel` may take one.
    """
    return array.reshape(-1)[offset:]  # type: ignore[return-value]


@borrowing_kernel
def aligned(array: Array) -> Array:
    """A pointer to the array's first entry that begins a cache line."""
    return pointer(array, -np.int64(array.ctypes.data) % CACHE_LINE // array.itemsize)


def prefetch(array: NDArray[Any], offset: Any) -> None:
    """Start loading that entry into the cache. An offset outside the array does no harm."""


def _is_flat(array: types.Type) -> bool:
    return isinstance(array, types.CPointer) or getattr(array, "layout", None) == "C"


type_callable(pointer)(
    lambda _: lambda array, offset=None: types.CPointer(array.dtype) if _is_flat(array) else None
)
type_callable(prefetch)(lambda _: lambda array, offset: types.none if _is_flat(array) else None)


def address(context: Any, builder: Any, kinds: Any, arguments: Any) -> Any:
    """Emit the address that an array or a pointer and an optional offset stand for."""
    start = arguments[0]
    if isinstance(kinds[0], types.Array):
        start = context.make_array(kinds[0])(context, builder, start).data
    if len(kinds) == 1:
        return start
    return builder.gep(start, [context.cast(builder, arguments[1], kinds[1], types.intp)])


@lower_builtin(pointer, types.Any)
@lower_builtin(pointer, types.Any, types.Integer)
def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if context.enable_nrt:
        raise TypeError("only a borrowing kernel may take a pointer")
    return address(context, builder, signature.args, arguments)


@lower_builtin(prefetch, types.Any, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    target = builder.bitcast(
        address(context, builder, signature.args, arguments), cgutils.voidptr_t
    )
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    for_reading, all_levels, of_data = map(cgutils.int32_t, (0, 3, 1))
    hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(hint, [target, for_reading, all_levels, of_data])
    return context.get_dummy_value()
