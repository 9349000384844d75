"""What the coordinator holds for one site, and the changes to it that have yet to be sent."""

from collections.abc import Iterator

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.reduction.dynamic.store import EdgeStore


class Outbox:
    """However often an edge changes between two messages, it is sent at most once."""

    def __init__(self) -> None:
        self.held = EdgeStore(Edges.of([], []))
        self._sent_weights: dict[tuple[int, int], float] = {}
        self._is_fresh = False

    def __len__(self) -> int:
        return int(np.count_nonzero(self.held.slots().weights))

    @property
    def waiting(self) -> int:
        """At most how many edges the next message has."""
        return len(self) if self._is_fresh else len(self._sent_weights)

    def put(self, u: int, v: int, weight: float) -> None:
        self._sent_weights.setdefault((min(u, v), max(u, v)), self.held[u, v])
        self.held[u, v] = weight

    def replace(self, held: EdgeStore, n: int) -> None:
        """Send the differences from a new summary, or all of it if that is shorter."""
        old, new = (graph.edges() for graph in self.held.graph(n).aligned(held.graph(n)))
        differing = old[old.weights != new.weights]
        self.held = held
        self._is_fresh |= len(differing) > 0 and len(differing) + self.waiting >= len(self)
        if not self._is_fresh:
            for u, v, weight in rows(differing):
                self._sent_weights.setdefault((u, v), weight)

    def take(self) -> tuple[bool, Edges] | None:
        """Whether to forget the old summary, and the new weights; None if nothing has changed."""
        sent, is_fresh = self._sent_weights, self._is_fresh
        self._sent_weights, self._is_fresh = {}, False
        if is_fresh:
            return True, self.held.edges()
        changes = [
            (*pair, self.held[pair]) for pair in sorted(sent) if self.held[pair] != sent[pair]
        ]
        return (False, Edges.of(*zip(*changes, strict=True))) if changes else None


def rows(edges: Edges) -> Iterator[tuple[int, int, float]]:
    return zip(edges.sources.tolist(), edges.targets.tolist(), edges.weights.tolist(), strict=True)
