"""Phrases for messages about graphs and files."""

from collections.abc import Iterable


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """As in "1 edge" and "2,500 edges"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def quoted(names: Iterable[str]) -> str:
    """Names in quotes, each cut short enough for a one-line message."""
    return ", ".join(repr(name if len(name) <= 60 else name[:57] + "...") for name in names)
