"""The boundary: the vertices that have edges at more than one site.

The paper takes it as given. Here each site lists its vertices, and is told which of them to keep.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from starmesh.coordinator.coding.sets import decode_set, encode_set
from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.support.arrays import Mask, Vertices


@dataclass(frozen=True)
class Boundary:
    """What the coordinator learns from the sites' lists of vertices.

    Attributes:
        vertices: For each site, those at which it has an edge, in rising order.
        kept: For each vertex of the network, whether it is a terminal or on the boundary.
    """

    vertices: list[Vertices]
    kept: Mask

    @staticmethod
    def of(n: int, replies: Iterable[bytes], terminals: Vertices) -> "Boundary":
        """From each site's reply to `send_vertex_set`, on a network of n vertices."""
        vertices = [decode_set(reply, n) for reply in replies]
        kept = np.bincount(np.concatenate(vertices), minlength=n) > 1
        kept[terminals] = True
        return Boundary(vertices, kept)

    def kept_by_site(self) -> list[Vertices]:
        """For each site, its vertices that are kept."""
        return [own[self.kept[own]] for own in self.vertices]

    def notice(self, index: int) -> bytes:
        """Which of a site's vertices are kept, for `read_notice`. Any request can carry it."""
        own = self.vertices[index]
        return encode_set(np.flatnonzero(self.kept[own]).astype(np.int32), len(own))


def find_boundary(sites: Sites, terminals: Vertices) -> Boundary:
    """One round, on the ledger's `boundary` line. The sites have yet to be told the result."""
    with sites.phase("boundary"):
        return Boundary.of(sites.n, sites.ask(send_vertex_set), terminals)


def read_notice(site: Site, notice: bytes) -> Mask:
    """For each of `site.vertices`, whether the site must keep it."""
    kept = np.zeros(len(site.vertices), bool)
    kept[decode_set(notice, len(kept))] = True
    return kept


def announce_kept(sites: Sites, terminals: Vertices) -> Boundary:
    """Find the boundary, and in a second round tell each site its `kept_vertices`."""
    boundary = find_boundary(sites, terminals)
    with sites.phase("boundary"):
        sites.ask_each(note_kept, {i: (boundary.notice(i),) for i in range(sites.count)})
    return boundary


def kept_vertices(site: Site) -> Vertices:
    """The site's own vertices that it must not eliminate, in rising order."""
    kept: Vertices = site.memory["kept"]
    return kept


@site_task
def send_vertex_set(site: Site) -> bytes:
    return encode_set(site.vertices, site.n)


@site_task
def note_kept(site: Site, notice: bytes) -> None:
    site.memory["kept"] = site.vertices[read_notice(site, notice)]
