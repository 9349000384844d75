"""Choosing an elimination order. Dearer methods are tried only while they could pay off."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.ordering import symbolic
from starmesh.laplacian.ordering.coarsening import coarsened
from starmesh.laplacian.ordering.dissection import search_levels, separator_depths
from starmesh.laplacian.ordering.minimum_degree import ABSENT, FREE, KEPT, minimum_degree
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import kernel

WIDEST_FRONT = 60_000  # such a front takes 29 GB, so ordering beyond it is pointless
COST_OF_ORDERING = 2e3  # minimum degree, per stored entry, in operations of elimination
# These trade the time spent on ordering against the fill that it saves.
HIGH_MEAN_DEGREE = 40  # from here, groups of similar vertices are ordered in place of vertices
FEW_VERTICES = 24  # this few are taken as they come
NEARLY_COMPLETE = 0.7  # and so is a graph with this fraction of all pairs
WIDEST_LEVEL = 0.33  # of the vertices: a wider breadth-first level rules out dissection
PIECES, ROUNDS = 200, 12  # dissection stops at n / PIECES vertices, or after this many cuts


@dataclass(frozen=True)
class Ordering:
    """An elimination order with its fronts, numbered so that each subtree is one run."""

    order: Vertices  # the vertices to eliminate, then the terminals
    first: Vertices  # front f eliminates order[first[f] : first[f + 1]]
    parent: Vertices  # the number of fronts, for a root
    boundary: Integers  # how many later vertices each front touches
    costs: Floats  # in floating-point operations

    @property
    def cost(self) -> float:
        return float(self.costs.sum())

    @property
    def least_bytes(self) -> float:
        """The widest front and the lists of boundaries, which any use of this order must hold."""
        widest = float((np.diff(self.first) + self.boundary).max(initial=0))
        return 8 * (widest**2 + float(self.boundary.sum()))


@dataclass(frozen=True)
class _Quotient:
    """What the methods see: the graph itself or, if it is dense, its groups of similar vertices."""

    graph: Graph
    role: Vertices
    sizes: Integers
    group: Vertices | None
    widest: int

    @staticmethod
    def of(graph: Graph, role: Vertices, widest: int) -> "_Quotient":
        if len(graph.indices) < HIGH_MEAN_DEGREE * graph.n:
            return _Quotient(graph, role, np.ones(graph.n, np.int64), None, widest)
        coarse, group = coarsened(graph, role)
        roles = np.empty(coarse.n, np.int32)
        roles[group] = role
        return _Quotient(coarse, roles, np.bincount(group), group, widest)

    def expand(self, order: Vertices) -> Vertices:
        if self.group is None:
            return order
        place = positions(order, self.graph.n)[self.group]
        return np.argsort(place, kind="stable")[: self.sizes[order].sum()].astype(np.int32)


def positions(order: Vertices, n: int) -> Vertices:
    """Where each vertex stands in the order."""
    position = np.full(n, len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    return position


def best_ordering(
    graph: Graph, terminals: Vertices, passes: float = 1, limit: float = np.inf
) -> Ordering:
    """The cheapest order found by approximate minimum degree and by nested dissection.

    Args:
        graph: The graph. Only its pattern is read.
        terminals: The distinct vertices that stay. Components without one are left out.
        passes: How many eliminations will use the order. More justify dearer methods.
        limit: The operations per elimination above which the order is of no use.

    Returns:
        An order with its fronts and their costs. It is always valid, and cheap only by heuristic.
    """
    role = _roles(*graph.components(), terminals)
    size, entries = np.count_nonzero(role == FREE), len(graph.indices)
    if size <= FEW_VERTICES or entries > NEARLY_COMPLETE * np.count_nonzero(graph.degrees()) ** 2:
        return _analyse(graph, np.flatnonzero(role == FREE), terminals)
    quotient = _Quotient.of(graph, role, widest=int(min(WIDEST_FRONT, (3 * limit) ** (1 / 3))))
    best = _analyse(graph, quotient.expand(_by_minimum_degree(quotient)), terminals)

    def could_pay(cost_per_entry: float, cost_per_vertex: float) -> bool:
        effort = cost_per_entry * len(quotient.graph.indices) + cost_per_vertex * quotient.graph.n
        return passes * best.cost > effort + COST_OF_ORDERING * entries

    def better(order: Vertices) -> Ordering:
        return min(best, _analyse(graph, quotient.expand(order), terminals), key=attrgetter("cost"))

    if could_pay(1.2e4, 6e4) and not _is_small_world(quotient.graph):
        best = better(_by_levels(quotient))
        if could_pay(4e4, 2e6) and best.cost < 10 * min(limit, WIDEST_FRONT**3):
            best = better(_by_metis(quotient))
    return best


@kernel
def _roles(count: int, component: Vertices, terminals: Vertices) -> Vertices:
    anchored = np.zeros(count, np.int32)
    for v in terminals:
        anchored[component[v]] = FREE
    role = np.empty_like(component)
    for v in range(len(role)):
        role[v] = anchored[component[v]]
    for v in terminals:
        role[v] = KEPT
    return role


def _analyse(graph: Graph, eliminated: Vertices | Integers, terminals: Vertices) -> Ordering:
    pattern, free = (graph.indptr, graph.indices), len(eliminated)
    order = np.concatenate([eliminated, terminals], dtype=np.int32)
    parent = symbolic.elimination_tree(*pattern, order, positions(order, graph.n), free)
    parent, order, descendant = symbolic.postordered(parent, order)
    boundary = symbolic.boundary_sizes(
        *pattern, order, positions(order, graph.n), parent, descendant
    )
    front, last, costs = symbolic.amalgamate(parent, boundary)
    order, first = symbolic.grouped(front, len(last), order)
    above = np.append(front, np.int32(len(last)))[parent[last]]
    return Ordering(order, first, above, boundary[last].astype(np.int64), costs)


def _by_minimum_degree(quotient: _Quotient) -> Vertices:
    """Hubs go last without being looked at, since each visit to one would scan its whole list."""
    graph, role, degrees = quotient.graph, quotient.role.copy(), quotient.graph.degrees()
    hubs = np.flatnonzero(degrees > 10 * max(graph.n**0.5, len(graph.indices) / graph.n))
    role[hubs] = ABSENT
    order = minimum_degree(graph.indptr, graph.indices, role, quotient.sizes, quotient.widest)
    return np.concatenate([order, hubs[quotient.role[hubs] == FREE]], dtype=np.int32)


def _is_small_world(graph: Graph) -> bool:
    """Expanders and social graphs have no small separators to look for."""
    levels = search_levels(graph.indptr, graph.indices, int(graph.degrees().argmax()))
    return bool(np.bincount(levels)[1:].max() > WIDEST_LEVEL * graph.n)


def _by_levels(quotient: _Quotient) -> Vertices:
    graph, role = quotient.graph, quotient.role.copy()
    depth = separator_depths(graph.indptr, graph.indices, role == FREE, graph.n // PIECES, ROUNDS)
    cut = np.flatnonzero(depth).astype(np.int32)
    role[cut] = KEPT
    pieces = _by_minimum_degree(replace(quotient, role=role))
    return np.concatenate([pieces, cut[np.argsort(-depth[cut], kind="stable")]])


def _by_metis(quotient: _Quotient) -> Vertices:
    import pymetis

    vertices = np.flatnonzero(quotient.role == FREE).astype(np.int32)
    inner = quotient.graph.induced(vertices)
    if inner.m == 0:
        return vertices
    adjacency = pymetis.CSRAdjacency(inner.indptr, inner.indices.astype(np.int64))
    return vertices[
        np.asarray(pymetis.nested_dissection(adjacency, vweights=quotient.sizes[vertices])[0])
    ]
