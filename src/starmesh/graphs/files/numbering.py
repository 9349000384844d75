"""Numbering the labels of a table.

Vertices are numbered as `in_label_order` sorts them, so their numbers do not depend on the order
of a file's rows.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starmesh.graphs.files.spreadsheet import unguard
from starmesh.graphs.files.table import as_numpy
from starmesh.support.arrays import Vertices


def number_labels(*columns: pa.ChunkedArray) -> tuple[list[str], Vertices]:
    """The distinct labels in order, and the number of every cell, one column after another."""
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    return _number_small_integers(cells) or _number_text(cells)


def _number_small_integers(cells: pa.ChunkedArray) -> tuple[list[str], Vertices] | None:
    """Several times faster than hashing, where every label is a plain integer of modest size."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return None
    lengths = pc.binary_length(cells)
    if pc.max(lengths).as_py() > 9:
        return None
    values = as_numpy(cells.cast(pa.int32()))
    if values.max() > 8 * len(values) + 2**16:
        return None
    present = np.zeros(values.max() + 1, bool)
    present[values] = True
    digits = len(values) + sum(np.count_nonzero(values >= 10**power) for power in range(1, 9))
    if digits != pc.sum(lengths).as_py():  # some label has a leading zero
        return None
    numbers = np.cumsum(present, dtype=np.int32) - np.int32(1)
    return list(map(str, np.flatnonzero(present).tolist())), numbers[values]


def _number_text(cells: pa.ChunkedArray) -> tuple[list[str], Vertices]:
    if len(cells) == 0:
        return [], np.empty(0, np.int32)
    encoded = pc.dictionary_encode(cells)
    found = encoded.chunks[-1].dictionary
    if pc.any(pc.starts_with(found, "'")).as_py():
        plain = pa.array(map(unguard, found.to_pylist()), pa.string())
    else:
        plain = found
    labels = plain if plain is found else pc.unique(plain)
    keys = pa.RecordBatch.from_arrays([pc.utf8_length(labels), labels], ["length", "label"])
    order = pc.sort_indices(keys, [("length", "ascending"), ("label", "ascending")])
    numbers = np.empty(len(labels), np.int32)
    numbers[as_numpy(order)] = np.arange(len(labels))
    if plain is not found:
        numbers = numbers[as_numpy(pc.index_in(plain, labels))]
    indices = as_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))
    return labels.take(order).to_pylist(), numbers[indices]
