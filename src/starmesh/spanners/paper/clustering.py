"""Algorithm 2: clusters of radius one, and all edges of the vertices that are left over."""

import numpy as np

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.paper.bfs import NOBODY, goals_at, next_layer
from starmesh.spanners.subgraphs import merge
from starmesh.support.arrays import Mask, Vertices


@site_task
def edges_at(site: Site, chosen: Mask) -> Edges:
    """E(X, V): the site's edges with an end among the chosen vertices."""
    edges = site.edges()
    return edges[chosen[edges.sources] | chosen[edges.targets]]


def cluster(sites: Sites, centres: Vertices) -> tuple[Vertices, Graph]:
    """Each vertex's centre or -1, and the edges H.

    A centre belongs to its own cluster and to no other. As printed, the algorithm leaves it out,
    which can disconnect the spanner.
    """
    centre_of = goals_at(sites.n, centres)
    offers = Edges.concatenate(sites.ask(next_layer, centres, NOBODY, True))
    spokes = offers[np.unique(offers.sources, return_index=True)[1]]
    centre_of[spokes.sources] = spokes.targets
    return centre_of, merge(sites.n, [spokes, *sites.ask(edges_at, centre_of < 0)])
