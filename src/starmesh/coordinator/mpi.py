"""Sites as MPI ranks. Rank 0 is the coordinator, and rank i + 1 is site i.

Requests and replies are the wire format's bytes and nothing else, so the ledger counts exactly what
is handed to MPI. The other messages are a site's report of failure, and empty ones: heartbeats, and
one each way to stop.
"""

import faulthandler
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import mpi4py
from mpi4py.run import set_abort_status

from starmesh.coordinator.mpi_launch import DEFAULT_TIMEOUT, report_segments, watched
from starmesh.coordinator.site import Site
from starmesh.support.errors import InputError, MessageError, StarmeshError, TooLargeError
from starmesh.support.wording import option

mpi4py.rc(initialize=False, finalize=True)  # `coordinate` starts MPI, under a time limit

from mpi4py import MPI  # noqa: E402

from starmesh.coordinator.mpi_channel import Channel, SilenceError, Tag  # noqa: E402

LEAST_WORKING_LOAD = 0.001  # cores; a site that uses less while it owes a reply is stuck
LEAST_STARTUP_TIMEOUT = 60.0  # seconds; ranks may be this far apart in loading their libraries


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

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.count: int = channel.world.size - 1

    def exchange(self, requests: Mapping[int, bytes]) -> dict[int, bytes]:
        """Deliver one request to each site named, and return their replies."""
        return self._round(Tag.MESSAGE, requests)

    def stop(self) -> None:
        """Tell every site that the protocol is over, and wait until each has heard."""
        self._round(Tag.STOP, dict.fromkeys(range(self.count), b""))

    def _round(self, kind: Tag, requests: Mapping[int, bytes]) -> dict[int, bytes]:
        channel = self._channel
        while channel.awaited:  # replies from a round that failed
            self._next_reply()
        channel.expect(index + 1 for index in requests)
        for index, request in requests.items():
            channel.send(index + 1, kind, request)
        replies = {}
        while channel.awaited:
            index, tag, reply = self._next_reply()
            if tag != kind:
                cause = reply.decode(errors="replace")
                raise FAILURES.get(tag, MessageError)(f"site {index}: {cause}")
            replies[index] = reply
        return replies

    def _next_reply(self) -> tuple[int, int, bytes]:
        try:
            rank, tag, reply = self._channel.receive()
        except SilenceError as silence:
            raise SiteError(_silent(f"site {silence.rank - 1}", self._channel.timeout)) from None
        if self._channel.awaited.pop(rank, None) is None:
            raise MessageError(f"site {rank - 1} sent a message that was not asked for")
        return rank - 1, tag, reply


@contextmanager
def coordinate(
    open_site: Callable[[int], Site], timeout: float = DEFAULT_TIMEOUT
) -> Iterator[MpiEngine]:
    """Rank 0 runs the block. Every other rank opens its site, serves it, and then exits.

    Args:
        open_site: Builds the site of a given number.
        timeout: The seconds for which a rank may be silent before the job ends, or infinity. A
            site that is computing sends heartbeats, and so is not silent.

    Yields:
        The coordinator's engine.
    """
    if MPI.Is_finalized():
        raise InputError("an MPI job runs one protocol; its sites have already finished")
    # Launchers end a broken job with SIGINT, which Python would put off until a kernel returns.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        channel = _join(timeout)
        with watched(channel.world.rank, channel.world.size):
            if channel.world.rank > 0:
                _serve(channel, open_site)
            report_segments()
            engine = MpiEngine(channel)
            try:
                with channel.heartbeats(range(1, channel.world.size), lambda _: True):
                    yield engine
            except BaseException:
                if not channel.awaited:
                    with suppress(SiteError):  # the first error is the one to tell
                        engine.stop()
                        _leave(channel)
                raise
            engine.stop()
            _leave(channel)
    finally:
        signal.signal(signal.SIGINT, on_interrupt)


def _join(timeout: float) -> Channel:
    if not MPI.Is_initialized():
        with _time_limit(timeout):
            MPI.Init_thread(MPI.THREAD_MULTIPLE)
    set_abort_status(1)  # a rank that exits without `_leave` ends the others, after its message
    if MPI.Query_thread() < MPI.THREAD_MULTIPLE and timeout < threading.TIMEOUT_MAX:
        raise InputError(
            "heartbeats need MPI_THREAD_MULTIPLE, which this MPI was started without; "
            f"{option('timeout', float('inf'))} does without them"
        )
    return Channel(MPI.COMM_WORLD, timeout)


def _leave(channel: Channel) -> None:
    with _time_limit(channel.timeout):
        channel.flush()
        set_abort_status(0)
        MPI.Finalize()


@contextmanager
def _time_limit(timeout: float) -> Iterator[None]:
    """Exit with a traceback if the block, which waits for all ranks inside MPI, takes too long."""
    if timeout < threading.TIMEOUT_MAX:
        faulthandler.dump_traceback_later(max(timeout, LEAST_STARTUP_TIMEOUT), file=2, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _serve(channel: Channel, open_site: Callable[[int], Site]) -> NoReturn:
    def is_working(load: float) -> bool:
        return not channel.awaited and load > LEAST_WORKING_LOAD

    with channel.heartbeats([0], is_working):
        site, failure = _attempt(open_site, channel.world.rank - 1)
        while (request := _next_request(channel)) is not None:
            reply, fault = (None, failure) if failure else _attempt(site.serve, request)
            channel.send(0, *(fault or (Tag.MESSAGE, reply)))
            del request, reply  # the channel lets go of the reply once it has left
    channel.send(0, Tag.STOP)
    _leave(channel)
    raise SystemExit(0)


def _next_request(channel: Channel) -> bytes | None:
    """The coordinator's next request, or None if it says to stop."""
    channel.expect([0])
    try:
        _, tag, request = channel.receive()
    except SilenceError:
        raise SystemExit(f"error: {_silent('the coordinator', channel.timeout)}") from None
    channel.awaited.clear()
    return None if tag == Tag.STOP else request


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


def _silent(who: str, timeout: float) -> str:
    return (
        f"{who} was silent for {timeout:g} s: it is stopped, stuck or cut off; "
        f"{option('timeout')} sets how long to wait"
    )
