"""From columns of parameters to the lines of a figure, with their names and colours."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

import pandas as pd

from starmesh.support.method import Method


def parameters(rows: pd.DataFrame, *owners: str) -> list[str]:
    """The columns such as `method_share` or `dataset_k` that hold these owners' parameters."""
    owners = owners or ("dataset", "assignment", "method")
    return [column for owner in owners for column in rows if column.startswith(f"{owner}_")]


def heading(column: str) -> str:
    """What readers call a column: `method_share` is "share"."""
    return "ε" if column == "epsilon" else re.sub("^(dataset|assignment|method)_", "", column)


def describe(columns: Iterable[str], values: Iterable[object]) -> list[str]:
    """Such as "share 0.2", for each column that has a value."""
    return [
        f"{heading(column)} {value:{'.12g' if isinstance(value, float) else ''}}"
        for column, value in zip(columns, values, strict=True)
        if pd.notna(value)
    ]


def named_with(rows: pd.DataFrame, name: str, columns: list[str]) -> list[str]:
    """Each row's `name` with its values in these columns, such as "mine:uniform (share 0.2)"."""
    return [
        f"{own} ({', '.join(described)})" if (described := describe(columns, values)) else own
        for own, *values in rows[[name, *columns]].itertuples(index=False)
    ]


def legend(names: Iterable[str], table: Mapping[str, Method]) -> dict[str, tuple[int, str]]:
    """Each name's series number and label, in the order of the table and then of appearance.

    A built-in method has one number in all figures. The others follow those of the table.
    """
    places, spare = {name: place for place, name in enumerate(table)}, count(len(table))
    entries = {}
    for name in sorted(dict.fromkeys(names), key=lambda name: places.get(name, len(table))):
        method, bracket, rest = name.partition(" (")
        label = table[method].label + bracket + rest if method in table else name
        entries[name] = places[name] if name in table else next(spare), label
    return entries


def with_usual_size(rows: pd.DataFrame, size: str, keys: list[str]) -> pd.DataFrame:
    """A generator's graphs may differ in size from run to run: give a setting their mean size.

    `keys` are the columns of a setting. Sizes stay where they alone tell one run's rows apart.
    """
    groups = rows.groupby(keys, sort=False, dropna=False)
    one_per_run = groups["run"].transform("size") == groups["run"].transform("nunique")
    mean = groups[size].transform("mean").round(9 if rows[size].dtype.kind == "f" else 0)
    return rows.assign(**{size: rows[size].mask(one_per_run, mean.astype(rows[size].dtype))})
