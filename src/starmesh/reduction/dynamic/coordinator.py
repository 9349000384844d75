"""The coordinator's side of the dynamic protocol."""

import math
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from starmesh.coordinator.ledger import Traffic
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import MAX_VERTICES, Edges, Graph, union
from starmesh.laplacian.schur.complement import checked_terminals, schur_complement
from starmesh.reduction.boundary import list_vertices
from starmesh.reduction.dynamic import tasks
from starmesh.reduction.dynamic.outbox import rows
from starmesh.reduction.dynamic.store import EdgeStore
from starmesh.sparsifiers.sampling import checked_epsilon
from starmesh.support.errors import InputError

SHARED = -1


class DynamicProtocol:
    """A Schur complement that is within ε after every update, or exact without an ε.

    Traffic is in `sites.ledger`: "boundary" and "edges" for the start, and "updates" since.
    The sites serve one such object at a time, and their `graph` stays as it was at the start.

    >>> path = Graph.from_edges(3, Edges.of([0, 1], [1, 2]))
    >>> reduction = DynamicProtocol(Sites.local([path]), [0, 2])
    >>> reduction.update(0, 0, 2, 1.0)
    >>> reduction.graph().edges().weights
    array([1.5])
    """

    def __init__(self, sites: Sites, terminals: ArrayLike, epsilon: float | None = None) -> None:
        self._sites, self._n = sites, sites.n
        self._terminals = checked_terminals(sites.n, terminals)
        epsilon = None if epsilon is None else checked_epsilon(epsilon)
        self._summaries = [EdgeStore(Edges.of([], [])) for _ in range(sites.count)]
        self._result: Graph | None = None
        with sites.phase("boundary"):
            touched = sites.ask(list_vertices)
        shared = np.bincount(np.concatenate(touched), minlength=sites.n) > 1
        shared[self._terminals] = True
        # The one site that has ever had an edge at each vertex, and so may have eliminated it.
        self._holder = {v: site for site, own in enumerate(touched) for v in own.tolist()}
        self._holder |= dict.fromkeys(np.flatnonzero(shared).tolist(), SHARED)
        with sites.phase("edges"):
            requests = {site: (shared[own], epsilon) for site, own in enumerate(touched)}
            self._receive(sites.ask_each(tasks.send_summary, requests))
        sites.ledger.record("updates", Traffic())

    def update(self, site: int, source: int, target: int, change: float) -> None:
        """Let a site observe that an edge's conductance grows by `change`, or falls if negative.

        An unused number is a new vertex. A change that cancels the weight up to rounding deletes
        the edge. One that takes more raises InputError, and a refused update changes nothing.
        """
        site = _checked_index(site, self._sites.count, "the site")
        source, target = (_checked_index(end, MAX_VERTICES, "a vertex") for end in (source, target))
        change = _checked_change(change)
        if change == 0 or source == target:
            return
        with self._sites.phase("updates"):
            reply = self._sites.observe(site, tasks.observe_update, source, target, change)
            if isinstance(reply, np.ndarray):
                self._introduce(site, reply.tolist())
            else:
                self._receive({site: reply})

    def graph(self) -> Graph:
        """The present result; its vertex i is terminals[i]. It costs no traffic."""
        if self._result is None:
            edges = Edges.concatenate(summary.edges() for summary in self._summaries)
            ends = np.concatenate([edges.sources, edges.targets, self._terminals])
            names, numbers = np.unique(ends, return_inverse=True)
            sources, targets, terminals = np.split(numbers, [len(edges), 2 * len(edges)])
            together = Graph.from_edges(len(names), Edges.of(sources, targets, edges.weights))
            self._result = schur_complement(together, terminals)
        return self._result

    def whole_graph(self) -> Graph:
        """Every site's present edges, to check the result against. The ledger leaves them out."""
        with self._sites.aside():
            return union(self._n, self._sites.ask(tasks.hand_over_current_edges))

    def _introduce(self, site: int, arrivals: list[int]) -> None:
        """A site has met new vertices. It and their former holders learn which are now shared."""
        news: dict[int, list[int]] = {site: []}
        for vertex in arrivals:
            self._n = max(self._n, vertex + 1)
            holder = self._holder.setdefault(vertex, site)
            if holder != site:
                self._holder[vertex] = SHARED
                for told in {site, holder} - {SHARED}:
                    news.setdefault(told, []).append(vertex)
        requests = {told: (np.array(shared, np.int32),) for told, shared in news.items()}
        self._receive(self._sites.ask_each(tasks.learn_shared, requests))

    def _receive(self, patches: Mapping[int, tasks.Patch | None]) -> None:
        for site, patch in patches.items():
            if patch is None:
                continue
            self._result = None
            is_fresh, edges = patch
            if is_fresh:
                self._summaries[site] = EdgeStore(edges)
                continue
            for u, v, weight in rows(edges):
                self._summaries[site][u, v] = weight


def _checked_index(value: Any, limit: int, role: str) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value < limit:
        raise InputError(f"{role} must be a whole number from 0 to {limit - 1:,}, not {value}")
    return operator.index(value)


def _checked_change(change: Any) -> float:
    try:
        if math.isfinite(change):
            return float(change)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"the change must be a finite number, not {change!r}")
