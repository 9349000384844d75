"""Conjugate gradients under an approximate Cholesky factor, for graphs that fill in."""

from collections.abc import Callable

import approx_chol
import numpy as np
import scipy.sparse as sp

from starmesh.graphs.graph import Edges, Graph
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import summing_kernel

MOST_STEPS = 1000

Solve = Callable[[Floats], Floats]
"""A map from currents (n,) to potentials (n,)."""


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
    """Write L times the (n,) `potentials` to the (n,) `result`, for a graph's CSR rows."""
    for v in range(len(result)):
        own, total = potentials[v], 0.0
        for e in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
            total += weights[e] * (own - potentials[np.uint32(indices[e])])
        result[v] = total


def conjugate_gradients(
    graph: Graph,
    precondition: Solve,
    demand: Floats,
    most_steps: int,
    *,
    relative: float = 0.0,
    absolute: float = 0.0,
) -> Floats | None:
    """Solve L x = b by preconditioned conjugate gradients (Hestenes and Stiefel).

    `IterativePencil` relies on this starting from 0, never restarting, and stopping at the first
    curvature that is not positive.

    Args:
        graph: Its Laplacian is L. The weights may have either sign.
        precondition: Applies the inverse of a positive definite preconditioner P.
        demand: b, which sums to 0 on each component.
        most_steps: When to give up.
        relative: Stop once the residual's norm in P⁻¹ has fallen by this factor.
        absolute: Or once it is this small.

    Returns:
        x, or None if the steps ran out or L proved not to be positive definite.
    """
    potentials, residual = np.zeros(len(demand)), demand.copy()
    direction = precondition(residual)
    energy = residual @ direction
    target = max(relative**2 * float(energy), absolute**2)
    for _ in range(most_steps):
        if energy <= target:
            return potentials
        flow = currents(graph, direction)
        if not (curvature := direction @ flow) > 0:
            break
        potentials += energy / curvature * direction
        residual -= energy / curvature * flow
        guess = precondition(residual)
        previous, energy = energy, residual @ guess
        direction *= energy / previous
        direction += guess
    return None


class IterativeSolver:
    """Conjugate gradients under the approximate Cholesky factor of the `approx-chol` library.

    Args:
        graph: A graph that `spread.is_well_scaled` accepts. If its weights may lie near the ends of
            the float range, pass it through `spread.normalised` first.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._component = graph.components()[1]
        self._sizes = np.bincount(self._component)
        self._unit = graph.weights.max()
        unitless = graph.adjacency() / self._unit
        laplacian = sp.diags_array(unitless.sum(axis=1)) - unitless
        self._factor = approx_chol.factorize(laplacian.tocsr())

    def solve(self, demand: Floats, tolerance: float = 1e-10) -> Floats:
        """Solve L x = b.

        Args:
            demand: (n,) the currents b, which sum to 0 on each component.
            tolerance: About the relative error of x in the energy norm.

        Returns:
            (n,) potentials, up to a constant per component.

        Raises:
            InputError: The iteration did not converge.
        """
        found = conjugate_gradients(
            self._graph, self.precondition, demand, MOST_STEPS, relative=tolerance
        )
        if found is None:
            raise InputError(f"the iterative solver did not converge in {MOST_STEPS} steps")
        return found

    def precondition(self, residual: Floats) -> Floats:
        """An approximate solve. It first clears the net current that rounding left."""
        if len(self._sizes) == 1:
            residual -= residual.mean()
        else:
            residual -= (np.bincount(self._component, residual) / self._sizes)[self._component]
        return self._factor.solve(residual) / self._unit
