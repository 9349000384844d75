"""The one door through which SciPy, NumPy and NetworkX graphs enter, and results leave."""

import os
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from starmesh.graphs.graph import Edges
from starmesh.graphs.labelled import LabelledGraph, Labels, Unit
from starmesh.io.listing import Listing, in_unit, simplify
from starmesh.io.matrices import canonical_graph, list_matrix, square_entries
from starmesh.io.options import DEFAULTS, Meaning, ReadOptions
from starmesh.support.errors import InputError

GraphLike = Any
"""A SciPy sparse or NumPy matrix, a NetworkX graph, or what `starmesh.read_graph` returns."""


def as_labelled(
    graph: GraphLike, unit: Unit = "conductance", weight: str | None = "weight"
) -> LabelledGraph:
    """Check a user's graph, whose weights are in `unit`. `weight` is NetworkX's edge attribute."""
    if isinstance(graph, LabelledGraph):
        return in_unit(graph, unit)
    if (ready := canonical_graph(graph)) is not None:
        return LabelledGraph(ready, Labels(range(ready.n)), unit=unit)
    if is_networkx(graph):
        return _from_networkx(graph, unit, weight)
    entries = square_entries(graph if sp.issparse(graph) else _dense(graph), "the matrix")
    entries = entries.astype(np.float64) if entries.dtype.kind in "iu" else entries
    entries = entries.tocsr().tocoo()  # SciPy's repeated entries add, whatever they stand for
    listing = list_matrix(entries, Labels(range(entries.shape[0])), "the matrix")
    labelled = simplify(listing, ReadOptions(repeats="mean"), unit)
    _require_symmetric(entries)
    return labelled


def like(original: GraphLike, result: LabelledGraph, weight: str | None = "weight") -> Any:
    """A result in the kind of container that the user passed in. Matrices come back sparse."""
    if isinstance(original, LabelledGraph | str | os.PathLike):
        return result
    if is_networkx(original):
        graph = result.to_networkx(weight or "weight")
        graph.add_nodes_from((node, original.nodes[node]) for node in graph if node in original)
        return graph
    matrix = result.graph.adjacency()
    if getattr(original, "format", None) == "csr" and (
        np.may_share_memory(matrix.data, original.data)
        or np.may_share_memory(matrix.indices, original.indices)
    ):
        matrix = matrix.copy()
    return sp.csr_matrix(matrix) if isinstance(original, sp.spmatrix) else matrix


def is_networkx(graph: object) -> bool:
    """Without importing NetworkX: whoever holds one of its graphs has done that."""
    return "networkx" in sys.modules and isinstance(graph, sys.modules["networkx"].Graph)


def list_networkx(graph: Any, weight: str | None, default: Any, origin: str) -> Listing:
    """An edge that lacks the attribute `weight` has `default`."""
    labels = Labels(list(graph))
    if not labels.values:
        raise InputError(f"{origin} has no vertices")
    rows = [(u, v, data.get(weight, default)) for u, v, data in graph.edges(data=True)]

    def locate(row: int) -> str:
        return f"{origin}, edge {rows[row][0]}-{rows[row][1]}"

    weights = np.empty(len(rows))
    for row, (_, _, value) in enumerate(rows):
        try:
            weights[row] = float(value)
        except (TypeError, ValueError, OverflowError):
            fault = "is missing" if value is None else f"is {value!r}, which is not a number"
            raise InputError(f"{locate(row)}: its {weight!r} {fault}") from None
    ends = [labels.lookup([row[end] for row in rows]) for end in (0, 1)]
    meaning: Meaning | None = None if weight else "none"
    edges = Edges.of(ends[0], ends[1], weights)
    return Listing(origin, labels, edges, locate, meaning, graph.is_directed())


def _from_networkx(graph: Any, unit: Unit, weight: str | None) -> LabelledGraph:
    """As in NetworkX, an edge without a weight has 1, and a multigraph's edges are parallel."""
    weighted = any(weight in data for _, _, data in graph.edges(data=True))
    if not weighted and weight not in (None, "weight") and graph.number_of_edges():
        raise InputError(f"no edge of the graph has the attribute {weight!r}")
    listing = replace(list_networkx(graph, weight, 1, "the graph"), meaning=None)
    if not graph.is_directed():
        return simplify(listing, ReadOptions(repeats="parallel"), unit)
    try:
        return simplify(listing, DEFAULTS if weighted else ReadOptions(weights="none"), unit)
    except InputError as error:
        cause, open_question, _ = str(error).partition("; say --repeats")
        raise InputError(cause + "; pass an undirected graph" * bool(open_question)) from None


def _dense(graph: object) -> np.ndarray:
    try:
        array = np.asarray(graph)
    except ValueError:
        raise InputError("the matrix's rows differ in length") from None
    if array.ndim == 0:
        raise InputError(
            "a graph is a SciPy or NumPy matrix, a NetworkX graph or the result of "
            f"starmesh.read_graph, not {type(graph).__name__}"
        )
    return array


def _require_symmetric(entries: sp.coo_array) -> None:
    """Up to the rounding of the matrix's own number type."""
    precision = np.finfo(entries.dtype if entries.dtype.kind == "f" else np.float64).eps
    matrix = entries.tocsr().astype(np.float64)
    gaps = (abs(matrix - matrix.T) > abs(matrix) * precision**0.75).tocoo()
    if gaps.nnz:
        i, j = gaps.row[0], gaps.col[0]
        raise InputError(
            f"the matrix is not symmetric: entry ({i}, {j}) is {matrix[i, j]:g} and entry "
            f"({j}, {i}) is {matrix[j, i]:g}; starmesh works on undirected graphs"
        )
