"""An exact test of how two Laplacians compare, at the price of an elimination a side."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.elimination import eliminate, lifting_scale
from starmesh.laplacian.plan import Plan


class Pencil:
    """A graph and an approximation of it, with the same pattern (see `Graph.aligned`).

    The plan grounds each component. A difference of the two is a graph with signed weights, and
    it is positive definite exactly when all its pivots are positive.
    """

    def __init__(self, exact: Graph, approximate: Graph, plan: Plan) -> None:
        self._exact, self._approximate, self._plan = exact, approximate, plan
        self._scale = min(lifting_scale(exact), lifting_scale(approximate))

    def is_above(self, low: float) -> bool:
        """Whether low·L ≺ L'."""
        return self._is_definite(-low, 1)

    def is_below(self, high: float) -> bool:
        """Whether L' ≺ high·L."""
        return self._is_definite(1, -1 / high)

    def _is_definite(self, of_exact: float, of_approximate: float) -> bool:
        weights = self._exact.weights * (of_exact * self._scale)
        weights += self._approximate.weights * (of_approximate * self._scale)
        signed = Graph(self._exact.indptr, self._exact.indices, weights)
        pivots = eliminate(signed, self._plan).pivots
        return bool(((pivots > 0) & np.isfinite(pivots)).all())
