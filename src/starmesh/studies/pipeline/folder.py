"""A study's output folder: one run at a time, and no leftovers from one that was killed."""

import fcntl
import os
import shutil
from pathlib import Path

from starmesh.support.errors import InputError


def claim(folder: Path) -> None:
    """Hold the folder until this process ends. Unlike Snakemake's lock, this one dies with it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is writing to {folder}") from None


def remove_partial_files(folder: Path) -> None:
    for scratch in list(folder.rglob(".partial-*")):
        shutil.rmtree(scratch)
