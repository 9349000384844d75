"""Graphs with negative weights.

The ends of the negative edges are kept while the positive graph is eliminated as usual. Then the
negative edges are added, and those few ends go by a pivoted solve, whose accuracy the result has.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Graph, lowest_of
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.laplacian.solve.pivoted import MOST_DENSE, Pivoted
from starmesh.laplacian.solve.reducer import Reducer
from starmesh.support.arrays import Floats, Vertices


def signed_complement(graph: Graph, terminals: Vertices) -> Graph:
    """`schur_complement` for finite weights of either sign.

    Raises:
        VertexError: The network is singular with its terminals grounded.
    """
    if not graph.is_signed:
        return schur_complement(graph, terminals)
    held = np.append(terminals, anchors(graph, graph.components()[1], terminals))
    if split := _split(graph, held):
        positive, negative, kept = split
        last = _last_stage(schur_complement(positive, kept), negative, kept, len(held))
    else:
        last = _whole(graph, held)
    return last.complement().induced(np.arange(len(terminals), dtype=np.int32))


def anchors(graph: Graph, component: Vertices, terminals: Vertices) -> Vertices:
    """The lowest vertex of each component that has an edge and no terminal."""
    lowest = np.delete(lowest_of(component), component[terminals])
    return lowest[graph.indptr[lowest + 1] > graph.indptr[lowest]]


def signed_reducer(
    graph: Graph, terminals: Vertices, reducer_for: Callable[[Graph, Vertices], Reducer]
) -> Reducer:
    """A `Reducer` for a signed graph, given a way to make one for a positive graph."""
    if not (split := _split(graph, terminals)):
        return _whole(graph, terminals)
    positive, negative, kept = split
    first = reducer_for(positive, kept)
    return _TwoStages(first, _last_stage(first.complement(), negative, kept, len(terminals)))


def _split(graph: Graph, terminals: Vertices) -> tuple[Graph, Graph, Vertices] | None:
    """The positive graph, the negative one, and the terminals and then its ends, if few."""
    negative = graph.where(graph.weights < 0)
    ends = np.setdiff1d(negative.touched(), terminals, assume_unique=True)
    if len(ends) > MOST_DENSE:
        return None
    return graph.where(graph.weights > 0), negative, np.append(terminals, ends)


def _last_stage(reduced: Graph, negative: Graph, kept: Vertices, count: int) -> Pivoted:
    """For the positive graph's complement on `kept`, of which the first `count` are terminals."""
    rows, place = np.arange(len(kept), dtype=np.int32), np.zeros(negative.n, np.int32)
    place[kept] = rows
    added = Graph.from_edges(len(kept), negative.edges().renumbered(place), "signed")
    weights, sizes = (
        reduced.adjacency() + added.adjacency(),
        reduced.strengths() - added.strengths(),
    )
    return Pivoted(weights, sizes, rows[:count], rows[count:], kept)


def _whole(graph: Graph, terminals: Vertices) -> Pivoted:
    weights = graph.adjacency()
    interior = np.setdiff1d(graph.touched(), terminals, assume_unique=True)
    return Pivoted(weights, abs(weights).sum(axis=1), terminals, interior, np.arange(graph.n))


class _TwoStages(NamedTuple):
    """`last` is a reducer of the graph that `first` leaves."""

    first: Reducer
    last: Pivoted

    def complement(self) -> Graph:
        return self.last.complement()

    def move(self, currents: Floats) -> Floats:
        return self.last.move(self.first.move(currents))

    def extend(self, potentials: Floats, currents: Floats) -> Floats:
        at_ends = self.last.extend(potentials, self.first.move(currents.copy()))
        return self.first.extend(at_ends, currents)
