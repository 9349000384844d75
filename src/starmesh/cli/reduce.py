"""starmesh reduce"""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from typer import Option

from starmesh.api.site_options import Model, SiteOptions
from starmesh.cli.options import Check, GraphFiles, GroupColumn, Json, Output, Plot
from starmesh.cli.output import (
    check_outputs,
    keeps_attributes,
    print_facts,
    save_graph,
    traffic_facts,
)
from starmesh.io.destination import TABLE_FORMATS, check_output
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
    currents: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Move these currents to the terminals: a table of vertex and current. Give it "
            "once, or once for each site.",
        ),
    ] = None,
    moved: Annotated[
        Path | None,
        Option(metavar="OUT", help="Where the moved currents go: .csv, .tsv or .parquet."),
    ] = None,
    group_column: GroupColumn = None,
    check: Check = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Reduce a graph to its terminals (Kron reduction).

    The result keeps the effective resistances between terminals. Its weights are conductances.
    With the moved currents it is a Ward equivalent.

    Example:
      starmesh reduce north.csv south.csv --terminals keep.txt --epsilon 0.1 -o small.csv
    """
    from starmesh.api.currents import SiteCurrents
    from starmesh.api.network import open_network
    from starmesh.api.reduction import choose_protocol, reduce_network, weights_taken
    from starmesh.io.lists import read_terminals
    from starmesh.io.write import check_labels, write_table

    inputs = [*graphs, terminals, updates, *(currents or [])]
    check_outputs(output, plot, inputs)
    if bool(currents) != (moved is not None):
        raise InputError("--currents FILE and --moved OUT go together")
    if moved is not None:
        check_output(moved, TABLE_FORMATS, [*inputs, output])
    protocol = choose_protocol(method, epsilon, budget, model)
    takes, injected = weights_taken(protocol, epsilon), None
    if updates is not None:
        from starmesh.api.dynamic import replay_updates

        takes = "plain"
        if protocol.name != "certified" or currents:
            raise InputError(
                "--updates has a protocol of its own, so it takes no --method, --model, --budget "
                "or --currents"
            )
    elif currents:
        given = currents[0] if len(currents) == 1 else currents
        injected = SiteCurrents(given, graphs, protocol, reading)
    equip = injected.equip if injected else None
    with open_network(graphs, "conductance", options, reading, takes=takes, equip=equip) as network:
        network = network if keeps_attributes(output) else network.without_attributes()
        kept = read_terminals(terminals, network.labels, reading, group_column)
        check_labels(output, kept.labels)
        if updates is None:
            result = reduce_network(network, kept, epsilon, protocol, budget, check, injected)
        else:
            result = replay_updates(network, kept, epsilon, updates, reading, check)
    if injected and moved:
        write_table(moved, injected.columns.table(result.graph.labels, injected.moved, "current"))
    facts = save_graph(result.graph, output, plot) | traffic_facts(result.ledger)
    if updates is not None:
        facts["update_edges_sent"] = result.ledger.phases["updates"].edges_sent
    print_facts(facts | ({"error": result.error} if check else {}), as_json)
