"""Running a study quietly: an estimate, a progress bar and a summary. Snakemake talks to a log."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from starmesh.studies.config import load_study
from starmesh.studies.pipeline.estimate import Estimate, duration, size, wall_seconds
from starmesh.studies.pipeline.job import record_path
from starmesh.studies.pipeline.plan import Job
from starmesh.support.errors import InputError, StarmeshError
from starmesh.support.memory import memory_limit
from starmesh.support.threads import thread_count
from starmesh.support.wording import counted

POLL_SECONDS = 0.5
USABLE_MEMORY = 0.9  # of the machine's, as in workflow/rules/resources.smk


def run_study(config: Path, cores: int | None = None, memory_gb: float | None = None) -> None:
    """Bring a study up to date with the Snakefile of the working folder.

    Args:
        config: Its config file.
        cores: By default, all that this process may use.
        memory_gb: What jobs that run side by side may use together, if less than the machine has.

    Raises:
        StarmeshError: A job failed or the run was stopped. The message names the log.
    """
    if not Path("Snakefile").is_file():
        raise InputError("there is no Snakefile here; `starmesh init DIR` writes a study's folder")
    if not config.is_file():
        raise InputError(f"there is no config file {config}")
    study, cores = load_study({"extends": config}), cores or thread_count()
    folder, jobs = Path(study.output), study.jobs()
    memory_mb = int(min(USABLE_MEMORY * memory_limit() / 1e6, 1000 * (memory_gb or float("inf"))))
    pending = [job for job in jobs if not _is_done(job, folder)]
    folder.mkdir(parents=True, exist_ok=True)
    _announce(config, folder, len(jobs), Estimate.of(pending, cores, memory_mb))

    command = [sys.executable, "-m", "snakemake", "--cores", str(cores)]
    command += ["--resources", f"mem_mb={memory_mb}", "--configfile", str(config)]
    log = folder / "logs" / f"snakemake-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    log.parent.mkdir(exist_ok=True)
    started = time.monotonic()
    with _running(command, log) as process:
        _follow(process, pending, folder, cores)
    if process.returncode:
        raise StarmeshError(_failure(log))
    peak = max((_record(job, folder).get("peak_mb", 0) for job in pending), default=0)
    if pending:
        print(
            f"Ran {counted(len(pending), 'job')} in {duration(time.monotonic() - started)}. "
            f"The largest took {size(peak)} of memory."
        )
    print(f"Figures and tables: {folder / 'figures'}/\nReport: {folder / 'report.html'}")


def _announce(config: Path, folder: Path, jobs: int, estimate: Estimate) -> None:
    if not estimate.jobs:
        print(f"{config}: all {counted(jobs, 'job')} are done.", flush=True)
        return
    done = jobs - estimate.jobs
    note = f"{done:,} more are done." if done else "A first run also compiles, for some minutes."
    print(f"{config}: {estimate}. {note}", flush=True)
    for what, needed, free in (
        ("memory", estimate.memory_mb, memory_limit() / 1e6),
        ("free disk", estimate.disk_mb, shutil.disk_usage(folder).free / 1e6),
    ):
        if needed > free:
            print(f"warning: this machine has only {size(free)} of {what}", file=sys.stderr)


@contextmanager
def _running(command: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Snakemake and its jobs, which end if this process is told to."""
    handlers = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    with log.open("wb") as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        process = subprocess.Popen(command, **streams)  # type: ignore[call-overload]
    try:
        yield process
    except KeyboardInterrupt:
        raise StarmeshError("the study was stopped; the same command resumes it") from None
    finally:
        _kill_with_jobs(process)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _kill_with_jobs(process: subprocess.Popen[bytes]) -> None:
    """Told to stop, Snakemake would wait for its jobs. Outputs are atomic, so killing is safe."""
    if process.poll() is None:
        jobs = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        for job in jobs:
            with suppress(psutil.NoSuchProcess):
                job.kill()
        process.wait()


def _follow(process: subprocess.Popen[bytes], jobs: list[Job], folder: Path, cores: int) -> None:
    """A job has finished when it has rewritten its record. The bar weighs it by its estimate."""
    waiting = {record_path(folder, Path(job.output)): job for job in jobs}
    before = {path: _stamp(path) for path in waiting}
    total, done = sum(wall_seconds(job.cost, cores) for job in jobs), 0.0
    with _bar() as show:
        while process.poll() is None:
            time.sleep(POLL_SECONDS)
            for path in [path for path in waiting if _stamp(path) != before[path]]:
                done += wall_seconds(waiting.pop(path).cost, cores)
            if jobs:
                show(done / total, f"{len(jobs) - len(waiting):,} of {counted(len(jobs), 'job')}")


@contextmanager
def _bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal, and elsewhere a line per fifth of the work."""
    console, fifths = Console(stderr=True), 0
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, TimeElapsedColumn(), console=console, transient=True)
    task = bar.add_task("", total=1)

    def show(share: float, text: str) -> None:
        nonlocal fifths
        bar.update(task, completed=share, description=text)
        if not console.is_terminal and fifths < int(5 * share) < 5:
            fifths = int(5 * share)
            print(f"{share:4.0%}  {text}", file=sys.stderr)

    with bar if console.is_terminal else nullcontext():
        yield show


def _stamp(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _record(job: Job, folder: Path) -> dict[str, Any]:
    path = record_path(folder, Path(job.output))
    record: dict[str, Any] = json.loads(path.read_bytes()) if path.is_file() else {}
    return record


def _is_done(job: Job, folder: Path) -> bool:
    made = all((folder / (job.name + ending)).exists() for ending in job.endings)
    return made and _record(job, folder).get("fingerprint") == job.fingerprint


def _failure(log: Path) -> str:
    """The last words of the first job that failed, or else Snakemake's."""
    text = log.read_text(errors="replace")
    if failed := re.search(r"Error in rule (\w+):.*? log: ([^\n]+) \(check log", text, re.DOTALL):
        own = Path(failed[2])
        lines = own.read_text(errors="replace").splitlines() if own.is_file() else []
        cause = lines[-1].removeprefix("starmesh: ") if lines else "it ended without a word"
        return f"{failed[1]} failed: {cause}. See {own}, and Snakemake's log {log}"
    refusal = re.search(r"^starmesh: (.*)", text, re.MULTILINE)
    return refusal[1] if refusal else f"Snakemake failed. See {log}"
