"""Edge lists: CSV, other delimited text, and Parquet.

Under the heading "conductance" or "resistance", the vertex labelled "ground" is the ground. In a
graph that has none, such a label is written with a leading apostrophe.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starmesh.graphs.annotations import HAS_GROUND
from starmesh.graphs.graph import Edges
from starmesh.graphs.labelled import GROUND
from starmesh.graphs.labels import Labels
from starmesh.graphs.meaning import Quantity, meaning_in
from starmesh.io import columns
from starmesh.io.listing import Listing
from starmesh.io.options import Meaning, ReadOptions, reading_option
from starmesh.io.tables.cells import ROWS_AT_ONCE, join_rows
from starmesh.io.tables.layout import Row
from starmesh.io.tables.numbering import number_labels
from starmesh.io.tables.spreadsheet import guard
from starmesh.io.tables.table import Table
from starmesh.support.arrays import Vertices
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

ELECTRICAL = ("conductance", "resistance")
_LIKE_GROUND = re.compile(f"'*{GROUND}")


def is_edge_header(row: Row, options: ReadOptions) -> bool | None:
    chosen = columns.chosen_columns(options)
    asked = {columns.plain_name(name) for name in chosen if name and not name.isdecimal()}
    found = asked & set(map(columns.plain_name, row))
    return bool(columns.named_ends(row) or len(found) >= 2) or None


def list_table(table: Table, site_column: str | None = None) -> Listing:
    site = None if site_column is None else table.column(site_column)
    sites: tuple[list[str], Vertices] | None
    if len(table) == 0:
        sites = None if site is None else ([], np.empty(0, np.int32))
        return Listing(table.origin, Labels([]), Edges.of([], []), table.locate, sites=sites)
    source, target, weight = choose_columns(table, site)
    ends = table.cells(source), table.cells(target)
    labels, (sources, targets) = number_labels(*ends)
    edges = Edges.of(sources, targets, None if weight is None else table.floats(weight))
    meaning: Meaning | None = "none" if weight is None else meaning_in(table.names[weight])
    ground = None
    if HAS_GROUND in table.metadata or meaning in ELECTRICAL:
        labels, ground = _find_ground(labels, table.metadata.get(HAS_GROUND))
    used = [table.names[index] for index in (source, target, weight) if index is not None]
    evident = len(used) == len(table.filled()) and not (
        table.header and not columns.named_ends(used)
    )
    notes = (*table.notes, *(() if evident else [f"columns {quoted(used)}"]))
    notes += _twins(labels, ends, table.origin)
    sites = None
    if site is not None:
        names, (of_row,) = number_labels(table.cells(site))
        sites = names, of_row
    locate = replace(table, columns=[]).locate  # lets go of the text
    return Listing(
        table.origin, Labels(labels), edges, locate, meaning, False, ground, notes, sites
    )


@dataclass(frozen=True)
class PairTable:
    """Rows of source, target and a value to write. Pairs may repeat, and values may be infinite."""

    labels: Labels
    pairs: Edges
    meaning: Quantity | None
    has_ground: bool

    def delimited(self, separator: str = ",", header_mark: str = "") -> Iterator[bytes]:
        """The text, piece by piece. Arrow's own writer would quote every label."""
        pairs, used = self.pairs, np.zeros(len(self.labels), bool)
        used[pairs.sources] = used[pairs.targets] = True
        texts = list(map(str, self.labels.take(np.flatnonzero(used))))
        if self.meaning in ELECTRICAL and not self.has_ground:
            texts = ["'" + text if _LIKE_GROUND.fullmatch(text) else text for text in texts]
        names = pa.array([text if text.isalnum() else as_cell(text) for text in texts], pa.string())
        position = np.cumsum(used) - 1

        def cells(rows: slice) -> list[pa.Array]:
            ends = (names.take(position[end[rows]]) for end in (pairs.sources, pairs.targets))
            return [*ends, pa.array(pairs.weights[rows])]

        header = separator.join(["source", "target", self.meaning or "weight"])
        yield f"{header_mark}{header}\n".encode()
        yield from join_rows(len(pairs), cells, separator)

    def write_parquet(self, stream: IO[bytes]) -> None:
        from pyarrow import parquet

        names = pa.array(map(str, self.labels.values), pa.large_string())
        fields = {
            "source": names.type,
            "target": names.type,
            self.meaning or "weight": pa.float64(),
        }
        schema = pa.schema(fields, {HAS_GROUND: str(self.has_ground).lower()})
        with parquet.ParquetWriter(stream, schema) as writer:
            for start in range(0, len(self.pairs), ROWS_AT_ONCE):
                part = self.pairs[start : start + ROWS_AT_ONCE]
                cells = [names.take(part.sources), names.take(part.targets), part.weights]
                writer.write_table(pa.table(cells, schema=schema))


