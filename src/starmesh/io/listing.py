"""Edges as a user lists them, and the rules that make one simple graph of such a list."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from starmesh.graphs.graph import Edges, Graph
from starmesh.graphs.labelled import LabelledGraph, Labels, Unit
from starmesh.io.options import Meaning, ReadOptions
from starmesh.support.arrays import Floats, Integers, Mask
from starmesh.support.errors import InputError
from starmesh.support.threads import parallel_map
from starmesh.support.wording import counted


@dataclass(frozen=True)
class Listing:
    """Rows with loops, repeats and unchecked weights. `locate(i)` says where row i came from.

    `meaning` is what the source itself says that a weight is, if it says.
    """

    origin: str
    labels: Labels
    edges: Edges
    locate: Callable[[int], str]
    meaning: Meaning | None = None
    directed: bool = False
    ground: int | None = None
    notes: tuple[str, ...] = ()
    sites: Integers | None = None


def simplify(listing: Listing, options: ReadOptions, unit: Unit | None) -> LabelledGraph:
    """The graph that a listing means, with weights in `unit`, or in the nearer of the two."""
    unit = unit or ("length" if (options.weights or listing.meaning) == "length" else "conductance")
    meaning = meaning_of(listing, options, unit)
    n, notes = len(listing.labels), list(listing.notes)
    edges = _checked(listing, meaning)
    loops = int(np.count_nonzero(edges.sources == edges.targets))
    zeros = int(np.count_nonzero((edges.weights == 0) & (edges.sources != edges.targets)))
    additive = meaning in ("conductance", "resistance")
    graph = Graph.from_edges(n, edges, "sum" if additive else "min")
    repeats = len(edges) - loops - zeros - graph.m
    # A few repeats in an undirected list can only be parallel edges, so skip the closer look.
    telling = listing.directed or options.repeats == "mean" or repeats > graph.m / 2
    if repeats and additive and telling and options.repeats != "parallel":
        ways = _Directions(n, edges)
        if options.repeats == "mean" or ways.symmetric():
            graph = ways.mean(graph)
            notes.append("edges listed in both directions count once")
            repeats -= ways.two_way(graph)
        elif _mostly_two_way(ways.two_way(graph), graph.m, listing.directed):
            raise InputError(ways.describe_mismatch(listing))
    if repeats:
        verb = "added in parallel" if additive else "merged"
        notes.append(f"{counted(repeats, 'repeat')} {verb}")
    if loops:
        notes.append(f"{counted(loops, 'loop')} dropped")
    if zeros:
        notes.append(f"{counted(zeros, 'edge')} of weight 0 dropped")
    notes.insert(0, "unweighted" if meaning == "none" else f"weights read as {meaning}s")
    held: Unit = unit if meaning == "none" else "conductance" if additive else "length"
    return in_unit(LabelledGraph(graph, listing.labels, listing.ground, held, tuple(notes)), unit)


def meaning_of(listing: Listing, options: ReadOptions, unit: Unit) -> Meaning:
    """The user's word counts first, then the source's, then what the algorithm works in."""
    return "none" if listing.meaning == "none" else options.weights or listing.meaning or unit


def in_unit(labelled: LabelledGraph, unit: Unit) -> LabelledGraph:
    """A length is the reciprocal of a conductance. Shunts are no routes, so lengths lose them."""
    graph, ground = labelled.graph, labelled.ground
    if unit == "length" and ground is not None:
        kept = np.arange(ground, dtype=np.int32)
        labelled = replace(
            labelled, graph=graph.induced(kept), labels=labelled.labels.subset(kept), ground=None
        )
    if labelled.unit == unit:
        return labelled
    graph = replace(labelled.graph, weights=_reciprocal(labelled.graph.weights))
    if np.isinf(graph.weights).any():
        raise InputError(f"a {labelled.unit} is too close to 0 to be turned into a {unit}")
    return replace(labelled, graph=graph, unit=unit)


def split_by_rows(listing: Listing, graph: Graph, meaning: Meaning) -> list[Graph]:
    """Give each edge of the simplified graph to the sites that list it.

    Parallel conductances are shared as listed. Otherwise the edge goes with its shortest row.
    """
    assert listing.sites is not None
    rows, whole = _checked(listing, meaning), graph.edges()
    real = (rows.sources != rows.targets) & (rows.weights > 0)
    rows, site = rows[real], listing.sites[real]
    edge = np.searchsorted(_keys(graph.n, whole), _keys(graph.n, rows))
    if meaning in ("conductance", "resistance"):
        share = rows.weights / np.bincount(edge, rows.weights)[edge]
    else:
        order = np.lexsort((site, rows.weights, edge))
        share = np.zeros(len(rows))
        share[order[np.diff(edge[order], prepend=-1) > 0]] = 1
    rows = rows.with_weights(whole.weights[edge] * share)
    return [
        Graph.from_edges(graph.n, rows[site == index]) for index in range(listing.sites.max() + 1)
    ]


def _checked(listing: Listing, meaning: Meaning) -> Edges:
    """The rows with resistances turned into conductances. A bad weight is refused by its row."""
    edges = listing.edges
    if meaning == "none":
        return edges.with_weights(np.ones(len(edges)))

    def refuse(faulty: Mask, reason: str) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            raise InputError(f"{listing.locate(row)}: {meaning} {edges.weights[row]:g} {reason}")

    refuse(~np.isfinite(edges.weights), "is not a finite number")
    refuse(edges.weights < 0, "is negative")
    if meaning == "conductance":
        return edges
    inverse = _reciprocal(edges.weights)
    refuse(
        np.isinf(inverse) & (edges.sources != edges.targets),
        "would make its two ends one vertex; merge them, or give a small positive value",
    )
    return edges.with_weights(np.nan_to_num(inverse)) if meaning == "resistance" else edges


def _reciprocal(weights: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / weights


def _keys(n: int, edges: Edges) -> Integers:
    low, high = np.minimum(edges.sources, edges.targets), np.maximum(edges.sources, edges.targets)
    return low.astype(np.int64) * n + high


def _mostly_two_way(two_way: int, pairs: int, directed: bool) -> bool:
    """Whether reversed repeats look like the two directions of one edge, not like circuits."""
    return two_way > 0 if directed else two_way > max(1, pairs / 2)


class _Directions:
    """The rows that run from a lower vertex to a higher one, and those that run back."""

    def __init__(self, n: int, edges: Edges) -> None:
        self.edges = edges
        ways = edges.sources < edges.targets, edges.sources > edges.targets
        self.up, self.down = parallel_map(lambda way: Graph.from_edges(n, edges[way]), ways)

    def two_way(self, both: Graph) -> int:
        return self.up.m + self.down.m - both.m

    def symmetric(self) -> bool:
        return (
            np.array_equal(self.up.indptr, self.down.indptr)
            and np.array_equal(self.up.indices, self.down.indices)
            and np.allclose(self.up.weights, self.down.weights, rtol=1e-12, atol=0)
        )

    def mean(self, both: Graph) -> Graph:
        if self.two_way(both) == both.m:
            return replace(both, weights=both.weights / 2)
        ways = self.up.adjacency().sign() + self.down.adjacency().sign()
        return replace(both, weights=both.weights / ways.data)

    def describe_mismatch(self, listing: Listing) -> str:
        gap = abs(self.up.adjacency() - self.down.adjacency())
        row = int(gap[self.edges.sources, self.edges.targets].argmax())
        ends = listing.labels.take(np.array([self.edges.sources[row], self.edges.targets[row]]))
        return (
            f"{listing.locate(row)}: edges are listed in both directions, but {ends[0]}-{ends[1]} "
            "has no reverse of equal weight; say --repeats mean if the two directions are one "
            "edge, or --repeats parallel if every row is an edge of its own"
        )
