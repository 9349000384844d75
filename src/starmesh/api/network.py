"""Opening the sites that a coordinator protocol runs on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from starmesh.api.site_options import ONE_SITE_EACH, SiteOptions
from starmesh.api.sources import Source, as_sources, is_path, load, on_common_labels, split
from starmesh.coordinator.labels import agree_on_labels, labelled_site
from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import LocalEngine, Sites
from starmesh.graphs.files.options import DEFAULTS, ReadOptions
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.graphs.labelled import LabelledGraph, Labels, Unit
from starmesh.support.errors import InputError


@dataclass(frozen=True)
class Network:
    """Sites, and the user's labels for their common vertices."""

    sites: Sites
    labels: Labels
    ground: int | None
    unit: Unit

    def labelled(self, graph: Graph) -> LabelledGraph:
        """A result on all the vertices, with its labels."""
        return LabelledGraph(graph, self.labels, self.ground, self.unit)

    def whole_graph(self) -> Graph:
        """Every site's edges together, to check a result against. The ledger leaves them out."""
        ledger = self.sites.take_ledger()
        parts = self.sites.ask(hand_over_edges)
        self.sites.ledger = ledger
        return union(self.sites.n, parts, "min" if self.unit == "length" else "sum")


@site_task
def hand_over_edges(site: Site) -> Edges:
    return site.graph.edges()


@contextmanager
def open_network(
    graphs: Source | Sequence[Source],
    unit: Unit = "conductance",
    options: SiteOptions = ONE_SITE_EACH,
    reading: ReadOptions = DEFAULTS,
    weight: str | None = "weight",
) -> Iterator[Network]:
    """Several files or graphs are one site each. One is a single site, or is split as asked."""
    sources = as_sources(graphs)
    if len(sources) > 1 and (options.site_column or options.sites not in (None, len(sources))):
        raise InputError("several graphs are one site each; only a single graph can be split")
    if options.engine == "mpi":
        raise InputError("the MPI engine is not available")
    if len(sources) == 1:
        whole, parts = split(sources[0], unit, reading, options, weight)
        yield Network(Sites.local(parts, options.seed), whole.labels, whole.ground, unit)
    elif all(map(is_path, sources)):
        members = [
            labelled_site(index, load(path, unit, reading), options.seed)
            for index, path in enumerate(sources)
        ]
        sites = Sites(LocalEngine(members), len(members), 0, options.seed)
        yield Network(sites, *agree_on_labels(sites), unit)
    else:
        loaded = [load(source, unit, reading, weight) for source in sources]
        labels, ground, parts = on_common_labels(loaded)
        yield Network(Sites.local(parts, options.seed), labels, ground, unit)
