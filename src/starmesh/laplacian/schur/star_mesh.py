"""Star-mesh transforms on vertices of low degree, one at a time.

Road and power networks mostly vanish this way, sooner than an order for them could be found.

`table` is (n, 4), with the columns START, LENGTH, CAPACITY and STATE. Vertex v's neighbours and
weights lie unsorted in `ends` and `values`, from table[v, START]. `top` is their first unused slot.

With negative weights this is threshold pivoting. A vertex stays if its weights nearly cancel in its
pivot, or if one of them nearly cancelled in an update, which `lost` then records.
"""

from typing import NamedTuple

import numpy as np

from starmesh.graphs.csr import Rows
from starmesh.graphs.graph import Graph
from starmesh.laplacian.spread import lifting_scale
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import borrowing_kernel, kernel, wide

WIDEST_NEIGHBOUR = 48  # a transform reads its neighbours' rows, so it keeps away from hubs
DEGREES = (2, 3, 4, 5, 7, 10)  # each sweep takes the vertices of up to this degree
RESERVE = 4 * WIDEST_NEIGHBOUR * DEGREES[-1]  # the most that one transform moves
LEAST_PIVOT = 0.1  # of the sum of a star's absolute weights, which bounds their growth
CANCELLED = 0.01  # a weight that an update shrinks by more has lost digits
START, LENGTH, CAPACITY, STATE = range(4)
FREE, QUEUED, KEPT, GONE = range(4)


class Stars(NamedTuple):
    """The eliminated vertices' rows, which are the first rows of a Cholesky factor."""

    order: Vertices  # the eliminated vertices, first to last
    table: Integers
    ends: Vertices
    values: Floats  # w / sqrt|d|, where the pivot d is the sum of the row's weights w
    scale: float  # what those weights were multiplied by


class Peeling(NamedTuple):
    """What `peel` leaves, and how it got there."""

    graph: Graph
    survivors: Vertices  # each of its vertices in the original, terminals first
    stars: Stars
    lost: Floats  # for each survivor, the largest of its weights that was cancelled, or 0


def peeled(graph: Graph, terminals: Vertices) -> tuple[Graph, Vertices]:
    """A graph with the same Schur complement, by `peel`, and the terminals' numbers in it."""
    if done := peel(graph, terminals):
        return done.graph, np.arange(len(terminals), dtype=np.int32)
    return graph, terminals


def peel(graph: Graph, terminals: Vertices) -> Peeling | None:
    """Eliminate vertices of low degree, if the graph has many.

    Args:
        graph: The graph, whose weights are conductances.
        terminals: The distinct vertices that stay.

    Returns:
        A graph with the same Schur complement, or None if there are few or a weight overflows.
    """
    thin = graph.m <= 4 * graph.n and 4 * np.count_nonzero(graph.degrees() <= 3) >= graph.n
    if not thin:
        return None
    capacity = 4 * len(graph.indices) + 4 * graph.n + RESERVE
    table = np.empty((graph.n, 4), np.int64)
    pool = np.empty(capacity, np.int32), np.empty(capacity)
    scale, lost = lifting_scale(graph) if graph.is_plain else 1.0, np.zeros(graph.n)
    order = _peel(graph.rows, scale, terminals, table, *pool, lost)
    rows, survivors, finite = _survivors(terminals, table, *pool, 1 / scale)
    stars = Stars(order, table, *pool, scale)
    return Peeling(Graph(*rows), survivors, stars, lost[survivors]) if finite else None


