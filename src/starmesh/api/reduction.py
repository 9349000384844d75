"""Reducing a graph that is spread over sites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from starmesh.api.network import LabelledSites, open_network
from starmesh.api.site_options import EngineName, SiteOptions
from starmesh.api.sources import Source, as_sources
from starmesh.coordinator.ledger import Ledger, Traffic
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import on_vertices, with_ground
from starmesh.io.containers import like
from starmesh.reduction import methods
from starmesh.reduction.catalogue import METHODS
from starmesh.support import progress
from starmesh.support.arrays import Vertices


@dataclass(frozen=True)
class Reduction:
    """The graph on the terminals, what it cost, and its measured error if that was asked for."""

    graph: Any
    ledger: Ledger
    error: float | None = None

    @property
    def traffic(self) -> Traffic:
        return self.ledger.total


def reduce(
    graphs: Source | Sequence[Source],
    terminals: Iterable[Any],
    epsilon: float | None = None,
    *,
    method: str | None = None,
    budget: int | None = None,
    check: bool = False,
    sites: int | None = None,
    seed: int = 0,
    engine: EngineName = "local",
    weight: str | None = "weight",
) -> Reduction:
    """The Schur complement of the sites' graphs together, within ε, or exactly without it.

    `graphs` is one graph or file a site, or a single one to split into `sites` parts.
    The method is "certified", or "budget" if there is one, unless another is named.

    >>> import networkx as nx
    >>> result = reduce([nx.Graph(["ab", "bc"]), nx.Graph(["ac"])], ["a", "c"])
    >>> round(result.graph["a"]["c"]["weight"], 9), result.traffic.edges_sent
    (1.5, 2)
    """
    sources = as_sources(graphs)
    load_protocols()
    options = SiteOptions(sites=sites, seed=seed, engine=engine)
    with open_network(sources, options=options, weight=weight) as network:
        vertices = network.labels.find_terminals(terminals)
        result = reduce_network(network, vertices, epsilon, method, budget, check)
    return replace(result, graph=like(sources[0], result.graph, weight))


def load_protocols() -> None:
    for entry in METHODS.values():
        entry.load()


def reduce_network(
    network: LabelledSites,
    terminals: Vertices,
    epsilon: float | None,
    method: str | None,
    budget: int | None,
    check: bool,
) -> Reduction:
    """As `reduce`, on open sites. The result holds a LabelledGraph."""
    kept = with_ground(terminals, network.ground)
    method = method or ("certified" if budget is None else "budget")
    progress.report(f"Reducing to {len(kept):,} terminals")
    graph = methods.reduce(network.sites, kept, method=method, epsilon=epsilon, budget=budget)
    error = measured_error(network.whole_graph(), kept, graph) if check else None
    result = on_vertices(graph, kept, network.labels, network.ground)
    return Reduction(result, network.sites.take_ledger(), error)


def measured_error(whole: Graph, terminals: Vertices, reduced: Graph) -> float:
    """Against the Schur complement of the whole graph, computed in one place."""
    from starmesh.laplacian.schur.complement import schur_complement
    from starmesh.laplacian.spectrum.error import spectral_range

    progress.report("Checking against the exact result")
    return float(spectral_range(schur_complement(whole, terminals), reduced).error)
