"""Reading the values to aggregate: one a line, a column of a table, or a NumPy array."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from starmesh.graphs.files.layout import is_number
from starmesh.graphs.files.lists import find_in_column
from starmesh.graphs.files.options import DEFAULTS, ReadOptions
from starmesh.graphs.files.table import Table, plain_name, read_table
from starmesh.graphs.files.text import PathLike, format_suffix, read_bytes
from starmesh.graphs.labelled import Labels
from starmesh.graphs.wording import quoted
from starmesh.support.errors import InputError

VALUE_NAMES = ("value", "values")
VERTEX_NAMES = ("vertex", "node", "bus", "label")
EXACT_FLOATS = 2.0**53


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
        return _exact([_numbers(table, index)[0].item() for index in table.filled()])
    vertex_columns = table.named(VERTEX_NAMES)[:1]
    values = _numbers(table, _value_column(table, column, vertex_columns))
    if labels is None or not vertex_columns:
        return values
    vertices = find_in_column(table, vertex_columns[0], labels)
    order = np.argsort(vertices, kind="stable")
    repeats = order[1:][np.diff(vertices[order]) == 0]
    if len(repeats):
        raise InputError(f"{table.locate(repeats.min())}: this vertex already has a value")
    return values[order]


def _read(path: PathLike, column: str | None, options: ReadOptions) -> Table:
    names = {*VALUE_NAMES, *([plain_name(column)] if column and not column.isdecimal() else [])}

    def is_header(row: Sequence[str]) -> bool | None:
        return not names.isdisjoint(map(plain_name, row)) or None

    # With a decimal comma, the comma cannot also part columns unless cells are quoted.
    table = read_table(path, options, is_header)
    wider_than_header = table.header is None or not all(table.header)
    if table.separator == "," and options.decimal != "auto" and wider_than_header and not column:
        return read_table(path, options, is_header, separator=";")
    return table


def _value_column(table: Table, column: str | None, vertex_columns: list[int]) -> int:
    if column is not None:
        return table.column(column)
    filled = table.filled()
    unnamed = any(not (table.header and table.header[index]) for index in filled)
    if len(filled) > 1 and unnamed and table.separator == ",":
        raise InputError(
            f"{table.origin}: its commas may part columns or be within numbers; "
            "say --column N, --decimal comma or --decimal point"
        )
    others = [index for index in filled if index not in vertex_columns] or filled
    numeric = [index for index in others if is_number(table.text(index)[0].as_py())]
    for candidates in (table.named(VALUE_NAMES), others, numeric):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{table.origin}: cannot tell which of {quoted(table.names)} holds the values; "
        "say --column NAME"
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
    return _exact(items)


def _exact(items: list[int | float]) -> NDArray[Any]:
    return np.array(items, object)
