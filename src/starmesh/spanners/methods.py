"""Running a spanner method, with the checks that all of them share."""

from collections.abc import Callable

from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.spanners.catalogue import METHODS, SpannerMethod
from starmesh.spanners.demand import Demand
from starmesh.spanners.percent import Stretch, as_stretch
from starmesh.spanners.subgraphs import counts_hops, merge
from starmesh.support.errors import InputError

MethodChoice = str | Callable[..., Graph] | SpannerMethod


def checked_method(method: MethodChoice, stretch: Stretch) -> SpannerMethod:
    """The method's entry, once its function is imported and it is known to fit the stretch."""
    entry = SpannerMethod.choose(method, METHODS)
    if not entry.can_promise(stretch):
        raise InputError(
            f"method {entry.name} needs an additive stretch of at least {entry.least_stretch:g}; "
            "smallest takes any"
        )
    entry.load()
    return entry


def build_spanner(
    sites: Sites,
    demand: Demand,
    stretch: Stretch | str,
    method: MethodChoice = "smallest",
    duplicates: bool = True,
    **parameters: object,
) -> Graph:
    """A subgraph in which no demanded distance grows by more than `stretch`.

    Args:
        sites: The sites, whose weights are lengths. The traffic is added to `sites.ledger`.
        demand: The pairs whose distances are kept.
        stretch: How much each may grow: a length, or a percentage such as "10%". Every built-in
            method meets it with certainty.
        method: A name in `catalogue.METHODS`, or a function `(sites, demand, stretch) -> Graph`.
        duplicates: False promises that no two sites hold the same edge. It is passed on to a
            method that has a parameter of this name.
        parameters: The method's other keyword arguments.

    Returns:
        The kept edges, on all the vertices.

    Example:
        >>> from starmesh.graphs.graph import Edges
        >>> sides = [Edges.of([0, 1], [1, 2]), Edges.of([0], [2])]
        >>> sites = Sites.local([merge(3, [side]) for side in sides])
        >>> build_spanner(sites, Demand.of_terminals(3, [0, 1, 2]), stretch=1).m
        2
    """
    stretch = as_stretch(stretch)
    entry = checked_method(method, stretch)
    if entry.hops_only:
        _require_hops(sites, entry.name)
    if demand.pair_count == 0:
        return merge(sites.n, [])
    if "duplicates" in entry.parameters:
        parameters["duplicates"] = duplicates
    spanner = entry.load()(sites, demand, stretch, **parameters)
    if not (isinstance(spanner, Graph) and spanner.n == sites.n):
        raise InputError(f"method {entry.name} must return a Graph on all {sites.n:,} vertices")
    return spanner


@site_task
def has_unit_lengths(site: Site) -> bool:
    return counts_hops(site.edges())


def _require_hops(sites: Sites, method: str) -> None:
    with sites.phase("census"):
        if not all(sites.ask(has_unit_lengths)):
            raise InputError(
                f"method {method} counts hops, but the graph has lengths other than 1; "
                "use smallest or cheapest, or set weights to none"
            )
