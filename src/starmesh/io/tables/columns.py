"""Which columns of a table hold an edge's ends and its weight."""

import re
from collections.abc import Sequence
from typing import cast

from starmesh.io.options import Meaning, ReadOptions
from starmesh.io.tables.layout import Row, split
from starmesh.io.tables.table import Table, plain_name
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

_THING = r"(node|vertex|bus|id|name|label)*"
_SOURCE = re.compile(rf"{_THING}(source|src|from|start|origin|tail){_THING}|fbus|u|i")
_TARGET = re.compile(rf"{_THING}(target|dst|dest|destination|to|end|head){_THING}|tbus|v|j")
_FIRST = re.compile(r"(node|vertex|bus|id|terminal)+[1a]|bus0")
_SECOND = re.compile(r"(node|vertex|bus|id|terminal)+[2b]|bus1")
_NOT_A_WEIGHT = re.compile(r"(edge|line|row|osm|u)?(id|index|key)|site|area|zone|year|date|time.*")

MEANINGS = {
    "conductance": "conductance",
    "resistance": "resistance",
    "reactance": "resistance",
    "length": "length",
    "distance": "length",
}


def chosen_columns(options: ReadOptions) -> Row:
    """The two or three names in --columns, or none."""
    names = [] if options.columns is None else split(options.columns, ",")
    if options.columns is not None and not (len(names) in (2, 3) and all(names)):
        raise InputError(f"--columns takes SOURCE,TARGET[,WEIGHT], not {options.columns!r}")
    return names


def named_ends(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns whose names say that they are an edge's two ends."""
    names = [plain_name(name) for name in header]
    for patterns in ((_SOURCE, _TARGET), (_FIRST, _SECOND)):
        first, second = ([i for i, name in enumerate(names) if p.fullmatch(name)] for p in patterns)
        if first and second and first[0] != second[-1] and len({*first, *second}) == 2:
            return first[0], second[-1]
    return None


def find_ends(table: Table, free: list[int], advice: str) -> tuple[int, int]:
    """By name, or else the first two of the `free` columns."""
    if ends := named_ends(table.header or []):
        return ends
    free = [index for index in free if index not in table.named(["weight", *MEANINGS])]
    if len(free) < 2:
        raise InputError(f"{table.locate(0)}: two columns are needed, one for each end")
    if table.header and len(free) > 3:
        raise InputError(
            f"{table.origin}: cannot tell which of {quoted(table.names)} are the two ends; {advice}"
        )
    return free[0], free[1]


def find_weight(table: Table, free: list[int]) -> int | None:
    """The one column of `free` that can be the weight. Several are never guessed between."""
    numeric = [index for index in free if not table.header or _holds_numbers(table, index)]
    named = table.named(["weight", *MEANINGS])
    if not numeric and named and not set(named) & set(free):
        return named[0]  # it is empty, which must be refused and not read as unweighted
    named = [index for index in named if index in free]
    asked = [i for i in named if meaning_in(table.names[i]) == table.options.weights]
    if table.options.weights and len(asked) == 1:
        return asked[0]
    if len(named) == 1 and (named == table.named(["weight"]) or set(numeric) <= set(named)):
        return named[0]
    candidates = sorted({*numeric, *named})
    names = [table.names[index] for index in candidates]
    if len(candidates) > 1 or any(_NOT_A_WEIGHT.fullmatch(plain_name(name)) for name in names):
        raise InputError(ask_for_weight(table.origin, names))
    return candidates[0] if candidates else None


def ask_for_weight(origin: str, candidates: list[str]) -> str:
    return (
        f"{origin}: the weight could be in {quoted(candidates)}; "
        "say --columns SOURCE,TARGET,WEIGHT, or --weights none"
    )


def meaning_in(name: str) -> Meaning | None:
    """What a name such as "Length (m)" says that its values are."""
    return cast(Meaning | None, MEANINGS.get(plain_name(re.split(r"[(\[_]", name)[0])))


def _holds_numbers(table: Table, column: int) -> bool:
    """Loosely, so that "2 kΩ" or "$5" is refused as a weight and not passed over as text."""
    sample = table.columns[column].drop_null()[:1000].to_pylist()
    cells = [str(cell) for cell in sample if cell != ""]
    numeric = sum(re.match(r"\W{0,2}\d", cell) is not None for cell in cells)
    return numeric >= len(cells) / 2
