"""What an elimination order implies before any arithmetic: its tree, its fronts and its cost.

Vertices are known by their position in the order. The `free` vertices to eliminate come first,
then the terminals. A front is a run of pivots together with their later neighbours, its boundary.

`indptr` and `indices` are the graph's CSR pattern, `order` maps a position to its vertex, and
`position` (n,) is its inverse. `parent` is the elimination tree over pivots, or in `boundaries`
over fronts.
"""

import numpy as np

from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import borrowing_kernel, kernel

# What else a front costs, in floating-point operations of the same duration.
COST_PER_BLOCK_ENTRY = 50.0
COST_PER_FRONT = 1500.0


@kernel
def elimination_tree(
    indptr: Integers, indices: Vertices, order: Vertices, position: Vertices, free: int
) -> Vertices:
    """Each pivot's first later neighbour once fill is counted, or `free` for a root (Liu, 1986)."""
    parent, shortcut = np.empty(free, np.int32), np.empty(free, np.int32)
    for k in range(free):
        parent[k], shortcut[k] = free, k
        for v in indices[indptr[order[k]] : indptr[order[k] + 1]]:
            j = min(position[v], k)
            while shortcut[j] != k:
                above = shortcut[j]
                shortcut[j] = k
                if above == j:
                    parent[j] = k
                j = above
    return parent


@kernel
def postordered(parent: Vertices, order: Vertices) -> tuple[Vertices, Vertices, Vertices]:
    """The same elimination with each subtree in one run: its tree, order and first descendants.

    The largest child goes first, so that its siblings' blocks do not wait in memory for it.
    """
    free = len(parent)
    size = np.ones(free + 1, np.int32)
    largest = np.empty(free + 1, np.int32)
    largest[:] = -1
    for k in range(free):
        size[parent[k]] += size[k]
        if largest[parent[k]] < 0 or size[k] > size[largest[parent[k]]]:
            largest[parent[k]] = k
    place, cursor = np.empty(free + 1, np.int32), np.empty(free + 1, np.int32)
    place[free] = cursor[free] = free
    above, reordered, first = np.empty_like(parent), order.copy(), np.empty_like(parent)
    for k in range(free - 1, -1, -1):
        if k == largest[parent[k]]:
            place[k] = cursor[k] = place[parent[k]] - size[parent[k]] + size[k]
        else:
            place[k] = cursor[k] = cursor[parent[k]] - 1
            cursor[parent[k]] -= size[k]
        above[place[k]], reordered[place[k]] = place[parent[k]], order[k]
        first[place[k]] = place[k] - size[k] + 1
    return above, reordered, first


@kernel
def boundary_sizes(
    indptr: Integers,
    indices: Vertices,
    order: Vertices,
    position: Vertices,
    parent: Vertices,
    first: Vertices,
) -> Vertices:
    """Each pivot's number of later neighbours, fill included (Gilbert, Ng and Peyton, 1994)."""
    free = len(parent)
    count = np.zeros(free + 1, np.int32)
    finished = np.arange(free + 1).astype(np.int32)
    latest = np.empty(len(order), np.int32)  # the last pivot that had each vertex as a neighbour
    latest[:] = -1
    for k in range(free):
        count[k] -= latest[k] >= 0
        for v in indices[indptr[order[k]] : indptr[order[k] + 1]]:
            later = position[v]
            j = latest[later]
            latest[later] = k
            if (j < first[k]) & (later > k):
                count[k] += 1
                if j >= 0:
                    while finished[j] != j:
                        finished[j] = finished[finished[j]]
                        j = finished[j]
                    count[j] -= 1
        finished[k] = parent[k]
        count[parent[k]] += count[k]
    return count[:free]


@borrowing_kernel
def _operations(pivots: float, boundary: float) -> float:
    return pivots * (boundary * (boundary + pivots) + pivots * pivots / 3)


@kernel
def amalgamate(parent: Vertices, boundary: Vertices) -> tuple[Vertices, Vertices, Floats]:
    """Group pivots into fronts, accepting zeros while they cost less than another front would.

    Gives each pivot's front, each front's last pivot, and each front's cost.
    """
    free = len(parent)
    pivots, waste = np.ones(free), np.zeros(free)
    front = np.empty(free, np.int32)
    last, cost = np.empty(free, np.int32), np.empty(free)
    count = 0
    for k in range(free):
        above, width = parent[k], float(boundary[k])
        own, overhead = (
            _operations(pivots[k], width),
            COST_PER_BLOCK_ENTRY * width**2 + COST_PER_FRONT,
        )
        if above < free:
            outer = float(boundary[above])
            gap = pivots[above] + outer - width
            extra = pivots[k] * gap * (2 * width + pivots[k] + gap)
            if gap == 0 or waste[k] + extra <= overhead:
                pivots[above] += pivots[k]
                waste[above] = max(waste[above], waste[k] + extra)
                front[k] = -1
                continue
        front[k], last[count], cost[count] = count, k, own + overhead
        count += 1
    for k in range(free - 1, -1, -1):
        if front[k] < 0:
            front[k] = front[parent[k]]
    return front, last[:count], cost[:count]


@kernel
def grouped(front: Vertices, count: int, order: Vertices) -> tuple[Vertices, Vertices]:
    """The order with each front's pivots together, and where each front begins."""
    first = np.zeros(count + 2, np.int32)
    for f in front:
        first[f + 2] += 1
    for f in range(count):
        first[f + 2] += first[f + 1]
    reordered = order.copy()
    for k in range(len(front)):
        reordered[first[front[k] + 1]] = order[k]
        first[front[k] + 1] += 1
    return reordered, first[: count + 1]


@kernel
def boundaries(
    indptr: Integers,
    indices: Vertices,
    order: Vertices,
    position: Vertices,
    first: Vertices,
    parent: Vertices,
    boundary_start: Integers,
) -> tuple[Vertices, Vertices]:
    """Each front's boundary in rising order, and each such vertex's column in the parent front."""
    count = len(parent)
    front = np.empty(len(order), np.int32)
    front[first[count] :] = count
    for f in range(count):
        front[first[f] : first[f + 1]] = f
    members, columns = (
        np.empty(boundary_start[count], np.int32),
        np.empty(boundary_start[count], np.int32),
    )
    filled, latest = np.zeros(count + 1, np.int32), np.zeros(count + 1, np.int32)
    for k in range(1, len(order)):
        home = front[k]
        latest[home] = k
        for v in indices[indptr[order[k]] : indptr[order[k] + 1]]:
            f = min(front[position[v]], home)
            while latest[f] != k:
                latest[f] = k
                above, entry = parent[f], boundary_start[f] + filled[f]
                members[entry] = k
                filled[f] += 1
                if above == home:
                    columns[entry] = k - first[home]
                else:
                    taken = filled[above] - (latest[above] == k)
                    columns[entry] = first[above + 1] - first[above] + taken
                f = above
    return members, columns
