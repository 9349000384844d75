"""From users' files and graphs to one graph a site."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from starmesh.api.site_options import MAX_SITES, SiteOptions
from starmesh.graphs.assignment import by_metis
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import GROUND, LabelledGraph, Labels, Unit
from starmesh.io.containers import as_labelled, is_networkx
from starmesh.io.listing import meaning_of, simplify, split_by_rows
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.support import progress
from starmesh.support.errors import InputError
from starmesh.support.memory import require_memory

logger = logging.getLogger("starmesh.input")

Source = Any
"""A path, or a graph in memory."""


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def as_sources(graphs: Source | Sequence[Source]) -> list[Source]:
    """A list of graphs stays one. Anything else, such as a list of rows, is a single graph."""
    if not isinstance(graphs, list | tuple):
        return [graphs]
    if not graphs:
        raise InputError("there must be at least one site")
    first = graphs[0]
    whole = is_path(first) or is_networkx(first) or isinstance(first, LabelledGraph)
    nested = isinstance(first, list | tuple) and any(hasattr(row, "__len__") for row in first[:1])
    return list(graphs) if whole or nested or getattr(first, "ndim", 0) > 1 else [graphs]


def load(
    source: Source,
    unit: Unit | None,
    reading: ReadOptions = DEFAULTS,
    weight: str | None = "weight",
) -> LabelledGraph:
    """Read a file and say what it held, or check a graph in memory."""
    if not is_path(source):
        return as_labelled(source, unit or "conductance", weight)
    from starmesh.io.read import read_graph

    return _announced(source, read_graph(source, reading, unit))


def split(
    source: Source, unit: Unit, reading: ReadOptions, options: SiteOptions, weight: str | None
) -> tuple[LabelledGraph, list[Graph]]:
    """One graph, and its edges dealt to sites by METIS or by a column of its file."""
    if options.site_column is None:
        whole = load(source, unit, reading, weight)
        if options.sites in (None, 1):
            return whole, [whole.graph]
        _require_room(whole.graph.n, options.sites)
        progress.report(f"Splitting the graph into {options.sites} sites")
        return whole, by_metis(whole.graph, options.sites, options.seed)
    if not is_path(source):
        raise InputError("a site column needs a file; pass one graph a site instead")
    from starmesh.io.read import read_listing

    listing = read_listing(source, reading, options.site_column)
    assert listing.sites is not None
    count = int(listing.sites.max()) + 1
    if count > MAX_SITES:
        raise InputError(
            f"{source}: column {options.site_column!r} names {count:,} sites, "
            f"and at most {MAX_SITES:,} are supported"
        )
    _require_room(len(listing.labels), count)
    whole = simplify(listing, reading, unit)
    parts = split_by_rows(listing, whole.graph, meaning_of(listing, reading, unit))
    return _announced(source, replace(whole, notes=(*whole.notes, f"{count} sites"))), parts


def on_common_labels(parts: list[LabelledGraph]) -> tuple[Labels, int | None, list[Graph]]:
    """Graphs in memory, renumbered by the order in which their labels first appear."""
    if all(isinstance(part.labels.values, range) for part in parts):
        if len({part.graph.n for part in parts}) > 1:
            raise InputError("the sites' matrices must all have the same shape")
        return parts[0].labels, None, [part.graph for part in parts]
    grounded = any(part.ground is not None for part in parts)
    names = dict.fromkeys(label for part in parts for label in part.labels.values)
    if grounded:
        names[GROUND] = names.pop(GROUND)
    labels = Labels(list(names))
    lists = [part.graph.edges().renumbered(labels.lookup(part.labels.values)) for part in parts]
    graphs = [Graph.from_edges(len(labels), edges) for edges in lists]
    return labels, len(labels) - 1 if grounded else None, graphs


@contextmanager
def unannounced() -> Iterator[None]:
    """Read without saying so, where another process reads the same file and says it."""
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def _announced(path: Source, labelled: LabelledGraph) -> LabelledGraph:
    if logger.isEnabledFor(logging.INFO):
        logger.info("%s: %s", path, labelled.summary())
    return labelled


def _require_room(n: int, sites: int | None) -> None:
    require_memory(8 * n * (sites or 1), f"{sites} sites on {n:,} vertices", "use fewer sites")
