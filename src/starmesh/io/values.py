"""Reading the values to aggregate: one per line, a column of a table, or a NumPy array."""

import csv
import io
import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from starmesh.graphs.labels import Labels
from starmesh.io.columns import plain_name, with_role
from starmesh.io.lists import find_in_column
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.layout import BLANKS, is_number
from starmesh.io.tables.table import (
    Table,
    is_delimited,
    parse_table,
    read_table,
)
from starmesh.io.text import PathLike, format_suffix, read_bytes, read_pieces, read_text
from starmesh.support.errors import InputError
from starmesh.support.wording import counted, option, quoted

logger = logging.getLogger("starmesh.input")

SUMMARY_NAMES = ("total", "totals", "grandtotal", "sum", "average", "mean")
SPREADSHEET_ERROR = re.compile(r'^"?(#N/A|#[A-Z/0]+[!?])', re.MULTILINE)
"""At the start of a line, these would pass for comments."""
EXACT_FLOATS = 2.0**53
SAMPLE_CHARACTERS, SAMPLE_CELLS = 100_000, 1000
"""How much of a file decides whether it holds text."""


def read_values(
    path: PathLike,
    column: str | None = None,
    options: ReadOptions = DEFAULTS,
    labels: Labels | None = None,
) -> NDArray[Any]:
    """The values in the file's order, or in that of `labels` if a column names vertices."""
    if format_suffix(path) == ".npy":
        try:
            return np.lib.format.read_array(io.BytesIO(read_bytes(path)), allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise InputError(f"{path} is not an array of numbers: {error}") from None
    table = _read(path, column, options)
    if not len(table):
        raise InputError(f"{path} lists no value")
    if len(table) == 1 and table.header is None and column is None:
        return np.array([_numbers(table, index).item() for index in table.filled()], object)
    chosen = _value_column(table, column, table.with_role("vertex")[:1])
    return _in_order(table, chosen, _numbers(table, chosen), labels)


def holds_text(path: PathLike, column: str | None = None, options: ReadOptions = DEFAULTS) -> bool:
    """Whether no value near the file's start is a number. One word among numbers is a fault."""
    if format_suffix(path) == ".npy":
        return False
    if is_delimited(path):
        head = next(read_pieces(path, options.encoding))[:SAMPLE_CHARACTERS]
        if not any(map(is_number, re.split(r'[\s,;|"]+', head))):
            return True
    table = _read(path, column, options)
    if len(table) == 0 or (len(table) == 1 and table.header is None):
        return False
    chosen = _value_column(table, column, table.with_role("vertex")[:1])
    return not any(map(is_number, table.text(chosen)[:SAMPLE_CELLS].to_pylist()))


def read_texts(
    path: PathLike,
    column: str | None = None,
    options: ReadOptions = DEFAULTS,
    labels: Labels | None = None,
) -> NDArray[Any]:
    """As `read_values`, for texts: a named column of a table, or else each line that is not blank.

    A heading looks like any other text, so it must be `column` or "value".
    """
    if format_suffix(path) == ".npy":
        return read_values(path).astype(str)
    if is_delimited(path):
        content = read_text(path, options.encoding)
        if (lines := _one_per_line(path, content, column)) is not None:
            return lines
    table = _read_text_table(path, column, options)
    if not len(table):
        raise InputError(f"{path} lists no value")
    chosen = _value_column(table, column, table.with_role("vertex")[:1])
    return _in_order(table, chosen, np.array(table.cells(chosen).to_pylist(), object), labels)


def _one_per_line(path: PathLike, content: str, column: str | None) -> NDArray[Any] | None:
    """The texts of a file of one column, in which no line is a comment. None for a wider table."""
    lines = [line for line in map(str.strip, content.split("\n")) if line]
    first = lines[0] if lines else ""
    names = re.split(r"[\t;|,]" if _is_heading([first], column) else r"[\s;|,]+", first)
    is_csv = format_suffix(path) in (".csv", ".tsv")
    headed = len(names) == 1 and _is_heading(names, column)
    if lines and not headed:
        if is_csv and column is None and not _is_heading(names, None):
            raise InputError(
                f"{path}: cannot tell a heading from a text; say {option('column', 'NAME')}, "
                f"or {option('column', 1)} if there is no heading"
            )
        if _is_heading(names, column) or (column and (column != "1" or len(names) > 1)):
            return None
    if is_csv:
        rows = csv.reader(io.StringIO(content), delimiter="\0")
        try:
            lines = [row[0].strip() for row in rows if row and row[0].strip()]
        except csv.Error as error:
            raise InputError(f"{path}, row {rows.line_num}: {error}") from None
    if len(lines) <= headed:
        raise InputError(f"{path} lists no value")
    logger.info("%s: %s", path, counted(len(lines) - headed, "text"))
    return np.array(lines[headed:], object)


def _is_heading(row: Sequence[str], column: str | None) -> bool:
    asked = plain_name(column) if column and not column.isdecimal() else None
    return bool(with_role(row, "value")) or asked in set(map(plain_name, row))


def _read_text_table(path: PathLike, column: str | None, options: ReadOptions) -> Table:
    table = read_table(path, options, lambda row: _is_heading(row, column) or None)
    if table.separator == BLANKS and format_suffix(path) == ".csv":  # blanks are within its texts
        pieces = read_pieces(path, options.encoding)
        return parse_table(pieces, str(path), options, lambda row: _is_heading(row, column), ",")
    return table


def _in_order(
    table: Table, chosen: int, values: NDArray[Any], labels: Labels | None
) -> NDArray[Any]:
    vertex_columns = table.with_role("vertex")[:1]
    heading = f" in column {table.names[chosen]!r}" if table.header else ""
    logger.info("%s: %s%s", table.origin, counted(len(values), "value"), heading)
    if labels is None or not vertex_columns:
        return values
    vertices = find_in_column(table, vertex_columns[0], labels)
    order = np.argsort(vertices, kind="stable")
    repeats = order[1:][np.diff(vertices[order]) == 0]
    if len(repeats):
        raise InputError(f"{table.locate(repeats.min())}: this vertex already has a value")
    return values[order]


def _read(path: PathLike, column: str | None, options: ReadOptions) -> Table:
    def is_header(row: Sequence[str]) -> bool | None:
        return _is_heading(row, column) or None

    if not is_delimited(path):
        return read_table(path, options)
    pieces = list(read_pieces(path, options.encoding))
    table = parse_table(pieces, str(path), options, is_header)
    unnamed = table.header is None or not all(table.header)
    if table.separator == "," and unnamed and options.decimal != "auto" and not column:
        table = parse_table(pieces, str(path), options, is_header, ";")  # commas are in numbers
    for piece in pieces:
        if "#" in piece and (error := SPREADSHEET_ERROR.search(piece)):
            raise InputError(f"{path}: {error[1]} is a spreadsheet error, not a number")
    last = len(table) - 1
    if last > 0 and plain_name(table.text(0)[last].as_py()) in SUMMARY_NAMES:
        raise InputError(f"{table.locate(last)} sums up the others and is no value; remove it")
    return table


def _value_column(table: Table, column: str | None, vertex_columns: list[int]) -> int:
    if column is not None:
        return table.column(column)
    filled = table.filled()
    unnamed = any(not (table.header and table.header[index]) for index in filled)
    if len(filled) > 1 and unnamed and table.separator == ",":
        raise InputError(
            f"{table.origin}: its commas may part columns or be within numbers; "
            f"say {option('column', 'N')}, {option('decimal', 'comma')} "
            f"or {option('decimal', 'point')}"
        )
    others = [index for index in filled if index not in vertex_columns] or filled
    numeric = [index for index in others if any(map(is_number, table.text(index)[:20].to_pylist()))]
    for candidates in (table.with_role("value"), others, numeric):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{table.origin}: cannot tell which of {quoted(table.names)} holds the values; "
        f"say {option('column', 'NAME')}"
    )


def _numbers(table: Table, column: int) -> NDArray[Any]:
    numbers = table.numbers(column)
    if numbers.dtype.kind != "f":
        return numbers
    if np.isnan(numbers).any():
        raise InputError(f"{table.locate(int(np.isnan(numbers).argmax()))}: NaN has no rank")
    # Whole numbers past int64, or among fractions, were rounded. Take those from the text.
    large = np.flatnonzero(np.abs(numbers) >= EXACT_FLOATS)
    if not len(large):
        return numbers
    items = [int(number) if number.is_integer() else number for number in numbers.tolist()]
    cells = table.text(column).take(large).to_pylist()
    for row, cell in zip(large.tolist(), cells, strict=True):
        is_whole = cell.lstrip("+-").isdecimal() and len(cell) < 400
        items[row] = int(cell) if is_whole else float(numbers[row])
        if np.isinf(numbers[row]) and "inf" not in cell.casefold():
            raise InputError(f"{table.locate(row)}: {quoted([cell])} does not fit in 64 bits")
    return np.array(items, object)
