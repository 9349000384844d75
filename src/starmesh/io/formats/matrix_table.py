"""An adjacency matrix or Laplacian in a table, with its labels down the side and across the top."""

import numpy as np
import scipy.sparse as sp

from starmesh.graphs.labels import Labels
from starmesh.io.listing import Listing
from starmesh.io.matrices import list_matrix
from starmesh.io.options import reading_option
from starmesh.io.tables.layout import is_number
from starmesh.io.tables.table import Table
from starmesh.support.errors import InputError


def list_matrix_table(table: Table) -> Listing | None:
    """None if the table is no matrix. One that is square but has no labels is refused."""
    width = len(table.columns)
    if not 3 <= width <= len(table) + 1 <= width + 1:
        return None
    if len(table) == width and _is_bare_matrix(table):
        raise InputError(
            f"{table.origin} looks like a matrix without labels; save it with the same labels "
            "across the top and down the side, or as Matrix Market, or if it lists edges say "
            f"{reading_option('columns', '1,2,3')}"
        )
    top = table.header or [table.text(column)[0].as_py() for column in range(width)]
    body = table if table.header else table.without_first_row()
    if is_number(top[0]) or (top[0] and width == 3) or top[1:] != body.text(0).to_pylist():
        return None
    labels = body.labels(0)
    if len(set(labels)) < len(labels):
        raise InputError(f"{table.origin}: two rows of the matrix have the same label")
    entries = sp.coo_array(np.column_stack([body.floats(column) for column in range(1, width)]))
    return list_matrix(
        entries, Labels(labels), table.origin, lambda entry: body.locate(entries.row[entry])
    )


def _is_bare_matrix(table: Table) -> bool:
    """Symmetric, and with a diagonal of zeros or with the signs of a Laplacian."""
    try:
        matrix = np.column_stack([table.floats(column) for column in range(len(table))])
    except InputError:
        return False
    return bool((matrix == matrix.T).all() and (not matrix.diagonal().any() or (matrix < 0).any()))
