"""Shortest paths in a graph that is held in one place."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra

from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.subgraphs import counts_hops, edges_of, merge
from starmesh.support.arrays import Floats, Integers, Mask, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import kernel
from starmesh.support.memory import require_memory
from starmesh.support.threads import parallel_map

WORK_FOR_THREADS = 10**6  # vertices and edges visited per task: balance against overhead
CELL_BYTES = 32  # a table entry, and those that its users keep beside it


@dataclass(frozen=True, eq=False)
class Trees:
    """Shortest-path trees, one row per root. Roots and unreached vertices have negative parents."""

    graph: Graph
    distances: Floats
    parents: Vertices

    def paths(self, ends: Mask) -> Edges:
        """The edges from each root to the vertices marked in its row, each edge once."""
        parts = []
        for parent, row in zip(self.parents, ends, strict=True):
            children = on_paths(parent, np.flatnonzero(row).astype(np.int32))
            parts.append(edges_of(self.graph, children, parent[children]))
        return merge(self.graph.n, parts).edges()


def shortest_trees(graph: Graph, roots: Vertices) -> Trees:
    """Breadth-first search if all lengths are 1, and otherwise Dijkstra's algorithm.

    Args:
        graph: The graph, whose weights are lengths.
        roots: r vertices.

    Returns:
        (r, n) distances, infinite where there is no path, and (r, n) parents.

    Raises:
        TooLargeError: The tables would not fit in memory.
        InputError: A path's length could overflow.
    """
    require_memory(CELL_BYTES * len(roots) * graph.n, "the table of distances", "free some memory")
    if not counts_hops(graph):
        require_summable(graph, graph.n)
        return Trees(graph, *dijkstra(graph.adjacency(), indices=roots, return_predecessors=True))
    distances = np.full((len(roots), graph.n), np.inf)
    parents = np.full((len(roots), graph.n), -1, np.int32)

    def search(rows: slice) -> None:
        _breadth_first(graph.indptr, graph.indices, roots[rows], distances[rows], parents[rows])

    step = 1 + WORK_FOR_THREADS // (1 + graph.n + graph.m)
    parallel_map(search, (slice(first, first + step) for first in range(0, len(roots), step)))
    return Trees(graph, distances, parents)


def require_summable(graph: Graph, n: int) -> None:
    """Refuse lengths whose sum along a path of n vertices could overflow."""
    if graph.weights.max(initial=0) > np.finfo(float).max / n:
        raise InputError("lengths are so large that a path could overflow; rescale them")


@kernel
def on_paths(parent: Vertices, ends: Vertices) -> Vertices:
    """The vertices whose parent edges make up the tree's paths to `ends`."""
    taken = np.zeros(len(parent), np.bool_)
    children = np.empty(len(parent), np.int32)
    count = 0
    for v in ends:
        while parent[v] >= 0 and not taken[v]:
            taken[v], children[count] = True, v
            count += 1
            v = parent[v]
    return children[:count].copy()


@kernel
def _breadth_first(
    indptr: Integers, indices: Vertices, roots: Vertices, distances: Floats, parents: Vertices
) -> None:
    """Fill the (roots, n) tables, which start at infinity and -1."""
    n = len(indptr) - 1
    queue = np.empty(n, np.int32)
    for row in range(len(roots)):
        distance, parent = distances[row], parents[row]
        seen = np.zeros(n, np.bool_)
        queue[0], distance[roots[row]], seen[roots[row]] = roots[row], 0.0, True
        head, tail = 0, 1
        while head < tail < n:
            u = queue[head]
            head += 1
            for v in indices[indptr[u] : indptr[u + 1]]:
                if not seen[v]:
                    seen[v], distance[v], parent[v], queue[tail] = True, distance[u] + 1, u, v
                    tail += 1
