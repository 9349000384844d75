"""A site's side of the network: its state, and the tasks that the coordinator may ask of it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from starmesh.coordinator import wire
from starmesh.graphs.graph import Graph
from starmesh.support.errors import MessageError

Task = TypeVar("Task", bound=Callable[..., Any])
Value = TypeVar("Value")

_TASKS: dict[int, Callable[..., Any]] = {}


@dataclass
class Site:
    """All that a task may see. `memory` lasts from one request to the next."""

    index: int
    graph: Graph
    seed: int = 0
    memory: dict[str, Any] = field(default_factory=dict)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream that depends only on the seed, the site and the purpose."""
        return np.random.default_rng([self.seed, self.index, zlib.crc32(purpose.encode())])

    def remembered(self, name: str, inputs: object, compute: Callable[[], Value]) -> Value:
        """The result of `compute`, which runs again only when its inputs have changed."""
        if name not in self.memory or self.memory[name][0] != inputs:
            self.memory.pop(name, None)
            self.memory[name] = inputs, compute()
        value: Value = self.memory[name][1]
        return value

    def serve(self, request: bytes) -> bytes:
        """Run the task that a request names, and encode what it returns."""
        match wire.decode(request):
            case (int(code), *arguments) if code in _TASKS:
                return wire.encode((_TASKS[code](self, *arguments),))
        raise MessageError("request names no known task")


def task_code(task: Callable[..., Any]) -> int:
    """The 20 bits that name a task on the wire."""
    return zlib.crc32(f"{task.__module__}.{task.__qualname__}".encode()) % 2**20


def site_task(task: Task) -> Task:
    """Let the coordinator ask for `task(site, *arguments)`. Sites run nothing else."""
    rival = _TASKS.get(task_code(task), task)
    if rival.__qualname__ != task.__qualname__:
        raise ValueError(f"{task.__qualname__} and {rival.__qualname__} share a code: rename one")
    _TASKS[task_code(task)] = task
    return task
