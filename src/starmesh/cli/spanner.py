"""starmesh spanner"""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from typer import Option

from starmesh.api.site_options import SiteOptions
from starmesh.cli.options import GraphFiles, Json, Output, Plot
from starmesh.cli.output import check_outputs, print_facts, save_graph, traffic_facts
from starmesh.io.options import ReadOptions
from starmesh.spanners.catalogue import METHODS

Method: TypeAlias = Literal[tuple(METHODS)]  # type: ignore[valid-type]


def spanner(
    graphs: GraphFiles,
    stretch: Annotated[
        float, Option(metavar="B", help="How much a distance may grow, in the lengths' units.")
    ],
    output: Output,
    options: SiteOptions,
    reading: ReadOptions,
    sources: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the distances from these to all vertices.")
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the distance of each of these pairs.")
    ] = None,
    terminals: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the distances among these vertices.")
    ] = None,
    method: Annotated[
        Method, Option(help="smallest keeps fewest edges, and cheapest sends fewest bytes.")
    ] = "smallest",
    measure: Annotated[
        bool | None,
        Option(
            help="Measure the stretch on the whole graph, outside the counted traffic.  "
            "[default: on, except under MPI]"
        ),
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Keep few edges, and chosen distances to within an additive stretch.

    Weights are lengths. Without them, or with --weights none, distances are hops.

    Example:
      starmesh spanner roads.csv --sources depots.txt --stretch 200 -o backbone.csv
    """
    from starmesh.api.network import open_network
    from starmesh.api.spanners import require_one_demand, span_network
    from starmesh.io.lists import read_pairs, read_vertices
    from starmesh.spanners.demand import Demand
    from starmesh.spanners.methods import checked_method

    require_one_demand(sources, pairs, terminals)
    checked_method(method, stretch)
    check_outputs(output, plot)
    measure = options.engine == "local" if measure is None else measure
    duplicates = len(graphs) > 1 or options.site_column is not None
    with open_network(graphs, "length", options, reading) as network:
        n, labels = network.sites.n, network.labels
        if sources:
            demand = Demand.of_sources(n, read_vertices(sources, labels, reading, "source"))
        elif terminals:
            demand = Demand.of_terminals(n, read_vertices(terminals, labels, reading))
        elif pairs:
            demand = Demand.of_pairs(n, *read_pairs(pairs, labels, reading))
        result = span_network(network, demand, stretch, method, measure, duplicates)
    facts = save_graph(result.graph, output, plot)
    facts |= {"max_stretch": result.max_stretch} if measure else {}
    print_facts(facts | traffic_facts(result.ledger), as_json)
