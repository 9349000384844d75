"""Reading a graph from a file of any supported format."""

import re
from collections.abc import Callable
from functools import partial
from itertools import chain

import pyarrow as pa

from starmesh.graphs.labelled import LabelledGraph, Unit
from starmesh.io.formats import edge_table, graphml, matrix_files, numbered_files
from starmesh.io.listing import Listing, simplify
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.table import PARQUET, SPREADSHEETS, parse_table, read_table
from starmesh.io.text import PathLike, format_suffix, read_pieces
from starmesh.support import progress
from starmesh.support.errors import InputError

BINARY_READERS: dict[str, Callable[[PathLike, ReadOptions], Listing]] = {
    ".graphml": graphml.list_graphml,
    ".mat": matrix_files.list_matlab,
    ".npz": matrix_files.list_npz,
}
UNSUPPORTED = (".gml", ".gexf", ".json", ".dot", ".gv", ".net", ".npy", ".pkl", ".pickle", ".m")


def read_graph(
    path: PathLike, options: ReadOptions = DEFAULTS, unit: Unit | None = "conductance"
) -> LabelledGraph:
    """The graph in a file, with weights in `unit`. docs/files.md gives the rules."""
    listing = read_listing(path, options)
    pa.default_memory_pool().release_unused()
    return simplify(listing, options, unit)


def read_listing(path: PathLike, options: ReadOptions, site_column: str | None = None) -> Listing:
    """A file's edges as it lists them."""
    progress.report(f"Reading {path}")
    suffix = format_suffix(path)
    is_header = partial(edge_table.is_edge_header, options=options)
    if suffix in UNSUPPORTED:
        raise InputError(
            f"{path}: {suffix} files are not read; use an edge list, CSV, Parquet, Matrix Market, "
            "METIS, DIMACS, GraphML, .mat or .npz"
        )
    if suffix in (*PARQUET, *SPREADSHEETS):
        return edge_table.list_table(read_table(path, options), site_column)
    if suffix in BINARY_READERS:
        listing = BINARY_READERS[suffix](path, options)
    else:
        rest = read_pieces(path, options.encoding)
        head = next(rest)
        pieces = chain([head], rest)
        if (reader := _text_reader(head, suffix)) is None:
            rows = map(edge_table.without_dictionaries, pieces)
            return edge_table.list_table(
                parse_table(rows, str(path), options, is_header), site_column
            )
        listing = reader("".join(pieces), str(path))
    if site_column or (options.columns and suffix != ".graphml"):
        option = "--site-column" if site_column else "--columns"
        raise InputError(f"{path} is not a table, so {option} does not apply to it")
    return listing


def _text_reader(text: str, suffix: str) -> Callable[[str, str], Listing] | None:
    """Matrix Market and DIMACS announce themselves. A METIS file has only its extension."""
    if suffix in (".mtx", ".mm") or re.match(r"\s*%%MatrixMarket", text, re.IGNORECASE):
        return matrix_files.list_matrix_market
    if suffix in (".gr", ".dimacs") or re.match(r"(c\b.*\n|\n)*p +(sp|edge|col) +\d+ +\d+", text):
        return numbered_files.list_dimacs
    return numbered_files.list_metis if suffix in (".graph", ".metis") else None
