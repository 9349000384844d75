"""Refusing work that cannot fit, before it starts."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from starmesh.support import cgroups
from starmesh.support.errors import TooLargeError

ALWAYS_FITS = 64 * 2**20  # bytes; less than this is not worth reading the limits for
# Bytes of address space kept back for the compiler and for threads' stacks and allocator arenas.
ADDRESS_SPACE_RESERVE = 256 * 2**20


class _Limit(NamedTuple):
    total: int
    free: int
    source: str  # ends the phrase "2 GB is free"


def memory_limit() -> int:
    """The most memory that this process may use.

    Returns:
        The least, in bytes, of the machine's memory and the limits set by control groups, Slurm,
        `ulimit -v` and `ulimit -d`. Memory that is in use is not subtracted.
    """
    return min(limit.total for limit in _limits())


def fits_in_memory(size: float) -> bool:
    """Whether `size` more bytes can be allocated now."""
    return size <= ALWAYS_FITS or size <= _tightest().free


def require_memory(size: float, job: str, advice: str) -> None:
    """Raise TooLargeError, with the size needed and what to try, unless `size` bytes are free."""
    if not fits_in_memory(size):
        _, free, source = _tightest()
        raise TooLargeError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory and "
            f"{max(0, free) / 1e9:,.1f} GB is free{source}; {advice}"
        )


def _tightest() -> _Limit:
    return min(_limits(), key=lambda limit: limit.free)


def _limits() -> Iterator[_Limit]:
    machine, process = psutil.virtual_memory(), psutil.Process()
    own = process.memory_info()
    yield _Limit(machine.total, machine.available, "")
    for total, used in cgroups.memory_limits():
        yield _Limit(total, total - used, " under the cgroup's limit")
    if total := _slurm_bytes():  # some clusters enforce this by polling, without control groups
        yield _Limit(total, total - own.rss, " in the Slurm job")
    if psutil.LINUX:
        for flag, kind, used in (
            ("v", psutil.RLIMIT_AS, own.vms),
            ("d", psutil.RLIMIT_DATA, own.data),
        ):
            if (total := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield _Limit(total, total - used - ADDRESS_SPACE_RESERVE, f" under ulimit -{flag}")


def _slurm_bytes() -> int:
    """The job's memory on this node, or 0 outside a job and for a job that has the whole node."""
    per_node, per_cpu, cpus = (
        int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return (per_node or per_cpu * cpus) * 2**20
