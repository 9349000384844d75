"""Building a spanner pair by pair, with a path for each that is still too far apart."""

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.arcs import Arcs, kept_edges, link
from starmesh.spanners.local.distances import shortest_trees
from starmesh.spanners.local.routing import (
    TOO_HARD,
    Labels,
    Pairs,
    pairs_by_distance,
    route,
    search_space,
)
from starmesh.spanners.local.stretch import ROUNDING, allowed_distances, mend
from starmesh.spanners.percent import Stretch
from starmesh.spanners.subgraphs import merge
from starmesh.support.arrays import Floats
from starmesh.support.jit import kernel, wide

# What an edge of mean length costs beyond its count of 1. On the roads of
# `benchmarks/spanners.py percent`, it saves 2% of total length for under 1% more edges.
LENGTH_WEIGHT = 0.5
SLACK_SHARES = (1, 1 / 4, 1 / 16, 0)  # tried in turn, while a pair's search is too large


def edge_costs(edges: Edges) -> Floats:
    """What each edge adds to a spanner's cost: 1, and more for its length beyond the least."""
    extra = edges.weights - edges.weights.min(initial=np.inf)
    return 1 + LENGTH_WEIGHT * extra / edges.weights.mean() if extra.any() else 1 + extra


def greedy_spanner(graph: Graph, demand: Demand, stretch: Stretch) -> Graph:
    """From the closest pair up, add a shortest path if the pair is still too far apart.

    This is the greedy spanner of Althöfer and others, on the demanded pairs. Of several shortest
    paths it takes one with few new edges.
    """
    spanner = merge(graph.n, [])
    for batch in demand.batches():
        exact = shortest_trees(graph, batch.roots)
        allowed = allowed_distances(exact, batch, stretch)
        pairs = pairs_by_distance(batch.roots, exact.distances, allowed, rising=True)
        spanner = mend(buy_paths(graph, spanner, pairs, shortest=True), exact, batch, allowed)
    return spanner


def buy_paths(graph: Graph, owned: Graph, pairs: Pairs, shortest: bool = False) -> Graph:
    """Give each pair in turn the cheapest path that is short enough. Owned edges are free.

    Args:
        graph: The edges to choose from.
        owned: A subgraph to start with.
        pairs: The pairs, in order.
        shortest: Buy only shortest paths, as the classical greedy spanner does.

    Returns:
        `owned` and the paths. One may be missing or too long by rounding, so the caller checks.
    """
    edges, arcs, labels = search_space(graph, owned)
    _buy(arcs, labels, pairs, edge_costs(edges), np.array([0] if shortest else SLACK_SHARES, float))
    return merge(graph.n, [edges[kept_edges(arcs)]])


@kernel
def _buy(arcs: Arcs, labels: Labels, pairs: Pairs, costs: Floats, slack_shares: Floats) -> None:
    """Add the paths to the subgraph of `arcs`. A pair that it already serves needs none."""
    no_noise = np.ones(1)
    for pair in range(len(pairs.rows)):
        bound = pairs.bounds[pair]
        if route(arcs, labels, pairs, pair, bound, 0.0, costs, no_noise) >= 0:
            continue
        least = min(bound, pairs.exact[pairs.rows[pair], pairs.targets[pair]] * ROUNDING)
        for share in slack_shares:
            limit = least + share * (bound - least)
            label = route(arcs, labels, pairs, pair, limit, np.inf, costs, no_noise)
            if label != TOO_HARD:
                while label > 0:
                    link(arcs, wide(labels.edge[label]))
                    label = labels.before[label]
                break
