"""Approximate minimum degree ordering (Amestoy, Davis and Duff, 1996), aware of terminals.

Eliminated vertices become cliques, held as lists of their members. A vertex's list holds the
cliques that it is in, then its remaining neighbours. Vertices with equal lists move as one group.

`table` has a row per vertex, with the columns named below. The lists lie in `pool`, and v's begins
at start[v]. heads[d] begins the doubly linked list of the vertices of degree d, and `ring` links
the members of each group.
"""

import numpy as np

from starmesh.support.arrays import Integers, Vertices
from starmesh.support.jit import borrowing_kernel, kernel, wide

ABSENT, FREE, KEPT = 0, 1, 2  # roles: a kept vertex adds to degrees but is never eliminated
# Once the least degree is this fraction of the rest, order no longer matters.
NEARLY_COMPLETE = 0.85

# One row of the table per vertex, so that a visit touches one cache line.
LENGTH, CLIQUES, SIZE, DEGREE, MARK, AFTER, BEFORE, ROLE = range(8)


@borrowing_kernel
def _unlink(table: Vertices, heads: Vertices, v: int) -> None:
    after, before = table[v, AFTER], table[v, BEFORE]
    if after >= 0:
        table[after, BEFORE] = before
    if before >= 0:
        table[before, AFTER] = after
    else:
        heads[table[v, DEGREE]] = after


@borrowing_kernel
def _link(table: Vertices, heads: Vertices, v: int) -> None:
    after = heads[table[v, DEGREE]]
    table[v, AFTER], table[v, BEFORE] = after, -1
    if after >= 0:
        table[after, BEFORE] = v
    heads[table[v, DEGREE]] = v


@borrowing_kernel
def _form_clique(
    table: Vertices, start: Integers, pool: Vertices, heads: Vertices, pivot: int, top: int
) -> int:
    """Write the pivot's neighbourhood at `top`, absorbing its cliques. Their sizes go negative."""
    end, cliques = top, table[pivot, CLIQUES]
    for i in range(cliques + 1):
        if i < cliques:
            clique = pool[start[pivot] + i]
            first, last = start[clique], start[clique] + table[clique, LENGTH]
            table[clique, LENGTH] = table[clique, MARK] = 0
        else:
            first, last = start[pivot] + cliques, start[pivot] + table[pivot, LENGTH]
        for v in pool[first:last]:
            if table[v, SIZE] > 0:
                table[v, SIZE] = -table[v, SIZE]
                pool[end] = v
                end += 1
                if table[v, ROLE] == FREE:
                    _unlink(table, heads, v)
    start[pivot], table[pivot, LENGTH] = top, end - top
    return end


@borrowing_kernel
def _prune(
    table: Vertices, start: Integers, pool: Vertices, v: int, pivot: int, stamp: int
) -> tuple[int, int]:
    """Drop what the pivot's clique covers from v's list. Gives the degree left, and a hash."""
    first, outside, digest = start[v], 0, 0
    end = first
    for clique in pool[first : first + table[v, CLIQUES]]:
        if table[clique, MARK] > stamp:
            outside += table[clique, MARK] - stamp
            pool[end] = clique
            end += 1
            digest += clique
        else:
            table[clique, LENGTH] = table[clique, MARK] = 0
    split = end
    for u in pool[first + table[v, CLIQUES] : first + table[v, LENGTH]]:
        size = max(table[u, SIZE], 0)
        pool[end] = u
        end += size > 0
        outside += size
        digest += u * (size > 0)
    pool[end] = pool[split]
    pool[split] = pivot
    table[v, CLIQUES], table[v, LENGTH] = split - first + 1, end - first + 1
    return outside, digest


@borrowing_kernel
def _join(table: Vertices, ring: Vertices, leader: int, v: int) -> None:
    """v's group follows the leader's from now on."""
    ring[leader], ring[v] = ring[v], ring[leader]
    table[v, SIZE] = table[v, LENGTH] = 0


@borrowing_kernel
def _merge_twins(
    table: Vertices, start: Integers, pool: Vertices, ring: Vertices, seen: Vertices, v: int
) -> None:
    """Merge the vertices with equal lists in the hash chain that begins at v."""
    while v >= 0:
        if table[v, SIZE] < 0 and table[v, AFTER] >= 0:
            length = table[v, LENGTH]
            for entry in pool[start[v] : start[v] + length]:
                seen[entry] = v
            u = table[v, AFTER]
            while u >= 0:
                same = table[u, LENGTH] == length and table[u, BEFORE] == table[v, BEFORE]
                for i in range(length if same else 0):
                    same &= seen[pool[start[u] + i]] == v
                if same:
                    table[v, SIZE] += table[u, SIZE]
                    _join(table, ring, v, u)
                u = table[u, AFTER]
        v = table[v, AFTER]


