"""Protocols that give up before they have cost more than sending the whole graph."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from starmesh.coordinator import wire
from starmesh.coordinator.site import Site, send_edges, site_task, task_code
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.search.packing import send_packed, unpack_edges, wire_size
from starmesh.spanners.subgraphs import counts_hops, merge

Reply = TypeVar("Reply")

SMALL_SITE_BYTES = 128  # a site this small sends its edges at once: asking twice would cost more
WORTHWHILE = 0.8  # of all edges' bytes: a wrong estimate costs more than a close one saves
REFUSAL_BYTES = wire_size(None)


class Overspent(Exception):
    """The next message would pass the allowance. It never leaves this package."""


@dataclass(frozen=True, eq=False)
class Census:
    """What the sites hold together. Copies of an edge count once per site."""

    bytes: int
    edges: int
    vertices: int  # at which a site has an edge, likewise once per site
    hops: bool
    largest: int  # the site with most bytes
    received: dict[int, Edges]

    def ask_the_rest(self, sites: Sites, task: Callable[[Site], Reply]) -> list[Reply]:
        """One round among the sites whose edges did not come with the census."""
        silent = {index: () for index in range(sites.count) if index not in self.received}
        return list(sites.ask_each(task, silent).values())

    def fetch_everything(self, sites: Sites, coded: bool = False) -> Graph:
        """All edges. Coding them saves bytes, and takes a few microseconds per edge."""
        with sites.phase("edges"):
            parts = self.ask_the_rest(sites, send_packed if coded else send_edges)
        return merge(sites.n, [*self.received.values(), *map(unpack_edges, parts)])


@site_task
def describe(site: Site) -> Edges | tuple[int, int, int, bool]:
    edges = site.edges()
    if (size := wire_size(edges)) <= SMALL_SITE_BYTES:
        return edges
    return size, len(edges), len(site.vertices), counts_hops(edges)


def take_census(sites: Sites) -> Census:
    """One round. `bytes` is what it would cost to fetch the edges that did not come with it."""
    with sites.phase("census"):
        replies = sites.ask(describe)
    received = {index: reply for index, reply in enumerate(replies) if isinstance(reply, Edges)}
    rows = [
        (0, len(reply), len(np.union1d(reply.sources, reply.targets)), counts_hops(reply))
        if isinstance(reply, Edges)
        else reply
        for reply in replies
    ]
    sizes, edges, vertices, hops = zip(*rows, strict=True)
    return Census(
        sum(sizes), sum(edges), sum(vertices), all(hops), sizes.index(max(sizes)), received
    )


def capped_task(task: Callable[..., Any]) -> Callable[..., Any]:
    """A site task for `Allowance.poll`. It answers None if its reply would be too long."""

    @functools.wraps(task)
    def capped(site: Site, limit: int, *arguments: Any) -> Any:
        reply = task(site, *arguments)
        return reply if wire_size(reply) <= limit else None

    return site_task(capped)


class Allowance:
    """Polls one site at a time, and lets no more than `limit` bytes cross the network."""

    def __init__(self, sites: Sites, limit: int) -> None:
        self.sites = sites
        self._ceiling = sites.ledger.total.bytes_sent + limit

    @property
    def left(self) -> int:
        return self._ceiling - self.sites.ledger.total.bytes_sent

    def poll(self, task: Callable[..., Any], index: int, *arguments: Any) -> Any:
        left = self.left
        capacity = left - len(wire.encode((task_code(task), left, *arguments)))
        if capacity < REFUSAL_BYTES:
            raise Overspent
        reply = self.sites.ask_each(task, {index: (capacity, *arguments)})[index]
        if reply is None:
            raise Overspent
        return reply
