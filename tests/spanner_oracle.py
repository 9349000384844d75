"""Slow, obvious checks of spanners that share no code with them."""

import numpy as np
from hypothesis import strategies as st
from scipy.sparse.csgraph import floyd_warshall

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.demand import Demand


def graph_of(n, edges, lengths=None):
    ends = np.array(edges, int).reshape(-1, 2)
    return Graph.from_edges(n, Edges.of(ends[:, 0], ends[:, 1], lengths), "min")


def edge_set(graph):
    edges = graph.edges()
    return set(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))


def distances(graph):
    return floyd_warshall(graph.adjacency(), directed=False)


def deal(graph, count, seed=0, copies=0.0):
    """Sites that share the edges at random. Each also holds a share `copies` of the others'."""
    rng, edges = np.random.default_rng(seed), graph.edges()
    owner = rng.integers(count, size=graph.m)
    held = [(owner == site) | (rng.random(graph.m) < copies) for site in range(count)]
    return Sites.local([Graph.from_edges(graph.n, edges[mine], "min") for mine in held], seed)


def demand_of(kind, n, vertices):
    """A demand and its table of pairs. As pairs, each vertex goes with the next in the list."""
    vertices, table = np.array(vertices, int), np.zeros((n, n), bool)
    if kind == "sources":
        table[vertices] = True
        return Demand.of_sources(n, vertices), table
    if kind == "terminals":
        table[np.ix_(vertices, vertices)] = True
        return Demand.of_terminals(n, vertices), table
    table[vertices[:-1], vertices[1:]] = True
    return Demand.of_pairs(n, vertices[:-1], vertices[1:]), table


def stretch_of(graph, spanner, table, percent=False):
    """The largest growth of a demanded distance. The spanner must be a subgraph."""
    whole, kept = graph.adjacency().toarray(), spanner.adjacency().toarray()
    assert (kept[kept > 0] == whole[kept > 0]).all()
    exact = distances(graph)
    needed = table & np.isfinite(exact)
    if percent:
        needed &= exact > 0
        return 100 * ((distances(spanner)[needed] / exact[needed]).max(initial=1) - 1)
    return (distances(spanner)[needed] - exact[needed]).max(initial=0)


@st.composite
def cases(draw, weighted=False, largest=40):
    """A graph from empty to dense and often disconnected, its sites, a demand and its table."""
    n = draw(st.integers(2, largest))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    ends = rng.integers(n, size=(int(draw(st.sampled_from([1.5, 3, 0.7, 12, 0])) * n), 2))
    if draw(st.booleans()):  # local edges, for a large diameter
        ends[:, 1] = (ends[:, 0] + rng.integers(1, 5, len(ends))) % n
    scale = draw(st.sampled_from([1, 0.1]))
    graph = graph_of(n, ends, rng.integers(1, 6, len(ends)) * scale if weighted else None)
    sites = deal(graph, draw(st.integers(1, 4)), int(rng.integers(99)), rng.choice([0, 0.5]))
    kind = draw(st.sampled_from(["sources", "pairs", "terminals"]))
    return graph, sites, *demand_of(kind, n, rng.integers(n, size=rng.integers(2, n + 2)))
