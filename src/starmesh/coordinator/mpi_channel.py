"""Messages of any size between MPI ranks, with no wait that can last for ever."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

from mpi4py import MPI

CHUNK_BYTES = 2**26  # MPI counts in 32 bits, and each chunk shows that its sender is alive
LONGEST_SLEEP = 0.002  # seconds between polls; MPI's own waits spin, which starves other ranks
LONGEST_POLL = 1.0  # seconds; a longer one means that this rank was itself suspended
LONGEST_BEAT_INTERVAL = 10.0  # seconds


class Tag(IntEnum):
    MESSAGE = 0
    STOP = 1
    BAD_INPUT = 2
    TOO_LARGE = 3
    BAD_MESSAGE = 4
    CRASH = 5
    CHUNK = 6  # more follows, and the last chunk has the message's own tag
    HEARTBEAT = 7


class SilenceError(Exception):
    """A rank that was waited for has sent nothing for the whole timeout."""

    def __init__(self, rank: int) -> None:
        super().__init__(rank)
        self.rank = rank


class Channel:
    """One rank's end of a communicator.

    Attributes:
        awaited: The ranks that owe a message, each with the time at which it was last heard.
    """

    def __init__(self, world: Any, timeout: float) -> None:
        self.world, self.timeout = world, timeout
        self.awaited: dict[int, float] = {}
        self._clock = 0.0  # seconds spent waiting
        self._sends: list[Any] = []
        self._chunks: dict[int, list[bytearray]] = {}

    def send(self, rank: int, tag: int, payload: bytes = b"") -> None:
        """Start to send. The message moves on while this rank waits to receive."""
        view = memoryview(payload)
        for start in range(0, len(view) or 1, CHUNK_BYTES):
            end = start + CHUNK_BYTES
            label = tag if end >= len(view) else Tag.CHUNK
            self._sends.append(self.world.Isend(view[start:end], rank, label))

    def expect(self, ranks: Iterable[int]) -> None:
        """From now on these ranks owe a message."""
        self.awaited.update(dict.fromkeys(ranks, self._clock))

    def receive(self) -> tuple[int, int, bytes]:
        """The sender, tag and bytes of the next whole message. It may raise SilenceError."""
        status = MPI.Status()
        while True:
            self._wait(lambda: self.world.Iprobe(status=status), self.awaited)
            rank, tag = status.source, status.tag
            chunk = bytearray(status.Get_count(MPI.BYTE))
            self._wait(self.world.Irecv(chunk, rank, tag).Test, {rank: self._clock}, spin=1.0)
            if rank in self.awaited:
                self.awaited[rank] = self._clock
            if tag != Tag.HEARTBEAT:
                self._chunks.setdefault(rank, []).append(chunk)
                if tag != Tag.CHUNK:
                    return rank, tag, b"".join(self._chunks.pop(rank))

    def flush(self) -> None:
        """Wait until every message has left. Their receivers must be known to be receiving."""
        self._wait(lambda: not self._sends, {})

    def _wait(self, ready: Callable[[], bool], heard: dict[int, float], spin: float = 0.0) -> None:
        """Poll, with sleeps that grow with the time waited, after `spin` seconds without any."""
        started = polled = time.monotonic()
        while not ready():
            if self._sends and MPI.Request.Testall(self._sends):
                self._sends.clear()
            if heard and self._clock - min(heard.values()) > self.timeout:
                raise SilenceError(min(heard, key=heard.__getitem__))
            if polled - started > spin:
                time.sleep(min(LONGEST_SLEEP, (polled - started) / 8))
            now = time.monotonic()
            self._clock, polled = self._clock + min(now - polled, LONGEST_POLL), now

    @contextmanager
    def heartbeats(self, ranks: Iterable[int], is_due: Callable[[float], bool]) -> Iterator[None]:
        """In the block, a thread sends these ranks an empty message at intervals.

        Args:
            ranks: The receivers.
            is_due: Whether to send, given the cores that the other threads used in the interval.
        """
        interval = min(self.timeout / 10, LONGEST_BEAT_INTERVAL)
        beats = dict.fromkeys(ranks, MPI.REQUEST_NULL)
        ended = threading.Event()

        def beat() -> None:
            used = time.process_time() - time.thread_time()
            while not ended.wait(interval):
                before, used = used, time.process_time() - time.thread_time()
                if is_due((used - before) / interval):
                    for rank, last in beats.items():
                        if last.Test():
                            beats[rank] = self.world.Isend(b"", rank, Tag.HEARTBEAT)

        thread = threading.Thread(target=beat, name="starmesh-heartbeat", daemon=True)
        if self.timeout == math.inf:
            ended.set()
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
            self._sends += beats.values()
