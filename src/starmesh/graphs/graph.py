"""The undirected weighted graph that every algorithm works on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from starmesh.graphs import csr
from starmesh.support.arrays import Floats, Integers, Mask, Vertices
from starmesh.support.errors import InputError

MAX_VERTICES = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Edges:
    """A list of edges in any order. This is what travels between sites and the coordinator."""

    sources: Vertices
    targets: Vertices
    weights: Floats

    @staticmethod
    def of(sources: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None) -> Edges:
        """Edges from any sequences. Weights default to 1."""
        ends = [np.require(end, np.int32, ["C", "W"]) for end in (sources, targets)]
        values = np.ones(len(ends[0])) if weights is None else weights
        return Edges(ends[0], ends[1], np.require(values, np.float64, ["C", "W"]))

    @staticmethod
    def concatenate(parts: Iterable[Edges]) -> Edges:
        lists = [Edges.of([], []), *parts]
        return Edges(
            np.concatenate([part.sources for part in lists]),
            np.concatenate([part.targets for part in lists]),
            np.concatenate([part.weights for part in lists]),
        )

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, chosen: Mask | Integers | Vertices | slice) -> Edges:
        return Edges.of(self.sources[chosen], self.targets[chosen], self.weights[chosen])

    def with_weights(self, weights: Floats) -> Edges:
        return Edges.of(self.sources, self.targets, weights)

    def renumbered(self, names: Vertices) -> Edges:
        """The same edges with vertex v called names[v]."""
        return Edges.of(names[self.sources], names[self.targets], self.weights)


@dataclass(frozen=True, eq=False)
class Graph:
    """A simple graph on vertices 0..n-1, as the rows of its symmetric adjacency matrix.

    Rows are sorted, weights are positive and finite, and there are no loops. The arrays may be
    shared with the caller, so nothing writes to them.
    """

    indptr: Integers
    indices: Vertices
    weights: Floats

    @staticmethod
    def from_edges(n: int, edges: Edges, parallel: Literal["sum", "min"] = "sum") -> Graph:
        """Merge parallel edges and drop loops. A weight of 0 is dropped by "sum", kept by "min"."""
        if n > MAX_VERTICES:
            raise InputError(f"a graph may have at most {MAX_VERTICES:,} vertices, not {n:,}")
        arrays = edges.sources, edges.targets, edges.weights
        if not len(edges.sources) == len(edges.targets) == len(edges.weights):
            raise InputError("edges need as many sources as targets and weights")
        fault, canonical = csr.inspect_edges(n, *arrays)
        if fault >= 0:
            source, target, weight = (array[fault] for array in arrays)
            raise InputError(
                f"edge {source}-{target} of weight {weight} needs ends in 0..{n - 1} "
                "and a finite weight that is not negative"
            )
        if not canonical:
            arrays = csr.sort_and_merge(n, *arrays, parallel == "min")
            if np.isinf(arrays[2]).any():
                raise InputError("parallel edges add up to more than the largest float")
        return Graph(*csr.symmetric_rows(n, *arrays))

    @property
    def n(self) -> int:
        return len(self.indptr) - 1

    @property
    def m(self) -> int:
        return len(self.indices) // 2

    @property
    def rows(self) -> csr.Rows:
        """The three arrays, to pass to a kernel."""
        return self.indptr, self.indices, self.weights

    def edges(self) -> Edges:
        """Each edge once, lower end first, sorted by source and then target."""
        return Edges(*csr.upper_edges(*self.rows))

    def adjacency(self) -> sp.csr_array:
        """The symmetric adjacency matrix, on the graph's own arrays."""
        small = len(self.indices) <= MAX_VERTICES
        indptr = self.indptr.astype(np.int32) if small else self.indptr
        matrix = sp.csr_array((self.weights, self.indices, indptr), shape=(self.n, self.n))
        matrix.has_canonical_format = True
        return matrix

    def degrees(self) -> Integers:
        """How many neighbours each vertex has."""
        return np.diff(self.indptr)

    def strengths(self) -> Floats:
        """The total weight at each vertex."""
        return self.adjacency() @ np.ones(self.n)

    def touched(self) -> Vertices:
        """The vertices that have an edge, in rising order."""
        return np.flatnonzero(self.degrees()).astype(np.int32)

    def components(self) -> tuple[int, Vertices]:
        """The number of components, and each vertex's, numbered by their lowest vertices."""
        return csr.components(self.indptr, self.indices)

    def induced(self, vertices: Vertices) -> Graph:
        """The subgraph on distinct vertices in rising order; its vertex i is vertices[i]."""
        if len(vertices) == self.n:
            return self
        return Graph(*csr.induced_rows(*self.rows, vertices.astype(np.int32)))

    def aligned(self, other: Graph) -> tuple[Graph, Graph]:
        """Both graphs on the edges of either, with weight 0, by exception, where one has none."""
        indptr, indices, own, others = csr.merged_rows(self.rows, other.rows)
        return Graph(indptr, indices, own), Graph(indptr, indices, others)


def union(n: int, parts: Iterable[Edges], parallel: Literal["sum", "min"] = "sum") -> Graph:
    """The graph of several edge lists together."""
    return Graph.from_edges(n, Edges.concatenate(parts), parallel)
