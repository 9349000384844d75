"""Every way to build a spanner, behind one function."""

import math
from numbers import Real

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.spanners import baselines
from starmesh.spanners.cheapest import cheapest
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.stretch import repair
from starmesh.spanners.paper import constructions
from starmesh.spanners.paper.bfs import bfs_trees
from starmesh.spanners.search.mirror import exact_subgraph
from starmesh.spanners.smallest import smallest
from starmesh.spanners.subgraphs import counts_hops, merge
from starmesh.support.errors import InputError

METHODS = ("smallest", "cheapest", "paper", "send-all", "bfs-trees", "needed-paths", "all-pairs")
HOP_METHODS = ("paper", "bfs-trees", "needed-paths", "all-pairs")
RANDOMISED = ("paper", "all-pairs")  # +2 at best, and only with high probability


def check_request(method: str, stretch: float) -> None:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if not (isinstance(stretch, Real) and 0 <= float(stretch) < math.inf):
        raise InputError(f"stretch must be a finite number that is not negative, not {stretch!r}")
    if method in RANDOMISED and stretch < 2:
        raise InputError(f"method {method} needs a stretch of at least 2; smallest takes any")


def build_spanner(
    sites: Sites, demand: Demand, stretch: float, method: str = "smallest", duplicates: bool = True
) -> Graph:
    """A subgraph in which no demanded distance grows by more than `stretch`, with certainty.

    Weights are lengths. The traffic is in `sites.take_ledger()`. Only `all-pairs` can make use of
    knowing that no two sites hold the same edge, which `duplicates=False` promises.
    """
    check_request(method, stretch)
    if method in HOP_METHODS:
        _require_hops(sites, method)
    if demand.pair_count == 0:
        return merge(sites.n, [])
    match method:
        case "smallest":
            return smallest(sites, demand, stretch)
        case "cheapest":
            return cheapest(sites, demand, stretch)
        case "paper":
            return checked(sites, constructions.construct(sites, demand, stretch), demand, stretch)
        case "all-pairs":
            return checked(sites, baselines.all_pairs(sites, duplicates), demand, stretch)
        case "bfs-trees":
            with sites.phase("trees"):
                return bfs_trees(sites, demand.roots)
        case "needed-paths":
            with sites.phase("paths"):
                return baselines.needed_paths(sites, demand)
        case _:
            with sites.phase("edges"):
                return baselines.send_all(sites)


def checked(sites: Sites, candidate: Graph, demand: Demand, stretch: float) -> Graph:
    """Learn the exact distances and repair the candidate. The ledger calls all this "check"."""
    before = sites.take_ledger()
    known = exact_subgraph(sites, demand)
    before.record("check", sites.ledger.total)
    sites.ledger = before
    return repair(candidate, known, demand, stretch)


@site_task
def has_unit_lengths(site: Site) -> bool:
    return counts_hops(site.graph)


def _require_hops(sites: Sites, method: str) -> None:
    with sites.phase("census"):
        if not all(sites.ask(has_unit_lengths)):
            raise InputError(
                f"method {method} counts hops, but the graph has lengths other than 1; "
                "use smallest or cheapest, or set weights to none"
            )
