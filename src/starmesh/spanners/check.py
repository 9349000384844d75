"""Turning a spanner that holds with high probability into one that holds with certainty."""

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.stretch import repair
from starmesh.spanners.percent import Stretch
from starmesh.spanners.search.mirror import exact_subgraph


def checked(sites: Sites, candidate: Graph, demand: Demand, stretch: Stretch) -> Graph:
    """Learn the exact distances and repair a candidate. The ledger calls all this "check".

    Args:
        sites: The sites.
        candidate: A subgraph of their graph.
        demand: The pairs whose distances are kept.
        stretch: How much each may grow.

    Returns:
        The candidate, and a shortest path for each pair that it left too far apart.
    """
    with sites.aside() as search:
        known = exact_subgraph(sites, demand)
    sites.ledger.record("check", search.total)
    return repair(candidate, known, demand, stretch)
