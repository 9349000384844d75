"""One entry point for all Schur protocols, with the checks that they share."""

import numpy as np
from numpy.typing import ArrayLike

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.laplacian.sampling import checked_epsilon, spielman_srivastava
from starmesh.laplacian.schur import checked_terminals
from starmesh.reduction import published
from starmesh.reduction.certified import certified
from starmesh.reduction.sparsifier import certified_sparsifier
from starmesh.support.errors import InputError

METHODS = ("send-all", "local-ss", "local-sc", "certified")


def reduce(
    sites: Sites,
    terminals: ArrayLike,
    method: str = "certified",
    epsilon: float | None = None,
    budget: int | None = None,
    weight_bits: int | None = None,
) -> Graph:
    """The Schur complement on the terminals; its vertex i is terminals[i].

    `weight_bits` rounds sampled weights to that many bits after the leading one before they are
    sent. The traffic is in `sites.ledger`.
    """
    kept = checked_terminals(sites.n, terminals)
    if epsilon is not None:
        epsilon = checked_epsilon(epsilon)
    with sites.phase("edges"):
        if method == "send-all":
            return published.send_all(sites, kept)
        if method == "certified":
            return certified(sites, kept, epsilon, weight_bits)
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        if epsilon is None:
            raise InputError(f"method {method} needs an epsilon")
        protocol = published.local_ss if method == "local-ss" else published.local_sc
        return protocol(sites, kept, epsilon, weight_bits)


def sparsify(graph: Graph, epsilon: float, seed: int = 0, method: str = "certified") -> Graph:
    """A reweighted subgraph whose Laplacian is within ε of the graph's."""
    rng = np.random.default_rng(seed)
    if method == "spielman-srivastava":
        return spielman_srivastava(graph, epsilon, rng)
    if method != "certified":
        raise InputError(f"unknown method {method!r}; choose from certified, spielman-srivastava")
    return Graph.from_edges(graph.n, certified_sparsifier(graph, checked_epsilon(epsilon), rng))
