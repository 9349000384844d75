"""Refusing work that cannot fit, before it starts."""

import psutil

from starmesh.support.errors import TooLargeError

ALWAYS_FITS = 64 * 2**20


def fits_in_memory(size: float) -> bool:
    """Whether `size` more bytes can be allocated now."""
    return size <= ALWAYS_FITS or size <= psutil.virtual_memory().available


def require_memory(size: float, job: str, advice: str) -> None:
    """Raise TooLargeError, with the size needed and what to try, unless `size` bytes are free."""
    if not fits_in_memory(size):
        free = psutil.virtual_memory().available
        raise TooLargeError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free; "
            f"{advice}"
        )
