"""What the columns of a table, or the attributes of edges, are for, judged by their names.

Graphs, vertex lists, pairs, updates and values all take their headings from here.
"""

import csv
import re
from collections.abc import Sequence
from typing import Literal

from starmesh.graphs.meaning import meaning_in, words_of
from starmesh.io.options import Meaning, ReadOptions, reading_option
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

Role = Literal["source", "target", "first", "second", "vertex", "listed", "value", "site", "change"]

_THING = r"(node|vertex|bus|id|name|label)*"
_HEADINGS: dict[Role, str] = {
    "source": rf"{_THING}(source|src|from|start|origin|tail){_THING}|fbus|u|i",
    "target": rf"{_THING}(target|dst|dest|destination|to|end|head){_THING}|tbus|v|j",
    "first": r"(node|vertex|bus|id|terminal)+[1a]|bus0",
    "second": r"(node|vertex|bus|id|terminal)+[2b]|bus1",
    "vertex": r"vertex|node|bus|label",
    "listed": r"((terminal|source|node|vertex|vertices|bus|buses|label|name|id|number|keep)s?)+",
    "value": r"values?",
    "site": r"site",
    "change": r"change|delta",
}
# The last word of a name whose numbers identify, date or place an edge.
_NO_WEIGHT = re.compile(
    r"(edge|line|row|osm|su|uu|gu|u|f|object)?(id|index|key)|name|label|site|zone|year|date"
    r"|timestamp"
)
_PERHAPS_NO_WEIGHT = re.compile(r"area|time.*")


def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation: "From Bus" is "frombus"."""
    return re.sub(r"[\W_]+", "", name.casefold())


def with_role(names: Sequence[str], role: Role) -> list[int]:
    """The positions of the names that are headings for a role."""
    return [i for i, name in enumerate(names) if re.fullmatch(_HEADINGS[role], plain_name(name))]


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns whose names say that they are an edge's two ends."""
    pairs: list[tuple[Role, Role]] = [("source", "target"), ("first", "second")]
    for roles in pairs:
        first, second = (with_role(names, role) for role in roles)
        if first and second and first[0] != second[-1] and len({*first, *second}) == 2:
            return first[0], second[-1]
    return None


def names_a_weight(name: str) -> bool:
    return plain_name(name) == "weight" or meaning_in(name) is not None


def chosen_columns(options: ReadOptions) -> list[str]:
    """The two or three names that the user gave, or none. Both ends may be left empty."""
    if options.columns is None:
        return []
    names = [name.strip() for name in next(csv.reader([options.columns], skipinitialspace=True))]
    if not ((len(names) in (2, 3) and all(names)) or list(map(bool, names)) == [0, 0, 1]):
        raise InputError(f"columns takes SOURCE,TARGET[,WEIGHT], not {options.columns!r}")
    return names


def is_unweighted(options: ReadOptions) -> bool:
    """Whether the user has said to read no weights."""
    two_columns = len(chosen_columns(options)) == 2
    return options.weights == "none" or (two_columns and options.weights is None)


class OpenWeightError(InputError):
    """Several columns or attributes could hold the weights."""

    def __init__(self, origin: str, candidates: Sequence[str]) -> None:
        super().__init__(origin, candidates)
        self.origin, self.candidates = origin, candidates

    def __str__(self) -> str:
        return (
            f"{self.origin}: the weight could be in {quoted(self.candidates)}; say "
            f"{reading_option('columns', 'SOURCE,TARGET,WEIGHT')}, "
            f"or {reading_option('weights', 'none')}"
        )


def find_weight(
    origin: str,
    names: Sequence[str],
    numeric: Sequence[bool],
    wanted: Meaning | None,
    attributes: bool = False,
) -> int | None:
    """The position of the one name that can be the weight. Several are never guessed between.

    Args:
        origin: The input, for messages.
        names: The columns or attributes other than the ends.
        numeric: Whether each holds numbers.
        wanted: What the user says that the weights are.
        attributes: Edges of a graph often carry many numbers, so there a name such as "length"
            settles it. In a table only "weight" does, as a line's length is not its reactance.
    """
    named = [i for i, name in enumerate(names) if names_a_weight(name)]
    named = [i for i in named if numeric[i]] or named
    asked = [i for i in named if wanted and meaning_in(names[i]) == wanted]
    others = [i for i, name in enumerate(names) if numeric[i] and not _is_no_weight(name)]
    if len(asked) == 1:
        return asked[0]
    if len(named) == 1 and (attributes or plain_name(names[named[0]]) == "weight"):
        return named[0]
    candidates = named if named and attributes else sorted({*named, *others})
    if len(candidates) > 1 or any(
        _PERHAPS_NO_WEIGHT.fullmatch(plain_name(names[i])) for i in candidates
    ):
        raise OpenWeightError(origin, [names[i] for i in candidates])
    return candidates[0] if candidates else None


def _is_no_weight(name: str) -> bool:
    return any(map(_NO_WEIGHT.fullmatch, words_of(name)[-1:]))
