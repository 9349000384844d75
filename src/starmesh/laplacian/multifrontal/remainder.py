"""The graph that an elimination leaves: the roots' blocks, plus the edges between terminals."""

from functools import partial

import numpy as np

from starmesh.graphs.csr import Rows
from starmesh.graphs.graph import Graph
from starmesh.laplacian.multifrontal.elimination import Elimination, in_pieces
from starmesh.laplacian.multifrontal.plan import Fronts
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.errors import InputError
from starmesh.support.jit import borrowing_kernel, kernel

STRIP = 16  # rows that are mirrored together, so that reading a column uses whole cache lines
COST_PER_ENTRY = 100  # operations of elimination; decides only when threads share the work


class Remainder:
    """Knows how large the result can be before any arithmetic is done."""

    def __init__(self, graph: Graph, fronts: Fronts) -> None:
        self._graph, self._fronts = graph, fronts
        self._latest, self._links, self._starts = _appearances(fronts, *graph.rows[:2])
        self.most_entries = int(self._starts[-1])

    def collect(self, done: Elimination) -> Graph:
        """The Schur complement that an elimination left; its vertex i is the i-th terminal."""
        count = len(self._latest)
        output = self._starts, np.empty(self.most_entries, np.int32), np.empty(self.most_entries)
        lengths = np.empty(count, np.int64)
        sources = self._fronts, self._latest, self._links, self._graph.rows, done.arena
        gather = partial(_gather, *sources, 1 / done.scale, output, lengths)
        in_pieces(gather, count, COST_PER_ENTRY * self.most_entries)
        if lengths.min(initial=0) < 0:
            raise InputError("a weight of the result overflows; scale the weights down")
        indptr = _close_gaps(output, lengths)
        return Graph(indptr, output[1][: indptr[-1]], output[2][: indptr[-1]])


@kernel
def _appearances(
    fronts: Fronts, indptr: Integers, indices: Vertices
) -> tuple[Integers, Integers, Integers]:
    """Chain each terminal's places in the roots' boundaries, and reserve space for its row.

    Returns:
        Each terminal's last link or 0; the links as rows (previous link, front, place in its
        boundary); and (terminals + 1,) where each row of the result may start.
    """
    free = fronts.first[-1]
    count = len(fronts.order) - free
    total, f = 0, fronts.child[-1]
    while f >= 0:
        total += fronts.boundary_start[f + 1] - fronts.boundary_start[f]
        f = fronts.sibling[f]
    latest, starts = np.zeros(count, np.int64), np.zeros(count + 1, np.int64)
    links = np.empty((total + 1, 3), np.int64)
    link, f = 0, fronts.child[-1]
    while f >= 0:
        members = fronts.members[fronts.boundary_start[f] : fronts.boundary_start[f + 1]]
        for i in range(len(members)):
            link, t = link + 1, members[i] - free
            links[link, 0], links[link, 1], links[link, 2] = latest[t], f, i
            latest[t] = link
            starts[t + 1] += len(members) - 1
        f = fronts.sibling[f]
    for t in range(count):
        v = fronts.order[free + t]
        if starts[t + 1] < count - 1:
            for u in indices[indptr[v] : indptr[v + 1]]:
                starts[t + 1] += fronts.position[u] >= free
        starts[t + 1] = starts[t] + min(starts[t + 1], count - 1)
    return latest, links, starts


@kernel
def _gather(
    fronts: Fronts,
    latest: Integers,
    links: Integers,
    rows: Rows,
    arena: Floats,
    unscale: float,
    output: Rows,
    lengths: Integers,
    low: int,
    high: int,
) -> None:
    """Sum the rows of terminals low..high into their rows. An overflow gives a length of -1.

    `latest` and `links` come from `_appearances`. `output` holds rows with gaps, and `lengths`
    (terminals,) receives how much of each is used.
    """
    indptr, indices, weights = rows
    free, count = fronts.first[-1], len(latest)
    sums, found = np.zeros(count), np.empty(count + 1, np.int32)
    for t in range(low, high):
        crowded = 16 * (output[0][t + 1] - output[0][t]) > count  # then a scan beats a sort
        distinct, link = 0, latest[t]
        while link > 0:
            f, i = links[link, 1], links[link, 2]
            members = fronts.members[fronts.boundary_start[f] : fronts.boundary_start[f + 1]]
            size, block = len(members), arena[fronts.block_start[f] :]
            if i % STRIP == 0 or members[i - 1] < free + low:
                stop = min(size, i - i % STRIP + STRIP)
                while members[stop - 1] >= free + high:
                    stop -= 1
                _mirror(block, size, i, stop)
            row = block[i * size : (i + 1) * size]
            if not crowded:
                for j in range(size):
                    found[distinct] = members[j] - free
                    distinct += (sums[members[j] - free] == 0) & (row[j] * unscale > 0)
            for j in range(size):
                sums[np.uint32(members[j] - free)] += row[j] * unscale
            link = links[link, 0]
        v = fronts.order[free + t]
        for e in range(indptr[v], indptr[v + 1]):
            other = fronts.position[indices[e]] - free
            if other >= 0:
                found[distinct] = other
                distinct += not crowded and sums[other] == 0
                sums[other] += weights[e]
        _shell_sort(found[:distinct])
        neighbours, values = output[1][output[0][t] :], output[2][output[0][t] :]
        end, finite = 0, True
        for k in range(count if crowded else distinct):
            place = np.uint32(k if crowded else found[k])
            if sums[place] > 0:
                neighbours[np.uint64(end)], values[np.uint64(end)] = place, sums[place]
                finite &= sums[place] < np.inf
                sums[place] = 0.0
                end += 1
        lengths[t] = end if finite else -1


@borrowing_kernel
def _mirror(block: Floats, size: int, top: int, bottom: int) -> None:
    """Complete rows top..bottom of a symmetric block with an empty diagonal."""
    for j in range(bottom):
        for i in range(max(top, j), bottom):
            block[np.uint64(i * size + j)] = block[np.uint64(j * size + i)] if i > j else 0.0


@kernel
def _close_gaps(output: Rows, lengths: Integers) -> Integers:
    starts, neighbours, values = output
    indptr = np.zeros(len(starts), np.int64)
    for t in range(len(lengths)):
        indptr[t + 1] = indptr[t] + lengths[t]
        for k in range(lengths[t] if indptr[t] < starts[t] else 0):
            target, source = np.uint64(indptr[t] + k), np.uint64(starts[t] + k)
            neighbours[target], values[target] = neighbours[source], values[source]
    return indptr


@borrowing_kernel
def _shell_sort(values: Vertices) -> None:
    """Quick on the nearly sorted lists here, and compiled in a fraction of `np.sort`'s time."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 3 // 8)
        for i in range(gap, len(values)):
            value, j = values[i], i
            while j >= gap and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value
