"""Running one Snakemake job: call its function, store what it returns, and record the run.

A rule calls the function of its own name, in the module that its `code` input stands for. Its other
inputs and its params are the arguments, converted to the types that the function declares. A rule
that is made from `Job` records has their params under `arguments`, and their `fingerprint`.
"""

import hashlib
import json
import logging
import os
import platform
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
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
    write_output_to(job.log)
    run_job(job, started=psutil.Process().create_time())


def write_output_to(logs: Sequence[str]) -> None:
    """Send the process's output to a rule's log, if it has one."""
    for log in logs[:1]:
        with Path(log).open("w") as file:
            os.dup2(file.fileno(), sys.stdout.fileno())
            os.dup2(file.fileno(), sys.stderr.fileno())


@contextmanager
def errors_in_one_line() -> Iterator[None]:
    with speaking("config"):
        try:
            yield
        except StarmeshError as error:
            sys.exit(f"starmesh: {error}")


def run_job(job: Any, started: float | None = None) -> None:
    """`started` is when the job's process did, in seconds since the epoch."""
    started = started or time.time()
    inputs = dict(job.input.items())
    code = Path(inputs.pop("code"))
    inputs.pop("data_files", None)
    settings = dict(job.params.items())
    fingerprint = settings.pop("fingerprint", None)
    settings = settings["arguments"] if fingerprint else settings
    outputs = [Path(output) for output in job.output]
    code_version = f"{version('starmesh')}+{hashlib.sha256(code.read_bytes()).hexdigest()[:12]}"
    with errors_in_one_line():
        result = call(f"{code.stem.partition('-')[0]}:{job.rule}", inputs | settings)
        store(result, outputs, code_version)
    record = {
        "rule": job.rule,
        "output": str(outputs[0]),
        "started": round(started, 2),
        "seconds": round(time.time() - started, 2),
        "cpu_seconds": round(time.process_time(), 2),
        "peak_mb": peak_memory_mb(),
        "disk_mb": round(sum(output.stat().st_size for output in outputs) / 1e6, 3),
        "threads": job.threads,
        "machine": this_machine(),
        "code_version": code_version,
        "fingerprint": fingerprint,
        "outputs": list(map(str, outputs)),
        "settings": settings,
    }
    print(f"{outputs[0]}: {record['seconds']} s, {record['peak_mb']} MB of memory", file=sys.stderr)
    folder = code.parents[1]
    output = Path(os.path.relpath(outputs[0], folder))
    write_text(record_path(folder, output), json.dumps(record, indent=1))


def call(function: str, arguments: Mapping[str, Any]) -> Any:
    """Call a job's "module:function", with the arguments converted to the types it declares."""
    module, _, name = function.partition(":")
    return validate_call(getattr(import_module(full_name(module)), name))(**arguments)


def this_machine() -> dict[str, Any]:
    """The kind of machine, and nothing that names this one."""
    from llvmlite.binding import get_host_cpu_name

    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "python": platform.python_version(),
    }


def record_path(folder: Path, output: Path) -> Path:
    """Where the job whose first output is `folder / output` records its run."""
    return folder / "jobs" / f"{hashlib.sha256(output.as_posix().encode()).hexdigest()[:12]}.json"


def store(result: Any, outputs: list[Path], code_version: str) -> None:
    """Write a job's result in the form that its outputs' extension asks for.

    .npz takes arrays by name. A lone .csv takes a DataFrame of raw runs. An exhibit's files take an
    Exhibit, and those of several take a dict of them by name. .html takes text, and
    .rst files a text each.
    """
    if outputs[0].suffix == ".npz":
        import numpy as np

        with atomic_path(outputs[0]) as scratch:
            np.savez(scratch, **result)
    elif outputs[0].suffix == ".html":
        write_text(outputs[0], result)
    elif outputs[0].suffix == ".rst":
        for output, text in zip(outputs, result, strict=True):
            write_text(output, text)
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
        return round(psutil.Process().memory_info().peak_wset / 1e6)
    if sys.platform != "linux":
        import resource

        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
    # On Linux getrusage would count the parent's memory at the fork too.
    kibibytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return round(int(kibibytes) * 1024 / 1e6)
