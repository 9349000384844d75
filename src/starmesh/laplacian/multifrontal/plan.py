"""A plan of elimination: the fronts, which thread takes each, and where its numbers live."""

from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.ordering import symbolic
from starmesh.laplacian.ordering.choice import Ordering, positions
from starmesh.support.arrays import Floats, Integers, Mask, Vertices
from starmesh.support.jit import kernel
from starmesh.support.threads import thread_count

SMALLEST_SHARED_COST = 2e7  # operations; below it, handing work to threads costs more than it saves
SUBTREE_FRACTION = 1 / 12  # of all operations: smaller subtrees balance better but grow the trunk
WIDEST_IN_SUBTREE = 1000  # boundary vertices; subtrees' blocks wait in memory for the trunk


class Fronts(NamedTuple):
    """What the kernels need to know about each front."""

    order: Vertices  # the vertices to eliminate, then the terminals
    position: Vertices  # (n,) each vertex's place in the order
    first: Vertices  # (fronts + 1,) front f's pivots are at positions first[f] to first[f + 1] - 1
    boundary_start: Integers  # (fronts + 1,) where each front's boundary starts in `members`
    members: Vertices  # the boundaries end to end, each as rising positions
    columns: Vertices  # each member's column in the parent front
    child: Vertices  # one child of each front, then one root; -1 for none
    sibling: Vertices  # the next child of the same parent
    block_start: Integers  # where the square of weights among the boundary lies in the arena


class Plan(NamedTuple):
    """All that an elimination needs besides the weights, so it serves any weights on the edges."""

    fronts: Fronts
    subtrees: list[Vertices]  # the fronts that each thread eliminates by itself
    trunk: Vertices  # the fronts above those
    costs: Floats  # (fronts,) in operations
    arena_size: int  # in floats

    @property
    def panel_sizes(self) -> Integers:
        """A front's panel has a row per pivot, and a column per pivot and boundary vertex."""
        pivots = np.diff(self.fronts.first).astype(np.int64)
        return pivots * (pivots + np.diff(self.fronts.boundary_start))

    @property
    def bytes(self) -> int:
        """The memory for one elimination that does not keep its rows."""
        return 8 * (self.arena_size + int(self.panel_sizes.max(initial=0)))

    def shape(self, f: int) -> tuple[int, int]:
        """The rows and columns of one front's panel."""
        pivots = int(self.fronts.first[f + 1] - self.fronts.first[f])
        return pivots, pivots + int(
            self.fronts.boundary_start[f + 1] - self.fronts.boundary_start[f]
        )

    def is_shared(self, fronts: Vertices) -> Mask:
        """Whether all threads work on each of these fronts of the trunk together."""
        return self.costs[fronts] >= SMALLEST_SHARED_COST


def make_plan(graph: Graph, ordering: Ordering) -> Plan:
    """Lay an ordering out in memory and over the threads.

    Args:
        graph: The graph. Only its pattern is read.
        ordering: From `best_ordering` for that graph.
    """
    order, first, parent = ordering.order, ordering.first, ordering.parent
    position = positions(order, graph.n)
    boundary_start = np.concatenate([[0], np.cumsum(ordering.boundary)])
    members, columns = symbolic.boundaries(
        graph.indptr, graph.indices, order, position, first, parent, boundary_start
    )
    threads = thread_count() if ordering.cost >= SMALLEST_SHARED_COST else 1
    largest = max(SUBTREE_FRACTION * ordering.cost, SMALLEST_SHARED_COST)
    costs = np.where(ordering.boundary > WIDEST_IN_SUBTREE, np.inf, ordering.costs)
    root, load = _subtrees(parent, costs, largest)
    owner = _assign_threads(root, load, np.argsort(-load, kind="stable"), threads)
    child, sibling, block_start, arena_size = _lay_out(parent, ordering.boundary, owner, threads)
    fronts = Fronts(
        order, position, first, boundary_start, members, columns, child, sibling, block_start
    )
    *subtrees, trunk = (np.flatnonzero(owner == t).astype(np.int32) for t in range(threads + 1))
    return Plan(fronts, subtrees, trunk, ordering.costs, arena_size)


@kernel
def _subtrees(parent: Vertices, costs: Floats, largest: float) -> tuple[Vertices, Floats]:
    """Each front's maximal subtree of cost up to `largest`, or -1, and those subtrees' costs."""
    count = len(parent)
    total = np.zeros(count + 1)
    for f in range(count):
        total[f] += costs[f]
        total[parent[f]] += total[f]
    subtree, load = np.empty(count + 1, np.int32), np.empty(count)
    subtree[count], found = -1, 0
    for f in range(count - 1, -1, -1):
        subtree[f] = subtree[parent[f]]
        if subtree[f] < 0 and total[f] <= largest:
            subtree[f], load[found] = found, total[f]
            found += 1
    return subtree[:count], load[:found]


@kernel
def _assign_threads(
    subtree: Vertices, load: Floats, heaviest_first: Integers, threads: int
) -> Vertices:
    """Give each subtree to the least loaded thread. The trunk's owner is numbered `threads`."""
    busy, taker = np.zeros(threads), np.empty(len(load) + 1, np.int32)
    taker[-1] = threads
    for s in heaviest_first:
        idlest = 0
        for thread in range(threads):
            if busy[thread] < busy[idlest]:
                idlest = thread
        taker[s] = idlest
        busy[idlest] += load[s]
    owner = np.empty_like(subtree)
    for f in range(len(subtree)):
        owner[f] = taker[subtree[f]]
    return owner


@kernel
def _lay_out(
    parent: Vertices, boundary: Integers, owner: Vertices, threads: int
) -> tuple[Vertices, Vertices, Integers, int]:
    """Each owner has two stacks, for even and odd depths, so a block never moves once written.

    They grow towards each other from the two ends of the owner's part of the arena.
    """
    count = len(parent)
    child, sibling = np.empty(count + 1, np.int32), np.empty(count, np.int32)
    child[:] = -1
    stack = np.zeros(count + 1, np.int32)
    for f in range(count - 1, -1, -1):
        sibling[f], child[parent[f]] = child[parent[f]], f
        stack[f] = 2 * owner[f] + 1 - stack[parent[f]] % 2
    height, peak = np.zeros(2 * threads + 2, np.int64), np.zeros(threads + 2, np.int64)
    block_start = np.empty(count, np.int64)
    for f in range(count):
        block_start[f] = height[stack[f]]
        height[stack[f]] += boundary[f] ** 2
        peak[owner[f] + 1] = max(peak[owner[f] + 1], height[stack[f]] + height[stack[f] ^ 1])
        below = child[f]
        while below >= 0:
            if owner[below] == owner[f]:
                height[stack[below]] -= boundary[below] ** 2
            below = sibling[below]
    for thread in range(threads + 1):
        peak[thread + 1] += peak[thread]
    for f in range(count):
        if stack[f] % 2:
            block_start[f] = peak[owner[f] + 1] - block_start[f] - boundary[f] ** 2
        else:
            block_start[f] += peak[owner[f]]
    return child, sibling, block_start, peak[-1]
