"""Sites as MPI ranks. Rank 0 is the coordinator, and rank i + 1 is site i.

Requests and replies are the wire format's bytes and nothing else, so the ledger counts exactly what
is handed to MPI. The only other messages are an empty one to stop, and a site's report of failure.
"""

import signal
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NoReturn

from mpi4py import MPI
from mpi4py.run import set_abort_status

from starmesh.coordinator.mpi_launch import report_segments, watched
from starmesh.coordinator.site import Site
from starmesh.support.errors import InputError, MessageError, StarmeshError, TooLargeError

LONGEST_NAP = 0.002


class Tag(IntEnum):
    MESSAGE = 0
    STOP = 1
    BAD_INPUT = 2
    TOO_LARGE = 3
    BAD_MESSAGE = 4
    CRASH = 5


class SiteError(StarmeshError):
    """A site failed in a way that no input should cause."""


FAILURES: dict[int, type[StarmeshError]] = {
    Tag.BAD_INPUT: InputError,
    Tag.TOO_LARGE: TooLargeError,
    Tag.BAD_MESSAGE: MessageError,
    Tag.CRASH: SiteError,
}


class MpiEngine:
    """The coordinator's end. All sites work at once, and the first failure is raised at once."""

    def __init__(self, world: Any) -> None:
        self._world = world
        self._sends: list[Any] = []
        self.busy: set[int] = set()
        self.count: int = world.size - 1

    def exchange(self, requests: Mapping[int, bytes]) -> dict[int, bytes]:
        while self.busy:  # replies from a round that failed
            self._next_reply()
        self.busy = set(requests)
        self._sends = [
            self._world.Isend(request, index + 1, Tag.MESSAGE)
            for index, request in requests.items()
        ]
        replies = {}
        while self.busy:
            index, tag, reply = self._next_reply()
            if tag != Tag.MESSAGE:
                cause = reply.decode(errors="replace")
                raise FAILURES.get(tag, MessageError)(f"site {index}: {cause}")
            replies[index] = reply
        return replies

    def _next_reply(self) -> tuple[int, int, bytes]:
        rank, tag, reply = _receive(self._world)
        if rank - 1 not in self.busy:
            raise MessageError(f"site {rank - 1} sent a message that was not asked for")
        self.busy.remove(rank - 1)
        if not self.busy:
            MPI.Request.Waitall(self._sends)
        return rank - 1, tag, reply


@contextmanager
def coordinate(open_site: Callable[[int], Site]) -> Iterator[MpiEngine]:
    """Rank 0 runs the block. Every other rank opens its site, serves it, and then exits."""
    if MPI.Is_finalized():
        raise InputError("an MPI job runs one protocol; its sites have already finished")
    world = MPI.COMM_WORLD
    # Launchers end a broken job with SIGINT, which Python would put off until a kernel returns.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    if world.rank > 0:
        with watched():
            _serve(world, open_site)
    report_segments()
    engine = MpiEngine(world)
    try:
        with watched():
            yield engine
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        if engine.busy:
            set_abort_status(1)  # ends the other ranks as this one exits, after its message
        else:
            for rank in range(1, world.size):
                world.Send(b"", rank, Tag.STOP)
            MPI.Finalize()


def _serve(world: Any, open_site: Callable[[int], Site]) -> NoReturn:
    set_abort_status(1)  # leaving in any other way than by STOP must not hang the others
    site, failure = _attempt(open_site, world.rank - 1)
    while (message := _receive(world))[1] != Tag.STOP:
        reply, fault = (None, failure) if failure else _attempt(site.serve, message[2])
        tag, payload = fault or (Tag.MESSAGE, reply)
        sending = world.Isend(payload, 0, tag)
        _wait(sending.Test)
    set_abort_status(0)
    MPI.Finalize()
    raise SystemExit(0)


def _attempt(action: Callable[[Any], Any], argument: Any) -> tuple[Any, tuple[int, bytes] | None]:
    """The action's result, or the tag and text that tell the coordinator why it failed."""
    try:
        return action(argument), None
    except (Exception, SystemExit) as error:
        for tag, kind in FAILURES.items():
            if isinstance(error, kind):
                return None, (tag, str(error).encode(errors="replace"))
        traceback.print_exc()
        return None, (Tag.CRASH, repr(error).encode(errors="replace"))


def _receive(world: Any) -> tuple[int, int, bytes]:
    """The sender, tag and bytes of the next message."""
    status = MPI.Status()
    _wait(lambda: world.Iprobe(status=status))
    buffer = bytearray(status.Get_count(MPI.BYTE))
    world.Recv(buffer, status.source, status.tag)
    return status.source, status.tag, bytes(buffer)


def _wait(ready: Callable[[], bool]) -> None:
    """MPI's own waits spin, which starves the ranks that work. Naps grow with the time waited."""
    started = time.monotonic()
    while not ready():
        time.sleep(min(LONGEST_NAP, (time.monotonic() - started) / 8))
