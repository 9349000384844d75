"""The one door through which graphs in memory enter, and through which results leave."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, Union, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import ADDED, LabelledGraph, MatrixMark
from starmesh.graphs.labels import Labels
from starmesh.graphs.meaning import Quantity, Unit
from starmesh.io.attributes import AttributedEdges
from starmesh.io.columns import OpenWeightError, names_a_weight
from starmesh.io.listing import Listing, simplify
from starmesh.io.matrices import canonical_graph, list_matrix, square_entries
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

if TYPE_CHECKING:
    import networkx as nx

GraphLike: TypeAlias = Union[
    Graph,
    LabelledGraph,
    "nx.Graph",
    sp.sparray,
    sp.spmatrix,
    NDArray[Any],
    Sequence[Sequence[float]],
    str,
    os.PathLike[str],
]
"""An adjacency matrix or Laplacian, a NetworkX graph, a file, or what `read_graph` returns."""
GraphResult: TypeAlias = Union[Graph, LabelledGraph, "nx.Graph", sp.csr_array, sp.csr_matrix]
"""A graph of the kind that was passed. A matrix comes back sparse, and a file as LabelledGraph."""


def as_labelled(
    graph: GraphLike,
    unit: Unit | None = "conductance",
    weight: str | None = "weight",
    undirected: bool = False,
) -> LabelledGraph:
    """Check a graph in memory, and give its weights in `unit`, or as they are without one.

    `weight` is NetworkX's edge attribute, and None makes any graph unweighted. `undirected` lets
    one-way edges serve as lengths.
    """
    options = ReadOptions(weights=None if weight else "none", undirected=undirected)
    if is_networkx(graph):
        parallel = not graph.is_directed()
        options = replace(options, repeats="parallel" if parallel else "auto")
        return simplify(_list_networkx(graph, weight), options, unit)
    if isinstance(graph, LabelledGraph):
        labelled = graph
    elif isinstance(graph, Graph):
        labelled = LabelledGraph(graph, Labels(range(graph.n)))
    elif (mark := MatrixMark.of(graph)).meaning != ADDED and (ready := canonical_graph(graph)):
        rows, is_laplacian = ready
        meaning = "conductance" if is_laplacian else cast("Quantity | None", mark.meaning)
        labelled = LabelledGraph(rows, Labels(range(rows.n)), mark.ground, meaning)
    else:
        return _from_matrix(graph, replace(options, repeats="mean"), unit)
    if undirected and labelled.one_way:
        labelled = replace(labelled, one_way=None)
    if weight is None:
        ones = replace(labelled.graph, weights=np.ones_like(labelled.graph.weights))
        labelled = replace(labelled, graph=ones, meaning=None, as_lengths=None, refusals={})
    return labelled.in_unit(unit) if unit else labelled


def like(
    originals: Sequence[GraphLike], result: LabelledGraph, weight: str | None = "weight"
) -> GraphResult:
    """A result in the kind of container of the first original. It shares no array with any."""
    first = originals[0]
    if isinstance(first, LabelledGraph | str | os.PathLike):
        return result
    if is_networkx(first):
        graph = result.to_networkx(_result_attribute(first, weight))
        for original in filter(is_networkx, reversed(originals)):
            nodes = original.nodes
            graph.add_nodes_from([(node, nodes[node]) for node in graph if node in nodes])
        return graph
    if isinstance(first, Graph):
        return result.graph
    matrix = result.graph.adjacency()
    lenders: list[Any] = [one for one in originals if getattr(one, "format", None) == "csr"]
    shared = np.may_share_memory
    if any(shared(one.data, matrix.data) or shared(one.indices, matrix.indices) for one in lenders):
        matrix = matrix.copy()
    return result.marked(sp.csr_matrix(matrix) if isinstance(first, sp.spmatrix) else matrix)


def is_networkx(graph: object) -> TypeGuard[nx.Graph]:
    """Without importing NetworkX: whoever holds one of its graphs has done that."""
    return "networkx" in sys.modules and isinstance(graph, sys.modules["networkx"].Graph)


def _result_attribute(original: nx.Graph, weight: str | None) -> str:
    """The attribute that the original's weights were read from."""
    if weight == "weight" and not _has_attribute(original, weight):
        weight = _evident_attribute(_attributed(original))
    return weight or "weight"


