"""Writing graphs and tables. A file appears whole or not at all."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from starmesh.graphs.labelled import LabelledGraph, Labels
from starmesh.io.formats.matrix_files import LABEL_COMMENT
from starmesh.io.tables.spreadsheet import guard
from starmesh.io.text import COMPRESSIONS, PathLike, format_suffix
from starmesh.support import progress
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.atomic import atomic_path
from starmesh.support.errors import InputError

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
TABLE_FORMATS = (*SEPARATORS, ".parquet")
GRAPH_FORMATS = (*TABLE_FORMATS, ".mtx", ".graphml", ".npz")
ROWS_AT_ONCE = 2**18
GRAPHML_HEAD = b"""<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="double"/>
<graph edgedefault="undirected">
"""


def check_output(path: PathLike, formats: tuple[str, ...] = GRAPH_FORMATS) -> None:
    """Refuse an output that cannot be written, before any work is spent on it."""
    target = Path(path)
    if format_suffix(path) not in formats or target.suffix.lower() == ".zip":
        raise InputError(f"cannot write {path}: its extension must be one of {', '.join(formats)}")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if target.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: it is a folder, or {folder} is no writable folder")


def write_graph(path: PathLike, labelled: LabelledGraph) -> None:
    """The extension picks the format. A table is source,target,weight with each edge once."""
    check_output(path)
    if format_suffix(path) in TABLE_FORMATS:
        edges = labelled.graph.edges()
        write_pairs(path, labelled.labels, edges.sources, edges.targets, {"weight": edges.weights})
        return
    writers: dict[str, Callable[[IO[bytes], LabelledGraph], None]] = {
        ".mtx": _write_matrix_market,
        ".graphml": _write_graphml,
        ".npz": _write_npz,
    }
    with _created(path) as stream:
        writers[format_suffix(path)](stream, labelled)


def write_pairs(
    path: PathLike,
    labels: Labels,
    sources: Vertices,
    targets: Vertices,
    values: Mapping[str, Floats],
) -> None:
    """A table of source, target and the named values, at full precision."""
    check_output(path, TABLE_FORMATS)
    with _created(path) as stream:
        if format_suffix(path) == ".parquet":
            from pyarrow import parquet

            names = pa.array(map(str, labels.values), pa.large_string())
            ends = {"source": names.take(sources), "target": names.take(targets)}
            parquet.write_table(pa.table({**ends, **values}), stream)
        else:
            separator = SEPARATORS[format_suffix(path)]
            stream.writelines(delimited_pairs(labels, sources, targets, values, separator))


def delimited_pairs(
    labels: Labels,
    sources: Vertices,
    targets: Vertices,
    values: Mapping[str, Floats],
    separator: str = ",",
) -> Iterator[bytes]:
    """The text of a table, piece by piece. Arrow's own writer would quote every label."""
    used = np.zeros(len(labels), bool)
    used[sources] = used[targets] = True
    texts = map(str, labels.take(np.flatnonzero(used)))
    names = pa.array([text if text.isalnum() else _cell(text) for text in texts], pa.string())
    position = np.cumsum(used) - 1
    yield (separator.join(["source", "target", *values]) + "\n").encode()
    for start in range(0, len(sources), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        cells = [names.take(position[end[rows]]) for end in (sources, targets)]
        cells += [pa.array(column[rows]).cast(pa.string()) for column in values.values()]
        lines = pc.binary_join_element_wise(*cells, separator)
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        yield text[0].as_buffer().to_pybytes() + b"\n"


def _cell(label: str) -> str:
    cell = guard(label)
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[,;|"\t\r\n]|^[#%/]', cell) else cell


@contextmanager
def _created(path: PathLike) -> Iterator[IO[bytes]]:
    progress.report(f"Writing {path}")
    opener: Callable[..., Any] = COMPRESSIONS.get(Path(path).suffix.lower(), open)
    try:
        with atomic_path(path) as scratch, opener(scratch, "wb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def _write_matrix_market(stream: IO[bytes], labelled: LabelledGraph) -> None:
    import scipy.io

    names = [str(label) for label in labelled.labels.values]
    plain = isinstance(labelled.labels.values, range) or all(
        name == str(row) for row, name in enumerate(names, 1)
    )
    comment = "" if plain else "\n".join(LABEL_COMMENT + json.dumps(name) for name in names)
    lower = sp.tril(labelled.graph.adjacency())
    scipy.io.mmwrite(stream, lower, comment, field="real", symmetry="symmetric")


def _write_npz(stream: IO[bytes], labelled: LabelledGraph) -> None:
    """What `scipy.sparse.save_npz` writes, and an array of labels that its reader ignores."""
    matrix = labelled.graph.adjacency()
    np.savez(
        stream,
        format=b"csr",
        shape=matrix.shape,
        data=matrix.data,
        indices=matrix.indices,
        indptr=matrix.indptr,
        _is_array=True,
        labels=np.array([str(label) for label in labelled.labels.values]),
    )


def _write_graphml(stream: IO[bytes], labelled: LabelledGraph) -> None:
    """Streamed, because NetworkX's writer builds the whole document at a kilobyte an edge."""
    from xml.sax.saxutils import quoteattr

    ids = [quoteattr(str(label)) for label in labelled.labels.values]
    if sign := re.search(r"[\x00-\x1f]", "".join(ids)):
        raise InputError(f"a label holds {sign[0]!r}, which GraphML cannot; write .csv or .parquet")
    stream.write(GRAPHML_HEAD)
    stream.write("".join(f"<node id={name}/>\n" for name in ids).encode())
    edges = labelled.graph.edges()
    for start in range(0, len(edges), ROWS_AT_ONCE):
        part = edges[start : start + ROWS_AT_ONCE]
        rows = zip(part.sources.tolist(), part.targets.tolist(), part.weights.tolist(), strict=True)
        lines = [
            f'<edge source={ids[u]} target={ids[v]}><data key="w">{weight!r}</data></edge>\n'
            for u, v, weight in rows
        ]
        stream.write("".join(lines).encode())
    stream.write(b"</graph>\n</graphml>\n")
