"""Dealing a graph's edges to sites. Every rule gives one graph a site, on the common vertices."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.support.arrays import Floats, Integers
from starmesh.support.errors import InputError

MAX_STRIPS = 5


def by_sectors(graph: Graph, points: Floats, sites: int) -> list[Graph]:
    """Equal angles around the origin, in the first two coordinates."""
    _require_sites(sites)
    turns = np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi) % 1
    return by_vertex(graph, np.minimum((turns * sites).astype(np.int64), sites - 1), sites)


def by_strips(graph: Graph, points: Floats, sites: int) -> list[Graph]:
    """Equal-count strips of the first coordinate; above 5 sites, also bands of the second."""
    _require_sites(sites)
    strips = min(sites, MAX_STRIPS)
    if sites % strips:
        raise InputError(f"strips need at most 5 sites or a multiple of 5, not {sites}")
    bands = sites // strips
    strip = _equal_counts(points[:, 0], strips)
    owner = strip * bands
    for index in range(strips):
        owner[strip == index] += _equal_counts(points[strip == index, 1], bands)
    return by_vertex(graph, owner, sites)


def at_random(graph: Graph, sites: int, rng: np.random.Generator) -> list[Graph]:
    """Each edge goes to a uniformly random site, so nearly every vertex is on the boundary."""
    _require_sites(sites)
    return by_edge(graph, rng.integers(sites, size=graph.m), sites)


def by_metis(graph: Graph, sites: int, seed: int = 0) -> list[Graph]:
    """Balanced parts with few edges between them, whatever the weights."""
    import pymetis

    _require_sites(sites)
    if sites == 1 or sites >= graph.n or graph.m == 0:
        return by_vertex(graph, np.arange(graph.n) % sites, sites)
    index = pymetis.zero_copy_dtype()
    rows = pymetis.CSRAdjacency(graph.indptr.astype(index), graph.indices.astype(index))
    parts = pymetis.part_graph(sites, rows, options=pymetis.Options(seed=seed % 2**31))
    return by_vertex(graph, np.asarray(parts.vertex_part, np.int64), sites)


def by_vertex(graph: Graph, owner: Integers, sites: int) -> list[Graph]:
    """An edge goes to the site that owns its lower-numbered end."""
    edges = graph.edges()
    first = np.searchsorted(edges.sources, np.arange(graph.n + 1, dtype=np.int32))
    parts = []
    for site in range(sites):
        owned = np.flatnonzero(owner == site)
        lengths = first[owned + 1] - first[owned]
        chosen = np.repeat(first[owned] - (np.cumsum(lengths) - lengths), lengths)
        chosen += np.arange(len(chosen))
        parts.append(Graph.from_edges(graph.n, edges[chosen]))
    return parts


def by_edge(graph: Graph, owner: Integers, sites: int) -> list[Graph]:
    """Edge e of `graph.edges()` goes to site owner[e]."""
    edges = graph.edges()
    return [Graph.from_edges(graph.n, edges[owner == site]) for site in range(sites)]


def _equal_counts(values: Floats, groups: int) -> Integers:
    """Each value's group when they are cut, in rising order, into groups of equal size."""
    rank = np.empty(len(values), np.int64)
    rank[np.argsort(values, kind="stable")] = np.arange(len(values))
    return rank * groups // max(1, len(values))


def _require_sites(sites: int) -> None:
    if sites < 1:
        raise InputError(f"there must be at least one site, not {sites}")
