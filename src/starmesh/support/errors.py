"""The errors that starmesh raises on purpose. Each message is one line that names the cause."""

from collections.abc import Sequence

__all__ = ["InputError", "StarmeshError", "TooLargeError"]


class StarmeshError(Exception):
    """Base class. The command line prints these without a traceback."""


class InputError(StarmeshError, ValueError):
    """A file, graph or argument cannot be used as it is."""


class VertexError(InputError):
    """A fault at some vertices. Whoever knows their labels fills them in, with `named`.

    Args:
        template: The message, with {} for each vertex.
        vertices: Their numbers.
    """

    def __init__(self, template: str, *vertices: int) -> None:
        super().__init__(template, *vertices)
        self.template, self.vertices = template, vertices

    def __str__(self) -> str:
        return self.template.format(*self.vertices)

    def named(self, labels: Sequence[object]) -> InputError:
        """The same error, with vertex v called labels[v]."""
        return InputError(self.template.format(*(repr(labels[v]) for v in self.vertices)))


class TooLargeError(StarmeshError, MemoryError):
    """A job was refused because it cannot fit in memory."""


class MessageError(StarmeshError, ValueError):
    """A message between a site and the coordinator is malformed."""
