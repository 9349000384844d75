"""Spanners of a graph that is spread over sites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from starmesh.api.network import LabelledSites, open_network
from starmesh.api.site_options import EngineName, SiteOptions
from starmesh.api.sources import Source, as_sources
from starmesh.coordinator.ledger import Ledger, Traffic
from starmesh.io.containers import like
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.stretch import max_stretch
from starmesh.spanners.methods import build_spanner, checked_method
from starmesh.support import progress
from starmesh.support.errors import InputError


@dataclass(frozen=True)
class Spanner:
    """The kept edges on all the vertices, what they cost, and the most that a distance grew."""

    graph: Any
    ledger: Ledger
    max_stretch: float | None = None

    @property
    def traffic(self) -> Traffic:
        return self.ledger.total


def spanner(
    graphs: Source | Sequence[Source],
    stretch: float,
    *,
    sources: Iterable[Any] | None = None,
    pairs: Iterable[Any] | None = None,
    terminals: Iterable[Any] | None = None,
    method: str = "smallest",
    measure: bool | None = None,
    sites: int | None = None,
    seed: int = 0,
    engine: EngineName = "local",
    weight: str | None = "weight",
) -> Spanner:
    """A subgraph in which the chosen distances grow by at most `stretch`, with certainty.

    Choose the distances from `sources` to all vertices, within `pairs`, or among `terminals`.
    Weights are lengths, in the same units as `stretch`. `graphs` is one graph or file a site, or a
    single one to split into `sites` parts. "smallest" keeps fewest edges, and "cheapest" sends
    fewest bytes. `measure` finds `max_stretch` on the whole graph, outside the counted traffic;
    it is on unless the engine is MPI, where it would bring every edge to the coordinator.

    >>> import networkx as nx
    >>> result = spanner(nx.complete_graph(6), 1, terminals=range(6))
    >>> result.graph.number_of_edges(), result.max_stretch
    (5, 1.0)
    """
    require_one_demand(sources, pairs, terminals)
    checked_method(method, stretch)
    measure = engine == "local" if measure is None else measure
    inputs = as_sources(graphs)
    options = SiteOptions(sites=sites, seed=seed, engine=engine)
    with open_network(inputs, "length", options, weight=weight) as network:
        n, labels = network.sites.n, network.labels
        if sources is not None:
            demand = Demand.of_sources(n, labels.find(sources, "source"))
        elif terminals is not None:
            demand = Demand.of_terminals(n, labels.find(terminals, "terminal"))
        elif pairs is not None:
            demand = Demand.of_pairs(n, *labels.find_pairs(pairs))
        result = span_network(network, demand, stretch, method, measure, len(inputs) > 1)
    return replace(result, graph=like(inputs[0], result.graph, weight))


def require_one_demand(sources: object, pairs: object, terminals: object) -> None:
    if sum(choice is not None for choice in (sources, pairs, terminals)) != 1:
        raise InputError("say which distances to keep with one of sources, pairs and terminals")


def span_network(
    network: LabelledSites,
    demand: Demand,
    stretch: float,
    method: str,
    measure: bool,
    duplicates: bool,
) -> Spanner:
    """As `spanner`, on open sites. The result holds a LabelledGraph."""
    progress.report("Building the spanner")
    graph = build_spanner(network.sites, demand, float(stretch), method, duplicates)
    progress.report("Measuring the stretch")
    worst = max_stretch(network.whole_graph(), graph, demand) if measure else None
    return Spanner(network.labelled(graph), network.sites.take_ledger(), worst)
