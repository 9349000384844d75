"""Running one Snakemake job: call its function, store what it returns, and record the run.

A rule calls the function of its own name, in the module that its `code` input stands for. Its other
inputs and its params are the arguments, converted to the types that the function declares. A rule
that is made from `Job` records has their params under `arguments`, and their `fingerprint`.
"""

import hashlib
import json
import logging
import os
import sys
import time
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import validate_call

from starmesh.studies.pipeline.sources import full_name
from starmesh.support.atomic import atomic_path
from starmesh.support.errors import StarmeshError
from starmesh.support.wording import speaking


def main(job: Any) -> None:
    """Set up a job's process and run it. `job` is the `snakemake` object that a script is given."""
    os.environ["NUMBA_NUM_THREADS"] = str(job.threads)  # Snakemake itself limits BLAS and OpenMP
    what_was_read = logging.getLogger("starmesh.input")
    what_was_read.addHandler(logging.StreamHandler())
    what_was_read.setLevel(logging.INFO)
    run_job(job)


def run_job(job: Any) -> None:
    started = time.perf_counter()
    inputs = dict(job.input.items())
    code = Path(inputs.pop("code"))
    inputs.pop("data_files", None)
    function = getattr(import_module(full_name(code.stem.partition("-")[0])), job.rule)
    settings = dict(job.params.items())
    fingerprint = settings.pop("fingerprint", None)
    settings = settings["arguments"] if fingerprint else settings
    outputs = [Path(output) for output in job.output]
    code_version = f"{version('starmesh')}+{hashlib.sha256(code.read_bytes()).hexdigest()[:12]}"
    with speaking("config"):
        try:
            store(validate_call(function)(**inputs, **settings), outputs, code_version)
        except StarmeshError as error:
            sys.exit(f"starmesh: {error}")
    record = {
        "rule": job.rule,
        "output": str(outputs[0]),
        "seconds": round(time.perf_counter() - started, 2),
        "peak_mb": peak_memory_mb(),
        "threads": job.threads,
        "code_version": code_version,
        "fingerprint": fingerprint,
        "outputs": list(map(str, outputs)),
        "settings": settings,
    }
    folder = code.parents[1]
    output = Path(os.path.relpath(outputs[0], folder))
    write_text(record_path(folder, output), json.dumps(record, indent=1))


def record_path(folder: Path, output: Path) -> Path:
    """Where the job whose first output is `folder / output` records its run."""
    return folder / "jobs" / f"{hashlib.sha256(output.as_posix().encode()).hexdigest()[:12]}.json"


def store(result: Any, outputs: list[Path], code_version: str) -> None:
    """Write a job's result in the form that its outputs' extension asks for.

    .npz takes arrays by name. A lone .csv takes a DataFrame of raw runs. An exhibit's files take an
    Exhibit, and those of several take a dict of them by name. .html takes text.
    """
    if outputs[0].suffix == ".npz":
        import numpy as np

        with atomic_path(outputs[0]) as scratch:
            np.savez(scratch, **result)
    elif outputs[0].suffix == ".html":
        write_text(outputs[0], result)
    elif [output.suffix for output in outputs] == [".csv"]:
        write_text(outputs[0], result.assign(code_version=code_version).to_csv(index=False))
    else:
        for output in outputs:
            (result[output.stem] if isinstance(result, Mapping) else result).write(output)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def peak_memory_mb() -> int:
    if sys.platform == "win32":
        import psutil

        return round(psutil.Process().memory_info().peak_wset / 1e6)
    if sys.platform != "linux":
        import resource

        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
    # On Linux getrusage would count the parent's memory at the fork too.
    kibibytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return round(int(kibibytes) * 1024 / 1e6)
