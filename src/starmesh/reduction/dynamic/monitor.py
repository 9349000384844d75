"""The proof that a site's message H is within ε of its Schur complement S, kept up to date.

The claim is that two matrices are positive definite: the room above, (1+ε) S - H, and the room
below, H - (1-ε) S. An update changes S by c·z zᵀ, which widens one room and narrows the other. If
the narrowed room stays definite nothing is sent. Otherwise edges of H change until it does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.laplacian.multifrontal.plan import make_plan
from starmesh.laplacian.spread import lifting_scale
from starmesh.reduction.dynamic.factor import LARGEST_SWING, Factor, Probe, UncertainError
from starmesh.reduction.dynamic.local import Snapshot, affordable_ordering
from starmesh.reduction.dynamic.outbox import rows
from starmesh.reduction.dynamic.steering import Course, most_stretched, steer
from starmesh.reduction.dynamic.store import EdgeStore
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.memory import require_memory

LEAST_RATIO = 0.3  # a change that leaves this much of a room's determinant is simply let in
SEARCHES = (2, 3, 5, 8, 12, 12)  # candidates a room and direction that each round adds
LARGEST_CUT = 100
MOST_SUGGESTED = 100
MOST_VECTORS = 4 * sum(SEARCHES) + LARGEST_CUT + 2
PRICE = 1.0  # of moving an edge, in log determinant; it falls if the search is hard
LOAN = 0.01

Pair = tuple[int, int]
Send = Callable[[int, int, float], None]


class Direction(NamedTuple):
    """A vector b, with the weights that a change forces on b bᵀ in each room."""

    demand: Floats
    pair: Pair | None  # the edge that b is, if it is one
    forced: tuple[float, float] = (0.0, 0.0)


class Monitor:
    """Watches the pairs that lie in one component of a snapshot.

    `held` is H, and `send` must write to it. A method that raises UncertainError leaves the monitor
    useless, and H in need of a new proof.
    """

    def __init__(self, snapshot: Snapshot, held: EdgeStore, epsilon: float, send: Send) -> None:
        """Raises UncertainError unless H is within ε."""
        graph, reduced = snapshot.graph, snapshot.reduced
        self._n, self._held, self._epsilon, self._send = graph.n, held, epsilon, send
        self._lifetime = int(np.clip(np.sqrt(graph.m), 32, 512))
        self.missed = 0  # updates to pairs that it does not watch
        capacity = self._lifetime + MOST_VECTORS
        self._kept, self._anchors = snapshot.kept.copy(), snapshot.kept
        self._component = graph.components()[1]
        self._kept_in = np.bincount(self._component, snapshot.kept)
        self._raisable = EdgeStore(reduced.edges())

        exact, approximate = reduced.aligned(held.graph(graph.n))
        grounds = _strongest(reduced.components()[1], reduced.strengths())
        if exact.components()[0] != len(grounds):
            raise UncertainError
        plan = make_plan(exact, affordable_ordering(exact, grounds, graph.m))
        require_memory(plan.bytes + 16 * plan.panel_sizes.sum(), "watching a graph", "split it")
        scale = min(lifting_scale(exact), lifting_scale(approximate))
        excess = approximate.weights * scale - exact.weights * scale
        allowed = exact.weights * scale * epsilon
        self._rooms = [
            Factor(Graph(exact.indptr, exact.indices, room), plan, capacity, scale)
            for room in (allowed - excess, allowed + excess)
        ]
        if not all(room.is_definite for room in self._rooms):
            raise UncertainError
        self._interior = None
        if snapshot.ordering is not None:
            self._interior = Factor(graph, make_plan(graph, snapshot.ordering), capacity)
        # A component of S falls apart if the weights that joined it underflow.
        eliminated = graph.n - int(snapshot.kept.sum())
        self._is_faithful = len(grounds) - eliminated == np.count_nonzero(self._kept_in)

    @property
    def is_worn(self) -> bool:
        """Whether a fresh elimination would be cheaper than carrying on."""
        return max(room.rank for room in self._rooms) + self.missed / 4 > self._lifetime

    def watches(self, u: int, v: int) -> bool:
        return max(u, v) < self._n and self._component[u] == self._component[v]

    def reaches_kept(self, vertex: int, count: int = 1) -> bool:
        return vertex < self._n and self._kept_in[self._component[vertex]] >= count

    def change(self, u: int, v: int, weight: float, graph: EdgeStore) -> None:
        """A watched pair of `graph` has just gained a weight of either sign."""
        if self._kept_in[self._component[u]] < 2:
            return
        if not self._is_faithful:
            raise UncertainError
        z, pair = self._dipole(u, v), None
        if self._interior is None or (self._kept[u] and self._kept[v]):
            pair = min(u, v), max(u, v)
        else:
            probe = self._interior.probe(z * ~self._kept, z * self._kept)
            if graph[u, v] == 0 and 1 + weight * probe.resistance < 1 / LARGEST_SWING:
                return self._drop_dead_end(u, v, graph)
            z = self._interior.currents(probe)
            self._interior.add(probe, weight)
            weight /= 1 + weight * probe.resistance
        growth = self._growth(z, weight, pair)
        probes = [room.probe(z) for room in self._rooms]
        trials = list(zip(self._rooms, probes, growth.forced, strict=True))
        if all(1 + forced * probe.resistance >= LEAST_RATIO for _, probe, forced in trials):
            for room, probe, forced in trials:
                room.add(probe, forced)
        elif graph[u, v] == 0 and (cut := self._relabel(graph)) is not None:
            self._split(growth, cut)
        else:
            self._suggest(z, weight)
            self._absorb([growth])

    def promote(self, vertex: int) -> None:
        """Keep an eliminated vertex, as if an infinite weight tied it to a kept twin."""
        if not (self._is_faithful and self.reaches_kept(vertex, count=2)):
            raise UncertainError
        assert self._interior is not None
        unit = np.zeros(self._n)
        unit[vertex] = 1
        probe = self._interior.probe(unit, -unit)
        if not probe.resistance > 0:
            raise UncertainError
        currents, strength = self._interior.currents(probe), 1 / probe.resistance
        self._interior.pin(probe)
        self._kept[vertex] = True
        self._kept_in[self._component[vertex]] += 1
        self._suggest(currents, strength)
        # The rooms have no width yet at the new vertex, so they borrow some and pay it back.
        nearby = self._anchors & (self._component == self._component[vertex])
        if not nearby.any():
            raise UncertainError
        anchor = int(np.where(nearby, currents, -np.inf).argmax())
        loan = LOAN * self._epsilon * strength
        for room in self._rooms:
            room.attach(vertex, anchor, loan)
        repayment = Direction(self._dipole(vertex, anchor), None, (-loan, -loan))
        self._absorb([self._growth(currents, strength), repayment])

    def _relabel(self, graph: EdgeStore) -> Edges | None:
        """If a component has split, number them anew and give H's edges across the cut."""
        watched = Graph.from_edges(self._n, self._watched(graph))
        (count, component), held = watched.components(), self._watched(self._held)
        if count == len(self._kept_in):
            return None
        self._component, self._kept_in = component, np.bincount(component, self._kept)
        return held[component[held.sources] != component[held.targets]]

    def _watched(self, store: EdgeStore) -> Edges:
        edges = store.edges()
        edges = edges[edges.targets < self._n]
        return edges[self._component[edges.sources] == self._component[edges.targets]]

    def _drop_dead_end(self, u: int, v: int, graph: EdgeStore) -> None:
        """A part without kept vertices carries no current, so the factor may keep its bridge."""
        self._relabel(graph)
        if self.reaches_kept(u) and self.reaches_kept(v):
            raise UncertainError

    def _split(self, growth: Direction, cut: Edges) -> None:
        """Take the cut out of H, but leave one edge across it in both rooms.

        That bridge keeps the rooms definite as wholes, and cannot help either of the two parts.
        """
        if not 0 < len(cut) <= LARGEST_CUT:
            raise UncertainError
        directions, bridge = [growth._replace(pair=None)], int(cut.weights.argmax())
        for index, (u, v, weight) in enumerate(rows(cut)):
            tie = self._epsilon * weight * (index == bridge)
            directions.append(Direction(self._dipole(u, v), None, (tie + weight, tie - weight)))
            self._send(u, v, 0.0)
        self._absorb(directions)

    def _suggest(self, z: Floats, weight: float) -> None:
        """Note the heaviest edges that weight·z zᵀ adds to S, as ones that H may want."""
        sources, sinks = (np.flatnonzero(sign * z > 0) for sign in (1, -1))
        sources = sources[np.argsort(-z[sources], kind="stable")[:MOST_SUGGESTED]]
        sinks = sinks[np.argsort(z[sinks], kind="stable")[:MOST_SUGGESTED]]
        added = -weight * np.outer(z[sources], z[sinks])
        for place in np.argsort(-added, axis=None, kind="stable")[:MOST_SUGGESTED].tolist():
            if added.flat[place] > 0:
                pair = int(sources[place // len(sinks)]), int(sinks[place % len(sinks)])
                self._raisable[pair] += float(added.flat[place])

    def _growth(self, z: Floats, weight: float, pair: Pair | None = None) -> Direction:
        """What adding weight·z zᵀ to S does to the rooms."""
        return Direction(z, pair, (weight * (1 + self._epsilon), -weight * (1 - self._epsilon)))

    def _absorb(self, directions: list[Direction]) -> None:
        """Let the rooms take in a change, and move edges of H where they cannot do so unaided."""
        probes = [[room.probe(each.demand) for each in directions] for room in self._rooms]
        course, held = self._search(directions, probes)
        moved = np.maximum(held + course.steps, 0)
        if not np.isfinite(moved).all():
            raise UncertainError
        for (_, pair, _), before, after in zip(directions, held, moved.tolist(), strict=True):
            if pair and after != before:
                self._send(*pair, after)
        if not course.arrived:
            raise UncertainError
        steps = moved - held
        changes = np.array([each.forced for each in directions]).T + np.outer([-1, 1], steps)
        for room, weights in zip(self._rooms, changes, strict=True):
            for index in np.argsort(-weights, kind="stable"):  # gains first, so it stays definite
                if weights[index]:
                    room.add(room.probe(directions[index].demand), float(weights[index]))

    def _search(
        self, directions: list[Direction], probes: list[list[Probe]]
    ) -> tuple[Course, Floats]:
        """Add candidate edges to both lists until a good course is found. Also gives H on them."""
        for turn, count in enumerate((*SEARCHES, 0)):
            pairs = [each.pair for each in directions]
            held = np.array([self._held[pair] if pair else 0.0 for pair in pairs])
            grams = np.array(
                [room.gram(own) for room, own in zip(self._rooms, probes, strict=True)]
            )
            forced = np.array([each.forced for each in directions]).T.copy()
            movable = np.array([pair is not None for pair in pairs])
            course = steer(grams, forced, held, movable, PRICE / max(1, turn - 2))
            if course.arrived and (turn >= 2 or course.gain >= np.log(LEAST_RATIO)):
                break
            for pair in self._candidates(directions, course, count):
                directions.append(Direction(self._dipole(*pair), pair))
                for room, own in zip(self._rooms, probes, strict=True):
                    own.append(room.probe(directions[-1].demand))
            if len(directions) == len(pairs):
                break
        return course, held

    def _candidates(self, directions: list[Direction], course: Course, count: int) -> list[Pair]:
        """Edges to lower and to raise, among those stretched most where each room is tightest."""
        known, found = {each.pair for each in directions}, []
        for room, mix in zip(self._rooms, course.strain, strict=True) if count else ():
            demand = np.zeros(self._n)
            for share, each in zip(mix, directions, strict=True):
                demand += share * each.demand
            potentials = room.potentials(room.probe(demand))
            for store in self._held, self._raisable:
                edges = store.slots()
                arrays = edges.sources, edges.targets, edges.weights
                top = rows(edges[most_stretched(*arrays, potentials, count + len(known))])
                new = [(u, v) for u, v, _ in top if (u, v) not in known and self.watches(u, v)]
                found += new[:count]
                known.update(new[:count])
        return found

    def _dipole(self, u: int, v: int) -> Floats:
        demand = np.zeros(self._n)
        demand[u], demand[v] = 1, -1
        return demand


def _strongest(component: Vertices, strengths: Floats) -> Vertices:
    """Each component's vertex of greatest weight, which as its ground keeps the pivots large."""
    order = np.lexsort((-strengths, component))
    return np.sort(order[np.diff(component[order], prepend=-1) > 0]).astype(np.int32)
