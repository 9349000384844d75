"""A bound on a solve's error, from routing its residual through a spanning forest.

By Thomson's principle, rᵀL⁺r is the least energy of a flow that meets the demand r. So the energy
of the forest's flow bounds the squared error of x in L's norm, whatever the preconditioner missed.
"""

from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.krylov.lanes import LANES, Block, load, store, widened, zeros_like
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import borrowing_kernel, kernel

CLASSES = 1024  # of weights, each a factor of 4 wide, which cover all floats


class Forest(NamedTuple):
    """A spanning forest that is nearly the heaviest, and breadth-first among similar weights."""

    order: Vertices  # parents before children
    parent: Vertices  # by place in the order; a root is its own
    resistance: Floats  # of the edge to the parent, by place in the order; 0 at a root
    roots: Vertices  # by vertex: the lowest vertex of its component

    @staticmethod
    def of(graph: Graph) -> "Forest":
        weights = np.ascontiguousarray(graph.weights)
        return Forest(*_grow(graph.indptr, graph.indices, weights, weights.view(np.int64)))

    def bound(self, residual: Block, scratch: Block) -> Floats:
        """Per lane, an upper bound on √(rᵀL⁺r).

        Each root's entry of `residual` is set so that its component sums to 0. `scratch` is a
        block of zeros, and is left so.
        """
        energies = np.empty((1, LANES))
        _route(self.order, self.parent, self.resistance, residual, scratch, energies)
        return np.sqrt(energies[0])


@kernel
def _grow(
    indptr: Integers, indices: Vertices, weights: Floats, bits: Integers
) -> tuple[Vertices, Vertices, Floats, Vertices]:
    """Prim's method with one queue per class of weights. A float's top bits are its class.

    The queues are circular lists through `after` and `before`, whose heads follow the n vertices.
    """
    n = len(indptr) - 1
    order, parent, resistance = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n)
    rank, source, weight = np.full(n, -1, np.int16), np.empty(n, np.int32), np.empty(n)
    after, before = np.arange(n + CLASSES), np.arange(n + CLASSES)
    roots = np.empty(n, np.int32)
    root = top = waiting = 0
    for place in range(n):
        if waiting:
            while after[n + top] == n + top:
                top -= 1
            v, waiting = after[n + top], waiting - 1
            after[n + top], before[after[v]] = after[v], n + top
            parent[place], resistance[place] = source[v], 1 / weight[v]
        else:
            while rank[root] >= 0:
                root += 1
            v, top, parent[place], resistance[place] = root, 0, place, 0.0
        order[place], rank[v], roots[v] = v, CLASSES, root
        for e in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
            u, heft = np.uint32(indices[e]), bits[e] >> 53
            if heft > rank[u] and bits[e] > 0:
                if rank[u] < 0:
                    waiting += 1
                else:
                    after[before[u]], before[after[u]] = after[u], before[u]
                last = before[n + heft]
                after[last], before[u], after[u], before[n + heft] = u, last, n + heft, u
                rank[u], source[u], weight[u], top = heft, place, weights[e], max(top, heft)
    return order, parent, resistance, roots


@borrowing_kernel
def _route(
    order: Vertices,
    parent: Vertices,
    resistance: Floats,
    residual: Block,
    arriving: Block,
    energies: Block,
) -> None:
    total = zeros_like(load(energies, 0))
    for place in range(len(order) - 1, -1, -1):
        below = load(arriving, place)
        store(arriving, place, zeros_like(below))
        if parent[place] == place:
            store(residual, order[place], -1.0 * below)
        else:
            flow = below + load(residual, order[place])
            store(arriving, parent[place], load(arriving, parent[place]) + flow)
            total += resistance[place] * widened(flow) * widened(flow)
    store(energies, 0, total)
