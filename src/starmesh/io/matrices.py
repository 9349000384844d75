"""Adjacency matrices and Laplacians, as listings of edges."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from starmesh.graphs.graph import MAX_VERTICES, Edges, Graph
from starmesh.graphs.labelled import GROUND, Labels
from starmesh.io.listing import Listing
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import kernel
from starmesh.support.memory import require_memory

BYTES_PER_VERTEX = 120
FEWEST_ROUNDED_DIGITS = 6


def canonical_graph(matrix: Any) -> Graph | None:
    """A graph on the matrix's own arrays, if it is already exactly what `Graph` promises."""
    if not (sp.issparse(matrix) and matrix.format == "csr" and matrix.dtype.kind in "fiub"):
        return None
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1] <= MAX_VERTICES:
        return None
    graph = Graph(
        np.require(matrix.indptr, np.int64, ["C", "W"]),
        np.require(matrix.indices, np.int32, ["C", "W"]),
        np.require(matrix.data, np.float64, ["C", "W"]),
    )
    return graph if is_canonical(*graph.rows) else None


@kernel
def is_canonical(indptr: Integers, indices: Vertices, weights: Floats) -> bool:
    """One pass: each entry above the diagonal must be the next unmatched one in its mirror row."""
    n = len(indptr) - 1
    if indptr[0] != 0 or indptr[n] != len(indices) or len(weights) != len(indices):
        return False
    unmatched = np.empty(n, np.uint64)
    for u in range(n):
        if indptr[u] > indptr[u + 1]:
            return False
        unmatched[u] = indptr[u]
    for u in range(n):
        previous = u
        for e in range(unmatched[u], np.uint64(indptr[u + 1])):
            v, weight = indices[e], weights[e]
            if not (previous < v < n and 0 < weight < np.inf):
                return False
            mirror = unmatched[np.uint64(v)]
            if mirror >= np.uint64(indptr[np.uint64(v + 1)]):
                return False
            if indices[mirror] != u or weights[mirror] != weight:
                return False
            unmatched[np.uint64(v)] = mirror + np.uint64(1)
            previous = v
    return True


def require_vertices(n: int, origin: str) -> None:
    """Refuse a declared number of vertices that is absurd, before allocating for it."""
    if not 0 < n <= MAX_VERTICES:
        raise InputError(f"{origin} has {n:,} vertices; a graph needs 1 to {MAX_VERTICES:,}")
    require_memory(BYTES_PER_VERTEX * n, f"{origin}, with {n:,} vertices,", "check its size")


def square_entries(matrix: Any, origin: str) -> sp.coo_array:
    """The stored entries of a real square matrix, dense or sparse."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{origin} has shape {matrix.shape}, but a graph's matrix is square")
    if matrix.dtype.kind not in "fiub":
        raise InputError(f"{origin} holds {matrix.dtype.name} values, but weights are real numbers")
    require_vertices(matrix.shape[0], origin)
    return sp.coo_array(matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix)


def list_matrix(
    entries: sp.coo_array,
    labels: Labels,
    origin: str,
    locate: Callable[[int, int], str] | None = None,
) -> Listing:
    """Every entry as a row. `locate(i, j)` says where entry (i, j) came from."""
    edges = Edges.of(entries.row, entries.col, entries.data)
    edges = edges[edges.weights != 0]

    def place(i: int, j: int) -> str:
        entry = f"entry ({labels.values[i]}, {labels.values[j]})"
        return f"{locate(i, j) if locate else origin}, {entry}"

    def place_in(rows: Edges) -> Callable[[int], str]:
        return lambda row: place(int(rows.sources[row]), int(rows.targets[row]))

    on_diagonal = edges.sources == edges.targets
    diagonal, links = edges.weights[on_diagonal], edges.weights[~on_diagonal]
    laplacian = len(diagonal) and (diagonal > 0).all() and (links < 0).all()
    if not (laplacian and np.isfinite(edges.weights).all()):
        if len(diagonal) and (links < 0).sum() > len(links) / 2:
            row = int(np.argmin(np.isfinite(edges.weights) & (on_diagonal == (edges.weights > 0))))
            raise InputError(
                f"{place_in(edges)(row)}: {edges.weights[row]:g} cannot be in a Laplacian, which "
                "is finite, positive on its diagonal and nowhere positive off it"
            )
        return Listing(origin, labels, edges, place_in(edges), directed=True)

    n = len(labels)
    excess = _diagonal_excess(n, edges, entries.dtype)
    if (excess < 0).any():
        vertex = int(excess.argmin())
        raise InputError(
            f"{place(vertex, vertex)}: the Laplacian's diagonal is {-excess[vertex]:g} less than "
            "the rest of its row, which would be a negative shunt"
        )
    rows = edges[~on_diagonal].with_weights(-links)
    shunted = np.flatnonzero(excess)
    if len(shunted):
        shunts = Edges.of(shunted, np.full(len(shunted), n), excess[shunted])
        rows = Edges.concatenate(
            [rows, shunts, Edges(shunts.targets, shunts.sources, shunts.weights)]
        )
        labels = Labels([*labels.values, GROUND])
    ground = n if len(shunted) else None
    return Listing(
        origin, labels, rows, place_in(rows), "conductance", True, ground, ("Laplacian",)
    )


def _diagonal_excess(n: int, entries: Edges, dtype: np.dtype[Any]) -> Floats:
    """Each row's sum, or 0 where rounding in the arithmetic or in a file explains it."""

    def by_row(values: Floats) -> Floats:
        return np.bincount(entries.sources, values, n).astype(np.float64)

    sizes = np.abs(entries.weights)
    excess = by_row(entries.weights)
    precision = np.finfo(dtype if dtype.kind == "f" else np.float64).eps
    slack = precision * by_row(sizes) * (1 + np.sqrt(np.bincount(entries.sources, minlength=n)))
    if (np.abs(excess) > slack).any():
        digits, last_place = _last_places(sizes)
        # Short weights are taken as exact, unless a row that falls short proves them rounded.
        long_weights = (digits[entries.weights < 0] >= FEWEST_ROUNDED_DIGITS).any()
        if long_weights or ((excess < -slack).any() and digits.max() > 2 and last_place.min() < 1):
            slack += by_row(last_place)
    return np.where(np.abs(excess) > slack, excess, 0)


def _last_places(sizes: Floats) -> tuple[Floats, Floats]:
    """Each number's significant digits, and its last place if all were printed in one format."""
    exponent = np.floor(np.log10(np.maximum(sizes, 1e-290)))
    mantissa = sizes / 10**exponent
    digits = np.ones(len(sizes))
    for places in range(14):
        scaled = mantissa * 10.0**places
        longer = np.abs(scaled - np.rint(scaled)) > 1e-15 * scaled
        if not longer.any():
            break
        digits += longer
    finest = (exponent - digits + 1).min()
    return digits, 10 ** np.maximum(exponent - digits.max() + 1, finest)
