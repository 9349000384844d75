"""The order in which a graph is coded, and the likely neighbours of each vertex in turn.

A vertex's references are its latest neighbours among those visited. Its candidates are their
unvisited neighbours, and the vertices at frequent differences of number from it. Each coded edge
earns a fixed amount of work for listing candidates, which keeps the time linear.
"""

from typing import NamedTuple

import numpy as np

from starmesh.coordinator.coding.coder import bit_length
from starmesh.support.arrays import Integers, Vertices
from starmesh.support.jit import borrowing_kernel, wide

REFERENCES = 32  # visited neighbours whose own neighbours are a vertex's candidates
OFFSETS = 6  # differences of vertex numbers that are followed at a time
WORK_PER_EDGE, WORK_PER_CANDIDATE, FREE_WORK = 512, 16, 1 << 18  # in entries scanned


class Traversal(NamedTuple):
    """The graph coded so far, roughly breadth first, and the present vertex's workspace.

    Edge e leads from the end visited first. Arrays are per edge or per vertex, as marked.
    """

    sources: Vertices  # per edge
    targets: Vertices  # per edge
    levels: Integers  # per edge: its weight's place on the grid
    earlier: Vertices  # per edge: the previous edge with the same target, or -1
    queue: Vertices  # vertices in order of discovery
    unseen: Vertices  # a Fenwick tree that counts the vertices not yet in the queue
    candidates: Vertices  # of the present vertex
    state: Integers  # per vertex, the columns below
    offsets: Integers  # OFFSETS rows of a difference and its score
    experts: Integers  # per reference, its weight for the present vertex


(
    PLACE,  # in the queue, from 1; 0 if unseen
    STAMP,  # the last vertex, by place, of which this one was a candidate
    COMMON,  # how many of that vertex's references are adjacent to this one,
    MASK,  # which those are,
    KNOWN,  # edges coded so far
    LAST,  # the latest edge into this vertex, plus 1
    TRUTH,  # for the writer, 1 + the input's edge from the present vertex, or 0
    ODDS,  # the log-odds that the model gave that edge
    NEAR,  # the sum of the levels of the references' edges to this vertex,
    PATH,  # the best level of a lighter edge on a path through a reference,
    SKEW,  # and the sum of the differences between such a path's two levels
    TOTAL,  # the sum of the known edges' levels
    FIRST,  # the range of edges that lead from this vertex
    END,
    COLUMNS,
) = range(15)


def new_traversal(n: int, count: int) -> Traversal:
    """Room for that many vertices and edges, none of them coded yet."""
    places = np.arange(1, n + 1, dtype=np.int32)
    return Traversal(
        sources=np.zeros(count, np.int32),
        targets=np.zeros(count, np.int32),
        levels=np.zeros(count, np.int64),
        earlier=np.zeros(count, np.int32),
        queue=np.zeros(n, np.int32),
        unseen=places & -places,
        candidates=np.zeros(n, np.int32),
        state=np.zeros((n, COLUMNS), np.int64),
        offsets=np.zeros((OFFSETS, 2), np.int64),
        experts=np.zeros(REFERENCES, np.int64),
    )


@borrowing_kernel
def unseen_below(unseen: Vertices, vertex: int) -> int:
    """How many unseen vertices have lower numbers."""
    count = 0
    while vertex > 0:
        count += unseen[vertex - 1]
        vertex &= vertex - 1
    return count


@borrowing_kernel
def unseen_at(unseen: Vertices, rank: int) -> int:
    """The unseen vertex with that many below it."""
    vertex = 0
    for bit in range(bit_length(len(unseen)) - 1, -1, -1):
        ahead = vertex + (1 << bit)
        if ahead <= len(unseen) and unseen[ahead - 1] <= rank:
            vertex, rank = ahead, rank - unseen[ahead - 1]
    return vertex


