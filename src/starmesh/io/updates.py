"""A file of changes to a graph: site,source,target,change."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables import columns
from starmesh.io.tables.layout import Row
from starmesh.io.tables.table import Table, plain_name, read_table
from starmesh.io.text import PathLike
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

CHANGE = ("change", "delta")


@dataclass(frozen=True)
class Updates:
    rows: list[tuple[int, str, str, float]]
    locate: Callable[[int], str]


def read_updates(path: PathLike, options: ReadOptions = DEFAULTS) -> Updates:
    """The columns are found by name, or else by their order. There may be no rows."""
    table = read_table(path, options, _is_header)
    if len(table) == 0:
        return Updates([], table.locate)
    site, source, target, change = _find_columns(table)
    sites = table.floats(site)
    whole = np.isfinite(sites) & (sites == np.rint(sites))
    if not whole.all():
        row = int(whole.argmin())
        raise InputError(f"{table.locate(row)}: sites are counted from 0, not {sites[row]:g}")
    ends = table.labels(source), table.labels(target)
    rows = zip(map(int, sites.tolist()), *ends, table.floats(change).tolist(), strict=True)
    return Updates(list(rows), table.locate)


def _is_header(row: Row) -> bool | None:
    return {"site", "change"} <= set(map(plain_name, row)) or bool(columns.named_ends(row)) or None


def _find_columns(table: Table) -> list[int]:
    if table.header is None:
        found = table.filled()
    else:
        ends = columns.named_ends(table.header) or ()
        found = [*table.named(["site"]), *ends, *table.named(CHANGE)]
    if len(found) != 4:
        raise InputError(
            f"{table.origin} needs the columns site, source, target and change; "
            f"its columns are {quoted(table.names)}"
        )
    return found
