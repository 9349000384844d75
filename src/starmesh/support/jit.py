"""Compiled kernels: compiled on first use, cached on disk, and run without the GIL."""

from collections.abc import Callable
from functools import update_wrapper
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np

from starmesh.support.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

ALWAYS: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}

# Widens a 32-bit or literal argument inside a kernel, so that the kernel it calls compiles once.
wide = cast(Callable[[Any], int], np.int64)


def cached_jit(function: Any, **options: Any) -> Any:
    """A numba dispatcher with the given options, whose machine code is kept in the kernel cache."""
    # The cache renames the function that it is given, so it gets a copy.
    parts = function.__code__, function.__globals__, None, function.__defaults__
    twin = update_wrapper(FunctionType(*parts, function.__closure__), function)
    dispatcher: Any = numba.njit(twin, **options, **ALWAYS)
    if dispatcher is not twin:  # they are the same under NUMBA_DISABLE_JIT
        dispatcher._cache = KernelCache(dispatcher)
    return dispatcher


def _compiled(function: Function, **options: Any) -> Function:
    return cast(Function, cached_jit(function, error_model="numpy", **options))


def kernel(function: Function) -> Function:
    """An ordinary kernel."""
    return _compiled(function)


def borrowing_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns arrays, and so counts no references to them.

    Those counts are atomic, and threads that slice the same array would queue for them.
    """
    return _compiled(function, _nrt=False, fastmath={"contract"})


def inlined_kernel(function: Function) -> Function:
    """A borrowing kernel that is too short to be worth a call."""
    return _compiled(function, _nrt=False, fastmath={"contract"}, forceinline=True)


def summing_kernel(function: Function) -> Function:
    """A borrowing kernel whose sums may be regrouped to fill vector registers."""
    return _compiled(function, _nrt=False, fastmath={"contract", "reassoc"})
