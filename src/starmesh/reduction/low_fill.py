"""Finding vertices whose elimination adds no more edges than it removes."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.support.arrays import Integers, Mask, Vertices
from starmesh.support.jit import kernel

WIDEST = 24  # neighbours; vertices with more are not followed


def peel(graph: Graph, kept: Mask) -> tuple[Mask, int]:
    """The vertices to eliminate, none of them kept, and at least how many edges that saves."""
    gone = np.zeros(graph.n, bool)
    table = np.empty((graph.n, WIDEST), np.int32)
    return gone, _peel(graph.indptr, graph.indices, kept, table, graph.degrees(), gone)


@kernel
def _peel(
    indptr: Integers, indices: Vertices, kept: Mask, table: Vertices, degree: Integers, gone: Mask
) -> int:
    """Mark in `gone` the vertices to eliminate from a graph's rows, and return the edges saved.

    `degree` holds each vertex's present number of neighbours, or an upper bound on it. Row v of
    the table lists them, for as long as they fit.
    """
    n = len(gone)
    mark, stamp = np.zeros(n, np.int64), 0
    waiting, is_waiting = np.empty(n, np.int32), np.zeros(n, np.bool_)
    missing = np.empty((2 * WIDEST, 2), np.int32)
    count = saved = 0
    for v in range(n - 1, -1, -1):
        if degree[v] <= WIDEST:
            for i in range(degree[v]):
                table[v, i] = indices[indptr[v] + i]
            waiting[count], is_waiting[v] = v, True
            count += 1
    while count > 0:
        count -= 1
        v = waiting[count]
        is_waiting[v] = False
        size, fill = degree[v], 0
        if kept[v] or size > WIDEST:
            continue
        for i in range(size):
            if fill > size:
                break
            a, stamp = table[v, i], stamp + 1
            if degree[a] <= WIDEST:
                for j in range(degree[a]):
                    mark[table[a, j]] = stamp
            for j in range(size):
                b = table[v, j]
                # Each pair is looked up once, from a followed end if it has one.
                if degree[a] <= WIDEST:
                    absent = (j > i or degree[b] > WIDEST) and mark[b] != stamp
                else:
                    absent = j > i and degree[b] > WIDEST
                if absent:
                    missing[fill, 0], missing[fill, 1] = a, b
                    fill += 1
        if fill > size:
            continue
        gone[v] = True
        saved += size - fill
        for i in range(size):
            a = table[v, i]
            if degree[a] <= WIDEST:
                degree[a] -= 1
                for j in range(degree[a]):
                    if table[a, j] == v:
                        table[a, j] = table[a, degree[a]]
                if not is_waiting[a]:
                    waiting[count], is_waiting[a] = a, True
                    count += 1
        for i in range(fill):
            for end in range(2):
                a = missing[i, end]
                if degree[a] < WIDEST:
                    table[a, degree[a]] = missing[i, 1 - end]
                degree[a] += 1
    return saved
