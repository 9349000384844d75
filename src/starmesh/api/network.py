"""Opening the sites that a coordinator protocol runs on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from starmesh.api.site_options import ONE_SITE_EACH, SiteOptions
from starmesh.api.sources import (
    Source,
    as_sources,
    is_path,
    load,
    on_common_labels,
    split,
    unannounced,
)
from starmesh.coordinator.labels import agree_on_labels, labelled_site
from starmesh.coordinator.mpi_launch import RanksNeededError, is_launched
from starmesh.coordinator.site import Site, send_edges
from starmesh.coordinator.sites import Engine, LocalEngine, Sites
from starmesh.graphs.graph import Graph, union
from starmesh.graphs.labelled import LabelledGraph, Labels, Unit
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.support.errors import InputError


@dataclass(frozen=True)
class LabelledSites:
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
        with self.sites.aside():
            parts = self.sites.ask(send_edges)
        return union(self.sites.n, parts, "min" if self.unit == "length" else "sum")


@contextmanager
def open_network(
    graphs: Source | Sequence[Source],
    unit: Unit = "conductance",
    options: SiteOptions = ONE_SITE_EACH,
    reading: ReadOptions = DEFAULTS,
    weight: str | None = "weight",
) -> Iterator[LabelledSites]:
    """Several files or graphs are one site each. One is a single site, or is split as asked.

    Under MPI only the coordinator's rank enters the block. The others serve their sites and exit.
    """
    sources = as_sources(graphs)
    if len(sources) > 1 and (options.site_column or options.sites not in (None, len(sources))):
        raise InputError("several graphs are one site each; only a single graph can be split")
    deal = partial(_deal, sources, unit, options, reading, weight)
    if options.engine == "local":
        hand = deal()
        yield _connect(
            hand, LocalEngine(list(map(hand.open_site, range(hand.count)))), options, unit
        )
        return
    if not is_launched():
        with unannounced():
            raise RanksNeededError(
                options.sites or (deal().count if options.site_column else len(sources))
            )
    from starmesh.coordinator import mpi

    def open_site(index: int) -> Site:
        with unannounced():
            hand = deal()
        return hand.open_site(index)

    with mpi.coordinate(open_site) as engine:
        hand = deal()
        if engine.count != hand.count:
            raise InputError(
                f"{hand.count} sites and a coordinator need {hand.count + 1} MPI ranks, "
                f"but this job has {engine.count + 1}"
                + ("; srun needs --mpi=pmi2 to join its tasks" if engine.count == 0 else "")
            )
        yield _connect(hand, engine, options, unit)


@dataclass(frozen=True)
class _Hand:
    """How to open each site. There are no labels yet if each site has a file of its own."""

    count: int
    open_site: Callable[[int], Site]
    labels: Labels | None = None
    ground: int | None = None


def _deal(
    sources: list[Source],
    unit: Unit,
    options: SiteOptions,
    reading: ReadOptions,
    weight: str | None,
) -> _Hand:
    seed = options.seed
    if len(sources) == 1:
        whole, parts = split(sources[0], unit, reading, options, weight)
        labels, ground = whole.labels, whole.ground
    elif all(map(is_path, sources)):
        return _Hand(
            len(sources), lambda i: labelled_site(i, load(sources[i], unit, reading), seed)
        )
    else:
        loaded = [load(source, unit, reading, weight) for source in sources]
        labels, ground, parts = on_common_labels(loaded)
    return _Hand(len(parts), lambda index: Site(index, parts[index], seed), labels, ground)


def _connect(hand: _Hand, engine: Engine, options: SiteOptions, unit: Unit) -> LabelledSites:
    if hand.labels is not None:
        sites = Sites(engine, hand.count, len(hand.labels), options.seed)
        return LabelledSites(sites, hand.labels, hand.ground, unit)
    sites = Sites(engine, hand.count, 0, options.seed)
    return LabelledSites(sites, *agree_on_labels(sites), unit)
