"""The certified protocol: each site sends a message that it has verified to be within ε."""

from functools import cached_property

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.reduction.boundary import announce_kept, kept_vertices
from starmesh.reduction.subnetwork import Subnetwork
from starmesh.sparsifiers.verified import Sparsifier
from starmesh.support.arrays import Vertices

CLOSE = 1.25  # the light graph is sampled too if it is within this factor of the other's sample


def certified(
    sites: Sites, terminals: Vertices, epsilon: float | None = None, weight_bits: int | None = None
) -> Graph:
    """The Schur complement within ε, or exactly without one."""
    announce_kept(sites, terminals)
    parts = (
        sites.ask(send_exact)
        if epsilon is None
        else sites.ask(send_certified, epsilon, weight_bits)
    )
    return schur_complement(union(sites.n, parts), terminals)


@site_task
def send_exact(site: Site) -> Edges:
    return Subnetwork.of(site).lightest().message()


@site_task
def send_certified(site: Site, epsilon: float, bits: int | None) -> Edges:
    options = site.remembered("certified", kept_vertices(site).tobytes(), lambda: _Options(site))
    return options.shortest(epsilon, bits)


class _Options:
    """A site samples its graph with the fewest vertices, or its graph with the fewest edges."""

    def __init__(self, site: Site) -> None:
        self._share, self._rng = Subnetwork.of(site), site.rng("certified")
        self._small = self._with_sparsifier(self._share.smallest())

    def shortest(self, epsilon: float, bits: int | None) -> Edges:
        share, sparsifier = self._small
        message = share.message(sparsifier.within(epsilon, bits))
        if self._share.light_guess() < 2 * len(message):
            light, sparsifier = self._light
            if light.graph.m < CLOSE * len(message) and light.graph is not share.graph:
                return min(message, light.message(sparsifier.within(epsilon, bits)), key=len)
        return message

    @cached_property
    def _light(self) -> tuple[Subnetwork, Sparsifier]:
        return self._with_sparsifier(self._share.lightest())

    def _with_sparsifier(self, share: Subnetwork) -> tuple[Subnetwork, Sparsifier]:
        return share, Sparsifier(share.graph, self._rng)
