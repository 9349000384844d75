"""The `Reducer` for any signs: an LU factor of the interior block, with partial pivoting."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from starmesh.graphs.graph import Graph
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.errors import VertexError
from starmesh.support.memory import require_memory
from starmesh.support.threads import serial_blas

MOST_DENSE = 2000  # vertices; a larger block goes to SuperLU
SINGULAR = 1e12  # the growth from currents to potentials at which only four digits would be right
SHIFT = 2.0**-48  # on the diagonal, so that an exactly singular block can be told where it is
COLUMNS_AT_ONCE = 256


class Pivoted:
    """A `Reducer` on an adjacency matrix.

    Args:
        weights: The symmetric adjacency matrix.
        sizes: (n,) each vertex's sum of absolute weights, before any of them cancelled.
        terminals: The terminals.
        interior: The other vertices, apart from those that never had an edge.
        names: (n,) the vertex that an error calls each row.

    Raises:
        VertexError: The interior block is singular, or within rounding of it.
    """

    def __init__(
        self,
        weights: sp.csr_array,
        sizes: Floats,
        terminals: Vertices,
        interior: Vertices,
        names: Vertices | Integers,
    ) -> None:
        self._weights, self._terminals, self._interior = weights, terminals, interior
        rows = weights[interior]
        self._spokes = rows[:, terminals]
        scales = 1 / np.sqrt(sizes[interior])
        block = sp.diags_array(rows.sum(axis=1)) - rows[:, interior]
        with serial_blas():
            self._solve, weakest = _factored(block, scales)
        if weakest is not None:
            raise VertexError(
                "the network is singular near vertex {}: negative weights cancel the positive "
                "ones there, so that currents do not decide the potentials",
                int(names[interior[weakest]]),
            )

    def complement(self) -> Graph:
        t = len(self._terminals)
        reached = np.unique(self._spokes.indices)
        require_memory(40 * len(reached) ** 2, "this dense result", "keep fewer terminals")
        spokes, mesh = self._spokes[:, reached].tocsc(), np.empty((len(reached), len(reached)))
        with serial_blas():
            for low in range(0, len(reached), COLUMNS_AT_ONCE):
                some = slice(low, low + COLUMNS_AT_ONCE)
                mesh[:, some] = spokes.T @ self._solve(spokes[:, some].toarray())
        np.fill_diagonal(mesh, 0)
        starts = len(reached) * np.searchsorted(reached, np.arange(t + 1))
        entries = ((mesh + mesh.T) / 2).ravel(), np.tile(reached, len(reached)), starts
        among = self._weights[self._terminals][:, self._terminals].sorted_indices()
        total = among + sp.csr_array(entries, shape=(t, t))  # which stores no zeros
        return Graph(total.indptr.astype(np.int64), total.indices.astype(np.int32), total.data)

    def move(self, currents: Floats) -> Floats:
        with serial_blas():
            inner = self._solve(currents[self._interior])
        return currents[self._terminals] + self._spokes.T @ inner

    def extend(self, potentials: Floats, currents: Floats) -> Floats:
        pushed = currents[self._interior] + self._spokes @ potentials
        with serial_blas():
            currents[self._interior] = self._solve(pushed)
        currents[self._terminals] = potentials
        return currents


def _factored(block: sp.csr_array, scales: Floats) -> tuple[Callable[[Floats], Floats], int | None]:
    """A solver for the block, and where its null vector is largest if it is singular.

    Rows and columns are scaled by the weights that went into them, so that an entry which is small
    through cancellation stays small.
    """
    size, column = len(scales), scales[:, None]
    if size == 0:
        return np.copy, None
    scaled = block * column * scales
    solve = _lu(scaled)
    probe = np.random.default_rng(0).standard_normal((size, 1))
    near = solve or _lu(scaled + SHIFT * sp.eye_array(size))
    assert near is not None
    for _ in range(2):  # inverse iteration
        probe = near(probe / np.linalg.norm(probe))
    if solve is None or not np.linalg.norm(probe) < SINGULAR:
        return near, int(np.abs(column * probe).argmax())
    return lambda currents: column * near(column * currents), None


def _lu(matrix: sp.sparray) -> Callable[[Floats], Floats] | None:
    """None if a pivot is exactly 0."""
    if matrix.shape[0] <= MOST_DENSE:
        factor, swaps, zero_pivot = lapack.dgetrf(matrix.toarray(order="F"), overwrite_a=True)
        return None if zero_pivot else lambda columns: lapack.dgetrs(factor, swaps, columns)[0]
    from scipy.sparse.linalg import splu

    try:
        solve: Callable[[Floats], Floats] = splu(
            matrix.tocsc(), "MMD_AT_PLUS_A", 0.1, options={"SymmetricMode": True}
        ).solve
    except RuntimeError:
        return None
    return solve
