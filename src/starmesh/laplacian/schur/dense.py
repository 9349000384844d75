"""Elimination in one dense matrix, for graphs so small that an ordering would cost more."""

import numpy as np

from starmesh.graphs.csr import Rows
from starmesh.graphs.graph import Graph
from starmesh.laplacian.spread import lifting_scale
from starmesh.support.arrays import Vertices
from starmesh.support.jit import kernel

LARGEST_DENSE = 200  # vertices; about where ordering starts to pay (benchmarks/kernels/small.py)


def dense_schur(graph: Graph, terminals: Vertices) -> Graph | None:
    """The Schur complement on distinct terminals, or None if a weight of it overflows."""
    rows, finite = _eliminate(graph.rows, terminals, lifting_scale(graph))
    return Graph(*rows) if finite else None


@kernel
def _eliminate(rows: Rows, terminals: Vertices, scale: float) -> tuple[Rows, bool]:
    """Star-mesh transforms on the upper triangle of the weights, with the terminals placed last."""
    indptr, indices, weights = rows
    n, count = len(indptr) - 1, len(terminals)
    place, free = np.zeros(n, np.int64), n - count
    for i in range(count):
        place[terminals[i]] = free + i + 1
    placed = 0
    for v in range(n):
        if place[v] == 0:
            place[v] = placed = placed + 1
        place[v] -= 1
    matrix = np.zeros((n, n))
    for v in range(n):
        for e in range(indptr[v], indptr[v + 1]):
            matrix[place[v], place[indices[e]]] = weights[e] * scale
    for k in range(free):
        star, total = matrix[k, k + 1 :], 0.0
        for j in range(len(star)):
            total += star[j]
        inverse = 1 / np.sqrt(total) if total > 0 else 0.0
        for j in range(len(star)):
            star[j] *= inverse
        for i in range(len(star)):
            factor = star[i]
            if factor > 0:
                target, later = matrix[k + 1 + i, k + 2 + i :], star[i + 1 :]
                for j in range(len(later)):
                    target[j] += factor * later[j]
    starts, end, finite = np.zeros(count + 1, np.int64), 0, True
    neighbours, values = np.empty(count * count, np.int32), np.empty(count * count)
    for i in range(count):
        for j in range(count):
            neighbours[end], values[end] = j, matrix[free + min(i, j), free + max(i, j)] / scale
            finite &= values[end] < np.inf
            end += values[end] > 0
        starts[i + 1] = end
    return (starts, neighbours[:end], values[:end]), finite
