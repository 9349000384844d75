"""A study's output folder: one run at a time, its index, and no leftovers from a killed run."""

import json
import shutil
import sqlite3
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from starmesh.studies.pipeline.job import write_text
from starmesh.studies.pipeline.plan import Job
from starmesh.support.errors import InputError

INDEX = "index.json"

_locks: list[sqlite3.Connection] = []


def claim(folder: Path) -> None:
    """Hold the folder until this process ends. Unlike Snakemake's lock, this one dies with it.

    An exclusive SQLite transaction is the standard library's one portable file lock.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(folder / ".lock", timeout=0, check_same_thread=False)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        _locks.append(lock)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another run is writing to {folder}") from None
        print(f"starmesh: {folder} cannot be locked; start one run at a time", file=sys.stderr)


def index_of(jobs: list[Job], exhibits: Iterable[str] = ()) -> dict[str, Any]:
    """Which outputs belong to the study. Those of `exhibits` that no job makes are a user's."""
    planned = [name for job in jobs for name in job.exhibits]
    return {
        "outputs": {
            job.output: {"runs": job.runs_of, "exhibits": job.exhibits, "hash": job.fingerprint}
            for job in jobs
            if job.runs_of or job.exhibits
        },
        "added_exhibits": [name for name in exhibits if name not in planned],
    }


def write_index(folder: Path, jobs: list[Job], exhibits: list[str]) -> None:
    write_text(folder / INDEX, json.dumps(index_of(jobs, exhibits), indent=1))


def remove_partial_files(folder: Path) -> None:
    for scratch in list(folder.rglob(".partial-*")):
        shutil.rmtree(scratch)
