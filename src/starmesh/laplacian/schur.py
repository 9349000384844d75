"""The exact Schur complement, also known as Kron reduction."""

import numpy as np
from numpy.typing import ArrayLike

from starmesh.graphs.graph import Graph
from starmesh.laplacian.elimination import Elimination, eliminate
from starmesh.laplacian.ordering import Ordering, best_ordering
from starmesh.laplacian.plan import Fronts, make_plan
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import kernel
from starmesh.support.memory import require_memory

BYTES_AN_ENTRY = 12
TILE = 32
_FEWER_TERMINALS = "choose fewer terminals, or sparsify the graph and keep all its vertices"
_PAIRS_INSTEAD = "it fills in too much; ask for the resistances of the pairs that you need instead"


def schur_complement(graph: Graph, terminals: ArrayLike) -> Graph:
    """The graph on the terminals that behaves as the whole does; its vertex i is terminals[i].

    No step subtracts, so each weight has a small relative error however far apart the input's
    weights lie. Components without a terminal are dropped, and isolated terminals stay.
    """
    kept = checked_terminals(graph.n, terminals)
    dense = f"a dense result on {len(kept):,} terminals"
    require_memory(_least_entries(graph, kept) * (8 + BYTES_AN_ENTRY), dense, _FEWER_TERMINALS)
    return schur_by_ordering(graph, best_ordering(graph, kept))


def schur_by_ordering(graph: Graph, ordering: Ordering) -> Graph:
    """The Schur complement on the vertices that an ordering leaves."""
    kept = ordering.order[ordering.first[-1] :]
    require_memory(ordering.least_bytes, "eliminating this graph", _PAIRS_INSTEAD)
    plan = make_plan(graph, ordering)
    roots = np.flatnonzero(ordering.parent == len(ordering.parent)).astype(np.int32)
    entries = int(graph.degrees()[kept].sum() + (ordering.rim[roots] ** 2).sum())
    entries = min(entries, len(kept) ** 2)
    require_memory(plan.bytes + entries * BYTES_AN_ENTRY, "eliminating this graph", _PAIRS_INSTEAD)
    return _remaining_graph(graph, eliminate(graph, plan), roots, entries)


def checked_terminals(n: int, terminals: ArrayLike) -> Vertices:
    kept = checked_vertices(n, terminals)
    if np.bincount(kept).max(initial=0) > 1:
        raise InputError("terminals must be distinct")
    return kept


def checked_vertices(n: int, vertices: ArrayLike) -> Vertices:
    """The vertices as kernels take them, once each is known to be in the graph."""
    array = np.asarray(vertices)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError("vertices must be a flat list of integers")
    outside = array[(array < 0) | (array >= n)]
    if len(outside):
        raise InputError(f"vertex {outside[0]} is not in the graph, which has {n} vertices")
    return array.astype(np.int32)


def _least_entries(graph: Graph, terminals: Vertices) -> int:
    """The terminals around one interior component become a clique: a bound that needs no order."""
    if len(terminals) < 10_000 or len(terminals) == graph.n:
        return 0
    interior = np.setdiff1d(np.arange(graph.n, dtype=np.int32), terminals, assume_unique=True)
    component = graph.induced(interior).components()[1]
    largest = np.zeros(graph.n)
    largest[interior[component == np.bincount(component).argmax()]] = 1
    return int(np.count_nonzero((graph.adjacency() @ largest)[terminals])) ** 2


def _remaining_graph(graph: Graph, done: Elimination, roots: Vertices, entries: int) -> Graph:
    indptr = np.zeros(len(done.plan.fronts.order) - len(done.pivots) + 1, np.int64)
    indices, weights = np.empty(entries, np.int32), np.empty(entries)
    result = indptr, indices, weights
    if not _gather(done.plan.fronts, roots, graph.rows, done.arena, 1 / done.scale, result):
        raise InputError(
            "a weight of the result is beyond the largest float; scale the weights down"
        )
    return Graph(indptr, indices[: indptr[-1]], weights[: indptr[-1]])


@kernel
def _gather(
    fronts: Fronts,
    roots: Vertices,
    rows: tuple[Integers, Vertices, Floats],
    arena: Floats,
    unscale: float,
    result: tuple[Integers, Vertices, Floats],
) -> bool:
    """Add the roots' blocks to the edges between terminals, row by row. False on overflow."""
    indptr, indices, weights = rows
    starts, neighbours, values = result
    free, count = fronts.first[-1], len(starts) - 1
    # Chain each terminal's appearances in the roots' rims, and make those blocks symmetric.
    appearances = 0
    for f in roots:
        appearances += fronts.rim_start[f + 1] - fronts.rim_start[f]
    latest = np.zeros(count, np.int64)
    links = np.empty((appearances + 1, 3), np.int64)
    link = 0
    for f in roots:
        members = fronts.members[fronts.rim_start[f] : fronts.rim_start[f + 1]]
        size, block = len(members), arena[fronts.block_start[f] :]
        for i in range(size):
            link += 1
            links[link, 0], links[link, 1], links[link, 2] = latest[members[i] - free], f, i
            latest[members[i] - free] = link
        for top in range(0, size, TILE):
            for j in range(top, size):
                for i in range(top, min(top + TILE, j)):
                    block[np.uint64(j * size + i)] = block[np.uint64(i * size + j)]

    sums, found = np.zeros(count), np.empty(count + 1, np.int32)
    end, finite = 0, True
    for t in range(count):
        distinct, link = 0, latest[t]
        while link > 0:
            f, i = links[link, 1], links[link, 2]
            members = fronts.members[fronts.rim_start[f] : fronts.rim_start[f + 1]]
            row = arena[fronts.block_start[f] + i * len(members) :]
            row[i] = 0.0
            for j in range(len(members)):
                other, weight = np.uint32(members[j] - free), row[j] * unscale
                found[distinct] = other
                distinct += (sums[other] == 0) & (weight > 0)
                sums[other] += weight
            link = links[link, 0]
        v = fronts.order[free + t]
        for e in range(indptr[v], indptr[v + 1]):
            if fronts.position[indices[e]] >= free:
                other = np.uint32(fronts.position[indices[e]] - free)
                found[distinct] = other
                distinct += sums[other] == 0
                sums[other] += weights[e]
        if 32 * distinct > count:
            distinct = 0
            for j in range(count):
                found[distinct] = j
                distinct += sums[j] > 0
        else:
            _shell_sort(found[:distinct])
        for j in found[:distinct]:
            neighbours[end], values[end] = j, sums[j]
            finite &= sums[j] < np.inf
            sums[j] = 0.0
            end += 1
        starts[t + 1] = end
    return finite


@kernel
def _shell_sort(values: Vertices) -> None:
    """Quick on the nearly sorted lists here, and compiled in a fraction of `np.sort`'s time."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 3 // 8)
        for i in range(gap, len(values)):
            value, j = values[i], i
            while j >= gap and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value