@borrowing_kernel
def enqueue(walk: Traversal, vertex: int, seen: int) -> int:
    """Discover a vertex, if it is new. Returns how many have been seen."""
    if walk.state[vertex, PLACE]:
        return seen
    walk.queue[seen], walk.state[vertex, PLACE] = vertex, seen + 1
    at = vertex + 1
    while at <= len(walk.unseen):
        walk.unseen[at - 1] -= 1
        at += at & -at
    return seen + 1


@borrowing_kernel
def next_vertex(walk: Traversal, place: int) -> int:
    """Visit the head of the queue, or a neighbour of the last vertex that has more known edges."""
    state, head = walk.state, wide(walk.queue[place - 1])
    best, last = head, walk.queue[max(0, place - 2)]
    for e in range(state[last, FIRST], state[last, END]):
        if state[walk.targets[e], KNOWN] > state[best, KNOWN]:
            best = wide(walk.targets[e])
    walk.queue[state[best, PLACE] - 1], state[head, PLACE] = head, state[best, PLACE]
    walk.queue[place - 1], state[best, PLACE] = best, place
    return best


@borrowing_kernel
def _nominate(walk: Traversal, vertex: int, place: int, count: int) -> int:
    """Make a vertex a candidate of the one at this place. Returns how many there are."""
    row = walk.state[vertex]
    if row[STAMP] == place:
        return count
    row[STAMP], walk.candidates[count] = place, vertex
    row[COMMON] = row[MASK] = row[NEAR] = row[PATH] = row[SKEW] = row[ODDS] = 0
    return count + 1


@borrowing_kernel
def list_candidates(
    walk: Traversal, names: Vertices, u: int, fine_bits: int, work: int
) -> tuple[int, int, int]:
    """The unvisited neighbours of u's references, and the vertices at frequent offsets from u.

    Returns the numbers of candidates and of references, and the work that is still allowed.
    """
    state, place = walk.state, walk.state[u, PLACE]
    count = references = 0
    link = state[u, LAST] - 1
    for _ in range(REFERENCES):
        if link < 0:
            break
        first, end = state[walk.sources[link], FIRST], state[walk.sources[link], END]
        if (end - first) * WORK_PER_CANDIDATE <= work:
            own, before = walk.levels[link] >> fine_bits, count
            for e in range(first, end):
                v, level = wide(walk.targets[e]), walk.levels[e] >> fine_bits
                if state[v, PLACE] > place:
                    count = _nominate(walk, v, place, count)
                    state[v, COMMON] += 1
                    state[v, MASK] |= 1 << references
                    state[v, NEAR] += level
                    state[v, PATH] = max(state[v, PATH], min(own, level))
                    state[v, SKEW] += abs(own - level)
            work -= end - first + WORK_PER_CANDIDATE * (count - before)
            references += 1
        link = walk.earlier[link]
    for i in range(2 * OFFSETS):
        if walk.offsets[i // 2, 1] > 4:
            name = names[u] + (2 * (i % 2) - 1) * walk.offsets[i // 2, 0]
            v, high = 0, len(names) - 1
            while v < high:
                middle = (v + high) // 2
                v, high = (v, middle) if names[middle] >= name else (middle + 1, high)
            if names[v] == name and not 0 < state[v, PLACE] <= place:
                count = _nominate(walk, v, place, count)
                walk.offsets[i // 2, 1] -= 1
    return count, references, work


@borrowing_kernel
def note_offset(offsets: Integers, offset: int) -> None:
    """Raise the score of an edge's offset, or let it replace the one with the least."""
    least = 0
    for i in range(OFFSETS):
        if offsets[i, 0] == offset:
            offsets[i, 1] = min(64, offsets[i, 1] + 4)
            return
        if offsets[i, 1] < offsets[least, 1]:
            least = i
    offsets[least, 0], offsets[least, 1] = offset, 4
    for i in range(OFFSETS):
        offsets[i, 1] -= offsets[i, 1] <= 4 and i != least