@kernel
def _compacted(
    table: Vertices, start: Integers, pool: Vertices, fixed: int
) -> tuple[Vertices, int]:
    """A pool without dead cliques. Vertices' lists, which lie below `fixed`, stay in place."""
    fresh = np.empty_like(pool)
    for i in range(fixed):
        fresh[i] = pool[i]
    top = fixed
    for v in range(len(start)):
        if start[v] >= fixed:
            for i in range(table[v, LENGTH]):
                fresh[top + i] = pool[start[v] + i]
            start[v] = top
            top += table[v, LENGTH]
    return fresh, top


@kernel
def minimum_degree(
    indptr: Integers, indices: Vertices, role: Vertices, sizes: Integers, widest: int
) -> Vertices:
    """The FREE vertices in elimination order.

    Args:
        indptr: (n + 1,) the graph's CSR pattern.
        indices: (2m,) the same.
        role: (n,) ABSENT, FREE or KEPT.
        sizes: (n,) how many vertices each stands for.
        widest: Once the least degree passes this, the rest come as they are.
    """
    n = len(role)
    fixed = free = left = 0
    start = np.empty(n, np.int64)
    for v in range(n):
        start[v] = fixed
        if role[v] != ABSENT:
            fixed += indptr[v + 1] - indptr[v]
            left += sizes[v]
    table = np.empty((n, 8), np.int32)
    heads = np.empty(left + 1, np.int32)  # of the lists of free vertices by degree
    ring, seen = np.empty(n, np.int32), np.empty(n, np.int32)
    buckets = np.empty(2**14, np.int32)
    heads[:] = buckets[:] = -1
    pool = np.empty(2 * fixed + 2 * n, np.int32)
    for v in range(n):
        length = degree = 0
        if role[v] == FREE:
            for u in indices[indptr[v] : indptr[v + 1]]:
                pool[start[v] + length] = u
                length += role[u] != ABSENT
                degree += sizes[u] * (role[u] != ABSENT)
        table[v, LENGTH], table[v, DEGREE] = length, degree
        table[v, CLIQUES], table[v, MARK], table[v, ROLE] = 0, 1, role[v]
        table[v, SIZE] = sizes[v] * (role[v] != ABSENT)
        ring[v], seen[v] = v, -1
        if role[v] == FREE:
            free += 1
            _link(table, heads, wide(v))

    order = np.empty(free, np.int32)
    top, done, least, stamp, largest = fixed, 0, 0, wide(2), 0
    while done < free:
        while heads[least] < 0:
            least += 1
        pivot = wide(heads[least])
        _unlink(table, heads, pivot)
        left -= table[pivot, SIZE]
        table[pivot, SIZE] = 0
        if least <= min(widest, NEARLY_COMPLETE * left):
            if top + n > len(pool):
                pool, top = _compacted(table, start, pool, fixed)
            if stamp + 2 * len(heads) > 2**31 - 1:
                for v in range(n):
                    table[v, MARK] = min(table[v, MARK], 1)
                stamp = 2
            members = pool[top : _form_clique(table, start, pool, heads, pivot, top)]

            # A clique's mark becomes stamp + its size outside the new clique; 0 means absorbed.
            width = 0
            for v in members:
                width -= table[v, SIZE]
                for clique in pool[start[v] : start[v] + table[v, CLIQUES]]:
                    if table[clique, MARK] >= stamp:
                        table[clique, MARK] += table[v, SIZE]
                    elif table[clique, MARK] > 0:
                        table[clique, MARK] = stamp + table[clique, DEGREE] + table[v, SIZE]
            largest = max(largest, width)

            mask = 63 if len(members) < 32 else len(buckets) - 1
            for v in members:
                outside, digest = _prune(table, start, pool, wide(v), pivot, stamp)
                if table[v, ROLE] == KEPT:
                    continue
                if outside == 0:
                    width += table[v, SIZE]
                    left += table[v, SIZE]
                    _join(table, ring, pivot, wide(v))
                else:
                    table[v, DEGREE] = min(table[v, DEGREE], outside)
                    table[v, AFTER], table[v, BEFORE] = buckets[digest & mask], digest & 2**31 - 1
                    buckets[digest & mask] = v
            for v in members:
                if table[v, ROLE] == FREE and table[v, SIZE] < 0:
                    bucket = table[v, BEFORE] & mask
                    _merge_twins(table, start, pool, ring, seen, wide(buckets[bucket]))
                    buckets[bucket] = -1

            for v in members:
                size = -table[v, SIZE]
                if size > 0:
                    table[v, SIZE] = size
                    pool[top] = v
                    top += 1
                    if table[v, ROLE] == FREE:
                        table[v, DEGREE] = min(table[v, DEGREE] + width, left) - size
                        least = min(least, table[v, DEGREE])
                        _link(table, heads, wide(v))
            table[pivot, LENGTH], table[pivot, DEGREE] = top - start[pivot], width
            stamp += largest + 1
        else:
            widest = -1
        follower = pivot
        while True:
            order[done] = follower
            done += 1
            follower = ring[follower]
            if follower == pivot:
                break
    return order
