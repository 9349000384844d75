"""Edges as a user lists them, and the rules that make one simple graph of such a list.

Every file, matrix and NetworkX graph passes through `simplify`, which settles what weights mean.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from starmesh.graphs.csr import are_plain
from starmesh.graphs.graph import Edges, Graph, Parallel
from starmesh.graphs.labelled import ADDED, LabelledGraph, Oddity
from starmesh.graphs.labels import Labels
from starmesh.graphs.meaning import Quantity, Unit
from starmesh.io.directions import Directions
from starmesh.io.options import Meaning, ReadOptions, reading_option
from starmesh.support.arrays import Mask, Vertices
from starmesh.support.errors import InputError
from starmesh.support.wording import counted, option


@dataclass(frozen=True)
class Listing:
    """Rows with loops, repeats and unchecked weights.

    Attributes:
        origin: The input, for messages.
        labels: The vertices' names.
        edges: The rows.
        locate: Says where a row came from.
        meaning: What the input itself says that a weight is, if it says.
        directed: Whether each row is an arc.
        ground: The vertex that the input marks as the ground.
        notes: How the reader understood the input.
        sites: The sites' names and the site of each row, if the user named a site column.
        length_refusal: Why the weights cannot be lengths, unless the user says that they are.
        in_file: False for a graph in memory, whose user has no options for reading.
    """

    origin: str
    labels: Labels
    edges: Edges
    locate: Callable[[int], str]
    meaning: Meaning | None = None
    directed: bool = False
    ground: int | None = None
    notes: tuple[str, ...] = ()
    sites: tuple[list[str], Vertices] | None = None
    length_refusal: str | None = None
    in_file: bool = True

    def marked(self, meaning: object, ground: int | None) -> "Listing":
        """With the meaning and the ground that starmesh stored beside the edges."""
        if meaning == ADDED:
            refusal = (
                f"{self.origin} was made by reading its rows as conductances; for a spanner, "
                f"say {reading_option('weights', 'length')} where it is first read"
            )
            return replace(self, ground=ground, length_refusal=refusal)
        if meaning not in (None, "conductance", "resistance", "length"):
            raise InputError(f"{self.origin}: its weights cannot be {meaning!r}")
        if ground is not None and not 0 <= ground < len(self.labels):
            raise InputError(f"{self.origin}: its ground is not one of its vertices")
        ground = self.ground if ground is None else ground
        return replace(self, meaning=meaning or self.meaning, ground=ground)

    def name_row(self, row: int) -> str:
        """The ends of a row, as in "a-b"."""
        ends = self.edges.sources[row], self.edges.targets[row]
        return "-".join(str(self.labels.values[end]) for end in ends)


def simplify(listing: Listing, options: ReadOptions, unit: Unit | None) -> LabelledGraph:
    """The graph that a listing means, with weights in `unit`.

    Without a unit the graph keeps its own, and `in_unit` later gives what this would have given.
    """
    meaning = meaning_of(listing, options, unit)
    rows = _checked(listing, meaning, options)
    refusals: dict[Unit, str] = {}
    one_way = None
    notes = [_describe_meaning(listing, meaning), *listing.notes]
    additive = meaning not in ("length", "none")
    parallel: Parallel = "signed" if additive else "min"
    graph = Graph.from_edges(len(listing.labels), rows, parallel)
    loops = rows.sources == rows.targets
    zeros = (rows.weights == 0) & ~loops
    repeats = len(rows) - np.count_nonzero(loops | zeros if additive else loops) - graph.m
    # A few repeats in an undirected list can only be parallel edges, so skip the closer look.
    if listing.directed or options.repeats == "mean" or repeats > graph.m / 2:
        ways = Directions(graph, rows, parallel)
        are_arcs = listing.directed or (ways.are_mostly_two_way() and options.repeats != "parallel")
        symmetric = ways.are_symmetric()
        if are_arcs and not symmetric:
            count, row = ways.unmatched()
            notes.append(f"{counted(count, 'edge')} not alike in both directions, read as two-way")
            if not options.undirected:
                one_way = _describe_one_way(listing, count, row)
            if additive and ways.two_way and options.repeats == "auto":
                raise InputError((unit == "length" and one_way) or _describe_mismatch(listing, row))
        if (
            ways.two_way
            and options.repeats != "parallel"
            and (symmetric or options.repeats == "mean")
        ):
            graph = ways.mean() if additive else graph
            notes.append("edges listed in both directions count once")
            repeats -= ways.two_way
    if repeats:
        notes.append(
            f"{counted(repeats, 'repeat')} {'added in parallel' if additive else 'merged'}"
        )
    if loops.any():
        notes.append(f"{counted(np.count_nonzero(loops), 'loop')} dropped")
    if zeros.any():
        fate = "of weight 0 dropped" if additive else "of length 0"
        notes.append(f"{counted(np.count_nonzero(zeros), 'edge')} {fate}")
    places: dict[Oddity, str] = {}
    if zeros.any() and not additive:
        places["short"] = _describe_row(listing, meaning, zeros)
    if not are_plain(rows.weights):
        oddities: dict[Oddity, Mask] = {
            "negative": rows.weights < 0,
            "short": rows.weights == np.inf,
        }
        for oddity, found in oddities.items():
            if count := int(np.count_nonzero(found & ~loops)):
                places[oddity] = _describe_row(listing, meaning, found & ~loops)
                notes.append(counted(count, "short" if oddity == "short" else "negative weight"))
    if meaning is None and "negative" in places:
        refusals["length"] = f"{places['negative']} is negative, and cannot be a length"
    if listing.length_refusal and options.weights is None:
        refusals["length"] = listing.length_refusal
    held: Quantity | None = None
    if meaning in ("conductance", "resistance", "length"):
        held = "length" if meaning == "length" else "conductance"
    if meaning == "resistance" and unit is None and not listing.in_file and graph.m == len(rows):
        graph, held = Graph.from_edges(graph.n, listing.edges, "simple"), "resistance"  # as given
    has_two_readings = meaning is None and graph.m < len(rows) and "negative" not in places
    labelled = LabelledGraph(
        graph,
        listing.labels,
        listing.ground,
        held,
        tuple(notes),
        rows[~loops] if has_two_readings else None,
        refusals,
        one_way,
        places,
    )
    return labelled.in_unit(unit) if unit else labelled


def meaning_of(listing: Listing, options: ReadOptions, unit: Unit | None) -> Meaning | None:
    """The user's word counts first, then the input's, then what the algorithm works in."""
    if listing.meaning == "none":
        return "none"
    grounded: Meaning | None = None if listing.ground is None else "conductance"
    return options.weights or listing.meaning or grounded or unit


def split_by_rows(
    listing: Listing, whole: LabelledGraph, options: ReadOptions, unit: Unit
) -> list[Edges]:
    """Give each edge of the simplified graph to the sites that list it.

    Parallel conductances are divided as listed. Otherwise the edge goes with its shortest row.
    """
    assert listing.sites is not None
    (names, site), meaning = listing.sites, meaning_of(listing, options, unit)
    rows, edges = _checked(listing, meaning, options), whole.graph.edges()
    additive = meaning not in ("length", "none")
    if len(whole.labels) < len(listing.labels):  # lengths have left out the ground
        rows = rows.renumbered(whole.labels.lookup(listing.labels.values))
    low, high = np.sort([rows.sources, rows.targets], axis=0).astype(np.int64)
    keys, pairs = (
        edges.sources.astype(np.int64) * whole.graph.n + edges.targets,
        low * whole.graph.n + high,
    )
    edge = np.searchsorted(keys, pairs)
    real = (
        (low >= 0) & (np.append(keys, -1)[edge] == pairs) & ((rows.weights != 0) | (not additive))
    )
    edge, weights, site = edge[real], rows.weights[real], site[real].astype(np.int64)
    if additive and whole.meaning == "conductance":
        totals = np.bincount(edge, weights)[edge]
        finite = np.isfinite(totals)
        weights[finite] *= edges.weights[edge[finite]] / totals[finite]
    else:
        order = np.lexsort((site, weights, edge))
        chosen = order[np.diff(edge[order], prepend=-1) > 0]
        site, edge, weights = site[chosen], edge[chosen], edges.weights[edge[chosen]]
    held, position = np.unique(site * len(edges) + edge, return_inverse=True)
    weights = np.bincount(position, weights)
    left = (weights != 0) | (whole.meaning != "conductance")
    owner, edge = np.divmod(held[left], max(1, len(edges)))
    dealt = edges[edge].with_weights(weights[left])
    starts = np.searchsorted(owner, np.arange(len(names) + 1))
    return [dealt[starts[index] : starts[index + 1]] for index in range(len(names))]


def _checked(listing: Listing, meaning: Meaning | None, options: ReadOptions) -> Edges:
    """The rows with resistances turned into conductances. A bad weight is refused by its row."""
    edges = listing.edges
    if meaning == "none":
        return edges.with_weights(np.ones(len(edges)))

    def refuse(faulty: Mask, reason: str) -> None:
        if faulty.any():
            raise InputError(f"{_describe_row(listing, meaning, faulty)} {reason}")

    if not are_plain(edges.weights):
        # Infinity is a short only among stated conductances. As a distance it is the opposite.
        shorts = (edges.weights == np.inf) & ((options.weights or listing.meaning) == "conductance")
        refuse(~np.isfinite(edges.weights) & ~shorts, "is not a finite number")
        refuse((edges.weights < 0) & (meaning == "length"), "is negative")
    if meaning != "resistance":
        return edges
    with np.errstate(divide="ignore", over="ignore"):
        inverse = 1 / (edges.weights + 0.0)
    refuse(np.isinf(inverse) & (edges.weights != 0), "has no reciprocal; give 0 for a short")
    return edges.with_weights(inverse)


def _describe_row(listing: Listing, meaning: Meaning | None, rows: Mask) -> str:
    """The first of some rows, with its weight as it was given."""
    row = int(rows.argmax())
    return f"{listing.locate(row)}: {meaning or 'weight'} {listing.edges.weights[row]:g}"


def _describe_meaning(listing: Listing, meaning: Meaning | None) -> str:
    if meaning is None:
        return "weights read as conductances, or as lengths for a spanner"
    if meaning == "none":
        return "unweighted"
    overruled = listing.meaning not in (None, meaning)
    return f"weights read as {meaning}s" + f", not as the {listing.meaning}s stated" * overruled


def _describe_one_way(listing: Listing, count: int, row: int) -> str:
    return (
        f"{listing.locate(row)}: {listing.name_row(row)} is one-way or differs by direction "
        f"({counted(count, 'such edge')} in all), and a spanner is undirected; say "
        f"{option('undirected', True)} to let every edge be used both ways"
    )


def _describe_mismatch(listing: Listing, row: int) -> str:
    advice = (
        f"say {reading_option('repeats', 'mean')} if the two directions are one edge, "
        f"or {reading_option('repeats', 'parallel')} if every row is an edge of its own"
    )
    advice = advice if listing.in_file else "pass an undirected graph"
    return (
        f"{listing.locate(row)}: edges are listed in both directions, but {listing.name_row(row)} "
        f"has no reverse of equal weight; {advice}"
    )
