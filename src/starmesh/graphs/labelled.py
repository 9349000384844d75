"""A graph together with the user's names for its vertices."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Any, Literal
from unicodedata import normalize

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.support.arrays import Integers, Vertices
from starmesh.support.errors import InputError
from starmesh.support.wording import counted

Unit = Literal["conductance", "length"]
GROUND = "ground"


@dataclass(frozen=True, eq=False)
class Labels:
    """Vertex v is called values[v]: text from a file, a NetworkX node, or a matrix's row number."""

    values: Sequence[Hashable]

    def __len__(self) -> int:
        return len(self.values)

    def __contains__(self, label: str) -> bool:
        return label in self._index or self._find_text(label) >= 0

    def take(self, vertices: Vertices | Integers) -> list[Any]:
        """The labels of some vertices."""
        return list(map(self.values.__getitem__, vertices.tolist()))

    def subset(self, vertices: Vertices) -> Labels:
        """Labels for a graph whose vertex i is vertices[i]."""
        return Labels(self.take(vertices))

    def lookup(self, wanted: Sequence[Any]) -> Vertices:
        """The vertex of each label, or -1. The number 7 also finds the text "7"."""
        if isinstance(self.values, range):
            return self._lookup_rows(wanted)
        try:
            found = np.fromiter(map(self._index.get, wanted, repeat(-1)), np.int32, len(wanted))
        except TypeError as error:
            raise InputError(f"a vertex is named by one label: {error}") from None
        for position in np.flatnonzero(found < 0).tolist():
            if isinstance(wanted[position], Integral | str):
                found[position] = self._find_text(str(wanted[position]))
        return found

    def find(self, wanted: Iterable[Any], role: str = "vertex") -> Vertices:
        """The vertex of each label, in order. An unknown label is refused by name."""
        labels = _listed(wanted, f"{role} labels")
        found = self.lookup(labels)
        if (found < 0).any():
            raise InputError(self.describe_unknown(labels[int(np.argmin(found))], role))
        return found

    def find_distinct(self, wanted: Iterable[Any], role: str = "terminal") -> Vertices:
        """As `find`, with each vertex only where it first appears."""
        return distinct(self.find(wanted, role))

    def find_terminals(self, wanted: Iterable[Any]) -> Vertices:
        """Terminals of a reduction. A matrix's rows stand for them, so there they cannot repeat."""
        vertices = self.find(wanted, "terminal")
        kept = distinct(vertices)
        if len(kept) == 0:
            raise InputError("there must be at least one terminal")
        if len(kept) < len(vertices) and isinstance(self.values, range):
            raise InputError(f"terminal {np.bincount(vertices).argmax()} is listed more than once")
        return kept

    def find_pairs(self, pairs: Iterable[Any]) -> tuple[Vertices, Vertices]:
        """The first and the second vertex of each pair of labels."""
        rows = _listed(pairs, "pairs")
        if isinstance(rows, np.ndarray) and rows.shape[1:] == (2,):
            return self.find(rows[:, 0]), self.find(rows[:, 1])
        for pair in rows:
            if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
                raise InputError(f"each pair needs two vertices, as in [(0, 1)], not {pair!r}")
        return self.find(first for first, _ in rows), self.find(second for _, second in rows)

    def describe_unknown(self, label: Any, role: str) -> str:
        """Why a label was refused, with what was probably meant."""
        label = label.item() if isinstance(label, np.generic) else label
        message = f"{role} {label!r} is not in the graph"
        if isinstance(self.values, range):
            return f"{message}, whose vertices are the integers 0 to {len(self) - 1}"
        loose = _loosely(label)
        for value in self.values:
            if _loosely(value) == loose:
                return f"{message}; labels must match exactly, and it has {value!r}"
        return f"{message}, whose labels look like {', '.join(map(repr, self.values[:3]))}"

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        return dict(zip(self.values, range(len(self)), strict=True))

    def _find_text(self, text: str) -> int:
        """Accents match whether they are stored with their letters or after them."""
        if text.isascii():
            return self._index.get(text, -1)
        spellings = text, normalize("NFC", text), normalize("NFD", text)
        return next((self._index[form] for form in spellings if form in self._index), -1)

    def _lookup_rows(self, wanted: Sequence[Any]) -> Vertices:
        if isinstance(wanted, np.ndarray) and wanted.ndim == 1 and wanted.dtype.kind in "iu":
            return np.where((wanted >= 0) & (wanted < len(self)), wanted, -1).astype(np.int32)
        n = len(self)
        rows = [
            row if isinstance(row, int | np.integer) and row is not True and row is not False else n
            for row in wanted
        ]
        return np.array([row if 0 <= row < n else -1 for row in rows], np.int32)


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """`ground`, where there is one, is the last vertex: the far end of a Laplacian's shunts.

    `notes` say how the input was understood, for the line that reports what was read.
    """

    graph: Graph
    labels: Labels
    ground: int | None = None
    unit: Unit = "conductance"
    notes: tuple[str, ...] = ()

    @cached_property
    def counts(self) -> dict[str, int]:
        """Vertices, edges and components without the ground, and the shunts to it."""
        graph = self.graph
        if self.ground is not None:
            graph = graph.induced(np.arange(self.ground, dtype=np.int32))
        return {
            "vertices": graph.n,
            "edges": graph.m,
            "components": graph.components()[0],
            "shunts": self.graph.m - graph.m,
        }

    def adjacency(self) -> Any:
        """The SciPy sparse adjacency matrix. Row v belongs to labels.values[v]."""
        return self.graph.adjacency()

    def to_networkx(self, weight: str = "weight") -> Any:
        import networkx as nx

        edges, graph = self.graph.edges(), nx.Graph()
        graph.add_nodes_from(self.labels.values)
        ends = self.labels.take(edges.sources), self.labels.take(edges.targets)
        graph.add_weighted_edges_from(zip(*ends, edges.weights.tolist(), strict=True), weight)
        return graph

    def __repr__(self) -> str:
        return f"<LabelledGraph: {self.summary()}>"

    def summary(self) -> str:
        """What was read, in one line."""
        counts = self.counts
        sizes = [
            counted(counts["vertices"], "vertex", "vertices"),
            counted(counts["edges"], "edge"),
            counted(counts["components"], "component"),
        ]
        if counts["shunts"]:
            sizes.append(f"{counted(counts['shunts'], 'shunt')} to {GROUND}")
        return "; ".join([", ".join(sizes), *self.notes])


