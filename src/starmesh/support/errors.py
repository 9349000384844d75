"""The errors that starmesh raises on purpose. Each message is one line that names the cause."""


class StarmeshError(Exception):
    """Base class. The command line prints these without a traceback."""


class InputError(StarmeshError, ValueError):
    """A file, graph or argument cannot be used as it is."""


class TooLargeError(StarmeshError, MemoryError):
    """A job was refused because it cannot fit in memory."""


class MessageError(StarmeshError, ValueError):
    """A message between a site and the coordinator is malformed."""