@kernel
def _peel(
    rows: Rows,
    scale: float,
    terminals: Vertices,
    table: Integers,
    ends: Vertices,
    values: Floats,
    lost: Floats,
) -> Vertices:
    """The vertices that go, in order. A row that outgrows its capacity moves to the pool's top."""
    indptr, indices, weights = rows
    n = len(table)
    top = 0
    for v in range(n):
        length = indptr[v + 1] - indptr[v]
        table[v, START], table[v, LENGTH] = top, length
        table[v, CAPACITY], table[v, STATE] = length, FREE
        for e in range(indptr[v], indptr[v + 1]):
            ends[top], values[top] = indices[e], weights[e] * scale
            top += 1
    for terminal in terminals:
        table[terminal, STATE] = KEPT
    stack, order, gone = np.empty(n, np.int32), np.empty(n, np.int32), 0
    for most in DEGREES:
        for first in range(n):
            stack[0], height = first, int(table[first, STATE] == FREE)
            while height:
                height -= 1
                v = wide(stack[height])
                table[v, STATE] = FREE
                if table[v, LENGTH] > most or top + RESERVE > len(ends):
                    continue
                star = ends[table[v, START] : table[v, START] + table[v, LENGTH]]
                widest, pivot, size = 0, 0.0, 0.0
                for i, u in enumerate(star):
                    widest, weight = max(widest, table[u, LENGTH]), values[table[v, START] + i]
                    pivot, size = pivot + weight, size + abs(weight)
                if widest > WIDEST_NEIGHBOUR or abs(pivot) < LEAST_PIVOT * size or lost[v]:
                    continue
                top, order[gone] = _transform(table, ends, values, lost, v, pivot, top), v
                gone += 1
                for u in star:
                    if table[u, STATE] == FREE and table[u, LENGTH] < most and u < first:
                        table[u, STATE], stack[height] = QUEUED, u
                        height += 1
    return order[:gone]


@borrowing_kernel
def _transform(
    table: Integers, ends: Vertices, values: Floats, lost: Floats, v: int, pivot: float, top: int
) -> int:
    """Replace v's star by a clique, and return the new `top`."""
    first, last = np.uint64(table[v, START]), np.uint64(table[v, START] + table[v, LENGTH])
    table[v, STATE], sign = GONE, np.copysign(1.0, pivot)
    inverse = 1 / np.sqrt(abs(pivot)) if pivot else 0.0
    for i in range(first, last):
        values[i] *= inverse
    for i in range(first, last):
        u = ends[i]
        start, needed = table[u, START], table[u, LENGTH] + table[v, LENGTH] - 2
        if needed > table[u, CAPACITY]:
            for k in range(table[u, LENGTH]):
                ends[top + k], values[top + k] = ends[start + k], values[start + k]
            start = table[u, START] = top
            table[u, CAPACITY] = 2 * needed
            top += 2 * needed
        end = start + table[u, LENGTH] - 1
        k = start
        while ends[np.uint64(k)] != v:
            k += 1
        ends[k], values[k] = ends[end], values[end]
        for j in range(first, last):
            if j != i:
                ends[end], values[end] = ends[j], 0.0  # a sentinel, which may become the edge
                k = start
                while ends[np.uint64(k)] != ends[j]:
                    k += 1
                before = abs(values[k])
                values[k] += sign * values[i] * values[j]
                if abs(values[k]) < CANCELLED * before:
                    lost[u] = max(lost[u], before)
                end += k == end
        table[u, LENGTH] = end - start
    return top


@kernel
def _survivors(
    terminals: Vertices, table: Integers, ends: Vertices, values: Floats, unscale: float
) -> tuple[Rows, Vertices, bool]:
    """The graph that is left, its vertices, and whether all its weights are floats."""
    order, name = np.empty(len(table), np.int32), np.empty(len(table), np.int32)
    count = len(terminals)
    for i in range(count):
        order[i] = terminals[i]
    for v in range(len(table)):
        if table[v, STATE] == FREE:
            order[count] = v
            count += 1
    cursor = np.zeros(count + 2, np.int64)
    for i in range(count):
        name[order[i]], cursor[i + 2] = i, cursor[i + 1]
        for e in range(table[order[i], START], table[order[i], START] + table[order[i], LENGTH]):
            cursor[i + 2] += values[e] * unscale != 0
    indices, weights, finite = np.empty(cursor[-1], np.int32), np.empty(cursor[-1]), True
    for i in range(count):
        for e in range(table[order[i], START], table[order[i], START] + table[order[i], LENGTH]):
            if values[e] * unscale != 0:
                place = cursor[name[ends[e]] + 1]
                indices[place], weights[place] = i, values[e] * unscale
                cursor[name[ends[e]] + 1] += 1
                finite &= abs(weights[place]) < np.inf
    return (cursor[: count + 1], indices, weights), order[:count], finite
