"""A site's side of the network: its state, and the tasks that the coordinator may ask of it."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from starmesh.coordinator import blackboard, wire
from starmesh.graphs.graph import Edges, Graph
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.errors import MessageError

Task = TypeVar("Task", bound=Callable[..., Any])
Value = TypeVar("Value")

# A site with a smaller part of the vertices than this keeps no row for the others.
VERTICES_PER_OWN_VERTEX = 16
FEW_VERTICES = 1024

_TASKS: dict[int, Callable[..., Any]] = {}


class Currents(NamedTuple):
    """Row i of the (rows, k) `values` enters at vertices[i]. Several columns have `names`."""

    vertices: Vertices
    values: Floats
    names: tuple[str, ...] = ()


class Site:
    """All that a task may see: one site's edges, its coins and what it has remembered.

    A task gets its site as its first argument; see `site_task`. A site's memory follows its own
    edges, however many vertices the network has.

    Args:
        index: The site's number, from 0.
        graph: Its edges, on the vertices of the whole network.
        seed: The seed of the run, which all sites have in common.

    Attributes:
        index: The site's number, from 0.
        n: The number of vertices in the whole network.
        vertices: Those at which the site has an edge, in rising order.
        memory: Whatever tasks store. It lasts from one request to the next.
        currents: Those that enter at the site's vertices, if it has been given any.
        posts: In the blackboard model, what all sites posted in the latest round.

    Example:
        >>> site = Site(0, Graph.from_edges(5, Edges.of([1, 1], [3, 4], [2.0, 0.5])))
        >>> site.vertices.tolist(), site.edges().weights.tolist(), site.own_graph().n
        ([1, 3, 4], [2.0, 0.5], 3)
    """

    def __init__(self, index: int, graph: Graph, seed: int = 0) -> None:
        self.index, self.seed = index, seed
        self.memory: dict[str, Any] = {}
        self.posts: blackboard.Posts[Any] = blackboard.Posts(())
        self.currents: Currents | None = None
        self.hold(graph.n, graph)

    def hold(self, n: int, edges: Graph | Edges) -> None:
        """Take these as the site's edges, on the vertices 0..n-1. A list has each edge once."""
        self.n = n
        if isinstance(edges, Graph):
            self.vertices = edges.touched()
        else:
            self.vertices = np.union1d(edges.sources, edges.targets)
        self._is_compact = n > VERTICES_PER_OWN_VERTEX * len(self.vertices) + FEW_VERTICES
        if isinstance(edges, Graph):
            self._graph = edges.induced(self.vertices) if self._is_compact else edges
        elif self._is_compact:
            sources, targets = np.searchsorted(self.vertices, [edges.sources, edges.targets])
            own = Edges.of(sources, targets, edges.weights)
            self._graph = Graph.from_edges(len(self.vertices), own, "simple")
        else:
            self._graph = Graph.from_edges(n, edges, "simple")

    def renumber(self, n: int, names: Vertices) -> None:
        """Call vertex v names[v], of n. Vertices that get the same name become one."""
        edges = self.edges().renumbered(names)
        merges = len(np.unique(names[self.vertices])) < len(self.vertices)
        self.hold(n, Graph.from_edges(n, edges, "signed") if merges else edges)
        if self.currents:
            self.currents = self.currents._replace(vertices=names[self.currents.vertices])

    @property
    def graph(self) -> Graph:
        """The site's edges on all n vertices. A site with few of them builds this on each use."""
        if not self._is_compact:
            return self._graph
        indptr = np.repeat(self._graph.indptr, np.diff(self.vertices, prepend=-1, append=self.n))
        return Graph(indptr, self.vertices[self._graph.indices], self._graph.weights)

    def own_graph(self) -> Graph:
        """The site's edges on its own vertices alone: vertex i is `vertices[i]`."""
        return self._graph if self._is_compact else self._graph.induced(self.vertices)

    def edges(self) -> Edges:
        """The site's edges, each once, lower end first and sorted."""
        edges = self._graph.edges()
        return edges.renumbered(self.vertices) if self._is_compact else edges

    def rng(self, purpose: str) -> np.random.Generator:
        """A random stream that depends only on the seed, the site and the purpose.

        Args:
            purpose: Any name. Each call with the same name starts the same stream again.
        """
        return np.random.default_rng([self.seed, self.index, zlib.crc32(purpose.encode())])

    def remembered(self, name: str, inputs: object, compute: Callable[[], Value]) -> Value:
        """The result of `compute`, which runs again only when its inputs have changed.

        Args:
            name: The key in `memory` under which the result is kept.
            inputs: All that the result depends on besides the site's edges, compared by `!=`.
            compute: Makes the result.
        """
        if name not in self.memory or self.memory[name][0] != inputs:
            self.memory.pop(name, None)
            self.memory[name] = inputs, compute()
        value: Value = self.memory[name][1]
        return value

    def serve(self, request: bytes) -> bytes:
        """Run the task that a request names, and encode what it returns, or take in posts."""
        if request.startswith(blackboard.DELIVERY):
            self.posts = blackboard.read(request)
            return wire.encode((None,))
        match wire.decode(request):
            case (int(code), *arguments) if code in _TASKS:
                return wire.encode((_TASKS[code](self, *arguments),))
        raise MessageError("request names no known task")


def task_code(task: Callable[..., Any]) -> int:
    """The 20 bits that name a task on the wire."""
    return zlib.crc32(f"{task.__module__}.{task.__qualname__}".encode()) % 2**20


def site_task(task: Task) -> Task:
    """Let the coordinator ask for `task(site, *arguments)`. Sites run nothing else.

    A request names the task by a hash of its module and name, and no code travels. So under MPI
    every rank must import the module before the first request.

    Args:
        task: A function at the top level of a module. Its arguments after the site, and its
            result, must be values that the wire format carries: None, bool, int, float, str,
            `Edges`, flat NumPy arrays, and tuples of these.

    Returns:
        The same function, to pass to `Sites.ask` or `Sites.post`.

    Raises:
        ValueError: Another task has the same hash.

    Example:
        >>> from starmesh.coordinator.sites import Sites
        >>> @site_task
        ... def count_above(site: Site, weight: float) -> int:
        ...     return int((site.edges().weights > weight).sum())
        >>> path = Graph.from_edges(3, Edges.of([0, 1], [1, 2], [5.0, 1.0]))
        >>> Sites.local([path]).ask(count_above, 2.0)
        [1]
    """
    rival = _TASKS.get(task_code(task), task)
    if (rival.__module__, rival.__qualname__) != (task.__module__, task.__qualname__):
        raise ValueError(f"{task.__qualname__} and {rival.__qualname__} share a code: rename one")
    _TASKS[task_code(task)] = task
    return task


@site_task
def send_edges(site: Site) -> Edges:
    """The task that sends every edge, at full precision."""
    return site.edges()
