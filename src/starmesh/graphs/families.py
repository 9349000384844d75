"""Random graph families. But for a mesh, every edge has length 1 unless `lengths` is set."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from starmesh.graphs.graph import Edges, Graph
from starmesh.support.errors import InputError
from starmesh.support.memory import require_memory
from starmesh.support.threads import thread_count


def nearest_neighbours(
    n: int, k: int, dimension: int, rng: np.random.Generator, lengths: bool = False
) -> Graph:
    """Uniform points in a cube, joined when either is among the other's k nearest."""
    if not 1 <= k < n:
        raise InputError(f"k must be at least 1 and less than the {n:,} points, not {k:,}")
    require_memory(64 * n * k, f"the {k:,}-neighbour graph", "try a smaller k")
    points = rng.random((n, dimension))
    apart, nearest = KDTree(points).query(points, range(2, k + 2), workers=thread_count())
    edges = Edges.of(np.repeat(np.arange(n), k), nearest.ravel())
    return Graph.from_edges(n, edges.with_weights(apart.ravel()) if lengths else edges, "min")


def erdos_renyi(n: int, probability: float, rng: np.random.Generator) -> Graph:
    """G(n, p): each pair is an edge with the same probability."""
    pairs = n * (n - 1) // 2
    require_memory(64 * pairs * probability, f"G({n:,}, {probability})", "try a smaller graph")
    chosen = rng.choice(pairs, rng.binomial(pairs, probability), replace=False, shuffle=False)
    row_starts = np.cumsum(np.arange(n)) - np.arange(n)
    higher = np.searchsorted(row_starts, chosen, side="right") - 1
    return Graph.from_edges(n, Edges.of(chosen - row_starts[higher], higher))


def barabasi_albert(n: int, links: int, rng: np.random.Generator) -> Graph:
    """Each new vertex joins `links` older ones, chosen in proportion to their degrees."""
    import networkx as nx

    if not 1 <= links < n:
        raise InputError(f"links must be at least 1 and less than the {n:,} vertices, not {links}")
    ends = np.array(nx.barabasi_albert_graph(n, links, seed=int(rng.integers(2**32))).edges)
    return Graph.from_edges(n, Edges.of(ends[:, 0], ends[:, 1]))


def road_like(side: int, rng: np.random.Generator, lengths: bool = False) -> Graph:
    """A connected part of a jittered square grid, with 1.35 edges a vertex and a large diameter."""
    n = side * side
    grid = np.arange(n).reshape(side, side)
    sources = np.concatenate([grid[:, :-1].ravel(), grid[:-1].ravel()])
    targets = np.concatenate([grid[:, 1:].ravel(), grid[1:].ravel()])
    streets = Edges.of(sources, targets, 1 + rng.random(len(sources)))
    tree = minimum_spanning_tree(Graph.from_edges(n, streets).adjacency()).tocoo()
    extra = streets[rng.random(len(streets)) < 0.35]
    sources = np.concatenate([tree.row, extra.sources])
    targets = np.concatenate([tree.col, extra.targets])
    points = np.column_stack(np.divmod(np.arange(n), side)) + rng.uniform(-0.4, 0.4, (n, 2))
    apart = np.linalg.norm(points[sources] - points[targets], axis=1) if lengths else None
    return Graph.from_edges(n, Edges.of(sources, targets, apart), "min")


def mesh(side: int, dimension: int, rng: np.random.Generator) -> Graph:
    """A square or cubic grid whose conductances are 10^U(-1, 1). Vertices are in row order."""
    n = side**dimension
    require_memory(64 * n * dimension, f"a mesh of {n:,} vertices", "try a smaller side")
    grid = np.arange(n).reshape((side,) * dimension)
    lower = [np.delete(grid, -1, axis).ravel() for axis in range(dimension)]
    upper = [np.delete(grid, 0, axis).ravel() for axis in range(dimension)]
    sources, targets = np.concatenate(lower), np.concatenate(upper)
    return Graph.from_edges(n, Edges.of(sources, targets, 10 ** rng.uniform(-1, 1, len(sources))))
