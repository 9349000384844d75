"""Files that list vertices, or pairs of them."""

from collections.abc import Hashable, Sequence

import numpy as np

from starmesh.graphs.labels import Labels, distinct
from starmesh.graphs.terminals import Terminals
from starmesh.io.columns import named_ends, plain_name, with_role
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.layout import is_number, split
from starmesh.io.tables.spreadsheet import unguard
from starmesh.io.tables.table import Table, is_delimited, read_table
from starmesh.io.text import PathLike, read_text
from starmesh.support.arrays import Vertices
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted


def read_vertices(
    path: PathLike, labels: Labels, options: ReadOptions = DEFAULTS, role: str = "terminal"
) -> Vertices:
    """The distinct vertices that a file names, in its order.

    The file has a label a line, or all on one line, or is a table with a column such as "bus".
    """
    if not is_delimited(path):
        table = read_table(path, options)
        return distinct(find_in_column(table, _label_column(table.names, str(path)), labels, role))
    lines = read_text(path, options.encoding).split("\n")
    rows = {
        number: row
        for number, line in enumerate(map(str.strip, lines), 1)
        if any(row := [line] if line in labels else _cells(line, labels))
    }
    cells = _listed_cells(rows, labels, str(path))
    if not cells:
        raise InputError(f"{path} lists no {role}")
    found = labels.lookup([label for _, label in cells])
    if (found < 0).any():
        number, label = cells[int(found.argmin())]
        raise InputError(f"{path}, row {number}: {labels.describe_unknown(label, role)}")
    return distinct(found)


def read_terminals(
    path: PathLike, labels: Labels, options: ReadOptions = DEFAULTS, group_column: str | None = None
) -> Terminals:
    """As `read_vertices`. With a column of groups, each name in it is one terminal."""
    if group_column is None:
        return Terminals.of(labels, read_vertices(path, labels, options))
    asked = plain_name(group_column)
    table = read_table(path, options, lambda row: asked in map(plain_name, row) or None)
    if not len(table):
        raise InputError(f"{path} lists no terminal")
    groups = table.column(group_column)
    others = [column for column in table.filled() if column != groups]
    if not others:
        raise InputError(f"{path} needs a column of vertices beside {group_column!r}")
    column = others[_label_column([table.names[column] for column in others], str(path))]
    numbers: dict[Hashable, int] = {}
    group = np.array([numbers.setdefault(name, len(numbers)) for name in table.labels(groups)])
    members = find_in_column(table, column, labels, "terminal")
    return Terminals.grouped(labels, members, group.astype(np.int32), list(numbers))


def read_pairs(
    path: PathLike, labels: Labels, options: ReadOptions = DEFAULTS
) -> tuple[Vertices, Vertices]:
    """The two ends of each row of a table, in its order and with its repeats."""
    table = read_table(path, options, lambda row: _is_pair_header(row, labels))
    if len(table) == 0:
        raise InputError(f"{path} lists no pair")
    ends = table.find_ends(table.filled(), "call them source and target")
    return find_in_column(table, ends[0], labels), find_in_column(table, ends[1], labels)


def find_in_column(table: Table, column: int, labels: Labels, role: str = "vertex") -> Vertices:
    """The vertex in each row. An unknown label is refused by its row."""
    cells = table.labels(column)
    found = labels.lookup(cells)
    if (found < 0).any():
        row = int(np.argmin(found))
        raise InputError(f"{table.locate(row)}: {labels.describe_unknown(cells[row], role)}")
    return found


def _is_pair_header(row: Sequence[str], labels: Labels) -> bool | None:
    known = [cell in labels for cell in row[:2]]
    if named_ends(row) and not all(known):
        return True
    return False if any(known) else None


def _cells(line: str, labels: Labels) -> list[str]:
    """The cells of a line that is not itself a label. A comment has none."""
    separator = next((sign for sign in "\t;,|" if sign in line), ",")
    cells = [unguard(cell) for cell in split(line, separator)]
    if len(cells) == 1 and cells[0] not in labels:
        words = split(line, " ")
        cells = words if words[0] in labels and len(words) > 1 else cells
    remark = cells and cells[0].startswith(("#", "%", "sep=", "```")) and cells[0] not in labels
    return [] if remark else cells


def _listed_cells(rows: dict[int, list[str]], labels: Labels, origin: str) -> list[tuple[int, str]]:
    """Each label with its row, without the header and any title above it."""
    for number, cells in rows.items():
        if any(cell in labels for cell in cells):
            break
        if with_role(cells, "listed"):
            later = [row for row in rows if row > number]
            if later and with_role([c for c in rows[later[0]] if c not in labels], "listed"):
                continue  # that was a title, such as "Terminals", and the header follows
            column = _label_column(cells, origin)
            if column > 0 or sum(map(bool, cells)) > 1:
                return [(row, "".join(rows[row][column : column + 1])) for row in later]
            rows = {row: rows[row] for row in later}
            break
        if any(map(is_number, cells)):
            break
    return [(number, cell) for number, cells in rows.items() for cell in cells if cell]


def _label_column(header: Sequence[str], origin: str) -> int:
    names = [plain_name(name) for name in header]
    found = with_role(header, "listed")
    found = [index for index in found if names[index] not in ("name", "id", "label")] or found
    if len(found) != 1 and len(header) > 1:
        raise InputError(
            f"{origin}: cannot tell which of {quoted(header)} holds the labels; keep only that one"
        )
    return found[0] if found else 0
