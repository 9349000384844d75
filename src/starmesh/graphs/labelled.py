"""A graph together with the user's names for its vertices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import scipy.sparse as sp

from starmesh.graphs.annotations import HAS_GROUND, Annotations
from starmesh.graphs.graph import Edges, Graph
from starmesh.graphs.labels import Labels
from starmesh.graphs.meaning import Quantity, Unit, meaning_in
from starmesh.support.arrays import Mask
from starmesh.support.errors import InputError
from starmesh.support.wording import counted

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

Matrix = TypeVar("Matrix", sp.csr_array, sp.csr_matrix)

GROUND = "ground"
ADDED = "added"
ISOLATED = "isolated"  # a DataFrame's attribute: the vertices that no row names

Oddity = Literal["negative", "short"]
Takes = Literal["plain", "shorts", "any"]
"""The conductances that a job takes: positive and finite, infinite too, or negative too."""


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """A graph with the user's names for its vertices, and with what its weights mean.

    Every function of starmesh takes one, and then returns one.

    Attributes:
        graph: The edges, on the vertices 0..n-1.
        labels: Vertex v is called `labels.values[v]`.
        ground: The far end of a Laplacian's shunts, which is never eliminated, if there is one.
        meaning: What a weight is, or None if nobody has said. It is then a length for a spanner
            and a conductance otherwise, and repeated edges are added in `graph`.
        notes: How the input was understood.
        listed: Where nobody has said, the input's rows, if some were merged or dropped.
        refusals: For a unit that the weights cannot be used in, the reason.
        one_way: If the input had one-way edges, the message that refuses it for a spanner.
        places: Where the input has its first negative weight and its first short, for messages.
        is_subgraph: Whether its edges are among those of `labels.annotations`, as a spanner's are.
    """

    graph: Graph
    labels: Labels
    ground: int | None = None
    meaning: Quantity | None = None
    notes: tuple[str, ...] = ()
    listed: Edges | None = None
    refusals: Mapping[Unit, str] = field(default_factory=dict)
    one_way: str | None = None
    places: Mapping[Oddity, str] = field(default_factory=dict)
    is_subgraph: bool = False

    def in_unit(self, unit: Unit) -> LabelledGraph:
        """The graph with conductances or with lengths, which are each other's reciprocals.

        A resistance counts as a length. Shunts are no routes, so lengths leave out the ground.
        """
        if unit == "length" and self.one_way:
            raise InputError(self.one_way)
        if unit in self.refusals:
            raise InputError(self.refusals[unit])
        source = self.without_ground() if unit == "length" else self
        graph = source.graph
        if unit == "length" and graph.is_signed:
            raise InputError(f"{source._place('negative')}, and a spanner needs lengths from 0 up")
        if self.meaning is None and unit == "length":
            graph = self.as_lengths or graph
        elif self.meaning and (self.meaning == "conductance") != (unit == "conductance"):
            graph = source._inverted()
        return LabelledGraph(
            graph, source.labels, source.ground, unit, self.notes, places=self.places
        )

    def require(self, takes: Takes) -> LabelledGraph:
        """This graph, unless it has weights that the job does not take."""
        if takes == "any" or self.graph.is_plain:
            return self
        if self.graph.is_signed:
            raise InputError(
                f"{self._place('negative')}, and negative weights work only where the answer is "
                "exact: not with an ε, a budget, updates or a study"
            )
        if takes == "plain":
            raise InputError(
                f"{self._place('short')}, which updates and studies do not take; give its two "
                "ends one label"
            )
        return self

    def without_ground(self) -> LabelledGraph:
        """The graph without the ground and its shunts."""
        if self.ground is None:
            return self
        kept = np.delete(np.arange(self.graph.n, dtype=np.int32), self.ground)
        graph, labels = self.graph.induced(kept), self.labels.subset(kept)
        return replace(self, graph=graph, labels=labels, ground=None)

    def with_named_ground(self) -> LabelledGraph:
        """The graph with its ground labelled "ground", as a matrix's row is not."""
        if self.ground is None or self.labels.values[self.ground] == GROUND:
            return self
        names = [*self.labels.values]
        names[self.ground] = GROUND
        return replace(self, labels=replace(self.labels, values=names, are_rows=False))

    @cached_property
    def counts(self) -> dict[str, int]:
        """Vertices, edges and components without the ground, and the shunts to it."""
        graph = self.without_ground().graph
        return {
            "vertices": graph.n,
            "edges": graph.m,
            "components": graph.components()[0],
            "shunts": self.graph.m - graph.m,
        }

    @cached_property
    def as_lengths(self) -> Graph | None:
        """The `listed` rows read as lengths, if that is another graph."""
        if self.listed is None:
            return None
        lengths = Graph.from_edges(self.graph.n, self.listed, "min")
        return None if np.array_equal(lengths.weights, self.graph.weights) else lengths

    @property
    def stated_meaning(self) -> str | None:
        """`meaning`, or ADDED if the weights are right only as conductances and nobody said so."""
        unfit = self.as_lengths is not None or "length" in self.refusals
        return self.meaning or (ADDED if unfit else None)

    def adjacency(self) -> sp.csr_array:
        """A copy of the symmetric adjacency matrix. Row v belongs to `labels.values[v]`."""
        return self.marked(self.graph.adjacency().copy())

    def marked(self, matrix: Matrix) -> Matrix:
        """Let this graph's adjacency matrix remember its meaning and ground. See `MatrixMark`."""
        matrix.starmesh = MatrixMark(self.stated_meaning, self.ground, MatrixMark.digest(matrix))
        return matrix

    def to_networkx(self, weight: str = "weight") -> nx.Graph:
        """A NetworkX graph with the weights in the edge attribute `weight`.

        If that name says what it holds, as "resistance" does, the weights are converted to it.
        Otherwise the graph attribute "<weight>_meaning" says. "has_ground" marks a ground.
        Vertices keep the attributes that they came with. A spanner's edges do too, and so a
        directed graph or multigraph stays one.
        """
        import networkx as nx

        source, given = self.with_named_ground(), self.labels.annotations or Annotations()
        as_given = self.is_subgraph and self.labels.annotations is not None
        kinds = [[nx.Graph, nx.MultiGraph], [nx.DiGraph, nx.MultiDiGraph]]
        graph = kinds[as_given and given.directed][as_given and given.parallel]()
        graph.graph.update(given.unmarked())
        if named := meaning_in(weight):
            if (named == "conductance") != (self.meaning == "conductance") and self.meaning:
                source = replace(source, graph=source._inverted())
            elif named != "conductance" and self.as_lengths:
                source = replace(source, graph=self.as_lengths)
        elif as_given and given.weight is None and f"{weight}_meaning" in given.about:
            graph.graph[f"{weight}_meaning"] = given.about[f"{weight}_meaning"]  # left unread
        elif self.stated_meaning:
            graph.graph[f"{weight}_meaning"] = self.stated_meaning
        if self.ground is not None:
            graph.graph[HAS_GROUND] = True
        edges = source.graph.edges()
        graph.add_nodes_from((v, given.vertices.get(v, {})) for v in source.labels.values)
        ends = source.labels.take(edges.sources), source.labels.take(edges.targets)
        weighted = zip(*ends, edges.weights.tolist(), strict=True)
        if as_given:
            arcs = given.chosen(weighted, weight)
            graph.add_edges_from(arc if given.parallel else (*arc[:2], arc[3]) for arc in arcs)
        else:
            graph.add_weighted_edges_from(weighted, weight)
        return graph

    def to_pandas(self) -> pd.DataFrame:
        """A table of source, target and the weight, whose column is named for what it holds."""
        import pandas as pd

        source, edges = self.with_named_ground(), self.graph.edges()
        names = pd.Index(source.labels.values, tupleize_cols=False)
        ends = {"source": names[edges.sources], "target": names[edges.targets]}
        frame = pd.DataFrame({**ends, self.meaning or "weight": edges.weights})
        frame.attrs[HAS_GROUND] = self.ground is not None
        if not self.is_subgraph:
            frame.attrs[ISOLATED] = source.labels.take(np.flatnonzero(self.graph.degrees() == 0))
        return frame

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

    def _inverted(self) -> Graph:
        """A length of 0 and a short are each other's reciprocals."""
        with np.errstate(divide="ignore", over="ignore"):
            graph = replace(self.graph, weights=1 / (self.graph.weights + 0.0))
        if (
            not graph.is_plain
            and (lost := np.isinf(graph.weights) & (self.graph.weights != 0)).any()
        ):
            raise InputError(f"{self._first(lost)} has no reciprocal")
        return graph

    def _place(self, oddity: Oddity) -> str:
        weights = self.graph.weights
        found = weights < 0 if oddity == "negative" else weights == np.inf
        place = self.places.get(oddity) or self._first(found)
        return f"{place} is {'negative' if oddity == 'negative' else 'a short'}"

    def _first(self, entries: Mask) -> str:
        edge = self.graph.where(entries).edges()[:1]
        source, target = self.labels.take(np.append(edge.sources, edge.targets))
        return f"edge {source}-{target}: {self.meaning or 'weight'} {edge.weights[0]:g}"


@dataclass(frozen=True)
class MatrixMark:
    """What a sparse matrix that starmesh returned remembers, in its attribute `starmesh`.

    A copy has no mark. The meaning lapses if the weights are changed in place.
    """

    meaning: str | None = None
    ground: int | None = None
    total: int = 0

    @staticmethod
    def of(matrix: Any) -> MatrixMark:
        """What still holds of a matrix's mark."""
        mark = getattr(matrix, "starmesh", None)
        if not isinstance(mark, MatrixMark):
            return MatrixMark()
        return mark if mark.total == MatrixMark.digest(matrix) else replace(mark, meaning=None)

    @staticmethod
    def digest(matrix: sp.sparray | sp.spmatrix) -> int:
        """The weights' bits summed, which no likely change leaves the same."""
        return int(matrix.data.view(f"u{matrix.data.itemsize}").sum())
