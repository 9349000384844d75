"""The protocols of Zhu, Liu and Bi, as published."""

from dataclasses import replace

from starmesh.coordinator.site import Site, send_edges, site_task
from starmesh.coordinator.sites import Sites
from starmesh.coordinator.wire import round_weights
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.reduction.boundary import announce_kept, kept_vertices
from starmesh.sparsifiers.sampling import Sampler
from starmesh.support.arrays import Vertices

SMALLEST_USUAL_EPSILON = 0.2  # a site remembers enough to answer any ε from here up


def send_all(sites: Sites, terminals: Vertices) -> Graph:
    """The centralised baseline: every edge travels, and the result is exact."""
    return schur_complement(union(sites.n, sites.ask(send_edges)), terminals)


def local_ss(
    sites: Sites, terminals: Vertices, epsilon: float, weight_bits: int | None = None
) -> Graph:
    """Theorem 4: each site sends a sparsifier of its own graph."""
    return schur_complement(union(sites.n, sites.ask(sparsify, epsilon, weight_bits)), terminals)


def local_sc(
    sites: Sites, terminals: Vertices, epsilon: float, weight_bits: int | None = None
) -> Graph:
    """Algorithm 1: each site sends a sparsifier of its own Schur complement."""
    announce_kept(sites, terminals)
    return schur_complement(
        union(sites.n, sites.ask(reduce_and_sparsify, epsilon, weight_bits)), terminals
    )


@site_task
def sparsify(site: Site, epsilon: float, bits: int | None) -> Edges:
    smallest, rng = min(epsilon, SMALLEST_USUAL_EPSILON), site.rng("local-ss")
    sampler = site.remembered("local-ss", smallest, lambda: Sampler.of(site.graph, smallest, rng))
    return _rounded(sampler.sample(epsilon), bits)


@site_task
def reduce_and_sparsify(site: Site, epsilon: float, bits: int | None) -> Edges:
    kept, smallest = kept_vertices(site), min(epsilon, SMALLEST_USUAL_EPSILON)

    def reduce() -> Sampler:
        sampler = Sampler.of(schur_complement(site.graph, kept), smallest, site.rng("local-sc"))
        return replace(sampler, edges=sampler.edges.renumbered(kept))

    sampler = site.remembered("local-sc", (kept.tobytes(), smallest), reduce)
    return _rounded(sampler.sample(epsilon), bits)


def _rounded(edges: Edges, bits: int | None) -> Edges:
    return edges if bits is None else edges.with_weights(round_weights(edges.weights, bits))
