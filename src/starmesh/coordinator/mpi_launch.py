"""Starting MPI ranks on this machine, where no launcher has started them."""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from starmesh.support.errors import StarmeshError

LAUNCHER = "mpiexec.gforker"  # MPICH's plain mpiexec listens on every interface
JOB_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
INSTALL = "--engine mpi needs the mpi extra: install starmesh again, as starmesh[mpi]"
REPORTS = "STARMESH_MPI_REPORTS"
ONE_MACHINE = {
    "MPIR_CVAR_CH4_NETMOD": "ucx",
    "UCX_TLS": "self,sm",
}


class RanksNeededError(StarmeshError):
    """The job lacks the ranks for its sites. The command line answers by starting them."""

    def __init__(self, sites: int) -> None:
        super().__init__(f"{sites} sites and a coordinator need `mpiexec -n {sites + 1}`")
        self.ranks = sites + 1


def is_launched() -> bool:
    """Whether this process is a rank of a job. Asking MPI itself would open its network."""
    if find_spec("mpi4py") is None:
        raise StarmeshError(INSTALL)
    return "PMIX_RANK" in os.environ or any(os.environ.get(size, "1") != "1" for size in JOB_SIZES)


def launch(ranks: int, arguments: Sequence[str]) -> int:
    """Run `python ARGUMENTS` as so many ranks that share memory, and return the reported status."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    launcher = shutil.which(LAUNCHER, path=folders)
    if launcher is None:
        raise StarmeshError(f"{INSTALL}; or start it with your own `mpiexec -n {ranks}`")
    command = [launcher, "-n", str(ranks), sys.executable, *arguments]
    with tempfile.TemporaryDirectory(prefix="starmesh-mpi-") as folder:
        with subprocess.Popen(command, env=os.environ | ONE_MACHINE | {REPORTS: folder}) as job:
            on_terminate = signal.signal(signal.SIGTERM, lambda *_: job.send_signal(signal.SIGINT))
            job.wait()
            signal.signal(signal.SIGTERM, on_terminate)
        reports = {path.name: path.read_text() for path in Path(folder).iterdir()}
    for segment in reports.get("segments", "").split():
        Path(segment).unlink(missing_ok=True)
    if not reports.get("status"):
        raise StarmeshError("an MPI rank was killed or crashed, so the run ended without a result")
    return int(reports["status"])


@contextmanager
def watched() -> Iterator[None]:
    """End this rank's Slurm step if the rank dies in the block. Plain srun would wait for ever."""
    step = [os.environ.get(name) for name in ("SLURM_JOB_ID", "SLURM_STEP_ID")]
    if not all(step) or os.environ.get("SLURM_STEP_NUM_TASKS", "1") == "1":
        yield
        return
    script = 'read -r _ || exec scancel --signal=KILL "$0.$1"'
    with subprocess.Popen(
        ["sh", "-c", script, *map(str, step)], stdin=subprocess.PIPE, start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.communicate(b"\n")


def report_status(status: int) -> None:
    """The coordinator tells `launch` how it ended. The launcher returns 0 if ranks are killed."""
    if REPORTS in os.environ:
        Path(os.environ[REPORTS], "status").write_text(str(status))


def report_segments() -> None:
    """The coordinator tells `launch` of the job's shared memory, which outlives an aborted job."""
    maps = Path("/proc/self/maps")
    if REPORTS in os.environ and maps.exists():
        segments = re.findall(r"/dev/shm/mpich_\w+", maps.read_text())
        Path(os.environ[REPORTS], "segments").write_text(" ".join(segments))
