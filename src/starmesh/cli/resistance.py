"""starmesh resistance"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from starmesh.cli.options import GraphFile, Json, Seed
from starmesh.cli.output import print_facts
from starmesh.io.destination import TABLE_FORMATS, check_output
from starmesh.io.options import ReadOptions
from starmesh.support.errors import InputError


def resistance(
    graph: GraphFile,
    reading: ReadOptions,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="For these pairs of vertices, one a row.")
    ] = None,
    terminals: Annotated[
        Path | None, Option(metavar="FILE", help="For every pair of these vertices.")
    ] = None,
    edges: Annotated[bool, Option("--edges", help="For every edge. This is the default.")] = False,
    tolerance: Annotated[
        float | None,
        Option(
            metavar="T", help="Allow estimates for --edges, with this relative standard deviation."
        ),
    ] = None,
    seed: Seed = 0,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="OUT", help="A .csv, .tsv or .parquet file, not the screen."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Compute effective resistances.

    The result is a table of source, target and resistance, which is inf across components.

    Example:
      starmesh resistance grid.csv --pairs pairs.csv -o resistances.csv
    """
    import numpy as np

    from starmesh.api.sources import load
    from starmesh.cli.feedback import end_progress
    from starmesh.graphs.graph import Edges
    from starmesh.io import lists, write
    from starmesh.io.formats.edge_table import PairTable
    from starmesh.laplacian.resistance import effective as solver

    if (pairs is not None) + (terminals is not None) + edges > 1:
        raise InputError("give only one of --pairs, --terminals and --edges")
    if output is not None:
        check_output(output, TABLE_FORMATS, [graph, pairs, terminals])
    elif as_json:
        raise InputError("--json takes standard output, so the resistances need -o OUT")
    whole = load(graph, "conductance", reading)
    if pairs is not None:
        sources, targets = lists.read_pairs(pairs, whole.labels, reading)
        values = solver.pair_resistances(whole.graph, sources, targets)
    elif terminals is not None:
        kept = lists.read_vertices(terminals, whole.labels, reading)
        matrix = solver.terminal_resistances(whole.graph, kept)
        rows, columns = np.triu_indices(len(kept), 1)
        sources, targets, values = kept[rows], kept[columns], matrix[rows, columns]
    else:
        listed = whole.graph.edges()
        sources, targets = listed.sources, listed.targets
        values = solver.edge_resistances(whole.graph, tolerance, seed)
    table = PairTable(
        whole.labels, Edges.of(sources, targets, values), "resistance", whole.ground is not None
    )
    if output is None:
        end_progress()
        sys.stdout.buffer.writelines(table.delimited())
        return
    write.write_pairs(output, table)
    print_facts({"pairs": len(values), "infinite": np.isinf(values).sum()}, as_json)
