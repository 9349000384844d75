"""What the coordinator holds for one site, and the changes to it that have yet to be sent."""

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.reduction.dynamic import patches
from starmesh.reduction.dynamic.patches import Patch
from starmesh.reduction.dynamic.rounding import Rounding
from starmesh.reduction.dynamic.store import EdgeStore, Pair, Row, rows

EDGES_PER_BYTE = 32  # coding hardly does better, so shorter patches need no comparing with it
FEW_BYTES = 32


class Outbox:
    """However often an edge changes between two patches, it is sent at most once.

    Attributes:
        held: The summary, with the changes that are waiting, in the site's own numbers.
        names: Each of the site's vertices' number in the network.
        rounding: The grid on which weights travel cheaply.
    """

    def __init__(self, names: list[int], rounding: Rounding) -> None:
        self.held = EdgeStore(Edges.of([], []))
        self.names, self.rounding = names, rounding
        self._sent_weights: dict[Pair, float] = {}

    def put(self, u: int, v: int, weight: float) -> None:
        """Give one edge a new weight; 0 deletes it."""
        self._sent_weights.setdefault((min(u, v), max(u, v)), self.held[u, v])
        self.held[u, v] = weight

    def replace(self, held: EdgeStore) -> None:
        """Take another summary in place of the present one."""
        n = len(self.names)
        old, new = (graph.edges() for graph in self.held.graph(n).aligned(held.graph(n)))
        for u, v, weight in rows(old[old.weights != new.weights]):
            self._sent_weights.setdefault((u, v), weight)
        self.held = held

    def waiting(self) -> list[Pair]:
        """The pairs whose weights the coordinator has yet to learn."""
        return sorted(pair for pair, sent in self._sent_weights.items() if self.held[pair] != sent)

    def patch(self) -> Patch | None:
        """The waiting changes, or the whole summary if that is shorter. None if nothing waits."""
        if not (pairs := self.waiting()):
            return None
        patch = self.changes([(*pair, self.held[pair]) for pair in pairs])
        if patches.size(patch) <= FEW_BYTES + len(self.held.slots()) / EDGES_PER_BYTE:
            return patch
        return min(patch, self.whole(self.held.edges()), key=patches.size)

    def mark_sent(self) -> None:
        """Note that the coordinator now has `held`."""
        self._sent_weights = {}

    def changes(self, own: list[Row]) -> Patch:
        """The patch that would give these edges new weights."""
        names = self.names
        return patches.changes([(names[u], names[v], w) for u, v, w in own], self.rounding)

    def whole(self, own: Edges) -> Patch:
        """The patch that would make these edges the whole summary."""
        return patches.whole(self.named(own), self.rounding)

    def named(self, own: Edges) -> Edges:
        """Edges in the network's numbers."""
        return own.renumbered(np.array(self.names, np.int32))
