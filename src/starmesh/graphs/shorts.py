"""Shorts: edges of infinite conductance, which make their two ends one vertex."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from starmesh.graphs.graph import Edges, Graph, lowest_of, union
from starmesh.graphs.labels import distinct
from starmesh.support.arrays import Vertices


def shorts_between(sources: Vertices, targets: Vertices) -> Edges:
    """A short from each source to its target."""
    return Edges.of(sources, targets, np.full(len(sources), np.inf))


@dataclass(frozen=True)
class Merger:
    """Each set of shorted vertices acts through one of them. The others keep their numbers.

    Attributes:
        into: (n,) the vertex that acts for each.

    Example:
        >>> line = Graph.from_edges(3, Edges.of([0, 1], [1, 2], [np.inf, 2]), "signed")
        >>> merger = Merger.of(line)
        >>> merger.into.tolist(), merger.apply(line).degrees().tolist()
        ([0, 0, 2], [1, 0, 1])
    """

    into: Vertices

    @staticmethod
    def of(graph: Graph) -> Merger:
        """For a graph's shorts. The lowest vertex of each set acts for it."""
        component = graph.where(graph.weights == np.inf).components()[1]
        return Merger(lowest_of(component)[component])

    def apply(self, graph: Graph) -> Graph:
        """The graph with each edge moved to the vertices that act for its ends."""
        return Graph.from_edges(graph.n, graph.edges().renumbered(self.into), "signed")

    def through(self, terminals: Vertices, reduce: Callable[[Vertices], Graph]) -> Graph:
        """A graph on terminals, some of which may be shorted together.

        Args:
            terminals: Distinct vertices.
            reduce: Gives the merged graph's reduction to some vertices that act for others.

        Returns:
            A graph whose vertex i is terminals[i]. Of those that are shorted together, the first
            has all the edges, and a short to each of the others.
        """
        acting = self.into[terminals]
        reduced = reduce(distinct(acting))
        if reduced.n == len(terminals):
            return reduced
        first = first_equal(acting)
        rows = np.arange(len(terminals), dtype=np.int32)
        parts = reduced.edges().renumbered(rows[first == rows]), shorts_between(first, rows)
        return union(len(terminals), parts, "signed")


def on_merged(
    graph: Graph, terminals: Vertices, reduce: Callable[[Graph, Vertices], Graph]
) -> Graph:
    """`reduce(graph, terminals)`, for a function that takes no shorts. See `Merger.through`."""
    if not graph.has_shorts:
        return reduce(graph, terminals)
    merger = Merger.of(graph)
    return merger.through(terminals, lambda kept: reduce(merger.apply(graph), kept))


def first_equal(vertices: Vertices) -> Vertices:
    """For each entry, the position of the first that equals it."""
    _, first, inverse = np.unique(vertices, return_index=True, return_inverse=True)
    return first[inverse].astype(np.int32)
