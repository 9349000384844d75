"""Choosing an elimination order. Dearer methods are tried only while they could pay off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian import symbolic
from starmesh.laplacian.dissection import separator_depths
from starmesh.laplacian.minimum_degree import FREE, KEPT, minimum_degree
from starmesh.support.arrays import Floats, Integers, Mask, Vertices

WIDEST_FRONT = 60_000  # such a front takes 29 GB, so ordering beyond it is pointless
COST_OF_ORDERING = 2e3  # minimum degree, for each stored entry, in operations of elimination
HIGH_MEAN_DEGREE = 24
SMALLEST_PIECE = 400


@dataclass(frozen=True)
class Ordering:
    """An elimination order with its fronts, numbered so that each subtree is one run."""

    order: Vertices  # the vertices to eliminate, then the terminals
    first: Vertices  # front f eliminates order[first[f] : first[f + 1]]
    parent: Vertices  # the number of fronts, for a root
    rim: Integers  # how many later vertices each front touches
    costs: Floats  # in floating-point operations

    @property
    def cost(self) -> float:
        return float(self.costs.sum())

    @property
    def least_bytes(self) -> float:
        """The widest front and the lists of rims, which any use of this order must hold."""
        widest = float((np.diff(self.first) + self.rim).max(initial=0))
        return 8 * (widest**2 + float(self.rim.sum()))


def positions(order: Vertices, n: int) -> Vertices:
    """Where each vertex stands in the order."""
    position = np.full(n, len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    return position


def best_ordering(
    graph: Graph, terminals: Vertices, passes: float = 1, limit: float = np.inf
) -> Ordering:
    """A cheap order for the vertices that share a component with a terminal.

    The order will be used `passes` times, and is of no use if its cost is above `limit`.
    """
    count, component = graph.components()
    anchored = np.zeros(count, bool)
    anchored[component[terminals]] = True
    free = anchored[component]
    free[terminals] = False
    size, entries = int(free.sum()), len(graph.indices)
    widest = int(min(WIDEST_FRONT, (3 * limit) ** (1 / 3)))

    # Each method, with the cost of elimination from which trying it pays on average.
    methods: list[tuple[Callable[[], Vertices], float]] = [
        (lambda: _by_minimum_degree(graph, free, terminals, widest), COST_OF_ORDERING * entries),
        (lambda: _by_levels(graph, free, terminals), 1.2e4 * entries + 6e4 * size),
        (lambda: _by_metis(graph, free), 8e4 * entries + 1.5e6 * size),
    ]
    if entries >= HIGH_MEAN_DEGREE * graph.n or size <= HIGH_MEAN_DEGREE:
        methods.insert(0, (lambda: np.flatnonzero(free).astype(np.int32), 0))
    best = _analyse(graph, methods[0][0](), terminals)
    for index, (method, worthwhile) in enumerate(methods[1:], start=1):
        hopeless = index >= len(methods) - 1 and best.cost > 10 * min(limit, WIDEST_FRONT**3)
        if size <= HIGH_MEAN_DEGREE or passes * best.cost < worthwhile or hopeless:
            break
        best = min(best, _analyse(graph, method(), terminals), key=lambda found: found.cost)
    return best


def _analyse(graph: Graph, eliminated: Vertices, terminals: Vertices) -> Ordering:
    pattern, free = (graph.indptr, graph.indices), len(eliminated)
    order = np.concatenate([eliminated, terminals], dtype=np.int32)
    parent = symbolic.elimination_tree(*pattern, order, positions(order, graph.n), free)
    parent, order, descendant = symbolic.postordered(parent, order)
    rim = symbolic.rim_sizes(*pattern, order, positions(order, graph.n), parent, descendant)
    front, last, costs = symbolic.amalgamate(parent, rim)
    order, first = symbolic.grouped(front, len(last), order)
    above = np.append(front, np.int32(len(last)))[parent[last]]
    return Ordering(order, first, above, rim[last].astype(np.int64), costs)


def _by_minimum_degree(graph: Graph, free: Mask, kept: Vertices, widest: int) -> Vertices:
    """Hubs go last without being looked at, since each visit to one would scan its whole list."""
    degrees = graph.degrees()
    role = free * np.int32(FREE)
    role[kept] = KEPT
    hubs = np.flatnonzero(degrees > 10 * max(np.sqrt(graph.n), degrees.mean()))
    role[hubs] = 0
    order = minimum_degree(graph.indptr, graph.indices, role, widest)
    return np.concatenate([order, hubs[free[hubs]]], dtype=np.int32)


def _by_levels(graph: Graph, free: Mask, terminals: Vertices) -> Vertices:
    smallest = max(SMALLEST_PIECE, graph.n // 200)
    depth = separator_depths(graph.indptr, graph.indices, free, smallest, 12)
    cut = np.flatnonzero(depth).astype(np.int32)
    kept = np.concatenate([terminals, cut])
    pieces = _by_minimum_degree(graph, free & (depth == 0), kept, WIDEST_FRONT)
    return np.concatenate([pieces, cut[np.argsort(-depth[cut], kind="stable")]])


def _by_metis(graph: Graph, free: Mask) -> Vertices:
    import pymetis

    vertices = np.flatnonzero(free).astype(np.int32)
    inner = graph.induced(vertices)
    if inner.m == 0:
        return vertices
    adjacency = pymetis.CSRAdjacency(inner.indptr, inner.indices.astype(np.int64))
    return vertices[np.asarray(pymetis.nested_dissection(adjacency)[0])]
