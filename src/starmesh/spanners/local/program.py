"""The spanner with the fewest edges, from an integer program. For small instances only.

The program is that of Ahmed and others (Multi-level weighted additive spanners, SEA 2021): a 0-1
variable per edge, and per pair a unit flow of bounded length over the chosen edges. Flows may be
fractional, since one of a flow's paths is at most as long as their mean. One constraint is added:
a root's paths can be those of one tree, so they all use an edge in the same direction. That makes
the relaxation much tighter.
"""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import Bounds, LinearConstraint, milp

from starmesh.graphs.graph import Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.distances import shortest_trees
from starmesh.spanners.local.stretch import ROUNDING, longest_allowed, repair
from starmesh.spanners.percent import Stretch
from starmesh.spanners.subgraphs import merge
from starmesh.support.arrays import Floats, Integers
from starmesh.support.errors import TooLargeError

MOST_CELLS = 10**6  # pairs × (vertices + edges)
MOST_SECONDS = 600


def fewest_edges(graph: Graph, demand: Demand, stretch: Stretch) -> Graph:
    """A spanner with the least possible number of edges.

    Args:
        graph: The whole graph, whose weights are lengths.
        demand: The pairs whose distances are kept.
        stretch: How much each may grow.

    Returns:
        A subgraph that meets the stretch with certainty. It is optimal, unless a path that the
        solver took is too long by less than its tolerance and has to be replaced.

    Raises:
        TooLargeError: The instance passes MOST_CELLS, or is not solved in MOST_SECONDS.
    """
    if (cells := demand.pair_count * (graph.n + graph.m)) > MOST_CELLS:
        raise TooLargeError(
            f"method optimum takes up to {MOST_CELLS:,} pairs × (vertices + edges), not "
            f"{cells:,}; use smallest"
        )
    if graph.m == 0:
        return graph
    constraints = _constraints(graph, demand, stretch)
    is_edge = np.arange(constraints.A.shape[1]) < graph.m
    result = milp(
        is_edge.astype(float),
        integrality=is_edge,
        bounds=Bounds(0, 1),
        constraints=constraints,
        options={"time_limit": MOST_SECONDS, "mip_rel_gap": 0},
    )
    if not result.success:
        raise TooLargeError(f"method optimum gave up: {result.message}; use smallest")
    chosen = graph.edges()[result.x[: graph.m] > 0.5]
    return repair(merge(graph.n, [chosen]), graph, demand, stretch)


def _constraints(graph: Graph, demand: Demand, stretch: Stretch) -> LinearConstraint:
    """The variables are the m edges, then each root's tree arcs, then each pair's flows.

    Arcs e and m + e are edge e. A pair has flows only on arcs that a short enough path can use.
    """
    n, m, edges = graph.n, graph.m, graph.edges()
    tails = np.concatenate([edges.sources, edges.targets])
    heads, lengths = np.roll(tails, m), np.tile(edges.weights, 2)
    rows, targets = np.nonzero(demand.wanted())
    roots = demand.roots[rows]
    ends, places = np.unique([roots, targets], return_inverse=True)
    from_root, from_target = shortest_trees(graph, ends.astype(np.int32)).distances[places]
    exact = from_root[np.arange(len(rows)), targets]
    needed = np.isfinite(exact) & (roots != targets)
    bound = np.where(needed, longest_allowed(exact, stretch) * ROUNDING, -1)
    usable = from_root[:, tails] + lengths + from_target[:, heads] <= bound[:, None]
    pair, arc = np.nonzero(usable & (heads != roots[:, None]) & (tails != targets[:, None]))
    tree_arcs, tree_arc_of = np.unique(rows[pair] * 2 * m + arc, return_inverse=True)
    tree_edges, tree_edge_of = np.unique(
        tree_arcs // (2 * m) * m + tree_arcs % m, return_inverse=True
    )

    def entries(row: Integers, height: int, values: Floats | float = 1.0) -> sp.csr_array:
        """One entry per column."""
        cells = np.broadcast_to(values, len(row)), (row, np.arange(len(row)))
        return sp.csr_array(cells, shape=(height, len(row)))

    count = len(rows)
    outflow = entries(pair * n + tails[arc], count * n) - entries(pair * n + heads[arc], count * n)
    supply = np.zeros((count, n))
    supply[needed, roots[needed]], supply[needed, targets[needed]] = 1, -1
    scale = np.where(bound > 0, bound, 1)
    matrix = sp.block_array(
        [
            [None, None, outflow],
            [None, None, entries(pair, count, lengths[arc] / scale[pair])],
            [None, -entries(tree_arc_of, len(tree_arcs)).T, sp.eye_array(len(arc))],
            [-entries(tree_edges % m, m).T, entries(tree_edge_of, len(tree_edges)), None],
        ]
    )
    upper = np.concatenate([supply.ravel(), np.ones(count), np.zeros(len(arc) + len(tree_edges))])
    return LinearConstraint(
        matrix, np.where(np.arange(len(upper)) < count * n, upper, -np.inf), upper
    )
