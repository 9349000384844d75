"""Schur complements, effective resistances and sparsifiers of one graph.

A graph is an adjacency matrix or Laplacian (SciPy or NumPy), a NetworkX graph, a path, a `Graph`,
or what `read_graph` returns. Its vertices are called by their rows, nodes or labels. Weights are
conductances unless the graph says otherwise. A returned graph is of the kind that was passed,
except that a matrix comes back sparse and a path as a `LabelledGraph`.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TypeVar, overload

import numpy as np

from starmesh.api.site_options import require_seed
from starmesh.api.sources import load, on_common_labels
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import LabelledGraph, on_vertices, with_ground
from starmesh.io.containers import GraphLike, GraphResult, like
from starmesh.laplacian.resistance import effective
from starmesh.laplacian.schur import complement
from starmesh.sparsifiers.catalogue import METHODS as SPARSIFIERS
from starmesh.sparsifiers.sampling import checked_epsilon
from starmesh.support.arrays import Floats
from starmesh.support.errors import InputError
from starmesh.support.method import Method

__all__ = [
    "approximation_error",
    "edge_resistances",
    "effective_resistance",
    "resistance_matrix",
    "schur_complement",
    "sparsify",
]

Own = TypeVar("Own", Graph, LabelledGraph)
Sparsifier = str | Callable[[Graph, float, np.random.Generator], Graph]


@overload
def schur_complement(
    adjacency: Own,
    terminals: Iterable[Hashable],
    *,
    epsilon: float | None = ...,
    seed: int = ...,
    weight: str | None = ...,
) -> Own: ...
@overload
def schur_complement(
    adjacency: GraphLike,
    terminals: Iterable[Hashable],
    *,
    epsilon: float | None = ...,
    seed: int = ...,
    weight: str | None = ...,
) -> GraphResult: ...
def schur_complement(
    adjacency: GraphLike,
    terminals: Iterable[Hashable],
    *,
    epsilon: float | None = None,
    seed: int = 0,
    weight: str | None = "weight",
) -> GraphResult:
    """Kron reduction: the graph on the terminals that keeps every resistance between them.

    Elimination never subtracts (Grassmann, Taksar and Heyman, 1985), so each weight of the result
    is right to a relative 1e-12, however far apart the input's weights lie.

    That result S is usually dense. With `epsilon` it is a sparse graph H instead, found in
    near-linear time (Kyng and Sachdeva, 2016) and verified to have (1-ε) S ≼ H ≼ (1+ε) S. The bound
    fails with probability under 1e-9. docs/sparse.md gives the method and its limits.

    Args:
        adjacency: The graph.
        terminals: The vertices to keep.
        epsilon: The error allowed, above 0 and at most 1. Without it the result is exact.
        seed: With `epsilon`, the same seed gives the same result.
        weight: The edge attribute of a NetworkX graph or the column of a file. None counts every
            edge as 1.

    Returns:
        A graph of conductances whose vertex i is terminals[i]. The ground of a Laplacian with
        shunts is never eliminated, and follows the terminals.

    Raises:
        TooLargeError: The job cannot fit in memory.

    Example:
        >>> schur_complement([[0, 1, 0], [1, 0, 1], [0, 1, 0]], [0, 2]).toarray().round(9).tolist()
        [[0.0, 0.5], [0.5, 0.0]]
    """
    require_seed(seed)
    epsilon = None if epsilon is None else checked_epsilon(epsilon)
    whole = load(adjacency, "conductance", weight=weight)
    kept = with_ground(whole.labels.find_terminals(terminals), whole.ground)
    if epsilon is None:
        reduced = complement.schur_complement(whole.graph, kept)
    else:
        from starmesh.sparsifiers.schur.complement import sparse_complement

        reduced = sparse_complement(whole.graph, kept, epsilon, np.random.default_rng(seed))
    return like([adjacency], on_vertices(reduced, kept, whole.labels, whole.ground), weight)


def effective_resistance(
    adjacency: GraphLike,
    pairs: Iterable[tuple[Hashable, Hashable]],
    *,
    weight: str | None = "weight",
) -> Floats:
    """The voltage between each pair of vertices when a unit current flows from one to the other.

    This is (e_u - e_v)ᵀ L⁺ (e_u - e_v), the resistance distance of Klein and Randić (1993), by
    elimination or by conjugate gradients run to full accuracy. docs/numerics.md gives the errors.

    Args:
        adjacency: The graph.
        pairs: Pairs of vertices, or an array of two columns.
        weight: As for `schur_complement`.

    Returns:
        One resistance per pair, which is infinite across components.

    Example:
        >>> effective_resistance([[0, 4, 0], [4, 0, 0.25], [0, 0.25, 0]], [(0, 2)]).round(9)
        array([4.25])
    """
    whole = load(adjacency, "conductance", weight=weight)
    return effective.pair_resistances(whole.graph, *whole.labels.find_pairs(pairs))


def edge_resistances(
    adjacency: GraphLike,
    *,
    tolerance: float | None = None,
    seed: int = 0,
    weight: str | None = "weight",
) -> GraphResult:
    """The effective resistance between the ends of every edge.

    Args:
        adjacency: The graph.
        tolerance: Without it the resistances are exact. With it, a random projection (Spielman
            and Srivastava, 2011) of this relative standard deviation is used if that is cheaper.
        seed: Decides the projection.
        weight: As for `schur_complement`.

    Returns:
        The same graph with resistances in place of its weights, and marked as holding them. In
        NetworkX they are the edge attribute "resistance".

    Example:
        >>> import networkx as nx
        >>> round(edge_resistances(nx.cycle_graph(4))[0][1]["resistance"], 9)
        0.75
    """
    require_seed(seed)
    whole = load(adjacency, "conductance", weight=weight)
    values = effective.edge_resistances(whole.graph, tolerance, seed)
    graph = Graph.from_edges(whole.graph.n, whole.graph.edges().with_weights(values))
    result = replace(whole, graph=graph, meaning="resistance", notes=())
    return like([adjacency], result, "resistance")


def resistance_matrix(
    adjacency: GraphLike, terminals: Iterable[Hashable], *, weight: str | None = "weight"
) -> Floats:
    """The effective resistances between all terminals, as exact as `effective_resistance`.

    Args:
        adjacency: The graph.
        terminals: The vertices.
        weight: As for `schur_complement`.

    Returns:
        A dense symmetric matrix whose row i belongs to terminals[i].

    Example:
        >>> resistance_matrix([[0, 4, 0], [4, 0, 1], [0, 1, 0]], [0, 2]).round(9).tolist()
        [[0.0, 1.25], [1.25, 0.0]]
    """
    whole = load(adjacency, "conductance", weight=weight)
    return effective.terminal_resistances(whole.graph, whole.labels.find(terminals, "terminal"))


@overload
def sparsify(
    adjacency: Own, epsilon: float, seed: int = ..., *, method: Sparsifier = ...
) -> Own: ...
@overload
def sparsify(
    adjacency: GraphLike,
    epsilon: float,
    seed: int = ...,
    *,
    method: Sparsifier = ...,
    weight: str | None = ...,
) -> GraphResult: ...
def sparsify(
    adjacency: GraphLike,
    epsilon: float,
    seed: int = 0,
    *,
    method: Sparsifier = "certified",
    weight: str | None = "weight",
) -> GraphResult:
    """A spectral sparsifier: fewer, reweighted edges whose Laplacian has (1-ε) L ≼ L' ≼ (1+ε) L.

    Args:
        adjacency: The graph.
        epsilon: The error ε, above 0 and at most 1.
        seed: The same seed gives the same result.
        method: "certified" samples by effective resistance and verifies the bound, which then
            fails with probability under 1e-9. "spielman-srivastava" samples as they published it
            (2011), without a check. A function of your own takes `(graph, epsilon, rng)`.
        weight: As for `schur_complement`.

    Returns:
        A graph of conductances on all the vertices. It has every edge if none could go.

    Example:
        >>> import networkx as nx
        >>> dense = nx.complete_graph(200)
        >>> sparse = sparsify(dense, 0.5)
        >>> sparse.size() < dense.size() / 2, approximation_error(dense, sparse) <= 0.5
        (True, True)
    """
    require_seed(seed)
    function, epsilon = Method.choose(method, SPARSIFIERS).load(), checked_epsilon(epsilon)
    whole = load(adjacency, "conductance", weight=weight)
    sparse = function(whole.graph, epsilon, np.random.default_rng(seed))
    return like([adjacency], replace(whole, graph=sparse, notes=()), weight)


def approximation_error(
    exact: GraphLike, approximate: GraphLike, *, weight: str | None = "weight"
) -> float:
    """The least ε with (1-ε) L ≼ L' ≼ (1+ε) L, from the extreme eigenvalues of the pair.

    Args:
        exact: The graph of L.
        approximate: The graph of L'. Labelled graphs are matched by label, and matrices by row.
        weight: As for `schur_complement`.

    Returns:
        The error. It is infinite if `approximate` joins components of `exact`.

    Example:
        >>> round(approximation_error([[0, 2], [2, 0]], [[0, 2.5], [2.5, 0]]), 9)
        0.25
    """
    from starmesh.laplacian.spectrum.error import spectral_range

    both = [load(graph, "conductance", weight=weight) for graph in (exact, approximate)]
    if not any(isinstance(one.labels.values, range) for one in both):
        return float(spectral_range(*on_common_labels(both).graphs()).error)
    if both[0].graph.n != both[1].graph.n:
        sizes = f"{both[0].graph.n:,} and {both[1].graph.n:,}"
        raise InputError(f"the two graphs must have the same vertices, but they have {sizes}")
    return float(spectral_range(both[0].graph, both[1].graph).error)
