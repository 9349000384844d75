"""Schur complements, effective resistances and sparsifiers of one graph.

A graph is a SciPy or NumPy adjacency matrix or Laplacian, a NetworkX graph, or the result of
`read_graph`. Weights are conductances, and `weight` names NetworkX's edge attribute. A graph that
is returned is of the kind that was passed, except that matrices come back sparse.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from starmesh.api.site_options import require_seed
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import on_vertices, with_ground
from starmesh.io.containers import GraphLike, as_labelled, like
from starmesh.laplacian.resistance import effective
from starmesh.laplacian.schur import complement
from starmesh.sparsifiers.catalogue import METHODS as SPARSIFIERS
from starmesh.sparsifiers.sampling import checked_epsilon
from starmesh.support.arrays import Floats
from starmesh.support.errors import InputError
from starmesh.support.method import Method


def schur_complement(
    adjacency: GraphLike, terminals: Iterable[Any], *, weight: str | None = "weight"
) -> Any:
    """Kron reduction: the graph on the terminals that keeps every resistance between them.

    Row i of the result is terminals[i]. If a Laplacian has shunts, one more row is the ground.

    >>> schur_complement([[0, 1, 0], [1, 0, 1], [0, 1, 0]], [0, 2]).toarray().round(9).tolist()
    [[0.0, 0.5], [0.5, 0.0]]
    """
    labelled = as_labelled(adjacency, weight=weight)
    kept = with_ground(labelled.labels.find_terminals(terminals), labelled.ground)
    reduced = complement.schur_complement(labelled.graph, kept)
    return like(adjacency, on_vertices(reduced, kept, labelled.labels, labelled.ground), weight)


def effective_resistance(
    adjacency: GraphLike, pairs: Iterable[Any], *, weight: str | None = "weight"
) -> Floats:
    """The resistance between each pair of vertices, which is infinite across components.

    >>> effective_resistance([[0, 4, 0], [4, 0, 0.25], [0, 0.25, 0]], [(0, 2)]).round(9).tolist()
    [4.25]
    """
    labelled = as_labelled(adjacency, weight=weight)
    return effective.pair_resistances(labelled.graph, *labelled.labels.find_pairs(pairs))


def edge_resistances(
    adjacency: GraphLike,
    *,
    tolerance: float | None = None,
    seed: int = 0,
    weight: str | None = "weight",
) -> Any:
    """The same graph, with each edge's effective resistance in place of its weight.

    They are exact, unless a sketch whose relative standard deviation is `tolerance` is cheaper.
    """
    require_seed(seed)
    labelled = as_labelled(adjacency, weight=weight)
    values = effective.edge_resistances(labelled.graph, tolerance, seed)
    graph = Graph.from_edges(labelled.graph.n, labelled.graph.edges().with_weights(values))
    return like(adjacency, replace(labelled, graph=graph, notes=()), "resistance")


def resistance_matrix(
    adjacency: GraphLike, terminals: Iterable[Any], *, weight: str | None = "weight"
) -> Floats:
    """The dense matrix of resistances between all terminals. Row i is terminals[i]."""
    labelled = as_labelled(adjacency, weight=weight)
    return effective.terminal_resistances(
        labelled.graph, labelled.labels.find(terminals, "terminal")
    )


def sparsify(
    adjacency: GraphLike,
    epsilon: float,
    seed: int = 0,
    *,
    method: str = "certified",
    weight: str | None = "weight",
) -> Any:
    """Fewer, reweighted edges whose Laplacian L' has (1-ε) L ≼ L' ≼ (1+ε) L.

    "certified" verifies that bound. "spielman-srivastava" samples as published, without a check.
    """
    require_seed(seed)
    labelled = as_labelled(adjacency, weight=weight)
    sparse = Method.choose(method, SPARSIFIERS).load()(
        labelled.graph, checked_epsilon(epsilon), np.random.default_rng(seed)
    )
    return like(adjacency, replace(labelled, graph=sparse, notes=()), weight)


def approximation_error(
    exact: GraphLike, approximate: GraphLike, *, weight: str | None = "weight"
) -> float:
    """The least ε with (1-ε) L ≼ L' ≼ (1+ε) L. Labelled graphs are matched by label.

    >>> round(approximation_error([[0, 2], [2, 0]], [[0, 2.5], [2.5, 0]]), 9)
    0.25
    """
    from starmesh.api.sources import on_common_labels
    from starmesh.laplacian.spectrum.error import spectral_range

    both = [as_labelled(graph, weight=weight) for graph in (exact, approximate)]
    if isinstance(both[0].labels.values, range) or isinstance(both[1].labels.values, range):
        if both[0].graph.n != both[1].graph.n:
            sizes = f"{both[0].graph.n:,} and {both[1].graph.n:,}"
            raise InputError(f"the two graphs must have the same vertices, but they have {sizes}")
        return float(spectral_range(both[0].graph, both[1].graph).error)
    return float(spectral_range(*on_common_labels(both)[2]).error)
