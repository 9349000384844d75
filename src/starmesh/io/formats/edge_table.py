"""Edge lists: CSV, other delimited text, and Parquet."""

import re
from dataclasses import replace

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.graphs.labelled import Labels
from starmesh.io.listing import Listing
from starmesh.io.options import Meaning, ReadOptions
from starmesh.io.tables import columns
from starmesh.io.tables.layout import Row
from starmesh.io.tables.numbering import number_labels
from starmesh.io.tables.table import Table, plain_name
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted


def is_edge_header(row: Row, options: ReadOptions) -> bool | None:
    asked = {plain_name(name) for name in columns.chosen_columns(options) if not name.isdecimal()}
    return bool(columns.named_ends(row) or len(asked & set(map(plain_name, row))) >= 2) or None


def without_dictionaries(text: str) -> str:
    """NetworkX writes an edge as "a b {'weight': 2.0}", or as "a b {}" if it has no data."""
    if "}" not in text:
        return text
    return re.sub(r" \{(?:'weight':( [^,}]*))?\}$", r"\1", text, flags=re.MULTILINE)


def list_table(table: Table, site_column: str | None = None) -> Listing:
    if len(table) == 0:
        raise InputError(f"{table.origin} has a header but no edges")
    site = None if site_column is None else table.column(site_column)
    source, target, weight = _choose_columns(table, site)
    labels, (sources, targets) = number_labels(table.cells(source), table.cells(target))
    weights = None if weight is None else table.floats(weight)
    edges = Edges.of(sources, targets, weights)
    meaning: Meaning | None = "none" if weight is None else columns.meaning_in(table.names[weight])
    used = [table.names[index] for index in (source, target, weight) if index is not None]
    evident = len(used) == len(table.filled()) and not (
        table.header and not columns.named_ends(used)
    )
    notes: tuple[str, ...] = () if evident else (f"columns {quoted(used)}",)
    notes += _twins(labels)
    sites = None if site is None else number_labels(table.cells(site))[1][0].astype(np.int64)
    locate = replace(table, columns=[]).locate  # lets go of the text
    return Listing(table.origin, Labels(labels), edges, locate, meaning, notes=notes, sites=sites)


def _twins(labels: list[str]) -> tuple[str, ...]:
    """Labels are text, so a column that was saved as floats no longer matches the other one."""
    stems = {label[:-2] for label in labels if label.endswith(".0")}
    twin = next((label for label in labels if label in stems), None) if stems else None
    return () if twin is None else (f"{twin!r} and {twin + '.0'!r} are different vertices",)


def _choose_columns(table: Table, site: int | None) -> tuple[int, int, int | None]:
    options = table.options
    chosen = [table.column(name) for name in columns.chosen_columns(options)]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"--columns names one column twice in {options.columns!r}")
    free = [index for index in table.filled() if index != site]
    source, target = chosen[:2] or columns.find_ends(
        table, free, "say --columns SOURCE,TARGET[,WEIGHT]"
    )
    if options.weights == "none" or (len(chosen) == 2 and options.weights is None):
        return source, target, None
    if len(chosen) == 3:
        return source, target, chosen[2]
    return (
        source,
        target,
        columns.find_weight(table, [i for i in free if i not in (source, target)]),
    )
