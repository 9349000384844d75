"""Long work announces itself here. The command line listens; a library call stays silent."""

import logging

logger = logging.getLogger("starmesh.progress")


def report(activity: str, done: float | None = None) -> None:
    """Say what is being done and, where known, the fraction that is finished."""
    logger.info(activity, extra={"done": done})
