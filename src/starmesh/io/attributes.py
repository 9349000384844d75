"""Edges that carry named attributes: NetworkX's graphs and edge lists, and GraphML."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from starmesh.graphs.annotations import HAS_GROUND
from starmesh.graphs.graph import Edges
from starmesh.graphs.labelled import GROUND
from starmesh.graphs.labels import Labels
from starmesh.graphs.meaning import meaning_in
from starmesh.io import columns
from starmesh.io.listing import Listing
from starmesh.io.options import ReadOptions
from starmesh.support.arrays import Vertices
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted


@dataclass(frozen=True)
class AttributedEdges:
    """Edge e runs from sources[e] to targets[e], and has the attributes in data[e].

    `defaults` hold for an edge that lacks one, and `about` are the attributes of the whole graph.
    """

    origin: str
    labels: Labels
    sources: Vertices
    targets: Vertices
    data: Sequence[Mapping[Any, Any]]
    directed: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    about: Mapping[str, Any] = field(default_factory=dict)
    locate: Callable[[int], str] | None = None

    def examples(self) -> dict[Any, Any]:
        """A value of each attribute that any edge has."""
        found = dict(self.defaults)
        for data in self.data:
            found.update(data)
        return found

    def find_weight(self, options: ReadOptions) -> str | None:
        """The attribute that the user chose, or else the only one that can be the weight."""
        if columns.is_unweighted(options):
            return None
        examples = {name: value for name, value in self.examples().items() if isinstance(name, str)}
        for name in columns.chosen_columns(options)[2:]:
            if name not in examples and self.data:
                known = quoted(examples) or "none"
                raise InputError(f"{self.origin} has no edge attribute {name!r}; it has {known}")
            return name
        names, numeric = list(examples), list(map(_is_number, examples.values()))
        found = columns.find_weight(self.origin, names, numeric, options.weights, attributes=True)
        return None if found is None else names[found]

    def listing(self, weight: str | None, default: float | None = None) -> Listing:
        """The edges weighted by an attribute. One that lacks it has `default`, or is refused."""

        def place(row: int) -> str:
            if self.locate:
                return self.locate(row)
            ends = (self.labels.values[end[row]] for end in (self.sources, self.targets))
            return "{}, edge {}-{}".format(self.origin, *ends)

        weights = np.ones(len(self.data))
        fallback = self.defaults.get(weight or "", default)
        for row, data in enumerate(self.data if weight else ()):
            value = data.get(weight, fallback)
            try:
                weights[row] = float(value)
            except (TypeError, ValueError, OverflowError):
                fault = "is missing" if value is None else f"is {value!r}, which is not a number"
                raise InputError(f"{place(row)}: its {weight!r} {fault}") from None
        edges = Edges.of(self.sources, self.targets, weights)
        meaning = meaning_in(weight) if weight else "none"
        notes = (f"attribute {weight!r}",) if weight else ()
        listing = Listing(
            self.origin, self.labels, edges, place, meaning, self.directed, None, notes
        )
        grounded = (
            str(self.about.get(HAS_GROUND)).lower() in ("true", "1") and GROUND in self.labels
        )
        ground = int(self.labels.lookup([GROUND])[0]) if grounded else None
        return listing.marked(self.about.get(f"{weight}_meaning"), ground)


def _is_number(value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, Real) and not isinstance(value, bool)
    return value.strip().lstrip("+-.")[:1].isdigit()
