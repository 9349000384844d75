"""Joining each pair by the path that needs the fewest new edges and is still short enough."""

import heapq
from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.subgraphs import edges_of, merge
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import kernel

ROUNDING = 1 + 1e-12  # paths are summed from the far end here; the caller's check is strict


class _Arcs(NamedTuple):
    """CSR rows in which each vertex's owned arcs come first."""

    indptr: Integers  # (n + 1,)
    owned_end: Integers  # (n,) the slot after the row's last owned arc
    heads: Vertices  # (2m,)
    lengths: Floats  # (2m,)


def buy_frugal_paths(
    graph: Graph, owned: Graph, roots: Vertices, exact: Floats, allowed: Floats
) -> Graph:
    """Add a path per pair, longest pairs first, each with the fewest edges not yet owned.

    Args:
        graph: The edges to choose from.
        owned: A subgraph to start with.
        roots: r vertices.
        exact: (r, n) their true distances, which guide the search.
        allowed: (r, n) the longest that each path may be, infinite where none is wanted.

    Returns:
        `owned` and the paths. Rounding may leave one too long, so the caller checks.
    """
    rows, targets = np.nonzero(np.isfinite(allowed))
    order = np.argsort(-exact[rows, targets], kind="stable")
    rows, targets = rows[order], targets[order]

    # Each row starts with its owned arcs, and then goes from the best-connected neighbour down.
    tails = np.repeat(np.arange(graph.n, dtype=np.int32), graph.degrees())
    is_owned = np.isfinite(edges_of(owned, tails, graph.indices).weights)
    slots = np.lexsort((-graph.degrees()[graph.indices], ~is_owned, tails))
    heads, lengths = graph.indices[slots], graph.weights[slots]
    owned_end = graph.indptr[:-1] + owned.degrees()
    bounds = allowed[rows, targets] * ROUNDING
    _buy(_Arcs(graph.indptr, owned_end, heads, lengths), roots, exact, rows, targets, bounds)
    bought = np.arange(len(tails)) < owned_end[tails]
    return merge(graph.n, [Edges.of(tails, heads, lengths)[bought]])


@kernel
def _buy(
    arcs: _Arcs,
    roots: Vertices,
    distances: Floats,
    rows: Integers,
    targets: Integers,
    bounds: Floats,
) -> None:
    """Search from each target towards its root, in levels that each allow one more new edge.

    A label is a path: its last vertex, its length and the label before it. It is dropped if the
    vertex was already reached as quickly, or if the root is out of range from there.

    Pair i joins targets[i] to roots[rows[i]] within bounds[i]. `distances` is (roots, n), and
    `arcs` changes in place.
    """
    indptr, owned_end, heads, lengths = arcs
    shortest = np.full(len(owned_end), np.inf)
    for pair in range(len(rows)):
        root, to_root, bound = roots[rows[pair]], distances[rows[pair]], bounds[pair]
        labels = [(targets[pair], 0.0, -1)]
        heap = [(to_root[targets[pair]], 0)]
        shortest[targets[pair]] = 0.0
        level_start, arrival = 0, -1
        while heap and arrival < 0:
            while heap:
                label = -heapq.heappop(heap)[1]
                v, walked, _ = labels[label]
                if v == root:
                    arrival = label
                    break
                for slot in range(indptr[v], owned_end[v] if walked == shortest[v] else 0):
                    u, further = np.int64(heads[slot]), walked + lengths[slot]
                    if further < shortest[u] and further + to_root[u] <= bound:
                        shortest[u] = further
                        heapq.heappush(heap, (further + to_root[u], -len(labels)))
                        labels.append((u, further, label))
            level_end = len(labels)
            for label in range(level_start, level_end if arrival < 0 else 0):
                v, walked, _ = labels[label]
                for slot in range(owned_end[v], indptr[v + 1]):
                    u, further = np.int64(heads[slot]), walked + lengths[slot]
                    if further < shortest[u] and further + to_root[u] <= bound:
                        shortest[u] = further
                        heapq.heappush(heap, (further + to_root[u], -len(labels)))
                        labels.append((u, further, label))
                        if u == root:
                            arrival = len(labels) - 1
                if arrival >= 0:
                    break
            level_start = level_end
        while arrival > 0:
            v, _, arrival = labels[arrival]
            _own(arcs, v, labels[arrival][0])
            _own(arcs, labels[arrival][0], v)
        for v, _, _ in labels:
            shortest[v] = np.inf


@kernel
def _own(arcs: _Arcs, tail: int, head: int) -> None:
    """Move an arc into the owned part of its row."""
    indptr, owned_end, heads, lengths = arcs
    for slot in range(owned_end[tail], indptr[tail + 1]):
        if heads[slot] == head:
            front = owned_end[tail]
            heads[slot], heads[front] = heads[front], heads[slot]
            lengths[slot], lengths[front] = lengths[front], lengths[slot]
            owned_end[tail] += 1
            return
