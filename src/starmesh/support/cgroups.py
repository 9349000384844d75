"""The limits that Linux control groups set, as in a container or a batch job.

A limit on any ancestor of the process's group holds too. Versions 1 and 2 may be mounted at once.
"""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

PROCESS = Path("/proc/self")

# Per version: the files that hold a limit, the file of use, and the reclaimable parts of that use.
MEMORY_FILES = (
    (("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_active_file total_inactive_file"),
    (("memory.max", "memory.high"), "memory.current", "active_file inactive_file slab_reclaimable"),
)


def memory_limits() -> Iterator[tuple[int, int]]:
    """Each limit, with the bytes in use under it. Page cache that can be dropped is not use."""
    for folder in _groups("memory"):
        for limit_files, use_file, reclaimable in MEMORY_FILES:
            if limits := [size for name in limit_files for size in _numbers(folder / name)]:
                counts = dict(line.split() for line in _lines(folder / "memory.stat"))
                # Version 1 also tells the limit of ancestors that a container cannot see.
                limit = min(*limits, int(counts.get("hierarchical_memory_limit", limits[0])))
                cached = sum(int(counts.get(name, 0)) for name in reclaimable.split())
                yield limit, max(0, sum(_numbers(folder / use_file)) - cached)


def cpu_quotas() -> Iterator[int]:
    """Each quota of processor time, in cores, rounded up."""
    for folder in _groups("cpu"):
        names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
        match [number for name in names for number in _numbers(folder / name)]:
            case [quota, period]:
                yield math.ceil(quota / period)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and its ancestors, as far up as they are mounted."""
    own = {}
    for line in _lines(PROCESS / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _lines(PROCESS / "mountinfo"):
        fields = line.split(" ")
        root, mount, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        is_ours = kind in own and (kind == "cgroup2" or controller in options)
        if is_ours and own[kind].is_relative_to(root):
            group = own[kind].relative_to(root)
            yield from (Path(mount, part) for part in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """The numbers in a file, without the "max" and -1 that stand for no limit."""
    return [int(word) for line in _lines(path) for word in line.split() if word.isdigit()]


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="replace").rstrip("\n").splitlines()
    except OSError:  # not Linux, or a controller that is not enabled here
        return []
