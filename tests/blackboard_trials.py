"""Graphs that are hard to sample against, for the tests and benchmarks of the blackboard model."""

import numpy as np

from starmesh.graphs.graph import Edges, Graph

FAMILIES = "clique", "bridges", "components", "wide", "tails", "hub", "band", "faint clusters"


def hard_graph(family, n, rng):
    """A dense graph on n vertices."""
    u, v = np.triu_indices(n, 1)
    weights, cluster = 10 ** rng.uniform(-0.5, 0.5, len(u)), np.arange(n) * 3 // n
    inside = cluster[u] == cluster[v]
    match family:
        case "bridges":  # cliques, joined by a few edges of any weight
            weights *= inside
            bridges = rng.choice(np.flatnonzero(~inside), 4, replace=False)
            weights[bridges] = 10 ** rng.uniform(-20, 2, 4)
        case "components":
            weights *= inside & (u % 17 > 0) & (v % 17 > 0)
        case "wide":
            weights = 10 ** rng.uniform(-15, 15, len(u))
        case "tails":  # a clique, and a path that hangs from it
            weights *= (v < 0.8 * n) | (v == u + 1)
        case "hub":
            weights *= np.where(u == 0, 1e4, 1) * np.where(rng.random(len(u)) < 0.002, 100, 1)
        case "band":
            weights *= v - u < n // 4
        case "faint clusters":  # cliques, joined by many faint edges
            weights *= np.where(inside, 1, 10.0 ** -rng.integers(3, 30))
    return Graph.from_edges(n, Edges.of(u, v, weights))
