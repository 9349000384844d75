"""The sites' side of the search in `regions.py`."""

import heapq
from dataclasses import dataclass

import numpy as np

from starmesh.coordinator.coding.sets import decode_set, encode_set
from starmesh.coordinator.site import Site
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.local.distances import on_paths, require_summable
from starmesh.spanners.search.allowance import capped_task
from starmesh.spanners.search.packing import Falls, PackedEdges, apply_falls, pack_edges, pack_falls
from starmesh.spanners.subgraphs import absent_from, edges_of, merge
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import kernel, wide


@dataclass(eq=False)
class _Region:
    """A site's edges on its own k vertices."""

    graph: Graph
    ports: Vertices  # (p,) rising
    traced: list[Edges]  # the paths since edges were last sent
    sent: Graph


@dataclass(frozen=True, eq=False)
class _Searches:
    """The searches from r roots."""

    agreed: Floats  # (r, p) the ports' distances, as far as the coordinator knows of them here
    distances: Floats  # (r, k)
    parents: Vertices  # (r, k) -1 where the distance came from the coordinator


@capped_task
def list_vertices(site: Site) -> bytes:
    return encode_set(site.vertices, site.n)


@capped_task
def note_ports(site: Site, places: bytes) -> bool:
    graph = site.own_graph()
    require_summable(graph, site.n)
    site.memory["region"] = _Region(graph, decode_set(places, graph.n), [], merge(graph.n, []))
    return True


@capped_task
def relax(site: Site, falls: Falls, reach: Floats, root_count: int | None) -> Falls:
    """Continue the searches from the ports whose distances fell, and say which others then fall.

    `reach` has, for each root with a fall, the distance beyond which nothing matters. A
    `root_count` starts new searches.
    """
    region: _Region = site.memory["region"]
    if root_count is not None:
        shape = root_count, region.graph.n
        agreed = np.full((root_count, len(region.ports)), np.inf)
        site.memory["searches"] = _Searches(
            agreed, np.full(shape, np.inf), np.full(shape, -1, np.int32)
        )
    state: _Searches = site.memory["searches"]
    rows, columns = apply_falls(state.agreed, falls)
    limits = np.full(len(state.agreed), -1.0)
    limits[np.unique(rows)] = reach
    for row in np.unique(rows):
        fallen = columns[rows == row]
        starts, tree = (
            (region.ports[fallen], state.agreed[row, fallen]),
            (state.distances[row], state.parents[row]),
        )
        _continue_dijkstra(*region.graph.rows, *starts, limits[row], *tree)
    at_ports = state.distances[:, region.ports]
    return pack_falls(
        state.agreed, at_ports, (at_ports < state.agreed) & (at_ports <= limits[:, None])
    )


@capped_task
def trace(site: Site, cells: Integers) -> Integers:
    """Follow paths back from cells of the flattened (r, p) table, to those where they came in."""
    region: _Region = site.memory["region"]
    entries = []
    for row, place in zip(*np.divmod(cells, len(region.ports)), strict=True):
        parent = site.memory["searches"].parents[row]
        path = on_paths(parent, region.ports[place : place + 1])
        region.traced.append(Edges.of(path, parent[path]))
        entries.append(row * len(region.ports) + np.searchsorted(region.ports, parent[path[-1]]))
    return np.unique(entries)


@capped_task
def send_traced(site: Site) -> PackedEdges:
    """The edges on the traced paths that have not been sent yet."""
    region: _Region = site.memory["region"]
    traced = merge(region.graph.n, region.traced).edges()
    new = absent_from(region.sent, edges_of(region.graph, traced.sources, traced.targets))
    region.traced, region.sent = [], merge(region.graph.n, [region.sent.edges(), new])
    return pack_edges(new.renumbered(site.vertices))


@kernel
def _continue_dijkstra(
    indptr: Integers,
    indices: Vertices,
    lengths: Floats,
    starts: Vertices,
    offers: Floats,
    limit: float,
    distance: Floats,
    parent: Vertices,
) -> None:
    """Offer starts[i] the distance offers[i], and update the (k,) tree as far as `limit`."""
    heap = [(np.inf, wide(0))]
    for i in range(len(starts)):
        if offers[i] < distance[starts[i]]:
            distance[starts[i]], parent[starts[i]] = offers[i], -1
            heapq.heappush(heap, (offers[i], wide(starts[i])))
    while len(heap) > 1:
        reached, v = heapq.heappop(heap)
        for slot in range(indptr[v], indptr[v + 1] if reached == distance[v] else 0):
            u, further = wide(indices[slot]), reached + lengths[slot]
            if further < distance[u] and further <= limit:
                distance[u], parent[u] = further, v
                heapq.heappush(heap, (further, u))
