"""Sets of vertices, coded in about their entropy whether they are scattered or come in runs."""

import numpy as np

from starmesh.coordinator.coding import models
from starmesh.coordinator.coding.stream import Stream
from starmesh.graphs.graph import MAX_VERTICES
from starmesh.support.arrays import Vertices

BYTES_PER_MEMBER = 48  # more than the worst that the model can do


def encode_set(members: Vertices, limit: int = MAX_VERTICES) -> bytes:
    """Code rising, distinct numbers from 0 to limit - 1, in time linear in their count."""
    stream = Stream.writer(len(members), BYTES_PER_MEMBER)
    code_members(stream, members, limit)
    return stream.finish(len(members))


def decode_set(data: bytes, limit: int = MAX_VERTICES) -> Vertices:
    """The set that `encode_set` was given with this limit. Other bytes may raise MessageError."""
    return code_members(Stream.reader(data), np.empty(0, np.int32), limit)


def code_members(stream: Stream, members: Vertices, limit: int) -> Vertices:
    """Write a set to a stream, or read one from it."""
    (count,) = stream.numbers((len(members), limit))
    stream.require(count)
    members = np.zeros(count, np.int32) if stream.reading else members.astype(np.int32)
    models.code_set(stream.coder, stream.data, limit, members)
    stream.require()
    return members
