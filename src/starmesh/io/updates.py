"""A file of changes to a graph: site,source,target,change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from starmesh.io.columns import named_ends, with_role
from starmesh.io.options import DEFAULTS, ReadOptions
from starmesh.io.tables.layout import Row, is_number
from starmesh.io.tables.table import Table, read_table
from starmesh.io.text import PathLike
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted


@dataclass(frozen=True)
class Updates:
    rows: list[tuple[int, str, str, float]]
    locate: Callable[[int], str]


def read_updates(path: PathLike, sites: Sequence[str], options: ReadOptions = DEFAULTS) -> Updates:
    """The columns are found by name, or else by their order. There may be no rows.

    A row calls its site by one of the names in `sites`. Where none of those is a number, it may
    also count them from 0.
    """
    table = read_table(path, options, _is_header)
    if len(table) == 0:
        return Updates([], table.locate)
    site, source, target, change = _find_columns(table)
    index = {name: number for number, name in enumerate(sites)}
    if not any(map(is_number, sites)):
        index |= {str(number): number for number in range(len(sites))}
    called = table.labels(site)
    numbers = [index.get(name, index.get(name.removesuffix(".0"), -1)) for name in called]
    if -1 in numbers:
        row, known = numbers.index(-1), quoted(list(index)[:20])
        raise InputError(
            f"{table.locate(row)}: there is no site {called[row]!r}; use one of {known}"
        )
    ends = table.labels(source), table.labels(target)
    return Updates(
        list(zip(numbers, *ends, table.floats(change).tolist(), strict=True)), table.locate
    )


def _is_header(row: Row) -> bool | None:
    return bool((with_role(row, "site") and with_role(row, "change")) or named_ends(row)) or None


def _find_columns(table: Table) -> list[int]:
    if table.header is None:
        found = table.filled()
    else:
        ends = named_ends(table.header) or ()
        found = [*table.with_role("site"), *ends, *table.with_role("change")]
    if len(found) != 4:
        raise InputError(
            f"{table.origin} needs the columns site, source, target and change; "
            f"its columns are {quoted(table.names)}"
        )
    return found
