"""Ranks whose sites echo bytes: python mpi_echo.py SCENARIO TIMEOUT [SIZE... CHUNK_BYTES]"""

import os
import signal
import sys
import time
from pathlib import Path
from random import Random

from starmesh.coordinator import mpi
from starmesh.coordinator.mpi_launch import report_status
from starmesh.support.errors import StarmeshError

scenario, timeout, sizes = sys.argv[1], float(sys.argv[2]), list(map(int, sys.argv[3:]))


def stop_if(chosen):
    if scenario == chosen:
        Path("stopped").touch()
        os.kill(os.getpid(), signal.SIGSTOP)


class Echo:
    def __init__(self, index):
        self.index = index
        Path(f"{os.getpid()}.pid").touch()

    def serve(self, request):
        if request == b"pid":
            return str(os.getpid()).encode()
        if self.index == 1:
            stop_if("stopped site")
            if scenario == "stuck site":
                time.sleep(3600)
            end = time.monotonic() + 2 * timeout
            while scenario == "slow" and time.monotonic() < end:
                pass
        return request


def run(engine):
    Path(f"{os.getpid()}.pid").touch()
    pids = engine.exchange({0: b"pid", 1: b"pid"})
    stop_if("stopped coordinator")
    assert engine.exchange({0: b"a", 1: b""}) == {0: b"a", 1: b""}
    if scenario == "slow":
        time.sleep(2 * timeout)
    if scenario == "stopped when idle":
        os.kill(int(pids[1]), signal.SIGSTOP)
    for size in sizes[:-1]:
        requests = {index: Random(index).randbytes(size) for index in range(2)}
        assert engine.exchange(requests) == requests


if sizes:
    sys.modules[mpi.Channel.__module__].CHUNK_BYTES = sizes[-1]
try:
    with mpi.coordinate(Echo, timeout) as engine:
        run(engine)
    report_status(0)
except StarmeshError as error:
    print(error, file=sys.stderr)
    report_status(1)
