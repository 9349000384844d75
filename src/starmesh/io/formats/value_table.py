"""Tables of currents or potentials: a column of vertices, and one per right-hand side."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa

from starmesh.graphs.labels import Labels
from starmesh.io.columns import with_role
from starmesh.io.formats.edge_table import as_cell
from starmesh.io.options import ReadOptions
from starmesh.io.tables.cells import join_rows
from starmesh.io.tables.layout import Row, is_number
from starmesh.io.tables.spreadsheet import unguard
from starmesh.io.tables.table import read_table
from starmesh.io.text import PathLike
from starmesh.support.arrays import Floats
from starmesh.support.errors import InputError


def read_value_table(
    path: PathLike, labels: Labels, quantity: str, options: ReadOptions
) -> tuple[list[str], Floats, list[str] | None, Callable[[int], str]]:
    """Each row's label, its numbers, their headings if there are several, and the rows' places."""

    def is_header(row: Row) -> bool | None:
        if row[0] in labels and any(map(is_number, row[1:])):
            return False
        return (len(row) > 1 and bool(with_role(row, "listed"))) or None

    table = read_table(path, options, is_header)
    if not len(table):
        raise InputError(f"{path} lists no {quantity}")
    listed, filled = table.with_role("listed"), table.filled()
    first = 0 if len(filled) == 1 else filled[0]  # pandas writes its index without a heading
    vertex = [*table.with_role("vertex"), *listed, first][0]
    numeric = [i for i in filled if i not in (vertex, *listed) and table.holds_numbers(i)]
    if not numeric:
        raise InputError(
            f"{path} needs a column of vertices, and one of numbers for their {quantity}s"
        )
    values = np.column_stack([table.floats(column) for column in numeric])
    headings = [unguard(table.names[i]) if table.header else str(i) for i in numeric]
    return table.labels(vertex), values, headings if len(numeric) > 1 else None, table.locate


@dataclass(frozen=True)
class ValueTable:
    """One row of the (vertices, k) `values` per label, to write under k headings."""

    labels: Labels
    values: Floats
    headings: Sequence[Hashable]

    def delimited(self, separator: str = ",", header_mark: str = "") -> Iterator[bytes]:
        """The text, piece by piece. Its header is never a comment, as it names the columns."""
        header = separator.join(as_cell(str(name)) for name in ("vertex", *self.headings))
        names = [as_cell(str(label)) for label in self.labels.values]
        yield f"{header}\n".encode()
        yield from join_rows(
            len(names), lambda rows: [names[rows], *self.values[rows].T], separator
        )

    def write_parquet(self, stream: IO[bytes]) -> None:
        from pyarrow import parquet

        columns = [list(map(str, self.labels.values)), *self.values.T]
        parquet.write_table(pa.table(columns, ["vertex", *map(str, self.headings)]), stream)
