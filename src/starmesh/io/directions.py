"""Comparing the two directions of edges that a list gives both ways."""

from dataclasses import replace
from typing import Literal

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.support.arrays import Mask
from starmesh.support.threads import parallel_map

EQUAL = 1e-12  # relative


class Directions:
    """The rows that run from a lower vertex to a higher one, and those that run back."""

    def __init__(self, both: Graph, rows: Edges, parallel: Literal["sum", "min"]) -> None:
        """`both` is the graph of all the rows, with repeats merged as `parallel` says."""
        self._both, self._rows = both, rows
        ways = rows.sources < rows.targets, rows.sources > rows.targets
        self._up, self._down = parallel_map(
            lambda way: Graph.from_edges(both.n, rows[way], parallel), ways
        )
        self.two_way: int = self._up.m + self._down.m - both.m

    def are_mostly_two_way(self) -> bool:
        """Whether reversed repeats look like the two directions of one edge, not like circuits."""
        return self.two_way > max(1, self._both.m / 2)

    def are_symmetric(self) -> bool:
        return self.two_way == self._both.m and bool(_equal(self._up, self._down).all())

    def mean(self) -> Graph:
        """Of conductances: each edge with the mean of the directions that are listed."""
        if self.two_way == self._both.m:
            return replace(self._both, weights=self._both.weights / 2)
        ways = self._up.adjacency().sign() + self._down.adjacency().sign()
        return replace(self._both, weights=self._both.weights / ways.data)

    def unmatched(self) -> tuple[int, int]:
        """How many edges have no reverse of equal weight, and the first row of such an edge."""
        shifted = (
            replace(way, weights=np.where(way.weights == 0, -1, way.weights))
            for way in (self._up, self._down)
        )
        up, down = Graph.aligned(*shifted)
        differ = replace(up, weights=np.where(_equal(up, down), 0.0, 1.0)).adjacency()
        faulty = differ[self._rows.sources, self._rows.targets]
        return int(differ.sum()) // 2, int(faulty.argmax())


def _equal(first: Graph, second: Graph) -> Mask:
    return np.isclose(first.weights, second.weights, rtol=EQUAL, atol=0)
