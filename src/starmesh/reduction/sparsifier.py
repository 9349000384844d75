"""A sparsifier that is checked before it is handed out."""

import numpy as np

from starmesh.coordinator.wire import round_weights
from starmesh.graphs.graph import Edges, Graph
from starmesh.laplacian.grounding import required_plan
from starmesh.laplacian.pencil import Pencil
from starmesh.laplacian.resistance import leverages

MARGIN = 1e-9


def certified_sparsifier(
    graph: Graph, epsilon: float, rng: np.random.Generator, bits: int | None = None
) -> Edges:
    """Few of the graph's edges, reweighted, with (1-ε) L ≼ L' ≼ (1+ε) L verified.

    Weights keep `bits` bits after the leading one; by default, as few as ε allows.
    """
    edges = graph.edges()
    if graph.m == 0:
        return edges
    bits = int(np.ceil(np.log2(4 / epsilon))) if bits is None else bits
    plan = required_plan(graph, 10, "checking a sparsifier", "use another method")
    scores, draws = leverages(graph, edges, rng), rng.random(graph.m)
    strengths, rate = graph.strengths(), 2 / epsilon**2
    for _ in range(12):
        chances = np.minimum(1, rate * scores)
        chosen = draws < chances
        sample = edges[chosen]
        weights = sample.weights / chances[chosen]
        with np.errstate(all="ignore"):
            for _ in range(5):
                held = np.bincount(sample.sources, weights, graph.n)
                held += np.bincount(sample.targets, weights, graph.n)
                factor = np.sqrt(strengths / held)
                weights = weights * factor[sample.sources] * factor[sample.targets]
        sample = sample.with_weights(round_weights(weights, bits))
        if np.isfinite(sample.weights).all():
            pencil = Pencil(*graph.aligned(Graph.from_edges(graph.n, sample)), plan)
            if pencil.is_above(1 - epsilon + MARGIN) and pencil.is_below(1 + epsilon - MARGIN):
                return sample
        rate *= 1.4
    return edges
