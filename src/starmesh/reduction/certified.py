"""The certified protocol: each site sends a message that it has verified to be within ε."""

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.laplacian.schur import schur_complement
from starmesh.reduction.boundary import announce_kept, kept_vertices
from starmesh.reduction.sparsifier import certified_sparsifier
from starmesh.support.arrays import Vertices


def certified(sites: Sites, terminals: Vertices, epsilon: float | None, bits: int | None) -> Graph:
    """The Schur complement within ε, or exactly without one."""
    announce_kept(sites, terminals)
    return schur_complement(union(sites.n, sites.ask(send_certified, epsilon, bits)), terminals)


@site_task
def send_certified(site: Site, epsilon: float | None, bits: int | None) -> Edges:
    kept = kept_vertices(site)
    reduced = schur_complement(site.graph, kept)
    if epsilon is None:
        message = reduced.edges()
    else:
        message = certified_sparsifier(reduced, epsilon, site.rng("certified"), bits)
    return min(message.renumbered(kept), site.graph.edges(), key=len)