def in_label_order(labels: Iterable[str]) -> list[str]:
    """Shortest first and then by character, which is numeric order for plain integers."""
    return sorted(sorted(labels), key=len)


def distinct(vertices: Vertices) -> Vertices:
    """Each vertex only where it first appears."""
    return vertices[np.sort(np.unique(vertices, return_index=True)[1])]


def with_ground(terminals: Vertices, ground: int | None) -> Vertices:
    """The ground is never eliminated, so it follows the terminals unless it is one of them."""
    if ground is None or ground in terminals:
        return terminals
    return np.append(terminals, np.int32(ground))


def on_vertices(
    graph: Graph, vertices: Vertices, labels: Labels, ground: int | None
) -> LabelledGraph:
    """Label a graph of conductances whose vertex i is vertices[i]."""
    grounded = vertices[-1] == ground
    return LabelledGraph(graph, labels.subset(vertices), graph.n - 1 if grounded else None)


def _listed(items: Iterable[Any], what: str) -> Any:
    items = items.to_numpy() if hasattr(items, "to_numpy") else items
    if isinstance(items, np.ndarray) and items.ndim > 0:
        whole = items.dtype.kind == "f" and (np.abs(items) < 2**53).all() and (items % 1 == 0).all()
        return items.astype(np.int64) if whole else items
    if isinstance(items, str | np.ndarray) or not isinstance(items, Iterable):
        raise InputError(f"{what} must come as a list, not as {items!r}")
    return list(items)


def _loosely(label: Hashable) -> str:
    return str(label).casefold().removesuffix(".0").lstrip("0")
