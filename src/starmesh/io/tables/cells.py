"""Cutting delimited text into columns of cells, with Arrow's parser."""

import csv
import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from starmesh.io.tables.layout import BLANKS, Layout, is_tagged_row
from starmesh.support.arrays import Integers
from starmesh.support.errors import InputError
from starmesh.support.threads import parallel_map
from starmesh.support.wording import counted


def as_numpy(numbers: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A writable copy. Arrow's own `to_numpy` would spend 0.2 s on importing pandas."""
    chunks = [
        np.from_dlpack(chunk) for chunk in getattr(numbers, "chunks", [numbers]) if len(chunk)
    ]
    return np.concatenate(chunks) if chunks else np.empty(0, numbers.type.to_pandas_dtype())


def cut_rows(text: str, layout: Layout, origin: str) -> tuple[list[pa.ChunkedArray], Integers]:
    """The trimmed columns of text that starts on `layout.line`, and the line of each row.

    Empty rows, comments and repeats of the header are left out.
    """
    body = _tidy(text, layout)
    try:
        columns = _parse_cells(body, layout)
    except pa.ArrowInvalid:
        columns = _parse_cells(_even_out(body, layout, origin), layout)
    if b'"' in body:
        _refuse_open_quote(body, layout, origin, len(columns[0]))
    padding = {b" ", b"\t"} - {layout.separator.encode()}
    if any(blank in body for blank in padding) or not body.isascii():
        columns = parallel_map(pc.utf8_trim_whitespace, columns)
    used = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not used.all():
            used |= as_numpy(pc.binary_length(column)) > 0
    if layout.header and max(layout.header, key=len) in text:
        named = zip(columns, layout.header, strict=False)
        used &= ~np.all([pc.equal(column, name) for column, name in named], axis=0)
    if not used.all():
        columns = [column.filter(used) for column in columns]
    return columns, np.flatnonzero(used) + layout.line


def _tidy(body: str, layout: Layout) -> bytes:
    """Empty the comment lines and squeeze the blanks. Every line keeps its number."""
    if any(sign in body for sign in "#%/`"):

        def unless_data(line: re.Match[str]) -> str:
            return line[0] if is_tagged_row(line[0][1:], layout.width, layout.separator) else "\n"

        mark = r"[#%]" if layout.width > 1 else r"[#%](?![^\s#%])"
        body = re.sub(rf'\n[ \t"]*(?:{mark}|// |```)[^\n]*', unless_data, "\n" + body)[1:]
    raw = body.encode()
    if layout.separator == BLANKS:
        raw = raw.replace(b"\t", b" ")
        blank = np.frombuffer(raw, np.uint8) <= ord(" ")
        if (blank[1:] & blank[:-1]).any():
            while b"  " in raw:
                raw = raw.replace(b"  ", b" ")
            raw = raw.replace(b"\n ", b"\n").replace(b" \n", b"\n")
        raw = raw.strip(b" ")
    elif b'"' in raw:
        separator = layout.separator.encode()
        raw = raw.replace(separator + b' "', separator + b'"')
    return raw if raw.endswith(b"\n") else raw + b"\n"


def _parse_cells(body: bytes, layout: Layout) -> list[pa.ChunkedArray]:
    names = [str(index) for index in range(layout.width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**20),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator, ignore_empty_lines=False, newlines_in_values=b'"' in body
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return list(table.columns)


def _even_out(body: bytes, layout: Layout, origin: str) -> bytes:
    """Pad short rows and drop empty cells from long ones, so that Arrow takes them."""
    even = io.StringIO()
    writer = csv.writer(even, delimiter=layout.separator, lineterminator="\n")
    reader = csv.reader(io.StringIO(body.decode()), delimiter=layout.separator)
    try:
        for row in reader:
            if len(row) > layout.width and any(map(str.strip, row[layout.width :])):
                raise InputError(
                    f"{origin}, row {layout.line + reader.line_num - 1}: it has "
                    f"{counted(len(row), 'cell')}, where other rows have {layout.width}"
                )
            writer.writerow(row[: layout.width] + [""] * (layout.width - len(row)))
    except csv.Error as error:
        raise InputError(f"{origin}, row {layout.line + reader.line_num - 1}: {error}") from None
    return even.getvalue().encode()


def _refuse_open_quote(body: bytes, layout: Layout, origin: str, rows: int) -> None:
    """A quote that never closes swallows the rest of the file into the last row."""
    if body.count(b'"') % 2 and re.search(rb'(^|[\s,;|])"[^"]*$', body[body.rfind(b'"') - 1 :]):
        raise InputError(f"{origin}, row {layout.line + rows - 1}: a quote is never closed")
