"""Each vertex's nearest terminal, and the bounds that follow from a path to it.

The resistance of a path bounds the effective resistance between its ends.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from starmesh.graphs.graph import Edges, Graph
from starmesh.support.arrays import Floats, Mask, Vertices


class Nearest(NamedTuple):
    """Shortest paths, where an edge's length is its resistance.

    Attributes:
        graph: The graph, whose weights are conductances.
        terminal: (n,) the place among the terminals of each vertex's nearest, or 0 without one.
        distances: (n,) to that terminal, times `unit`. They are infinite without one.
        unit: A weight in the middle of the graph's range, so that lengths do not overflow.
    """

    graph: Graph
    terminal: Vertices
    distances: Floats
    unit: float

    @staticmethod
    def of(graph: Graph, terminals: Vertices) -> "Nearest":
        unit = float(np.sqrt(graph.weights.min()) * np.sqrt(graph.weights.max()))
        lengths = graph.adjacency()
        with np.errstate(over="ignore"):
            lengths.data = unit / graph.weights
        distances, _, sources = sp.csgraph.dijkstra(
            lengths, indices=terminals, min_only=True, return_predecessors=True
        )
        name = np.zeros(graph.n, np.int32)
        name[terminals] = np.arange(len(terminals))
        name[sources >= 0] = name[sources[sources >= 0]]
        return Nearest(graph, name, distances, unit)

    def moved(self, edges: Edges) -> Edges:
        """The edges between their ends' nearest terminals."""
        return edges.renumbered(self.terminal)

    def movable(self, edges: Edges, change: float) -> Mask:
        """Light edges that can be `moved` together, changing √(xᵀLx) by this fraction at most."""
        roots = np.sqrt(self.distances)
        with np.errstate(over="ignore"):
            loads = edges.weights / self.unit * (roots[edges.sources] + roots[edges.targets]) ** 2
            order = np.argsort(loads, kind="stable")
            chosen = np.empty(len(edges), bool)
            chosen[order] = np.cumsum(loads[order]) <= change**2
        return chosen

    def stiffness(self) -> Floats:
        """Each vertex's strength times its distance.

        Rounding its potential changes the energy by about this times the squared precision.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            return self.graph.strengths() / self.unit * self.distances
