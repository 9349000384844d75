"""starmesh reduce"""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from typer import Option

from starmesh.api.site_options import Model, SiteOptions
from starmesh.cli.options import Check, GraphFiles, Json, Output, Plot
from starmesh.cli.output import check_outputs, print_facts, save_graph, traffic_facts
from starmesh.io.options import ReadOptions
from starmesh.reduction.blackboard.catalogue import ALL_METHODS
from starmesh.support.errors import InputError

Method: TypeAlias = Literal[tuple(ALL_METHODS)]  # type: ignore[valid-type]


def reduce(
    graphs: GraphFiles,
    terminals: Annotated[Path, Option(metavar="FILE", help="The vertices to keep, one a line.")],
    output: Output,
    options: SiteOptions,
    reading: ReadOptions,
    epsilon: Annotated[
        float | None,
        Option(metavar="E", help="The error allowed. Without it, the result is exact."),
    ] = None,
    method: Annotated[
        Method | None, Option(help="The protocol.  [default: certified, or budget with --budget]")
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="EDGES", help="Get the lowest error for this many edges sent.")
    ] = None,
    model: Annotated[
        Model | None,
        Option(
            help="On a blackboard, every site reads each post, and the default method estimates "
            "its error and does not verify it.  [default: coordinator]"
        ),
    ] = None,
    updates: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Then apply these changes: a CSV of site,source,target,change."
        ),
    ] = None,
    check: Check = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Reduce a graph to its terminals (Kron reduction).

    The result keeps the effective resistances between terminals. Its weights are conductances.

    Example:
      starmesh reduce north.csv south.csv --terminals keep.txt --epsilon 0.1 -o small.csv
    """
    from starmesh.api.network import open_network
    from starmesh.api.reduction import choose_protocol, reduce_network
    from starmesh.io.lists import read_vertices
    from starmesh.io.write import check_labels

    check_outputs(output, plot, [*graphs, terminals, updates])
    protocol = choose_protocol(method, epsilon, budget, model)
    if updates is not None:
        from starmesh.api.dynamic import replay_updates

        if protocol.name != "certified":
            raise InputError(
                "--updates has a protocol of its own, so it takes no --method, --model or --budget"
            )
    with open_network(graphs, "conductance", options, reading) as network:
        vertices = read_vertices(terminals, network.labels, reading)
        check_labels(output, network.labels.subset(vertices))
        if updates is None:
            result = reduce_network(network, vertices, epsilon, protocol, budget, check)
        else:
            result = replay_updates(network, vertices, epsilon, updates, reading, check)
    facts = save_graph(result.graph, output, plot) | traffic_facts(result.ledger)
    if updates is not None:
        facts["update_edges_sent"] = result.ledger.phases["updates"].edges_sent
    print_facts(facts | ({"error": result.error} if check else {}), as_json)
