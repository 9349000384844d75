"""Searches in which every site mirrors the edges that the coordinator has received.

Sites are polled in turn. Each hears the edges sent since its last turn, works out the distances
for itself, and adds only edges that shorten one. The result has exact distances from all roots,
and each of its edges crosses the network at most once for each site.
"""

import math
from itertools import cycle

import numpy as np

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.distances import shortest_trees
from starmesh.spanners.search.allowance import (
    WORTHWHILE,
    Allowance,
    Census,
    Overspent,
    capped_task,
    take_census,
)
from starmesh.spanners.search.frontier import Frontier, thin
from starmesh.spanners.search.masks import WIDTH
from starmesh.spanners.subgraphs import absent_from, merge, sorted_edges
from starmesh.support.arrays import Vertices
from starmesh.support.progress import report

EDGE_NAMES = 1.6  # what an edge costs in a short sorted list, in vertex names
GROWTH = 0.6  # the exponent by which the edges grow with the roots, beyond a rehearsal
RELAY_WASTE = 3  # edges sent in a relay, for each one that ends up on a shortest path


class _Newsstand:
    """The edges received so far, and how many of them each site has heard."""

    def __init__(self, site_count: int) -> None:
        self.parts: list[Edges] = []
        self._heard = [0] * site_count

    def news_for(self, index: int) -> Edges:
        return sorted_edges(Edges.concatenate(self.parts[self._heard[index] :]))

    def file(self, index: int, reply: Edges) -> None:
        self.parts.append(reply)
        self._heard[index] = len(self.parts)


@capped_task
def extend_layer(site: Site, news: Edges, roots: Vertices | None, first: bool) -> Edges:
    if first:
        site.memory["wave"] = Frontier(site.graph.n)
    wave: Frontier = site.memory["wave"]
    if roots is not None:
        wave.start(roots)
    wave.learn(news)
    wave.advance()
    return sorted_edges(wave.extend(site.graph))


@capped_task
def shorten_paths(site: Site, news: Edges, roots: Vertices | None) -> Edges:
    n = site.graph.n
    if roots is not None:
        site.memory["relay"] = Demand.of_sources(n, roots), Edges.of([], [])
    demand, heard = site.memory["relay"]
    known = merge(n, [heard, news])
    together = merge(n, [known.edges(), site.graph.edges()])
    parts = []
    for batch in demand.batches():
        better = shortest_trees(together, batch.roots)
        parts.append(better.paths(better.distances < shortest_trees(known, batch.roots).distances))
    reply = absent_from(known, merge(n, parts).edges())
    site.memory["relay"] = demand, Edges.concatenate([known.edges(), reply])
    return reply


def search_by_layers(allowance: Allowance, demand: Demand) -> Graph:
    """For hop counts: 64 roots advance together, and each site is polled once a layer."""
    sites = allowance.sites
    wave, stand = Frontier(sites.n), _Newsstand(sites.count)
    for number, batch in enumerate(demand.batches(WIDTH)):
        report("Searching", number * WIDTH / len(demand.roots))
        wave.start(batch.roots)
        roots: Vertices | None = batch.roots
        while not wave.finished and wave.advance():
            first = not stand.parts
            for index in range(sites.count):
                if wave.finished:
                    break
                reply = allowance.poll(extend_layer, index, stand.news_for(index), roots, first)
                stand.file(index, reply)
                wave.learn(reply)
            roots = None
    return merge(sites.n, stand.parts)


def search_by_relay(allowance: Allowance, demand: Demand) -> Graph:
    """For any lengths: go round the sites until none of them can shorten a path."""
    sites = allowance.sites
    stand, settled = _Newsstand(sites.count), 0
    for index in cycle(range(sites.count)):
        report("Searching")
        roots = np.sort(demand.roots) if len(stand.parts) < sites.count else None
        reply = allowance.poll(shorten_paths, index, stand.news_for(index), roots)
        stand.file(index, reply)
        settled = 1 if len(reply) else settled + 1
        if settled == sites.count:
            break
    return merge(sites.n, stand.parts)


def mirror_search(allowance: Allowance, census: Census, demand: Demand) -> Graph:
    with allowance.sites.phase("search"):
        return (search_by_layers if census.hops else search_by_relay)(allowance, demand)


@site_task
def rehearse(site: Site, root_count: int) -> float:
    """The edges for each vertex that a search of this site's graph, from random roots, keeps."""
    members = site.graph.touched()
    roots = site.rng("rehearsal").permutation(members)[:root_count]
    return thin(site.graph, Demand.of_sources(site.graph.n, roots)).m / len(members)


def mirror_estimate(sites: Sites, census: Census, root_count: int) -> float:
    """Roughly the bytes of a search. Trees of hops share edges; trees of lengths hardly do."""
    one_tree = sites.count * sites.n * EDGE_NAMES * math.log2(sites.n) / 8
    if census.bytes <= one_tree:
        return math.inf
    if not census.hops:
        lengths = sites.count * sites.n * census.bytes / census.edges
        return (one_tree + lengths) * root_count * RELAY_WASTE
    tried = min(root_count, WIDTH)
    with sites.phase("census"):
        trees = sites.ask_each(rehearse, {census.largest: (tried,)})[census.largest]
    return one_tree * trees * (root_count / max(1, tried)) ** GROWTH


def exact_subgraph(sites: Sites, demand: Demand, share: float = WORTHWHILE) -> Graph:
    """A subgraph with exact distances from the roots, for at most twice the cost of all edges.

    It is the whole graph unless a search promises to cost less than `share` of that.
    """
    census = take_census(sites)
    if mirror_estimate(sites, census, len(demand.roots)) < share * census.bytes:
        try:
            return mirror_search(Allowance(sites, census.bytes), census, demand)
        except Overspent:
            pass
    return census.fetch_everything(sites)
