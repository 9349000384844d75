"""Spielman and Srivastava's sparsifier, with the constants of the paper's experiments."""

from dataclasses import dataclass

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.laplacian.resistance import leverages
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import kernel

OVERSAMPLING = 4.0


@dataclass(frozen=True)
class Sampler:
    """A graph's edges, each with a fixed random draw, so that samples for all ε are nested."""

    edges: Edges
    leverages: Floats
    vertices: int  # those that have an edge
    seed: int

    @staticmethod
    def of(graph: Graph, rng: np.random.Generator) -> "Sampler":
        edges = graph.edges()
        seed = int(rng.integers(2**63))
        return Sampler(edges, leverages(graph, edges, rng), len(graph.touched()), seed)

    def sample(self, epsilon: float) -> Edges:
        """Keep an edge with probability p = min(1, 4·w·R·ln(n)/ε²), and divide its weight by p."""
        rate = OVERSAMPLING * np.log(max(self.vertices, 2)) / checked_epsilon(epsilon) ** 2
        edges, draws = self.edges, np.random.default_rng(self.seed).random(len(self.edges))
        return Edges(
            *_keep(edges.sources, edges.targets, edges.weights, self.leverages, rate, draws)
        )


def spielman_srivastava(graph: Graph, epsilon: float, rng: np.random.Generator) -> Graph:
    """A reweighted subgraph that is within ε with high probability. It is not checked."""
    checked_epsilon(epsilon)
    return Graph.from_edges(graph.n, Sampler.of(graph, rng).sample(epsilon))


def checked_epsilon(epsilon: float) -> float:
    if not 0 < epsilon <= 1:
        raise InputError(f"epsilon must be above 0 and at most 1, not {epsilon}")
    return float(epsilon)


@kernel
def _keep(
    sources: Vertices,
    targets: Vertices,
    weights: Floats,
    scores: Floats,
    rate: float,
    draws: Floats,
) -> tuple[Vertices, Vertices, Floats]:
    room = 1
    for e in range(len(scores)):
        room += draws[e] < scores[e] * rate
    u, v, kept = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    count = 0
    for e in range(len(scores)):
        chance = min(1.0, scores[e] * rate)
        u[count], v[count], kept[count] = sources[e], targets[e], weights[e] / chance
        count += draws[e] < chance
    return u[:count], v[:count], kept[:count]
