"""What a node remembers.

A protocol declares its memory as `State` classes, and every node gets its own zeroed copy of each.
The classes here are the ones that uncompiled steps use; `native.rows` compiles the same interface.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

Item = TypeVar("Item")


class Queue:
    """A growable sequence of 64-bit integers that is cheap to pop at the front."""

    def __init__(self, items: Iterable[int] = ()) -> None:
        self._items = deque(items)

    def push(self, item: int) -> None:
        self._items.append(int(item))

    def pop(self) -> int:
        """Remove and return the oldest item."""
        return self._items.popleft()

    def reset(self, length: int) -> None:
        """Replace the contents with `length` zeros."""
        self._items = deque([0] * length)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[int]:
        """For the root's program only: compiled steps index instead."""
        return iter(self._items)

    def __getitem__(self, index: int) -> int:
        return self._items[self._checked(index)]

    def __setitem__(self, index: int, item: int) -> None:
        self._items[self._checked(index)] = int(item)

    def _checked(self, index: int) -> int:
        if not 0 <= index < len(self):
            raise IndexError("queue index out of range")
        return index


class PerPort(list[Item]):
    """One `int` or `Queue` for each of a node's ports."""


class State:
    """A node's memory. Fields are `int`, `bool`, `Queue`, or a `PerPort` of int or Queue."""

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)


class Field(NamedTuple):
    name: str
    holds: type
    per_port: bool


def _fields_of(kind: type[State]) -> tuple[Field, ...]:
    fields = []
    for name, hint in get_type_hints(kind).items():
        per_port = get_origin(hint) is PerPort
        holds = get_args(hint)[0] if per_port else hint
        if holds not in ((int, Queue) if per_port else (int, bool, Queue)):
            raise TypeError(f"{kind.__name__}.{name} must be an int, bool, Queue or PerPort")
        fields.append(Field(name, holds, per_port))
    return tuple(fields)


fields_of: Callable[[type[State]], tuple[Field, ...]] = cache(_fields_of)