def _has_attribute(graph: nx.Graph, name: str) -> bool:
    defaults = graph.graph.get("edge_default", {})
    return name in defaults or any(name in data for _, _, data in graph.edges(data=True))


def _attributed(graph: nx.Graph) -> AttributedEdges:
    labels, rows = Labels(list(graph)), list(graph.edges(data=True))
    sources, targets = (labels.lookup([row[end] for row in rows]) for end in (0, 1))
    data, defaults = [row[2] for row in rows], graph.graph.get("edge_default", {})
    return AttributedEdges(
        "the graph", labels, sources, targets, data, graph.is_directed(), defaults, graph.graph
    )


def _list_networkx(graph: nx.Graph, weight: str | None) -> Listing:
    """As in NetworkX, an edge that lacks the attribute asked for has weight 1."""
    edges = _attributed(graph)
    if weight is None or _has_attribute(graph, weight) or not edges.data:
        listing = edges.listing(weight, default=1)
    elif weight == "weight":
        listing = edges.listing(_evident_attribute(edges))
    else:
        raise InputError(f"no edge of the graph has the attribute {weight!r}")
    if listing.meaning == "none" and weight and not graph.is_directed():
        listing = replace(listing, meaning=None)  # a multigraph's edges are parallel
    return replace(listing, in_file=False)


def _evident_attribute(edges: AttributedEdges) -> str | None:
    """Without a "weight", an attribute that says what it is serves. Others are asked about."""
    try:
        found = edges.find_weight(DEFAULTS)
        if found is None or names_a_weight(found):
            return found
        candidates: Sequence[str] = [found]
    except OpenWeightError as error:
        candidates = error.candidates
    raise InputError(
        f"the graph's edges have no 'weight', but they have {quoted(candidates)}; "
        f"say weight={candidates[0]!r} to use it, or weight=None for an unweighted graph"
    )


def _from_matrix(matrix: Any, options: ReadOptions, unit: Unit | None) -> LabelledGraph:
    entries = square_entries(matrix if sp.issparse(matrix) else _dense(matrix), "the matrix")
    listing = list_matrix(entries, Labels(range(entries.shape[0])), "the matrix")
    mark = MatrixMark.of(matrix)
    listing = listing.marked(mark.meaning, mark.ground)
    if listing.meaning != "length" and not listing.edges.weights.all():
        rows, locate = np.flatnonzero(listing.edges.weights), listing.locate
        refusal = (
            "the matrix stores zeros, which may be edges of length 0 or no edges; call its "
            "eliminate_zeros(), or pass a NetworkX graph with those edges"
        )
        listing = replace(
            listing,
            edges=listing.edges[rows],
            locate=lambda row: locate(rows[row]),
            length_refusal=None if listing.meaning else refusal,
        )
    labelled = simplify(listing, replace(options, undirected=True), unit)
    _require_symmetric(entries)
    return replace(labelled, notes=())


def _dense(graph: object) -> NDArray[Any]:
    if np.ma.is_masked(graph):
        raise InputError("the matrix has masked entries; call its filled(0) if they are no edges")
    axes = getattr(graph, "axes", ())
    if any(list(axis) != list(range(len(axis))) for axis in axes):
        raise InputError(
            "a DataFrame's labels would be lost; pass networkx.from_pandas_edgelist or "
            "networkx.from_pandas_adjacency of it"
        )
    try:
        array = np.asarray(graph)
    except ValueError:
        raise InputError("the matrix's rows differ in length") from None
    if array.ndim == 0:
        raise InputError(
            "a graph is a SciPy or NumPy matrix, a NetworkX graph, a path or the result of "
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
