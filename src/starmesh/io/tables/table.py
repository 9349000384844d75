"""Tables of text, from delimited files as people save them and from Parquet."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.cells import as_numpy, cut_rows
from starmesh.io.tables.layout import IsHeader, find_layout
from starmesh.io.tables.numbers import parse_numbers
from starmesh.io.tables.spreadsheet import unguard
from starmesh.io.text import PathLike, format_suffix, read_bytes, read_pieces
from starmesh.support.arrays import Floats, Integers
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

PARQUET = (".parquet", ".pq")
SPREADSHEETS = (".xlsx", ".xls", ".ods")


def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation: "From Bus" is "frombus"."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Table:
    """Columns are numbered from 0. `rows[i]` is the line of the file that holds row i."""

    origin: str
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    rows: Integers
    options: ReadOptions = DEFAULTS
    separator: str = ","

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        """The header, with a column's position from 1 where it has no name."""
        header = self.header or [""] * len(self.columns)
        return [name or str(index + 1) for index, name in enumerate(header)]

    def locate(self, row: int) -> str:
        return f"{self.origin}, row {self.rows[row]}"

    def filled(self) -> list[int]:
        """The columns that hold anything, apart from the unnamed row numbers that pandas writes."""
        used = [index for index, column in enumerate(self.columns) if not _is_empty(column)]
        numbered = self.header and plain_name(self.header[0]) in ("", "unnamed0")
        return [index for index in used if not (numbered and index == 0)]

    def named(self, names: Iterable[str]) -> list[int]:
        """The columns whose plain name is one of these."""
        wanted = set(names)
        return [i for i, name in enumerate(self.header or []) if plain_name(name) in wanted]

    def column(self, name: str) -> int:
        """The column that a user means by a name, in any letter case, or by a position from 1."""
        exact = [index for index, known in enumerate(self.header or []) if known == name]
        found = exact or self.named([plain_name(name) or name])
        if len(found) == 1:
            return found[0]
        if not found and name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        fault = "several columns" if found else "no column"
        raise InputError(
            f"{self.origin} has {fault} {name!r}; its columns are {quoted(self.names)}"
        )

    def cells(self, column: int) -> pa.ChunkedArray:
        """A column as text. An empty cell is refused."""
        cells = self.text(column)
        if len(cells) and pc.min(pc.binary_length(cells)).as_py() == 0:
            row = pc.index(cells, "").as_py()
            raise InputError(f"{self.locate(row)}: column {self.names[column]!r} is empty")
        return cells

    def labels(self, column: int) -> list[str]:
        """A column of labels, as they were before starmesh marked any of them as text."""
        return [
            unguard(cell) if cell[0] == "'" else cell for cell in self.cells(column).to_pylist()
        ]

    def text(self, column: int) -> pa.ChunkedArray:
        """A column as text, with "" for an empty cell."""
        try:
            cells = self.columns[column].cast(pa.string())
        except pa.ArrowException:
            raise InputError(
                f"{self.origin}: column {self.names[column]!r} holds neither text nor numbers"
            ) from None
        return cells.fill_null("") if cells.null_count else cells

    def floats(self, column: int) -> Floats:
        """A column of numbers, which may include NaN and infinity."""
        return self._parse(column, pa.float64())

    def numbers(self, column: int) -> NDArray[Any]:
        """A column as int64 if every cell is written as a whole number that fits, or as float64."""
        return self._parse(column, pa.int64())

    def _parse(self, column: int, kind: pa.DataType) -> NDArray[Any]:
        cells = self.columns[column]
        if pa.types.is_floating(cells.type) and not cells.null_count:
            return as_numpy(cells.cast(pa.float64()))

        def locate(row: int) -> str:
            return f"{self.locate(row)}, column {self.names[column]!r}"

        decimal = self.options.decimal
        return as_numpy(parse_numbers(self.text(column), kind, decimal, self.separator, locate))


def read_table(
    path: PathLike,
    options: ReadOptions = DEFAULTS,
    known: Iterable[str] | IsHeader = (),
    separator: str | None = None,
) -> Table:
    """Read a table without its titles, comments and empty rows.

    The header is the first row that holds a `known` name, or a row of words above numbers.
    """
    suffix = format_suffix(path)
    if suffix in PARQUET:
        return _read_parquet(path, options)
    if suffix in SPREADSHEETS:
        raise InputError(f"{path} is a workbook; save the sheet as CSV")
    return parse_table(read_pieces(path, options.encoding), str(path), options, known, separator)


def parse_table(
    text: Iterable[str],
    origin: str,
    options: ReadOptions = DEFAULTS,
    known: Iterable[str] | IsHeader = (),
    separator: str | None = None,
) -> Table:
    """As `read_table`, for text in pieces of whole rows."""
    names = set() if callable(known) else set(map(plain_name, known))

    def has_known_name(row: list[str]) -> bool | None:
        return not names.isdisjoint(map(plain_name, row)) or None

    pieces = iter(text)
    head = next(pieces)
    layout = find_layout(head, known if callable(known) else has_known_name, separator)
    if layout is None:
        raise InputError(f"{origin} has no rows")
    parts, line = [], layout.line
    for piece in chain([head[layout.offset :]], pieces):
        parts.append(cut_rows(piece, replace(layout, line=line), origin))
        line += piece.count("\n")
    columns = [
        pa.chunked_array([chunk for part, _ in parts for chunk in part[index].chunks], pa.string())
        for index in range(layout.width)
    ]
    header = layout.header and (layout.header + [""] * layout.width)[: layout.width]
    rows = np.concatenate([lines for _, lines in parts])
    return Table(origin, header, columns, rows, options, layout.separator)


def _read_parquet(path: PathLike, options: ReadOptions) -> Table:
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file: {error}") from None
    table = table.select([name for name in table.column_names if not name.startswith("__index_")])
    rows = np.arange(1, table.num_rows + 1)
    return Table(str(path), table.column_names, list(table.columns), rows, options)


def _is_empty(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_string(column.type):
        return bool(column.null_count == len(column))
    return not any(pc.max(pc.binary_length(chunk)).as_py() for chunk in column.chunks)
