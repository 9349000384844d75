"""Deleting edges one at a time, for as long as every distance stays within what is allowed."""

import heapq

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.spanners.local.distances import shortest_trees
from starmesh.spanners.subgraphs import edges_of, merge
from starmesh.support.arrays import Floats, Integers, Mask, Vertices
from starmesh.support.jit import kernel

TOTAL_EFFORT = 5 * 10**8  # arcs that all trials together may scan while they update distances
LEAST_EFFORT = 100  # and what one trial may always scan, for each root


def prune(graph: Graph, roots: Vertices, allowed: Floats, fixed: Graph, worth: Floats) -> Graph:
    """A subgraph that keeps `fixed`, and has roots[r] within allowed[r, v] of each vertex v.

    Edges are tried in rising order of `worth`, which has one value for each of `graph.edges()`.
    An edge stays if finding out would take too long, so time is bounded and the result is valid.
    """
    vertices = np.union1d(graph.touched(), roots).astype(np.int32)
    core = graph.induced(vertices)
    edges = core.edges()
    local_roots = np.searchsorted(vertices, roots).astype(np.int32)
    distance = np.ascontiguousarray(shortest_trees(core, local_roots).distances.T)
    limit = np.ascontiguousarray(allowed.T[vertices])
    distance[distance > limit.max(axis=0, where=limit < np.inf, initial=0)] = np.inf  # of no use

    # Arcs 2e and 2e+1 are edge e. A vertex's live arcs fill slots first[v] to last[v] - 1.
    tails = np.column_stack([edges.sources, edges.targets]).ravel()
    arc_in = np.argsort(tails, kind="stable")
    slot_of = np.empty_like(arc_in)
    slot_of[arc_in] = np.arange(len(arc_in))
    first, last = core.indptr[:-1].copy(), core.indptr[1:].copy()
    rows = first, last, tails[arc_in ^ 1], edges.weights[arc_in >> 1]

    named = edges.renumbered(vertices)
    untried = np.flatnonzero(np.isinf(edges_of(fixed, named.sources, named.targets).weights))
    effort = max(TOTAL_EFFORT // max(1, len(untried)), LEAST_EFFORT * len(roots))
    order = untried[np.argsort(worth[untried], kind="stable")]
    settled = np.ones(len(edges), np.bool_)
    settled[untried] = False
    # Passive vertices are only passed through, by this batch and earlier ones.
    passive = np.asarray(np.isinf(limit).all(axis=1))
    passive[local_roots] = passive[fixed.degrees()[vertices] > 0] = False
    _try_deleting(order, settled, passive, tails, arc_in, slot_of, *rows, distance, limit, effort)
    return merge(graph.n, [named[slot_of[::2] < last[edges.sources]]])


@kernel
def _try_deleting(
    order: Integers,
    settled: Mask,
    passive: Mask,
    tails: Vertices,
    arc_in: Integers,
    slot_of: Integers,
    first: Integers,
    last: Integers,
    heads: Vertices,
    lengths: Floats,
    distance: Floats,
    limit: Floats,
    effort: int,
) -> None:
    """Delete each edge and update distances as Ramalingam and Reps do; undo it if one fails."""
    n, root_count = distance.shape
    cut_off, queued = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    queue, lost = np.empty(n, np.int32), np.empty(n, np.int32)
    room = min(effort, distance.size) + n
    undo_cell, undo_value = np.empty(room, np.int64), np.empty(room)
    heap = [(0.0, np.int64(0))]
    heap.pop()
    culprit = 0  # the root that last refused is asked first
    for e in order:
        if settled[e]:
            continue
        settled[e] = True
        a, b, length = tails[2 * e], tails[2 * e + 1], lengths[slot_of[2 * e]]
        _unlink(e, tails, arc_in, slot_of, last, heads, lengths)

        changes = work = 0
        refused = False
        for turn in range(root_count):
            r = culprit + turn - (root_count if culprit + turn >= root_count else 0)
            at_a, at_b = distance[a, r], distance[b, r]
            if min(at_a, at_b) + length != max(at_a, at_b) or max(at_a, at_b) == np.inf:
                continue

            # Find the vertices that have lost all their shortest paths. The queue is a ring.
            queue[0], queue[1] = (b, a) if at_a < at_b else (a, b)
            head, waiting, lost_count = 0, 2 if at_a == at_b else 1, 0
            while waiting:
                v = queue[head]
                head, waiting, queued[v] = head + 1 if head + 1 < n else 0, waiting - 1, False
                old, nearest = distance[v, r], np.inf
                if refused or old == 0 or cut_off[v]:
                    continue
                supported = False
                for slot in range(first[v], last[v]):
                    through = distance[heads[slot], r] + lengths[slot]
                    nearest = min(nearest, through)
                    if through == old and distance[heads[slot], r] < old:
                        supported = not cut_off[heads[slot]]
                        if supported:
                            break
                if supported:
                    continue
                work += 1 + last[v] - first[v]
                refused = nearest > limit[v, r] or work > effort
                cut_off[v], lost[lost_count] = True, v
                lost_count += 1
                for slot in range(first[v], first[v] if refused else last[v]):
                    u = heads[slot]
                    if old + lengths[slot] == distance[u, r] and not (queued[u] or cut_off[u]):
                        queued[u], queue[(head + waiting) % n] = True, u
                        waiting += 1

            # Dijkstra's algorithm among them, starting from the vertices around them.
            for v in lost[: 0 if refused else lost_count]:
                undo_cell[changes], undo_value[changes] = v * root_count + r, distance[v, r]
                changes += 1
                nearest = np.inf
                for slot in range(first[v], last[v]):
                    if not cut_off[heads[slot]]:
                        nearest = min(nearest, distance[heads[slot], r] + lengths[slot])
                distance[v, r] = nearest
                if lost_count > 1 and nearest < np.inf:
                    heapq.heappush(heap, (nearest, np.int64(v)))
            while heap:
                reach, w = heapq.heappop(heap)
                if reach == distance[w, r]:
                    for slot in range(first[w], last[w]):
                        u = heads[slot]
                        if cut_off[u] and reach + lengths[slot] < distance[u, r]:
                            distance[u, r] = reach + lengths[slot]
                            heapq.heappush(heap, (distance[u, r], np.int64(u)))
            for v in lost[:lost_count]:
                cut_off[v] = False
                refused |= distance[v, r] > limit[v, r]
            if refused:
                culprit = r
                break

        if refused:
            last[a] += 1
            last[b] += 1
            for i in range(changes):
                distance[undo_cell[i] // root_count, undo_cell[i] % root_count] = undo_value[i]

        # The rest of a chain through passive vertices shares the edge's fate.
        for arc in range(2 * e, 2 * e + 2):
            v, previous = tails[arc], e
            while passive[v] and last[v] - first[v] == 1 + refused:
                onward = arc_in[first[v] + (arc_in[first[v]] >> 1 == previous)]
                if refused and settled[onward >> 1]:
                    break
                v, previous = tails[onward ^ 1], onward >> 1
                settled[previous] = True
                if not refused:
                    _unlink(previous, tails, arc_in, slot_of, last, heads, lengths)


@kernel
def _unlink(
    edge: int,
    tails: Vertices,
    arc_in: Integers,
    slot_of: Integers,
    last: Integers,
    heads: Vertices,
    lengths: Floats,
) -> None:
    """Move the edge's arcs just past their rows' ends, where raising `last` restores them."""
    for arc in range(2 * edge, 2 * edge + 2):
        last[tails[arc]] -= 1
        here, end = slot_of[arc], last[tails[arc]]
        other = arc_in[end]
        arc_in[here], arc_in[end], slot_of[other], slot_of[arc] = other, arc, here, end
        heads[here], heads[end] = heads[end], heads[here]
        lengths[here], lengths[end] = lengths[end], lengths[here]
