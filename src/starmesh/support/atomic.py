"""Output files that are either whole or absent."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same name, and move it over `path` if the block succeeds.

    A symbolic link is written through. A file that is replaced keeps its permissions and group.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        scratch = Path(folder) / Path(path).name
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
            if (group := target.stat().st_gid) != scratch.stat().st_gid:
                with suppress(PermissionError):  # only its members may give a file to a group
                    shutil.chown(scratch, group=group)
        scratch.replace(target)
