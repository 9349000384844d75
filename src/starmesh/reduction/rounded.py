"""The trivial rival of every sampling protocol: all edges, with weights as short as ε allows."""

import math

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.coordinator.wire import round_weights
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.support.arrays import Vertices


def send_rounded(sites: Sites, terminals: Vertices, epsilon: float) -> Graph:
    """One round. No weight moves by more than ε of itself, so the result is within ε."""
    bits = min(52, max(0, math.ceil(-math.log2(epsilon)) - 1))
    return schur_complement(union(sites.n, sites.ask(send_rounded_edges, bits)), terminals)


@site_task
def send_rounded_edges(site: Site, bits: int) -> Edges:
    edges = site.edges()
    return edges.with_weights(round_weights(edges.weights, bits))
