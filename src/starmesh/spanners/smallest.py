"""The spanner with the fewest edges that we know how to find quickly."""

import numpy as np

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.buying import buy_frugal_paths
from starmesh.spanners.local.distances import shortest_trees
from starmesh.spanners.local.pruning import prune
from starmesh.spanners.local.stretch import allowed_distances, mend, repair
from starmesh.spanners.paper import constructions
from starmesh.spanners.search.frontier import thin
from starmesh.spanners.search.mirror import exact_subgraph
from starmesh.spanners.search.stars import local_stars
from starmesh.spanners.subgraphs import counts_hops, merge
from starmesh.support.arrays import Floats
from starmesh.support.progress import report

# These trade time or bytes against the spanner's size, and never affect its stretch.
THIN_ABOVE = 4  # edges per vertex
MANY_ROOTS = 256  # exact trees from more than these leave little to thin out
# All edges give a smaller spanner, so a search has to save most of the bytes.
SEARCH_FRACTION = 1 / 3
POLISH_EFFORT = {"sources": 4e6, "pairs": 2.5e7, "terminals": 4e6}  # roots × edges × passes
POLISH_PASSES = 8
LEAST_GAIN = 0.001  # the fraction of edges saved for which another pass is made
SPARE_EDGES = 10**6  # the most from which a pass draws
POLISH_GROWTH = 4  # edges put back per edge of the spanner


def smallest(sites: Sites, demand: Demand, stretch: float) -> Graph:
    """Learn the exact distances, then buy paths and prune, as docs/spanners.md describes.

    Args:
        sites: The sites, whose weights are lengths. The traffic is added to their ledger.
        demand: The pairs whose distances are kept.
        stretch: How much each may grow.

    Returns:
        A subgraph that meets the stretch with certainty. Its size is small only by heuristic.
    """
    return shrink(exact_subgraph(sites, demand, SEARCH_FRACTION), demand, stretch, sites.seed)


def shrink(known: Graph, demand: Demand, stretch: float, seed: int) -> Graph:
    """A small spanner of a graph that is held in one place. Nothing is sent.

    Args:
        known: A graph in which the demanded distances are exact.
        demand: The pairs whose distances are kept.
        stretch: How much each may grow.
        seed: Breaks ties between edges.

    Returns:
        A subgraph that meets the stretch with certainty.
    """
    n, hops, rng = known.n, counts_hops(known), np.random.default_rng(seed)
    stars, sparse, measured = _prepare(known, demand, stretch)
    spanner = merge(n, [])
    for batch in demand.batches():
        report("Pruning")
        exact = shortest_trees(measured, batch.roots)
        allowed = allowed_distances(exact, batch, stretch)
        candidate = merge(n, [sparse.edges(), spanner.edges()]) if spanner.m else sparse
        if demand.kind != "sources":
            starts = [merge(n, [stars, spanner.edges()])]
            if len(stars) and _is_scattered(demand):
                starts.append(spanner)
            bought = [
                buy_frugal_paths(candidate, own, batch.roots, exact.distances, allowed)
                for own in starts
            ]
            candidates = [mend(paths, exact, batch, allowed) for paths in bought]
        else:
            candidates = [candidate if hops else mend(spanner, exact, batch, allowed)]
        del exact
        pruned = [_pruned(each, batch, allowed, spanner) for each in candidates]
        polished = [_polish(each, known, batch, allowed, spanner, rng) for each in pruned]
        spanner = min(polished, key=lambda graph: graph.m)
    return within_size_bound(spanner, measured, demand, stretch, seed) if hops else spanner


def _is_scattered(demand: Demand) -> bool:
    """With fewer pairs than ends, a spoke for each end may cost more than it saves."""
    return demand.pair_count < len(np.union1d(demand.roots, demand.targets))


def _pruned(candidate: Graph, batch: Demand, allowed: Floats, fixed: Graph) -> Graph:
    edges, degree = candidate.edges(), candidate.degrees()
    worth = degree[edges.sources] * degree[edges.targets].astype(float)  # hubs stay
    return prune(candidate, batch.roots, allowed, fixed, worth)


def _prepare(known: Graph, demand: Demand, stretch: float) -> tuple[Edges, Graph, Graph]:
    """Stars to start from, a subgraph that holds a spanner, and one with exact distances."""
    n, few_roots = known.n, len(demand.roots) <= MANY_ROOTS
    if known.m <= THIN_ABOVE * n or not counts_hops(known):
        return Edges.of([], []), known, known
    if stretch < 2 or (few_roots and demand.kind == "sources"):
        sparse = thin(known, demand) if few_roots or demand.kind == "sources" else known
        return Edges.of([], []), sparse, sparse
    stars = local_stars(known, np.union1d(demand.roots, demand.targets))
    searched = demand.roots if few_roots else stars.hub[demand.roots]
    sparse = merge(n, [stars.spokes, thin(known, Demand.of_sources(n, searched)).edges()])
    return stars.spokes, sparse, sparse if few_roots else known


def _polish(
    spanner: Graph,
    known: Graph,
    batch: Demand,
    allowed: Floats,
    fixed: Graph,
    rng: np.random.Generator,
) -> Graph:
    """Put back edges between the hubs that pruning left, and prune again in those hubs' favour."""
    affordable = int(POLISH_EFFORT[batch.kind] / max(1, len(batch.roots) * spanner.m))
    spare = known.edges()
    if len(spare) > SPARE_EDGES:
        spare = spare[:: 1 + len(spare) // SPARE_EDGES]
    for _ in range(min(POLISH_PASSES, affordable)):
        degree = spanner.degrees()
        priority = degree[spare.sources] * degree[spare.targets] * rng.random(len(spare))
        count = min(POLISH_GROWTH * spanner.m, int(np.count_nonzero(priority)))
        best = np.sort(np.argpartition(-priority, count - 1)[:count])
        candidate = merge(known.n, [spanner.edges(), spare[best]])
        edges = candidate.edges()
        worth = degree[edges.sources] + degree[edges.targets] + rng.random(len(edges))
        rival = prune(candidate, batch.roots, allowed, fixed, worth)
        if rival.m > (1 - LEAST_GAIN) * spanner.m:
            return rival if rival.m < spanner.m else spanner
        spanner = rival
    return spanner


def within_size_bound(
    spanner: Graph, known: Graph, demand: Demand, stretch: float, seed: int
) -> Graph:
    """Pruning has no size theorem. Above the paper's n·h edges, try the paper's construction."""
    if stretch < 2 or spanner.m <= known.n * constructions.degree_threshold(demand, stretch):
        return spanner
    textbook = constructions.construct(Sites.local([known], seed), demand, stretch)
    return min(spanner, repair(textbook, known, demand, stretch), key=lambda graph: graph.m)
