"""Measuring a spanner's stretch, and repairing one that has too much."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.distances import Trees, shortest_trees
from starmesh.spanners.subgraphs import merge
from starmesh.support.arrays import Floats


def max_stretch(graph: Graph, spanner: Graph, demand: Demand) -> float:
    """The most that any demanded distance grew, by exact searches from every root.

    Args:
        graph: The whole graph, whose weights are lengths.
        spanner: A subgraph.
        demand: The pairs to measure. Those that the graph leaves apart count as 0.

    Returns:
        The additive stretch, which is infinite if the spanner separates a pair.
    """
    worst = 0.0
    for batch in demand.batches():
        exact = shortest_trees(graph, batch.roots).distances
        kept = shortest_trees(spanner, batch.roots).distances
        needed = batch.wanted() & np.isfinite(exact)
        np.subtract(kept, exact, out=kept, where=needed)
        worst = float(kept.max(where=needed, initial=worst))
    return worst


def allowed_distances(exact: Trees, batch: Demand, stretch: float) -> Floats:
    """The longest that each distance may become: infinite where nothing is demanded."""
    allowed = exact.distances + stretch
    with np.errstate(invalid="ignore"):
        rounded_up = allowed - exact.distances > stretch
    allowed[rounded_up] = np.nextafter(allowed[rounded_up], 0)
    allowed[~batch.wanted()] = np.inf
    return allowed


def mend(candidate: Graph, exact: Trees, batch: Demand, allowed: Floats) -> Graph:
    """Add a shortest path for each pair of one batch that is too far apart."""
    broken = shortest_trees(candidate, batch.roots).distances > allowed
    if not broken.any():
        return candidate
    return merge(candidate.n, [candidate.edges(), exact.paths(broken)])


def repair(candidate: Graph, known: Graph, demand: Demand, stretch: float) -> Graph:
    """The candidate and what it lacks, given a graph in which demanded distances are exact."""
    for batch in demand.batches():
        exact = shortest_trees(known, batch.roots)
        candidate = mend(candidate, exact, batch, allowed_distances(exact, batch, stretch))
    return candidate
