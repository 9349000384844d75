"""The attributes that a user's graph has besides its weights, such as coordinates."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

HAS_GROUND = "has_ground"  # the graph attribute, in NetworkX and GraphML

Attributes = Mapping[Any, Any]
Arc = tuple[Hashable, Hashable, Hashable | None, Attributes]
"""An edge as it was given: source, target, its key among parallel ones if any, and attributes."""


@dataclass(frozen=True, eq=False)
class Annotations:
    """Vertices are found by label, so these serve any graph on some of the same vertices.

    Attributes:
        about: Those of the whole graph, such as its coordinate system.
        vertices: Each vertex's.
        arcs: The edges as they were given. It can be iterated more than once.
        weight: The edge attribute that the weights were read from.
        directed: Whether the edges were given as arcs.
        parallel: Whether they were given in a multigraph.
    """

    about: Attributes = field(default_factory=dict)
    vertices: Mapping[Any, Attributes] = field(default_factory=dict)
    arcs: Iterable[Arc] = ()
    weight: str | None = None
    directed: bool = False
    parallel: bool = False

    @staticmethod
    def merged(parts: Sequence[Annotations | None]) -> Annotations | None:
        """Those of several sites. Where they differ, the earlier site counts."""
        given = [part for part in parts if part]
        if len(given) <= 1:
            return next(iter(given), None)
        vertices: dict[Hashable, Attributes] = {}
        for part in reversed(given):
            for label, own in part.vertices.items():
                vertices[label] = {**vertices.get(label, {}), **own}
        about = {name: value for part in reversed(given) for name, value in part.about.items()}
        directed, parallel = any(p.directed for p in given), any(p.parallel for p in given)
        return Annotations(about, vertices, _Chain(given), given[0].weight, directed, parallel)

    def unmarked(self) -> dict[Any, Any]:
        """The graph's attributes, without those that describe its weights or its ground."""
        marks = HAS_GROUND, "edge_default", f"{self.weight or 'weight'}_meaning"
        return {name: value for name, value in self.about.items() if name not in marks}

    def chosen(self, edges: Iterable[tuple[Any, Any, float]], weight: str) -> Iterator[Arc]:
        """The shortest arc behind each of some edges.

        Among directed arcs an edge has both directions, since its length must hold both ways. One
        that was not given at that length is a copy of the other.

        Args:
            edges: Two labels and a length each.
            weight: The attribute that holds the lengths afterwards. Where the arcs had other
                weights there, such as conductances, those are replaced.
        """
        lengths = {frozenset((u, v)): length for u, v, length in edges}
        found: dict[frozenset[Hashable], list[Arc]] = {ends: [] for ends in lengths}
        for arc in self.arcs:
            found.get(frozenset(arc[:2]), []).append(arc)
        defaults = self.about.get("edge_default", {})

        def given(arc: Arc) -> float:
            return float(arc[3].get(self.weight, 1)) if self.weight else 1.0

        for ends, length in lengths.items():
            arcs: list[Arc] = [(u, v, key, defaults | data) for u, v, key, data in found[ends]]
            arcs.sort(key=given)
            first, second = ends
            best: Arc = arcs[0] if arcs else (first, second, None, {})
            u, v, key, data = best
            ways = [best]
            if self.directed:
                back = (arc for arc in arcs if arc[0] == v and given(arc) == given(best))
                ways.append(next(back, (v, u, key, data)))
            for u, v, key, data in ways:
                yield (
                    u,
                    v,
                    key,
                    {**data, weight: length} if self.weight else {weight: length, **data},
                )


@dataclass(frozen=True)
class _Chain:
    parts: Sequence[Annotations]

    def __iter__(self) -> Iterator[Arc]:
        return (arc for part in self.parts for arc in part.arcs)
