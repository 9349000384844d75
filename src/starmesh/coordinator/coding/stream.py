"""Starting and finishing an arithmetic-coded stream."""

import numpy as np

from starmesh.coordinator.coding import models
from starmesh.support.errors import MessageError

ITEMS_PER_BYTE = 2048  # edges or vertices; a shorter stream is padded, so that none is a bomb


class Stream:
    """Bytes being read or written, and the state of the coder and its models."""

    def __init__(self, data: models.Bytes, reading: bool) -> None:
        self.data, self.coder, self.reading = data, models.new_coder(0, reading), reading

    @staticmethod
    def writer(items: int, bytes_per_item: int) -> "Stream":
        """A stream with room for that many bytes. Room that stays unused takes no memory."""
        return Stream(np.zeros(256 + items * bytes_per_item, np.uint8), reading=False)

    @staticmethod
    def reader(data: bytes) -> "Stream":
        stream = Stream(np.frombuffer(data, np.uint8).copy(), reading=True)
        stream.coder[models.VALUE] = int.from_bytes(data[:4].ljust(4, b"\0"))
        stream.coder[models.POSITION] = 4
        return stream

    def numbers(self, *pairs: tuple[int, int]) -> list[int]:
        """Code each (number, its largest possible value). A reader's numbers are ignored."""
        numbers, limits = np.array(pairs, np.int64).T.copy()
        models.code_header(self.coder, self.data, limits, numbers)
        return [int(number) for number in numbers]

    def add_vertices(self, count: int) -> None:
        """Give the models a slot for each of that many vertices."""
        self.coder = np.append(self.coder, np.zeros(2 * count, np.int64))

    def require(self, items: int = 0) -> None:
        """Refuse a stream that has proved malformed, or is too short for that many items."""
        if self.coder[models.FAULT] or items > ITEMS_PER_BYTE * (len(self.data) + 1):
            raise MessageError("message holds a damaged coded stream")

    def finish(self, items: int) -> bytes:
        """The fewest bytes that, followed by zeros, lie in the coder's interval."""
        low, size = int(self.coder[models.LOW]), int(self.coder[models.POSITION])
        if size > len(self.data):
            raise OverflowError("the coded stream outgrew its buffer")
        last = bytes([(low + (1 << 24) - 1) >> 24])
        data = (self.data[:size].tobytes() + last).rstrip(b"\0")
        return data.ljust(items // ITEMS_PER_BYTE, b"\0")
