"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """The cores that this process may use, capped by OMP_NUM_THREADS as BLAS is."""
    cores: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit)) if limit.isdigit() and int(limit) > 0 else cores


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item on all threads. Results keep the items' order.

    The caller works too, so nested calls cannot wait for each other.
    """
    waiting = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(waiting)

    def work() -> None:
        while True:
            try:
                index, item = waiting.pop()
            except IndexError:
                return
            results[index] = function(item)

    extra = min(thread_count(), len(waiting)) - 1
    helpers = [_pool(os.getpid()).submit(work) for _ in range(extra)]
    try:
        work()
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def serial_blas() -> AbstractContextManager[Any]:
    """Keep each BLAS call on its caller's thread, so that it rounds alike on any core count."""
    limiter: AbstractContextManager[Any] = _blas().limit(limits=1)
    return limiter


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="starmesh")


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)

    return ThreadpoolController().select(user_api="blas")
