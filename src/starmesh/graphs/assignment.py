"""Assigning a graph's edges to sites.

Each rule has two forms. `*_owners` gives the site of each edge of `graph.edges()`, and
`edges_per_site` groups the edges by it, in time and memory that follow the graph alone. The other
form gives one graph per site on all the vertices, and so needs memory for sites × vertices.
"""

import heapq

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.support.arrays import Floats, Integers
from starmesh.support.errors import InputError

MAX_STRIPS = 5
MOST_BISECTED_PARTS = 8  # as PyMetis chooses between recursive bisection and the k-way method
COARSEST_PART = 40  # vertices per part, below which METIS's k-way method does not coarsen


def sector_owners(graph: Graph, points: Floats, sites: int) -> Integers:
    """Equal angles around the origin, in the first two coordinates."""
    _require_sites(sites)
    turns = np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi) % 1
    return lower_end_owners(graph, np.minimum((turns * sites).astype(np.int64), sites - 1))


def strip_owners(graph: Graph, points: Floats, sites: int) -> Integers:
    """Equal-count strips of the first coordinate; above 5 sites, also bands of the second."""
    _require_sites(sites)
    strips = min(sites, MAX_STRIPS)
    if sites % strips:
        raise InputError(f"strips need at most 5 sites or a multiple of 5, not {sites}")
    bands = sites // strips
    strip = _equal_counts(points[:, 0], strips)
    part = strip * bands
    for index in range(strips):
        part[strip == index] += _equal_counts(points[strip == index, 1], bands)
    return lower_end_owners(graph, part)


def random_owners(graph: Graph, sites: int, rng: np.random.Generator) -> Integers:
    """Each edge goes to a uniformly random site, so nearly every vertex is on the boundary."""
    _require_sites(sites)
    return rng.integers(sites, size=graph.m)


def metis_owners(graph: Graph, sites: int, seed: int = 0) -> Integers:
    """Balanced parts with few edges between them, whatever the weights.

    Args:
        graph: The graph to split.
        sites: The number of sites.
        seed: Decides METIS's random choices.

    Returns:
        The site of each edge of `graph.edges()`. No site is empty, unless there are fewer edges
        than sites. An edge goes to the part of its lower end, except to fill an empty site.
    """
    _require_sites(sites)
    part = _metis_parts(graph, sites, seed)
    owner = lower_end_owners(graph, part)
    is_empty = np.bincount(owner, minlength=sites) == 0
    if not is_empty.any():
        return owner
    upper = part[graph.edges().targets]
    return _without_empty_sites(np.where(is_empty[upper], upper, owner), sites)


def lower_end_owners(graph: Graph, part: Integers) -> Integers:
    """An edge goes to the site part[v] of its lower-numbered end v."""
    return np.asarray(part)[graph.edges().sources]


def edges_per_site(edges: Edges, owner: Integers, sites: int) -> list[Edges]:
    """Group edges by their sites.

    Args:
        edges: Any list of edges.
        owner: The site of each edge, in 0..sites-1.
        sites: The number of sites.

    Returns:
        Each site's edges, in the order given.
    """
    if len(owner) != len(edges):
        raise InputError(f"{len(edges):,} edges need as many sites, not {len(owner):,}")
    return [edges[chosen] for chosen in _groups(owner, sites)]


def by_edge(graph: Graph, owner: Integers, sites: int) -> list[Graph]:
    """One graph per site. Edge e of `graph.edges()` goes to site owner[e]."""
    parts = edges_per_site(graph.edges(), owner, sites)
    return [Graph.from_edges(graph.n, own, "min") for own in parts]  # "min" keeps lengths of 0


def by_vertex(graph: Graph, owner: Integers, sites: int) -> list[Graph]:
    """One graph per site, by `lower_end_owners`."""
    return by_edge(graph, lower_end_owners(graph, owner), sites)


def by_sectors(graph: Graph, points: Floats, sites: int) -> list[Graph]:
    """One graph per site, by `sector_owners`."""
    return by_edge(graph, sector_owners(graph, points, sites), sites)


def by_strips(graph: Graph, points: Floats, sites: int) -> list[Graph]:
    """One graph per site, by `strip_owners`."""
    return by_edge(graph, strip_owners(graph, points, sites), sites)


def at_random(graph: Graph, sites: int, rng: np.random.Generator) -> list[Graph]:
    """One graph per site, by `random_owners`."""
    return by_edge(graph, random_owners(graph, sites, rng), sites)


def by_metis(graph: Graph, sites: int, seed: int = 0) -> list[Graph]:
    """One graph per site, by `metis_owners`."""
    return by_edge(graph, metis_owners(graph, sites, seed), sites)


def _metis_parts(graph: Graph, sites: int, seed: int) -> Integers:
    """The part of each vertex."""
    import pymetis

    if sites == 1 or sites >= graph.n or graph.m == 0:
        return np.arange(graph.n) % sites
    # METIS takes seed 1 for 0, and its k-way method ignores the seed where it need not coarsen.
    is_k_way = sites > MOST_BISECTED_PARTS
    number = np.arange(graph.n, dtype=np.int32)
    if seed == 1 or (seed and is_k_way and graph.n < COARSEST_PART * sites):
        np.random.default_rng(seed).shuffle(number)
        graph = Graph.from_edges(graph.n, graph.edges().renumbered(number))
    index = pymetis.zero_copy_dtype()
    rows = pymetis.CSRAdjacency(graph.indptr.astype(index), graph.indices.astype(index))
    options = pymetis.Options(seed=seed % 2**31)
    parts = pymetis.part_graph(sites, rows, recursive=not is_k_way, options=options)
    if is_k_way and not np.bincount(parts.vertex_part, minlength=sites).all():
        parts = pymetis.part_graph(sites, rows, recursive=True, options=options)
    return np.asarray(parts.vertex_part, np.int64)[number]


def _without_empty_sites(owner: Integers, sites: int) -> Integers:
    """Each empty site takes half the edges of the site that then has the most."""
    groups = _groups(owner, sites)
    largest = sorted((-len(group), site) for site, group in enumerate(groups))  # a heap
    for empty in [site for site, group in enumerate(groups) if not len(group)]:
        _, donor = heapq.heappop(largest)
        groups[donor], groups[empty] = np.array_split(groups[donor], 2)
        owner[groups[empty]] = empty
        for site in donor, empty:
            heapq.heappush(largest, (-len(groups[site]), site))
    return owner


def _groups(owner: Integers, sites: int) -> list[Integers]:
    """The positions that each site owns, in rising order."""
    _require_sites(sites)
    owner = np.asarray(owner)
    if len(owner) and (owner.dtype.kind not in "iub" or owner.min() < 0 or owner.max() >= sites):
        raise InputError(f"the site of each edge must be a whole number from 0 to {sites - 1}")
    narrow = owner.astype(np.min_scalar_type(sites))  # up to 16 bits, the sort is by radix
    ends = np.cumsum(np.bincount(narrow, minlength=sites))
    return np.split(np.argsort(narrow, kind="stable"), ends[:-1])


def _equal_counts(values: Floats, groups: int) -> Integers:
    """Each value's group when they are cut, in rising order, into groups of equal size."""
    rank = np.empty(len(values), np.int64)
    rank[np.argsort(values, kind="stable")] = np.arange(len(values))
    return rank * groups // max(1, len(values))


def _require_sites(sites: int) -> None:
    if sites < 1:
        raise InputError(f"there must be at least one site, not {sites}")
