"""Compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cache the code on disk, and run without the GIL.

    numba notices edits only to a kernel's own file, so kernels that call each other share a file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
