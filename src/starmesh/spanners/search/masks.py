"""Kernels for 64 searches at once. Bit r of masks[v] is the cell of root r at vertex v."""

import numpy as np
from numpy.typing import NDArray

from starmesh.support.arrays import Integers, Mask, Vertices
from starmesh.support.jit import kernel

Masks = NDArray[np.uint64]

WIDTH = 64
ONE = np.uint64(1)


def root_masks(n: int, roots: Vertices) -> Masks:
    """Each of the distinct roots' own cell."""
    masks = np.zeros(n, np.uint64)
    masks[roots] = ONE << np.arange(len(roots), dtype=np.uint64)
    return masks


def every_cell(n: int, root_count: int) -> Masks:
    return np.full(n, 2**root_count - 1, np.uint64)


def occupied(masks: Masks) -> Vertices:
    return np.flatnonzero(masks).astype(np.int32)


@kernel
def spread(
    indptr: Integers,
    indices: Vertices,
    members: Vertices,
    frontier: Masks,
    unseen: Masks,
    reached: Masks,
) -> Vertices:
    """Mark in `reached` the unseen cells next to the frontier, and return their vertices.

    The CSR pattern is the graph's. `members` lists the frontier's vertices, and the masks are (n,).
    """
    capacity = count = 0
    for u in members:
        capacity += indptr[u + 1] - indptr[u]
    found = np.empty(min(capacity, len(unseen)), np.int32)
    for u in members:
        for v in indices[indptr[u] : indptr[u + 1]]:
            cells = frontier[u] & unseen[v]
            if cells:
                if not reached[v]:
                    found[count] = v
                    count += 1
                reached[v] |= cells
    return found[:count]


@kernel
def cover(
    indptr: Integers,
    indices: Vertices,
    members: Vertices,
    frontier: Masks,
    wanted: Masks,
    used: Masks,
    popularity: Integers,
) -> tuple[Vertices, Vertices]:
    """Few edges from the frontier that reach the members' wanted cells, as parents and children.

    Each member greedily takes the parent that brings most cells, and of those the most popular,
    so edges gather at hubs. Cells that are reached leave `wanted`, and their parents' enter `used`.
    """
    capacity = count = 0
    for v in members:
        capacity += min(_count_bits(wanted[v]), indptr[v + 1] - indptr[v])
    parents, children = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    for v in members:
        while wanted[v]:
            best, best_score = -1, 0
            for u in indices[indptr[v] : indptr[v + 1]]:
                cells = frontier[u] & wanted[v]
                if cells:
                    score = (_count_bits(cells) << 32) + popularity[u]
                    if score > best_score:
                        best, best_score = u, score
            if best < 0:
                break
            used[best] |= wanted[v] & frontier[best]
            wanted[v] &= ~frontier[best]
            popularity[best] += 1
            parents[count], children[count] = best, v
            count += 1
    return parents[:count], children[:count]


@kernel
def select_cells(masks: Masks, among: Masks) -> Mask:
    """One flag for each cell of `among`: whether `masks` has it."""
    total = count = 0
    for word in among:
        total += _count_bits(word)
    flags = np.empty(total, np.bool_)
    for v in range(len(among)):
        rest = among[v]
        while rest:
            flags[count] = (masks[v] & rest & ~(rest - ONE)) != 0
            rest &= rest - ONE
            count += 1
    return flags


@kernel
def place_cells(flags: Mask, among: Masks) -> Masks:
    """The inverse of `select_cells`."""
    masks = np.zeros(len(among), np.uint64)
    count = 0
    for v in range(len(among)):
        rest = among[v]
        while rest:
            if flags[count]:
                masks[v] |= rest & ~(rest - ONE)
            rest &= rest - ONE
            count += 1
    return masks


@kernel
def _count_bits(word: np.uint64) -> int:
    """LLVM turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - ONE
        count += 1
    return count