def as_cell(label: str) -> str:
    """A label as it is written in delimited text, so that it stays text."""
    cell = guard(label)
    special = re.search(r'[,;|"\t\r\n]|^[#%/`]', cell)
    return '"' + cell.replace('"', '""') + '"' if special else cell


def _find_ground(labels: list[str], stated: str | None) -> tuple[list[str], int | None]:
    """The labels without the apostrophes that kept them from being the ground, and the ground."""
    if GROUND in labels and stated != "false":
        return labels, labels.index(GROUND)
    if stated is None:
        labels = [
            label[1:] if label[0] == "'" and _LIKE_GROUND.fullmatch(label) else label
            for label in labels
        ]
    return labels, None


def _twins(labels: list[str], ends: tuple[pa.ChunkedArray, ...], origin: str) -> tuple[str, ...]:
    """Labels are text, so a column that was saved as floats no longer matches the other one."""
    stems = {label[:-2] for label in labels if label.endswith(".0")}
    twin = next((label for label in labels if label in stems), None) if stems else None
    if twin is None:
        return ()
    floats = [pc.ends_with(cells, ".0") for cells in ends]
    if any(
        pc.all(one).as_py() and not pc.any(other).as_py() for one, other in (floats, floats[::-1])
    ):
        raise InputError(
            f"{origin}: one column has labels such as {twin!r} and the other such as "
            f"{twin + '.0'!r}; save both as whole numbers"
        )
    return (f"{twin!r} and {twin + '.0'!r} are different vertices",)


def choose_columns(table: Table, site: int | None = None) -> tuple[int, int, int | None]:
    """The columns of the two ends and of the weight, if there is one."""
    options = table.options
    names = columns.chosen_columns(options)
    chosen = [table.column(name) for name in names if name]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"columns names one column twice in {options.columns!r}")
    if table.header and table.unnamed_last and not chosen:
        raise InputError(
            f"{table.origin}: its rows have one cell more than its header, which may be row names "
            f"or weights; name every column, or say {reading_option('columns', '1,2,3')} or "
            f"{reading_option('columns', '2,3')}"
        )
    weight = chosen.pop() if len(names) == 3 else None
    free = [index for index in table.filled() if index not in (site, weight)]
    advice = f"say {reading_option('columns', 'SOURCE,TARGET[,WEIGHT]')}"
    source, target = chosen or table.find_ends(free, advice)
    if columns.is_unweighted(options):
        return source, target, None
    if weight is None:
        # An empty column named "weight" must be refused, and not read as unweighted.
        named = [i for i, name in enumerate(table.names) if columns.names_a_weight(name)]
        rest = sorted({*free, *named} - {source, target, site})
        numeric = [index in free and table.holds_numbers(index) for index in rest]
        headings = [table.names[index] for index in rest]
        found = columns.find_weight(table.origin, headings, numeric, options.weights)
        weight = None if found is None else rest[found]
    return source, target, weight
