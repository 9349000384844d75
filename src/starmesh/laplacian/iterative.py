"""Conjugate gradients under an approximate Cholesky factor, for graphs that fill in."""

import approx_chol
import numpy as np
import scipy.sparse as sp

from starmesh.graphs.graph import Edges, Graph
from starmesh.laplacian.spread import is_well_scaled
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import summing_kernel

MOST_STEPS = 1000
COST_OF_STEP = 600  # for each stored entry, in operations of dense elimination


def cost_of_solves(graph: Graph, count: float, steps: int) -> float:
    """What the solves would cost, or infinity where rounding would spoil them."""
    if not is_well_scaled(graph):
        return np.inf
    return COST_OF_STEP * (len(graph.indices) + graph.n) * (count * steps + 25)


def demand_of_flows(n: int, edges: Edges, flows: Floats) -> Floats:
    """The net current that leaves each vertex when the edges carry these flows."""
    leaving = np.bincount(edges.sources, flows, n)
    return (leaving - np.bincount(edges.targets, flows, n)).astype(float)


def currents(graph: Graph, potentials: Floats) -> Floats:
    """L x, summed from differences so that a large common potential does not cancel."""
    result = np.empty(graph.n)
    _currents(*graph.rows, np.ascontiguousarray(potentials), result)
    return result


@summing_kernel
def _currents(
    indptr: Integers, indices: Vertices, weights: Floats, potentials: Floats, result: Floats
) -> None:
    for v in range(len(result)):
        own, total = potentials[v], 0.0
        for e in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
            total += weights[e] * (own - potentials[np.uint32(indices[e])])
        result[v] = total


class IterativeSolver:
    """Solves L x = b for any b that sums to zero on each component."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._component = graph.components()[1]
        self._sizes = np.bincount(self._component)
        self._unit = graph.weights.max()
        unitless = graph.adjacency() / self._unit
        laplacian = sp.diags_array(unitless.sum(axis=1)) - unitless
        self._factor = approx_chol.factorize(laplacian.tocsr())

    def solve(self, demand: Floats, tolerance: float = 1e-10) -> Floats:
        """Potentials whose error in the energy norm is about `tolerance` times their own size."""
        potentials, residual = np.zeros(len(demand)), demand.copy()
        direction = self.precondition(residual)
        energy = residual @ direction
        target = tolerance**2 * energy
        for _ in range(MOST_STEPS):
            if energy <= target:
                return potentials
            flow = currents(self._graph, direction)
            step = energy / (direction @ flow)
            potentials += step * direction
            residual -= step * flow
            guess = self.precondition(residual)
            previous, energy = energy, residual @ guess
            direction *= energy / previous
            direction += guess
        raise InputError(f"the iterative solver did not converge in {MOST_STEPS} steps")

    def precondition(self, residual: Floats) -> Floats:
        """An approximate solve. It first clears the net current that rounding left."""
        if len(self._sizes) == 1:
            residual -= residual.mean()
        else:
            residual -= (np.bincount(self._component, residual) / self._sizes)[self._component]
        return self._factor.solve(residual) / self._unit
