"""What a site does with an update that it observes, and with the coordinator's requests."""

import math
from dataclasses import dataclass, field

import numpy as np

from starmesh.coordinator.site import Site, site_task
from starmesh.graphs.graph import Edges
from starmesh.reduction.dynamic.summary import Summariser
from starmesh.support.arrays import Mask, Vertices
from starmesh.support.errors import InputError

# A deletion may come from a spreadsheet, which keeps 15 digits.
PRINTING_ERROR = 1e-14
# A weight that has faded by many orders is all doubt, yet lowering it again is no deletion.
LARGEST_RESIDUE = 1e-8

Patch = tuple[bool, Edges]  # whether to forget the site's edges first, and new weights (0: none)


@dataclass
class State:
    """The summary numbers the site's vertices from 0, in the order in which they came."""

    summary: Summariser
    names: list[int]
    numbers: dict[int, int]
    rounding: dict[tuple[int, int], float] = field(default_factory=dict)  # bound on an edge's error
    postponed: tuple[int, int, float] | None = None

    def named(self, edges: Edges) -> Edges:
        if len(edges) > len(self.names) // 8:
            return edges.renumbered(np.array(self.names, np.int32))
        sources, targets = ([self.names[v] for v in end] for end in (edges.sources, edges.targets))
        return Edges.of(sources, targets, edges.weights)

    def patch(self) -> Patch | None:
        message = self.summary.outbox.take()
        return message and (message[0], self.named(message[1]))


@site_task
def send_summary(site: Site, shared: Mask, epsilon: float | None) -> Patch | None:
    touched = site.graph.touched()
    summary = Summariser(site.graph.induced(touched), shared, epsilon, site.rng("dynamic"))
    names = touched.tolist()
    state = site.memory["dynamic"] = State(summary, names, {v: i for i, v in enumerate(names)})
    return state.patch()


@site_task
def observe_update(site: Site, source: int, target: int, change: float) -> Patch | Vertices | None:
    """A patch, nothing, or the ends that are new here: the update then waits to hear of them."""
    state: State = site.memory["dynamic"]
    arrivals = [end for end in (source, target) if end not in state.numbers]
    if arrivals:
        _changed_weight(0.0, change, 0.0)
        state.postponed = source, target, change
        return np.array(arrivals, np.int32)
    _apply(state, source, target, change)
    return state.patch()


@site_task
def learn_shared(site: Site, shared: Vertices) -> Patch | None:
    """These vertices are terminals, or have had edges at another site."""
    state: State = site.memory["dynamic"]
    if state.postponed is None:
        for vertex in shared.tolist():
            state.summary.share(state.numbers[vertex])
        return state.patch()
    update, state.postponed = state.postponed, None
    for end in update[:2]:
        if end not in state.numbers:
            state.numbers[end] = len(state.names)
            state.names.append(end)
            state.summary.add_vertex(end in shared)
    _apply(state, *update)
    return state.patch()


@site_task
def hand_over_current_edges(site: Site) -> Edges:
    state: State = site.memory["dynamic"]
    return state.named(state.summary.graph.edges())


def _apply(state: State, source: int, target: int, change: float) -> None:
    u, v = sorted((state.numbers[source], state.numbers[target]))
    before, rounding = state.summary.graph[u, v], state.rounding.get((u, v), 0.0)
    weight = _changed_weight(before, change, rounding)
    state.rounding[u, v] = rounding + math.ulp(max(before, weight)) * (before > 0)
    if weight == 0:
        del state.rounding[u, v]
    if weight != before:
        state.summary.set_weight(u, v, weight)


def _changed_weight(weight: float, change: float, rounding: float) -> float:
    """The new weight, which is 0 if the change cancels the old one up to rounding."""
    total = weight + change
    if total == math.inf:
        raise InputError("the edge's weight would be beyond the largest float")
    if change > 0:
        return total
    if weight == 0:
        raise InputError("the site has no such edge to delete or lower")
    doubt = rounding + PRINTING_ERROR * weight
    if -min(doubt, weight) <= total <= min(doubt, LARGEST_RESIDUE * weight):
        return 0.0
    if total < 0:
        raise InputError(f"the edge weighs {weight!r} at the site, so it cannot lose {-change!r}")
    return total
