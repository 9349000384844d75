"""One entry point for all Schur protocols, with the checks that they share."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.laplacian.schur.complement import checked_terminals
from starmesh.reduction import published
from starmesh.reduction.budget import within_budget
from starmesh.reduction.certified import certified
from starmesh.sparsifiers.sampling import checked_epsilon, spielman_srivastava
from starmesh.sparsifiers.verified import ALL_BITS, certified_sparsifier
from starmesh.support.errors import InputError

METHODS = ("send-all", "local-ss", "local-sc", "certified", "budget")
SPARSIFIERS = ("certified", "spielman-srivastava")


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
    sent; `certified` keeps more if ε needs them. The traffic is in `sites.ledger`.
    """
    _require_known(method, METHODS)
    kept = checked_terminals(sites.n, terminals)
    if epsilon is not None:
        epsilon = checked_epsilon(epsilon)
    if weight_bits is not None and weight_bits not in range(ALL_BITS + 1):
        raise InputError(f"weight bits must lie between 0 and {ALL_BITS}, not {weight_bits}")
    if budget is not None and method != "budget":
        raise InputError(f"method {method} takes no budget; only method budget does")
    with sites.phase("edges"):
        if method == "send-all":
            return published.send_all(sites, kept)
        if method == "certified":
            return certified(sites, kept, epsilon, weight_bits)
        if method == "budget":
            return within_budget(sites, kept, _checked_budget(budget, epsilon), weight_bits)
        if epsilon is None:
            raise InputError(f"method {method} needs an epsilon")
        protocol = published.local_ss if method == "local-ss" else published.local_sc
        return protocol(sites, kept, epsilon, weight_bits)


def sparsify(graph: Graph, epsilon: float, seed: int = 0, method: str = "certified") -> Graph:
    """A reweighted subgraph whose Laplacian is within ε of the graph's."""
    _require_known(method, SPARSIFIERS)
    rng = np.random.default_rng(seed)
    if method == "spielman-srivastava":
        return spielman_srivastava(graph, epsilon, rng)
    edges = certified_sparsifier(graph, checked_epsilon(epsilon), rng, ALL_BITS)
    return graph if len(edges) == graph.m else Graph.from_edges(graph.n, edges)


def _require_known(method: str, methods: tuple[str, ...]) -> None:
    if method not in methods:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(methods)}")


def _checked_budget(budget: int | None, epsilon: float | None) -> int:
    if epsilon is not None:
        raise InputError("give either a budget or an epsilon: a budget cannot promise an error")
    if budget is None:
        raise InputError("method budget needs a budget, as a number of edges")
    if not isinstance(budget, Integral):
        raise InputError(f"the budget must be a whole number of edges, not {budget!r}")
    return int(budget)
