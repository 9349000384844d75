"""Graph files from Python."""

from starmesh.graphs.labelled import LabelledGraph
from starmesh.io import read, write
from starmesh.io.containers import GraphLike, as_labelled
from starmesh.io.options import Decimal, Meaning, ReadOptions, Repeats
from starmesh.io.text import PathLike


def read_graph(
    path: PathLike,
    *,
    columns: str | None = None,
    weights: Meaning | None = None,
    repeats: Repeats = "auto",
    variable: str | None = None,
    decimal: Decimal = "auto",
    encoding: str = "utf-8-sig",
) -> LabelledGraph:
    """Read a graph file. The keywords are the command line's options of the same names.

    Every function of starmesh takes the result. Its weights are conductances, unless the file or
    `weights` says that they are lengths.
    """
    options = ReadOptions(columns, weights, repeats, variable, decimal, encoding)
    return read.read_graph(path, options, unit=None)


def write_graph(path: PathLike, graph: GraphLike, *, weight: str | None = "weight") -> None:
    """Write a graph in the format that the extension names, with its labels."""
    ready = graph if isinstance(graph, LabelledGraph) else as_labelled(graph, weight=weight)
    write.write_graph(path, ready)
