"""Adjacency lists of a graph and of a subgraph that changes, one edge at a time."""

from typing import NamedTuple

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.support.arrays import Floats, Integers, Mask, Vertices
from starmesh.support.jit import inlined_kernel


class Arcs(NamedTuple):
    """Rows of slots, in which the subgraph's arcs come first. Arcs 2e and 2e + 1 are edge e."""

    first: Integers  # (n + 1,) vertex v's row is the slots first[v] to first[v + 1] - 1
    last: Integers  # (n,) and its arcs in the subgraph end before last[v]
    heads: Vertices  # (2m,) by slot
    lengths: Floats  # (2m,) by slot
    arc_in: Integers  # (2m,) by slot
    slot_of: Integers  # (2m,) by arc
    tails: Vertices  # (2m,) by arc


def arcs_of(n: int, edges: Edges, kept: Mask) -> Arcs:
    """The rows of some edges, of which those marked in the (m,) `kept` form the subgraph."""
    tails = np.column_stack([edges.sources, edges.targets]).ravel()
    is_kept = np.repeat(kept, 2)
    arc_in = np.argsort(2 * tails.astype(np.int64) + ~is_kept, kind="stable")
    slot_of = np.empty_like(arc_in)
    slot_of[arc_in] = np.arange(len(arc_in))
    first = np.concatenate([[0], np.cumsum(np.bincount(tails, minlength=n))])
    last = first[:-1] + np.bincount(tails[is_kept], minlength=n)
    return Arcs(first, last, tails[arc_in ^ 1], edges.weights[arc_in >> 1], arc_in, slot_of, tails)


def kept_edges(arcs: Arcs) -> Mask:
    """For each edge, whether the subgraph has it now."""
    return arcs.slot_of[::2] < arcs.last[arcs.tails[::2]]


@inlined_kernel
def link(arcs: Arcs, edge: int) -> None:
    """Add an edge to the subgraph, unless it is there."""
    for arc in range(2 * edge, 2 * edge + 2):
        if arcs.slot_of[arc] >= arcs.last[arcs.tails[arc]]:
            _move(arcs, arc, arcs.last[arcs.tails[arc]])
            arcs.last[arcs.tails[arc]] += 1


@inlined_kernel
def unlink(arcs: Arcs, edge: int) -> None:
    """Delete an edge of the subgraph. Its arcs go to `last`, so raising that restores them."""
    for arc in range(2 * edge, 2 * edge + 2):
        arcs.last[arcs.tails[arc]] -= 1
        _move(arcs, arc, arcs.last[arcs.tails[arc]])


@inlined_kernel
def _move(arcs: Arcs, arc: int, slot: int) -> None:
    """Swap an arc with the one in another slot of its row."""
    _, _, heads, lengths, arc_in, slot_of, _ = arcs
    here, other = slot_of[arc], arc_in[slot]
    arc_in[here], arc_in[slot], slot_of[other], slot_of[arc] = other, arc, here, slot
    heads[here], heads[slot] = heads[slot], heads[here]
    lengths[here], lengths[slot] = lengths[slot], lengths[here]
