"""Measuring a spanner's stretch, and repairing one that has too much."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.distances import Trees, shortest_trees
from starmesh.spanners.percent import Percent, Stretch, amount
from starmesh.spanners.subgraphs import merge
from starmesh.support.arrays import Floats

ROUNDING = 1 + 1e-12  # for a path that is summed in another order; `mend` is then strict


def max_stretch(graph: Graph, spanner: Graph, demand: Demand, percent: bool = False) -> float:
    """The most that any demanded distance grew, by exact searches from every root.

    Args:
        graph: The whole graph, whose weights are lengths.
        spanner: A subgraph.
        demand: The pairs to measure. Those that the graph leaves apart count as 0.
        percent: Measure each growth in percent of its distance.

    Returns:
        The stretch, which is infinite if the spanner separates a pair.
    """
    worst = 0.0
    for batch in demand.batches():
        exact = shortest_trees(graph, batch.roots).distances
        kept = shortest_trees(spanner, batch.roots).distances
        needed = batch.wanted() & np.isfinite(exact)
        worst = float(_growth(exact, kept, percent).max(where=needed, initial=worst))
    return worst


def _growth(exact: Floats, kept: Floats, percent: bool) -> Floats:
    """NaN where both distances are infinite."""
    with np.errstate(all="ignore"):
        growth = kept - exact
        if percent:
            np.divide(100 * growth, exact, out=growth, where=growth > 0)
    return growth


def longest_allowed(exact: Floats, stretch: Stretch) -> Floats:
    """The longest that distances may become, rounded so that `max_stretch` stays in bounds."""
    percent, most = isinstance(stretch, Percent), amount(stretch)
    with np.errstate(over="ignore"):
        allowed = exact + (exact * most / 100 if percent and most else most)
    if percent:  # a bound that overflows must still be one, and have a finite growth
        np.minimum(allowed, np.maximum(exact, np.finfo(float).max / 128), out=allowed)
    while (rounded_up := _growth(exact, allowed, percent) > most).any():
        allowed[rounded_up] = np.nextafter(allowed[rounded_up], 0)
    return allowed


def allowed_distances(exact: Trees, batch: Demand, stretch: Stretch) -> Floats:
    """The longest that each distance may become: infinite where nothing is demanded."""
    allowed = longest_allowed(exact.distances, stretch)
    allowed[~batch.wanted()] = np.inf
    return allowed


def mend(candidate: Graph, exact: Trees, batch: Demand, allowed: Floats) -> Graph:
    """Add a shortest path for each pair of one batch that is too far apart."""
    broken = shortest_trees(candidate, batch.roots).distances > allowed
    if not broken.any():
        return candidate
    return merge(candidate.n, [candidate.edges(), exact.paths(broken)])


def repair(candidate: Graph, known: Graph, demand: Demand, stretch: Stretch) -> Graph:
    """The candidate and what it lacks, given a graph in which demanded distances are exact."""
    for batch in demand.batches():
        exact = shortest_trees(known, batch.roots)
        candidate = mend(candidate, exact, batch, allowed_distances(exact, batch, stretch))
    return candidate
