"""Merging shorted vertices across sites, so that no protocol meets an infinite conductance."""

import numpy as np

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, union
from starmesh.graphs.shorts import Merger, shorts_between
from starmesh.support.arrays import Vertices


def merge_shorts(sites: Sites, groups: Edges | None, at_sites: bool) -> Merger:
    """Make each set of shorted vertices one vertex at every site, on the ledger's `shorts` line.

    Args:
        sites: The sites.
        groups: Shorts that the coordinator adds, to join groups of terminals.
        at_sites: Whether any site has shorts. Finding them takes a round, and merging another.
    """
    into = np.arange(sites.n, dtype=np.int32)
    if groups is None and not at_sites:
        return Merger(into)
    with sites.phase("shorts"):
        found = [*(sites.ask(send_shorts) if at_sites else []), groups or Edges.of([], [])]
        shorts = [shorts_between(part.sources, part.targets) for part in found]
        merger = Merger.of(union(sites.n, shorts, "signed"))
        merged = into[merger.into != into]
        sites.ask(merge_vertices, merged, merger.into[merged])
    return merger


@site_task
def send_shorts(site: Site) -> Edges:
    edges = site.edges()
    shorts = edges[edges.weights == np.inf]
    return Edges.of(shorts.sources, shorts.targets)


@site_task
def merge_vertices(site: Site, merged: Vertices, into: Vertices) -> None:
    names = np.arange(site.n, dtype=np.int32)
    names[merged] = into
    site.renumber(site.n, names)
