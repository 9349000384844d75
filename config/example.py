"""A protocol of your own to start from: `use: "config.example:uniform"`. See docs/extending.md."""

import starmesh
from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.support.arrays import Vertices


@site_task
def send_sample(site: Site, share: float) -> Edges:
    edges = site.edges()
    kept = edges[site.rng("uniform").random(len(edges)) < share]
    return kept.with_weights(kept.weights / share)


def uniform(sites: Sites, terminals: Vertices, share: float) -> Graph:
    """Each site sends each of its edges with the same probability."""
    return starmesh.schur_complement(union(sites.n, sites.ask(send_sample, share)), terminals)
