"""pandas DataFrames, which are read by the rules of tables. Their labels keep their own types."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from starmesh.graphs.annotations import HAS_GROUND
from starmesh.graphs.labelled import ISOLATED, LabelledGraph
from starmesh.graphs.labels import Labels
from starmesh.io.formats.edge_table import choose_columns, list_table
from starmesh.io.listing import Listing, meaning_of
from starmesh.io.matrices import list_matrix, square_entries
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.table import Table
from starmesh.support.errors import InputError

ORIGIN = "the DataFrame"


def as_table(frame: pd.DataFrame, options: ReadOptions = DEFAULTS) -> Table:
    """Rows are counted from 0, as `iloc` counts them, and empty ones are left out."""
    rows = np.flatnonzero(frame.notna().any(axis=1))
    frame = frame if len(rows) == len(frame) else frame.iloc[rows]
    columns = [pa.chunked_array([_cells(column)]) for _, column in frame.items()]
    header = list(map(str, frame.columns)) if _is_named(frame) else None
    marks = {HAS_GROUND: str(frame.attrs[HAS_GROUND]).lower()} if HAS_GROUND in frame.attrs else {}
    return Table(ORIGIN, header, columns, rows, options, metadata=marks)


def list_frame(frame: pd.DataFrame, options: ReadOptions) -> Listing:
    """A table of edges, or a matrix that has the same labels across the top and down the side."""
    if _is_matrix(frame):
        entries = square_entries(frame[frame.index].to_numpy(), ORIGIN)
        return list_matrix(entries, Labels(frame.index.tolist()), ORIGIN, options.matrix)
    table = as_table(frame, options)
    listing = list_table(table)
    values = np.empty(len(listing.labels), object)
    columns = choose_columns(table) if len(table) else ()
    ends = zip(columns, (listing.edges.sources, listing.edges.targets), strict=False)
    for column, vertices in ends:
        row = np.full(len(values), -1)
        row[vertices] = table.rows
        values[row >= 0] = frame.iloc[row[row >= 0], column].to_numpy(object)
    labels = values.tolist()
    if len(named := set(labels)) < len(labels):  # such as 1 and 1.0, whose texts differ
        raise InputError(f"{ORIGIN} has equal labels of different types; give both ends one type")
    labels += [label for label in frame.attrs.get(ISOLATED, ()) if label not in named]
    return replace(listing, labels=Labels(labels))


def frame_like(
    originals: Sequence[pd.DataFrame], result: LabelledGraph, options: ReadOptions
) -> pd.DataFrame:
    """A result as a matrix if that came in, a spanner as its own rows, and else as new edges."""
    if _is_matrix(originals[0]):
        labels = pd.Index(result.labels.values, tupleize_cols=False)
        return pd.DataFrame(result.graph.adjacency().toarray(), labels, labels)
    if result.is_subgraph:
        return pd.concat([_kept_rows(frame, result, options) for frame in originals])
    return result.to_pandas()


def _kept_rows(frame: pd.DataFrame, spanner: LabelledGraph, options: ReadOptions) -> pd.DataFrame:
    """Of parallel lengths only the shortest are kept. Parallel conductances all count."""
    listing, n = list_frame(frame, options), np.int64(spanner.graph.n)
    rows = listing.edges.renumbered(spanner.labels.lookup(listing.labels.values))
    pairs = np.minimum(rows.sources, rows.targets) * n + np.maximum(rows.sources, rows.targets)
    edges = spanner.graph.edges()
    lengths = pd.Series(edges.weights, edges.sources * n + edges.targets).reindex(pairs).to_numpy()
    are_lengths = meaning_of(listing, options, "length") == "length"
    kept = lengths == rows.weights if are_lengths else ~np.isnan(lengths)
    return frame.dropna(how="all")[kept]


def _is_matrix(frame: pd.DataFrame) -> bool:
    square = 0 < len(frame) == len(frame.columns) and frame.index.is_unique
    return square and set(frame.index) == set(frame.columns) and _is_named(frame)


def _is_named(frame: pd.DataFrame) -> bool:
    return list(frame.columns) != [*range(len(frame.columns))]


def _cells(column: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as its text."""
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True)
    missing = column.isna().to_numpy()
    return pa.array(column.astype(object).map(str).to_numpy(object), pa.string(), mask=missing)
