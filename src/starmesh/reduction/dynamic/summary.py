"""One site's side of the protocol: its graph, and the summary of it that the coordinator holds."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.reduction.dynamic.factor import UncertainError
from starmesh.reduction.dynamic.local import Snapshot
from starmesh.reduction.dynamic.monitor import Monitor
from starmesh.reduction.dynamic.outbox import Outbox
from starmesh.reduction.dynamic.store import EdgeStore
from starmesh.sparsifiers.verified import certified_sparsifier
from starmesh.support.arrays import Mask
from starmesh.support.errors import InputError, TooLargeError

WATCHED_SHARE = 0.999  # of ε; the rest covers rounding
FIRST_SHARE = 0.95  # of ε, for a fresh sparsifier; the rest is room for updates
SMALLEST_WATCHED_EPSILON = 1e-3
ROUNDING = 2.0**-46
MOST_KEPT = 0.2  # the share of its vertices that a site may keep and still eliminate the rest
LEAST_SAVING = 3  # the factor by which eliminating must shrink the message
MOST_DEBT = 0.5  # as a share of the price of giving up


class Summariser:
    """Keeps H, the outbox's `held`, within ε of the graph's Schur complement on the kept vertices.

    A pair that the monitor does not watch is within ε by itself. Without a monitor, all are.
    """

    def __init__(
        self, graph: Graph, shared: Mask, epsilon: float | None, rng: np.random.Generator
    ) -> None:
        self.graph = EdgeStore(graph.edges())
        self.outbox = Outbox()
        self._kept: list[bool] = shared.tolist()
        self._epsilon, self._rng = epsilon or 0.0, rng
        self._is_watched = self._epsilon >= SMALLEST_WATCHED_EPSILON
        self._monitor: Monitor | None = None
        self._mesh = EdgeStore(Edges.of([], []))  # what elimination adds, if there is no monitor
        self._is_eliminating = True
        self._debt = 0  # edges sent, less one for each update
        # About how many edges a message takes that eliminates nothing.
        self._price = min(graph.m, graph.n / self._epsilon**2) if self._is_watched else graph.m
        self._safely(lambda: self._start(graph, shared))

    def add_vertex(self, shared: bool) -> None:
        self._kept.append(shared or not self._is_eliminating)

    def share(self, vertex: int) -> None:
        """Another site now has an edge at this vertex."""
        self._safely(lambda: self._keep(vertex))
        self._settle_debt()

    def set_weight(self, u: int, v: int, weight: float) -> None:
        before = self.graph[u, v]
        self._safely(lambda: self._prepare(u, v))
        self.graph[u, v] = weight
        self._safely(lambda: self._follow(u, v, weight - before))
        self._debt -= 1
        self._settle_debt()

    def _start(self, graph: Graph, shared: Mask) -> None:
        """Eliminating is a bet that few vertices will join the boundary, so it must save a lot."""
        with suppress(InputError, TooLargeError):
            if shared.sum() <= MOST_KEPT * graph.n:
                self._rebuild()
                if LEAST_SAVING * len(self.outbox) <= self._price:
                    return
        self.outbox = Outbox()
        self._stop_eliminating()

    def _prepare(self, u: int, v: int) -> None:
        """An edge that joins parts of the Schur complement is forwarded, so its ends are kept."""
        monitor = self._monitor
        if monitor is None or monitor.watches(u, v):
            return
        if all(self._kept[end] or monitor.reaches_kept(end) for end in (u, v)):
            self._keep(u)
            self._keep(v)

    def _follow(self, u: int, v: int, change: float) -> None:
        monitor = self._monitor
        if monitor is not None and monitor.watches(u, v):
            self._attempt(lambda: monitor.change(u, v, change, self.graph), [u, v])
        elif self._kept[u] and self._kept[v]:
            exact = self.graph[u, v] + self._mesh[u, v]
            if exact == np.inf:
                raise InputError("a weight of the result is beyond the largest float")
            error = abs(exact - self.outbox.held[u, v])
            if exact == 0 or error / exact > FIRST_SHARE * self._epsilon:
                self.outbox.put(u, v, exact)
            if monitor is not None:
                monitor.missed += 1
                if monitor.is_worn:
                    self._rebuild([u, v])
        else:
            self._rebuild([u, v])

    def _keep(self, vertex: int) -> None:
        if self._kept[vertex]:
            return
        self._kept[vertex], monitor = True, self._monitor
        if monitor is None:
            self._rebuild([vertex])
        else:
            self._attempt(lambda: monitor.promote(vertex), [vertex])

    def _attempt(self, action: Callable[[], None], changed: list[int]) -> None:
        """Let the monitor follow a change, and start afresh if it cannot or is worn."""
        with suppress(UncertainError, ZeroDivisionError, OverflowError):
            action()
            if self._monitor is not None and not self._monitor.is_worn:
                return
        self._rebuild(changed)

    def _rebuild(self, changed: list[int] | None = None) -> None:
        """Eliminate again, and send as little as it takes to prove the guarantee anew."""
        self._monitor = None
        snapshot = Snapshot.of(self.graph.graph(len(self._kept)), np.array(self._kept, bool))
        if not self._is_watched:
            return self._copy(snapshot)
        epsilon = WATCHED_SHARE * self._epsilon
        for proposal in self._proposals(snapshot.reduced, changed):
            with suppress(UncertainError):
                held = self.outbox.held if proposal is None else EdgeStore(proposal.edges())
                self._monitor = Monitor(snapshot, held, epsilon, self.outbox.put)
                if proposal is not None:
                    self.outbox.replace(held, proposal.n)
                return
        raise TooLargeError("not even the Schur complement itself can be watched")

    def _proposals(self, exact: Graph, changed: list[int] | None) -> Iterator[Graph | None]:
        """Summaries to try, cheapest first. None stands for the present one."""
        if changed is not None:
            yield None
            target, held = (each.edges() for each in exact.aligned(self.outbox.held.graph(exact.n)))
            component = exact.components()[1]
            correct = component[held.sources] != component[held.targets]
            inside = np.isin(np.arange(exact.n), changed)
            correct |= inside[held.sources] & inside[held.targets]
            wrong, tried = target.weights != held.weights, 0
            for _ in range(4):
                if tried < (cost := int((correct & wrong).sum())) <= len(self.outbox) / 2:
                    weights, tried = np.where(correct, target.weights, held.weights), cost
                    yield Graph.from_edges(exact.n, held.with_weights(weights))
                correct |= inside[held.sources] | inside[held.targets]
                inside[held.sources[correct]] = inside[held.targets[correct]] = True
        touched = exact.touched()
        sample = certified_sparsifier(
            exact.induced(touched), FIRST_SHARE * self._epsilon, self._rng
        )
        yield Graph.from_edges(exact.n, sample.renumbered(touched))
        yield exact

    def _copy(self, snapshot: Snapshot) -> None:
        """Bring every weight within ε by itself."""
        n, edges = snapshot.graph.n, snapshot.graph.edges()
        direct = snapshot.kept[edges.sources] & snapshot.kept[edges.targets]
        mesh = Snapshot.of(Graph.from_edges(n, edges[~direct]), snapshot.kept).reduced
        self._mesh = EdgeStore(mesh.edges())
        aligned = snapshot.reduced.aligned(self.outbox.held.graph(n))
        exact, held = (graph.edges() for graph in aligned)
        tolerance = FIRST_SHARE * self._epsilon or ROUNDING
        close = np.abs(exact.weights - held.weights) / exact.weights < tolerance
        merged = exact.with_weights(np.where(close, held.weights, exact.weights))
        self.outbox.replace(EdgeStore(merged[merged.weights > 0]), n)

    def _settle_debt(self) -> None:
        """Give up eliminating once it has cost much more than forwarding the updates would."""
        if self._is_eliminating and self._debt + self.outbox.waiting > MOST_DEBT * self._price:
            self._safely(self._stop_eliminating)
        self._debt += self.outbox.waiting

    def _stop_eliminating(self) -> None:
        self._is_eliminating, self._kept = False, [True] * len(self._kept)
        self._rebuild()

    def _safely(self, step: Callable[[], None]) -> None:
        """A graph too large or too heavy to eliminate is forwarded edge by edge from then on."""
        with np.errstate(all="ignore"):
            try:
                step()
            except (InputError, TooLargeError):
                self._is_watched = False
                self._stop_eliminating()
