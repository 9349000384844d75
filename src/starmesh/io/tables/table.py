"""Tables of text, from delimited files as people save them and from Parquet."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from starmesh.io.columns import Role, named_ends, names_a_weight, plain_name, with_role
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.cells import as_numpy, cut_rows
from starmesh.io.tables.layout import IsHeader, find_layout
from starmesh.io.tables.numbers import parse_numbers
from starmesh.io.tables.spreadsheet import unguard
from starmesh.io.text import PathLike, format_suffix, read_bytes, read_pieces
from starmesh.support.arrays import Floats, Integers
from starmesh.support.errors import InputError
from starmesh.support.wording import counted, quoted

PARQUET = (".parquet", ".pq")
SPREADSHEETS = (".xlsx", ".xls", ".ods")


def is_delimited(path: PathLike) -> bool:
    """False for Parquet, which may be a folder of parts, and for workbooks."""
    return format_suffix(path) not in (*PARQUET, *SPREADSHEETS) and not Path(path).is_dir()


@dataclass(frozen=True)
class Table:
    """Columns are numbered from 0. `rows[i]` is the line of the file that holds row i."""

    origin: str
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    rows: Integers
    options: ReadOptions = DEFAULTS
    separator: str = ","
    unnamed_last: bool = False
    notes: tuple[str, ...] = ()
    metadata: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        """The header, with a column's position from 1 where it has no name."""
        header = self.header or [""] * len(self.columns)
        return [name or str(index + 1) for index, name in enumerate(header)]

    def without_first_row(self) -> "Table":
        return replace(self, columns=[column[1:] for column in self.columns], rows=self.rows[1:])

    def locate(self, row: int) -> str:
        return f"{self.origin}, row {self.rows[row]}"

    def filled(self) -> list[int]:
        """The columns that hold anything, apart from the unnamed row numbers that pandas writes."""
        used = [index for index, column in enumerate(self.columns) if not _is_empty(column)]
        numbered = self.header and plain_name(self.header[0]) in ("", "unnamed0")
        return [index for index in used if not (numbered and index == 0)]

    def with_role(self, role: Role) -> list[int]:
        """The columns whose headings give them a role."""
        return with_role(self.header or [], role)

    def find_ends(self, free: list[int], advice: str) -> tuple[int, int]:
        """The columns of an edge's or a pair's ends: by name, or else the first two of `free`."""
        if ends := named_ends(self.header or []):
            return ends
        free = [index for index in free if not names_a_weight(self.names[index])]
        if len(free) < 2:
            raise InputError(f"{self.locate(0)}: two columns are needed, one for each end")
        if self.header and len(free) > 3:
            raise InputError(
                f"{self.origin}: cannot tell which of {quoted(self.names)} are the two ends; "
                + advice
            )
        return free[0], free[1]

    def holds_numbers(self, column: int) -> bool:
        """Loosely, so that "2 kΩ" or "$5" is refused as a weight and not passed over as text."""
        sample = self.columns[column].drop_null()[:1000].to_pylist()
        cells = [str(cell) for cell in sample if cell != ""]
        numeric = sum(re.match(r"\W{0,2}\d", cell) is not None for cell in cells)
        return not self.header or numeric >= len(cells) / 2

    def column(self, name: str) -> int:
        """The column that a user means by a name, in any letter case, or by a position from 1."""
        exact = [index for index, known in enumerate(self.header or []) if known == name]
        plain = [plain_name(known) for known in self.header or []]
        found = exact or [
            index for index, known in enumerate(plain) if known and known == plain_name(name)
        ]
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
        cells = self._whole_floats(column) or self.text(column)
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

    def _whole_floats(self, column: int) -> pa.ChunkedArray | None:
        """Ids that were stored as floats, spelt as the whole numbers that they are."""
        cells = self.columns[column]
        if not pa.types.is_floating(cells.type):
            return None
        values = as_numpy(cells.fill_null(np.nan))
        exact = np.abs(values) < 2.0 ** (np.finfo(values.dtype).nmant + 1)
        if not exact.all():
            row = int(exact.argmin())
            fault = (
                "is empty" if np.isnan(values[row]) else "holds a float too large to be an exact id"
            )
            raise InputError(f"{self.locate(row)}: column {self.names[column]!r} {fault}")
        whole = (values % 1 == 0).all()
        return cells.cast(pa.int64()).cast(pa.string()) if whole else None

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
    is_header: IsHeader = lambda row: None,
) -> Table:
    """Read a table without its titles, comments and empty rows.

    The header is the first row that `is_header` knows, or a row of words above numbers.
    """
    if format_suffix(path) in SPREADSHEETS:
        raise InputError(f"{path} is a workbook; save the sheet as CSV")
    if not is_delimited(path):
        return _read_parquet(path, options)
    return parse_table(read_pieces(path, options.encoding), str(path), options, is_header)


def parse_table(
    text: Iterable[str],
    origin: str,
    options: ReadOptions = DEFAULTS,
    is_header: IsHeader = lambda row: None,
    separator: str | None = None,
) -> Table:
    """As `read_table`, for text in pieces of whole rows."""
    pieces = iter(text)
    head = next(pieces)
    layout = find_layout(head, is_header, separator)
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
    notes = (f"{counted(layout.titles, 'title line')} skipped",) if layout.titles else ()
    return Table(
        origin, header, columns, rows, options, layout.separator, layout.unnamed_last, notes
    )


def _read_parquet(path: PathLike, options: ReadOptions) -> Table:
    from pyarrow import parquet

    try:
        if Path(path).is_dir():
            table = parquet.read_table(Path(path).absolute())
        else:
            table = parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file or folder: {error}") from None
    if not table.num_columns:
        raise InputError(f"{path} holds no Parquet columns")
    stored = (table.schema.metadata or {}).items()
    metadata = {
        key.decode(errors="replace"): value.decode(errors="replace") for key, value in stored
    }
    table = table.select([name for name in table.column_names if not name.startswith("__index_")])
    rows = np.arange(1, table.num_rows + 1)
    return Table(
        str(path), table.column_names, list(table.columns), rows, options, metadata=metadata
    )


def _is_empty(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_string(column.type):
        return bool(column.null_count == len(column))
    return not any(pc.max(pc.binary_length(chunk)).as_py() for chunk in column.chunks)
