"""The one door through which graphs in memory enter, and through which results leave."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, Union, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from starmesh.graphs.annotations import Annotations, Arc
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import ADDED, LabelledGraph, MatrixMark
from starmesh.graphs.labels import Labels
from starmesh.graphs.meaning import Quantity, Unit
from starmesh.io.attributes import AttributedEdges
from starmesh.io.columns import OpenWeightError, chosen_columns, names_a_weight
from starmesh.io.listing import Listing, simplify
from starmesh.io.matrices import canonical_graph, list_matrix, square_entries
from starmesh.io.options import DEFAULTS, ReadOptions, with_weight
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

GraphLike: TypeAlias = Union[
    Graph,
    LabelledGraph,
    "nx.Graph",
    "pd.DataFrame",
    sp.sparray,
    sp.spmatrix,
    NDArray[Any],
    Sequence[Sequence[float]],
    str,
    os.PathLike[str],
]
"""An adjacency matrix or Laplacian, a NetworkX graph, a DataFrame, a file or a `LabelledGraph`."""
GraphResult: TypeAlias = Union[
    Graph, LabelledGraph, "nx.Graph", "pd.DataFrame", sp.csr_array, sp.csr_matrix
]
"""A graph of the kind that was passed. A matrix comes back sparse, and a file as LabelledGraph."""


def as_labelled(
    graph: GraphLike,
    unit: Unit | None = "conductance",
    weight: str | None = "weight",
    reading: ReadOptions = DEFAULTS,
) -> LabelledGraph:
    """Check a graph in memory, and give its weights in `unit`, or as they are without one.

    `weight` is NetworkX's edge attribute or a DataFrame's column, and None makes any graph
    unweighted.
    """
    if is_frame(graph) and not _is_bare_matrix(graph):
        from starmesh.io.frames import list_frame

        options = with_weight(reading, weight)
        return simplify(list_frame(graph, options), options, unit)
    if is_networkx(graph):
        options = reading if weight else with_weight(reading, None)
        if options.repeats == "auto" and not graph.is_directed():
            options = replace(options, repeats="parallel")
        weight = next(iter(chosen_columns(reading)[2:]), weight)
        return simplify(_list_networkx(graph, weight), options, unit)
    mark, is_told = MatrixMark.of(graph), reading.weights or reading.matrix
    if isinstance(graph, LabelledGraph):
        labelled = graph
    elif isinstance(graph, Graph):
        labelled = LabelledGraph(graph, Labels(range(graph.n)))
    elif mark.meaning != ADDED and not is_told and (ready := canonical_graph(graph)):
        rows, is_laplacian = ready
        meaning = "conductance" if is_laplacian else cast("Quantity | None", mark.meaning)
        labelled = LabelledGraph(rows, Labels(range(rows.n)), mark.ground, meaning)
    else:
        options = reading if weight else with_weight(reading, None)
        return _from_matrix(graph, replace(options, repeats="mean"), unit)
    if reading.undirected and labelled.one_way:
        labelled = replace(labelled, one_way=None)
    if weight is None:
        ones = replace(labelled.graph, weights=np.ones_like(labelled.graph.weights))
        labelled = replace(labelled, graph=ones, meaning=None, listed=None, refusals={})
    return labelled.in_unit(unit) if unit else labelled


def like(
    originals: Sequence[GraphLike], result: LabelledGraph, weight: str | None = "weight"
) -> GraphResult:
    """A result in the kind of container of the first original. It shares no array with any."""
    first = originals[0]
    if isinstance(first, LabelledGraph | str | os.PathLike):
        return result
    if is_networkx(first):
        given = result.labels.annotations
        return result.to_networkx(
            (given.weight if given and weight == "weight" else weight) or "weight"
        )
    if isinstance(first, Graph):
        return result.graph
    if is_frame(first) and not _is_bare_matrix(first):
        from starmesh.io.frames import frame_like

        return frame_like(list(filter(is_frame, originals)), result, with_weight(DEFAULTS, weight))
    matrix = result.graph.adjacency()
    lenders: list[Any] = [one for one in originals if getattr(one, "format", None) == "csr"]
    shared = np.may_share_memory
    if any(shared(one.data, matrix.data) or shared(one.indices, matrix.indices) for one in lenders):
        matrix = matrix.copy()
    return result.marked(sp.csr_matrix(matrix) if isinstance(first, sp.spmatrix) else matrix)


def is_frame(table: object) -> TypeGuard[pd.DataFrame]:
    """Without importing pandas, which starmesh does not need otherwise."""
    return "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame)


def _is_bare_matrix(frame: pd.DataFrame) -> bool:
    """Square, of numbers, and with no labels but 0..n-1."""
    numbered = frame.columns.equals(frame.index) and list(frame.columns) == [*range(len(frame))]
    return numbered and all(dtype.kind in "fiub" for dtype in frame.dtypes)


def is_networkx(graph: object) -> TypeGuard[nx.Graph]:
    """Without importing NetworkX: whoever holds one of its graphs has done that."""
    return "networkx" in sys.modules and isinstance(graph, sys.modules["networkx"].Graph)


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
    edges, read = _attributed(graph), weight
    if weight is None or _has_attribute(graph, weight) or not edges.data:
        listing = edges.listing(weight, default=1)
    elif weight == "weight":
        listing = edges.listing(read := _evident_attribute(edges))
    else:
        raise InputError(f"no edge of the graph has the attribute {weight!r}")
    if listing.meaning == "none" and weight and not graph.is_directed():
        listing = replace(listing, meaning=None)  # a multigraph's edges are parallel
    kind = graph.is_directed(), graph.is_multigraph()
    annotations = Annotations(graph.graph, graph.nodes, _Arcs(graph), read, *kind)
    return replace(listing, labels=Labels(listing.labels.values, annotations), in_file=False)


@dataclass(frozen=True)
class _Arcs:
    graph: nx.Graph

    def __iter__(self) -> Iterator[Arc]:
        if self.graph.is_multigraph():
            return iter(self.graph.edges(keys=True, data=True))
        return ((u, v, None, data) for u, v, data in self.graph.edges(data=True))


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
    mark = MatrixMark.of(matrix)
    kind = "adjacency" if mark.meaning else options.matrix
    listing = list_matrix(entries, Labels(range(entries.shape[0])), "the matrix", kind)
    listing = listing.marked(mark.meaning, mark.ground)
    if (options.weights or listing.meaning) != "length" and not listing.edges.weights.all():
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
    try:
        array = np.asarray(graph)
    except ValueError:
        raise InputError("the matrix's rows differ in length") from None
    if array.ndim == 0:
        raise InputError(
            "a graph is a SciPy or NumPy matrix, a NetworkX graph, a DataFrame, a path or the "
            f"result of starmesh.read_graph, not {type(graph).__name__}"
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
