"""Compiled kernels: compiled on first use, cached on disk, and run without the GIL.

numba notices edits only to a kernel's own file, so kernels that call each other share a file.
"""

import uuid
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Widens a 32-bit or literal argument inside a kernel, so that the kernel it calls compiles once.
wide = cast(Callable[[Any], int], np.int64)


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(cache=True, nogil=True, **options)(function)
    if hasattr(dispatcher, "_cache"):  # not so under NUMBA_DISABLE_JIT
        # numba numbers its cache files, so two processes compiling at once could claim one name.
        dispatcher._cache._cache_file._data_name = lambda _: f"{uuid.uuid4().hex}.nbc"
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """An ordinary kernel."""
    return _compiled(function)


def borrowing_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns arrays, and so counts no references to them.

    Those counts are atomic, and threads that slice the same array would queue for them.
    """
    return _compiled(function, _nrt=False, fastmath={"contract"})


def summing_kernel(function: Function) -> Function:
    """A borrowing kernel whose sums may be regrouped to fill vector registers."""
    return _compiled(function, _nrt=False, fastmath={"contract", "reassoc"})
